/* Dynamic bodies against mechanics' closed forms, with every default. */
#include <stdlib.h>

#include "tests/sim/dynamics/lab.h"

#define G CZ_LAB_GRAVITY

static const double sizes[] = {0.1, 1};
static const cz_vec3 y_axis = {0, 1, 0};

static cz_body_def ball_or_cube(cz_lab *lab, bool cube, double width, cz_vec3 position)
{
    return cube ? cz_lab_cube(lab, width, position) : cz_lab_ball(lab, width / 2, position);
}

static cz_world_def sleepless(void)
{
    cz_world_def settings = cz_lab_settings();
    settings.sleep = false;
    return settings;
}

/* The second ball is near enough for a spring, and so takes the substeps. */
START_TEST(falls_freely)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    for (int i = 0; i < 3; i++) {
        cz_body_def def = cz_lab_ball(&lab, 0.5, (cz_vec3){0, i ? 5 + 1.001 * i : 0, 100});
        cz_vec3_store(def.velocity, (cz_vec3){2, 0, 3});
        cz_lab_add(&lab, def);
    }
    cz_lab_run(&lab, 200);
    for (cz_id id = 1; id <= 3; id++) {
        cz_lab_body body = cz_lab_read(&lab, id);
        ck_assert_near(body.position.x, 4.0, 1e-12);
        ck_assert_near(body.position.z, 100 + 3 * 2 - G * 2 * 2 / 2, 1e-12);
        ck_assert_near(body.velocity.z, 3 - G * 2, 1e-12);
        ck_assert_near(body.mass, 1000 * M_PI / 6, 1e-12);
    }
    cz_lab_close(&lab);
}
END_TEST

/* Returns the speed at which it left the floor over that at which it came, from its energy. */
static double bounce(bool cube, double width, double restitution, double height)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_body_def def = ball_or_cube(&lab, cube, width, (cz_vec3){0, 0, width / 2 + height});
    def.restitution = restitution;
    cz_lab_add(&lab, def);
    double impact = sqrt(2 * G * height);
    double impulse = 0;
    int ticks = (int)(impact / G / 0.01) + 5;
    for (int tick = 0; tick < ticks; tick++) {
        cz_lab_run(&lab, 1);
        int row = cz_lab_row(&lab, 1, 2);
        impulse += row < 0 ? 0 : cz_report_forces(lab.report)[3 * row + 2] * 0.01;
    }
    cz_lab_body body = cz_lab_read(&lab, 2);
    ck_assert_near(impulse, body.mass * (body.velocity.z + G * ticks * 0.01), 1e-9);
    cz_lab_close(&lab);
    return sqrt(body.velocity.z * body.velocity.z + 2 * G * fmax(body.position.z - width / 2, 0)) / impact;
}

/* The heights spread the impact over more than a tick. The reported forces add up to the whole impulse. */
START_TEST(bounces_wherever_in_a_tick_it_lands)
{
    for (int i = 0; i < 29; i++) {
        double height = 1 + 0.002 * i;
        ck_assert_near(bounce(_i % 2, sizes[_i / 2], 0.5, height), 0.5, 0.02);
        ck_assert_near(bounce(_i % 2, sizes[_i / 2], 0.9, height), 0.9, 0.02);
        ck_assert_double_le(bounce(_i % 2, sizes[_i / 2], 1, height), 1.001);
        ck_assert_double_lt(bounce(_i % 2, sizes[_i / 2], 0, height), 0.05);
    }
}
END_TEST

/* Returns how far it went in 5 s. */
static double slide(bool cube, double width, double degrees)
{
    cz_lab lab = cz_lab_open(sleepless(), 1);
    cz_body_def slope = cz_lab_floor(&lab);
    double angle = degrees * M_PI / 180;
    cz_vec3 start = {width / 2 * sin(angle), 0, width / 2 * cos(angle)};
    cz_body_def def = ball_or_cube(&lab, cube, width, start);
    /* Their geometric mean is 0.6. */
    slope.friction = 0.9;
    def.friction = 0.4;
    cz_lab_turn(&slope, y_axis, degrees);
    cz_lab_turn(&def, y_axis, degrees);
    cz_lab_add(&lab, slope);
    cz_lab_add(&lab, def);
    cz_lab_run(&lab, 500);
    double distance = cz_length(cz_sub(cz_lab_read(&lab, 2).position, start));
    cz_lab_close(&lab);
    return distance;
}

