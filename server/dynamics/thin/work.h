/* What the parts of a step share. */
#ifndef CZ_DYNAMICS_THIN_WORK_H
#define CZ_DYNAMICS_THIN_WORK_H

#include "server/dynamics/thin/candidates.h"
#include "server/dynamics/thin/tracker.h"

/* An obstacle's frame at the start of a try, and at its end. */
typedef struct cz_frames {
    cz_mat3 turns[2];
    cz_vec3 origins[2];
    cz_vec3 velocity, spin;         /* of the try */
    uint32_t node;                  /* of its velocity, and then its spin's; CZ_NONE if it has no mass */
    double speed_bound, spin_bound; /* for which the candidates hold */
} cz_frames;

/* The state of a sinew about which its force is taken as linear. */
typedef struct cz_aim {
    cz_vec3 axis;
    double length, tension;
} cz_aim;

typedef struct cz_rig_work {
    double h;
    double whole, gone;   /* the step's seconds, and those before this try */
    cz_response response; /* the rig's, until the programme gives up */
    cz_system system;
    cz_vectors starts, ends, velocities; /* of the particles, in the try */
    CZ_ARRAY(cz_frames) frames;
    CZ_ARRAY(cz_aim) aims;
    cz_candidates candidates;
    cz_thin_contacts contacts;
    size_t sorted_contacts;   /* the rest have just been added */
    size_t first_contact_row; /* three for each from there on */
    double greatest_load;     /* after the last solve, or 0 until it is asked for */
    cz_tracker tracker;
} cz_rig_work;

/* Starts a try of so many seconds. False when memory has run out. */
bool cz_rig_prepare(cz_rig *rig, double h);

/* A particle's place at the start (0) or the end (1), as an obstacle sees it, or with CZ_NONE the world. */
static inline cz_vec3 cz_place_seen_by(const cz_rig_work *work, uint32_t obstacle, uint32_t particle,
                                       int when)
{
    cz_vec3 place = (when ? work->ends : work->starts).items[particle];
    if (obstacle == CZ_NONE) {
        return place;
    }
    const cz_frames *frames = &work->frames.items[obstacle];
    return cz_unrotate(&frames->turns[when], cz_sub(place, frames->origins[when]));
}

/* Notes an impulse on a pair's first party, and gives an obstacle the opposite. False when memory has run
 * out.
 */
bool cz_rig_note_blow(cz_rig *rig, const uint32_t *parties, const cz_touch *touch, cz_vec3 impulse);

static inline double cz_touch_gap(const cz_rig_work *work, const cz_touch *touch, int when)
{
    cz_vec3 sum = cz_neg(cz_add_scaled(touch->anchor, touch->drift, when * work->h));
    for (uint32_t k = 0; k < touch->count; k++) {
        sum = cz_add_scaled(sum, cz_place_seen_by(work, touch->obstacle, touch->particles[k], when),
                            touch->weights[k]);
    }
    return cz_dot(sum, touch->normal);
}

#endif
