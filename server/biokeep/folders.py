"""Folders as people keep them."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

_SYSTEM_NAMES = {"__macosx", "@eadir", "$recycle.bin", "thumbs.db", "desktop.ini", "icon\r"}


def is_clutter(name: str) -> bool:
    """Whether an operating system, and not a person, made this file or folder."""
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES


def readable(name: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def walk(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The files in name order. Links are followed, but not in circles."""
    if (real := folder.resolve()) in ancestors:
        return
    with os.scandir(folder) as listing:
        entries = sorted((entry.name, entry.is_dir()) for entry in listing if not is_clutter(entry.name))
    for name, is_folder in entries:
        yield from walk(folder / name, ancestors | {real}) if is_folder else [folder / name]
