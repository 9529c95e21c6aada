#include "server/collision/convex/hull.h"

#include "server/collision/convex/outline.h"

/* Up to this many vertices the diameter comes from every pair of them. */
#define EXACT_DIAMETER_LIMIT 2048

/* Directions along each side of a cube's face: any direction is within 0.14 rad of one, whose cosine is 0.99.
 */
#define DIAMETER_STEPS 11

/* As a share of the diameter: far more than the planes can lie outside the hull, where facets were merged. */
#define PLANE_DOUBT 1e-4

static bool build_blocks(cz_hull *hull)
{
    if (hull->vertex_count > CZ_HULL_BOUNDS_SCAN_LIMIT) {
        return true;
    }
    hull->block_count = (hull->vertex_count + CZ_LANES - 1) / CZ_LANES;
    hull->blocks = cz_allocate(hull->block_count, sizeof *hull->blocks);
    for (uint32_t i = 0; hull->blocks && i < hull->block_count * CZ_LANES; i++) {
        uint32_t index = CZ_MIN(i, hull->vertex_count - 1);
        cz_hull_block *block = &hull->blocks[i / CZ_LANES];
        block->points.x[i % CZ_LANES] = hull->vertices[index].x;
        block->points.y[i % CZ_LANES] = hull->vertices[index].y;
        block->points.z[i % CZ_LANES] = hull->vertices[index].z;
        block->indices[i % CZ_LANES] = index;
    }
    return hull->blocks != NULL;
}

static bool build_planes(cz_hull *hull, const cz_vec3 *normals, uint32_t count)
{
    if (count == 0) {
        return true;
    }
    hull->plane_block_count = (count + CZ_LANES - 1) / CZ_LANES;
    hull->planes = cz_allocate(hull->plane_block_count, sizeof *hull->planes);
    for (uint32_t i = 0; hull->planes && i < hull->plane_block_count * CZ_LANES; i++) {
        cz_vec3 normal = normals[CZ_MIN(i, count - 1)];
        double offset = -INFINITY;
        for (uint32_t vertex = 0; vertex < hull->vertex_count; vertex++) {
            offset = cz_greater(cz_dot(normal, hull->vertices[vertex]), offset);
        }
        cz_plane_block *block = &hull->planes[i / CZ_LANES];
        block->normals.x[i % CZ_LANES] = normal.x;
        block->normals.y[i % CZ_LANES] = normal.y;
        block->normals.z[i % CZ_LANES] = normal.z;
        block->offsets[i % CZ_LANES] = offset;
    }
    return hull->planes != NULL;
}

/* Groups the links by key, keeping their order. */
static bool build_lists(cz_index_lists *lists, const cz_links *links, size_t key_count)
{
    lists->starts = cz_allocate(key_count + 2, sizeof *lists->starts);
    lists->items = cz_allocate(links->count, sizeof *lists->items);
    if (!lists->starts || !lists->items) {
        return false;
    }
    for (size_t i = 0; i < links->count; i++) {
        lists->starts[links->items[i].key + 2]++;
    }
    for (size_t key = 0; key < key_count; key++) {
        lists->starts[key + 2] += lists->starts[key + 1];
    }
    for (size_t i = 0; i < links->count; i++) {
        lists->items[lists->starts[links->items[i].key + 1]++] = links->items[i].item;
    }
    return true;
}

/* Keeps the points that have an edge, and renumbers the outline to match. */
static bool keep_vertices(cz_hull *hull, cz_outline *outline, const cz_vec3 *points, size_t count)
{
    uint32_t *numbers = cz_allocate(count, sizeof *numbers); /* from 1 */
    if (!numbers) {
        return false;
    }
    for (size_t i = 0; i < outline->edges.count; i++) {
        uint32_t *number = &numbers[outline->edges.items[i].key];
        *number = *number ? *number : ++hull->vertex_count;
    }
    hull->vertices = cz_allocate(hull->vertex_count, sizeof *hull->vertices);
    for (size_t i = 0; hull->vertices && i < count; i++) {
        if (numbers[i]) {
            hull->vertices[numbers[i] - 1] = points[i];
        }
    }
    for (size_t i = 0; i < outline->edges.count; i++) {
        cz_link *edge = &outline->edges.items[i];
        *edge = (cz_link){numbers[edge->key] - 1, numbers[edge->item] - 1};
    }
    for (size_t i = 0; i < outline->face_corners.count; i++) {
        outline->face_corners.items[i].item = numbers[outline->face_corners.items[i].item] - 1;
    }
    for (size_t i = 0; i < outline->point_faces.count; i++) {
        outline->point_faces.items[i].key = numbers[outline->point_faces.items[i].key] - 1;
    }
    cz_free(numbers);
    return hull->vertices != NULL;
}

