"""What the use cases share: the store, the indexes and the cores."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from biokeep.errors import BiokeepError, NotFoundError
from biokeep.gallery import bases
from biokeep.gallery.callers import Caller
from biokeep.gallery.cores import Cores
from biokeep.gallery.indexes import Indexes
from biokeep.gallery.policy import Gallery
from biokeep.gallery.throttle import Throttle
from biokeep.gallery.values import Model
from biokeep.store import audit, galleries, replies, subjects
from biokeep.store.errors import DamagedDataError
from biokeep.store.session import Session, Transaction, report_damage
from biokeep.store.store import Store
from biokeep.store.subjects import Subject

Answer = TypeVar("Answer", bound=Model | None)

_log = logging.getLogger("biokeep.gallery")
_WAITING_AFTERWARDS = 32
_JOBS = 2
_JOB_STOP_S = 10


class AlreadyAnsweredError(BiokeepError):
    """The request is a retry. `answer` is the JSON that it got the first time."""

    def __init__(self, answer: bytes) -> None:
        super().__init__("already_answered", "this request has been carried out")
        self.answer = answer


class Service:
    """Threads may share it."""

    def __init__(self, store: Store, indexes: Indexes | None = None) -> None:
        self.store = store
        bases.unlock(store)
        self.indexes = indexes or Indexes(store)
        self.cores = Cores()
        self.closing = threading.Event()
        self._afterwards = ThreadPoolExecutor(1, thread_name_prefix="learning")
        self._room_afterwards = threading.Semaphore(_WAITING_AFTERWARDS)
        self.job_slots = threading.Semaphore(_JOBS)
        self.verify_failures = Throttle(burst=10, drain_s=30)
        self.identify_failures = Throttle(burst=60, drain_s=1)

    def close(self) -> None:
        self.closing.set()
        for _ in range(_JOBS):
            self.job_slots.acquire(timeout=_JOB_STOP_S)
        self._afterwards.shutdown()
        self.cores.close()
        self.indexes.close()
        bases.lock(self.store)
        self.store.close()

    def later(self, work: Callable[[], None]) -> None:
        """Run work that no answer waits for, or drop it if too much is waiting. Errors are only logged."""

        def run() -> None:
            try:
                work()
            except Exception:
                _log.warning("work after an answer failed", exc_info=True)
            finally:
                self._room_afterwards.release()

        if not self.closing.is_set() and self._room_afterwards.acquire(blocking=False):
            self._afterwards.submit(run)

    def settle(self) -> None:
        """Wait for the work that `later` has taken on."""
        self._afterwards.submit(lambda: None).result()

    def gallery(self, caller: Caller, name: str) -> Gallery:
        with self.store.read() as session:
            return gallery_in(session, caller, name)

    def galleries(self) -> list[Gallery]:
        """A damaged gallery is reported and left out."""
        found = []
        with self.store.read() as session:
            for name in galleries.names(session).values():
                try:
                    if row := galleries.find(session, name):
                        found.append(Gallery.of(row))
                except DamagedDataError as error:
                    report_damage(error)
        return found

    @contextmanager
    def change(self, caller: Caller) -> Iterator[Transaction]:
        """A write that happens once, however often its request is retried. End it with `answered`."""
        with self.store.write() as transaction:
            refuse_retry(transaction, caller)
            yield transaction

    def log(
        self,
        caller: Caller,
        action: audit.Action,
        gallery_id: int | None = None,
        subject_id: int | None = None,
        **details: object,
    ) -> None:
        """Audit something that changed nothing else. Returns when the entry is on disk."""
        self.store.write_shared(
            lambda transaction: audit.append(
                transaction, action, caller.actor, gallery_id, subject_id, **details
            )
        )


def refuse_retry(session: Session, caller: Caller) -> None:
    if caller.attempt and (answer := replies.recall(session, caller.attempt)) is not None:
        raise AlreadyAnsweredError(answer)


def answered(
    transaction: Transaction, caller: Caller, answer: Answer, about: Subject | None = None
) -> Answer:
    """Keep the answer for retries, in the same commit as the change."""
    if caller.attempt:
        replies.remember(
            transaction,
            caller.attempt,
            answer.model_dump_json().encode() if isinstance(answer, Model) else b"",
            about,
        )
    return answer


def gallery_in(session: Session, caller: Caller, name: str) -> Gallery:
    caller.require_gallery(name)
    row = galleries.find(session, name)
    if row is None:
        raise NotFoundError("gallery_not_found", f"there is no gallery {name}")
    return Gallery.of(row)


def subject_in(session: Session, gallery: Gallery, name: str) -> Subject:
    subject = subjects.find(session, gallery.id, name)
    if subject is None:
        raise no_such_subject(gallery)
    return subject


def no_such_subject(gallery: Gallery) -> NotFoundError:
    return NotFoundError("subject_not_found", f"gallery {gallery.name} has no such subject")
