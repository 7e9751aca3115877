"""`biokeep gallery import`, `export` and `dedup`."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

import click

from biokeep.cli import installation, passphrases
from biokeep.cli.output import emit, json_option, progress, table
from biokeep.errors import NotFoundError
from biokeep.gallery import galleries
from biokeep.gallery.bulk import archives, exporting
from biokeep.gallery.bulk.dedup import Dedup
from biokeep.gallery.bulk.importing import Import
from biokeep.gallery.bulk.pairs import MAX_PAIRS
from biokeep.gallery.bulk.planning import Failure, ImportOptions, Plan, make_plan
from biokeep.gallery.callers import COMMAND_LINE
from biokeep.gallery.service import Service
from biokeep.gallery.values import request_of
from biokeep.store import files

PASSPHRASE_VARIABLE = "BIOKEEP_EXPORT_PASSPHRASE"


class _Counted(Protocol):
    done: int
    total: int


def _follow(work: _Counted, steps: Iterable[object], description: str) -> None:
    def ticks() -> Iterator[int]:
        shown = 0
        for _ in steps:
            yield from range(shown, shown := work.done)

    for _ in progress(ticks(), description, work.total):
        pass


@click.command("import")
@click.argument("name")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--csv", "sheet", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Ids and attributes."
)
@click.option("--id-column", help="The CSV column of the ids, if it is not `subject` or `id`.")
@click.option("--ids", type=click.Choice(["folder", "prefix", "file"]), help="What names the subject.")
@click.option("--modality", type=click.Choice(["face", "finger"]), help="What the pictures show.")
@click.option("--dpi", type=int, help="Resolution of the fingers.")
@click.option("--position", help="Position of the fingers.")
@click.option(
    "--face-choice", type=click.Choice(["center", "largest"]), help="Which of several faces to take."
)
@click.option("--format", help="The format id of records that their bytes do not identify.")
@click.option(
    "--duplicates", type=click.Choice(["refuse", "flag", "allow"]), help="Instead of the gallery's rule."
)
@click.option(
    "--add", is_flag=True, help="Accept a subject's samples although they do not match their others."
)
@json_option
def import_files(name: str, path: Path, sheet: Path | None, as_json: bool, **chosen: Any) -> None:
    """Enrol a folder or ZIP archive of pictures and records, or restore an export.

    A subject is named by their folder, by a file name such as ada_1.jpg or ada.jpg, or by a CSV file. The
    gallery is made if it does not exist. Run it again to resume. Exits with 1 if any item failed.
    """
    options = request_of(ImportOptions, **chosen)
    with ExitStack() as stack:
        archive = (
            archives.of_folder(path)
            if path.is_dir()
            else archives.of_zip(stack.enter_context(path.open("rb")), path.stem)
        )
        archive.unlock(lambda: passphrases.existing(PASSPHRASE_VARIABLE, "Passphrase of the export"))
        plan = make_plan(archive, sheet.read_bytes() if sheet else None, options)
        service = stack.enter_context(installation.service(create=True))
        _ensure_gallery(service, name, plan)
        work = Import(service, COMMAND_LINE, name, archive, plan, options)
        _follow(work, _reporting_failures(work), "Importing")
    counts = work.counts
    text = (
        f"Imported {counts.samples} samples of {counts.subjects} subjects. "
        f"Already there: {counts.skipped}. Failed: {counts.failed}. Other files ignored: {counts.ignored}."
    )
    emit(as_json, counts.model_dump() | {"failures": list(map(asdict, work.failures))}, text)
    raise SystemExit(1 if counts.failed else 0)


def _reporting_failures(work: Import) -> Iterator[None]:
    shown = 0
    for _ in chain(work.run(processes=True), [None]):
        for failure in work.failures[shown : (shown := len(work.failures))]:
            click.echo(_describe(failure), err=True)
        yield


def _describe(failure: Failure) -> str:
    others = f" ({', '.join(map(repr, failure.duplicates))})" if failure.duplicates else ""
    return f"{failure.item!r}: {failure.detail}{others}"


def _ensure_gallery(service: Service, name: str, plan: Plan) -> None:
    try:
        service.gallery(COMMAND_LINE, name)
    except NotFoundError:
        settings = plan.header.settings.model_dump() if plan.header else {}
        pins = plan.header.engines if plan.header else {}
        engines = {f"{modality}_engine": pin.name for modality, pin in pins.items()}
        made = galleries.create(
            service, COMMAND_LINE, request_of(galleries.NewGallery, name=name, **settings, **engines)
        )
        click.echo(f"Made the gallery {name}, with {made.face_engine} and {made.finger_engine}.", err=True)


@click.command("export")
@click.argument("name")
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--encrypt", is_flag=True, help=f"With a passphrase that is asked for, or in {PASSPHRASE_VARIABLE}."
)
@json_option
def export_files(name: str, path: Path, encrypt: bool, as_json: bool) -> None:
    """Write standard records and a manifest to a new folder, or to PATH.zip."""
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise click.ClickException(f"{path} exists; choose another name")
    with installation.service() as service:
        work = exporting.Export(service, COMMAND_LINE, name)
        members = work.members(
            passphrases.new(PASSPHRASE_VARIABLE, "Passphrase for the export") if encrypt else None
        )
        if path.suffix.lower() == ".zip":
            with files.writing(path) as file:
                _follow(work, map(file.write, exporting.zipped(members)), "Exporting")
        else:
            with files.writing_folder(path) as folder:
                _follow(work, (_write(folder / member, content) for member, content in members), "Exporting")
    warning = "" if encrypt else " It is not encrypted: erase it when it has served."
    emit(
        as_json,
        {"path": path, "subjects": work.done, "encrypted": encrypt},
        f"Wrote {work.done} subjects to {path}.{warning}",
    )


def _write(path: Path, content: bytes) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.write_bytes(content)


@click.command()
@click.argument("name")
@json_option
def dedup(name: str, as_json: bool) -> None:
    """List the pairs of subjects who match each other, and queue them for review."""
    with installation.service() as service:
        work = Dedup(service, COMMAND_LINE, name)
        _follow(work, work.run(), "Comparing")
    complete = work.complete
    rows = [(first, second, f"{score:.1f}") for first, second, score in work.found]
    text = (
        table(("subject", "other", "score"), rows) if rows else f"No duplicates among {work.total} templates."
    )
    pairs = [{"subject": second, "other": first, "score": score} for first, second, score in work.found]
    stopped = "" if complete else f"\nStopped at {MAX_PAIRS} pairs; resolve these, and run it again."
    emit(as_json, {"templates": work.total, "complete": complete, "duplicates": pairs}, text + stopped)
