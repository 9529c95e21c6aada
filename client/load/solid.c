#include "client/load/solid.h"

#include "server/base/error.h"

/* Of a solid's reach: a corner this near a plane is in it. A thousandth of the tolerance of a distance. */
#define IN_PLANE 1e-12

/* Of a hull's length: the service takes facets this near one plane for one face (docs/geometry.md). */
#define MERGED_FACETS 4e-5

static double height_over(const cz_load_face *face, cz_vec3 point)
{
    return cz_dot(face->normal, point) - face->offset;
}

static bool is_in(const cz_load_solid *solid, const cz_load_face *face, cz_vec3 point)
{
    return fabs(height_over(face, point)) <= IN_PLANE * solid->reach;
}

static bool add_face_if_outermost(cz_load_solid *solid, cz_vec3 a, cz_vec3 b, cz_vec3 c)
{
    cz_vec3 normal = cz_cross(cz_sub(b, a), cz_sub(c, a));
    double area = cz_length(normal);
    if (area <= IN_PLANE * solid->reach * solid->reach) {
        return true;
    }
    normal = cz_scale(normal, 1 / area);
    cz_load_face face = {normal, cz_dot(normal, a)};
    bool above = false;
    bool below = false;
    for (size_t i = 0; i < solid->corners.count && !(above && below); i++) {
        double height = height_over(&face, solid->corners.items[i]);
        above |= height > IN_PLANE * solid->reach;
        below |= height < -IN_PLANE * solid->reach;
    }
    if (above == below) {
        return true;
    }
    for (size_t i = 0; i < solid->faces.count; i++) {
        const cz_load_face *known = solid->faces.items + i;
        if (is_in(solid, known, a) && is_in(solid, known, b) && is_in(solid, known, c)) {
            return true;
        }
    }
    return cz_array_push(&solid->faces, above ? (cz_load_face){cz_neg(normal), -face.offset} : face);
}

static bool add_edge_if_shared(cz_load_solid *solid, const cz_load_face *one, const cz_load_face *other)
{
    const cz_vec3 *first = NULL;
    for (const cz_vec3 *at = solid->corners.items; at < solid->corners.items + solid->corners.count; at++) {
        if (!is_in(solid, one, *at) || !is_in(solid, other, *at)) {
            continue;
        }
        first = first ? first : at;
        cz_vec3 along = cz_sub(*at, *first);
        if (cz_length(along) > IN_PLANE * solid->reach) {
            return cz_array_push(&solid->edges, (cz_load_edge){cz_scale(along, 1 / cz_length(along)),
                                                               {one->normal, other->normal}});
        }
    }
    return true;
}

static cz_status find_faces_and_edges(cz_load_solid *solid, cz_error *error)
{
    const cz_vec3 *corners = solid->corners.items;
    size_t count = solid->corners.count;
    for (size_t i = 0; i < count; i++) {
        solid->reach = fmax(solid->reach, cz_length(corners[i]));
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count; j++) {
            for (size_t k = j + 1; k < count; k++) {
                CZ_NEED(add_face_if_outermost(solid, corners[i], corners[j], corners[k]));
            }
        }
    }
    for (size_t i = 0; i < solid->faces.count; i++) {
        for (size_t j = 0; j < i; j++) {
            CZ_NEED(add_edge_if_shared(solid, solid->faces.items + i, solid->faces.items + j));
        }
        for (size_t j = 0; j < count; j++) {
            double depth = -height_over(solid->faces.items + i, corners[j]);
            solid->roughness = fmax(solid->roughness, depth <= MERGED_FACETS * 2 * solid->reach ? depth : 0);
        }
    }
    return CZ_OK;
}

static cz_status make_polytope(cz_load_solid *solid, cz_error *error)
{
    const cz_shape_def *def = &solid->def;
    if (def->type == CZ_SHAPE_CONVEX && def->vertex_count > CZ_LOAD_MAX_VERTICES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a scenario's hull has at most %d vertices, and this has %zu",
                       CZ_LOAD_MAX_VERTICES, def->vertex_count);
    }
    for (size_t i = 0; def->type == CZ_SHAPE_CONVEX && i < def->vertex_count; i++) {
        CZ_NEED(cz_array_push(&solid->corners, cz_vec3_load(def->vertices + 3 * i)));
    }
    for (unsigned i = 0; def->type == CZ_SHAPE_BOX && i < 8; i++) {
        CZ_NEED(cz_array_push(&solid->corners, (cz_vec3){def->size[0] * (i & 1 ? 0.5 : -0.5),
                                                         def->size[1] * (i & 2 ? 0.5 : -0.5),
                                                         def->size[2] * (i & 4 ? 0.5 : -0.5)}));
    }
    return find_faces_and_edges(solid, error);
}

