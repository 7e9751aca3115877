"""Where an installation keeps its files."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    home = os.environ.get("BIOKEEP_HOME")
    return Path(home, "data") if home else platformdirs.user_data_path("biokeep") / "data"


def engines_folder() -> Path:
    """What the reference methods have fitted, with a folder for each."""
    return data_folder() / "engines"


def keys_folder() -> Path:
    home = os.environ.get("BIOKEEP_HOME")
    return Path(home, "keys") if home else platformdirs.user_config_path("biokeep") / "keys"


def models_folder() -> Path:
    named = os.environ.get("BIOKEEP_MODELS")
    return Path(named) if named else data_folder().parent / "models"


def database_url() -> str:
    # In a URL, these characters of a path would be read as an escape or a query.
    path = str(data_folder().absolute() / "biokeep.db").replace("%", "%25").replace("?", "%3F")
    return os.environ.get("BIOKEEP_DATABASE_URL") or f"sqlite:///{path}"
