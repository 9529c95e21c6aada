/* Sheets that fold on themselves, watched by the exact swept test. */
#include <string.h>

#include "tests/unit/thin/run.h"

static cz_error error;

static size_t count_own_contacts(const cz_rig *rig)
{
    size_t count = 0;
    for (size_t i = 0; i < rig->contacts.count; i++) {
        count += rig->contacts.items[i].touch.obstacle == CZ_NONE && rig->contacts.items[i].force > 0;
    }
    return count;
}

static cz_rig upright_cloth(uint32_t side, cz_response response)
{
    cz_rig rig = cz_test_rig(response);
    cz_test_add_grid(&rig, (cz_vec3){-0.5, 0, 0.1}, (cz_vec3){1, 0, 0.02}, (cz_vec3){0, 0.03, 1}, side,
                     &cz_test_cloth);
    cz_test_add_floor(&rig);
    return rig;
}

START_TEST(a_cloth_that_is_pinned_in_the_middle_never_crosses_itself)
{
    cz_rig rig = cz_test_rig(CZ_RESPONSE_SPRINGS);
    cz_test_add_grid(&rig, (cz_vec3){-0.5, -0.5, 0}, (cz_vec3){1, 0, 0}, (cz_vec3){0, 1, 0}, 20,
                     &cz_test_cloth);
    const uint32_t middle[] = {189, 190, 209, 210};
    for (size_t i = 0; i < CZ_COUNT_OF(middle); i++) {
        rig.particles.items[middle[i]].pinned = true;
    }
    ck_assert(!cz_test_is_crossed(&rig));
    cz_test_run(&rig, 0.01, 120, true);
    ck_assert_uint_gt(count_own_contacts(&rig), 20);
    ck_assert_double_lt(cz_test_lowest(&rig), -0.6);
    cz_test_free_rig(&rig);
}
END_TEST

START_TEST(a_cloth_that_is_dropped_upright_never_crosses_itself_or_the_floor)
{
    const double h = _i ? 0.04 : 0.005;
    cz_rig rig = upright_cloth(10, CZ_RESPONSE_SPRINGS);
    for (int step = 0; step * h < 1.5; step++) {
        cz_test_run(&rig, h, 1, true);
        ck_assert_double_gt(cz_test_lowest(&rig), 0);
    }
    ck_assert_uint_gt(count_own_contacts(&rig), 5);
    ck_assert_double_eq_tol(rig.obstacles.items[0].impulse.z / h, -CZ_TEST_GRAVITY * cz_test_cloth.mass, 0.5);
    cz_test_free_rig(&rig);
}
END_TEST

/* So that the tests above could fail. */
START_TEST(the_exact_test_sees_the_crossings_of_a_cloth_that_does_not_look)
{
    cz_rig rig = upright_cloth(10, CZ_RESPONSE_SPRINGS);
    rig.detector = CZ_DETECTOR_TRACKED;
    size_t crossings = 0;
    for (int step = 0; step < 100; step++) {
        cz_vec3 before[100];
        for (size_t i = 0; i < CZ_COUNT_OF(before); i++) {
            before[i] = rig.particles.items[i].position;
        }
        cz_test_run(&rig, 0.01, 1, false);
        crossings += cz_test_count_crossings(&rig, before);
    }
    ck_assert_uint_gt(crossings, 20);
    cz_test_free_rig(&rig);
}
END_TEST

START_TEST(a_step_depends_on_nothing_in_its_work)
{
    cz_rig rigs[] = {upright_cloth(8, CZ_RESPONSE_SPRINGS), upright_cloth(8, CZ_RESPONSE_SPRINGS)};
    for (int step = 0; step < 100; step++) {
        cz_test_run(&rigs[0], 0.01, 1, false);
        cz_test_run(&rigs[1], 0.01, 1, false);
        cz_rig_forget_work(&rigs[1]);
    }
    ck_assert_uint_gt(count_own_contacts(&rigs[0]), 0);
    for (size_t i = 0; i < rigs[0].particles.count; i++) {
        ck_assert(cz_vec3_is_zero(
            cz_sub(rigs[0].particles.items[i].position, rigs[1].particles.items[i].position)));
    }
    cz_test_free_rig(&rigs[0]);
    cz_test_free_rig(&rigs[1]);
}
END_TEST

