"""From training data to a model."""
