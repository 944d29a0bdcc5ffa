"""The steps from input tables to sites, shared by every command that reads one."""
