"""Which files of a folder are samples, and whose they are."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from biokeep.evaluation.errors import EvaluationError
from biokeep.folders import readable, walk
from biorecords import pictures

Labels = Literal["folders", "names"]

# Every pair's score is held in memory: about 4 GB at this size.
MAX_SAMPLES = 15_000

_TEXT_ENDINGS = re.compile(r"\.(txt|md|[ct]sv|log)", re.IGNORECASE)
# A file with such an ending is a sample even when it is damaged, and then counts as a failure.
_SAMPLE_ENDINGS = re.compile(
    r"\.(jpe?g|jp2|j2k|png|bmp|tiff?|webp|p[bgpn]m|wsq|hei[cf]|gif|iso|ansi|ist|fmr|fir|fac)", re.IGNORECASE
)
_RECORD_MARKS = (b"FMR\0", b"FIR\0", b"FAC\0")
# What may follow the number is what a file manager adds: "101_1 (2)", "101_1 - Copy".
_ID_AND_NUMBER = re.compile(r"(.+)_\d+(?:\W.*)?", re.DOTALL)

Parts = tuple[str, ...]


@dataclass(frozen=True)
class Item:
    """One sample file. For fingerprints, `person` stands for one finger."""

    name: str
    person: str
    path: Path


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str


def read_folder(folder: Path, labels: Labels | None = None) -> tuple[list[Item], list[LeftOut]]:
    """The samples in name order, and the files that are not used. `labels` is guessed when it is plain."""
    paths: dict[Parts, Path] = {}
    left_out = []
    for path in walk(folder):
        parts = tuple(map(readable, path.relative_to(folder).parts))
        if is_sample(path):
            paths[parts] = path
        else:
            left_out.append(LeftOut("/".join(parts), "not a picture or a standard record"))
        check_size(len(paths))
    if not paths:
        raise EvaluationError("no_samples", f"{folder} holds no pictures or standard records.")

    # An unpacked archive often wraps everything in one more folder.
    wrappers = len(Path(os.path.commonpath([Path(*parts).parent for parts in paths])).parts)
    inner = [parts[wrappers:] for parts in paths]
    by_folder = (labels or _guess_labels(inner)) == "folders"
    items = []
    spellings: dict[str, str] = {}
    for (parts, path), within in zip(paths.items(), inner, strict=True):
        name = "/".join(parts)
        if by_folder and len(within) > 1:
            items.append(Item(name, within[0], path))
        elif by_folder or (len(within) > 1 and not labels):
            left_out.append(LeftOut(name, "not in a person's folder" if by_folder else "in a subfolder"))
        elif person := _id_of(within[-1]):
            items.append(Item(name, spellings.setdefault(person.casefold(), person), path))
        else:
            left_out.append(LeftOut(name, "not named <id>_<n>"))
    if len(items) * 2 < len(paths):
        raise EvaluationError(
            "unlabelled_samples",
            f"Cannot tell whose {len(paths) - len(items)} of the {len(paths)} samples in {folder} are. "
            "Keep one folder per person, or name the files <id>_<n>, as in alice_1.jpg.",
        )
    return sorted(items, key=lambda item: item.name), left_out


def check_size(samples: int) -> None:
    if samples > MAX_SAMPLES:
        raise EvaluationError(
            "too_many_samples", f"There are more than {MAX_SAMPLES:,} samples; evaluate a part of them."
        )


def is_sample(path: Path) -> bool:
    if not path.is_file() or _TEXT_ENDINGS.fullmatch(path.suffix):
        return False
    if _SAMPLE_ENDINGS.fullmatch(path.suffix):
        return True
    with path.open("rb") as file:
        head = file.read(32)
    return head.startswith(_RECORD_MARKS) or pictures.sniff(head) is not None


def _id_of(file_name: str) -> str | None:
    named = _ID_AND_NUMBER.fullmatch(file_name)
    return named[1] if named else None


def _guess_labels(files: Sequence[Parts]) -> Labels:
    folders: dict[str, list[Parts]] = defaultdict(list)
    for parts in files:
        if len(parts) > 1:
            folders[parts[0]].append(parts[1:])
    if len(folders) < 2 or sum(map(len, folders.values())) * 2 <= len(files):
        return "names"
    crowded = [name for name, inside in folders.items() if _holds_several_people(inside, len(folders))]
    if sum(len(folders[name]) for name in crowded) * 2 > len(files):
        raise EvaluationError(
            "ambiguous_labels",
            f"The folder {crowded[0]!r} seems to hold several people. Evaluate one set at a time, or pass "
            "--labels folders (each top folder is one person) or --labels names (files are named <id>_<n>).",
        )
    return "folders"


def _holds_several_people(files: Sequence[Parts], siblings: int) -> bool:
    """True for `DB1/101_1.tif ...` and `train/alice/ ...`; false for one person's cameras or sessions."""
    ids = Counter(_id_of(parts[-1]) for parts in files)
    subfolders = {parts[0] for parts in files if len(parts) > 1}
    named_people = None not in ids and len(ids) >= 3 and min(ids.values()) >= 2
    return named_people or len(subfolders) > max(siblings, 3)
