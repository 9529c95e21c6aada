/* What clients send. The messages here are read by people, so they name the value and what was expected. */
#include "proto/validate.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "proto/limits.h"
#include "proto/settings.h"
#include "proto/sweeps.h"
#include "server/base/sites.h"

/* The bytes of the UTF-8 character at `text` (RFC 3629), or 0 if there is none. */
static size_t character_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = (size_t)__builtin_clz(~((uint32_t)text[0] << 24));
    if (length == 0) {
        return 1;
    }
    if (length == 1 || length > 4) {
        return 0;
    }
    uint32_t code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0U) != 0x80U) {
            return 0;
        }
        code = code << 6 | (text[i] & 0x3fU);
    }
    return code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

cz_status cz_validate_name(const char *name, const char *what, cz_error *error)
{
    if (!name || !name[0]) {
        return cz_fail(error, CZ_ERROR_INVALID, "%s needs a name", what);
    }
    if (strnlen(name, CZ_MAX_NAME_BYTES + 1) > CZ_MAX_NAME_BYTES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "the name of %s is longer than %d bytes", what,
                       CZ_MAX_NAME_BYTES);
    }
    for (const unsigned char *at = (const unsigned char *)name; *at;) {
        size_t length = character_length(at);
        if (length == 0) {
            return cz_fail(error, CZ_ERROR_INVALID, "the name of %s is not UTF-8", what);
        }
        if (at[0] < ' ' || at[0] == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0)) {
            return cz_fail(error, CZ_ERROR_INVALID, "the name of %s has a control character", what);
        }
        at += length;
    }
    return CZ_OK;
}

/* The bits of magnitudes order as they do, with the NaNs last, and a sum of bits is what compilers vectorise.
 */
bool cz_numbers_are_sound(const double *values, size_t count)
{
    uint64_t limit = 0;
    memcpy(&limit, &(double){CZ_MAX_MAGNITUDE}, sizeof limit);
    uint64_t borrows = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        borrows |= limit - (bits & INT64_MAX);
    }
    return borrows <= INT64_MAX;
}

cz_status cz_validate_numbers(const double *values, size_t count, const char *what, cz_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (!(fabs(values[i]) <= CZ_MAX_MAGNITUDE)) {
            if (isnan(values[i])) {
                return cz_fail(error, CZ_ERROR_INVALID, "%s has a NaN; expected a finite number", what);
            }
            return cz_fail(error, CZ_ERROR_INVALID, "%s has %g; expected a finite number of at most %g", what,
                           values[i], CZ_MAX_MAGNITUDE);
        }
    }
    return CZ_OK;
}

cz_status cz_validate_not_negative(double value, const char *what, cz_error *error)
{
    CZ_TRY(cz_validate_numbers(&value, 1, what, error));
    return value < 0 ? cz_fail(error, CZ_ERROR_INVALID, "%s is negative (%g)", what, value) : CZ_OK;
}

cz_status cz_validate_size(double value, bool may_be_zero, const char *what, cz_error *error)
{
    CZ_TRY(cz_validate_not_negative(value, what, error));
    if (value == 0) {
        return may_be_zero ? CZ_OK
                           : cz_fail(error, CZ_ERROR_INVALID, "%s is zero; it must be positive", what);
    }
    if (value < CZ_MIN_SIZE) {
        return cz_fail(error, CZ_ERROR_INVALID, "%s is %g; the least is %g", what, value, CZ_MIN_SIZE);
    }
    return CZ_OK;
}

cz_status cz_validate_orientation(const double *q, cz_error *error)
{
    CZ_TRY(cz_validate_numbers(q, 4, "the orientation", error));
    if (cz_quaternion_is_zero(q)) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "the orientation is a zero quaternion; no rotation is [0, 0, 0, 1], as x y z w");
    }
    return CZ_OK;
}

cz_status cz_validate_pose(const double *position, const double *orientation, cz_error *error)
{
    CZ_TRY(cz_validate_numbers(position, 3, "the position", error));
    return cz_validate_orientation(orientation, error);
}

cz_status cz_blame_row(cz_status status, const char *kind, size_t row, cz_error *error)
{
    if (status != CZ_OK && error) {
        cz_error_prefix(error, "%s %zu of the batch: ", kind, row);
        error->index = (int64_t)row;
    }
    return status;
}

