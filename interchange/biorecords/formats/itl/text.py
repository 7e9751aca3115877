"""The values of tagged fields: subfields of items, all in ASCII."""

from collections.abc import Iterable

from biorecords.errors import RecordError
from biorecords.model.wrappers import ItlRecord

END_OF_RECORD, END_OF_FIELD, END_OF_SUBFIELD, END_OF_ITEM = b"\x1c", b"\x1d", b"\x1e", b"\x1f"
WITHIN_FIELD = (END_OF_SUBFIELD, END_OF_ITEM)


def table(record: ItlRecord, number: int) -> list[list[bytes]]:
    return [subfield.split(END_OF_ITEM) for subfield in record[number].split(END_OF_SUBFIELD) if subfield]


def numbers(record: ItlRecord, number: int, columns: int) -> list[list[int]]:
    """The first `columns` items of each subfield."""
    rows = [[as_number(item) for item in row[:columns]] for row in table(record, number)]
    if any(len(row) < columns or None in row for row in rows):
        raise bad_field(record, number, f"{columns} number(s) of 0..65535 in each subfield")
    return [[item or 0 for item in row] for row in rows]


def first(record: ItlRecord, number: int, otherwise: int | None = None) -> int:
    """The field's first number. Without `otherwise`, the field is required."""
    if rows := numbers(record, number, 1):
        return rows[0][0]
    if otherwise is None:
        raise bad_field(record, number, "a number")
    return otherwise


def as_number(item: bytes) -> int | None:
    item = item.strip()
    return int(item) if item.isdigit() and len(item) < 12 and int(item) <= 0xFFFF else None


def joined(rows: Iterable[Iterable[object]]) -> bytes:
    return END_OF_SUBFIELD.join(END_OF_ITEM.join(str(item).encode() for item in row) for row in rows)


def bad_field(record: ItlRecord, number: int, expected: str) -> RecordError:
    return RecordError(f"field {record.type}.{number:03} should hold {expected}")
