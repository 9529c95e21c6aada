"""Collizone: what touches what, how deep, in which direction and with what force.

    with collizone.Service() as service, service.create_world() as world:
        ball = world.add_shape(collizone.Sphere(1))
        world.add_bodies(ball, positions=[[0, 0, 0], [1.5, 0, 0]])
        print(world.step().distances)

Units are SI, z is up, and a quaternion is x y z w."""

from ._bodies import Bodies
from ._enums import (
    ALL_LAYERS, DEFAULT_LAYER, ID_MAX, MAX_MAGNITUDE, MIN_SIZE, NO_FEATURE, Accelerator, BumpKind, Clock, ContactFlag,
    Culling, Detector, Event, HitFlag, MobileModel, MonitorMode, Motion, Notice, Reaction, Response, SweepKind,
    Tracking,
)
from ._errors import (
    ClosedError, ConflictError, DeniedError, Error, ExistsError, FailedError, InputOutputError, InvalidError,
    LimitError, NotFoundError, OutOfMemoryError, ProtocolError, RewoundError, TimedOutError, UnavailableError,
    UnsupportedError,
)
from ._exports import ExportInfo, Recording, inspect_export
from ._gaps import Gaps
from ._hits import Hits
from ._mesh_files import MeshFile
from ._models import JointType, Link, RobotModel
from ._native import VERSION as _VERSION
from ._overview import Overview, Traffic, WorkerInfo, WorldInfo
from ._pairs import Contact, check_pose, clearance, contact, contacts
from ._playback import Playback
from ._replay import MismatchError, Replay
from ._reports import Contacts, Refusal, Report
from ._robots import Robot
from ._scene import Scene, SceneBodies
from ._searches import Filter
from ._service import Service
from ._settings import WorldSettings
from ._shapes import (
    Box, Cable, Capsule, Cavity, Cloth, Cloud, Compound, Cone, Convex, Cylinder, Ellipsoid, Fabric, HeightField,
    MassProperties, Mesh, Patches, Plane, Shape, Sphere,
)
from ._sweeps import Impact, Impacts, Trajectory, impact, sweep
from ._verdicts import Verdicts
from ._world import World

__all__ = [
    "ALL_LAYERS", "DEFAULT_LAYER", "ID_MAX", "MAX_MAGNITUDE", "MIN_SIZE", "NO_FEATURE", "Accelerator", "Bodies", "Box",
    "BumpKind", "Cable", "Capsule", "Cavity", "Clock", "ClosedError", "Cloth", "Cloud", "Compound", "Cone",
    "ConflictError", "Contact", "ContactFlag", "Contacts", "Convex", "Culling", "Cylinder", "DeniedError", "Detector",
    "Ellipsoid", "Error", "Event", "ExistsError", "ExportInfo", "Fabric", "FailedError", "Filter", "Gaps",
    "HeightField", "HitFlag", "Hits", "Impact", "Impacts", "InputOutputError", "InvalidError", "JointType",
    "LimitError", "Link", "MassProperties", "Mesh", "MeshFile", "MismatchError", "MobileModel", "MonitorMode", "Motion",
    "NotFoundError", "Notice", "OutOfMemoryError", "Overview", "Patches", "Plane", "Playback", "ProtocolError",
    "Reaction", "Recording", "Refusal", "Replay", "Report", "Response", "RewoundError", "Robot", "RobotModel", "Scene",
    "SceneBodies", "Service", "Shape", "Sphere", "SweepKind", "TimedOutError", "Tracking", "Traffic", "Trajectory",
    "UnavailableError", "UnsupportedError", "Verdicts", "WorkerInfo", "World", "WorldInfo", "WorldSettings",
    "check_pose", "clearance", "contact", "contacts", "impact", "inspect_export", "sweep",
]

__version__ = _VERSION

# Tracebacks and pickles then have the public names, which last, and not those of the modules.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__
