#include "proto/monitors.h"

#include <inttypes.h>

#include "proto/validate.h"
#include "server/base/bezier.h"

bool cz_monitor_next_pair(const cz_pb_monitor *monitor, uint32_t *indices)
{
    size_t count = cz_monitor_body_count(monitor);
    if (indices[1] == 0 || ++indices[1] == count) {
        indices[0] += indices[1] != 0;
        indices[1] = monitor->n_against ? (uint32_t)monitor->n_bodies : indices[0] + 1;
    }
    return indices[0] < monitor->n_bodies && indices[1] < count;
}

cz_id cz_monitor_first_of(const cz_pb_monitor *monitor, const cz_id *ids, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < cz_monitor_body_count(monitor); i++) {
            if (cz_monitor_body(monitor, i) == ids[row]) {
                return ids[row];
            }
        }
    }
    return 0;
}

bool cz_shape_is_surface(cz_shape_type type)
{
    return type == CZ_SHAPE_MESH || type == CZ_SHAPE_CLOTH || type == CZ_SHAPE_CLOUD ||
           type == CZ_SHAPE_PATCHES;
}

static cz_status check_bodies(const cz_pb_monitor *monitor, cz_error *error)
{
    if (monitor->n_bodies == 0 || cz_monitor_body_count(monitor) < 2) {
        return cz_fail(
            error, CZ_ERROR_INVALID,
            "the monitor has %zu %s; expected two or more in \"bodies\", or some there and some in "
            "\"against\"",
            CZ_COUNTED(monitor->n_bodies, "body", "bodies"));
    }
    CZ_TRY(cz_validate_ids(monitor->bodies, monitor->n_bodies, error));
    CZ_TRY(cz_validate_ids(monitor->against, monitor->n_against, error));
    if (cz_monitor_pair_count(monitor) > CZ_MAX_MONITOR_PAIRS) {
        return cz_fail(
            error, CZ_ERROR_LIMIT,
            "the monitor has %zu pairs of bodies; the limit is %d. Put those that cannot meet each "
            "other in \"against\"",
            cz_monitor_pair_count(monitor), CZ_MAX_MONITOR_PAIRS);
    }
    for (size_t i = 0; i < cz_monitor_body_count(monitor); i++) {
        for (size_t j = 0; j < i; j++) {
            if (cz_monitor_body(monitor, i) == cz_monitor_body(monitor, j)) {
                return cz_fail_at(error, CZ_ERROR_INVALID, i,
                                  "the monitor has body %" PRIu64
                                  " twice, and cannot watch one against itself",
                                  cz_monitor_body(monitor, i));
            }
        }
    }
    return CZ_OK;
}

static cz_status check_range(const char *key, uint64_t value, uint64_t least, uint64_t most, cz_error *error)
{
    if (value < least || value > most) {
        return cz_fail(error, value > most ? CZ_ERROR_LIMIT : CZ_ERROR_INVALID,
                       "the monitor's \"%s\" is %" PRIu64 "; expected from %" PRIu64 " to %" PRIu64, key,
                       value, least, most);
    }
    return CZ_OK;
}

cz_status cz_validate_monitor(const cz_pb_monitor *monitor, cz_error *error)
{
    CZ_TRY(check_range("id", monitor->id, 0, CZ_ID_MAX, error));
    CZ_TRY(monitor->name && monitor->name[0] ? cz_validate_name(monitor->name, "a monitor", error) : CZ_OK);
    CZ_TRY(check_bodies(monitor, error));
    CZ_TRY(cz_validate_size(monitor->distance, false, "the monitor's distance", error));
    CZ_TRY(cz_validate_size(monitor->region_size, true, "the monitor's region_size", error));
    if (monitor->mode < CZ_MODE(EXACT) || monitor->mode > CZ_MODE(SEARCH)) {
        return cz_fail(error, CZ_ERROR_INVALID, "unknown mode %d; expected exact, hybrid or search",
                       (int)monitor->mode);
    }
    size_t most_gaps = CZ_MIN(CZ_MAX_GAPS, CZ_MAX_PAIRS_GAPS / cz_monitor_pair_count(monitor));
    CZ_TRY(check_range("max_gaps", monitor->max_gaps, 1, most_gaps, error));
    size_t most = CZ_MIN(CZ_MAX_POPULATION, CZ_MAX_PIONS / cz_monitor_pair_count(monitor));
    CZ_TRY(monitor->population ? check_range("population", monitor->population, 2, most, error) : CZ_OK);
    /* A population that is left to the service is no larger than this. */
    uint32_t population = CZ_MAX(monitor->population, 128);
    return check_range("generations", monitor->generations, 0, CZ_MAX_PION_GENERATIONS / population, error);
}

