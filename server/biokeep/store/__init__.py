"""Tables, sealing, keys, the audit log and the change feed."""
