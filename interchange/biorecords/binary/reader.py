"""A cursor over a record's bytes. Nothing is allocated before the bytes are known to be there."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from biorecords.binary.layout import Layout
from biorecords.errors import RecordError
from biorecords.findings import Report, Severity, join
from biorecords.model.base import Quirks, Record

T = TypeVar("T")
AnyRecord = TypeVar("AnyRecord", bound=Record)

# Real writers' length fields are off by up to this many bytes.
LENGTH_SLACK = 8
# A part is a field, point or list entry. Samples, with their minutiae, count as many.
MAX_PARTS = 100_000
SAMPLE_COST = 50


class Reader:
    """Reads `data[start:end]`. With a report, it also checks each field and marks where it lies."""

    __slots__ = ("budget", "data", "end", "offset", "path", "report", "start")

    def __init__(
        self,
        data: bytes,
        start: int = 0,
        end: int | None = None,
        path: str = "",
        report: Report | None = None,
        budget: list[int] | None = None,
    ) -> None:
        self.data, self.start, self.offset = data, start, start
        self.end = len(data) if end is None else end
        self.path, self.report = path, report
        self.budget = budget or [MAX_PARTS]

    def spend(self, parts: int) -> None:
        """Count work against one limit for the whole file, however its lists are nested."""
        self.budget[0] -= parts
        if self.budget[0] < 0:
            raise self.error("", "the file has too many samples, fields or points")

    def window(self, start: int, end: int, *, checked: bool = True) -> "Reader":
        return Reader(self.data, start, end, self.path, self.report if checked else None, self.budget)

    def over(self, data: bytes, report: Report | None = None) -> "Reader":
        """A reader of bytes that were taken or decoded from this one's."""
        return Reader(data, 0, None, self.path, report, self.budget)

    def at(self, name: str, end: int | None = None, cost: int = 1) -> "Reader":
        """A reader for the part `name`, which starts here."""
        self.spend(cost)
        report = self.report and self.report.within(name)
        if report:
            report.mark("", self.offset)
        end = self.end if end is None else end
        return Reader(self.data, self.offset, end, join(self.path, name), report, self.budget)

    def each(
        self, name: str, count: int, read: Callable[["Reader"], T], first: int = 0, cost: int = 1
    ) -> list[T]:
        items = []
        for index in range(first, first + count):
            part = self.at(f"{name}[{index}]", None, cost)
            items.append(read(part))
            self.offset = part.offset
        return items

    def samples(self, count: int, read: Callable[["Reader"], T], first: int = 0) -> list[T]:
        return self.each("representations", count, read, first, SAMPLE_COST)

    def error(self, name: str, message: str) -> RecordError:
        path = join(self.path, name)
        return RecordError(
            f"{path or 'record'} at byte {self.offset}: {message}", path=path, offset=self.offset
        )

    def skip(self, name: str, size: int) -> int:
        """Step over a field, and return where it starts."""
        start = self.offset
        if size < 0:
            raise self.error(name, "the declared length leaves no room for it")
        if start + size > self.end:
            raise self.error(
                name, f"the record is truncated: expected {size} bytes, found {self.end - start}"
            )
        if self.report:
            self.report.mark(name, start)
        self.offset = start + size
        return start

    def take(self, name: str, size: int) -> bytes:
        start = self.skip(name, size)
        return self.data[start : self.offset]

    def read(self, layout: Layout, quirks: Quirks | None = None) -> dict[str, Any]:
        """The layout's values, less the fixed ones. Those go to `quirks` if they differ."""
        start = self.offset
        if start + layout.size > self.end:
            cut = next(leaf for leaf in reversed(layout.leaves) if start + leaf.offset <= self.end)
            self.offset += cut.offset
            raise self.error(cut.name, "the record is truncated")
        self.offset = start + layout.size
        values = layout.parse(self.data[start : self.offset])
        if self.report:
            for leaf in layout.leaves:
                self.report.mark(leaf.name, start + leaf.offset)
                if not leaf.rule.allows(values[leaf.name]):
                    self.report.add(leaf.rule.severity, leaf.name, leaf.rule.expected, values[leaf.name])
        for name, usual in layout.fixed:
            if (value := values.pop(name)) != usual and quirks is not None:
                quirks[name] = value
        return values

    def read_list(self, name: str, count: int, layout: Layout, make: Callable[..., T]) -> list[T]:
        return self.each(name, count, lambda part: make(**part.read(layout))) if count else []

    def settle(self, quirks: Quirks, name: str, declared: int, actual: int) -> None:
        """Remember by how much a length or count is wrong."""
        if declared != actual:
            quirks[f"{name}_excess"] = declared - actual
            self.note(Severity.WARNING, name, actual, declared)

    def note(self, severity: Severity, name: str, expected: object, found: object) -> None:
        if self.report:
            self.report.add(severity, name, expected, found)

    def rest(self) -> bytes:
        """What follows the record's end."""
        if self.offset == self.end:
            return b""
        trailing = self.take("trailing", self.end - self.offset)
        self.note(Severity.WARNING, "trailing", "the end of the data", f"{len(trailing)} more byte(s)")
        return trailing

    def finish(self, quirks: Quirks, declared_length: int) -> bytes:
        self.settle(quirks, "length", declared_length, self.offset - self.start)
        return self.rest()

    def best_of(self, layouts: Sequence[Callable[["Reader"], AnyRecord]]) -> AnyRecord:
        """Read with whichever look-alike layout ends nearest to where the record ends."""
        failures, fits = [], []
        for read in layouts:
            try:
                record = read(self.window(self.start, self.end, checked=False))
            except RecordError as error:
                failures.append(error)
                continue
            fits.append((misfit(record), read, record))
            if not fits[-1][0]:
                break
        best = min(fits, key=lambda fit: fit[0], default=None)
        if best is None or (failures and best[0] > LENGTH_SLACK):
            raise failures[0]
        return best[1](self) if self.report else best[2]


def misfit(record: Record) -> int:
    """How far the parsed structure ends from the declared end, unless it ends with the data."""
    return abs(record.quirks.get("length_excess", 0)) if record.trailing else 0
