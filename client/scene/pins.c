#include "client/scene/pins.h"

#include <collizone/thin.h>

#include "proto/limits.h"
#include "server/base/pose.h"

typedef Collizone__File__Pin cz_file_pin;

typedef struct reading {
    cz_scene *scene;
    cz_source source;       /* of the pin in hand */
    uint32_t body, anchor;  /* the second is CZ_NONE for the world */
    uint32_t anchor_vertex; /* of the next vertex that is sewn, or CZ_NO_FEATURE */
} reading;

static cz_pose pose_of(const cz_scene *scene, uint32_t body)
{
    cz_pose pose = body == CZ_NONE ? (cz_pose){.orientation[3] = 1} : scene->bodies.items[body].pose;
    cz_quaternion_normalize(pose.orientation);
    return pose;
}

static cz_vec3 vertex_of(const reading *r, size_t vertex)
{
    return cz_vec3_load(cz_scene_shape_of(r->scene, r->body)->vertices + 3 * vertex);
}

/* A negative one counts from the end. */
static cz_status find_vertex(const reading *r, uint32_t body, const char *key, int64_t given,
                             uint32_t *vertex)
{
    int64_t count = (int64_t)cz_scene_shape_of(r->scene, body)->vertex_count;
    if (given < -count || given >= count) {
        return cz_source_fail(r->source, key,
                              "there is no vertex %" PRId64 " to pin%s; they go from 0 to %" PRId64, given,
                              body == r->body ? "" : " to", count - 1);
    }
    *vertex = (uint32_t)(given < 0 ? given + count : given);
    return CZ_OK;
}

/* Each has a point, so that a world that runs by itself holds it there even if a tick passes first. */
static cz_status hold(reading *r, uint32_t vertex)
{
    cz_error *error = r->source.error;
    const cz_file_pin *pin = r->source.part;
    cz_pose own = pose_of(r->scene, r->body);
    cz_pose anchor = pose_of(r->scene, r->anchor);
    cz_pose world = pose_of(r->scene, CZ_NONE);
    cz_scene_pin made = {r->body, vertex, r->anchor, r->anchor_vertex, {0}};
    cz_vec3_store(made.point,
                  cz_pose_carry(&anchor, &world, cz_pose_carry(&world, &own, vertex_of(r, vertex))));
    CZ_TRY(cz_source_numbers(r->source, "position", pin->position, pin->n_position, 3, made.point));
    if (r->anchor_vertex != CZ_NO_FEATURE) {
        CZ_TRY(find_vertex(r, r->anchor, "body_vertex", r->anchor_vertex++, &made.anchor_vertex));
    }
    if (r->scene->pins.count == CZ_MAX_BODIES) {
        return cz_source_fail(r->source, NULL, "a scene may have %d pins", CZ_MAX_BODIES);
    }
    CZ_NEED(cz_array_push(&r->scene->pins, made));
    return CZ_OK;
}

static cz_status hold_run(reading *r)
{
    const cz_file_pin *pin = r->source.part;
    uint32_t first = 0;
    CZ_TRY(find_vertex(r, r->body, "vertex", pin->has_vertex ? pin->vertex : pin->as_number, &first));
    CZ_TRY(cz_source_range(r->source, "count", pin->count, 1, CZ_MAX_THIN_VERTICES));
    size_t left = cz_scene_shape_of(r->scene, r->body)->vertex_count - first;
    if ((size_t)pin->count > left) {
        return cz_source_fail(r->source, "count",
                              "\"count\" goes upwards, and from vertex %u on there is room for %zu", first,
                              left);
    }
    for (uint32_t vertex = first; vertex < first + (uint32_t)pin->count; vertex++) {
        CZ_TRY(hold(r, vertex));
    }
    return CZ_OK;
}

static cz_status hold_nearest(reading *r)
{
    const cz_file_pin *pin = r->source.part;
    double place[3] = {0};
    CZ_TRY(CZ_SOURCE_VECTOR(r->source, pin, near, place));
    uint32_t nearest = 0;
    double least = INFINITY;
    for (uint32_t vertex = 0; vertex < cz_scene_shape_of(r->scene, r->body)->vertex_count; vertex++) {
        double distance = cz_length(cz_sub(vertex_of(r, vertex), cz_vec3_load(place)));
        nearest = distance < least ? vertex : nearest;
        least = fmin(least, distance);
    }
    return hold(r, nearest);
}

static bool is_between(double value, double a, double b)
{
    return value >= fmin(a, b) && value <= fmax(a, b);
}

