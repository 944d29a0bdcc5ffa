"""What a table's columns mean, and which of its rows are used. `rules.RULES` says what is dropped, and in what order."""
