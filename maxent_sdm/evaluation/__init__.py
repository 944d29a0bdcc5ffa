"""Choosing, validating and describing a species' model: arrays in, numbers out."""
