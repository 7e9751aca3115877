"""Delivers the events of one output. Grants have threads of their own, so no backlog holds them up."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from biokeep import clock
from biokeep.access import output_settings
from biokeep.access.event import Facts, told
from biokeep.access.links.base import READY, GoneError, Link, LinkError, Parcel, UnconfirmedError, cause
from biokeep.access.links.mqtt import MqttLink
from biokeep.access.links.webhook import WebhookLink
from biokeep.access.output_settings import Mqtt, Osdp, OutputSettings
from biokeep.access.signals import deciding
from biokeep.errors import UnavailableError
from biokeep.store import audit, outbox, outbox_outputs
from biokeep.store.outbox import State
from biokeep.store.outbox_outputs import OutputRow
from biokeep.store.session import Row, Transaction
from biokeep.store.store import Store

_GRANTS_AT_ONCE = 8
_GRANT_RETRY_S = 0.25
_ATTEMPT_S = 5
_IDLE_S = 0.5
_GIVE_WAY_S = 0.2
# However long the backlog, a receiver that is down costs one attempt in this time.
_PAUSE_AFTER_FAILURE_S = 1
_LONGEST_BACKOFF_MS = 300_000
_log = logging.getLogger("biokeep.access")


def _open_link(settings: OutputSettings, identity: str) -> Link:
    kind = settings.kind
    if isinstance(kind, Osdp):
        from biokeep.access.links.osdp import OsdpLink  # It needs an extra.

        return OsdpLink(kind)
    return MqttLink(kind, identity) if isinstance(kind, Mqtt) else WebhookLink(kind, settings, identity)


class Courier:
    def __init__(self, store: Store, output: OutputRow) -> None:
        self._store, self.output = store, output
        self.settings = output_settings.parse(output.document)
        self.link = _open_link(self.settings, store.keys.lookup("output", output.id).hex()[:12])
        self._busy: set[int] = set()
        self._stopping, self._nudged = threading.Event(), threading.Event()
        self._grants = ThreadPoolExecutor(_GRANTS_AT_ONCE, thread_name_prefix="grant")
        self._backlog = threading.Thread(target=self._work_off_backlog, name="backlog", daemon=True)
        self._backlog.start()

    @property
    def stopped(self) -> bool:
        return self._stopping.is_set()

    def nudge(self) -> None:
        self._nudged.set()

    def rush(self, delivery: Row) -> None:
        """Call it once for a grant."""
        self._busy.add(delivery.event_id)
        self._grants.submit(self._deliver_grant, delivery)

    def stop(self) -> None:
        self._stopping.set()
        self._nudged.set()

    def close(self) -> None:
        self.stop()
        self._grants.shutdown()
        self._backlog.join(_ATTEMPT_S)
        self.link.close()

    def _give_way(self) -> None:
        """An output that is failing does its work between decisions, where it can."""
        if self.link.status != READY:
            deciding.await_lull(_GIVE_WAY_S)

    def _deliver_grant(self, delivery: Row) -> None:
        try:
            self._give_way()
            parcel, attempts, failure = self._parcel(delivery, "access.granted"), 0, None
            while parcel and time.monotonic() < parcel.deadline and not self.stopped:
                attempts, failure = attempts + 1, self._send(parcel)
                if failure is None or isinstance(failure, UnconfirmedError | GoneError):
                    break
                self._stopping.wait(_GRANT_RETRY_S)
                self._give_way()
            if attempts:
                self._note(delivery, "access.granted", attempts, failure, delivery.opens_until)
        except Exception as error:
            complain(error)
        finally:
            self._busy.discard(delivery.event_id)

    def _work_off_backlog(self) -> None:
        while not self._stopping.is_set():
            self._give_way()
            self._nudged.clear()
            try:
                with self._store.read() as session:
                    delivery = outbox.next_due(session, self.output.id, clock.now_ms(), self._busy.copy())
                if delivery is None:
                    self._nudged.wait(_IDLE_S)
                    continue
                if self._deliver_record(delivery):
                    continue
            except Exception as error:
                complain(error)
            self._stopping.wait(_PAUSE_AFTER_FAILURE_S)

    def _deliver_record(self, delivery: Row) -> bool:
        """False if the receiver failed."""
        event_type = "access.logged" if delivery.type == "access.granted" else delivery.type
        parcel = self._parcel(delivery, event_type) if clock.now_ms() < delivery.expires_at else None
        if parcel is None:
            self._store.write_shared(
                partial(outbox.note, delivery=delivery, state=State.EXPIRED, due_at=None)
            )
            return True
        failure = self._send(parcel)
        backoff_ms = min(1000 << min(delivery.attempts, 20), _LONGEST_BACKOFF_MS)
        self._note(delivery, event_type, 1, failure, clock.now_ms() + backoff_ms)
        return failure is None

    def _parcel(self, delivery: Row, event_type: str) -> Parcel | None:
        """None if the event has been erased, or is not to be sent as that type now."""
        with self._store.read() as session:
            stored = outbox.event(session, delivery.event_id)
        if stored is None or event_type not in self.settings.types:
            return None
        event = told(stored, live=event_type == "access.granted")
        if event.type != event_type or not self.settings.serves(event.door):
            return None
        started = time.monotonic()
        seconds = (clock.to_ms(event.expires_at) - clock.now_ms()) / 1000 if event.expires_at else _ATTEMPT_S
        return Parcel(event, Facts.model_validate_json(stored.document).card, started + seconds)

    def _send(self, parcel: Parcel) -> Exception | None:
        try:
            self.link.send(parcel)
        except (LinkError, OSError) as failure:
            return failure
        return None

    def _note(
        self, delivery: Row, event_type: str, attempts: int, failure: Exception | None, again_at: int
    ) -> None:
        facts = {"type": event_type, "attempts": delivery.attempts + attempts, "detail": ""}

        def write(transaction: Transaction) -> None:
            if failure is None:
                outbox.note(transaction, delivery, State.DELIVERED, None, **facts)
                return
            state, due_at = (
                (State.PENDING, again_at) if again_at < delivery.expires_at else (State.EXPIRED, None)
            )
            outbox.note(transaction, delivery, state, due_at, **facts | {"detail": cause(failure)})
            if isinstance(failure, GoneError):
                outbox_outputs.disable(transaction, self.output.id, f"disabled: {failure}")
                audit.append(
                    transaction,
                    audit.Action.OUTPUT_UPDATE,
                    "receiver",
                    output=self.output.name,
                    enabled=False,
                )

        if isinstance(failure, GoneError):
            self.stop()
        self._give_way()
        self._store.write_shared(write)


def complain(error: Exception) -> None:
    """Requests and /readyz already report a database that is down."""
    if not isinstance(error, UnavailableError):
        _log.error("an output failed", exc_info=error)
