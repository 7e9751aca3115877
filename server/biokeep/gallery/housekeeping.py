"""Work that no request asks for: warming up, following other processes, and erasing on time."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from biokeep import clock
from biokeep.engine import Modality
from biokeep.errors import BiokeepError, UnavailableError
from biokeep.gallery import erasing, impostors
from biokeep.gallery.callers import HOUSEKEEPING
from biokeep.gallery.policy import Gallery
from biokeep.gallery.service import Service
from biokeep.store import expiry

PERIOD_S = 5
_log = logging.getLogger("biokeep.housekeeping")


class Housekeeping:
    """`ready` is set once every gallery whose engines can be had is loaded and warm."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self.ready = threading.Event()
        self._stopping = threading.Event()
        self._warm: set[str] = set()
        self._complaints: set[str] = set()
        self._thread = threading.Thread(target=self._run, name="housekeeping", daemon=True)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Every chore can be cut off at any point, so at the end a long one is not waited for."""
        self._thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self._thread.join(timeout=PERIOD_S)

    def round(self) -> None:
        service = self._service
        places = service.indexes.places()
        galleries = service.galleries()
        service.indexes.keep_only(galleries, places)
        loads = [
            self._attempt(partial(self._load, gallery, each)) for gallery in galleries for each in Modality
        ]
        if not any(isinstance(error, UnavailableError) for error in loads):
            self.ready.set()
        for gallery in galleries:
            self._attempt(partial(erasing.erase_expired, service, gallery, clock.now_ms()))
            if impostors.due(gallery):
                self._attempt(
                    partial(
                        impostors.measure, service, HOUSEKEEPING, gallery.name, impostors.MeasureRequest()
                    )
                )
        erasing.erase_abandoned(service)
        expiry.forget_expired(service.store)
        service.verify_failures.forget_drained()
        service.identify_failures.forget_drained()
        service.store.database.purge_journal(patience_s=0)

    def _load(self, gallery: Gallery, modality: Modality) -> None:
        # Asking for the size makes a cluster's shards catch up too.
        len(self._service.indexes.current(gallery, modality))
        if gallery.tag(modality) not in self._warm:
            gallery.engine(modality).warm()
            self._warm.add(gallery.tag(modality))

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._attempt(self.round)
            self._stopping.wait(PERIOD_S)

    def _attempt(self, chore: Callable[[], object]) -> Exception | None:
        try:
            chore()
        except BiokeepError as error:
            if str(error) not in self._complaints:
                self._complaints.add(str(error))
                _log.warning(str(error), extra={"fields": {"code": error.code}})
            return error
        except Exception as error:
            _log.exception("housekeeping failed")
            return error
        return None
