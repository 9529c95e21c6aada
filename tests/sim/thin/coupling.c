/* Thin bodies and rigid ones push each other. */
#include "tests/sim/dynamics/grounds.h"
#include "tests/sim/thin/loom.h"

static cz_error error;

static cz_id add_with_mass(cz_lab *lab, cz_body_def def, double mass)
{
    def.mass = mass;
    return cz_lab_add(lab, def);
}

START_TEST(a_body_that_strikes_a_free_cloth_shares_its_momentum_and_gains_no_energy)
{
    static const cz_brick bricks[] = {{{0.3, 0.05, 0.05}, {0.1, 0, 0}, false},
                                      {{0.1, 0, 0}, {0, 0.1, 0}, true}};
    cz_lab lab = cz_loom_open(true);
    cz_id cloth = cz_lab_add(&lab, cz_loom_cloth(&lab, 5, 0.8, (cz_vec3){0}, cz_loom_fabric(0)));
    cz_vec3 place = {0.02, 0.01, 0.15};
    cz_body_def def = _i == 0   ? cz_lab_ball(&lab, 0.1, place)
                      : _i == 1 ? cz_lab_def(&lab, CZ_SHAPE_CONVEX, (cz_vec3){0.2, 0.15, 0.1}, place)
                                : cz_lab_compound(&lab, bricks, CZ_COUNT_OF(bricks), place);
    def.velocity[2] = -3;
    cz_id body = add_with_mass(&lab, def, 2);
    double told = 0;
    for (int tick = 0; tick < 120; tick++) {
        cz_lab_run(&lab, 1);
        told += cz_lab_row(&lab, cloth, body) < 0 ? 0 : cz_loom_force(&lab, cloth, body).z * 0.005;
        ck_assert_double_le(cz_length(cz_lab_read(&lab, body).velocity), 3);
    }
    cz_vec3 velocities[] = {cz_lab_read(&lab, cloth).velocity, cz_lab_read(&lab, body).velocity};
    ck_assert_double_lt(
        cz_length(cz_sub(cz_add_scaled(velocities[0], velocities[1], 2), (cz_vec3){0, 0, -6})), 0.01);
    ck_assert_double_lt(velocities[0].z, -1.5);
    ck_assert_double_gt(told, 0);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_body_that_passes_near_a_cloth_moves_as_if_there_were_none)
{
    cz_lab_body ends[2];
    for (int with_cable = 0; with_cable < 2; with_cable++) {
        cz_lab lab = cz_loom_open(false);
        cz_body_def def = cz_lab_def(&lab, CZ_SHAPE_CONVEX, (cz_vec3){0.1, 0.07, 0.05}, (cz_vec3){0, 0, 0.3});
        def.angular_velocity[0] = def.angular_velocity[2] = 9;
        cz_id id = cz_lab_add(&lab, def);
        const cz_vec3 frame[] = {{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}};
        cz_id cable =
            with_cable ? cz_lab_add(&lab, cz_loom_cable_through(&lab, frame, 4, cz_loom_fabric(0))) : 0;
        for (uint32_t vertex = 0; cable && vertex < 4; vertex++) {
            cz_loom_pin(&lab, cable, vertex, 0, NULL);
        }
        cz_lab_run(&lab, 80);
        ends[with_cable] = cz_lab_read(&lab, id);
        cz_lab_close(&lab);
    }
    ck_assert_mem_eq(&ends[0], &ends[1], offsetof(cz_lab_body, mass));
}
END_TEST

START_TEST(a_hammock_bears_a_ball_and_both_sleep)
{
    cz_lab lab = cz_loom_open(false);
    cz_id cloth = cz_loom_add_hammock(&lab, 4, 0.8, (cz_vec3){0}, cz_loom_fabric(40));
    cz_id ball = add_with_mass(&lab, cz_lab_ball(&lab, 0.1, (cz_vec3){0.02, 0.05, 0.3}), 3);
    cz_lab_run(&lab, 3000);
    ck_assert(cz_lab_read(&lab, cloth).asleep && cz_lab_read(&lab, ball).asleep);
    ck_assert_near(cz_loom_force(&lab, cloth, ball).z, 3 * CZ_LAB_GRAVITY, 0.01);
    ck_assert_double_gt(cz_lab_read(&lab, ball).position.z, cz_loom_read(&lab, cloth).lowest);
    cz_lab_close(&lab);
}
END_TEST

