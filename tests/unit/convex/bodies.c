#include "tests/unit/convex/bodies.h"

#include <string.h>

#include "server/base/pose.h"
#include "server/base/vec3.h"

static bool one_in(cz_random *random, uint32_t count)
{
    return cz_random_below(random, count) == 0;
}

static double power_of_ten(cz_random *random, double low, double high)
{
    return pow(10, cz_random_between(random, low, high));
}

static double nudge(cz_random *random)
{
    return (one_in(random, 2) ? 1 : -1) * power_of_ten(random, -14, -2);
}

static double random_extent(cz_random *random, test_family family)
{
    switch (family) {
    case FAMILY_ALIGNED:
    case FAMILY_TILTED:
    case FAMILY_COAXIAL:
    case FAMILY_FLAT:
        return 0.5 * (1 + cz_random_below(random, 4));
    case FAMILY_SLENDER:
        return one_in(random, 2) ? power_of_ten(random, -7, -1) : cz_random_between(random, 0.5, 2);
    case FAMILY_ROUND:
        return 1 + (one_in(random, 3) ? 0 : power_of_ten(random, -8, -0.5));
    default:
        return cz_random_between(random, 0.3, 1.6);
    }
}

/* A point of a cloud, a lattice, a ball's surface, a prism or a pyramid, within a unit cube. */
static void hull_point(cz_random *random, uint32_t kind, size_t index, size_t count, double *point)
{
    size_t step = index / 2;
    size_t steps = (count + 1) / 2;
    double angle = 2 * M_PI * (double)step / (double)steps;
    cz_random_unit(random, point, 3);
    for (int i = 0; i < 3; i++) {
        point[i] = kind == 0   ? cz_random_between(random, -0.5, 0.5)
                   : kind == 1 ? 0.5 * cz_random_below(random, 3) - 0.5
                               : point[i] / 2;
    }
    if (kind >= 3) {
        double radius = kind == 4 && index % 2 ? 0 : 0.5;
        cz_vec3_store(point, (cz_vec3){radius * cos(angle), radius * sin(angle), index % 2 ? 0.5 : -0.5});
    }
}

static void random_hull(cz_random *random, test_family family, const double *extents, test_body *body)
{
    size_t count = 1 + cz_random_below(random, one_in(random, 8)   ? TEST_MAX_VERTICES
                                               : one_in(random, 3) ? 40
                                                                   : 10);
    uint32_t kind = family == FAMILY_ROUND ? 2 : cz_random_below(random, 5);
    double turn[4] = {0, 0, 0, 1};
    if (one_in(random, family == FAMILY_SLENDER ? 2 : 6)) {
        cz_random_unit(random, turn, 4);
    }
    cz_mat3 rotation = cz_mat3_of_quaternion(turn);
    double noise = one_in(random, 4) ? power_of_ten(random, -16, -6) : 0;
    body->def.vertex_count = count;
    for (size_t i = 0; i < count; i++) {
        double *point = &body->vertices[3 * i];
        hull_point(random, kind, i, count, point);
        for (int axis = 0; axis < 3; axis++) {
            point[axis] = point[axis] * extents[axis] + noise * cz_random_between(random, -1, 1);
        }
        cz_vec3_store(point, cz_rotate(&rotation, cz_vec3_load(point)));
    }
}

static void multiply(const double *a, const double *b, double *product)
{
    cz_vec3 u = cz_vec3_load(a);
    cz_vec3 v = cz_vec3_load(b);
    double w = a[3] * b[3] - cz_dot(u, v);
    cz_vec3_store(product, cz_add_scaled(cz_add_scaled(cz_cross(u, v), u, b[3]), v, a[3]));
    product[3] = w;
    cz_quaternion_normalize(product);
}

static void aligned_pose(cz_random *random, test_family family, cz_pose *pose)
{
    *pose = (cz_pose){.orientation = {0, 0, 0, 1}};
    for (int i = 0; i < 3; i++) {
        bool stays = family == FAMILY_COAXIAL ? i < 2 : family == FAMILY_FLAT && i == 2;
        pose->position[i] = stays || one_in(random, 3) ? 0 : 0.25 * cz_random_below(random, 5) - 0.5;
    }
    if (family == FAMILY_COAXIAL || family == FAMILY_FLAT || one_in(random, 4)) {
        cz_random_unit(random, &pose->orientation[2], 2);
    }
    for (int turns = 0; turns < 2 && one_in(random, family <= FAMILY_TILTED ? 2 : 4); turns++) {
        double turn[4] = {0, 0, 0, cz_random_below(random, 2)};
        turn[cz_random_below(random, 3)] = 1;
        multiply(turn, pose->orientation, pose->orientation);
    }
    if (family == FAMILY_TILTED || (family != FAMILY_ALIGNED && one_in(random, 3))) {
        pose->position[cz_random_below(random, 3)] += nudge(random);
        pose->orientation[cz_random_below(random, 3)] += nudge(random);
        cz_quaternion_normalize(pose->orientation);
    }
}

