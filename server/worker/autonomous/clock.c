#include "server/worker/autonomous/clock.h"

#include "proto/limits.h"
#include "proto/placement.h"
#include "server/worker/autonomous/neighbours.h"
#include "server/worker/autonomous/partners.h"
#include "server/worker/autonomous/step.h"
#include "server/worker/kinds/deformed.h"
#include "server/worker/state.h"

/* Seconds that a new epoch waits to hear of the other workers' bodies, such as the floor, before it steps. */
#define GREETING_PATIENCE 0.25

/* Seconds between two commands, beyond the world's period, that mean a stall. */
#define LONG_ABSENCE 0.05

/* A quotient that should be whole may come out a little over. */
#define ROUNDING_SLACK 1e-9

/* A tiny dt would soon take a count of steps past what it can hold. */
#define MOST_STEPS 0x1p63

enum {
    /* Strays are counted once in this many of the world's own periods. */
    CENSUS_STEPS = 32,
    /* A worker that is behind answers after this many steps, so that its other worlds get their turns. */
    MOST_STEPS_A_COMMAND = 64
};

cz_autonomy *cz_autonomy_create(uint32_t ranks)
{
    cz_autonomy *autonomy = cz_allocate(1, sizeof *autonomy);
    cz_neighbour *neighbours = cz_allocate(ranks, sizeof *neighbours);
    if (!autonomy || !neighbours) {
        cz_free(autonomy);
        cz_free(neighbours);
        return NULL;
    }
    *autonomy = (cz_autonomy){.neighbours = neighbours, .ranks = ranks, .regroup = true};
    return autonomy;
}

cz_timing cz_autonomy_timing(const cz_share *share, double period)
{
    const cz_pb_world_settings *settings = share->placement->settings;
    cz_timing world = cz_forces_timing(settings, settings->dt, share->autonomy->substeps);
    double substeps = CZ_MIN(ceil(period / world.substep - ROUNDING_SLACK), UINT32_MAX);
    cz_timing timing = cz_forces_timing(settings, period, world.substeps ? (uint32_t)CZ_MAX(substeps, 1) : 0);
    timing.frequency = world.frequency;
    return timing;
}

bool cz_autonomy_cover(cz_share *share)
{
    cz_autonomy *autonomy = share->autonomy;
    uint32_t slots = (uint32_t)share->bodies.records.count;
    bool covered = cz_bits_cover(&autonomy->unreported, slots);
    while (covered && autonomy->tracks.count < slots) {
        covered = cz_array_push(&autonomy->tracks, (cz_track){0});
    }
    for (uint32_t rank = 0; covered && rank < share->ranks; rank++) {
        covered = cz_bits_cover(&autonomy->neighbours[rank].changed, slots);
    }
    return covered;
}

static cz_group *group_of(const cz_autonomy *autonomy, double period)
{
    for (size_t i = 0; i < autonomy->groups.count; i++) {
        if (autonomy->groups.items[i].period == period) {
            return &autonomy->groups.items[i];
        }
    }
    return NULL;
}

double cz_autonomy_time_of(const cz_share *share, uint32_t slot)
{
    const cz_group *group =
        group_of(share->autonomy, cz_body_period(share, &share->bodies.records.items[slot]));
    return group ? cz_group_time(group) : share->autonomy->time;
}

/* Groups of one rate keep in step on all workers, since each starts on a multiple of its period. */
static bool keep_group(cz_autonomy *autonomy, double period, size_t *kept)
{
    cz_group *group = group_of(autonomy, period);
    if (!group) {
        if (!cz_array_push(&autonomy->groups,
                           (cz_group){.period = period,
                                      .steps = (uint64_t)CZ_MIN(autonomy->time / period, MOST_STEPS)})) {
            return false;
        }
        group = &autonomy->groups.items[autonomy->groups.count - 1];
    }
    cz_group *place = &autonomy->groups.items[*kept];
    if (group >= place) {
        cz_group moved = *place;
        *place = *group;
        *group = moved;
        ++*kept;
    }
    return true;
}

static cz_status regroup(cz_share *share, cz_error *error)
{
    cz_autonomy *autonomy = share->autonomy;
    size_t kept = 0;
    bool grouped = keep_group(autonomy, share->placement->settings->dt, &kept);
    for (uint32_t slot = 0; grouped && slot < share->bodies.records.count; slot++) {
        const cz_body *body = &share->bodies.records.items[slot];
        if (body->holder == share->rank && body->motion != CZ_MOTION_STATIC) {
            grouped = keep_group(autonomy, cz_body_period(share, body), &kept);
        }
        if (kept > 1 + CZ_MAX_RATES) { /* only a damaged archive gets so far */
            return cz_fail(error, CZ_ERROR_LIMIT, "the bodies have more than %d different rates",
                           CZ_MAX_RATES);
        }
    }
    while (grouped && autonomy->groups.count > kept) {
        cz_copies_free(&autonomy->groups.items[--autonomy->groups.count].copies);
    }
    autonomy->regroup = false;
    CZ_NEED(grouped);
    return CZ_OK;
}

cz_status cz_autonomy_take_inputs(cz_share *share, const cz_pb_command *command, cz_error *error)
{
    cz_autonomy *autonomy = share->autonomy;
    autonomy->substeps = command->substeps;
    autonomy->regroup |= command->revision != share->world_revision;
    for (size_t i = 0; i < command->n_edits; i++) {
        autonomy->regroup |= command->edits[i]->action_case == CZ_EDIT(CHANGE);
    }
    CZ_NEED(cz_autonomy_cover(share));
    CZ_NEED(!(command->n_restore || command->n_edits) || cz_neighbours_note_touched(share));
    return CZ_OK;
}

