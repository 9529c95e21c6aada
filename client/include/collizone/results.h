/* Results, read a column at a time. Their arrays last until they are freed, and outlive the service. */
#ifndef COLLIZONE_RESULTS_H
#define COLLIZONE_RESULTS_H

#include <collizone/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The contacts of one tick, a row for each pair in order of (a, b), or the answers to a batch of queries. */
typedef struct cz_report cz_report;

/* In cz_report_flags. */
#define CZ_CONTACT_NOT_CONVERGED 1U /* the best answer found, which may be outside its tolerance */
#define CZ_CONTACT_SITES 2U         /* a shape is not convex: each point has its own normal and features */
#define CZ_CONTACT_CUT 4U           /* they touch in more than 4,096 places, and the deepest are kept */
#define CZ_CONTACT_ENCLOSED 8U      /* one, or a piece of it, lies wholly inside the other's closed mesh */
#define CZ_CONTACT_SWEPT 16U        /* its geometry is from between the ticks: see cz_report_ages */
#define CZ_CONTACT_TRACKED 32U /* both are thin, and are kept apart by a detector that may miss a contact */

CZ_API uint64_t cz_report_tick(const cz_report *report);
CZ_API double cz_report_time(const cz_report *report); /* seconds since tick 0, in the world's own time */
CZ_API size_t cz_report_count(const cz_report *report);

/* The bodies, with a < b, or a == b for a mesh against itself, and a cz_event for each row. NULL in the
 * answers to queries. */
CZ_API const cz_id *cz_report_a(const cz_report *report);
CZ_API const cz_id *cz_report_b(const cz_report *report);
CZ_API const uint32_t *cz_report_events(const cz_report *report);

/* As in cz_contact, with three numbers for each normal. An end row has an infinite distance and no points. */
CZ_API const double *cz_report_distances(const cz_report *report);
CZ_API const double *cz_report_normals(const cz_report *report);
CZ_API const double *cz_report_tolerances(const cz_report *report);
CZ_API const uint32_t *cz_report_flags(const cz_report *report);

/* Row i has the points from starts[i] up to, but not including, starts[i + 1]. */
CZ_API const uint32_t *cz_report_point_starts(const cz_report *report);
CZ_API const cz_contact_point *cz_report_points(const cz_report *report);

/* For each point, three numbers of its normal, and the index of its triangle or part on a and on b, or
 * CZ_NO_FEATURE. NULL unless some row has CZ_CONTACT_SITES. */
CZ_API const double *cz_report_point_normals(const cz_report *report);
CZ_API const uint32_t *cz_report_features(const cz_report *report);

/* For each row, how many seconds before the tick a continuous pair first touched, or 0. NULL if all are 0.
 * With CZ_CONTACT_SWEPT the pair was nearer between the ticks than at either. The distance is then that least
 * one, and the normal and point are those of the first touch or, if there was none, of the nearest moment,
 * which the age then gives. */
CZ_API const double *cz_report_ages(const cz_report *report);

/* Three numbers a row: the mean force on b while the tick moves the bodies; a gets the opposite. A begin row
 * adds the part of an impact that came before its tick. NULL where no body has a mass or a stiffness. */
CZ_API const double *cz_report_forces(const cz_report *report);

/* For each kinematic body that has a mass or a stiffness, in order of id: the mean force of its contacts over
 * the tick, and their torque about its origin. Three numbers each, in the world frame. */
CZ_API size_t cz_report_load_count(const cz_report *report);
CZ_API const cz_id *cz_report_load_ids(const cz_report *report);
CZ_API const double *cz_report_load_forces(const cz_report *report);
CZ_API const double *cz_report_load_torques(const cz_report *report);

/* Edits that were scheduled ahead for this tick and no longer made sense when it came; and then those that a
 * cavity's cells did not allow, which are put down to their bodies' owners. */
CZ_API size_t cz_report_refusal_count(const cz_report *report);
CZ_API cz_status cz_report_refusal(const cz_report *report, size_t index, cz_error *error);
CZ_API uint64_t cz_report_refused_client(const cz_report *report, size_t index); /* who sent it */

/* The clients that missed this tick's deadline. */
CZ_API size_t cz_report_late_count(const cz_report *report);
CZ_API const uint64_t *cz_report_late(const cz_report *report);

/* How many ticks just before this one the reader did not get. After such a gap, start afresh from this
 * report, which has every live contact. */
CZ_API uint64_t cz_report_missed(const cz_report *report);

/* Whether the world went back to a checkpoint since this reader's last report. Ticks may then come a second
 * time, with other contents, so start afresh from this report, which has every live contact. */
CZ_API bool cz_report_is_rewound(const cz_report *report);

/* No restart of the service takes the world back to before this tick. 0 without a data directory. */
CZ_API uint64_t cz_report_kept_tick(const cz_report *report);

/* Whether the rows that persist are left out. */
CZ_API bool cz_report_has_only_changes(const cz_report *report);

CZ_API void cz_report_free(cz_report *report);

/* A world's bodies in order of id, as they stand before cz_bodies_tick runs. */
typedef struct cz_bodies cz_bodies;

