import pytest
from places import COMMAND
from suite.service import service as serving

import collizone as cz


@pytest.fixture(scope="session")
def url():
    with serving(COMMAND, own=2) as served:
        yield served.url


@pytest.fixture
def service():
    with cz.Service(workers=1) as embedded:
        yield embedded


@pytest.fixture
def world(service):
    return service.create_world()


@pytest.fixture
def balls(world):
    """Of radius 1 along x: the first two are 0.5 deep in each other, and the third is far off."""
    return world.add_bodies(world.add_shape(cz.Sphere(1)), positions=[[0, 0, 0], [1.5, 0, 0], [10, 0, 0]])


@pytest.fixture
def clients(url):
    """Two clients' handles of one world. The first drives it."""
    with cz.Service(url) as first, cz.Service(url) as second:
        yield first.create_world("shared"), second.join_world("shared", driver=False)
