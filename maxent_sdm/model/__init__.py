"""A fitted model, scored on one path for tables and rasters."""
