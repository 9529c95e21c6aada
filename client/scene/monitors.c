#include "client/scene/monitors.h"

#include "proto/monitors.h"
#include "proto/validate.h"

typedef Collizone__File__Monitor cz_file_monitor;

static cz_status find_bodies(const cz_scene *scene, cz_file_body_name *const *names, size_t count,
                             uint32_t *bodies, cz_id *ids, cz_error *error)
{
    for (size_t i = 0; i < count; i++) {
        cz_source source = {scene->file, names[i], error};
        CZ_TRY(cz_scene_find_body(scene, names[i]->as_text, names[i]->as_number, source, NULL, &bodies[i]));
        ids[i] = scene->bodies.items[bodies[i]].id;
        if (!cz_shape_is_surface(cz_scene_shape_of(scene, bodies[i])->type)) {
            return cz_source_fail(source, NULL,
                                  "only a mesh, a cloth, a cloud or patches can be monitored; give any other "
                                  "body a \"margin\"");
        }
    }
    return CZ_OK;
}

/* The validator names the key in its message, and does not know of lines. */
static cz_status check(cz_source source, const cz_id *ids)
{
    static const char *const keys[] = {"distance",    "max_gaps",    "population",
                                       "generations", "region_size", "name"};
    const cz_file_monitor *given = source.part;
    cz_pb_monitor monitor = {.name = given->name,
                             .n_bodies = given->n_bodies,
                             .bodies = (cz_id *)ids,
                             .n_against = given->n_against,
                             .against = (cz_id *)ids + given->n_bodies,
                             .distance = given->distance,
                             .mode = (Collizone__V1__Monitor__Mode)given->mode,
                             .max_gaps = given->max_gaps,
                             .population = given->population,
                             .generations = given->generations,
                             .region_size = given->region_size};
    cz_status status = cz_validate_monitor(&monitor, source.error);
    const char *key = "bodies";
    for (size_t i = 0; status != CZ_OK && source.error && i < CZ_COUNT_OF(keys); i++) {
        key = strstr(source.error->message, keys[i]) ? keys[i] : key;
    }
    return cz_source_blame(source, key, status);
}

static cz_status read_monitor(cz_scene *scene, const cz_file_monitor *given, cz_error *error)
{
    cz_source source = {scene->file, given, error};
    if (scene->world.clock == CZ_CLOCK_AUTONOMOUS) {
        return cz_source_fail(source, NULL, "a monitor needs the lockstep or the realtime clock");
    }
    if (scene->monitors.count == CZ_MAX_MONITORS) {
        return cz_source_fail(source, NULL, "a world may have %d monitors", CZ_MAX_MONITORS);
    }
    size_t count = given->n_bodies + given->n_against;
    cz_scene_monitor made = {.bodies = cz_arena_take(&scene->arena, count, sizeof *made.bodies),
                             .line = cz_text_line_of(given, NULL)};
    cz_id *ids = cz_arena_take(&scene->arena, count, sizeof *ids);
    CZ_NEED(made.bodies && ids);
    CZ_TRY(find_bodies(scene, given->bodies, given->n_bodies, made.bodies, ids, error));
    CZ_TRY(find_bodies(scene, given->against, given->n_against, made.bodies + given->n_bodies,
                       ids + given->n_bodies, error));
    CZ_TRY(check(source, ids));
    made.def = (cz_monitor_def){.struct_size = sizeof made.def,
                                .body_count = given->n_bodies,
                                .against_count = given->n_against,
                                .distance = given->distance,
                                .mode = (cz_monitor_mode)given->mode,
                                .free_running = given->free_running,
                                .max_gaps = given->max_gaps,
                                .seed = given->seed,
                                .population = given->population,
                                .generations = given->generations,
                                .region_size = given->region_size};
    CZ_NEED((!given->name || (made.def.name = cz_arena_copy_text(&scene->arena, given->name))) &&
            cz_array_push(&scene->monitors, made));
    return CZ_OK;
}

cz_status cz_scene_read_monitors(cz_scene *scene, const cz_file_scene *file, cz_error *error)
{
    for (size_t i = 0; i < file->n_monitors; i++) {
        CZ_TRY(read_monitor(scene, file->monitors[i], error));
    }
    return CZ_OK;
}

static cz_status add_monitor(const cz_scene_monitor *monitor, cz_world *world, const cz_id *ids, cz_id *id,
                             cz_error *error)
{
    cz_monitor_def def = monitor->def;
    cz_id *watched = cz_allocate(def.body_count + def.against_count, sizeof *watched);
    CZ_NEED(watched);
    for (size_t i = 0; i < def.body_count + def.against_count; i++) {
        watched[i] = ids[monitor->bodies[i]];
    }
    def.bodies = watched;
    def.against = watched + def.body_count;
    cz_status status = cz_monitor_add(world, &def, id, error);
    cz_free(watched);
    return status;
}

cz_status cz_scene_add_monitors(const cz_scene *scene, cz_world *world, const cz_id *ids, cz_error *error)
{
    cz_id added[CZ_MAX_MONITORS];
    for (size_t count = 0; count < scene->monitors.count; count++) {
        const cz_scene_monitor *monitor = &scene->monitors.items[count];
        cz_status status = add_monitor(monitor, world, ids, &added[count], error);
        if (status != CZ_OK) {
            while (count-- > 0) {
                cz_monitor_remove(world, added[count], NULL);
            }
            return cz_text_blame(status, scene->file, monitor->line, error);
        }
    }
    return CZ_OK;
}
