"""Steps that every kind of sample goes through."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from biorecords.model.base import QUALITY_FAILED, R, Representation, defaults
from biorecords.model.codes import Kind

DEVICE_AND_PRODUCT = ("device_compliance", "device_type", "product_owner", "product_type")


def fresh_copy(sample: R, format: str) -> R:
    """A copy without the quirks, times, qualities and certifications that the format does not allow."""
    schemes = range(1, 1 << 16) if format.startswith("iso39794") else range(1 << 8)
    certifiable = format.startswith("iso39794") or sample.kind in (Kind.MINUTIAE, Kind.FINGER_IMAGE)
    return replace(
        sample,
        quirks={},
        capture_time=sample.capture_time.valid_part(),
        qualities=[block for block in sample.qualities if block.score in (*range(101), QUALITY_FAILED)],
        certifications=[
            block
            for block in sample.certifications
            if certifiable and block.authority and block.scheme in schemes
        ],
    )


def differ(samples: Sequence[Representation], *names: str) -> bool:
    return len({tuple(getattr(sample, name) for name in names) for sample in samples}) > 1


def blank_differing(samples: Sequence[Representation], names: Iterable[str]) -> None:
    """For fields that a format keeps once, in its general header."""
    for name in names:
        if differ(samples, name):
            for sample in samples:
                setattr(sample, name, defaults(sample)[name])


def number_views(samples: Sequence[Representation], within: str = "position") -> None:
    seen: Counter[int] = Counter()
    for sample in samples:
        sample.view = seen[getattr(sample, within)]
        seen[getattr(sample, within)] += 1
