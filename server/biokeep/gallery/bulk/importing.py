"""An import: files are read here, extracted on all cores, and stored in short transactions."""

import hashlib
import multiprocessing
import os
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from biokeep.engine import Modality, SampleError
from biokeep.errors import BiokeepError, ConflictError, InvalidError, TooLargeError
from biokeep.gallery import enrolment
from biokeep.gallery.bulk import storing
from biokeep.gallery.bulk.archives import Archive
from biokeep.gallery.bulk.consistency import STRAY_ADVICE, consistent
from biokeep.gallery.bulk.extraction import Outcome, extract_files, give_way
from biokeep.gallery.bulk.planning import Entry, Failure, ImportOptions, Plan, PlannedFile
from biokeep.gallery.bulk.storing import ImportClaim, Ready
from biokeep.gallery.callers import Caller
from biokeep.gallery.duplicates import DuplicateSearch, RecentTemplates
from biokeep.gallery.policy import Gallery
from biokeep.gallery.service import Service, gallery_in
from biokeep.gallery.values import Model, request_of
from biokeep.store import jobs, subjects
from biokeep.store.audit import Action
from biokeep.store.session import Transaction

_TASK_FILES, _TASK_BYTES = 128, 512 << 10
# Below this, starting processes costs more than Python's lock does.
_PROCESSES_FROM_FILES = 3000


class ImportCounts(Model):
    subjects: int = 0
    """That got samples."""
    samples: int = 0
    skipped: int = 0
    """Files that an earlier import has stored."""
    failed: int = 0
    ignored: int = 0
    """Documents, and files that the CSV file does not name."""


@dataclass
class _Task:
    entries: list[Ready] = field(default_factory=list)
    files: list[tuple[Ready, PlannedFile]] = field(default_factory=list)
    outcomes: "Future[list[Outcome]]" = field(init=False)


