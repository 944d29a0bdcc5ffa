"""Niches as densities on two principal axes, their overlap, and its tests (Broennimann et al. 2012)."""
