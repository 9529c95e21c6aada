/* A scene file's message to a checked scene. */
#include <stdio.h>

#include "client/scene/bodies.h"
#include "client/scene/monitors.h"
#include "client/scene/pins.h"
#include "client/scene/volumes/bodies.h"
#include "proto/limits.h"
#include "proto/settings.h"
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
    if (world->name) {
        CZ_TRY(cz_source_blame(source, "name", cz_validate_name(world->name, "a world", error)));
    }
    CZ_TRY(CZ_SOURCE_VECTOR(source, world, gravity, def->gravity));
    CZ_TRY(cz_source_range(source, "dt", world->dt, CZ_MIN_SIZE, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_source_range(source, "margin", world->margin, 0, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_source_range(source, "zone_size", world->zone_size, CZ_MIN_SIZE, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_source_range(source, "drivers", world->drivers, 0, CZ_MAX_SESSIONS));
    CZ_TRY(cz_source_range(source, "steps", (double)world->steps, 0, (double)CZ_ID_MAX));
    CZ_TRY(cz_source_range(source, "deadline", world->deadline, 0, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_source_range(source, "substeps", world->substeps, 0, CZ_MAX_SUBSTEPS));
    def->clock = world->has_clock ? (cz_clock)world->clock : def->clock;
    if (def->clock != CZ_CLOCK_LOCKSTEP && world->deadline > 0) {
        return cz_source_fail(source, "deadline",
                              "a deadline is for the lockstep clock; this one waits for nobody");
    }
    if (def->clock == CZ_CLOCK_AUTONOMOUS && world->continuous) {
        return cz_source_fail(source, "continuous", "a world " CZ_NOT_CONTINUOUS);
    }
    def->continuous = world->continuous;
    def->deadline = world->deadline;
    def->dt = world->dt;
    def->margin = world->margin;
    def->zone_size = world->zone_size;
    def->drivers = world->drivers;
    def->spread = world->spread;
    def->substeps = world->substeps;
    def->sleep = world->sleep;
    scene->steps = world->steps;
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
    if (!file->world && !cz_text_has(file, "bodies") && !cz_text_has(file, "shapes") &&
        !cz_text_has(file, "robots")) {
        return cz_source_fail(source, NULL, "the scene is empty; expected \"bodies\"");
    }
    CZ_NEED(cz_array_push(&scene->layers, (cz_scene_layer_info){"default", 1}));
    CZ_TRY(read_world(scene, file->world, error));
    CZ_TRY(cz_shape_set_name(shapes, file, error));
    CZ_TRY(cz_scene_read_bodies(scene, shapes, file, error));
    CZ_TRY(cz_scene_read_pins(scene, error));
    CZ_TRY(cz_scene_read_cavity_keys(scene, error));
    for (size_t i = 0; i < file->n_ignore; i++) {
        CZ_TRY(read_ignored(scene, file->ignore[i], error));
    }
    CZ_TRY(cz_cast_widen_ignored(scene, error));
    CZ_TRY(cz_scene_read_monitors(scene, file, error));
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
