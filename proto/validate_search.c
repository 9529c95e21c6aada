/* Searches of a world, and their answers. */
#include <inttypes.h>

#include "proto/search.h"
#include "proto/validate.h"
#include "server/base/id_map.h"

typedef enum use {
    UNUSED,
    OPTIONAL,
    NEEDED
} use;

static const struct search_rule {
    const char *name;
    use shapes, orientations, directions, limits, bodies;
} search_rules[] = {
    [CZ_SEARCH(RAYS)] = {"rays", UNUSED, UNUSED, NEEDED, OPTIONAL, UNUSED},
    [CZ_SEARCH(CASTS)] = {"casts", OPTIONAL, OPTIONAL, NEEDED, OPTIONAL, UNUSED},
    [CZ_SEARCH(OVERLAPS)] = {"overlaps", OPTIONAL, OPTIONAL, UNUSED, OPTIONAL, UNUSED},
    [CZ_SEARCH(NEAREST)] = {"nearest bodies", OPTIONAL, OPTIONAL, UNUSED, OPTIONAL, UNUSED},
    [CZ_SEARCH(PLACEMENTS)] = {"placements", UNUSED, OPTIONAL, UNUSED, UNUSED, NEEDED},
    [CZ_SEARCH(CONFIGURATIONS)] = {"configurations", UNUSED, UNUSED, UNUSED, UNUSED, NEEDED},
    [CZ_SEARCH(PATHS)] = {"paths", UNUSED, UNUSED, UNUSED, UNUSED, NEEDED},
};

cz_status cz_search_check_size(size_t questions, size_t placed, size_t excluded, cz_error *error)
{
    if (placed > CZ_MAX_PLACED_BODIES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a placement of %zu bodies; the limit is %d", placed,
                       CZ_MAX_PLACED_BODIES);
    }
    if (placed > 1 && questions > CZ_MAX_SEARCH_POSES / placed) {
        return cz_fail(error, CZ_ERROR_LIMIT, "%zu placements of %zu bodies; the limit is %d poses in all",
                       questions, placed, CZ_MAX_SEARCH_POSES);
    }
    if (questions > CZ_MAX_SEARCH_POSES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a search of %zu questions; the limit is %d", questions,
                       CZ_MAX_SEARCH_POSES);
    }
    if (excluded > CZ_MAX_SEARCH_POSES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "the search excludes %zu bodies; the limit is %d", excluded,
                       CZ_MAX_SEARCH_POSES);
    }
    return CZ_OK;
}

static cz_status check_columns(const cz_pb_search *search, const struct search_rule *rule, cz_error *error)
{
    size_t poses = cz_search_poses(search);
    const struct {
        const char *name;
        use rule;
        size_t count, width;
    } columns[] = {
        {"shapes", rule->shapes, search->n_shapes, 1},
        {"orientations", rule->orientations, search->n_orientations, 4},
        {"directions", rule->directions, search->n_directions, 3},
        {"limits", rule->limits, search->n_limits, 1},
    };
    for (size_t i = 0; i < CZ_COUNT_OF(columns); i++) {
        size_t count = columns[i].count;
        if (count && columns[i].rule == UNUSED) {
            return cz_fail(error, CZ_ERROR_INVALID, "a search of %s has no %s", rule->name, columns[i].name);
        }
        bool for_all = count == 1 && columns[i].width == 1;
        if (count != columns[i].width * poses && !for_all && (count || columns[i].rule == NEEDED)) {
            return cz_fail(error, CZ_ERROR_INVALID,
                           "%s has %zu values; expected %zu for each of %zu positions", columns[i].name,
                           count, columns[i].width, poses);
        }
    }
    return CZ_OK;
}

