/* The bodies of a search that a linkage carries, and the pairs that they may make in one configuration. */
#ifndef CZ_WORKER_QUERIES_MECHANISM_H
#define CZ_WORKER_QUERIES_MECHANISM_H

#include "server/collision/linkage/sieve.h"
#include "server/collision/linkage/trip.h"
#include "server/worker/queries/placements.h"

typedef struct cz_carried {
    cz_target *body; /* its pose is set only for the pairs that are met */
    cz_rider rider;
    double slack;   /* it depends on the whole batch, so no answer's bits may depend on it */
    cz_vec3 centre; /* of the ball, in the configuration in hand */
    double stray;   /* how much farther than the others it looks */
} cz_carried;

typedef struct cz_sifted {
    const cz_target *body;
    double slack;
} cz_sifted;

/* For many configurations among few obstacles. */
typedef struct cz_sifting {
    cz_sieve sieve;
    cz_sifted *bodies; /* for each of its boxes, the members first; NULL if it is not used */
    size_t held_pairs; /* the first of its pairs, which this worker tests in every question */
    /* Of the questions that it has in hand. */
    unsigned clear;
    cz_floats *gaps;
    size_t gap_count;
} cz_sifting;

typedef struct cz_mechanism cz_mechanism;

/* `other` is the member that is the body, or NULL for one that stands. Of two members the lower id is first.
 */
typedef void cz_pair_visitor(cz_mechanism *mechanism, const cz_carried *member, const cz_target *body,
                             const cz_carried *other);

/* A zeroed one is empty. */
struct cz_mechanism {
    cz_bvh_walk walk; /* first, so that a visit finds the rest */
    cz_inquiry *inquiry;
    cz_placements placements;
    cz_arena arena;
    size_t joint_count, member_count;
    cz_joint *joints;
    cz_pose *poses;
    double *starts, *rates, *values; /* room for a trip: two for each joint, and one for each column */
    cz_carried *members;             /* as the placements' bodies */
    cz_ball workspace;               /* no body outside it can be in an answer */

    /* This worker tests its own share of the questions against the pool, and all against the others it holds.
     */
    cz_search_index pool;
    bool holds_others;
    cz_sifting sifting;

    /* The pairs in hand. */
    cz_pair_visitor *meet;
    double limit; /* of distance, not below 0. A meeting may lower it, or end them all with minus infinity */
    const cz_carried *member;
    void *context;
};

cz_status cz_mechanism_prepare(cz_mechanism *mechanism, cz_inquiry *inquiry, const cz_pb_inquiry *asked,
                               cz_error *error);

/* The workers take paths in turn, and configurations by as many as a sieve has at once. */
static inline bool cz_mechanism_owns(const cz_mechanism *mechanism, size_t question)
{
    const cz_inquiry *inquiry = mechanism->inquiry;
    uint32_t turn = (uint32_t)(inquiry->search->kind == CZ_SEARCH(PATHS) ? question : question / CZ_FLOATS);
    return turn % inquiry->share->ranks == inquiry->share->rank;
}

/* Whether this worker has any part in a question. */
static inline bool cz_mechanism_is_asked(const cz_mechanism *mechanism, size_t question)
{
    return mechanism->holds_others || cz_mechanism_owns(mechanism, question);
}

/* Puts the joints and the members' balls where these values have them. */
void cz_mechanism_place(cz_mechanism *mechanism, const double *values);

/* Meets at least this worker's pairs that the filters pass, and that are within the limit and the strays. */
void cz_mechanism_meet_pairs(cz_mechanism *mechanism, size_t question, cz_pair_visitor *meet_pair,
                             double limit);

/* Gives one pair its poses, and hands it to `meet`. */
void cz_mechanism_meet(cz_mechanism *mechanism, const cz_carried *member, const cz_target *body,
                       const cz_carried *other);

/* Rules on a pair that is being met, by proofs that agree with cz_inquiry_measure. */
cz_ruling cz_mechanism_judge(cz_mechanism *mechanism, const cz_carried *member, const cz_target *body,
                             double clearance);

void cz_mechanism_free(cz_mechanism *mechanism);

/* Each answers one question: the first by its result, and the others into the inquiry's `best`. */
bool cz_configuration_is_blocked(cz_mechanism *mechanism, size_t question);
void cz_configuration_measure(cz_mechanism *mechanism, size_t question);
void cz_path_follow(cz_mechanism *mechanism, size_t question);

#endif
