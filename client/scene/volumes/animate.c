/* Sends what a scene's waves and shutters do on a tick. */
#include <math.h>

#include "client/scene/scene.h"

/* It grows over its first period, so that the cavity starts at rest. */
static void add_wave(const cz_scene_wave *wave, const cz_shape_def *rest, double time, double *vertices)
{
    double periods = time / wave->period;
    for (size_t i = 0; i < 3 * rest->vertex_count; i += 3) {
        double phase = periods;
        for (size_t axis = 0; axis < 3; axis++) {
            phase -= wave->wavelength[axis] != 0 ? rest->vertices[i + axis] / wave->wavelength[axis] : 0;
        }
        double height = fmin(periods, 1) * sin(2 * M_PI * phase);
        for (size_t axis = 0; axis < 3; axis++) {
            vertices[i + axis] += height * (wave->shift[axis] + wave->swell[axis] * rest->vertices[i + axis]);
        }
    }
}

/* Of one body, whose waves follow each other from `*next` on. */
static cz_status send_waves(const cz_scene *scene, size_t *next, cz_world *world, const cz_id *ids,
                            double time, cz_error *error)
{
    uint32_t body = scene->waves.items[*next].body;
    const cz_shape_def *rest = cz_scene_shape_of(scene, body);
    double *vertices = cz_allocate(rest->vertex_count, sizeof(double[3]));
    CZ_NEED(vertices);
    memcpy(vertices, rest->vertices, rest->vertex_count * sizeof(double[3]));
    for (; *next < scene->waves.count && scene->waves.items[*next].body == body; ++*next) {
        add_wave(&scene->waves.items[*next], rest, time, vertices);
    }
    cz_id id = cz_scene_id_of(scene, ids, body);
    cz_deform_def def;
    cz_deform_def_init(&def, sizeof def);
    def.count = 1;
    def.ids = &id;
    def.vertex_counts = &rest->vertex_count;
    def.vertices = vertices;
    cz_status status = cz_bodies_deform(world, &def, error);
    cz_free(vertices);
    return status;
}

static bool is_shut(const cz_scene_shutter *shutter, uint64_t tick)
{
    return tick % shutter->period >= shutter->from && tick % shutter->period < shutter->until;
}

bool cz_scene_animates(const cz_scene *scene, size_t index)
{
    bool animates = false;
    for (size_t i = 0; i < scene->waves.count; i++) {
        animates |= scene->waves.items[i].body == index;
    }
    for (size_t i = 0; i < scene->shutters.count; i++) {
        animates |= scene->shutters.items[i].body == index;
    }
    return animates;
}

cz_status cz_scene_animate(const cz_scene *scene, cz_world *world, const cz_id *ids, uint64_t tick,
                           cz_error *error)
{
    if (!scene || !world) {
        return cz_fail(error, CZ_ERROR_INVALID, "cz_scene_animate needs a scene and a world");
    }
    for (size_t next = 0; next < scene->waves.count;) {
        CZ_TRY(send_waves(scene, &next, world, ids, (double)tick * cz_world_settings(world)->dt, error));
    }
    for (size_t i = 0; i < scene->shutters.count; i++) {
        const cz_scene_shutter *shutter = &scene->shutters.items[i];
        bool shut = is_shut(shutter, tick);
        cz_carving_def def = {.struct_size = sizeof def,
                              .cavity = cz_scene_id_of(scene, ids, shutter->body),
                              .kind = shut ? CZ_CARVE_FILL : CZ_CARVE_CLEAR,
                              .cells = shutter->cells,
                              .cell_count = shutter->cell_count,
                              .driven = true};
        CZ_TRY(tick == 0 || shut != is_shut(shutter, tick - 1) ? cz_cavity_carve(world, &def, error) : CZ_OK);
    }
    return CZ_OK;
}
