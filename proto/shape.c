#include "proto/shape.h"

#include <math.h>
#include <string.h>

#include "proto/cavities.h"
#include "proto/limits.h"
#include "server/base/bezier.h"
#include "server/base/def.h"
#include "server/base/pose.h"
#include "server/base/vec3.h"
#include "server/base/volume.h"

/* A count that is too large stays so, for the validator to refuse. */
static size_t count_values(const void *values, size_t rows, size_t width)
{
    return values && width ? width * CZ_MIN(rows, SIZE_MAX / width) : 0;
}

static void view_vertices(const cz_shape_def *def, cz_pb_shape *shape)
{
    shape->n_vertices = count_values(def->vertices, def->vertex_count, 3);
    shape->vertices = (double *)def->vertices;
}

static void view_mesh(const cz_shape_def *def, cz_pb_shape *shape)
{
    shape->n_triangles = count_values(def->triangles, def->triangle_count, 3);
    shape->triangles = (uint32_t *)def->triangles;
    shape->has_thickness = def->thickness != 0;
    shape->thickness = def->thickness;
    shape->has_self_collision = shape->self_collision = def->self_collision;
    shape->has_accelerator = def->accelerator != CZ_ACCELERATOR_TREE;
    shape->accelerator = (Collizone__V1__Shape__Accelerator)def->accelerator;
}

static void view_patches(const cz_shape_def *def, cz_pb_shape *shape)
{
    static const uint32_t cubic[2] = {3, 3};
    shape->n_degrees = 2;
    shape->degrees = (uint32_t *)(def->degrees[0] || def->degrees[1] ? def->degrees : cubic);
    shape->n_weights = count_values(def->weights, def->vertex_count, 1);
    shape->weights = (double *)def->weights;
}

static cz_pb_shape view_without_parts(const cz_shape_def *def)
{
    cz_pb_shape shape = COLLIZONE__V1__SHAPE__INIT;
    CZ_SET(&shape, type, (Collizone__V1__Shape__Type)def->type);
    switch (def->type) {
    case CZ_SHAPE_CAPSULE:
    case CZ_SHAPE_CYLINDER:
    case CZ_SHAPE_CONE:
        CZ_SET(&shape, length, def->length);
        CZ_SET(&shape, radius, def->radius);
        break;
    case CZ_SHAPE_SPHERE:
        CZ_SET(&shape, radius, def->radius);
        break;
    case CZ_SHAPE_BOX:
        shape.n_size = 3;
        shape.size = (double *)def->size;
        break;
    case CZ_SHAPE_ELLIPSOID:
        shape.n_radii = 3;
        shape.radii = (double *)def->radii;
        break;
    case CZ_SHAPE_CABLE:
        CZ_SET(&shape, radius, def->radius);
        view_vertices(def, &shape);
        break;
    case CZ_SHAPE_PATCHES:
        view_patches(def, &shape);
        __attribute__((fallthrough));
    case CZ_SHAPE_CLOUD:
        shape.has_thickness = def->thickness != 0;
        shape.thickness = def->thickness;
        view_vertices(def, &shape);
        break;
    case CZ_SHAPE_CLOTH:
    case CZ_SHAPE_MESH:
        view_mesh(def, &shape);
        __attribute__((fallthrough));
    case CZ_SHAPE_CONVEX:
    case CZ_SHAPE_CAVITY:
        view_vertices(def, &shape);
        break;
    case CZ_SHAPE_HEIGHTFIELD:
        shape.n_size = 2;
        shape.size = (double *)def->size;
        shape.n_heights = count_values(def->heights, def->rows, def->columns);
        shape.heights = (double *)def->heights;
        CZ_SET(&shape, columns, (uint32_t)CZ_MIN(def->columns, UINT32_MAX));
        break;
    default:
        break;
    }
    return shape;
}

/* `own` outlasts the part, which points into it. */
static cz_status view_part(const cz_shape_def *whole, size_t index, cz_shape_def *own, cz_pb_part *part,
                           cz_error *error)
{
    *own = (cz_shape_def){.struct_size = sizeof *own};
    CZ_TRY(cz_def_read(own, whole->parts, index, whole->parts->struct_size, error));
    cz_pb_shape shape = view_without_parts(own);
    *part = (cz_pb_part){.base = PROTOBUF_C_MESSAGE_INIT(cz_pb_part_type),
                         .has_type = true,
                         .type = shape.type,
                         .has_radius = shape.has_radius,
                         .radius = shape.radius,
                         .has_length = shape.has_length,
                         .length = shape.length,
                         .n_size = shape.n_size,
                         .size = shape.size,
                         .n_radii = shape.n_radii,
                         .radii = shape.radii,
                         .n_vertices = shape.n_vertices,
                         .vertices = shape.vertices};
    if (whole->part_poses) {
        part->n_position = 3;
        part->position = (double *)whole->part_poses[index].position;
        part->n_orientation = 4;
        part->orientation = (double *)whole->part_poses[index].orientation;
    }
    return CZ_OK;
}

