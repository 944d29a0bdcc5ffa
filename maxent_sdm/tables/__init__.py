"""Tables, from a file to its columns. Start at `table.open_table`.

`files` finds the table in what the user gave, with `workbooks`, `gis` and `darwin_core` for those kinds of file.
`source` decodes it, and `rows` splits it into cells. `layout` finds the header, and `record_rows` the records under it.
`table` gathers the columns asked for, from one file or several. `texts` holds their cells, and `column` reads them.
"""
