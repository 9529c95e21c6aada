"""A service of one worker, in processes of its own on loopback TCP."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

PATIENCE_SECONDS = 30


@dataclass
class Service:
    url: str
    worker_pid: int


@contextmanager
def running(command: list[object], ready: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Gives the process's id, and the match of `ready` in its log once that has come."""
    # The user's own settings, such as a port, must not reach the service.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("COLLIZONE_")}
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(list(map(str, command)), stderr=log, env=environment)
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not (found := re.search(ready, said := Path(log.name).read_text())):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise OSError(f"collizone {command[1]} did not start: {said}")
                time.sleep(0.01)
            yield process.pid, found
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE_SECONDS)
            finally:
                process.kill()


@contextmanager
def service(command: Path, worker_apart: bool) -> Iterator[Service]:
    """The worker is either a process that joins, or a thread of the coordinator's."""
    with ExitStack() as stack:
        serve: list[object] = [command, "serve", "--listen", "tcp://127.0.0.1:0", "--workers", int(not worker_apart)]
        pid, found = stack.enter_context(running(serve, r"listening on (tcp://\S+)\s"))
        if worker_apart:
            pid, _ = stack.enter_context(running([command, "worker", "--join", found[1], "--workers", 1], "joined "))
        yield Service(found[1], pid)


def peak_resident_bytes(pid: int) -> int:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    if not found:
        raise OSError(f"process {pid} has ended")
    return 1024 * int(found[1])
