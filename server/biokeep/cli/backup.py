"""`biokeep backup`."""

from pathlib import Path

import click

from biokeep import settings
from biokeep.cli import installation
from biokeep.cli.output import emit, json_option
from biokeep.gallery.callers import COMMAND_LINE
from biokeep.store.backup import backup as write_backup


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@json_option
def backup(file: Path, as_json: bool) -> None:
    """Write a sealed, consistent copy of the data while the service runs. It holds no master key."""
    with installation.service() as service:
        header = write_backup(service.store, settings.engines_folder(), COMMAND_LINE.actor, file)
    size, version = file.stat().st_size, header.master_version
    text = f"Wrote {file} ({size:,} bytes). Restoring it needs master key {version}."
    emit(as_json, {"file": file, "bytes": size, "master_version": version}, text)
