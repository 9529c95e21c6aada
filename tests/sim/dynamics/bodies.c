/* What owners do with dynamic bodies, how those sleep and wake, and what is refused. */
#include "tests/sim/dynamics/lab.h"

#define G CZ_LAB_GRAVITY

START_TEST(forces_last_a_tick_or_until_they_are_replaced)
{
    cz_error error;
    cz_lab lab = cz_lab_open(cz_lab_weightless(), 2);
    cz_body_def def = cz_lab_ball(&lab, 0.5, (cz_vec3){0});
    def.mass = 2;
    cz_id id = cz_lab_add(&lab, def);
    cz_push_def push = cz_lab_push_of(&id);
    push.forces = (double[]){100, 0, 0};
    ck_assert_ok(cz_bodies_push(lab.world, &push, &error));
    ck_assert_ok(cz_bodies_push(lab.world, &push, &error));
    cz_lab_run(&lab, 10);
    ck_assert_near(cz_lab_read(&lab, id).velocity.x, 1.0, 1e-12);

    push.lasting = true;
    push.torques = (double[]){0, 0, 0.2};
    ck_assert_ok(cz_bodies_push(lab.world, &push, &error));
    ck_assert_ok(cz_bodies_push(lab.world, &push, &error));
    cz_lab_run(&lab, 10);
    push.forces = push.torques = NULL;
    ck_assert_ok(cz_bodies_push(lab.world, &push, &error));
    cz_lab_run(&lab, 10);
    ck_assert_near(cz_lab_read(&lab, id).velocity.x, 6.0, 1e-12);
    ck_assert_near(cz_lab_read(&lab, id).spin.z, 0.2 * 0.1 / (0.4 * 2 * 0.25), 1e-12);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(an_impulse_at_a_point_also_spins)
{
    cz_error error;
    cz_lab lab = cz_lab_open(cz_lab_weightless(), 1);
    cz_body_def def = cz_lab_cube(&lab, 1, (cz_vec3){5, 0, 0});
    def.mass = 6;
    cz_id id = cz_lab_add(&lab, def);
    cz_lab_run(&lab, 60);
    ck_assert(cz_lab_read(&lab, id).asleep);
    cz_push_def push = cz_lab_push_of(&id);
    push.impulses = (double[]){0, 3, 0};
    push.points = (double[]){5.5, 0, 0};
    push.angular_impulses = (double[]){0, 0, 1};
    ck_assert_ok(cz_bodies_push(lab.world, &push, &error));
    cz_lab_run(&lab, 100);
    ck_assert_near(cz_lab_read(&lab, id).position.y, 0.5, 1e-12);
    ck_assert_near(cz_lab_read(&lab, id).spin.z, 2.5, 1e-12);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_sensor_reports_and_does_not_push)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 2);
    cz_body_def gate = cz_lab_cube(&lab, 1, (cz_vec3){0});
    gate.motion = CZ_MOTION_STATIC;
    gate.sensor = true;
    cz_lab_add(&lab, gate);
    cz_lab_add(&lab, cz_lab_ball(&lab, 0.1, (cz_vec3){0, 0, 1}));
    cz_lab_run(&lab, 45);
    ck_assert_int_eq(cz_lab_row(&lab, 1, 2), 0);
    ck_assert(cz_vec3_is_zero(cz_vec3_load(cz_report_forces(lab.report))));
    ck_assert_near(cz_lab_read(&lab, 2).velocity.z, -G * 0.45, 1e-12);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(is_grabbed_carried_and_thrown)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 2);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_body_def def = cz_lab_cube(&lab, 0.2, (cz_vec3){0, 0, 0.1});
    cz_id id = cz_lab_add(&lab, def);
    cz_lab_run(&lab, 100);
    def.motion = CZ_MOTION_KINEMATIC;
    cz_lab_change(&lab, id, def, CZ_CHANGE_MOTION);
    for (int tick = 1; tick <= 50; tick++) {
        cz_lab_move(&lab, id, &(cz_vec3){0.01 * tick, 0, 0.1 + 0.03 * tick}, _i ? &(cz_vec3){1, 0, 3} : NULL);
        cz_lab_run(&lab, 1);
    }
    def.motion = CZ_MOTION_DYNAMIC;
    cz_lab_change(&lab, id, def, CZ_CHANGE_MOTION);
    cz_lab_run(&lab, 20);
    ck_assert_near(cz_lab_read(&lab, id).velocity.x, 1.0, 1e-9);
    ck_assert_near(cz_lab_read(&lab, id).velocity.z, 3 - G * 0.2, 1e-9);
    cz_lab_close(&lab);
}
END_TEST

