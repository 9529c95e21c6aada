#include "client/scene/bodies.h"

#include <stdio.h>

#include "client/scene/repeat.h"
#include "proto/limits.h"
#include "proto/settings.h"
#include "proto/text/turns.h"
#include "proto/validate.h"

typedef struct reading {
    cz_scene *scene;
    cz_shape_set *shapes;
    cz_indices choices; /* the shapes of the entry in hand */
    CZ_ARRAY(cz_repeat) repeats;
    bool warned_of_rate;
} reading;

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

cz_status cz_scene_read_layers(cz_scene *scene, cz_source source, const char *key, char *const *names,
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

static cz_status read_filter(cz_scene *scene, cz_source source, const cz_file_body *body, cz_body_def *def)
{
    CZ_TRY(cz_source_range(source, "margin", body->margin, 0, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_scene_read_layers(scene, source, "layer", body->layer, body->n_layer, &def->layers));
    CZ_TRY(cz_scene_read_layers(scene, source, "collides_with", body->collides_with, body->n_collides_with,
                                &def->mask));
    if (def->layers == 0) {
        return cz_source_fail(source, "layer", "\"layer\" is empty; expected a name or a list of names");
    }
    def->margin = body->margin;
    def->sensor = body->sensor;
    def->continuous = body->continuous;
    if (body->continuous && scene->world.clock == CZ_CLOCK_AUTONOMOUS) {
        return cz_source_fail(source, "continuous", "a body " CZ_NOT_CONTINUOUS);
    }
    return CZ_OK;
}

static cz_status read_material(cz_source source, const cz_file_body *body, cz_body_def *def)
{
    if (body->has_mass && body->has_density) {
        return cz_source_fail(source, "mass", "give \"mass\" or \"density\", not both");
    }
    CZ_TRY(cz_source_range(source, "mass", body->mass, CZ_MIN_SIZE, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_source_range(source, "density", body->density, CZ_MIN_SIZE, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_source_range(source, "stiffness", body->stiffness, CZ_MIN_SIZE, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_source_range(source, "friction", body->friction, 0, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_source_range(source, "restitution", body->restitution, 0, 1));
    def->mass = body->mass;
    def->density = body->density;
    def->stiffness = body->stiffness;
    def->friction = body->friction;
    def->restitution = body->restitution;
    return CZ_OK;
}

static cz_status read_rate(reading *r, cz_source source, const cz_file_body *body, cz_body_def *def)
{
    cz_error *error = source.error;
    CZ_TRY(cz_source_range(source, "rate", body->rate, CZ_MIN_SIZE, CZ_MAX_MAGNITUDE));
    def->rate = body->rate;
    if (body->has_rate && r->scene->world.clock != CZ_CLOCK_AUTONOMOUS && !r->warned_of_rate) {
        r->warned_of_rate = true;
        CZ_NEED(cz_scene_warn(r->scene,
                              "%s:%" PRIu64 ": \"rate\" has no effect without \"clock: autonomous\"",
                              source.file, cz_text_line_of(body, "rate")));
    }
    return CZ_OK;
}

static cz_status read_motion(cz_source source, const cz_file_body *body, cz_body_def *def)
{
    def->motion = (cz_motion)body->motion;
    CZ_TRY(CZ_SOURCE_VECTOR(source, body, position, def->pose.position));
    if (!(body->repeat && cz_turn_is_random(body->orientation))) {
        CZ_TRY(cz_turn_read(source, body->orientation, def->pose.orientation));
    }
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

static cz_status read_choices(reading *r, cz_source source, const cz_file_body *body)
{
    cz_error *error = source.error;
    if (body->n_shape == 0) {
        return cz_source_fail(source, "shape", "\"shape\" is missing");
    }
    if (body->n_shape > 1 && !body->repeat) {
        return cz_source_fail(source, "shape",
                              "a list of shapes is for a body with \"repeat\"; expected one");
    }
    CZ_NEED(cz_array_reserve(&r->choices, body->n_shape));
    r->choices.count = body->n_shape;
    for (size_t i = 0; i < body->n_shape; i++) {
        CZ_TRY(cz_shape_set_find(r->shapes, body->shape[i], r->choices.items + i, error));
    }
    return CZ_OK;
}

/* These two are for the body that is about to be added. */
static cz_status take_id(cz_scene *scene, cz_source source, cz_id id)
{
    cz_error *error = source.error;
    if (id == 0 || id > CZ_ID_MAX) {
        return cz_source_fail(source, "id", "the id %" PRIu64 " is outside 1 to 2^53 - 1", id);
    }
    int64_t first = cz_scene_find_id(scene, id);
    if (first >= 0) {
        return cz_source_fail(source, "id", "duplicate id %" PRIu64 "; the body on line %" PRIu64 " has it",
                              id, scene->origins.items[first].line);
    }
    CZ_NEED(cz_id_map_put(&scene->by_id, id, (uint32_t)scene->bodies.count));
    return CZ_OK;
}

cz_status cz_scene_take_name(cz_scene *scene, cz_source source, const char *name, const char **kept)
{
    cz_error *error = source.error;
    CZ_TRY(cz_source_blame(source, "name", cz_validate_name(name, "a body", error)));
    int64_t first = cz_scene_find_name(scene, name);
    if (first >= 0) {
        return cz_source_fail(source, "name", "duplicate name %s; the body on line %" PRIu64 " has it",
                              cz_text_quote(name).text, scene->origins.items[first].line);
    }
    *kept = cz_arena_copy_text(&scene->arena, name);
    CZ_NEED(*kept && cz_text_index_put(&scene->by_name, *kept, strlen(name), (uint32_t)scene->bodies.count));
    return CZ_OK;
}

static cz_status add_copy(cz_scene *scene, cz_source source, cz_body_def def, uint32_t copy)
{
    cz_error *error = source.error;
    const cz_file_body *body = source.part;
    if (body->has_id) {
        def.id = body->id + copy;
        CZ_TRY(take_id(scene, source, def.id));
    }
    if (body->name && body->name[0]) {
        char numbered[CZ_MAX_NAME_BYTES + sizeof "-4294967295"]; /* if it is cut, it is still too long */
        if (body->repeat) {
            snprintf(numbered, sizeof numbered, "%s-%" PRIu32, body->name, copy + 1);
        }
        CZ_TRY(cz_scene_take_name(scene, source, body->repeat ? numbered : body->name, &def.name));
    }
    CZ_NEED(
        cz_array_push(&scene->bodies, def) &&
        cz_array_push(&scene->origins, (cz_body_origin){cz_text_line_of(body, NULL), body->has_id, body}));
    return CZ_OK;
}

static cz_status read_entry(reading *r, const cz_file_body *body, cz_error *error)
{
    cz_source source = {r->scene->file, body, error};
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    CZ_TRY(read_choices(r, source, body));
    CZ_TRY(read_motion(source, body, &def));
    CZ_TRY(read_material(source, body, &def));
    CZ_TRY(read_rate(r, source, body, &def));
    CZ_TRY(read_filter(r->scene, source, body, &def));
    cz_repeat repeat = {.count = 1};
    if (body->repeat) {
        CZ_TRY(cz_repeat_read(source, body, r->repeats.count + 1, &repeat));
        repeat.first = (uint32_t)r->scene->bodies.count;
        CZ_NEED(cz_array_push(&r->repeats, repeat));
        CZ_NEED(repeat.count ||
                cz_scene_warn(r->scene, "%s:%" PRIu64 ": \"repeat\" makes no copies%s", source.file,
                              repeat.line, repeat.in_region ? "" : "; a flat grid has a count of 1, not 0"));
    }
    for (uint32_t copy = 0; copy < repeat.count; copy++) {
        def.shape = (cz_id)r->choices.items[cz_repeat_pick(&repeat, copy, r->choices.count)] + 1;
        CZ_TRY(add_copy(r->scene, source, def, copy));
    }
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

static cz_status read_entries(reading *r, const cz_file_scene *file, cz_error *error)
{
    double total = 0;
    for (size_t i = 0; i < file->n_bodies; i++) {
        total += cz_repeat_size(file->bodies[i]);
        if (total > CZ_MAX_BODIES) {
            return cz_text_fail(error, CZ_ERROR_LIMIT, r->scene->file,
                                cz_text_line_of(file->bodies[i], "repeat"),
                                "this makes %.15g bodies; the limit is %d", total, CZ_MAX_BODIES);
        }
    }
    bool robots_first = cz_text_line_of(file, "robots") < cz_text_line_of(file, "bodies");
    CZ_TRY(robots_first ? cz_cast_read_robots(r->scene, file, error) : CZ_OK);
    for (size_t i = 0; i < file->n_bodies; i++) {
        CZ_TRY(read_entry(r, file->bodies[i], error));
    }
    CZ_TRY(robots_first ? CZ_OK : cz_cast_read_robots(r->scene, file, error));
    CZ_TRY(cz_cast_share_shapes(r->scene, error));
    CZ_TRY(give_missing_ids(r->scene, error));
    CZ_TRY(cz_cast_read_parents(r->scene, error));
    /* Copies keep clear of the children, and may be their parents. */
    CZ_TRY(cz_cast_place_children(r->scene, error));
    CZ_TRY(cz_repeats_place(r->scene, r->repeats.items, r->repeats.count, error));
    return cz_cast_place_children(r->scene, error);
}

cz_status cz_scene_read_bodies(cz_scene *scene, cz_shape_set *shapes, const cz_file_scene *file,
                               cz_error *error)
{
    reading r = {.scene = scene, .shapes = shapes};
    cz_status status = read_entries(&r, file, error);
    cz_array_free(&r.choices);
    cz_array_free(&r.repeats);
    return status;
}