/* Of two that are due at once the faster goes first, and sees the other as it stands. */
static cz_group *next_group(const cz_autonomy *autonomy)
{
    cz_group *next = &autonomy->groups.items[0];
    for (size_t i = 1; i < autonomy->groups.count; i++) {
        cz_group *group = &autonomy->groups.items[i];
        double lead = cz_group_time(next) - cz_group_time(group);
        next = lead > 0 || (lead == 0 && group->period < next->period) ? group : next;
    }
    return next;
}

/* One that has been away also sits out a turn, in which it hears what has come and gone meanwhile. */
static bool is_ready(const cz_share *share, double absence)
{
    if (share->ranks > 1 && absence > LONG_ABSENCE + share->placement->settings->dt &&
        !share->autonomy->sat_out) {
        return false;
    }
    bool heard = true;
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        heard &= rank == share->rank || share->autonomy->neighbours[rank].heard;
    }
    return heard || share->autonomy->time > share->autonomy->opened_time + GREETING_PATIENCE;
}

static void count_strays(cz_share *share)
{
    share->autonomy->strays = 0;
    for (uint32_t slot = 0; share->ranks > 1 && slot < share->bodies.records.count; slot++) {
        const cz_body *body = &share->bodies.records.items[slot];
        share->autonomy->strays += body->holder == share->rank && body->motion != CZ_MOTION_STATIC &&
                                   cz_placement_rank_at(share->placement, body->pose.position) != share->rank;
    }
}

static cz_status run_steps(cz_share *share, cz_error *error)
{
    cz_autonomy *autonomy = share->autonomy;
    for (size_t i = 0; i < autonomy->groups.count; i++) {
        cz_group *group = &autonomy->groups.items[i];
        double earliest = CZ_MIN((autonomy->time - CZ_LONGEST_CATCH_UP) / group->period, MOST_STEPS);
        group->steps = earliest > (double)group->steps ? (uint64_t)earliest : group->steps;
    }
    for (int done = 0; done < MOST_STEPS_A_COMMAND; done++) {
        cz_group *group = next_group(autonomy);
        if (cz_group_time(group) > autonomy->time) {
            break;
        }
        CZ_TRY(cz_step_group(share, group, error));
        if (group == autonomy->groups.items && group->steps % CENSUS_STEPS == 0) {
            count_strays(share);
        }
    }
    return CZ_OK;
}

/* A body whose pose is ahead of the time waits until its next step is due. */
static cz_pb_bodies *list_bodies(cz_share *share, bool all)
{
    cz_autonomy *autonomy = share->autonomy;
    cz_bits listed = {0};
    if (!cz_bits_cover(&listed, (uint32_t)share->bodies.records.count)) {
        cz_array_free(&listed);
        return NULL;
    }
    CZ_EACH_BIT (slot, &autonomy->unreported) {
        const cz_track *track = &autonomy->tracks.items[slot];
        bool ahead = cz_share_holds(share, slot) && track->time > autonomy->time;
        cz_bits_set(&listed, slot, !ahead);
        cz_bits_set(&autonomy->unreported, slot, ahead);
    }
    cz_pb_bodies *table = cz_state_of_held(share->findings, share, all ? NULL : &listed);
    cz_array_free(&listed);
    return table;
}

cz_status cz_autonomy_run(cz_share *share, const cz_pb_command *command, cz_error *error)
{
    cz_autonomy *autonomy = share->autonomy;
    double absence = autonomy->started ? command->time - autonomy->time : 0;
    autonomy->opened_time = autonomy->started ? autonomy->opened_time : command->time;
    autonomy->started = true;
    autonomy->time = command->time;
    CZ_TRY(autonomy->regroup ? regroup(share, error) : CZ_OK);
    cz_message *message = share->findings;
    cz_pb_findings *findings = message->note->findings;
    if (command->has_bodies) {
        findings->bodies = list_bodies(share, command->bodies == CZ_WANTED(ALL));
        CZ_NEED(findings->bodies && cz_forms_read(message, share, findings->bodies, &findings->deformations));
    }
    bool ready = is_ready(share, absence);
    autonomy->sat_out = !ready;
    CZ_TRY(ready ? run_steps(share, error) : CZ_OK);
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_REPORT);
    CZ_NEED(cz_news_write(&autonomy->news, autonomy->substeps > 0, message));
    double next_time = cz_group_time(next_group(autonomy));
    CZ_SET(findings, next_time, ready ? next_time : autonomy->time + next_group(autonomy)->period);
    CZ_SET(findings, pairs, share->pairs.pairs.count);
    CZ_SET(findings, strays, autonomy->strays);
    return cz_share_send_findings(share, error);
}

cz_status cz_autonomy_advance(cz_share *share, cz_error *error)
{
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_EXCHANGE);
    CZ_TRY(cz_neighbours_take(share, error));
    return share->autonomy->started ? cz_neighbours_send(share, error) : CZ_OK;
}

void cz_autonomy_free(cz_autonomy *autonomy)
{
    if (!autonomy) {
        return;
    }
    for (uint32_t rank = 0; rank < autonomy->ranks; rank++) {
        cz_neighbour_free(&autonomy->neighbours[rank]);
    }
    for (size_t i = 0; i < autonomy->groups.count; i++) {
        cz_copies_free(&autonomy->groups.items[i].copies);
    }
    cz_free(autonomy->neighbours);
    cz_array_free(&autonomy->groups);
    cz_array_free(&autonomy->tracks);
    cz_array_free(&autonomy->unreported);
    cz_array_free(&autonomy->second_bonds);
    cz_grip_shelf_free(&autonomy->second_grips);
    cz_array_free(&autonomy->standings);
    cz_news_free(&autonomy->news);
    cz_free(autonomy);
}
