"""Several clients of a service in another process."""

import subprocess

import pytest
from places import COMMAND, SCENES
from suite.service import running

import collizone as cz


def add_pair(world):
    return world.add_bodies(world.add_shape(cz.Sphere(1)), positions=[[0, 0, 0], [1.5, 0, 0]], layers=[1, 2])


def test_a_subscription_follows_until_the_world_goes(clients):
    driver, watcher = clients
    ids = add_pair(driver)
    watcher.subscribe(poses=True, region=[[-2, -2, -2], [2, 2, 2]], only_changes=True)
    with pytest.raises(cz.TimedOutError, match="no report came within 0.12 s"):
        watcher.next_report(timeout=0.12)
    driver.step()
    first = watcher.next_report()
    assert (first.has_all_bodies, first.bodies.ids.tolist(), first.distances.tolist()) == (True, [1, 2], [-0.5])
    driver.step()
    driver.move(ids[1], [5, 0, 0])
    driver.step()
    assert len(watcher.next_report()) == 0
    assert watcher.next_report().gone.tolist() == [2]
    driver.close()
    assert list(watcher.reports()) == []


@pytest.mark.parametrize("selection", [{"bodies": 2}, {"layers": 2}])
def test_a_selection(clients, selection):
    driver, watcher = clients
    add_pair(driver)
    watcher.subscribe(poses=True, contacts=False, from_tick=1, **selection)
    driver.advance(2)
    report = next(watcher.reports())
    assert (report.tick, len(report), report.bodies.ids.tolist()) == (1, 0, [2])


def test_owners(clients):
    owner, other = clients
    ids = add_pair(owner)
    with pytest.raises(cz.DeniedError):
        other.move(ids, [0, 0, 0])
    owner.release(ids[0])
    assert other.ask(ids).tolist() == [other.client, owner.client]
    report = owner.step()
    assert (report.wish_bodies.tolist(), report.wish_clients.tolist()) == ([2], [other.client])
    owner.transfer(report.wish_bodies, other.client)
    other.release(ids[0])
    owner.claim(ids[0])
    assert owner.read_bodies().owners.tolist() == [owner.client, other.client]


def test_two_drivers(url):
    with cz.Service(url) as first, cz.Service(url) as second:
        one, two = first.create_world(drivers=2), second.join_world()
        with pytest.raises(cz.TimedOutError, match="within 0 s.*another driver"):
            one.step(timeout=0)
        two.start_step()
        assert one.step().tick == two.finish_step().tick == 0
        with pytest.raises(cz.ConflictError):
            two.finish_step()
        hasty, late = first.create_world("hasty", deadline=0.01), second.join_world("hasty")
        assert hasty.step().late.tolist() == [late.client]
        second.delete_world("hasty")
        with pytest.raises(cz.NotFoundError):
            hasty.step()
        assert first.traffic.sent > 0 < first.traffic.received


def test_a_playback_goes_on_after_a_timeout(url, tmp_path):
    scene, motion = cz.Scene(SCENES / "theatre.yaml"), tmp_path / "motion.jsonl"
    motion.write_text('{"tick": 0, "id": 1, "position": [0, 0, 1]}')
    with cz.Service(url) as first, cz.Service(url) as second:
        world = first.create_world(scene=scene, drivers=2)
        playback = world.play(scene, motion)
        world._timeout, patience = 0, world._timeout
        with pytest.raises(cz.TimedOutError):
            list(playback)
        world._timeout = patience
        other = second.join_world("theatre")
        other.start_step()
        assert [report.tick for report in playback] == [0]


def test_tokens(tmp_path):
    tokens, secret, url = tmp_path / "tokens", tmp_path / "secret", f"ipc://{tmp_path}/socket"
    secret.write_bytes(subprocess.check_output([COMMAND, "token", "new", "--tokens", tokens, "--role", "read"]))
    with running(COMMAND, "serve", "--listen", url, "--tokens", tokens, "--workers", 1) as daemon:
        daemon.await_log("listening on")
        with pytest.raises(cz.DeniedError):
            cz.Service(url, token="", token_file="")
        assert cz.Service(url, token_file=secret).overview().worlds == ()
        assert cz.Service(url, token=secret.read_text().strip()).connected


def test_a_crash_rewinds_one_driver_and_another_catches_up(tmp_path):
    url = f"ipc://{tmp_path}/socket"
    serve = COMMAND, "serve", "--listen", url, "--data", tmp_path / "data", "--workers", 1
    with running(*serve) as daemon:
        daemon.await_log("listening on")
        service = cz.Service(url)
        plain, eager = service.create_world("plain"), service.create_world("eager")
        eager.catch_up = True
        for world in plain, eager:
            ids = add_pair(world)
            world.step()
            world.move(ids[1], [1, 0, 0])
            world.step()
        daemon.process.kill()
    with running(*serve), service:
        report = eager.step()
        assert (service.durable, report.tick, report.distances.tolist(), eager.catch_ups) == (True, 2, [-1], 1)
        with pytest.raises(cz.RewoundError) as caught:
            plain.step()
        assert plain.step().tick == caught.value.index < 2
