"""An export of each released version, with the kinds of body that older.c lacks. fixtures/make has the scene."""

import pytest
from places import ROOT

FIXTURES = ROOT / "tests/system/store/fixtures"
ROPE, CLOTH, PARTICLE, COMPOUND = 1, 2, 6, 8


@pytest.mark.parametrize("version", ["version-1"])
def test_every_kind_of_body_goes_on(service, version):
    world = service.import_world((FIXTURES / f"{version}.kinds.export").read_bytes(), "kinds")
    for _ in range(400):
        report = world.step()
    bodies = world.read_bodies()
    assert report.tick == 409
    rope = bodies.vertices(ROPE)
    assert rope[0] == pytest.approx([0, 0, 0]) and rope[4] == pytest.approx([0, 0, -1], abs=0.01)
    assert bodies.vertices(CLOTH)[0] + [1.1, 0.1, 0] == pytest.approx(rope[4])
    [gaps] = report.gaps.values()
    assert gaps.distances == pytest.approx([0.01])
    assert bodies.vertices(PARTICLE)[0] == pytest.approx([0, 0, -0.5], abs=1e-6), "it lies on the cell that was filled"
    assert bodies.positions[bodies.rows(COMPOUND)].reshape(-1) == pytest.approx([15, 0, 1.1], abs=0.005)
