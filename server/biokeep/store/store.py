"""An open, checked database with its keys."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import sqlalchemy as sa

from biokeep.errors import BiokeepError, UnavailableError
from biokeep.store import keys, schema
from biokeep.store.database import Database
from biokeep.store.keyring import Keyring
from biokeep.store.session import Session, Transaction
from biokeep.store.tables import master_keys, state
from biokeep.turns import turns

T = TypeVar("T")

# Bulk work aims well under the 50 ms for which it may hold the write lock, then lets others in.
_BATCH_TARGET_S = 0.012
_BATCH_PAUSE_S = 0.004
_BATCH_MOST = 250


class Store:
    """Threads may share it. With `create`, an empty database gets its schema and keys."""

    def __init__(self, database: Database, keyring: Keyring, *, create: bool = False) -> None:
        self.database = database
        try:
            if create:
                _create(database, keyring)
            self.keys = _open(database, keyring)
        except BaseException:
            database.close()
            raise
        self._waiting: list[tuple[Callable[[Transaction], Any], Future[Any]]] = []
        self._joining, self._committing = threading.Lock(), threading.Lock()

    def close(self) -> None:
        self.database.close()

    @contextmanager
    def read(self) -> Iterator[Session]:
        with self.database.reading() as connection:
            yield Session(connection, self.keys)

    @contextmanager
    def snapshot(self) -> Iterator[Session]:
        with self.database.snapshot() as connection:
            yield Session(connection, self.keys)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self.database.writing() as connection:
            transaction = Transaction(connection, self.keys)
            yield transaction
            transaction.finish()
        if transaction.erased:
            # The erasure has committed. If the journal cannot be emptied now, housekeeping does it.
            with suppress(UnavailableError):
                self.database.purge_journal(patience_s=1)

    def write_shared(self, step: Callable[[Transaction], T]) -> T:
        """Run a small write in one commit with those of other threads, and return once that is durable.

        A step that raises a BiokeepError must do so before it writes.
        """
        future: Future[T] = Future()
        with self._joining:
            self._waiting.append((step, future))
            is_first = len(self._waiting) == 1
        with turns.aside():
            if not is_first:
                return future.result()
            self._committing.acquire()
        try:
            self._commit_waiting()
        finally:
            self._committing.release()
        return future.result()

    def in_batches(self, step: Callable[[Transaction, int], int]) -> Iterator[int]:
        """Repeat `step(transaction, size)`, yielding how much it did, until it does nothing."""
        size, erased = 8, False
        while True:
            with self.write() as transaction:
                started = time.perf_counter()
                done = step(transaction, size)
                transaction.flush()
                took_s = time.perf_counter() - started
                erased, transaction.erased = erased or transaction.erased, erased and not done
            if not done:
                return
            fitting = done * _BATCH_TARGET_S / took_s
            size = max(min(int(fitting), 2 * size, _BATCH_MOST), 1)
            resume_at = time.perf_counter() + _BATCH_PAUSE_S
            # Otherwise the log grows until some commit, perhaps a door's, has to copy it all.
            self.database.checkpoint()
            yield done
            time.sleep(max(resume_at - time.perf_counter(), 0))

    def _commit_waiting(self) -> None:
        with self._joining:
            batch, self._waiting = self._waiting, []
        results = {}
        try:
            with self.write() as transaction:
                for step, future in batch:
                    try:
                        results[future] = step(transaction)
                    except BiokeepError as refusal:
                        future.set_exception(refusal)
        except Exception as failure:
            for _, future in batch:
                if not future.done():
                    future.set_exception(failure)
        else:
            for future, result in results.items():
                future.set_result(result)


def _create(database: Database, keyring: Keyring) -> None:
    database.create_file()
    with database.writing() as connection:
        if schema.never_migrated(connection):
            schema.migrate(connection, "head")
        schema.require_current(connection)
        if not database.is_sqlite:
            connection.exec_driver_sql("LOCK TABLE master_keys IN SHARE ROW EXCLUSIVE MODE")
        if connection.scalar(sa.select(master_keys.c.version).limit(1)) is None:
            keys.create(connection, keyring)


def _open(database: Database, keyring: Keyring) -> keys.Keys:
    if database.missing:
        raise schema.no_installation()
    with database.reading() as connection:
        schema.require_current(connection)
        if connection.scalar(sa.select(state.c.installation)) is None:
            raise schema.no_installation()
        opened = keys.Keys(connection, keyring)
        for version in connection.scalars(sa.select(master_keys.c.version)).all():
            opened.master(connection, version)
        return opened
