"""Outcomes as Markdown, and their places in docs/performance.md."""

import re
from pathlib import Path

from .outcome import Outcome, Table, Target
from .plots import draw

LISTED = 10  # failures, before the rest are only counted
TARGETS_HEADER = ["Benchmark", "Work", "Target", "Reached", "Met"]


def line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table(content: Table) -> str:
    rule = ["---"] * content.text_columns + ["--:"] * (len(content.header) - content.text_columns)
    return "\n\n".join(filter(None, [content.caption, "\n".join(map(line, (content.header, rule, *content.rows)))]))


def figures(outcome: Outcome) -> str:
    parts = [*map(table, outcome.tables), *outcome.notes]
    if outcome.failures:
        rest = [f"and {len(outcome.failures) - LISTED:,} more"] if len(outcome.failures) > LISTED else []
        parts += ["**FAILED:**", "\n".join(f"- {failure}" for failure in outcome.failures[:LISTED] + rest)]
    return "\n\n".join(parts)


def verdict(target: Target, outcome: Outcome) -> str:
    if outcome.failures:
        return "**a check failed**"
    return "not measured" if target.met is None else "yes" if target.met else "**no**"


def target_rows(label: str, outcome: Outcome) -> list[list[str]]:
    if outcome.failures and not outcome.targets:
        return [[label, "", "", "", "**failed**"]]
    return [[label, each.work, each.goal, each.reached, verdict(each, outcome)] for each in outcome.targets]


def targets(rows: list[list[str]]) -> str:
    return table(Table("", TARGETS_HEADER, rows, text_columns=len(TARGETS_HEADER)))


def find_block(text: str, name: str) -> re.Match[str]:
    found = re.search(f"<!-- begin {name} -->\n(.*?)<!-- end {name} -->", text, re.DOTALL)
    if not found:
        raise ValueError(f"the page lacks the comments <!-- begin {name} --> and <!-- end {name} -->")
    return found


def replace_block(text: str, name: str, content: str) -> str:
    start, end = find_block(text, name).span(1)
    return f"{text[:start]}\n{content}\n\n{text[end:]}"


def merge_targets(text: str, names: list[str], outcomes: dict[str, Outcome]) -> str:
    """The benchmarks that did not run keep the rows that they have."""
    old = [row[2:-2].split(" | ") for row in find_block(text, "targets")[1].splitlines()]
    rows = []
    for name in names:
        label = f"[{name}](#{name})"
        rows += target_rows(label, outcomes[name]) if name in outcomes else [row for row in old if row[0] == label]
    return replace_block(text, "targets", targets(rows))


def write_plots(folder: Path, outcomes: dict[str, Outcome]) -> None:
    folder.mkdir(exist_ok=True)
    for name, outcome in outcomes.items():
        if plot := outcome.bars or outcome.lines:
            (folder / f"{name}.svg").write_text(draw(plot), encoding="utf-8")


def write_docs(page: Path, names: list[str], outcomes: dict[str, Outcome], machine: str) -> None:
    """`names` has every benchmark, in the order of the table of targets."""
    text = merge_targets(page.read_text(encoding="utf-8"), names, outcomes)
    text = replace_block(text, "machine", f"Measured on {machine}.")
    for name, outcome in outcomes.items():
        plot = outcome.bars or outcome.lines
        image = f"\n\n![{plot.title}](plots/{name}.svg)" if plot else ""
        text = replace_block(text, name, figures(outcome) + image)
    write_plots(page.parent / "plots", outcomes)
    page.write_text(text, encoding="utf-8")