cz_status cz_validate_pair_count(uint64_t pairs, uint64_t max_pairs, cz_error *error)
{
    if (pairs > max_pairs) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "the bounds of more than %" PRIu64
                       " pairs overlap" CZ_LIMIT_KEY(max_pairs) "; are many bodies at one place?",
                       max_pairs);
    }
    return CZ_OK;
}

/* As many as the convex pairs may have, but never too few for some pairs with every site. */
cz_status cz_validate_site_points(uint64_t points, uint64_t max_pairs, cz_error *error)
{
    uint64_t most = CZ_MAX_POINTS * CZ_MAX(max_pairs, (uint64_t)4 * CZ_MAX_SITES);
    if (points > most) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "shapes that are not convex touch in more than %" PRIu64
                       " points, from four for each pair" CZ_LIMIT_KEY(max_pairs) "; are many at one place?",
                       most);
    }
    return CZ_OK;
}

cz_status cz_validate_settings(const cz_pb_world_settings *settings, cz_error *error)
{
    CZ_TRY(cz_validate_name(settings ? settings->name : NULL, "a world", error));
    CZ_TRY(cz_validate_size(settings->dt, false, "dt", error));
    CZ_TRY(cz_validate_not_negative(settings->margin, "the margin", error));
    CZ_TRY(cz_validate_size(settings->zone_size, true, "the zone size", error));
    CZ_TRY(cz_validate_not_negative(settings->deadline, "the deadline", error));
    if (settings->n_gravity && settings->n_gravity != 3) {
        return cz_fail(error, CZ_ERROR_INVALID, "gravity has %zu %s; expected 3",
                       CZ_COUNTED(settings->n_gravity, "number", "numbers"));
    }
    CZ_TRY(cz_validate_numbers(settings->gravity, settings->n_gravity, "gravity", error));
    if (settings->substeps > CZ_MAX_SUBSTEPS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "%" PRIu32 " substeps; the limit is %d", settings->substeps,
                       CZ_MAX_SUBSTEPS);
    }
    cz_clock clock = (cz_clock)settings->clock;
    if (clock < CZ_CLOCK_LOCKSTEP || clock > CZ_CLOCK_AUTONOMOUS) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                       "unknown clock %d; expected lockstep, realtime or autonomous", (int)clock);
    }
    if (clock != CZ_CLOCK_LOCKSTEP && settings->deadline > 0) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "a deadline is for the lockstep clock; the others wait for nobody");
    }
    if (clock == CZ_CLOCK_AUTONOMOUS && settings->continuous) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "a world " CZ_NOT_CONTINUOUS);
    }
    if (settings->drivers > CZ_MAX_SESSIONS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "%" PRIu32 " drivers; the limit is %d", settings->drivers,
                       CZ_MAX_SESSIONS);
    }
    return CZ_OK;
}

static cz_status check_pair(const cz_pb_query *query, size_t row, cz_error *error)
{
    size_t planes = 0;
    for (size_t side = 2 * row; side < 2 * row + 2; side++) {
        if (query->pairs[side] >= query->n_shapes) {
            return cz_fail(error, CZ_ERROR_INVALID, "there is no shape %" PRIu32 " among the %zu given",
                           query->pairs[side], query->n_shapes);
        }
        planes += (cz_shape_type)query->shapes[query->pairs[side]]->type == CZ_SHAPE_PLANE;
        CZ_TRY(cz_validate_pose(query->poses + 7 * side, query->poses + 7 * side + 3, error));
    }
    return planes == 2 ? cz_fail(error, CZ_ERROR_UNSUPPORTED, "two planes have no finite distance") : CZ_OK;
}

cz_status cz_validate_rows(size_t rows, cz_error *error)
{
    if (rows > CZ_MAX_BODIES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a batch of %zu; the limit is %d", rows, CZ_MAX_BODIES);
    }
    return CZ_OK;
}

cz_status cz_validate_query(const cz_pb_query *query, cz_error *error)
{
    if (query->n_pairs % 2 || query->n_poses != 7 * query->n_pairs) {
        return cz_fail(error, CZ_ERROR_INVALID, "a query needs 2 shape indices and 14 pose numbers a pair");
    }
    CZ_TRY(cz_validate_rows(query->n_pairs / 2, error));
    CZ_TRY(cz_validate_shapes(query->shapes, query->n_shapes, error));
    for (size_t row = 0; row < query->n_pairs / 2; row++) {
        CZ_TRY(cz_blame_row(check_pair(query, row, error), "pair", row, error));
    }
    return CZ_OK;
}