static cz_status hold_region(reading *r)
{
    const cz_file_pin *pin = r->source.part;
    if (pin->n_region != 2 || pin->region[0]->n_as_list != 3 || pin->region[1]->n_as_list != 3) {
        return cz_source_fail(r->source, "region",
                              "expected \"region\" to be two opposite corners, as [[x, y, z], [x, y, z]]");
    }
    const double *a = pin->region[0]->as_list;
    const double *b = pin->region[1]->as_list;
    size_t before = r->scene->pins.count;
    for (uint32_t vertex = 0; vertex < cz_scene_shape_of(r->scene, r->body)->vertex_count; vertex++) {
        cz_vec3 at = vertex_of(r, vertex);
        CZ_TRY(is_between(at.x, a[0], b[0]) && is_between(at.y, a[1], b[1]) && is_between(at.z, a[2], b[2])
                   ? hold(r, vertex)
                   : CZ_OK);
    }
    if (r->scene->pins.count == before) {
        return cz_source_fail(r->source, "region",
                              "there is no vertex to pin in this region, which is in the shape's frame");
    }
    return CZ_OK;
}

static cz_status read_anchor(reading *r)
{
    const cz_file_pin *pin = r->source.part;
    r->anchor = r->anchor_vertex = CZ_NONE;
    CZ_TRY(pin->body ? cz_scene_find_body(r->scene, pin->body->as_text, pin->body->as_number, r->source,
                                          "body", &r->anchor)
                     : CZ_OK);
    if (r->anchor == r->body) {
        return cz_source_fail(r->source, "body", "a body cannot be pinned to itself");
    }
    bool sewn = r->anchor != CZ_NONE && cz_scene_shape_of(r->scene, r->anchor)->fabric;
    if (sewn != pin->has_body_vertex || (sewn && pin->n_position)) {
        return cz_source_fail(
            r->source, "body",
            "a pin to a cable or a cloth, and no other, has a \"body_vertex\" in place of a \"position\"");
    }
    return sewn ? find_vertex(r, r->anchor, "body_vertex", pin->body_vertex, &r->anchor_vertex) : CZ_OK;
}

static cz_status read_pin(reading *r)
{
    const cz_file_pin *pin = r->source.part;
    bool numbered = pin->has_as_number || pin->has_vertex;
    if (numbered + (pin->n_near > 0) + (pin->n_region > 0) != 1 || (pin->has_count && !numbered)) {
        return cz_source_fail(r->source, NULL,
                              "a pin needs one of \"vertex\", with any \"count\"; \"near\"; and \"region\"");
    }
    if (pin->n_position && (pin->n_region || pin->count > 1)) {
        return cz_source_fail(r->source, "position", "\"position\" is for a pin of one vertex");
    }
    CZ_TRY(read_anchor(r));
    return numbered ? hold_run(r) : pin->n_near ? hold_nearest(r) : hold_region(r);
}

cz_status cz_scene_read_pins(cz_scene *scene, cz_error *error)
{
    for (uint32_t body = 0; body < scene->bodies.count; body++) {
        const cz_file_body *entry = scene->origins.items[body].entry;
        bool has_fabric = entry && cz_scene_shape_of(scene, body)->fabric;
        if (!entry || (entry->n_pins == 0 && !has_fabric)) {
            continue;
        }
        if (!has_fabric) {
            return cz_source_fail(((cz_source){scene->file, entry, error}), "pins",
                                  "only a cable or a cloth has \"pins\"");
        }
        bool first_copy = body == 0 || scene->origins.items[body - 1].entry != entry;
        CZ_NEED(!first_copy || entry->has_motion || entry->inside ||
                cz_scene_warn(scene,
                              "%s:%" PRIu64
                              ": the body is kinematic, so it stays stiff; it bends with \"motion: dynamic\"",
                              scene->file, cz_text_line_of(entry, NULL)));
        for (size_t i = 0; i < entry->n_pins; i++) {
            CZ_TRY(read_pin(&(reading){scene, {scene->file, entry->pins[i], error}, .body = body}));
        }
    }
    return CZ_OK;
}

cz_status cz_scene_add_pins(const cz_scene *scene, cz_world *world, const cz_id *ids, cz_error *error)
{
    size_t count = scene->pins.count;
    if (count == 0) {
        return CZ_OK;
    }
    cz_arena arena = {0};
    cz_id *bodies = cz_arena_take(&arena, count, sizeof *bodies);
    cz_id *anchors = cz_arena_take(&arena, count, sizeof *anchors);
    uint32_t *vertices = cz_arena_take(&arena, count, sizeof *vertices);
    uint32_t *anchor_vertices = cz_arena_take(&arena, count, sizeof *anchor_vertices);
    double *points = cz_arena_take(&arena, count, sizeof(double[3]));
    bool room = bodies && anchors && vertices && anchor_vertices && points;
    for (size_t i = 0; room && i < count; i++) {
        const cz_scene_pin *pin = &scene->pins.items[i];
        bodies[i] = ids[pin->body];
        anchors[i] = pin->anchor == CZ_NONE ? 0 : ids[pin->anchor];
        vertices[i] = pin->vertex;
        anchor_vertices[i] = pin->anchor_vertex;
        memcpy(points + 3 * i, pin->point, sizeof pin->point);
    }
    cz_pin_def def = {sizeof def, count, bodies, vertices, anchors, points, anchor_vertices, false};
    cz_status status = room ? cz_bodies_pin(world, &def, error) : cz_fail_memory(error);
    cz_arena_free(&arena);
    return status;
}
