"""Reading encounters, templates and galleries."""

import base64
from collections.abc import Iterable

import biorecords
from biokeep.engine import Modality
from biokeep.engine.samples import DEFAULT_DPI
from biokeep.errors import NotFoundError
from biokeep.gallery import export, sources
from biokeep.osia import persons
from biokeep.osia.calls import Call, Result
from biokeep.osia.items import TEMPLATE_FORMATS, kind_of, unknown_template_format
from biokeep.osia.messages import Deferrable, PageQuery, TemplateQuery
from biokeep.osia.persons import Copy
from biokeep.store import audit, osia_encounters, samples
from biokeep.store.audit import Action
from biokeep.store.osia_encounters import Description
from biokeep.store.osia_tasks import Mention
from biokeep.store.samples import StoredTemplate
from biokeep.store.session import Session, Transaction
from biorecords import Kind, pictures

# The format of an engine's own template, and of its quality from 0 to 100.
OWN_FORMAT = "BIOKEEP"
_NAME_OF_FORMAT = {format_id: name for name, format_id in TEMPLATE_FORMATS.items()}


def encounter(call: Call, person: str, encounter: str, query: Deferrable) -> Result:
    with call.service.store.read() as session:
        copies = persons.find(session, call.galleries(session), person).copies(encounter)
        view = _view(session, copies)
    log_reading(call, copies)
    return Result(view, [mention for copy in copies for mention in copy.mentions])


def encounters(call: Call, person: str, query: Deferrable) -> Result:
    with call.service.store.read() as session:
        found = persons.find(session, call.galleries(session), person).required()
        views = [_view(session, copies) for copies in found.encounters.values()]
    read = [copy for copies in found.encounters.values() for copy in copies]
    log_reading(call, read)
    return Result(views, [mention for copy in read for mention in copy.mentions])


def templates(call: Call, person: str, encounter: str, query: TemplateQuery) -> Result:
    if query.template_format not in (None, OWN_FORMAT, *TEMPLATE_FORMATS):
        raise unknown_template_format()
    with call.service.store.read() as session:
        copy = persons.fullest(persons.find(session, call.galleries(session), person).copies(encounter))
        described = _described(session, copy)
    wanted = query.model_dump(
        by_alias=True, exclude_none=True, include={"biometric_type", "biometric_sub_type", "instance"}
    )
    chosen = [(template, item) for template, item in described if wanted.items() <= item.items()]
    if wanted and not chosen:
        raise NotFoundError("template_not_found", "the encounter has no such biometrics")
    computed = [
        {name: item[name] for name in ("biometricType", "biometricSubType", "instance") if name in item}
        | _computed(call, copy, template, query.template_format)
        for template, item in chosen
        if template.modality == Modality.FINGER or query.template_format not in TEMPLATE_FORMATS
    ]
    log_reading(call, [copy])
    return Result(computed, copy.mentions)


def galleries(call: Call, query: Deferrable) -> Result:
    with call.service.store.read() as session:
        return Result([gallery.name for gallery in call.galleries(session)])


def gallery_content(call: Call, gallery: str, query: PageQuery) -> Result:
    with call.service.store.read() as session:
        ids = [each.id for each in call.galleries(session, gallery)]
        listed = osia_encounters.page(session, ids, query.offset, query.limit)
    call.service.log(call.caller, Action.SUBJECT_LIST, ids[0] if len(ids) == 1 else None, count=len(listed))
    return Result(
        [{"personId": each.subject.name, "encounterId": each.name} for each in listed],
        [Mention(each.subject, each.id) for each in listed],
    )


def log_reading(call: Call, copies: Iterable[Copy], **details: object) -> None:
    def record(transaction: Transaction) -> None:
        for copy in copies:
            audit.append(
                transaction,
                Action.ENCOUNTER_READ,
                call.caller.actor,
                copy.gallery.id,
                copy.subject.id,
                encounter=copy.stored.id,
                **details,
            )

    call.service.store.write_shared(record)


def _described(session: Session, copy: Copy) -> list[tuple[StoredTemplate, Description]]:
    said = osia_encounters.sample_descriptions(
        session, copy.subject, [template.sample_id for template in copy.templates]
    )
    # What a record says of each of its samples is more exact than what its item said of all.
    return [
        (template, said.get(template.sample_id, {}) | kind_of(template.modality, template.position))
        for template in copy.templates
    ]


def _view(session: Session, copies: list[Copy]) -> Description:
    copy = persons.fullest(copies)
    name, description = copy.stored.name, copy.stored.description
    items = [
        item | _buffer(samples.source_of(session, copy.subject, template.sample_id), template, item)
        for template, item in _described(session, copy)
    ]
    return {
        "encounterId": name,
        "status": "ACTIVE" if any(each.stored.active for each in copies) else "INACTIVE",
        "encounterType": copy.templates[0].origin if copy.templates else "",
        "createdDate": copy.created_date,
        "updatedDate": copy.created_date,
        "galleries": [each.gallery.name for each in copies],
        **description,
        "biometricData": [
            item | {"encounterId": name} for item in items + description.get("biometricData", [])
        ],
    }


def _buffer(source: bytes | None, template: StoredTemplate, item: Description) -> Description:
    if source is None:
        return {}
    content, format_id = sources.file_of(source)
    if format_id is None:
        picture: Description = {"image": _base64(content)}
        if item.get("compression") == "NONE" and pictures.sniff(content) is pictures.PictureCodec.PNG:
            picture["compression"] = "PNG"
        if (dpi := sources.loads(source, template.modality, template.position).dpi) != DEFAULT_DPI:
            picture["resolution"] = dpi
        return picture
    if format_id in _NAME_OF_FORMAT:
        return {"template": _base64(content), "templateFormat": _NAME_OF_FORMAT[format_id]}
    return {
        "template" if biorecords.FORMATS[format_id].kinds == {Kind.MINUTIAE} else "image": _base64(content)
    }


def _computed(call: Call, copy: Copy, template: StoredTemplate, asked: str | None) -> Description:
    probe = persons.probe_for(copy.gallery, template, None)
    name = asked or ("ISO_19794_2" if template.modality == Modality.FINGER else OWN_FORMAT)
    content = probe.dumped
    if name != OWN_FORMAT:
        request = export.ExportRequest(format=TEMPLATE_FORMATS[name], template=template.sample_id)
        content = export.record(
            call.service, call.caller, copy.gallery.name, copy.subject.name, request
        ).content
    return {
        "template": _base64(content),
        "templateFormat": name,
        "quality": probe.engine.quality(probe.template).score,
        "qualityFormat": OWN_FORMAT,
        "algorithm": template.engine,
        "vendor": "biokeep",
    }


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
