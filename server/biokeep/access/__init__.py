"""Doors, schedules, and what is sent to panels and brokers."""
