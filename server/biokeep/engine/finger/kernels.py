"""Compiles the finger kernels, which call each other and share constants across files."""

import hashlib
from pathlib import Path

from biokeep.engine import runtime

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_EDITION = hashlib.sha256(_SOURCES).hexdigest()[:8]


def kernel(function: runtime.F) -> runtime.F:
    """numba notices changes only in a kernel's own file, and after an upgrade would run stale code that
    overruns its arrays. It names cache files after the function, so the name covers all the sources."""
    function.__qualname__ += f"_{_EDITION}"
    return runtime.kernel(function)
