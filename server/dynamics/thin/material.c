#include "server/dynamics/thin/material.h"

/* Of what a step feels of a link's stiffness to its particle's mass. A softer link yields to inertia anyway.
 */
#define STIFF_RATIO 10

/* How many times the sum of the loads a contact may have, as in a wedge, and how many of a sinew's pull. */
#define LEVERAGE 4
#define SINEWS_A_CONTACT 4

static cz_mat3 diagonal(cz_vec3 values)
{
    return (cz_mat3){{{values.x, 0, 0}, {0, values.y, 0}, {0, 0, values.z}}};
}

static bool write_nodes(cz_rig *rig)
{
    cz_rig_work *work = rig->work;
    cz_system *system = &work->system;
    double h = work->h;
    bool written = true;
    for (size_t i = 0; written && i < rig->particles.count; i++) {
        const cz_particle *particle = &rig->particles.items[i];
        double mass = particle->mass * (1 + h * particle->drag);
        cz_vec3 pull = cz_add_scaled(rig->gravity, particle->velocity, -particle->drag);
        written = cz_array_push(&system->nodes,
                                (cz_system_node){diagonal((cz_vec3){mass, mass, mass}),
                                                 cz_scale(pull, h * particle->mass), particle->pinned});
    }
    for (size_t i = 0; written && i < rig->obstacles.count; i++) {
        const cz_obstacle *obstacle = &rig->obstacles.items[i];
        double mass = obstacle->mass;
        written =
            mass == 0 ||
            (cz_array_push(
                 &system->nodes,
                 (cz_system_node){.mass = diagonal((cz_vec3){mass, mass, mass}),
                                  .impulse = cz_scale(rig->gravity, obstacle->floats ? 0 : h * mass)}) &&
             cz_array_push(
                 &system->nodes,
                 (cz_system_node){.mass = cz_tensor_of(&work->frames.items[i].turns[0], obstacle->moments)}));
    }
    return written;
}

typedef struct strand {
    cz_vec3 span, rate; /* the weighted sums of the positions and of the velocities */
    double length;
    cz_vec3 axis; /* zero if it has no length */
} strand;

static inline strand strand_of(const cz_rig *rig, const cz_sinew *sinew)
{
    strand made = {0};
    for (uint32_t k = 0; k < sinew->count; k++) {
        const cz_particle *particle = &rig->particles.items[sinew->particles[k]];
        made.span = cz_add_scaled(made.span, particle->position, sinew->weights[k]);
        made.rate = cz_add_scaled(made.rate, particle->velocity, sinew->weights[k]);
    }
    made.length = cz_length(made.span);
    made.axis = made.length > 0 ? cz_scale(made.span, 1 / made.length) : made.span;
    return made;
}

/* The tension if its particles stopped dead. Off its own axis it seems shorter than it is. */
static double standing_tension(const cz_sinew *sinew, const strand *now, cz_vec3 axis, double h)
{
    double seen = cz_dot(now->span, axis);
    return sinew->stiffness * (seen - sinew->rest + sinew->damping * (seen - now->length) / h);
}

