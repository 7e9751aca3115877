"""Creating, reading and configuring galleries."""

import logging
from datetime import datetime
from typing import Any

from pydantic import Field

from biokeep import clock
from biokeep import engine as engines
from biokeep.engine import Engine, EngineUnavailableError, Modality
from biokeep.errors import ConflictError, InvalidError
from biokeep.gallery.callers import Caller
from biokeep.gallery.policy import Document, Gallery, Impostors, Pin, Settings
from biokeep.gallery.service import Service, answered, gallery_in
from biokeep.gallery.values import ALL, GalleryName, Model, Name
from biokeep.store import audit, galleries
from biokeep.store.audit import Action

_log = logging.getLogger("biokeep.gallery")


class NewGallery(Settings):
    name: GalleryName
    face_engine: Name | None = Field(None, examples=[None])
    """Left out, `sface` if its models can be had, and otherwise `builtin`."""
    finger_engine: Name = "finger"


class GalleryView(Settings):
    name: str
    subjects: int
    face_engine: str
    finger_engine: str
    engines: dict[Modality, Pin]
    verify_threshold: dict[Modality, float]
    identify_threshold: dict[Modality, float]
    """At the gallery's present size."""
    impostors: dict[Modality, Impostors]
    notices: list[str]
    created_at: datetime


class GalleryList(Model):
    galleries: list[GalleryView]


def create(service: Service, caller: Caller, request: NewGallery) -> GalleryView:
    caller.require_gallery(request.name)
    if request.name == ALL:
        raise InvalidError(
            "invalid_request", f"name: {ALL} is reserved, since OSIA means every gallery by it"
        )
    face = usable_engine(request.face_engine, Modality.FACE) if request.face_engine else default_face_engine()
    finger = usable_engine(request.finger_engine, Modality.FINGER)
    document = Document(
        settings=Settings(**request.model_dump(include=set(Settings.model_fields))),
        engines={Modality.FACE: Pin.of(face), Modality.FINGER: Pin.of(finger)},
        face_fallback=request.face_engine is None and face.name != "sface",
    )
    with service.change(caller) as transaction:
        if galleries.find(transaction, request.name):
            raise ConflictError("gallery_exists", f"gallery {request.name} exists already")
        gallery = Gallery.of(galleries.create(transaction, request.name, document.dumps()))
        audit.append(
            transaction, Action.GALLERY_CREATE, caller.actor, gallery.id, **document.settings.model_dump()
        )
        created = answered(transaction, caller, view(gallery))
    for notice in created.notices:
        _log.warning(notice)
    return created


def listing(service: Service, caller: Caller) -> GalleryList:
    return GalleryList(
        galleries=[view(gallery) for gallery in service.galleries() if caller.reaches(gallery.name)]
    )


def read(service: Service, caller: Caller, name: str) -> GalleryView:
    return view(service.gallery(caller, name))


def configure(service: Service, caller: Caller, name: str, change: Settings) -> GalleryView:
    """Only the fields that were set in `change` apply."""
    changed = change.model_dump(exclude_unset=True)
    with service.change(caller) as transaction:
        gallery = gallery_in(transaction, caller, name)
        document = gallery.document.model_copy(
            update={"settings": gallery.settings.model_copy(update=changed)}
        )
        galleries.set_document(transaction, gallery.id, name, document.dumps())
        audit.append(transaction, Action.GALLERY_UPDATE, caller.actor, gallery.id, **changed)
        return answered(transaction, caller, view(gallery_in(transaction, caller, name)))


def view(gallery: Gallery) -> GalleryView:
    pins = gallery.document.engines
    return GalleryView(
        **gallery.settings.model_dump(),
        name=gallery.name,
        subjects=gallery.subjects,
        face_engine=pins[Modality.FACE].name,
        finger_engine=pins[Modality.FINGER].name,
        engines=pins,
        verify_threshold={each: gallery.verify_threshold([each]) for each in Modality},
        identify_threshold={each: gallery.identify_threshold([each], gallery.subjects) for each in Modality},
        impostors=gallery.document.impostors,
        notices=gallery.notices,
        created_at=clock.to_datetime(gallery.created_at),
    )


def default_face_engine() -> Engine[Any]:
    try:
        return engines.load("sface")
    except EngineUnavailableError:
        return engines.load("builtin")


def usable_engine(name: str, modality: Modality | None = None) -> Engine[Any]:
    """An engine that a caller has named. One that is missing or uncalibrated is the caller's mistake."""
    try:
        engine = engines.load(name)
        engine.index()
    except EngineUnavailableError as error:
        raise InvalidError(error.code, str(error)) from None
    if modality not in (None, engine.modality):
        raise InvalidError("unknown_engine", f"{name} is not a {modality} engine")
    return engine
