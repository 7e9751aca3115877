"""The keys of an open store: master keys by version, and the service keys that they wrap."""

import hmac
import os

import sqlalchemy as sa

from biokeep import clock
from biokeep.store.errors import SetupError
from biokeep.store.keyring import Keyring
from biokeep.store.sealing import Sealer, new_key
from biokeep.store.tables import master_keys, service_keys, state

_SERVICE_KEYS = ("lookup", "audit", "documents")


def service_key_place(name: str) -> bytes:
    return f"service key {name}".encode()


def master_key(keyring: Keyring, version: int, fingerprint: str) -> Sealer:
    held = keyring.keys()
    if fingerprint not in held:
        problem = f"{keyring.source} holds other keys" if held else f"{keyring.source} does not exist"
        raise SetupError(
            "master_key_missing",
            f"the data is sealed with master key {version} ({fingerprint}), but {problem}; "
            "put the key file back, or run `biokeep keys import RECOVERY_FILE`",
        )
    return Sealer(held[fingerprint])


def create(connection: sa.Connection, keyring: Keyring) -> None:
    """Give an empty database its keys. A master key is made only if the keyring has none."""
    fingerprint = next(reversed(keyring.keys()), None) or keyring.add_new()
    master = master_key(keyring, 1, fingerprint)
    connection.execute(
        master_keys.insert().values(version=1, fingerprint=fingerprint, created_at=clock.now_ms())
    )
    for name in _SERVICE_KEYS:
        wrapped = master.seal(new_key(), service_key_place(name))
        connection.execute(service_keys.insert().values(name=name, master_version=1, wrapped=wrapped))
    first = {"next_id": 1, "master_version": 1, "audit_seq": 0, "audit_mac": b""}
    connection.execute(state.insert().values(installation=os.urandom(16).hex(), **first))


def _mac(keyed: hmac.HMAC, message: bytes) -> bytes:
    mac = keyed.copy()
    mac.update(message)
    return mac.digest()


class Keys:
    def __init__(self, connection: sa.Connection, keyring: Keyring) -> None:
        self.keyring = keyring
        self._masters: dict[int, Sealer] = {}
        opened = {
            row.name: self.master(connection, row.master_version).open(
                row.wrapped, service_key_place(row.name)
            )
            for row in connection.execute(service_keys.select()).all()
        }
        self._lookup, self._audit = (hmac.new(opened[name], None, "sha256") for name in ("lookup", "audit"))
        self.documents = Sealer(opened["documents"])

    def master(self, connection: sa.Connection, version: int) -> Sealer:
        """Finds a version that another process has added since this one started."""
        if version not in self._masters:
            query = sa.select(master_keys.c.fingerprint).where(master_keys.c.version == version)
            self._masters[version] = master_key(self.keyring, version, connection.scalar(query) or "unknown")
        return self._masters[version]

    def lookup(self, *parts: object) -> bytes:
        """A keyed hash by which a row is found. Only the last part may hold a NUL."""
        return _mac(self._lookup, "\0".join(map(str, parts)).encode())

    def audit_mac(self, message: bytes) -> bytes:
        return _mac(self._audit, message)
