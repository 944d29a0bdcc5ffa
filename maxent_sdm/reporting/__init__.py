"""HTML pages and figures, drawn from finished results.

`species` and `index` are the pages of `sdm fit`, `projection` those of `sdm predict`, `survey` that of `sdm evaluate`,
and `selection_bias` that of its command. Most load matplotlib, so a command imports them only when it writes a report.
`species.content`, `figure_files` and `page` do not.
"""
