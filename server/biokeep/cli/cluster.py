"""`biokeep cluster`: the processes that share a large gallery's search."""

import asyncio
import importlib.util
import os
from collections.abc import Callable
from typing import Any

import click

from biokeep.cli.serve import forbid_core_dumps

# Dask always serves a status page. It has no password, so it stays on loopback.
_STATUS_PAGE = "127.0.0.1:0"


@click.group()
def cluster() -> None:
    """Run the scheduler and workers that hold a large gallery's index."""
    if importlib.util.find_spec("distributed") is None:
        raise click.ClickException("this needs biokeep's `cluster` extra")


@cluster.command()
def certificate() -> None:
    """Make the certificate that every member of the cluster needs."""
    from biokeep.gallery.cluster.security import create_certificate

    click.echo(
        f"Wrote {create_certificate()}. Copy it to the keys folder of each scheduler, worker and server."
    )


@cluster.command(context_settings={"show_default": True})
@click.option("--host", default="127.0.0.1")
@click.option("--port", default=8786, type=click.IntRange(0, 65535))
def scheduler(host: str, port: int) -> None:
    """Run Dask's scheduler. It needs no master key and no database."""
    from distributed import Scheduler

    from biokeep.gallery.cluster.security import security

    _run(
        lambda: Scheduler(
            host=host,
            port=port,
            protocol="tls",
            security=security("tls://"),
            dashboard=False,
            dashboard_address=_STATUS_PAGE,
        )
    )


@cluster.command(context_settings={"show_default": True})
@click.argument("address")
@click.option("--host", default="127.0.0.1", help="The address at which the scheduler reaches this worker.")
def worker(address: str, host: str) -> None:
    """Run a worker for the scheduler at ADDRESS. It needs the database's settings and the master key."""
    from distributed import Worker

    from biokeep.gallery.cluster import tasks
    from biokeep.gallery.cluster.security import security

    forbid_core_dumps()
    tasks.store()
    # Without a memory limit, Dask spills nothing to disk.
    _run(
        lambda: Worker(
            address,
            host=host,
            protocol="tls",
            security=security(address),
            nthreads=os.cpu_count(),
            memory_limit=0,
            dashboard_address=_STATUS_PAGE,
        )
    )


def _run(make: Callable[[], Any]) -> None:
    async def until_closed() -> None:
        async with make() as member:
            click.echo(f"Listening on {member.address}")
            await member.finished()

    asyncio.run(until_closed())
