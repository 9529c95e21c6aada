"""What deploy/Dockerfile says of its image. Building it would take an engine."""

import json
import re

from .tools import ROOT

LAST_STAGE = (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", " ").split("\nFROM ")[-1]


def instruction(name: str) -> str:
    (found,) = re.findall(f"^{name} (.*)$", LAST_STAGE, re.MULTILINE)
    return str(found)


ENTRYPOINT: list[str] = json.loads(instruction("ENTRYPOINT"))
USER = instruction("USER")