static bool build_from_outline(cz_hull *hull, cz_outline *outline, const cz_vec3 *points, size_t count)
{
    size_t face_count = outline->faces.count;
    hull->plateau = outline->error;
    hull->bulk = outline->bulk;
    hull->faces = outline->faces.items;
    outline->faces.items = NULL;
    return keep_vertices(hull, outline, points, count) && build_blocks(hull) &&
           build_planes(hull, outline->facet_normals.items, (uint32_t)outline->facet_normals.count) &&
           build_lists(&hull->neighbours, &outline->edges, hull->vertex_count) &&
           build_lists(&hull->face_corners, &outline->face_corners, face_count) &&
           build_lists(&hull->vertex_faces, &outline->point_faces, hull->vertex_count) &&
           (hull->vertex_count <= CZ_HULL_SCAN_LIMIT || cz_hull_build_map(hull));
}

static double sampled_diameter(const cz_hull *hull)
{
    double diameter = 0;
    for (int i = 0; i < 3 * DIAMETER_STEPS * DIAMETER_STEPS; i++) {
        int axis = i % 3;
        int row = i / 3 % DIAMETER_STEPS;
        int column = i / 3 / DIAMETER_STEPS;
        double along[3];
        along[axis] = 1;
        along[(axis + 1) % 3] = (2.0 * row + 1) / DIAMETER_STEPS - 1;
        along[(axis + 2) % 3] = (2.0 * column + 1) / DIAMETER_STEPS - 1;
        cz_vec3 high = hull->vertices[cz_hull_support(hull, cz_vec3_load(along))];
        cz_vec3 low = hull->vertices[cz_hull_support(hull, cz_neg(cz_vec3_load(along)))];
        diameter = cz_greater(cz_length(cz_sub(high, low)), diameter);
    }
    return diameter;
}

static double find_diameter(const cz_hull *hull)
{
    if (hull->vertex_count > EXACT_DIAMETER_LIMIT) {
        return sampled_diameter(hull);
    }
    double squared = 0;
    for (uint32_t i = 0; i < hull->vertex_count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            cz_vec3 between = cz_sub(hull->vertices[i], hull->vertices[j]);
            squared = cz_greater(cz_dot(between, between), squared);
        }
    }
    return sqrt(squared);
}

static bool build_rough_vertices(cz_hull *hull)
{
    if (hull->vertex_count > CZ_HULL_ROUGH_LIMIT) {
        return true;
    }
    while (hull->rough_mask + 1 < hull->vertex_count) {
        hull->rough_mask = 2 * hull->rough_mask + 1;
    }
    double unit = 1 / cz_greater(hull->diameter, CZ_NO_LENGTH);
    hull->rough_vertices = cz_allocate(hull->rough_mask + 1, sizeof *hull->rough_vertices);
    for (uint32_t i = 0; hull->rough_vertices && i <= hull->rough_mask; i++) {
        cz_vec3 vertex = cz_scale(hull->vertices[CZ_MIN(i, hull->vertex_count - 1)], unit);
        hull->rough_vertices[i][0] = (float)vertex.x;
        hull->rough_vertices[i][1] = (float)vertex.y;
        hull->rough_vertices[i][2] = (float)vertex.z;
    }
    return hull->rough_vertices != NULL;
}

bool cz_hull_build(cz_hull *hull, const cz_vec3 *points, size_t count)
{
    cz_outline outline = {0};
    bool ok = cz_outline_find(&outline, points, count) && build_from_outline(hull, &outline, points, count);
    cz_outline_free(&outline);
    hull->diameter = ok ? find_diameter(hull) : 0;
    return ok && build_rough_vertices(hull);
}

static void free_lists(cz_index_lists *lists)
{
    cz_free(lists->starts);
    cz_free(lists->items);
}

void cz_hull_free(cz_hull *hull)
{
    cz_free(hull->vertices);
    cz_free(hull->blocks);
    cz_free(hull->rough_vertices);
    cz_free(hull->map);
    cz_free(hull->planes);
    cz_free(hull->faces);
    free_lists(&hull->neighbours);
    free_lists(&hull->face_corners);
    free_lists(&hull->vertex_faces);
}

double cz_hull_inner_ball(const cz_hull *hull, cz_vec3 *centre)
{
    *centre = (cz_vec3){0, 0, 0};
    for (uint32_t i = 0; i < hull->vertex_count; i++) {
        *centre = cz_add_scaled(*centre, hull->vertices[i], 1.0 / hull->vertex_count);
    }
    if (!hull->planes) {
        return 0;
    }
    double radius = INFINITY;
    for (uint32_t i = 0; i < hull->plane_block_count; i++) {
        const cz_plane_block *block = &hull->planes[i];
        cz_lanes distances = block->offsets - cz_lanes3_dot(block->normals, cz_lanes3_all(*centre));
        radius = cz_lesser(cz_lanes_least(distances), radius);
    }
    return cz_greater(radius - PLANE_DOUBT * hull->diameter, 0);
}
