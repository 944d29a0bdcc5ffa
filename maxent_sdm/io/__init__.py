"""File formats. The only place with rasterio."""
