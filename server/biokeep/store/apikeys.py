"""API keys. Only a keyed hash is stored; it covers the rights too, so editing those voids the key."""

import hmac
import re
import secrets

from biokeep.store.lookup import VALUES, Lookup
from biokeep.store.session import Row, Session, Transaction
from biokeep.store.tables import api_keys

_TOKEN = re.compile(r"bk_([0-9a-f]{12})_[0-9a-f]{64}")
_BY_ID = Lookup(api_keys.select().where(api_keys.c.id.in_(VALUES)))


def _digest(session: Session, token: str, rights: str) -> bytes:
    return session.keys.lookup("api key", token, rights)


def create(transaction: Transaction, label: str, rights: str) -> tuple[str, str]:
    """The key's public id, and the key itself."""
    key_id = secrets.token_hex(6)
    token = f"bk_{key_id}_{secrets.token_hex(32)}"
    digest = _digest(transaction, token, rights)
    transaction.insert(
        api_keys, id=key_id, label=label, rights=rights, digest=digest, created_at=transaction.now
    )
    return key_id, token


def find(session: Session, token: str) -> Row | None:
    parsed = _TOKEN.fullmatch(token)
    row = by_id(session, parsed[1]) if parsed else None
    return row if row and hmac.compare_digest(row.digest, _digest(session, token, row.rights)) else None


def by_id(session: Session, key_id: str) -> Row | None:
    return next(iter(session.look_up(_BY_ID, [key_id])), None)


def every_key(session: Session) -> list[Row]:
    return list(session.execute(api_keys.select().order_by(api_keys.c.created_at)))


def revoke(transaction: Transaction, key_id: str) -> None:
    """Drops the hash, so that clearing `revoked_at` does not bring the key back."""
    live = api_keys.update().where(api_keys.c.id == key_id, api_keys.c.revoked_at.is_(None))
    transaction.execute(live.values(revoked_at=transaction.now, digest=b""))
