/* A scene file's message to a checked scene. */
#include <stdio.h>

#include "client/scene/shapes.h"
#include "proto/limits.h"
#include "proto/validate.h"

static char *stem_of(const char *path, cz_arena *arena)
{
    const char *slash = strrchr(path, '/');
    char *stem = cz_arena_copy_text(arena, strcmp(path, "-") == 0 ? "world" : slash ? slash + 1 : path);
    char *dot = stem ? strrchr(stem, '.') : NULL;
    if (dot && dot != stem) {
        *dot = '\0';
    }
    return stem;
}

static cz_status read_world(cz_scene *scene, const cz_file_world *world, cz_error *error)
{
    cz_world_def *def = &scene->world;
    cz_world_def_init(def, sizeof *def);
    def->name = world && world->name ? cz_arena_copy_text(&scene->arena, world->name)
                                     : stem_of(scene->files.items[0], &scene->arena);
    CZ_NEED(def->name);
    scene->steps = 1;
    if (!world) {
        return CZ_OK;
    }
    cz_source source = {scene->file, world, error};
    double gravity[3];
    if (world->name) {
        CZ_TRY(cz_source_blame(source, "name", cz_validate_name(world->name, "a world", error)));
    }
    CZ_TRY(CZ_SOURCE_VECTOR(source, world, gravity, gravity));
    CZ_TRY(cz_source_range(source, "dt", world->dt, CZ_MIN_SIZE, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_source_range(source, "margin", world->margin, 0, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_source_range(source, "zone_size", world->zone_size, CZ_MIN_SIZE, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_source_range(source, "drivers", world->drivers, 0, CZ_MAX_SESSIONS));
    CZ_TRY(cz_source_range(source, "steps", (double)world->steps, 0, (double)CZ_ID_MAX));
    CZ_TRY(cz_source_range(source, "deadline", world->deadline, 0, CZ_MAX_MAGNITUDE));
    def->clock = world->has_clock ? (cz_clock)world->clock : def->clock;
    if (def->clock == CZ_CLOCK_REALTIME && world->deadline > 0) {
        return cz_source_fail(source, "deadline",
                              "a deadline is for the lockstep clock; a realtime one waits for nobody");
    }
    def->deadline = world->deadline;
    def->dt = world->dt;
    def->margin = world->margin;
    def->zone_size = world->zone_size;
    def->drivers = world->drivers;
    def->spread = world->spread;
    scene->steps = world->steps;
    return CZ_OK;
}

static cz_status find_layer(cz_scene *scene, cz_source source, const char *key, const char *name,
                            size_t *layer)
{
    cz_error *error = source.error;
    for (*layer = 0; *layer < scene->layers.count; ++*layer) {
        if (strcmp(scene->layers.items[*layer].name, name) == 0) {
            return CZ_OK;
        }
    }
    CZ_TRY(cz_source_blame(source, key, cz_validate_name(name, "a layer", error)));
    if (*layer == CZ_MAX_LAYERS) {
        return cz_source_fail(source, key, "a world has at most %d layers, counting \"default\"",
                              CZ_MAX_LAYERS);
    }
    cz_scene_layer_info info = {cz_arena_copy_text(&scene->arena, name), cz_text_line_of(source.part, key)};
    CZ_NEED(info.name && cz_array_push(&scene->layers, info));
    return CZ_OK;
}

static cz_status read_layers(cz_scene *scene, cz_source source, const char *key, char *const *names,
                             size_t count, uint64_t *bits)
{
    if (count || cz_text_has(source.part, key)) {
        *bits = 0;
    }
    for (size_t i = 0; i < count; i++) {
        size_t layer = 0;
        CZ_TRY(find_layer(scene, source, key, names[i], &layer));
        *bits |= UINT64_C(1) << layer;
    }
    return CZ_OK;
}

/* These have no effect on a static or kinematic body. */
static cz_status check_material(cz_source source, const cz_file_body *body)
{
    if (body->has_mass && body->has_density) {
        return cz_source_fail(source, "mass", "give \"mass\" or \"density\", not both");
    }
    CZ_TRY(cz_source_range(source, "mass", body->mass, CZ_MIN_SIZE, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_source_range(source, "density", body->density, CZ_MIN_SIZE, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_source_range(source, "friction", body->friction, 0, CZ_MAX_MAGNITUDE));
    return cz_source_range(source, "restitution", body->restitution, 0, 1);
}

static cz_status read_motion(cz_source source, const cz_file_body *body, cz_body_def *def)
{
    def->motion = (cz_motion)body->motion;
    CZ_TRY(CZ_SOURCE_POSE(source, body, &def->pose));
    CZ_TRY(CZ_SOURCE_VECTOR(source, body, velocity, def->velocity));
    CZ_TRY(CZ_SOURCE_VECTOR(source, body, angular_velocity, def->angular_velocity));
    for (size_t axis = 0; def->motion == CZ_MOTION_STATIC && axis < 3; axis++) {
        if (def->velocity[axis] != 0 || def->angular_velocity[axis] != 0) {
            const char *key = def->velocity[axis] != 0 ? "velocity" : "angular_velocity";
            return cz_source_fail(source, key, "a static body cannot have \"%s\"; use \"motion: kinematic\"",
                                  key);
        }
    }
    return CZ_OK;
}

static cz_status read_identity(cz_scene *scene, cz_source source, const cz_file_body *body, cz_body_def *def)
{
    cz_error *error = source.error;
    uint32_t index = (uint32_t)scene->bodies.count;
    if (body->has_id) {
        if (body->id == 0 || body->id > CZ_ID_MAX) {
            return cz_source_fail(source, "id", "the id %" PRIu64 " is outside 1 to 2^53 - 1", body->id);
        }
        int64_t first = cz_scene_find_id(scene, body->id);
        if (first >= 0) {
            return cz_source_fail(source, "id",
                                  "duplicate id %" PRIu64 "; the body on line %" PRIu64 " has it", body->id,
                                  scene->origins.items[first].line);
        }
        def->id = body->id;
        CZ_NEED(cz_id_map_put(&scene->by_id, def->id, index));
    }
    if (body->name && body->name[0]) {
        CZ_TRY(cz_source_blame(source, "name", cz_validate_name(body->name, "a body", error)));
        int64_t first = cz_scene_find_name(scene, body->name);
        if (first >= 0) {
            return cz_source_fail(source, "name", "duplicate name %s; the body on line %" PRIu64 " has it",
                                  cz_text_quote(body->name).text, scene->origins.items[first].line);
        }
        def->name = cz_arena_copy_text(&scene->arena, body->name);
        CZ_NEED(def->name && cz_text_index_put(&scene->by_name, def->name, strlen(def->name), index));
    }
    return CZ_OK;
}

static cz_status read_body(cz_scene *scene, cz_shape_set *shapes, const cz_file_body *body, cz_error *error)
{
    cz_source source = {scene->file, body, error};
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    uint32_t shape = 0;
    CZ_TRY(read_identity(scene, source, body, &def));
    CZ_TRY(cz_shape_set_find(shapes, body->shape, &shape, error));
    CZ_TRY(read_motion(source, body, &def));
    CZ_TRY(check_material(source, body));
    CZ_TRY(cz_source_range(source, "margin", body->margin, 0, CZ_MAX_MAGNITUDE));
    CZ_TRY(read_layers(scene, source, "layer", body->layer, body->n_layer, &def.layers));
    CZ_TRY(
        read_layers(scene, source, "collides_with", body->collides_with, body->n_collides_with, &def.mask));
    if (def.layers == 0) {
        return cz_source_fail(source, "layer", "\"layer\" is empty; expected a name or a list of names");
    }
    def.shape = (cz_id)shape + 1;
    def.margin = body->margin;
    CZ_NEED(cz_array_push(&scene->bodies, def) &&
            cz_array_push(&scene->origins, (cz_body_origin){cz_text_line_of(body, NULL), body->has_id}));
    return CZ_OK;
}

static cz_status give_missing_ids(cz_scene *scene, cz_error *error)
{
    cz_id largest = 0;
    for (size_t i = 0; i < scene->bodies.count; i++) {
        largest = CZ_MAX(largest, scene->bodies.items[i].id);
    }
    for (size_t i = 0; i < scene->bodies.count; i++) {
        if (scene->origins.items[i].has_id) {
            continue;
        }
        if (largest == CZ_ID_MAX) {
            return cz_text_fail(error, CZ_ERROR_INVALID, scene->file, scene->origins.items[i].line,
                                "the body needs an id, since none follows 2^53 - 1");
        }
        scene->bodies.items[i].id = ++largest;
        CZ_NEED(cz_id_map_put(&scene->by_id, largest, (uint32_t)i));
    }
    return CZ_OK;
}

static cz_status read_ignored(cz_scene *scene, const cz_file_body_pair *pair, cz_error *error)
{
    cz_source source = {scene->file, pair, error};
    if (pair->n_as_list != 2) {
        return cz_source_fail(source, NULL, "an ignored pair has %zu bodies; expected 2", pair->n_as_list);
    }
    uint32_t bodies[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        const cz_file_body_name *name = pair->as_list[side];
        CZ_TRY(cz_scene_find_body(scene, name->as_text, name->as_number,
                                  (cz_source){scene->file, name, error}, NULL, bodies + side));
    }
    if (bodies[0] == bodies[1]) {
        return cz_source_fail(source, NULL, "a body is paired with itself; expected two bodies");
    }
    CZ_NEED(cz_array_push(&scene->ignored, bodies[0]) && cz_array_push(&scene->ignored, bodies[1]) &&
            cz_array_push(&scene->ignored_lines, cz_text_line_of(pair, NULL)));
    return CZ_OK;
}

/* A misspelt layer hides contacts. It is no error, since another client may bring that layer's bodies. */
static cz_status warn_of_empty_layers(cz_scene *scene, cz_error *error)
{
    uint64_t used = CZ_LAYER_DEFAULT;
    for (size_t i = 0; i < scene->bodies.count; i++) {
        used |= scene->bodies.items[i].layers;
    }
    for (size_t empty = 0; empty < scene->layers.count; empty++) {
        if (used >> empty & 1) {
            continue;
        }
        cz_text_guess guess = {.word = scene->layers.items[empty].name};
        for (size_t i = 0; i < scene->layers.count; i++) {
            if (used >> i & 1) {
                cz_text_guess_offer(&guess, scene->layers.items[i].name);
            }
        }
        CZ_NEED(cz_scene_warn(scene, "%s:%" PRIu64 ": no body of this scene is in the layer %s%s",
                              scene->file, scene->layers.items[empty].line, cz_text_quote(guess.word).text,
                              cz_text_suggest(&guess).text));
    }
    return CZ_OK;
}

static cz_status read_scene(cz_scene *scene, cz_shape_set *shapes, const cz_file_scene *file, cz_error *error)
{
    cz_source source = {scene->file, file, error};
    if (!file->world && !cz_text_has(file, "bodies") && !cz_text_has(file, "shapes")) {
        return cz_source_fail(source, NULL, "the scene is empty; expected \"bodies\"");
    }
    if (file->n_bodies > CZ_MAX_BODIES) {
        return cz_text_fail(error, CZ_ERROR_LIMIT, scene->file, cz_text_line_of(file, "bodies"),
                            "%zu bodies; the limit is %d", file->n_bodies, CZ_MAX_BODIES);
    }
    CZ_NEED(cz_array_push(&scene->layers, (cz_scene_layer_info){"default", 1}));
    CZ_TRY(read_world(scene, file->world, error));
    CZ_TRY(cz_shape_set_name(shapes, file, error));
    for (size_t i = 0; i < file->n_bodies; i++) {
        CZ_TRY(read_body(scene, shapes, file->bodies[i], error));
    }
    CZ_TRY(give_missing_ids(scene, error));
    for (size_t i = 0; i < file->n_ignore; i++) {
        CZ_TRY(read_ignored(scene, file->ignore[i], error));
    }
    return warn_of_empty_layers(scene, error);
}

static cz_status load(cz_scene *scene, const char *path, cz_error *error)
{
    path = cz_arena_copy_text(&scene->arena, path);
    CZ_NEED(path && cz_array_push(&scene->files, path));
    scene->file = cz_text_file_name(path);
    cz_message *message = NULL;
    CZ_TRY(cz_text_read_yaml_file(path, &collizone__file__scene__descriptor, &message, error));
    cz_shape_set shapes = {.scene = scene};
    cz_status status = read_scene(scene, &shapes, (const cz_file_scene *)message->root, error);
    cz_shape_set_free(&shapes);
    cz_message_release(message);
    return status;
}

cz_status cz_scene_load(const char *path, cz_scene **scene, cz_error *error)
{
    if (!path || !scene) {
        return cz_fail(error, CZ_ERROR_INVALID, "cz_scene_load needs a path and a place for the scene");
    }
    cz_scene *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    cz_status status = load(made, path, error);
    if (status != CZ_OK) {
        cz_scene_free(made);
        return status;
    }
    *scene = made;
    return CZ_OK;
}
