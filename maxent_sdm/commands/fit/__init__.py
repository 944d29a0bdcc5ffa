"""`sdm fit`: from settings to a run folder."""
