/* Seeded heaps of cables and cloth of any stiffness and weight, thrown together at any length of step. */
#include "tests/support/random.h"
#include "tests/unit/thin/run.h"

enum {
    DEFAULT_SEEDS = 6,
    STEPS = 50
};

static cz_random dice;

static double any_scale(double least, double most)
{
    return least * pow(most / least, cz_random_between(&dice, 0, 1));
}

static cz_fabric any_fabric(double stiffest)
{
    cz_fabric fabric = {.drag = 0.2};
    fabric.mass = any_scale(0.05, 2);
    fabric.radius = any_scale(0.001, 0.01);
    fabric.stiffness = any_scale(100, stiffest);
    fabric.bending = any_scale(1e-7, 1e-2);
    fabric.damping = any_scale(1e-4, 1e-2);
    fabric.friction = cz_random_between(&dice, 0, 1);
    return fabric;
}

/* Each lies level, at its own height, and is thrown down. */
static void add_layer(cz_rig *rig, double height)
{
    double angle = cz_random_between(&dice, 0, M_PI);
    cz_vec3 along = {0.6 * cos(angle), 0.6 * sin(angle), 0};
    cz_vec3 across = {-along.y, along.x, 0};
    cz_vec3 from = cz_add_scaled((cz_vec3){0.01, 0, height}, along, -0.5);
    size_t first = rig->particles.count;
    bool cable = cz_random_below(&dice, 2);
    cz_fabric fabric = any_fabric(cable ? 1e6 : 1e4);
    if (cable) {
        cz_test_add_straight_cable(rig, from, cz_add(from, along), 20, &fabric);
    } else {
        cz_test_add_grid(rig, cz_add_scaled(from, across, -0.5), across, along, 6, &fabric);
    }
    double speed = any_scale(0.1, 6);
    for (size_t i = first; i < rig->particles.count; i++) {
        rig->particles.items[i].velocity.z = -speed;
    }
}

START_TEST(every_step_is_resolved_and_nothing_crosses)
{
    dice.state = (uint64_t)_i;
    cz_rig rig = cz_test_rig(_i % 4 == 3 ? CZ_RESPONSE_PROGRAMME : CZ_RESPONSE_SPRINGS);
    for (int layer = 0; layer < 3; layer++) {
        add_layer(&rig, 0.2 + 0.06 * layer);
    }
    cz_test_add_floor(&rig)->pose.position[2] = -0.15;
    if (_i % 3 == 0) {
        cz_test_add_pulley(&rig, 0.1, 10, 2);
    } else {
        cz_shape_def def = _i % 3 == 1 ? (cz_shape_def){.type = CZ_SHAPE_BOX, .size = {0.2, 0.1, 0.2}}
                                       : (cz_shape_def){.type = CZ_SHAPE_CONE, .radius = 0.1, .length = 0.2};
        cz_test_add_convex(&rig, def, (cz_vec3){0, 0, 0})->spin.z = 2;
    }
    ck_assert(!cz_test_is_crossed(&rig));
    cz_test_run(&rig, any_scale(0.004, 0.03), STEPS, true);
    ck_assert_double_gt(cz_test_lowest(&rig), -0.15);
    cz_test_free_rig(&rig);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("tangles");
    tcase_add_loop_test(cz_test_case(suite, "tangles"), every_step_is_resolved_and_nothing_crosses, 0,
                        cz_test_seeds(DEFAULT_SEEDS));
    return suite;
}
