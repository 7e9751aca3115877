"""Face and fingerprint recognition over an encrypted store."""
