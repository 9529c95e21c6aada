/* Continuous dynamic bodies at 1,000 m/s, which go ten metres in a tick and are a centimetre or two wide. */
#include <stdlib.h>

#include "tests/sim/dynamics/grounds.h"

#define SPEED 1000.0
#define DT 0.01
#define SIZE 0.02

/* Metres. A blow is exact but for the depth at which its contact is taken, a two-hundredth of the size. */
#define NEAR 1e-3

enum {
    BALL,
    CUBE,
    CAN,
    CROSS,
    KINDS
};

/* The zones are small, so that a tick's way crosses every worker. */
static cz_lab open_range(uint32_t workers)
{
    cz_world_def settings = cz_lab_weightless();
    settings.zone_size = 2;
    return cz_lab_open(settings, workers);
}

static cz_body_def bullet(cz_lab *lab, int kind, cz_vec3 position, cz_vec3 velocity)
{
    static const cz_brick cross[] = {{.size = {SIZE, SIZE / 3, SIZE}}, {.size = {SIZE / 3, SIZE, SIZE}}};
    cz_body_def def = kind == BALL   ? cz_lab_ball(lab, SIZE / 2, position)
                      : kind == CUBE ? cz_lab_cube(lab, SIZE, position)
                      : kind == CAN
                          ? cz_lab_def(lab, CZ_SHAPE_CYLINDER, (cz_vec3){SIZE / 2, SIZE, 0}, position)
                          : cz_lab_compound(lab, cross, CZ_COUNT_OF(cross), position);
    cz_vec3_store(def.velocity, velocity);
    def.continuous = true;
    return def;
}

static const cz_plot range = {cz_relief_flat, 200, 4};

/* A static ground, which is not deformed, or after those a box of no thickness. */
static cz_body_def sheet(cz_lab *lab, int kind, double height)
{
    cz_body_def def = kind < CZ_GROUNDS ? cz_ground_def(lab, (cz_ground)kind, range)
                                        : cz_lab_def(lab, CZ_SHAPE_BOX, (cz_vec3){200, 200, 0}, (cz_vec3){0});
    def.motion = CZ_MOTION_STATIC;
    def.pose.position[2] = height;
    return def;
}

typedef struct sighting {
    double time;    /* of the first touch, or -1 */
    cz_vec3 normal; /* then */
    cz_vec3 impulse;
} sighting;

static sighting watch(cz_lab *lab, cz_id a, cz_id b, int ticks)
{
    sighting seen = {.time = -1};
    for (int tick = 0; tick < ticks; tick++) {
        cz_lab_run(lab, 1);
        int found = cz_lab_row(lab, a, b);
        size_t row = (size_t)found;
        if (found < 0 || cz_report_events(lab->report)[row] == CZ_EVENT_END) {
            continue;
        }
        seen.impulse = cz_add_scaled(seen.impulse, cz_vec3_load(cz_report_forces(lab->report) + 3 * row), DT);
        if (seen.time < 0) {
            const double *ages = cz_report_ages(lab->report);
            seen.time = cz_report_time(lab->report) - (ages ? ages[row] : 0);
            seen.normal = cz_vec3_load(cz_report_normals(lab->report) + 3 * row);
        }
    }
    return seen;
}

/* The moments in a tick include its first and last half substeps. */
static const double phases[] = {0.001, 0.02, 0.37, 0.5, 0.985, 0.9995};

