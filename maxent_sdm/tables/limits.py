"""Limits on the size of a table, set well above real use so that a wrong file is refused quickly."""

UNPACKED_BYTES = 200 * 10**9
PACKING_RATIO = 300
"""Applies once a file has unpacked to RATIO_FROM_BYTES. Real tables pack about 5 to 30 times."""
RATIO_FROM_BYTES = 100 * 10**6
NESTED_ARCHIVES = 3
WORKBOOK_BYTES = 2 * 10**9
WORKBOOK_CELLS = 100_000_000
GIS_BYTES = 2 * 10**9
DESCRIPTOR_BYTES = 5 * 10**6
LINE_BYTES = 4 * 10**6
COLUMNS = 20_000
ROWS = 100_000_000
NAME_LETTERS = 1_000
CLASSES = 1_000
