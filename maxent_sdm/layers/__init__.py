"""The one raster reader, and the GeoTIFF writer."""
