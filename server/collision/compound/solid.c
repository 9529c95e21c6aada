/* A compound's matter, by the parallel axis theorem. */
#include "server/collision/classes.h"
#include "server/collision/compound/compound.h"
#include "server/collision/convex/bulk.h"

/* A smaller relative difference of two widths is rounding. */
#define SAME_WIDTH 1e-12

static void add_square(double covariance[3][3], cz_vec3 vector, double weight)
{
    double terms[3];
    cz_vec3_store(terms, vector);
    for (int i = 0; i < 9; i++) {
        covariance[i / 3][i % 3] += weight * (terms[i / 3] * terms[i % 3]);
    }
}

static void add_part(double covariance[3][3], const cz_part *part, cz_vec3 centre, double share)
{
    static const cz_vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const cz_solid *solid = &part->geometry->solid;
    cz_mat3 principal = cz_mat3_of_quaternion(solid->axes);
    cz_mat3 rotation = cz_mat3_of_quaternion(part->pose.orientation);
    for (int i = 0; i < 3; i++) {
        double variance = (solid->moments[(i + 1) % 3] + solid->moments[(i + 2) % 3] - solid->moments[i]) / 2;
        add_square(covariance, cz_rotate(&rotation, cz_rotate(&principal, axes[i])), share * variance);
    }
    add_square(covariance, cz_sub(part->centre, centre), share);
}

/* Parts that are all points share the mass equally. */
static double share_of(const cz_compound *compound, const cz_part *part, double volume)
{
    return volume > 0 ? part->geometry->solid.volume / volume : 1 / (double)compound->parts.count;
}

static void find_moments(double covariance[3][3], double least_width, cz_solid *solid)
{
    double widths[3];
    cz_turn_to_principal_axes(covariance, solid->axes);
    for (int i = 0; i < 3; i++) {
        widths[i] = fmax(sqrt(12 * fmax(covariance[i][i], 0)), least_width);
        for (int k = 0; k < i; k++) {
            widths[i] = fabs(widths[i] - widths[k]) <= SAME_WIDTH * widths[k] ? widths[k] : widths[i];
        }
    }
    for (int i = 0; i < 3; i++) {
        double a = widths[(i + 1) % 3];
        double b = widths[(i + 2) % 3];
        solid->moments[i] = (a * a + b * b) / 12;
    }
    solid->thickness = fmin(widths[0], fmin(widths[1], widths[2]));
}

void cz_compound_solid(const cz_compound *compound, cz_solid *solid)
{
    const cz_part *first = compound->parts.items;
    const cz_part *end = first + compound->parts.count;
    *solid = (cz_solid){.axes = {0, 0, 0, 1}};
    double volume = 0;
    for (const cz_part *part = first; part < end; part++) {
        volume += part->geometry->solid.volume;
        solid->curved |= part->geometry->solid.curved;
    }
    cz_vec3 centre = {0};
    for (const cz_part *part = first; part < end; part++) {
        centre = cz_add_scaled(centre, part->centre, share_of(compound, part, volume));
    }
    double covariance[3][3] = {{0}};
    for (const cz_part *part = first; part < end; part++) {
        add_part(covariance, part, centre, share_of(compound, part, volume));
        solid->radius = fmax(solid->radius, cz_length(cz_sub(part->centre, centre)) + part->radius);
    }
    double least = CZ_LEAST_THICKNESS * compound->diameter;
    find_moments(covariance, least, solid);
    solid->volume = volume > 0 ? volume : (double)compound->parts.count * least * least * least;
    cz_vec3_store(solid->centre, cz_add(compound->centre, centre));
}
