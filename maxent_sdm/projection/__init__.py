"""The maps of `sdm fit` and `sdm predict`, made a window at a time so that a grid of any size fits in memory.

A `plan` holds the layers and the `scenarios`, the baseline first; a fit's map is a baseline alone. `passes` goes over
the layers with the `engine`, a few species and scenarios at a time. `species_maps` paints each window, with
`suitability`, `ranges` and `novelty`, and `areas` measures it. `combining` and `richness` make maps from those maps.
What was found is in `results`, which `tables`, `findings` and the report only show.
"""