static bool write_sinew(cz_rig *rig, const cz_sinew *sinew, cz_aim *aim, bool first)
{
    cz_system *system = &rig->work->system;
    double h = rig->work->h;
    strand now = strand_of(rig, sinew);
    if (first) {
        *aim = (cz_aim){now.axis, now.length, sinew->tension};
    }
    double along = sinew->stiffness * (h + sinew->damping);
    /* A stiff link's length has the error of the last step's straight lines, which would pass for a great
     * tension and make it stiff sideways. So its tension is the last solve's (Tournier, Nesme, Gilles and
     * Faure, 2015). */
    double across = sinew->rest == 0
                        ? along
                        : h * fmin(fmax(aim->tension, 0) / fmax(aim->length, sinew->rest), sinew->stiffness);
    cz_vec3 drift =
        first ? now.rate
              : cz_add_scaled(now.rate, cz_add_scaled(now.span, aim->axis, -cz_dot(now.span, aim->axis)),
                              1 / h);
    cz_vec3 force = cz_add_scaled(cz_scale(drift, -across), aim->axis,
                                  (across - along) * cz_dot(aim->axis, now.rate) -
                                      standing_tension(sinew, &now, aim->axis, h));
    cz_coupling coupling = {
        .count = sinew->count, .axis = aim->axis, .along = h * (along - across), .across = h * across};
    bool pinned = true;
    for (uint32_t k = 0; k < sinew->count; k++) {
        pinned &= rig->particles.items[sinew->particles[k]].pinned;
        coupling.nodes[k] = sinew->particles[k];
        coupling.weights[k] = sinew->weights[k];
        cz_vec3 *impulse = &system->nodes.items[sinew->particles[k]].impulse;
        *impulse = cz_add_scaled(*impulse, force, h * sinew->weights[k]);
    }
    return pinned || cz_array_push(&system->couplings, coupling);
}

/* `sign` is 1 for the longest, and -1 for the shortest. It is straightened about where the velocities lead.
 */
static bool write_limit(cz_rig *rig, const cz_sinew *sinew, double limit, double sign, bool active)
{
    double h = rig->work->h;
    strand now = strand_of(rig, sinew);
    cz_vec3 ahead = cz_add_scaled(now.span, now.rate, h);
    double length = cz_length(ahead);
    cz_vec3 axis = length > 0 ? cz_scale(ahead, sign / length) : ahead;
    double stiffness = CZ_RIGID_RATIO * cz_holding_stiffness(&rig->particles.items[sinew->particles[0]], h);
    cz_constraint row = {.count = sinew->count,
                         .bound = sign * (limit - length) / h,
                         .softness = 1 / (h * h * stiffness),
                         .active = active};
    for (uint32_t k = 0; k < sinew->count; k++) {
        row.nodes[k] = sinew->particles[k];
        row.jacobian[k] = cz_scale(axis, sinew->weights[k]);
    }
    return cz_array_push(&rig->work->system.rows, row);
}

cz_constraint cz_row_of_touch(const cz_rig *rig, const cz_touch *touch, cz_vec3 direction, double room,
                              double stiffness)
{
    double h = rig->work->h;
    cz_constraint row = {.bound = room / h, .softness = 1 / (h * h * stiffness)};
    cz_vec3 place = {0, 0, 0};
    for (uint32_t k = 0; k < touch->count; k++) {
        const cz_particle *particle = &rig->particles.items[touch->particles[k]];
        place = cz_add_scaled(place, particle->position, touch->weights[k]);
        row.bound += touch->weights[k] * cz_dot(particle->velocity, direction);
        /* Left out, a particle with no share keeps the row within the band. */
        row.nodes[row.count] = touch->particles[k];
        row.jacobian[row.count] = cz_scale(direction, -touch->weights[k]);
        row.count += touch->weights[k] != 0;
    }
    if (touch->obstacle != CZ_NONE) {
        const cz_obstacle *obstacle = &rig->obstacles.items[touch->obstacle];
        const cz_frames *frames = &rig->work->frames.items[touch->obstacle];
        const cz_vec3 parts[] = {direction, cz_cross(cz_sub(place, frames->origins[0]), direction)};
        cz_vec3 velocity = cz_add(obstacle->velocity, cz_rotate(&frames->turns[0], touch->drift));
        row.bound -= cz_dot(velocity, parts[0]) + cz_dot(obstacle->spin, parts[1]);
        for (uint32_t k = 0; frames->node != CZ_NONE && k < 2; k++) {
            row.nodes[row.count] = frames->node + k;
            row.jacobian[row.count++] = parts[k];
        }
    }
    return row;
}

static cz_touch touch_of_tie(const cz_tie *tie)
{
    return (cz_touch){.count = 1, .particles = {tie->particle}, .obstacle = tie->obstacle, .weights = {1}};
}

static const cz_vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

