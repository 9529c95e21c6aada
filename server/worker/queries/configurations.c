/* Would a linkage's bodies collide with the joints at these values? With a sieve, the pairs come from that,
 * eight questions at a time. Any pair that collides settles a verdict, and the closest pair is one by rank,
 * so neither the order of the pairs nor which others are tried can show in an answer. */
#include "server/worker/queries/mechanism.h"

/* What it costs the sieve to place a joint or a box, or to test a pair, in all its lanes. */
#define LANES_EFFORT 2

static void place(cz_mechanism *mechanism, size_t question)
{
    const cz_pb_linkage *linkage = mechanism->inquiry->search->linkage;
    cz_mechanism_place(mechanism, linkage->values + question * linkage->width);
}

static void judge(cz_mechanism *mechanism, const cz_carried *member, const cz_target *body,
                  const cz_carried *other)
{
    (void)other;
    cz_inquiry *inquiry = mechanism->inquiry;
    double clearance = inquiry->search->clearance;
    cz_ruling ruling = cz_mechanism_judge(mechanism, member, body, clearance);
    cz_hit hit;
    if (ruling == CZ_RULING_WITHIN ||
        (ruling == CZ_RULING_UNPROVED && cz_inquiry_measure(inquiry, member->body, body, clearance, &hit) &&
         hit.collides)) {
        mechanism->limit = -INFINITY;
    }
}

static void measure(cz_mechanism *mechanism, const cz_carried *member, const cz_target *body,
                    const cz_carried *other)
{
    (void)other;
    cz_placements_test_pair(mechanism->inquiry, member->body, body);
    mechanism->limit = CZ_MAX(mechanism->inquiry->limit, 0);
}

/* Places the sieve for the questions from this one on. Gives how many of its pairs are this worker's. */
static size_t fill_sieve(cz_mechanism *mechanism, size_t question, unsigned *lanes)
{
    const cz_pb_linkage *linkage = mechanism->inquiry->search->linkage;
    cz_sifting *sifting = &mechanism->sifting;
    size_t count = CZ_MIN(linkage->questions - question, CZ_FLOATS);
    size_t pairs =
        cz_mechanism_owns(mechanism, question) ? sifting->sieve.pairs.count / 2 : sifting->held_pairs;
    cz_sieve_place(&sifting->sieve, linkage->values + question * linkage->width, linkage->width, count);
    mechanism->inquiry->effort += LANES_EFFORT * (mechanism->joint_count + mechanism->member_count + pairs);
    *lanes = (1U << count) - 1;
    return pairs;
}

static void meet_sifted(cz_mechanism *mechanism, size_t pair)
{
    const uint32_t *sides = mechanism->sifting.sieve.pairs.items + 2 * pair;
    cz_mechanism_meet(mechanism, &mechanism->members[sides[0]], mechanism->sifting.bodies[sides[1]].body,
                      sides[1] < mechanism->member_count ? &mechanism->members[sides[1]] : NULL);
}

/* In the sieve's poses, with room for their error. */
static cz_ruling judge_roughly(cz_mechanism *mechanism, size_t pair, unsigned lane)
{
    const cz_sieve *sieve = &mechanism->sifting.sieve;
    const cz_target *bodies[2];
    cz_pose poses[2];
    cz_trial trial = {mechanism->inquiry->search->clearance + sieve->error, 2 * sieve->error, 0};
    for (size_t side = 0; side < 2; side++) {
        uint32_t index = sieve->pairs.items[2 * pair + side];
        uint32_t joint = sieve->casings[index].joint;
        bodies[side] = mechanism->sifting.bodies[index].body;
        poses[side] = joint == CZ_NONE ? bodies[side]->pose : cz_sieve_pose(sieve, joint, lane);
        trial.doubt += mechanism->sifting.bodies[index].slack;
    }
    cz_ruling ruling = cz_pair_judge(bodies[0]->geometry, &poses[0], bodies[1]->geometry, &poses[1], &trial);
    mechanism->inquiry->effort += trial.effort;
    return ruling;
}