START_TEST(sticks_slides_and_rolls_on_slopes)
{
    double steep = 40 * M_PI / 180;
    ck_assert_double_lt(slide(true, sizes[_i], 20), 0.25e-3);
    ck_assert_double_lt(slide(true, sizes[_i], 28), 1e-3);
    ck_assert_near(slide(true, sizes[_i], 40), G * (sin(steep) - 0.6 * cos(steep)) * 25 / 2, 0.01);
    ck_assert_near(slide(false, sizes[_i], 40), 5.0 / 7 * G * sin(steep) * 25 / 2, 0.01);
    ck_assert_near(slide(false, sizes[_i], 5), 5.0 / 7 * G * sin(steep / 8) * 25 / 2, 0.01);
}
END_TEST

START_TEST(a_cylinder_rolls_at_two_thirds)
{
    cz_world_def settings = cz_lab_settings();
    settings.gravity[0] = 2;
    cz_lab lab = cz_lab_open(settings, 1);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_body_def def = cz_lab_def(&lab, CZ_SHAPE_CYLINDER, (cz_vec3){0.1, 0.3, 0}, (cz_vec3){0, 0, 0.1});
    cz_lab_turn(&def, (cz_vec3){1, 0, 0}, 90);
    cz_lab_add(&lab, def);
    cz_lab_run(&lab, 200);
    ck_assert_near(cz_lab_read(&lab, 2).velocity.x, 2.0 / 3 * 2 * 2, 0.02);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_resting_box_sinks_by_its_weight_over_its_stiffness)
{
    cz_lab lab = cz_lab_open(sleepless(), 1);
    cz_body_def floor = cz_lab_floor(&lab);
    floor.stiffness = _i ? 3e4 : 0;
    cz_body_def def = cz_lab_cube(&lab, 0.4, (cz_vec3){0, 0, 0.2});
    def.mass = 5;
    def.stiffness = 2e4;
    cz_lab_add(&lab, floor);
    cz_lab_add(&lab, def);
    cz_lab_run(&lab, 200);
    ck_assert_near(cz_report_distances(lab.report)[0], -5 * G * (1 / 2e4 + _i / 3e4), 1e-6);
    ck_assert_near(cz_report_forces(lab.report)[2], 5 * G, 1e-6);
    cz_lab_close(&lab);
}
END_TEST

/* The line between the centres at the moment of contact is 30 degrees off the path. */
START_TEST(billiard_balls_part_at_right_angles)
{
    cz_lab lab = cz_lab_open(cz_lab_weightless(), 2);
    for (int i = 0; i < 2; i++) {
        cz_body_def def = cz_lab_ball(&lab, 0.5, (cz_vec3){i ? 2 + 0.003 * _i : 0, 0.5 * i, 0});
        def.velocity[0] = i ? 0 : 3;
        def.restitution = 1;
        def.friction = 0;
        cz_lab_add(&lab, def);
    }
    cz_lab_run(&lab, 60);
    cz_vec3 struck = cz_lab_read(&lab, 2).velocity;
    ck_assert_near(cz_length(struck), 3 * cos(M_PI / 6), 0.02);
    ck_assert_near(atan2(struck.y, struck.x), M_PI / 6, 0.03);
    cz_lab_close(&lab);
}
END_TEST

typedef struct totals {
    cz_vec3 momentum, angular_momentum;
    double energy;
} totals;

static const cz_vec3 brick = {0.3, 0.2, 0.1};

static totals add_up_bricks(cz_lab *lab, cz_id count)
{
    cz_vec3 squares = {brick.x * brick.x, brick.y * brick.y, brick.z * brick.z};
    totals sum = {0};
    for (cz_id id = 1; id <= count; id++) {
        cz_lab_body body = cz_lab_read(lab, id);
        cz_vec3 spin = cz_unrotate(&body.rotation, body.spin);
        cz_vec3 local = {spin.x * (squares.y + squares.z), spin.y * (squares.x + squares.z),
                         spin.z * (squares.x + squares.y)};
        cz_vec3 own = cz_rotate(&body.rotation, cz_scale(local, body.mass / 12));
        cz_vec3 momentum = cz_scale(body.velocity, body.mass);
        sum.momentum = cz_add(sum.momentum, momentum);
        sum.angular_momentum = cz_add(sum.angular_momentum, cz_add(own, cz_cross(body.position, momentum)));
        sum.energy += (cz_dot(momentum, body.velocity) + cz_dot(own, body.spin)) / 2;
    }
    return sum;
}

