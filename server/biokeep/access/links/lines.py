"""The wire to an OSDP panel: a serial port, or TCP in either direction. An OSError means it is lost."""

import selectors
import socket
import sys
from abc import ABC, abstractmethod
from contextlib import suppress

import serial

from biokeep.access.output_settings import Osdp, host_and_port
from biokeep.outbound import drop_unsent_on_close

_CONNECT_S = 2
# A reader only answers, so nothing else would show that the panel has lost power.
_KEEPALIVE = {
    getattr(socket, "TCP_KEEPALIVE" if sys.platform == "darwin" else "TCP_KEEPIDLE"): 5,
    socket.TCP_KEEPINTVL: 2,
    socket.TCP_KEEPCNT: 5,
}


class Line(ABC):
    @abstractmethod
    def receive(self, seconds: float) -> bytes:
        """What has arrived, waiting no longer than this for the first byte."""

    @abstractmethod
    def send(self, frame: bytes) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Drops what has not been sent."""


class _Tcp(Line):
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in (_KEEPALIVE | {socket.TCP_NODELAY: 1}).items():
            connection.setsockopt(socket.IPPROTO_TCP, option, value)
        drop_unsent_on_close(connection)

    def receive(self, seconds: float) -> bytes:
        self._socket.settimeout(seconds)
        try:
            data = self._socket.recv(4096)
        except TimeoutError:
            return b""
        if not data:
            raise ConnectionError("the panel closed the connection")
        return data

    def send(self, frame: bytes) -> None:
        self._socket.sendall(frame)

    def close(self) -> None:
        self._socket.close()


class _Serial(Line):
    def __init__(self, path: str, baud_rate: int) -> None:
        self._port = serial.Serial(path, baud_rate, write_timeout=1, exclusive=True)

    def receive(self, seconds: float) -> bytes:
        if self._port.timeout != seconds:
            self._port.timeout = seconds
        return bytes(self._port.read(max(self._port.in_waiting, 1)))

    def send(self, frame: bytes) -> None:
        self._port.write(frame)

    def close(self) -> None:
        # An unplugged adapter raises termios.error, which is no OSError.
        with suppress(Exception):
            self._port.reset_output_buffer()
        self._port.close()


class Lines:
    """Gives one line after another."""

    def __init__(self, osdp: Osdp) -> None:
        self._osdp = osdp
        self._listener: socket.socket | None = None

    def next(self, seconds: float) -> Line | None:
        """None if no panel has called within the time."""
        osdp = self._osdp
        if osdp.serial:
            return _Serial(osdp.serial, osdp.baud_rate)
        host, port = host_and_port(osdp.connect or osdp.listen or "")
        if osdp.connect:
            return _Tcp(socket.create_connection((host, port), _CONNECT_S))
        if self._listener is None:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._listener = socket.create_server((host, port), family=family)
        self._listener.settimeout(seconds)
        try:
            return _Tcp(self._listener.accept()[0])
        except TimeoutError:
            return None

    def has_caller(self) -> bool:
        if self._listener is None:
            return False
        with selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            return bool(selector.select(0))

    def close(self) -> None:
        if self._listener:
            self._listener.close()
