"""Runs the WSQ codec in child processes, because a damaged file can crash or hang it.

Each picture gets a process of its own, forked from an idle one. The decoder takes missing coefficients from
uninitialised memory, which must not be what someone else's fingerprint left there.
"""

import atexit
import os
import pickle
import queue
import signal
import subprocess
import sys
from typing import Any, BinaryIO

_idle: "queue.SimpleQueue[subprocess.Popen[bytes]]" = queue.SimpleQueue()


def call(function: str, cpu_limit_s: float, *arguments: object) -> Any:
    """The result of the codec's `compress` or `decompress`, or None if it failed."""
    try:
        child = _idle.get_nowait()
    except queue.Empty:
        pipe = subprocess.PIPE
        child = subprocess.Popen(
            [sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
    assert child.stdin and child.stdout
    try:
        pickle.dump((function, cpu_limit_s, arguments), child.stdin)
        child.stdin.flush()
        result = pickle.load(child.stdout)
    except (EOFError, OSError, pickle.UnpicklingError):
        _stop(child)
        return None
    if sys.platform == "win32":
        _stop(child)
    else:
        _idle.put(child)
    return result


def _stop(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    child.communicate()


@atexit.register
def _stop_idle() -> None:
    while not _idle.empty():
        _stop(_idle.get())


def _serve() -> None:
    import _wsq

    # The codec prints to standard output, which would garble the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if sys.platform == "win32":
        _answer(_wsq, replies)
        return
    import resource

    # A core dump would hold the picture.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    while (job := os.fork()) and os.waitpid(job, 0)[1] == 0:
        pass
    if not job:
        _answer(_wsq, replies)
        os._exit(0)


def _answer(codec: Any, replies: BinaryIO) -> None:
    function, cpu_limit_s, arguments = pickle.load(sys.stdin.buffer)
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, cpu_limit_s)
    pickle.dump(getattr(codec, function)(*arguments), replies)
    replies.flush()


if __name__ == "__main__":
    _serve()
