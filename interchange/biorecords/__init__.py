"""Read, write, validate and convert biometric interchange records."""
