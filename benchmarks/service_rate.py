"""Sustained requests a second, beside an empty route on the same server or the engine. Needs wrk."""

import base64
import json
import multiprocessing
import re
import statistics
import subprocess
from functools import partial

from flask import Flask
from service_setup import arguments, as_jpeg, engine_rate, site_with_gallery, small_portrait

from biokeep.api.admission import DEFAULT_QUEUE
from biokeep.api.server import Server
from support.samples import minutiae_of, photo, print_of

PATH = "/v1/galleries/g/verify"


def serve_nothing(urls):
    app = Flask("empty")
    app.add_url_rule(PATH, "empty", lambda: "", methods=["POST"])
    server = Server(app, "127.0.0.1", 0, DEFAULT_QUEUE)
    server.prepare()
    urls.put(server.url)
    server.serve()


def rate(url, site, seconds, **sample):
    body = json.dumps(
        {"subject": "ada"} | {name: base64.b64encode(data).decode() for name, data in sample.items()}
    )
    (site.home / "post.lua").write_text(f"wrk.method = 'POST'\nwrk.body = [[{body}]]")
    command = ["wrk", "-t1", "-c16", f"-d{seconds}s", "-s", site.home / "post.lua", f"{url}{PATH}"]
    command += ["-H", f"Authorization: Bearer {site.key}", "-H", "Content-Type: application/json"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report, report
    return float(re.search(r"Requests/sec:\s+(\S+)", report)[1])


def compare(label, ours, ceiling, rounds):
    """Takes turns, since a shared machine's speed drifts."""
    ours()
    pairs = [(ours(), ceiling()) for _ in range(rounds)]
    shares = sorted(mine / theirs for mine, theirs in pairs)
    mine, theirs = map(statistics.median, zip(*pairs, strict=True))
    spread = f"{shares[0]:.1%} to {shares[-1]:.1%}"
    print(
        f"{label}: {mine:.0f} a second, {statistics.median(shares):.1%} ({spread}) of {theirs:.0f}",
        flush=True,
    )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--seconds", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=9)
    options, processes = parser.parse_args(), multiprocessing.get_context("spawn")
    empty = processes.Process(target=serve_nothing, args=[urls := processes.Queue()], daemon=True)
    empty.start()
    with site_with_gallery(options) as site, site.served() as api:
        ours, nothing = (partial(rate, url, site, options.seconds) for url in (api.base_url, urls.get()))
        record = minutiae_of(1, 1)
        label = "minutiae, beside an empty route"
        compare(label, partial(ours, record=record), partial(nothing, record=record), options.rounds)
        for field, name, data in (
            ("face", options.engine, photo("collins")),
            ("face", options.engine, as_jpeg(small_portrait())),
            ("finger", "finger", print_of(1, 1)),
        ):
            alone = partial(engine_rate, name, [data] * 400)
            compare(
                f"{field} picture of {len(data) >> 10} KB, beside the engine",
                partial(ours, **{field: data}),
                alone,
                options.rounds,
            )
