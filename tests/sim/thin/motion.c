/* Cables and cloth by themselves, and among bodies that they do not move. */
#include "tests/sim/dynamics/grounds.h"
#include "tests/sim/thin/loom.h"

static cz_error error;

/* By bisection, the a of z = a cosh(x / a) for which a span has this length. */
static double catenary_parameter(double span, double length)
{
    double low = 1e-2;
    double high = 1e2;
    for (int i = 0; i < 60; i++) {
        double middle = (low + high) / 2;
        *(2 * middle * sinh(span / (2 * middle)) > length ? &low : &high) = middle;
    }
    return low;
}

START_TEST(a_cable_whose_end_is_driven_in_hangs_as_a_catenary_and_sleeps)
{
    enum {
        COUNT = 61
    };
    cz_lab lab = cz_loom_open(false);
    cz_id id = cz_lab_add(
        &lab, cz_loom_cable(&lab, (cz_vec3){0, 0, 0}, (cz_vec3){1.5, 0, 0}, COUNT, cz_loom_fabric(6)));
    cz_loom_pin(&lab, id, 0, 0, NULL);
    for (int tick = 1; tick <= 200; tick++) {
        cz_vec3 end = {1.5 - tick / 400.0, 0, 0};
        cz_loom_pin(&lab, id, COUNT - 1, 0, &end);
        cz_lab_run(&lab, 1);
        ck_assert(tick % 50 || cz_length(cz_sub(cz_loom_read(&lab, id).at[COUNT - 1], end)) < 1e-12);
    }
    cz_lab_run(&lab, 600);
    cz_loom_places places = cz_loom_read(&lab, id);
    double a = catenary_parameter(1, 1.5);
    double sag = a * (cosh(0.5 / a) - 1);
    for (size_t i = 0; i < COUNT; i++) {
        double expected = a * (cosh((places.at[i].x - 0.5) / a) - cosh(0.5 / a));
        ck_assert_double_eq_tol(places.at[i].z, expected, 0.01 * sag);
    }
    ck_assert(cz_lab_read(&lab, id).asleep);
    uint64_t refits = cz_lab_refits(&lab, id);
    cz_lab_run(&lab, 10);
    ck_assert_uint_eq(cz_lab_refits(&lab, id), refits);
    cz_loom_unpin(&lab, id, COUNT - 1);
    cz_lab_run(&lab, 60);
    ck_assert_double_lt(cz_loom_read(&lab, id).at[COUNT - 1].z, -0.1);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(its_pose_stays_and_its_velocity_is_the_mean)
{
    cz_lab lab = cz_loom_open(true);
    cz_body_def def = cz_loom_cloth(&lab, 2, 0.2, (cz_vec3){1, 2, 3}, cz_loom_fabric(0));
    cz_lab_turn(&def, (cz_vec3){1, 0, 0}, 90);
    def.velocity[0] = 1;
    def.mass = 0;
    cz_id id = cz_lab_add(&lab, def);
    double mass = cz_lab_read(&lab, id).mass;
    ck_assert_near(mass, 1000 * 0.2 * 0.2 * 2 * CZ_LOOM_RADIUS, 1e-12);
    cz_push_def push = cz_lab_push_of(&id);
    push.impulses = (double[]){0, 2 * mass, 0};
    push.forces = (double[]){0, 0, 3 * mass / 0.005};
    ck_assert_ok(cz_bodies_push(lab.world, &push, &error));
    cz_lab_run(&lab, 200);
    cz_lab_body body = cz_lab_read(&lab, id);
    ck_assert(cz_vec3_is_zero(cz_sub(body.position, (cz_vec3){1, 2, 3})));
    ck_assert_double_lt(cz_length(cz_sub(body.velocity, (cz_vec3){1, 2, 3})), 1e-6);
    ck_assert_double_lt(cz_length(cz_sub(cz_loom_read(&lab, id).at[4], (cz_vec3){2, 4, 6})), 1e-6);
    cz_lab_close(&lab);
}
END_TEST

static double hill(double x, double y)
{
    return -0.3 * (x * x + y * y);
}

START_TEST(a_cloth_that_is_thrown_down_lies_on_any_ground_and_weighs_on_it)
{
    cz_lab lab = cz_loom_open(false);
    cz_id ground = cz_ground_add(&lab, (cz_ground)_i, (cz_plot){hill, 2, 8});
    cz_body_def def = cz_loom_cloth(&lab, 4, 0.7, (cz_vec3){0.01, 0.02, 0.3}, cz_loom_fabric(1));
    def.velocity[2] = -15;
    cz_id id = cz_lab_add(&lab, def);
    cz_lab_run(&lab, 250);
    cz_loom_places places = cz_loom_read(&lab, id);
    for (size_t i = 0; i < places.count; i++) {
        /* The flat triangles lie under the hill by up to 9.4 mm. */
        ck_assert_double_gt(places.at[i].z, hill(places.at[i].x, places.at[i].y) - 0.0094);
    }
    ck_assert_near(cz_loom_force(&lab, ground, id).z, CZ_LAB_GRAVITY, 0.02);
    cz_lab_close(&lab);
}
END_TEST

/* Each move is longer than the cloth is thick. */
START_TEST(what_is_moved_by_poses_or_vertices_lifts_a_cloth_and_does_not_jump_through)
{
    cz_lab lab = cz_loom_open(false);
    cz_plot plot = {cz_relief_flat, 1, 2};
    cz_id lifter = cz_ground_add(&lab, CZ_GROUND_DEFORMED, plot);
    cz_id id = cz_lab_add(&lab, cz_loom_cloth(&lab, 3, 0.5, (cz_vec3){0.01, 0.02, 0.02}, cz_loom_fabric(0)));
    cz_lab_run(&lab, 20);
    for (int tick = 1; tick <= 20; tick++) {
        cz_vec3 shift = {0, 0, 0.025 * tick};
        if (_i) {
            cz_ground_deform(&lab, lifter, plot, shift);
        } else {
            cz_lab_move(&lab, lifter, &shift, NULL);
        }
        cz_lab_run(&lab, 1);
        ck_assert_double_gt(cz_loom_read(&lab, id).lowest, shift.z);
    }
    cz_lab_close(&lab);
}
END_TEST

/* The wall is beyond the bounds that the cloth has at rest. */
START_TEST(a_cloth_that_is_struck_does_not_fly_through_a_wall)
{
    cz_lab lab = cz_loom_open(true);
    cz_ground_add(&lab, CZ_GROUND_MESH, (cz_plot){cz_relief_flat, 3, 2});
    cz_id id = cz_lab_add(&lab, cz_loom_cloth(&lab, 2, 0.1, (cz_vec3){0.3, 0.1, 0.05}, cz_loom_fabric(0)));
    cz_body_def ball = cz_lab_cube(&lab, 0.2, (cz_vec3){0.3, 0.1, 0.165});
    ball.velocity[2] = -20;
    cz_lab_add(&lab, ball);
    for (int tick = 0; tick < 5; tick++) {
        cz_lab_run(&lab, 1);
        ck_assert_double_gt(cz_loom_read(&lab, id).lowest, 0);
    }
    cz_lab_close(&lab);
}
END_TEST

/* The upper falls across the lower, which is pinned at both ends. */
START_TEST(two_cables_meet_unless_a_filter_parts_them)
{
    cz_lab lab = cz_loom_open(false);
    cz_fabric_def fabric = cz_loom_fabric(3);
    fabric.detector = _i == 1 ? CZ_DETECTOR_TRACKED : CZ_DETECTOR_EXACT;
    cz_id lower =
        cz_lab_add(&lab, cz_loom_cable(&lab, (cz_vec3){-0.3, 0, 0}, (cz_vec3){0.3, 0, 0}, 8, fabric));
    cz_body_def def = cz_loom_cable(&lab, (cz_vec3){0, -0.3, 0.025}, (cz_vec3){0, 0.3, 0.025}, 16, fabric);
    def.sensor = _i == 3;
    cz_id upper = cz_lab_add(&lab, def);
    cz_loom_pin(&lab, lower, 0, 0, NULL);
    cz_loom_pin(&lab, lower, 7, 0, NULL);
    /* A third is in a solve with each. */
    cz_id third = cz_lab_add(
        &lab, cz_loom_cable(&lab, (cz_vec3){-0.3, 0.035, 0}, (cz_vec3){-0.02, 0.035, 0}, 2, fabric));
    cz_loom_pin(&lab, third, 0, 0, NULL);
    cz_loom_pin(&lab, third, 1, 0, NULL);
    ck_assert_ok(_i == 2 ? cz_pairs_ignore(lab.world, (cz_id[]){lower, upper}, 1, &error) : CZ_OK);
    cz_lab_run(&lab, 60);
    ck_assert_int_eq(cz_loom_read(&lab, upper).highest > -0.1, _i < 2);
    ck_assert_uint_eq(cz_loom_notice(&lab, upper) & CZ_NOTICE_TRACKED, _i == 1 ? CZ_NOTICE_TRACKED : 0);
    if (_i < 2) {
        ck_assert_double_gt(cz_loom_force(&lab, lower, upper).z, 0);
        ck_assert_uint_eq(cz_report_flags(lab.report)[cz_lab_row(&lab, lower, upper)] & CZ_CONTACT_TRACKED,
                          _i ? CZ_CONTACT_TRACKED : 0);
    }
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_cloth_hangs_from_a_cable_that_it_is_sewn_to_until_that_is_removed)
{
    cz_lab lab = cz_loom_open(false);
    cz_id cloth = cz_lab_add(&lab, cz_loom_cloth(&lab, 2, 0.4, (cz_vec3){0}, cz_loom_fabric(5)));
    cz_id cable =
        cz_lab_add(&lab, cz_loom_cable(&lab, (cz_vec3){0, 0, 0.5}, (cz_vec3){0, 0, 0}, 6, cz_loom_fabric(5)));
    cz_loom_pin(&lab, cable, 0, 0, NULL);
    ck_assert_ok(cz_loom_try_to_sew(&lab, cloth, 4, cable, 5, &error));
    cz_lab_run(&lab, 200);
    cz_vec3 seam = cz_loom_read(&lab, cloth).at[4];
    ck_assert(cz_vec3_is_zero(cz_sub(seam, cz_loom_read(&lab, cable).at[5])));
    /* Its own weight stretches it by half a thousandth, and the cloth's by a whole one. */
    ck_assert_near(seam.z, -0.5 * 1.5e-3, 0.05);
    ck_assert_int_eq(cz_lab_row(&lab, cloth, cable), -1);
    ck_assert_ok(cz_bodies_remove(lab.world, &cable, 1, &error));
    cz_lab_run(&lab, 100);
    ck_assert_double_lt(cz_loom_read(&lab, cloth).highest, -0.3);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_cable_that_was_laid_in_a_coil_is_reported_against_itself_and_found_by_rays)
{
    cz_lab lab = cz_loom_open(true);
    cz_vec3 points[40];
    for (int i = 0; i < 40; i++) {
        points[i] = (cz_vec3){0.2 * cos(i * M_PI / 12), 0.2 * sin(i * M_PI / 12), 0.019 * i / 24};
    }
    cz_id id = cz_lab_add(&lab, cz_loom_cable_through(&lab, points, CZ_COUNT_OF(points), cz_loom_fabric(0)));
    cz_lab_run(&lab, 1);
    ck_assert_int_eq(cz_lab_row(&lab, id, id), 0);
    ck_assert_double_eq_tol(cz_report_distances(lab.report)[0], 0.019 - 2 * CZ_LOOM_RADIUS, 1e-5);
    cz_ray_def rays;
    cz_ray_def_init(&rays, sizeof rays);
    cz_vec3 link = cz_scale(cz_add(cz_loom_read(&lab, id).at[20], cz_loom_read(&lab, id).at[21]), 0.5);
    rays.count = 1;
    rays.origins = (double[]){link.x, link.y, 1};
    rays.directions = (double[]){0, 0, -1};
    cz_hits *hits = NULL;
    ck_assert_ok(cz_search_rays(lab.world, &rays, &hits, &error));
    ck_assert_uint_eq(cz_hits_count(hits), 1);
    ck_assert_double_eq_tol(cz_hits_distances(hits)[0], 1 - link.z - CZ_LOOM_RADIUS, 1e-5);
    ck_assert_uint_eq(cz_hits_features(hits)[0], 20);
    cz_hits_free(hits);
    cz_lab_close(&lab);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("thin motion");
    TCase *tests = cz_test_case(suite, "motion");
    tcase_add_test(tests, a_cable_whose_end_is_driven_in_hangs_as_a_catenary_and_sleeps);
    tcase_add_test(tests, its_pose_stays_and_its_velocity_is_the_mean);
    tcase_add_loop_test(tests, a_cloth_that_is_thrown_down_lies_on_any_ground_and_weighs_on_it, 0,
                        CZ_GROUNDS);
    tcase_add_loop_test(tests, what_is_moved_by_poses_or_vertices_lifts_a_cloth_and_does_not_jump_through, 0,
                        2);
    tcase_add_test(tests, a_cloth_that_is_struck_does_not_fly_through_a_wall);
    tcase_add_loop_test(tests, two_cables_meet_unless_a_filter_parts_them, 0, 4);
    tcase_add_test(tests, a_cloth_hangs_from_a_cable_that_it_is_sewn_to_until_that_is_removed);
    tcase_add_test(tests, a_cable_that_was_laid_in_a_coil_is_reported_against_itself_and_found_by_rays);
    return suite;
}
