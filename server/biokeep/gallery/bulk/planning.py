"""Which files of an archive are whose: by its manifest, by a CSV file, or by their names."""

import re
import time
import unicodedata
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Literal

from pydantic import Field, ValidationError

from biokeep.engine import Modality
from biokeep.engine.samples import FaceChoice, Options
from biokeep.errors import BiokeepError, InvalidError
from biokeep.gallery.bulk import manifest, sheets
from biokeep.gallery.bulk.archives import Archive
from biokeep.gallery.bulk.manifest import ListedSubject
from biokeep.gallery.people import SubjectChange
from biokeep.gallery.uploads import Dpi, FingerPosition, FormatId
from biokeep.gallery.values import Label, Model, request_of

_NUMBERED = re.compile(r"(.+)_\d+")
_DOCUMENT = re.compile(r".*\.(txt|md|[ct]sv|log|json|xlsx?|pdf|docx?)", re.IGNORECASE | re.DOTALL)
_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+")
_LISTS = ("cards", "groups")
_DATES = ("valid_from", "valid_until", "consent_date")
_CONSENT = {"purpose": "purpose", "legal_basis": "legal_basis", "consent_date": "date"}


class FileOptions(Model):
    modality: Modality | None = None
    """What the pictures show. Otherwise each is tried as a face and as a finger."""
    dpi: Dpi | None = None
    position: FingerPosition | None = None
    face_choice: FaceChoice | None = None
    format: FormatId | None = Field(None, examples=[None])


class ImportOptions(FileOptions):
    ids: Literal["folder", "prefix", "file"] | None = None
    """What names the subject: a file's top folder, its name up to a final `_<number>`, or its whole name."""
    id_column: Label | None = Field(None, examples=[None])
    """The CSV column of the ids, if it is not `subject` or `id`."""
    add: bool = False
    """Accept a subject's samples although they do not match their others."""
    duplicates: Literal["refuse", "flag", "allow"] | None = None
    """Instead of the gallery's setting, for this import."""


@dataclass(frozen=True)
class PlannedFile:
    """With `is_template`, it holds an engine's template and no sample."""

    name: str
    modality: Modality | None
    options: Options
    is_template: bool = False


@dataclass
class Entry:
    """One subject's files. Their samples of the `doubted` modalities must match each other."""

    subject: str
    files: list[PlannedFile] = field(default_factory=list)
    profile: dict[str, Any] = field(default_factory=dict)
    doubted: tuple[Modality, ...] = ()
    listed: ListedSubject | None = None


@dataclass(frozen=True)
class Failure:
    """`item` is a file or a line. `duplicates` names the other subjects that it matches."""

    item: str
    subject: str | None
    code: str
    detail: str
    duplicates: tuple[str, ...] = ()

    @classmethod
    def of(cls, item: str, subject: str | None, error: BiokeepError) -> "Failure":
        others: Any = error.details.get("duplicates", ())
        detail = str(error).removeprefix(f"{item}: ")
        return cls(item, subject, error.code, detail, tuple(other["subject"] for other in others))


@dataclass
class Plan:
    entries: list[Entry]
    failures: list[Failure] = field(default_factory=list)
    header: manifest.Header | None = None
    ignored: int = 0


def make_plan(archive: Archive, sheet: bytes | None, options: ImportOptions) -> Plan:
    if manifest.NAME in archive.names:
        if sheet is not None:
            raise InvalidError("invalid_request", "an export has its own manifest, and takes no CSV file")
        return _from_manifest(archive.read(manifest.NAME, manifest.MAX_BYTES))
    names = [name for name in archive.names if not _DOCUMENT.fullmatch(name)]
    rows = sheets.read(sheet, options.id_column) if sheet is not None else _own_sheet(archive, options)
    if not names:
        raise InvalidError("nothing_to_import", "there are no pictures or records to import")
    plan = Plan([] if any(row.file for row in rows) else _from_names(archive, names, options))
    _apply_rows(plan, rows, names, options)
    plan.ignored = len(archive.names) - len({file.name for entry in plan.entries for file in entry.files})
    return plan


def _own_sheet(archive: Archive, options: ImportOptions) -> list[sheets.SheetRow]:
    """A CSV file beside the samples is used if it has ids."""
    found = []
    for name in archive.names:
        if name.lower().endswith(".csv") and "/" not in name:
            try:
                found.append(sheets.read(archive.read(name), options.id_column))
            except InvalidError as error:
                if error.code != "no_id_column" or options.id_column:
                    raise
    if len(found) > 1:
        raise InvalidError("several_csv_files", "several CSV files have ids; name the one to use")
    return found[0] if found else []


def _planned(name: str, options: FileOptions) -> PlannedFile:
    return PlannedFile(
        name, options.modality, Options(options.dpi, options.position, options.face_choice, options.format)
    )