static cz_status check_names(const cz_pb_names *names, const char *what, cz_error *error)
{
    if (names->n_names > CZ_MAX_NAMES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "%zu names in one request; the limit is %d", names->n_names,
                       CZ_MAX_NAMES);
    }
    for (size_t i = 0; i < names->n_names; i++) {
        CZ_TRY(cz_validate_name(names->names[i], what, error));
    }
    return CZ_OK;
}

static cz_status check_points(const cz_pb_vertices *points, cz_error *error)
{
    if (points->n_values % 3) {
        return cz_fail(error, CZ_ERROR_INVALID, "the points have %zu %s; expected 3 for each",
                       CZ_COUNTED(points->n_values, "number", "numbers"));
    }
    CZ_TRY(cz_validate_rows(points->n_values / 3, error));
    return cz_validate_numbers(points->values, points->n_values, "a point", error);
}

cz_status cz_validate_request(const cz_pb_request *request, const cz_limits *limits, cz_error *error)
{
    switch (request->body_case) {
    case CZ_REQUEST(HELLO):
        if (request->hello->version == 0) {
            return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                           "hello names no version; this service speaks up to %d", CZ_PROTOCOL_VERSION);
        }
        return CZ_OK;
    case CZ_REQUEST(QUERY):
        CZ_TRY(cz_validate_shape_sizes(request->query->shapes, request->query->n_shapes, limits, error));
        return cz_validate_query(request->query, error);
    case CZ_REQUEST(SWEEP):
        return cz_validate_sweeps(request->sweep, error);
    case CZ_REQUEST(CREATE_WORLD):
        return cz_validate_settings(request->create_world->settings, error);
    case CZ_REQUEST(JOIN_WORLD):
        return cz_validate_name(request->join_world->name, "a world", error);
    case CZ_REQUEST(DELETE_WORLDS):
        return check_names(request->delete_worlds, "a world", error);
    case CZ_REQUEST(ADD_SHAPES):
        CZ_TRY(cz_validate_shape_sizes(request->add_shapes->shapes, request->add_shapes->n_shapes, limits,
                                       error));
        return cz_validate_shapes(request->add_shapes->shapes, request->add_shapes->n_shapes, error);
    case CZ_REQUEST(REMOVE_SHAPES):
        return cz_validate_ids(request->remove_shapes->ids, request->remove_shapes->n_ids, error);
    case CZ_REQUEST(LAYERS):
        return check_names(request->layers, "a layer", error);
    case CZ_REQUEST(EDIT):
        return cz_validate_edit(request->edit, error);
    case CZ_REQUEST(SUBSCRIBE):
        return cz_validate_subscription(request->subscribe, error);
    case CZ_REQUEST(ASK):
        return cz_validate_ids(request->ask->ids, request->ask->n_ids, error);
    case CZ_REQUEST(READ_SHAPES):
        return cz_validate_ids(request->read_shapes->ids, request->read_shapes->n_ids, error);
    case CZ_REQUEST(FIND_HOLDERS):
        return cz_validate_ids(request->find_holders->ids, request->find_holders->n_ids, error);
    case CZ_REQUEST(FIND_HOSTS):
        return check_points(request->find_hosts, error);
    case CZ_REQUEST(SEARCH):
        return cz_validate_search(request->search, error);
    case CZ_REQUEST(TRANSFER):
        return cz_validate_ids(request->transfer->ids, request->transfer->n_ids, error);
    case CZ_REQUEST(DRAIN):
        if (request->drain->n_workers > CZ_MAX_WORKERS) {
            return cz_fail(error, CZ_ERROR_LIMIT, "%zu workers to drain; a service has at most %d",
                           request->drain->n_workers, CZ_MAX_WORKERS);
        }
        return CZ_OK;
    case CZ_REQUEST(IMPORT_WORLD):
        return request->import_world->name ? cz_validate_name(request->import_world->name, "a world", error)
                                           : CZ_OK;
    case CZ_REQUEST(EXPORT_WORLD):
    case CZ_REQUEST(READ_TAPE):
    case CZ_REQUEST(POLL):
    case CZ_REQUEST(PING):
    case CZ_REQUEST(GOODBYE):
    case CZ_REQUEST(STATUS):
    case CZ_REQUEST(LEAVE_WORLD):
    case CZ_REQUEST(STEP):
    case CZ_REQUEST(READ_BODIES):
    case CZ_REQUEST(READ_GAPS):
    case CZ_REQUEST(READ_LAYERS):
        return CZ_OK;
    default:
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "the request is of no kind that this service knows");
    }
}
