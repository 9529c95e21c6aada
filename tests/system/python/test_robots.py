"""Robots and attached bodies from Python."""

import gc
import math

import numpy as np
import pytest
from places import SCENES

import collizone as cz

TURNS = {"type": cz.JointType.REVOLUTE, "axis": [0, 0, 1], "lower": -3, "upper": 3}


@pytest.fixture
def model():
    """Two arms of a metre about z, with a ball at the end."""
    return cz.RobotModel([
        cz.Link("post", cz.Sphere(0.1)), cz.Link("upper", parent="post", joint="shoulder", **TURNS),
        cz.Link("lower", parent="upper", joint="elbow", origin=[1, 0, 0], **TURNS),
        cz.Link("hand", cz.Sphere(0.1), parent="lower", origin=[1, 0, 0])])


@pytest.fixture
def arm(world, model):
    return world.add_robot("arm", model)


def add_ball(world, position, **more):
    return int(world.add_bodies(world.add_shape(cz.Sphere(0.1)), positions=[position], **more)[0])


def state(world, body, column="positions"):
    bodies = world.read_bodies()
    return getattr(bodies, column)[bodies.rows(body)].reshape(-1).tolist()


def test_a_urdf_has_its_links_joints_and_pairs():
    model = cz.RobotModel.from_urdf(SCENES / "arm/arm.urdf", srdf=SCENES / "arm/arm.srdf", mount="planar")
    assert model.joints == ("base/x", "base/y", "base/theta", "waist", "shoulder", "elbow", "wrist", "grip")
    assert (model.rest[-1], model.lower[3], model.upper[4]) == (0.005, -math.inf, 1.8)
    assert ("left_finger", "right_finger") in model.ignored and model.moves("base")
    assert [path.name for path in model.files] == ["arm.urdf", "beam.obj", "arm.srdf"] and not model.warnings
    values = model.configuration({"base/y": 2, "shoulder": math.pi / 2})
    assert model.place(values, [1, 0, 0])[model.link_index("tool"), :3] == pytest.approx([1.72, 2, 0.2])
    again = cz.RobotModel(model.links, ignored=model.ignored)
    assert again.ignored == model.ignored and np.array_equal(again.place([values] * 2)[1], model.place(values))


def test_joints_move_by_name_and_by_their_velocities_up_to_a_limit(world, arm):
    arm.move({"shoulder": math.pi / 2})
    arm.move({"elbow": 2.5}, velocities={"elbow": 20})
    for elbow in 2.5, 2.7, 2.9, 3, 3:
        assert arm.values == pytest.approx([math.pi / 2, elbow])
        assert state(world, arm.bodies["hand"]) == pytest.approx([-math.sin(elbow), 1 + math.cos(elbow), 0])
        assert arm.poses[3, :3] == pytest.approx(state(world, arm.bodies["hand"]))
        world.step()
    assert state(world, arm.bodies["hand"], "velocities") == [0, 0, 0]
    with pytest.raises(cz.InvalidError, match='robot "arm": joint "elbow" is at 4'):
        arm.move([0, 4])
    with pytest.raises(cz.NotFoundError, match='unknown joint "wrist"; the robot has shoulder, elbow'):
        arm.move({"wrist": 0})
    assert arm.values == pytest.approx([math.pi / 2, 3])


def test_what_is_held_counts_in_checks_until_it_is_put_down(world, arm):
    load, wall = add_ball(world, [3, 0, 0]), add_ball(world, [0, 3, 0], motions=cz.Motion.STATIC)
    up = [math.pi / 2, 0]
    assert world.check_configurations(arm, up).clear.tolist() == [True]
    world.attach(load, "arm/lower")
    near = world.check_configurations("arm", [up, [0, 0]], measure=True)
    assert near.clear.tolist() == [False, True] and near.pairs[0].tolist() == [load, wall]
    path = world.check_paths(arm, [0], [[2], [-2]], joints=["shoulder"])
    assert path.times == pytest.approx([(math.pi / 2 - 2 * math.asin(0.1 / 3)) / 2, math.inf])
    assert path.points[0, 0] == pytest.approx(path.points[0, 1], abs=1e-8) and path.converged.all()
    world.detach(load)
    assert not world.is_carried(load) and world.check_paths(arm, [0, 0], up).clear.all()
    assert world.check_configurations(arm, up).distances is None


