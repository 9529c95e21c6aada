"""Robots in a world, and the part of World that has them and attached bodies."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import c_text, id_array, integer, pointer, pose_array, rows
from ._definitions import define, joined, pose_fields
from ._errors import InvalidError, NotFoundError, call
from ._handles import Handle
from ._member import Member
from ._models import Joints, RobotModel, chosen_joints, copy_model, text_array
from ._native import CData, ffi, lib, text
from ._results import Floats
from ._searches import Filter, _define_filter
from ._verdicts import Verdicts


class Robot:
    """One of this client's robots in a world, from `World.add_robot` or `World.robot`."""

    def __init__(self, world: "Robotics", name: str, model: RobotModel) -> None:
        self._world, self._name, self._model = world, name, model

    @property
    def name(self) -> str:
        """Its links' bodies are called NAME/LINK."""
        return self._name

    @property
    def model(self) -> RobotModel:
        """Its links and joints."""
        return self._model

    @contextmanager
    def _held(self) -> Iterator[CData]:
        """C takes the sizes of arrays from whichever robot has the name now."""
        with self._world._handle.held() as world:
            if self._world._models.get(self._name) is not self._model:
                raise NotFoundError(f"the robot {self._name!r} has been removed")
            yield world

    @property
    def bodies(self) -> dict[str, int]:
        """The id of each link that has a body, by the link's name."""
        with self._held() as world:
            ids = lib.cz_robot_bodies(world, c_text("name", self._name))
            return {text(link.name): ids[index] for index, link in enumerate(self._model._links) if ids[index]}

    def _call(self, function: CData, *arguments: object) -> None:
        with self._held() as world:
            call(function, world, *arguments)

    @property
    def values(self) -> Floats:
        """(j,): its configuration."""
        values = np.zeros(len(self._model.joints))
        self._call(lib.cz_robot_read, c_text("name", self._name), pointer(values), ffi.NULL)
        return values

    @property
    def poses(self) -> Floats:
        """(links, 7): where each link is."""
        poses = np.zeros((len(self._model._links), 7))
        self._call(lib.cz_robot_read, c_text("name", self._name), ffi.NULL, pointer(poses))
        return poses

    def move(self, joints: Joints, *, velocities: Joints | None = None) -> None:
        """Gives values to all joints, or to some by name. Each step moves them on by their velocities, if any."""
        indices, values = chosen_joints(self._model, "joints", joints)
        rates = None
        if velocities is not None:
            driven, given = chosen_joints(self._model, "velocities", velocities)
            whole, rates = self.values, np.zeros(len(self._model.joints))
            whole[indices], rates[driven] = values, given
            indices = np.union1d(indices, driven)
            values, rates = whole[indices], rates[indices]
        self._call(lib.cz_robot_move, define(
            lib.cz_robot_move_def_init, robot=self._name, joints=indices, joint_count=len(indices), values=values,
            velocities=rates).pointer)

    def remove(self) -> None:
        """Puts down what it carries, and removes the bodies that `add_robot` made."""
        with self._held() as world:
            del self._world._models[self._name]
            call(lib.cz_robot_remove, world, c_text("name", self._name))

    def __repr__(self) -> str:
        return f"<Robot {self._name!r}>"


Robots = str | Robot | Sequence[str | Robot]


def _choose_columns(robots: Sequence[Robot], joints: Sequence[str] | None) -> NDArray[np.uint32]:
    starts = np.cumsum([0, *(len(robot.model.joints) for robot in robots)])
    if joints is None:
        return np.arange(starts[-1], dtype=np.uint32)

    def column_of(joint: str) -> int:
        for robot, start in zip(robots, starts):
            if len(robots) == 1 and joint in robot.model.joints:
                return robot.model.joint_index(joint)
            if joint.startswith(robot.name + "/"):
                return int(start) + robot.model.joint_index(joint[len(robot.name) + 1:])
        if len(robots) == 1:
            return robots[0].model.joint_index(joint)
        raise InvalidError(f"with several robots, write the joint {joint!r} as ROBOT/JOINT")

    return np.array([column_of(joint) for joint in ([joints] if isinstance(joints, str) else joints)], np.uint32)


