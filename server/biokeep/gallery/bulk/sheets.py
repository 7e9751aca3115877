"""A CSV file of ids and attributes, as a spreadsheet saves it."""

import _csv
import csv
import io
import re
from dataclasses import dataclass, field
from itertools import zip_longest

from biokeep.errors import InvalidError
from biokeep.saved_text import text_of

_DELIMITERS = ",;\t|"
_ID_TITLES = ("subject", "subject_id", "id", "person_id", "user_id", "employee_id")
_FILE_TITLES = ("file", "file_name", "filename", "path")
# Rows of titles and notes that may come before the header.
_HEADER_WITHIN = 20


@dataclass(frozen=True)
class SheetRow:
    """`cells` are the other filled ones, under their titles as typed."""

    line: int
    subject: str = field(repr=False)
    file: str = field(repr=False)
    cells: dict[str, str] = field(repr=False)


def plain(title: str) -> str:
    return re.sub(r"[\s_-]+", "_", title.strip().lower())


def read(data: bytes, id_column: str | None = None) -> list[SheetRow]:
    text = text_of(data)
    if text is None or data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InvalidError("bad_csv", "the file of ids is not CSV text; save it as CSV UTF-8")
    id_titles = (plain(id_column),) if id_column else _ID_TITLES
    try:
        headers = [found for each in _DELIMITERS if (found := _find_header(text, each, id_titles))]
        if not headers:
            named = " or ".join(id_titles[:3])
            raise InvalidError(
                "no_id_column", f"the CSV file has no column named {named}; give its name as the id column"
            )
        titles, reader = max(headers, key=lambda found: len(found[0]))
        return _rows(titles, reader, id_titles)
    except csv.Error as error:
        raise InvalidError("bad_csv", f"the CSV file cannot be read: {error}") from None


def _find_header(
    text: str, delimiter: str, id_titles: tuple[str, ...]
) -> "tuple[list[str], _csv.Reader] | None":
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    for _, row in zip(range(_HEADER_WITHIN), reader, strict=False):
        if not set(id_titles).isdisjoint(map(plain, row)):
            return [title.strip() for title in row], reader
    return None


def _rows(titles: list[str], reader: "_csv.Reader", id_titles: tuple[str, ...]) -> list[SheetRow]:
    by_plain = {plain(title): title for title in titles if title}
    if len(by_plain) < sum(map(bool, titles)):
        raise InvalidError("bad_csv", f"line {reader.line_num} of the CSV file has one title twice")
    id_title = next(by_plain[title] for title in id_titles if title in by_plain)
    file_title = next((by_plain[title] for title in _FILE_TITLES if title in by_plain), "")
    rows = []
    for row in reader:
        cells = {
            title: cell.strip() for title, cell in zip_longest(titles, row, fillvalue="") if cell.strip()
        }
        if any(cell.strip() for cell in row[len(titles) :]):
            raise InvalidError(
                "bad_csv", f"line {reader.line_num} of the CSV file has more cells than titles"
            )
        cells.pop("", None)
        if cells and [cell.strip() for cell in row] != titles:
            rows.append(SheetRow(reader.line_num, cells.pop(id_title, ""), cells.pop(file_title, ""), cells))
    if not rows:
        raise InvalidError("bad_csv", "the CSV file has a header, but no rows")
    return rows
