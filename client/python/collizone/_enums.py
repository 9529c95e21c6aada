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
