"""Work on whole galleries: import, export and deduplication."""
