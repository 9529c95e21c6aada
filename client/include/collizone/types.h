/* Collizone's plain data. Units are SI, z is up, and frames are right-handed. */
#ifndef COLLIZONE_TYPES_H
#define COLLIZONE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CZ_API __attribute__((visibility("default")))

/* Names a body or a shape within its world, from 1 to CZ_ID_MAX, which a JSON number still holds exactly. */
typedef uint64_t cz_id;
#define CZ_ID_MAX UINT64_C(9007199254740991)

/* In place of a tick: the next one that has not run. */
#define CZ_NEXT_TICK UINT64_MAX

/* Two convex shapes have at most this many contact points. */
#define CZ_MAX_POINTS 4

/* In place of the index of a triangle or a part, for a shape that has neither. */
#define CZ_NO_FEATURE UINT32_MAX

/* The largest coordinate, size, margin or speed. Its eighth power is still a double. */
#define CZ_MAX_MAGNITUDE 1e15

/* The smallest radius or size of a shape that is not zero. */
#define CZ_MIN_SIZE 1e-15

typedef enum cz_status {
    CZ_OK = 0,
    CZ_ERROR_INVALID = 1,     /* the input is malformed or out of range */
    CZ_ERROR_NOT_FOUND = 2,   /* no such world, body, shape or file */
    CZ_ERROR_EXISTS = 3,      /* the id or name is taken */
    CZ_ERROR_CONFLICT = 4,    /* not possible in the present state, such as a tick that has passed */
    CZ_ERROR_DENIED = 5,      /* it belongs to another client */
    CZ_ERROR_LIMIT = 6,       /* past a stated limit */
    CZ_ERROR_UNSUPPORTED = 7, /* this version cannot do it */
    CZ_ERROR_TIMEOUT = 8,     /* the deadline passed; the request may still take effect */
    CZ_ERROR_UNAVAILABLE = 9, /* the service cannot be reached */
    CZ_ERROR_PROTOCOL = 10,   /* the other end sent something that makes no sense */
    CZ_ERROR_FAILED = 11,     /* the world has stopped, for the reason given */
    CZ_ERROR_MEMORY = 12,     /* out of memory */
    CZ_ERROR_IO = 13,         /* the operating system refused, as for a full disk */
    CZ_ERROR_REWOUND = 14     /* a restart took the world back; `index` is its next tick */
} cz_status;

/* Why a call failed. Every call that takes one also accepts NULL. */
typedef struct cz_error {
    cz_status code;
    int64_t index;     /* the element of a batch that failed, or -1 */
    char message[496]; /* UTF-8, for people */
} cz_error;

/* A local point p lies at R p + position, where R is the quaternion's rotation. */
typedef struct cz_pose {
    double position[3];
    double orientation[4]; /* x y z w */
} cz_pose;

typedef enum cz_shape_type {
    CZ_SHAPE_SPHERE = 1,       /* radius */
    CZ_SHAPE_BOX = 2,          /* size */
    CZ_SHAPE_CAPSULE = 3,      /* radius, and the length of its core segment, centred along z */
    CZ_SHAPE_CYLINDER = 4,     /* radius and length, centred along z */
    CZ_SHAPE_CONE = 5,         /* radius and length, with the apex at z = length / 2 */
    CZ_SHAPE_ELLIPSOID = 6,    /* radii */
    CZ_SHAPE_PLANE = 7,        /* the solid below z = 0 */
    CZ_SHAPE_CONVEX = 8,       /* the hull of vertices, which may span only a plane, a line or a point */
    CZ_SHAPE_MESH = 9,         /* vertices and triangles: any soup, and a solid where it is closed */
    CZ_SHAPE_COMPOUND = 10,    /* parts, which are convex, at part_poses */
    CZ_SHAPE_HEIGHTFIELD = 11, /* rows of heights over size[0] by size[1], centred on the z axis */
    CZ_SHAPE_CABLE = 12,       /* vertices in order along it, radius and fabric. It is straight at rest */
    CZ_SHAPE_CLOTH = 13,       /* vertices as at rest, triangles, thickness and fabric */
    CZ_SHAPE_CLOUD = 14,       /* vertices, which are all there is of it, and thickness */
    CZ_SHAPE_PATCHES = 15,     /* Bézier: vertices, by patch and row; degrees, weights and thickness */
    CZ_SHAPE_CAVITY = 16       /* vertices and cells. To all but its mobiles it is its outer surface */
} cz_shape_type;

/* How the triangles of a deformed mesh are found. The contacts are the same. */
typedef enum cz_accelerator {
    CZ_ACCELERATOR_TREE = 0,
    CZ_ACCELERATOR_GRID = 1
} cz_accelerator;