CZ_API uint64_t cz_bodies_tick(const cz_bodies *bodies);
CZ_API size_t cz_bodies_count(const cz_bodies *bodies);
CZ_API const cz_id *cz_bodies_ids(const cz_bodies *bodies);
CZ_API const char *const *cz_bodies_names(const cz_bodies *bodies); /* "" for none */
CZ_API const cz_id *cz_bodies_shapes(const cz_bodies *bodies);
CZ_API const uint32_t *cz_bodies_motions(const cz_bodies *bodies); /* cz_motion */
CZ_API const double *cz_bodies_positions(const cz_bodies *bodies);
CZ_API const double *cz_bodies_orientations(const cz_bodies *bodies);
CZ_API const double *cz_bodies_velocities(const cz_bodies *bodies);
CZ_API const double *cz_bodies_angular_velocities(const cz_bodies *bodies);
CZ_API const double *cz_bodies_margins(const cz_bodies *bodies);
CZ_API const uint64_t *cz_bodies_layers(const cz_bodies *bodies);
CZ_API const uint64_t *cz_bodies_masks(const cz_bodies *bodies);
CZ_API const double *cz_bodies_masses(const cz_bodies *bodies); /* a dynamic body's also if it gave none */
CZ_API const double *cz_bodies_densities(const cz_bodies *bodies);
CZ_API const double *cz_bodies_stiffnesses(const cz_bodies *bodies);
CZ_API const double *cz_bodies_frictions(const cz_bodies *bodies);
CZ_API const double *cz_bodies_restitutions(const cz_bodies *bodies);
CZ_API const double *cz_bodies_rates(const cz_bodies *bodies);
CZ_API const uint32_t *cz_bodies_sensors(const cz_bodies *bodies);    /* 0 or 1 */
CZ_API const uint32_t *cz_bodies_continuous(const cz_bodies *bodies); /* 0 or 1; its own setting */
CZ_API const uint32_t *cz_bodies_asleep(const cz_bodies *bodies);     /* 0 or 1 */
CZ_API const uint64_t *cz_bodies_owners(const cz_bodies *bodies);     /* a client's number, or 0 */

/* The vertices of a row's deformed or thin body, x y z for each in its own frame. NULL, with a count of 0, if
 * it is neither. */
CZ_API const double *cz_bodies_vertices(const cz_bodies *bodies, size_t row, size_t *vertex_count);

CZ_API void cz_bodies_free(cz_bodies *bodies);

/* A service's workers and worlds. The library owns these structs, and may add fields at their ends. */
typedef struct cz_overview cz_overview;

typedef struct cz_worker_info {
    uint32_t id;
    const char *address; /* where its peers reach it; "" in an embedded service */
    const char *simd;    /* "avx2" or "portable" */
    uint64_t bodies;     /* the moving ones that it holds, over all worlds */
    uint64_t zones;
    uint64_t pairs; /* whose bounds overlap and whose lead it holds */
    bool draining;  /* it is given no work */
    /* Totals since it joined, over all worlds. */
    uint64_t steps;              /* the ticks that it has had a part in */
    uint64_t work;               /* counted; a unit is about what one moved body costs, without its pairs */
    uint64_t messages;           /* sent to its peers and the coordinator */
    uint64_t bytes;              /* of those, packed, whether or not they left the process */
    const double *phase_seconds; /* of wall time, for each of the overview's phases */
} cz_worker_info;

typedef struct cz_world_info {
    const char *name;
    uint64_t tick; /* the next to run */
    uint64_t bodies;
    uint64_t contacts;
    uint32_t workers;
    uint32_t drivers;
    double zone_size;    /* 0 until it has been chosen */
    const char *failure; /* why it stopped, or NULL */
    uint64_t epochs;     /* how often all its bodies have been dealt out to workers */
    uint64_t rebalances; /* how often zones have moved between those */
    const char *waiting; /* for what, while it cannot run; or NULL */
    uint64_t recoveries; /* how often it has gone back to a checkpoint for a lost worker */
    uint64_t replayed_ticks;
    double recovery_seconds; /* the last one's, from the loss being noticed until it had caught up */
    uint64_t checkpoints;
    double checkpoint_seconds; /* their sum, each by its slowest worker */
    uint64_t kept_tick;        /* as cz_report_kept_tick */
    uint64_t timed_ticks;      /* none are on the autonomous clock */
    double tick_seconds;       /* their sum, each from its start to the last worker's findings */
} cz_world_info;

CZ_API size_t cz_overview_worker_count(const cz_overview *overview);
CZ_API const cz_worker_info *cz_overview_worker(const cz_overview *overview, size_t index);
CZ_API size_t cz_overview_world_count(const cz_overview *overview);
CZ_API const cz_world_info *cz_overview_world(const cz_overview *overview, size_t index);

/* NULL if it has none of that name. */
CZ_API const cz_world_info *cz_overview_find_world(const cz_overview *overview, const char *name);

/* The phases of a worker's tick, such as "bounds". "waiting" is for its peers. */
CZ_API size_t cz_overview_phase_count(const cz_overview *overview);
CZ_API const char *cz_overview_phase_name(const cz_overview *overview, size_t index);

CZ_API void cz_overview_free(cz_overview *overview);

#ifdef __cplusplus
}
#endif

#endif
