#include "server/collision/mesh/surface.h"

#include "server/collision/classes.h"
#include "server/collision/mesh/walk.h"
#include "server/collision/primitives/exact.h"

/* In seams: how far from its triangle's edges a side is tried. */
#define EDGE_CLEARANCE 64

static bool field_contains(const cz_field *field, cz_vec3 point)
{
    double x = (point.x / field->size_x + 0.5) * (field->columns - 1);
    double y = (point.y / field->size_y + 0.5) * (field->rows - 1);
    if (!(x > 0 && x < field->columns - 1 && y > 0 && y < field->rows - 1 && point.z > field->bottom)) {
        return false;
    }
    const double *near = &field->heights[(size_t)y * field->columns + (size_t)x];
    const double *far = near + field->columns;
    x -= floor(x);
    y -= floor(y);
    double between = x > y ? near[1] : far[0];
    return point.z < near[0] + cz_greater(x, y) * (between - near[0]) + cz_lesser(x, y) * (far[1] - between);
}

/* The crossings of a ray that goes up from a point. */
typedef struct tally {
    const cz_mesh *mesh;
    cz_vec3 point;
    int64_t winding;
    bool odd; /* of shells that are not wound one way */
} tally;

/* A point on the edge's line is taken as a little along x, and less along y (Edelsbrunner and Mücke,
 * "Simulation of Simplicity", 1990), so the ray meets no edge. */
static int side_of(cz_vec3 from, cz_vec3 to, cz_vec3 point)
{
    int side = cz_orient2d(from.x, from.y, to.x, to.y, point.x, point.y);
    side = side ? side : (from.y > to.y) - (from.y < to.y);
    return side ? side : (to.x > from.x) - (to.x < from.x);
}

static bool count_crossing(void *context, uint32_t index, const cz_tri *tri)
{
    tally *count = context;
    uint8_t role = count->mesh->roles[index];
    int side = role & CZ_ROLE_SHELL ? side_of(tri->at[0], tri->at[1], count->point) : 0;
    if (side && side == side_of(tri->at[1], tri->at[2], count->point) &&
        side == side_of(tri->at[2], tri->at[0], count->point) &&
        side == -cz_orient3d(tri->at[0], tri->at[1], tri->at[2], count->point)) {
        count->winding += role & CZ_ROLE_WOUND ? side : 0;
        count->odd ^= (role & CZ_ROLE_UNWOUND) != 0;
    }
    return true;
}

bool cz_mesh_contains(const cz_mesh *mesh, cz_vec3 point, cz_effort *effort)
{
    if (mesh->field.heights) {
        return field_contains(&mesh->field, point);
    }
    cz_vec3 arm = cz_sub(point, mesh->centre);
    if (!mesh->has_inside || fabs(arm.x) > mesh->half.x || fabs(arm.y) > mesh->half.y ||
        fabs(arm.z) > mesh->half.z) {
        return false;
    }
    static cz_along_routine *const along[2] = CZ_BOTH_BUILDS(cz_mesh_along);
    tally count = {.mesh = mesh, .point = point};
    along[cz_simd_enabled()](mesh, &(cz_ray){point, {0, 0, 1}, INFINITY}, NULL, 0, count_crossing, &count,
                             effort);
    return count.winding + count.odd != 0;
}

typedef struct foot_search {
    cz_mesh_walk walk;
    cz_foot foot;
} foot_search;

static void try_foot(cz_mesh_walk *walk, const uint32_t *indices, const cz_tri *tri, const cz_tri *none)
{
    (void)none;
    cz_foot *foot = &((foot_search *)walk)->foot;
    cz_vec3 point = cz_tri_nearest(tri, walk->shift);
    double distance = cz_length(cz_sub(point, walk->shift));
    if (distance < foot->distance || (distance == foot->distance && indices[0] < foot->triangle)) {
        *foot = (cz_foot){point, distance, indices[0]};
        walk->limit = distance;
    }
}

