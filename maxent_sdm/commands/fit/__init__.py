"""`sdm fit`. run.py has its steps in order; the long ones are in models.py, maps.py and reports.py."""