/* By its velocity, or by poses alone. */
START_TEST(a_tool_pushes_a_sleeping_box_and_carries_another)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 2);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_body_def def = cz_lab_def(&lab, CZ_SHAPE_BOX, (cz_vec3){1, 1, 0.2}, (cz_vec3){0, 0, 0.1});
    def.motion = CZ_MOTION_KINEMATIC;
    cz_id tool = cz_lab_add(&lab, def);
    cz_id ahead = cz_lab_add(&lab, cz_lab_cube(&lab, 0.2, (cz_vec3){0.8, 0, 0.1}));
    cz_id above = cz_lab_add(&lab, cz_lab_cube(&lab, 0.2, (cz_vec3){0, 0, 0.3}));
    cz_lab_run(&lab, 100);
    ck_assert(cz_lab_read(&lab, ahead).asleep && cz_lab_read(&lab, above).asleep);
    for (int tick = 1; tick <= 100; tick++) {
        cz_lab_move(&lab, tool, _i ? &(cz_vec3){0.01 * tick, 0, 0.1} : NULL, _i ? NULL : &(cz_vec3){1, 0, 0});
        cz_lab_run(&lab, 1);
    }
    ck_assert_double_eq_tol(cz_lab_read(&lab, ahead).position.x, 1.6 + 0.01 * _i, 0.002);
    ck_assert_near(cz_lab_read(&lab, above).velocity.x, 1.0, 0.01);
    cz_lab_close(&lab);
}
END_TEST

static cz_lab sleeping_tower(uint32_t workers, cz_id *plinth)
{
    cz_world_def settings = cz_lab_settings();
    settings.zone_size = 0.3;
    cz_lab lab = cz_lab_open(settings, workers);
    for (int level = 0; level < 6; level++) {
        cz_lab_add(&lab, cz_lab_cube(&lab, 0.2, (cz_vec3){0.15, 0.15, 0.1 + 0.2 * level}));
    }
    cz_body_def def = cz_lab_cube(&lab, 1, (cz_vec3){0, 0, -0.5});
    def.motion = CZ_MOTION_STATIC;
    *plinth = cz_lab_add(&lab, def);
    cz_lab_run(&lab, 200);
    for (cz_id id = 1; id <= 6; id++) {
        ck_assert(cz_lab_read(&lab, id).asleep);
    }
    return lab;
}

START_TEST(sleepers_cost_nothing_and_keep_their_forces)
{
    cz_id plinth = 0;
    cz_lab lab = sleeping_tower(3, &plinth);
    cz_sim_counts before = lab.sim->counts;
    ck_assert_uint_gt(before.springs, 0);
    cz_lab_run(&lab, 20);
    ck_assert_mem_eq(&lab.sim->counts, &before, sizeof before);
    ck_assert_uint_eq(cz_report_count(lab.report), 6);
    ck_assert_near(cz_report_forces(lab.report)[3 * cz_lab_row(&lab, 1, plinth) + 2], -6 * 8 * G, 0.01);
    cz_lab_close(&lab);
}
END_TEST

