"""Scene, motion and mesh files, exports and recordings."""

import dataclasses
import io
import json
import subprocess

import pytest
from numpy.testing import assert_array_equal
from places import COMMAND, SCENES

import collizone as cz

THEATRE, PRESS = SCENES / "theatre.yaml", SCENES / "theatre/press.jsonl"


@pytest.fixture
def scene(tmp_path):
    path = tmp_path / "räume.yaml"
    path.write_text("""
world: {dt: 0.5, steps: 7}
bodies:
  - {id: 1, name: floor, motion: static, shape: {type: plane}}
  - {id: 8, shape: {type: sphere, radius: 2}, position: [1, 2, 3], layer: tools, friction: 0.25, sensor: true}
ignore: [[floor, 8]]
""")
    return cz.Scene(path)


def test_a_scene_is_read(scene):
    assert (len(scene), scene.steps, scene.settings.name, scene.layers) == (2, 7, "räume", ("default", "tools"))
    assert (scene.shapes, scene.ignored.tolist(), scene.warnings) == ((cz.Plane(), cz.Sphere(2)), [[0, 1]], ())
    assert (scene.row("floor"), scene.row(8), scene.bodies.shapes.tolist()) == (0, 1, [0, 1])
    assert [path.name for path in scene.files] == ["räume.yaml"]
    with pytest.raises(cz.NotFoundError, match="no body 'wall'"):
        scene.row("wall")


def test_a_world_from_a_scene(service, scene):
    world = service.create_world(scene=scene, margin=3)
    assert world.settings == dataclasses.replace(scene.settings, margin=3)
    bodies = world.read_bodies()
    for name in {field.name for field in dataclasses.fields(cz.SceneBodies)} - {"shapes"}:
        assert_array_equal(getattr(scene.bodies, name), getattr(bodies, name), name)


def test_bad_files_are_named(world, scene, tmp_path):
    path = tmp_path / "bad.yaml"
    for load in cz.Scene, lambda path: world.play(scene, path):
        path.write_text("\n[")
        with pytest.raises(cz.InvalidError, match=r"bad.yaml:\d+: "):
            load(path)
    with pytest.raises(cz.NotFoundError, match="absent.obj"):
        cz.MeshFile(tmp_path / "absent.obj")


def test_a_mesh_file(tmp_path):
    path = tmp_path / "two.obj"
    path.write_text("o a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\no b\nv 0 0 0\nv 2 0 0\nv 0 2 0\nf 4 5 6\n")
    mesh = cz.MeshFile(path)
    assert (len(mesh.vertices), len(cz.MeshFile(str(path), join=False).vertices)) == (5, 6)
    assert mesh.vertices[mesh.triangles[1]].tolist() == [[0, 0, 0], [2, 0, 0], [0, 2, 0]]
    assert [mesh.vertices[each].max() for each in mesh.objects] == [1, 2]


def test_a_motion_plays_as_in_the_command(service):
    run = [COMMAND, "run", THEATRE, "--motion", PRESS, "--interpolate", "--contacts", "-"]
    lines = map(json.loads, subprocess.run(run, check=True, capture_output=True).stdout.splitlines())
    expected = [(line["tick"], line["a"], line["b"], line.get("distance", float("inf"))) for line in lines]
    scene = cz.Scene(THEATRE)
    reports = service.create_world(scene=scene).play(scene, PRESS, interpolate=True)
    found = [(report.tick, *row) for report in reports for row in zip(report.a, report.b, report.distances)]
    assert found and found == expected


def test_a_motion_moves_the_ids_that_the_service_chose(world, balls, scene, tmp_path):
    motion = tmp_path / "motion.jsonl"
    motion.write_text('{"tick": 1, "id": 8, "position": [9, 9, 9]}\n')
    ids = world.add_scene(scene, leave_ids=True, margin=0.5)
    with world.play(scene, motion) as playback:
        assert [report.tick for report in playback] == [0, 1] and playback.ticks == 2
    bodies = world.read_bodies()
    assert ids.tolist() == [4, 5] and (bodies.positions[4].tolist(), bodies.margins[4]) == ([9, 9, 9], 0.5)


def test_a_playback_that_fails_is_closed(service):
    scene = cz.Scene(THEATRE)
    playback = service.create_world().play(scene, PRESS)
    with pytest.raises(cz.NotFoundError):
        list(playback)
    assert playback.closed


def test_reprs(service, world, balls, scene):
    still = cz.Trajectory([0, 0, 0], [1, 0, 0])
    things = [
        service, world, scene, scene.bodies, cz.MeshFile(SCENES / "theatre/ball.obj"), still,
        world.find_nearest([0, 0, 0]), service.query([cz.Sphere(1)], [0, 0], [0, 0, 0], [1, 0, 0]),
        cz.sweep(cz.SweepKind.EDGE_EDGE, [[0, 0, 0]] * 4, [[0, 0, 0]] * 4)]
    assert list(map(repr, things)) == [
        "<Service in this process>", "<World 'world'>", "<Scene 'räume': 2 bodies>", "<SceneBodies: 2 bodies>",
        "<MeshFile: 258 vertices, 512 triangles>", "<Trajectory from [0.0, 0.0, 0.0] to [1.0, 0.0, 0.0]>",
        "<Hits at tick 0: 1 hit for 1 question>", "<Contacts: 1 pair, 1 overlapping>", "<Impacts: 1 sweep, 1 hit>"]


def test_an_export_carries_on(service, tmp_path):
    world = service.create_world(scene=cz.Scene(SCENES / "stack.yaml"))
    world.advance(5)
    path = tmp_path / "export"
    path.write_bytes(world.export())
    assert cz.inspect_export(path) == cz.ExportInfo(tick=5, ticks=0, recording=False, cut_off=False)
    assert service.import_world(path, "copy").step().points.tobytes() == world.step().points.tobytes() != b""
    assert not service.import_world(bytearray(world.export()), "loose", claim=False).read_bodies().owners.any()
    with pytest.raises(cz.InvalidError):
        service.import_world(b"")


def test_a_recording_is_replayed(service, world, balls, tmp_path):
    with world.record(tmp_path / "tape") as recording:
        with pytest.raises(cz.ConflictError, match="already"):
            world.record(io.BytesIO())
        world.step()
        world.move(balls[1], [1, 0, 0])
        recording.add(world.step())
    with service.replay(tmp_path / "tape", "again") as replay:
        assert [report.distances[0] for report in replay] == [-0.5, -1]
        assert (replay.ticks, replay.unchecked, replay.world.tick) == (2, 1, 2)
    assert replay.world.closed


def test_a_replay_that_differs_says_so_and_goes_on(service, world, balls):
    tape = io.BytesIO()
    recording = world.record(tape)
    recording.add(world.step())
    recording.add(world.step())
    world.close()
    assert cz.inspect_export(tape.getbuffer()) == cz.ExportInfo(tick=0, ticks=2, recording=True, cut_off=False)
    replay = service.replay(tape.getvalue())
    replay.world.move(balls[1], [1, 0, 0])
    with pytest.raises(cz.MismatchError) as caught:
        next(replay)
    assert (caught.value.index, caught.value.report.distances[0]) == (0, -1)
    replay.world.move(balls[1], [1.5, 0, 0])
    assert [report.tick for report in replay] == [1]


def test_a_playback_knows_its_bodies(service):
    scene = cz.Scene(THEATRE)
    with service.create_world(scene=scene) as world:
        playback = world.play(scene, PRESS)
        assert [playback.has_body(name) for name in ("ball", "liver")] == [True, False]
