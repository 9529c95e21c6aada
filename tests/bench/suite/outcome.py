"""What a benchmark gives back. It is plain data, which goes to JSON and comes back."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Target:
    work: str
    goal: str
    reached: str
    met: bool | None  # None if it could not be measured


def at_least(work: str, goal: float, reached: float, unit: str) -> Target:
    """`unit` is a format with a place for the number."""
    return Target(work, "at least " + unit.format(f"{goal:,g}"), unit.format(figure(reached)), reached >= goal)


def at_most(work: str, goal: float, reached: float, unit: str) -> Target:
    return Target(work, "at most " + unit.format(f"{goal:,g}"), unit.format(figure(reached)), reached <= goal)


def figure(number: float) -> str:
    """To three digits, or to the unit."""
    decimals = sum(abs(number) < limit for limit in (100, 10, 1))
    return f"{number:,.{decimals}f}"


@dataclass
class Table:
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the rest hold numbers


@dataclass
class Bars:
    """Each group has its own scale, on which its longest bar fills the width."""

    title: str
    unit: str
    groups: dict[str, dict[str, float]]


@dataclass
class Lines:
    title: str
    x_label: str
    y_label: str
    xs: list[float]
    series: dict[str, list[float]]


@dataclass
class Outcome:
    targets: list[Target] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # paragraphs after the tables
    bars: Bars | None = None  # a benchmark has at most one plot
    lines: Lines | None = None
    failures: list[str] = field(default_factory=list)  # of its checks; a target that is missed is none
    runs: dict[str, Any] = field(default_factory=dict)  # as the programs printed them, for the JSON
    seconds: float = 0


def outcome_from_json(data: dict[str, Any]) -> Outcome:
    parts: dict[str, Any] = {
        "targets": [Target(**target) for target in data["targets"]],
        "tables": [Table(**table) for table in data["tables"]],
        "bars": data["bars"] and Bars(**data["bars"]),
        "lines": data["lines"] and Lines(**data["lines"]),
    }
    return Outcome(**(data | parts))
