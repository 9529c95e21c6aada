#!/usr/bin/env python3
"""Plays a motion in a robot cell, and prints the first contact of each pair: check_cell.py SCENE MOTION"""

import sys

import collizone as cz

if len(sys.argv) != 3:
    sys.exit(__doc__)
try:
    scene = cz.Scene(sys.argv[1])
    names = {id: name or f"body {id}" for id, name in zip(scene.bodies.ids, scene.bodies.names)}
    touched = set()
    with cz.Service() as service, service.create_world(scene=scene) as world:
        for report in world.play(scene, sys.argv[2]):
            rows = report.overlapping
            for a, b, distance in zip(report.a[rows], report.b[rows], report.distances[rows]):
                if (a, b) not in touched:
                    touched.add((a, b))
                    print(f"tick {report.tick}: {names[a]} hits {names[b]}, {-1000 * distance:.3f} mm deep")
except cz.Error as error:
    sys.exit(error.message)
sys.exit(3 if touched else 0)
