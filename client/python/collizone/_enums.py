"""The headers' enums and constants."""

from enum import IntEnum, IntFlag

from ._native import lib

ID_MAX: int = lib.CZ_ID_MAX
NO_FEATURE: int = lib.CZ_NO_FEATURE
DEFAULT_LAYER: int = lib.CZ_LAYER_DEFAULT
ALL_LAYERS: int = lib.CZ_ALL_LAYERS
MAX_MAGNITUDE: float = lib.CZ_MAX_MAGNITUDE
MIN_SIZE: float = lib.CZ_MIN_SIZE


class Motion(IntEnum):
    """What moves a body: nothing; its owner and its own velocities; or gravity, contacts and pushes."""

    STATIC = lib.CZ_MOTION_STATIC
    KINEMATIC = lib.CZ_MOTION_KINEMATIC
    DYNAMIC = lib.CZ_MOTION_DYNAMIC


class Clock(IntEnum):
    """When a tick runs: once every driver has asked; every dt of wall time; or for each body at its own rate."""

    LOCKSTEP = lib.CZ_CLOCK_LOCKSTEP
    REALTIME = lib.CZ_CLOCK_REALTIME
    AUTONOMOUS = lib.CZ_CLOCK_AUTONOMOUS


class Event(IntEnum):
    """Whether a pair has come within its margin on this tick, was so already, or no longer is."""

    BEGIN = lib.CZ_EVENT_BEGIN
    PERSIST = lib.CZ_EVENT_PERSIST
    END = lib.CZ_EVENT_END


class Accelerator(IntEnum):
    """How the triangles of a deformed mesh are found. The contacts are the same."""

    TREE = lib.CZ_ACCELERATOR_TREE
    GRID = lib.CZ_ACCELERATOR_GRID


class Detector(IntEnum):
    """How the contacts between thin bodies are found. TRACKED may miss one."""

    EXACT = lib.CZ_DETECTOR_EXACT
    TRACKED = lib.CZ_DETECTOR_TRACKED


class Response(IntEnum):
    """What keeps a thin body from crossing. The PROGRAMME's contacts hardly yield, and it is for few of them."""

    SPRINGS = lib.CZ_RESPONSE_SPRINGS
    PROGRAMME = lib.CZ_RESPONSE_PROGRAMME


class Notice(IntFlag):
    """The bits of `Report.notice_flags`."""

    TRACKED = lib.CZ_NOTICE_TRACKED
    UNRESOLVED = lib.CZ_NOTICE_UNRESOLVED
    CROSSED = lib.CZ_NOTICE_CROSSED
    UNSETTLED = lib.CZ_NOTICE_UNSETTLED
    USED_SPRINGS = lib.CZ_NOTICE_USED_SPRINGS


class MonitorMode(IntEnum):
    """Every local minimum of the distance; those around what the search has found; or the search's own."""

    EXACT = lib.CZ_MONITOR_EXACT
    HYBRID = lib.CZ_MONITOR_HYBRID
    SEARCH = lib.CZ_MONITOR_SEARCH


class MobileModel(IntEnum):
    """What proposes a mobile's targets: its owner, gravity, springs along a cable, or shape matching."""

    DRIVEN = lib.CZ_MOBILE_DRIVEN
    FALLING = lib.CZ_MOBILE_FALLING
    CATHETER = lib.CZ_MOBILE_CATHETER
    SOFT = lib.CZ_MOBILE_SOFT


class Tracking(IntEnum):
    """What of a mobile is kept out of the walls. Each has all that those before it have."""

    VERTICES = lib.CZ_TRACKING_VERTICES
    EDGES = lib.CZ_TRACKING_EDGES
    SWEEPS = lib.CZ_TRACKING_SWEEPS
    FACES = lib.CZ_TRACKING_FACES


class Culling(IntEnum):
    """Which of a mobile's edges go untested."""

    NONE = lib.CZ_CULLING_NONE
    SAME_CELL = lib.CZ_CULLING_SAME_CELL
    BACK = lib.CZ_CULLING_BACK
    HYBRID = lib.CZ_CULLING_HYBRID


class Reaction(IntEnum):
    """What a mobile does at a wall."""

    STOP = lib.CZ_REACTION_STOP
    SLIDE = lib.CZ_REACTION_SLIDE
    INSERT = lib.CZ_REACTION_INSERT


class BumpKind(IntEnum):
    """The values of `Report.bump_kinds`."""

    VERTEX = lib.CZ_BUMP_VERTEX
    EDGE = lib.CZ_BUMP_EDGE
    FACE = lib.CZ_BUMP_FACE
    PUSHED = lib.CZ_BUMP_PUSHED
    INSERTED = lib.CZ_BUMP_INSERTED
    SNAGGED = lib.CZ_BUMP_SNAGGED


class SweepKind(IntEnum):
    """What the four points of a sweep are, in their order."""

    VERTEX_TRIANGLE = lib.CZ_SWEEP_VERTEX_TRIANGLE
    EDGE_EDGE = lib.CZ_SWEEP_EDGE_EDGE


class ContactFlag(IntFlag):
    """The bits of `Contacts.flags`."""

    NOT_CONVERGED = lib.CZ_CONTACT_NOT_CONVERGED
    SITES = lib.CZ_CONTACT_SITES
    CUT = lib.CZ_CONTACT_CUT
    ENCLOSED = lib.CZ_CONTACT_ENCLOSED
    SWEPT = lib.CZ_CONTACT_SWEPT
    TRACKED = lib.CZ_CONTACT_TRACKED


class HitFlag(IntFlag):
    """The bits of `Hits.flags`."""

    NOT_CONVERGED = lib.CZ_HIT_NOT_CONVERGED
    COLLIDES = lib.CZ_HIT_COLLIDES
