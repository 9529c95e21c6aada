#include "client/load/scenario.h"

#include <collizone/shape.h>
#include <string.h>

#include "client/load/solid.h"
#include "proto/load.pb-c.h"
#include "proto/text/shapes.h"
#include "proto/validate.h"

typedef Collizone__File__Scenario file_scenario;

enum {
    MOST_SHAPES = 1000,
    MOST_CLUSTERS = 100 * 1000,
    MOST_QUESTIONS = 100 * 1000 /* of one kind, from one client, before one tick */
};

/* Far beyond any use, and small enough that no pose leaves the service's range. */
#define LARGEST 1e6
#define SMALLEST 1e-9

static const double stone[][3] = {
    {0.55, 0.05, -0.1},   {-0.5, 0.1, 0.15},  {0.1, 0.5, 0.2},     {-0.05, -0.55, 0.1},
    {0.05, -0.1, 0.55},   {-0.1, 0.05, -0.5}, {0.35, 0.35, -0.3},  {-0.35, 0.4, -0.2},
    {0.35, -0.35, -0.25}, {0.4, -0.25, 0.3},  {-0.35, -0.3, -0.3}, {-0.3, -0.25, 0.4},
};

static const cz_shape_def default_shapes[] = {
    {sizeof(cz_shape_def), CZ_SHAPE_SPHERE, .radius = 0.5},
    {sizeof(cz_shape_def), CZ_SHAPE_BOX, .size = {0.9, 0.7, 0.5}},
    {sizeof(cz_shape_def), CZ_SHAPE_CAPSULE, .radius = 0.25, .length = 0.7},
    {sizeof(cz_shape_def), CZ_SHAPE_CONVEX, .vertices = (const double *)stone,
     .vertex_count = CZ_COUNT_OF(stone)},
};

static cz_status take_whole(cz_source source, const char *key, uint64_t value, uint64_t least, uint64_t most,
                            uint64_t *taken)
{
    if (value < least || value > most) {
        return cz_source_fail(source, key,
                              "\"%s\" is %" PRIu64 "; expected a whole number from %" PRIu64 " to %" PRIu64,
                              key, value, least, most);
    }
    *taken = value;
    return CZ_OK;
}

