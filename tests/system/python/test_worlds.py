"""Worlds, edits, ticks and searches."""

import dataclasses
import math
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import collizone as cz

COLUMNS = dict(
    motions=[cz.Motion.DYNAMIC, cz.Motion.KINEMATIC], positions=[[1, 2, 3], [4, 5, 6]],
    orientations=[[1, 0, 0, 0], [0, 1, 0, 0]], velocities=[[7, 8, 9], [1, 3, 5]],
    angular_velocities=[[2, 4, 6], [9, 7, 5]], margins=[0.1, 0.2], layers=[2, 2**63], masks=[5, 2**64 - 2],
    masses=[3, 4], densities=[500, 600], stiffnesses=[1e4, 2e4], frictions=[0.3, 0.4], restitutions=[0.6, 0.7],
    rates=[50, 60], sensors=[True, False], continuous=[False, True])


def assert_columns(bodies, columns):
    for name, values in columns.items():
        assert [np.asarray(row).tolist() for row in getattr(bodies, name)] == list(values), name


def test_settings_arrive(service):
    given = dict(
        name="señal", dt=0.5, margin=0.25, gravity=(1, 2, 3), clock=cz.Clock.LOCKSTEP, drivers=2, deadline=9,
        substeps=3, sleep=False, continuous=True, zone_size=7, spread=True, driver=False, keep=True)
    assert dataclasses.asdict(service.create_world(**given).settings) == given
    assert service.create_world(clock=cz.Clock.REALTIME).settings.clock is cz.Clock.REALTIME


def test_every_column_is_added(world):
    shapes = world.add_shapes([cz.Sphere(1), cz.Box([1, 2, 3])]).tolist()
    columns = dict(COLUMNS, ids=[5, 9], names=["größe", ""], shapes=shapes)
    assert world.add_bodies(**columns).tolist() == [5, 9]
    assert_columns(world.read_bodies(), columns)


def test_every_column_is_changed_and_no_other(world, balls):
    before = world.read_bodies()
    columns = dict(COLUMNS, shapes=[world.add_shape(cz.Sphere(2))] * 2)
    world.change_bodies(balls[:2], **columns)
    world.change_bodies(balls[:2], rates=COLUMNS["rates"])
    untouched = {name: getattr(before, name)[2].tolist() for name in columns}
    assert_columns(world.read_bodies(), {name: [*values, untouched[name]] for name, values in columns.items()})


def test_part_of_a_group_is_not_changed(world, balls):
    with pytest.raises(cz.InvalidError, match="give restitutions too"):
        world.change_bodies(balls, frictions=0.1)


def test_a_report_follows_a_pair(world, balls):
    report = world.step()
    assert (report.tick, report.time, len(report), world.tick) == (0, 0, 1, 1)
    assert (report.a.tolist(), report.b.tolist(), report.events.tolist()) == ([1], [2], [cz.Event.BEGIN])
    assert (report.distances.tolist(), report.normals.tolist()) == ([-0.5], [[1, 0, 0]])
    assert (report.points["a"].tolist(), report.points["b"].tolist()) == ([[1, 0, 0]], [[0.5, 0, 0]])
    assert (report.point_starts.tolist(), report.point_normals.tolist()) == ([0, 1], [[1, 0, 0]])
    assert report.features.tolist() == [[cz.NO_FEATURE] * 2]
    assert (report.forces.tolist(), report.ages.tolist(), report.flags.tolist()) == ([[0, 0, 0]], [0], [0])
    assert (report.bodies, report.refusals, report.missed, report.rewound, report.kept_tick) == (None, (), 0, False, 0)
    assert report.overlapping.tolist() == [True]
    assert repr(report) == "<Report of tick 0: 1 begin, 0 persist, 0 end>"
    world.only_changes = True
    quiet = world.step()
    assert (len(quiet), quiet.only_changes, quiet.normals.shape, quiet.points.shape) == (0, True, (0, 3), (0,))
    world.move(balls[1], [5, 0, 0])
    assert world.step().events.tolist() == [cz.Event.END]


def test_moves_leave_the_rest(world, balls):
    world.move(balls[:1], orientations=[0, 0, 1, 0], velocities=[100, 0, 0])
    world.move(balls[1], angular_velocities=[0, 0, 1])
    world.advance(3)
    bodies = world.read_bodies()
    assert_allclose(bodies.positions[:, 0], [3, 1.5, 10])
    assert (bodies.tick, bodies.orientations[0].tolist()) == (3, [0, 0, 1, 0])
    assert bodies.angular_velocities[:, 2].tolist() == [0, 1, 0]
    assert bodies.rows([[3, 1]]).tolist() == [[2, 0]]
    with pytest.raises(cz.NotFoundError, match="no body 4"):
        bodies.rows([1, 4])