START_TEST(a_closed_system_keeps_its_momentum)
{
    enum {
        BRICKS = 27
    };
    cz_random random = {(uint64_t)_i};
    cz_lab lab = cz_lab_open(cz_lab_weightless(), 3);
    double scale = 0;
    for (int i = 0; i < BRICKS; i++) {
        div_t cell = div(i, 9);
        div_t row = div(cell.rem, 3);
        cz_vec3 place = cz_scale((cz_vec3){cell.quot - 1, row.quot - 1, row.rem - 1}, 0.5);
        cz_body_def def = cz_lab_def(&lab, CZ_SHAPE_BOX, brick, place);
        cz_random_unit(&random, def.pose.orientation, 4);
        cz_random_unit(&random, def.angular_velocity, 3);
        cz_vec3_store(def.velocity, cz_add(cz_scale(place, -3), (cz_vec3){0.3, 0, 0}));
        def.mass = cz_random_between(&random, 1, 10);
        def.restitution = 0.4 * _i;
        scale += def.mass * cz_length(cz_vec3_load(def.velocity));
        cz_lab_add(&lab, def);
    }
    totals first = add_up_bricks(&lab, BRICKS);
    totals last = first;
    for (int round = 0; round < 30; round++) {
        cz_lab_run(&lab, 5);
        last = add_up_bricks(&lab, BRICKS);
        ck_assert_double_lt(cz_length(cz_sub(last.momentum, first.momentum)), 1e-13 * scale);
        ck_assert_double_lt(cz_length(cz_sub(last.angular_momentum, first.angular_momentum)), 1e-3 * scale);
        ck_assert_double_le(last.energy, first.energy * (1 + 1e-6));
    }
    ck_assert_double_lt(last.energy, 0.9 * first.energy);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_brick_flips_about_its_middle_axis_and_keeps_its_energy)
{
    cz_lab lab = cz_lab_open(cz_lab_weightless(), 1);
    cz_body_def def = cz_lab_def(&lab, CZ_SHAPE_BOX, brick, (cz_vec3){0});
    cz_vec3_store(def.angular_velocity, (cz_vec3){0.05, 15, 0});
    cz_lab_add(&lab, def);
    totals first = add_up_bricks(&lab, 1);
    double least = 1;
    for (int round = 0; round < 200; round++) {
        cz_lab_run(&lab, 10);
        totals now = add_up_bricks(&lab, 1);
        ck_assert_near(now.energy, first.energy, 1e-3);
        ck_assert_near(now.angular_momentum.y, first.angular_momentum.y, 1e-10);
        least = fmin(least, cz_lab_read(&lab, 1).rotation.row[1].y);
    }
    ck_assert_double_lt(least, -0.99);
    cz_lab_close(&lab);
}
END_TEST

/* A cone's centre of mass is a quarter of its length below its origin. */
START_TEST(turns_about_its_centre_of_mass)
{
    cz_lab lab = cz_lab_open(cz_lab_weightless(), 1);
    cz_body_def def = cz_lab_def(&lab, CZ_SHAPE_CONE, (cz_vec3){0.3, 2, 0}, (cz_vec3){0});
    def.angular_velocity[0] = M_PI;
    cz_lab_add(&lab, def);
    cz_lab_run(&lab, 100);
    ck_assert_double_lt(cz_length(cz_sub(cz_lab_read(&lab, 1).position, (cz_vec3){0, 0, -1})), 1e-12);
    cz_lab_close(&lab);
}
END_TEST

/* Straight, or with each cube a little aside and turned at random. With two workers the zones cut through it.
 */
