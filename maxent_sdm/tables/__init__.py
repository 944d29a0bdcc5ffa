"""The one table reader. Start at `table.open_table`."""
