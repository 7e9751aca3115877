"""`biokeep apikey`: the keys that callers of the API present."""

from datetime import UTC, datetime, timedelta

import click

from biokeep.cli import installation
from biokeep.cli.output import emit, json_option, table
from biokeep.gallery import credentials
from biokeep.gallery.callers import COMMAND_LINE, Role
from biokeep.gallery.values import request_of


@click.group()
def apikey() -> None:
    """Create, list and revoke API keys."""


@apikey.command()
@click.option("--role", required=True, type=click.Choice([role.value for role in Role]))
@click.option("--label", default="", help="What the key is for.")
@click.option("--gallery", "galleries", multiple=True, help="Limit the key to this gallery. Repeatable.")
@click.option("--door", help="The door that a device key belongs to.")
@click.option("--identify/--no-identify", default=True, help="Whether the key may search a whole gallery.")
@click.option("--days", type=click.IntRange(1, 36_500), help="Let the key expire after this many days.")
@json_option
def create(
    role: str,
    label: str,
    galleries: tuple[str, ...],
    door: str | None,
    identify: bool,
    days: int | None,
    as_json: bool,
) -> None:
    """Print a new key. Only its hash is stored."""
    expires_at = datetime.now(UTC) + timedelta(days) if days else None
    request = request_of(
        credentials.NewKey,
        role=role,
        label=label,
        galleries=galleries or None,
        door=door,
        identify=identify,
        expires_at=expires_at,
    )
    with installation.service(create=True) as service:
        issued = credentials.issue(service, COMMAND_LINE, request)
    emit(as_json, issued.model_dump(mode="json"), str(issued.key))


@apikey.command("list")
@json_option
def list_keys(as_json: bool) -> None:
    """Show every key's id and rights."""
    with installation.service() as service:
        listed = credentials.listing(service, COMMAND_LINE)
    rows = [
        (
            key.id,
            key.role,
            ",".join(key.galleries or ["all"]),
            key.door or "",
            "yes" if key.identify else "no",
            _state(key),
            key.label,
        )
        for key in listed.keys
    ]
    emit(
        as_json,
        listed.model_dump(mode="json"),
        table(("id", "role", "galleries", "door", "identify", "state", "label"), rows),
    )


@apikey.command()
@click.argument("key_id", metavar="ID")
@json_option
def revoke(key_id: str, as_json: bool) -> None:
    """Stop a key from working, at once. ID is the part between its underscores."""
    key_id = key_id.removeprefix("bk_").partition("_")[0]
    with installation.service() as service:
        credentials.revoke(service, COMMAND_LINE, key_id)
    emit(as_json, {"revoked": key_id}, f"Revoked {key_id}.")


def _state(key: credentials.KeyView) -> str:
    if key.revoked_at:
        return "revoked"
    if key.expires_at:
        return f"{'expires' if key.expires_at > datetime.now(UTC) else 'expired'} {key.expires_at.date()}"
    return "active"