cz_foot cz_mesh_foot(const cz_mesh *mesh, cz_vec3 point, cz_effort *effort)
{
    static cz_mesh_walk_routine *const walk[2] = CZ_BOTH_BUILDS(cz_mesh_walk);
    foot_search search = {{.visit = try_foot,
                           .ours = mesh,
                           .rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
                           .shift = point,
                           .limit = INFINITY,
                           .nearest_first = true,
                           .most_effort = UINT64_MAX},
                          {.distance = INFINITY}};
    walk[cz_simd_enabled()](&search.walk);
    *effort += mesh->soft ? 0 : search.walk.effort; /* a finder's steps differ from worker to worker */
    return search.foot;
}

static bool is_face_normal(const cz_spot *spot, const cz_tri *tri)
{
    cz_tri_frame frame = cz_tri_frame_of(tri);
    double along = cz_dot(frame.along, spot->normal);
    double across = cz_dot(frame.across, spot->normal);
    return frame.width2 > 0 &&
           along * along / frame.length2 + across * across / frame.width2 <= spot->slant * spot->slant;
}

bool cz_spot_faces_in(const cz_spot *spot, cz_effort *effort)
{
    const cz_mesh *mesh = spot->mesh;
    if (!mesh->has_inside) {
        return false;
    }
    cz_tri tri = cz_mesh_triangle(mesh, spot->triangle);
    cz_vec3 point = spot->point;
    if (is_face_normal(spot, &tri)) {
        /* At the foot of a wall, the floor's normal runs along the wall. */
        cz_vec3 way = cz_sub(cz_scale(cz_add(cz_add(tri.at[0], tri.at[1]), tri.at[2]), 1.0 / 3), point);
        point = cz_add_scaled(point, way,
                              cz_lesser(EDGE_CLEARANCE * spot->seam / (cz_length(way) + CZ_NO_LENGTH), 1));
    }
    return cz_mesh_contains(mesh, cz_add_scaled(point, spot->normal, spot->seam), effort);
}

unsigned cz_spot_open_sides(const cz_spot *spot, cz_effort *effort)
{
    cz_tri tri = cz_mesh_triangle(spot->mesh, spot->triangle);
    cz_vec3 face = cz_tri_normal(&tri);
    cz_spot probe = *spot;
    unsigned sides = 0;
    for (int i = 0; i <= 3 && !sides && !cz_vec3_is_zero(face); i++) {
        probe.point = i ? tri.at[i - 1] : spot->point;
        probe.normal = face;
        sides |= cz_spot_faces_in(&probe, effort) ? 0 : CZ_FRONT;
        probe.normal = cz_neg(face);
        sides |= cz_spot_faces_in(&probe, effort) ? 0 : CZ_BACK;
    }
    return sides;
}

static bool stays_below(void *context, uint32_t index, const cz_tri *tri)
{
    (void)index;
    const cz_spot *spot = context;
    cz_vec3 from = cz_tri_nearest(tri, spot->point);
    if (cz_length(cz_sub(from, spot->point)) > spot->seam) {
        return true;
    }
    for (int i = 0; i < 3; i++) {
        cz_vec3 way = cz_sub(tri->at[i], from);
        double length = cz_length(way);
        if (length > 2 * spot->seam && cz_dot(way, spot->normal) > spot->slant * length) {
            return false;
        }
    }
    return true;
}

bool cz_spot_is_crest(const cz_spot *spot, cz_effort *effort)
{
    cz_tri tri = cz_mesh_triangle(spot->mesh, spot->triangle);
    cz_vec3 room = {spot->seam, spot->seam, spot->seam};
    cz_spot context = *spot;
    return is_face_normal(spot, &tri) ||
           cz_mesh_near(spot->mesh, cz_sub(spot->point, room), cz_add(spot->point, room), stays_below,
                        &context, effort);
}
