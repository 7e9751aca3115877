"""Doors, cards and the outbox."""
