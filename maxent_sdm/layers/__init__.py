"""Raster and polygon files, read as arrays and shapes, and maps written as GeoTIFFs.

`catalog` finds the layers in files, `stack` puts them on one grid, and `reader` passes over a stack window by window.
"""
