"""The backup format: a plain header, then sealed chunks that cannot be dropped, added or reordered.

Everything is MessagePack. The header holds a random key, wrapped by the master key that it names. Each
chunk is a table's name, its columns and some rows; the last chunk is nil. The rows of `ENGINE_FILES` are the
path and content of files, and not a table's.
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

import msgpack

from biokeep.errors import InvalidError
from biokeep.store.errors import DamagedDataError
from biokeep.store.keyring import Keyring
from biokeep.store.keys import master_key
from biokeep.store.sealing import Sealer, new_key

Chunk = tuple[str, list[str], list[Any]]

ENGINE_FILES = "engine files"

_MAGIC = b"biokeep-backup-1\n"
_MAX_CHUNK_BYTES = 1 << 30


@dataclass(frozen=True)
class Header:
    installation: str
    schema: str
    made_at: int
    master_version: int
    master_fingerprint: str

    def place(self) -> bytes:
        return _MAGIC + msgpack.packb(asdict(self)).hex().encode()  # type: ignore[no-any-return]


def is_backup(path: Path) -> bool:
    """An empty file counts, since scripts make one to reserve the name."""
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) in (_MAGIC, b"")


def write(file: IO[bytes], header: Header, keyring: Keyring, chunks: Iterable[Chunk]) -> None:
    key = new_key()
    wrapped = master_key(keyring, header.master_version, header.master_fingerprint).seal(key, header.place())
    file.write(_MAGIC + msgpack.packb([asdict(header), wrapped]))
    sealer, number = Sealer(key), 0
    for chunk in chunks:
        file.write(msgpack.packb(sealer.seal(msgpack.packb(chunk), b"chunk %d" % number)))
        number += 1
    file.write(msgpack.packb(sealer.seal(msgpack.packb(None), b"chunk %d" % number)))


def read(file: IO[bytes], keyring: Keyring) -> tuple[Header, Iterator[Chunk]]:
    """The chunks raise InvalidError at the first sign of damage."""
    if file.read(len(_MAGIC)) != _MAGIC:
        raise InvalidError("not_a_backup", "the file is not a biokeep backup")
    damaged = InvalidError("damaged_backup", "the backup is truncated or damaged; nothing was changed")
    faults = (msgpack.UnpackException, ValueError, TypeError, DamagedDataError)
    items = msgpack.Unpacker(file, max_buffer_size=_MAX_CHUNK_BYTES, max_array_len=8, max_map_len=8)
    try:
        fields, wrapped = items.unpack()
        header = Header(**fields)
        master = master_key(keyring, header.master_version, header.master_fingerprint)
        sealer = Sealer(master.open(wrapped, header.place()))
    except faults:
        raise damaged from None

    def chunks() -> Iterator[Chunk]:
        try:
            for number, sealed in enumerate(items):
                chunk = msgpack.unpackb(sealer.open(sealed, b"chunk %d" % number))
                if chunk is None:
                    return
                yield chunk
        except faults:
            pass
        raise damaged

    return header, chunks()