def test_no_python_runs_for_each_body(world):
    def trace(*event):
        lines.append(None)
        return trace

    count, lines = 100_000, []
    shape, positions = world.add_shape(cz.Sphere(1)), 3.0 * np.argwhere(np.ones((100, 100, 10)))
    sys.settrace(trace)
    ids = world.add_bodies(shape, positions=positions, frictions=np.ones(count, np.float32))
    world.move(ids.astype(np.int32), positions + 1)
    found = len(world.step().distances), len(world.read_bodies().positions)
    sys.settrace(None)
    assert found == (0, count) and 0 < len(lines) < count


def test_pushes(service):
    world = service.create_world(gravity=[0, 0, 0], dt=0.5)
    ids = world.add_bodies(
        world.add_shape(cz.Sphere(1)), motions=cz.Motion.DYNAMIC, masses=2.5, positions=np.eye(3) * 100)
    world.push(ids[0], forces=[5, 0, 0], torques=[0, 2, 0], lasting=True)
    world.push(ids[1], impulses=[5, 0, 0], points=[0, 100, 1])
    world.push(ids[2], angular_impulses=[0, 2, 0])
    world.advance(2)
    bodies = world.read_bodies()
    assert_allclose(bodies.velocities[:, 0], [2, 2, 0])
    assert_allclose(bodies.angular_velocities[:, 1], [2, 5, 2])


def test_forces_loads_and_sleep(world):
    plate, ball = world.add_bodies(
        world.add_shapes([cz.Box([4, 4, 1]), cz.Sphere(0.5)]), positions=[[0, 0, -0.5], [1, 0, 0.5]], masses=[50, 2],
        motions=[cz.Motion.KINEMATIC, cz.Motion.DYNAMIC])
    world.advance(200)
    report = world.step()
    assert_allclose(report.forces, [[0, 0, 19.62]], atol=1e-3)
    assert report.load_ids.tolist() == [plate]
    assert_allclose([report.load_forces[0], report.load_torques[0]], [[0, 0, -19.62], [0, 19.62, 0]], atol=1e-3)
    assert world.read_bodies().asleep.dtype == bool


def test_a_continuous_pair_has_an_age(world, balls):
    world.change_bodies(balls[2], continuous=True)
    world.remove_bodies(balls[1])
    world.step()
    world.move(balls[2], [-10, 0, 0])
    report = world.step()
    assert report.flags[0] & cz.ContactFlag.SWEPT
    assert_allclose(report.ages, [0.006])


def test_filters(world, balls):
    world.ignore(balls[:2])
    assert len(world.step()) == 0
    world.heed([balls[:2]])
    assert len(world.step()) == 1
    tools = world.layer("tools")
    world.change_bodies(balls[:2], layers=[tools, cz.DEFAULT_LAYER], masks=[cz.ALL_LAYERS, ~tools])
    assert world.step().events.tolist() == [cz.Event.END]
    assert world.read_layers() == {"default": 1, "tools": 2}


def test_scheduled_edits_and_their_refusals(world, balls):
    with world.scheduled(2):
        with world.scheduled(1):
            world.remove_bodies(balls[2])
        world.move(balls[2], [0, 0, 0])
        assert world.landed == 2
    world.move(balls[0], [0, 0, 0])
    assert world.landed == 0
    world.advance(2)
    [refusal] = world.step().refusals
    assert (refusal.client, type(refusal.error), refusal.error.index) == (world.client, cz.NotFoundError, 0)


def test_deformed_meshes(world):
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]])
    shapes = world.add_shapes([cz.Mesh(corners[:3], [[0, 1, 2]]), cz.Mesh(corners, [[0, 1, 2], [1, 3, 2]])])
    ids = world.add_bodies(shapes, positions=[[0, 0, 5], [0, 0, 0]])
    assert world.read_bodies().vertices(ids[0]) is None
    world.deform(ids, [2 * corners[:3], 3 * corners])
    world.deform(ids[0], 4 * corners[:3])
    assert_array_equal(world.read_bodies().vertices(ids[0]), 4 * corners[:3])
    assert_array_equal(world.read_bodies().vertices(ids[1]), 3 * corners)
    world.add_bodies(world.add_shape(cz.Sphere(0.2)), positions=[2.5, 2.5, 0.1])
    report = world.step()
    assert (report.features.tolist(), report.point_normals.tolist()) == ([[1, cz.NO_FEATURE]], [[0, 0, 1]])
    with pytest.raises(cz.InvalidError, match="vertices has 1 rows?, but ids has 2"):
        world.deform(ids, [corners])


