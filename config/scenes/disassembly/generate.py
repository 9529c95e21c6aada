#!/usr/bin/env python3
"""Writes rotor.bpt and housing.bpt beside itself, in millimetres: a three-lobed screw and its ribbed housing.

Each is a ring of bicubic Bézier patches, from a uniform B-spline. Both have one lead, so the rotor screws out.
"""
import math
import pathlib
import random

LENGTH = 90
LEAD = 240
AROUND = 12

Point = list[float]
Curve = list[Point]
Band = list[Curve]  # four rings


def to_bezier(points: Curve, closed: bool) -> list[Curve]:
    """The four Bézier points of each span of a cubic B-spline."""
    def mix(*terms: tuple[float, Point]) -> Point:
        return [sum(weight * point[axis] for weight, point in terms) for axis in range(3)]
    ring = points + points[:3] if closed else points
    return [[mix((1 / 6, a), (4 / 6, b), (1 / 6, c)), mix((2 / 3, b), (1 / 3, c)), mix((1 / 3, b), (2 / 3, c)),
             mix((1 / 6, b), (4 / 6, c), (1 / 6, d))] for a, b, c, d in zip(ring, ring[1:], ring[2:], ring[3:])]


def ring(z: float, radii: list[float]) -> Curve:
    angles = [2 * math.pi * (i / AROUND + z / LEAD) for i in range(AROUND)]
    return [[radius * math.cos(angle), radius * math.sin(angle), z] for radius, angle in zip(radii, angles)]


def wall(spans: int, radius: float, lobe: float = 0, rib: float = 0, roughness: float = 0, seed: int = 0) -> list[Band]:
    """Rows of the rings of a Bézier net, from z = 0 to the length. No casting is true, so each point is off."""
    draw = random.Random(seed)

    def radius_at(k: int, i: int) -> float:
        return radius + (lobe, 0, -lobe, 0)[i % 4] + (rib, -rib)[k % 2] + draw.uniform(-1, 1) * roughness
    rings = [ring(LENGTH * (k - 1) / spans, [radius_at(k, i) for i in range(AROUND)])
             for k in range(spans + 3)]
    columns = [to_bezier([row[i] for row in rings], False) for i in range(AROUND)]
    return [[[column[span][k] for column in columns] for k in range(4)] for span in range(spans)]


def ruled(first: Curve, last: Curve) -> Band:
    return [[[a + (b - a) * k / 3 for a, b in zip(p, q)] for p, q in zip(first, last)] for k in range(4)]


def write(name: str, lobed: list[Band], plain: list[Band]) -> None:
    """Joins the two walls with flat ends."""
    downwards = [band[::-1] for band in plain[::-1]]
    bands = lobed + [ruled(lobed[-1][3], plain[-1][3])] + downwards + [ruled(plain[0][0], lobed[0][0])]
    lines = [str(len(bands) * AROUND)]
    for band in bands:
        rows = [to_bezier(row, True) for row in band]
        for i in range(AROUND):
            lines.append("3 3  " + "  ".join("%.3f %.3f %.3f" % tuple(point) for row in rows for point in row[i]))
    pathlib.Path(__file__).with_name(name).write_text("\n".join(lines) + "\n")


write("rotor.bpt", wall(8, 22, lobe=7, roughness=0.9, seed=1), wall(2, 12))
write("housing.bpt", wall(8, 27.2, lobe=4, rib=5, roughness=0.9, seed=2), wall(2, 60))
