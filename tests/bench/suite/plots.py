"""Bars and lines as SVG."""

import math
from html import escape

from .outcome import Bars, Lines, figure

WIDTH = 720
MARGIN = 16
TITLE_HEIGHT = 40
ROW = 18
CHARACTER_WIDTH = 7  # a generous mean, at the size of the text
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"]  # from Okabe and Ito's, for colour-blind readers
GREY = "#9aa0a6"
GRID = "#e0e0e0"


def text(x: float, y: float, words: str, anchor: str = "start", bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{weight}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def page(title: str, height: float, parts: list[str]) -> str:
    """It has a background of its own, so that it can be read on a dark page."""
    size = f'width="{WIDTH}" height="{height:.0f}" viewBox="0 0 {WIDTH} {height:.0f}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    heading = [f"<title>{escape(title)}</title>", box(0, 0, WIDTH, height, "white"), text(MARGIN, 24, title, bold=True)]
    return "\n".join([opening, *heading, *parts, "</svg>\n"])


def draw_bars(plot: Bars) -> str:
    """The first bar of each group stands out."""
    names_at = 2 * MARGIN + CHARACTER_WIDTH * max(map(len, plot.groups))
    bars_at = names_at + CHARACTER_WIDTH * max(len(name) for bars in plot.groups.values() for name in bars)
    room = WIDTH - bars_at - 6 * MARGIN
    parts = []
    y = TITLE_HEIGHT
    for group, bars in plot.groups.items():
        parts.append(text(MARGIN, y + 12, group))
        for index, (name, value) in enumerate(bars.items()):
            length = room * value / max(bars.values())
            parts.append(text(bars_at - 6, y + 12, name, "end"))
            parts.append(box(bars_at, y + 1, length, ROW - 4, GREY if index else COLOURS[0]))
            parts.append(text(bars_at + length + 6, y + 12, f"{figure(value)} {plot.unit}"))
            y += ROW
        y += MARGIN
    scales = ", and each group has its own scale" if len(plot.groups) > 1 else ""
    return page(f"{plot.title}: shorter is faster{scales}", y, parts)


def round_steps(greatest: float) -> list[float]:
    """About five, from zero to just past the greatest."""
    power = 10.0 ** math.floor(math.log10(greatest / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if 5 * power * factor >= greatest)
    return [step * index for index in range(math.ceil(greatest / step) + 1)]


def draw_lines(plot: Lines) -> str:
    left, right, top, bottom = 64, WIDTH - 2 * MARGIN, TITLE_HEIGHT + 2 * ROW, 320
    x_steps = round_steps(max(*plot.xs, 1))
    y_steps = round_steps(max(y for ys in plot.series.values() for y in ys))

    def across(x: float) -> float:
        return left + (right - left) * x / x_steps[-1]

    def down(y: float) -> float:
        return bottom - (bottom - top) * y / y_steps[-1]

    parts = [text((left + right) / 2, bottom + 2 * ROW, plot.x_label, "middle")]
    parts += [text(across(x), bottom + ROW, f"{x:g}", "middle") for x in x_steps]
    for y in y_steps:
        parts.append(box(left, down(y), right - left, 1, GRID))
        parts.append(text(left - 6, down(y) + 4, f"{y:g} {plot.y_label}", "end"))
    legend_at: float = MARGIN
    for (name, ys), colour in zip(plot.series.items(), COLOURS):
        points = " ".join(f"{across(x):.1f},{down(y):.1f}" for x, y in zip(plot.xs, ys, strict=True))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [box(legend_at, TITLE_HEIGHT + 6, 14, 4, colour), text(legend_at + 18, TITLE_HEIGHT + 12, name)]
        legend_at += 2.5 * MARGIN + CHARACTER_WIDTH * len(name)
    return page(plot.title, bottom + 2 * ROW + MARGIN, parts)


def draw(plot: Bars | Lines) -> str:
    return draw_bars(plot) if isinstance(plot, Bars) else draw_lines(plot)
