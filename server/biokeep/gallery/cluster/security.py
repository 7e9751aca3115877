"""One certificate that the scheduler, the workers and the servers all hold, and demand of each other."""

from pathlib import Path

from distributed import Security

from biokeep import settings
from biokeep.store import files
from biokeep.store.errors import SetupError


def certificate_path() -> Path:
    return settings.keys_folder() / "cluster.pem"


def create_certificate() -> Path:
    path = certificate_path()
    if path.exists():
        raise SetupError("file_exists", f"{path} exists; remove it to make another")
    made = Security.temporary()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with files.writing(path) as file:
        file.write((made.tls_client_key + made.tls_client_cert).encode())
    return path


def security(address: str) -> Security:
    path = certificate_path()
    if not address.startswith("tls://"):
        raise SetupError("cluster_needs_tls", "the scheduler's address must start with tls://")
    if not path.exists():
        raise SetupError(
            "cluster_certificate_missing", f"{path} is missing; see `biokeep cluster certificate`"
        )
    held = {f"tls_{role}_cert": str(path) for role in ("client", "scheduler", "worker")}
    return Security(require_encryption=True, tls_ca_file=str(path), **held)
