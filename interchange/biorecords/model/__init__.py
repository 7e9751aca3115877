"""The typed model: one for each kind of data, shared by its editions."""
