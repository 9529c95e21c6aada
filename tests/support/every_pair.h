/* The distance of two meshes by testing every pair of triangles. It shares no code with the library. */
#ifndef CZ_TESTS_SUPPORT_EVERY_PAIR_H
#define CZ_TESTS_SUPPORT_EVERY_PAIR_H

#include <collizone/types.h>
#include <stdlib.h>

#include "server/base/vec3.h"

typedef struct placed_triangle {
    cz_vec3 at[3];
    cz_vec3 middle; /* of a ball around it */
    double radius;
} placed_triangle;

typedef struct placed_mesh {
    placed_triangle *triangles; /* released with free */
    size_t count;
} placed_mesh;

static inline placed_mesh place_mesh(const cz_shape_def *def, const cz_pose *pose)
{
    placed_mesh mesh = {calloc(def->triangle_count, sizeof *mesh.triangles), def->triangle_count};
    if (!mesh.triangles) {
        abort();
    }
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    for (size_t i = 0; i < mesh.count; i++) {
        placed_triangle *tri = &mesh.triangles[i];
        for (size_t k = 0; k < 3; k++) {
            cz_vec3 own = cz_vec3_load(def->vertices + 3 * (size_t)def->triangles[3 * i + k]);
            tri->at[k] = cz_add(cz_rotate(&rotation, own), cz_vec3_load(pose->position));
            tri->middle = cz_add_scaled(tri->middle, tri->at[k], 1.0 / 3);
        }
        for (int k = 0; k < 3; k++) {
            tri->radius = fmax(tri->radius, cz_length(cz_sub(tri->at[k], tri->middle)));
        }
    }
    return mesh;
}

static inline double point_to_segment(cz_vec3 point, cz_vec3 from, cz_vec3 way)
{
    double share = fmin(fmax(cz_dot(cz_sub(point, from), way) / cz_dot(way, way), 0), 1);
    return cz_length(cz_sub(cz_add_scaled(from, way, share), point));
}

static inline bool is_over(cz_vec3 point, const cz_vec3 *at, cz_vec3 normal)
{
    bool over = true;
    for (int i = 0; i < 3; i++) {
        over &= cz_dot(cz_cross(cz_sub(at[(i + 1) % 3], at[i]), cz_sub(point, at[i])), normal) >= 0;
    }
    return over;
}

/* The far end is left to the next edge. */
static inline double edge_to_triangle(cz_vec3 from, cz_vec3 to, const cz_vec3 *at)
{
    cz_vec3 way = cz_sub(to, from);
    cz_vec3 normal = cz_cross(cz_sub(at[1], at[0]), cz_sub(at[2], at[0]));
    double start = cz_dot(cz_sub(from, at[0]), normal);
    double end = cz_dot(cz_sub(to, at[0]), normal);
    if (start * end < 0 && is_over(cz_add_scaled(from, way, start / (start - end)), at, normal)) {
        return 0;
    }
    double least =
        !cz_vec3_is_zero(normal) && is_over(from, at, normal) ? fabs(start) / cz_length(normal) : INFINITY;
    for (int i = 0; i < 3; i++) {
        cz_vec3 side = cz_sub(at[(i + 1) % 3], at[i]);
        cz_vec3 square = cz_cross(way, side);
        double share = cz_dot(cz_cross(cz_sub(at[i], from), side), square) / cz_dot(square, square);
        least = fmin(least, point_to_segment(from, at[i], side));
        if (share > 0 && share < 1) {
            least = fmin(least, point_to_segment(cz_add_scaled(from, way, share), at[i], side));
        }
    }
    return least;
}

static inline double every_pair_distance(placed_mesh a, placed_mesh b)
{
    double least = INFINITY;
    for (const placed_triangle *p = a.triangles; p < a.triangles + a.count && least > 0; p++) {
        for (const placed_triangle *q = b.triangles; q < b.triangles + b.count; q++) {
            cz_vec3 between = cz_sub(p->middle, q->middle);
            double reach = least + p->radius + q->radius;
            for (int i = 0; i < 3 && cz_dot(between, between) <= reach * reach; i++) {
                least = fmin(least, fmin(edge_to_triangle(p->at[i], p->at[(i + 1) % 3], q->at),
                                         edge_to_triangle(q->at[i], q->at[(i + 1) % 3], p->at)));
            }
        }
    }
    return least;
}

/* Whether the solid's triangles wind around a corner of the other, by their solid angles (Van Oosterom and
 * Strackee). */
static inline bool winds_around_a_corner(placed_mesh solid, placed_mesh other)
{
    for (size_t i = 0; i < other.count; i++) {
        double half_angles = 0;
        for (const placed_triangle *tri = solid.triangles; tri < solid.triangles + solid.count; tri++) {
            cz_vec3 arms[3];
            for (int k = 0; k < 3; k++) {
                arms[k] = cz_sub(tri->at[k], other.triangles[i].at[0]);
                arms[k] = cz_scale(arms[k], 1 / cz_length(arms[k]));
            }
            half_angles +=
                atan2(cz_dot(cz_cross(arms[0], arms[1]), arms[2]),
                      1 + cz_dot(arms[0], arms[1]) + cz_dot(arms[1], arms[2]) + cz_dot(arms[2], arms[0]));
        }
        if (fabs(half_angles) > M_PI) {
            return true;
        }
    }
    return false;
}

#endif