class Import:
    """Run again, it skips the files that it has stored. `failures` grows while `run` is iterated."""

    def __init__(
        self,
        service: Service,
        caller: Caller,
        gallery_name: str,
        archive: Archive,
        plan: Plan,
        options: ImportOptions,
    ) -> None:
        self._service, self._caller, self._archive, self._plan, self._options = (
            service,
            caller,
            archive,
            plan,
            options,
        )
        self._gallery = service.gallery(caller, gallery_name)
        self._likely: Modality | None = None
        self._ready: deque[Ready] = deque()
        self.failures = list(plan.failures)
        self.counts = ImportCounts(failed=len(self.failures), ignored=plan.ignored)
        self.total = len(plan.entries)
        self.done = 0

    def run(self, *, processes: bool = False) -> Generator[None, None, None]:
        """Yields as `done`, the number of subjects dealt with, rises."""
        self._service.log(self._caller, Action.GALLERY_IMPORT, self._gallery.id, subjects=self.total)
        cores = os.cpu_count() or 1
        threads = ThreadPoolExecutor(cores)
        workers: Executor = threads
        if processes and sum(len(entry.files) for entry in self._plan.entries) >= _PROCESSES_FROM_FILES:
            workers = ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), give_way)
        try:
            tasks, started, writes = (
                self._tasks(workers),
                deque[_Task](),
                self._service.store.in_batches(self._store_some),
            )
            while True:
                while len(started) < 3 * cores and (task := next(tasks, None)):
                    started.append(task)
                if started and not self._ready:
                    self._collect(started.popleft(), threads)
                elif next(writes, None) is None:
                    return
                yield
        finally:
            workers.shutdown(cancel_futures=True)
            threads.shutdown(cancel_futures=True)

    def _fail(self, item: str, entry: Entry, error: BiokeepError) -> None:
        self.failures.append(Failure.of(item, entry.subject, error))
        self.counts.failed += 1

    def _tasks(self, workers: Executor) -> Iterator[_Task]:
        entries = iter(self._plan.entries)
        while True:
            task, size = _Task(), 0
            read: list[tuple[Ready, PlannedFile, bytes]] = []
            while len(read) < _TASK_FILES and len(task.entries) < _TASK_FILES and size < _TASK_BYTES:
                if (entry := next(entries, None)) is None:
                    break
                if ready := self._begin(entry):
                    task.entries.append(ready)
                    for file, data in self._read(ready):
                        read.append((ready, file, data))
                        size += len(data)
            if not task.entries:
                return
            with self._service.store.read() as session:
                known = jobs.already_imported(session, [ready.digests[file.name] for ready, file, _ in read])
            new = [(ready, file, data) for ready, file, data in read if ready.digests[file.name] not in known]
            self.counts.skipped += len(read) - len(new)
            task.files = [(ready, file) for ready, file, _ in new]
            files = [(file, data) for _, file, data in new]
            task.outcomes = workers.submit(
                extract_files, self._gallery, files, self._likely, vetted=bool(self._plan.header)
            )
            yield task

    def _begin(self, entry: Entry) -> Ready | None:
        try:
            if not entry.listed and len(entry.files) > enrolment.MAX_TEMPLATES:
                raise TooLargeError(
                    "too_many_templates", f"{len(entry.files)} files have this id; check what names a subject"
                )
            return Ready(
                entry, request_of(ImportClaim, subject=entry.subject, add=self._options.add, **entry.profile)
            )
        except BiokeepError as refusal:
            self._fail(_label(entry), entry, refusal)
            self.done += 1
            return None

    def _read(self, ready: Ready) -> Iterator[tuple[PlannedFile, bytes]]:
        header, keys = self._plan.header, self._service.store.keys
        for file in ready.entry.files:
            try:
                if (
                    header
                    and file.is_template
                    and file.modality
                    and header.engines[file.modality].tag != self._gallery.tag(file.modality)
                ):
                    raise InvalidError(
                        "foreign_template", "no sample was kept, and this gallery has another engine"
                    )
                data = self._archive.read(file.name)
            except BiokeepError as error:
                self._fail(file.name, ready.entry, error)
                continue
            content = hashlib.sha256(data).hexdigest()
            digest = keys.lookup(
                "imported", self._gallery.id, content, file.options.position, ready.claim.subject
            )
            if digest in ready.digests.values():
                self.counts.skipped += 1
            else:
                ready.digests[file.name] = digest
                yield file, data

    def _collect(self, task: _Task, threads: Executor) -> None:
        for (ready, file), outcome in zip(task.files, task.outcomes.result(), strict=True):
            if isinstance(outcome, SampleError):
                self._fail(file.name, ready.entry, outcome)
            else:
                ready.prepared += [each.prepared(self._gallery, file.name) for each in outcome]
                self._likely = outcome[0].modality
        for ready in task.entries:
            ready.prepared, strays = consistent(self._gallery, ready.prepared, ready.entry.doubted)
            for name in strays:
                self._fail(name, ready.entry, ConflictError("subject_mismatch", STRAY_ADVICE))
        gallery = self._as_asked(self._service.gallery(self._caller, self._gallery.name))
        if gallery.settings.duplicates != "allow":
            recent = RecentTemplates(gallery)

            def search(ready: Ready) -> None:
                probes = [each.probe for each in ready.prepared]
                ready.duplicates = DuplicateSearch(
                    self._service, gallery, probes, enrolment.MAX_TEMPLATES // 4, recent
                )

            list(threads.map(search, task.entries))
        self._ready.extend(task.entries)

    def _as_asked(self, now: Gallery) -> Gallery:
        now = enrolment.unchanged(self._gallery, now)
        settings = now.settings.model_copy(
            update={"duplicates": self._options.duplicates or now.settings.duplicates}
        )
        return replace(now, document=now.document.model_copy(update={"settings": settings}))

    def _store_some(self, transaction: Transaction, size: int) -> int:
        batch = [self._ready.popleft() for _ in range(min(size, len(self._ready)))]
        gallery = self._as_asked(gallery_in(transaction, self._caller, self._gallery.name))
        known = subjects.by_names(transaction, gallery.id, [ready.claim.subject for ready in batch])
        for ready in batch:
            subject = known.get(ready.claim.subject)
            try:
                if _has_work(ready, exists=subject is not None):
                    storing.store(transaction, self._caller, gallery, subject, ready)
                    self.counts.subjects += bool(ready.prepared)
                    self.counts.samples += len(ready.prepared)
            except (ConflictError, InvalidError) as refusal:
                self._fail(_label(ready.entry), ready.entry, refusal)
        self.done += len(batch)
        return len(batch)


def _has_work(ready: Ready, *, exists: bool) -> bool:
    """An entry without new samples has either been imported before, or had its files reported as failures."""
    entry = ready.entry
    if ready.prepared:
        return True
    if entry.listed:
        return not exists and not entry.files
    return bool(entry.profile) if exists else not entry.files


def _label(entry: Entry) -> str:
    more = f" and {len(entry.files) - 1} more" if len(entry.files) > 1 else ""
    return entry.files[0].name + more if entry.files else entry.subject
