"""Opening the installation that the environment names."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

import click

from biokeep import settings
from biokeep.gallery.service import Service
from biokeep.store.database import Database
from biokeep.store.errors import SetupError
from biokeep.store.keyring import Keyring
from biokeep.store.store import Store


def keyring() -> Keyring:
    def ask() -> str:
        return str(click.prompt("Passphrase of the master key", hide_input=True, err=True))

    return Keyring(settings.keys_folder(), ask if sys.stdin and sys.stdin.isatty() else None)


@contextmanager
def database(client_name: str = "biokeep") -> Iterator[Database]:
    with closing(Database(settings.database_url(), client_name)) as opened:
        yield opened


@contextmanager
def service(client_name: str = "biokeep", *, create: bool = False) -> Iterator[Service]:
    keys = keyring()
    had_key = keys.in_environment or keys.path.exists()
    with database(client_name) as opened, closing(_service(Store(opened, keys, create=create))) as running:
        if not had_key:
            click.echo(
                f"Made the master key {keys.path}. Nothing stored can be read without it: "
                "run `biokeep keys export FILE`, and keep that file elsewhere.",
                err=True,
            )
        # A full collection of all that is loaded by now takes 100 ms, perhaps under the write lock.
        gc.freeze()
        try:
            yield running
        finally:
            gc.unfreeze()


def _service(store: Store) -> Service:
    address, shards = os.environ.get("BIOKEEP_CLUSTER"), os.environ.get("BIOKEEP_CLUSTER_SHARDS", "4")
    if not address:
        return Service(store)
    if not (shards.isdecimal() and 1 <= int(shards) <= 256):
        raise SetupError("bad_shard_count", "BIOKEEP_CLUSTER_SHARDS must be a number from 1 to 256")
    try:
        from biokeep.gallery.cluster.client import ClusterIndexes
    except ImportError:
        raise SetupError("extra_missing", "BIOKEEP_CLUSTER needs biokeep's `cluster` extra") from None
    return Service(store, ClusterIndexes(store, address, int(shards)))