static cz_status check_layout(const cz_pb_search *search, cz_error *error)
{
    if (!search->has_kind || (unsigned)search->kind - 1 >= CZ_COUNT_OF(search_rules) - 1) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "the search is of no kind that this service knows");
    }
    const struct search_rule *rule = &search_rules[search->kind];
    if (rule->bodies == UNUSED &&
        (search->n_bodies || search->has_clearance || search->has_measure || search->has_reach)) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "bodies, clearance, measure and reach are only for placements");
    }
    if (rule->bodies == NEEDED && search->n_bodies == 0) {
        return cz_fail(error, CZ_ERROR_INVALID, "a placement needs at least one body");
    }
    bool jointed = search->kind == CZ_SEARCH(CONFIGURATIONS) || search->kind == CZ_SEARCH(PATHS);
    if (jointed != (search->linkage != NULL) || (jointed && search->n_positions)) {
        return cz_fail(error, CZ_ERROR_INVALID, "a search of %s has %s", rule->name,
                       jointed ? "a linkage, and no positions" : "no linkage");
    }
    if (search->kind == CZ_SEARCH(PATHS) && search->measure) {
        return cz_fail(error, CZ_ERROR_INVALID, "a search of paths does not measure");
    }
    if (jointed) {
        CZ_TRY(cz_search_check_size(0, search->n_bodies, search->n_excluded, error));
        CZ_TRY(cz_search_check_size(cz_search_questions(search), 1, 0, error));
        CZ_TRY(cz_validate_linkage(search, error));
        return check_columns(search, rule, error);
    }
    size_t width = 3 * CZ_MAX(search->n_bodies, 1);
    if (search->n_positions % width) {
        return cz_fail(error, CZ_ERROR_INVALID, "positions has %zu values; expected %zu for each %s",
                       search->n_positions, width, cz_search_noun(search));
    }
    CZ_TRY(cz_search_check_size(cz_search_questions(search), search->n_bodies, search->n_excluded, error));
    return check_columns(search, rule, error);
}

/* It has no upper bound, since many write FLT_MAX or 1e30 for no limit. */
static cz_status check_limit(double limit, const char *what, cz_error *error)
{
    return limit >= 0 ? CZ_OK : cz_validate_not_negative(limit, what, error);
}

static cz_status check_row_limit(const cz_pb_search *search, size_t row, cz_error *error)
{
    return check_limit(search->limits[row], search->kind == CZ_SEARCH(OVERLAPS) ? "the margin" : "the limit",
                       error);
}

static cz_status check_id_list(const uint64_t *ids, size_t count, const char *what, cz_error *error)
{
    cz_status status = cz_validate_ids(ids, count, error);
    if (status != CZ_OK) {
        cz_error_prefix(error, "%s: ", what);
    }
    return status;
}

static cz_status check_placed(const cz_pb_search *search, cz_error *error)
{
    CZ_TRY(check_id_list(search->bodies, search->n_bodies, "the placed bodies", error));
    cz_id_map seen = {0};
    CZ_NEED(search->n_bodies == 0 || cz_id_map_reserve(&seen, search->n_bodies));
    size_t at = 0;
    for (; at < search->n_bodies && cz_id_map_get(&seen, search->bodies[at]) == CZ_NONE; at++) {
        cz_id_map_put(&seen, search->bodies[at], 0);
    }
    cz_id_map_free(&seen);
    if (at < search->n_bodies) {
        return cz_fail_at(error, CZ_ERROR_INVALID, at, "body %" PRIu64 " is placed twice",
                          search->bodies[at]);
    }
    CZ_TRY(cz_validate_numbers(&search->clearance, 1, "the clearance", error));
    return check_limit(search->reach, "the reach", error);
}

/* The sum is at least the largest, and is not a number if one is not. */
static inline double sum_of_sizes(const double *xyz)
{
    return fabs(xyz[0]) + fabs(xyz[1]) + fabs(xyz[2]);
}

static cz_status check_direction(const double *direction, cz_error *error)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (!isfinite(direction[axis])) {
            return cz_fail(error, CZ_ERROR_INVALID, "the direction has %s; expected a finite number",
                           isnan(direction[axis]) ? "a NaN" : "an infinity");
        }
    }
    return sum_of_sizes(direction) > 0 ? CZ_OK : cz_fail(error, CZ_ERROR_INVALID, "the direction is zero");
}

