"""Console sessions. A row holds an API key, sealed with a secret that only the browser keeps."""

import sqlalchemy as sa

from biokeep import clock
from biokeep.store.sealing import Sealer
from biokeep.store.session import Session, Transaction
from biokeep.store.tables.sessions import sessions

_BY_DIGEST = sessions.select().where(sessions.c.digest == sa.bindparam("digest"))


def _digest(session: Session, secret: str) -> bytes:
    return session.keys.lookup("console session", secret)


def _sealer(session: Session, secret: str) -> Sealer:
    return Sealer(session.keys.lookup("console session key", secret))


def _place(expires_at: int) -> bytes:
    """Holds the expiry, so that editing it voids the session."""
    return f"console session until={expires_at}".encode()


def create(transaction: Transaction, secret: str, api_key: str, expires_at: int) -> None:
    transaction.execute(sessions.delete().where(sessions.c.expires_at <= transaction.now))
    sealed = _sealer(transaction, secret).seal(api_key.encode(), _place(expires_at))
    row = {"digest": _digest(transaction, secret), "sealed": sealed, "expires_at": expires_at}
    transaction.execute(sessions.insert(), row)


def api_key(session: Session, secret: str) -> str | None:
    row = session.execute(_BY_DIGEST, {"digest": _digest(session, secret)}).first()
    if row is None or row.expires_at <= clock.now_ms():
        return None
    return _sealer(session, secret).open(row.sealed, _place(row.expires_at)).decode()


def delete(transaction: Transaction, secret: str) -> None:
    transaction.execute(sessions.delete().where(sessions.c.digest == _digest(transaction, secret)))
