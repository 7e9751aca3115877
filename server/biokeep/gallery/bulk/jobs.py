"""Bulk work as jobs that any server can report on. Uploads and exports pass through memory only."""

import io
import json
import logging
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from datetime import datetime
from itertools import chain
from typing import Any, Literal

from pydantic import Field

from biokeep import clock
from biokeep.errors import (
    BiokeepError,
    ConflictError,
    InvalidError,
    NotFoundError,
    ThrottledError,
    UnavailableError,
)
from biokeep.gallery.bulk import archives, exporting
from biokeep.gallery.bulk.dedup import Dedup
from biokeep.gallery.bulk.importing import Import
from biokeep.gallery.bulk.planning import Failure, ImportOptions, make_plan
from biokeep.gallery.callers import Caller
from biokeep.gallery.service import Service, answered, gallery_in
from biokeep.gallery.uploads import FileBytes
from biokeep.gallery.values import Download, Model, Passphrase, omitted
from biokeep.store import galleries, jobs, subjects
from biokeep.store.audit import Action
from biokeep.store.session import Row, Session, Transaction

_log = logging.getLogger("biokeep.jobs")
_REPORT_EVERY_S = 0.5
# A job that has not reported for so long died with its server.
_SILENT_MS = 120_000
_LISTED_FAILURES = 1000
_INTERRUPTED = "the server stopped; start the job again, and an import goes on where it was"


class ImportRequest(ImportOptions):
    archive: FileBytes
    """A ZIP archive of pictures and records, or an export."""
    csv: FileBytes | None = None
    """Ids and attributes."""
    passphrase: str | None = Field(None, max_length=1000, repr=False, examples=[None])
    """Of an encrypted export."""


class ExportRequest(Model):
    passphrase: Passphrase | None = None
    """Encrypts every file of the export."""


class Progress(Model):
    state: Literal["running", "done", "failed"] = "running"
    done: int = 0
    total: int = 0
    """Subjects, or for dedup templates."""
    counts: dict[str, int] = Field(default_factory=dict)
    error: str | None = None


class FailureView(Model):
    item: str
    subject: str | None
    code: str
    detail: str
    duplicates: list[str]


class JobView(Progress):
    id: int
    kind: str
    gallery: str
    created_at: datetime
    failures: list[FailureView] | None = omitted()
    """The first 1,000. One about a subject is erased with them."""


class JobList(Model):
    jobs: list[JobView]


class _Job:
    """Holds one of the service's slots from its creation until `running` ends."""

    def __init__(self, service: Service, caller: Caller, gallery_name: str, kind: str, total: int) -> None:
        if service.closing.is_set() or not service.job_slots.acquire(blocking=False):
            raise ThrottledError("too_many_jobs", "other jobs are running on this server", retry_after=10)
        self._service, self.progress = service, Progress(total=total)
        self.failures: list[Failure] = []
        self._stored, self._reported_at = 0, time.monotonic()
        try:
            with service.change(caller) as transaction:
                self._gallery_id = gallery_in(transaction, caller, gallery_name).id
                self.id = jobs.create(transaction, self._gallery_id, kind, self.progress.model_dump_json())
                self.view = answered(
                    transaction, caller, _view(_find(transaction, caller, self.id)[0], gallery_name)
                )
        except BaseException:
            service.job_slots.release()
            raise

    def report(self, done: int, total: int, **counts: int) -> None:
        self.progress.done, self.progress.total, self.progress.counts = done, total, counts
        if self._service.closing.is_set():
            raise UnavailableError("interrupted", _INTERRUPTED)
        if time.monotonic() > self._reported_at + _REPORT_EVERY_S and not self._save():
            raise ConflictError("cancelled", "the job was deleted")

    @contextmanager
    def running(self) -> Iterator[None]:
        self.progress.error = "the job stopped early; the log may say why"
        try:
            yield
            self.progress.error = None
        except BiokeepError as error:
            self.progress.error = str(error)
            raise
        finally:
            self.progress.state = "failed" if self.progress.error else "done"
            with suppress(UnavailableError):
                self._save()
            self._service.job_slots.release()

    def start(self, steps: Iterator[None]) -> JobView:
        def run() -> None:
            try:
                with self.running():
                    deque(steps, maxlen=0)
            except Exception:
                _log.warning("a job failed", exc_info=True, extra={"fields": {"job": self.id}})

        threading.Thread(target=run, name="job").start()
        return self.view

    def _save(self) -> bool:
        shown = self.progress.model_dump_json(exclude={"error"} if self.progress.state == "running" else None)
        new = self.failures[self._stored : _LISTED_FAILURES]
        with self._service.store.write() as transaction:
            exists = jobs.update(transaction, self.id, shown)
            if exists and new:
                self._store_failures(transaction, new)
        self._stored, self._reported_at = self._stored + len(new), time.monotonic()
        return exists

    def _store_failures(self, transaction: Transaction, failures: list[Failure]) -> None:
        """Other subjects are stored by row, so that their names go when they are erased."""
        names = {name for failure in failures for name in (failure.subject, *failure.duplicates) if name}
        known = subjects.by_names(transaction, self._gallery_id, names)
        for failure in failures:
            line = asdict(failure) | {
                "duplicates": [known[name].id for name in failure.duplicates if name in known]
            }
            jobs.add_failure(transaction, self.id, known.get(failure.subject or ""), line)


