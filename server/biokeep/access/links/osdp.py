"""A card reader on an OSDP panel's bus, over the secure channel only.

libosdp keeps a card read for as long as it takes, and repeats its last reply whenever the panel asks again.
So one thread drives the library, and withdraws each read at its deadline before it answers anything more.
"""

import logging
import queue
import threading
import time
from concurrent.futures import Future
from contextlib import closing, suppress

import osdp
from osdp import Capability, commands

from biokeep.access.links.base import READY, Link, LinkError, Parcel, UnconfirmedError, cause
from biokeep.access.links.lines import Line, Lines
from biokeep.access.output_settings import Osdp
from biokeep.access.signals import deciding

_TICK_S = 0.04
_ACCEPT_S = 0.1
_REOPEN_S = 1
_SILENCE_S = 2
# Half of the time that the standard gives a reader to answer.
_HOLD_S = 0.1
_MARK, _START = b"\xff", 0x53
_CAPABILITIES = (
    Capability.CardDataFormat,
    Capability.LEDControl,
    Capability.AudibleControl,
    Capability.CommunicationSecurity,
)
_log = logging.getLogger("biokeep.access")
_Job = tuple[Parcel, Future[None]]


class _Channel(osdp.Channel):
    """The library's end of the line. It only buffers, so that no error is raised inside the library."""

    def __init__(self) -> None:
        self.inbound = bytearray()
        self.outbound: list[bytes] = []

    def read(self, max_bytes: int) -> bytes:
        data = bytes(self.inbound[:max_bytes])
        del self.inbound[:max_bytes]
        return data

    def write(self, buf: bytes) -> int:
        self.outbound.append(bytes(buf))
        return len(buf)

    def flush(self) -> None:
        self.inbound.clear()


def _obey(command: osdp.Command) -> osdp.Command | None:
    """Lights and beeps are accepted. The key and the address are an administrator's to change."""
    if isinstance(command, commands.Status) and command.type is osdp.StatusReportType.Local:
        return commands.Status(type=command.type, report=bytes(2))
    if isinstance(command, commands.LED | commands.Buzzer):
        return None
    raise osdp.NakError(osdp.NakCode.Record)


class _Reader:
    """One life of the library's device, on one line. It carries one card read at a time."""

    def __init__(self, settings: Osdp, line: Line) -> None:
        self._line, self._channel = line, _Channel()
        self._header = bytes([_START, settings.address])
        self.job: _Job | None = None
        self._taken = False
        self._reply: bytes | None = None
        self.answered_at = self.secure_at = time.monotonic()
        info = osdp.PDInfo(
            settings.address,
            self._channel,
            bytes.fromhex(settings.key or ""),
            flags=[osdp.LibFlag.EnforceSecure],
            baud_rate=settings.baud_rate,
        )
        capabilities = osdp.PDCapabilities([(each, 1, 1) for each in _CAPABILITIES])
        self._device = osdp.PeripheralDevice(
            info, capabilities, osdp.LogLevel.Emergency, _obey, self._settled
        )

    @property
    def is_secure(self) -> bool:
        return bool(self._device.ctx.is_sc_active())

    @property
    def is_addressed(self) -> bool:
        return self._channel.inbound.lstrip(_MARK).startswith(self._header)

    def carry(self, job: _Job) -> None:
        parcel, done = job
        assert parcel.card is not None
        data, bits = parcel.card.wiegand()
        if self.is_secure and self._device.submit_event(osdp.events.CardRead(data=data, bits=bits)):
            self.job, self._taken, self._reply = job, False, None
        else:
            done.set_exception(LinkError("the secure channel is down"))

    def listen(self) -> None:
        self._channel.inbound += self._line.receive(_TICK_S)

    def answer(self) -> None:
        if self.job and time.monotonic() >= self.job[0].deadline:
            if self._taken:
                raise TimeoutError("the panel did not confirm a card read")
            self._device.flush_events()
            self._finish(LinkError("the panel did not ask in time"))
        # The library takes one frame a turn, and on a shared bus most frames are for others.
        for _ in range(1 + self._channel.inbound.count(_START)):
            self._device.ctx.refresh()
        while self._device.get_command(-1):
            pass
        while self._channel.outbound:
            frame = self._channel.outbound.pop(0)
            self._send(frame)
        if self.is_secure:
            self.secure_at = self.answered_at

    def close(self) -> None:
        if self.job:
            self._finish(
                (UnconfirmedError if self._taken else LinkError)("the panel did not confirm the read")
            )
        # The library frees only a device whose thread runs. By now, its channel leads nowhere.
        self._device.start()
        self._device.teardown()

    def _send(self, frame: bytes) -> None:
        if self.job and self._taken:
            if self._reply is None:
                self.job[0].seconds_left()
                self._reply = frame
            elif frame != self._reply:
                # A panel moves on to its next command only when it has the reply, or has given up.
                self._finish(None if self.is_secure else UnconfirmedError("the secure channel broke"))
        self._line.send(frame)
        self.answered_at = time.monotonic()

    def _settled(self, _event: osdp.Event, status: osdp.CompletionStatus) -> None:
        self._taken = self._taken or status is not osdp.CompletionStatus.Flushed

    def _finish(self, error: LinkError | None) -> None:
        assert self.job is not None
        (_, done), self.job = self.job, None
        if error:
            done.set_exception(error)
        else:
            done.set_result(None)


class OsdpLink(Link):
    status = "waiting for the panel"

    def __init__(self, settings: Osdp) -> None:
        self._settings = settings
        self._jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="osdp", daemon=True)
        self._thread.start()

    def send(self, parcel: Parcel) -> None:
        if parcel.card is None:
            raise LinkError("the person has no card")
        if self.status != READY:
            raise LinkError(self.status)
        done: Future[None] = Future()
        self._jobs.put((parcel, done))
        with suppress(TimeoutError):
            return done.result(parcel.deadline - time.monotonic())
        if done.cancel():
            raise LinkError("the line was busy")
        return done.result()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        with closing(Lines(self._settings)) as lines:
            while not self._closing.is_set():
                try:
                    if line := lines.next(_ACCEPT_S):
                        with closing(_Reader(self._settings, line)) as reader, closing(line):
                            self._serve(reader, lines)
                except Exception as error:
                    if not isinstance(error, OSError):
                        _log.exception("an OSDP link failed")
                    self.status = cause(error)
                    self._closing.wait(_ACCEPT_S if self._settings.listen else _REOPEN_S)

    def _hold_the_answer(self) -> None:
        """A grant that is moments away then goes with this poll, and does not wait for the next."""
        deadline = time.monotonic() + _HOLD_S
        while self._settings.door in deciding and self._jobs.empty() and time.monotonic() < deadline:
            time.sleep(0.001)

    def _serve(self, reader: _Reader, lines: Lines) -> None:
        while not self._closing.is_set():
            reader.listen()
            if reader.job is None and reader.is_addressed and reader.is_secure:
                self._hold_the_answer()
            if reader.job is None and not self._jobs.empty():
                job = self._jobs.get()
                if job[1].set_running_or_notify_cancel():
                    reader.carry(job)
            reader.answer()
            # A connection that is dead, or a stranger's, must not keep the panel out.
            if time.monotonic() - reader.secure_at > _SILENCE_S and lines.has_caller():
                return
            if reader.is_secure:
                self.status = READY
            elif reader.answered_at > reader.secure_at:
                self.status = "the panel has not set up the secure channel; check its key"
            else:
                self.status = "waiting for the panel"
