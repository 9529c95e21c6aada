/* What the service's own parts send. These checks keep a reader inside its arrays, and keep from the geometry
 * any number that a client could not have sent. */
#include "proto/validate.h"

#include <math.h>

#include "proto/cavities.h"
#include "proto/contacts.h"
#include "proto/limits.h"
#include "proto/monitors.h"
#include "proto/sweeps.h"
#include "proto/table.h"
#include "proto/usage.h"

static cz_status require(bool sound, const char *what, cz_error *error)
{
    return sound ? CZ_OK : cz_fail(error, CZ_ERROR_PROTOCOL, "malformed %s", what);
}

static bool geometry_is_sound(const cz_pb_contacts *table)
{
    size_t rows = table->n_distances;
    if (table->n_normals != 3 * rows || table->n_tolerances != rows || table->n_flags != rows ||
        (table->n_forces && table->n_forces != 3 * rows) || table->n_point_starts != rows + 1 ||
        table->point_starts[0] != 0) {
        return false;
    }
    uint32_t flags = 0;
    for (size_t i = 0; i < rows; i++) {
        if (table->point_starts[i + 1] < table->point_starts[i]) {
            return false;
        }
        flags |= table->flags[i];
    }
    size_t points = table->point_starts[rows];
    size_t sited = flags & CZ_FLAG_SITES ? points : 0;
    return table->n_points == points * CZ_VALUES_PER_POINT && table->n_point_normals == 3 * sited &&
           table->n_features == 2 * sited && (table->n_ages == 0 || table->n_ages == rows);
}

static bool pairs_rise(const uint64_t *a, const uint64_t *b, size_t count)
{
    bool rise = true;
    for (size_t i = 1; i < count; i++) {
        rise &= (a[i - 1] < a[i]) | ((a[i - 1] == a[i]) & (b[i - 1] < b[i]));
    }
    return rise;
}

static bool contacts_are_sound(const cz_pb_contacts *table)
{
    return table && geometry_is_sound(table) && table->n_a == table->n_distances &&
           table->n_b == table->n_a && table->n_events == table->n_a &&
           pairs_rise(table->a, table->b, table->n_a);
}

bool cz_bodies_are_complete(const cz_pb_bodies *bodies)
{
    size_t rows = bodies->n_ids;
    return bodies->n_shapes == rows && bodies->n_motions == rows && bodies->n_positions == 3 * rows &&
           bodies->n_orientations == 4 * rows && bodies->n_velocities == 3 * rows &&
           bodies->n_angular_velocities == 3 * rows && bodies->n_margins == rows &&
           bodies->n_layers == rows && bodies->n_masks == rows && bodies->n_masses == rows &&
           bodies->n_densities == rows && bodies->n_frictions == rows && bodies->n_restitutions == rows &&
           bodies->n_stiffnesses == rows && bodies->n_sensors == rows && bodies->n_rates == rows &&
           bodies->n_asleep == rows && (bodies->n_continuous == 0 || bodies->n_continuous == rows);
}

/* Workers' tables are merged, so none may lack a column, as an older service's may. */
static bool workers_bodies_are_complete(const cz_pb_bodies *bodies)
{
    return cz_bodies_are_complete(bodies) && bodies->n_continuous == bodies->n_ids;
}

static bool saved_bodies_are_sound(cz_pb_bodies *bodies)
{
    size_t rows = bodies->n_ids;
    cz_pb_edit edit = {.action_case = CZ_EDIT(CHANGE), .change = bodies};
    return cz_validate_edit_layout(&edit, NULL) == CZ_OK && bodies->n_shapes == rows &&
           bodies->n_motions == rows && bodies->n_positions == 3 * rows && bodies->n_orientations == 4 * rows;
}