static void random_pose(cz_random *random, test_family family, cz_pose *pose)
{
    if (family != FAMILY_ORDINARY &&
        ((family != FAMILY_SLENDER && family != FAMILY_UNEQUAL && family != FAMILY_ROUND) ||
         one_in(random, 3))) {
        aligned_pose(random, family == FAMILY_ROUND ? FAMILY_COAXIAL : family, pose);
        return;
    }
    double range = family == FAMILY_ROUND ? power_of_ten(random, -9, -1) : cz_random_between(random, 0, 0.8);
    cz_random_unit(random, pose->orientation, 4);
    for (int i = 0; i < 3; i++) {
        pose->position[i] = cz_random_between(random, -range, range);
    }
}

void test_random_body(cz_random *random, test_family family, cz_shape_type type, test_body *body)
{
    double extents[3];
    body->def = (cz_shape_def){.struct_size = sizeof body->def, .type = type};
    for (int i = 0; i < 3; i++) {
        extents[i] = random_extent(random, family);
        body->def.radii[i] = extents[i] / 2;
    }
    if (family == FAMILY_FLAT) {
        extents[2] = type == CZ_SHAPE_CONE ? extents[2] : 0;
        for (int i = 0; i < 2 && type != CZ_SHAPE_CYLINDER && type != CZ_SHAPE_CONE; i++) {
            extents[i] *= !one_in(random, 4);
        }
    }
    memcpy(body->def.size, extents, sizeof extents);
    body->def.radius = extents[0] / 2;
    body->def.length = extents[2];
    if (type == CZ_SHAPE_CONVEX) {
        random_hull(random, family, extents, body);
    }
    if (family == FAMILY_UNEQUAL && one_in(random, 2)) {
        body->pose = (cz_pose){0};
        test_scale_body(body, power_of_ten(random, -6, -1));
    }
    random_pose(random, family, &body->pose);
}

void test_scale_body(test_body *body, double factor)
{
    body->def.radius *= factor;
    body->def.length *= factor;
    for (int i = 0; i < 3; i++) {
        body->def.size[i] *= factor;
        body->def.radii[i] *= factor;
        body->pose.position[i] *= factor;
    }
    for (size_t i = 0; i < 3 * body->def.vertex_count; i++) {
        body->vertices[i] *= factor;
    }
}

void test_turn_body(test_body *body, const double *quaternion)
{
    cz_mat3 rotation = cz_mat3_of_quaternion(quaternion);
    cz_vec3_store(body->pose.position, cz_rotate(&rotation, cz_vec3_load(body->pose.position)));
    multiply(quaternion, body->pose.orientation, body->pose.orientation);
}

void test_random_pair(cz_random *random, test_family family, cz_shape_type a, cz_shape_type b,
                      test_body pair[2])
{
    bool kissing = family == FAMILY_KISSING;
    if (kissing) {
        family = one_in(random, 2) ? FAMILY_ALIGNED : FAMILY_TILTED;
    }
    test_random_body(random, family, a, &pair[0]);
    test_random_body(random, family, b, &pair[1]);
    cz_contact contact;
    if ((kissing || one_in(random, 3)) && test_contact(&pair[0], &pair[1], INFINITY, &contact)) {
        double gap = one_in(random, 4) ? 0 : nudge(random);
        double shift = (kissing ? copysign(power_of_ten(random, -10, -6), gap) : gap) - contact.distance;
        for (int i = 0; i < 3; i++) {
            pair[1].pose.position[i] += shift * contact.normal[i];
        }
    }
    double turn[4];
    cz_random_unit(random, turn, 4);
    bool turned = one_in(random, kissing ? 2 : 3);
    double factor = one_in(random, 6) ? power_of_ten(random, -6, 6) : 1;
    double away = one_in(random, 10) ? power_of_ten(random, 0, 8) : 0;
    for (int i = 0; i < 2; i++) {
        if (turned) {
            test_turn_body(&pair[i], turn);
        }
        pair[i].pose.position[1] += away;
        test_scale_body(&pair[i], factor);
    }
}

cz_geometry *test_build(const test_body *body)
{
    cz_shape_def def = body->def;
    def.vertices = body->vertices;
    cz_geometry *geometry;
    return cz_geometry_build(&def, &geometry, NULL) == CZ_OK ? geometry : NULL;
}

bool test_contact(const test_body *a, const test_body *b, double margin, cz_contact *contact)
{
    cz_geometry *first = test_build(a);
    cz_geometry *second = test_build(b);
    bool found = cz_pair_contact(first, &a->pose, second, &b->pose, margin, NULL, contact);
    cz_geometry_free(first);
    cz_geometry_free(second);
    return found;
}