/* The ball is smaller than a cell, so only the faces can hold it. */
START_TEST(a_membrane_holds_a_ball_that_falls_on_it)
{
    cz_rig rig = cz_test_rig(CZ_RESPONSE_SPRINGS);
    cz_fabric membrane = cz_test_cloth;
    membrane.drag = 8;
    cz_test_add_grid(&rig, (cz_vec3){-0.5, -0.5, 0}, (cz_vec3){1, 0, 0}, (cz_vec3){0, 1, 0}, 8, &membrane);
    for (size_t i = 0; i < rig.particles.count; i++) {
        rig.particles.items[i].pinned = i % 8 % 7 == 0 || i / 8 % 7 == 0;
    }
    cz_obstacle *ball = cz_test_add_convex(&rig, (cz_shape_def){.type = CZ_SHAPE_SPHERE, .radius = 0.02},
                                           (cz_vec3){0.04, -0.03, 0.5});
    ball->mass = 0.3;
    ball->moments = (cz_vec3){4.8e-5, 4.8e-5, 4.8e-5};
    ball->velocity.z = -5;
    cz_test_run(&rig, 0.01, 400, false);
    ck_assert_double_gt(ball->pose.position[2], cz_test_lowest(&rig));
    ck_assert_double_eq_tol(ball->impulse.z / 0.01, CZ_TEST_GRAVITY * ball->mass, 0.1);
    cz_test_free_rig(&rig);
}
END_TEST

START_TEST(a_cloth_that_is_pinched_between_plates_is_reported)
{
    cz_rig rig = cz_test_rig((cz_response)_i);
    cz_test_add_grid(&rig, (cz_vec3){0, 0, 0.01}, (cz_vec3){0.1, 0, 0}, (cz_vec3){0, 0.1, 0}, 3,
                     &cz_test_cloth);
    cz_test_add_floor(&rig);
    cz_obstacle *plate = cz_test_add_convex(&rig, (cz_shape_def){.type = CZ_SHAPE_BOX, .size = {1, 1, 0.1}},
                                            (cz_vec3){0, 0, 0.1});
    plate->velocity.z = -0.1;
    cz_step_outcome outcome = {.resolved = true};
    for (int step = 0; outcome.resolved; step++) {
        ck_assert_int_le(step, 50);
        ck_assert(cz_rig_step(&rig, 0.01, &outcome));
    }
    ck_assert_double_lt(outcome.seconds, 0.01);
    ck_assert_uint_lt(outcome.snag.parties[1] - rig.body_count, 2);
    ck_assert_double_lt(plate->pose.position[2] - 0.05, 2 * cz_test_cloth.radius);
    for (size_t i = 0; i < rig.particles.count; i++) {
        ck_assert_double_gt(rig.particles.items[i].position.z, 0);
        ck_assert_double_lt(rig.particles.items[i].position.z, plate->pose.position[2] - 0.05);
    }
    cz_test_free_rig(&rig);
}
END_TEST