bool cz_saved_numbers_are_sound(const cz_pb_bodies *bodies)
{
    cz_pb_bodies table = *bodies;
    bool sound =
        cz_validate_edit(&(cz_pb_edit){.action_case = CZ_EDIT(CHANGE), .change = &table}, NULL) == CZ_OK;
    for (size_t row = 0; sound && row < bodies->n_ids; row++) {
        sound = cz_quaternion_is_unit(bodies->orientations + 4 * row);
    }
    return sound;
}

/* They come in the order of their bodies. */
static bool forms_fit(const cz_pb_state *state)
{
    const cz_pb_forms *forms = state->forms;
    size_t matched = 0;
    for (size_t row = 0; forms && matched < forms->n_ids && row < state->bodies->n_ids; row++) {
        matched += state->bodies->ids[row] == forms->ids[matched];
    }
    return !forms || (matched == forms->n_ids && cz_forms_are_sound(forms));
}

/* The widths of hints and bounds are the workers' own business, and they check them. */
bool cz_state_is_sound(const cz_pb_state *state)
{
    const cz_pb_inner *inner = state->inner;
    const cz_pb_pairs *pairs = state->pairs;
    if (!state->bodies || !inner || !pairs || !saved_bodies_are_sound(state->bodies) ||
        state->n_ignored % 2 || !cz_mishaps_are_sound(state->mishaps) || !forms_fit(state) ||
        !cz_saved_monitors_are_sound(state->monitors, state->n_monitors)) {
        return false;
    }
    size_t rows = state->bodies->n_ids;
    return cz_table_is_whole(&inner->base) && inner->n_ids == rows && inner->n_changed_ticks == rows &&
           inner->n_reset_ticks == rows && (inner->n_audiences == 0 || inner->n_audiences == rows) &&
           cz_table_is_whole(&pairs->base) && pairs->n_others == pairs->n_leads &&
           pairs->n_touching == pairs->n_leads &&
           (!state->grips ||
            (cz_table_is_whole(&state->grips->base) && state->grips->n_others == state->grips->n_leads));
}

static cz_status check_states(cz_pb_state *const *states, size_t count, cz_error *error)
{
    for (size_t i = 0; i < count; i++) {
        CZ_TRY(require(cz_state_is_sound(states[i]), "state", error));
    }
    return CZ_OK;
}

bool cz_numbers_are_finite(const double *values, size_t count)
{
    int others = 0;
    for (size_t i = 0; i < count; i++) {
        others |= !isfinite(values[i]);
    }
    return !others;
}

bool cz_bounds_are_numbers(const float *bounds, size_t count)
{
    int others = 0;
    for (size_t i = 0; i < count; i++) {
        others |= isnan(bounds[i]);
    }
    return !others;
}

/* Its columns have the right lengths. */
static bool poses_are_sound(const cz_pb_poses *poses)
{
    bool sound = cz_numbers_are_sound(poses->poses, poses->n_poses) &&
                 cz_numbers_are_sound(poses->margins, poses->n_margins) &&
                 cz_numbers_are_sound(poses->times, poses->n_times) &&
                 cz_numbers_are_finite(poses->twists, poses->n_twists) &&
                 cz_numbers_are_finite(poses->traits, poses->n_traits);
    for (size_t row = 0; row < poses->n_ids; row++) {
        sound &= cz_quaternion_is_unit(poses->poses + 7 * row + 3);
    }
    return sound;
}

