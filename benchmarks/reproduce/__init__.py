"""Reproduces Dudík, Schapire & Phillips (2005) and Singhi & Liu (2006). See docs/reproduction.md."""
