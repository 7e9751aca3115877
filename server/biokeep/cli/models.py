"""`biokeep models`: see which face engines are ready, and install more."""

from dataclasses import asdict
from pathlib import Path

import click

from biokeep.cli.output import emit, json_option, progress, table
from biokeep.engine.face import available, custom, expression_models, files
from biokeep.settings import models_folder


@click.group()
def models() -> None:
    """List and install face models."""


@models.command("list")
@json_option
def list_models(as_json: bool) -> None:
    """Show each face engine, and what it still needs."""
    _report(as_json)


@models.command()
@click.argument("path", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--name", help="Install PATH as your own ArcFace-style ONNX model, under this engine name.")
@json_option
def install(path: Path | None, name: str | None, as_json: bool) -> None:
    """Download sface's two files, or copy them and the expression models from the file or folder PATH."""
    if name is not None:
        if path is None:
            raise click.UsageError("--name needs PATH, the model's ONNX file or its folder.")
        custom.install(path, name)
        _report(as_json, name)
        return
    if path is None:
        missing = [file for file in files.SFACE_FILES if not file.find()]
        for file in progress(missing, "Downloading", len(missing)) if missing else ():
            files.download(file, models_folder())
    else:
        files.copy_from(path)
    _report(as_json, "sface", *files.EXPRESSION_FILES)


def _report(as_json: bool, *only: str) -> None:
    statuses = [status for status in (*available(), *expression_models()) if not only or status.name in only]
    rows = ((status.name, "ready" if status.ready else "not ready", status.detail) for status in statuses)
    document = {"folder": str(models_folder()), "models": [asdict(status) for status in statuses]}
    emit(as_json, document, f"{table(('name', 'state', 'detail'), rows)}\nModels folder: {models_folder()}")
