"""A file for each command: paths in, files out."""
