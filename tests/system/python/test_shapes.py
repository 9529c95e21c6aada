"""Shapes, and the questions that need no world."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import collizone as cz

ORIGIN = [0, 0, 0]
BALL = cz.Sphere(1)
SHAPES = [
    BALL, cz.Box([1, 2, 3]), cz.Capsule(1, 2), cz.Cylinder(1, 2), cz.Cone(1, 2), cz.Ellipsoid([1, 2, 3]), cz.Plane(),
    cz.Convex(np.eye(4, 3)), cz.HeightField([[1, 2, 3], [4, 5, 6]], [7, 8]),
    cz.Mesh(np.eye(3), [[0, 1, 2]], thickness=0.1, self_collision=True, accelerator=cz.Accelerator.GRID),
    cz.Compound([BALL, cz.Convex(np.eye(4, 3))], [[1, 2, 3, 1, 0, 0, 0], [4, 5, 6, 0, 0, 0, 1]]), cz.Compound([BALL]),
]


def test_every_kind_comes_back_from_a_world(world):
    assert len(set(SHAPES)) == len(SHAPES)
    ids = world.add_shapes(SHAPES)
    assert world.read_shapes(ids) == SHAPES
    world.remove_shapes(ids[0])
    assert world.read_shapes(ids[[1, 0, 1]]) == [SHAPES[1], None, SHAPES[1]]


def test_a_shape_is_a_value():
    vertices = np.eye(4, 3)
    hull = cz.Convex(vertices)
    vertices += 1
    assert hull == SHAPES[7] != cz.Convex(vertices)
    assert cz.clearance(hull, ORIGIN, BALL, [3, 0, 0]) == 1
    assert pickle.loads(pickle.dumps([hull, *SHAPES])) == [hull, *SHAPES]
    assert repr(SHAPES[:2]) == "[Sphere(radius=1.0), Box(size=[1.0, 2.0, 3.0])]"
    with pytest.raises(cz.InvalidError, match="radius"):
        cz.Sphere(-1)


def test_two_shapes():
    drum = cz.Cylinder(0.3, 1)
    found = cz.contact(drum, ORIGIN, BALL, [2, 0, 0, 0, 0, 0, 5])
    assert_allclose([found.distance, *found.normal, *found.points["b"][0]], [0.7, 1, 0, 0, 1, 0, 0], atol=1e-6)
    assert found.converged and 0 < found.tolerance < 1e-5
    assert [len(cz.contacts(BALL, ORIGIN, BALL, [3, 0, 0], margin=margin)) for margin in (0.5, 1.5)] == [0, 1]
    assert [cz.clearance(BALL, ORIGIN, BALL, [x, 0, 0], limit=2) for x in (1, 3, 5)] == [0, 1, math.inf]
    with pytest.raises(cz.InvalidError, match="orientation"):
        cz.check_pose([0] * 7)


def test_mass_properties():
    found = cz.Compound([cz.Box([1, 2, 3])], [[4, 5, 6]]).mass_properties()
    assert_allclose([found.volume, *found.centre], [6, 4, 5, 6])
    assert_allclose(found.inertia, np.diag([13, 10, 5]) / 12, atol=1e-12)


def test_a_batch_of_queries(service):
    turned = [[5, 0, 0, 0, 0, 0, 1], [5, 0, 0, 0, 0, 1, 1]]
    assert_allclose(service.query(SHAPES[:2], [[0, 0], [0, 1]], [1, 0, 0], turned).distances, [2, 2])
    assert_allclose(service.query(SHAPES[:2], [0, 1], [[1, 0, 0], [2, 0, 0]], turned).distances, [2.5, 1])


def test_trajectories():
    half_turn = cz.Trajectory(ORIGIN, ORIGIN, pivot=[1, 0, 0], turn=[0, 0, 2 * math.pi]).pose(0.5)
    assert_allclose(abs(half_turn), [2, 0, 0, 0, 0, 1, 0], atol=1e-12)
    found = cz.impact(BALL, cz.Trajectory(ORIGIN, [10, 0, 0]), BALL, cz.Trajectory([6, 0, 0], [6, 0, 0]), gap=1)
    assert (found.hit, found.converged, found.features) == (True, True, (cz.NO_FEATURE,) * 2)
    assert_allclose([found.time, found.point_a[0], found.point_b[0], found.normal[0]], [0.3, 4, 5, 1])


def test_sweeps(service):
    starts = np.array([[[0.25, 0.25, 1], [0, 0, 0], [1, 0, 0], [0, 1, 0]]] * 3)
    ends = starts.copy()
    ends[:, 0, 2] = [-3, 0.5, 0]
    arguments = cz.SweepKind.VERTEX_TRIANGLE, starts, ends
    found = cz.sweep(*arguments, thicknesses=[0, 0, 0.5])
    assert found.hits.tolist() == [True, False, True] and found.converged.all()
    assert_allclose(found.times, [0.25, 0, 0.5], atol=1e-9)
    assert_allclose([*found.weights[0], *found.points_b[0]], [1, 0.5, 0.25, 0.25, 0.25, 0.25, 0], atol=1e-9)
    assert_array_equal(service.sweep(*arguments, thicknesses=[0, 0, 0.5]).times, found.times)