/* The whole tower starts to fall on that very tick. */
START_TEST(sleepers_wake_when_their_support_goes)
{
    cz_error error;
    cz_id plinth = 0;
    cz_lab lab = sleeping_tower(1 + (uint32_t)_i % 3, &plinth);
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    def.sensor = true;
    def.mask = 0;
    def.pose.position[2] = -20;
    static const uint32_t changes[] = {CZ_CHANGE_SENSOR, CZ_CHANGE_FILTER, CZ_CHANGE_POSE};
    if (_i / 3 < 3) {
        cz_lab_change(&lab, plinth, def, changes[_i / 3]);
    } else {
        ck_assert_ok(_i / 3 == 3 ? cz_bodies_remove(lab.world, &plinth, 1, &error)
                                 : cz_pairs_ignore(lab.world, (cz_id[]){1, plinth}, 1, &error));
    }
    cz_lab_run(&lab, 10);
    double mean = 0;
    for (cz_id id = 1; id <= 6; id++) {
        mean += cz_lab_read(&lab, id).velocity.z / 6;
    }
    ck_assert_near(mean, -G * 0.1, 1e-9);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_blow_passes_through_a_row_of_sleepers)
{
    cz_world_def settings = cz_lab_weightless();
    settings.zone_size = 1;
    cz_lab lab = cz_lab_open(settings, 1 + (uint32_t)_i);
    cz_body_def def = cz_lab_ball(&lab, 0.5, (cz_vec3){0});
    for (int i = 0; i < 8; i++) {
        def.pose.position[0] = i ? 1.001 * i : -0.5;
        cz_lab_add(&lab, def);
    }
    cz_lab_run(&lab, 60);
    ck_assert(cz_lab_read(&lab, 8).asleep);
    cz_lab_move(&lab, 1, NULL, &(cz_vec3){8, 0, 0});
    cz_lab_run(&lab, 60);
    double sum = 0;
    for (cz_id id = 1; id <= 8; id++) {
        sum += cz_lab_read(&lab, id).velocity.x;
    }
    ck_assert_near(sum, 8.0, 1e-12);
    ck_assert_double_gt(cz_lab_read(&lab, 8).velocity.x, 0.9);
    cz_lab_close(&lab);
}
END_TEST

/* The box is too slow to wake the ball by its speed, so its force must. */
START_TEST(a_creeping_box_wakes_the_ball_in_its_way)
{
    cz_error error;
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1 + (uint32_t)_i);
    cz_body_def def = cz_lab_cube(&lab, 0.2, (cz_vec3){0, 0, 0.1});
    def.friction = 0;
    def.mass = 100;
    cz_id box = cz_lab_add(&lab, def);
    cz_id ball = cz_lab_add(&lab, cz_lab_ball(&lab, 0.05, (cz_vec3){0.16, 0, 0.05}));
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_lab_run(&lab, 100);
    ck_assert(cz_lab_read(&lab, ball).asleep);
    cz_push_def push = cz_lab_push_of(&box);
    push.impulses = (double[]){1, 0, 0};
    ck_assert_ok(cz_bodies_push(lab.world, &push, &error));
    cz_lab_run(&lab, 300);
    ck_assert_double_gt(cz_lab_read(&lab, ball).position.x, 0.175);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(every_shape_comes_to_rest)
{
    static const cz_shape_type types[] = {CZ_SHAPE_SPHERE,   CZ_SHAPE_BOX,  CZ_SHAPE_CAPSULE,
                                          CZ_SHAPE_CYLINDER, CZ_SHAPE_CONE, CZ_SHAPE_ELLIPSOID,
                                          CZ_SHAPE_CONVEX};
    cz_random random = {(uint64_t)_i};
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_body_def def = cz_lab_def(&lab, types[_i], (cz_vec3){0.1, 0.15, 0.07}, (cz_vec3){0, 0, 0.6});
    cz_random_unit(&random, def.pose.orientation, 4);
    def.restitution = 0.3;
    cz_lab_add(&lab, def);
    cz_lab_run(&lab, 4000);
    cz_lab_body body = cz_lab_read(&lab, 2);
    /* Nothing resists the rolling of a body that is round. */
    bool rolls = types[_i] >= CZ_SHAPE_CAPSULE && types[_i] <= CZ_SHAPE_CONE;
    ck_assert(body.asleep || (rolls && fabs(body.velocity.z) < 1e-3));
    ck_assert_near(cz_report_forces(lab.report)[2], body.mass * G, 0.01);
    cz_lab_close(&lab);
}
END_TEST

static void expect_refusal(cz_lab *lab, cz_body_def def, const char *words)
{
    cz_error error;
    ck_assert_refused(cz_bodies_add(lab->world, &def, 1, sizeof def, NULL, &error), CZ_ERROR_INVALID, words);
    ck_assert_int_eq(error.index, 0);
}

