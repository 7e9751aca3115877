"""Work that goes on beside the requests while the service runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from biokeep.gallery.service import Service


@contextmanager
def running(service: Service) -> Iterator[None]:
    yield
