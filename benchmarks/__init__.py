"""Measurements on real data. `make bench` runs them all; `make bench ONLY=prediction` runs one."""