START_TEST(a_tower_of_ten_stands)
{
    double edge = sizes[_i % 2];
    bool careless = _i / 2 % 2;
    uint32_t workers = 1 + (uint32_t)_i / 4;
    cz_world_def settings = sleepless();
    settings.zone_size = 2 * edge;
    cz_random random = {(uint64_t)_i};
    cz_lab lab = cz_lab_open(settings, workers);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_vec3 top = {0};
    for (int level = 0; level < 10; level++) {
        top = (cz_vec3){edge * (1 + careless * cz_random_between(&random, -0.05, 0.05)), edge,
                        edge * (level + 0.5)};
        cz_body_def def = cz_lab_cube(&lab, edge, top);
        cz_lab_turn(&def, (cz_vec3){0, 0, 1}, careless * cz_random_between(&random, 0, 90));
        cz_lab_add(&lab, def);
    }
    cz_lab_run(&lab, 1000);
    cz_vec3 moved = cz_sub(cz_lab_read(&lab, 11).position, top);
    ck_assert_double_lt(fabs(moved.z), 0.003 * 10 * edge);
    ck_assert_double_lt(hypot(moved.x, moved.y), (careless ? 0.1 : 1e-6) * edge);
    ck_assert((lab.sim->counts.springs > 0) == (workers > 1));
    cz_lab_close(&lab);
}
END_TEST

/* The heavy cube is put down, or dropped from one and a half edges. */
START_TEST(a_light_cube_bears_one_a_hundred_times_as_heavy)
{
    double edge = sizes[_i % 2];
    double drop = _i < 2 ? 0 : 1.5 * edge;
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    for (int level = 0; level < 2; level++) {
        cz_body_def def =
            cz_lab_cube(&lab, edge, (cz_vec3){0.03 * edge * level, 0, edge / 2 + level * (edge + drop)});
        def.mass = level ? 100 : 1;
        cz_lab_add(&lab, def);
    }
    for (int tick = 0; tick < 500; tick++) {
        cz_lab_run(&lab, 1);
        ck_assert_double_lt(cz_length(cz_lab_read(&lab, 2).velocity), sqrt(2 * G * (drop + 0.01 * edge)));
    }
    ck_assert_near(cz_lab_read(&lab, 3).position.z, 1.5 * edge, 0.02);
    cz_lab_close(&lab);
}
END_TEST

/* Each would be as stiff as the plank alone allows, and together they would shake it apart. */
START_TEST(a_plank_bears_many_boxes)
{
    cz_lab lab = cz_lab_open(sleepless(), 2);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_body_def plank = cz_lab_def(&lab, CZ_SHAPE_BOX, (cz_vec3){2, 2, 0.2}, (cz_vec3){0, 0, 0.1});
    plank.mass = 10;
    cz_lab_add(&lab, plank);
    for (int i = 0; i < 49; i++) {
        div_t cell = div(i, 7);
        cz_body_def def =
            cz_lab_cube(&lab, 0.2, (cz_vec3){0.25 * (cell.quot - 3), 0.25 * (cell.rem - 3), 0.3});
        def.mass = 2;
        cz_lab_add(&lab, def);
    }
    double fastest[5] = {0};
    for (int tick = 0; tick < 500; tick++) {
        cz_lab_run(&lab, 1);
        fastest[tick / 100] = fmax(fastest[tick / 100], cz_length(cz_lab_read(&lab, 2).velocity));
    }
    ck_assert_double_lt(fastest[0], 0.5);
    ck_assert_double_lt(fastest[4], fastest[0] / 2);
    ck_assert_near(cz_lab_read(&lab, 2).position.z, 0.09, 0.1);
    cz_lab_close(&lab);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("closed forms");
    TCase *forms = cz_test_case(suite, "closed forms");
    tcase_add_test(forms, falls_freely);
    tcase_add_loop_test(forms, bounces_wherever_in_a_tick_it_lands, 0, 4);
    tcase_add_loop_test(forms, sticks_slides_and_rolls_on_slopes, 0, 2);
    tcase_add_test(forms, a_cylinder_rolls_at_two_thirds);
    tcase_add_loop_test(forms, a_resting_box_sinks_by_its_weight_over_its_stiffness, 0, 2);
    tcase_add_loop_test(forms, billiard_balls_part_at_right_angles, 0, 10);
    tcase_add_loop_test(forms, a_closed_system_keeps_its_momentum, 0, 3);
    tcase_add_test(forms, a_brick_flips_about_its_middle_axis_and_keeps_its_energy);
    tcase_add_test(forms, turns_about_its_centre_of_mass);
    tcase_add_loop_test(forms, a_tower_of_ten_stands, 0, 8);
    tcase_add_loop_test(forms, a_light_cube_bears_one_a_hundred_times_as_heavy, 0, 4);
    tcase_add_test(forms, a_plank_bears_many_boxes);
    return suite;
}
