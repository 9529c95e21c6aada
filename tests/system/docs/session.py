"""Turns a page's blocks into one shell session, runs it, and compares what it prints with what the page shows."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from shlex import quote

from blocks import Block

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
HANG_SECONDS = 240
OUTPUT_LANGUAGES = ("", "text")
CALL = re.compile(r"(?:^|[=|;&]\S* |sudo )collizone ([a-z]+)([^#|;&\n]*)", re.MULTILINE)
COMPILE = "cc -Wall -Wextra -Werror $(pkg-config --cflags collizone-scene)"
FRAGMENT_HEAD = """#include <collizone/collizone.h>
#include <collizone/scene.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
extern cz_service *service;
extern cz_world *world;
extern cz_report *report;
extern cz_error error;
void fragment(void)
{
"""


def matches(shown: str, printed: str) -> bool:
    """A line of three dots stands for any number of lines."""
    lines = [r"(?:.*\n)*" if line.strip() == "..." else re.escape(line.rstrip()) + " *\n"
             for line in shown.splitlines()]
    return re.fullmatch("".join(lines), printed) is not None


class Session:
    """The examples work in `folder`/work, which begins as a checkout's examples and the files that pages speak of."""

    def __init__(self, folder: Path, prefix: Path) -> None:
        self.folder, self.prefix = folder, prefix
        self.language = ""  # of the last block
        self.steps: list[tuple[Block, str]] = []
        self.shown: list[tuple[Block, int]] = []  # with the step that must print it
        shutil.copytree(HERE / "files", folder / "work")
        for name in ("config", "deploy", "proto", "client/examples"):
            shutil.copytree(ROOT / name, folder / "work" / name)

    def keep(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text, encoding="utf-8")
        return quote(str(self.folder / name))

    def add(self, block: Block) -> None:
        given = block.marks["given"] + "\n" if "given" in block.marks else ""
        follows_python, self.language = self.language == "python", block.language
        if "not run" in block.marks:
            if block.language == "sh":
                self.check_without_running(block)
        elif block.language == "python" or (follows_python and block.language in OUTPUT_LANGUAGES):
            pass  # The Python client's tests run these, and compare their output.
        elif block.language in OUTPUT_LANGUAGES or "output of" in block.marks:
            self.add_output(block)
        else:
            source = self.keep(f"{block.line}.{block.language}", given + block.text)
            saving = f"cp {source} {quote(block.marks['file'])}\n" if "file" in block.marks else ""
            self.steps.append((block, saving + self.command_for(block, given, source)))

    def command_for(self, block: Block, given: str, source: str) -> str:
        if block.language == "sh":
            return f"{{ :\n{given}}} >&2\n{block.text}"
        if block.language == "yaml":
            return f"collizone run - --steps 0 --workers 1 <{source}"
        if block.language == "c" and re.search(r"^int main\(", block.text, re.MULTILINE):
            return f"{COMPILE} {source} $(pkg-config --libs collizone-scene) -lm -o ../program\n../program"
        if block.language == "c":
            fragment = self.keep(f"{block.line}.c", f"{FRAGMENT_HEAD}{given}{block.text}}}\n")
            return f"{COMPILE} -Wno-unused -fsyntax-only {fragment}"
        if block.language == "json":
            try:
                for line in block.text.splitlines():
                    json.loads(line)
            except ValueError as fault:
                raise block.wrong(f"a line is not JSON: {fault}")
        elif "file" not in block.marks:
            raise block.wrong(f"nothing runs {block.language}; mark it <!-- not run: REASON -->")
        return ":"

    def add_output(self, block: Block) -> None:
        if "output of" in block.marks:
            self.steps.append((block, block.marks["output of"]))
        if not self.steps or "not run" in self.steps[-1][0].marks:
            raise block.wrong("this is the output of nothing that runs; mark it <!-- not run: REASON -->")
        self.shown.append((block, len(self.steps) - 1))

    def check_without_running(self, block: Block) -> None:
        """Its syntax, and that the commands and options that it names exist."""
        checks = [f"bash -n {self.keep(f'{block.line}.sh', block.text)}"]
        for command, rest in CALL.findall(block.text):
            checks.append(f"help=$(collizone {command} --help)")
            for option in re.findall(r" (--[a-z-]+)", rest):
                checks.append(f'grep -e " {option}[= ]" <<<"$help" || '
                              f'{{ echo "{command} has no {option}" >&2; false; }}')
        self.steps.append((block, "\n".join(checks)))

    def printed(self, step: int, stream: str) -> str:
        return (self.folder / f"{step}.{stream}").read_text(encoding="utf-8")

    def run(self) -> None:
        script = ["set -e -o pipefail"]
        for step, (_, command) in enumerate(self.steps):
            script += ["{", command, f"}} >{self.folder}/{step}.out 2>{self.folder}/{step}.err"]
        self.keep("script", "\n".join([*script, f": >{self.folder}/finished"]))
        done = subprocess.run([HERE / "sandbox", self.folder, self.prefix, "timeout", "--verbose", str(HANG_SECONDS),
                               "bash", "../script"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if not (self.folder / "finished").exists():
            step = len(list(self.folder.glob("*.err"))) - 1
            said = self.printed(step, "err") if step >= 0 else ""
            raise self.steps[max(step, 0)][0].wrong(f"it ended with status {done.returncode}:\n{said}{done.stderr}")
        for block, step in self.shown:
            if not matches(block.text, self.printed(step, "out")):
                raise block.wrong(f"the output is instead:\n{self.printed(step, 'out')}")