cz_fabric_def cz_fabric_to_def(const cz_pb_fabric *fabric)
{
    static const cz_pb_fabric usual = COLLIZONE__V1__FABRIC__INIT;
    fabric = fabric ? fabric : &usual;
    return (cz_fabric_def){.struct_size = sizeof(cz_fabric_def),
                           .stretching = fabric->stretching,
                           .bending = fabric->bending,
                           .damping = fabric->damping,
                           .drag = fabric->drag,
                           .max_strain = fabric->max_strain,
                           .self_collision = fabric->self_collision,
                           .detector = (cz_detector)fabric->detector,
                           .response = (cz_response)fabric->response,
                           .seed = fabric->seed};
}

static cz_status view_fabric(cz_arena *arena, const cz_fabric_def *given, cz_pb_shape *view, cz_error *error)
{
    cz_fabric_def def = cz_fabric_to_def(NULL);
    CZ_TRY(cz_def_read(&def, given, 0, 0, error));
    cz_pb_fabric *fabric = view->fabric = cz_arena_take(arena, 1, sizeof *fabric);
    CZ_NEED(fabric);
    *fabric = (cz_pb_fabric)COLLIZONE__V1__FABRIC__INIT;
    CZ_SET(fabric, stretching, def.stretching);
    CZ_SET(fabric, bending, def.bending);
    CZ_SET(fabric, damping, def.damping);
    CZ_SET(fabric, drag, def.drag);
    CZ_SET(fabric, max_strain, def.max_strain);
    CZ_SET(fabric, self_collision, def.self_collision);
    CZ_SET(fabric, detector, (Collizone__V1__Fabric__Detector)def.detector);
    CZ_SET(fabric, response, (Collizone__V1__Fabric__Response)def.response);
    CZ_SET(fabric, seed, def.seed);
    return CZ_OK;
}

static cz_status view_cells(cz_arena *arena, const cz_cells_def *given, cz_pb_shape *view, cz_error *error)
{
    cz_cells_def def = {.struct_size = sizeof def};
    CZ_TRY(cz_def_read(&def, given, 0, 0, error));
    cz_pb_cells *cells = view->cells = cz_arena_take(arena, 1, sizeof *cells);
    CZ_NEED(cells);
    *cells = (cz_pb_cells)COLLIZONE__V1__CELLS__INIT;
    cells->n_kinds = count_values(def.kinds, def.count, 1);
    cells->kinds = (uint32_t *)def.kinds;
    for (size_t i = 0; def.corners && cells->n_kinds <= CZ_MAX_CELLS && i < cells->n_kinds; i++) {
        cells->n_corners += def.kinds[i];
    }
    cells->corners = (uint32_t *)def.corners;
    cells->n_obstacles = count_values(def.obstacles, def.obstacle_count, 1);
    cells->obstacles = (uint32_t *)def.obstacles;
    return CZ_OK;
}

cz_status cz_shape_view(cz_arena *arena, const cz_shape_def *def, cz_pb_shape *view, cz_error *error)
{
    *view = view_without_parts(def);
    CZ_TRY(cz_shape_is_cavity(view) && def->cells ? view_cells(arena, def->cells, view, error) : CZ_OK);
    CZ_TRY(def->fabric && cz_shape_is_thin(view) ? view_fabric(arena, def->fabric, view, error) : CZ_OK);
    size_t count = def->type == CZ_SHAPE_COMPOUND && def->parts ? def->part_count : 0;
    if (count == 0) {
        return CZ_OK;
    }
    CZ_TRY(cz_limit_parts(count, error));
    cz_shape_def *defs = cz_arena_take(arena, count, sizeof *defs);
    cz_pb_part *parts = cz_arena_take(arena, count, sizeof *parts);
    view->parts = cz_arena_take(arena, count, sizeof(cz_pb_part *));
    CZ_NEED(defs && parts && view->parts);
    for (size_t i = 0; i < count; i++) {
        cz_status status = view_part(def, i, &defs[i], &parts[i], error);
        if (status != CZ_OK) {
            cz_error_prefix(error, "part %zu: ", i);
            return status;
        }
        CZ_PUT(view, parts, &parts[i]);
    }
    return CZ_OK;
}

