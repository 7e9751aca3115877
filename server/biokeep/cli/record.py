"""`biokeep record`: look at, check, convert and draw standard records. It needs no installation or engine."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

import biorecords
from biokeep.cli.output import emit, json_option, table
from biokeep.folders import walk
from biorecords import FORMATS, CardOptions, CardOrder, RecordError, Severity
from biorecords.formats import NAMES
from biorecords.formats.detection import from_text
from biorecords.interchange import checked_index

MAX_FILE_BYTES = 256 << 20
_FORMAT = click.Choice(list(NAMES))
_FAILED = 1

# What to say about one file: as JSON, as lines of text, and whether it passed.
_Result = tuple[dict[str, Any], list[str], bool]


def _output_path(_context: click.Context, _option: click.Parameter, typed: str | None) -> Path | None:
    if typed == "-":
        raise click.BadParameter("standard output is for the report; name a file.")
    if typed and typed.endswith(("/", os.sep)):
        Path(typed).mkdir(parents=True, exist_ok=True)
    return Path(typed) if typed else None


_paths_argument = click.argument(
    "paths", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True, path_type=Path)
)
_format_option = click.option(
    "--format",
    "--from",
    "format",
    type=_FORMAT,
    metavar="ID",
    help="The input's format. Only card minutiae and ansi385:2004 need it.",
)
_output_option = click.option(
    "-o",
    "--output",
    type=click.Path(),
    callback=_output_path,
    help="The file to write; for several inputs, the folder. By default, beside each input.",
)
_force_option = click.option("--force", is_flag=True, help="Replace files that exist.")


@click.group()
def record() -> None:
    """Inspect, validate, convert and draw standard records.

    PATHS are files or folders, or - for standard input. The exit code is 0 if every file passed, 1 if one did
    not, and 2 for a mistake in the command.
    """


@record.command()
@json_option
def formats(as_json: bool) -> None:
    """List the format ids."""
    document = [{"id": f.id, "title": f.title, "kinds": sorted(f.kinds)} for f in FORMATS.values()]
    emit(as_json, document, table(("id", "format"), ((f.id, f.title) for f in FORMATS.values())))


@record.command()
@_paths_argument
@_format_option
@json_option
def inspect(paths: Sequence[Path], format: str | None, as_json: bool) -> None:
    """Show what records hold. --json gives every field."""

    def one(source: _Input) -> _Result:
        described = biorecords.describe(biorecords.loads(source.read(), format))
        lines = [f"{described['title']} ({described['format']})"]
        lines += (
            f"[{index}] {_summary(sample)}" for index, sample in enumerate(described["representations"])
        )
        lines += (f"not read: {reason}" for reason in described["unreadable"])
        if described["trailing_bytes"]:
            lines.append(f"{described['trailing_bytes']} byte(s) follow the record's end")
        return described, lines, True

    _run(paths, one, as_json)


@record.command()
@_paths_argument
@_format_option
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@json_option
def validate(paths: Sequence[Path], format: str | None, strict: bool, as_json: bool) -> None:
    """List each departure from the format. A file with an error fails."""
    failing = {Severity.ERROR, Severity.WARNING} if strict else {Severity.ERROR}

    def one(source: _Input) -> _Result:
        found, findings = biorecords.examine(source.read(), format)
        valid = not any(finding.severity in failing for finding in findings)
        document = {
            "format": found and found.format,
            "valid": valid,
            "findings": [f.as_json() for f in findings],
        }
        verdict = ("valid" if valid else "not valid") + (f" {found.format}" if found else "")
        return document, [verdict, *map(str, findings)], valid

    _run(paths, one, as_json)


@record.command()
@_paths_argument
@click.option(
    "--to", "target", required=True, type=_FORMAT, metavar="ID", help="See `biokeep record formats`."
)
@_format_option
@_output_option
@click.option("--index", type=click.IntRange(0), help="Convert only this sample, counted from 0.")
@click.option("--inner", type=_FORMAT, metavar="ID", help="The format of the records inside a wrapper.")
@click.option("--max-minutiae", type=click.IntRange(1), help="For a card: keep this many at most.")
@click.option("--order", type=click.Choice([o.value for o in CardOrder]), default="none", help="For a card.")
@click.option("--descending", is_flag=True, help="For a card: reverse the order.")
@_force_option
@json_option
def convert(
    paths: Sequence[Path],
    target: str,
    format: str | None,
    output: Path | None,
    index: int | None,
    inner: str | None,
    max_minutiae: int | None,
    order: str,
    descending: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Write records in another format, and list what was lost."""
    card, to = CardOptions(max_minutiae, CardOrder(order), descending), NAMES[target]
    outputs = _Outputs(force)

    def one(source: _Input) -> _Result:
        found = biorecords.loads(source.read(), format)
        chosen = found if index is None else biorecords.split(found)[checked_index(found, index)]
        converted = biorecords.convert(chosen, to.id, inner=inner, card=card)
        suffix = f".{to.id.replace(':', '-')}.{to.extension}"
        written = outputs.write(source.destination(output, suffix), biorecords.dumps(converted))
        losses = [loss._asdict() for loss in converted.losses]
        lines = [f"wrote {written}", *(f"lost: {loss}" for loss in converted.losses)]
        return {"format": to.id, "output": str(written), "losses": losses}, lines, True

    _run(paths, one, as_json)


