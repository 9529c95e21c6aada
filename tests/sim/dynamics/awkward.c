/* Dynamic bodies that are fast, thin, buried or spinning. */
#include "tests/sim/dynamics/lab.h"

#define G CZ_LAB_GRAVITY

/* They land at 5 m/s on a corner or a rim, and so fall half their width in a tick. */
START_TEST(tumbling_bodies_do_not_sink_into_the_floor)
{
    cz_random random = {(uint64_t)_i};
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_body_def def = _i ? cz_lab_def(&lab, CZ_SHAPE_CYLINDER, (cz_vec3){0.05, 0.1, 0}, (cz_vec3){0})
                         : cz_lab_cube(&lab, 0.1, (cz_vec3){0});
    for (int i = 0; i < 100; i++) {
        cz_vec3_store(def.pose.position, (cz_vec3){5 * i, 0, cz_random_between(&random, 0.1, 0.2)});
        cz_random_unit(&random, def.pose.orientation, 4);
        def.velocity[2] = -5;
        cz_lab_add(&lab, def);
    }
    double deepest = 0;
    for (int tick = 0; tick < 40; tick++) {
        cz_lab_run(&lab, 1);
        for (size_t row = 0; row < cz_report_count(lab.report); row++) {
            deepest = fmax(deepest, -cz_report_distances(lab.report)[row]);
        }
    }
    ck_assert_double_lt(deepest, 0.02);
    cz_lab_close(&lab);
}
END_TEST

/* Each starts with most of itself under the floor, and is pressed down with ten times its weight. */
START_TEST(buried_bodies_come_out_under_a_load)
{
    static const cz_shape_type types[] = {CZ_SHAPE_BOX, CZ_SHAPE_CONE, CZ_SHAPE_CYLINDER, CZ_SHAPE_CONVEX};
    cz_error error;
    cz_random random = {(uint64_t)_i};
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_body_def def = cz_lab_def(&lab, types[_i], (cz_vec3){0.12, 0.2, 0.15}, (cz_vec3){0});
    def.mass = 2;
    for (int i = 0; i < 30; i++) {
        cz_vec3_store(def.pose.position, (cz_vec3){5 * i, 0, -0.02});
        cz_random_unit(&random, def.pose.orientation, 4);
        cz_id id = cz_lab_add(&lab, def);
        cz_push_def push = cz_lab_push_of(&id);
        push.forces = (double[]){0, 0, -200};
        push.lasting = true;
        ck_assert_ok(cz_bodies_push(lab.world, &push, &error));
    }
    cz_lab_run(&lab, 300);
    for (size_t row = 0; row < cz_report_count(lab.report); row++) {
        ck_assert_double_gt(cz_report_distances(lab.report)[row], -0.005);
    }
    cz_lab_close(&lab);
}
END_TEST

