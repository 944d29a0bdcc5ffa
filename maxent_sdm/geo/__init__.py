"""Grids, distances, areas and borders. What needs rasterio is in `layers`."""
