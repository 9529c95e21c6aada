#include "client/cli/summary.h"

#include <math.h>
#include <stdlib.h>

#include "server/base/sort.h"
#include "server/base/vec3.h"

enum {
    MOST_PARTED = 250 * 1000 /* pairs, which take about 45 MB */
};

cz_status cz_summary_name(cz_summary *summary, cz_id id, const char *name, cz_error *error)
{
    if (cz_id_map_get(&summary->name_of_id, id) != CZ_NONE) {
        return CZ_OK;
    }
    const char *kept = NULL;
    CZ_NEED(!name || !name[0] || (kept = cz_arena_copy_text(&summary->arena, name)));
    CZ_NEED(cz_array_push(&summary->names, kept) &&
            cz_id_map_put(&summary->name_of_id, id, (uint32_t)summary->names.count - 1));
    return CZ_OK;
}

const char *cz_summary_name_of(const cz_summary *summary, cz_id id)
{
    uint32_t at = cz_id_map_get(&summary->name_of_id, id);
    return at == CZ_NONE ? NULL : summary->names.items[at];
}

cz_deed cz_encounter_deed(const cz_encounter *pair)
{
    if (pair->first_overlap_tick != CZ_NEVER) {
        return CZ_OVERLAPPED;
    }
    return pair->first_touch_tick != CZ_NEVER ? CZ_TOUCHED : CZ_CAME_NEAR;
}

static cz_encounter *keep_pair(cz_summary *summary, const cz_encounter *given)
{
    cz_encounter *pair = cz_arena_copy(&summary->pair_arena, given, 1, sizeof *given);
    bool kept =
        pair && cz_array_push(&summary->pairs, pair) &&
        cz_text_index_put(&summary->by_ids, pair->ids, sizeof pair->ids, (uint32_t)summary->pairs.count - 1);
    return kept ? pair : NULL;
}

static cz_encounter *find_pair(cz_summary *summary, cz_id a, cz_id b, uint64_t tick)
{
    const cz_encounter fresh = {{a, b}, tick, CZ_NEVER, CZ_NEVER, tick, tick, INFINITY, -1, false, false};
    uint32_t at = cz_text_index_get(&summary->by_ids, fresh.ids, sizeof fresh.ids);
    if (at != CZ_NONE) {
        return summary->pairs.items[at];
    }
    summary->lacks_names |= cz_id_map_get(&summary->name_of_id, a) == CZ_NONE ||
                            cz_id_map_get(&summary->name_of_id, b) == CZ_NONE;
    return keep_pair(summary, &fresh);
}

/* Keeps the worst pairs and those that are in contact on `tick`. */
static cz_status forget_parted(cz_summary *summary, uint64_t tick, cz_error *error)
{
    size_t count = summary->pairs.count;
    qsort(summary->pairs.items, count, sizeof *summary->pairs.items, cz_encounter_by_distance);
    cz_arena old = summary->pair_arena;
    summary->pair_arena = (cz_arena){0};
    summary->pairs.count = 0;
    cz_text_index_free(&summary->by_ids);
    summary->by_ids = (cz_text_index){0};
    bool kept = true;
    for (size_t i = 0; i < count && kept; i++) {
        const cz_encounter *pair = summary->pairs.items[i];
        if (i < CZ_SUMMARY_ROWS || pair->last_tick == tick) {
            kept = keep_pair(summary, pair);
        } else {
            summary->forgotten[cz_encounter_deed(pair)]++;
        }
    }
    cz_arena_free(&old);
    return kept ? CZ_OK : cz_fail_memory(error);
}

static void weigh(cz_summary *summary, cz_encounter *pair, uint64_t tick, double force)
{
    pair->greatest_force = fmax(pair->greatest_force, force);
    if (force > summary->hardest.force) {
        summary->hardest.force = force;
        summary->hardest.tick = tick;
        memcpy(summary->hardest.ids, pair->ids, sizeof pair->ids);
    }
}

static void observe(cz_summary *summary, cz_encounter *pair, uint64_t tick, double distance, double tolerance)
{
    pair->last_tick = tick;
    summary->last_contacts.count++;
    summary->last_contacts.least_distance = CZ_MIN(summary->last_contacts.least_distance, distance);
    if (distance < pair->least_distance) {
        pair->least_distance = distance;
        pair->least_tick = tick;
        pair->between = false;
    }
    if (distance <= tolerance) {
        pair->first_touch_tick = CZ_MIN(pair->first_touch_tick, tick);
    }
    if (distance < -tolerance) {
        pair->first_overlap_tick = CZ_MIN(pair->first_overlap_tick, tick);
    }
    if (summary->judged && !pair->too_close && distance < summary->clearance - tolerance) {
        pair->too_close = true;
        summary->too_close++;
    }
}

