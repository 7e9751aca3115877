"""Work that goes on beside the requests: holding outputs, and handing each its events.

An output belongs to one process at a time, by a lease in the database. Its owner also delivers what other
processes have decided.
"""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial

from biokeep import clock
from biokeep.access import events, output_settings
from biokeep.access.courier import Courier, complain
from biokeep.access.event import OPENS_FOR_MS
from biokeep.access.signals import bell
from biokeep.errors import UnavailableError
from biokeep.gallery.service import Service
from biokeep.store import doors, outbox, outbox_outputs
from biokeep.store.outbox_outputs import OutputRow
from biokeep.store.store import Store

# Longer than a grant lasts, so that the heir of a process that crashed cannot send one of its grants again.
LEASE_MS = 8000
_RENEW_MS = 2500
_REVIEW_S = 0.25
_POLL_S = 0.02
_PRUNE_S = 60


class _Dispatcher:
    def __init__(self, store: Store) -> None:
        self._store, self._name = store, os.urandom(8).hex()
        self._couriers: dict[int, Courier] = {}
        self._retiring: dict[int, threading.Thread] = {}
        self._unusable: dict[int, str] = {}
        self._rushed: dict[tuple[int, int], int] = {}
        self._held_until = 0.0
        self._heard = bell.rings

    def review(self) -> None:
        """Keep a courier for each output that this process holds, and for no other."""
        with self._store.read() as session:
            rows = outbox_outputs.every_output(session)
            door_ids = doors.ids(session)
        for deleted in self._couriers.keys() - {row.id for row in rows}:
            self._couriers[deleted].link.show_doors({})
        held = self._hold([row for row in rows if self._may_take(row)])
        for output_id, courier in list(self._couriers.items()):
            if (
                output_id not in held
                or held[output_id].document != courier.output.document
                or courier.stopped
            ):
                self._retire(output_id)
        self._retiring = {output_id: each for output_id, each in self._retiring.items() if each.is_alive()}
        for output_id in held.keys() - self._couriers.keys() - self._retiring.keys() - self._unusable.keys():
            try:
                self._couriers[output_id] = Courier(self._store, held[output_id])
            except ImportError:
                self._unusable[output_id] = "the server lacks biokeep's `osdp` extra"
        for courier in self._couriers.values():
            served = courier.settings.named_doors or door_ids
            courier.link.show_doors({door_ids[name]: name for name in served if name in door_ids})

    def review_or_let_go(self) -> None:
        try:
            self.review()
        finally:
            if time.monotonic() > self._held_until:
                self._retire_all()

    def dispatch(self) -> None:
        bell.wait(self._heard, _POLL_S if self._couriers else _REVIEW_S)
        heard, self._heard, couriers = self._heard, bell.rings, self._couriers.copy()
        if not couriers or time.monotonic() > self._held_until:
            return
        now = clock.now_ms()
        with self._store.read() as session:
            grants = outbox.opening(session, now)
        self._rushed = {key: until for key, until in self._rushed.items() if until > now - LEASE_MS}
        for delivery in grants:
            key, courier = (delivery.output_id, delivery.event_id), couriers.get(delivery.output_id)
            if courier and not courier.stopped and key not in self._rushed:
                self._rushed[key] = delivery.opens_until
                courier.rush(delivery)
        if heard != self._heard:
            for courier in couriers.values():
                courier.nudge()

    def prune(self) -> None:
        before = clock.now_ms() - events.KEPT_MS
        with self._store.read() as session:
            due = outbox.events_before(session, before, 1)
        if due:
            sum(self._store.in_batches(partial(outbox.forget_before, before)))

    def close(self) -> None:
        self._retire_all()
        for thread in self._retiring.values():
            thread.join()
        if self._held_until:
            with suppress(UnavailableError), self._store.write() as transaction:
                outbox_outputs.release(transaction, self._name)

    def _may_take(self, row: OutputRow) -> bool:
        free = row.owner == self._name or row.owned_until < clock.now_ms()
        return (
            row.enabled
            and free
            and output_settings.parse(row.document).server in (None, socket.gethostname())
        )

    def _hold(self, rows: list[OutputRow]) -> dict[int, OutputRow]:
        statuses = {row.id: self._status(row.id) for row in rows}
        renew_at = clock.now_ms() + LEASE_MS - _RENEW_MS
        if any(row.owned_until < renew_at or row.status != statuses[row.id] for row in rows):
            asked_at = time.monotonic()
            held = self._store.write_shared(
                lambda transaction: outbox_outputs.claim(transaction, self._name, statuses, LEASE_MS)
            )
            self._held_until = asked_at + (LEASE_MS - OPENS_FOR_MS) / 1000
            return {row.id: row for row in rows if row.id in held}
        return {row.id: row for row in rows}

    def _status(self, output_id: int) -> str:
        courier = self._couriers.get(output_id)
        return courier.link.status if courier else self._unusable.get(output_id, "starting")

    def _retire(self, output_id: int) -> None:
        """On a thread of its own, since a courier may be waiting for a receiver that hangs."""
        courier = self._couriers.pop(output_id)
        courier.stop()
        self._retiring[output_id] = threading.Thread(target=courier.close, name="retiring", daemon=True)
        self._retiring[output_id].start()

    def _retire_all(self) -> None:
        for output_id in list(self._couriers):
            self._retire(output_id)


@contextmanager
def running(service: Service) -> Iterator[None]:
    dispatcher, stopping = _Dispatcher(service.store), threading.Event()

    def repeat(chore: Callable[[], None], pause_s: float) -> None:
        while not stopping.is_set():
            try:
                chore()
            except Exception as error:
                complain(error)
                stopping.wait(_REVIEW_S)
            stopping.wait(pause_s)

    chores = {dispatcher.review_or_let_go: _REVIEW_S, dispatcher.dispatch: 0, dispatcher.prune: _PRUNE_S}
    with closing(dispatcher), ThreadPoolExecutor(len(chores), thread_name_prefix="outbox") as threads:
        for chore, pause_s in chores.items():
            threads.submit(repeat, chore, pause_s)
        try:
            yield
        finally:
            stopping.set()
            bell.ring()
