/* The first contact as a linkage's joints go steadily from one configuration to another. The path is cut into
 * stretches by the question alone. In each, a pair is ruled out by how far it can stray from the middle, or
 * else followed by itself, so that its time does not depend on which worker has it or on what else touches.
 */
#include "server/worker/queries/mechanism.h"

enum {
    MOST_STRETCHES = 256
};

typedef struct journey {
    cz_trip trip;
    const double *from, *to;
    cz_stretch stretch;
    const cz_carried *member, *other; /* of the best finding */
    const cz_target *body;
} journey;

static void place(cz_mechanism *mechanism, const journey *way, double time)
{
    for (size_t i = 0; i < mechanism->inquiry->search->linkage->width; i++) {
        mechanism->values[i] = way->from[i] + (way->to[i] - way->from[i]) * time;
    }
    cz_mechanism_place(mechanism, mechanism->values);
}

/* So many that no member goes much farther in one than the largest member's radius. */
static size_t count_stretches(cz_mechanism *mechanism, const journey *way)
{
    const double instant = 1.0 / MOST_STRETCHES;
    double stray = 0;
    double radius = 0;
    place(mechanism, way, 0.5);
    for (size_t i = 0; i < mechanism->member_count; i++) {
        const cz_rider *rider = &mechanism->members[i].rider;
        stray = fmax(stray, cz_trip_stray(&way->trip, mechanism->poses, rider, CZ_NONE, instant));
        radius = fmax(radius, rider->ball.radius);
    }
    if (stray == 0) {
        return 1;
    }
    return stray < radius ? 1 + (size_t)(stray / radius * MOST_STRETCHES) : MOST_STRETCHES;
}

static double stray_of_pair(const cz_mechanism *mechanism, const journey *way, const cz_carried *member,
                            const cz_carried *other)
{
    if (!other) {
        return member->stray;
    }
    uint32_t fork = cz_joints_fork(mechanism->joints, member->rider.joint, other->rider.joint);
    double half = (way->stretch.to - way->stretch.from) / 2;
    return cz_trip_stray(&way->trip, mechanism->poses, &member->rider, fork, half) +
           cz_trip_stray(&way->trip, mechanism->poses, &other->rider, fork, half);
}

static void follow(cz_mechanism *mechanism, const cz_carried *member, const cz_target *body,
                   const cz_carried *other)
{
    cz_inquiry *inquiry = mechanism->inquiry;
    journey *way = mechanism->context;
    double within = inquiry->search->clearance + stray_of_pair(mechanism, way, member, other);
    if (cz_mechanism_judge(mechanism, member, body, within) == CZ_RULING_CLEAR) {
        return;
    }
    cz_rider standing = {.geometry = body->geometry, .joint = CZ_NONE, .pose = &body->pose};
    cz_stretch stretch = way->stretch;
    stretch.deadline = inquiry->best.body ? inquiry->best.time : 1;
    cz_touchdown first;
    if (cz_trip_touch(&way->trip, &member->rider, other ? &other->rider : &standing, &stretch, &first)) {
        cz_finding finding = {.body = body->id,
                              .placed = member->body->id,
                              .hit.converged = first.converged,
                              .time = first.time};
        if (cz_inquiry_offer(inquiry, &finding)) {
            way->member = member;
            way->other = other;
            way->body = body;
        }
    }
    inquiry->effort += stretch.effort;
}

static void describe_contact(cz_mechanism *mechanism, const journey *way)
{
    cz_finding *best = &mechanism->inquiry->best;
    bool converged = best->hit.converged;
    place(mechanism, way, best->time);
    way->member->body->pose = mechanism->poses[way->member->rider.joint];
    if (way->other) {
        way->other->body->pose = mechanism->poses[way->other->rider.joint];
    }
    cz_inquiry_measure(mechanism->inquiry, way->member->body, way->body, INFINITY, &best->hit);
    best->hit.converged &= converged;
    best->hit.collides = true;
}

void cz_path_follow(cz_mechanism *mechanism, size_t question)
{
    if (!cz_mechanism_is_asked(mechanism, question)) {
        return;
    }
    cz_inquiry *inquiry = mechanism->inquiry;
    const cz_pb_linkage *linkage = inquiry->search->linkage;
    journey way = {.trip = {mechanism->joints, mechanism->starts, mechanism->rates},
                   .from = linkage->values + question * linkage->width,
                   .to = linkage->ends + question * linkage->width,
                   .stretch.clearance = inquiry->search->clearance};
    for (size_t i = 0; i < mechanism->joint_count; i++) {
        mechanism->starts[i] = cz_joint_value(&mechanism->joints[i], way.from);
        mechanism->rates[i] = cz_joint_value(&mechanism->joints[i], way.to) - mechanism->starts[i];
    }
    mechanism->context = &way;
    size_t count = count_stretches(mechanism, &way);
    for (size_t i = 0; i < count && !cz_inquiry_is_exhausted(inquiry); i++) {
        way.stretch.from = (double)i / (double)count;
        way.stretch.to = (double)(i + 1) / (double)count;
        if (way.member && inquiry->best.time < way.stretch.from) {
            break;
        }
        double half = (way.stretch.to - way.stretch.from) / 2;
        place(mechanism, &way, way.stretch.from + half);
        for (cz_carried *member = mechanism->members; member < mechanism->members + mechanism->member_count;
             member++) {
            member->stray = cz_trip_stray(&way.trip, mechanism->poses, &member->rider, CZ_NONE, half);
        }
        cz_mechanism_meet_pairs(mechanism, question, follow, inquiry->search->clearance);
    }
    mechanism->context = NULL;
    if (way.member) {
        describe_contact(mechanism, &way);
    }
}
