/* Dynamic bodies on, and made of, shapes that are not convex. */
#include <stdlib.h>

#include "server/base/simd.h"
#include "tests/sim/dynamics/grounds.h"

#define G CZ_LAB_GRAVITY

/* Metres, over a slide of one: a tenth of the depth of rest. Seams only change which corners the springs
 * have. */
#define SAME_PATH 1e-5

/* Metres: a body of 0.1 m rests 0.06 mm deep, and a ball a little more. */
#define REST_DEPTH 2e-4

static const cz_brick ell[] = {{.size = {0.3, 0.1, 0.1}, .centre = {0, 0, 0.05}},
                               {.size = {0.1, 0.1, 0.2}, .centre = {-0.1, 0, 0.2}}};
static const cz_brick table[] = {{.size = {0.4, 0.3, 0.02}, .centre = {0, 0, 0.21}},
                                 {.size = {0.03, 0.03, 0.2}, .centre = {0.18, 0.13, 0.1}},
                                 {.size = {0.03, 0.03, 0.2}, .centre = {-0.18, 0.13, 0.1}},
                                 {.size = {0.03, 0.03, 0.2}, .centre = {0.18, -0.13, 0.1}},
                                 {.size = {0.03, 0.03, 0.2}, .centre = {-0.18, -0.13, 0.1}}};
static const cz_brick dumbbell[] = {{.size.x = 0.1, .centre.x = 0.1, .round = true},
                                    {.size.x = 0.1, .centre.x = -0.1, .round = true},
                                    {.size = {0.2, 0.02, 0.02}}};

enum {
    BALL,
    CUBE,
    ELL,
    TABLE,
    DUMBBELL,
    TILE,
    ROD,
    CAN,
    EGG,
    HULL,
    KINDS
};

static cz_body_def body_of(cz_lab *lab, int kind, cz_vec3 position)
{
    switch (kind) {
    case BALL:
        return cz_lab_ball(lab, 0.05, position);
    case CUBE:
        return cz_lab_cube(lab, 0.1, position);
    case ELL:
        return cz_lab_compound(lab, ell, CZ_COUNT_OF(ell), position);
    case TABLE:
        return cz_lab_compound(lab, table, CZ_COUNT_OF(table), position);
    case DUMBBELL:
        return cz_lab_compound(lab, dumbbell, CZ_COUNT_OF(dumbbell), position);
    case TILE:
        return cz_lab_def(lab, CZ_SHAPE_BOX, (cz_vec3){0.2, 0.2, 0.01}, position);
    case ROD:
        return cz_lab_def(lab, CZ_SHAPE_CAPSULE, (cz_vec3){0.01, 0.3, 0}, position);
    case CAN:
        return cz_lab_def(lab, CZ_SHAPE_CYLINDER, (cz_vec3){0.05, 0.1, 0}, position);
    case EGG:
        return cz_lab_def(lab, CZ_SHAPE_ELLIPSOID, (cz_vec3){0.08, 0.05, 0.03}, position);
    default:
        return cz_lab_def(lab, CZ_SHAPE_CONVEX, (cz_vec3){0.1, 0.1, 0.1}, position);
    }
}

static double groove(double x, double y)
{
    (void)y;
    return 0.75 * fabs(x);
}

static double bowl(double x, double y)
{
    return 2 * (x * x + y * y);
}

static double hills(double x, double y)
{
    return 0.04 * sin(9 * x) * cos(7 * y) + 0.3 * (x * x + y * y);
}

static cz_vec3 force_of(const cz_lab *lab, cz_id a, cz_id b)
{
    int row = cz_lab_row(lab, a, b);
    ck_assert_int_ge(row, 0);
    return cz_vec3_load(cz_report_forces(lab->report) + 3 * (size_t)row);
}

