"""`biokeep keys`: the master key."""

from dataclasses import asdict
from pathlib import Path

import click

from biokeep.cli import installation, passphrases
from biokeep.cli.output import emit, json_option, progress, table
from biokeep.gallery.callers import COMMAND_LINE
from biokeep.store import rotation
from biokeep.store.keyring import fingerprint, read_key_file, to_text
from biokeep.store.sealing import new_key

RECOVERY_VARIABLE = "BIOKEEP_RECOVERY_PASSPHRASE"


@click.group()
def keys() -> None:
    """Rotate, export and import the master key."""


@keys.command("list")
@json_option
def list_keys(as_json: bool) -> None:
    """Show each version of the master key, and how many subjects it wraps."""
    with installation.service() as service, service.store.read() as session:
        versions = [asdict(version) for version in rotation.versions(session)]
    emit(
        as_json,
        {"keys": versions},
        table(list(versions[0]), [list(version.values()) for version in versions]),
    )


@keys.command()
@json_option
def new(as_json: bool) -> None:
    """Print a random key for BIOKEEP_MASTER_KEY. Nothing is stored."""
    key = new_key()
    click.echo(f"Its fingerprint is {fingerprint(key)}.", err=True)
    emit(as_json, {"key": to_text(key), "fingerprint": fingerprint(key)}, to_text(key))


@keys.command()
@click.option("--to", metavar="FINGERPRINT", help="Use this key, which every server holds already.")
@json_option
def rotate(to: str | None, as_json: bool) -> None:
    """Rewrap every data key with a new master key, while the service runs. A stopped rotation resumes."""
    with installation.service() as service:
        with service.store.read() as session:
            current = rotation.versions(session)[-1].fingerprint
            resuming = to == current if to else rotation.left_to_rewrap(session) > 0
        if not resuming:
            rotation.activate(service.store, COMMAND_LINE.actor, to)
        with service.store.read() as session:
            total = rotation.left_to_rewrap(session)
        for _ in progress(
            (one for done in rotation.rewrap(service.store) for one in range(done)), "Rewrapping", total
        ):
            pass
        with service.store.read() as session:
            left, version = rotation.left_to_rewrap(session), rotation.versions(session)[-1].version
    if left:
        raise click.ClickException(
            f"{left} subjects are damaged and stay on an old key; see `biokeep db check --data`"
        )
    text = f"Key {version} is current, with {total} subjects rewrapped. Now run `biokeep keys export FILE`."
    emit(as_json, {"version": version, "rewrapped": total, "resumed": resuming}, text)


@keys.command()
@click.argument("version", type=click.IntRange(1, 1 << 31))
@json_option
def retire(version: int, as_json: bool) -> None:
    """Delete an old master key that the database no longer uses."""
    with installation.service() as service:
        retired = rotation.retire(service.store, COMMAND_LINE.actor, version)
    warning = (
        f"Backups made before the rotation need key {version}: only an earlier recovery file opens them now."
    )
    emit(
        as_json,
        {"retired": version, "fingerprint": retired, "warning": warning},
        f"Retired {retired}. {warning}",
    )


@keys.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@json_option
def export(file: Path, as_json: bool) -> None:
    """Write the master keys to a recovery file, wrapped by a passphrase.

    The passphrase is asked for, or taken from BIOKEEP_RECOVERY_PASSPHRASE.
    """
    if file.exists():
        raise click.ClickException(
            f"{file} exists, and may hold keys that old backups need; choose another name"
        )
    with installation.service() as service:
        passphrase = passphrases.new(RECOVERY_VARIABLE, "Passphrase for the recovery file")
        rotation.export(service.store, COMMAND_LINE.actor, file, passphrase)
    emit(as_json, {"file": file}, f"Wrote {file}. Keep it and its passphrase apart from the backups.")


@keys.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def import_keys(file: Path, as_json: bool) -> None:
    """Add the keys of a recovery file to this machine's. No key is replaced."""
    found, _ = read_key_file(
        file, lambda: passphrases.existing(RECOVERY_VARIABLE, "Passphrase of the recovery file")
    )
    keyring = installation.keyring()
    keyring.add(found)
    names = [fingerprint(key) for key in found]
    emit(as_json, {"fingerprints": names}, f"{keyring.path} now holds {', '.join(names)}.")


@keys.command()
@click.option("--remove", is_flag=True, help="Store the key file without a passphrase again.")
def protect(remove: bool) -> None:
    """Wrap the key file with a passphrase, which every start then needs: typed, or in BIOKEEP_PASSPHRASE."""
    keyring = installation.keyring()
    keyring.keys()
    keyring.protect(None if remove else passphrases.new(None, "New passphrase"))
    click.echo(f"{keyring.path} {'needs no' if remove else 'now needs its'} passphrase.")
