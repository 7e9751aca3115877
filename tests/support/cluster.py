"""A Dask cluster of processes on loopback."""

import subprocess
from contextlib import ExitStack, contextmanager


class Cluster:
    def __init__(self, site, stack):
        self._site, self._stack = site, stack
        assert site.key
        site.run("cluster", "certificate")
        self.scheduler = self._start("scheduler", "--port", 0)
        self.address = self.scheduler.stdout.readline().split()[-1]

    def add_workers(self, count):
        workers = [self._start("worker", self.address) for _ in range(count)]
        assert all(worker.stdout.readline().startswith("Listening") for worker in workers)
        return workers

    def _start(self, *arguments):
        log = self._stack.enter_context((self._site.home / "cluster.log").open("a"))
        process = self._stack.enter_context(
            self._site.spawn("cluster", *arguments, stdout=subprocess.PIPE, stderr=log)
        )
        self._stack.callback(process.kill)
        return process


@contextmanager
def cluster_of(site):
    """While it runs, the site's commands and served processes use it; `site.api()` does not."""
    with ExitStack() as stack:
        cluster = Cluster(site, stack)
        site.environment["BIOKEEP_CLUSTER"] = cluster.address
        stack.callback(site.environment.pop, "BIOKEEP_CLUSTER")
        yield cluster
