"""Java Maxent's command line and output files."""
