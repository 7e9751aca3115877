"""What `eigenfaces` and `geometric` learn. A basis is made of people's faces, so it is sealed."""

from biokeep.engine import EngineUnavailableError, classical
from biokeep.store import files
from biokeep.store.errors import DamagedDataError
from biokeep.store.store import Store


def unlock(store: Store) -> None:
    """Let this process's engines open the bases that this store has sealed."""
    sealer = store.keys.documents

    def unseal(name: str, sealed: bytes) -> bytes:
        try:
            return sealer.open(sealed, _place(name))
        except DamagedDataError:
            raise EngineUnavailableError(
                "engine_unavailable",
                f"the basis of {name} is damaged, or was sealed by another installation",
            ) from None

    classical.unseal = unseal


def keep(store: Store, name: str, basis: bytes) -> None:
    path = classical.basis_file(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.writing(path) as file:
        file.write(store.keys.documents.seal(basis, _place(name)))


def _place(name: str) -> bytes:
    return f"basis of {name}".encode()
