"""AES-256-GCM, with each ciphertext bound to the place where it is stored."""

import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from biokeep.store.errors import DamagedDataError

KEY_BYTES = 32
_FORMAT = 1
_NONCE_END = 13


def new_key() -> bytes:
    return os.urandom(KEY_BYTES)


def place(kind: str, gallery_id: int, subject_id: int, row_id: int) -> bytes:
    """The associated data of a subject's ciphertext."""
    return f"{kind} gallery={gallery_id} subject={subject_id} row={row_id}".encode()


class Sealer:
    """Writes a format byte, a random 12-byte nonce, the ciphertext and its 16-byte tag."""

    __slots__ = ("_cipher",)

    def __init__(self, key: bytes) -> None:
        self._cipher = AESGCM(key)

    def seal(self, plain: bytes, context: bytes) -> bytes:
        nonce = os.urandom(_NONCE_END - 1)
        return bytes([_FORMAT]) + nonce + self._cipher.encrypt(nonce, plain, context)

    def open(self, sealed: bytes | None, context: bytes) -> bytes:
        try:
            if sealed and sealed[0] == _FORMAT:
                return self._cipher.decrypt(sealed[1:_NONCE_END], sealed[_NONCE_END:], context)
        except (InvalidTag, ValueError, TypeError):
            pass
        raise DamagedDataError(context)