def _from_names(archive: Archive, names: list[str], options: ImportOptions) -> list[Entry]:
    stems = [name.rpartition("/")[2].rpartition(".")[0] or name.rpartition("/")[2] for name in names]
    prefixes = [numbered[1] if (numbered := _NUMBERED.fullmatch(stem)) else None for stem in stems]
    ids = options.ids
    if ids is None and any("/" in name for name in names):
        ids = "folder"
    # `staff_1`, `staff_2` and so on are many people, not one.
    ids = ids or ("prefix" if None not in prefixes and len(set(prefixes)) > 1 else "file")
    flat = not any("/" in name for name in names)
    # The guess may be wrong. A folder often holds several fingers, which cannot vouch for each other.
    doubted = () if options.add else tuple(Modality) if ids == "prefix" else (Modality.FACE,)
    entries: dict[str, Entry] = {}
    for name, stem, prefix in zip(names, stems, prefixes, strict=True):
        folder = archive.wrapper if flat else name.partition("/")[0] if "/" in name else stem
        subject = {"folder": folder, "prefix": prefix or stem, "file": stem}[ids]
        entries.setdefault(subject, Entry(subject, doubted=doubted)).files.append(_planned(name, options))
    return list(entries.values())


def _apply_rows(plan: Plan, rows: list[sheets.SheetRow], names: list[str], options: ImportOptions) -> None:
    entries = {entry.subject: entry for entry in plan.entries}
    spelt = defaultdict(set)
    for name in names if any(row.file for row in rows) else ():
        spelt[name.casefold()].add(name)
        spelt[PurePosixPath(name).name.casefold()].add(name)
    refused = set()
    for row in rows:
        subject = unicodedata.normalize("NFC", row.subject)
        try:
            entry = entries.setdefault(subject, Entry(subject))
            own, profile = _read_row(row, options)
            if row.file:
                entry.files.append(_planned(_find(row.file, spelt), own))
            elif not spelt:
                entry.files = [_planned(file.name, own) for file in entry.files]
            profile["attributes"] = entry.profile.get("attributes", {}) | profile.get("attributes", {})
            entry.profile |= {name: value for name, value in profile.items() if value}
        except InvalidError as error:
            plan.failures.append(Failure.of(f"line {row.line}", subject, error))
            # Without its row, a subject could lack the very end date or suspension that it gave.
            if error.code != "file_missing" or not entry.files:
                refused.add(subject)
    plan.entries = [entry for subject, entry in entries.items() if subject not in refused]


def _read_row(row: sheets.SheetRow, options: ImportOptions) -> tuple[FileOptions, dict[str, Any]]:
    """The options of the row's files, and the fields of its subject."""
    if not row.subject or _ROUNDED_NUMBER.fullmatch(row.subject):
        raise InvalidError(
            "bad_id", "the id is missing, or the spreadsheet has rounded it; format the column as text"
        )
    own = options.model_dump(include=set(FileOptions.model_fields))
    profile: defaultdict[str, Any] = defaultdict(dict)
    for title, cell in row.cells.items():
        name = sheets.plain(title)
        if name in _DATES:
            cell = _iso_date(title, cell)
        if name in own:
            own[name] = cell.lower()
        elif name in _LISTS or f"{name}s" in _LISTS:
            profile[name.removesuffix("s") + "s"] = re.split(r"\s*[;,|]\s*|\s+", cell)
        elif name in _CONSENT:
            profile["consent"][_CONSENT[name]] = cell
        elif name in (*_DATES, "suspended"):
            profile[name] = cell
        else:
            profile["attributes"][title] = cell
    return request_of(FileOptions, **own), dict(profile)


def _iso_date(title: str, cell: str) -> str:
    """01/02/2027 could be either of two days, so it is refused."""
    if re.match(r"\d{4}-\d\d-\d\d", cell):
        return cell
    for spelling in ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"):
        with suppress(ValueError):
            return time.strftime("%Y-%m-%d", time.strptime(cell, spelling))
    raise InvalidError("bad_date", f"{title}: write dates as 2027-01-31, which cannot be misread")


def _find(typed: str, spelt: dict[str, set[str]]) -> str:
    """A path may be from another machine, so leading folders are dropped until one file fits."""
    parts = unicodedata.normalize("NFC", typed).replace("\\", "/").casefold().split("/")
    for start in range(len(parts)):
        found = spelt.get("/".join(parts[start:]), set())
        # A bare name must not stand in for a path that names another folder.
        fitting = [name for name in found if len(parts) == 1 or name.casefold() == "/".join(parts[start:])]
        if len(fitting) == 1:
            return fitting[0]
    raise InvalidError("file_missing", "no file, or more than one, has the name that this line gives")


def _from_manifest(data: bytes) -> Plan:
    lines = data.splitlines()
    try:
        header, footer = (
            manifest.Header.model_validate_json(lines[0]),
            manifest.Footer.model_validate_json(lines[-1]),
        )
        listed = [ListedSubject.model_validate_json(line) for line in lines[1:-1]]
    except (ValidationError, IndexError):
        raise InvalidError(
            "bad_manifest", "the manifest is damaged, or was made by a newer biokeep"
        ) from None
    if footer.subjects != len(listed):
        raise InvalidError(
            "bad_manifest", f"the manifest lists {len(listed)} of its {footer.subjects} subjects"
        )
    return Plan([_listed_entry(subject) for subject in listed], header=header)


def _listed_entry(listed: ListedSubject) -> Entry:
    files = [
        PlannedFile(
            each.file,
            each.modality,
            Options(None, each.position, each.face_choice, each.format),
            not each.format,
        )
        for encounter in listed.encounters
        for each in encounter.samples
    ]
    profile = listed.model_dump(mode="json", include=set(SubjectChange.model_fields), exclude_defaults=True)
    return Entry(listed.subject, files, profile, listed=listed)
