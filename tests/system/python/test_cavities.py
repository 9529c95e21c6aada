"""Cavities and mobiles."""

import numpy as np
import pytest
from places import ROOT

import collizone as cz


@pytest.fixture(name="room")
def fixture_room(world):
    return int(world.add_bodies(world.add_shape(cz.Cavity.grid([3, 1, 1], [3, 1, 1])))[0])


def reached(world, body):
    bodies = world.read_bodies()
    row, vertices = bodies.rows(body), bodies.vertices(body)
    axis, cosine = bodies.orientations[row, :3], bodies.orientations[row, 3]
    return bodies.positions[row] + vertices + 2 * np.cross(axis, np.cross(axis, vertices) + cosine * vertices)


def test_a_cavity_comes_from_arrays_a_file_or_stock_and_back_from_a_world(world):
    corners = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]]
    listed = cz.Cavity(corners, [[0, 1, 2, 3], [1, 2, 3, 4]], obstacles=[1])
    assert listed == cz.Cavity(corners, np.array([[0, 1, 2, 3], [1, 2, 3, 4]]), [1])
    assert world.read_shapes(world.add_shape(listed))[0] == listed
    assert set(cz.Cavity.load(ROOT / "tests/fuzz/inputs/gmsh/msh41-bin").kinds) == {4, 5, 6, 8}
    assert cz.Cavity.tube([[0, 0, 0], [1, 0, 0]], 0.1, sectors=5, rings=2).kinds.tolist() == [6] * 5 + [8] * 5
    with pytest.raises(cz.InvalidError, match="cell 0, near .* is inverted"):
        cz.Cavity(corners, [[0, 2, 1, 3]])


def test_parts_of_a_cavity_may_lie_apart_within_each_others_bounds(world):
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
    both = cz.Cavity(np.vstack([corners, corners + 0.4]), [[0, 1, 2, 3], [4, 5, 6, 7]])
    specks = int(world.add_bodies(world.add_shape(cz.Cloud([[0.1] * 3, [0.5] * 3])))[0])
    world.enclose(specks, int(world.add_bodies(world.add_shape(both))[0]))
    world.deform(specks, [[0.5] * 3, [0.1] * 3])
    world.step()
    assert reached(world, specks) == pytest.approx(np.array([[1 / 3] * 3, [0.4] * 3]))


def test_each_carving_changes_where_a_particle_gets(world, room):
    speck = int(world.add_bodies(world.add_shape(cz.Cloud([[-1.2, 0.2, 0.1]])))[0])
    world.enclose(speck, room, reaction=cz.Reaction.STOP)

    def stops_at():
        world.deform(speck, [[5, 0.2, 0.1]])
        report = world.step()
        assert not report.refusals and report.bump_kinds.tolist() == [cz.BumpKind.VERTEX]
        assert reached(world, speck) == pytest.approx(report.bump_points, abs=1e-7)
        return report.bump_points[0, 0]

    world.cut_cells(room, [0, 1])
    world.fill_cells(room, 2)
    assert stops_at() == pytest.approx(-0.5)
    world.sew_cells(room, [[0, 1]])
    world.merge_cells(room, 0, 1)
    assert stops_at() == pytest.approx(0.5)
    world.split_cell(room, 2, [2, 7, 15, 10])
    world.clear_cells(room, 2)
    assert stops_at() == pytest.approx(1.2)
    assert world.step().toggled_cells.tolist() == [3]


def test_a_mobile_in_a_wall_is_refused_in_the_report(world, room):
    world.enclose(world.add_bodies(world.add_shape(cz.Cloud([[0, 0, 0], [0, 2, 0]]))), room)
    assert "vertex 1, at (0, 2, 0)" in str(world.step().refusals[0].error)