START_TEST(meets_another_head_on)
{
    for (size_t i = 0; i < CZ_COUNT_OF(phases); i++) {
        double time = DT * (1 + phases[i]);
        double restitution = 0.5 * (double)(i % 3);
        double start = SPEED * time + SIZE / 2;
        cz_lab lab = open_range(1 + (uint32_t)i);
        for (int side = -1; side <= 1; side += 2) {
            cz_body_def def = bullet(&lab, _i, (cz_vec3){1, 1, side * start}, (cz_vec3){0, 0, -side * SPEED});
            def.restitution = restitution;
            def.continuous = side > 0;
            cz_lab_add(&lab, def);
        }
        sighting seen = watch(&lab, 1, 2, 4);
        ck_assert_double_eq_tol(seen.time, time, NEAR / SPEED);
        ck_assert_double_gt(seen.normal.z, 0.999);
        cz_lab_body upper = cz_lab_read(&lab, 2);
        ck_assert_double_eq_tol(upper.position.z, SIZE / 2 + restitution * SPEED * (4 * DT - time), NEAR);
        ck_assert_double_eq_tol(upper.velocity.z, restitution * SPEED, NEAR / DT);
        ck_assert_double_eq_tol(upper.velocity.z, -cz_lab_read(&lab, 1).velocity.z, 1e-9);
        ck_assert_near(seen.impulse.z, upper.mass * (1 + restitution) * SPEED, 1e-3);
        cz_lab_close(&lab);
    }
}
END_TEST

START_TEST(strikes_a_sheet)
{
    for (size_t i = 0; i < KINDS * CZ_COUNT_OF(phases); i++) {
        double time = DT * (1 + phases[i / KINDS]);
        double restitution = 0.5 * (double)(i % 3);
        cz_lab lab = open_range(1 + (uint32_t)i % 4);
        if (_i == CZ_GROUND_DEFORMED) {
            cz_ground_add(&lab, CZ_GROUND_DEFORMED, range);
        } else {
            cz_lab_add(&lab, sheet(&lab, _i, 0));
        }
        cz_body_def def = bullet(&lab, (int)(i % KINDS), (cz_vec3){0.003, 0, SPEED * time + SIZE / 2},
                                 (cz_vec3){0, 0, -SPEED});
        def.restitution = restitution;
        cz_lab_add(&lab, def);
        sighting seen = watch(&lab, 1, 2, 4);
        ck_assert_double_eq_tol(seen.time, time, NEAR / SPEED);
        ck_assert_double_gt(seen.normal.z, 0.999);
        cz_lab_body body = cz_lab_read(&lab, 2);
        ck_assert_double_eq_tol(body.position.z, SIZE / 2 + restitution * SPEED * (4 * DT - time), NEAR);
        ck_assert_near(seen.impulse.z, body.mass * (1 + restitution) * SPEED, 1e-3);
        cz_lab_close(&lab);
    }
}
END_TEST

START_TEST(passes_what_it_misses)
{
    cz_lab lab = open_range(2);
    for (int side = -1; side <= 1; side += 2) {
        cz_lab_add(&lab, bullet(&lab, _i, (cz_vec3){side * (SIZE / 2 + NEAR), 0, side * 13.0},
                                (cz_vec3){0, 0, -side * SPEED}));
    }
    ck_assert_double_lt(watch(&lab, 1, 2, 3).time, 0);
    ck_assert_double_eq(cz_lab_read(&lab, 1).velocity.z, SPEED);
    cz_lab_close(&lab);
}
END_TEST

static double energy_of(cz_lab *lab, cz_id id)
{
    cz_lab_body body = cz_lab_read(lab, id);
    return body.mass * cz_dot(body.velocity, body.velocity) / 2;
}

