"""How a row of the table is timed."""

import statistics
import subprocess
import time
from dataclasses import dataclass

from support.client import ok

BUDGET_S, MOST_RUNS = 0.6, 41


def duration(call):
    """The median wall time of as many runs as fit the budget. A quick call's first run does not count."""
    times = []
    while sum(times) < BUDGET_S and len(times) < MOST_RUNS:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    seconds = statistics.median(times[1:] or times)
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.2g}'):g} {unit}"


def row(feature, given, library=None, cli=None, rest=None, **peers):
    cells = [duration(call) if call else "" for call in (library, cli, rest)]
    peer = ", ".join(f"{name} {duration(call)}" for name, call in peers.items())
    print(line := f"| {' | '.join([feature, given, *cells, peer])} |", flush=True)
    return line


@dataclass
class Interfaces:
    site: object
    api: object
    service: object

    def cli(self, *command):
        with self.site.spawn(*command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            errors = process.stderr.read()
        assert process.returncode == 0, errors

    def form(self, path, **fields):
        return lambda: self.api.form(f"/v1/{path}", **fields).raise_for_status()

    def job(self, path, **fields):
        job = ok(self.api.form(f"/v1/galleries/{path}", **fields))
        while (job := ok(self.api.get(f"/v1/jobs/{job['id']}")))["state"] == "running":
            time.sleep(0.02)
        assert job["state"] == "done"