def test_rays(world, balls):
    hits = world.cast_rays([[0, 0, 5], [5, 0, 5], [10, 0, 3]], [0, 0, -1])
    assert (hits.bodies.tolist(), hits.questions.tolist(), hits.found.tolist()) == ([1, 3], [0, 2], [True, False, True])
    assert_allclose(hits.distances, [4, 2])
    assert_allclose([hits.points[1], hits.normals[1]], [[10, 0, 1], [0, 0, 1]], atol=1e-8)
    assert (hits.tick, hits.placed.tolist(), hits.features.tolist()) == (0, [0, 0], [cz.NO_FEATURE] * 2)
    assert world.cast_rays([0, 0, 5], [0, 0, -1], limits=[3, 5]).found.tolist() == [False, True]
    assert world.cast_rays([0, 0, 5], [0, 0, -1], limits=3).found.tolist() == [False]


def test_a_filter(world, balls):
    world.change_bodies(balls, layers=[1, 2, 2], masks=1, sensors=[False, True, False])
    filters = [cz.Filter(), cz.Filter(excluded=balls[0]), cz.Filter(mask=~1), cz.Filter(mask=2, sensors=False)]
    assert [world.find_nearest([-5, 0, 0], filter=each).bodies[0] for each in filters] == [1, 2, 2, 3]


def test_searches_with_shapes(world, balls):
    rod = world.add_shape(cz.Capsule(0.5, 4))
    along_x = [0, math.sqrt(0.5), 0, math.sqrt(0.5)]
    casts = world.cast_shapes([20, 0, 0], [-1, 0, 0], shapes=[rod, 0], orientations=along_x)
    assert_allclose(casts.distances, [6.5, 9])
    assert len(world.cast_shapes([20, 0, 0], [-1, 0, 0], shapes=rod, limits=8)) == 0
    overlaps = world.find_overlaps([[0.75, 0, 0], [6, 0, 0]], shapes=rod, orientations=along_x, margins=[0, 1.2])
    assert (overlaps.starts.tolist(), overlaps.bodies.tolist()) == ([0, 2, 4], [1, 2, 2, 3])
    assert world.find_overlaps([8, 0, 0], margins=1.5).bodies.tolist() == [3]
    nearest = world.find_nearest([10, 0, 5], shapes=[0, rod, 0], limits=[9, 9, 1])
    assert_allclose(nearest.distances, [4, 1.5])


def test_placements(world, balls):
    hits = world.check_placements(balls[:2], [[[0, 0, 0], [3, 0, 0]], [[0, 0, 0], [9, 0, 0]]])
    assert (hits.found.tolist(), hits.placed.tolist(), hits.bodies.tolist()) == ([False, True], [2], [3])
    places = [[0, 5, 0], [0, 3, 0], [0, 50, 0]]
    hits = world.check_placements(balls[2], places, [0, 0, 0, 1], clearance=2, measure=True, reach=10)
    assert (hits.distances.tolist(), hits.flags.tolist()) == ([3, 1], [0, cz.HitFlag.COLLIDES])


def test_overview_and_draining():
    with cz.Service(workers=2) as service, service.create_world("seen") as world:
        world.add_bodies(world.add_shape(cz.Sphere(1)), positions=np.zeros((3, 3)))
        world.step()
        [seen] = service.overview().worlds
        assert (seen.name, seen.tick, seen.bodies, seen.contacts, seen.failure) == ("seen", 1, 3, 3, None)
        worker = max(service.overview().workers, key=lambda each: each.bodies)
        assert worker.bodies == 3 and "waiting" in worker.phase_seconds
        service.drain(worker.id)
        assert [each.id for each in service.overview(timeout=30).workers if each.draining] == [worker.id]
        service.undrain(worker.id)
        assert not any(each.draining for each in service.overview().workers)
        assert (service.connected, service.durable, service.traffic) == (True, False, cz.Traffic(0, 0))


def test_where_the_work_is():
    with cz.Service(workers=2) as service, service.create_world(spread=True, zone_size=4) as world:
        points = [[4 * i + 2, 2, 2] for i in range(100)]
        ids = world.add_bodies(world.add_shape(cz.Sphere(1)), positions=points)
        world.step()
        assert set(world.find_holders(ids)) == {1, 2}
        assert list(world.find_hosts(points)) == list(world.find_holders(ids))
        assert service.find_world("world").timed_ticks == 1
        assert service.find_world("other") is None
