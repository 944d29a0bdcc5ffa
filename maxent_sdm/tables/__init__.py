"""Tables, from a file to its columns. Start at `table.open_table`.

`files` finds the table in an archive or workbook, and `gis` in a file of points. `source` decodes it, and `rows`
splits it into cells. `layout` tells the header and the records from the other rows. `table` gathers the columns asked
for, and `column` reads their cells.
"""
