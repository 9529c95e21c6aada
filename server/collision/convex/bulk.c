/* A hull is summed as simplices that share a point inside it (Tonon, 2004), and its principal axes come from
 * Jacobi's rotations, which need no trigonometry. */
#include "server/collision/convex/bulk.h"

#include <string.h>

/* A smaller correlation of two axes, or relative difference of two widths, is rounding. */
#define ROUNDING 1e-12

/* The rotations converge quadratically, so this is ample. */
#define JACOBI_SWEEPS 12

typedef struct surface {
    const cz_vec3 *points;
    const cz_triangle *triangles;
    size_t count;
    bool flat;
} surface;

/* Moves the bulk's centre, which is inside, to the centre of mass, and gives the covariance in its axes. */
static void integrate(const surface *hull, cz_bulk *bulk, double covariance[3][3])
{
    cz_mat3 axes = cz_mat3_of_quaternion(bulk->axes);
    double total = 0;
    double first[3] = {0};
    double second[3][3] = {{0}};
    for (size_t t = 0; t < hull->count; t++) {
        cz_vec3 at[3];
        double terms[4][3];
        for (int k = 0; k < 3; k++) {
            at[k] = cz_unrotate(&axes, cz_sub(hull->points[hull->triangles[t].corners[k]], bulk->centre));
            cz_vec3_store(terms[k], at[k]);
        }
        cz_vec3_store(terms[3], cz_add(cz_add(at[0], at[1]), at[2]));
        cz_vec3 area = cz_cross(cz_sub(at[1], at[0]), cz_sub(at[2], at[0]));
        double weight = hull->flat ? cz_length(area) : fabs(cz_dot(area, at[0]));
        total += weight;
        for (int i = 0; i < 3; i++) {
            first[i] += weight * terms[3][i];
            for (int k = 0; k < 12; k++) {
                second[i][k % 3] += weight * (terms[k / 3][i] * terms[k / 3][k % 3]);
            }
        }
    }
    double corners = hull->flat ? 3 : 4;
    for (int i = 0; i < 3; i++) {
        first[i] /= corners * total;
    }
    for (int i = 0; i < 9; i++) {
        covariance[i / 3][i % 3] =
            second[i / 3][i % 3] / (corners * (corners + 1) * total) - first[i / 3] * first[i % 3];
    }
    bulk->measure = total / (hull->flat ? 2 : 6);
    bulk->centre = cz_add(bulk->centre, cz_rotate(&axes, cz_vec3_load(first)));
}

static void normalize(double *quaternion)
{
    cz_vec3 vector = cz_vec3_load(quaternion);
    double length = sqrt(cz_dot(vector, vector) + quaternion[3] * quaternion[3]);
    for (int i = 0; i < 4; i++) {
        quaternion[i] /= length;
    }
}

/* Turns the axes about the `r`th until the other two are uncorrelated. */
static void turn_about(int r, double covariance[3][3], double *axes)
{
    int p = (r + 1) % 3;
    int q = (r + 2) % 3;
    double shared = covariance[p][q];
    if (fabs(shared) <= ROUNDING * sqrt(fabs(covariance[p][p] * covariance[q][q]))) {
        return;
    }
    double lead = (covariance[p][p] - covariance[q][q]) / 2;
    double tangent = shared / (lead + copysign(sqrt(lead * lead + shared * shared), lead));
    if (!isfinite(tangent)) {
        return;
    }
    double cosine = 1 / sqrt(1 + tangent * tangent);
    double sine = tangent * cosine;
    double with_p = covariance[r][p];
    double with_q = covariance[r][q];
    covariance[p][p] += tangent * shared;
    covariance[q][q] -= tangent * shared;
    covariance[p][q] = covariance[q][p] = 0;
    covariance[r][p] = covariance[p][r] = cosine * with_p + sine * with_q;
    covariance[r][q] = covariance[q][r] = cosine * with_q - sine * with_p;

    double half_tangent = sine / (1 + cosine);
    double old[4];
    memcpy(old, axes, sizeof old);
    axes[p] += half_tangent * old[q];
    axes[q] -= half_tangent * old[p];
    axes[r] += half_tangent * old[3];
    axes[3] -= half_tangent * old[r];
    normalize(axes);
}

void cz_turn_to_principal_axes(double covariance[3][3], double *axes)
{
    for (int turn = 0; turn < 3 * JACOBI_SWEEPS; turn++) {
        turn_about(turn % 3, covariance, axes);
    }
}

static cz_vec3 mean_corner(const surface *hull)
{
    cz_vec3 sum = {0};
    for (size_t i = 0; i < 3 * hull->count; i++) {
        sum = cz_add(sum, hull->points[hull->triangles[i / 3].corners[i % 3]]);
    }
    return cz_scale(sum, 1 / (3 * (double)hull->count));
}

/* The first pass only finds axes in which the second loses no digits of a leaf's or needle's thickness. */
cz_bulk cz_bulk_of_triangles(const cz_vec3 *points, const cz_triangle *triangles, size_t count, bool flat)
{
    surface hull = {points, triangles, count, flat};
    cz_bulk bulk = {.centre = mean_corner(&hull), .axes = {0, 0, 0, 1}};
    double covariance[3][3];
    for (int pass = 0; pass < 2; pass++) {
        integrate(&hull, &bulk, covariance);
        cz_turn_to_principal_axes(covariance, bulk.axes);
    }
    int thinnest = 0;
    for (int i = 0; i < 3; i++) {
        bulk.widths[i] = sqrt(12 * fmax(covariance[i][i], 0));
        for (int k = 0; k < i; k++) {
            bool same = fabs(bulk.widths[i] - bulk.widths[k]) <= ROUNDING * bulk.widths[k];
            bulk.widths[i] = same ? bulk.widths[k] : bulk.widths[i];
        }
        thinnest = bulk.widths[i] < bulk.widths[thinnest] ? i : thinnest;
    }
    bulk.widths[thinnest] = flat ? 0 : bulk.widths[thinnest];
    return bulk;
}

cz_bulk cz_bulk_of_segment(cz_vec3 from, cz_vec3 to)
{
    cz_vec3 along = to.z < from.z ? cz_sub(from, to) : cz_sub(to, from);
    double length = cz_length(along);
    cz_bulk bulk = {.measure = length,
                    .centre = cz_scale(cz_add(from, to), 0.5),
                    .axes = {-along.y, along.x, 0, length > 0 ? length + along.z : 1},
                    .widths = {0, 0, length}};
    normalize(bulk.axes);
    return bulk;
}