/* The cells are smaller than the bodies, and each crosses dozens, askew. */
START_TEST(slides_and_rolls_over_seams_as_on_a_plane)
{
    cz_lab labs[2] = {cz_lab_open(cz_lab_settings(), 1), cz_lab_open(cz_lab_settings(), 1)};
    cz_lab_add(&labs[0], cz_lab_floor(&labs[0]));
    cz_ground_add(&labs[1], (cz_ground)_i, (cz_plot){cz_relief_flat, 1.8, _i == CZ_GROUND_TILES ? 24 : 90});
    for (int i = 0; i < 2; i++) {
        for (int kind = BALL; kind <= ELL; kind++) {
            cz_body_def def =
                body_of(&labs[i], kind, (cz_vec3){-0.6, 0.4 * kind - 0.6, kind == ELL ? 0 : 0.05});
            def.friction = 0.1;
            cz_vec3_store(def.velocity, (cz_vec3){2, 0.7, 0});
            cz_lab_add(&labs[i], def);
        }
    }
    for (int tick = 0; tick < 80; tick++) {
        cz_lab_run(&labs[0], 1);
        cz_lab_run(&labs[1], 1);
        for (cz_id id = 2; id <= 4; id++) {
            cz_vec3 error = cz_sub(cz_lab_read(&labs[1], id).position, cz_lab_read(&labs[0], id).position);
            ck_assert_double_lt(cz_length(error), SAME_PATH);
        }
    }
    ck_assert_double_gt(cz_lab_read(&labs[1], 3).position.x, 0.2);
    cz_lab_close(&labs[0]);
    cz_lab_close(&labs[1]);
}
END_TEST

/* A gentle dome has no two triangles in one plane, so that nothing merges its sites. */
static double dome(double x, double y)
{
    return -1e-3 * (x * x + y * y);
}

START_TEST(is_as_stiff_however_finely_it_is_cut)
{
    double depths[3];
    for (size_t i = 0; i < CZ_COUNT_OF(depths); i++) {
        cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
        cz_ground_add(&lab, (cz_ground)_i, (cz_plot){dome, 0.2, (size_t[]){2, 6, 20}[i]});
        cz_id id = cz_lab_add(&lab, body_of(&lab, CUBE, (cz_vec3){0, 0, 0.05}));
        cz_lab_run(&lab, 120);
        cz_lab_body cube = cz_lab_read(&lab, id);
        ck_assert(cube.asleep);
        depths[i] = 0.05 - cube.position.z;
        ck_assert_near(depths[i], depths[0], 0.15);
        cz_lab_close(&lab);
    }
    ck_assert_double_lt(depths[0], REST_DEPTH);
}
END_TEST

START_TEST(settles_in_a_groove)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    cz_ground_add(&lab, (cz_ground)_i, (cz_plot){groove, 1, 10});
    cz_id id = cz_lab_add(&lab, body_of(&lab, BALL, (cz_vec3){0.2, 0.03, 0.4}));
    cz_lab_run(&lab, 400);
    cz_lab_body ball = cz_lab_read(&lab, id);
    ck_assert(ball.asleep);
    ck_assert_double_lt(cz_length(cz_sub(ball.position, (cz_vec3){0, 0.03, 0.05 / 0.8})), REST_DEPTH);
    ck_assert_near(force_of(&lab, 1, id).z, ball.mass * G, 0.01);
    cz_lab_close(&lab);
}
END_TEST

/* Only the creases between facets take its energy, and it may never gain any. */
START_TEST(settles_in_a_bowl)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    cz_ground_add(&lab, (cz_ground)_i, (cz_plot){bowl, 0.6, 10});
    cz_id id = cz_lab_add(&lab, body_of(&lab, BALL, (cz_vec3){0.15, 0.04, 0.13}));
    double energy = G * 0.13;
    cz_lab_body ball = {0};
    for (int tick = 0; tick < 3000 && !ball.asleep; tick += 10) {
        cz_lab_run(&lab, 10);
        ball = cz_lab_read(&lab, id);
        double now = G * ball.position.z + cz_dot(ball.velocity, ball.velocity) / 2 +
                     0.2 * 0.05 * 0.05 * cz_dot(ball.spin, ball.spin);
        ck_assert_double_lt(now, energy + G * 5 * REST_DEPTH);
        energy = fmin(energy, now);
    }
    ck_assert(ball.asleep);
    ck_assert_double_lt(hypot(ball.position.x, ball.position.y), 0.01);
    cz_lab_close(&lab);
}
END_TEST

