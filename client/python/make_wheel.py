"""Makes a manylinux wheel, which also carries the libraries that Collizone's need, and their licences.

It runs on Debian, whose packages say what those are, and needs auditwheel 6.5 or later."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COMPILED_IN = ["librandom123-dev"]
COMMON_LICENCES = Path("/usr/share/common-licenses")


def run(*command: object, environment: dict[str, str] | None = None) -> None:
    subprocess.run(list(map(str, command)), env=environment, check=True)


def only(folder: Path, pattern: str) -> Path:
    [found] = folder.glob(pattern)
    return found


def add_notices(metadata: Path, libraries: Path) -> None:
    """Each package's copyright file, and the full licences that those refer to."""
    bill = json.loads((metadata / "sboms/auditwheel.cdx.json").read_text(encoding="utf-8"))
    packages = [part["name"] for part in bill["components"] if part["purl"].startswith("pkg:deb/")]
    if len(packages) != len(list(libraries.iterdir())):
        sys.exit(f"Only {', '.join(packages)} are from Debian packages, so the other libraries' licences are unknown.")
    folder = metadata / "licenses"
    folder.mkdir(exist_ok=True)
    for package in packages + COMPILED_IN:
        notice = Path("/usr/share/doc", package, "copyright").read_text(encoding="utf-8")
        (folder / f"{package}.txt").write_text(notice, encoding="utf-8")
        for licence in re.findall(rf"{COMMON_LICENCES}/([\w.-]*\w)", notice):
            shutil.copyfile(COMMON_LICENCES / licence, folder / licence)


def make(build: Path | None, auditwheel: Path, output: Path, scratch: Path) -> None:
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-index", "--no-build-isolation",
        "--wheel-dir", scratch / "plain", Path(__file__).resolve().parent,
        environment=os.environ | {"COLLIZONE_BUILD_DIR": str(build.resolve()) if build else ""})
    # It looks on the PATH for patchelf, which is installed beside it.
    run(auditwheel, "repair", "--zip-compression-level", 0, "--wheel-dir", scratch, only(scratch, "plain/*.whl"),
        environment=os.environ | {"PATH": f"{auditwheel.parent}:{os.environ['PATH']}"})
    run(sys.executable, "-m", "wheel", "unpack", "--dest", scratch / "open", only(scratch, "*.whl"))
    contents = only(scratch, "open/*")
    add_notices(only(contents, "*.dist-info"), contents / "collizone.libs")
    output.mkdir(parents=True, exist_ok=True)
    run(sys.executable, "-m", "wheel", "pack", "--dest-dir", output, contents)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder for the wheel")
    parser.add_argument("--build", type=Path, metavar="FOLDER", help="take the package from this finished build")
    parser.add_argument("--auditwheel", default="auditwheel", metavar="PROGRAM", help="if it is not on the PATH")
    options = parser.parse_args()
    auditwheel = shutil.which(options.auditwheel)
    if not auditwheel:
        sys.exit(f"There is no program {options.auditwheel}: PyPI and conda-forge have auditwheel and patchelf.")
    with tempfile.TemporaryDirectory(prefix="collizone-wheel-") as scratch:
        make(options.build, Path(auditwheel).absolute(), options.output, Path(scratch))


if __name__ == "__main__":
    try:
        main()
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(str(error))
