"""Start-up, memory and the median time of each operation over REST, as a gallery of faces grows."""

import statistics
import time
from collections import defaultdict
from contextlib import ExitStack

from service_setup import add_strangers, arguments, resident_mb, site_with_gallery, timed_ms

from support.client import subject_path
from support.samples import minutiae_of, photo

STARTS, ROUNDS = 3, 101
FACE, RECORD = photo("collins"), minutiae_of(1, 1)


def seconds_to_start(site):
    started = time.perf_counter()
    with site.served():
        return time.perf_counter() - started


def one_of_each(api):
    operations = {
        "verify minutiae": lambda: api.verify("ada", record=RECORD),
        "identify face": lambda: api.identify(face=FACE),
        "enrol minutiae": lambda: api.enrol("new", record=RECORD),
        "erase": lambda: api.delete(subject_path("new")),
        "list 100": lambda: api.get("/v1/galleries/g/subjects"),
    }
    return {name: timed_ms(request) for name, request in operations.items()}


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 100_000, 1_000_000])
    options, servers, rounds = parser.parse_args(), {}, defaultdict(list)
    with ExitStack() as stack:
        for size in options.sizes:
            site = stack.enter_context(site_with_gallery(options))
            add_strangers(site, options, range(size))
            ready_s = statistics.median(seconds_to_start(site) for _ in range(STARTS))
            api = servers[size] = stack.enter_context(site.served())
            print(f"{size:>9,} subjects: ready in {ready_s:.1f} s, {resident_mb(api.process):.0f} MB")
        # The servers take turns, since a shared machine's speed drifts.
        for _ in range(ROUNDS):
            for size, api in servers.items():
                rounds[size].append(one_of_each(api))
    for size, times in rounds.items():
        medians = (f"{name} {statistics.median(each[name] for each in times):.1f}" for name in times[0])
        print(f"{size:>9,} subjects, ms: {', '.join(medians)}")