cz_status cz_summary_add(cz_summary *summary, const cz_report *report, cz_error *error)
{
    uint64_t tick = cz_report_tick(report);
    const double *forces = cz_report_forces(report);
    summary->last_contacts.count = 0;
    summary->last_contacts.least_distance = INFINITY;
    for (size_t row = 0; row < cz_report_count(report); row++) {
        if (cz_report_events(report)[row] == CZ_EVENT_END) {
            continue;
        }
        cz_encounter *pair = find_pair(summary, cz_report_a(report)[row], cz_report_b(report)[row], tick);
        CZ_NEED(pair);
        observe(summary, pair, tick, cz_report_distances(report)[row], cz_report_tolerances(report)[row]);
        summary->not_converged += (cz_report_flags(report)[row] & CZ_CONTACT_NOT_CONVERGED) != 0;
        if (forces) {
            weigh(summary, pair, tick, cz_length(cz_vec3_load(forces + 3 * row)));
        }
    }
    CZ_TRY(cz_notices_add(&summary->notices, report, error));
    cz_bumps_add(&summary->bumps, report);
    CZ_TRY(cz_clearances_add(&summary->clearances, report, error));
    summary->ticks++;
    size_t live = summary->last_contacts.count;
    bool too_many = !summary->keeps_all && summary->pairs.count - live > CZ_MAX(live, MOST_PARTED);
    return too_many ? forget_parted(summary, tick, error) : CZ_OK;
}

cz_status cz_summary_add_path(cz_summary *summary, const cz_verdicts *verdict, uint64_t tick, cz_error *error)
{
    if (cz_verdicts_clear(verdict)[0]) {
        return CZ_OK;
    }
    const cz_id *ids = cz_verdicts_pairs(verdict);
    cz_encounter *pair = find_pair(summary, CZ_MIN(ids[0], ids[1]), CZ_MAX(ids[0], ids[1]), tick);
    CZ_NEED(pair);
    pair->last_tick = tick;
    if (cz_verdicts_distances(verdict)[0] < pair->least_distance) {
        pair->least_distance = cz_verdicts_distances(verdict)[0];
        pair->least_tick = tick;
        pair->between = true;
    }
    if (summary->clearance <= 0) {
        pair->first_touch_tick = CZ_MIN(pair->first_touch_tick, tick);
        pair->first_overlap_tick = CZ_MIN(pair->first_overlap_tick, tick);
    }
    summary->too_close += summary->judged && !pair->too_close;
    pair->too_close = summary->judged;
    summary->not_converged += !cz_verdicts_converged(verdict)[0];
    if (!summary->paths.ids[0]) {
        memcpy(summary->paths.ids, pair->ids, sizeof pair->ids);
        summary->paths.tick = tick;
        summary->paths.share = cz_verdicts_times(verdict)[0];
        summary->paths.converged = cz_verdicts_converged(verdict)[0];
    }
    return CZ_OK;
}

void cz_summary_end(cz_summary *summary, const cz_bodies *bodies)
{
    for (size_t row = 0; row < cz_bodies_count(bodies); row++) {
        if (cz_bodies_motions(bodies)[row] != CZ_MOTION_DYNAMIC) {
            continue;
        }
        double speed = cz_length(cz_vec3_load(cz_bodies_velocities(bodies) + 3 * row));
        summary->dynamic.count++;
        summary->dynamic.asleep += cz_bodies_asleep(bodies)[row];
        if (speed > summary->dynamic.speed) {
            summary->dynamic.speed = speed;
            summary->dynamic.fastest = cz_bodies_ids(bodies)[row];
        }
    }
}

static int by_ids(const void *a, const void *b)
{
    const cz_encounter *x = *(cz_encounter *const *)a;
    const cz_encounter *y = *(cz_encounter *const *)b;
    return cz_pair_order(x->ids[0], x->ids[1], y->ids[0], y->ids[1]);
}

int cz_encounter_by_distance(const void *a, const void *b)
{
    const cz_encounter *x = *(cz_encounter *const *)a;
    const cz_encounter *y = *(cz_encounter *const *)b;
    if (x->least_distance != y->least_distance) {
        return x->least_distance < y->least_distance ? -1 : 1;
    }
    if (x->least_tick != y->least_tick) {
        return x->least_tick < y->least_tick ? -1 : 1;
    }
    return by_ids(a, b);
}

