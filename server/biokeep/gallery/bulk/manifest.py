"""What an export says besides its records: a header, then one line of JSON for each subject."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from biokeep.engine import Modality
from biokeep.engine.samples import FaceChoice
from biokeep.gallery.people import SubjectChange
from biokeep.gallery.policy import Pin, Settings
from biokeep.gallery.uploads import FingerPosition, FormatId
from biokeep.gallery.values import Label, Model, SubjectName

NAME = "biokeep-manifest.jsonl"
MAX_BYTES = 2 << 30


class Header(Model):
    format: Literal["biokeep-export-1"] = "biokeep-export-1"
    gallery: str
    settings: Settings
    engines: dict[Modality, Pin]


class Provenance(Model):
    """`parent` is the file of the enrolled sample that a learned one matched."""

    parent: str
    score: float
    vouched: bool
    key: Label


class ListedSample(Model):
    """Without a `format`, the file is a template of the header's engine, since no sample was kept."""

    file: str
    format: FormatId | None
    modality: Modality
    position: FingerPosition
    origin: Literal["enrolled", "imported", "learned"]
    face_choice: FaceChoice | None = None
    learned: Provenance | None = None
    osia: dict[str, JsonValue] | None = None


class ListedEncounter(Model):
    active: bool
    samples: list[ListedSample]
    osia: tuple[str, dict[str, JsonValue]] | None = None


class ListedSubject(SubjectChange):
    subject: SubjectName
    legal_hold: bool = False
    consent_withdrawn: datetime | None = None
    encounters: Annotated[list[ListedEncounter], Field(max_length=1000)]


class Footer(Model):
    """Its absence shows that the manifest was cut short."""

    subjects: int
