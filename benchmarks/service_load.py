"""32 clients that enrol, verify, identify, read and erase: the statuses they get, and the server's memory."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from service_setup import add_strangers, arguments, resident_mb, site_with_gallery

from support.client import Client, subject_path
from support.samples import minutiae_of, photo, print_of

CLIENTS = 32
SAMPLES = [{"face": photo("collins")}, {"face": photo("hopper")}, {"finger": print_of(1)[:999]}]
SAMPLES += [{"finger": print_of(seed)} for seed in range(4)] + [
    {"record": minutiae_of(seed)} for seed in range(4)
]


def client(admin, number, deadline):
    chance, statuses, name = random.Random(number), Counter(), f"client{number}"
    with Client(admin.base_url, admin.key) as api:
        while time.monotonic() < deadline:
            sample = chance.choice(SAMPLES)
            answers = [api.enrol(name, **sample), api.verify(name, **sample), api.identify(**sample)]
            answers += [api.get(subject_path(name)), api.delete(subject_path(name))]
            statuses.update(answer.status_code for answer in answers)
    return statuses


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    with site_with_gallery(options) as site:
        add_strangers(site, options, range(1000))
        with site.served() as api, ThreadPoolExecutor(CLIENTS) as threads:
            deadline = time.monotonic() + 60 * options.minutes
            running = [threads.submit(client, api, number, deadline) for number in range(CLIENTS)]
            for tenth in range(1, 11):
                time.sleep(6 * options.minutes)
                assert api.process.poll() is None, site.log.read_text()[-20_000:]
                print(
                    f"{options.minutes * tenth / 10:4.1f} min: {resident_mb(api.process):.0f} MB", flush=True
                )
            print("statuses:", dict(sorted(sum((each.result() for each in running), Counter()).items())))
