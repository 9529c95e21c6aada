#include "server/worker/queries/mechanism.h"

#include <inttypes.h>

#include "server/worker/queries/obstacles.h"

/* What it costs to place a joint. */
#define JOINT_EFFORT 2

/* As a share of a workspace's size and place: more than the rounding of the longest linkage. */
#define WORKSPACE_SLACK 1e-9

enum {
    /* A sieve costs about as much to set up as it saves on so many configurations. */
    LEAST_SIFTED = 16,
    /* With more of either, trees and balls are quicker, or take far less memory. */
    MOST_SIFTED_OBSTACLES = 128,
    MOST_SIFTED_PAIRS = 1 << 16
};

static void read_joints(const cz_pb_linkage *linkage, cz_joint *joints)
{
    for (size_t i = 0; i < linkage->n_parents; i++) {
        cz_joint *joint = &joints[i];
        *joint = (cz_joint){.parent = linkage->parents[i] - 1,
                            .freedom = (cz_freedom)linkage->joints[i],
                            .axis = cz_vec3_load(linkage->axes + 3 * i),
                            .column = linkage->columns[i] - 1,
                            .multiplier = linkage->multipliers[i],
                            .offset = linkage->offsets[i]};
        memcpy(&joint->origin, linkage->origins + 7 * i, sizeof joint->origin);
        cz_quaternion_normalize(joint->origin.orientation);
    }
}

static double farthest_slide(const cz_pb_linkage *linkage, const cz_joint *joint)
{
    double farthest = 0;
    for (size_t at = 0; at < linkage->n_values; at += linkage->width) {
        farthest = CZ_MAX(farthest, fabs(cz_joint_value(joint, linkage->values + at)));
    }
    for (size_t at = 0; at < linkage->n_ends; at += linkage->width) {
        farthest = CZ_MAX(farthest, fabs(cz_joint_value(joint, linkage->ends + at)));
    }
    return CZ_MAX(farthest, fabs(joint->offset));
}

static cz_ball around_both(cz_ball a, cz_ball b)
{
    return (cz_ball){a.centre, CZ_MAX(a.radius, cz_length(cz_sub(b.centre, a.centre)) + b.radius)};
}

/* For each joint, a ball that holds its origin in every question. */
static void bound_joints(cz_mechanism *mechanism, const cz_pb_linkage *linkage, cz_ball *balls)
{
    for (size_t i = 0; i < mechanism->joint_count; i++) {
        const cz_joint *joint = &mechanism->joints[i];
        cz_vec3 origin = cz_vec3_load(joint->origin.position);
        balls[i] = joint->parent == CZ_NONE ? (cz_ball){origin, 0}
                                            : (cz_ball){balls[joint->parent].centre,
                                                        balls[joint->parent].radius + cz_length(origin)};
        if (joint->freedom == CZ_FREEDOM_SLIDES && !cz_inquiry_is_exhausted(mechanism->inquiry)) {
            balls[i].radius += farthest_slide(linkage, joint);
            mechanism->inquiry->effort += linkage->questions / CZ_BVH_WIDTH;
        }
    }
}

static cz_status list_members(cz_mechanism *mechanism, const cz_pb_linkage *linkage, const cz_ball *balls,
                              cz_error *error)
{
    for (size_t i = 0; i < mechanism->member_count; i++) {
        cz_placed_body *placed = &mechanism->placements.bodies.items[i];
        cz_rider rider = {.geometry = placed->body.geometry,
                          .joint = linkage->frames[placed->column],
                          .ball = cz_geometry_ball(placed->body.geometry)};
        if (isinf(rider.ball.radius)) {
            return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                           "body %" PRIu64 " is a plane, which joints cannot carry", placed->body.id);
        }
        cz_ball range = balls[rider.joint];
        range.radius += cz_length(rider.ball.centre) + rider.ball.radius;
        double farthest = cz_length(range.centre) + range.radius;
        double slack =
            cz_search_slack(rider.geometry, &(cz_pose){.position = {farthest, farthest, farthest}});
        range.radius += slack + WORKSPACE_SLACK * farthest;
        mechanism->members[i] = (cz_carried){.body = &placed->body, .rider = rider, .slack = slack};
        mechanism->workspace = i ? around_both(mechanism->workspace, range) : range;
    }
    return CZ_OK;
}

static bool add_sifted_pairs(cz_mechanism *mechanism, uint32_t first, uint32_t end)
{
    cz_sifting *sifting = &mechanism->sifting;
    for (uint32_t member = (uint32_t)mechanism->member_count; member-- > 0;) {
        for (uint32_t obstacle = first; obstacle < end; obstacle++) {
            if (cz_placements_may_pair(mechanism->inquiry->share, sifting->bodies[member].body,
                                       sifting->bodies[obstacle].body) &&
                !(cz_array_push(&sifting->sieve.pairs, member) &&
                  cz_array_push(&sifting->sieve.pairs, obstacle))) {
                return false;
            }
        }
    }
    return true;
}