def test_a_pose_changes_the_grip(world, arm):
    load = add_ball(world, [5, 5, 5])
    world.attach(load, arm.bodies["hand"], pose=[1, 0, 0])
    assert state(world, load) == [3, 0, 0]
    world.move(load, positions=[4, 0, 0])
    arm.move([math.pi / 2, 0])
    assert state(world, load) == pytest.approx([0, 4, 0])


def test_removing_a_parent_puts_its_child_down(world, arm):
    load, tray = add_ball(world, [3, 0, 0], motions=cz.Motion.DYNAMIC), add_ball(world, [4, 0, 0])
    world.attach(tray, "arm/hand")
    world.attach(load, tray)
    with pytest.raises(cz.InvalidError, match="attached to itself"):
        world.attach(tray, load)
    assert state(world, load, "motions") == [cz.Motion.KINEMATIC]
    world.remove_bodies(tray)
    assert state(world, load, "motions") == [cz.Motion.DYNAMIC] and not world.is_carried(load)
    world.attach(load, "arm/hand")
    arm.remove()
    world.step()
    assert world.read_bodies().ids.tolist() == [load] and state(world, load)[2] < 0
    with pytest.raises(cz.NotFoundError, match="has been removed"):
        arm.values


def test_what_a_link_holds_follows_whichever_moved_the_link_last(world, arm):
    ball = add_ball(world, [3, 0, 0])
    world.attach([ball], "arm/lower")
    world.move([arm.bodies["hand"]], [[2, 0, 5]], velocities=[[0, 100, 0]])
    world.step()
    assert state(world, ball) == pytest.approx([3, 1, 5])
    arm.move({"shoulder": math.pi / 2})
    assert state(world, ball) == pytest.approx([0, 3, 0])


@pytest.mark.parametrize("motion", [cz.Motion.STATIC, cz.Motion.DYNAMIC])
def test_a_held_body_is_let_go_when_it_is_no_longer_kinematic(world, arm, motion):
    ball = add_ball(world, [2.1, 0, 0])
    world.attach([ball], "arm/hand")
    world.change_bodies([ball], motions=motion)
    assert not world.is_carried(ball) and not world.check_configurations(arm, [0, 0]).clear[0]
    arm.move({"shoulder": 1})
    assert (state(world, ball), state(world, ball, "motions")) == (pytest.approx([2.1, 0, 0]), [motion])


def test_a_cable_is_not_picked_up(world, arm):
    cable = world.add_bodies(world.add_shape(cz.Cable([[3, 0, 0], [4, 0, 0]], 0.01, cz.Fabric())),
                             motions=cz.Motion.DYNAMIC)
    with pytest.raises(cz.InvalidError, match="hold it by pins"):
        world.attach(cable, "arm/hand")


def test_a_check_of_no_joints_judges_the_robot_as_it_stands(world, arm):
    add_ball(world, [2.5, 0, 0])
    verdicts = world.check_configurations(arm, np.zeros((2, 0)), joints=[], measure=True)
    assert verdicts.distances == pytest.approx([0.3, 0.3])


def test_a_long_batch_makes_a_small_world_take_more_workers(model):
    with cz.Service(workers=3) as service, service.create_world() as world:
        arm = world.add_robot("arm", model)
        add_ball(world, [0, 2, 0])
        world.step()
        values = np.linspace([-3, 0], [3, 0], 4000)
        short = [world.check_configurations(arm, part, measure=True).distances for part in np.split(values, 8)]
        assert service.overview().worlds[0].workers == 1
        whole = world.check_configurations(arm, values, measure=True)
        assert np.array_equal(whole.distances, np.concatenate(short))
        assert service.overview().worlds[0].workers == 3
        arm.move([math.pi / 2, 0])
        assert len(world.step()) == 1


