/* A loaded scene. */
#ifndef CZ_SCENE_SCENE_H
#define CZ_SCENE_SCENE_H

#include <collizone/cavity.h>
#include <collizone/monitor.h>
#include <collizone/scene.h>
#include <string.h>

#include "client/scene/robots/cast.h"
#include "proto/text/index.h"
#include "proto/text/values.h"
#include "proto/text/words.h"
#include "server/base/def.h"

/* What the file said of a body, beyond its definition. */
typedef struct cz_body_origin {
    uint64_t line;
    bool has_id;
    const cz_file_body *entry; /* only while the scene loads */
} cz_body_origin;

typedef struct cz_scene_pin {
    uint32_t body, vertex, anchor, anchor_vertex; /* the anchor is CZ_NONE for the world */
    double point[3];
} cz_scene_pin;

typedef struct cz_scene_monitor {
    cz_monitor_def def; /* without its ids */
    uint32_t *bodies;   /* and then those that they are watched against */
    uint64_t line;
} cz_scene_monitor;

/* Bodies that follow each other, and are inside one cavity. */
typedef struct cz_scene_mobiles {
    uint32_t first, count, cavity;
    cz_mobile_def def; /* without its cavity */
    uint64_t line;
} cz_scene_mobiles;

typedef struct cz_scene_wave {
    uint32_t body;
    double period, wavelength[3], shift[3], swell[3];
} cz_scene_wave;

typedef struct cz_scene_shutter {
    uint32_t body;
    const uint32_t *cells;
    size_t cell_count;
    uint64_t period, from, until; /* ticks */
} cz_scene_shutter;

typedef struct cz_scene_layer_info {
    const char *name;
    uint64_t line; /* where it first appears */
} cz_scene_layer_info;

struct cz_scene {
    const char *file; /* its name in errors */
    cz_arena arena;
    cz_world_def world;
    uint64_t steps;
    CZ_ARRAY(cz_shape_def) shapes;
    CZ_ARRAY(uint64_t) shape_lines;
    CZ_ARRAY(cz_body_def) bodies;
    CZ_ARRAY(cz_body_origin) origins;
    cz_id_map by_id;
    cz_text_index by_name;
    CZ_ARRAY(cz_scene_layer_info) layers;
    CZ_ARRAY(cz_scene_pin) pins;
    CZ_ARRAY(cz_scene_monitor) monitors;
    CZ_ARRAY(cz_cavity_mesh *) cavity_meshes;
    CZ_ARRAY(cz_scene_mobiles) mobiles;
    CZ_ARRAY(cz_scene_wave) waves;
    CZ_ARRAY(cz_scene_shutter) shutters;
    CZ_ARRAY(uint32_t) ignored;
    CZ_ARRAY(uint64_t) ignored_lines;
    cz_cast cast;
    CZ_ARRAY(const char *) files;
    CZ_ARRAY(const char *) warnings;
};

static inline const cz_shape_def *cz_scene_shape_of(const cz_scene *scene, uint32_t body)
{
    return &scene->shapes.items[scene->bodies.items[body].shape - 1];
}

/* In a world, where `ids` are those of the scene's bodies, or NULL for their own. */
static inline cz_id cz_scene_id_of(const cz_scene *scene, const cz_id *ids, uint32_t body)
{
    return ids ? ids[body] : scene->bodies.items[body].id;
}

/* The body with `name`, or else with `id`; a failure is placed at `key` of the source. */
cz_status cz_scene_find_body(const cz_scene *scene, const char *name, cz_id id, cz_source source,
                             const char *key, uint32_t *body);

/* `; did you mean "KEY"?` for an index whose keys are text. */
cz_text_phrase cz_scene_suggest(const cz_text_index *names, const char *word);

/* Definitions may come from callers that were built when they were shorter, or longer. */
static inline void cz_scene_def_init(void *def, size_t size)
{
    cz_def_init(def, size, &size, sizeof size);
}

static inline cz_status cz_scene_def_read(void *ours, size_t our_size, const void *theirs, cz_error *error)
{
    cz_scene_def_init(ours, our_size);
    return theirs ? cz_def_read(ours, theirs, 0, 0, error) : CZ_OK;
}

/* False when memory has run out. */
CZ_PRINTF(2, 3) bool cz_scene_warn(cz_scene *scene, const char *format, ...);

#endif
