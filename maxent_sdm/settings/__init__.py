"""The commands' options, each declared once. Nothing here imports numpy, so that `sdm --help` stays quick."""
