"""Reads the fenced blocks of a page, each with the marks in the comments just above it."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

MARKS = ("not run", "given", "file", "output of")
COMMENT = r"<!--((?:(?!-->).)*)-->"
BLOCK = re.compile(rf"^(?P<comments>(?: *{COMMENT}\s*\n)*) *(?P<fence>```+)(?P<language>[^\n]*)\n"
                   r"(?P<text>.*?)^ *(?P=fence) *$", re.MULTILINE | re.DOTALL)


class Wrong(Exception):
    """What a page has wrong, beginning with its place."""


@dataclass
class Block:
    page: Path
    line: int
    language: str
    text: str
    marks: dict[str, str]

    def wrong(self, what: str) -> Wrong:
        return Wrong(f"{self.page}:{self.line}: {what}")


def read_blocks(page: Path) -> list[Block]:
    whole = page.read_text(encoding="utf-8")
    blocks = []
    for found in BLOCK.finditer(whole):
        line = whole.count("\n", 0, found.start("fence")) + 1
        block = Block(page, line, found["language"].strip(), textwrap.dedent(found["text"]), {})
        for comment in re.findall(COMMENT, found["comments"], re.DOTALL):
            mark, _, value = (part.strip() for part in comment.partition(":"))
            if mark not in MARKS or not value:
                raise block.wrong(f"expected one of {MARKS}, a colon and some words, and not <!--{comment}-->")
            block.marks[mark] = value
        blocks.append(block)
    return blocks
