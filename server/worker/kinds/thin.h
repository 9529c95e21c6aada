/* Cables and cloth: what one keeps between ticks, and how it takes its owner's edits. thin/ moves them. */
#ifndef CZ_WORKER_KINDS_THIN_H
#define CZ_WORKER_KINDS_THIN_H

#include "server/collision/mesh/deformed.h"
#include "server/dynamics/thin/rig.h"
#include "server/worker/share.h"

typedef struct cz_thin_pin {
    cz_id anchor;
    cz_vec3 point;
    uint32_t anchor_vertex; /* or CZ_NO_FEATURE */
    bool held;              /* false for a vertex with no pin */
    bool unplaced;          /* it has yet to take its point from its vertex */
} cz_thin_pin;

/* What a solve remembers of an obstacle. It travels as plain doubles. */
typedef struct cz_acquaintance {
    cz_pose pose;     /* where the last step left it */
    cz_wrench last;   /* the mean of what it got in that step */
    cz_wrench steady; /* as much of that as the step before bears out */
} cz_acquaintance;

/* Of the body with the lowest id in a solve, for all of them. */
typedef struct cz_thin_memory {
    uint64_t signature; /* of the bodies that it is for */
    cz_words obstacles; /* ids, in order */
    CZ_ARRAY(cz_acquaintance) acquaintances;
    cz_rig rig; /* of this only the contacts and the tracked pairs are saved */

    /* For each vertex of each body, and empty until the rig has been built: the vertex that stands for it
     * where they are sewn, and its particle. */
    cz_indices stand_ins, particles;
    cz_indices sinew_ends; /* for each body */
    uint64_t work;         /* of the last step */
} cz_thin_memory;

typedef struct cz_thin {
    size_t vertex_count;
    cz_thin_pin *pins; /* NULL, or one for each vertex */

    /* The rest are empty unless its body is dynamic. */
    cz_vectors velocities;
    CZ_ARRAY(double) tensions;
    cz_indices limits; /* as in Thin.limits */
    /* Its body's, as the last step left them. Any difference is its owner's doing. */
    struct cz_thin_left {
        cz_pose pose;
        cz_vec3 velocity;
    } left;
    bool checked; /* it is known to cross nothing */
    cz_thin_memory memory;
} cz_thin;

static inline cz_thin *cz_body_thin(const cz_body *body)
{
    return body->form->thin;
}

static inline double cz_thin_mass(const cz_body *body)
{
    return cz_material_mass(&cz_body_matter(body)->material, cz_geometry_solid(body->geometry), true);
}

/* In the world frame. */
static inline cz_vec3 cz_thin_place(const cz_body *body, const cz_mat3 *rotation, size_t vertex)
{
    return cz_add(cz_vec3_load(body->pose.position),
                  cz_rotate(rotation, cz_vec3_load(cz_deformed_vertices(body->geometry) + 3 * vertex)));
}

double cz_thin_top_speed(const cz_thin *thin);

/* The rest that return a bool are false when memory has run out. */

/* Gives a held body whose shape is a cable or a cloth its form and its cz_thin, unless it has them. */
bool cz_thin_make(cz_share *share, uint32_t slot);

/* After an edit that has reset a held body, which may have become thin or ceased to be. */
bool cz_thin_follow_reset(cz_share *share, uint32_t slot);

cz_status cz_thin_pin_all(cz_share *share, const cz_pb_pins *table, bool held, cz_error *error);

/* Releases the pins whose anchors are among bodies that have been removed. */
bool cz_thin_lose_anchors(cz_share *share, const cz_pb_ids *removed);

/* Gives a held, thin body its velocities and its own matter, unless it has them. */
bool cz_thin_equip(cz_body *body);

/* For a held, thin body that has changed. It takes in what its owner did to its pose and velocities, and
 * makes bounds that hold all that it is likely to reach within the tick. */
bool cz_thin_prepare(cz_share *share, uint32_t slot, double margin, cz_dop *bounds);

void cz_thin_memory_free(cz_thin_memory *memory);

#endif
