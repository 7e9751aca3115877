"""Learned templates, duplicate reviews and jobs."""