cz_pb_shape cz_shape_of_part(const cz_pb_part *part)
{
    return (cz_pb_shape){.base = PROTOBUF_C_MESSAGE_INIT(cz_pb_shape_type),
                         .has_type = part->has_type,
                         .type = part->type,
                         .has_radius = part->has_radius,
                         .radius = part->radius,
                         .has_length = part->has_length,
                         .length = part->length,
                         .n_size = part->n_size,
                         .size = part->size,
                         .n_radii = part->n_radii,
                         .radii = part->radii,
                         .n_vertices = part->n_vertices,
                         .vertices = part->vertices};
}

static cz_pose pose_of_part(const cz_pb_part *part)
{
    cz_pose pose = {.orientation[3] = 1};
    if (part->n_position) {
        memcpy(pose.position, part->position, sizeof pose.position);
    }
    if (part->n_orientation) {
        memcpy(pose.orientation, part->orientation, sizeof pose.orientation);
    }
    return pose;
}

static cz_shape_def def_without_parts(const cz_pb_shape *shape)
{
    cz_shape_def def = {.struct_size = sizeof def,
                        .type = (cz_shape_type)shape->type,
                        .radius = shape->radius,
                        .length = shape->length,
                        .vertices = shape->n_vertices ? shape->vertices : NULL,
                        .vertex_count = shape->n_vertices / 3,
                        .triangles = shape->n_triangles ? shape->triangles : NULL,
                        .triangle_count = shape->n_triangles / 3,
                        .thickness = shape->thickness,
                        .self_collision = shape->self_collision,
                        .accelerator = (cz_accelerator)shape->accelerator,
                        .heights = shape->n_heights ? shape->heights : NULL,
                        .rows = shape->columns ? shape->n_heights / shape->columns : 0,
                        .columns = shape->columns};
    if (shape->n_size) {
        memcpy(def.size, shape->size, shape->n_size * sizeof *def.size);
    }
    if (shape->n_degrees == 2) {
        memcpy(def.degrees, shape->degrees, sizeof def.degrees);
    }
    def.weights = shape->n_weights ? shape->weights : NULL;
    if (shape->n_radii) {
        memcpy(def.radii, shape->radii, sizeof def.radii);
    }
    return def;
}

bool cz_shape_to_def(cz_arena *arena, const cz_pb_shape *shape, cz_shape_def *def)
{
    *def = def_without_parts(shape);
    const cz_pb_cells *cells = shape->cells;
    if (cells) {
        cz_cells_def own = {sizeof own,
                            cells->n_kinds,
                            cells->kinds,
                            cells->corners,
                            cells->n_obstacles ? cells->obstacles : NULL,
                            cells->n_obstacles};
        return (def->cells = cz_arena_copy(arena, &own, 1, sizeof own));
    }
    if (cz_shape_is_thin(shape)) {
        cz_fabric_def fabric = cz_fabric_to_def(shape->fabric);
        def->fabric = cz_arena_copy(arena, &fabric, 1, sizeof fabric);
        return def->fabric;
    }
    if (shape->n_parts == 0) {
        return true;
    }
    cz_shape_def *parts = cz_arena_take(arena, shape->n_parts, sizeof *parts);
    cz_pose *poses = cz_arena_take(arena, shape->n_parts, sizeof *poses);
    if (!parts || !poses) {
        return false;
    }
    for (size_t i = 0; i < shape->n_parts; i++) {
        cz_pb_shape part = cz_shape_of_part(shape->parts[i]);
        parts[i] = def_without_parts(&part);
        poses[i] = pose_of_part(shape->parts[i]);
    }
    def->parts = parts;
    def->part_poses = poses;
    def->part_count = shape->n_parts;
    return true;
}

