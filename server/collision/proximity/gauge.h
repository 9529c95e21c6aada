/* The gaps between two bodies, tick after tick, by any of the three modes. */
#ifndef CZ_COLLISION_PROXIMITY_GAUGE_H
#define CZ_COLLISION_PROXIMITY_GAUGE_H

#include "server/collision/proximity/swarm.h"

/* The numbers of cz_monitor_mode. */
typedef enum cz_gauge_mode {
    CZ_GAUGE_EXACT = 1,
    CZ_GAUGE_HYBRID = 2,
    CZ_GAUGE_SEARCH = 3
} cz_gauge_mode;

typedef struct cz_gauge_def {
    cz_gauge_mode mode;
    double distance;
    uint32_t most_gaps;
    /* Each of these is chosen from the bodies and the distance if it is 0. */
    uint32_t population, generations;
    double region_size;
} cz_gauge_def;

/* A segment from one surface to the other, in the world frame. */
typedef struct cz_gap {
    double distance;
    cz_vec3 ends[2];
    uint32_t features[2];     /* a triangle, a point or a patch */
    double coordinates[2][2]; /* the weights of the second and third corners, zeros, or u and v */
} cz_gap;

typedef struct cz_gauge {
    cz_gauge_def def;
    uint32_t first_generations;
    cz_regions regions[2];
    cz_swarm swarm; /* zeroed in the exact mode. Its genes are all that one run leaves for the next */
    cz_couple couple;
    cz_minima minima;
    cz_id_map seeds;
    cz_branches near[2];

    /* Of the last run. */
    CZ_ARRAY(cz_gap) gaps; /* shortest first */
    bool complete;         /* they are known to be all */
    uint64_t nodes;        /* that the exact engine opened */
} cz_gauge;

/* Whether their bounds alone show that there is no gap. A run then changes nothing. */
bool cz_subjects_are_far(const cz_subject *a, const cz_subject *b, double distance);

/* The atlases must outlast it. NULL when memory has run out. */
cz_gauge *cz_gauge_create(const cz_gauge_def *def, const cz_atlas *a, const cz_atlas *b);
void cz_gauge_free(cz_gauge *gauge);

/* The key seeds its random numbers. False when memory has run out. */
bool cz_gauge_run(cz_gauge *gauge, const cz_subject *a, const cz_subject *b, uint64_t key);

/* A pion of the last run as a gap. */
cz_gap cz_gauge_gap_of(const cz_gauge *gauge, const cz_pion *pion);

/* How many pions it has to save: its population, and then its minima. Each has 2 places and 4 weights. */
size_t cz_gauge_saved_count(const cz_gauge *gauge);
void cz_gauge_save(const cz_gauge *gauge, uint32_t *places, double *weights);

/* For a new gauge. Genes that do not fit it are left out, and it then starts cold. */
void cz_gauge_restore(cz_gauge *gauge, const uint32_t *places, const double *weights, size_t count);

#endif
