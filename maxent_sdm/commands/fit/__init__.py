"""`sdm fit`. run.py has its steps in order. The long ones are shared.py, models.py, maps.py and reports.py."""
