"""Connections to panels, brokers and webhooks."""
