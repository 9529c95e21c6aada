/* Kinematic bodies whose owners integrate them from the loads in the reports. */
#include "tests/sim/dynamics/lab.h"

#define DT 0.01

typedef struct outsider {
    cz_id id;
    double mass;
    cz_vec3 position, velocity;
} outsider;

static outsider add_outsider(cz_lab *lab, double mass, cz_vec3 position, cz_vec3 velocity)
{
    cz_body_def def = cz_lab_ball(lab, 0.5, position);
    def.motion = CZ_MOTION_KINEMATIC;
    def.mass = mass;
    def.friction = 0;
    def.restitution = 0.5;
    cz_vec3_store(def.velocity, velocity);
    return (outsider){cz_lab_add(lab, def), mass, position, velocity};
}

static void integrate(cz_lab *lab, outsider *body, size_t row, cz_vec3 gravity)
{
    ck_assert_uint_eq(cz_report_load_ids(lab->report)[row], body->id);
    cz_vec3 force = cz_vec3_load(cz_report_load_forces(lab->report) + 3 * row);
    body->velocity = cz_add_scaled(body->velocity, cz_add_scaled(gravity, force, 1 / body->mass), DT);
    body->position = cz_add_scaled(body->position, body->velocity, DT);
    cz_lab_move(lab, body->id, &body->position, &body->velocity);
}

START_TEST(two_outsiders_collide_and_keep_their_momentum)
{
    cz_lab lab = cz_lab_open(cz_lab_weightless(), 1 + (uint32_t)_i % 2);
    outsider first = add_outsider(&lab, 1, (cz_vec3){0}, (cz_vec3){2, 0, 0});
    outsider second = add_outsider(&lab, 3, (cz_vec3){1.5 + 0.003 * _i, 0, 0}, (cz_vec3){0});
    for (int tick = 0; tick < 100; tick++) {
        cz_lab_run(&lab, 1);
        ck_assert_uint_eq(cz_report_load_count(lab.report), 2);
        integrate(&lab, &first, 0, (cz_vec3){0});
        integrate(&lab, &second, 1, (cz_vec3){0});
        ck_assert_near(first.velocity.x + 3 * second.velocity.x, 2.0, 1e-13);
    }
    ck_assert_near(second.velocity.x - first.velocity.x, 1.0, 0.15);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(an_outsider_and_a_dynamic_body_keep_their_momentum)
{
    cz_lab lab = cz_lab_open(cz_lab_weightless(), 1 + (uint32_t)_i);
    outsider own = add_outsider(&lab, 4, (cz_vec3){0}, (cz_vec3){2, 0, 0});
    cz_body_def def = cz_lab_cube(&lab, 1, (cz_vec3){1.5, 0.3, 0});
    def.mass = 2;
    cz_id box = cz_lab_add(&lab, def);
    for (int tick = 0; tick < 100; tick++) {
        cz_lab_run(&lab, 1);
        integrate(&lab, &own, 0, (cz_vec3){0});
    }
    double pushed = cz_lab_read(&lab, box).velocity.x;
    ck_assert_double_gt(pushed, 1);
    ck_assert_near(4 * own.velocity.x + 2 * pushed, 8.0, 1e-13);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(an_outsider_comes_to_rest_on_the_floor)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    outsider own = add_outsider(&lab, 4, (cz_vec3){0, 0, 1}, (cz_vec3){0});
    cz_lab_add(&lab, cz_lab_floor(&lab));
    for (int tick = 0; tick < 400; tick++) {
        cz_lab_run(&lab, 1);
        integrate(&lab, &own, 0, (cz_vec3){0, 0, -CZ_LAB_GRAVITY});
    }
    ck_assert_double_lt(cz_length(own.velocity), 1e-6);
    ck_assert_near(0.5 - own.position.z, CZ_LAB_GRAVITY / 1600, 1e-3);
    cz_lab_close(&lab);
}
END_TEST

/* A haptic tool: the end of a rod is 2 mm into the floor, 1 m from the rod's origin. */
START_TEST(a_stiffness_alone_gives_a_bare_spring)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 2);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_body_def def =
        cz_lab_def(&lab, CZ_SHAPE_CAPSULE, (cz_vec3){0.1, 4, 0}, (cz_vec3){0, 0, 0.098 + sqrt(3)});
    cz_lab_turn(&def, (cz_vec3){0, 1, 0}, 30);
    def.motion = CZ_MOTION_KINEMATIC;
    def.stiffness = 500;
    cz_lab_add(&lab, def);
    for (int tick = 0; tick < 3; tick++) {
        cz_lab_run(&lab, 1);
        ck_assert_near(cz_report_load_forces(lab.report)[2], 1.0, 1e-9);
        ck_assert_near(cz_report_load_torques(lab.report)[1], 1.0, 1e-9);
        ck_assert_near(cz_report_forces(lab.report)[2], 1.0, 1e-9);
    }
    def.stiffness = 0;
    cz_lab_change(&lab, 2, def, CZ_CHANGE_MASS);
    cz_lab_run(&lab, 1);
    ck_assert_uint_eq(cz_report_count(lab.report), 1);
    ck_assert_uint_eq(cz_report_load_count(lab.report), 0);
    ck_assert_ptr_null(cz_report_forces(lab.report));
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_tray_weighs_what_sleeps_on_it)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1 + (uint32_t)_i);
    cz_body_def tray = cz_lab_def(&lab, CZ_SHAPE_BOX, (cz_vec3){2, 2, 0.2}, (cz_vec3){0, 0, -0.1});
    tray.motion = CZ_MOTION_KINEMATIC;
    tray.stiffness = 1e6;
    cz_lab_add(&lab, tray);
    cz_lab_add(&lab, cz_lab_cube(&lab, 0.2, (cz_vec3){0.5, 0, 0.1}));
    cz_lab_run(&lab, 150);
    ck_assert(cz_lab_read(&lab, 2).asleep);
    ck_assert_near(cz_report_load_forces(lab.report)[2], -8 * CZ_LAB_GRAVITY, 1e-3);
    ck_assert_near(cz_report_load_torques(lab.report)[1], 0.5 * 8 * CZ_LAB_GRAVITY, 1e-3);
    cz_lab_close(&lab);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("outside simulators");
    TCase *loads = cz_test_case(suite, "loads");
    tcase_add_loop_test(loads, two_outsiders_collide_and_keep_their_momentum, 0, 8);
    tcase_add_loop_test(loads, an_outsider_and_a_dynamic_body_keep_their_momentum, 0, 2);
    tcase_add_test(loads, an_outsider_comes_to_rest_on_the_floor);
    tcase_add_test(loads, a_stiffness_alone_gives_a_bare_spring);
    tcase_add_loop_test(loads, a_tray_weighs_what_sleeps_on_it, 0, 2);
    return suite;
}