/* However it is turned, and whichever way it comes, it bounces to and fro many times in each tick. */
START_TEST(stays_between_two_sheets)
{
    cz_random random = {(uint64_t)_i};
    for (int round = 0; round < cz_test_seeds(24); round++) {
        cz_lab lab = open_range(1 + (uint32_t)round % 3);
        cz_lab_add(&lab, sheet(&lab, _i, 0));
        cz_lab_add(&lab, sheet(&lab, CZ_GROUND_MESH, 1));
        cz_vec3 way;
        cz_random_unit(&random, &way.x, 3);
        cz_body_def def = bullet(&lab, (int)(round % KINDS), (cz_vec3){0, 0, 0.5}, cz_scale(way, SPEED));
        cz_random_unit(&random, def.pose.orientation, 4);
        def.restitution = cz_random_between(&random, 0, 1);
        cz_id id = cz_lab_add(&lab, def);
        double energy = energy_of(&lab, id);
        for (int tick = 0; tick < 9; tick++) {
            cz_lab_run(&lab, 1);
            double height = cz_lab_read(&lab, id).position.z;
            ck_assert_msg(height > 0 && height < 1, "round %d is at %g on tick %d", round, height, tick);
            ck_assert_msg(energy_of(&lab, id) <= energy * 1.001, "round %d gains on tick %d", round, tick);
        }
        cz_lab_close(&lab);
    }
}
END_TEST

static double funnel(double x, double y)
{
    return 3 * hypot(x, y);
}

START_TEST(stays_in_a_funnel)
{
    cz_random random = {(uint64_t)_i};
    for (int round = 0; round < cz_test_seeds(12); round++) {
        cz_lab lab = open_range(1);
        cz_ground_add(&lab, (cz_ground)_i, (cz_plot){funnel, 40, 8});
        cz_vec3 start = {cz_random_between(&random, -0.3, 0.3), cz_random_between(&random, -0.3, 0.3), 4};
        cz_body_def def = bullet(&lab, (int)(round % KINDS), start, (cz_vec3){0, 0, -SPEED});
        cz_random_unit(&random, def.pose.orientation, 4);
        def.restitution = cz_random_below(&random, 2) * 0.5;
        def.friction = cz_random_below(&random, 2) * 0.5;
        cz_id id = cz_lab_add(&lab, def);
        for (int tick = 0; tick < 5; tick++) {
            cz_lab_run(&lab, 1);
            cz_vec3 place = cz_lab_read(&lab, id).position;
            ck_assert_msg(place.z > funnel(place.x, place.y), "round %d is out on tick %d", round, tick);
        }
        cz_lab_close(&lab);
    }
}
END_TEST

/* Askew and turned any way, but with their centres headed for each other. */
START_TEST(keeps_momentum_in_any_collision)
{
    cz_random random = {7};
    for (int round = 0; round < cz_test_seeds(600); round++) {
        cz_lab lab = open_range(1 + (uint32_t)round % 4);
        cz_vec3 way;
        cz_random_unit(&random, &way.x, 3);
        double start = cz_random_between(&random, 1, 20);
        for (int side = -1; side <= 1; side += 2) {
            cz_body_def def = bullet(&lab, (int)cz_random_below(&random, KINDS), cz_scale(way, side * start),
                                     cz_scale(way, -side * SPEED));
            cz_random_unit(&random, def.pose.orientation, 4);
            def.mass = 0.01;
            def.restitution = cz_random_between(&random, 0, 1);
            cz_lab_add(&lab, def);
        }
        double energy = energy_of(&lab, 1) + energy_of(&lab, 2);
        sighting seen = watch(&lab, 1, 2, 4);
        ck_assert_double_eq_tol(seen.time, start / SPEED, SIZE / SPEED);
        cz_vec3 velocity = cz_lab_read(&lab, 2).velocity;
        ck_assert_double_lt(cz_length(cz_add(cz_lab_read(&lab, 1).velocity, velocity)), 1e-9);
        ck_assert_msg(cz_dot(velocity, seen.normal) > -1, "round %d goes on at %g", round,
                      cz_dot(velocity, seen.normal));
        ck_assert_double_le(energy_of(&lab, 1) + energy_of(&lab, 2), energy * 1.001);
        cz_lab_close(&lab);
    }
}
END_TEST

