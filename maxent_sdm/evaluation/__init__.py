"""Scores, folds, tuning and selection: arrays in, numbers out."""
