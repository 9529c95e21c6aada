#include "tests/sim/dynamics/pile.h"

#define SPACING 0.42
#define DEEPEST 0.005

cz_shape_def cz_pile_shape(size_t index)
{
    static const double corners[] = {0, 0, 0,   0.2,  0,    0,    0,   0.2, 0,
                                     0, 0, 0.2, -0.1, -0.1, 0.05, 0.1, 0.1, -0.12};
    static const cz_shape_def shapes[] = {
        {.type = CZ_SHAPE_SPHERE, .radius = 0.12},
        {.type = CZ_SHAPE_BOX, .size = {0.25, 0.2, 0.15}},
        {.type = CZ_SHAPE_CAPSULE, .radius = 0.07, .length = 0.2},
        {.type = CZ_SHAPE_CYLINDER, .radius = 0.1, .length = 0.2},
        {.type = CZ_SHAPE_CONE, .radius = 0.12, .length = 0.25},
        {.type = CZ_SHAPE_ELLIPSOID, .radii = {0.15, 0.1, 0.08}},
        {.type = CZ_SHAPE_CONVEX, .vertices = corners, .vertex_count = CZ_COUNT_OF(corners) / 3},
    };
    cz_shape_def def = shapes[index];
    def.struct_size = sizeof def;
    return def;
}

static cz_status add_pen(const cz_pile *pile, cz_world *world, cz_error *error)
{
    cz_shape_def plane = {.struct_size = sizeof plane, .type = CZ_SHAPE_PLANE};
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    def.motion = CZ_MOTION_STATIC;
    CZ_TRY(cz_shapes_add(world, &plane, 1, sizeof plane, &def.shape, error));
    CZ_TRY(cz_bodies_add(world, &def, 1, sizeof def, NULL, error));
    static const cz_vec3 outwards[] = {{1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}};
    for (size_t i = 0; i < CZ_COUNT_OF(outwards); i++) {
        cz_vec3_store(def.pose.position, cz_scale(outwards[i], pile->half_width));
        cz_vec3_store(def.pose.orientation, cz_cross(outwards[i], (cz_vec3){0, 0, 1}));
        CZ_TRY(cz_bodies_add(world, &def, 1, sizeof def, NULL, error));
    }
    return CZ_OK;
}

cz_status cz_pile_build(cz_pile *pile, cz_world *world, uint64_t seed, int side, int layers, cz_error *error)
{
    *pile = (cz_pile){.random = {seed}, .half_width = SPACING * side / 2};
    for (size_t i = 0; i < CZ_COUNT_OF(pile->shapes); i++) {
        cz_shape_def shape = cz_pile_shape(i);
        CZ_TRY(cz_shapes_add(world, &shape, 1, sizeof shape, &pile->shapes[i], error));
    }
    for (int layer = 0; layer < layers; layer++) {
        for (int across = 0; across < side * side; across++) {
            cz_body_def def;
            cz_body_def_init(&def, sizeof def);
            def.motion = CZ_MOTION_DYNAMIC;
            def.shape = pile->shapes[cz_random_below(&pile->random, CZ_COUNT_OF(pile->shapes))];
            int row = across / side;
            cz_vec3 cell = {across % side - (side - 1) / 2.0, row - (side - 1) / 2.0, layer + 1};
            cz_vec3_store(def.pose.position, cz_scale(cell, SPACING));
            cz_random_unit(&pile->random, def.pose.orientation, 4);
            cz_random_unit(&pile->random, def.velocity, 3);
            def.density = cz_random_between(&pile->random, 500, 2000);
            def.friction = cz_random_between(&pile->random, 0.3, 0.9);
            def.restitution = cz_random_below(&pile->random, 3) * 0.2;
            CZ_TRY(cz_bodies_add(world, &def, 1, sizeof def, NULL, error));
            pile->count++;
        }
    }
    return add_pen(pile, world, error);
}

size_t cz_pile_check_rest(const cz_pile *pile, cz_lab *lab, double speed)
{
    cz_error error;
    cz_bodies *bodies = NULL;
    ck_assert_ok(cz_bodies_read(lab->world, &bodies, &error));
    size_t asleep = 0;
    for (size_t row = 0; row < pile->count; row++) {
        cz_vec3 position = cz_vec3_load(cz_bodies_positions(bodies) + 3 * row);
        ck_assert(fmax(fabs(position.x), fabs(position.y)) < pile->half_width + DEEPEST &&
                  position.z > -DEEPEST);
        ck_assert_double_lt(cz_length(cz_vec3_load(cz_bodies_velocities(bodies) + 3 * row)), speed);
        asleep += cz_bodies_asleep(bodies)[row];
    }
    cz_bodies_free(bodies);
    ck_assert_uint_gt(cz_report_count(lab->report), pile->count);
    for (size_t row = 0; row < cz_report_count(lab->report); row++) {
        ck_assert_double_gt(cz_report_distances(lab->report)[row], -DEEPEST);
    }
    return asleep;
}
