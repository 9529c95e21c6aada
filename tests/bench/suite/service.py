"""A service in processes of its own, on loopback TCP."""

import os
import re
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

PATIENCE_SECONDS = 30


@dataclass
class Daemon:
    process: subprocess.Popen[bytes]
    log: Path

    def await_log(self, pattern: str) -> re.Match[str]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := re.search(pattern, said := self.log.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise OSError(f"a process of the service did not log {pattern!r}: {said}")
            time.sleep(0.01)
        return found

    def memory(self, key: str) -> int:
        """In bytes. VmRSS is what is resident now, and VmHWM its peak."""
        found = re.search(rf"{key}:\s*(\d+) kB", Path(f"/proc/{self.process.pid}/status").read_text())
        if not found:
            raise OSError(f"process {self.process.pid} has ended")
        return 1024 * int(found[1])

    def spooled(self) -> int:
        """The bytes in its temporary files."""
        maps = Path(f"/proc/{self.process.pid}/maps").read_text()
        spans = re.findall(r"^(\w+)-(\w+) .*/collizone-\w+ \(deleted\)$", maps, re.MULTILINE)
        return sum(int(end, 16) - int(start, 16) for start, end in spans)


@dataclass
class Service:
    url: str
    http: str
    coordinator: Daemon
    workers: dict[int, Daemon]  # by the id that each joined with

    def metrics(self) -> dict[str, float]:
        """By name and labels, as the page writes them."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self.http}/metrics", timeout=PATIENCE_SECONDS) as page:
            samples = [line.rsplit(" ", 1) for line in page.read().decode().splitlines() if line[0] != "#"]
        return {name: float(value) for name, value in samples}


def clean_environment() -> dict[str, str]:
    """The user's own settings, such as a port, must not reach the service."""
    return {name: value for name, value in os.environ.items() if not name.startswith("COLLIZONE_")}


@contextmanager
def running(*command: object, settings: dict[str, str] | None = None) -> Iterator[Daemon]:
    with tempfile.NamedTemporaryFile() as log:
        environment = clean_environment() | {"COLLIZONE_DRAIN_TIMEOUT": "0"} | (settings or {})
        process = subprocess.Popen(list(map(str, command)), stderr=log, env=environment)
        try:
            yield Daemon(process, Path(log.name))
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE_SECONDS)
            finally:
                process.kill()


@contextmanager
def service(command: Path, *options: object, own: int = 0, apart: int = 0) -> Iterator[Service]:
    """With `own` workers in the coordinator's process, and `apart` processes of one worker each."""
    with ExitStack() as stack:
        serve = ["serve", "--listen", "tcp://127.0.0.1:0", "--http", 0, "--workers", own, *options]
        coordinator = stack.enter_context(running(command, *serve))
        url = coordinator.await_log(r"listening on (tcp://\S+)\s")[1]
        workers = {}
        for _ in range(apart):
            worker = stack.enter_context(running(command, "worker", "--join", url, "--workers", 1))
            workers[int(worker.await_log(r"as worker (\d+)\s")[1])] = worker
        yield Service(url, coordinator.await_log(r"serving (http://[\d.:]+)")[1], coordinator, workers)