def test_a_mobile_that_another_cavity_refuses_stays_in_its_own(world, room):
    speck = int(world.add_bodies(world.add_shape(cz.Cloud([[0, 0, 0]])))[0])
    far = int(world.add_bodies(world.add_shape(cz.Cavity.grid([1, 1, 1], [1, 1, 1])), positions=[9, 0, 0])[0])
    world.enclose(speck, room)
    world.enclose(speck, far)
    world.deform(speck, [[5, 0, 0]])
    assert len(world.step().refusals) == 1
    assert reached(world, speck)[0] == pytest.approx([1.5, 0, 0])


@pytest.mark.parametrize("tracking", [cz.Tracking.EDGES, cz.Tracking.SWEEPS])
def test_an_edge_with_an_end_on_a_cut_keeps_to_that_side(world, tracking):
    """The cut is where x is 0 and y is negative. The other end comes round its rim, and exactly into its plane."""
    hall = int(world.add_bodies(world.add_shape(cz.Cavity.grid([2, 2, 1], [2, 2, 1])))[0])
    line = cz.Cable([[0.5, -0.5, 0], [0.5, 0.5, 0]], 0.01, cz.Fabric())
    wire = int(world.add_bodies(world.add_shape(line), motions=cz.Motion.KINEMATIC)[0])
    world.cut_cells(hall, [0, 1])
    world.enclose(wire, hall, tracking=tracking, reaction=cz.Reaction.STOP)
    for targets in ([[0, -0.5, 0], [0, 0.5, 0]], [[0, -0.5, 0], [-0.5, 0.4, 0]], [[0.5, -0.5, 0], [-0.9, 0.1, 0]]):
        world.deform(wire, targets)
        report = world.step()
        assert cz.BumpKind.SNAGGED not in report.bump_kinds
    assert cz.BumpKind.EDGE in report.bump_kinds
    first, second = reached(world, wire)
    assert first == pytest.approx([0.5, -0.5, 0])
    assert np.cross(first, second) == pytest.approx([0, 0, 0], abs=1e-7)


@pytest.mark.parametrize("mode", cz.MonitorMode)
def test_a_monitor_sees_where_a_cloud_has_got_to(world, room, mode):
    dust = int(world.add_bodies(world.add_shape(cz.Cloud([[0, 0, 0], [1, 0, 0.2]])))[0])
    sheet = cz.Mesh([[-3, -3, -0.6], [3, -3, -0.6], [0, 3, -0.6]], [[0, 1, 2]])
    monitor = world.add_monitor([dust, int(world.add_bodies(world.add_shape(sheet))[0])], 0.2, mode=mode)
    world.enclose(dust, room)
    assert len(world.step().gaps[monitor].distances) == 0
    world.deform(dust, [[0, 0, 0], [1, 0, -4]])
    assert [world.step() for _ in range(20)][-1].gaps[monitor].distances == pytest.approx([0.1], abs=1e-3)


def play(name, ticks):
    scene = cz.Scene(ROOT / f"config/scenes/{name}.yaml")
    kinds = set()
    assert scene.animates(1) and not scene.animates(2)
    with cz.Service() as service, service.create_world(scene=scene) as world:
        for tick in range(ticks or scene.steps):
            world.animate(scene, tick)
            report = world.step()
            assert not report.refusals
            kinds |= set(report.bump_kinds.tolist())
        return kinds, np.concatenate([reached(world, int(body)) for body in scene.bodies.ids[1:]])


def test_the_catheter_takes_the_left_branch_twice():
    kinds, vertices = play("catheter", 0)
    assert cz.BumpKind.SNAGGED not in kinds
    assert vertices[-1] == pytest.approx([0.114, 0.058, 0], abs=0.008)


@pytest.mark.parametrize("name, count, kind, radius", [
    ("column", 1000, cz.BumpKind.PUSHED, 1.9), ("soft-cubes", 1800, cz.BumpKind.EDGE, 3.95)])
def test_the_other_scenes_meet_their_walls(name, count, kind, radius):
    kinds, vertices = play(name, 80)
    assert kind in kinds and len(vertices) == count and np.linalg.norm(vertices, axis=1).max() < radius
