"""Writes the cffi declarations of the public headers as a module: declare.py COMPILER INCLUDE_FOLDER OUTPUT."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import cffi  # type: ignore[import]


def preprocess(compiler: str, folder: Path, *options: str, tail: str = "") -> str:
    source = "".join(f'#include "{header}"\n' for header in sorted(folder.glob("collizone/*.h"))) + tail
    command = [compiler, "-E", "-std=c11", f"-I{folder}", "-D__attribute__(x)=", *options, "-"]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def declarations(compiler: str, folder: Path) -> str:
    """Without those of the system's headers, whose types cffi has built in."""
    pieces = re.split(r'^# \d+ "(.*)".*$', preprocess(compiler, folder), flags=re.MULTILINE)
    return "".join(text for path, text in zip(pieces[1::2], pieces[2::2]) if folder in Path(path).parents)


def macros(compiler: str, folder: Path) -> dict[str, int | float]:
    names = sorted(re.findall(r"^#define (CZ_(?!API\b)\w+) ", preprocess(compiler, folder, "-dM"), re.MULTILINE))
    expanded = preprocess(compiler, folder, "-P", tail="".join(f'"{name}" {name}\n' for name in names))
    return {
        name: ast.literal_eval(re.sub(r"[UL]+\b", "", number))
        for name, number in re.findall(r'^"(CZ_\w+)"\s+(.+)', expanded, re.MULTILINE)
    }


def main(compiler: str, folder: Path, output: Path) -> None:
    builder = cffi.FFI()
    builder.cdef(declarations(compiler, folder))
    builder.set_source(output.stem, None)
    numbers = macros(compiler, folder)
    builder.emit_python_code(str(output))
    with output.open("a", encoding="utf-8") as module:
        module.write(f"MACROS = {numbers!r}\n")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
