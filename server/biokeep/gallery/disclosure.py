"""Handing out what is held on a subject: one kept sample, or everything."""

import base64

from pydantic import JsonValue

from biokeep.errors import NotFoundError
from biokeep.gallery import people, sources
from biokeep.gallery.callers import Caller
from biokeep.gallery.history import Entry
from biokeep.gallery.records import record_file
from biokeep.gallery.service import Service, gallery_in, subject_in
from biokeep.gallery.values import File, Model, omitted
from biokeep.store import audit, osia_encounters, samples
from biokeep.store.audit import Action
from biorecords import pictures


class HeldSample(Model):
    id: int
    template: str | None
    """In base64, as the engine wrote it."""
    file_name: str | None
    file: str | None
    """The picture or record in base64, if the gallery kept it."""
    osia: dict[str, JsonValue] | None = omitted()


class Disclosure(people.SubjectView):
    gallery: str
    retention_days: int | None
    samples: list[HeldSample]
    osia_encounters: dict[int, dict[str, JsonValue]]
    audit: list[Entry]


def sample(service: Service, caller: Caller, gallery_name: str, name: str, template_id: int) -> File:
    with service.store.read() as session:
        gallery = gallery_in(session, caller, gallery_name)
        subject = subject_in(session, gallery, name)
        people.template_of(session, gallery, subject, template_id)
        source = samples.source_of(session, subject, template_id)
    if source is None:
        raise NotFoundError("sample_not_kept", "the gallery did not keep this template's sample")
    service.log(caller, Action.SAMPLE_READ, gallery.id, subject.id, template=template_id)
    return _file(source, template_id)


def everything(service: Service, caller: Caller, gallery_name: str, name: str) -> Disclosure:
    with service.store.read() as session:
        gallery = gallery_in(session, caller, gallery_name)
        subject = subject_in(session, gallery, name)
        held = []
        templates = people.templates_of(session, gallery, subject)
        described = osia_encounters.sample_descriptions(
            session, subject, [each.sample_id for each in templates]
        )
        encounters = osia_encounters.of_subjects(session, {subject.id: subject})
        for template in templates:
            source = samples.source_of(session, subject, template.sample_id)
            file = _file(source, template.sample_id) if source else None
            held.append(
                HeldSample(
                    id=template.sample_id,
                    template=_base64(template.dumped),
                    file_name=file.name if file else None,
                    file=_base64(file.content if file else None),
                    osia=described.get(template.sample_id),
                )
            )
        disclosure = Disclosure(
            **vars(people.view(session, gallery, subject)),
            gallery=gallery.name,
            retention_days=gallery.settings.retention_days,
            samples=held,
            osia_encounters={
                each.id: {"encounterId": each.name} | each.description
                for each in encounters
                if each.description
            },
            audit=[Entry.of(row) for row in audit.every_entry(session, subject_id=subject.id)],
        )
    service.log(caller, Action.SUBJECT_DISCLOSE, gallery.id, subject.id)
    return disclosure


def _base64(content: bytes | None) -> str | None:
    return base64.b64encode(content).decode() if content else None


def _file(source: bytes, template_id: int) -> File:
    content, format_id = sources.file_of(source)
    if format_id:
        return record_file(content, format_id, f"sample-{template_id}")
    codec = pictures.sniff(content)
    ending = "jp2" if codec is pictures.PictureCodec.JPEG2000 else codec
    return File(content, f"image/{ending}", f"sample-{template_id}.{ending}")
