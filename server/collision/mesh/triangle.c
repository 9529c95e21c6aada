#include "server/collision/mesh/tri_shape.h"
#include "server/collision/primitives/exact.h"

/* Nearest points that are closer than this share of the triangles' length and coordinates give a poor normal.
 */
#define CLEAR_GAP 1e-5

/* As in convex/ray.c: the share of the coordinates within which an origin is on the surface. */
#define POSITION_SHARE (8 * DBL_EPSILON)

const cz_pose cz_identity_pose = {.orientation[3] = 1};

static cz_index_lists lists_of(const uint32_t *starts, const uint32_t *items)
{
    return (cz_index_lists){(uint32_t *)starts, (uint32_t *)items};
}

static void link_hull(cz_hull *hull, bool has_area)
{
    static const uint32_t none[4] = {0};
    static const uint32_t twos[4] = {0, 2, 4, 6};
    static const uint32_t threes[3] = {0, 3, 6};
    static const uint32_t neighbours[6] = {1, 2, 0, 2, 0, 1};
    static const uint32_t corners[6] = {0, 1, 2, 0, 2, 1};
    static const uint32_t faces[6] = {0, 1, 0, 1, 0, 1};
    hull->neighbours = lists_of(twos, neighbours);
    hull->face_corners = lists_of(threes, corners);
    hull->vertex_faces = lists_of(has_area ? twos : none, faces);
}

const cz_geometry *cz_tri_shape_make(cz_tri_shape *shape, const cz_tri *tri, double radius)
{
    cz_tri_frame frame = cz_tri_frame_of(tri);
    double length = sqrt(frame.length2);
    cz_vec3 centre = cz_add_scaled(frame.origin, frame.along, 0.5);
    cz_vec3 *vertices = shape->vertices;
    shape->geometry = (cz_geometry){.class = CZ_CLASS_CONVEX,
                                    .convex = {.core = CZ_CORE_HULL,
                                               .rounding = radius,
                                               .diameter = length + 2 * radius,
                                               .centre = centre,
                                               .centre_extent = cz_largest_coordinate(centre),
                                               .element_count = 3,
                                               .hull = {.vertex_count = 3,
                                                        .block_count = 1,
                                                        .vertices = vertices,
                                                        .blocks = &shape->block,
                                                        .rough_vertices = shape->rough_vertices,
                                                        .rough_mask = 3,
                                                        .diameter = length,
                                                        .faces = shape->faces}},
                                    .solid = {.axes[3] = 1, .radius = length + radius}};
    cz_vec3_store(shape->geometry.solid.centre, centre);
    double unit = 1 / cz_greater(length, CZ_NO_LENGTH);
    for (int i = 0; i < 4; i++) {
        cz_vec3 vertex = vertices[CZ_MIN(i, 2)] = cz_sub(tri->at[CZ_MIN(i, 2)], centre);
        shape->geometry.convex.half = (cz_vec3){cz_greater(fabs(vertex.x), shape->geometry.convex.half.x),
                                                cz_greater(fabs(vertex.y), shape->geometry.convex.half.y),
                                                cz_greater(fabs(vertex.z), shape->geometry.convex.half.z)};
        shape->rough_vertices[i][0] = (float)(vertex.x * unit);
        shape->rough_vertices[i][1] = (float)(vertex.y * unit);
        shape->rough_vertices[i][2] = (float)(vertex.z * unit);
        shape->rough_vertices[i][3] = 0;
    }
    shape->geometry.convex.inner_centre = vertices[0];
    shape->block =
        (cz_hull_block){cz_lanes3_of(&vertices[0], &vertices[1], &vertices[2], &vertices[2]), {0, 1, 2, 2}};
    if (frame.width2 > 0) {
        cz_vec3 normal = cz_unit(cz_cross(frame.along, frame.across));
        shape->faces[0] = (cz_hull_face){normal, 0};
        shape->faces[1] = (cz_hull_face){cz_neg(normal), 0};
    }
    link_hull(&shape->geometry.convex.hull, frame.width2 > 0);
    return &shape->geometry;
}

bool cz_tri_contact(const cz_tri *tri, double radius, const cz_geometry *other, const cz_pose *pose,
                    double margin, cz_contact *contact)
{
    cz_tri_shape shape;
    return cz_pair_contact(cz_tri_shape_make(&shape, tri, radius), &cz_identity_pose, other, pose, margin,
                           NULL, contact);
}

static double longest_edge(const cz_tri *tri)
{
    double squared = 0;
    for (int i = 0; i < 3; i++) {
        cz_vec3 edge = cz_sub(tri->at[(i + 1) % 3], tri->at[i]);
        squared = cz_greater(cz_dot(edge, edge), squared);
    }
    return sqrt(squared);
}

enum {
    AXES = 11
};

/* Two triangles about the first's corner. The faces of their Minkowski difference are square to one of them,
 * or to an edge of each. Along each such unit axis, `ahead` is the gap from a to b, and `behind` that from b
 * to a. */