static bool exchange_is_sound(const cz_pb_exchange *exchange)
{
    const cz_pb_bounds *bounds = exchange->bounds;
    const cz_pb_poses *poses = exchange->poses;
    return (unsigned)exchange->phase <= CZ_PHASE(GATHER) && exchange->n_links % 4 == 0 &&
           exchange->n_pairs % 2 == 0 && exchange->n_wanted % 2 == 0 &&
           (!exchange->migrants || cz_state_is_sound(exchange->migrants)) &&
           (!bounds || (bounds->n_bounds == 18 * bounds->n_ids && bounds->n_layers == bounds->n_ids &&
                        bounds->n_masks == bounds->n_ids && bounds->n_motions == bounds->n_ids &&
                        bounds->n_diameters == bounds->n_ids &&
                        (!bounds->n_unchanged || bounds->n_unchanged == bounds->n_ids) &&
                        (!bounds->n_kinds || bounds->n_kinds == bounds->n_ids) &&
                        cz_bounds_are_numbers(bounds->bounds, bounds->n_bounds))) &&
           (!poses ||
            (poses->n_shapes == poses->n_ids && poses->n_poses == 7 * poses->n_ids &&
             poses->n_margins == poses->n_ids && poses->n_changed_ticks == poses->n_ids &&
             poses->n_reset_ticks == poses->n_ids && poses->n_motions == poses->n_ids &&
             poses->n_sensors == poses->n_ids &&
             (!poses->n_filters || poses->n_filters == 2 * poses->n_ids) &&
             (!poses->n_continuous || poses->n_continuous == poses->n_ids) &&
             (!poses->n_deformed || poses->n_deformed == poses->n_ids) && poses_are_sound(poses))) &&
           cz_forms_are_sound(exchange->forms) &&
           cz_sightings_are_sound(exchange->sightings, exchange->n_sightings) &&
           (!exchange->tally || exchange->tally->n_counts == exchange->tally->n_ranks) &&
           (!exchange->springs || exchange->springs->n_others == exchange->springs->n_leads);
}

static bool loads_are_sound(const cz_pb_loads *loads)
{
    return !loads || (loads->n_forces == 3 * loads->n_ids && loads->n_torques == 3 * loads->n_ids);
}

static bool findings_are_sound(const cz_pb_findings *findings)
{
    const cz_pb_profile *profile = findings->profile;
    return contacts_are_sound(findings->contacts) && loads_are_sound(findings->loads) &&
           cz_notices_are_sound(findings->notices) && cz_bumps_are_sound(findings->bumps) &&
           cz_toggled_are_sound(findings->toggled) && cz_mishaps_are_sound(findings->mishaps) &&
           cz_gap_lists_are_sound(findings->gaps, findings->n_gaps) && findings->usage &&
           findings->usage->n_phase_seconds >= CZ_ACTIVITY_COUNT && findings->n_migrated % 2 == 0 &&
           (!findings->bodies || workers_bodies_are_complete(findings->bodies)) &&
           cz_deformations_are_sound(findings->deformations) &&
           (!profile || (profile->n_works == profile->n_keys && profile->n_members == profile->n_keys));
}

static cz_status check_command(const cz_pb_command *command, cz_error *error)
{
    CZ_TRY(check_states(command->restore, command->n_restore, error));
    for (size_t i = 0; i < command->n_edits; i++) {
        CZ_TRY(cz_validate_edit(command->edits[i], error));
    }
    for (size_t i = 0; i < command->n_inquiries; i++) {
        CZ_TRY(cz_validate_inquiry(command->inquiries[i], error));
    }
    return require(command->substeps <= CZ_MAX_SUBSTEPS && command->time >= 0 &&
                       command->time <= CZ_MAX_MAGNITUDE && command->action >= CZ_ACTION(STEP) &&
                       command->action <= CZ_ACTION(APPLY),
                   "command", error);
}

