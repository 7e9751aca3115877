"""Fingerprints: picture or minutiae to template, comparison and search. docs/fingers.md is the manual."""

from biokeep.engine.errors import EngineUnavailableError
from biokeep.engine.finger.drawing import comparison_png
from biokeep.engine.finger.engine import FingerEngine
from biokeep.engine.finger.exchange import to_record
from biokeep.engine.finger.leader import Leader
from biokeep.engine.finger.student import Student
from biokeep.engine.finger.template import Template

__all__ = ["EXTRACTORS", "FingerEngine", "Template", "comparison_png", "create", "to_record"]

EXTRACTORS: dict[str, type[Student | Leader]] = {"finger": Student, "finger-leader": Leader}


def create(name: str) -> FingerEngine:
    if name not in EXTRACTORS:
        raise EngineUnavailableError(
            "unknown_engine", f"There is no such finger engine. Choose one of: {', '.join(EXTRACTORS)}."
        )
    return FingerEngine(name, EXTRACTORS[name]())
