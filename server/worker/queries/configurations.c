/* Would a linkage's bodies collide with the joints at these values? */
#include "server/worker/queries/mechanism.h"

static void place(cz_mechanism *mechanism, size_t question)
{
    const cz_pb_linkage *linkage = mechanism->inquiry->search->linkage;
    cz_mechanism_place(mechanism, linkage->values + question * linkage->width);
}

/* Any pair that collides settles it, so the order of the pairs cannot show in the answer. */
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

bool cz_configuration_is_blocked(cz_mechanism *mechanism, size_t question)
{
    if (!cz_mechanism_is_asked(mechanism, question)) {
        return false;
    }
    place(mechanism, question);
    cz_mechanism_meet_pairs(mechanism, question, judge, mechanism->inquiry->search->clearance);
    return mechanism->limit < 0;
}

static void measure(cz_mechanism *mechanism, const cz_carried *member, const cz_target *body,
                    const cz_carried *other)
{
    (void)other;
    cz_placements_test_pair(mechanism->inquiry, member->body, body);
    mechanism->limit = CZ_MAX(mechanism->inquiry->limit, 0);
}

void cz_configuration_measure(cz_mechanism *mechanism, size_t question)
{
    if (cz_mechanism_is_asked(mechanism, question)) {
        cz_inquiry *inquiry = mechanism->inquiry;
        place(mechanism, question);
        cz_inquiry_set_limit(inquiry, cz_placements_limit(inquiry));
        cz_mechanism_meet_pairs(mechanism, question, measure, inquiry->limit);
    }
}