typedef struct difference {
    cz_tri a, b;
    cz_vec3 origin;
    int count;
    cz_vec3 axes[AXES];
    double ahead[AXES], behind[AXES];
} difference;

static cz_tri shifted(const cz_tri *tri, cz_vec3 move)
{
    return (cz_tri){{cz_add(tri->at[0], move), cz_add(tri->at[1], move), cz_add(tri->at[2], move)}};
}

static inline void add_axis(difference *pair, cz_vec3 axis)
{
    double squared = cz_dot(axis, axis);
    if (squared > CZ_NO_LENGTH) {
        double scale = cz_inverse_root(squared);
        double of_a[3];
        double of_b[3];
        for (int i = 0; i < 3; i++) {
            of_a[i] = cz_dot(pair->a.at[i], axis);
            of_b[i] = cz_dot(pair->b.at[i], axis);
        }
        pair->ahead[pair->count] = scale * (cz_lesser(cz_lesser(of_b[0], of_b[1]), of_b[2]) -
                                            cz_greater(cz_greater(of_a[0], of_a[1]), of_a[2]));
        pair->behind[pair->count] = scale * (cz_lesser(cz_lesser(of_a[0], of_a[1]), of_a[2]) -
                                             cz_greater(cz_greater(of_b[0], of_b[1]), of_b[2]));
        pair->axes[pair->count++] = cz_scale(axis, scale);
    }
}

/* False if a triangle has no area. */
static bool subtract(difference *pair, const cz_tri *a, const cz_tri *b)
{
    pair->origin = a->at[0];
    pair->a = shifted(a, cz_neg(pair->origin));
    pair->b = shifted(b, cz_neg(pair->origin));
    pair->count = 0;
    add_axis(pair, cz_tri_normal(a));
    add_axis(pair, cz_tri_normal(b));
    if (pair->count < 2) {
        return false;
    }
    for (int i = 0; i < 3; i++) {
        cz_vec3 edge = cz_sub(a->at[i == 2 ? 0 : i + 1], a->at[i]);
        for (int k = 0; k < 3; k++) {
            add_axis(pair, cz_cross(edge, cz_sub(b->at[k == 2 ? 0 : k + 1], b->at[k])));
        }
    }
    return true;
}

/* False unless they touch once b has been moved. */
static bool find_touch(const difference *pair, cz_vec3 move, double accuracy, cz_vec3 *on_a)
{
    static cz_tris_nearest_routine *const touch[2] = CZ_BOTH_BUILDS(cz_tris_touch);
    cz_tri moved = shifted(&pair->b, move);
    cz_vec3 on_b;
    double gap = touch[cz_simd_enabled()](&pair->a, &moved, on_a, &on_b);
    *on_a = cz_add(*on_a, pair->origin);
    return gap <= accuracy;
}

/* The shortest way apart for triangles that overlap. False if slivers leave it in doubt. */
static bool part_triangles(const cz_tri *a, const cz_tri *b, double accuracy, double *gap, cz_vec3 *normal,
                           cz_vec3 *on_a)
{
    difference pair;
    if (!subtract(&pair, a, b)) {
        return false;
    }
    int best = 0;
    for (int i = 1; i < pair.count; i++) {
        best = cz_greater(pair.ahead[i], pair.behind[i]) > cz_greater(pair.ahead[best], pair.behind[best])
                   ? i
                   : best;
    }
    *gap = cz_lesser(cz_greater(pair.ahead[best], pair.behind[best]), 0);
    *normal = pair.ahead[best] >= pair.behind[best] ? pair.axes[best] : cz_neg(pair.axes[best]);
    return find_touch(&pair, cz_scale(*normal, -*gap), accuracy, on_a);
}

bool cz_tris_lift(const cz_tri *a, const cz_tri *b, cz_vec3 direction, double accuracy, double *lift,
                  cz_vec3 *on_a)
{
    difference pair;
    if (!subtract(&pair, a, b)) {
        return false;
    }
    /* A face that the move only grazes does not end it. */
    double latest = INFINITY;
    for (int i = 0; i < pair.count; i++) {
        double rate = cz_dot(pair.axes[i], direction);
        double depth = -(rate > 0 ? pair.ahead[i] : pair.behind[i]);
        if (depth + accuracy / 2 < latest * fabs(rate)) {
            latest = (depth + accuracy / 2) / fabs(rate);
            *lift = depth / fabs(rate);
        }
    }
    return latest < INFINITY && find_touch(&pair, cz_scale(direction, *lift), accuracy, on_a);
}