static double largest_value(const cz_pb_linkage *linkage)
{
    double largest = 0;
    for (size_t i = 0; i < linkage->n_values; i++) {
        largest = CZ_MAX(largest, fabs(linkage->values[i]));
    }
    return largest;
}

/* `held` are all the obstacles that are not in the pool, unless there are too many. */
static cz_status set_up_sieve(cz_mechanism *mechanism, cz_ball range, const cz_target *const *held,
                              size_t held_count, cz_error *error)
{
    const cz_pb_search *search = mechanism->inquiry->search;
    cz_sifting *sifting = &mechanism->sifting;
    cz_sieve *sieve = &sifting->sieve;
    const cz_indices *own_pairs = &mechanism->placements.pairs;
    size_t members = mechanism->member_count;
    size_t obstacles = held_count + mechanism->pool.targets.count;
    if (search->kind != CZ_SEARCH(CONFIGURATIONS) || search->linkage->questions < LEAST_SIFTED ||
        obstacles > MOST_SIFTED_OBSTACLES || members * obstacles + own_pairs->count / 2 > MOST_SIFTED_PAIRS ||
        !cz_sieve_suits(sieve, mechanism->joints, mechanism->joint_count, range,
                        largest_value(search->linkage))) {
        return CZ_OK;
    }
    CZ_NEED(cz_sieve_open(sieve, members + obstacles, &mechanism->arena) &&
            (sifting->bodies = cz_arena_take(&mechanism->arena, members + obstacles, sizeof(cz_sifted))));
    for (size_t i = 0; i < members; i++) {
        const cz_carried *member = &mechanism->members[i];
        sifting->bodies[i] = (cz_sifted){member->body, member->slack};
        cz_sieve_add(sieve, member->body->geometry, member->rider.joint, NULL, member->slack);
    }
    for (size_t i = 0; i < obstacles; i++) {
        const cz_target *body = i < held_count ? held[i] : &mechanism->pool.targets.items[i - held_count];
        sifting->bodies[members + i] = (cz_sifted){body, cz_search_slack(body->geometry, &body->pose)};
        cz_sieve_add(sieve, body->geometry, CZ_NONE, &body->pose, sifting->bodies[members + i].slack);
    }
    CZ_NEED(add_sifted_pairs(mechanism, (uint32_t)members, (uint32_t)(members + held_count)));
    sifting->held_pairs = sieve->pairs.count / 2;
    CZ_NEED(add_sifted_pairs(mechanism, (uint32_t)(members + held_count), (uint32_t)(members + obstacles)));
    for (size_t i = own_pairs->count; i > 0; i -= 2) {
        CZ_NEED(cz_array_push(&sieve->pairs, own_pairs->items[i - 2]) &&
                cz_array_push(&sieve->pairs, own_pairs->items[i - 1]));
    }
    CZ_NEED(sifting->gaps = cz_arena_take(&mechanism->arena, search->measure ? sieve->pairs.count / 2 : 0,
                                          sizeof(cz_floats)));
    return CZ_OK;
}

cz_status cz_mechanism_prepare(cz_mechanism *mechanism, cz_inquiry *inquiry, const cz_pb_inquiry *asked,
                               cz_error *error)
{
    const cz_pb_search *search = asked->search;
    const cz_pb_linkage *linkage = search->linkage;
    cz_arena *arena = &mechanism->arena;
    mechanism->inquiry = inquiry;
    CZ_TRY(cz_placements_prepare(&mechanism->placements, inquiry, asked->placed, error));
    size_t count = mechanism->joint_count = linkage->n_parents;
    mechanism->member_count = mechanism->placements.bodies.count;
    cz_ball *balls = cz_arena_take(arena, count, sizeof *balls);
    CZ_NEED(balls && (mechanism->joints = cz_arena_take(arena, count, sizeof(cz_joint))) &&
            (mechanism->poses = cz_arena_take(arena, count, sizeof(cz_pose))) &&
            (mechanism->starts = cz_arena_take(arena, count, sizeof(double))) &&
            (mechanism->rates = cz_arena_take(arena, count, sizeof(double))) &&
            (mechanism->values = cz_arena_take(arena, linkage->width, sizeof(double))) &&
            (mechanism->members = cz_arena_take(arena, mechanism->member_count, sizeof(cz_carried))));
    read_joints(linkage, mechanism->joints);
    bound_joints(mechanism, linkage, balls);
    CZ_TRY(list_members(mechanism, linkage, balls, error));
    cz_ball range = mechanism->workspace;
    double reach = !search->measure ? 0 : search->has_reach ? search->reach : INFINITY;
    mechanism->workspace.radius += fmax(reach, search->clearance);
    CZ_TRY(cz_obstacles_pool(inquiry, asked, &mechanism->pool, error));
    const cz_target *held[MOST_SIFTED_OBSTACLES + 1];
    size_t held_count = cz_obstacles_list(inquiry, mechanism->workspace, held, CZ_COUNT_OF(held));
    mechanism->holds_others = held_count > 0;
    return set_up_sieve(mechanism, range, held, held_count, error);
}

