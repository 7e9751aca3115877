"""The `biokeep` command. A subcommand is imported only when it runs, so that light ones start quickly."""

import atexit
import gc
import importlib
from typing import Any

import click

from biokeep.errors import BiokeepError
from biorecords.errors import RecordError

_SUMMARIES = {
    "apikey": "Create, list and revoke API keys.",
    "audit": "Verify, read and age out the audit log.",
    "backup": "Write a sealed copy of the database.",
    "cluster": "Run the scheduler and workers that hold a large gallery's index.",
    "db": "Upgrade, downgrade and check the database schema.",
    "demo": "Show the main job on a temporary installation.",
    "evaluate": "Measure an engine's error rates on a labelled folder.",
    "gallery": "Import, export, deduplicate, prune and re-extract galleries.",
    "keys": "Rotate, export and import the master key.",
    "models": "List and install face models.",
    "record": "Inspect, validate, convert and draw standard records.",
    "restore": "Load a backup.",
    "serve": "Run the REST service.",
    "watch": "Watch a camera, and ask a door for decisions.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _SUMMARIES:
            return None
        # Collecting garbage during imports and at the exit only slows a short command.
        atexit.register(gc.freeze)
        gc.disable()
        try:
            command: click.Command = getattr(importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name)
        finally:
            gc.enable()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_SUMMARIES.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (BiokeepError, RecordError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_LazyGroup)
@click.version_option(package_name="biokeep")
def main() -> None:
    """Face and fingerprint recognition over an encrypted store."""
