"""The options of a fit. Nothing here imports numpy, so that `sdm --help` stays quick."""
