"""The parts of a species' report."""