/* A ray takes little longer than its checks, so plain numbers are let through without a call. */
static inline cz_status check_row(const cz_pb_search *search, size_t row, cz_error *error)
{
    const double *position = search->positions + 3 * row;
    if (search->n_orientations) {
        CZ_TRY(cz_validate_pose(position, search->orientations + 4 * row, error));
    } else if (!(sum_of_sizes(position) <= CZ_MAX_MAGNITUDE)) {
        CZ_TRY(cz_validate_numbers(position, 3, "the position", error));
    }
    double size = search->n_directions ? sum_of_sizes(search->directions + 3 * row) : 1;
    if (!(size > 0 && size <= CZ_MAX_MAGNITUDE)) {
        CZ_TRY(check_direction(search->directions + 3 * row, error));
    }
    return search->n_limits > 1 ? check_row_limit(search, row, error) : CZ_OK;
}

cz_status cz_validate_search(const cz_pb_search *search, cz_error *error)
{
    CZ_TRY(check_layout(search, error));
    CZ_TRY(check_id_list(search->excluded, search->n_excluded, "the excluded bodies", error));
    CZ_TRY(check_placed(search, error));
    CZ_TRY(search->n_limits == 1 ? check_row_limit(search, 0, error) : CZ_OK);
    for (size_t row = 0; row < cz_search_poses(search); row++) {
        cz_status status = check_row(search, row, error);
        if (status != CZ_OK) {
            if (search->n_bodies) {
                cz_error_prefix(error, "body %" PRIu64 ": ", search->bodies[row % search->n_bodies]);
            }
            return cz_blame_row(status, cz_search_noun(search), row / CZ_MAX(search->n_bodies, 1), error);
        }
    }
    return CZ_OK;
}

/* The rest are the service's own messages, so these checks only keep a reader inside its arrays. */

static cz_status require(bool sound, const char *what, cz_error *error)
{
    return sound ? CZ_OK : cz_fail(error, CZ_ERROR_PROTOCOL, "malformed %s", what);
}

static bool obstacles_are_sound(const cz_pb_bodies *table)
{
    size_t rows = table->n_ids;
    bool sound = table->n_shapes == rows && table->n_positions == 3 * rows &&
                 table->n_orientations == 4 * rows && table->n_layers == rows && table->n_masks == rows &&
                 cz_numbers_are_finite(table->positions, 3 * rows);
    for (size_t row = 0; sound && row < rows; row++) {
        sound = table->ids[row] && cz_quaternion_is_unit(table->orientations + 4 * row);
    }
    return sound;
}

cz_status cz_validate_inquiry(const cz_pb_inquiry *inquiry, cz_error *error)
{
    CZ_TRY(require(inquiry->search, "inquiry", error));
    CZ_TRY(check_layout(inquiry->search, error));
    CZ_TRY(require(!inquiry->survey || inquiry->search->linkage, "survey", error));
    for (size_t i = 0; i < inquiry->n_obstacles; i++) {
        CZ_TRY(require(obstacles_are_sound(inquiry->obstacles[i]), "obstacles", error));
    }
    const cz_pb_bodies *placed = inquiry->placed;
    size_t count = inquiry->search->n_bodies;
    return require(count == 0 ||
                       (placed && placed->n_ids == count && placed->n_shapes == count &&
                        placed->n_layers == count && placed->n_masks == count && placed->n_sensors == count),
                   "inquiry", error);
}

cz_status cz_validate_hits(const cz_pb_hits *hits, cz_error *error)
{
    size_t rows = hits->n_bodies;
    bool sound = (hits->n_placed == 0 || hits->n_placed == rows) && hits->n_distances == rows &&
                 hits->n_points == 3 * rows && hits->n_normals == 3 * rows && hits->n_flags == rows &&
                 hits->n_features == rows && hits->n_starts > 0 && hits->starts[0] == 0 &&
                 hits->starts[hits->n_starts - 1] == rows;
    for (size_t i = 1; i < hits->n_starts; i++) {
        sound &= hits->starts[i - 1] <= hits->starts[i];
    }
    return require(sound, "hits", error);
}

cz_status cz_validate_found(const cz_pb_found *found, cz_error *error)
{
    for (size_t i = 0; i < found->n_answers; i++) {
        const cz_pb_found_answer *answer = found->answers[i];
        CZ_TRY(require(answer->hits || answer->error || answer->obstacles || i > 0, "answers", error));
        CZ_TRY(require(!answer->obstacles || obstacles_are_sound(answer->obstacles), "obstacles", error));
        CZ_TRY(answer->hits ? cz_validate_hits(answer->hits, error) : CZ_OK);
    }
    return CZ_OK;
}
