#include "server/collision/primitives/exact.h"

#include <string.h>

/* 2^27 + 1, which cuts a double into halves whose products are exact (Veltkamp). */
#define SPLITTER 134217729.0

/* The most terms of a difference, of a 2 by 2 determinant of differences, and of one of those times another.
 */
#define DIFFERENCE_TERMS 2
#define MINOR_TERMS 16
#define COFACTOR_TERMS 64

typedef struct difference {
    double terms[DIFFERENCE_TERMS];
    int count;
} difference;

/* Returns a + b, rounded, and appends what that lost (Knuth). */
static double add(double a, double b, double *terms, int *count)
{
    double sum = a + b;
    double of_b = sum - a;
    double lost = (a - (sum - of_b)) + (b - of_b);
    if (fabs(lost) > 0) { /* never a NaN, which would be one more term than there is room for */
        terms[(*count)++] = lost;
    }
    return sum;
}

static double upper_half(double value)
{
    double large = SPLITTER * value;
    return large - (large - value);
}

/* What rounding takes from a * b (Dekker). */
static double product_error(double a, double b)
{
    double a_high = upper_half(a);
    double b_high = upper_half(b);
    double a_low = a - a_high;
    double b_low = b - b_high;
    return a_low * b_low - (((a * b - a_high * b_high) - a_low * b_high) - a_high * b_low);
}

static int finish(double largest, double *terms, int count)
{
    if (largest != 0) {
        terms[count++] = largest;
    }
    return count;
}

int cz_expansion_difference(double a, double b, double *result)
{
    int count = 0;
    double sum = add(a, -b, result, &count);
    return finish(sum, result, count);
}

int cz_expansion_sum(const double *a, int a_count, const double *b, int b_count, double *result)
{
    int count = 0;
    double sum = 0;
    for (int i = 0, j = 0; i < a_count || j < b_count;) {
        bool from_a = j >= b_count || (i < a_count && fabs(a[i]) < fabs(b[j]));
        sum = add(sum, from_a ? a[i++] : b[j++], result, &count);
    }
    return finish(sum, result, count);
}

int cz_expansion_scale(const double *terms, int count, double factor, double *result)
{
    int made = 0;
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum = add(sum, product_error(terms[i], factor), result, &made);
        sum = add(terms[i] * factor, sum, result, &made);
    }
    return finish(sum, result, made);
}

int cz_expansion_product(const double *a, int a_count, const double *b, int b_count, double *result,
                         double *spare)
{
    int count = 0;
    for (int i = 0; i < b_count; i++) {
        memcpy(spare, result, (size_t)count * sizeof *spare);
        int scaled = cz_expansion_scale(a, a_count, b[i], spare + count);
        count = cz_expansion_sum(spare, count, spare + count, scaled, result);
    }
    return count;
}

static difference difference_of(double a, double b)
{
    difference made = {0};
    made.count = cz_expansion_difference(a, b, made.terms);
    return made;
}

/* The determinant of b - a and c - a. */
static int minor_of(double ax, double ay, double bx, double by, double cx, double cy, double *result)
{
    difference factors[2][2] = {{difference_of(bx, ax), difference_of(cy, ay)},
                                {difference_of(ay, by), difference_of(cx, ax)}};
    double products[2][MINOR_TERMS / 2];
    double spare[MINOR_TERMS];
    int counts[2];
    for (int i = 0; i < 2; i++) {
        counts[i] = cz_expansion_product(factors[i][0].terms, factors[i][0].count, factors[i][1].terms,
                                         factors[i][1].count, products[i], spare);
    }
    return cz_expansion_sum(products[0], counts[0], products[1], counts[1], result);
}

int cz_orient2d_exactly(double ax, double ay, double bx, double by, double cx, double cy)
{
    double terms[MINOR_TERMS];
    return cz_expansion_sign(terms, minor_of(ax, ay, bx, by, cx, cy, terms));
}

/* Leaves six times the signed volume in the second of the sums. */
static int expand_volume(const cz_vec3 *a, const cz_vec3 *b, const cz_vec3 *c, const cz_vec3 *d,
                         double sums[2][3 * COFACTOR_TERMS])
{
    double at[4][3] = {{a->x, a->y, a->z}, {b->x, b->y, b->z}, {c->x, c->y, c->z}, {d->x, d->y, d->z}};
    int count = 0;
    for (int axis = 0; axis < 3; axis++) {
        int u = (axis + 1) % 3;
        int v = (axis + 2) % 3;
        double minor[MINOR_TERMS];
        double cofactor[COFACTOR_TERMS];
        double spare[COFACTOR_TERMS + 2 * MINOR_TERMS];
        difference rise = difference_of(at[3][axis], at[0][axis]);
        int terms = minor_of(at[0][u], at[0][v], at[1][u], at[1][v], at[2][u], at[2][v], minor);
        terms = cz_expansion_product(minor, terms, rise.terms, rise.count, cofactor, spare);
        count = cz_expansion_sum(sums[axis % 2], count, cofactor, terms, sums[(axis + 1) % 2]);
    }
    return count;
}

static double volume_of(const cz_vec3 *plane, const cz_vec3 *point)
{
    double sums[2][3 * COFACTOR_TERMS] = {0};
    double volume = 0;
    for (int i = 0, count = expand_volume(plane, plane + 1, plane + 2, point, sums); i < count; i++) {
        volume += sums[1][i];
    }
    return volume;
}

int cz_orient3d_exactly(const cz_vec3 *a, const cz_vec3 *b, const cz_vec3 *c, const cz_vec3 *d)
{
    double sums[2][3 * COFACTOR_TERMS];
    return cz_expansion_sign(sums[1], expand_volume(a, b, c, d, sums));
}

double cz_plane_crossing(const cz_vec3 *plane, cz_vec3 from, cz_vec3 to)
{
    double errors[2];
    double start = cz_rough_volume(plane[0], plane[1], plane[2], from, &errors[0]);
    double end = cz_rough_volume(plane[0], plane[1], plane[2], to, &errors[1]);
    if (errors[0] + errors[1] > CZ_CROSSING_ERROR * fabs(start - end)) {
        start = volume_of(plane, &from);
        end = volume_of(plane, &to);
    }
    return start == end ? 0 : fmin(fmax(start / (start - end), 0), 1);
}
