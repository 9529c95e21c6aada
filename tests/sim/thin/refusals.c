/* What cannot be a thin body, or cannot be done to one, and steps that cannot be resolved. */
#include "tests/sim/dynamics/grounds.h"
#include "tests/sim/thin/loom.h"

static cz_error error;

static cz_status check_shape(cz_shape_type type, const cz_vec3 *points, size_t count, const uint32_t *corners,
                             size_t triangles, const cz_fabric_def *fabric)
{
    cz_shape_def shape = {.struct_size = sizeof shape,
                          .type = type,
                          .radius = CZ_LOOM_RADIUS,
                          .thickness = CZ_LOOM_RADIUS,
                          .vertices = (const double *)points,
                          .vertex_count = count,
                          .triangles = corners,
                          .triangle_count = triangles,
                          .fabric = fabric};
    return cz_shape_def_check(&shape, &error);
}

START_TEST(a_shape_that_cannot_be_thin_is_refused_with_the_cause)
{
    const cz_vec3 line[] = {{-1, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, -1, 0}};
    const cz_vec3 sheet[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0.2, 0.2, -1}, {0.2, 0.2, 1}, {5, 5, 1}};
    const uint32_t corners[] = {0, 1, 2, 3, 4, 5, 3, 4, 4};
    cz_fabric_def fabric = cz_loom_fabric(-1);
    ck_assert_ok(check_shape(CZ_SHAPE_CABLE, line, 3, NULL, 0, NULL));
    ck_assert_refused(check_shape(CZ_SHAPE_CABLE, line, 1, NULL, 0, NULL), CZ_ERROR_INVALID, "has no length");
    ck_assert_refused(check_shape(CZ_SHAPE_CABLE, line, 5, NULL, 0, NULL), CZ_ERROR_INVALID,
                      "no length between its vertices 3 and 4");
    ck_assert_refused(check_shape(CZ_SHAPE_CABLE, line, 4, NULL, 0, NULL), CZ_ERROR_INVALID,
                      "the cable starts crossed");
    ck_assert_refused(check_shape(CZ_SHAPE_CABLE, line, 3, NULL, 0, &fabric), CZ_ERROR_INVALID, "the drag");
    ck_assert_refused(check_shape(CZ_SHAPE_CLOTH, sheet, 6, corners, 2, NULL), CZ_ERROR_INVALID,
                      "the cloth starts crossed");
    ck_assert_refused(check_shape(CZ_SHAPE_CLOTH, sheet, 6, corners, 3, NULL), CZ_ERROR_INVALID,
                      "number 2 of the cloth's triangles has no area");
    ck_assert_refused(check_shape(CZ_SHAPE_CLOTH, sheet, 6, corners, 1, NULL), CZ_ERROR_INVALID,
                      "number 3 of the cloth's vertices is in no triangle");
    fabric = cz_loom_fabric(0);
    fabric.self_collision = false;
    ck_assert_ok(check_shape(CZ_SHAPE_CLOTH, sheet, 6, corners, 2, &fabric));
    cz_vec3 *many = cz_allocate(CZ_MAX_THIN_VERTICES + 1, sizeof *many);
    ck_assert_refused(check_shape(CZ_SHAPE_CABLE, many, CZ_MAX_THIN_VERTICES + 1, NULL, 0, NULL),
                      CZ_ERROR_LIMIT, "may have 65536");
    cz_free(many);
}
END_TEST

