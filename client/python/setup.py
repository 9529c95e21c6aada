"""Has CMake build the package with its libraries. COLLIZONE_BUILD_DIR names a folder where it already has."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Distribution, setup  # type: ignore[import]
from setuptools.command.build_py import build_py  # type: ignore[import]

ROOT = Path(__file__).resolve().parents[2]
[VERSION] = re.findall(r"project\(collizone VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text(encoding="utf-8"))
SCRATCH = tempfile.TemporaryDirectory(prefix="collizone-wheel-")


def cmake(*arguments: object) -> None:
    subprocess.run(["cmake", *map(str, arguments)], check=True)


def build_afresh() -> Path:
    folder = Path(SCRATCH.name, "cmake")
    cmake("-S", ROOT, "-B", folder, "-DCOLLIZONE_COMMAND=OFF", f"-DCOLLIZONE_PYTHON={sys.executable}")
    cmake("--build", folder, "--target", "collizone_python", "--parallel", len(os.sched_getaffinity(0)))
    return folder


class BuildWithCMake(build_py):  # type: ignore[misc]
    def run(self) -> None:
        if self.editable_mode:
            sys.exit("There is no editable install: build with CMake, and put its python folder on PYTHONPATH.")
        build = os.environ.get("COLLIZONE_BUILD_DIR") or build_afresh()
        cmake("--install", build, "--component", "python", "--prefix", self.build_lib, "--strip")
        # A wheel cannot hold links, so each library takes the place of the one to it.
        links = [path for path in Path(self.build_lib, "collizone").glob("*") if path.is_symlink()]
        if not links:
            sys.exit(f"{build} has no Python package: see what CMake says when it is configured.")
        for link in links:
            link.resolve().replace(link)


class WithLibraries(Distribution):  # type: ignore[misc]
    def has_ext_modules(self) -> bool:
        return True


class ForAnyPython(Distribution().get_command_class("bdist_wheel")):  # type: ignore[misc]
    def get_tag(self) -> tuple[str, str, str]:
        """The libraries are of one platform, but use nothing of Python's."""
        return "py3", "none", super().get_tag()[2]


with SCRATCH:
    setup(
        version=VERSION,
        long_description=(ROOT / "docs/python.md").read_text(encoding="utf-8"),
        long_description_content_type="text/markdown",
        distclass=WithLibraries,
        cmdclass={"build_py": BuildWithCMake, "bdist_wheel": ForAnyPython},
        options={"build": {"build_base": SCRATCH.name}, "egg_info": {"egg_base": SCRATCH.name}},
    )
