"""Maximum entropy species distribution models with sample selection bias correction."""

__version__ = "0.1.0"