@record.command()
@_paths_argument
@_format_option
@_output_option
@click.option("--index", type=click.IntRange(0), default=0, help="The sample to draw, counted from 0.")
@click.option(
    "--on",
    "picture",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The picture to draw minutiae on.",
)
@_force_option
@json_option
def render(
    paths: Sequence[Path],
    format: str | None,
    output: Path | None,
    index: int,
    picture: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Draw a sample as a PNG, with its minutiae or landmarks."""
    background = _Input(picture).read() if picture else None
    outputs = _Outputs(force)

    def one(source: _Input) -> _Result:
        found = biorecords.loads(source.read(), format)
        written = outputs.write(
            source.destination(output, ".png"), biorecords.render(found, index, background)
        )
        count = len(found.representations)
        others = [f"this is sample {index} of {count}; --index chooses another"] if count > 1 else []
        return {"output": str(written), "samples": count}, [f"wrote {written}", *others], True

    _run(paths, one, as_json)


@dataclass(frozen=True)
class _Input:
    """`name` is where the file goes within an output folder. It is None when there is only this file."""

    path: Path
    name: Path | None = None

    def read(self) -> bytes:
        with click.open_file(self.path, "rb") as file:
            too_large = self.path.is_file() and self.path.stat().st_size > MAX_FILE_BYTES
            data: bytes = b"" if too_large else file.read(MAX_FILE_BYTES + 1)
        if too_large or len(data) > MAX_FILE_BYTES:
            raise RecordError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
        return from_text(data)

    def destination(self, output: Path | None, suffix: str) -> Path:
        if output is None:
            if str(self.path) == "-":
                raise click.UsageError("Standard input needs --output.")
            return self.path.with_suffix(suffix)
        if self.name is None and not output.is_dir():
            return output
        if output.is_file():
            raise click.UsageError(f"For several inputs, --output must be a folder; {output} is a file.")
        return output / (self.name or Path(self.path.name)).with_suffix(suffix)


def _inputs(paths: Sequence[Path]) -> Iterator[_Input]:
    for path in paths:
        if path.is_dir():
            yield from (_Input(file, file.relative_to(path)) for file in walk(path) if file.is_file())
        else:
            yield _Input(path, Path(path.name) if len(paths) > 1 else None)


def _run(paths: Sequence[Path], handle: Callable[[_Input], _Result], as_json: bool) -> None:
    """One file gives one JSON object; a folder or several files give a list."""
    sources, documents, failures = list(_inputs(paths)), [], 0
    if not sources:
        raise click.ClickException("there are no files in that folder")
    for source in sources:
        try:
            document, lines, passed = handle(source)
        except (RecordError, OSError) as error:
            code = error.code if isinstance(error, RecordError) else "file_error"
            document, lines, passed = {"error": str(error), "code": code}, [f"error: {error}"], False
        documents.append({"file": str(source.path), **document})
        failures += not passed
        if not as_json:
            click.echo(
                f"{click.format_filename(source.path)}: " + "\n  ".join(lines), err="error" in document
            )
    if as_json:
        emit(True, documents if sources[0].name else documents[0], "")
    elif len(sources) > 1:
        click.echo(f"{len(sources)} files, {failures} failed", err=True)
    if failures:
        sys.exit(_FAILED)


@dataclass
class _Outputs:
    force: bool
    written: set[Path] = field(default_factory=set)

    def write(self, path: Path, content: bytes) -> Path:
        """Only the owner may read the file: it holds someone's biometrics."""
        if path in self.written:
            raise FileExistsError(f"{path} was just written from another input of the same name")
        if path.exists() and not self.force:
            raise FileExistsError(f"{path} exists; --force replaces it")
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
        self.written.add(path)
        return path


def _summary(sample: dict[str, Any]) -> str:
    picture = sample.get("picture", sample)
    parts = [
        sample["kind"].replace("_", " "),
        sample["position"] != "unknown" and sample["position"].replace("_", " "),
        sample.get("eye", "unknown") != "unknown" and f"{sample['eye']} eye",
        sample.get("image_type", "").replace("_", " "),
        "minutiae" in sample and f"{len(sample['minutiae'])} points",
        "width" in picture and f"{picture['width']}x{picture['height']}",
        sample["dpi"] and f"{sample['dpi']} dpi",
        "codec" in picture and f"{picture['codec'] or 'unknown codec'} ({picture['bytes']:,} bytes)",
        sample["quality"] is not None and f"quality {sample['quality']}",
        sample.get("landmarks") and f"{len(sample['landmarks'])} landmarks",
        sample.get("areas") and f"{len(sample['areas'])} extended area(s)",
        sample["capture_time"] and f"captured {sample['capture_time']}",
    ]
    return ", ".join(part for part in parts if part)
