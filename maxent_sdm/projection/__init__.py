"""Maps of fitted models, made a window at a time so that a grid of any size fits in memory.

`engine` makes the pass over the layers. `suitability`, `ranges` and `novelty` each paint one kind of map, `scenarios`
puts them together for a species, and `projection` runs all the species of one `sdm predict`. `futures` finds the
scenarios, `reach` measures distances, and `areas` measures the ranges for `area_tables`.
"""