/* A pencil, a coin, a card, a die and a broomstick are dropped 1.2 m on a table top 2 cm thick. */
START_TEST(thin_things_stay_on_a_thin_table_and_gain_no_energy)
{
    static const struct {
        cz_shape_type type;
        cz_vec3 sizes;
    } things[] = {{CZ_SHAPE_CYLINDER, {0.004, 0.18, 0}},
                  {CZ_SHAPE_CYLINDER, {0.012, 0.002, 0}},
                  {CZ_SHAPE_BOX, {0.085, 0.054, 0.001}},
                  {CZ_SHAPE_BOX, {0.016, 0.016, 0.016}},
                  {CZ_SHAPE_CYLINDER, {0.01, 2, 0}}};
    enum {
        COPIES = 30
    };
    cz_random random = {(uint64_t)_i};
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    cz_body_def def = cz_lab_def(&lab, things[_i].type, things[_i].sizes, (cz_vec3){0});
    for (int i = 0; i < COPIES; i++) {
        cz_vec3_store(def.pose.position, (cz_vec3){20 * i, 0, 1.2});
        cz_random_unit(&random, def.pose.orientation, 4);
        def.angular_velocity[i % 3] = cz_random_between(&random, -5, 5);
        cz_lab_add(&lab, def);
    }
    def = cz_lab_def(&lab, CZ_SHAPE_BOX, (cz_vec3){2000, 100, 0.02}, (cz_vec3){0, 0, -0.01});
    def.motion = CZ_MOTION_STATIC;
    cz_lab_add(&lab, def);
    cz_lab_run(&lab, 60);
    for (int look = 0; look < 10; look++) {
        cz_lab_run(&lab, 10);
        for (cz_id id = 1; id <= COPIES; id++) {
            cz_lab_body body = cz_lab_read(&lab, id);
            ck_assert_double_gt(body.position.z, -0.01);
            ck_assert_double_lt(cz_dot(body.velocity, body.velocity) / 2 + G * body.position.z, G * 1.2);
        }
    }
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_row_of_elastic_balls_passes_a_blow_on)
{
    cz_lab lab = cz_lab_open(cz_lab_weightless(), 2);
    cz_body_def def = cz_lab_ball(&lab, 0.05, (cz_vec3){0});
    def.restitution = 1;
    for (int i = 0; i < 5; i++) {
        def.pose.position[0] = i ? 0.1 * i : -0.05;
        def.velocity[0] = i ? 0 : 2;
        cz_lab_add(&lab, def);
    }
    cz_lab_run(&lab, 30);
    double squares = 0;
    for (cz_id id = 1; id <= 5; id++) {
        squares += pow(cz_lab_read(&lab, id).velocity.x, 2);
    }
    ck_assert(squares > 0.75 * 4 && squares <= 4);
    ck_assert_double_gt(cz_lab_read(&lab, 5).velocity.x, 1.4);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_stack_of_tiles_sinks_little)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    cz_body_def def = cz_lab_def(&lab, CZ_SHAPE_BOX, (cz_vec3){0.3, 0.3, 0.01}, (cz_vec3){0});
    for (int level = 0; level < 10; level++) {
        def.pose.position[2] = 0.01 * (level + 0.5);
        cz_lab_add(&lab, def);
    }
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_lab_run(&lab, 300);
    ck_assert(cz_lab_read(&lab, 10).asleep);
    ck_assert_near(cz_lab_read(&lab, 10).position.z, 0.095, 0.015);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_ball_stops_spinning_on_the_spot)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_body_def def = cz_lab_ball(&lab, 0.05, (cz_vec3){0, 0, 0.05});
    def.angular_velocity[2] = 3;
    cz_lab_add(&lab, def);
    cz_lab_run(&lab, 20);
    ck_assert_double_gt(cz_lab_read(&lab, 2).spin.z, 1);
    cz_lab_run(&lab, 130);
    ck_assert(cz_lab_read(&lab, 2).asleep);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_deep_overlap_parts_gently)
{
    cz_lab lab = cz_lab_open(cz_lab_weightless(), 1);
    cz_lab_add(&lab, cz_lab_cube(&lab, 0.2, (cz_vec3){0}));
    cz_lab_add(&lab, cz_lab_cube(&lab, 0.2, (cz_vec3){0.02, 0, 0}));
    cz_lab_run(&lab, 150);
    ck_assert_uint_eq(cz_report_count(lab.report), 0);
    ck_assert_double_lt(cz_length(cz_lab_read(&lab, 2).velocity), 0.15);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_fast_ball_is_stopped_by_a_thin_wall_but_not_by_one_that_it_misses)
{
    cz_lab lab = cz_lab_open(cz_lab_weightless(), 1);
    cz_body_def wall = cz_lab_def(&lab, CZ_SHAPE_BOX, (cz_vec3){0.01, 2, 2}, (cz_vec3){1 + 0.037 * _i, 0, 0});
    wall.motion = CZ_MOTION_STATIC;
    cz_lab_add(&lab, wall);
    for (int i = 0; i < 2; i++) {
        cz_body_def def = cz_lab_ball(&lab, 0.05, (cz_vec3){0, i ? 1.055 : 0, 0});
        def.velocity[0] = 30;
        cz_lab_add(&lab, def);
    }
    cz_lab_run(&lab, 10);
    ck_assert_double_lt(cz_lab_read(&lab, 2).position.x, wall.pose.position[0]);
    ck_assert_double_lt(cz_length(cz_sub(cz_lab_read(&lab, 3).velocity, (cz_vec3){30, 0, 0})), 1e-12);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_box_slides_over_the_seams_of_a_tiled_floor)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    cz_body_def def = cz_lab_cube(&lab, 0.2, (cz_vec3){0, 0, 0.1});
    def.friction = 0;
    def.velocity[0] = 0.5 + _i;
    cz_lab_add(&lab, def);
    cz_body_def tile = cz_lab_cube(&lab, 0.5, (cz_vec3){0, 0, -0.25});
    tile.motion = CZ_MOTION_STATIC;
    for (int i = 0; i < 20; i++) {
        tile.pose.position[0] = 0.5 * i;
        cz_lab_add(&lab, tile);
    }
    cz_lab_run(&lab, 200);
    ck_assert_near(cz_lab_read(&lab, 1).velocity.x, 0.5 + _i, 0.02);
    cz_lab_close(&lab);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("awkward bodies");
    TCase *awkward = cz_test_case(suite, "awkward");
    tcase_add_loop_test(awkward, tumbling_bodies_do_not_sink_into_the_floor, 0, 2);
    tcase_add_loop_test(awkward, buried_bodies_come_out_under_a_load, 0, 4);
    tcase_add_loop_test(awkward, thin_things_stay_on_a_thin_table_and_gain_no_energy, 0, 5);
    tcase_add_test(awkward, a_row_of_elastic_balls_passes_a_blow_on);
    tcase_add_test(awkward, a_stack_of_tiles_sinks_little);
    tcase_add_test(awkward, a_ball_stops_spinning_on_the_spot);
    tcase_add_test(awkward, a_deep_overlap_parts_gently);
    tcase_add_loop_test(awkward, a_fast_ball_is_stopped_by_a_thin_wall_but_not_by_one_that_it_misses, 0, 9);
    tcase_add_loop_test(awkward, a_box_slides_over_the_seams_of_a_tiled_floor, 0, 4);
    return suite;
}
