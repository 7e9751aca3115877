"""Text files as editors, shells and spreadsheets save them."""

import charset_normalizer


def text_of(content: bytes) -> str | None:
    """None if it is not text."""
    best = charset_normalizer.from_bytes(
        content, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    return None if best is None else str(best)
