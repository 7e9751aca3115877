"""A gallery as the use cases see it: its settings, its engines and the thresholds that follow."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import Field

from biokeep import engine as engines
from biokeep.engine import Engine, EngineUnavailableError, Modality
from biokeep.gallery.values import Model
from biokeep.store.galleries import GalleryRow

Pruning = Literal["fifo", "lru", "lfu", "mdist", "dend", "kmeans"]
MaxTemplates = Annotated[int, Field(ge=1, le=100)]


class Settings(Model):
    verify_fmr: float = Field(1e-4, ge=1e-12, le=0.1)
    """The share of strangers that verify may accept."""
    identify_fpir: float = Field(1e-3, ge=1e-12, le=0.1)
    """The share of searches for a stranger that may name someone."""
    fusion: Literal["all", "any"] = "all"
    """With `all`, each modality that is sent must match on its own."""
    duplicates: Literal["refuse", "flag", "allow"] = "refuse"
    """What enrolment does with a sample that matches another subject. `flag` queues the pair for review."""
    self_update: Literal["off", "plain", "context"] = "off"
    """`plain` learns every confident match; `context` only those that show something new."""
    context_test: Literal["distance", "luminance"] = "distance"
    """What is new: a sample far from every template, or a face in new light."""
    co_update: bool = True
    """A confident finger vouches for the face of the same attempt, and the reverse."""
    daily_updates: int = Field(3, ge=0, le=1000)
    """How many faces, and how many fingers, a subject may learn in 24 hours."""
    max_templates: MaxTemplates = 10
    """For a subject's face, and for each finger. Only learned templates are pruned."""
    pruning: Pruning = "dend"
    super_templates: bool = False
    """Also compare with the templates of each trait merged into one."""
    emotion_labels: bool = False
    """Let `/v1/detect` name emotions. EU law bans inferring them at work and in schools."""
    keep_samples: bool = True
    """Keep each sample, sealed, so that pictures can be exported and engines changed."""
    require_consent: bool = False
    """Refuse a subject who has no purpose, legal basis and date on record."""
    retention_days: int | None = Field(None, ge=1, le=36_500)
    """Erase a subject this long after their last enrolment or match."""

    @property
    def verify_score(self) -> float:
        return -math.log10(self.verify_fmr)

    def identify_score(self, chances: int) -> float:
        """`chances` is how many strangers a search meets."""
        return max(math.log10(max(chances, 1) / self.identify_fpir), self.verify_score)


class Pin(Model):
    name: str
    version: str

    @classmethod
    def of(cls, engine: Engine[Any]) -> "Pin":
        return cls(name=engine.name, version=engine.version)

    @property
    def tag(self) -> str:
        """What a stored template calls its engine."""
        return f"{self.name}/{self.version}"


class Impostors(Model):
    """How the gallery's own subjects score against each other."""

    subjects: int
    """The gallery's size when it was measured."""
    pairs: int
    observed: dict[str, float]
    """The share of pairs that reached each score. The scale promises 0.01 at 2 and 0.001 at 3."""
    tightening: float
    """Added to every threshold. Only an administrator lowers it."""


class Document(Model):
    settings: Settings
    engines: dict[Modality, Pin]
    retired: dict[Modality, str] = Field(default_factory=dict)
    """The previous engine, until its templates are erased."""
    face_fallback: bool = False
    impostors: dict[Modality, Impostors] = Field(default_factory=dict)

    def dumps(self) -> bytes:
        return self.model_dump_json().encode()


@lru_cache(maxsize=1024)
def _parse(document: bytes) -> Document:
    return Document.model_validate_json(document)


@dataclass(frozen=True)
class Gallery:
    id: int
    name: str
    revision: int
    subjects: int
    created_at: int
    document: Document

    @classmethod
    def of(cls, row: GalleryRow) -> "Gallery":
        return cls(row.id, row.name, row.revision, row.subjects, row.created_at, _parse(row.document))

    @property
    def settings(self) -> Settings:
        return self.document.settings

    def tag(self, modality: Modality) -> str:
        return self.document.engines[modality].tag

    def engine(self, modality: Modality) -> Engine[Any]:
        pin = self.document.engines[modality]
        engine = engines.load(pin.name)
        if engine.version != pin.version:
            raise EngineUnavailableError(
                "engine_unavailable",
                f"gallery {self.name} needs {pin.tag}, but version {engine.version} is installed; put the "
                f"old model back, or run `biokeep gallery reextract {self.name} --engine {pin.name}`",
            )
        return engine

    def verify_threshold(self, modalities: Iterable[Modality]) -> float:
        return self.settings.verify_score + self._tightening(modalities)

    def identify_threshold(self, modalities: Iterable[Modality], chances: int) -> float:
        return self.settings.identify_score(chances) + self._tightening(modalities)

    @property
    def notices(self) -> list[str]:
        if not self.document.face_fallback:
            return []
        return [
            f"Gallery {self.name} uses the face engine builtin, because the sface models could not be had. "
            "It misses far more often. To upgrade, run `biokeep models install PATH`, then "
            f"`biokeep gallery reextract {self.name} --engine sface`."
        ]

    def _tightening(self, modalities: Iterable[Modality]) -> float:
        measured = self.document.impostors
        return max((measured[each].tightening for each in modalities if each in measured), default=0.0)