START_TEST(refuses_what_cannot_be_stable)
{
    cz_error error;
    cz_world_def settings = cz_lab_settings();
    settings.substeps = _i ? 4 : 0;
    cz_lab lab = cz_lab_open(settings, 1);
    cz_body_def good = cz_lab_cube(&lab, 0.1, (cz_vec3){0});
    cz_body_def def = good;
    def.stiffness = _i ? 1e5 : 1e10;
    expect_refusal(&lab, def,
                   _i ? "needs 8 substeps of a 0.01 s tick, and the world has 4" : "needs 2500 substeps");
    def.id = cz_lab_add(&lab, good);
    ck_assert_refused(cz_bodies_change(lab.world, &def, 1, sizeof def, CZ_CHANGE_MASS, &error),
                      CZ_ERROR_INVALID, "cannot be stable");
    expect_refusal(&lab, cz_lab_ball(&lab, 1e-4, (cz_vec3){0}), "falls more than half its width");
    if (_i) {
        expect_refusal(&lab, cz_lab_ball(&lab, 0.002, (cz_vec3){0}),
                       "it needs 9 substeps, and the world has 4");
    }
    def = cz_lab_floor(&lab);
    def.motion = CZ_MOTION_DYNAMIC;
    expect_refusal(&lab, def, "cannot be dynamic");
    def = cz_lab_def(&lab, CZ_SHAPE_CONVEX, (cz_vec3){1, 1, 1}, (cz_vec3){0});
    def.stiffness = 1;
    expect_refusal(&lab, def, "needs a mass");
    def.mass = 1;
    expect_refusal(&lab, def, "would sink 9.81 m");
    def.motion = CZ_MOTION_KINEMATIC;
    def.mass = 1e-6;
    expect_refusal(&lab, def, "can bear a stiffness of 0.01 N/m");
    cz_lab_run(&lab, 1);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(refuses_bad_numbers_and_pushes)
{
    cz_error error;
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    cz_body_def def = cz_lab_cube(&lab, 0.1, (cz_vec3){0});
    const struct {
        double *field;
        const char *name;
    } fields[] = {
        {&def.mass, "mass"},         {&def.density, "density"},         {&def.stiffness, "stiffness"},
        {&def.friction, "friction"}, {&def.restitution, "restitution"}, {&def.rate, "rate"}};
    for (size_t i = 0; i < CZ_COUNT_OF(fields); i++) {
        double good = *fields[i].field;
        *fields[i].field = -1;
        expect_refusal(&lab, def, fields[i].name);
        *fields[i].field = NAN;
        expect_refusal(&lab, def, fields[i].name);
        *fields[i].field = good;
    }
    def.motion = CZ_MOTION_KINEMATIC;
    cz_id id = cz_lab_add(&lab, def);
    cz_push_def push = cz_lab_push_of(&id);
    ck_assert_refused(cz_bodies_push(lab.world, &push, &error), CZ_ERROR_CONFLICT, "is not dynamic");
    push.torques = (double[]){0, INFINITY, 0};
    ck_assert_refused(cz_bodies_push(lab.world, &push, &error), CZ_ERROR_INVALID, "body 1: the torque");
    cz_lab_close(&lab);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("dynamic bodies");
    TCase *owners = cz_test_case(suite, "owners");
    tcase_add_test(owners, forces_last_a_tick_or_until_they_are_replaced);
    tcase_add_test(owners, an_impulse_at_a_point_also_spins);
    tcase_add_test(owners, a_sensor_reports_and_does_not_push);
    tcase_add_loop_test(owners, is_grabbed_carried_and_thrown, 0, 2);
    tcase_add_loop_test(owners, a_tool_pushes_a_sleeping_box_and_carries_another, 0, 2);
    tcase_add_loop_test(owners, refuses_what_cannot_be_stable, 0, 2);
    tcase_add_test(owners, refuses_bad_numbers_and_pushes);
    TCase *sleep = cz_test_case(suite, "sleep");
    tcase_add_test(sleep, sleepers_cost_nothing_and_keep_their_forces);
    tcase_add_loop_test(sleep, sleepers_wake_when_their_support_goes, 0, 15);
    tcase_add_loop_test(sleep, a_blow_passes_through_a_row_of_sleepers, 0, 3);
    tcase_add_loop_test(sleep, a_creeping_box_wakes_the_ball_in_its_way, 0, 2);
    tcase_add_loop_test(sleep, every_shape_comes_to_rest, 0, 7);
    return suite;
}
