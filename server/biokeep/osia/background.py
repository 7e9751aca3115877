"""Sends results to callbacks while the service runs, and forgets old tasks."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from biokeep.errors import UnavailableError
from biokeep.gallery.service import Service
from biokeep.osia import tasks
from biokeep.osia.addresses import AllowList
from biokeep.store import osia_tasks

SENDERS = 16
POLL_S = 0.05
# Without an allow-list there are no new tasks.
_IDLE_POLL_S = 60
# After this, a task whose server died in mid-try is taken up by another.
LEASE_MS = 6 * tasks.TIMEOUT_S * 1000
_log = logging.getLogger("biokeep.osia")


@contextmanager
def running(service: Service) -> Iterator[None]:
    courier = _Courier(service, AllowList.from_environment())
    thread = threading.Thread(target=courier.run, name="osia")
    thread.start()
    try:
        yield
    finally:
        courier.stopping.set()
        thread.join()


class _Courier:
    def __init__(self, service: Service, allowed: AllowList) -> None:
        self._service, self._allowed = service, allowed
        self._sending: list[Future[None]] = []
        self.stopping = threading.Event()

    def run(self) -> None:
        with ThreadPoolExecutor(SENDERS, thread_name_prefix="callback") as senders:
            while not self.stopping.is_set():
                wait_s = POLL_S if self._allowed else _IDLE_POLL_S
                try:
                    self._round(senders)
                except UnavailableError:
                    wait_s = max(wait_s, 1)
                except Exception:
                    _log.exception("sending callbacks failed")
                    wait_s = _IDLE_POLL_S
                self.stopping.wait(wait_s)

    def _round(self, senders: ThreadPoolExecutor) -> None:
        for done in [each for each in self._sending if each.done()]:
            self._sending.remove(done)
            done.result()
        store, free = self._service.store, SENDERS - len(self._sending)
        with store.read() as session:
            due, expired = osia_tasks.due(session, free), osia_tasks.expired(session, 1)
        if expired:
            sum(store.in_batches(osia_tasks.forget_expired))
        if due:
            claimed = store.write_shared(lambda transaction: osia_tasks.claim(transaction, free, LEASE_MS))
            self._sending += [
                senders.submit(tasks.deliver, self._service, self._allowed, *each) for each in claimed.items()
            ]
