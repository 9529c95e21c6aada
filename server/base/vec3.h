/* Vectors and rotation matrices in three dimensions. */
#ifndef CZ_BASE_VEC3_H
#define CZ_BASE_VEC3_H

#include <math.h>
#include <stdbool.h>

typedef struct cz_vec3 {
    double x, y, z;
} cz_vec3;

typedef struct cz_mat3 {
    cz_vec3 row[3];
} cz_mat3;

static inline cz_vec3 cz_vec3_load(const double *xyz)
{
    return (cz_vec3){xyz[0], xyz[1], xyz[2]};
}

static inline void cz_vec3_store(double *xyz, cz_vec3 v)
{
    xyz[0] = v.x;
    xyz[1] = v.y;
    xyz[2] = v.z;
}

static inline bool cz_vec3_is_zero(cz_vec3 v)
{
    return v.x == 0 && v.y == 0 && v.z == 0;
}

static inline cz_vec3 cz_add(cz_vec3 a, cz_vec3 b)
{
    return (cz_vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline cz_vec3 cz_sub(cz_vec3 a, cz_vec3 b)
{
    return (cz_vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline cz_vec3 cz_neg(cz_vec3 v)
{
    return (cz_vec3){-v.x, -v.y, -v.z};
}

static inline cz_vec3 cz_scale(cz_vec3 v, double factor)
{
    return (cz_vec3){v.x * factor, v.y * factor, v.z * factor};
}

/* a + b * factor */
static inline cz_vec3 cz_add_scaled(cz_vec3 a, cz_vec3 b, double factor)
{
    return cz_add(a, cz_scale(b, factor));
}

static inline double cz_dot(cz_vec3 a, cz_vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline cz_vec3 cz_cross(cz_vec3 a, cz_vec3 b)
{
    return (cz_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double cz_length(cz_vec3 v)
{
    return sqrt(cz_dot(v, v));
}

/* R v */
static inline cz_vec3 cz_rotate(const cz_mat3 *rotation, cz_vec3 v)
{
    return (cz_vec3){cz_dot(rotation->row[0], v), cz_dot(rotation->row[1], v), cz_dot(rotation->row[2], v)};
}

/* The transpose of R, times v. */
static inline cz_vec3 cz_unrotate(const cz_mat3 *rotation, cz_vec3 v)
{
    return cz_add_scaled(cz_add_scaled(cz_scale(rotation->row[0], v.x), rotation->row[1], v.y),
                         rotation->row[2], v.z);
}

/* R diag(values) R^T: the tensor with those values along the rotation's axes. */
static inline cz_mat3 cz_tensor_of(const cz_mat3 *rotation, cz_vec3 values)
{
    cz_mat3 tensor;
    for (int i = 0; i < 3; i++) {
        cz_vec3 row = rotation->row[i];
        tensor.row[i] = cz_rotate(rotation, (cz_vec3){row.x * values.x, row.y * values.y, row.z * values.z});
    }
    return tensor;
}

/* The rotation of a unit quaternion, x y z w. */
static inline cz_mat3 cz_mat3_of_quaternion(const double *q)
{
    double x = q[0];
    double y = q[1];
    double z = q[2];
    double w = q[3];
    return (cz_mat3){{{1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)},
                      {2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)},
                      {2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)}}};
}

#endif
