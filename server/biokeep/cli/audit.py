"""`biokeep audit`: the audit log."""

import click

from biokeep import clock
from biokeep.cli import installation
from biokeep.cli.output import emit, json_option
from biokeep.gallery import history
from biokeep.gallery.callers import COMMAND_LINE
from biokeep.gallery.values import request_of
from biokeep.store import audit as log


@click.group()
def audit() -> None:
    """Verify, read and age out the audit log."""


@audit.command()
@click.option("--checkpoint", help="As an earlier run printed it. Shows whether the log was cut since.")
@json_option
def verify(checkpoint: str | None, as_json: bool) -> None:
    """Follow the chain from its first entry to its last. Exits with 1 if it is broken."""
    query = request_of(history.VerifyQuery, checkpoint=checkpoint and checkpoint.strip())
    with installation.service() as service:
        verdict = history.verify(service, COMMAND_LINE, query)
    intact = f"{verdict.entries} entries are intact. Keep this checkpoint elsewhere:\n{verdict.checkpoint}"
    emit(as_json, verdict.model_dump(), "\n".join(verdict.problems) or intact)
    raise SystemExit(0 if verdict.intact else 1)


@audit.command()
@click.option("--gallery")
@click.option("--subject", help="Needs --gallery.")
@click.option("--action", type=click.Choice([action.value for action in log.Action]), metavar="ACTION")
@click.option("--actor", help="An API key's id.")
@click.option("--since", help="A date or time, such as 2027-01-31 or 2027-01-31T08:00+01:00. UTC by default.")
@click.option("--until")
def export(**chosen: str | None) -> None:
    """Print entries as JSON, one a line."""
    wanted = request_of(history.Filter, **chosen)
    with installation.service() as service:
        for entry in history.export(service, COMMAND_LINE, wanted):
            click.echo(entry.model_dump_json())


@audit.command()
@click.option("--keep-days", required=True, type=click.IntRange(1, 36_500))
@json_option
def age(keep_days: int, as_json: bool) -> None:
    """Delete older entries. The rest of the chain still verifies."""
    with installation.service() as service:
        deleted = log.age(service.store, COMMAND_LINE.actor, clock.now_ms() - keep_days * clock.DAY_MS)
    emit(as_json, {"deleted": deleted}, f"Deleted {deleted} entries.")
