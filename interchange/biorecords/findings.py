"""What the validator reports."""

import re
from dataclasses import asdict, dataclass, field
from enum import Enum, StrEnum

# What a finding expects when its `found` is the reason why something could not be read.
READABLE = "a readable record"


class Severity(StrEnum):
    """An error breaks a confirmed rule, or spoils the sample. A warning is a lesser departure."""

    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


@dataclass(frozen=True, slots=True)
class Finding:
    severity: Severity
    path: str
    offset: int
    expected: str
    found: str

    @property
    def message(self) -> str:
        return self.found if self.expected == READABLE else f"expected {self.expected}, found {self.found}"

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"severity": self.severity.value, "message": self.message}

    def __str__(self) -> str:
        return f"{self.severity}: {self.path} at byte {self.offset}: {self.message}"


@dataclass(slots=True)
class Report:
    """Collects findings under a field path. Readers mark where fields lie, so checks need only name them."""

    prefix: str = ""
    findings: list[Finding] = field(default_factory=list)
    offsets: dict[str, int] = field(default_factory=dict)

    def within(self, name: str) -> "Report":
        return Report(join(self.prefix, name), self.findings, self.offsets)

    def mark(self, name: str, offset: int) -> None:
        self.offsets[join(self.prefix, name)] = offset

    def offset(self, name: str) -> int:
        """Where the field lies, or else the nearest thing that contains it."""
        path = join(self.prefix, name)
        while path and path not in self.offsets:
            path = re.sub(r"(\[\d+\]|\.?[^.]*[^.\]]|.)$", "", path)
        return self.offsets.get(path, 0)

    def add(self, severity: Severity, name: str, expected: object, found: object) -> None:
        path = join(self.prefix, name) or "record"
        self.findings.append(Finding(severity, path, self.offset(name), shown(expected), shown(found)))

    def error(self, name: str, expected: object, found: object) -> None:
        self.add(Severity.ERROR, name, expected, found)

    def warning(self, name: str, expected: object, found: object) -> None:
        self.add(Severity.WARNING, name, expected, found)

    def info(self, name: str, expected: object, found: object) -> None:
        self.add(Severity.INFO, name, expected, found)


def join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix and name else prefix or name


def shown(value: object) -> str:
    if isinstance(value, Enum):
        return str(value.name or "none").lower()
    if isinstance(value, bytes):
        return repr(value[:24])[1:]
    return str(value)
