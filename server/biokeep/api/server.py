"""cheroot, adjusted to answer in problem documents and to keep callers' data out of its log."""

import io
import logging
import socket
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any
from wsgiref.types import WSGIApplication

from cheroot import wsgi
from cheroot.server import HTTPConnection, HTTPRequest
from cheroot.ssl.builtin import BuiltinSSLAdapter

from biokeep.api import parsing, problems
from biokeep.store.errors import SetupError
from biokeep.turns import turns

_log = logging.getLogger("biokeep.server")
# Beyond those for admitted requests, so that health checks and refusals are always answered.
_SPARE_THREADS = 32
_MAX_HEADER_BYTES = 32 << 10
_SHUTDOWN_S = 20


class _Request(HTTPRequest):
    _unsent_head = b""

    def read_request_line(self) -> bool:
        """A TLS handshake or a silent client is waited for without the turn."""
        is_valid = bool(super().read_request_line())  # type: ignore[no-untyped-call]
        turns.take()
        return is_valid

    def respond(self) -> None:
        super().respond()
        if self._unsent_head:
            self.write(b"")

    def write(self, chunk: bytes) -> None:
        """The head goes with the first piece of the body, which saves the client a wait."""
        head, self._unsent_head = self._unsent_head, b""
        super().write(head + chunk)

    def simple_response(self, status: Any, msg: Any = "") -> None:
        refusal, self.close_connection = HTTPStatus(int(str(status)[:3])), True
        code, detail = refusal.name.lower(), str(msg) or refusal.description
        if refusal == 413 and "entity" in detail:
            error = parsing.too_large(parsing.MAX_BODY_BYTES)
            code, detail = error.code, str(error)
        body = problems.document(refusal, code, detail)
        head = (
            f"HTTP/1.1 {refusal.value} {refusal.phrase}\r\nContent-Type: {problems.MEDIA_TYPE}\r\n"
            f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
        )
        with suppress(OSError):
            self.conn.wfile.write(head.encode() + body)

    def send_headers(self) -> None:
        if self.chunked_read:
            # cheroot does not read to the end of a chunked body, and would take the rest for a request.
            self.close_connection = True
        else:
            # cheroot would read a refused body in one piece.
            while self.rfile.remaining > 0 and self.rfile.read(1 << 16):
                pass
        if not any(name.lower() == b"content-length" for name, _ in self.outheaders):
            return super().send_headers()
        wire, self.conn.wfile = self.conn.wfile, io.BytesIO()
        try:
            super().send_headers()
            self._unsent_head = self.conn.wfile.getvalue()
        finally:
            self.conn.wfile = wire


class _Connection(HTTPConnection):
    RequestHandlerClass = _Request

    def communicate(self) -> bool:
        try:
            return bool(super().communicate())  # type: ignore[no-untyped-call]
        finally:
            turns.give_up()

    def close(self) -> None:
        super().close()
        # Otherwise what a vanished client did not take is sent again, in vain, when the buffer is collected.
        self.wfile.raw.close()


class _Tls(BuiltinSSLAdapter):
    def wrap(self, sock: socket.socket) -> tuple[socket.socket, dict[str, str]]:
        """Leaves the handshake to a worker. In the accepting thread, one silent client would stall all."""
        return self.context.wrap_socket(sock, server_side=True, do_handshake_on_connect=False), {}


class Server(wsgi.Server):
    ConnectionClass = _Connection
    keep_alive_conn_limit = 512
    max_request_header_size = _MAX_HEADER_BYTES
    max_request_body_size = parsing.MAX_BODY_BYTES

    def __init__(self, app: WSGIApplication, host: str, port: int, queue: int) -> None:
        super().__init__(
            (host, port),
            app,
            numthreads=queue + _SPARE_THREADS,
            server_name="biokeep",
            request_queue_size=1024,
            shutdown_timeout=_SHUTDOWN_S,
        )

    def use_tls(self, certificate: Path, key: Path) -> None:
        try:
            self.ssl_adapter = _Tls(str(certificate), str(key))
        except OSError as error:
            raise SetupError(
                "bad_tls_files", f"the TLS certificate and key must be a PEM pair: {error}"
            ) from None

    @property
    def url(self) -> str:
        host, port = self.bind_addr[:2]
        return f"http{'s' if self.ssl_adapter else ''}://{f'[{host}]' if ':' in host else host}:{port}"

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        _log.log(level, "connection failed", exc_info=traceback)