static cz_status check_patches(const cz_pb_shape *shape, cz_error *error)
{
    if (shape->n_degrees != 2 || !shape->degrees[0] || !shape->degrees[1] ||
        CZ_MAX(shape->degrees[0], shape->degrees[1]) > CZ_BEZIER_MOST_DEGREE) {
        return cz_fail(error, CZ_ERROR_INVALID, "patches need two \"degrees\", each from 1 to %d",
                       CZ_BEZIER_MOST_DEGREE);
    }
    size_t count = shape->n_vertices / 3;
    if (count % cz_bezier_points_a_patch(shape->degrees)) {
        return cz_fail(error, CZ_ERROR_INVALID, "there are %zu vertices; expected %zu for each patch", count,
                       cz_bezier_points_a_patch(shape->degrees));
    }
    if (shape->n_weights && shape->n_weights != count) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "there are %zu weights; expected %zu, one for each control point", shape->n_weights,
                       count);
    }
    for (size_t i = 0; i < shape->n_weights; i++) {
        CZ_TRY(cz_validate_size(shape->weights[i], false, "one of the weights", error));
    }
    return CZ_OK;
}

cz_status cz_validate_samples(const cz_pb_shape *shape, cz_error *error)
{
    if ((cz_shape_type)shape->type == CZ_SHAPE_PATCHES) {
        return check_patches(shape, error);
    }
    return shape->n_degrees || shape->n_weights ? cz_fail(error, CZ_ERROR_INVALID, "only patches have \"%s\"",
                                                          shape->n_degrees ? "degrees" : "weights")
                                                : CZ_OK;
}

bool cz_gap_lists_are_sound(cz_pb_gaps *const *lists, size_t count)
{
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        const cz_pb_gaps *list = lists[i];
        size_t rows = list->n_distances;
        sound &= list->n_a == rows && list->n_b == rows && list->n_points == 6 * rows &&
                 list->n_features == 2 * rows && list->n_coordinates == 4 * rows && list->n_ticks == rows &&
                 list->n_population % 6 == 0 && cz_numbers_are_finite(list->distances, rows);
    }
    return sound;
}

bool cz_sightings_are_sound(cz_pb_sighting *const *sightings, size_t count)
{
    bool sound = true;
    for (size_t i = 0; sound && i < count; i++) {
        const cz_pb_sighting *one = sightings[i];
        sound = one->n_pose == 7 && cz_numbers_are_sound(one->pose, 7) &&
                cz_quaternion_is_unit(one->pose + 3) &&
                (!one->vertices || cz_numbers_are_sound(one->vertices->values, one->vertices->n_values));
    }
    return sound;
}

bool cz_saved_monitors_are_sound(cz_pb_saved_monitor *const *monitors, size_t count)
{
    bool sound = true;
    for (size_t i = 0; sound && i < count; i++) {
        const cz_pb_saved_monitor *saved = monitors[i];
        sound = saved->monitor && saved->monitor->id && cz_validate_monitor(saved->monitor, NULL) == CZ_OK;
        for (size_t k = 0; sound && k < saved->n_populations; k++) {
            const cz_pb_genes *genes = saved->populations[k];
            sound =
                genes->n_shapes == 2 && genes->n_places % 2 == 0 && genes->n_weights == 2 * genes->n_places;
        }
    }
    return sound;
}

cz_pb_gaps *cz_gaps_create(cz_message *message, const cz_pb_monitor *monitor, size_t gaps, size_t pions)
{
    cz_pb_gaps *list = CZ_PART(message, gaps);
    if (!list || !CZ_ROOM(message, list, a, gaps) || !CZ_ROOM(message, list, b, gaps) ||
        !CZ_ROOM(message, list, distances, gaps) || !CZ_ROOM(message, list, points, 6 * gaps) ||
        !CZ_ROOM(message, list, features, 2 * gaps) || !CZ_ROOM(message, list, coordinates, 4 * gaps) ||
        !CZ_ROOM(message, list, ticks, gaps) || !CZ_ROOM(message, list, population, 6 * pions) ||
        (monitor->name && !(list->name = cz_arena_copy_text(&message->arena, monitor->name)))) {
        return NULL;
    }
    CZ_SET(list, monitor, monitor->id);
    CZ_SET(list, distance, monitor->distance);
    CZ_SET(list, max_gaps, monitor->max_gaps);
    return list;
}

cz_pb_gaps *cz_gaps_of_ended(cz_message *message, const cz_pb_monitor *monitor, cz_id lost_body)
{
    cz_pb_gaps *list = cz_gaps_create(message, monitor, 0, 0);
    if (list) {
        CZ_SET(list, lost_body, lost_body);
    }
    return list;
}
