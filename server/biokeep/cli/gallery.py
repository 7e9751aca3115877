"""`biokeep gallery`: work on whole galleries."""

import click

from biokeep.cli import installation
from biokeep.cli.output import emit, json_option, progress, table
from biokeep.gallery import galleries
from biokeep.gallery.callers import COMMAND_LINE
from biokeep.gallery.reextraction import Reextraction


@click.group()
def gallery() -> None:
    """Work on whole galleries."""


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
    text = f"Gallery {name} uses {engine}; {work.made} templates were made."
    if work.lost:
        text += f" {len(work.lost)} samples could not be taken over; their subjects have others."
    emit(
        as_json,
        {"gallery": name, "engine": engine, "made": work.made, "not_converted": sorted(work.lost)},
        text,
    )