static bool write_tie(cz_rig *rig, const cz_tie *tie)
{
    const cz_particle *particle = &rig->particles.items[tie->particle];
    const cz_frames *frames = &rig->work->frames.items[tie->obstacle];
    cz_vec3 offset =
        cz_sub(particle->position, cz_add(frames->origins[0], cz_rotate(&frames->turns[0], tie->point)));
    cz_touch touch = touch_of_tie(tie);
    bool written = true;
    for (size_t i = 0; written && i < CZ_COUNT_OF(axes); i++) {
        cz_constraint row = cz_row_of_touch(rig, &touch, axes[i], cz_dot(offset, axes[i]),
                                            CZ_RIGID_RATIO * cz_holding_stiffness(particle, rig->work->h));
        row.equality = true;
        written = cz_array_push(&rig->work->system.rows, row);
    }
    return written;
}

static bool write_prop(cz_rig *rig, const cz_prop *prop)
{
    const cz_obstacle *obstacle = &rig->obstacles.items[prop->obstacle];
    uint32_t node = rig->work->frames.items[prop->obstacle].node;
    cz_vec3 lever = cz_cross(prop->arm, prop->normal);
    return cz_array_push(&rig->work->system.rows,
                         (cz_constraint){.count = 2,
                                         .nodes = {node, node + 1},
                                         .jacobian = {cz_neg(prop->normal), cz_neg(lever)},
                                         .bound = cz_dot(obstacle->velocity, prop->normal) +
                                                  cz_dot(obstacle->spin, lever) - prop->least,
                                         .softness = prop->softness,
                                         .active = true});
}

static bool write_all(cz_rig *rig, bool first)
{
    cz_system *system = &rig->work->system;
    system->nodes.count = system->couplings.count = system->rows.count = 0;
    bool written = write_nodes(rig);
    for (size_t i = 0; written && i < rig->sinews.count; i++) {
        const cz_sinew *sinew = &rig->sinews.items[i];
        written = write_sinew(rig, sinew, &rig->work->aims.items[i], first) &&
                  (sinew->longest == 0 || write_limit(rig, sinew, sinew->longest, 1, sinew->taut)) &&
                  (sinew->shortest == 0 || write_limit(rig, sinew, sinew->shortest, -1, sinew->crushed));
    }
    for (size_t i = 0; written && i < rig->ties.count; i++) {
        written = write_tie(rig, &rig->ties.items[i]);
    }
    for (size_t i = 0; written && i < rig->props.count; i++) {
        written = write_prop(rig, &rig->props.items[i]);
    }
    rig->work->first_contact_row = system->rows.count;
    return written && cz_system_assemble(system);
}

bool cz_material_write(cz_rig *rig)
{
    return cz_array_reserve(&rig->work->aims, rig->sinews.count) && write_all(rig, true);
}

static double solved_tension(const cz_rig *rig, const cz_sinew *sinew, const cz_aim *aim)
{
    const cz_rig_work *work = rig->work;
    strand now = strand_of(rig, sinew);
    double rate = cz_dot(aim->axis, now.rate);
    for (uint32_t k = 0; k < sinew->count; k++) {
        rate += sinew->weights[k] * cz_dot(aim->axis, work->system.changes.items[sinew->particles[k]]);
    }
    return standing_tension(sinew, &now, aim->axis, work->h) +
           sinew->stiffness * (work->h + sinew->damping) * rate;
}

static cz_vec3 span_at_end(const cz_rig *rig, const cz_sinew *sinew)
{
    cz_vec3 span = {0, 0, 0};
    for (uint32_t k = 0; k < sinew->count; k++) {
        span = cz_add_scaled(span, rig->work->ends.items[sinew->particles[k]], sinew->weights[k]);
    }
    return span;
}

