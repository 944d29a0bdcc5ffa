"""The convex problem and its solver, which know nothing of species or files."""