class Robotics(Member):
    """Robots and attachments are this client's own: the service and other clients see ordinary bodies."""

    def __init__(self, handle: Handle, timeout: float) -> None:
        super().__init__(handle, timeout)
        self._models: dict[str, RobotModel] = {}

    def add_robot(self, name: str, model: RobotModel, *, pose: ArrayLike = (0, 0, 0), joints: Joints | None = None,
                  margin: float | None = None, layers: int | None = None, mask: int | None = None,
                  friction: float | None = None, bodies: Mapping[str, int] | None = None) -> Robot:
        """Adds a body NAME/LINK for each link with a shape, and ignores the model's pairs.

        With `bodies`, the ids of links that are in the world already, nothing is sent."""
        if not isinstance(model, RobotModel):
            raise TypeError(f"expected a RobotModel, as from RobotModel.from_urdf(path), not {type(model).__name__}")
        ids = np.zeros(len(model._links), np.uint64)
        for link, body in (bodies or {}).items():
            ids[model.link_index(link)] = integer("bodies", body)
        definition = define(
            lib.cz_robot_def_init, name=name, model=model._address,
            pose=pose_fields(pose_array("pose", pose)), values=None if joints is None else model.configuration(joints),
            body=define(lib.cz_body_def_init, margin=margin, layers=layers, mask=mask, friction=friction),
            bodies=None if bodies is None else ids)
        with self._handle.held():
            self._handle.call(lib.cz_robot_add, definition.pointer)
            self._models[name] = model
        return Robot(self, name, model)

    def robot(self, name: str) -> Robot:
        """One that this client has added, by itself or with a scene."""
        with self._handle.held() as world:
            if name not in self._models:
                model = lib.cz_robot_model(world, c_text("name", name))
                if not model:
                    raise NotFoundError(f"this client has no robot {name!r}")
                self._models[name] = copy_model(model)
            return Robot(self, name, self._models[name])

    def attach(self, bodies: ArrayLike, parent: SupportsIndex | str, *, pose: ArrayLike | None = None,
               touches: ArrayLike = ()) -> None:
        """Picks bodies up, where they are or at a `pose` in the parent's frame. `parent` is an id, or "ROBOT/LINK".

        Until they are put down they are kinematic, and ignored with the parent and the ids in `touches`."""
        robot = link = parent_id = None
        if isinstance(parent, str):
            robot, link = self._split_link(parent)
        else:
            parent_id = integer("parent", parent)
        touched, place = id_array(touches, "touches"), None if pose is None else pose_array("pose", pose)
        each = [define(lib.cz_attach_def_init, body=body, parent=parent_id, robot=robot, link=link, pose=place,
                       touches=touched, touch_count=len(touched)) for body in id_array(bodies, "bodies")]
        self._handle.call(lib.cz_bodies_attach, *joined(lib.cz_attach_def_init, each).batch)

    def _split_link(self, name: str) -> tuple[str, str]:
        for at, letter in enumerate(name):
            if letter == "/" and self._handle.get(lib.cz_robot_model, c_text("parent", name[:at])):
                return name[:at], name[at + 1:]
        raise NotFoundError(f"the parent {name!r} is no ROBOT/LINK of this client's; give any other body by its id")

    def detach(self, bodies: ArrayLike) -> None:
        """Puts them down. One that was dynamic is so again, with the velocities that it has, and any other stops."""
        ids = id_array(bodies, "bodies")
        self._handle.call(lib.cz_bodies_detach, pointer(ids), len(ids))

    def is_carried(self, body: SupportsIndex) -> bool:
        """Whether this client moves it as a link or an attached body."""
        return bool(self._handle.get(lib.cz_body_is_carried, integer("body", body)))

    def _check(self, function: CData, robots: Robots, joints: Sequence[str] | None, values: ArrayLike,
               ends: ArrayLike | None, clearance: float, measure: bool, reach: float,
               filter: Filter | None) -> Verdicts:
        with self._handle.held():
            given = [robots] if isinstance(robots, (str, Robot)) else robots
            chosen = [self.robot(each.name if isinstance(each, Robot) else each) for each in given]
            columns = _choose_columns(chosen, joints)
            starts = rows("values" if ends is None else "starts", values, np.float64, len(columns))
            goals = None if ends is None else rows("ends", ends, np.float64, len(columns))
            if goals is not None and len(goals) != len(starts):
                if 1 not in (len(goals), len(starts)):
                    raise InvalidError(f"ends has {len(goals)} rows, but starts has {len(starts)}")
                starts, goals = np.broadcast_arrays(starts, goals)
            definition = define(
                lib.cz_check_def_init, robots=text_array("robots", [robot.name for robot in chosen]),
                robot_count=len(chosen), joints=columns, joint_count=len(columns), count=len(starts), values=starts,
                ends=goals, clearance=clearance, measure=measure, reach=reach, filter=_define_filter(filter))
            return Verdicts(self._fetch(function, definition.pointer, free=lib.cz_verdicts_free))

    def check_configurations(self, robots: Robots, values: ArrayLike, *, joints: Sequence[str] | None = None,
                             clearance: float = 0.0, measure: bool = False, reach: float = math.inf,
                             filter: Filter | None = None) -> Verdicts:
        """Whether each of (n, j) configurations is clear, for one robot or several that move together.

        `joints` names the columns if they are not all. With `measure`, it finds the closest pair within `reach`."""
        return self._check(lib.cz_check_configurations, robots, joints, values, None, clearance, measure, reach, filter)

    def check_paths(self, robots: Robots, starts: ArrayLike, ends: ArrayLike, *, joints: Sequence[str] | None = None,
                    clearance: float = 0.0, filter: Filter | None = None) -> Verdicts:
        """Proves each straight path between two configurations clear, or finds its first contact."""
        return self._check(lib.cz_check_paths, robots, joints, starts, ends, clearance, False, math.inf, filter)
