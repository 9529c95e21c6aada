/* Gathers the triangles that a deformed mesh's touch. It works in that body's frame. Finders only propose:
 * each contact depends on its two triangles alone, and what is kept does not depend on the order in which
 * they come. */
#ifndef CZ_COLLISION_MESH_SURVEY_H
#define CZ_COLLISION_MESH_SURVEY_H

#include "server/collision/mesh/crossing.h"
#include "server/collision/mesh/soft.h"

/* A piece of geometry whose every triangle touches every other would take for ever. Past so many pairs that
 * touch, and so many more for each triangle, only the first triangles are looked at. */
enum {
    CZ_MOST_TOUCHES = 1 << 17,
    CZ_MOST_TOUCHES_A_TRIANGLE = 8
};

typedef struct cz_survey {
    cz_pair_walk walk; /* of the boxes: its limit allows for the rounding of everything but the boxes */
    const cz_soft *soft;
    const cz_geometry *other;
    cz_pose pose; /* the other's */
    cz_mat3 rotation;
    double margin;
    double bound;   /* a contact beyond this would not be kept */
    double deepest; /* the least distance so far, or zero */
    double slack;   /* more than any contact's error */

    cz_sites *sites; /* NULL where only the least is wanted */
    cz_site least;
    bool found, out_of_memory;
    /* What is left of the allowance for touches, and of that for a mesh's pairs with itself that are near.
     * Both count to half the slack, so that a finder proposes not many more than they do, however large the
     * mesh has grown. */
    int64_t touches, neighbours;
    bool in_order; /* one of them has run out, and the triangles are now taken by index */
    cz_effort effort;
} cz_survey;

void cz_survey_offer(cz_survey *survey, const cz_contact *contact, uint32_t ours, uint32_t theirs);

/* Ends the walk if it has failed, or has spent an allowance. */
void cz_survey_review(cz_survey *survey);

/* Visits for the survey's walk: with a triangle of the other mesh, and with another of its own. */
void cz_survey_triangles(cz_pair_walk *walk, uint32_t ours, uint32_t theirs);
void cz_survey_own_triangles(cz_pair_walk *walk, uint32_t first, uint32_t second);

/* Whether two triangles of a mesh share a corner, by index, or by place both at rest and now. */
bool cz_soft_are_joined(const cz_soft *soft, uint32_t first, uint32_t second);

/* Two of its triangles have closed on each other once there is less than this between them, without
 * thickness. */
double cz_soft_closed_gap(const cz_soft *soft, uint32_t first, uint32_t second);

/* The pairs of a triangle of each, where a point x of the rigid mesh's frame is at rotation x + shift. The
 * walk's limit need not allow for the thicknesses. */
void cz_soft_mesh_pairs(const cz_soft *soft, const cz_mesh *mesh, const cz_mat3 *rotation, cz_vec3 shift,
                        cz_pair_walk *walk);

typedef void cz_mixed_routine(const cz_soft *soft, const cz_mesh *mesh, const cz_mat3 *rotation,
                              const cz_vec3 *shift, cz_pair_walk *walk);
cz_mixed_routine cz_mixed_pairs_portable, cz_mixed_pairs_avx2;

#endif