double cz_material_unseen_strain(const cz_rig *rig)
{
    double h = rig->work->h;
    double most = 0;
    for (size_t i = 0; i < rig->sinews.count; i++) {
        const cz_sinew *sinew = &rig->sinews.items[i];
        if (sinew->rest > 0 &&
            sinew->stiffness * h * h > STIFF_RATIO * rig->particles.items[sinew->particles[0]].mass) {
            cz_vec3 span = span_at_end(rig, sinew);
            double seen = cz_dot(span, rig->work->aims.items[i].axis);
            double unseen = cz_length(span) - seen - fmax(seen - sinew->rest, 0);
            most = CZ_MAX(most, unseen / sinew->rest);
        }
    }
    return most;
}

bool cz_material_aim_again(cz_rig *rig)
{
    for (size_t i = 0; i < rig->sinews.count; i++) {
        const cz_sinew *sinew = &rig->sinews.items[i];
        cz_aim *aim = &rig->work->aims.items[i];
        cz_vec3 span = span_at_end(rig, sinew);
        double length = cz_length(span);
        if (sinew->rest > 0 && length > 0) {
            *aim = (cz_aim){cz_scale(span, 1 / length), length, solved_tension(rig, sinew, aim)};
        }
    }
    return write_all(rig, false);
}

/* Of the particles and of the obstacles, as far as they are from the particles. */
static double top_speed(const cz_rig *rig)
{
    double top = 0;
    for (size_t i = 0; i < rig->particles.count; i++) {
        top = fmax(top, cz_length(rig->particles.items[i].velocity));
    }
    cz_extent all = cz_extent_around(rig->work->starts.items, rig->particles.count);
    for (size_t i = 0; i < rig->obstacles.count; i++) {
        const cz_obstacle *obstacle = &rig->obstacles.items[i];
        double arm = cz_length(cz_sub(all.low, cz_vec3_load(obstacle->pose.position))) +
                     cz_length(cz_sub(all.high, all.low));
        top = fmax(top, cz_length(obstacle->velocity) + cz_length(obstacle->spin) * arm +
                            obstacle->skin.farthest / rig->work->whole);
    }
    return top;
}

double cz_material_greatest_load(const cz_rig *rig)
{
    const cz_rig_work *work = rig->work;
    double mass = 0;
    for (size_t i = 0; i < rig->particles.count; i++) {
        mass += rig->particles.items[i].mass;
    }
    for (size_t i = 0; i < rig->obstacles.count; i++) {
        mass += rig->obstacles.items[i].mass;
    }
    double pull = 0;
    for (size_t i = 0; i < rig->sinews.count; i++) {
        const cz_sinew *sinew = &rig->sinews.items[i];
        pull = fmax(pull, fabs(sinew->weights[1] * solved_tension(rig, sinew, &work->aims.items[i])));
    }
    for (size_t i = 0; i < work->first_contact_row; i++) {
        pull = fmax(pull, fabs(work->system.rows.items[i].impulse) / work->h);
    }
    return LEVERAGE *
           (mass * (2 * top_speed(rig) / work->h + cz_length(rig->gravity)) + SINEWS_A_CONTACT * pull);
}

bool cz_material_commit(cz_rig *rig)
{
    const cz_rig_work *work = rig->work;
    const cz_constraint *row = work->system.rows.items;
    for (size_t i = 0; i < rig->sinews.count; i++) {
        cz_sinew *sinew = &rig->sinews.items[i];
        if (sinew->rest > 0) {
            sinew->tension = solved_tension(rig, sinew, &work->aims.items[i]);
        }
        if (sinew->longest > 0) {
            sinew->tension += row->impulse / work->h;
            sinew->taut = row++->active;
        }
        sinew->crushed = sinew->shortest > 0 && row++->active;
    }
    bool noted = true;
    for (size_t i = 0; noted && i < rig->ties.count; i++, row += 3) {
        const cz_tie *tie = &rig->ties.items[i];
        cz_touch touch = touch_of_tie(tie);
        const uint32_t parties[] = {rig->particles.items[tie->particle].body,
                                    rig->body_count + tie->obstacle};
        noted =
            cz_rig_note_blow(rig, parties, &touch, (cz_vec3){row[0].impulse, row[1].impulse, row[2].impulse});
    }
    return noted;
}
