/* Worlds, their shapes and bodies, and their ticks. One thread at a time may use a cz_world. */
#ifndef COLLIZONE_WORLD_H
#define COLLIZONE_WORLD_H

#include <collizone/results.h>
#include <collizone/service.h>
#include <collizone/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cz_world cz_world;

typedef struct cz_world_def {
    size_t struct_size;
    const char *name;  /* unique in the service; "world" by default */
    double dt;         /* seconds a tick; 0.01 */
    double margin;     /* pairs up to this far apart are reported; 0 */
    double zone_size;  /* 0, the default, chooses it from the bodies. It never changes the answer */
    uint32_t drivers;  /* how many drivers tick 0 waits for; 1 */
    bool spread;       /* use every worker, however small the world */
    bool driver;       /* whether this client is a driver, whom every tick waits for; true */
    bool keep;         /* whether the world outlives this client */
    cz_clock clock;    /* lockstep */
    double deadline;   /* lockstep: seconds that a tick waits for late drivers; 0, the default, is no end */
    double gravity[3]; /* 0 0 -9.81 */
    uint32_t substeps; /* of a tick; 0, the default, takes as many as the dynamic bodies need */
    bool sleep;        /* whether dynamic bodies that have come to rest may sleep; true */
    bool continuous;   /* as if every body were */
} cz_world_def;

typedef struct cz_join_def {
    size_t struct_size;
    const char *name;
    bool driver; /* true */
    bool keep;   /* whether this client's bodies stay when it goes */
} cz_join_def;

/* A pair is reported only if each body's mask has a bit of the other's layers. */
#define CZ_LAYER_DEFAULT UINT64_C(1)
#define CZ_ALL_LAYERS UINT64_MAX

typedef struct cz_body_def { /* NOLINT(clang-analyzer-optin.performance.Padding): it only grows */
    size_t struct_size;
    cz_id id;         /* 0, the default, leaves it to the service */
    const char *name; /* unique in the world, or NULL */
    cz_id shape;
    cz_motion motion; /* kinematic */
    bool sensor;      /* it is reported, and neither pushes nor is pushed */
    cz_pose pose;
    double velocity[3];         /* of a kinematic body's origin, or a dynamic body's centre of mass */
    double angular_velocity[3]; /* about that point; world frame, radians a second */
    double margin;              /* a pair uses the largest of its bodies' and the world's */
    uint64_t layers;            /* CZ_LAYER_DEFAULT */
    uint64_t mask;              /* CZ_ALL_LAYERS */
    double mass;                /* 0, the default: from the density if it is dynamic, and otherwise none */
    double density;             /* 1000 */
    double stiffness;           /* N/m; 0, the default: from the mass, or rigid if there is none */
    double friction;            /* 0.5; a pair uses the geometric mean */
    double restitution;         /* 0, and up to 1; a pair uses the larger */
    double rate;                /* steps a second on the autonomous clock; 0, the default, is one each dt */
    bool continuous;            /* its contacts cover the motion since the tick before */
} cz_body_def;

/* Which fields cz_bodies_change takes from its definitions. */
#define CZ_CHANGE_SHAPE 0x01U
#define CZ_CHANGE_MOTION 0x02U
#define CZ_CHANGE_POSE 0x04U
#define CZ_CHANGE_VELOCITIES 0x08U
#define CZ_CHANGE_MARGIN 0x10U
#define CZ_CHANGE_FILTER 0x20U  /* layers and mask */
#define CZ_CHANGE_MASS 0x40U    /* mass, density and stiffness */
#define CZ_CHANGE_SURFACE 0x80U /* friction and restitution */
#define CZ_CHANGE_RATE 0x100U
#define CZ_CHANGE_SENSOR 0x200U
#define CZ_CHANGE_CONTINUOUS 0x400U

/* Columns with a row for each body. What a NULL column would set is left as it is. */
typedef struct cz_move_def {
    size_t struct_size;
    size_t count;
    const cz_id *ids;
    const double *positions;          /* 3 a body */
    const double *orientations;       /* 4 */
    const double *velocities;         /* 3 */
    const double *angular_velocities; /* 3 */
} cz_move_def;

/* Columns with a row for each dynamic body, in the world frame. Any but `ids` may be NULL. */
typedef struct cz_push_def {
    size_t struct_size;
    size_t count;
    const cz_id *ids;
    const double *forces;           /* 3 a body; they act throughout one tick, and add up */
    const double *torques;          /* 3 */
    const double *impulses;         /* 3; they act at once */
    const double *angular_impulses; /* 3 */
    const double *points; /* 3: where the force and the impulse act; the centre of mass by default */
    bool lasting;         /* the force and torque replace the body's lasting ones, which act on every tick */
} cz_push_def;

/* New vertices for bodies whose shape is a mesh: as many as the shape has, in its order and in the body's
 * frame. */
typedef struct cz_deform_def {
    size_t struct_size;
    size_t count;
    const cz_id *ids;
    const size_t *vertex_counts; /* 1 a body */
    const double *vertices;      /* x y z for each; one body's follow another's */
} cz_deform_def;

