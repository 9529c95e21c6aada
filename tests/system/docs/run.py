"""Runs the examples of README.md and docs/*.md. "Examples in the manual" in docs/architecture.md has the rules."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from blocks import Wrong, read_blocks
from session import ROOT, Session

EXIT_SKIPPED = 77


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder")
    parser.add_argument("pages", type=Path, nargs="*", default=[ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])
    options = parser.parse_args()
    if subprocess.call(["unshare", "--map-root-user", "--net", "--mount", "--pid", "--fork", "true"]):
        print("skipped: making namespaces needs root")
        return EXIT_SKIPPED
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "prefix")
        subprocess.check_output(["cmake", "--install", options.build / "deploy", "--prefix", prefix])
        for page in options.pages:
            try:
                blocks = read_blocks(page)
                session = Session(Path(tempfile.mkdtemp(dir=scratch)), prefix)
                for block in blocks:
                    session.add(block)
                session.run()
                marked = sum("not run" in block.marks for block in blocks)
                print(f"{page}: {len(blocks)} blocks, {marked} marked as not run", flush=True)
            except Wrong as wrong:
                print(wrong, flush=True)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
