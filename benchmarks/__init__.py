"""Benchmarks and reproductions; run them with `make bench` and `make reproduce`."""
