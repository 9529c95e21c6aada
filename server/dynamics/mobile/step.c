/* The tick runs in the frame that the cavity ends it in. There the walls stand still, and each particle has
 * its own velocity less the cavity's at its place, so a cavity that only moves needs no repair. */
#include "server/dynamics/mobile/step.h"

#include <stdlib.h>

#include "server/base/sort.h"
#include "server/dynamics/mobile/models.h"

static void fall(const cz_mobile_substep *step)
{
    for (size_t i = 0; i < step->mobile->motes.count; i++) {
        cz_mote *mote = &step->mobile->motes.items[i];
        mote->velocity = cz_add_scaled(mote->velocity, step->gravity, step->dt);
        step->targets[i] = cz_add_scaled(mote->berth.position, mote->velocity, step->dt);
    }
}

static void propose(const cz_mobile_substep *step, const cz_vec3 *goals, uint32_t substeps_left)
{
    cz_mote *motes = step->mobile->motes.items;
    size_t count = step->mobile->motes.count;
    size_t driven = cz_mobile_driven_count(step->matter->model, count);
    for (size_t i = 0; i < count; i++) {
        motes[i].velocity =
            i < driven ? cz_scale(cz_sub(goals[i], motes[i].berth.position), 1 / (step->dt * substeps_left))
                       : cz_scale(motes[i].velocity, 1 / (1 + step->matter->drag * step->dt));
    }
    if (driven == 0) {
        (step->matter->model == CZ_MOBILE_SOFT ? cz_matching_substep : fall)(step);
    } else if (driven < count) {
        cz_catheter_substep(step);
    }
    for (size_t i = 0; i < driven; i++) {
        step->targets[i] = substeps_left == 1
                               ? goals[i]
                               : cz_add_scaled(motes[i].berth.position, motes[i].velocity, step->dt);
    }
    /* Only absurd inputs get so far, and an exact test is exact only for finite ones. */
    for (size_t i = 0; i < count; i++) {
        if (!(cz_length(step->targets[i]) + cz_length(motes[i].velocity) <= 8 * CZ_MAX_MAGNITUDE)) {
            step->targets[i] = motes[i].berth.position;
            motes[i].velocity = (cz_vec3){0, 0, 0};
        }
    }
}

static int compare_meetings(const cz_bump *a, const cz_bump *b)
{
    int order = cz_pair_order(a->vertex, a->kind, b->vertex, b->kind);
    order = order ? order : cz_pair_order(a->other, a->cell, b->other, b->cell);
    return order ? order : cz_pair_order(a->face, 0, b->face, 0);
}

/* Pointers into one array, whose order is that of time for each meeting. */
static int compare_bumps(const void *first, const void *second)
{
    const cz_bump *a = *(const cz_bump *const *)first;
    const cz_bump *b = *(const cz_bump *const *)second;
    int order = compare_meetings(a, b);
    return order ? order : (a > b) - (a < b);
}

static bool keep_first_bumps(cz_mobile *mobile)
{
    size_t count = mobile->bumps.count;
    if (count < 2) {
        return true;
    }
    const cz_bump **sorted = cz_allocate(count, sizeof *sorted);
    cz_bump *kept = sorted ? cz_allocate(mobile->bumps.capacity, sizeof *kept) : NULL;
    if (kept) {
        for (size_t i = 0; i < count; i++) {
            sorted[i] = &mobile->bumps.items[i];
        }
        qsort(sorted, count, sizeof *sorted, compare_bumps);
        mobile->bumps.count = 0;
        for (size_t i = 0; i < count; i++) {
            if (i == 0 || compare_meetings(sorted[i - 1], sorted[i])) {
                kept[mobile->bumps.count++] = *sorted[i];
            }
        }
        cz_free(mobile->bumps.items);
        mobile->bumps.items = kept;
    }
    cz_free(sorted);
    return kept;
}

bool cz_mobile_step(cz_walker *walker, cz_mobile *mobile, const cz_mobile_matter *matter,
                    const cz_mobile_tick *tick, cz_mobile_scratch *scratch)
{
    size_t count = mobile->motes.count;
    if (!cz_array_reserve(scratch, (3 + CZ_MODEL_SCRATCH) * count + 1)) {
        return false;
    }
    cz_vec3 *carried = scratch->items; /* the cavity's own velocity */
    cz_vec3 *goals = carried + count;
    cz_mat3 before = cz_mat3_of_quaternion(tick->from.orientation);
    cz_mat3 frame = cz_mat3_of_quaternion(tick->to.orientation);
    cz_vec3 origin = cz_vec3_load(tick->to.position);
    cz_vec3 shift = cz_sub(origin, cz_vec3_load(tick->from.position));
    for (size_t i = 0; i < count; i++) {
        cz_mote *mote = &mobile->motes.items[i];
        cz_vec3 turned =
            cz_sub(cz_rotate(&frame, mote->berth.position), cz_rotate(&before, mote->berth.position));
        carried[i] = cz_scale(cz_add(shift, turned), 1 / tick->dt);
        mote->velocity = cz_unrotate(&frame, cz_sub(mote->velocity, carried[i]));
    }
    for (size_t i = 0; i < cz_mobile_driven_count(matter->model, count); i++) {
        goals[i] = cz_unrotate(&frame, cz_sub(tick->goals[i], origin));
    }
    double firmness = cz_length(tick->steering);
    cz_mobile_substep step = {.mobile = mobile,
                              .matter = matter,
                              .dt = tick->dt / matter->substeps,
                              .gravity = cz_unrotate(&frame, tick->gravity),
                              .steering =
                                  cz_unrotate(&frame, cz_scale(tick->steering, 1 / fmax(firmness, 1))),
                              .feed = tick->feed,
                              .targets = goals + count,
                              .scratch = goals + 2 * count};
    for (uint32_t substep = 0; substep < matter->substeps; substep++) {
        size_t first = mobile->bumps.count;
        propose(&step, goals, matter->substeps - substep);
        cz_mobile_move(walker, mobile, step.targets);
        for (size_t i = first; i < mobile->bumps.count; i++) {
            mobile->bumps.items[i].time = (substep + mobile->bumps.items[i].time) / matter->substeps;
        }
    }
    for (size_t i = 0; i < count; i++) {
        mobile->motes.items[i].velocity =
            cz_add(cz_rotate(&frame, mobile->motes.items[i].velocity), carried[i]);
    }
    return keep_first_bumps(mobile) && !walker->out_of_memory;
}
