"""The use cases: enrol, verify, identify, transfer and erase."""