cz_status cz_validate_note(const cz_pb_note *note, cz_error *error)
{
    switch (note->body_case) {
    case CZ_NOTE(OPEN):
        CZ_TRY(cz_validate_settings(note->open->settings, error));
        return require(note->open->n_workers == note->open->n_cuts + 1 &&
                           note->open->n_keep_shapes == note->open->n_workers &&
                           note->open->n_workers <= CZ_MAX_WORKERS && note->open->zone_size >= CZ_MIN_SIZE,
                       "placement", error);
    case CZ_NOTE(SHAPES):
        CZ_TRY(require(note->shapes->n_ids == note->shapes->n_shapes, "shapes", error));
        return cz_validate_shapes(note->shapes->shapes, note->shapes->n_shapes, error);
    case CZ_NOTE(COMMAND):
        return check_command(note->command, error);
    case CZ_NOTE(QUERY):
        return cz_validate_query(note->query, error);
    case CZ_NOTE(SWEEP):
        return cz_validate_sweeps(note->sweep, error);
    case CZ_NOTE(IMPACTS):
        return cz_validate_impacts(note->impacts, error);
    case CZ_NOTE(FINDINGS):
        return require(findings_are_sound(note->findings), "findings", error);
    case CZ_NOTE(INSTALMENT):
        return require(contacts_are_sound(note->instalment->contacts) &&
                           note->instalment->most_rows <= UINT32_MAX,
                       "instalment", error);
    case CZ_NOTE(GAPS):
        return require(cz_gap_lists_are_sound(&note->gaps, 1), "gaps", error);
    case CZ_NOTE(FOUND):
        return cz_validate_found(note->found, error);
    case CZ_NOTE(BODIES):
        return require(workers_bodies_are_complete(note->bodies) && !note->bodies->n_names &&
                           cz_deformations_are_sound(note->deformations),
                       "bodies", error);
    case CZ_NOTE(CHECKPOINT):
        return check_states(note->checkpoint->states, note->checkpoint->n_states, error);
    case CZ_NOTE(ANSWERS):
        return require(geometry_is_sound(note->answers), "answers", error);
    case CZ_NOTE(EXCHANGE):
        return require(exchange_is_sound(note->exchange), "exchange", error);
    case CZ_NOTE(CLOSE):
    case CZ_NOTE(OPENED):
    case CZ_NOTE(FAILED):
        return CZ_OK;
    default:
        return require(false, "note", error);
    }
}

static cz_status check_report(const cz_pb_report *report, cz_error *error)
{
    for (size_t i = 0; i < report->n_refusals; i++) {
        CZ_TRY(require(report->refusals[i]->error, "refusal", error));
    }
    CZ_TRY(cz_validate_news(report, error));
    return require(contacts_are_sound(report->contacts) && loads_are_sound(report->loads) &&
                       cz_notices_are_sound(report->notices) && cz_bumps_are_sound(report->bumps) &&
                       cz_toggled_are_sound(report->toggled) &&
                       cz_gap_lists_are_sound(report->gaps, report->n_gaps),
                   "report", error);
}

cz_status cz_validate_reply(const cz_pb_reply *reply, cz_error *error)
{
    switch (reply->body_case) {
    case CZ_REPLY(ANSWERS):
        return require(geometry_is_sound(reply->answers), "answers", error);
    case CZ_REPLY(IMPACTS):
        return cz_validate_impacts(reply->impacts, error);
    case CZ_REPLY(OVERVIEW):
        for (size_t i = 0; i < reply->overview->n_workers; i++) {
            CZ_TRY(require(reply->overview->workers[i]->n_phase_seconds == reply->overview->n_phases,
                           "overview", error));
        }
        return CZ_OK;
    case CZ_REPLY(HITS):
        return cz_validate_hits(reply->hits, error);
    case CZ_REPLY(MEMBERSHIP):
        return cz_validate_settings(reply->membership->settings, error);
    case CZ_REPLY(REPORT):
        return check_report(reply->report, error);
    case CZ_REPLY(FEED):
        for (size_t i = 0; i < reply->feed->n_reports; i++) {
            CZ_TRY(check_report(reply->feed->reports[i], error));
        }
        return require(reply->feed->n_reports > 0, "feed", error);
    case CZ_REPLY(SNAPSHOT):
        return require(reply->snapshot->bodies && cz_bodies_are_complete(reply->snapshot->bodies) &&
                           reply->snapshot->bodies->n_names == reply->snapshot->bodies->n_ids &&
                           reply->snapshot->n_owners == reply->snapshot->bodies->n_ids &&
                           cz_deformations_are_sound(reply->snapshot->deformations),
                       "snapshot", error);
    default:
        return CZ_OK;
    }
}