START_TEST(an_edit_that_does_not_fit_is_refused_with_the_cause)
{
    cz_lab lab = cz_loom_open(false);
    cz_body_def def = cz_loom_cable(&lab, (cz_vec3){0}, (cz_vec3){1, 0, 0}, 5, cz_loom_fabric(0));
    cz_id cable = cz_lab_add(&lab, def);
    cz_id cloth = cz_lab_add(&lab, cz_loom_cloth(&lab, 1, 1, (cz_vec3){0, 5, 0}, cz_loom_fabric(0)));
    cz_id ball = cz_lab_add(&lab, cz_lab_ball(&lab, 0.1, (cz_vec3){0, -5, 0}));
    ck_assert_refused(cz_loom_try_to_pin(&lab, cable, 5, 0, NULL, &error), CZ_ERROR_NOT_FOUND,
                      "no vertex 5 to pin; they go from 0 to 4");
    ck_assert_refused(cz_loom_try_to_pin(&lab, ball, 0, 0, NULL, &error), CZ_ERROR_CONFLICT,
                      "is no cable or cloth");
    ck_assert_refused(cz_loom_try_to_pin(&lab, 99, 0, 0, NULL, &error), CZ_ERROR_NOT_FOUND,
                      "unknown body 99");
    ck_assert_refused(cz_loom_try_to_pin(&lab, cable, 0, 99, NULL, &error), CZ_ERROR_NOT_FOUND,
                      "anchor is the unknown body 99");
    ck_assert_refused(cz_loom_try_to_pin(&lab, cable, 0, cloth, NULL, &error), CZ_ERROR_INVALID,
                      "which of its vertices");
    ck_assert_refused(cz_loom_try_to_pin(&lab, cable, 0, 0, &(cz_vec3){NAN, 0, 0}, &error), CZ_ERROR_INVALID,
                      "the point");
    ck_assert_refused(cz_loom_try_to_sew(&lab, cable, 0, cloth, 4, &error), CZ_ERROR_NOT_FOUND,
                      "no vertex 4");
    ck_assert_refused(cz_loom_try_to_sew(&lab, cable, 0, cable, 4, &error), CZ_ERROR_UNSUPPORTED,
                      "to itself");
    cz_push_def push = cz_lab_push_of(&cloth);
    push.torques = (double[]){0, 0, 1};
    ck_assert_refused(cz_bodies_push(lab.world, &push, &error), CZ_ERROR_UNSUPPORTED, "evenly");
    def.stiffness = 100;
    ck_assert_refused(cz_bodies_add(lab.world, &def, 1, sizeof def, NULL, &error), CZ_ERROR_INVALID,
                      "\"stretching\"");
    cz_lab_close(&lab);

    cz_world_def settings = cz_lab_settings();
    settings.clock = CZ_CLOCK_AUTONOMOUS;
    lab = cz_lab_open(settings, 1);
    def = cz_loom_cloth(&lab, 1, 1, (cz_vec3){0}, cz_loom_fabric(0));
    ck_assert_refused(cz_bodies_add(lab.world, &def, 1, sizeof def, NULL, &error), CZ_ERROR_UNSUPPORTED,
                      "lockstep or the realtime");
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_body_that_is_put_through_another_is_held_still_until_it_is_put_clear)
{
    cz_lab lab = cz_loom_open(false);
    cz_id other = _i == 0   ? cz_loom_add_hammock(&lab, 3, 1, (cz_vec3){0}, cz_loom_fabric(0))
                  : _i == 1 ? cz_ground_add(&lab, CZ_GROUND_MESH, (cz_plot){cz_relief_flat, 1, 3})
                            : cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_lab_run(&lab, 1);
    cz_id cable = cz_lab_add(
        &lab, cz_loom_cable(&lab, (cz_vec3){0.1, 0, 0.45}, (cz_vec3){0.1, 0, -0.45}, 4, cz_loom_fabric(0)));
    cz_lab_run(&lab, 20);
    ck_assert_uint_eq(cz_report_notice_count(lab.report), 1);
    ck_assert_uint_eq(cz_loom_notice(&lab, cable), CZ_NOTICE_CROSSED);
    ck_assert_uint_eq(cz_report_notice_others(lab.report)[0], other);
    ck_assert_uint_ge(cz_report_notice_vertices(lab.report)[0], 1);
    ck_assert_double_eq(cz_loom_read(&lab, cable).highest, 0.45);
    ck_assert(_i || cz_loom_read(&lab, other).lowest < -0.02);
    cz_lab_move(&lab, cable, &(cz_vec3){0, 0, 1}, NULL);
    cz_lab_run(&lab, 20);
    ck_assert_uint_eq(cz_report_notice_count(lab.report), 0);
    ck_assert_double_lt(cz_loom_read(&lab, cable).highest, 1.41);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_pinch_is_reported_and_the_cloth_goes_on_once_it_opens)
{
    cz_lab lab = cz_loom_open(false);
    cz_id floor = cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_id cloth = cz_lab_add(&lab, cz_loom_cloth(&lab, 2, 0.2, (cz_vec3){0, 0, 0.01}, cz_loom_fabric(0)));
    cz_body_def def = cz_lab_cube(&lab, 1, (cz_vec3){0, 0, 0.53});
    def.motion = CZ_MOTION_KINEMATIC;
    def.velocity[2] = -0.5;
    cz_id press = cz_lab_add(&lab, def);
    cz_lab_run(&lab, 16);
    ck_assert(cz_loom_notice(&lab, cloth) & CZ_NOTICE_UNRESOLVED);
    cz_id other = cz_report_notice_others(lab.report)[0];
    ck_assert(other == floor || other == press);
    ck_assert_uint_lt(cz_report_notice_vertices(lab.report)[0], 9);
    ck_assert_double_gt(cz_loom_read(&lab, cloth).lowest, 0);
    cz_lab_move(&lab, press, NULL, &(cz_vec3){0, 0, 0.5});
    cz_lab_run(&lab, 100);
    ck_assert_uint_eq(cz_loom_notice(&lab, cloth), 0);
    cz_loom_places places = cz_loom_read(&lab, cloth);
    ck_assert(places.lowest > 0.9 * CZ_LOOM_RADIUS && places.highest < 2 * CZ_LOOM_RADIUS);
    cz_lab_close(&lab);
}
END_TEST

