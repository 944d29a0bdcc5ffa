"""Candidate features and their expectations."""
