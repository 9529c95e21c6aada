"""Every exported function can be looked up in the manual, with its true arguments: reference.py LIBRARY..."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def read_all(*patterns):
    return "\n".join(path.read_text(encoding="utf-8") for pattern in patterns for path in ROOT.glob(pattern))


def find_faults(exported, headers, manual):
    declared = {name: ", ".join(re.findall(r"(\w+)(?:\[\d*\])?\s*(?:,|$)", arguments.replace("(void", "(")[1:]))
                for name, arguments in re.findall(r"^CZ_API [^(]*\b(cz_\w+)(\([^)]*)\)", headers, re.MULTILINE)}
    named = set(re.findall(r"\bcz_\w+", manual))
    faults = [f"no page names {name}" for name in sorted(exported - named)]
    for row in re.findall(r"^\| `cz_\w+\(.*?\|", manual, re.MULTILINE):
        for name, arguments in re.findall(r"`(cz_\w+)\(([^)]*)\)`", row):
            if declared.get(name) != arguments:
                faults.append(f"{name}({arguments}) is declared with {declared.get(name)}")
    return faults


HEADER = "CZ_API int cz_a(void);\nCZ_API void cz_ab(int x,\n    char *y);\n"
assert find_faults({"cz_a", "cz_ab"}, HEADER, "| `cz_a()`, `cz_ab(x, y)` | |") == []
assert find_faults({"cz_a", "cz_ab"}, HEADER, "| `cz_ab(x)` | |") == [
    "no page names cz_a", "cz_ab(x) is declared with x, y"]

symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", *sys.argv[1:]], text=True)
functions = set(re.findall(r" T (\w+)", symbols))
found = find_faults(functions, read_all("client/include/collizone/*.h"), read_all("README.md", "docs/*.md"))
print(*found, f"{len(functions)} functions, {len(found)} faults", sep="\n")
sys.exit(0 if functions and not found else 1)
