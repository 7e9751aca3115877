"""`biokeep db`: the schema, and the soundness of what is stored."""

import click

from biokeep.cli import installation
from biokeep.cli.output import emit, json_option
from biokeep.gallery import bases
from biokeep.store import integrity, schema
from biokeep.store.database import Database


@click.group()
def db() -> None:
    """Upgrade, downgrade and check the database schema."""


@db.command()
@click.argument("revision", default="head")
@json_option
def upgrade(revision: str, as_json: bool) -> None:
    """Migrate up to REVISION, by default the newest. Stop the service first."""
    with installation.database() as database:
        database.create_file()
        if _current(database) != schema.head():
            with database.alone() as connection:
                schema.migrate(connection, revision)
        _report(database, as_json)


@db.command(context_settings={"ignore_unknown_options": True})
@click.argument("revision", default="-1")
@click.option("--yes", is_flag=True, help="Go on although stored data would be dropped.")
@json_option
def downgrade(revision: str, yes: bool, as_json: bool) -> None:
    """Migrate down to REVISION, by default one step. `base` drops everything."""
    with installation.database() as database:
        if _current(database) is not None:
            with database.alone() as connection:
                held = schema.rows_held(connection)
                schema.migrate(connection, revision, down=True)
                left = schema.rows_held(connection)
                lost = {name: rows for name, rows in held.items() if rows and name not in left}
                if lost and not yes:
                    listed = ", ".join(f"{rows} of {name}" for name, rows in lost.items())
                    raise click.ClickException(
                        f"this would drop stored rows ({listed}), so nothing was changed. "
                        "Make a backup, then repeat with --yes"
                    )
        _report(database, as_json)


@db.command()
@json_option
def current(as_json: bool) -> None:
    """Show the schema's revision."""
    with installation.database() as database:
        _report(database, as_json)


@db.command()
@click.option("--data", is_flag=True, help="Also open every ciphertext. This needs the master key.")
@json_option
def check(data: bool, as_json: bool) -> None:
    """Compare the database with what the migrations make. Exits with 1 if they differ."""
    with installation.database() as database:
        if database.missing:
            raise schema.no_installation()
        with database.reading() as connection:
            schema.require_current(connection)
            problems = schema.drift(connection)
    if data and not problems:
        with installation.service() as service, service.store.snapshot() as session:
            problems = integrity.damage(session) + bases.damage(service.store)
    sound = (
        f"The schema is as migration {schema.head()} made it{', and every ciphertext opens' if data else ''}."
    )
    emit(as_json, {"ok": not problems, "problems": problems}, "\n".join(problems) or sound)
    raise SystemExit(1 if problems else 0)


def _current(database: Database) -> str | None:
    if database.missing:
        return None
    with database.reading() as connection:
        return schema.current(connection)


def _report(database: Database, as_json: bool) -> None:
    revision, head = _current(database), schema.head()
    state = "up to date" if revision == head else f"this biokeep needs {head}"
    emit(as_json, {"current": revision, "head": head}, f"Schema {revision or 'none'}: {state}.")