cz_status cz_load_solid_make(const cz_shape_def *def, cz_load_solid *solid, cz_error *error)
{
    *solid = (cz_load_solid){.def = *def};
    bool has_volume = false;
    double half = def->type == CZ_SHAPE_SPHERE ? 0 : def->length / 2;
    switch (def->type) {
    case CZ_SHAPE_SPHERE:
    case CZ_SHAPE_CAPSULE:
        solid->ball = def->radius;
        solid->reach = def->radius + half;
        has_volume = def->radius > 0;
        CZ_NEED(cz_array_push(&solid->corners, (cz_vec3){0, 0, half}) &&
                cz_array_push(&solid->corners, (cz_vec3){0, 0, -half}) &&
                (half == 0 || cz_array_push(&solid->edges, (cz_load_edge){.direction = {0, 0, 1}})));
        break;
    case CZ_SHAPE_BOX:
    case CZ_SHAPE_CONVEX:
        CZ_TRY(make_polytope(solid, error));
        has_volume = solid->faces.count >= 4;
        break;
    case CZ_SHAPE_CYLINDER:
    case CZ_SHAPE_CONE:
        solid->curved = true;
        solid->reach = hypot(def->radius, half);
        has_volume = def->radius > 0 && half > 0;
        break;
    case CZ_SHAPE_ELLIPSOID:
        solid->curved = has_volume = true;
        solid->reach = fmax(def->radii[0], fmax(def->radii[1], def->radii[2]));
        break;
    default:
        break;
    }
    return has_volume ? CZ_OK
                      : cz_fail(error, CZ_ERROR_INVALID,
                                "a scenario's shape needs a finite volume, so it cannot be a plane or flat");
}

void cz_load_solid_free(cz_load_solid *solid)
{
    cz_array_free(&solid->corners);
    cz_array_free(&solid->faces);
    cz_array_free(&solid->edges);
}

static double off_axis(cz_vec3 v)
{
    return sqrt(v.x * v.x + v.y * v.y);
}

static cz_vec3 on_rim(double radius, cz_vec3 direction, double z)
{
    double scale = off_axis(direction) > 0 ? radius / off_axis(direction) : 0;
    return (cz_vec3){scale * direction.x, scale * direction.y, z};
}

static cz_vec3 stretch(cz_vec3 v, const double *factors)
{
    return (cz_vec3){v.x * factors[0], v.y * factors[1], v.z * factors[2]};
}

static cz_vec3 local_support(const cz_load_solid *solid, cz_vec3 unit)
{
    const cz_shape_def *def = &solid->def;
    double half = def->length / 2;
    switch (def->type) {
    case CZ_SHAPE_CYLINDER:
        return on_rim(def->radius, unit, copysign(half, unit.z));
    case CZ_SHAPE_CONE:
        return def->length * unit.z > def->radius * off_axis(unit) ? (cz_vec3){0, 0, half}
                                                                   : on_rim(def->radius, unit, -half);
    case CZ_SHAPE_ELLIPSOID:
        unit = stretch(unit, def->radii);
        return cz_scale(stretch(unit, def->radii), 1 / cz_length(unit));
    default:
        break;
    }
    size_t furthest = 0;
    double most = -INFINITY;
    for (size_t i = 0; i < solid->corners.count; i++) {
        double along = cz_dot(unit, solid->corners.items[i]);
        furthest = along > most ? i : furthest;
        most = CZ_MAX(along, most);
    }
    return cz_add_scaled(solid->corners.items[furthest], unit, solid->ball);
}

cz_load_placed cz_load_place(const cz_load_solid *solid, const cz_shape *adviser, cz_pose pose)
{
    return (cz_load_placed){solid, adviser, pose, cz_mat3_of_quaternion(pose.orientation)};
}

cz_vec3 cz_load_support(const cz_load_placed *body, cz_vec3 unit)
{
    return cz_rotate(&body->rotation, local_support(body->solid, cz_unrotate(&body->rotation, unit)));
}

cz_vec3 cz_load_difference_along(const cz_load_placed *a, const cz_load_placed *b, cz_vec3 unit)
{
    return cz_add(cz_sub(cz_load_origin(a), cz_load_origin(b)),
                  cz_sub(cz_load_support(a, unit), cz_load_support(b, cz_neg(unit))));
}

double cz_load_gap_along(const cz_load_placed *a, const cz_load_placed *b, cz_vec3 direction)
{
    double length = cz_length(direction);
    if (!(length > 0)) {
        return -INFINITY;
    }
    cz_vec3 unit = cz_scale(direction, 1 / length);
    return -cz_dot(unit, cz_load_difference_along(a, b, unit));
}

double cz_load_level(const cz_load_placed *body, cz_vec3 point)
{
    const cz_load_solid *solid = body->solid;
    point = cz_unrotate(&body->rotation, cz_sub(point, cz_load_origin(body)));
    const cz_shape_def *def = &solid->def;
    const double *radii = def->radii;
    double half = def->length / 2;
    switch (def->type) {
    case CZ_SHAPE_SPHERE:
        return cz_length(point) - def->radius;
    case CZ_SHAPE_CAPSULE:
        return cz_length((cz_vec3){point.x, point.y, fmax(fabs(point.z) - half, 0)}) - def->radius;
    case CZ_SHAPE_CYLINDER:
        return fmax(off_axis(point) - def->radius, fabs(point.z) - half);
    case CZ_SHAPE_CONE:
        return fmax(-half - point.z, (off_axis(point) * def->length + (point.z - half) * def->radius) /
                                         hypot(def->length, def->radius));
    case CZ_SHAPE_ELLIPSOID:
        return (cz_length((cz_vec3){point.x / radii[0], point.y / radii[1], point.z / radii[2]}) - 1) *
               fmin(radii[0], fmin(radii[1], radii[2]));
    default:
        break;
    }
    double most = -INFINITY;
    for (size_t i = 0; i < solid->faces.count; i++) {
        double height = height_over(solid->faces.items + i, point);
        most = CZ_MAX(most, height);
    }
    return most;
}
