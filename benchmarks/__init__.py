"""Measurements against peer libraries. Run one with ``python -m benchmarks.NAME``."""