bool cz_tris_contact(const cz_tri *a, double radius_a, const cz_tri *b, double radius_b, double margin,
                     cz_contact *contact)
{
    cz_vec3 on_a;
    cz_vec3 on_b;
    static cz_tris_nearest_routine *const nearest[2] = CZ_BOTH_BUILDS(cz_tris_nearest);
    double gap = nearest[cz_simd_enabled()](a, b, &on_a, &on_b);
    double distance = gap - (radius_a + radius_b);
    if (gap > 0 && distance > margin) {
        return false;
    }
    double size = cz_greater(longest_edge(a) + 2 * radius_a, longest_edge(b) + 2 * radius_b);
    double place = cz_greater(cz_largest_coordinate(on_a), cz_largest_coordinate(on_b));
    cz_vec3 normal = cz_scale(cz_sub(on_b, on_a), 1 / (gap + CZ_NO_LENGTH));
    if (gap == 0 && part_triangles(a, b, CZ_TRI_TOLERANCE / 8 * size, &gap, &normal, &on_a)) {
        on_b = cz_add_scaled(on_a, normal, gap);
        distance = gap - (radius_a + radius_b);
        if (distance > margin) {
            return false;
        }
    } else if (gap <= CLEAR_GAP * (size + CLEAR_GAP * place)) {
        cz_tri_shape shape;
        bool near = cz_tri_contact(a, radius_a, cz_tri_shape_make(&shape, b, radius_b), &cz_identity_pose,
                                   margin, contact);
        contact->point_count = 1;
        return near;
    }
    contact->distance = contact->points[0].distance = distance;
    contact->tolerance = CZ_TRI_TOLERANCE * size + 4 * DBL_EPSILON * place;
    contact->point_count = 1;
    contact->converged = true;
    cz_vec3_store(contact->normal, normal);
    cz_vec3_store(contact->points[0].a, cz_add_scaled(on_a, normal, radius_a));
    cz_vec3_store(contact->points[0].b, cz_add_scaled(on_b, normal, -radius_b));
    return true;
}

/* Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013): each corner is sheared by itself, so
 * triangles that share it agree on where it lies about the ray. */
bool cz_tri_crossing(const cz_tri *tri, const cz_ray *ray, double *travel)
{
    double way[3];
    cz_vec3_store(way, ray->direction);
    int w = fabs(way[1]) > fabs(way[0]);
    w = fabs(way[2]) > fabs(way[w]) ? 2 : w;
    int u = (w + 1) % 3;
    int v = (w + 2) % 3;
    double inverse = 1 / way[w];
    cz_vec3 at[3];
    for (int i = 0; i < 3; i++) {
        double from[3];
        cz_vec3_store(from, cz_sub(tri->at[i], ray->origin));
        double along = from[w] * inverse;
        at[i] = (cz_vec3){from[u] - along * way[u], from[v] - along * way[v], along};
    }
    unsigned signs = 0; /* a bit for -1, 0 and 1 */
    for (int i = 0; i < 3; i++) {
        signs |= 1U << (1 + cz_orient2d(0, 0, at[i].x, at[i].y, at[(i + 1) % 3].x, at[(i + 1) % 3].y));
    }
    if ((signs & 5) == 5 || signs == 2) {
        return false;
    }
    cz_tri_frame frame = cz_tri_frame_of(tri);
    cz_vec3 normal = cz_cross(frame.along, frame.across);
    double closing = cz_dot(normal, ray->direction);
    double found = frame.width2 > 0 && closing != 0
                       ? cz_dot(normal, cz_sub(frame.origin, ray->origin)) / closing
                       : at[0].z;
    if (frame.width2 == 0) {
        /* Such a sliver only seals a crack, and is met where its long edge passes the ray. */
        cz_vec3 square = cz_cross(cz_cross(frame.along, ray->direction), frame.along);
        closing = cz_dot(square, ray->direction);
        found = closing != 0 ? cz_dot(square, cz_sub(frame.origin, ray->origin)) / closing : found;
    }
    *travel = cz_clamp(found, cz_lesser(at[0].z, cz_lesser(at[1].z, at[2].z)),
                       cz_greater(at[0].z, cz_greater(at[1].z, at[2].z)));
    return true;
}

bool cz_tri_ray(const cz_tri *tri, double radius, const cz_ray *ray, cz_hit *hit)
{
    if (radius > 0) {
        cz_tri_shape shape;
        cz_effort effort = 0;
        return cz_geometry_ray(cz_tri_shape_make(&shape, tri, radius), &cz_identity_pose, ray, hit, &effort);
    }
    double travel;
    if (!cz_tri_crossing(tri, ray, &travel) || travel > ray->limit ||
        travel <=
            CZ_TRI_TOLERANCE * longest_edge(tri) + POSITION_SHARE * cz_largest_coordinate(ray->origin)) {
        return false;
    }
    *hit = cz_tri_hit(tri, ray, travel);
    return true;
}

cz_hit cz_tri_hit(const cz_tri *tri, const cz_ray *ray, double travel)
{
    cz_vec3 normal = cz_tri_normal(tri);
    normal = cz_vec3_is_zero(normal) ? ray->direction : normal;
    return (cz_hit){.distance = travel,
                    .point = cz_add_scaled(ray->origin, ray->direction, travel),
                    .normal = cz_dot(normal, ray->direction) > 0 ? cz_neg(normal) : normal,
                    .converged = true};
}
