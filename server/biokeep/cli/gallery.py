"""`biokeep gallery`: work on whole galleries."""

from typing import get_args

import click

from biokeep.cli import installation, transfer
from biokeep.cli.output import emit, json_option, progress, table
from biokeep.gallery import galleries, learned_templates
from biokeep.gallery.callers import COMMAND_LINE
from biokeep.gallery.policy import Pruning
from biokeep.gallery.reextraction import Reextraction
from biokeep.gallery.values import request_of


@click.group()
def gallery() -> None:
    """Work on whole galleries."""


for _command in (transfer.import_files, transfer.export_files, transfer.dedup):
    gallery.add_command(_command)


@gallery.command("list")
@json_option
def list_galleries(as_json: bool) -> None:
    """Show each gallery's size and engines."""
    with installation.service() as service:
        listed = galleries.listing(service, COMMAND_LINE)
    rows = [(each.name, each.subjects, each.face_engine, each.finger_engine) for each in listed.galleries]
    notices = [notice for each in listed.galleries for notice in each.notices]
    text = "\n".join([table(("name", "subjects", "face engine", "finger engine"), rows), *notices])
    emit(as_json, listed.model_dump(mode="json"), text)


@gallery.command()
@click.argument("name")
@click.option("--engine", required=True, help="The face or finger engine to move to, such as sface.")
@json_option
def reextract(name: str, engine: str, as_json: bool) -> None:
    """Move a gallery to another engine, from its kept samples, while the service keeps answering.

    Run it again to resume.
    """
    with installation.service() as service:
        work = Reextraction(service, COMMAND_LINE, name, engine)
        total = work.survey()
        for _ in progress(work.run(), "Extracting", total):
            pass
    text = f"Gallery {name} uses {engine}. Templates made: {work.made}."
    if work.lost:
        text += f" {len(work.lost)} samples could not be taken over; their subjects have others."
    emit(
        as_json,
        {"gallery": name, "engine": engine, "made": work.made, "not_converted": sorted(work.lost)},
        text,
    )


@gallery.command()
@click.argument("name")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@click.option("--subject")
@click.option("--pruning", type=click.Choice(get_args(Pruning)), help="Instead of the gallery's setting.")
@click.option("--max-templates", type=int, help="Instead of the gallery's setting.")
@json_option
def prune(name: str, as_json: bool, **chosen: object) -> None:
    """Erase the learned templates beyond max_templates. Enrolled ones always stay."""
    request = request_of(learned_templates.PruneRequest, **chosen)
    with installation.service() as service:
        pruned = learned_templates.prune(service, COMMAND_LINE, name, request)
    rows = [(subject, " ".join(map(str, ids))) for subject, ids in pruned.templates.items()]
    listed = table(("subject", "would go" if pruned.dry_run else "erased"), rows)
    emit(as_json, pruned.model_dump(), listed if rows else "There is nothing to prune.")