def start_import(service: Service, caller: Caller, gallery_name: str, request: ImportRequest) -> JobView:
    def passphrase() -> str:
        if request.passphrase is None:
            raise InvalidError("passphrase_needed", "the export is encrypted; send its `passphrase`")
        return request.passphrase

    service.gallery(caller, gallery_name)
    archive = archives.of_zip(io.BytesIO(request.archive))
    service.cores.run(archive.unlock, passphrase)
    work = Import(service, caller, gallery_name, archive, make_plan(archive, request.csv, request), request)
    job = _Job(service, caller, gallery_name, "import", work.total)
    job.failures = work.failures

    def steps() -> Iterator[None]:
        with closing(work.run()) as running:
            for _ in chain(running, [None]):
                job.report(work.done, work.total, **work.counts.model_dump())
                yield

    return job.start(steps())


def start_dedup(service: Service, caller: Caller, gallery_name: str) -> JobView:
    work = Dedup(service, caller, gallery_name)
    job = _Job(service, caller, gallery_name, "dedup", 0)

    def steps() -> Iterator[None]:
        with closing(work.run()) as running:
            for _ in chain(running, [None]):
                job.report(work.done, work.total, pairs=len(work.found))
                yield

    return job.start(steps())


def export(service: Service, caller: Caller, gallery_name: str, request: ExportRequest) -> Download:
    work = exporting.Export(service, caller, gallery_name)
    job = _Job(service, caller, gallery_name, "export", work.total)

    def pieces() -> Generator[bytes, None, None]:
        with job.running():
            yield b""
            for piece in exporting.zipped(work.members(request.passphrase)):
                job.report(work.done, work.total)
                yield piece

    # Started here, so that closing it frees the job's slot even if nothing is read.
    next(started := pieces())
    return Download(started, "application/zip", f"{gallery_name}.zip", job.id)


def listing(service: Service, caller: Caller) -> JobList:
    with service.store.read() as session:
        names, rows = galleries.names(session), jobs.newest_first(session)
    reached = {gallery_id: name for gallery_id, name in names.items() if caller.reaches(name)}
    return JobList(jobs=[_view(row, reached[row.gallery_id]) for row in rows if row.gallery_id in reached])


def read(service: Service, caller: Caller, job_id: int) -> JobView:
    with service.store.read() as session:
        row, gallery_name = _find(session, caller, job_id)
        lines = list(jobs.failures(session, job_id))
        others = subjects.by_ids(session, {other for line in lines for other in line["duplicates"]})
    view = _view(row, gallery_name)
    view.failures = [
        FailureView(
            **line | {"duplicates": [others[each].name for each in line["duplicates"] if each in others]}
        )
        for line in lines
    ]
    if lines:
        service.log(caller, Action.SUBJECT_LIST, row.gallery_id, job=job_id)
    return view


def delete(service: Service, caller: Caller, job_id: int) -> None:
    with service.change(caller) as transaction:
        _find(transaction, caller, job_id)
        jobs.delete(transaction, id=job_id)
        answered(transaction, caller, None)


def _find(session: Session, caller: Caller, job_id: int) -> tuple[Row, str]:
    row = jobs.by_id(session, job_id)
    name = galleries.names(session).get(row.gallery_id) if row else None
    if row is None or name is None or not caller.reaches(name):
        raise NotFoundError("job_not_found", "there is no such job; jobs are kept for a day")
    return row, name


def _view(row: Row, gallery_name: str) -> JobView:
    progress: dict[str, Any] = json.loads(row.document)
    if progress["state"] == "running" and row.updated_at < clock.now_ms() - _SILENT_MS:
        progress |= {"state": "failed", "error": _INTERRUPTED}
    return JobView(
        id=row.id,
        kind=row.kind,
        gallery=gallery_name,
        created_at=clock.to_datetime(row.created_at),
        **progress,
    )
