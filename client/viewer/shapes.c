#include "client/viewer/shapes.h"

#include <math.h>

#include "client/viewer/packet.h"
#include "server/base/bezier.h"

enum {
    /* Past these a browser takes many seconds, so the page gets the shape's bounding box. */
    MOST_TRIANGLES = 2 * 1000 * 1000,
    MOST_HULL_VERTICES = 50 * 1000,
    MOST_CELLS = 300 * 1000,
    /* The page forgets all its shapes once it has so many more than it has bodies. */
    SPARE_SHAPES = 4096
};

static bool is_too_large(const cz_shape_def *def)
{
    return def->triangle_count > MOST_TRIANGLES || (def->cells && def->cells->count > MOST_CELLS) ||
           2 * def->rows * def->columns > MOST_TRIANGLES ||
           (def->type == CZ_SHAPE_CONVEX && def->vertex_count > MOST_HULL_VERTICES);
}

static json_t *write_bounds(const cz_shape_def *def)
{
    double low[3] = {INFINITY, INFINITY, INFINITY};
    double high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < 3 * def->vertex_count; i++) {
        low[i % 3] = fmin(low[i % 3], def->vertices[i]);
        high[i % 3] = fmax(high[i % 3], def->vertices[i]);
    }
    for (size_t i = 0; i < def->rows * def->columns; i++) {
        low[2] = fmin(low[2], def->heights[i]);
        high[2] = fmax(high[2], def->heights[i]);
    }
    for (size_t axis = 0; def->type == CZ_SHAPE_HEIGHTFIELD && axis < 2; axis++) {
        high[axis] = def->size[axis] / 2;
        low[axis] = -high[axis];
    }
    return json_pack("{s:s, s:o, s:o}", "type", "bounds", "low", cz_json_numbers(low, 3), "high",
                     cz_json_numbers(high, 3));
}

static void add_indices(cz_packet *packet, json_t *shape, const char *name, const uint32_t *indices,
                        size_t count)
{
    uint32_t *column = cz_packet_add(packet, shape, name, CZ_COLUMN_U32, count);
    for (size_t i = 0; column && i < count; i++) {
        column[i] = indices[i];
    }
}

static void add_cells(cz_packet *packet, json_t *shape, const cz_cells_def *cells)
{
    size_t corners = 0;
    for (size_t i = 0; i < cells->count; i++) {
        corners += cells->kinds[i];
    }
    add_indices(packet, shape, "kinds", cells->kinds, cells->count);
    add_indices(packet, shape, "corners", cells->corners, corners);
    add_indices(packet, shape, "obstacles", cells->obstacles, cells->obstacle_count);
}

static json_t *write_simple(cz_packet *packet, const cz_shape_def *def)
{
    static const char *const names[] = {"removed",   "sphere", "box",    "capsule", "cylinder", "cone",
                                        "ellipsoid", "plane",  "convex", "mesh",    "compound", "heightfield",
                                        "cable",     "cloth",  "cloud",  "patches", "cavity"};
    if (is_too_large(def)) {
        return write_bounds(def);
    }
    json_t *shape = json_pack("{s:s, s:f, s:f, s:o, s:o, s:I, s:f}", "type", names[def->type], "radius",
                              def->radius, "length", def->length, "size", cz_json_numbers(def->size, 3),
                              "radii", cz_json_numbers(def->radii, 3), "columns", (json_int_t)def->columns,
                              "thickness", def->thickness);
    if (def->vertex_count) {
        cz_packet_add_floats(packet, shape, "vertices", def->vertices, 3 * def->vertex_count);
    }
    if (def->rows) {
        cz_packet_add_floats(packet, shape, "heights", def->heights, def->rows * def->columns);
    }
    if (def->triangle_count) {
        add_indices(packet, shape, "triangles", def->triangles, 3 * def->triangle_count);
    }
    if (def->cells) {
        add_cells(packet, shape, def->cells);
    }
    return shape;
}

/* As the triangles that their contacts have. NULL when memory has run out. */
static json_t *write_patches(cz_packet *packet, const cz_shape_def *def)
{
    cz_bezier bezier = {def->vertices,
                        def->weights,
                        def->vertex_count / cz_bezier_points_a_patch(def->degrees),
                        {def->degrees[0], def->degrees[1]}};
    cz_arena arena = {0};
    cz_shape_def mesh;
    json_t *shape = cz_bezier_to_mesh(&bezier, cz_bezier_choose_divisions(&bezier), &arena, &mesh)
                        ? write_simple(packet, &mesh)
                        : NULL;
    cz_arena_free(&arena);
    return shape;
}

static json_t *write_shape(cz_packet *packet, const cz_shape_def *def)
{
    if (def->type != CZ_SHAPE_COMPOUND) {
        return (def->type == CZ_SHAPE_PATCHES ? write_patches : write_simple)(packet, def);
    }
    json_t *parts = json_array();
    for (size_t i = 0; i < def->part_count; i++) {
        cz_pose pose = def->part_poses ? def->part_poses[i] : (cz_pose){.orientation[3] = 1};
        json_t *part =
            json_pack("{s:o, s:o, s:o}", "shape", write_simple(packet, &def->parts[i]), "position",
                      cz_json_numbers(pose.position, 3), "orientation", cz_json_numbers(pose.orientation, 4));
        packet->failed |= json_array_append_new(parts, part) != 0;
    }
    return json_pack("{s:s, s:o}", "type", "compound", "parts", parts);
}

static cz_status send_new(cz_world *world, const cz_words *ids, bool afresh, cz_websocket *socket,
                          cz_error *error)
{
    cz_shapes *shapes = NULL;
    CZ_TRY(cz_shapes_read(world, ids->items, ids->count, &shapes, error));
    cz_packet packet = {0};
    json_t *list = json_array();
    for (size_t i = 0; i < ids->count; i++) {
        const cz_shape_def *def = cz_shapes_def(shapes, i);
        def = def ? def : &(const cz_shape_def){0};
        json_t *entry = json_pack("[I, o]", (json_int_t)ids->items[i], write_shape(&packet, def));
        packet.failed |= json_array_append_new(list, entry) != 0;
    }
    cz_shapes_free(shapes);
    return cz_packet_send(&packet,
                          json_pack("{s:s, s:b, s:o}", "type", "shapes", "afresh", afresh, "shapes", list),
                          socket, error);
}

cz_status cz_shapes_send(cz_id_map *sent, cz_world *world, const cz_words *ids, cz_websocket *socket,
                         cz_error *error)
{
    bool afresh = sent->count == 0 || sent->count > 2 * ids->count + SPARE_SHAPES;
    if (afresh) {
        cz_id_map_free(sent);
    }
    cz_words lacking = {0};
    bool listed = true;
    for (size_t i = 0; listed && i < ids->count; i++) {
        listed = cz_id_map_get(sent, ids->items[i]) != CZ_NONE ||
                 (cz_array_push(&lacking, ids->items[i]) && cz_id_map_put(sent, ids->items[i], 0));
    }
    cz_status status = !listed         ? cz_fail_memory(error)
                       : lacking.count ? send_new(world, &lacking, afresh, socket, error)
                                       : CZ_OK;
    cz_array_free(&lacking);
    if (status != CZ_OK) {
        cz_id_map_free(sent);
    }
    return status;
}
