"""Cables and cloth from Python."""

import numpy as np
import pytest

import collizone as cz

LINE = np.linspace([0, 0, 1], [1, 0, 1], 11)


def add(world, shape, **more):
    return int(world.add_bodies(world.add_shape(shape), motions=cz.Motion.DYNAMIC, **more)[0])


def vertices_after(world, body, ticks):
    for _ in range(ticks):
        world.step()
    return world.read_bodies().vertices(body)


def test_a_rope_hangs_from_its_pins_until_they_let_go(world):
    rope = add(world, cz.Cable(LINE, 0.005, cz.Fabric(drag=8)))
    world.pin(rope, [0, 10], points=[[0, 0, 1], [0.8, 0, 1]])
    hanging = vertices_after(world, rope, 300)
    assert hanging[[0, 10]] == pytest.approx(np.array([[0, 0, 1], [0.8, 0, 1]]))
    assert hanging[5] == pytest.approx([0.4, 0, 1 - 0.265], abs=0.005)
    world.unpin(rope, 10)
    assert vertices_after(world, rope, 400)[10] == pytest.approx([0, 0, 0], abs=0.02)


def test_a_cloth_catches_a_ball_and_bears_its_weight(world):
    net = add(world, cz.Cloth.grid([1, 1], [7, 7], 0.01, cz.Fabric(drag=5, damping=0.1)), masses=1)
    world.pin(net, [0, 6, 42, 48])
    ball = add(world, cz.Sphere(0.1), masses=2, positions=[[0, 0, 0.15]])
    vertices_after(world, net, 500)
    report = world.step()
    assert (report.a.tolist(), report.b.tolist()) == ([net], [ball])
    assert abs(report.forces[0][2]) == pytest.approx(2 * 9.81, rel=0.02)


def test_notices_name_the_body_the_vertex_and_the_other(world):
    rope = add(world, cz.Cable(LINE, 0.005))
    wall = int(world.add_bodies(world.add_shape(cz.Box([0.05, 1, 1])), positions=[[0.7, 0, 1]])[0])
    report = world.step()
    assert (report.notice_ids.tolist(), report.notice_others.tolist()) == ([rope], [wall])
    assert report.notice_flags[0] == cz.Notice.CROSSED and report.notice_vertices[0] in (6, 7, 8)
    assert vertices_after(world, rope, 5) == pytest.approx(LINE)
    world.remove_bodies([wall])
    assert vertices_after(world, rope, 5)[0, 2] < 1 and not len(world.step().notice_ids)


def test_mistakes_are_refused_with_the_cause(world):
    with pytest.raises(cz.InvalidError, match="no length"):
        world.add_shape(cz.Cable([[0, 0, 0], [0, 0, 0]], 0.005))
    with pytest.raises(cz.Error, match="vertex 11"):
        world.pin(add(world, cz.Cable(LINE, 0.005)), 11)
