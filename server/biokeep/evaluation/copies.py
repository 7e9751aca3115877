"""A copy of a sample is no second trial: it would add a perfect match."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from biokeep.engine import Engine
from biokeep.evaluation.captures import Capture, require_templates
from biokeep.evaluation.folder import Item, LeftOut, check_size


def distinct(engine: Engine[Any], captures: Sequence[Capture]) -> tuple[list[Capture], list[LeftOut]]:
    """The captures that count as trials, and the copies. There must be templates to compare."""
    kept, copies = _drop_copies(captures)
    check_size(len(kept))
    require_templates(engine, kept)
    return kept, copies


def _drop_copies(captures: Sequence[Capture]) -> tuple[list[Capture], list[LeftOut]]:
    """Keep one of each sample, and none of a sample that is filed under two people."""
    groups: dict[tuple[bytes, str | None], list[Capture]] = defaultdict(list)
    for capture in captures:
        # Two people can both have an empty or blank file, and both failures count.
        groups[capture.digest, capture.item.person if capture.error else None].append(capture)
    # Whoever has no sample of their own, such as the folder "alice copy", is not a rival owner.
    real_people = {group[0].item.person for group in groups.values() if len(_owners(group)) == 1}

    reasons: dict[Item, str] = {}
    for group in groups.values():
        items = [capture.item for capture in group]
        original, *copies = sorted(items, key=lambda item: (item.person not in real_people, len(item.name)))
        if len(rivals := _owners(group) & real_people) > 1:
            reasons |= dict.fromkeys(items, f"the same sample is filed under {' and '.join(sorted(rivals))}")
        else:
            reasons |= dict.fromkeys(copies, f"a copy of {original.name}")
    kept = [capture for capture in captures if capture.item not in reasons]
    return kept, [LeftOut(item.name, reason) for item, reason in reasons.items()]


def _owners(group: Sequence[Capture]) -> set[str]:
    return {capture.item.person for capture in group}
