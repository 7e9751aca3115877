"""Which samples are the older ones."""

import re
from collections.abc import Sequence

from biokeep.evaluation.errors import EvaluationError
from biokeep.evaluation.folder import Item
from biokeep.folders import readable
from biokeep.saved_text import text_of


def in_time_order(items: Sequence[Item], listing: bytes | None) -> list[Item]:
    """As the lines of `listing` name them, or else by name, with 2 before 10."""
    if listing is None:
        return sorted(items, key=lambda item: re.sub(r"\d+", lambda digits: digits[0].zfill(20), item.name))
    by_name = {item.name: item for item in items}
    ordered = []
    for number, line in enumerate((text_of(listing) or "").splitlines(), 1):
        if path := readable(line.strip().strip('"')).replace("\\", "/"):
            # A shell's listing starts each path further up than the folder.
            tails = (path.split("/", skipped)[-1] for skipped in range(path.count("/") + 1))
            if (name := next(filter(by_name.__contains__, tails), None)) is None:
                raise EvaluationError(
                    "unknown_sample", f"Line {number} of the order names {path!r}, which is no sample here."
                )
            ordered.append(by_name[name])
    if not ordered:
        raise EvaluationError("unknown_sample", "The order names no file; give one path a line, as text.")
    return list(dict.fromkeys(ordered))
