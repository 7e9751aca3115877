"""Installations, servers and samples for tests and benchmarks."""
