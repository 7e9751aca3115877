"""What `eigenfaces` and `geometric` learn. A basis is made of people's faces, so it is sealed."""

from biokeep.engine import EngineUnavailableError, classical
from biokeep.store import files
from biokeep.store.errors import DamagedDataError
from biokeep.store.store import Store

# Engines belong to the process and know no keys, so they ask the stores that are open.
_unlocked: list[Store] = []


def unlock(store: Store) -> None:
    """Until `lock`, engines can open the bases that this store has sealed. Other stores are unaffected."""
    _unlocked.append(store)
    classical.unseal = _unseal


def lock(store: Store) -> None:
    if store in _unlocked:
        _unlocked.remove(store)


def keep(store: Store, name: str, basis: bytes) -> None:
    path = classical.basis_file(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.writing(path) as file:
        file.write(store.keys.documents.seal(basis, _place(name)))


def damage(store: Store) -> list[str]:
    """One line for each basis that fails its check."""
    kept = {name: file for name in classical.LEARNERS if (file := classical.basis_file(name)).is_file()}
    return [_damaged(name) for name, file in kept.items() if _opened(store, name, file.read_bytes()) is None]


def _unseal(name: str, sealed: bytes) -> bytes:
    for store in _unlocked:
        if basis := _opened(store, name, sealed):
            return basis
    raise EngineUnavailableError("engine_unavailable", _damaged(name))


def _opened(store: Store, name: str, sealed: bytes) -> bytes | None:
    try:
        return store.keys.documents.open(sealed, _place(name))
    except DamagedDataError:
        return None


def _damaged(name: str) -> str:
    return f"the basis of {name} is damaged, or was sealed by another installation"


def _place(name: str) -> bytes:
    return f"basis of {name}".encode()
