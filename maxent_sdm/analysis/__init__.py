"""All that a run finds out about one species: its fit, its tests, its result and the concerns that they raise."""
