/* Random numbers come from Threefry: Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers: As Easy as 1,
 * 2, 3" (2011). Each is a function of the seed, the copy and the try, and only exactly rounded arithmetic
 * follows, so a scene has the same bits on every machine. */
#include "client/scene/repeat.h"

#include <Random123/threefry.h>
#include <math.h>

#include "client/scene/space.h"
#include "proto/text/turns.h"
#include "proto/validate.h"

enum {
    MOST_TRIES = 1000, /* of one copy; enough for spheres to fill about 30% of a region */
    /* Keeps the time linear when many boxes overlap, as those of long thin bodies do. */
    EFFORT_PER_BODY = 4000,
    EFFORT_AT_LEAST = 20 * 1000 * 1000
};

typedef enum purpose {
    FOR_SHAPE,
    FOR_POSITION,
    FOR_ORIENTATION /* and upwards, until a draw is accepted */
} purpose;

double cz_repeat_size(const cz_file_body *body)
{
    const cz_file_repeat *repeat = body->repeat;
    double size = repeat && repeat->has_count && !repeat->n_grid ? (double)repeat->count : 1;
    for (size_t axis = 0; repeat && axis < repeat->n_grid && axis < 3; axis++) {
        size *= (double)repeat->grid[axis];
    }
    return size;
}

static cz_status read_one_or_three(cz_source source, const char *key, const double *values, size_t count,
                                   double least, double *result)
{
    double same[3] = {0};
    for (size_t axis = 0; count == 1 && axis < 3; axis++) {
        same[axis] = values[0];
    }
    CZ_TRY(cz_source_numbers(source, key, count == 1 ? same : values, count == 1 ? 3 : count, 3, result));
    for (size_t axis = 0; axis < 3; axis++) {
        CZ_TRY(cz_source_range(source, key, result[axis], least, CZ_MAX_MAGNITUDE));
    }
    return CZ_OK;
}

static cz_status read_grid(cz_source source, const cz_file_repeat *given, cz_repeat *repeat)
{
    if (given->n_grid != 3) {
        return cz_source_fail(source, "grid", "expected \"grid\" to be three counts, along [x, y, z]");
    }
    if (!cz_text_has(given, "spacing")) {
        return cz_source_fail(source, "grid", "a grid needs a \"spacing\": one number, or [x, y, z]");
    }
    memcpy(repeat->grid, given->grid, sizeof repeat->grid);
    CZ_TRY(read_one_or_three(source, "spacing", given->spacing, given->n_spacing, -CZ_MAX_MAGNITUDE,
                             repeat->spacing));
    return read_one_or_three(source, "jitter", given->jitter, given->n_jitter, 0, repeat->jitter);
}

static cz_status read_region(cz_source source, const cz_file_repeat *given, cz_repeat *repeat)
{
    if (given->n_spacing || given->n_jitter) {
        const char *key = given->n_spacing ? "spacing" : "jitter";
        return cz_source_fail(source, key, "\"%s\" is for a \"grid\", not for a \"region\"", key);
    }
    if (given->n_region != 2) {
        return cz_source_fail(source, "region",
                              "expected \"region\" to be two opposite corners, as [[x, y, z], [x, y, z]]");
    }
    double corners[2][3] = {{0}};
    for (size_t i = 0; i < 2; i++) {
        CZ_TRY(cz_source_numbers(source, "region", given->region[i]->as_list, given->region[i]->n_as_list, 3,
                                 corners[i]));
    }
    for (size_t axis = 0; axis < 3; axis++) {
        repeat->offset[axis] = (corners[0][axis] + corners[1][axis]) / 2;
        repeat->jitter[axis] = fabs(corners[1][axis] - corners[0][axis]) / 2;
    }
    return CZ_OK;
}

static bool has_random_poses(const cz_repeat *repeat)
{
    return repeat->in_region || repeat->turned_at_random || repeat->jitter[0] > 0 || repeat->jitter[1] > 0 ||
           repeat->jitter[2] > 0;
}

