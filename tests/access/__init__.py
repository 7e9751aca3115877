"""Doors and outputs. The benchmarks use `doorway` and `peers` too."""