/* The floor's springs, which are explicit, bear what the implicit step puts on the box. */
START_TEST(a_box_under_a_heavy_cloth_passes_the_weight_to_the_floor_and_stays)
{
    cz_lab lab = cz_loom_open(false);
    cz_id floor = cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_id box = add_with_mass(&lab, cz_lab_cube(&lab, 0.5, (cz_vec3){0, 0, 0.25}), 1);
    cz_lab_run(&lab, 200);
    ck_assert(cz_lab_read(&lab, box).asleep);
    cz_id cloth =
        add_with_mass(&lab, cz_loom_cloth(&lab, 3, 0.4, (cz_vec3){0.02, 0.01, 0.53}, cz_loom_fabric(2)), 5);
    cz_lab_run(&lab, 90);
    ck_assert_near(cz_loom_force(&lab, box, cloth).z, 5 * CZ_LAB_GRAVITY, 0.02);
    ck_assert_near(cz_loom_force(&lab, floor, box).z, 6 * CZ_LAB_GRAVITY, 0.02);
    cz_lab_run(&lab, 500);
    cz_lab_body rested = cz_lab_read(&lab, box);
    ck_assert_double_lt(cz_length(cz_sub(rested.position, (cz_vec3){0, 0, 0.25})), 2e-3);
    ck_assert(rested.asleep && cz_lab_read(&lab, cloth).asleep);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_cable_that_swings_into_a_sleeping_box_wakes_it_and_drives_it)
{
    cz_lab lab = cz_loom_open(false);
    cz_body_def floor = cz_lab_floor(&lab);
    floor.friction = 0.01;
    cz_lab_add(&lab, floor);
    cz_id box = add_with_mass(&lab, cz_lab_cube(&lab, 0.3, (cz_vec3){0, 0, 0.15}), 1);
    cz_lab_run(&lab, 200);
    ck_assert(cz_lab_read(&lab, box).asleep);
    cz_body_def def =
        cz_loom_cable(&lab, (cz_vec3){-0.4, -0.1, 0.17}, (cz_vec3){-0.4, 0.1, 0.17}, 4, cz_loom_fabric(0));
    def.velocity[0] = 4;
    cz_lab_add(&lab, def);
    cz_lab_run(&lab, 18);
    ck_assert_near(cz_lab_read(&lab, box).velocity.x, 2.0, 0.15);
    cz_lab_close(&lab);
}
END_TEST

/* It is tied at its centre, so the cable's end is inside it. */
START_TEST(a_ball_on_a_cable_swings_as_a_pendulum_until_it_is_let_go)
{
    cz_lab lab = cz_loom_open(false);
    cz_vec3 end = {sin(0.1), 0, -cos(0.1)};
    cz_fabric_def fabric = cz_loom_fabric(0);
    fabric.stretching = 1e5;
    cz_id cable = add_with_mass(&lab, cz_loom_cable(&lab, (cz_vec3){0}, end, 21, fabric), 0.01);
    cz_id ball = add_with_mass(&lab, cz_lab_ball(&lab, 0.08, end), 5);
    cz_loom_pin(&lab, cable, 0, 0, NULL);
    cz_loom_pin(&lab, cable, 20, ball, NULL);
    double crossings[2] = {0};
    int found = 0;
    double before = end.x;
    for (int tick = 1; found < 2; tick++) {
        ck_assert_int_lt(tick, 400);
        cz_lab_run(&lab, 1);
        ck_assert_uint_eq(cz_loom_notice(&lab, cable), 0);
        double x = cz_lab_read(&lab, ball).position.x;
        crossings[found] = 0.005 * (tick - x / (x - before));
        found += (x < 0) != (before < 0);
        before = x;
    }
    ck_assert_near(crossings[1] - crossings[0], M_PI * sqrt(1 / CZ_LAB_GRAVITY), 0.005);
    ck_assert_near(cz_loom_force(&lab, cable, ball).z, 5 * CZ_LAB_GRAVITY, 0.02);
    ck_assert_near(cz_lab_read(&lab, ball).velocity.x, 0.1 * sqrt(CZ_LAB_GRAVITY), 0.05);
    ck_assert_ok(cz_bodies_remove(lab.world, &cable, 1, &error));
    cz_lab_run(&lab, 20);
    ck_assert_near(cz_lab_read(&lab, ball).velocity.z, -0.1 * CZ_LAB_GRAVITY, 0.02);
    cz_lab_close(&lab);
}
END_TEST

/* The handle meets nothing, and is far from the cable. */
START_TEST(a_handle_carries_a_cable_and_its_owner_is_told_the_load)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 3);
    cz_id cable =
        cz_lab_add(&lab, cz_loom_cable(&lab, (cz_vec3){0}, (cz_vec3){0, 0, -0.5}, 6, cz_loom_fabric(0)));
    cz_body_def def = cz_lab_ball(&lab, 0.02, (cz_vec3){-3, 0, 0});
    def.motion = CZ_MOTION_KINEMATIC;
    def.mask = 0;
    def.velocity[2] = 0.5;
    cz_id handle = add_with_mass(&lab, def, _i);
    cz_loom_pin(&lab, cable, 0, handle, NULL);
    cz_lab_run(&lab, 100);
    ck_assert_double_lt(cz_length(cz_sub(cz_loom_read(&lab, cable).at[0], (cz_vec3){0, 0, 0.5})), 1e-6);
    ck_assert_uint_eq(cz_report_load_count(lab.report), _i);
    if (_i) {
        ck_assert_near(cz_report_load_forces(lab.report)[2], -CZ_LAB_GRAVITY, 1e-3);
        ck_assert_near(cz_report_load_torques(lab.report)[1], 3 * CZ_LAB_GRAVITY, 1e-3);
    }
    cz_lab_close(&lab);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("thin coupling");
    TCase *tests = cz_test_case(suite, "coupling");
    tcase_add_loop_test(tests, a_body_that_strikes_a_free_cloth_shares_its_momentum_and_gains_no_energy, 0,
                        3);
    tcase_add_test(tests, a_body_that_passes_near_a_cloth_moves_as_if_there_were_none);
    tcase_add_test(tests, a_hammock_bears_a_ball_and_both_sleep);
    tcase_add_test(tests, a_box_under_a_heavy_cloth_passes_the_weight_to_the_floor_and_stays);
    tcase_add_test(tests, a_cable_that_swings_into_a_sleeping_box_wakes_it_and_drives_it);
    tcase_add_test(tests, a_ball_on_a_cable_swings_as_a_pendulum_until_it_is_let_go);
    tcase_add_loop_test(tests, a_handle_carries_a_cable_and_its_owner_is_told_the_load, 0, 2);
    return suite;
}