/* The centre of mass is 0.04 towards the upright arm, which hangs over the edge of the ground. */
START_TEST(tips_as_its_centre_of_mass_says)
{
    for (int over = -1; over <= 1; over += 2) {
        cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
        cz_ground_add(&lab, (cz_ground)_i, (cz_plot){cz_relief_flat, 1, 8});
        cz_id id = cz_lab_add(&lab, body_of(&lab, ELL, (cz_vec3){-0.5 + 0.04 - 0.005 * over, 0.01, 0}));
        cz_lab_run(&lab, 120);
        cz_lab_body body = cz_lab_read(&lab, id);
        ck_assert(over > 0 ? body.position.z < -0.3 : body.asleep && body.rotation.row[2].z > 0.9999);
        cz_lab_close(&lab);
    }
}
END_TEST

START_TEST(stacks_compounds)
{
    cz_random random = {(uint64_t)_i};
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    cz_ground_add(&lab, (cz_ground)_i, (cz_plot){cz_relief_flat, 1, 8});
    cz_id id = 0;
    for (int level = 0; level < 5; level++) {
        cz_vec3 place = {cz_random_between(&random, -0.002, 0.002), cz_random_between(&random, -0.002, 0.002),
                         0.221 * level};
        id = cz_lab_add(&lab, body_of(&lab, TABLE, place));
    }
    cz_lab_run(&lab, 200);
    cz_lab_body top = cz_lab_read(&lab, id);
    ck_assert(top.asleep);
    ck_assert_near(top.position.z, 0.88, 0.005);
    ck_assert_near(force_of(&lab, 1, 2).z, 5 * top.mass * G, 0.01);
    cz_lab_close(&lab);
}
END_TEST