static bool keeps_clear(const cz_repeat *repeat)
{
    return has_random_poses(repeat) && !repeat->may_overlap;
}

cz_status cz_repeat_read(cz_source source, const cz_file_body *body, uint64_t number, cz_repeat *repeat)
{
    const cz_file_repeat *given = body->repeat;
    *repeat = (cz_repeat){.line = cz_text_line_of(body, "repeat"),
                          .count = (uint32_t)cz_repeat_size(body),
                          .grid = {1, 1, 1},
                          .in_region = cz_text_has(given, "region"),
                          .turned_at_random = cz_turn_is_random(body->orientation),
                          .shuffled = given->shuffle,
                          .may_overlap = given->overlap,
                          .gap = given->gap,
                          .seed = given->has_seed ? given->seed : number};
    if (repeat->in_region == cz_text_has(given, "grid") || repeat->in_region != (bool)given->has_count) {
        return cz_source_fail(source, "repeat",
                              "expected \"repeat\" to have either \"grid\" and \"spacing\", or \"count\" and "
                              "\"region\"");
    }
    source.part = given;
    CZ_TRY((repeat->in_region ? read_region : read_grid)(source, given, repeat));
    if (given->has_gap && !keeps_clear(repeat)) {
        return cz_source_fail(source, "gap",
                              "\"gap\" is for copies that have random poses and may not overlap");
    }
    return cz_source_range(source, "gap", given->gap, 0, CZ_MAX_MAGNITUDE);
}

static threefry4x64_ctr_t draw(const cz_repeat *repeat, uint32_t copy, uint32_t attempt, uint64_t use)
{
    threefry4x64_ctr_t counter = {{copy, attempt, use, 0}};
    threefry4x64_key_t key = {{repeat->seed, 0, 0, 0}};
    return threefry4x64(counter, key);
}

/* Uniform from -1 to 1. */
static double signed_unit(uint64_t bits)
{
    return (double)(bits >> 11) * 0x1p-52 - 1;
}

size_t cz_repeat_pick(const cz_repeat *repeat, uint32_t copy, size_t choices)
{
    return (repeat->shuffled ? draw(repeat, copy, 0, FOR_SHAPE).v[0] : copy) % choices;
}

/* The direction of a point that is uniform in the 4-ball is a uniform rotation. */
static void turn_at_random(const cz_repeat *repeat, uint32_t copy, uint32_t attempt, double *quaternion)
{
    double squared = 0;
    for (uint64_t use = FOR_ORIENTATION; squared == 0 || squared > 1; use++) {
        threefry4x64_ctr_t bits = draw(repeat, copy, attempt, use);
        squared = 0;
        for (size_t i = 0; i < 4; i++) {
            quaternion[i] = signed_unit(bits.v[i]);
            squared += quaternion[i] * quaternion[i];
        }
    }
    for (size_t i = 0; i < 4; i++) {
        quaternion[i] /= sqrt(squared);
    }
}

static cz_pose pose_of(const cz_repeat *repeat, uint32_t copy, uint32_t attempt, cz_pose pose)
{
    threefry4x64_ctr_t bits = draw(repeat, copy, attempt, FOR_POSITION);
    uint64_t rest = copy;
    for (size_t axis = 0; axis < 3; axis++) {
        pose.position[axis] += repeat->offset[axis] +
                               repeat->spacing[axis] * (double)(rest % repeat->grid[axis]) +
                               repeat->jitter[axis] * signed_unit(bits.v[axis]);
        rest /= repeat->grid[axis];
    }
    if (repeat->turned_at_random) {
        turn_at_random(repeat, copy, attempt, pose.orientation);
    }
    return pose;
}

static cz_status put(cz_scene *scene, const cz_repeat *repeat, uint32_t copy, cz_pose pose, cz_error *error)
{
    scene->bodies.items[repeat->first + copy].pose = pose;
    return cz_text_blame(cz_validate_numbers(pose.position, 3, "the position of a copy", error), scene->file,
                         repeat->line, error);
}

