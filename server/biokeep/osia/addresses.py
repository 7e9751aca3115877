"""The addresses that callers may have the server contact."""

import os
import re
from urllib.parse import SplitResult, unquote

from biokeep import outbound
from biokeep.errors import InvalidError
from biokeep.store.errors import SetupError

VARIABLE = "BIOKEEP_OSIA_ALLOWED_URLS"
# Some servers decode twice, split at a backslash, or drop what follows a semicolon.
_MAY_CLIMB = re.compile(r"(^|/)\.\.($|[/;\s?#\x00])|[\\%]")


class AllowList:
    """An entry allows its scheme, host and port, and every path at or below its own."""

    def __init__(self, entries: list[str]) -> None:
        try:
            self._entries = [outbound.split(entry) for entry in entries]
        except ValueError as error:
            raise SetupError("bad_osia_setting", f"each entry of {VARIABLE} {error}") from None
        if any(entry.query for entry in self._entries):
            raise SetupError("bad_osia_setting", f"an entry of {VARIABLE} must not have a query")

    @classmethod
    def from_environment(cls) -> "AllowList":
        return cls(os.environ.get(VARIABLE, "").replace(",", " ").split())

    def __bool__(self) -> bool:
        return bool(self._entries)

    def require(self, url: str, field: str) -> None:
        try:
            asked = outbound.split(url)
        except ValueError as error:
            raise InvalidError("invalid_request", f"{field}: {error}") from None
        if _MAY_CLIMB.search(unquote(asked.path)) or not any(_covers(each, asked) for each in self._entries):
            raise InvalidError("address_not_allowed", f"{field}: the server's {VARIABLE} does not allow it")


def _covers(entry: SplitResult, asked: SplitResult) -> bool:
    return _origin(entry) == _origin(asked) and f"{asked.path}/".startswith(f"{entry.path.rstrip('/')}/")


def _origin(url: SplitResult) -> tuple[str, str | None, int]:
    return url.scheme, url.hostname, url.port or (443 if url.scheme == "https" else 80)
