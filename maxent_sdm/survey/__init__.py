"""Presence-absence surveys: fitting one on top of the records, validating it, and scoring models against one."""
