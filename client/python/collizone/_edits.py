"""The part of World that edits shapes and bodies, and reads them back."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Names, c_text, id_array, integer, pointer, rows, shaped
from ._bodies import Bodies
from ._definitions import Column, define, define_each
from ._errors import InvalidError
from ._member import Member
from ._native import ffi, lib, text
from ._results import Ids
from ._shapes import Shape, define_shapes, read_shape

# C changes the columns of each group together.
_CHANGES = {
    lib.CZ_CHANGE_SHAPE: ["shapes"],
    lib.CZ_CHANGE_MOTION: ["motions"],
    lib.CZ_CHANGE_POSE: ["positions", "orientations"],
    lib.CZ_CHANGE_VELOCITIES: ["velocities", "angular_velocities"],
    lib.CZ_CHANGE_MARGIN: ["margins"],
    lib.CZ_CHANGE_FILTER: ["layers", "masks"],
    lib.CZ_CHANGE_MASS: ["masses", "densities", "stiffnesses"],
    lib.CZ_CHANGE_SURFACE: ["frictions", "restitutions"],
    lib.CZ_CHANGE_RATE: ["rates"],
    lib.CZ_CHANGE_SENSOR: ["sensors"],
    lib.CZ_CHANGE_CONTINUOUS: ["continuous"],
}


def _change_bits(given: list[str]) -> int:
    """Part of a group is refused, since the rest would silently go back to its defaults."""
    bits = 0
    for bit, group in _CHANGES.items():
        missing = [name for name in group if name not in given]
        if not missing:
            bits |= bit
        elif missing != group:
            raise InvalidError(f"{' and '.join(group)} change together: give {' and '.join(missing)} too")
    return bits


class Edits(Member):
    """Each edit is taken whole or not at all, and applied at the start of a tick, in the order sent."""

    _scheduled: int = lib.CZ_NEXT_TICK

    def add_shape(self, shape: Shape) -> int:
        """Gives its id, which any number of bodies may share."""
        return int(self.add_shapes([shape])[0])

    def add_shapes(self, shapes: Iterable[Shape]) -> Ids:
        """Gives an id for each."""
        definitions = define_shapes(shapes)
        ids = np.zeros(len(definitions), np.uint64)
        self._handle.call(lib.cz_shapes_add, *definitions.batch, pointer(ids))
        return ids

    def remove_shapes(self, ids: ArrayLike) -> None:
        """It is refused while a body has one of them."""
        wanted = id_array(ids)
        self._handle.call(lib.cz_shapes_remove, pointer(wanted), len(wanted))

    def read_shapes(self, ids: ArrayLike) -> list[Shape | None]:
        """The shape with each id, whoever added it, or None if it has been removed."""
        wanted, places = np.unique(id_array(ids), return_inverse=True)
        slot = self._fetch(lib.cz_shapes_read, pointer(wanted), len(wanted), free=lib.cz_shapes_free)
        definitions = (lib.cz_shapes_def(slot[0], index) for index in range(len(wanted)))
        shapes = [read_shape(definition) if definition else None for definition in definitions]
        return [shapes[place] for place in places]

    def add_bodies(
        self, shapes: ArrayLike, *, ids: ArrayLike | None = None, names: Names | None = None,
        motions: ArrayLike | None = None, positions: ArrayLike | None = None, orientations: ArrayLike | None = None,
        velocities: ArrayLike | None = None, angular_velocities: ArrayLike | None = None,
        margins: ArrayLike | None = None, layers: ArrayLike | None = None, masks: ArrayLike | None = None,
        masses: ArrayLike | None = None, densities: ArrayLike | None = None, stiffnesses: ArrayLike | None = None,
        frictions: ArrayLike | None = None, restitutions: ArrayLike | None = None, rates: ArrayLike | None = None,
        sensors: ArrayLike | None = None, continuous: ArrayLike | None = None,
    ) -> Ids:
        """Adds a body for each row of the columns, and gives their ids. One value stands for all.

        `shapes` are ids from `add_shapes`. By default a body is kinematic, unturned and at rest at the origin, with a
        density of 1000 and a friction of 0.5, and the service chooses its id."""
        bodies = define_each(
            lib.cz_body_def_init, shape=Column(shapes, name="shapes"), id=Column(ids, name="ids"),
            name=Column(names, name="names"), motion=Column(motions, name="motions"),
            pose=dict(position=Column(positions, name="positions"),
                      orientation=Column(orientations, name="orientations")),
            velocity=Column(velocities, name="velocities"),
            angular_velocity=Column(angular_velocities, name="angular_velocities"),
            margin=Column(margins, name="margins"), layers=Column(layers), mask=Column(masks, name="masks"),
            mass=Column(masses, name="masses"), density=Column(densities, name="densities"),
            stiffness=Column(stiffnesses, name="stiffnesses"), friction=Column(frictions, name="frictions"),
            restitution=Column(restitutions, name="restitutions"), rate=Column(rates, name="rates"),
            sensor=Column(sensors, name="sensors"), continuous=Column(continuous))
        given = np.zeros(len(bodies), np.uint64)
        self._handle.call(lib.cz_bodies_add, *bodies.batch, pointer(given))
        return given

    def change_bodies(
        self, ids: ArrayLike, *, shapes: ArrayLike | None = None,
        motions: ArrayLike | None = None, positions: ArrayLike | None = None, orientations: ArrayLike | None = None,
        velocities: ArrayLike | None = None, angular_velocities: ArrayLike | None = None,
        margins: ArrayLike | None = None, layers: ArrayLike | None = None, masks: ArrayLike | None = None,
        masses: ArrayLike | None = None, densities: ArrayLike | None = None, stiffnesses: ArrayLike | None = None,
        frictions: ArrayLike | None = None, restitutions: ArrayLike | None = None, rates: ArrayLike | None = None,
        sensors: ArrayLike | None = None, continuous: ArrayLike | None = None,
    ) -> None:
        """Changes the columns that are given. This is also the way to put a static body elsewhere.

        These go together: positions and orientations; both velocities; layers and masks; masses, densities and
        stiffnesses; frictions and restitutions."""
        bodies = define_each(
            lib.cz_body_def_init, id=Column(ids, name="ids"), shape=Column(shapes, name="shapes"),
            motion=Column(motions, name="motions"),
            pose=dict(position=Column(positions, name="positions"),
                      orientation=Column(orientations, name="orientations")),
            velocity=Column(velocities, name="velocities"),
            angular_velocity=Column(angular_velocities, name="angular_velocities"),
            margin=Column(margins, name="margins"), layers=Column(layers), mask=Column(masks, name="masks"),
            mass=Column(masses, name="masses"), density=Column(densities, name="densities"),
            stiffness=Column(stiffnesses, name="stiffnesses"), friction=Column(frictions, name="frictions"),
            restitution=Column(restitutions, name="restitutions"), rate=Column(rates, name="rates"),
            sensor=Column(sensors, name="sensors"), continuous=Column(continuous))
        self._handle.call(lib.cz_bodies_change, *bodies.batch, _change_bits(bodies.columns))

    def remove_bodies(self, ids: ArrayLike) -> None:
        """Their contacts end on that tick, and their ignored pairs are forgotten."""
        wanted = id_array(ids)
        self._handle.call(lib.cz_bodies_remove, pointer(wanted), len(wanted))

    def read_bodies(self) -> Bodies:
        """Every body, with the edits for the next tick applied."""
        return Bodies(self._fetch(lib.cz_bodies_read, free=lib.cz_bodies_free))

    def move(self, ids: ArrayLike, positions: ArrayLike | None = None, orientations: ArrayLike | None = None, *,
             velocities: ArrayLike | None = None, angular_velocities: ArrayLike | None = None) -> None:
        """Gives bodies new poses and velocities. What is left out stays as it is."""
        moves = define(
            lib.cz_move_def_init, ids=Column(id_array(ids)), positions=Column(positions, (3,)),
            orientations=Column(orientations, (4,)), velocities=Column(velocities, (3,)),
            angular_velocities=Column(angular_velocities, (3,)))
        self._handle.call(lib.cz_bodies_move, moves.pointer)

    def push(self, ids: ArrayLike, *, forces: ArrayLike | None = None, torques: ArrayLike | None = None,
             impulses: ArrayLike | None = None, angular_impulses: ArrayLike | None = None,
             points: ArrayLike | None = None, lasting: bool = False) -> None:
        """Pushes dynamic bodies at `points`, or else at their centres of mass. All is in the world frame.

        Forces and torques act for one tick, or with `lasting` replace those that act on every tick."""
        pushes = define(
            lib.cz_push_def_init, ids=Column(id_array(ids)), forces=Column(forces, (3,)),
            torques=Column(torques, (3,)), impulses=Column(impulses, (3,)),
            angular_impulses=Column(angular_impulses, (3,)), points=Column(points, (3,)), lasting=lasting)
        self._handle.call(lib.cz_bodies_push, pushes.pointer)

    def deform(self, ids: ArrayLike, vertices: ArrayLike | Sequence[ArrayLike]) -> None:
        """Gives meshes new vertices in their own frames: one id and a (v, 3) array, or a sequence of each."""
        each = vertices if np.ndim(ids) and isinstance(vertices, Iterable) else [vertices]
        if isinstance(vertices, np.ndarray) and vertices.ndim == 2:
            each = [vertices]
        meshes = [shaped("vertices", mesh, np.float64, (None, 3)) for mesh in each]
        deformations = define(
            lib.cz_deform_def_init, ids=Column(id_array(ids)),
            vertex_counts=Column([len(mesh) for mesh in meshes], name="vertices"),
            vertices=meshes[0] if len(meshes) == 1 else np.concatenate([np.empty((0, 3)), *meshes]))
        self._handle.call(lib.cz_bodies_deform, deformations.pointer)

    def pin(self, ids: ArrayLike, vertices: ArrayLike, *, anchors: ArrayLike | None = None,
            points: ArrayLike | None = None, anchor_vertices: ArrayLike | None = None, driven: bool = False) -> None:
        """Holds vertices of cables or cloths to the world, or to the bodies in `anchors`. One value stands for all.

        Each goes to its point, in the anchor's frame, or else stays where it is. On an anchor that is a cable or a
        cloth it is sewn to one of `anchor_vertices`. With `driven` the edit is motion, like a move."""
        pins = define(
            lib.cz_pin_def_init, ids=Column(ids), vertices=Column(vertices), anchors=Column(anchors),
            points=Column(points, (3,)), anchor_vertices=Column(anchor_vertices), driven=driven)
        self._handle.call(lib.cz_bodies_pin, pins.pointer)

    def unpin(self, ids: ArrayLike, vertices: ArrayLike) -> None:
        """Lets vertices go."""
        pins = define(lib.cz_pin_def_init, ids=Column(ids), vertices=Column(vertices))
        self._handle.call(lib.cz_bodies_unpin, pins.pointer)

    def layer(self, name: str) -> int:
        """The bit of a named layer, which is made on first use and is the same for every client."""
        bit = ffi.new("uint64_t *")
        self._handle.call(lib.cz_world_layer, c_text("name", name), bit)
        return int(bit[0])

    def read_layers(self) -> dict[str, int]:
        """The bit of each layer so far, by its name."""
        slot = self._fetch(lib.cz_layers_read, free=lib.cz_layers_free)
        layers: dict[str, int] = {}
        while name := lib.cz_layers_name(slot[0], len(layers)):
            layers[text(name)] = 1 << len(layers)
        return layers

    def ignore(self, pairs: ArrayLike) -> None:
        """Stops reporting (n, 2) pairs of bodies."""
        ids = rows("pairs", pairs, np.uint64, 2)
        self._handle.call(lib.cz_pairs_ignore, pointer(ids), len(ids))

    def heed(self, pairs: ArrayLike) -> None:
        """Reports ignored pairs again."""
        ids = rows("pairs", pairs, np.uint64, 2)
        self._handle.call(lib.cz_pairs_heed, pointer(ids), len(ids))

    @contextmanager
    def scheduled(self, tick: int) -> Iterator[None]:
        """Edits within the `with` block land on that tick. One that fails there is in its `Report.refusals`."""
        with self._handle.held() as world:
            before, self._scheduled = self._scheduled, integer("tick", tick)
            try:
                lib.cz_world_schedule(world, self._scheduled)
                yield
            finally:
                self._scheduled = before
                lib.cz_world_schedule(world, before)

    @property
    def landed(self) -> int:
        """The tick on which the last edit landed."""
        return int(self._handle.get(lib.cz_world_landed))
