"""Checks of fields against each other. Each field's own range is declared with its layout."""

from typing import Any

from biorecords.checks.images import check_face_record, check_image
from biorecords.checks.minutiae import check_minutiae
from biorecords.findings import Report
from biorecords.model.base import PlainRecord
from biorecords.model.codes import Kind, Position
from biorecords.model.images import FaceRecord
from biorecords.model.minutiae import FingerMinutiae


def check(record: PlainRecord[Any], report: Report) -> None:
    for index, sample in enumerate(record.representations):
        scope = report.within(f"representations[{index}]")
        if isinstance(sample, FingerMinutiae):
            check_minutiae(sample, record, scope)
        else:
            check_image(sample, record, scope)
    if isinstance(record, FaceRecord):
        check_face_record(record, report)
    if record.kind in (Kind.MINUTIAE, Kind.FINGER_IMAGE) and record.format != "iso39794-4":
        _check_view_numbers(record, report)


def _check_view_numbers(record: PlainRecord[Any], report: Report) -> None:
    seen: dict[Position, set[int]] = {}
    for index, sample in enumerate(record.representations):
        views, path = seen.setdefault(sample.position, set()), f"representations[{index}].view"
        if sample.view in views:
            report.error(path, "each view of a position once", f"view {sample.view} again")
        elif sample.view != len(views):
            report.warning(path, f"view {len(views)} of this position, counting from 0", sample.view)
        views.add(sample.view)
