"""The master keys, which live outside the database: in a file or in the environment."""

import base64
import hashlib
import hmac
import json
import os
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

from biokeep.store import files
from biokeep.store.errors import DamagedDataError, SetupError
from biokeep.store.sealing import KEY_BYTES, Sealer, new_key

KEYS_VARIABLE = "BIOKEEP_MASTER_KEY"
PASSPHRASE_VARIABLE = "BIOKEEP_PASSPHRASE"
_FORMAT = "biokeep-keys-1"


def fingerprint(key: bytes) -> str:
    """Names a key without revealing it."""
    return hmac.digest(key, b"fingerprint", "sha256")[:8].hex()


def to_text(key: bytes) -> str:
    return base64.b64encode(key).decode()


def _from_text(text: str) -> list[bytes]:
    keys = [base64.b64decode(part.strip(), validate=True) for part in text.split(",")]
    if any(len(key) != KEY_BYTES for key in keys):
        raise ValueError
    return keys


def passphrase_sealer(passphrase: str, salt: bytes) -> Sealer:
    secret = unicodedata.normalize("NFC", passphrase).encode()
    return Sealer(hashlib.scrypt(secret, salt=salt, n=1 << 17, r=8, p=1, maxmem=1 << 28, dklen=KEY_BYTES))


def write_key_file(path: Path, keys: Iterable[bytes], passphrase: str | None) -> None:
    document = {"format": _FORMAT, "keys": ",".join(map(to_text, keys))}
    if passphrase:
        salt = os.urandom(16)
        sealed = passphrase_sealer(passphrase, salt).seal(document.pop("keys").encode(), _FORMAT.encode())
        document |= {"scrypt_salt": to_text(salt), "sealed_keys": to_text(sealed)}
    with files.writing(path) as file:
        file.write(json.dumps(document, indent=2).encode() + b"\n")


def read_key_file(path: Path, ask_passphrase: Callable[[], str]) -> tuple[list[bytes], str | None]:
    """The keys, and the passphrase if the file needed one."""
    try:
        document = json.loads(path.read_bytes())
        if document["format"] != _FORMAT:
            raise ValueError
        if "keys" in document:
            return _from_text(document["keys"]), None
        passphrase = ask_passphrase()
        sealer = passphrase_sealer(passphrase, base64.b64decode(document["scrypt_salt"]))
        text = sealer.open(base64.b64decode(document["sealed_keys"]), _FORMAT.encode()).decode()
        return _from_text(text), passphrase
    except (ValueError, KeyError, TypeError):
        raise SetupError("bad_key_file", f"{path} is not a biokeep key file, or is damaged") from None
    except DamagedDataError:
        raise SetupError("wrong_passphrase", f"the passphrase does not open {path}") from None


class Keyring:
    """Master keys by fingerprint, oldest first. `prompt` is asked when the environment has no passphrase."""

    def __init__(self, folder: Path, prompt: Callable[[], str] | None = None) -> None:
        self.path = folder / "master.json"
        self._variable = os.environ.get(KEYS_VARIABLE)
        self._prompt = prompt
        self._passphrase = os.environ.get(PASSPHRASE_VARIABLE)
        self._read_at: tuple[int, int] | None = None
        self._keys: dict[str, bytes] = {}

    @property
    def in_environment(self) -> bool:
        return bool(self._variable)

    @property
    def source(self) -> str:
        return KEYS_VARIABLE if self._variable else str(self.path)

    def keys(self) -> dict[str, bytes]:
        """Reads the file again if another process has changed it."""
        if self._variable:
            try:
                return {fingerprint(key): key for key in _from_text(self._variable)}
            except ValueError:
                raise SetupError(
                    "bad_master_key", f"{KEYS_VARIABLE} must hold 32-byte keys in base64, separated by commas"
                ) from None
        if not self.path.exists():
            return {}
        status = self.path.stat()
        if os.name == "posix" and status.st_mode & 0o077:
            raise SetupError(
                "key_file_exposed", f"other users can read the master key; run: chmod 600 {self.path}"
            )
        if self._read_at != (status.st_ino, status.st_mtime_ns):
            keys, self._passphrase = read_key_file(self.path, self._ask_passphrase)
            self._keys = {fingerprint(key): key for key in keys}
            self._read_at = (status.st_ino, status.st_mtime_ns)
        return self._keys

    def add_new(self) -> str:
        key = new_key()
        self.add([key])
        return fingerprint(key)

    def add(self, keys: Iterable[bytes]) -> None:
        self._write((self.keys() | {fingerprint(key): key for key in keys}).values())

    def remove(self, unwanted: str) -> None:
        self._write([key for name, key in self.keys().items() if name != unwanted])

    def protect(self, passphrase: str | None) -> None:
        """Wrap the file with a passphrase, or with None store it plain."""
        keys = self.keys()
        if not keys:
            raise SetupError("master_key_missing", f"there is no master key in {self.source}")
        self._passphrase = passphrase
        self._write(keys.values())

    def _write(self, keys: Iterable[bytes]) -> None:
        if self._variable:
            raise SetupError(
                "keys_in_environment",
                f"the keys come from {KEYS_VARIABLE}, which biokeep cannot change; see `biokeep keys new`",
            )
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_key_file(self.path, keys, self._passphrase)

    def _ask_passphrase(self) -> str:
        if self._passphrase:
            return self._passphrase
        if self._prompt:
            return self._prompt()
        raise SetupError("passphrase_needed", f"{self.path} needs its passphrase; set {PASSPHRASE_VARIABLE}")
