"""Start-up, memory and the median time of each operation over REST, as a gallery of faces grows."""

import itertools
import time

from service_setup import add_strangers, arguments, median_ms, resident_mb, site_with_gallery

from support.client import subject_path
from support.samples import minutiae_of, photo


def measure(site, size):
    face, record, added, erased = photo("collins"), minutiae_of(1, 1), itertools.count(), itertools.count()
    started = time.perf_counter()
    with site.served() as api:
        ready_s = time.perf_counter() - started
        operations = {
            "verify minutiae": lambda: api.verify("ada", record=record),
            "verify face": lambda: api.verify("ada", face=face),
            "identify face": lambda: api.identify(face=face),
            "enrol minutiae": lambda: api.enrol(f"new{next(added)}", record=record),
            "erase": lambda: api.delete(subject_path(f"new{next(erased)}")),
            "list 100": lambda: api.get("/v1/galleries/g/subjects"),
        }
        times = ", ".join(f"{name} {median_ms(request):.1f}" for name, request in operations.items())
        print(
            f"{size:>9,} subjects: ready in {ready_s:.1f} s, {resident_mb(api.process):.0f} MB; ms: {times}"
        )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 100_000, 1_000_000])
    options = parser.parse_args()
    with site_with_gallery(options) as site:
        for before, size in itertools.pairwise([0, *options.sizes]):
            add_strangers(site, options, range(before, size))
            measure(site, size)
