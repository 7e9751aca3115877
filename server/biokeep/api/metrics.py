"""What Prometheus scrapes. Labels come from fixed sets, so none can name a subject."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from biokeep.api.admission import Admission
from biokeep.gallery.service import Service

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_BUCKETS_S = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self, service: Service, admission: Admission) -> None:
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        labels = ["method", "route"]
        self._requests = Counter(
            "biokeep_requests", "Requests answered.", [*labels, "status"], registry=registry
        )
        self._seconds = Histogram(
            "biokeep_request_seconds", "Time to answer.", labels, buckets=_BUCKETS_S, registry=registry
        )
        self._decisions = Counter(
            "biokeep_decisions", "Decisions made.", ["route", "match"], registry=registry
        )
        in_hand = Gauge("biokeep_requests_in_hand", "Requests admitted and not answered.", registry=registry)
        in_hand.set_function(lambda: admission.requests)
        indexed = Gauge("biokeep_indexed_templates", "Templates in memory.", registry=registry)
        indexed.set_function(service.indexes.templates)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

    def count_decision(self, route: str, *, match: bool) -> None:
        self._decisions.labels(route, "yes" if match else "no").inc()

    def text(self) -> bytes:
        return generate_latest(self._registry)
