"""The schema's version, and Alembic's migrations between versions.

Alembic takes a fifth of a second to import, which a command that only checks the version is spared.
"""

from functools import cache
from importlib.resources import files

import sqlalchemy as sa

from biokeep.store.errors import SetupError
from biokeep.store.tables import metadata

_MIGRATIONS = files("biokeep_migrations")
_VERSION = sa.table("alembic_version", sa.column("version_num"))
_MIGRATION_LOCK = int.from_bytes(b"biokeep")


@cache
def known() -> list[str]:
    """Every revision that this program has, oldest first. Each one's file is named after it."""
    scripts = (_MIGRATIONS / "versions").iterdir()
    return sorted(script.name.partition("_")[0] for script in scripts if script.name.endswith(".py"))


def head() -> str:
    return known()[-1]


def current(connection: sa.Connection) -> str | None:
    return connection.scalar(_VERSION.select()) if sa.inspect(connection).has_table(_VERSION.name) else None


def never_migrated(connection: sa.Connection) -> bool:
    return {_VERSION.name, *metadata.tables}.isdisjoint(sa.inspect(connection).get_table_names())


def require_known(revision: str | None, holder: str = "the database") -> None:
    if revision is not None and revision not in known():
        raise SetupError(
            "schema_ahead",
            f"{holder} has schema {revision}, made by a newer biokeep than this one ({head()}); upgrade "
            f"biokeep, or with the newer one run `biokeep db downgrade {head()}`",
        )


def no_installation() -> SetupError:
    return SetupError("no_installation", "there is no installation here yet; `biokeep serve` makes one")


def require_current(connection: sa.Connection) -> None:
    revision = current(connection)
    require_known(revision)
    if revision != head():
        raise SetupError(
            "schema_behind",
            f"the database has schema {revision or 'none'}, behind {head()}; run `biokeep db upgrade`",
        )


def migrate(connection: sa.Connection, target: str, *, down: bool = False) -> None:
    """Runs inside the caller's transaction, so a crash leaves the old schema whole."""
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    require_known(current(connection))
    try:
        (command.downgrade if down else command.upgrade)(config, target)
    except CommandError as error:
        raise SetupError("bad_revision", f"{error} (revisions: base, {', '.join(known())})") from None


def rows_held(connection: sa.Connection) -> dict[str, int]:
    count = sa.select(sa.func.count())
    names = sa.inspect(connection).get_table_names()
    return {name: connection.execute(count.select_from(sa.table(name))).scalar_one() for name in names}


def drift(connection: sa.Connection) -> list[str]:
    """How the database differs from what the migrations make."""
    from alembic.autogenerate import compare_metadata
    from alembic.runtime.migration import MigrationContext

    differences = compare_metadata(MigrationContext.configure(connection), metadata)
    flat = [item for entry in differences for item in (entry if isinstance(entry, list) else [entry])]
    return [_describe(*item) for item in flat]


def _describe(change: str, *parts: object) -> str:
    verb, _, thing = change.partition("_")
    names = [name for part in parts if isinstance(name := getattr(part, "name", part), str)]
    state = {"add": "missing", "remove": "unexpected"}.get(verb, "altered")
    return f"{state} {thing}: {'.'.join(names)}"
