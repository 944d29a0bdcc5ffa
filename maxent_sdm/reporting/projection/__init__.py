"""The pages of `sdm predict`: `pages` writes them from the finished maps and areas."""
