#include "server/collision/convex/feature.h"

#include "server/base/memory.h"

#define DISC_CORNERS 8
#define HALF_SQRT2 0.7071067811865476

static bool set_edge(cz_feature *feature, cz_vec3 from, cz_vec3 to)
{
    feature->kind = CZ_FEATURE_EDGE;
    feature->count = 2;
    feature->corners[0] = from;
    feature->corners[1] = to;
    return true;
}

/* The corners keep their places on the rim, so that they do not wander under a body at rest. */
static bool set_disc(cz_feature *feature, double radius, double height, double side)
{
    static const double cosines[DISC_CORNERS] = {1,  HALF_SQRT2,  0, -HALF_SQRT2,
                                                 -1, -HALF_SQRT2, 0, HALF_SQRT2};
    feature->kind = CZ_FEATURE_DISC;
    feature->count = DISC_CORNERS;
    feature->normal = (cz_vec3){0, 0, side};
    feature->origin = (cz_vec3){0, 0, height};
    feature->radius = radius;
    for (int i = 0; i < DISC_CORNERS; i++) {
        feature->corners[i] =
            (cz_vec3){radius * cosines[i], side * radius * cosines[(i + 6) % DISC_CORNERS], height};
    }
    return true;
}

static bool box_feature(cz_vec3 half, cz_vec3 direction, cz_feature *feature)
{
    int flat = (fabs(direction.x) <= CZ_FLAT && half.x > 0) |
               (fabs(direction.y) <= CZ_FLAT && half.y > 0) << 1 |
               (fabs(direction.z) <= CZ_FLAT && half.z > 0) << 2;
    if (!flat) {
        return false;
    }
    double along[3] = {direction.x, direction.y, direction.z};
    double corner[3] = {copysign(half.x, along[0]), copysign(half.y, along[1]), copysign(half.z, along[2])};
    if (!(flat & (flat - 1))) {
        cz_vec3 from = cz_vec3_load(corner);
        corner[flat >> 1] *= -1;
        return set_edge(feature, from, cz_vec3_load(corner));
    }
    int axis = (7 ^ flat) >> 1;
    int turns[2] = {(axis + 1) % 3, (axis + 2) % 3};
    double normal[3] = {0, 0, 0};
    normal[axis] = copysign(1, along[axis]);
    corner[turns[0]] = fabs(corner[turns[0]]);
    corner[turns[1]] = copysign(corner[turns[1]], along[axis]);
    feature->kind = CZ_FEATURE_POLYGON;
    feature->count = 4;
    feature->normal = cz_vec3_load(normal);
    feature->origin = cz_vec3_load(corner);
    for (int i = 0; i < 4; i++) {
        feature->corners[i] = cz_vec3_load(corner);
        corner[turns[i % 2]] *= -1;
    }
    return true;
}

/* A cylinder or a cone. Of a cap and a side that both lie flat, as a squat cone's do, the cap is taken. */
static bool revolved_feature(const cz_convex *shape, cz_vec3 direction, cz_feature *feature)
{
    cz_vec3 half = shape->half;
    bool cone = shape->core == CZ_CORE_CONE;
    double squared = direction.x * direction.x + direction.y * direction.y;
    if (squared <= CZ_FLAT * CZ_FLAT && !(cone && direction.z > 0)) {
        return set_disc(feature, half.x, copysign(half.z, direction.z), copysign(1, direction.z));
    }
    cz_vec3 low = cz_rim_point(half.x, -half.z, direction);
    cz_vec3 high = cone ? (cz_vec3){0, 0, half.z} : (cz_vec3){low.x, low.y, half.z};
    cz_vec3 side = cz_sub(high, low);
    double rise = cz_dot(side, direction);
    return rise * rise < CZ_FLAT * CZ_FLAT * cz_dot(side, side) && set_edge(feature, low, high);
}

static bool hull_face(const cz_hull *hull, cz_vec3 direction, uint32_t top, cz_feature *feature)
{
    uint32_t best = UINT32_MAX;
    double best_cosine = 1 - CZ_FLAT * CZ_FLAT / 2;
    for (uint32_t i = hull->vertex_faces.starts[top]; i < hull->vertex_faces.starts[top + 1]; i++) {
        uint32_t face = hull->vertex_faces.items[i];
        double cosine = cz_dot(hull->faces[face].normal, direction);
        best = cosine > best_cosine ? face : best;
        best_cosine = cz_greater(cosine, best_cosine);
    }
    if (best == UINT32_MAX) {
        return false;
    }
    const uint32_t *corners = &hull->face_corners.items[hull->face_corners.starts[best]];
    size_t count = hull->face_corners.starts[best + 1] - hull->face_corners.starts[best];
    feature->kind = CZ_FEATURE_POLYGON;
    feature->count = (int)CZ_MIN(count, CZ_FACE_CORNERS);
    feature->normal = hull->faces[best].normal;
    feature->roughness = hull->faces[best].roughness;
    feature->origin = hull->vertices[top];
    for (int i = 0; i < feature->count; i++) {
        feature->corners[i] =
            hull->vertices[corners[count > CZ_FACE_CORNERS ? i * count / CZ_FACE_CORNERS : (size_t)i]];
    }
    return true;
}

static bool hull_feature(const cz_hull *hull, cz_vec3 direction, uint32_t top, cz_feature *feature)
{

    if (hull_face(hull, direction, top, feature)) {
        return true;
    }
    uint32_t best = top;
    double best_slope = CZ_FLAT * CZ_FLAT;
    for (uint32_t i = hull->neighbours.starts[top]; i < hull->neighbours.starts[top + 1]; i++) {
        cz_vec3 edge = cz_sub(hull->vertices[hull->neighbours.items[i]], hull->vertices[top]);
        double rise = cz_dot(edge, direction);
        if (rise * rise < best_slope * cz_dot(edge, edge)) {
            best_slope = rise * rise / cz_dot(edge, edge);
            best = hull->neighbours.items[i];
        }
    }
    return best != top && set_edge(feature, hull->vertices[top], hull->vertices[best]);
}

bool cz_find_feature(const cz_convex *shape, const cz_vec3 *direction, uint32_t top, cz_feature *feature)
{
    feature->roughness = 0;
    switch (shape->core) {
    case CZ_CORE_SEGMENT:
        return fabs(direction->z) <= CZ_FLAT && set_edge(feature, cz_neg(shape->half), shape->half);
    case CZ_CORE_CONE:
    case CZ_CORE_CYLINDER:
        return revolved_feature(shape, *direction, feature);
    case CZ_CORE_BOX:
        return box_feature(shape->half, *direction, feature);
    case CZ_CORE_HULL:
        return hull_feature(&shape->hull, *direction, top, feature);
    case CZ_CORE_PLANE:
        feature->kind = CZ_FEATURE_PLANE;
        feature->count = 0;
        feature->normal = (cz_vec3){0, 0, 1};
        feature->origin = (cz_vec3){0, 0, 0};
        return true;
    default:
        return false;
    }
}
