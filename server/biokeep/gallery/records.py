"""The record tools, for callers who have the service but not the library. Nothing is stored."""

from collections.abc import Sequence

from pydantic import Field, JsonValue

import biorecords
from biokeep.gallery.callers import Caller
from biokeep.gallery.service import Service
from biokeep.gallery.uploads import FileBytes, FormatId
from biokeep.gallery.values import File, Model
from biorecords import AnyRecord, Kind
from biorecords.formats import lookup


class Target(Model):
    inner: FormatId | None = Field(None, examples=[None])
    """For a wrapper, the format of the records inside."""

    def file(self, records: list[AnyRecord], format: str, stem: str, left_out: Sequence[str] = ()) -> File:
        combined = biorecords.combine(records, format, inner=self.inner)
        return record_file(biorecords.dumps(combined), format, stem, (*left_out, *map(str, combined.losses)))


class RecordRequest(Model):
    record: FileBytes
    format: FormatId | None = Field(None, examples=[None])
    """Needed only for records that cannot be told by their bytes, such as card minutiae."""

    def read(self) -> AnyRecord:
        return biorecords.loads(self.record, self.format)


class ConvertRequest(RecordRequest, Target):
    to: FormatId


class RenderRequest(RecordRequest):
    index: int = Field(0, ge=0, lt=1 << 16)
    """Which of the record's samples to draw."""


class Description(Model, extra="allow"):
    """The record's fields, as `biokeep record inspect --json` prints them."""

    format: str


class Validation(Model):
    format: str | None
    valid: bool
    """Whether no finding is an error."""
    findings: list[dict[str, JsonValue]]


class FormatView(Model):
    id: str
    title: str
    kinds: list[Kind]


class FormatList(Model):
    formats: list[FormatView]


def formats(service: Service, caller: Caller) -> FormatList:
    known = biorecords.FORMATS.values()
    return FormatList(
        formats=[FormatView(id=each.id, title=each.title, kinds=sorted(each.kinds)) for each in known]
    )


def inspect(service: Service, caller: Caller, request: RecordRequest) -> Description:
    return Description(**biorecords.describe(request.read()))


def validate(service: Service, caller: Caller, request: RecordRequest) -> Validation:
    record, findings = service.cores.run(biorecords.examine, request.record, request.format)
    return Validation(
        format=record.format if record else None,
        valid=all(finding.severity is not biorecords.Severity.ERROR for finding in findings),
        findings=[finding.as_json() for finding in findings],
    )


def convert(service: Service, caller: Caller, request: ConvertRequest) -> File:
    return service.cores.run(request.file, [request.read()], request.to, "converted")


def render(service: Service, caller: Caller, request: RenderRequest) -> File:
    png = service.cores.run(biorecords.render, request.read(), request.index)
    return File(png, "image/png", "record.png")


def record_file(content: bytes, format: str, stem: str, losses: tuple[str, ...] = ()) -> File:
    described = lookup(format)
    return File(content, described.media_type, f"{stem}.{described.extension}", losses)
