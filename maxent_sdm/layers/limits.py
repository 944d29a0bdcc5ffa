"""Sizes past which a raster input is refused. All are far above real use."""

MOST_CELLS = 20_000_000_000  # twenty WorldClim layers at 30 seconds
LONGEST_SIDE = 2_000_000
MOST_LAYERS = 2_000
LARGEST_BLOCK_BYTES = 4 * 2**30  # GDAL decodes a strip or tile whole
LARGEST_VRT_BYTES = 64 * 2**20
DEEPEST_VRT = 8
LARGEST_STUDY_AREA_BYTES = 2 * 2**30