/* Friction that forgot its stretch each tick would let it creep by centimetres. */
START_TEST(holds_on_a_slope)
{
    cz_world_def settings = cz_lab_settings();
    settings.sleep = false;
    cz_vec3_store(settings.gravity, (cz_vec3){G * sin(0.3), 0, -G * cos(0.3)});
    cz_lab lab = cz_lab_open(settings, 1);
    cz_ground_add(&lab, (cz_ground)_i, (cz_plot){cz_relief_flat, 1, 8});
    cz_id id = cz_lab_add(&lab, body_of(&lab, TABLE, (cz_vec3){0}));
    cz_lab_run(&lab, 100);
    double start = cz_lab_read(&lab, id).position.x;
    cz_lab_run(&lab, 200);
    ck_assert_double_eq_tol(cz_lab_read(&lab, id).position.x, start, 1e-5);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(bounces_as_off_a_plane)
{
    for (int kind = BALL; kind <= CUBE; kind++) {
        cz_lab lab = cz_lab_open(cz_lab_weightless(), 1);
        cz_ground_add(&lab, (cz_ground)_i, (cz_plot){cz_relief_flat, 0.5, 10});
        cz_body_def def = body_of(&lab, kind, (cz_vec3){0.01, 0, 0.113});
        def.restitution = 0.5;
        def.velocity[2] = -2;
        cz_id id = cz_lab_add(&lab, def);
        cz_lab_run(&lab, 20);
        ck_assert_double_lt(cz_length(cz_sub(cz_lab_read(&lab, id).velocity, (cz_vec3){0, 0, 1})), 0.02);
        cz_lab_close(&lab);
    }
}
END_TEST

/* At up to 15 m/s, as from eleven metres. None is continuous. */
START_TEST(does_not_fall_through_a_sheet)
{
    cz_random random = {(uint64_t)_i};
    for (int round = 0; round < cz_test_seeds(1); round++) {
        cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
        cz_ground_add(&lab, _i ? CZ_GROUND_MESH : CZ_GROUND_DEFORMED, (cz_plot){cz_relief_flat, 100, 64});
        for (int i = 0; i < 4 * KINDS; i++) {
            int row = i / KINDS;
            cz_body_def def = body_of(&lab, i % KINDS, (cz_vec3){5.0 * (i % KINDS) - 22, 5.0 * row - 8, 0.5});
            cz_random_unit(&random, def.pose.orientation, 4);
            def.velocity[2] = -5 * row;
            def.restitution = cz_random_below(&random, 2) * 0.3;
            cz_lab_add(&lab, def);
        }
        cz_lab_run(&lab, 100);
        for (cz_id id = 2; id < 2 + 4 * KINDS; id++) {
            ck_assert_msg(cz_lab_read(&lab, id).position.z > -0.01, "body %d of round %d", (int)id, round);
        }
        cz_lab_close(&lab);
    }
}
END_TEST

/* By its pose, or for the one that is deformed by its vertices. It has carried the cube for a second. */
START_TEST(is_carried_by_a_ground_that_moves)
{
    cz_plot plot = {cz_relief_flat, 1, 8};
    cz_vec3 velocity = {0.2, 0, 0.3};
    cz_lab lab = cz_lab_open(cz_lab_settings(), 2);
    cz_body_def def = cz_ground_def(&lab, (cz_ground)_i, plot);
    def.motion = CZ_MOTION_KINEMATIC;
    cz_vec3_store(def.velocity, _i == CZ_GROUND_DEFORMED ? (cz_vec3){0} : velocity);
    cz_id ground = cz_lab_add(&lab, def);
    cz_id id = cz_lab_add(&lab, body_of(&lab, CUBE, (cz_vec3){0, 0, 0.05}));
    for (int tick = 0; tick < 100; tick++) {
        if (_i == CZ_GROUND_DEFORMED) {
            cz_ground_deform(&lab, ground, plot, cz_scale(velocity, 0.01 * tick));
        }
        cz_lab_run(&lab, 1);
    }
    cz_lab_body cube = cz_lab_read(&lab, id);
    ck_assert_double_lt(cz_length(cz_sub(cube.velocity, velocity)), 1e-3);
    ck_assert_double_eq_tol(cube.position.z, 0.35, REST_DEPTH);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(weighs_on_a_kinematic_tray)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 2);
    cz_body_def def = cz_ground_def(&lab, (cz_ground)_i, (cz_plot){cz_relief_flat, 1, 8});
    def.motion = CZ_MOTION_KINEMATIC;
    def.stiffness = 1e6;
    cz_lab_add(&lab, def);
    cz_id id = cz_lab_add(&lab, body_of(&lab, ELL, (cz_vec3){0.24, 0, 0.02}));
    cz_lab_run(&lab, 45);
    double weight = cz_lab_read(&lab, id).mass * G;
    ck_assert_uint_eq(cz_report_load_count(lab.report), 1);
    ck_assert_near(cz_report_load_forces(lab.report)[2], -weight, 0.01);
    ck_assert_near(cz_report_load_torques(lab.report)[1], 0.2 * weight, 0.01);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(rests_on_the_autonomous_clock)
{
    cz_error error;
    cz_world_def settings = cz_lab_settings();
    settings.clock = CZ_CLOCK_AUTONOMOUS;
    cz_lab lab = cz_lab_open(settings, 2);
    lab.sim->latency = 1e-4;
    cz_ground_add(&lab, (cz_ground)_i, (cz_plot){cz_relief_flat, 1, 8});
    cz_id below = cz_lab_add(&lab, body_of(&lab, TABLE, (cz_vec3){0, 0, 0.02}));
    cz_body_def def = body_of(&lab, ELL, (cz_vec3){0.02, 0, 0.3});
    def.rate = 250;
    cz_id above = cz_lab_add(&lab, def);
    ck_assert_ok(cz_world_step_start(lab.world, &error));
    cz_sim_pass(lab.sim, 1.5);
    ck_assert_ok(cz_world_subscribe(lab.world, NULL, &error));
    ck_assert_ok(cz_world_next(lab.world, 0, &lab.report, &error));
    ck_assert_double_eq_tol(cz_lab_read(&lab, below).position.z, 0, 1e-3);
    cz_lab_body top = cz_lab_read(&lab, above);
    ck_assert_double_eq_tol(top.position.z, 0.22, 1e-3);
    ck_assert_near(force_of(&lab, below, above).z, top.mass * G, 0.05);
    ck_assert(cz_report_flags(lab.report)[cz_lab_row(&lab, 1, below)] & CZ_CONTACT_SITES);
    cz_lab_close(&lab);
}
END_TEST

enum {
    HEAP_TICKS = 120
};

typedef struct setting {
    double zone_size;
    uint32_t workers;
    bool portable, loses_workers;
} setting;

/* Every kind of body tumbles into a hollow, where some that are continuous are then shot at them. */
static void run_heap(cz_ground ground, setting how, uint64_t *hashes)
{
    cz_simd_choose(!how.portable);
    cz_world_def settings = cz_lab_settings();
    settings.zone_size = how.zone_size;
    cz_lab lab = cz_lab_open(settings, how.workers);
    lab.sim->erratic = how.workers > 2;
    cz_plot plot = {hills, 2.4, 12};
    cz_id floor = cz_ground_add(&lab, ground, plot);
    cz_random random = {ground};
    for (int i = 0; i < 2 * KINDS; i++) {
        int cell[3] = {i % 3, i / 3 % 3, i / 9};
        cz_body_def def = body_of(
            &lab, i % KINDS, (cz_vec3){0.45 * (cell[0] - 1), 0.45 * (cell[1] - 1), 0.45 * (cell[2] + 1)});
        cz_random_unit(&random, def.pose.orientation, 4);
        cz_lab_add(&lab, def);
    }
    for (int tick = 0; tick < HEAP_TICKS; tick++) {
        if (ground == CZ_GROUND_DEFORMED && tick % 40 > 20) {
            cz_ground_deform(&lab, floor, plot, (cz_vec3){0, 0, 0.001 * (tick % 40 - 20)});
        }
        if (tick >= 90 && tick % 5 == 0) {
            cz_body_def def = body_of(&lab, tick % 3, (cz_vec3){cz_random_between(&random, -0.3, 0.3), 0, 2});
            def.continuous = true;
            def.velocity[2] = -200;
            def.mass = 0.1;
            cz_lab_add(&lab, def);
        }
        if (how.loses_workers && tick % 35 == 30) {
            cz_sim_add_worker(lab.sim);
            cz_sim_lose_worker(lab.sim, 1 + (cz_node)tick / 35);
        }
        cz_lab_run(&lab, 1);
        hashes[tick] = cz_sim_hash_report(lab.report) + cz_sim_hash_state(lab.sim, CZ_LAB_WORLD);
    }
    cz_lab_close(&lab);
}

START_TEST(gives_one_answer)
{
    static const setting settings[] = {{0.3, 2, true, false}, {0.15, 5, false, false}, {0.5, 3, false, true}};
    uint64_t expected[HEAP_TICKS];
    run_heap((cz_ground)_i, (setting){.workers = 1}, expected);
    for (size_t i = 0; i < CZ_COUNT_OF(settings); i++) {
        uint64_t got[HEAP_TICKS];
        run_heap((cz_ground)_i, settings[i], got);
        for (int tick = 0; tick < HEAP_TICKS; tick++) {
            ck_assert_msg(got[tick] == expected[tick], "setting %zu differs at tick %d", i, tick);
        }
    }
}
END_TEST

START_TEST(refuses_a_dynamic_mesh)
{
    cz_error error;
    cz_lab lab = cz_lab_open(cz_lab_settings(), 1);
    cz_body_def def = cz_ground_def(&lab, _i ? CZ_GROUND_FIELD : CZ_GROUND_MESH, (cz_plot){bowl, 1, 2});
    def.motion = CZ_MOTION_DYNAMIC;
    ck_assert_int_eq(cz_bodies_add(lab.world, &def, 1, sizeof def, NULL, &error), CZ_ERROR_UNSUPPORTED);
    ck_assert_ptr_nonnull(strstr(error.message, "compound"));
    cz_lab_close(&lab);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("sites");
    TCase *sites = cz_test_case(suite, "sites");
    const TTest *on_every_ground[] = {slides_and_rolls_over_seams_as_on_a_plane,
                                      is_as_stiff_however_finely_it_is_cut,
                                      settles_in_a_groove,
                                      settles_in_a_bowl,
                                      tips_as_its_centre_of_mass_says,
                                      stacks_compounds,
                                      holds_on_a_slope,
                                      bounces_as_off_a_plane,
                                      is_carried_by_a_ground_that_moves,
                                      weighs_on_a_kinematic_tray,
                                      rests_on_the_autonomous_clock,
                                      gives_one_answer};
    for (size_t i = 0; i < CZ_COUNT_OF(on_every_ground); i++) {
        tcase_add_loop_test(sites, on_every_ground[i], 0, CZ_GROUNDS);
    }
    tcase_add_loop_test(sites, does_not_fall_through_a_sheet, 0, 2);
    tcase_add_loop_test(sites, refuses_a_dynamic_mesh, 0, 2);
    return suite;
}