void cz_mechanism_place(cz_mechanism *mechanism, const double *values)
{
    cz_joints_place(mechanism->joints, mechanism->joint_count, values, mechanism->poses);
    for (cz_carried *member = mechanism->members; member < mechanism->members + mechanism->member_count;
         member++) {
        member->centre = cz_pose_apply(&mechanism->poses[member->rider.joint], member->rider.ball.centre);
    }
    mechanism->inquiry->effort += JOINT_EFFORT * (mechanism->joint_count + mechanism->member_count);
}

void cz_mechanism_meet(cz_mechanism *mechanism, const cz_carried *member, const cz_target *body,
                       const cz_carried *other)
{
    member->body->pose = mechanism->poses[member->rider.joint];
    if (other) {
        other->body->pose = mechanism->poses[other->rider.joint];
    }
    mechanism->meet(mechanism, member, body, other);
    mechanism->limit = cz_inquiry_is_exhausted(mechanism->inquiry) ? -INFINITY : mechanism->limit;
}

static double reach_of(const cz_carried *member)
{
    return member->rider.ball.radius + member->slack + member->stray;
}

static void meet_obstacle(cz_mechanism *mechanism, const cz_target *body)
{
    const cz_carried *member = mechanism->member;
    if (body && cz_placements_may_pair(mechanism->inquiry->share, member->body, body)) {
        cz_mechanism_meet(mechanism, member, body, NULL);
        mechanism->walk.limit = mechanism->limit + reach_of(member);
    }
}

static void visit_pooled(cz_bvh_walk *walk, uint32_t slot)
{
    cz_mechanism *mechanism = (cz_mechanism *)walk;
    mechanism->inquiry->effort += CZ_VISIT_EFFORT;
    meet_obstacle(mechanism, &mechanism->pool.targets.items[slot]);
}

static void visit_held(cz_bvh_walk *walk, uint32_t slot)
{
    cz_mechanism *mechanism = (cz_mechanism *)walk;
    meet_obstacle(mechanism, cz_inquiry_target(mechanism->inquiry, slot));
}

/* The last links come first, here and below, since they run into the most. */
static uint64_t meet_obstacles(cz_mechanism *mechanism, const cz_bvh *tree,
                               void (*visit)(cz_bvh_walk *, uint32_t))
{
    mechanism->walk = (cz_bvh_walk){.visit = visit};
    for (size_t i = mechanism->member_count; i-- > 0 && mechanism->limit >= 0;) {
        const cz_carried *member = mechanism->member = &mechanism->members[i];
        mechanism->walk.wanted = (cz_bvh_tags){{member->body->mask, member->body->layers}};
        cz_obstacles_walk(tree, (cz_ball){member->centre, mechanism->limit + reach_of(member)},
                          &mechanism->walk);
    }
    mechanism->inquiry->effort += mechanism->walk.steps;
    return mechanism->walk.steps;
}

static void meet_own_pairs(cz_mechanism *mechanism)
{
    const cz_indices *pairs = &mechanism->placements.pairs;
    for (size_t i = pairs->count; i > 0 && mechanism->limit >= 0; i -= 2) {
        const cz_carried *a = &mechanism->members[pairs->items[i - 2]];
        const cz_carried *b = &mechanism->members[pairs->items[i - 1]];
        cz_vec3 between = cz_sub(b->centre, a->centre);
        double reach = mechanism->limit + reach_of(a) + reach_of(b);
        if (cz_dot(between, between) <= reach * reach) {
            cz_mechanism_meet(mechanism, a, b->body, b);
        }
    }
    mechanism->inquiry->effort += pairs->count / CZ_BVH_WIDTH;
}

void cz_mechanism_meet_pairs(cz_mechanism *mechanism, size_t question, cz_pair_visitor *meet_pair,
                             double limit)
{
    bool own = cz_mechanism_owns(mechanism, question);
    mechanism->meet = meet_pair;
    mechanism->limit = CZ_MAX(limit, 0);
    if (own && mechanism->pool.targets.count) {
        meet_obstacles(mechanism, &mechanism->pool.tree, visit_pooled);
    }
    if (mechanism->holds_others) {
        cz_search_index *held = mechanism->inquiry->index;
        cz_search_index_walked(held, meet_obstacles(mechanism, &held->tree, visit_held));
    }
    if (own) {
        meet_own_pairs(mechanism);
    }
}

cz_ruling cz_mechanism_judge(cz_mechanism *mechanism, const cz_carried *member, const cz_target *body,
                             double clearance)
{
    cz_trial trial = {clearance, member->slack + cz_search_slack(body->geometry, &body->pose), 0};
    cz_ruling ruling =
        cz_pair_judge(member->body->geometry, &member->body->pose, body->geometry, &body->pose, &trial);
    mechanism->inquiry->effort += trial.effort;
    return ruling;
}

void cz_mechanism_free(cz_mechanism *mechanism)
{
    cz_placements_free(&mechanism->placements);
    cz_array_free(&mechanism->pool.targets);
    cz_bvh_free(&mechanism->pool.tree);
    cz_array_free(&mechanism->sifting.sieve.pairs);
    cz_arena_free(&mechanism->arena);
    *mechanism = (cz_mechanism){0};
}