/* The ball is at rest, and its bounds do not reach the sheet until it is struck. */
START_TEST(is_not_batted_through_a_sheet)
{
    cz_lab lab = open_range(3);
    cz_lab_add(&lab, sheet(&lab, CZ_GROUND_MESH, -3));
    cz_body_def ball = bullet(&lab, BALL, (cz_vec3){0}, (cz_vec3){0});
    ball.restitution = 1;
    cz_id id = cz_lab_add(&lab, ball);
    cz_body_def bat = bullet(&lab, BALL, (cz_vec3){0, 0, 12}, (cz_vec3){0, 0, -SPEED});
    bat.continuous = false;
    cz_lab_add(&lab, bat);
    cz_lab_run(&lab, 2);
    cz_lab_body body = cz_lab_read(&lab, id);
    ck_assert_double_eq_tol(body.position.z, SIZE / 2 - 3, NEAR);
    ck_assert_near(body.velocity.z, -SPEED, 1e-6);
    ck_assert_double_ge(watch(&lab, 1, id, 2).time, 0);
    ck_assert_double_gt(cz_lab_read(&lab, id).position.z, -3);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(is_swept_up_by_a_kinematic_sheet)
{
    cz_lab lab = open_range(2);
    cz_body_def def = sheet(&lab, _i, -13);
    def.motion = CZ_MOTION_KINEMATIC;
    def.velocity[2] = SPEED;
    cz_lab_add(&lab, def);
    cz_id id = cz_lab_add(&lab, bullet(&lab, CUBE, (cz_vec3){0.3, 0.1, 0}, (cz_vec3){0}));
    ck_assert_double_eq_tol(watch(&lab, 1, id, 4).time, (13 - SIZE / 2) / SPEED, NEAR / SPEED);
    ck_assert_double_eq_tol(cz_lab_read(&lab, id).position.z, 4 * DT * SPEED - 13 + SIZE / 2, NEAR);
    cz_lab_close(&lab);
}
END_TEST

/* The sheet has no velocities: it is given poses, or vertices. It sets out at once from under a body that
 * sleeps on it or floats above. */
static void jump_at(int ground, int kind, bool resting, double step, uint32_t workers)
{
    enum {
        CALM_TICKS = 70,
        JUMPS = 8
    };
    cz_world_def settings = resting ? cz_lab_settings() : cz_lab_weightless();
    settings.zone_size = 2;
    cz_lab lab = cz_lab_open(settings, workers);
    cz_body_def def = sheet(&lab, ground, 0);
    def.motion = CZ_MOTION_KINEMATIC;
    cz_id wall = cz_lab_add(&lab, def);
    cz_vec3 start = {0.3, 0.1, SIZE / 2 + (resting ? 0 : 0.7 * step)};
    cz_id id = cz_lab_add(&lab, bullet(&lab, kind, start, (cz_vec3){0}));
    cz_lab_run(&lab, CALM_TICKS);
    ck_assert(cz_lab_read(&lab, id).asleep);
    for (int jump = 1; jump <= JUMPS; jump++) {
        cz_vec3 place = {0, 0, jump * step};
        if (ground == CZ_GROUND_DEFORMED) {
            cz_ground_deform(&lab, wall, range, place);
        } else {
            cz_lab_move(&lab, wall, &place, NULL);
        }
        cz_lab_run(&lab, 1);
        if (jump == 1) {
            int row = cz_lab_row(&lab, wall, id);
            ck_assert_int_ge(row, 0);
            cz_lab_body body = cz_lab_read(&lab, id);
            double weight = resting ? CZ_LAB_GRAVITY : 0;
            ck_assert_near(cz_report_forces(lab.report)[3 * row + 2], body.mass * (step / DT / DT + weight),
                           0.01);
            ck_assert_double_eq_tol(body.position.z, 2 * step + SIZE / 2, NEAR);
        }
    }
    cz_lab_body body = cz_lab_read(&lab, id);
    ck_assert_double_gt(body.position.z, (JUMPS + 1) * step);
    ck_assert_near(body.velocity.z, step / DT, 0.05);
    cz_lab_close(&lab);
}

START_TEST(is_scooped_up_by_a_sheet_that_jumps)
{
    for (int i = 0; i < 4 * KINDS; i++) {
        jump_at(_i, i / 4, i & 1, i & 2 ? SPEED * DT : 5 * SIZE, 1 + (uint32_t)i % 3);
    }
}
END_TEST

/* The sheet's poses have let it be expected to go on. */
START_TEST(is_stopped_by_a_sheet_that_stops_dead)
{
    cz_lab lab = open_range(2);
    cz_body_def def = sheet(&lab, _i, 1);
    def.motion = CZ_MOTION_KINEMATIC;
    cz_id wall = cz_lab_add(&lab, def);
    cz_lab_run(&lab, 1);
    for (int jump = 1; jump <= 3; jump++) {
        cz_lab_move(&lab, wall, &(cz_vec3){0, 0, 1 - jump * SPEED * DT}, NULL);
        if (jump == 3) {
            cz_lab_add(&lab, bullet(&lab, CUBE, (cz_vec3){0.3, 0.1, 2 - jump * SPEED * DT},
                                    (cz_vec3){0, 0, -SPEED}));
        }
        cz_lab_run(&lab, 1);
    }
    cz_lab_run(&lab, 2);
    cz_lab_body body = cz_lab_read(&lab, wall + 1);
    ck_assert_double_eq_tol(body.position.z, 1 - 3 * SPEED * DT + SIZE / 2, NEAR);
    ck_assert_double_eq_tol(body.velocity.z, 0, NEAR / DT);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(is_not_scooped_through_a_floor)
{
    cz_lab lab = open_range(2);
    cz_lab_add(&lab, sheet(&lab, CZ_GROUND_MESH, 0));
    cz_body_def def = sheet(&lab, CZ_GROUND_MESH, 2);
    def.motion = CZ_MOTION_KINEMATIC;
    cz_id press = cz_lab_add(&lab, def);
    cz_id id = cz_lab_add(&lab, bullet(&lab, _i, (cz_vec3){0.3, 0.1, 1}, (cz_vec3){0}));
    cz_lab_run(&lab, 1);
    cz_lab_move(&lab, press, &(cz_vec3){0, 0, -2}, NULL);
    for (int tick = 0; tick < 4; tick++) {
        cz_lab_run(&lab, 1);
        /* Its middle is on its own side, and it is against the floor. */
        double height = cz_lab_read(&lab, id).position.z;
        ck_assert_msg(height > 0 && height < SIZE / 2 + NEAR, "it is at %g on tick %d", height, tick);
    }
    cz_lab_close(&lab);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("bullets");
    TCase *bullets = cz_test_case(suite, "bullets");
    tcase_add_loop_test(bullets, meets_another_head_on, 0, KINDS);
    tcase_add_loop_test(bullets, strikes_a_sheet, 0, CZ_GROUNDS + 1);
    tcase_add_loop_test(bullets, passes_what_it_misses, 0, KINDS);
    tcase_add_loop_test(bullets, stays_between_two_sheets, 0, CZ_GROUNDS + 1);
    tcase_add_loop_test(bullets, stays_in_a_funnel, 0, CZ_GROUNDS);
    tcase_add_test(bullets, keeps_momentum_in_any_collision);
    tcase_add_test(bullets, is_not_batted_through_a_sheet);
    tcase_add_loop_test(bullets, is_swept_up_by_a_kinematic_sheet, 0, CZ_GROUNDS + 1);
    tcase_add_loop_test(bullets, is_scooped_up_by_a_sheet_that_jumps, 0, CZ_GROUNDS + 1);
    tcase_add_loop_test(bullets, is_stopped_by_a_sheet_that_stops_dead, 0, CZ_GROUNDS + 1);
    tcase_add_loop_test(bullets, is_not_scooped_through_a_floor, 0, KINDS);
    return suite;
}
