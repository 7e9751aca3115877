"""A subject's samples as one standard record."""

from typing import Any, Literal

import biorecords
from biokeep.engine import Modality, Sample
from biokeep.errors import ConflictError, InvalidError
from biokeep.gallery import people, sources
from biokeep.gallery.callers import Caller
from biokeep.gallery.policy import Gallery
from biokeep.gallery.records import Target
from biokeep.gallery.service import Service, gallery_in, subject_in
from biokeep.gallery.values import File, RowId
from biokeep.store import samples
from biokeep.store.audit import Action
from biokeep.store.errors import DamagedDataError
from biokeep.store.samples import StoredTemplate
from biorecords import AnyRecord, FaceImageType, Kind
from biorecords.formats import lookup

Portrait = Literal["basic", "token", "full_frontal"]

_KINDS = {Modality.FACE: {Kind.FACE}, Modality.FINGER: {Kind.FINGER_IMAGE, Kind.MINUTIAE}}


class ExportRequest(Target):
    format: str
    """A format id, such as `iso19794-2:2011`."""
    template: RowId | None = None
    """Export this template alone. Otherwise all the active, enrolled ones that the format can hold."""
    portrait: Portrait = "basic"
    """Crop faces to this geometry. A picture that cannot meet it is exported whole, as basic."""


def record(service: Service, caller: Caller, gallery_name: str, name: str, request: ExportRequest) -> File:
    target = lookup(request.format)
    kinds = target.kinds & lookup(request.inner or target.id).kinds
    with service.store.read() as session:
        gallery = gallery_in(session, caller, gallery_name)
        subject = subject_in(session, gallery, name)
        if request.template is None:
            held = [each for each in people.templates_of(session, gallery, subject) if each.active]
            # Imported elsewhere, a learned sample would count as enrolled.
            held = [each for each in held if each.origin != samples.LEARNED]
        else:
            held = [people.template_of(session, gallery, subject, request.template)]
        fitting = [each for each in held if kinds & _KINDS[Modality(each.modality)]]
        kept = [samples.source_of(session, subject, each.sample_id) for each in fitting]

    def build() -> tuple[list[int], File]:
        made = {
            template.sample_id: record_of(
                gallery, template, source, kinds, request.portrait, request.inner or target.id
            )
            for template, source in zip(fitting, kept, strict=True)
        }
        records = {sample_id: each for sample_id, each in made.items() if each is not None}
        if not records:
            cause = "no picture was kept of their samples" if fitting else "they have no sample of that kind"
            raise ConflictError(
                "nothing_to_export", f"the subject cannot be exported as {target.id}: {cause}"
            )
        if target.single and len(records) > 1:
            raise InvalidError(
                "template_needed",
                f"{target.id} holds one sample; choose with `template`",
                templates=list(records),
            )
        left_out = [
            f"template {sample_id}: no picture was kept" for sample_id in made.keys() - records.keys()
        ]
        return list(records), request.file(list(records.values()), target.id, "export", left_out)

    exported, file = service.cores.run(build)
    service.log(caller, Action.SUBJECT_EXPORT, gallery.id, subject.id, format=target.id, templates=exported)
    return file


def record_of(
    gallery: Gallery,
    stored: StoredTemplate,
    source: bytes | None,
    kinds: frozenset[Kind],
    portrait: Portrait,
    bound_for: str | None = None,
) -> AnyRecord | None:
    """The richest record that the format can hold: as it was imported, else the picture, else minutiae."""
    sample = sources.loads(source, stored.modality, stored.position) if source else None
    is_face = stored.modality == Modality.FACE
    if sample and sample.record and sample.record.kind in kinds and not (is_face and portrait != "basic"):
        return sample.record
    if is_face:
        if sample is None:
            return None
        # Engines are imported only where a record has to be made.
        from biokeep.engine.face.portrait import portrait_record

        image_type = FaceImageType[portrait.upper()]
        return portrait_record(sample, _template(gallery, stored, sample), image_type, bound_for=bound_for)
    if sample and sample.picture and Kind.FINGER_IMAGE in kinds:
        return biorecords.finger_image_record(sample.picture, dpi=sample.dpi, position=stored.position)
    from biokeep.engine import finger

    return finger.to_record(_template(gallery, stored, sample)) if Kind.MINUTIAE in kinds else None


def _template(gallery: Gallery, stored: StoredTemplate, sample: Sample | None) -> Any:
    modality = Modality(stored.modality)
    engine = gallery.engine(modality)
    if stored.dumped and stored.engine == gallery.tag(modality):
        return engine.loads(stored.dumped)
    if sample is None:
        raise DamagedDataError(f"template {stored.sample_id}".encode())
    return engine.extract_sample(sample)
