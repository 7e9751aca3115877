"""`biokeep restore`."""

from pathlib import Path

import click

from biokeep import clock, settings
from biokeep.cli import installation
from biokeep.cli.output import emit, json_option
from biokeep.gallery.callers import COMMAND_LINE
from biokeep.store.restore import restore as load_backup


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def restore(file: Path, as_json: bool) -> None:
    """Replace the database's content with a backup. Stop the service first.

    Later erasures, suspensions, legal holds and key revocations stay in force. On a new machine, first run
    `biokeep keys import RECOVERY_FILE`.
    """
    with installation.database() as database:
        restored = load_backup(
            database, installation.keyring(), settings.engines_folder(), COMMAND_LINE.actor, file
        )
    made_at = clock.to_datetime(restored.made_at).isoformat(timespec="seconds")
    text = f"Restored {restored.subjects} subjects as of {made_at}; {restored.kept_erased} stay erased."
    emit(as_json, vars(restored) | {"made_at": made_at}, text)
