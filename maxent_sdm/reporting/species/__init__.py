"""One species' page of `sdm fit`: `page` writes it from a `content.SpeciesReport`."""
