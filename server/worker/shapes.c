#include "server/worker/shapes.h"

#include <inttypes.h>

#include "proto/shape.h"
#include "server/collision/mesh/mesh.h"

enum {
    QUICK_WEIGHT = 2048,
    MOST_OCTREE_TRIANGLES = 100 * 1000
};

typedef struct built_shapes {
    cz_product product;
    size_t count;
    cz_geometry *geometries[];
} built_shapes;

static void destroy(cz_product *product)
{
    built_shapes *built = (built_shapes *)product;
    for (size_t i = 0; i < built->count; i++) {
        cz_geometry_free(built->geometries[i]);
    }
    cz_free(built);
}

cz_geometry *cz_shape_build(const cz_pb_shape *shape)
{
    cz_arena arena = {0};
    cz_shape_def def;
    cz_geometry *geometry = NULL;
    if (cz_shape_to_def(&arena, shape, &def)) {
        cz_geometry_build(&def, &geometry, NULL);
    }
    cz_arena_free(&arena);
    return geometry;
}

static cz_product *build(const cz_message *note)
{
    const cz_pb_new_shapes *shapes = note->note->shapes;
    built_shapes *built = cz_allocate(1, sizeof *built + shapes->n_shapes * sizeof(cz_geometry *));
    if (!built) {
        return NULL;
    }
    built->product.destroy = destroy;
    for (; built->count < shapes->n_shapes; built->count++) {
        built->geometries[built->count] = cz_shape_build(shapes->shapes[built->count]);
        if (!built->geometries[built->count]) {
            destroy(&built->product);
            return NULL;
        }
    }
    return &built->product;
}

/* In vertices, triangles and cells, each of which takes a microsecond or two. */
static size_t weight_of(const cz_pb_shape *shape)
{
    return 1 + shape->n_parts + (shape->cells ? shape->cells->n_kinds : 0) + cz_shape_vertex_count(shape) +
           cz_shape_triangle_count(shape);
}

/* A query's shapes are built one at a time. */
bool cz_shapes_are_slow(const cz_pb_note *note)
{
    size_t weight = 0;
    for (size_t i = 0; note->body_case == CZ_NOTE(SHAPES) && i < note->shapes->n_shapes; i++) {
        weight += weight_of(note->shapes->shapes[i]);
    }
    for (size_t i = 0; note->body_case == CZ_NOTE(QUERY) && i < note->query->n_shapes; i++) {
        weight = CZ_MAX(weight, weight_of(note->query->shapes[i]));
    }
    return weight > QUICK_WEIGHT;
}

void cz_shapes_build(cz_message *note)
{
    cz_message_product(note, build);
}

cz_status cz_shape_table_add(cz_shape_table *shapes, cz_message *note, cz_error *error)
{
    const built_shapes *built = (built_shapes *)cz_message_product(note, build);
    CZ_NEED(built && cz_array_reserve(&shapes->entries, shapes->entries.count + built->count));
    for (size_t i = 0; i < built->count; i++) {
        cz_id id = note->note->shapes->ids[i];
        CZ_NEED(cz_id_map_put(&shapes->entry_of_id, id, (uint32_t)shapes->entries.count));
        shapes->has_had_concave |= !cz_geometry_is_convex(built->geometries[i]);
        shapes->entries.items[shapes->entries.count++] =
            (cz_shape_entry){id, built->geometries[i], cz_message_retain(note), NULL};
    }
    return CZ_OK;
}

cz_status cz_shape_table_get(const cz_shape_table *shapes, cz_id id, const cz_geometry **geometry,
                             cz_error *error)
{
    uint32_t index = cz_id_map_get(&shapes->entry_of_id, id);
    if (index == CZ_NONE) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "shape %" PRIu64 " was never sent", id);
    }
    *geometry = shapes->entries.items[index].geometry;
    return CZ_OK;
}

static void free_octree(cz_shape_entry *entry)
{
    if (entry->octree) {
        cz_octree_free(entry->octree);
        cz_free(entry->octree);
        entry->octree = NULL;
    }
}

bool cz_shape_table_get_octree(cz_shape_table *shapes, cz_id id, const cz_octree **octree)
{
    cz_shape_entry *entry = &shapes->entries.items[cz_id_map_get(&shapes->entry_of_id, id)];
    const cz_mesh *mesh = cz_geometry_mesh(entry->geometry);
    bool wanted = !entry->octree && mesh->triangles && mesh->triangle_count <= MOST_OCTREE_TRIANGLES;
    if (wanted && !((entry->octree = cz_allocate(1, sizeof *entry->octree)) &&
                    cz_octree_build(entry->octree, mesh->vertices, mesh->triangles->corners,
                                    mesh->triangle_count, cz_octree_depth_for(mesh->triangle_count)))) {
        free_octree(entry);
        return false;
    }
    *octree = entry->octree;
    return true;
}

void cz_shape_table_remove(cz_shape_table *shapes, cz_id id)
{
    uint32_t index = cz_id_map_get(&shapes->entry_of_id, id);
    if (index == CZ_NONE) {
        return;
    }
    free_octree(&shapes->entries.items[index]);
    cz_message_release(shapes->entries.items[index].note);
    cz_id_map_remove(&shapes->entry_of_id, id);
    cz_array_remove(&shapes->entries, index);
    if (index < shapes->entries.count) {
        cz_id_map_put(&shapes->entry_of_id, shapes->entries.items[index].id, index);
    }
}

void cz_shape_table_free(cz_shape_table *shapes)
{
    for (size_t i = 0; i < shapes->entries.count; i++) {
        free_octree(&shapes->entries.items[i]);
        cz_message_release(shapes->entries.items[i].note);
    }
    cz_array_free(&shapes->entries);
    cz_id_map_free(&shapes->entry_of_id);
}
