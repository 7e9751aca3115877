"""A gallery as standard records and a manifest, which an import restores."""

import io
import json
import os
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

import biorecords
from biokeep.engine import Modality
from biokeep.gallery import export, people, profiles, sources
from biokeep.gallery.bulk import archives, manifest
from biokeep.gallery.bulk.manifest import ListedEncounter, ListedSample, ListedSubject, Provenance
from biokeep.gallery.callers import Caller
from biokeep.gallery.policy import Gallery
from biokeep.gallery.service import Service
from biokeep.store import learned, osia_encounters, samples, subjects
from biokeep.store.audit import Action
from biokeep.store.errors import DamagedDataError
from biokeep.store.keyring import passphrase_sealer
from biokeep.store.samples import StoredTemplate
from biokeep.store.session import Session
from biokeep.store.subjects import Subject
from biorecords import Kind

Member = tuple[str, bytes]

_PAGE, _PAGE_BYTES = 200, 8 << 20
_FORMATS = {
    Kind.FACE: "iso19794-5:2011",
    Kind.FINGER_IMAGE: "iso19794-4:2011",
    Kind.MINUTIAE: "iso19794-2:2011",
}


class Export:
    """`done` counts the subjects written. File names hold no ids."""

    def __init__(self, service: Service, caller: Caller, gallery_name: str) -> None:
        self._service, self._caller = service, caller
        self.gallery: Gallery = service.gallery(caller, gallery_name)
        self.total, self.done = self.gallery.subjects, 0

    def members(self, passphrase: str | None = None) -> Iterator[Member]:
        gallery = self.gallery
        self._service.log(
            self._caller, Action.GALLERY_EXPORT, gallery.id, subjects=self.total, encrypted=bool(passphrase)
        )
        return _sealed(self._members(), passphrase) if passphrase else self._members()

    def _members(self) -> Iterator[Member]:
        gallery, after = self.gallery, 0
        lines = [
            manifest.Header(
                gallery=gallery.name, settings=gallery.settings, engines=gallery.document.engines
            ).model_dump_json()
        ]
        while True:
            files: list[Member] = []
            # A snapshot for each page: a subject who is being changed is whole, and a slow reader holds none.
            with self._service.store.snapshot() as session:
                page = dict(self._page(session, after, files))
            if not page:
                break
            after = max(page)
            self._service.log(self._caller, Action.SUBJECT_EXPORT, gallery.id, first=min(page), last=after)
            lines += [listed.model_dump_json(exclude_defaults=True) for listed in page.values()]
            self.done += len(page)
            self.total = max(self.total, self.done)
            yield from files
        lines.append(manifest.Footer(subjects=len(lines) - 1).model_dump_json())
        yield manifest.NAME, "".join(f"{line}\n" for line in lines).encode()

    def _page(self, session: Session, after: int, files: list[Member]) -> Iterator[tuple[int, ListedSubject]]:
        size = 0
        for subject_id in subjects.ids_after(session, self.gallery.id, after, _PAGE):
            if size < _PAGE_BYTES and (subject := subjects.by_id(session, subject_id)):
                known = len(files)
                yield subject_id, self._list(session, subject, files)
                size += sum(len(content) for _, content in files[known:])

    def _list(self, session: Session, subject: Subject, files: list[Member]) -> ListedSubject:
        held = people.templates_of(session, self.gallery, subject)
        origins = (
            learned.of_subject(session, subject.id)
            if any(each.origin == samples.LEARNED for each in held)
            else {}
        )
        stored = osia_encounters.of_subjects(session, {subject.id: subject})
        through_osia = any(each.description for each in stored)
        described = (
            osia_encounters.sample_descriptions(session, subject, [each.sample_id for each in held])
            if through_osia
            else {}
        )
        encounters = {
            each.id: ListedEncounter(
                active=each.active,
                samples=[],
                osia=(each.name, each.description) if each.description else None,
            )
            for each in stored
        }
        names: dict[int, str] = {}
        for template in held:
            listed, content = self._file(template, samples.source_of(session, subject, template.sample_id))
            names[template.sample_id], listed.osia = listed.file, described.get(template.sample_id)
            if row := origins.get(template.sample_id):
                listed.learned = Provenance(
                    parent=names[row.parent_id], score=row.score, vouched=row.vouched, key=row.actor
                )
            encounters[template.encounter_id].samples.append(listed)
            files.append((listed.file, content))
        return ListedSubject(
            subject=subject.name,
            attributes=subject.profile.get("attributes"),
            consent=subject.profile.get("consent"),
            **vars(profiles.Access.of(subject)),
            suspended=subject.suspended or None,
            legal_hold=subject.legal_hold,
            consent_withdrawn=subject.profile.get(profiles.WITHDRAWN),
            encounters=list(encounters.values()),
        )

    def _file(self, template: StoredTemplate, source: bytes | None) -> tuple[ListedSample, bytes]:
        record = export.record_of(self.gallery, template, source, frozenset(_FORMATS), "basic")
        format = _FORMATS[record.representations[0].kind] if record else None
        if record and format:
            content = biorecords.dumps(biorecords.convert(record, format))
        elif template.dumped:
            content = template.dumped
        else:
            raise DamagedDataError(f"template {template.sample_id}".encode())
        ending = biorecords.FORMATS[format].extension if format else "template"
        listed = ListedSample(
            file=f"records/{template.subject_id // 10_000}/{template.sample_id}.{ending}",
            format=format,
            modality=Modality(template.modality),
            position=template.position,
            origin=template.origin,
            face_choice=sources.face_choice_of(source) if source else None,
        )
        return listed, content


def zipped(members: Iterable[Member]) -> Iterator[bytes]:
    """The pieces of a ZIP archive. It is not compressed: pictures are already, and ciphertexts cannot be."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, content in members:
            archive.writestr(name, content)
            yield pipe.drain()
    yield pipe.drain()


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, piece: Any) -> int:
        self._pieces.append(bytes(piece))
        return len(piece)

    def drain(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def _sealed(members: Iterable[Member], passphrase: str) -> Iterator[Member]:
    """Each file is sealed under its name. The manifest lists them all, so none can be swapped or dropped."""
    salt = os.urandom(16)
    sealer = passphrase_sealer(passphrase, salt)
    check = sealer.seal(b"", archives.ENCRYPTION.encode())
    yield archives.ENCRYPTION, json.dumps({"scrypt_salt": salt.hex(), "check": check.hex()}).encode()
    for name, content in members:
        yield name, sealer.seal(content, name.encode())
