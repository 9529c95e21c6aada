"""Finds the programs that the checks need, and runs them."""

import os
import shutil
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[4]
BUILD = Path(os.environ["DEPLOY_BUILD"])
PATIENCE_SECONDS = 90


def attempt(*command: object, text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(list(map(str, command)), input=text, capture_output=True, text=True)


def output(*command: object, text: str = "") -> str:
    done = attempt(*command, text=text)
    assert done.returncode == 0, f"{' '.join(done.args)} gave {done.returncode}: {done.stderr}{done.stdout}"
    return done.stdout


def need(name: str) -> str:
    found = shutil.which(name)
    if not found:
        raise unittest.SkipTest(f"{name} is not installed")
    return found


def fetched(name: str) -> str:
    """Never from the PATH, since Debian's docker-compose and kubectl are too old."""
    found = shutil.which(name, path=Path(os.environ["DEPLOY_TOOLS"]) / "bin")
    if not found:
        raise unittest.SkipTest(f"{name} is missing; tests/system/deploy/run.py BUILD --fetch gets it")
    return found


def scratch_folder(case: type[unittest.TestCase]) -> Path:
    folder = tempfile.TemporaryDirectory(prefix="collizone-deploy-")
    case.addClassCleanup(folder.cleanup)
    return Path(folder.name)


def make_secrets(folder: Path, *names: str) -> None:
    need("openssl")
    output(ROOT / "deploy/make-secrets", folder, *names)


class Child:
    def __init__(self, process: subprocess.Popen[bytes], log: Path) -> None:
        self.process, self.log = process, log

    def await_that(self, holds: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds():
            running = self.process.poll() is None and time.monotonic() < deadline
            assert running, f"waited in vain for {what}: {self.log.read_text()[-2000:]}"
            time.sleep(0.1)


@contextmanager
def child(*command: object) -> Iterator[Child]:
    with tempfile.NamedTemporaryFile() as log:
        with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=log, stderr=log) as process:
            try:
                yield Child(process, Path(log.name))
            finally:
                process.kill()