static void write_pair(const cz_summary *summary, const cz_encounter *pair, cz_output *output)
{
    cz_output_whole(output, "{\"a\":", pair->ids[0]);
    cz_output_whole(output, ",\"b\":", pair->ids[1]);
    cz_output_string(output, ",\"names\":[", cz_summary_name_of(summary, pair->ids[0]));
    cz_output_string(output, ",", cz_summary_name_of(summary, pair->ids[1]));
    cz_output_whole(output, "],\"first_tick\":", pair->first_tick);
    if (pair->first_overlap_tick == CZ_NEVER) {
        cz_output_text(output, ",\"first_overlap_tick\":null");
    } else {
        cz_output_whole(output, ",\"first_overlap_tick\":", pair->first_overlap_tick);
    }
    cz_output_number(output, ",\"least_distance\":", pair->least_distance);
    cz_output_whole(output, ",\"least_tick\":", pair->least_tick);
    if (pair->greatest_force >= 0) {
        cz_output_number(output, ",\"greatest_force\":", pair->greatest_force);
    }
    cz_output_text(output, "}");
}

static void write_least(const cz_summary *summary, cz_output *output)
{
    if (summary->pairs.count == 0) {
        cz_output_text(output, ",\"least\":null");
        return;
    }
    const cz_encounter *least = summary->pairs.items[0];
    for (size_t i = 1; i < summary->pairs.count; i++) {
        least =
            cz_encounter_by_distance(summary->pairs.items + i, &least) < 0 ? summary->pairs.items[i] : least;
    }
    cz_output_number(output, ",\"least\":{\"distance\":", least->least_distance);
    cz_output_whole(output, ",\"tick\":", least->least_tick);
    cz_output_whole(output, ",\"a\":", least->ids[0]);
    cz_output_whole(output, ",\"b\":", least->ids[1]);
    cz_output_text(output, "}");
}

static void write_paths(const cz_summary *summary, cz_output *output)
{
    if (!summary->paths.ids[0]) {
        cz_output_text(output, summary->paths.followed ? ",\"first_contact\":null" : "");
        return;
    }
    cz_output_whole(output, ",\"first_contact\":{\"tick\":", summary->paths.tick);
    cz_output_number(output, ",\"time\":", cz_summary_path_time(summary));
    cz_output_whole(output, ",\"a\":", summary->paths.ids[0]);
    cz_output_whole(output, ",\"b\":", summary->paths.ids[1]);
    cz_output_string(output, ",\"names\":[", cz_summary_name_of(summary, summary->paths.ids[0]));
    cz_output_string(output, ",", cz_summary_name_of(summary, summary->paths.ids[1]));
    cz_output_text(output, summary->paths.converged ? "]}" : "],\"converged\":false}");
}

void cz_summary_write_json(cz_summary *summary, cz_output *output)
{
    if (summary->pairs.count) {
        qsort(summary->pairs.items, summary->pairs.count, sizeof *summary->pairs.items, by_ids);
    }
    cz_output_string(output, "{\"world\":", summary->world);
    cz_output_whole(output, ",\"ticks\":", summary->ticks);
    cz_output_whole(output, ",\"not_converged\":", summary->not_converged);
    cz_output_text(output, ",\"passed\":");
    cz_output_text(output, !summary->judged ? "null" : summary->too_close ? "false" : "true");
    write_least(summary, output);
    write_paths(summary, output);
    if (summary->dynamic.count) {
        cz_output_whole(output, ",\"dynamic\":{\"bodies\":", summary->dynamic.count);
        cz_output_whole(output, ",\"asleep\":", summary->dynamic.asleep);
        cz_output_number(output, ",\"greatest_speed\":", summary->dynamic.speed);
        cz_output_text(output, "}");
    }
    cz_notices_write_json(summary, output);
    cz_bumps_write_json(&summary->bumps, output);
    cz_clearances_write_json(summary, output);
    cz_output_text(output, ",\"pairs\":[");
    for (size_t i = 0; i < summary->pairs.count; i++) {
        cz_output_text(output, i ? "," : "");
        write_pair(summary, summary->pairs.items[i], output);
    }
    cz_output_text(output, "]}\n");
}

void cz_summary_free(cz_summary *summary)
{
    cz_array_free(&summary->pairs);
    cz_text_index_free(&summary->by_ids);
    cz_notices_free(&summary->notices);
    cz_clearances_free(&summary->clearances);
    cz_array_free(&summary->names);
    cz_id_map_free(&summary->name_of_id);
    cz_arena_free(&summary->pair_arena);
    cz_arena_free(&summary->arena);
}
