/* Stochastic tracking of closest pairs of edges (Raghupathi 2006, after Debunne and Guy), and the local
 * correction that goes with it. It has no tree and may miss a contact, and since it looks only at the ends of
 * steps, what is fast enough passes through. */
#ifndef CZ_DYNAMICS_THIN_TRACKER_H
#define CZ_DYNAMICS_THIN_TRACKER_H

#include "server/dynamics/thin/edge_distances.h"
#include "server/dynamics/thin/rig.h"

enum {
    CZ_MOST_NEIGHBOURS = 10 /* of an edge, as in a grid of triangles */
};

typedef struct cz_neighbours {
    uint32_t count, edges[CZ_MOST_NEIGHBOURS];
} cz_neighbours;

/* Two edges whose balls are apart are too far to track, which spares most draws a test. */
typedef struct cz_edge_ball {
    cz_vec3 centre;
    double radius;
} cz_edge_ball;

/* A pair of edges on its way downhill. */
typedef struct cz_descent {
    uint32_t edges[2];
    uint32_t offers, tests; /* in the batch in hand, and in all of this move */
    double square, before;  /* of its distance, now and before this move */
} cz_descent;

typedef struct cz_tracker {
    CZ_ARRAY(cz_neighbours)
    neighbours; /* of each edge: those of its own kind that share a particle with it */
    cz_indices tubes;
    CZ_ARRAY(cz_edge_ball) balls;
    CZ_ARRAY(cz_placed_edge) placed;
    CZ_ARRAY(cz_descent) descents;
    cz_words batch;           /* pairs that are measured together */
    CZ_ARRAY(double) squares; /* of their distances */
    cz_words touching;        /* the pairs within their radii, as in cz_rig.tracked */
    cz_id_map seen;
    uint32_t most_tests[2]; /* that one move downhill has taken: between tubes, and with a sheet */
} cz_tracker;

typedef struct cz_edge_gap {
    double distance, thickness;
    cz_touch touch;
} cz_edge_gap;

cz_edge_gap cz_edge_gap_of(const cz_rig *rig, const cz_vec3 *places, uint64_t pair);

/* Whether the material keeps them so close that they never count. */
bool cz_edges_are_kin(const cz_rig *rig, uint64_t pair);

/* Draws pairs, moves those and the rig's tracked ones downhill, and lists the touching ones. False when
 * memory has run out. */
bool cz_tracker_follow(cz_rig *rig, const cz_vec3 *places);

/* Stops one pair's approach, and moves it to `thickness` apart. It keeps momentum and the centre of mass,
 * and returns the impulse. */
double cz_correct_touch(const cz_rig *rig, const cz_touch *touch, double thickness, cz_vec3 *places,
                        cz_vec3 *velocities);

/* The same for all that touch, a few times over. False when memory has run out. */
bool cz_tracker_correct(cz_rig *rig, cz_vec3 *places, cz_vec3 *velocities);

void cz_tracker_free(cz_tracker *tracker);

#endif
