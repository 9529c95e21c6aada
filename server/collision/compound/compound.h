/* A compound: convex parts under a tree of boxes. It is their union, and each part has a depth of its own. */
#ifndef CZ_COLLISION_COMPOUND_COMPOUND_H
#define CZ_COLLISION_COMPOUND_COMPOUND_H

#include "server/collision/convex/queries.h"
#include "server/collision/swept/slide.h"
#include "server/collision/tree/bvh.h"

typedef struct cz_part {
    cz_geometry *geometry;
    cz_pose pose;
    cz_vec3 centre; /* of mass, about the compound's `centre` */
    double radius;  /* about that */
} cz_part;

typedef struct cz_compound {
    CZ_ARRAY(cz_part) parts;
    cz_vec3 centre;  /* of the aligned box around them; the tree's boxes are about it */
    double diameter; /* no less than the true one */
    double rounding; /* what placing a part may lose, apart from the body's own position */
    cz_bvh tree;
    /* For the bounds: one hull around most of the parts, or NULL, and the others. */
    cz_geometry *wrap;
    cz_indices unwrapped;
} cz_compound;

/* 0 for a shape that is no compound. */
size_t cz_geometry_part_count(const cz_geometry *geometry);

/* A part, which is convex, and where it is when the body is at `pose`. */
const cz_geometry *cz_geometry_part(const cz_geometry *geometry, size_t index, const cz_pose *pose,
                                    cz_pose *part_pose);

/* The rest is for the geometry and pair tables. Either shape of a pair may be the compound, or both. */

bool cz_compound_build(cz_geometry *geometry, const cz_shape_def *def);
void cz_compound_free(cz_geometry *geometry);
double cz_compound_diameter(const cz_geometry *geometry);

/* The sum of the parts, so that where they overlap there is the matter of both. */
void cz_compound_solid(const cz_compound *compound, cz_solid *solid);

cz_bounds_routine cz_compound_bounds;
cz_ray_routine cz_compound_ray;
cz_distance_routine cz_compound_distance;
cz_sites_routine cz_compound_sites;

bool cz_compound_slide(const cz_slide *slide, const cz_geometry *body, const cz_pose *pose, cz_hit *hit,
                       cz_effort *effort);

#endif
