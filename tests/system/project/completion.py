"""Presses Tab in real shells, with the installed completion scripts: completion.py BUILD_DIR SHELL"""

import os
import pty
import re
import select
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXIT_SKIPPED = 77
HANG_SECONDS = 60

# What is typed before the Tab, and the arguments that the line then has. The folder holds scene.yaml and store/.
CASES = {
    'run --world "a b" sc': "run --world a b scene.yaml",
    "ru": "run",
    "help dr": "help drain",
    "--vers": "--version",
    "run sc": "run scene.yaml",
    "run scene.yaml --clea": "run scene.yaml --clearance",
    "run --connect tcp://host:7460 --json sc": "run --connect tcp://host:7460 --json scene.yaml",
    "run x --motion sc": "run x --motion scene.yaml",
    "run x --motion=sc": "run x --motion=scene.yaml",
    "run x --steps sc": "run x --steps sc",
    "run x sc": "run x sc",
    "serve --data s": "serve --data store",
    "world ex": "world export",
    "world export sc": "world export sc",
    "world export cell sc": "world export cell scene.yaml",
    "token --role=read n": "token --role=read new",
    "nonsense sc": "nonsense sc",
}

# Each shell finds the script by its place under the prefix.
STARTS = {
    "bash": (["--norc"], "source /usr/share/bash-completion/bash_completion"),
    "zsh": (["-f"], "fpath+=($XDG_DATA_DIRS/zsh/site-functions); autoload compinit; compinit -u -D"),
    "fish": ([], "set fish_autosuggestion_enabled 0"),
}


def read_until(terminal, pattern):
    seen = ""
    while not (found := re.search(pattern, seen)):
        assert select.select([terminal], [], [], HANG_SECONDS)[0], f"the shell hangs after {seen!r}"
        seen += os.read(terminal, 65536).decode(errors="replace")
    return found


def main(build, shell):
    if not shutil.which(shell):
        print(f"skipped: {shell} is not installed")
        return EXIT_SKIPPED
    with tempfile.TemporaryDirectory() as folder:
        prefix, work, shim = Path(folder, "prefix"), Path(folder, "work"), Path(folder, "shim")
        subprocess.run(["cmake", "--install", f"{build}/deploy", "--prefix", prefix], check=True, capture_output=True)
        (work / "store").mkdir(parents=True)
        (work / "scene.yaml").touch()
        # fish would otherwise start to make completions from all of the system's manual pages.
        Path(folder, ".local/share/fish/generated_completions").mkdir(parents=True)
        # It completes by the real command, but shows a finished line and does not run it.
        shim.mkdir()
        (shim / "collizone").write_text(
            f'#!/bin/sh\n[ "$1" != --complete ] || exec {prefix}/bin/collizone "$@"\necho "GOT<$*>"\n')
        (shim / "collizone").chmod(0o755)
        environment = {"PATH": f"{shim}:{os.environ['PATH']}", "HOME": folder, "TERM": "xterm", "LANG": "C.UTF-8",
                       "XDG_DATA_DIRS": f"{prefix}/share"}
        options, start = STARTS[shell]
        pid, terminal = pty.fork()
        if pid == 0:
            os.chdir(work)
            os.execvpe(shell, [shell, *options], environment)
        os.write(terminal, f"{start}\n".encode())
        got = {}
        for typed in CASES:
            os.write(terminal, f"collizone {typed}\t\n".encode())
            got[typed] = read_until(terminal, r"GOT<(.*)>")[1].rstrip("/")
        os.close(terminal)
        os.waitpid(pid, 0)
    wrong = {typed: line for typed, line in got.items() if line != CASES[typed]}
    print(f"{len(got)} lines completed; wrong: {wrong}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
