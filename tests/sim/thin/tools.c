/* Things that nothing stops: jaws, probes and pins. */
#include "tests/sim/thin/loom.h"

static cz_id add_tool(cz_lab *lab, cz_body_def def)
{
    def.motion = CZ_MOTION_KINEMATIC;
    def.mass = 0;
    return cz_lab_add(lab, def);
}

static cz_id add_rope(cz_lab *lab, double height, cz_response response)
{
    cz_fabric_def fabric = cz_loom_fabric(0);
    fabric.response = response;
    return cz_lab_add(lab,
                      cz_loom_cable(lab, (cz_vec3){-0.3, 0, height}, (cz_vec3){0.3, 0, height}, 21, fabric));
}

START_TEST(jaws_that_squeeze_a_rope_carry_it)
{
    cz_lab lab = cz_loom_open(true);
    cz_id rope = add_rope(&lab, 0, (cz_response)_i);
    cz_id jaws[] = {add_tool(&lab, cz_lab_cube(&lab, 0.08, (cz_vec3){0, -0.06, 0})),
                    add_tool(&lab, cz_lab_cube(&lab, 0.08, (cz_vec3){0, 0.06, 0}))};
    for (int tick = 0; tick <= 80; tick++) {
        double y = fmax(0.06 - 0.0005 * tick, 0.04 + CZ_LOOM_RADIUS / 2);
        double z = 0.001 * fmax(tick - 40, 0);
        cz_lab_move(&lab, jaws[0], &(cz_vec3){0, -y, z}, NULL);
        cz_lab_move(&lab, jaws[1], &(cz_vec3){0, y, z}, NULL);
        cz_lab_run(&lab, 1);
        ck_assert(!(cz_loom_notice(&lab, rope) & CZ_NOTICE_UNRESOLVED));
    }
    ck_assert_double_lt(cz_length(cz_sub(cz_loom_read(&lab, rope).at[10], (cz_vec3){0, 0, 0.04})), 0.001);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_press_that_goes_through_the_floor_throws_no_rope)
{
    const double speed = 0.4;
    cz_lab lab = cz_loom_open(false);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_id rope = add_rope(&lab, CZ_LOOM_RADIUS, (cz_response)_i);
    cz_id press = add_tool(&lab, cz_lab_cube(&lab, 0.1, (cz_vec3){0, 0, 0.08}));
    uint32_t notices = 0;
    for (int tick = 0; tick < 160; tick++) {
        cz_lab_move(&lab, press, &(cz_vec3){0.003, 0.001, 0.04 + fabs(20.0 - tick) * speed * 0.005}, NULL);
        cz_lab_run(&lab, 1);
        notices |= cz_loom_notice(&lab, rope);
        ck_assert_double_lt(cz_length(cz_lab_read(&lab, rope).velocity), speed);
    }
    ck_assert(notices & CZ_NOTICE_UNRESOLVED);
    ck_assert_uint_eq(cz_loom_notice(&lab, rope), 0);
    cz_loom_places places = cz_loom_read(&lab, rope);
    ck_assert_near(places.lowest, CZ_LOOM_RADIUS, 0.1);
    ck_assert_near(cz_length(cz_sub(places.at[0], places.at[20])), 0.6, 0.01);
    cz_lab_close(&lab);
}
END_TEST

/* Returns the cloth's notices. The ball starts at `from`, and is put `stride` lower on each of some ticks. */
static uint32_t poke(double from, double stride, int ticks, bool continuous, double *lowest)
{
    cz_lab lab = cz_loom_open(true);
    cz_id cloth = cz_loom_add_hammock(&lab, 4, 0.6, (cz_vec3){0}, cz_loom_fabric(0));
    cz_body_def def = cz_lab_ball(&lab, 0.02, (cz_vec3){0.013, 0.007, from});
    def.continuous = continuous;
    cz_id ball = add_tool(&lab, def);
    uint32_t notices = 0;
    cz_lab_run(&lab, 2);
    for (int tick = 1; tick <= ticks; tick++) {
        cz_lab_move(&lab, ball, &(cz_vec3){0.013, 0.007, from - tick * stride}, NULL);
        cz_lab_run(&lab, 1);
        notices |= cz_loom_notice(&lab, cloth);
    }
    *lowest = cz_loom_read(&lab, cloth).lowest;
    cz_lab_close(&lab);
    return notices;
}

START_TEST(a_tool_that_is_moved_by_poses_pushes_a_flat_cloth_or_is_told_of)
{
    double lowest = 0;
    for (int phase = 0; phase < 4; phase++) {
        ck_assert_uint_eq(poke(0.2 + 0.01 * phase, 0.04, 7, false, &lowest), 0);
        ck_assert_double_lt(lowest, 0.2 + 0.01 * phase - 7 * 0.04);
    }
    ck_assert_uint_eq(poke(0.3, 0.4, 1, true, &lowest) & CZ_NOTICE_CROSSED, 0);
    ck_assert_double_lt(lowest, -0.1);
    ck_assert_uint_eq(poke(0.3, 0.3, 1, false, &lowest), CZ_NOTICE_CROSSED);
}
END_TEST

START_TEST(a_pin_does_not_pull_a_rope_through_the_floor)
{
    cz_lab lab = cz_loom_open(false);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_id rope = add_rope(&lab, 0.05, CZ_RESPONSE_SPRINGS);
    cz_loom_pin(&lab, rope, 0, 0, &(cz_vec3){-0.3, 0, -0.05});
    cz_lab_run(&lab, 3);
    ck_assert(cz_loom_notice(&lab, rope) & CZ_NOTICE_UNRESOLVED);
    ck_assert_double_gt(cz_loom_read(&lab, rope).lowest, 0);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_rope_that_is_tied_under_a_surface_lies_on_it)
{
    const double depth = _i ? 0.1 : 2 * CZ_LOOM_RADIUS;
    cz_lab lab = cz_loom_open(false);
    cz_id block = add_tool(&lab, cz_lab_cube(&lab, 4, (cz_vec3){0, 0, -2}));
    cz_id rope = cz_lab_add(
        &lab, cz_loom_cable(&lab, (cz_vec3){0, 0, -depth}, (cz_vec3){0.4, 0, 0.4}, 21, cz_loom_fabric(2)));
    cz_loom_pin(&lab, rope, 0, block, NULL);
    cz_lab_run(&lab, 200);
    ck_assert_uint_eq(cz_loom_notice(&lab, rope), 0);
    ck_assert_near(cz_loom_read(&lab, rope).at[20].z, CZ_LOOM_RADIUS, 0.1);
    cz_lab_close(&lab);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("thin tools");
    TCase *tests = cz_test_case(suite, "tools");
    tcase_add_loop_test(tests, jaws_that_squeeze_a_rope_carry_it, 0, 2);
    tcase_add_loop_test(tests, a_press_that_goes_through_the_floor_throws_no_rope, 0, 2);
    tcase_add_test(tests, a_tool_that_is_moved_by_poses_pushes_a_flat_cloth_or_is_told_of);
    tcase_add_test(tests, a_pin_does_not_pull_a_rope_through_the_floor);
    tcase_add_loop_test(tests, a_rope_that_is_tied_under_a_surface_lies_on_it, 0, 2);
    return suite;
}