#define KEEP(message, part, field)                                                                           \
    ((part)->n_##field == 0 || CZ_COPY(message, part, field, (part)->field, (part)->n_##field))

bool cz_shape_keep(cz_message *message, cz_pb_shape *view)
{
    bool kept = KEEP(message, view, size) && KEEP(message, view, radii) && KEEP(message, view, vertices) &&
                KEEP(message, view, triangles) && KEEP(message, view, heights) &&
                KEEP(message, view, degrees) && KEEP(message, view, weights);
    cz_pb_cells *cells = view->cells;
    kept = kept && (!cells || (KEEP(message, cells, kinds) && KEEP(message, cells, corners) &&
                               KEEP(message, cells, obstacles)));
    for (size_t i = 0; kept && i < view->n_parts; i++) {
        cz_pb_part *part = view->parts[i];
        kept = KEEP(message, part, vertices) && KEEP(message, part, position) &&
               KEEP(message, part, orientation);
    }
    return kept;
}

size_t cz_shape_vertex_count(const cz_pb_shape *shape)
{
    size_t count = shape->n_vertices / 3;
    for (size_t i = 0; i < shape->n_parts; i++) {
        count += CZ_MIN(shape->parts[i]->n_vertices / 3, SIZE_MAX - count);
    }
    return count;
}

size_t cz_shape_triangle_count(const cz_pb_shape *shape)
{
    if ((cz_shape_type)shape->type == CZ_SHAPE_PATCHES && shape->n_degrees == 2) {
        size_t points = CZ_MAX(cz_bezier_points_a_patch(shape->degrees), 1);
        return cz_bezier_most_triangles(shape->n_vertices / 3 / points);
    }
    size_t rows = shape->columns ? shape->n_heights / shape->columns : 0;
    return rows ? 2 * CZ_MIN((rows - 1) * (shape->columns - 1), SIZE_MAX / 2) : shape->n_triangles / 3;
}

typedef struct span {
    double low[3], high[3];
} span;

static inline void include(span *box, int axis, double low, double high)
{
    box->low[axis] = CZ_MIN(box->low[axis], low);
    box->high[axis] = CZ_MAX(box->high[axis], high);
}

/* How far a shape without vertices reaches from its origin along a unit vector. A cone counts as its
 * cylinder. */
static double reach_along(const cz_pb_shape *shape, cz_vec3 way)
{
    double along_axis = fabs(way.z) * shape->length / 2;
    switch ((cz_shape_type)shape->type) {
    case CZ_SHAPE_BOX:
        return cz_dot((cz_vec3){fabs(way.x), fabs(way.y), fabs(way.z)}, cz_vec3_load(shape->size)) / 2;
    case CZ_SHAPE_ELLIPSOID:
        return cz_length(
            (cz_vec3){way.x * shape->radii[0], way.y * shape->radii[1], way.z * shape->radii[2]});
    case CZ_SHAPE_CYLINDER:
    case CZ_SHAPE_CONE:
        return along_axis + shape->radius * sqrt(way.x * way.x + way.y * way.y);
    default:
        return along_axis + shape->radius;
    }
}

static void include_shape(span *box, const cz_pb_shape *shape, cz_pose pose)
{
    cz_quaternion_normalize(pose.orientation);
    cz_mat3 rotation = cz_mat3_of_quaternion(pose.orientation);
    for (int axis = 0; shape->n_vertices == 0 && axis < 3; axis++) {
        double reach = reach_along(shape, rotation.row[axis]);
        include(box, axis, pose.position[axis] - reach, pose.position[axis] + reach);
    }
    for (size_t i = 0; i < shape->n_vertices; i += 3) {
        for (int axis = 0; axis < 3; axis++) {
            double at = pose.position[axis] + cz_dot(rotation.row[axis], cz_vec3_load(shape->vertices + i));
            include(box, axis, at, at);
        }
    }
}

cz_girth cz_shape_girth(const cz_pb_shape *shape)
{
    span box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (size_t i = 0; i < shape->n_parts; i++) {
        cz_pb_shape part = cz_shape_of_part(shape->parts[i]);
        include_shape(&box, &part, pose_of_part(shape->parts[i]));
    }
    for (size_t i = 0; i < shape->n_heights; i++) {
        include(&box, 2, shape->heights[i], shape->heights[i]);
    }
    if (shape->n_heights) {
        include(&box, 0, 0, shape->size[0]);
        include(&box, 1, 0, shape->size[1]);
    } else if (shape->n_parts == 0) {
        include_shape(&box, shape, (cz_pose){.orientation[3] = 1});
    }
    cz_vec3 extents = cz_sub(cz_vec3_load(box.high), cz_vec3_load(box.low));
    double thickness = (cz_shape_type)shape->type == CZ_SHAPE_CABLE ? 2 * shape->radius : shape->thickness;
    return (cz_girth){fmax(extents.x, fmax(extents.y, extents.z)) + thickness,
                      fmin(extents.x, fmin(extents.y, extents.z)) + thickness,
                      cz_add_scaled(cz_vec3_load(box.low), extents, 0.5)};
}
