"""What the engines see: the faces in a picture, and the minutiae that two prints share."""

from typing import Any, Literal

from pydantic import Field, JsonValue

from biokeep import engine as engines
from biokeep.engine import Modality, Sample
from biokeep.engine.samples import FaceChoice, single_sample
from biokeep.errors import ForbiddenError, InvalidError
from biokeep.gallery import people, sources
from biokeep.gallery.callers import Caller
from biokeep.gallery.probes import extract, references
from biokeep.gallery.service import Service, gallery_in, subject_in
from biokeep.gallery.uploads import FileBytes, Uploads
from biokeep.gallery.values import File, GalleryName, Model, omitted
from biokeep.store import samples
from biokeep.store.audit import Action


class DetectRequest(Model):
    face: FileBytes
    face_choice: FaceChoice | None = None
    gallery: GalleryName | None = Field(None, examples=[None])
    """Use this gallery's engine. Otherwise `sface` if it is installed, else `builtin`."""
    expression: bool = False
    """Add each face's state and action units, and advice for a portrait."""
    emotion: bool = False
    """Add the six basic expressions. Needs a `gallery` whose `emotion_labels` an administrator has set."""


class Expression(Model):
    label: Literal["neutral", "smiling", "eyes_closed", "mouth_open"]
    states: dict[str, bool]
    action_units: dict[str, float]
    """From 0 to 1; a unit counts as present from 0.5."""


class Emotion(Model):
    """It is never stored, and takes no part in any decision."""

    label: str
    probabilities: dict[str, float]


class DetectedFace(Model):
    box: dict[str, int]
    confidence: float
    rotation: int
    landmarks: dict[str, dict[str, float]]
    pose: dict[str, int]
    """Degrees."""
    quality: dict[str, JsonValue]
    chosen: bool
    """Whether enrol, verify and identify would take this face."""
    expression: Expression | None = omitted()
    emotion: Emotion | None = omitted()


class Detection(Model):
    """Faces come largest first. Positions are pixels of the upright picture."""

    width: int
    height: int
    faces: list[DetectedFace]


def detect(service: Service, caller: Caller, request: DetectRequest) -> Detection:
    from biokeep.engine.face import best_installed

    gallery = service.gallery(caller, request.gallery) if request.gallery else None
    if request.emotion and not (gallery and gallery.settings.emotion_labels):
        raise ForbiddenError(
            "emotion_labels_off",
            "emotion labels need a `gallery` whose `emotion_labels` an administrator has switched on; "
            "EU law bans inferring emotions at work and in schools",
        )
    engine: Any = gallery.engine(Modality.FACE) if gallery else engines.load(best_installed())
    sample = single_sample(request.face, Modality.FACE, None, request.face_choice)
    found = service.cores.run(engine.detect, sample, expression=request.expression, emotion=request.emotion)
    return Detection(**found)


def comparison(
    service: Service, caller: Caller, gallery_name: str, name: str, template_id: int, request: Uploads
) -> File:
    from biokeep.engine.finger import comparison_png

    with service.store.read() as session:
        gallery = gallery_in(session, caller, gallery_name)
        subject = subject_in(session, gallery, name)
        stored = people.template_of(session, gallery, subject, template_id)
        source = samples.source_of(session, subject, template_id)
    received = request.receive()
    theirs = references(gallery, [stored], {Modality.FINGER})[subject.id]
    if not theirs or [sample.modality for sample in received.samples] != [Modality.FINGER]:
        raise InvalidError(
            "invalid_request", "a comparison is drawn for one finger, against an active finger template"
        )
    (probe,) = extract(service, gallery, received)
    kept: Sample | None = sources.loads(source, stored.modality, stored.position) if source else None
    pictures = probe.sample.picture, kept.picture if kept else None
    png = service.cores.run(comparison_png, probe.template, theirs[0].template, *pictures)
    service.log(caller, Action.COMPARE, gallery.id, subject.id, template=template_id)
    return File(png, "image/png", "comparison.png")
