"""The runner must catch each kind of mistake in a page, and pass a page without one: can_fail.py BUILD_DIR"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from run import EXIT_SKIPPED


def block(language, text, mark=""):
    return (f"<!-- {mark} -->\n" if mark else "") + f"```{language}\n{text}\n```\n\n"


FINE = block("sh", "echo one; echo two; echo three")
# Each page, and what the runner must say after its name.
PAGES = [
    (FINE + block("text", "one\n...") + block("python", "raise") + block("sh", "false", "not run: why"), ": 4 blocks"),
    (FINE + block("sh", "collizone run nowhere.yaml\ntrue") + FINE, ":5: it ended with status 2"),
    (block("sh", "false | cat"), ":1: it ended with status 1"),
    (block("sh", "exit 0") + FINE, ":1: it ended with status 0"),
    (block("sh", "test -w /etc"), ":1: it ended with status 1"),
    (FINE + block("", "one\nthree"), ":5: the output is instead"),
    (FINE + block("text", "one\ntwo"), ":5: the output is instead"),
    (block("json", "{}", "output of: echo []"), ":2: the output is instead"),
    (block("text", "one"), ":1: this is the output of nothing"),
    (block("yaml", "bodies: [{shape: {type: sphere, radios: 1}}]"), ":1: it ended with status 2"),
    (block("c", "cz_world_step(world, &error);"), ":1: it ended with status 1"),
    (block("c", "int main(void) { return 7; }"), ":1: it ended with status 7"),
    (block("json", '{"tick": 1,}'), ":1: a line is not JSON"),
    (block("shell", "true"), ":1: nothing runs shell"),
    (block("sh", "false", "not run:"), ":2: expected one of"),
    (block("sh", "collizone serve --listen x --wokers 2", "not run: why"),
     ":2: it ended with status 1:\nserve has no --wo"),
    ("1. In a list:\n\n   ```sh\n   false\n   ```\n", ":3: it ended with status 1"),
]

with tempfile.TemporaryDirectory() as folder:
    paths = [Path(folder, f"{number}.md") for number in range(len(PAGES))]
    for path, (text, _) in zip(paths, PAGES):
        path.write_text(text)
    done = subprocess.run([sys.executable, "-B", Path(__file__).with_name("run.py"), sys.argv[1], *paths],
                          stdout=subprocess.PIPE, text=True)
print(done.stdout)
if done.returncode == EXIT_SKIPPED:
    sys.exit(EXIT_SKIPPED)
assert done.returncode == 1
for path, (_, verdict) in zip(paths, PAGES):
    assert re.search("^" + re.escape(f"{path}{verdict}"), done.stdout, re.MULTILINE), f"{path} lacks {verdict}"
