"""Two Franka Panda arms as their maker describes them, against poses and distances that were computed elsewhere."""

import json

import numpy as np
import pytest
from places import SHARED

import collizone as cz

CELL, PACKAGE = SHARED / "data/robot-cell", SHARED / "data/example-robot-data"
pytestmark = pytest.mark.skipif(not PACKAGE.is_dir() or not CELL.is_dir(), reason=f"there is no {PACKAGE}")


def read_lines(name):
    return [json.loads(line) for line in (CELL / name).read_text().splitlines()]


@pytest.fixture(scope="module")
def plain():
    return cz.Scene(CELL / "scene.yaml")


@pytest.fixture
def scene(tmp_path):
    files = {kind: str(PACKAGE / f"robots/panda_description/{kind}/panda.{kind}") for kind in ("urdf", "srdf")}
    files["packages"] = {PACKAGE.name: str(PACKAGE)}
    (tmp_path / "cell.yaml").write_text(json.dumps({
        "world": {"dt": 0.05, "margin": 0.02},
        "bodies": [{"name": name, "motion": "static", "position": position, "shape": {"type": "box", "size": size}}
                   for name, position, size in [("table", [0, 0, -0.026], [1.8, 1, 0.05]),
                                                ("crate", [0, 0.1, 0.125], [0.2, 0.3, 0.25])]],
        "robots": [{"name": "left", "position": [-0.45, 0, 0], **files},
                   {"name": "right", "position": [0.45, 0, 0], "orientation": [0, 0, 1, 0], **files}]}))
    return cz.Scene(tmp_path / "cell.yaml")


def checked_pairs(scene, ids):
    """Those of the bodies with these ids, by the plain scene's."""
    ignored = {frozenset(pair) for pair in scene.ignored.tolist()}
    moving = scene.bodies.motions != cz.Motion.STATIC
    return {(a, b) for a, row_a in ids.items() for b, row_b in ids.items()
            if a < b and (moving[row_a] or moving[row_b]) and frozenset((row_a, row_b)) not in ignored}


def test_the_links_have_the_recorded_poses_and_distances(service, plain, scene):
    names = dict(zip(plain.bodies.ids.tolist(), plain.bodies.names))
    rows = {body: scene.row(name.replace("-", "/panda_")) for body, name in names.items()}
    both = checked_pairs(scene, rows) & checked_pairs(plain, {body: plain.row(body) for body in rows})
    world = service.create_world("cell", margin=0.02)
    ids = world.add_scene(scene)
    plain_id = {int(ids[row]): body for body, row in rows.items()}
    playback, poses, found = world.play(scene, CELL / "joints.jsonl"), [], {}
    for tick in range(playback.ticks):
        playback.apply()
        poses.append(world.read_bodies())
        report = world.step()
        for a, b, distance in zip(report.a.tolist(), report.b.tolist(), report.distances):
            if (pair := (plain_id.get(a), plain_id.get(b))) in both and np.isfinite(distance):
                found[(tick, *pair)] = distance
    for line in read_lines("motion.jsonl"):
        bodies = poses[line["tick"]]
        row = bodies.rows(ids[rows[line["id"]]])
        turn = bodies.orientations[row].reshape(4)
        assert np.abs(bodies.positions[row] - line["position"]).max() < 1e-12
        assert np.abs(turn * np.sign(turn @ line["orientation"]) - line["orientation"]).max() < 1e-12
    expected = {(line["tick"], line["a"], line["b"]): line["distance"] for line in read_lines("expected.jsonl")
                if (line["a"], line["b"]) in both}
    assert len(expected) > 200 and found == pytest.approx(expected, abs=1e-9)


def test_paths_miss_no_contact_that_a_thousand_samples_of_each_find(world, scene):
    world.add_scene(scene)
    arms, model = ["left", "right"], scene.robots["left"]
    drawn = np.random.default_rng(1).uniform(np.tile(model.lower, 2), np.tile(model.upper, 2), (600, 16))
    free = drawn[world.check_configurations(arms, drawn).clear][:201]
    paths = world.check_paths(arms, free[:-1], free[1:])
    assert paths.converged.all() and 40 < paths.clear.sum() < 160
    assert np.abs(paths.distances[~paths.clear]).max() < 1e-8
    times = np.linspace(0, 1, 1001)
    for start, end, first in zip(free, free[1:], paths.times):
        clear = world.check_configurations(arms, start + np.outer(times, end - start)).clear
        assert clear[times < first].all()