static void add_trapeze(cz_lab *lab)
{
    cz_ground_add(lab, CZ_GROUND_MESH, (cz_plot){cz_relief_flat, 3, 1});
    cz_id cloth = cz_lab_add(lab, cz_loom_cloth(lab, 1, 0.5, (cz_vec3){0, 0, 0.01}, cz_loom_fabric(0)));
    cz_id cable = cz_lab_add(
        lab, cz_loom_cable(lab, (cz_vec3){1, 0, 0.3}, (cz_vec3){-0.25, -0.25, 0.01}, 3, cz_loom_fabric(0)));
    cz_id ball = cz_lab_add(lab, cz_lab_ball(lab, 0.1, (cz_vec3){1.1, 0, 0.3}));
    cz_loom_pin(lab, cable, 0, ball, NULL);
    ck_assert_ok(cz_loom_try_to_sew(lab, cable, 2, cloth, 0, &error));
}

START_TEST(running_out_of_memory_is_an_error_and_no_crash)
{
    size_t failures = 0;
    bool past_the_last = false;
    for (long spared = 0; !past_the_last; spared++) {
        cz_lab lab = cz_lab_open(cz_lab_settings(), 2);
        lab.sim->packs = false;
        add_trapeze(&lab);
        cz_sim_settle(lab.sim);
        cz_memory_fail_after(spared);
        cz_status status = cz_sim_step(lab.sim, lab.world, NULL, &error);
        status = status == CZ_OK ? cz_sim_step(lab.sim, lab.world, NULL, &error) : status;
        past_the_last = cz_memory_fail_after(-1);
        ck_assert_msg(status == CZ_OK || strstr(error.message, "out of memory"), "allocation %ld: %s", spared,
                      error.message);
        failures += status != CZ_OK;
        cz_lab_close(&lab);
    }
    ck_assert_uint_gt(failures, 100);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("thin refusals");
    TCase *tests = cz_test_case(suite, "refusals");
    tcase_add_test(tests, a_shape_that_cannot_be_thin_is_refused_with_the_cause);
    tcase_add_test(tests, an_edit_that_does_not_fit_is_refused_with_the_cause);
    tcase_add_loop_test(tests, a_body_that_is_put_through_another_is_held_still_until_it_is_put_clear, 0, 3);
    tcase_add_test(tests, a_pinch_is_reported_and_the_cloth_goes_on_once_it_opens);
    tcase_add_test(tests, running_out_of_memory_is_an_error_and_no_crash);
    return suite;
}