CZ_API void cz_world_def_init(cz_world_def *def, size_t size);
CZ_API void cz_join_def_init(cz_join_def *def, size_t size);
CZ_API void cz_body_def_init(cz_body_def *def, size_t size);
CZ_API void cz_move_def_init(cz_move_def *def, size_t size);
CZ_API void cz_push_def_init(cz_push_def *def, size_t size);
CZ_API void cz_deform_def_init(cz_deform_def *def, size_t size);

/* A NULL definition takes the defaults. */
CZ_API cz_status cz_world_create(cz_service *service, const cz_world_def *def, cz_world **world,
                                 cz_error *error);
CZ_API cz_status cz_world_join(cz_service *service, const cz_join_def *def, cz_world **world,
                               cz_error *error);

/* Leaves the world. Unless `keep` was set, a world that this client created is deleted, and in one that it
 * joined its bodies are removed. Bodies that are kept have no owner until they are claimed. */
CZ_API void cz_world_close(cz_world *world);

/* The settings that the world was created with, which last as long as the handle. */
CZ_API const cz_world_def *cz_world_settings(const cz_world *world);

/* This client's number in the world, from 1, by which owners and late drivers are named. */
CZ_API uint64_t cz_world_client(const cz_world *world);

/* The tick that this client's next step asks for. */
CZ_API uint64_t cz_world_tick(const cz_world *world);

/* The bit of a named layer, the same for every client. A world has up to 64, and the first is "default". */
CZ_API cz_status cz_world_layer(cz_world *world, const char *name, uint64_t *bit, cz_error *error);

/* Shapes never change, and any number of bodies may share one. `ids` receives one for each. */
CZ_API cz_status cz_shapes_add(cz_world *world, const cz_shape_def *defs, size_t count, size_t stride,
                               cz_id *ids, cz_error *error);

/* Refused while a body has one of them. */
CZ_API cz_status cz_shapes_remove(cz_world *world, const cz_id *ids, size_t count, cz_error *error);

/* Edits. Each is taken whole or not at all, and is applied at the start of a tick, in the order sent. */

/* `ids` may be NULL. */
CZ_API cz_status cz_bodies_add(cz_world *world, const cz_body_def *defs, size_t count, size_t stride,
                               cz_id *ids, cz_error *error);

/* `fields` is a set of CZ_CHANGE_ bits. This is also the way to put a static body elsewhere. */
CZ_API cz_status cz_bodies_change(cz_world *world, const cz_body_def *defs, size_t count, size_t stride,
                                  uint32_t fields, cz_error *error);

CZ_API cz_status cz_bodies_move(cz_world *world, const cz_move_def *moves, cz_error *error);
CZ_API cz_status cz_bodies_push(cz_world *world, const cz_push_def *pushes, cz_error *error);
CZ_API cz_status cz_bodies_remove(cz_world *world, const cz_id *ids, size_t count, cz_error *error);

/* Vertices are motion, like poses. A body keeps them until it is given others, or another shape. */
CZ_API cz_status cz_bodies_deform(cz_world *world, const cz_deform_def *deformations, cz_error *error);

/* Stops reporting pairs, or starts again. `ids` has two for each pair. Removing a body forgets its pairs. */
CZ_API cz_status cz_pairs_ignore(cz_world *world, const cz_id *ids, size_t pair_count, cz_error *error);
CZ_API cz_status cz_pairs_heed(cz_world *world, const cz_id *ids, size_t pair_count, cz_error *error);

/* Names the tick for the edits that follow; CZ_NEXT_TICK at first. Lockstep refuses a past tick. An edit for
 * a later tick is checked against the world when that tick comes: see cz_report_refusal. */
CZ_API void cz_world_schedule(cz_world *world, uint64_t tick);

/* The tick on which the last edit landed. */
CZ_API uint64_t cz_world_landed(const cz_world *world);

/* For a driver: asks for its next tick, and waits until the clock has run it. A tick applies the edits, finds
 * the contacts, and moves the bodies by dt. After CZ_ERROR_TIMEOUT, calling again waits for the same tick.
 * `report` may be NULL, and the step then asks only for the changes, as below. */
CZ_API cz_status cz_world_step(cz_world *world, cz_report **report, cz_error *error);

/* The same in two halves. `timeout` is in seconds, and 0 only looks. Edits in between land on the tick
 * after. */
CZ_API cz_status cz_world_step_start(cz_world *world, cz_error *error);
CZ_API cz_status cz_world_step_finish(cz_world *world, double timeout, cz_report **report, cz_error *error);

/* Whether later steps' reports leave out the rows that persist, but for the first and after a gap. Where most
 * bodies stand still, that makes a tick several times as quick. */
CZ_API void cz_world_want_only_changes(cz_world *world, bool only_changes);

/* A restart of a service with a data directory may take a world back to a checkpoint. A lockstep driver's
 * next step, move or push then fails with CZ_ERROR_REWOUND, and it carries on from the tick in the error's
 * index. With this, the library instead sends the lost moves, pushes and changes of motion type again, and
 * steps the world to where it was. The error is left for when that does not give the same report. */
CZ_API void cz_world_want_catch_up(cz_world *world, bool catch_up);

/* How often it has begun to. */
CZ_API uint64_t cz_world_catch_ups(const cz_world *world);

/* Every body, with the edits for the next tick applied. */
CZ_API cz_status cz_bodies_read(cz_world *world, cz_bodies **bodies, cz_error *error);

#ifdef __cplusplus
}
#endif

#endif
