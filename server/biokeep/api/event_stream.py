"""Events as they happen, as server-sent events. A stream holds a thread, so their number is capped."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import cast

from cheroot.workers.threadpool import WorkerThread
from flask import Response, request
from pydantic import ValidationError

from biokeep.access.events import Follower, StreamQuery
from biokeep.api import parsing
from biokeep.api.authentication import authenticate, credential
from biokeep.api.route import Route
from biokeep.errors import BiokeepError, UnavailableError
from biokeep.gallery.callers import Caller, Role
from biokeep.gallery.service import Service
from biokeep.gallery.values import invalid

# Half of the threads that the server has beyond those for admitted requests.
MAX_STREAMS = 16
# Only a write finds out that the reader has gone.
_HEARTBEAT_S = 1
MEDIA_TYPE = "text/event-stream"
ROUTE = Route("GET", "/v1/events/stream", Role.OPERATOR, Follower, "Follow decisions as they are made")


class EventStreams:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._places = threading.BoundedSemaphore(MAX_STREAMS)

    def open(self) -> Response:
        caller = authenticate(self._service, ROUTE.role)
        follower = Follower(self._service, caller, _query())
        if not self._places.acquire(blocking=False):
            raise UnavailableError("too_many_streams", f"a server carries {MAX_STREAMS} event streams")
        response = Response(self._lines(follower, credential(self._service)), mimetype=MEDIA_TYPE)
        response.headers["X-Accel-Buffering"] = "no"
        response.call_on_close(self._places.release)
        return response

    def _lines(self, follower: Follower, check_again: Callable[[], Caller]) -> Iterator[str]:
        """Ends when the server stops, the key is revoked or the database fails. The reader then resumes."""
        server = cast(WorkerThread, threading.current_thread()).server
        # A reader that is cut off before its first event still has a place to resume from.
        yield f"retry: 1000\nid: {follower.after}\n\n"
        beat_at = time.monotonic()
        with suppress(BiokeepError):
            while server.ready:
                after, events = follower.after, follower.poll()
                quiet = time.monotonic() - beat_at > _HEARTBEAT_S
                if quiet or follower.after != after:
                    check_again()
                    beat_at = time.monotonic()
                if quiet:
                    yield ":\n\n"
                for event in events:
                    yield f"id: {event.id}\nevent: {event.type}\ndata: {event.model_dump_json()}\n\n"


def _query() -> StreamQuery:
    query: StreamQuery = parsing.arguments(ROUTE, request, {})[0]
    if resumed := request.headers.get("Last-Event-ID"):
        try:
            query.after = StreamQuery.model_validate({"after": resumed}).after
        except ValidationError as error:
            raise invalid(error, "Last-Event-ID") from None
    return query
