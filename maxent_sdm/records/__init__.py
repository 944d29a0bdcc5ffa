"""What columns mean, and which rows are used. `rules.RULES` says what is dropped, and in what order."""