START_TEST(a_curved_sheet_keeps_its_shape)
{
    const cz_vec3 roof[] = {{0, 0, 1}, {0, 1, 1}, {-1, 0.3, 0}, {1, 0.6, 0}};
    cz_vec3 opened[4];
    memcpy(opened, roof, sizeof roof);
    opened[3] = (cz_vec3){sqrt(2), 0.6, 1};
    const cz_fabric stiff = {.mass = 1, .radius = 0.005, .stiffness = 1e4, .bending = 10, .drag = 5};
    cz_rig rig = {0};
    ck_assert_ok(cz_rig_add_sheet(&rig, opened, roof, 4, (uint32_t[]){0, 1, 2, 1, 0, 3}, 2, &stiff, &error));
    cz_test_run(&rig, 0.01, 1500, false);
    ck_assert_double_eq_tol(
        cz_length(cz_sub(rig.particles.items[2].position, rig.particles.items[3].position)),
        cz_length(cz_sub(roof[2], roof[3])), 1e-4);
    cz_rig_free(&rig);
}
END_TEST

START_TEST(what_cannot_be_a_sheet_is_refused_with_the_cause)
{
    static const cz_vec3 points[] = {{0, 0, 0},      {1, 0, 0},     {0, 1, 0},
                                     {0.2, 0.2, -1}, {0.2, 0.2, 1}, {5, 5, 1}};
    static const struct {
        uint32_t corners[6];
        size_t count;
        const char *cause;
    } cases[] = {{{0, 1, 2, 3, 4, 6}, 2, "triangle 1 has vertex 6"},
                 {{0, 1, 2, 3, 4, 4}, 2, "triangle 1 has no area"},
                 {{0, 1, 2}, 1, "vertex 3 is in no triangle"},
                 {{0}, 0, "at least one triangle"}};
    cz_rig rig = {0};
    cz_status status = cz_rig_add_sheet(&rig, points, NULL, CZ_COUNT_OF(points), cases[_i].corners,
                                        cases[_i].count, &cz_test_cloth, &error);
    ck_assert_refused(status, CZ_ERROR_INVALID, cases[_i].cause);
    cz_rig_free(&rig);
}
END_TEST

START_TEST(a_step_survives_any_failed_allocation)
{
    bool failed = true;
    for (long count = 0; failed; count++) {
        cz_rig rig = cz_test_rig((cz_response)(_i % 2));
        rig.detector = (cz_detector)(_i / 2);
        rig.sheets_fold = true;
        cz_test_add_grid(&rig, (cz_vec3){-0.1, -0.03, 0.247}, (cz_vec3){0.2, 0, 0}, (cz_vec3){0, 0.06, 0}, 2,
                         &cz_test_cloth);
        cz_test_add_straight_cable(&rig, (cz_vec3){0, -0.1, 0.254}, (cz_vec3){0, 0.1, 0.254}, 3,
                                   &cz_test_cloth);
        cz_test_add_pulley(&rig, 0.2, 8, 2);
        cz_step_outcome outcome;
        cz_memory_fail_after(count);
        bool stepped = cz_rig_step(&rig, 0.05, &outcome);
        failed = !cz_memory_fail_after(-1);
        ck_assert(stepped ? outcome.resolved : failed);
        ck_assert(failed || count > 10);
        cz_test_free_rig(&rig);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("cloth");
    tcase_add_test(cz_test_long_case(suite, "large"),
                   a_cloth_that_is_pinned_in_the_middle_never_crosses_itself);
    TCase *tests = cz_test_case(suite, "small");
    tcase_add_loop_test(tests, a_cloth_that_is_dropped_upright_never_crosses_itself_or_the_floor, 0, 2);
    tcase_add_test(tests, the_exact_test_sees_the_crossings_of_a_cloth_that_does_not_look);
    tcase_add_test(tests, a_step_depends_on_nothing_in_its_work);
    tcase_add_test(tests, a_membrane_holds_a_ball_that_falls_on_it);
    tcase_add_loop_test(tests, a_cloth_that_is_pinched_between_plates_is_reported, 0, 2);
    tcase_add_test(tests, a_curved_sheet_keeps_its_shape);
    tcase_add_loop_test(tests, what_cannot_be_a_sheet_is_refused_with_the_cause, 0, 4);
    tcase_add_loop_test(tests, a_step_survives_any_failed_allocation, 0, 4);
    return suite;
}