/* How the contacts between thin bodies are found. Those with other bodies are always found exactly. */
typedef enum cz_detector {
    CZ_DETECTOR_EXACT = 0,
    CZ_DETECTOR_TRACKED = 1 /* by following random pairs of edges. It may miss a contact */
} cz_detector;

/* What keeps a thin body from crossing. */
typedef enum cz_response {
    CZ_RESPONSE_SPRINGS = 0,
    CZ_RESPONSE_PROGRAMME = 1 /* a quadratic programme, whose contacts hardly yield. It is for few of them */
} cz_response;

/* What there is to say of a thin body's step, in cz_report_notice_flags. */
#define CZ_NOTICE_TRACKED 1U    /* its detector may miss a contact */
#define CZ_NOTICE_UNRESOLVED 2U /* its step stopped short, as in a pinch */
#define CZ_NOTICE_CROSSED                                                                                    \
    4U                         /* it was put where it crosses something, and is held still until it does not \
                                */
#define CZ_NOTICE_UNSETTLED 8U /* a solve gave only its best answer, which lets nothing cross either */
#define CZ_NOTICE_USED_SPRINGS 16U /* the programme had too many rows */

/* What proposes a mobile's targets. */
typedef enum cz_mobile_model {
    CZ_MOBILE_DRIVEN = 1,   /* its owner */
    CZ_MOBILE_FALLING = 2,  /* gravity, for each vertex by itself */
    CZ_MOBILE_CATHETER = 3, /* springs along a polyline, whose first two vertices are driven */
    CZ_MOBILE_SOFT = 4      /* shape matching */
} cz_mobile_model;

/* What of a mobile is kept out of the walls. Each has all that those before it have. */
typedef enum cz_tracking {
    CZ_TRACKING_VERTICES = 1,
    CZ_TRACKING_EDGES = 2,  /* where they end up, so an obstacle that is thinner than a step may be passed */
    CZ_TRACKING_SWEEPS = 3, /* all that the edges pass over */
    CZ_TRACKING_FACES = 4
} cz_tracking;

/* Which vertices' edges go untested. */
typedef enum cz_culling {
    CZ_CULLING_NONE = 0,
    CZ_CULLING_SAME_CELL = 1, /* those that stay in one convex cell, which misses nothing */
    CZ_CULLING_BACK =
        2, /* those that move into a closed surface, which is safe if steps are small beside it */
    CZ_CULLING_HYBRID = 3
} cz_culling;

/* What a mobile does at a wall. */
typedef enum cz_reaction {
    CZ_REACTION_STOP = 1,
    CZ_REACTION_SLIDE = 2,
    CZ_REACTION_INSERT = 3 /* it slides, and an edge bends round a ridge at a particle that is put there */
} cz_reaction;

/* What of a mobile met a wall. */
typedef enum cz_bump_kind {
    CZ_BUMP_VERTEX = 1,
    CZ_BUMP_EDGE = 2,
    CZ_BUMP_FACE = 3,
    CZ_BUMP_PUSHED = 4,   /* a vertex, which a wall that moved or appeared has pushed aside */
    CZ_BUMP_INSERTED = 5, /* where an edge has an inserted particle. The time is how far along it that is */
    CZ_BUMP_SNAGGED = 6   /* a wall has come through the mobile, or buried it. The row has nothing else */
} cz_bump_kind;

/* A change to a cavity's cells. */
typedef enum cz_carving_kind {
    CZ_CARVE_FILL = 1,  /* the cells become obstacles */
    CZ_CARVE_CLEAR = 2, /* they become free */
    CZ_CARVE_CUT = 3,   /* the faces between each two cells become walls with no thickness */
    CZ_CARVE_SEW = 4,   /* undoes that */
    CZ_CARVE_MERGE = 5, /* the first of two cells takes in the second */
    CZ_CARVE_SPLIT = 6  /* one cell gets a face through a loop of its vertices */
} cz_carving_kind;

typedef enum cz_motion {
    CZ_MOTION_STATIC = 1,    /* never moves; two static bodies are never reported */
    CZ_MOTION_KINEMATIC = 2, /* moved by its owner and by its own velocities */
    CZ_MOTION_DYNAMIC = 3    /* moved by gravity, contacts and its owner's pushes */
} cz_motion;

typedef enum cz_clock {
    CZ_CLOCK_LOCKSTEP = 1,  /* a tick runs when every driver has asked for it, or the deadline has passed */
    CZ_CLOCK_REALTIME = 2,  /* a tick runs every dt of wall time, and waits for nobody */
    CZ_CLOCK_AUTONOMOUS = 3 /* each body steps at its own rate, and ticks count reports */
} cz_clock;

typedef enum cz_event {
    CZ_EVENT_BEGIN = 1,   /* the pair came within its margin on this tick */
    CZ_EVENT_PERSIST = 2, /* it was within it on the last tick too */
    CZ_EVENT_END = 3      /* it no longer is, or a body was removed or filtered; there is no geometry */
} cz_event;

