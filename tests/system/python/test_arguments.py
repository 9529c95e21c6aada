"""What is accepted as an array, what is refused, and the exceptions."""

import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import collizone as cz
from collizone._errors import exception
from collizone._native import ffi, lib

POSITIONS = np.arange(9).reshape(3, 3)
UNALIGNED = np.frombuffer(b"\0" + POSITIONS.astype(float).tobytes(), offset=1).reshape(3, 3)


@pytest.mark.parametrize("positions", [
    POSITIONS, POSITIONS.tolist(), POSITIONS.astype(np.float32), POSITIONS.astype(">f8"), UNALIGNED,
    np.asfortranarray(POSITIONS, float), POSITIONS.astype(float).repeat(2, axis=1)[:, ::2]])
def test_any_layout_of_numbers(world, balls, positions):
    world.move(balls, positions)
    assert_array_equal(world.read_bodies().positions, POSITIONS)


@pytest.mark.parametrize("ids", [[3, 1], range(3, 0, -2), [np.uint64(3), 1], np.arange(4, dtype=np.int8)[::-2]])
def test_any_layout_of_ids(world, balls, ids):
    world.remove_bodies(ids)
    assert world.read_bodies().ids.tolist() == [2]


def test_empty_batches(world, balls):
    world.move([], [])
    world.ignore([])
    world.deform([], [])
    world.remove_bodies([])
    assert len(world.add_bodies(1, positions=[], names=[])) == len(world.add_shapes([])) == 0
    assert len(world.cast_rays([], [0, 0, 1]).found) == 0
    assert len(world.read_bodies()) == 3


@pytest.mark.parametrize("attempt, kind, message", [
    ("world.move([1, 2], np.zeros((2, 2)))", ValueError, "positions has shape (2, 2); expected (n, 3) or (3,)"),
    ("world.move([1, 2], np.zeros(6))", ValueError, "positions has shape (6,)"),
    ("world.move([1, 2], np.zeros((3, 3)))", ValueError, "positions has 3 rows, but ids has 2"),
    ("world.move([1, 2], [[0, 0, 0], [0, 0]])", ValueError, "positions has rows of different lengths"),
    ("world.move([[1]], [0, 0, 0])", ValueError, "ids has shape (1, 1); expected (n,) or one value"),
    ("world.move(1, ['0', '0', '0'])", TypeError, "positions must be numbers"),
    ("world.move(1, [1j, 0, 0])", TypeError, "positions must be numbers, not complex128"),
    ("world.move(1.5, [0, 0, 0])", TypeError, "ids must be whole numbers, not float"),
    ("world.move(None, [0, 0, 0])", TypeError, "ids must be whole numbers, not NoneType"),
    ("world.remove_bodies([True, False, True])", TypeError, "ids must be whole numbers, not bool"),
    ("world.remove_bodies(-1)", ValueError, "ids has -1; expected 0 to"),
    ("world.remove_bodies([1, 2**64])", ValueError, f"ids has {2**64}; expected 0 to"),
    ("world.add_bodies(cz.Sphere(1))", TypeError, "shapes must be whole numbers, not Sphere; World.add_shape"),
    ("world.add_bodies(1, motions='dynamic')", TypeError, "not str; use collizone.Motion"),
    ("world.add_bodies(1, layers='tools')", TypeError, "not str; World.layer"),
    ("service.create_world('other', clock='realtime')", TypeError, "not str; use collizone.Clock"),
    ("world.add_bodies(1, names=['a', 'b\\0'])", ValueError, "names has a null character"),
    ("world.add_bodies(1, names=[7])", TypeError, "names must be text, not int"),
    ("world.add_bodies(1, sensors=0.5)", TypeError, "sensors must be booleans"),
    ("world.add_shape(1)", TypeError, "expected a Shape"),
    ("world.add_scene('scene.yaml')", TypeError, "expected a Scene"),
    ("world.ignore([1, 2, 3])", ValueError, "pairs has shape (3,); expected (n, 2) or (2,)"),
    ("world.subscribe(region=[0, 1])", ValueError, "region has shape (2,); expected (2, 3)"),
    ("world.subscribe(bodies=[])", ValueError, "would select nothing"),
    ("world.cast_rays(None, [0, 0, 1])", ValueError, "origins"),
    ("world.check_placements([1, 2], np.zeros((4, 3, 3)))", ValueError, "expected (n, 2, 3) or (2, 3)"),
    ("world.step(timeout=float('nan'))", ValueError, "the timeout is nan"),
    ("service.create_world('other', gravity=-9.81)", ValueError, "gravity has shape (); expected (3,)"),
    ("cz.Service(workers=-1)", ValueError, "workers has -1"),
    ("cz.Mesh(np.eye(3), [[0, 1, -2]])", ValueError, "triangles has -2"),
    ("cz.Sphere(None)", TypeError, "radius must be numbers, not NoneType"),
    ("cz.check_pose([0, 0, 0, 1])", ValueError, "pose has shape (4,); expected (7,) or (3,)"),
])
def test_bad_input_is_named(service, world, balls, attempt, kind, message):
    with pytest.raises(kind, match=re.escape(message)):
        eval(attempt)
    assert world.step().distances.tolist() == [-0.5]


def test_an_error_has_the_services_message_and_row(world, balls):
    with pytest.raises(cz.NotFoundError, match="77") as caught:
        world.move([1, 2, 77], [0, 0, 0])
    assert (caught.value.index, caught.value.message) == (2, str(caught.value))


def test_each_status_has_its_own_exception():
    kinds = set()
    for code in [value for name, value in vars(lib).items() if name.startswith("CZ_ERROR_")]:
        error = pickle.loads(pickle.dumps(exception(ffi.new("cz_error *", [code, 3, "süß".encode()]))))
        assert (str(error), error.message, error.index) == ("süß", "süß", 3)
        assert type(error) not in kinds | {cz.Error} and type(error).__name__ in cz.__all__
        kinds.add(type(error))
