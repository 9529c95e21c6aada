/* Müller, Heidelberger, Teschner and Gross, "Meshless Deformations Based on Shape Matching" (2005). */
#include "server/collision/convex/bulk.h"
#include "server/dynamics/mobile/models.h"

/* An axis that the moments shrink to this share of the longest has only rounding for a direction. */
#define LEAST_AXIS 1e-7

/* The pull of inserted particles beside that of the goals. Up to two edges of a vertex lie over one ridge. */
#define BEAD_SHARE 0.5

/* Unit and square to `axis`: as near to `wish` as can be, or else to one of the fallbacks. */
static cz_vec3 square_to(cz_vec3 axis, cz_vec3 wish, double least, const cz_vec3 *fallbacks)
{
    cz_vec3 part = cz_add_scaled(wish, axis, -cz_dot(wish, axis));
    if (cz_length(part) <= least) {
        wish = fallbacks[fabs(cz_dot(fallbacks[0], axis)) > fabs(cz_dot(fallbacks[1], axis))];
        part = cz_add_scaled(wish, axis, -cz_dot(wish, axis));
    }
    return cz_direction_of(part);
}

/* A (A^T A)^(-1/2), but with the shortest axis taken from the other two. So it is a rotation also for a body
 * that is flat or turned inside out. */
cz_mat3 cz_best_rotation(const cz_mat3 *moments)
{
    static const cz_vec3 units[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    double gram[3][3];
    for (int i = 0; i < 3; i++) {
        cz_vec3_store(gram[i], cz_unrotate(moments, cz_rotate(moments, units[i])));
    }
    double turn[4] = {0, 0, 0, 1};
    cz_turn_to_principal_axes(gram, turn);
    cz_mat3 axes = cz_mat3_of_quaternion(turn);
    int longest = 0;
    for (int i = 1; i < 3; i++) {
        longest = gram[i][i] > gram[longest][longest] ? i : longest;
    }
    int middle = (longest + 1) % 3;
    middle = gram[middle][middle] >= gram[(longest + 2) % 3][(longest + 2) % 3] ? middle : (longest + 2) % 3;
    cz_mat3 from = {{cz_rotate(&axes, units[longest]), cz_rotate(&axes, units[middle])}};
    from.row[2] = cz_cross(from.row[0], from.row[1]);
    cz_vec3 image = cz_rotate(moments, from.row[0]);
    cz_mat3 to = {{cz_vec3_is_zero(image) ? from.row[0] : cz_direction_of(image)}};
    to.row[1] =
        square_to(to.row[0], cz_rotate(moments, from.row[1]), LEAST_AXIS * cz_length(image), from.row + 1);
    to.row[2] = cz_cross(to.row[0], to.row[1]);
    cz_mat3 rotation;
    for (int i = 0; i < 3; i++) {
        rotation.row[i] = cz_unrotate(&from, cz_rotate(&to, units[i]));
    }
    return rotation;
}

void cz_matching_substep(const cz_mobile_substep *step)
{
    cz_mobile *mobile = step->mobile;
    const cz_vec3 *rest = mobile->wiring->rest.items;
    cz_mote *motes = mobile->motes.items;
    size_t count = mobile->motes.count;
    cz_vec3 rest_centre = {0, 0, 0};
    cz_vec3 centre = {0, 0, 0};
    cz_vec3 drift = {0, 0, 0};
    for (size_t i = 0; i < count; i++) {
        rest_centre = cz_add_scaled(rest_centre, rest[i], 1 / (double)count);
        centre = cz_add_scaled(centre, motes[i].berth.position, 1 / (double)count);
        drift = cz_add_scaled(drift, motes[i].velocity, 1 / (double)count);
    }
    cz_mat3 moments = {0};
    for (size_t i = 0; i < count; i++) {
        cz_vec3 now = cz_sub(motes[i].berth.position, centre);
        cz_vec3 then = cz_sub(rest[i], rest_centre);
        moments.row[0] = cz_add_scaled(moments.row[0], then, now.x);
        moments.row[1] = cz_add_scaled(moments.row[1], then, now.y);
        moments.row[2] = cz_add_scaled(moments.row[2], then, now.z);
    }
    cz_mat3 rotation = cz_best_rotation(&moments);
    cz_vec3 *pulls = step->scratch;
    for (size_t i = 0; i < count; i++) {
        cz_vec3 goal = cz_add(centre, cz_rotate(&rotation, cz_sub(rest[i], rest_centre)));
        pulls[i] = cz_sub(goal, motes[i].berth.position);
    }
    cz_add_bead_pulls(mobile, BEAD_SHARE, pulls);
    for (size_t i = 0; i < count; i++) {
        cz_vec3 velocity =
            cz_add_scaled(motes[i].velocity, cz_sub(drift, motes[i].velocity), step->matter->damping);
        velocity = cz_add_scaled(velocity, pulls[i], step->matter->stiffness / step->dt);
        motes[i].velocity = cz_add_scaled(velocity, step->gravity, step->dt);
        step->targets[i] = cz_add_scaled(motes[i].berth.position, motes[i].velocity, step->dt);
    }
}
