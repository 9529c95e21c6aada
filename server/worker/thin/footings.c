#include "server/worker/thin/footings.h"

#include "server/base/sort.h"

/* Towards the body at that end. */
static cz_vec3 normal_of(const cz_spring *spring, int end)
{
    return cz_scale(spring->axes[0], end ? 1 : -1);
}

/* A prop's other end is fixed, so a dynamic body counts only if it bears weight: the ground is then behind
 * it. A body leads its pairs with the other kinds, so this worker knows of those. */
static bool is_footing(const cz_share *share, size_t index, int end)
{
    const cz_link *link = &share->forces.solver.links.items[index];
    if (link->kind == CZ_ACTION_BLOW ||
        cz_id_map_get(&share->thin.islander_of_id, end ? link->b : link->a) == CZ_NONE) {
        return false;
    }
    if (index < share->forces.homes.count &&
        share->bodies.records.items[cz_body_find(&share->bodies, end ? link->a : link->b)].motion !=
            CZ_MOTION_DYNAMIC) {
        return true;
    }
    cz_action action;
    cz_solver_read(&share->forces.solver, index, &action);
    return action.spring.pressed > 0 &&
           cz_dot(normal_of(&action.spring, end), share->forces.timing.gravity) < 0;
}

bool cz_footings_find(cz_share *share)
{
    cz_thin_tick *tick = &share->thin;
    tick->footings.count = 0;
    cz_id_map_free(&tick->first_footing);
    bool found = true;
    for (size_t i = 0; found && tick->islanders.count && i < share->forces.solver.links.count; i++) {
        const cz_link *link = &share->forces.solver.links.items[i];
        found = (!is_footing(share, i, 0) ||
                 cz_array_push(&tick->footings, (cz_cast_footing){link->a, link->b, i})) &&
                (!is_footing(share, i, 1) ||
                 cz_array_push(&tick->footings, (cz_cast_footing){link->b, link->a, i}));
    }
    found = found && cz_sort(tick->footings.items, tick->footings.count, sizeof(cz_cast_footing), 2);
    for (size_t i = tick->footings.count; found && i-- > 0;) {
        found = cz_id_map_put(&tick->first_footing, tick->footings.items[i].id, (uint32_t)i);
    }
    return found;
}

static cz_vec3 arm_of(const cz_spring *spring, int end, size_t point)
{
    return point == 0 ? spring->arms[end]
                      : cz_add_scaled(cz_add_scaled(spring->arms[end], spring->axes[1], spring->x[point - 1]),
                                      spring->axes[2], spring->y[point - 1]);
}

/* The points that are pressed share the spring's force and its stiffness evenly. */
static bool add_props(const cz_share *share, const cz_island *island, uint32_t obstacle,
                      const cz_cast_footing *footing, cz_wrench *borne)
{
    const cz_forces *forces = &share->forces;
    double dt = forces->timing.dt;
    cz_action action;
    cz_solver_read(&forces->solver, footing->spring, &action);
    const cz_spring *spring = &action.spring;
    int end = footing->id > footing->other;
    size_t count = action.kind == CZ_ACTION_POINT ? 1 : CZ_MAX_POINTS;
    double pressed = 0;
    for (size_t k = 0; k < count; k++) {
        pressed += spring->gaps[k] <= 0;
    }
    const cz_stance *stance =
        &forces->solver.movers.items[forces->mover_of_slot.items[island->others[obstacle].slot]].stance;
    double portion = (action.kind == CZ_ACTION_SITE ? spring->portion : 1) / fmax(pressed, 1);
    double softness = 1 / (portion * dt * (dt / stance->give + 1 / stance->slack));
    for (size_t k = 0; k < count && spring->gaps[k] < CZ_OUT_OF_REACH / 2; k++) {
        cz_prop prop = {obstacle, arm_of(spring, end, k), normal_of(spring, end), 0, softness};
        double load = spring->gaps[k] <= 0 ? spring->impulse[0] / (pressed * forces->timing.substeps) : 0;
        prop.least = cz_dot(cz_velocity_at(&island->motions[obstacle].twist, prop.arm), prop.normal) -
                     fmax(spring->gaps[k], 0) / dt + softness * load * dt;
        borne->force = cz_add_scaled(borne->force, prop.normal, load);
        borne->torque = cz_add_scaled(borne->torque, cz_cross(prop.arm, prop.normal), load);
        if (softness > 0 && isfinite(softness) &&
            !cz_array_push(&cz_island_memory(share, island)->rig.props, prop)) {
            return false;
        }
    }
    return true;
}

bool cz_footings_load(const cz_share *share, const cz_island *island, uint32_t obstacle, cz_wrench *borne)
{
    const cz_thin_tick *tick = &share->thin;
    cz_id id = island->others[obstacle].id;
    bool loaded = true;
    for (size_t at = cz_id_map_get(&tick->first_footing, id);
         loaded && at < tick->footings.count && tick->footings.items[at].id == id; at++) {
        loaded = add_props(share, island, obstacle, &tick->footings.items[at], borne);
    }
    return loaded;
}
