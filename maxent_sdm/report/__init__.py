"""HTML pages and figures, drawn from finished results.

Each command's pages have a module: `fit_pages`, `index`, `projection`, `survey` and `selection_bias`. Most load
matplotlib, so a command imports them only when it writes a report. `content`, `figure_files` and `page` do not.
"""
