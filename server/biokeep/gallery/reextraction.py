"""Moving a gallery to another engine while it keeps answering.

New templates are stored beside the old ones, the gallery then switches in one commit, and last the old ones
are erased. Run again after a stop, it goes on where it was.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from biokeep.engine import Engine, SampleError
from biokeep.errors import ConflictError
from biokeep.gallery import impostors, sources
from biokeep.gallery.callers import Caller
from biokeep.gallery.galleries import usable_engine
from biokeep.gallery.policy import Gallery, Pin
from biokeep.gallery.service import Service, gallery_in
from biokeep.store import audit, erasure, galleries, samples, subjects
from biokeep.store.errors import DamagedDataError
from biokeep.store.session import Row, Session, Transaction

_PAGE = 32
_LISTED = 50
# Requests that began before the switch still read the old templates.
_GRACE_S = 2


class Reextraction:
    """`lost` has the subject of each sample that the new engine cannot take over. Its old template stays."""

    def __init__(self, service: Service, caller: Caller, gallery_name: str, engine_name: str) -> None:
        self._service, self._caller = service, caller
        self.engine: Engine[Any] = usable_engine(engine_name)
        self._gallery = service.gallery(caller, gallery_name)
        self._old, self._new = self._gallery.tag(self.engine.modality), Pin.of(self.engine).tag
        self.lost: dict[int, int] = {}
        self.made = 0

    def survey(self) -> int:
        """How many templates there are to go through. Refuses if someone has no kept sample."""
        if self._old == self._new:
            return 0
        total, after = 0, 0
        with self._service.store.read() as session:
            while page := self._page(session, after, 5000):
                self.lost |= {row.sample_id: row.subject_id for row in page if not (row.kept or row.done)}
                total, after = total + len(page), page[-1].id
            self._refuse_if_stranded(session, "have no kept sample")
        return total

    def run(self) -> Iterator[int]:
        """Yields once for each template."""
        self._erase_retired()
        after, switched = 0, self._old == self._new
        while not switched:
            with self._service.store.read() as session:
                page = self._page(session, after, _PAGE)
            if page:
                self._convert([row for row in page if not row.done])
                after = page[-1].id
                yield from range(len(page))
            elif switched := self._switch(after):
                impostors.measure(self._service, self._caller, self._gallery.name, impostors.MeasureRequest())
                time.sleep(_GRACE_S)
                self._erase_retired()

    def _page(self, session: Session, after: int, limit: int) -> Sequence[Row]:
        return samples.to_convert(session, self._gallery.id, self._old, self._new, after, limit)

    def _convert(self, rows: list[Row]) -> None:
        if not rows:
            return
        dumped = dict(
            zip((row.id for row in rows), self._service.cores.map(self._extract, rows), strict=True)
        )
        with self._service.store.write() as transaction:
            # Read again under the lock: some may have been erased meanwhile.
            still = [
                row
                for row in self._page(transaction, rows[0].id - 1, _PAGE)
                if row.id in dumped and not row.done
            ]
            owners = subjects.by_ids(transaction, {row.subject_id for row in still})
            for row in still:
                if (template := dumped[row.id]) and (owner := owners.get(row.subject_id)):
                    samples.add_template(transaction, owner, row.sample_id, row.position, self._new, template)
                    self.made += 1
                else:
                    self.lost[row.sample_id] = row.subject_id

    def _extract(self, row: Row) -> bytes | None:
        try:
            with self._service.store.read() as session:
                owner = subjects.by_ids(session, [row.subject_id]).get(row.subject_id)
                source = samples.source_of(session, owner, row.sample_id) if owner else None
            if source is None:
                return None
            return self.engine.dumps(
                self.engine.extract_sample(sources.loads(source, self.engine.modality, row.position))
            )
        except (SampleError, DamagedDataError):
            return None

    def _switch(self, after: int) -> bool:
        """False if there were enrolments after the last page."""
        modality = self.engine.modality
        with self._service.store.write() as transaction:
            now = gallery_in(transaction, self._caller, self._gallery.name)
            if (now.id, now.tag(modality)) != (self._gallery.id, self._old):
                raise ConflictError("gallery_changed", "the gallery's engine was changed meanwhile")
            if self._page(transaction, after, 1):
                return False
            self._refuse_if_stranded(transaction, f"have no sample that {self.engine.name} can use")
            document = now.document.model_copy(deep=True)
            document.engines[modality], document.retired[modality] = Pin.of(self.engine), self._old
            document.impostors.pop(modality, None)
            document.face_fallback &= modality != "face"
            galleries.set_document(transaction, now.id, now.name, document.dumps())
            audit.append(
                transaction, audit.Action.GALLERY_REEXTRACT, self._caller.actor, now.id, engine=self._new
            )
        return True

    def _erase_retired(self) -> None:
        modality = self.engine.modality

        def erase_some(transaction: Transaction, size: int) -> int:
            now: Gallery = gallery_in(transaction, self._caller, self._gallery.name)
            if modality not in now.document.retired:
                return 0
            erased = erasure.erase_replaced(
                transaction, now.id, now.document.retired[modality], now.tag(modality), size
            )
            if not erased:
                document = now.document.model_copy(deep=True)
                del document.retired[modality]
                galleries.set_document(transaction, now.id, now.name, document.dumps())
            return erased

        sum(self._service.store.in_batches(erase_some))

    def _refuse_if_stranded(self, session: Session, cause: str) -> None:
        """Refuse if someone would be left without a template for their face, or for one of their fingers."""
        stranded, affected = [], sorted(set(self.lost.values()))
        for start in range(0, len(affected), 500):
            owners = subjects.by_ids(session, affected[start : start + 500])
            survives: defaultdict[tuple[int, int], bool] = defaultdict(bool)
            for template in samples.templates_of(session, owners):
                if template.active and template.engine == self._old:
                    survives[template.subject_id, template.position] |= template.sample_id not in self.lost
            stranded += sorted({owners[owner].name for (owner, _), kept in survives.items() if not kept})
        if stranded:
            listed = ", ".join(map(repr, stranded[:_LISTED])) + (", ..." if len(stranded) > _LISTED else "")
            raise ConflictError(
                "samples_missing",
                f"the gallery keeps its engine, because {len(stranded)} of its subjects {cause}: {listed}. "
                "Enrol them again with `keep_samples` on, or erase them",
                subjects=stranded,
            )