#define TAKE_WHOLE(source, from, to, key, least, most)                                                       \
    CZ_TRY(take_whole(source, #key, (from)->key, least, most, &(to)->key))
#define TAKE_NUMBER(source, from, to, key, least, most)                                                      \
    CZ_TRY(cz_source_range(source, #key, (to)->key = (from)->key, least, most))

static cz_status take_shape(cz_source source, cz_arena *arena, cz_shape_def *def)
{
    if (cz_text_has(source.part, "file") || !cz_text_has(source.part, "type")) {
        return cz_source_fail(source, NULL,
                              "a scenario's shape is written in place, such as {type: sphere, radius: 0.5}; "
                              "it has no name and no file");
    }
    if ((cz_shape_type)((const cz_file_shape *)source.part)->type > CZ_SHAPE_CONVEX) {
        return cz_source_fail(source, "type", "a scenario's shapes are convex, so that they can be verified");
    }
    *def = (cz_shape_def){0};
    CZ_TRY(cz_source_shape(source, NULL, arena, def));
    cz_load_solid solid;
    cz_status status = cz_load_solid_make(def, &solid, source.error);
    cz_load_solid_free(&solid);
    return cz_source_blame(source, NULL, status);
}

static cz_status take_shapes(cz_source source, cz_arena *arena, cz_load_scenario *scenario, cz_error *error)
{
    const file_scenario *file = source.part;
    scenario->shapes = default_shapes;
    scenario->shape_count = CZ_COUNT_OF(default_shapes);
    if (!cz_text_has(file, "shapes")) {
        return CZ_OK;
    }
    if (file->n_shapes == 0 || file->n_shapes > MOST_SHAPES) {
        return cz_source_fail(source, "shapes", "\"shapes\" has %zu; expected from 1 to %d", file->n_shapes,
                              MOST_SHAPES);
    }
    cz_shape_def *shapes = cz_arena_take(arena, file->n_shapes, sizeof *shapes);
    CZ_NEED(shapes);
    for (size_t i = 0; i < file->n_shapes; i++) {
        cz_shape_def_init(shapes + i, sizeof *shapes);
        CZ_TRY(take_shape((cz_source){source.file, file->shapes[i], error}, arena, shapes + i));
    }
    scenario->shapes = shapes;
    scenario->shape_count = file->n_shapes;
    return CZ_OK;
}

static cz_status take_run(cz_source source, cz_load_scenario *scenario)
{
    const file_scenario *file = source.part;
    TAKE_WHOLE(source, file, scenario, clients, 1, CZ_LOAD_MAX_CLIENTS);
    TAKE_WHOLE(source, file, scenario, bodies, 1, CZ_MAX_BODIES);
    TAKE_WHOLE(source, file, scenario, steps, 1, CZ_LOAD_MAX_STEPS);
    TAKE_WHOLE(source, file, scenario, warmup, 0, CZ_LOAD_MAX_STEPS);
    TAKE_WHOLE(source, file, scenario, seed, 0, CZ_ID_MAX);
    TAKE_NUMBER(source, file, scenario, rate, file->rate == 0 ? 0 : CZ_LOAD_MIN_RATE, CZ_LOAD_MAX_RATE);
    TAKE_NUMBER(source, file, scenario, dt, SMALLEST, LARGEST);
    TAKE_NUMBER(source, file, scenario, margin, 0, LARGEST);
    TAKE_NUMBER(source, file, scenario, zone_size, file->zone_size == 0 ? 0 : SMALLEST, LARGEST);
    scenario->spread = file->spread;
    scenario->only_changes = file->only_changes;
    return CZ_OK;
}

static cz_status take_bodies(cz_source source, cz_load_scenario *scenario)
{
    const file_scenario *file = source.part;
    TAKE_NUMBER(source, file, scenario, density, SMALLEST, 1 / SMALLEST);
    TAKE_NUMBER(source, file, scenario, speed, 0, LARGEST);
    TAKE_NUMBER(source, file, scenario, spin, 0, LARGEST);
    TAKE_NUMBER(source, file, scenario, moving, 0, 1);
    TAKE_WHOLE(source, file, scenario, lifetime, 0, CZ_LOAD_MAX_STEPS);
    if ((source.part = file->clusters)) {
        TAKE_WHOLE(source, file->clusters, &scenario->clusters, count, 1, MOST_CLUSTERS);
        TAKE_NUMBER(source, file->clusters, &scenario->clusters, share, 0, 1);
        TAKE_NUMBER(source, file->clusters, &scenario->clusters, density, SMALLEST, 1 / SMALLEST);
        TAKE_NUMBER(source, file->clusters, &scenario->clusters, speed, 0, LARGEST);
    }
    return CZ_OK;
}

static cz_status take_searches(cz_source source, cz_load_scenario *scenario)
{
    const file_scenario *file = source.part;
    if ((source.part = file->searches)) {
        TAKE_WHOLE(source, file->searches, &scenario->searches, rays, 0, MOST_QUESTIONS);
        TAKE_WHOLE(source, file->searches, &scenario->searches, overlaps, 0, MOST_QUESTIONS);
        TAKE_WHOLE(source, file->searches, &scenario->searches, nearest, 0, MOST_QUESTIONS);
        TAKE_NUMBER(source, file->searches, &scenario->searches, reach, SMALLEST, LARGEST);
    }
    return CZ_OK;
}

/* The file's name without its folder and its ending, with any bytes that may not be UTF-8 made harmless. */
static char *stem_of(const char *path, cz_arena *arena)
{
    const char *slash = strrchr(path, '/');
    char *stem = cz_arena_copy_text(arena, slash ? slash + 1 : path);
    char *dot = stem ? strrchr(stem, '.') : NULL;
    if (dot && dot != stem) {
        *dot = '\0';
    }
    bool valid = !stem || cz_validate_name(stem, "a scenario", NULL) == CZ_OK;
    for (char *at = stem; !valid && *at; at++) {
        if (*at < ' ' || *at > '~') {
            *at = '?';
        }
    }
    return stem;
}

static cz_status take(cz_source source, cz_arena *arena, cz_load_scenario *scenario, cz_error *error)
{
    const file_scenario *file = source.part;
    if (file->name) {
        CZ_TRY(cz_source_blame(source, "name", cz_validate_name(file->name, "a scenario", error)));
    }
    scenario->name = file->name ? cz_arena_copy_text(arena, file->name) : stem_of(source.file, arena);
    CZ_NEED(scenario->name);
    CZ_TRY(take_run(source, scenario));
    CZ_TRY(take_bodies(source, scenario));
    CZ_TRY(take_searches(source, scenario));
    return take_shapes(source, arena, scenario, error);
}

static bool is_empty(const ProtobufCMessage *file)
{
    for (unsigned i = 0; i < file->descriptor->n_fields; i++) {
        if (cz_text_has(file, file->descriptor->fields[i].name)) {
            return false;
        }
    }
    return true;
}

cz_status cz_load_scenario_read(const char *path, cz_arena *arena, cz_load_scenario *scenario,
                                cz_error *error)
{
    const ProtobufCMessageDescriptor *type = &collizone__file__scenario__descriptor;
    const char *file = path ? cz_text_file_name(path) : "uniform";
    cz_message *message = NULL;
    CZ_TRY(path ? cz_text_read_yaml_file(path, type, &message, error)
                : cz_text_read_yaml("", 0, file, type, &message, error));
    *scenario = (cz_load_scenario){0};
    cz_status status = path && is_empty(message->root)
                           ? cz_fail(error, CZ_ERROR_INVALID,
                                     "%s is empty; expected a scenario's keys, such as \"bodies\"", file)
                           : take((cz_source){file, message->root, error}, arena, scenario, error);
    cz_message_release(message);
    return status;
}

cz_status cz_load_scenario_check(const cz_load_scenario *scenario, cz_error *error)
{
    if (scenario->clients > scenario->bodies) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "there are more clients (%" PRIu64 ") than bodies (%" PRIu64
                       "); \"bodies\" is the total, and each client needs one",
                       scenario->clients, scenario->bodies);
    }
    if (scenario->clients * scenario->steps > CZ_LOAD_MAX_SAMPLES) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "%" PRIu64 " clients times %" PRIu64 " steps is past the limit of %d latencies",
                       scenario->clients, scenario->steps, CZ_LOAD_MAX_SAMPLES);
    }
    if (scenario->rate != 0 && !(scenario->rate >= CZ_LOAD_MIN_RATE && scenario->rate <= CZ_LOAD_MAX_RATE)) {
        return cz_fail(error, CZ_ERROR_INVALID, "the rate is %g; expected from %g to %g ticks a second",
                       scenario->rate, CZ_LOAD_MIN_RATE, CZ_LOAD_MAX_RATE);
    }
    return CZ_OK;
}
