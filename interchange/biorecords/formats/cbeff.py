"""What CBEFF's headers say about a record, whichever wrapper spells it."""

from typing import Any

from biorecords.model.base import PlainRecord
from biorecords.model.codes import Eye, Kind, Position
from biorecords.model.images import IrisImage

ISO, INCITS = 0x0101, 0x001B
# The format owner and type. The editions of an image format share theirs.
FORMAT_IDS = {
    "iso19794-2:2005": (ISO, 1),
    "iso19794-2:2011": (ISO, 0x1D),
    "iso19794-4:2005": (ISO, 7),
    "iso19794-4:2011": (ISO, 7),
    "iso19794-5:2005": (ISO, 8),
    "iso19794-5:2011": (ISO, 8),
    "iso19794-6:2005": (ISO, 9),
    "iso19794-6:2011": (ISO, 9),
    "iso39794-4": (ISO, 0x28),
    "iso39794-5": (ISO, 0x2A),
    "ansi378:2004": (INCITS, 0x0201),
    "ansi381:2004": (INCITS, 0x0401),
    "ansi385:2004": (INCITS, 0x0501),
}
BIOMETRIC_TYPES = {Kind.FACE: 0x02, Kind.MINUTIAE: 0x08, Kind.FINGER_IMAGE: 0x08, Kind.IRIS: 0x10}
RIGHT, LEFT = 1, 2


def format_id(record: PlainRecord[Any]) -> tuple[int, int]:
    owner, type = FORMAT_IDS.get(record.format, (0, 0))
    is_old_minutiae = record.format in ("iso19794-2:2005", "ansi378:2004")
    return owner, type + (is_old_minutiae and any(sample.areas for sample in record.representations))


def declares_385(owner: int, type: int) -> bool:
    """Only a wrapper can tell INCITS 385 from ISO/IEC 19794-5:2005."""
    return (owner, type) == FORMAT_IDS["ansi385:2004"]


def side_and_finger(record: PlainRecord[Any]) -> tuple[int, int]:
    """RIGHT or LEFT, and 1 for the thumb to 5 for the little finger. 0 where unknown or mixed."""
    found = {_side_and_finger(sample) for sample in record.representations}
    return found.pop() if len(found) == 1 else (0, 0)


def _side_and_finger(sample: Any) -> tuple[int, int]:
    if isinstance(sample, IrisImage):
        return {Eye.RIGHT: RIGHT, Eye.LEFT: LEFT}.get(sample.eye, 0), 0
    if not Position.RIGHT_THUMB <= sample.position <= Position.LEFT_LITTLE:
        return 0, 0
    side, finger = divmod(sample.position - 1, 5)
    return side + 1, finger + 1
