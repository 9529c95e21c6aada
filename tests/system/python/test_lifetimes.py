"""Closing, collecting, threads, signals and fork."""

import copy
import gc
import io
import itertools
import math
import os
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from places import SCENES

import collizone as cz

SCENE = cz.Scene(SCENES / "stack.yaml")


def open_all():
    service = cz.Service(workers=1)
    world = service.create_world(scene=SCENE)
    return [service, world, world.play(SCENE, os.devnull), world.record(io.BytesIO())]


def test_a_view_is_read_only_and_keeps_its_report(service, world, balls):
    report = world.step()
    distances, owner = report.distances, weakref.ref(report._owner)
    assert np.shares_memory(report.points, report.points)
    with pytest.raises(ValueError):
        distances[0] = 1
    with pytest.raises(ValueError):
        distances.flags.writeable = True
    with pytest.raises(AttributeError):
        report.distances = distances
    del report
    service.close()
    assert owner() is not None and distances.tolist() == [-0.5]
    del distances
    assert owner() is None


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))))
def test_closing_in_any_order(order):
    things = open_all()
    report = things[1].step()
    uses = [things[0].overview, things[1].step, things[2].apply, lambda: things[3].add(report)]
    for index in order:
        things[index].close()
        things[index].close()
        for use in uses[index:] if index < 2 else [uses[index]]:
            with pytest.raises(cz.ClosedError, match="is closed"):
                use()
    assert all(thing._handle._uses == 0 and repr(thing).startswith("<closed ") for thing in things)


def test_a_recording_that_cannot_end_keeps_nothing_open(service, world):
    with io.BytesIO() as file:
        things = [service, world, world.record(file), world.play(SCENE, os.devnull)]
    with pytest.raises(ValueError, match="closed file"):
        service.close()
    assert [thing._handle._uses for thing in things] == [0] * 4


def test_a_cycle_is_collected():
    things = open_all()
    handles = [thing._handle for thing in things]
    things.append(things)
    del things
    gc.collect()
    assert [handle._uses for handle in handles] == [0] * 4


def test_a_world_keeps_its_service():
    world = cz.Service(workers=1).create_world()
    gc.collect()
    assert world.step().tick == 0
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(world)


def test_a_world_is_left_at_once(service):
    service.create_world()
    with pytest.raises(cz.NotFoundError) as kept_traceback, service.create_world() as world:
        world.remove_bodies(1)
    assert kept_traceback and service.overview().worlds == ()


def test_threads_share_a_world(world, balls):
    def drive(_):
        world.move(balls, np.zeros((3, 3)))
        return world.step().tick, len(world.find_overlaps([0, 0, 0]))

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(drive, range(200))) == [(tick, 3) for tick in range(200)]


@pytest.fixture
def drivers(url):
    """Each tick waits for both."""
    with cz.Service(url) as first, cz.Service(url) as second:
        yield first, first.create_world(drivers=2), second.join_world()


def test_a_wait_releases_the_interpreter(drivers):
    _, one, two = drivers
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(one.advance, 20)  # each is one call of C, which only the other thread can end
        two.advance(20)
        waiting.result()
    assert one.tick == two.tick == 20


def test_closing_ends_another_threads_wait(drivers):
    service, one, two = drivers
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(lambda: [one.step(timeout=math.inf) for _ in range(2)])
        two.step()
        service.close()
        assert isinstance(waiting.exception(), cz.ClosedError)
    assert service._handle._uses == 0


@pytest.mark.parametrize("wait", [cz.World.step, cz.World.next_report])
def test_ctrl_c_ends_a_wait_and_loses_nothing(drivers, wait):
    _, one, two = drivers
    one.subscribe()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts with it ignored
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        wait(one, timeout=math.inf)
    two.start_step()
    assert one.step().tick == one.next_report().tick == 0


def test_fork_and_exit_with_everything_open(url):
    program = f"""
import os, sys, threading, collizone as cz
world = cz.Service({url!r}).create_world("left open")
report = world.step()
if os.fork() == 0:
    try:
        world.step()
    except cz.ClosedError as error:
        print(error)
    sys.exit()
print(os.wait()[1], world.step().tick)
stuck = cz.Service(workers=1).create_world(drivers=2)
threading.excepthook = lambda raised: raised.exc_type is cz.ClosedError or print(raised)
threading.Thread(target=stuck.step, daemon=True).start()
"""
    run = [sys.executable, "-Wignore::DeprecationWarning", "-c", program]
    done = subprocess.run(run, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "the world belongs to the process that this one forked from\n0 1\n"
    assert cz.Service(url).overview().worlds == ()
