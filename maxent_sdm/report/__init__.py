"""HTML pages and figures, drawn from finished results.

Each command's pages have a module: `fit_pages`, `projection`, `survey` and `selection_bias`. These load matplotlib,
so a command imports them only when it writes a report. `content`, `figure_files` and `page` do not.
"""
