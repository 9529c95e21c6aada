/* Static bodies and those that span very many zones, which stay out of the grid. They are kept in a stack of
 * trees that double in size (Bentley and Saxe, 1980), so a change rebuilds little. */
#ifndef CZ_WORKER_WIDE_H
#define CZ_WORKER_WIDE_H

#include "server/collision/tree/box_tree.h"
#include "server/worker/bodies.h"

typedef struct cz_wide_tree {
    cz_box_tree boxes;
    uint32_t number; /* a leaf counts only while its body's wide_tree says this */
} cz_wide_tree;

typedef struct cz_wide {
    CZ_ARRAY(cz_wide_tree) trees; /* the oldest and largest first */
    CZ_ARRAY(cz_box_node) fresh;  /* the touched ones */
    cz_indices found;
    uint32_t last_number;
} cz_wide;

/* These are false when memory has run out. */

/* For each wide body that is touched this tick. */
bool cz_wide_place(cz_wide *wide, const cz_body_table *bodies, uint32_t slot);

/* Appends the overlaps, with a body touched, between wide bodies and the moving ones that `rank` holds,
 * stopping early once the quota is spent. Over all ranks each is found once. CZ_NONE stands for all
 * ranks. */
bool cz_wide_sweep(cz_wide *wide, cz_body_table *bodies, uint32_t rank, cz_quota *quota,
                   cz_overlaps *overlaps);

/* After that: leaves in `found` the static bodies that a segment may meet. */
bool cz_wide_find_static(cz_wide *wide, const cz_body_table *bodies, cz_vec3 from, cz_vec3 to);

void cz_wide_free(cz_wide *wide);

#endif
