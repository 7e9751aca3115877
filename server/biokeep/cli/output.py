"""Results on standard output, progress on standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import click

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def emit(as_json: bool, document: object, text: str) -> None:
    click.echo(json.dumps(document, indent=2, default=str) if as_json else text)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Without a terminal, only the description is printed."""
    with click.progressbar(items, total, f"{description}...", file=sys.stderr) as bar:
        yield from bar


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
