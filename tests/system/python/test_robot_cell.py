"""The example that checks a robot cell."""

import json
import subprocess
import sys

import pytest
from places import ROOT, SHARED

import collizone as cz

CELL = SHARED / "data/robot-cell"
EXAMPLE = ROOT / "client/examples/check_cell.py"


@pytest.mark.skipif(not CELL.is_dir(), reason=f"there is no {CELL}")
def test_each_first_contact_is_printed():
    bodies = cz.Scene(CELL / "scene.yaml").bodies
    names = dict(zip(bodies.ids.tolist(), bodies.names))
    first = {}
    for line in map(json.loads, (CELL / "expected.jsonl").read_text().splitlines()):
        if line["distance"] < 0:
            pair = f"{names[line['a']]} hits {names[line['b']]}"
            first.setdefault(pair, f"tick {line['tick']}: {pair}, {-1000 * line['distance']:.3f} mm deep")
    run = [sys.executable, EXAMPLE, CELL / "scene.yaml", CELL / "motion.jsonl"]
    done = subprocess.run(run, capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout.splitlines()) == (3, "", list(first.values()))
    assert len(EXAMPLE.read_text().splitlines()) < 30
