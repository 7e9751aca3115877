"""Declared layouts, and the reading and writing of them."""
