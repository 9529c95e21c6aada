/* Clearance monitors: every place where some bodies come within a distance of each other, tick after tick.
 * The bodies are meshes, cloths, clouds or patches. docs/clearance.md says which mode to choose. */
#ifndef COLLIZONE_MONITOR_H
#define COLLIZONE_MONITOR_H

#include <collizone/world.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum cz_monitor_mode {
    CZ_MONITOR_EXACT = 1,  /* every local minimum of the distance */
    CZ_MONITOR_HYBRID = 2, /* those around the places that the search has found */
    CZ_MONITOR_SEARCH = 3  /* an evolutionary search, whose cost does not grow with the triangles */
} cz_monitor_mode;

typedef struct cz_monitor_def {
    size_t struct_size;
    const char *name;    /* for people, or NULL */
    const cz_id *bodies; /* each is watched against every other, whoever owns it and whatever its filters */
    size_t body_count;
    const cz_id *against; /* if there are any, each of `bodies` is watched against only these */
    size_t against_count;
    double distance;      /* gaps up to this wide are listed */
    cz_monitor_mode mode; /* CZ_MONITOR_HYBRID */
    /* It runs beside the ticks and holds none up, so its gaps may be of an earlier tick, and differ from run
     * to run. */
    bool free_running;
    uint32_t max_gaps; /* the shortest so many are listed; 256 */
    uint64_t seed;
    /* For each pair of bodies. 0, the default, chooses from their size and the distance. */
    uint32_t population;
    uint32_t generations; /* in a tick */
    double region_size;   /* the radius of a niche */
} cz_monitor_def;

CZ_API void cz_monitor_def_init(cz_monitor_def *def, size_t size);

/* These two are edits. A monitor goes when its client leaves, unless that has `keep`. `id` may be NULL. */
CZ_API cz_status cz_monitor_add(cz_world *world, const cz_monitor_def *def, cz_id *id, cz_error *error);
CZ_API cz_status cz_monitor_remove(cz_world *world, cz_id id, cz_error *error);

/* The newest gaps of one monitor, or with an `id` of 0 of all, in a report that has nothing else. It waits
 * for no tick and no search. Naming one that has ended is CZ_ERROR_CONFLICT. */
CZ_API cz_status cz_monitor_read(cz_world *world, cz_id id, bool with_population, cz_report **report,
                                 cz_error *error);

/* One monitor's list, which lasts as long as its report. */
typedef struct cz_gaps cz_gaps;

/* In order of id. A tick's report has one for each monitor. */
CZ_API size_t cz_report_monitor_count(const cz_report *report);
CZ_API const cz_gaps *cz_report_gaps(const cz_report *report, size_t index); /* NULL past the last */

CZ_API cz_id cz_gaps_monitor(const cz_gaps *gaps);
CZ_API const char *cz_gaps_name(const cz_gaps *gaps); /* "" for none */
CZ_API double cz_gaps_limit(const cz_gaps *gaps);     /* the monitor's distance */

/* The tick whose poses it is of, or CZ_NEXT_TICK if there is no result yet. */
CZ_API uint64_t cz_gaps_tick(const cz_gaps *gaps);

/* Whether the list is known to lack no gap. */
CZ_API bool cz_gaps_complete(const cz_gaps *gaps);

/* The body whose removal has ended the monitor, or 0. One report says so, and later ones leave it out. */
CZ_API cz_id cz_gaps_lost_body(const cz_gaps *gaps);

/* Columns, shortest first. Each gap is a real segment between two surfaces, and 0 long where they cross. */
CZ_API size_t cz_gaps_count(const cz_gaps *gaps);
CZ_API const cz_id *cz_gaps_a(const cz_gaps *gaps); /* a < b */
CZ_API const cz_id *cz_gaps_b(const cz_gaps *gaps);
CZ_API const double *cz_gaps_distances(const cz_gaps *gaps);
CZ_API const double *cz_gaps_points(const cz_gaps *gaps);     /* 6: on a and on b, in the world frame */
CZ_API const uint32_t *cz_gaps_features(const cz_gaps *gaps); /* 2: the triangle, point or patch on each */

/* 4, which is 2 for each end: the weights of its triangle's second and third corners, or u and v. */
CZ_API const double *cz_gaps_coordinates(const cz_gaps *gaps);

/* Each gap's own tick. They differ only if it runs free on several workers; cz_gaps_tick is then the oldest.
 */
CZ_API const uint64_t *cz_gaps_ticks(const cz_gaps *gaps);

/* Up to 1024 of the search's segments, for drawing, if the read asked for them: 6 for each. */
CZ_API size_t cz_gaps_population_count(const cz_gaps *gaps);
CZ_API const float *cz_gaps_population(const cz_gaps *gaps);

#ifdef __cplusplus
}
#endif

#endif
