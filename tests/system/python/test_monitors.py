"""Clearance monitors, and clouds and patches as shapes."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from places import COMMAND, SCENES
from suite.service import running

import collizone as cz

DISASSEMBLY = SCENES / "disassembly.yaml"
FLOOR = cz.Mesh([[-4, -4, 0], [4, -4, 0], [4, 4, 0], [-4, 4, 0]], [[0, 1, 2], [0, 2, 3]])

# The bowl z = x^2 + y^2 over [-1, 1] by [-1, 1], exactly.
SQUARES = {-1: 1, 0: -1, 1: 1}
BOWL = cz.Patches([[[[x, y, SQUARES[x] + SQUARES[y]] for y in SQUARES] for x in SQUARES]])


def fangs(first, second):
    """Two triangles that point down, with their tips at these heights."""
    return [[x + dx, 0.5, z] for x, tip in ((-1, first), (1, second)) for dx, z in ((0, tip), (-0.2, 1), (0.2, 1))]


def add(world, shape, position=(0, 0, 0)):
    return int(world.add_bodies(world.add_shape(shape), positions=[position])[0])


@pytest.fixture
def jaw(world):
    return add(world, FLOOR), add(world, cz.Mesh(fangs(0.1, 0.2), [[0, 1, 2], [3, 4, 5]]))


@pytest.mark.parametrize("mode", cz.MonitorMode)
def test_each_mode_lists_the_gaps_and_follows_vertices(world, jaw, mode):
    monitor = world.add_monitor(jaw, 0.3, name="Zähne", mode=mode)
    assert world.read_monitor(monitor).tick is None
    gaps = world.step().gaps[monitor]
    assert (gaps.name, gaps.tick, gaps.limit, gaps.complete) == ("Zähne", 0, 0.3, mode == cz.MonitorMode.EXACT)
    assert_allclose(gaps.distances, [0.1, 0.2])
    assert_allclose(gaps.points, [[[-1, 0.5, 0], [-1, 0.5, 0.1]], [[1, 0.5, 0], [1, 0.5, 0.2]]], atol=1e-12)
    assert (gaps.a.tolist(), gaps.b.tolist(), gaps.features.tolist()) == ([1, 1], [2, 2], [[1, 0], [0, 1]])
    world.deform(jaw[1], fangs(0.5, 0.05))
    world.step()
    gaps = world.read_monitor(monitor, population=True)
    assert (gaps.tick, gaps.distances.tolist()) == (1, pytest.approx([0.05]))
    assert (len(gaps.population) > 0) == (mode != cz.MonitorMode.EXACT)


@pytest.mark.parametrize("mode", cz.MonitorMode)
def test_a_cloud_is_measured_to_the_true_surface_of_a_patch(world, mode):
    # From (0.3, 0.4, 0.25) on the bowl, 0.1 along its normal.
    below = np.array([0.3, 0.4, 0.25]) + 0.1 * np.array([0.6, 0.8, -1]) / math.sqrt(2)
    bodies = add(world, BOWL), add(world, cz.Cloud([[0, 0, -3], below, [2, 2, -1]], thickness=0.04))
    monitor = world.add_monitor(bodies, 0.2, mode=mode)
    gaps = world.step().gaps[monitor]
    assert (gaps.features.tolist(), gaps.least) == ([[0, 1]], pytest.approx(0.08, abs=1e-9))
    assert_allclose(gaps.coordinates[0, 0], [0.65, 0.7], atol=1e-5)


def test_clouds_and_patches_have_contacts_and_stop_rays(service):
    world = service.create_world(margin=0.1)
    cloud = add(world, cz.Cloud([[0, 0, 0], [1, 0, 0], [0, 1, 0]], thickness=0.2), (0, 0, -0.15))
    bowl, ball = add(world, BOWL), add(world, cz.Sphere(0.5), (1, 0, -0.7))
    floor = add(world, FLOOR, (0, 0, -1.25))
    report = world.step()
    found = dict(zip(zip(report.a.tolist(), report.b.tolist()), report.distances.tolist()))
    stray = math.sqrt(24) / 5000  # of the patch's triangles from its surface
    assert found == {(cloud, bowl): pytest.approx(0.05, abs=stray), (cloud, ball): pytest.approx(-0.05),
                     (ball, floor): pytest.approx(0.05)}
    hits = world.cast_rays([[0.5, 0.5, 3], [0, 1, -1]], [[0, 0, -1], [0, 0, 1]])
    assert (hits.bodies.tolist(), hits.distances.tolist()) == ([bowl, cloud], pytest.approx([2.5, 0.75], abs=2 * stray))


def test_a_monitor_that_runs_free_catches_up(world, jaw):
    monitor = world.add_monitor(jaw, 0.3, free_running=True)
    assert world.step().gaps[monitor].tick in (None, 0)
    world.advance(2)
    world.move(jaw[1], [0, 0, 0.15])
    world.step()
    while (gaps := world.read_monitor(monitor)).tick != 3:
        assert gaps.tick is None or gaps.distances.tolist() == pytest.approx([0.1, 0.2])
    assert gaps.distances.tolist() == pytest.approx([0.25])


def test_refusals_and_a_removed_body_disturb_nothing_else(world, jaw, balls):
    spare = add(world, FLOOR, (0, 0, -0.05))
    kept, ended = world.add_monitor(jaw, 0.3), world.add_monitor(spare, 0.3, against=jaw)
    for bodies, error, words in [([jaw[0]], cz.InvalidError, "has 1 body"), ([jaw[0], 99], cz.NotFoundError, "99"),
                                 ([jaw[0], balls[0]], cz.UnsupportedError, "body 3 is not a mesh")]:
        with pytest.raises(error, match=words):
            world.add_monitor(bodies, 0.3)
    with pytest.raises(cz.InvalidError, match="a cloud"):
        world.add_shape(cz.Cloud(np.empty((0, 3))))
    assert world.step().gaps[ended].least == pytest.approx(0.05)
    world.remove_bodies(spare)
    assert world.step().gaps[ended].lost_body == spare
    with pytest.raises(cz.ConflictError, match="removed"):
        world.read_monitor(ended)
    assert {key: len(gaps) for key, gaps in world.step().gaps.items()} == {kept: 2}
    world.remove_monitor(kept)
    assert world.step().gaps == {}


def test_a_search_goes_on_through_a_restart(service, tmp_path):
    def search(world):
        world.advance(5)
        return next(iter(world.step().gaps.values()))

    scene = tmp_path / "coarse.yaml"
    scene.write_text(DISASSEMBLY.read_text().replace("divisions 13", "divisions 3").replace(
        "file: ", f"file: {SCENES}/"))
    unbroken = service.create_world(scene=cz.Scene(scene))
    expected = [search(unbroken) for _ in range(2)][1]
    url = f"ipc://{tmp_path}/socket"
    serve = COMMAND, "serve", "--listen", url, "--data", tmp_path / "data", "--workers", 1
    with running(*serve) as daemon:
        daemon.await_log("listening on")
        remote = cz.Service(url)
        world = remote.create_world(scene=cz.Scene(scene))
        world.catch_up = True
        search(world)
    with running(*serve), remote:
        gaps = search(world)
        assert (gaps.tick, len(gaps) > 5) == (11, True)
        assert_array_equal(gaps.points, expected.points)


def test_patches_of_a_lower_degree_are_raised(tmp_path):
    path = tmp_path / "two.bpt"
    path.write_text("2\n1 1\n0 0 0\n0 2 0\n2 0 0\n2 2 4\n1 2\n" + "0 0 9\n" * 6)
    patches = cz.MeshFile(path).patches
    assert patches.shape == (2, 2, 3, 3)
    assert patches[0].tolist() == [[[0, 0, 0], [0, 1, 0], [0, 2, 0]], [[2, 0, 0], [2, 1, 2], [2, 2, 4]]]
