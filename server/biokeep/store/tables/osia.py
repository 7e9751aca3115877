"""OSIA encounters and tasks."""
