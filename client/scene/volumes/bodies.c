#include "client/scene/volumes/bodies.h"

#include <stdio.h>

#include "proto/cavities.h"

typedef Collizone__File__Inside cz_file_inside;
typedef Collizone__File__Wave cz_file_wave;
typedef Collizone__File__Shutter cz_file_shutter;

/* The validator has the key in quotes, and does not know of lines. */
static cz_status check_settings(cz_source source, const cz_mobile_def *def)
{
    cz_pb_mobile mobile = cz_mobile_view(def);
    cz_status status = cz_validate_mobile(&mobile, source.error);
    char key[16] = "";
    if (status != CZ_OK && source.error) {
        sscanf(source.error->message, "%*[^\"]\"%15[a-z_]", key);
    }
    return cz_source_blame(source, key[0] ? key : NULL, status);
}

static cz_status read_settings(cz_source source, cz_mobile_def *def)
{
    const cz_file_inside *given = source.part;
    cz_mobile_def_init(def, sizeof *def);
    def->model = given->has_model ? (cz_mobile_model)given->model : def->model;
    def->tracking = given->has_tracking ? (cz_tracking)given->tracking : def->tracking;
    def->culling = given->has_culling ? (cz_culling)given->culling : def->culling;
    def->reaction = given->has_reaction ? (cz_reaction)given->reaction : def->reaction;
    def->bisections = given->bisections;
    def->substeps = given->substeps;
    def->stiffness = given->has_stiffness ? given->stiffness : def->stiffness;
    def->bending = given->has_bending ? given->bending : def->bending;
    def->damping = given->has_damping ? given->damping : def->damping;
    def->drag = given->drag;
    def->feed = given->feed;
    def->feed_speed = given->feed_speed;
    CZ_TRY(CZ_SOURCE_VECTOR(source, given, velocity, def->velocity));
    CZ_TRY(CZ_SOURCE_VECTOR(source, given, steering, def->steering));
    return check_settings(source, def);
}

/* The copies of a repeated body make one run. */
static cz_status read_inside(cz_scene *scene, uint32_t body, bool is_copy, cz_error *error)
{
    const cz_file_inside *given = scene->origins.items[body].entry->inside;
    cz_source source = {scene->file, given, error};
    if (!is_copy) {
        cz_scene_mobiles run = {.first = body, .line = cz_text_line_of(given, NULL)};
        CZ_TRY(cz_scene_find_body(scene, given->cavity->as_text, given->cavity->as_number, source, "cavity",
                                  &run.cavity));
        if (cz_scene_shape_of(scene, run.cavity)->type != CZ_SHAPE_CAVITY) {
            return cz_source_fail(source, "cavity", "expected a body whose shape is a cavity");
        }
        CZ_TRY(read_settings(source, &run.def));
        CZ_NEED(cz_array_push(&scene->mobiles, run));
    }
    cz_scene_mobiles *run = &scene->mobiles.items[scene->mobiles.count - 1];
    const cz_shape_def *shape = cz_scene_shape_of(scene, body);
    cz_error reason;
    if (cz_validate_mobile_body(shape->type, shape->vertex_count, scene->bodies.items[body].motion,
                                run->def.model, &reason) != CZ_OK) {
        return cz_source_fail(source, NULL, "the body %s", reason.message);
    }
    run->count++;
    return CZ_OK;
}

static cz_status read_wave(cz_scene *scene, uint32_t body, const cz_file_wave *given, cz_error *error)
{
    cz_source source = {scene->file, given, error};
    cz_scene_wave wave = {.body = body, .period = given->period};
    if (scene->bodies.items[body].motion == CZ_MOTION_STATIC) {
        return cz_source_fail(source, NULL, "a static cavity cannot have waves; make it kinematic");
    }
    CZ_TRY(cz_source_range(source, "period", given->period, CZ_MIN_SIZE, CZ_MAX_MAGNITUDE));
    CZ_TRY(CZ_SOURCE_VECTOR(source, given, wavelength, wave.wavelength));
    CZ_TRY(CZ_SOURCE_VECTOR(source, given, shift, wave.shift));
    CZ_TRY(CZ_SOURCE_VECTOR(source, given, swell, wave.swell));
    CZ_NEED(cz_array_push(&scene->waves, wave));
    return CZ_OK;
}

static cz_status read_shutter(cz_scene *scene, uint32_t body, const cz_file_shutter *given, cz_error *error)
{
    cz_source source = {scene->file, given, error};
    if (given->from >= given->until || given->until > given->period) {
        return cz_source_fail(source, "until",
                              "expected \"until\" to be after \"from\", and at most the \"period\"");
    }
    size_t count = cz_scene_shape_of(scene, body)->cells->count;
    for (size_t i = 0; i < given->n_cells; i++) {
        if (given->cells[i] >= count) {
            return cz_source_fail(source, "cells", "there is no cell %" PRIu32 "; they go from 0 to %zu",
                                  given->cells[i], count - 1);
        }
    }
    if (given->n_cells == 0) {
        return cz_source_fail(source, NULL, "a shutter needs \"cells\"");
    }
    cz_scene_shutter shutter = {
        body,           cz_arena_copy(&scene->arena, given->cells, given->n_cells, sizeof *given->cells),
        given->n_cells, given->period,
        given->from,    given->until};
    CZ_NEED(shutter.cells && cz_array_push(&scene->shutters, shutter));
    return CZ_OK;
}

cz_status cz_scene_read_cavity_keys(cz_scene *scene, cz_error *error)
{
    for (uint32_t body = 0; body < scene->bodies.count; body++) {
        const cz_file_body *entry = scene->origins.items[body].entry;
        if (!entry) {
            continue;
        }
        CZ_TRY(entry->inside ? read_inside(scene, body,
                                           body > 0 && scene->origins.items[body - 1].entry == entry, error)
                             : CZ_OK);
        if ((entry->n_waves || entry->n_shutters) &&
            cz_scene_shape_of(scene, body)->type != CZ_SHAPE_CAVITY) {
            const char *key = entry->n_waves ? "waves" : "shutters";
            return cz_source_fail(((cz_source){scene->file, entry, error}), key, "only a cavity has \"%s\"",
                                  key);
        }
        for (size_t i = 0; i < entry->n_waves; i++) {
            CZ_TRY(read_wave(scene, body, entry->waves[i], error));
        }
        for (size_t i = 0; i < entry->n_shutters; i++) {
            CZ_TRY(read_shutter(scene, body, entry->shutters[i], error));
        }
    }
    return CZ_OK;
}

cz_status cz_scene_add_mobiles(const cz_scene *scene, cz_world *world, const cz_id *ids, cz_error *error)
{
    for (size_t i = 0; i < scene->mobiles.count; i++) {
        const cz_scene_mobiles *run = &scene->mobiles.items[i];
        cz_mobile_def def = run->def;
        def.cavity = ids[run->cavity];
        cz_status status = cz_bodies_enclose(world, ids + run->first, run->count, &def, error);
        if (status != CZ_OK) {
            return cz_text_blame(status, scene->file, run->line, error);
        }
    }
    return CZ_OK;
}
