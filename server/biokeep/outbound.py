"""One HTTP exchange with an address that an administrator allowed: no redirect, no proxy, one deadline."""

import http.client
import re
import socket
import ssl
import struct
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import SplitResult, urlsplit

from biokeep.errors import BiokeepError

_URL = re.compile(r"[A-Za-z0-9._~:/?\[\]@!$&'()*+,;=%-]{1,8192}")


class UnreachableError(BiokeepError):
    """No complete answer came. The message does not repeat the address."""


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes = field(repr=False)

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300


def split(url: str) -> SplitResult:
    """Raises a ValueError for anything but a plain http or https address."""
    with suppress(ValueError):
        parts = urlsplit(url)
        plain = _URL.fullmatch(url) and "@" not in parts.netloc and parts.port != 0
        if plain and parts.scheme in ("http", "https") and parts.hostname:
            return parts
    raise ValueError("must be an http or https address, without a user name or fragment")


def exchange(
    method: str,
    url: str,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    *,
    timeout_s: float,
    max_bytes: int = 0,
    authorities: str | None = None,
) -> Reply:
    """Reads no more than `max_bytes` of the answer's body. `authorities`, in PEM, replace the system's."""
    parts, deadline = split(url), time.monotonic() + timeout_s
    connection = (
        http.client.HTTPSConnection(parts.netloc, timeout=timeout_s, context=_tls(authorities))
        if parts.scheme == "https"
        else http.client.HTTPConnection(parts.netloc, timeout=timeout_s)
    )
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    try:
        with closing(connection):
            connection.connect()
            drop_unsent_on_close(connection.sock)
            if time.monotonic() >= deadline:
                raise TimeoutError
            # A socket's timeout starts again with every byte, so a slow peer could hold a thread for ever.
            watchdog = threading.Timer(deadline - time.monotonic(), _cut, [connection.sock])
            watchdog.start()
            try:
                connection.request(method, target, body, {"User-Agent": "biokeep", **(headers or {})})
                with connection.getresponse() as response:
                    content = response.read(max_bytes)
                    if response.length and len(content) < max_bytes:
                        raise http.client.IncompleteRead(b"")
            finally:
                watchdog.cancel()
        if time.monotonic() < deadline:
            return Reply(response.status, content)
    except (OSError, UnicodeError, http.client.HTTPException) as error:
        if time.monotonic() < deadline:
            raise UnreachableError("unreachable", f"the exchange failed ({type(error).__name__})") from error
    raise UnreachableError("timed_out", f"no complete answer came within {timeout_s:.2g} s")


def drop_unsent_on_close(connection: socket.socket) -> None:
    """After an ordinary close, TCP goes on trying for minutes."""
    with suppress(OSError):
        linger = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)


@lru_cache(maxsize=64)
def _tls(authorities: str | None) -> ssl.SSLContext:
    return ssl.create_default_context(cadata=authorities)


def _cut(connected: socket.socket) -> None:
    with suppress(OSError):
        socket.socket.shutdown(connected, socket.SHUT_RDWR)
