"""What a table's columns mean, and which of its records are used. Start at `rules.py`."""
