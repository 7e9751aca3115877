"""From one format to another. The samples are adapted, written, read back and compared with their sources."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, cast

from biorecords.binary.writer import Writer
from biorecords.conversion import images, losses, minutiae, recoding
from biorecords.conversion.cards import for_card
from biorecords.errors import ConversionError, RecordError
from biorecords.findings import Severity
from biorecords.formats import CARDS, FORMATS, Format, WrapperCodec, lookup
from biorecords.interchange import examine, write
from biorecords.model.base import AnyRecord, Loss, PlainRecord, Wrapper
from biorecords.model.cards import CardOptions
from biorecords.model.codes import Kind
from biorecords.model.images import FaceRecord, FingerImageRecord, IrisRecord
from biorecords.model.minutiae import MinutiaeRecord
from biorecords.pictures import PictureError

# A sample, and the record that it came from.
_Source = tuple[Any, PlainRecord[Any]]


def convert(
    record: AnyRecord, format: str, *, inner: str | None = None, card: CardOptions | None = None
) -> AnyRecord:
    """A new record without quirks, whose `losses` list what could not be carried over.

    `inner` is the format of the records in a wrapper. `card` truncates and orders card minutiae.
    """
    return combine([record], format, inner=inner, card=card)


def combine(
    records: Iterable[AnyRecord], format: str, *, inner: str | None = None, card: CardOptions | None = None
) -> AnyRecord:
    """As `convert`, with the samples of several records. Kinds that the format cannot hold are left out."""
    target, inner = lookup(format), inner and lookup(inner).id
    if inner and inner not in target.inner:
        choice = f"choose from {', '.join(target.inner)}" if target.inner else "it is not a wrapper"
        raise ConversionError(f"{target.id} cannot hold {inner}; {choice}")
    if card and card != CardOptions() and target.id not in CARDS:
        raise ConversionError("truncation and ordering apply to the card forms only")
    if inner and target.id == "piv-cbeff":
        target = replace(target, kinds=FORMATS[inner].kinds)
    sources, lost = _gather(records, target)
    try:
        draft = _wrapped(sources, target, inner) if target.wrapper else _plain(sources, target.id, card)
        result = _conforming(draft)
    except (ConversionError, PictureError):
        raise
    except RecordError as error:
        raise ConversionError(f"{target.id} cannot hold this: {error}", path=error.path) from None
    for index, ((source, _), sample) in enumerate(zip(sources, result.representations, strict=True)):
        lost += losses.between(source, sample, f"representations[{index}]", target.id)
    if any(getattr(record, "temporal_relation", 0) not in (None, 0, 1) for _, record in sources[:1]):
        lost += losses.of_field(sources[0][1], result, "temporal_relation")
    result.losses = lost
    return result


def _gather(records: Iterable[AnyRecord], target: Format) -> tuple[list[_Source], list[Loss]]:
    sources: list[_Source] = []
    lost, others = [], []
    for record in records:
        if isinstance(record, Wrapper):
            lost.append(Loss("record", f"the {record.format} wrapper's own fields were dropped"))
        if record.trailing:
            lost.append(
                Loss("trailing", f"{len(record.trailing)} byte(s) after the record's end were dropped")
            )
        for content in record.contents():
            if not isinstance(content, PlainRecord):
                others.append(f"an unreadable part ({content.reason})")
            elif content.kind not in target.kinds:
                others.append(f"{_named(content.kind)} data")
            else:
                sources += [(sample, content) for sample in content.representations]
    if not sources:
        wanted = " or ".join(_named(kind) for kind in Kind if kind in target.kinds)
        raise ConversionError(
            f"{target.id} holds {wanted} data; found {others[0] if others else 'no sample'}"
        )
    if target.single and len(sources) > 1:
        raise ConversionError(f"{target.id} holds one sample, not {len(sources)}; choose one")
    if target.id == "iso19794-6:2005":
        eyes = list(dict.fromkeys(sample.eye for sample, _ in sources))
        sources.sort(key=lambda source: eyes.index(source[0].eye))
    return sources, lost + [Loss("contents", f"{other} was left out") for other in dict.fromkeys(others)]


def _named(kind: Kind) -> str:
    return kind.replace("_", " ")


def _plain(sources: Sequence[_Source], format: str, card: CardOptions | None = None) -> PlainRecord[Any]:
    samples, origin = [sample for sample, _ in sources], sources[0][1]
    if format in CARDS:
        on_card = for_card(samples[0], format, card or CardOptions())
        return MinutiaeRecord(format=format, representations=[on_card])
    if origin.kind is Kind.MINUTIAE:
        return MinutiaeRecord(format=format, representations=minutiae.adapt(samples, format))
    if origin.kind is Kind.FINGER_IMAGE:
        return FingerImageRecord(format=format, representations=images.adapt_fingers(samples, format))
    if origin.kind is Kind.IRIS:
        return IrisRecord(format=format, representations=images.adapt_irises(samples, format))
    whole = len(samples) == len(origin.representations) > 1
    return FaceRecord(
        format=format,
        representations=images.adapt_faces(samples, format, keep_references=whole),
        temporal_relation=(cast(FaceRecord, origin).temporal_relation or None) if whole else None,
    )


def _wrapped(sources: Sequence[_Source], target: Format, inner: str | None) -> Wrapper:
    kinds = {record.kind for _, record in sources}
    if inner and not kinds & FORMATS[inner].kinds:
        raise ConversionError(f"no sample is of the kind that {inner} holds")
    formats = {kind: _inner_format(sources, kind, target, inner) for kind in kinds}
    for kind in kinds - {Kind.MINUTIAE}:
        of_kind = [sample for sample, _ in sources if sample.kind is kind]
        recoding.check_work(of_kind, images.COMPRESSIONS[formats[kind]])
    if target.id != "piv-cbeff":
        groups = [[source] for source in sources]
    elif len(kinds) == 1:
        groups = [list(sources)]
    else:
        choices = " or ".join(format for format in target.inner if FORMATS[format].kinds <= kinds)
        raise ConversionError(
            f"piv-cbeff holds one kind of sample; choose it by setting `inner` to {choices}"
        )
    contents = [_conforming(_plain(group, formats[group[0][1].kind])) for group in groups]
    return cast(WrapperCodec, target.codec).wrap(cast(list[PlainRecord[Any]], contents), target.id)


def _inner_format(sources: Sequence[_Source], kind: Kind, target: Format, inner: str | None) -> str:
    """The one asked for, else the one that the samples already have, else the wrapper's usual one."""
    allowed = [format for format in target.inner if kind in FORMATS[format].kinds]
    present = {record.format for _, record in sources if record.kind is kind}
    wishes = [inner, present.pop() if len(present) == 1 else None]
    return next((wish for wish in wishes if wish and wish in allowed), allowed[0])


def _conforming(draft: AnyRecord) -> AnyRecord:
    """The record as another reader will see it. No record with an error finding gets out."""
    record, findings = examine(b"".join(write(draft, Writer(conform=True))), draft.format)
    for finding in findings:
        if finding.severity is Severity.ERROR:
            raise RecordError(f"{finding.path}: {finding.message}", path=finding.path)
    assert record is not None
    return record