static cz_status put_clear(cz_scene *scene, cz_space *space, const cz_repeat *repeat, uint32_t copy,
                           cz_error *error)
{
    const char *advice = repeat->in_region ? "a larger \"region\"" : "a wider \"spacing\"";
    uint32_t body = repeat->first + copy;
    cz_pose start = scene->bodies.items[body].pose;
    uint32_t obstacle = CZ_NONE;
    for (uint32_t attempt = 0; attempt < MOST_TRIES; attempt++) {
        if (space->effort > EFFORT_AT_LEAST + (uint64_t)EFFORT_PER_BODY * scene->bodies.count) {
            return cz_text_fail(error, CZ_ERROR_LIMIT, scene->file, repeat->line,
                                "the bodies are too crowded to keep apart after %" PRIu32 " of %" PRIu32
                                " copies; use %s, or \"overlap: true\"",
                                copy, repeat->count, advice);
        }
        CZ_TRY(put(scene, repeat, copy, pose_of(repeat, copy, attempt, start), error));
        CZ_TRY(cz_space_find_obstacle(space, body, repeat->gap, &obstacle, error));
        if (obstacle == CZ_NONE) {
            return cz_space_add(space, body, error);
        }
    }
    return cz_text_fail(error, CZ_ERROR_INVALID, scene->file, repeat->line,
                        "no room for copy %" PRIu32 " of %" PRIu32
                        " in %d tries, the last of which met a body "
                        "from line %" PRIu64 "; use %s, fewer copies, or \"overlap: true\"",
                        copy + 1, repeat->count, MOST_TRIES, scene->origins.items[obstacle].line, advice);
}

static cz_status expect_copies(const cz_scene *scene, cz_space *space, const cz_repeat *repeat,
                               cz_error *error)
{
    for (uint32_t copy = 0; copy < repeat->count; copy++) {
        cz_id shape = scene->bodies.items[repeat->first + copy].shape;
        if (scene->shapes.items[shape - 1].type == CZ_SHAPE_PLANE) {
            return cz_text_fail(error, CZ_ERROR_INVALID, scene->file, repeat->line,
                                "a plane cannot be kept clear of other bodies; use \"overlap: true\"");
        }
        cz_space_expect(space, shape, repeat->gap);
    }
    return CZ_OK;
}

/* Bodies that have no choice of place come first, wherever they are in the file. */
static cz_status place_clear(cz_scene *scene, cz_space *space, const cz_repeat *repeats, size_t count,
                             cz_error *error)
{
    CZ_TRY(cz_space_open(space, scene, error));
    for (size_t i = 0; i < count; i++) {
        CZ_TRY(keeps_clear(repeats + i) ? expect_copies(scene, space, repeats + i, error) : CZ_OK);
    }
    for (uint32_t body = 0, next = 0; body < scene->bodies.count;) {
        if (next < count && repeats[next].first <= body) {
            body += keeps_clear(repeats + next) ? repeats[next].count : 0;
            next++;
        } else {
            CZ_TRY(cz_space_add(space, body++, error));
        }
    }
    for (const cz_repeat *repeat = repeats; repeat < repeats + count; repeat++) {
        for (uint32_t copy = 0; keeps_clear(repeat) && copy < repeat->count; copy++) {
            CZ_TRY(put_clear(scene, space, repeat, copy, error));
        }
    }
    return CZ_OK;
}

cz_status cz_repeats_place(cz_scene *scene, const cz_repeat *repeats, size_t count, cz_error *error)
{
    bool any_left = false;
    for (size_t i = 0; i < count; i++) {
        const cz_repeat *repeat = repeats + i;
        any_left |= keeps_clear(repeat);
        for (uint32_t copy = 0; !keeps_clear(repeat) && copy < repeat->count; copy++) {
            cz_pose start = scene->bodies.items[repeat->first + copy].pose;
            CZ_TRY(put(scene, repeat, copy, pose_of(repeat, copy, 0, start), error));
        }
    }
    if (!any_left) {
        return CZ_OK;
    }
    cz_space space;
    cz_status status = place_clear(scene, &space, repeats, count, error);
    cz_space_close(&space);
    return status;
}
