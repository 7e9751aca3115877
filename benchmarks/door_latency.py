"""From a camera's request to the card read at libosdp's control panel, with and without dead outputs.

Wall time over loopback, against `biokeep serve`. Requests come at random moments of the panel's poll cycle.
"""

import io
import random
import socket
import time
from collections import defaultdict
from contextlib import ExitStack, closing

import numpy as np
from PIL import Image
from service_setup import add_strangers, arguments, site_with_gallery

from access.doorway import ADA_CARD, Doorway, unseen
from access.peers import Panel
from support.client import ok
from support.samples import photo


def camera_frame():
    frame, file = Image.new("RGB", (640, 480), "gray"), io.BytesIO()
    frame.paste(Image.open(io.BytesIO(photo("collins"))).resize((480, 480)), (80, 0))
    frame.save(file, "JPEG", quality=85)
    return file.getvalue()


def add_dead_outputs(door, stack):
    """A webhook and a broker that refuse connections, and one of each that accepts and never answers."""
    refusing = stack.enter_context(socket.socket())
    refusing.bind(("127.0.0.1", 0))
    silent = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=4096))
    names = []
    for how, end in {"refusing": refusing, "silent": silent}.items():
        address = f"127.0.0.1:{end.getsockname()[1]}"
        for kind, settings in {"webhook": {"url": f"http://{address}/"}, "mqtt": {"broker": address}}.items():
            names.append(door.output(f"{how}-{kind}", enabled=False, **{kind: settings})["name"])
    return names


def measure(api, rounds, each):
    door, frame, chance, times = Doorway(api), camera_frame(), random.Random(1), defaultdict(list)
    door.put("ada", cards=["118:1603"], groups=["staff"])
    period = {"days": ["mon", "tue", "wed", "thu", "fri", "sat", "sun"], "start": "00:00", "end": "24:00"}
    ok(api.put("/v1/galleries/g/schedules/open", json={"time_zone": "Europe/Berlin", "periods": [period]}))
    rules = [{"group": "staff", "schedule": "open"}]
    ok(api.post("/v1/doors", json={"name": "front", "gallery": "g", "policy": "face", "rules": rules}))
    camera = api.with_role("device", door="front")
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        key = door.output(osdp={"door": "front", "connect": f"127.0.0.1:{listener.getsockname()[1]}"})[
            "secret"
        ]
        panel = stack.enter_context(closing(Panel(listener.accept()[0], key)))
        dead = add_dead_outputs(door, stack)
        door.ready()
        for with_dead in [False, True, True, False] * rounds:
            for name in dead:
                ok(api.patch(f"/v1/outputs/{name}", json={"enabled": with_dead}))
            time.sleep(1)
            for _ in range(each):
                time.sleep(chance.uniform(0.1, 0.4))
                started = time.perf_counter()
                decision = ok(door.ask(camera, face=unseen(frame)))
                answered = time.perf_counter()
                read_at, card, _ = panel.reads.get(timeout=3)
                assert decision["granted"] and card == ADA_CARD
                times[with_dead].append((answered - started, read_at - started))
    return times


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument(
        "--rounds", type=int, default=5, help="of 40 requests with dead outputs, and 40 without"
    )
    options = parser.parse_args()
    with site_with_gallery(options) as site:
        add_strangers(site, options, range(options.size))
        with site.served() as api:
            for with_dead, pairs in measure(api, options.rounds, 20).items():
                print(f"{options.size:,} subjects, {'four' if with_dead else 'no'} dead outputs")
                for name, seconds in zip(("decision", "card read"), np.transpose(pairs), strict=True):
                    spread = np.percentile(1000 * seconds, [50, 95, 100])
                    print("  {:<9}  median {:.0f}, 95% {:.0f}, longest {:.0f} ms".format(name, *spread))