/* Definitions grow only at the end. Fill one with its init call, which records the caller's size. */

/* What a cable or a cloth is made of. Its mass and friction are its body's. */
typedef struct cz_fabric_def {
    size_t struct_size;
    double stretching;   /* a cable's EA in N, or N/m for each edge of a cloth; 0, the default, is from its
                            weight */
    double bending;      /* a cable's EI in N m^2, or a cloth's in N m; 0 */
    double damping;      /* of both of those, over the stiffness; 0.002 seconds */
    double drag;         /* the rate at which the air slows it, per second; 0 */
    double max_strain;   /* by which an edge may lengthen or shorten; 0, the default, is no limit */
    bool self_collision; /* true */
    cz_detector detector;
    cz_response response;
    uint64_t seed; /* of the tracked detector */
} cz_fabric_def;

/* The cells of a cavity. Corners are in Gmsh's order: a base that turns anticlockwise as seen from inside,
 * and then the apex, or the corner above each of the base's. */
typedef struct cz_cells_def {
    size_t struct_size;
    size_t count;
    const uint32_t
        *kinds; /* each one's corners: 4 for a tetrahedron, 5 a pyramid, 6 a prism, 8 a hexahedron */
    const uint32_t *corners;   /* indices of vertices, cell after cell */
    const uint32_t *obstacles; /* indices of the cells that are not free */
    size_t obstacle_count;
} cz_cells_def;

typedef struct cz_shape_def {
    size_t struct_size;
    cz_shape_type type;
    double radius;
    double length;
    double size[3]; /* full extents */
    double radii[3];
    const double *vertices; /* x y z for each; copied by the call that takes the definition */
    size_t vertex_count;
    const uint32_t *triangles; /* 3 indices of vertices for each, from 0 */
    size_t triangle_count;
    double thickness;    /* of a mesh's surface, half on each side */
    bool self_collision; /* whether a deformed mesh is tested against itself */
    cz_accelerator accelerator;
    const struct cz_shape_def *parts; /* each is as long as the first one's struct_size */
    const cz_pose *part_poses;        /* NULL: all at the origin */
    size_t part_count;
    const double *heights; /* row by row; x rises along a row, and y from one to the next */
    size_t rows, columns;
    const cz_fabric_def *fabric; /* NULL: the defaults */
    uint32_t degrees[2]; /* of patches along u, and along v, which rises in a row; up to 7. Zeros: bicubic */
    const double *weights; /* one for each of their vertices; NULL: 1 */
    const cz_cells_def *cells;
} cz_shape_def;

/* How bodies move inside a cavity. Friction and restitution are each body's own. */
typedef struct cz_mobile_def {
    size_t struct_size;
    cz_id cavity;          /* 0 lets the bodies out, where they are */
    cz_mobile_model model; /* driven */
    cz_tracking tracking;  /* sweeps */
    cz_culling culling;    /* same cell */
    cz_reaction reaction;  /* slide */
    uint32_t bisections;   /* that find when an edge met a wall; 0, the default, is the exhaustive search */
    uint32_t substeps;     /* 0, the default, is 8 for a catheter and otherwise 1 */
    /* These three go from 0 to 1, which is the most that a substep can bear. */
    double stiffness;   /* 0.5 */
    double bending;     /* a catheter's, as a share of that; 1 */
    double damping;     /* 0.1 */
    double drag;        /* the share of its velocity relative to the cavity that it loses in a second; 0 */
    double velocity[3]; /* that it starts with */
    double feed;        /* by how much a catheter is to be longer than its shape */
    double feed_speed;  /* 0, the default, is at once */
    double steering[3]; /* the way in which its tip is to point; the length, up to 1, is how firmly */
    bool driven;        /* the edit is motion, like a move: it does not wait for a service's disk */
} cz_mobile_def;

typedef struct cz_contact_point {
    double a[3]; /* on the first body, in the world frame */
    double b[3]; /* on the second */
    double distance;
} cz_contact_point;

/* How two shapes lie to each other. */
typedef struct cz_contact {
    double distance;  /* the least over the pair; negative for depth */
    double normal[3]; /* unit, from a to b */
    double tolerance; /* the accuracy promised for `distance`; a smaller depth is touching */
    uint32_t point_count;
    bool converged; /* false: the best answer found, which may be outside the tolerance */
    cz_contact_point points[CZ_MAX_POINTS]; /* the first has the least distance */
} cz_contact;

/* What two moving primitives are. Their four points come in this order. */
typedef enum cz_sweep_kind {
    CZ_SWEEP_VERTEX_TRIANGLE = 1,
    CZ_SWEEP_EDGE_EDGE = 2
} cz_sweep_kind;

#endif
