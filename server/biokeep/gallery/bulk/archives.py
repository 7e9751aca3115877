"""Reading a folder or a ZIP archive by file name."""

import json
import unicodedata
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import IO

from biokeep import folders
from biokeep.errors import InvalidError, TooLargeError
from biokeep.store.errors import DamagedDataError
from biokeep.store.keyring import passphrase_sealer

MAX_FILE_BYTES = 48 << 20
# An archive may unpack to so many times its size, and this much more.
MAX_RATIO, SLACK_BYTES = 100, 256 << 20
ENCRYPTION = "biokeep-encryption.json"
_UTF8_FLAG = 0x800
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)


class Archive:
    """`names` have slashes, and leave out any folder that wraps all the files. `wrapper` is the innermost."""

    def __init__(self, openers: dict[str, Callable[[], IO[bytes]]], name: str) -> None:
        wrappers = _common_folders(list(openers))
        self.wrapper = wrappers[-1] if wrappers else name
        skipped = sum(len(folder) + 1 for folder in wrappers)
        self._openers = {path[skipped:]: opener for path, opener in openers.items()}
        self._open: Callable[[bytes, bytes], bytes] = lambda data, _name: data
        self.names = sorted(self._openers)

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> bytes:
        if name not in self._openers:
            raise InvalidError("file_missing", "there is no such file")
        try:
            with self._openers[name]() as file:
                # Most files are small, and a read reserves as much memory as it asks for.
                data = file.read(1 << 16)
                data += file.read(limit) if len(data) == 1 << 16 else b""
            if len(data) > limit:
                raise TooLargeError("file_too_large", f"a file may have {limit} bytes")
            return self._open(data, name.encode())
        except RuntimeError:
            raise InvalidError("unreadable_file", "the ZIP archive has a password; unpack it first") from None
        except (*_ZIP_FAULTS, DamagedDataError) as error:
            cause = getattr(error, "strerror", None) or "it is damaged"
            raise InvalidError("unreadable_file", f"the file cannot be read: {cause}") from None

    def unlock(self, ask_passphrase: Callable[[], str]) -> None:
        """If this is an encrypted export, make `read` decrypt."""
        if ENCRYPTION in self._openers:
            try:
                stated = json.loads(self.read(ENCRYPTION))
                sealer = passphrase_sealer(ask_passphrase(), bytes.fromhex(stated["scrypt_salt"]))
                sealer.open(bytes.fromhex(stated["check"]), ENCRYPTION.encode())
            except (ValueError, KeyError, TypeError, DamagedDataError):
                raise InvalidError("wrong_passphrase", "the passphrase does not open this export") from None
            self._open = sealer.open


def of_folder(folder: Path) -> Archive:
    skipped = len(str(folder / "x")) - 1
    paths = {
        folders.readable(path.as_posix()[skipped:]): path for path in folders.walk(folder) if path.is_file()
    }
    return Archive({name: partial(_open_file, path) for name, path in paths.items()}, folder.resolve().name)


def of_zip(file: IO[bytes], name: str = "") -> Archive:
    try:
        archive = zipfile.ZipFile(file)
    except _ZIP_FAULTS:
        raise InvalidError("not_an_archive", "this is not a ZIP archive, or it is cut short") from None
    if sum(member.file_size for member in archive.infolist()) > MAX_RATIO * file.seek(0, 2) + SLACK_BYTES:
        raise TooLargeError("archive_too_large", f"the archive unpacks to over {MAX_RATIO} times its size")
    members = {_member_name(member): member for member in archive.infolist()}
    wanted = (
        path
        for path in members
        if not path.endswith("/") and not any(map(folders.is_clutter, path.split("/")))
    )
    return Archive({path: partial(archive.open, members[path]) for path in wanted}, name)


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        # macOS writes UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./").lstrip("/")


def _common_folders(paths: list[str]) -> list[str]:
    levels = zip(*(path.split("/")[:-1] for path in paths), strict=False)
    return [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]
