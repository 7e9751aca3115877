"""Alembic's scripts, installed as `biokeep_migrations`."""
