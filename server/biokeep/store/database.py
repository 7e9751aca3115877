"""Connections and transactions, with the differences between SQLite and PostgreSQL."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from biokeep.errors import UnavailableError
from biokeep.store.errors import SetupError
from biokeep.turns import turns

SERVER_NAME = "biokeep serve"
_LOCK_WAIT_S = 10
_POLL_S = 0.001


def _parse(url: str) -> sa.URL:
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed and parsed.get_backend_name() == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return parsed
    raise SetupError(
        "bad_database_url", "BIOKEEP_DATABASE_URL must be sqlite:///PATH or postgresql://USER@HOST/DATABASE"
    )


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in (
        "journal_mode=WAL",
        "synchronous=FULL",
        "fullfsync=ON",
        "secure_delete=ON",
        "foreign_keys=ON",
        "temp_store=MEMORY",
    ):
        connection.execute(f"PRAGMA {pragma}")


def _prepare_postgresql(connection: Any, _record: object) -> None:
    with connection.transaction():
        connection.execute(f"SET lock_timeout = '{_LOCK_WAIT_S}s'")
        # A frozen replica must not keep the write lock from the others.
        connection.execute("SET idle_in_transaction_session_timeout = '60s'")


def _is_busy(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def _unavailable(error: BaseException | None) -> UnavailableError:
    if getattr(error, "sqlite_errorname", "") == "SQLITE_FULL" or getattr(error, "sqlstate", "") == "53100":
        return UnavailableError("disk_full", "the database's disk is full; nothing was changed")
    cause = str(error).partition("\n")[0]
    return UnavailableError("database_unavailable", f"the database is unavailable: {cause}")


class Database:
    """Statements commit on their own unless they run inside `writing` or `snapshot`."""

    def __init__(self, url: str, client_name: str = "biokeep") -> None:
        parsed = _parse(url)
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        self.path = Path(parsed.database or "") if self.is_sqlite else None
        network = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "application_name": client_name}
        try:
            self._engine = sa.create_engine(
                parsed,
                isolation_level="AUTOCOMMIT",
                hide_parameters=True,
                pool_size=16,
                max_overflow=-1 if self.is_sqlite else 8,
                pool_timeout=_LOCK_WAIT_S,
                pool_use_lifo=True,
                connect_args={"timeout": _LOCK_WAIT_S} if self.is_sqlite else network,
            )
        except ImportError:
            raise SetupError("driver_missing", "PostgreSQL needs biokeep's `postgresql` extra") from None
        sa.event.listen(self._engine, "connect", _prepare_sqlite if self.is_sqlite else _prepare_postgresql)
        self._write_turn = threading.Lock()
        self._spare: list[sa.Connection] = []

    @property
    def missing(self) -> bool:
        return self.path is not None and not self.path.exists()

    def create_file(self) -> None:
        """SQLite gives its side files the mode of this one."""
        if self.path and self.missing:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._spare.pop().close()
        self._engine.dispose()

    def answers(self) -> bool:
        try:
            with self.reading() as connection:
                connection.exec_driver_sql("SELECT 1")
        except UnavailableError:
            return False
        return True

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        try:
            connection = self._take_connection()
            try:
                yield connection
            except BaseException:
                connection.close()
                raise
            self._put_back(connection)
        except (sa.exc.IntegrityError, sa.exc.ProgrammingError, sa.exc.DataError):
            raise
        except sa.exc.DBAPIError as error:
            raise _unavailable(error.orig) from None
        except sa.exc.TimeoutError:
            raise UnavailableError("database_unavailable", "every database connection is in use") from None

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """Reads that all see one moment, and hold up no writer."""
        with self.reading() as connection:
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """Commits when the block ends. After an error, the pool rolls the connection back."""
        with self._taking_write_turn(), self.reading() as connection:
            if self.is_sqlite:
                self._begin_sqlite(connection)
            else:
                connection.exec_driver_sql("BEGIN ISOLATION LEVEL READ COMMITTED")
            yield connection
            had_turn = turns.give_up()
            connection.exec_driver_sql("COMMIT")
        if had_turn:
            turns.take()

    @contextmanager
    def alone(self) -> Iterator[sa.Connection]:
        """Like `writing`, but refused while a server has the database open."""
        running = SetupError("service_running", "the database is in use; stop `biokeep serve` first")
        self.close()
        try:
            with self.reading() as connection:
                if self.is_sqlite:
                    connection.exec_driver_sql("PRAGMA locking_mode=EXCLUSIVE")
                    connection.exec_driver_sql("PRAGMA busy_timeout=500")
                    try:
                        connection.exec_driver_sql("BEGIN EXCLUSIVE")
                    except sa.exc.OperationalError as error:
                        raise running if _is_busy(error.orig) else error from None
                else:
                    connection.exec_driver_sql("BEGIN")
                    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                    servers = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                    if connection.scalar(sa.text(f"{servers} AND application_name = '{SERVER_NAME}'")):
                        raise running
                yield connection
                connection.exec_driver_sql("COMMIT")
        finally:
            self.close()

    def checkpoint(self) -> None:
        """Copy SQLite's write-ahead log into the database, without the write lock."""
        if self.is_sqlite:
            with self.reading() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()

    def purge_journal(self, patience_s: float) -> bool:
        """Empty SQLite's write-ahead log, which holds old versions of pages. False if a reader needs it."""
        if not self.is_sqlite:
            return True
        deadline = time.monotonic() + patience_s
        while True:
            self.checkpoint()
            with self.reading() as connection, self._without_waiting(connection), self._taking_write_turn():
                if not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
                    return True
            if time.monotonic() >= deadline:
                return False
            time.sleep(5 * _POLL_S)

    def _take_connection(self) -> sa.Connection:
        try:
            return self._spare.pop()
        except IndexError:
            return self._engine.connect()

    def _put_back(self, connection: sa.Connection) -> None:
        """On SQLite, a trip through the pool costs more than a query, so one connection stays out of it."""
        driver: Any = self.is_sqlite and not self._spare and connection.connection.dbapi_connection
        if driver and not driver.in_transaction:
            self._spare.append(connection)
        else:
            connection.close()

    @contextmanager
    def _taking_write_turn(self) -> Iterator[None]:
        if not self._write_turn.acquire(timeout=_LOCK_WAIT_S):
            raise UnavailableError("database_unavailable", "the database is too busy to take a write")
        try:
            yield
        finally:
            self._write_turn.release()

    @contextmanager
    def _without_waiting(self, connection: sa.Connection) -> Iterator[None]:
        driver: Any = connection.connection.driver_connection
        driver.execute("PRAGMA busy_timeout=0")
        try:
            yield
        finally:
            driver.execute(f"PRAGMA busy_timeout={_LOCK_WAIT_S * 1000}")

    def _begin_sqlite(self, connection: sa.Connection) -> None:
        # SQLite's own waiting backs off to 100 ms, and would miss the gaps that bulk work leaves.
        deadline = time.monotonic() + _LOCK_WAIT_S
        with self._without_waiting(connection):
            while True:
                try:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                    return
                except sa.exc.OperationalError as error:
                    if not _is_busy(error.orig) or time.monotonic() > deadline:
                        raise
                time.sleep(_POLL_S)