def cube(side, faces=6):
    corners = side * (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5)
    quads = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])[:faces]
    return cz.Mesh(corners, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("hand", [cube(0.25), cz.Box([0.25] * 3)])
def test_a_mesh_blocks_what_crosses_it_or_is_inside_and_not_what_touches(world, hand, closed):
    slider = cz.RobotModel([cz.Link("hand", hand, joint="x", type=cz.JointType.PRISMATIC, axis=[1, 0, 0], upper=2)])
    world.add_robot("slider", slider)
    world.add_bodies(world.add_shape(cube(1, 6 if closed else 5)), positions=[[0, 0, 0]], motions=cz.Motion.STATIC)
    places = [[0], [0.5], [0.625 - 1e-7], [0.625], [0.625 + 1e-7], [0.7], [1]]
    for copies in (1, 8):
        values = places * copies
        assert world.check_configurations("slider", values).clear.tolist() == [not closed, 0, 0, 1, 1, 1, 1] * copies
        assert world.check_configurations("slider", values, clearance=0.1).clear.tolist() == [
            not closed, 0, 0, 0, 0, 0, 1] * copies


SHEET = [[0, 1, -1], [0, 3, -1], [0, 1, 1], [0, 3, 1]]
TO_A_LINE, TO_A_SHEET = math.pi / 2 - 2 * math.asin(0.11 / 4), math.acos(0.11 / 2)


@pytest.mark.parametrize("shape, motion, angle", [
    (cz.Cloud([[0, 2, 0], [0, 2, 1]], 0.02), cz.Motion.STATIC, TO_A_LINE),
    (cz.Patches(np.reshape(SHEET, (1, 2, 2, 3)), thickness=0.02), cz.Motion.STATIC, TO_A_SHEET),
    (cz.Cable(np.linspace([0, 2, -1], [0, 2, 1], 9), 0.01), cz.Motion.DYNAMIC, TO_A_LINE),
    (cz.Cloth(SHEET, [[0, 1, 2], [2, 1, 3]], 0.02), cz.Motion.DYNAMIC, TO_A_SHEET)])
def test_thin_things_are_obstacles(world, arm, shape, motion, angle):
    world.add_bodies(world.add_shape(shape), positions=[[0, 0, 0]], motions=motion)
    world.step()
    near = world.check_configurations(arm, np.linspace([angle - 0.01, 0], [angle + 0.01, 0], 20))
    assert near.clear.tolist() == [True] * 10 + [False] * 10
    assert 3 * world.check_paths(arm, [[0, 0]], [[3, 0]]).times[0] == pytest.approx(angle, abs=1e-5)


def test_a_planner_checks_a_robot_that_another_client_moves(clients, model):
    owner, planner = clients
    arm = owner.add_robot("arm", model)
    ball = add_ball(owner, [0, 2, 0])
    planner.add_robot("mine", model, bodies=arm.bodies)
    arm.move([math.pi / 2, 0])
    assert planner.check_configurations("mine", [[0, 0], [math.pi / 2, 0]]).clear.tolist() == [True, False]
    with pytest.raises(cz.DeniedError):
        planner.attach(ball, "mine/hand")
    follower = add_ball(planner, [0, 2, 1])
    planner.attach(follower, ball)
    owner.remove_bodies(ball)
    assert state(planner, follower) == [0, 2, 1] and not planner.is_carried(follower)


def test_a_scene_plays_and_its_paths_are_checked(world):
    scene = cz.Scene(SCENES / "arm.yaml")
    world.add_scene(scene)
    model = scene.robots["arm"]
    playback, contacts = world.play(scene, SCENES / "arm/straight.jsonl", interpolate=True), []
    for tick in range(playback.ticks):
        verdict = playback.check()
        contacts += [tick] if verdict is not None and not verdict.clear[0] else []
        playback.apply()
        assert len(world.step()) == 0
    assert contacts == [43]
    del scene, playback
    gc.collect()
    assert world.robot("arm").model.joints == model.joints and world.robot("arm").values[0] == 1
