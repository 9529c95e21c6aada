"""Says what the figures were measured on."""

import os
import platform
import re
from pathlib import Path


def first_match(pattern: str, text: str, otherwise: str) -> str:
    found = re.search(pattern, text, re.MULTILINE)
    return found[1] if found else otherwise


def describe_machine(build: Path) -> str:
    processor = first_match(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), platform.machine())
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    settings = "".join(path.read_text() for path in build.glob("CMakeFiles/*/CMakeCCompiler.cmake"))
    compiler = [first_match(f'CMAKE_C_COMPILER_{part} "(.+)"', settings, "unknown") for part in ("ID", "VERSION")]
    return f"{len(os.sched_getaffinity(0))} cores of {processor}, with {system} and {' C '.join(compiler)}"
