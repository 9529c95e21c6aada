#include "client/viewer/hand.h"

#include <inttypes.h>
#include <math.h>

#include "server/base/error.h"

/* The body is aimed to arrive in so many of the world's seconds, or in so many times the gap between two
 * pictures if that is longer. With less it would overshoot, since each picture is a little old. */
#define REACH_SECONDS 0.06
#define REACH_GAPS 3.0

enum {
    MOST_LOANS = 64
};

static cz_status move(const cz_hand *hand, const cz_vec3 *position, cz_vec3 velocity, cz_error *error)
{
    cz_move_def def;
    cz_move_def_init(&def, sizeof def);
    def.count = 1;
    def.ids = &hand->body;
    def.positions = position ? &position->x : NULL;
    def.velocities = &velocity.x;
    def.angular_velocities = hand->kinematic ? NULL : (const double[3]){0};
    return cz_bodies_move(hand->world, &def, error);
}

static cz_status steer(cz_hand *hand, const cz_sampler *sampler, cz_error *error)
{
    const cz_bodies *bodies = cz_sampler_bodies(sampler);
    ptrdiff_t row = cz_bodies_find(bodies, hand->body);
    if (row < 0 || cz_sampler_is_still(sampler)) {
        return move(hand, &hand->goal, (cz_vec3){0}, error);
    }
    double time = cz_report_time(sampler->report);
    double gap = fmax(time - hand->steered_time, cz_world_settings(hand->world)->dt);
    hand->steered_time = time;
    cz_vec3 way = cz_sub(hand->goal, cz_vec3_load(cz_bodies_positions(bodies) + 3 * row));
    double seconds = fmax(fmax(REACH_SECONDS, REACH_GAPS * gap), cz_length(way) / hand->speed);
    return move(hand, NULL, cz_scale(way, 1 / seconds), error);
}

static void repay(cz_hand *hand, size_t index)
{
    cz_loan loan = hand->loans.items[index];
    cz_array_remove(&hand->loans, index);
    if (cz_bodies_transfer(hand->world, &loan.body, 1, loan.lender, NULL) == CZ_ERROR_NOT_FOUND) {
        cz_bodies_transfer(hand->world, &loan.body, 1, 0, NULL); /* the lender has left */
    }
}

static size_t find_loan(const cz_hand *hand, cz_id body)
{
    size_t index = 0;
    while (index < hand->loans.count && hand->loans.items[index].body != body) {
        index++;
    }
    return index;
}

static cz_status borrow(cz_hand *hand, cz_error *error)
{
    uint64_t owner = 0;
    if (hand->loans.count == MOST_LOANS) {
        cz_array_remove(&hand->loans, 0);
    }
    CZ_NEED(cz_array_reserve(&hand->loans, hand->loans.count + 1));
    CZ_TRY(cz_bodies_ask(hand->world, &hand->body, 1, &owner, error));
    size_t index = find_loan(hand, hand->body);
    hand->holds = owner == cz_world_client(hand->world);
    if (index == hand->loans.count || !hand->holds) {
        hand->loans.count += index == hand->loans.count;
        hand->loans.items[index] = (cz_loan){hand->body, hand->holds ? 0 : owner};
    }
    return hand->holds
               ? CZ_OK
               : cz_fail(error, CZ_ERROR_DENIED,
                         "client %" PRIu64 " owns this body, and has been asked to hand it over", owner);
}

static cz_status grasp(cz_hand *hand, const cz_sampler *sampler, cz_error *error)
{
    const cz_bodies *bodies = cz_sampler_bodies(sampler);
    ptrdiff_t row = cz_bodies_find(bodies, hand->body);
    if (row < 0) {
        return cz_fail(error, CZ_ERROR_NOT_FOUND, "there is no body %" PRIu64, hand->body);
    }
    if (cz_bodies_motions(bodies)[row] == CZ_MOTION_STATIC) {
        return cz_fail(error, CZ_ERROR_CONFLICT, "this body is static");
    }
    hand->kinematic = cz_bodies_motions(bodies)[row] == CZ_MOTION_KINEMATIC;
    hand->own_velocity = cz_vec3_load(cz_bodies_velocities(bodies) + 3 * row);
    hand->steered_time = sampler->report ? cz_report_time(sampler->report) : 0;
    return borrow(hand, error);
}

static cz_status say_once(cz_hand *hand, cz_status status)
{
    bool said = hand->refused;
    hand->refused |= status != CZ_OK;
    return said ? CZ_OK : status;
}

cz_status cz_hand_drag(cz_hand *hand, const cz_sampler *sampler, cz_id body, cz_vec3 goal, double speed,
                       cz_error *error)
{
    CZ_TRY(cz_pose_check(&(cz_pose){{goal.x, goal.y, goal.z}, {0, 0, 0, 1}}, error));
    CZ_TRY(body == hand->body ? CZ_OK : cz_hand_drop(hand, error));
    hand->body = body;
    hand->goal = goal;
    hand->speed = speed;
    cz_status status = hand->holds ? CZ_OK : grasp(hand, sampler, error);
    return say_once(hand,
                    status == CZ_OK && cz_sampler_is_still(sampler) ? steer(hand, sampler, error) : status);
}

cz_status cz_hand_tend(cz_hand *hand, const cz_sampler *sampler, cz_error *error)
{
    const cz_bodies *bodies = cz_sampler_bodies(sampler);
    bool granted = false;
    for (size_t i = hand->loans.count; i-- > 0;) {
        ptrdiff_t row = cz_bodies_find(bodies, hand->loans.items[i].body);
        bool owned = row >= 0 && cz_bodies_owners(bodies)[row] == cz_world_client(hand->world);
        if (owned && hand->loans.items[i].body != hand->body) {
            repay(hand, i);
        } else {
            granted |= owned;
        }
    }
    cz_status status = granted && !hand->holds ? grasp(hand, sampler, error) : CZ_OK;
    return say_once(hand, status == CZ_OK && hand->holds && !sampler->shows_read ? steer(hand, sampler, error)
                                                                                 : status);
}

cz_status cz_hand_drop(cz_hand *hand, cz_error *error)
{
    cz_status status = CZ_OK;
    if (hand->holds) {
        status = hand->kinematic ? move(hand, &hand->goal, hand->own_velocity, error) : CZ_OK;
        repay(hand, find_loan(hand, hand->body));
    }
    hand->body = 0;
    hand->holds = hand->refused = false;
    return status;
}

void cz_hand_free(cz_hand *hand)
{
    cz_array_free(&hand->loans);
    *hand = (cz_hand){0};
}