static bool collides(cz_mechanism *mechanism, size_t pair, size_t first_question, unsigned lane)
{
    cz_ruling ruling = judge_roughly(mechanism, pair, lane);
    if (ruling != CZ_RULING_UNPROVED) {
        return ruling == CZ_RULING_WITHIN;
    }
    mechanism->meet = judge;
    mechanism->limit = 0;
    place(mechanism, first_question + lane);
    meet_sifted(mechanism, pair);
    return mechanism->limit < 0;
}

/* A bit for each of the questions from this one on that is not blocked. */
static unsigned sift_verdicts(cz_mechanism *mechanism, size_t question)
{
    unsigned clear = 0;
    size_t end = fill_sieve(mechanism, question, &clear);
    double limit = CZ_MAX(mechanism->inquiry->search->clearance, 0);
    for (size_t pair = 0; clear && pair < end && !cz_inquiry_is_exhausted(mechanism->inquiry); pair++) {
        unsigned near = clear;
        pair = cz_sieve_next(&mechanism->sifting.sieve, pair, end, limit, &near);
        for (; pair < end && near; near &= near - 1) {
            unsigned lane = (unsigned)__builtin_ctz(near);
            clear &= ~((unsigned)collides(mechanism, pair, question, lane) << lane);
        }
    }
    return clear;
}

bool cz_configuration_is_blocked(cz_mechanism *mechanism, size_t question)
{
    if (!cz_mechanism_is_asked(mechanism, question)) {
        return false;
    }
    cz_sifting *sifting = &mechanism->sifting;
    if (sifting->bodies) {
        sifting->clear = question % CZ_FLOATS ? sifting->clear >> 1 : sift_verdicts(mechanism, question);
        return !(sifting->clear & 1);
    }
    place(mechanism, question);
    cz_mechanism_meet_pairs(mechanism, question, judge, mechanism->inquiry->search->clearance);
    return mechanism->limit < 0;
}

static bool is_within_limit(const cz_mechanism *mechanism, float squared_gap)
{
    double limit = mechanism->limit + mechanism->sifting.sieve.error;
    return mechanism->limit >= 0 && squared_gap <= limit * limit;
}

/* The pair whose boxes are closest comes first, and leaves few others within its distance. */
static void sift_distances(cz_mechanism *mechanism, size_t question)
{
    cz_sifting *sifting = &mechanism->sifting;
    size_t lane = question % CZ_FLOATS;
    if (lane == 0) {
        unsigned lanes = 0;
        sifting->gap_count = fill_sieve(mechanism, question, &lanes);
        cz_sieve_gaps(&sifting->sieve, sifting->gap_count, sifting->gaps);
    }
    size_t closest = 0;
    for (size_t pair = 1; pair < sifting->gap_count; pair++) {
        closest = sifting->gaps[pair][lane] < sifting->gaps[closest][lane] ? pair : closest;
    }
    mechanism->inquiry->effort += sifting->gap_count / CZ_FLOATS;
    mechanism->meet = measure;
    mechanism->limit = CZ_MAX(mechanism->inquiry->limit, 0);
    if (sifting->gap_count == 0 || !is_within_limit(mechanism, sifting->gaps[closest][lane])) {
        return;
    }
    place(mechanism, question);
    meet_sifted(mechanism, closest);
    for (size_t pair = 0; pair < sifting->gap_count; pair++) {
        if (pair != closest && is_within_limit(mechanism, sifting->gaps[pair][lane])) {
            meet_sifted(mechanism, pair);
        }
    }
}

void cz_configuration_measure(cz_mechanism *mechanism, size_t question)
{
    if (!cz_mechanism_is_asked(mechanism, question)) {
        return;
    }
    cz_inquiry *inquiry = mechanism->inquiry;
    cz_inquiry_set_limit(inquiry, cz_placements_limit(inquiry));
    if (mechanism->sifting.bodies) {
        sift_distances(mechanism, question);
    } else {
        place(mechanism, question);
        cz_mechanism_meet_pairs(mechanism, question, measure, inquiry->limit);
    }
}
