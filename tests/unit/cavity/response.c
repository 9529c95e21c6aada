/* What mobiles do at walls, and the models that move them. */
#include <stdlib.h>

#include "client/scene/volumes/stock.h"
#include "server/base/pose.h"
#include "server/collision/cavity/edits.h"
#include "server/dynamics/mobile/models.h"
#include "tests/support/cavity/surfaces.h"
#include "tests/unit/cavity/den.h"

static const cz_mobile_tick still = {
    .dt = 0.01, .gravity = {0, 0, -10}, .from.orientation[3] = 1, .to.orientation[3] = 1};
static const cz_mobile_matter falling = {.model = CZ_MOBILE_FALLING, .substeps = 1};

static cz_mobile_rules rules_of(cz_tracking tracking, cz_reaction reaction)
{
    return (cz_mobile_rules){.tracking = tracking, .culling = CZ_CULLING_SAME_CELL, .reaction = reaction};
}

static void step(cz_den *den, cz_mobile *mobile, const cz_mobile_matter *matter, const cz_mobile_tick *tick)
{
    cz_mobile_scratch scratch = {0};
    mobile->bumps.count = 0;
    cz_require(cz_mobile_step(&den->walker, mobile, matter, tick, &scratch), "out of memory");
    cz_array_free(&scratch);
}

/* On a slope of 3 in 4, gravity is 6 along the floor and 8 into it. */
START_TEST(a_slide_keeps_the_velocity_along_the_wall)
{
    static const double frictions[] = {0, 0.5, 0.8};
    cz_den den = {.random = {1}};
    cz_den_draft(&den, 6, 3, 2, (cz_pattern)(_i % 3));
    for (size_t i = 0; i < den.draft.vertices.count; i += 3) {
        den.draft.vertices.items[i + 2] -= 0.75 * den.draft.vertices.items[i];
    }
    cz_den_build(&den);
    cz_mobile_rules rules = rules_of(CZ_TRACKING_VERTICES, CZ_REACTION_SLIDE);
    rules.friction = frictions[_i / 3];
    cz_den_put(&den, &(cz_vec3){0.5, 0.7, -0.375}, 1, false, rules);
    for (int tick = 0; tick < 100; tick++) {
        step(&den, &den.mobile, &falling, &still);
    }
    double speed = fmax(6 - 8 * rules.friction, 0);
    cz_vec3 downhill = {0.8, 0, -0.6};
    ck_assert_near(den.mobile.motes.items[0].velocity, cz_scale(downhill, speed), 1e-9);
    ck_assert_near(cz_den_place(&den, 0), cz_add_scaled((cz_vec3){0.5, 0.7, -0.375}, downhill, speed * 0.505),
                   1e-6);
    cz_den_free(&den);
}
END_TEST

START_TEST(a_particle_stops_slides_into_a_corner_or_bounces)
{
    cz_den den = {.random = {1}};
    cz_den_draft(&den, 2, 2, 2, (cz_pattern)_i);
    cz_den_build(&den);
    double near = 4 * den.cavity.skin;
    cz_vec3 start = {1, 1, 1};
    cz_den_put(&den, &start, 1, false, rules_of(CZ_TRACKING_VERTICES, CZ_REACTION_STOP));
    cz_mobile_move(&den.walker, &den.mobile, &(cz_vec3){5, 3, 1.5});
    ck_assert_near(cz_den_place(&den, 0), ((cz_vec3){2, 1.5, 1.125}), near);
    ck_assert_double_eq(den.mobile.bumps.items[0].time, 0.25);

    cz_mobile_rules rules = rules_of(CZ_TRACKING_VERTICES, CZ_REACTION_SLIDE);
    rules.restitution = 0.5;
    cz_den_put(&den, &start, 1, false, rules);
    cz_mobile_move(&den.walker, &den.mobile, &(cz_vec3){5, 3, 1.5});
    ck_assert_near(cz_den_place(&den, 0), ((cz_vec3){2, 2, 1.5}), near);
    ck_assert_double_eq_tol(den.mobile.bumps.items[1].time, 0.5, 1e-6);
    cz_mobile_move(&den.walker, &den.mobile, &(cz_vec3){5, 3, -4});
    ck_assert_near(cz_den_place(&den, 0), ((cz_vec3){2, 2, 0}), near);
    den.mobile.motes.items[0].velocity = (cz_vec3){0, 0, -1.9};
    step(&den, &den.mobile, &falling, &still);
    ck_assert_near(den.mobile.motes.items[0].velocity, ((cz_vec3){0, 0, 1}), 1e-12);
    cz_den_free(&den);
}
END_TEST

START_TEST(a_cavity_that_moves_leaves_a_free_particle_alone_and_carries_a_resting_one)
{
    cz_den den = {0};
    cz_den_draft(&den, 4, 4, 4, CZ_OF_HEXAHEDRA);
    cz_den_build(&den);
    cz_mobile_rules rules = rules_of(CZ_TRACKING_VERTICES, CZ_REACTION_SLIDE);
    cz_den_put(&den, (cz_vec3[]){{2, 2.5, 3.5}, {2, 2, 0}}, 2, false, rules);
    cz_mobile_tick tick = still;
    for (int i = 0; i < 50; i++) {
        tick.from = tick.to;
        cz_pose_advance(&tick.to, (double[]){0.3, 0, 1}, (double[]){0, 0, 0.6}, tick.dt);
        step(&den, &den.mobile, &falling, &tick);
    }
    ck_assert_near(cz_pose_carry(&still.from, &tick.to, cz_den_place(&den, 0)),
                   ((cz_vec3){2, 2.5, 3.5 - 5 * 0.5 * 0.51}), 1e-12);
    ck_assert_near(cz_pose_carry(&still.from, &tick.to, cz_den_place(&den, 1)), ((cz_vec3){2, 2, 0.5}), 1e-7);
    ck_assert_near(den.mobile.motes.items[1].velocity, ((cz_vec3){0, 0, 1}), 1e-9);
    cz_den_free(&den);
}
END_TEST

START_TEST(an_edge_bends_round_ridges_and_straightens_again)
{
    cz_den den = {.random = {1}};
    cz_den_draft(&den, 3, 1, 2, (cz_pattern)(_i % 3));
    cz_den_block(&den, 1, 0, 0);
    cz_den_build(&den);
    cz_mobile_rules rules = rules_of(CZ_TRACKING_EDGES, CZ_REACTION_INSERT);
    rules.bisections = _i / 3 * 12;
    cz_den_put(&den, (cz_vec3[]){{0.3, 0.4, 1.5}, {2.6, 0.7, 1.5}}, 2, true, rules);
    for (int i = -20; i <= 20; i++) {
        double height = 0.3 + 0.06 * abs(i);
        cz_vec3 targets[2] = {{0.3, 0.4, height}, {2.6, 0.7, height}};
        cz_mobile_move(&den.walker, &den.mobile, targets);
        ck_assert_uint_eq(cz_den_faults(&den), 0);
        ck_assert_near(cz_den_place(&den, 0), targets[0], 0);
        ck_assert_near(cz_den_place(&den, 1), targets[1], 0);
        ck_assert_msg(height < 1 ? den.mobile.beads.count >= 2 : den.mobile.beads.count == 0, "%zu at %g",
                      den.mobile.beads.count, height);
    }
    cz_den_free(&den);
}
END_TEST

static cz_mat3 product_of(const cz_mat3 *a, const cz_mat3 *b)
{
    return (cz_mat3){{cz_unrotate(b, a->row[0]), cz_unrotate(b, a->row[1]), cz_unrotate(b, a->row[2])}};
}

/* The moments are made from their singular value decomposition, whose two rotations give the answer. */
START_TEST(the_best_rotation_is_that_of_the_singular_values)
{
    static const double least[] = {0.3, 0, -0.2, 1};
    cz_random random = {(uint64_t)_i};
    for (int trial = 0; trial < 200; trial++) {
        double turns[2][4];
        cz_random_unit(&random, turns[0], 4);
        cz_random_unit(&random, turns[1], 4);
        cz_mat3 u = cz_mat3_of_quaternion(turns[0]);
        cz_mat3 v = cz_mat3_of_quaternion(turns[1]);
        cz_mat3 stretched = {{cz_scale(v.row[0], _i == 3 ? 1 : cz_random_between(&random, 0.5, 4)), v.row[1],
                              cz_scale(v.row[2], least[_i])}};
        cz_mat3 moments = product_of(&u, &stretched);
        cz_mat3 wanted = product_of(&u, &v);
        cz_mat3 found = cz_best_rotation(&moments);
        for (int row = 0; row < 3; row++) {
            ck_assert_near(found.row[row], wanted.row[row], 1e-11);
        }
    }
}
END_TEST

enum {
    CATHETER = 20
};

static void lay_catheter(cz_den *den, cz_vec3 base, cz_reaction reaction, cz_vec3 *rest)
{
    for (int i = 0; i < CATHETER; i++) {
        rest[i] = cz_add(base, (cz_vec3){0.05 * i, 0, 0});
    }
    cz_den_put(den, rest, CATHETER, true, rules_of(CZ_TRACKING_EDGES, reaction));
}

static const cz_mobile_matter catheter = {
    .model = CZ_MOBILE_CATHETER, .stiffness = 1, .bending = 1, .damping = 0.5, .drag = 5, .substeps = 8};

/* The tube runs 1.5 along x, turns by a quarter on a radius of 1, and goes on along y. */
START_TEST(a_catheter_is_fed_round_a_bend)
{
    cz_error error;
    cz_vec3 path[21];
    for (int i = 0; i < 21; i++) {
        double angle = M_PI / 16 * fmin(fmax(i - 5, 0), 8);
        path[i] = (cz_vec3){0.3 * fmin(i, 5) + sin(angle), 1 - cos(angle) + 0.3 * fmax(i - 13, 0), 0};
    }
    cz_den den = {0};
    ck_assert_ok(cz_stock_tube(&path->x, 21, 0.15, (uint32_t[]){8, 2}, &den.draft, &error));
    cz_den_build(&den);
    cz_vec3 rest[CATHETER];
    lay_catheter(&den, (cz_vec3){0.1, 0.01, 0.02}, CZ_REACTION_SLIDE + _i, rest);
    cz_mobile_tick tick = still;
    tick.goals = rest;
    size_t bumps = 0;
    for (int i = 1; i <= 400; i++) {
        tick.feed = 0.01 * fmin(i, 350);
        step(&den, &den.mobile, &catheter, &tick);
        cz_require(cz_den_faults(&den) == 0 && !den.mobile.snagged, "it is in a wall on tick %d", i);
        bumps += den.mobile.bumps.count;
    }
    ck_assert_uint_gt(bumps, 400);
    ck_assert_near(cz_den_place(&den, CATHETER - 1), ((cz_vec3){2.5, 1 + 4.55 - 1.5 - M_PI / 2, 0}), 0.3);
    cz_den_free(&den);
}
END_TEST

START_TEST(steering_turns_a_catheter_s_tip)
{
    cz_den den = {0};
    cz_den_draft(&den, 2, 2, 2, CZ_OF_HEXAHEDRA);
    cz_den_build(&den);
    cz_vec3 rest[CATHETER];
    lay_catheter(&den, (cz_vec3){0.1, 1, 1}, CZ_REACTION_SLIDE, rest);
    cz_mobile_tick tick = still;
    tick.gravity = (cz_vec3){0, 0, 0};
    tick.goals = rest;
    tick.steering = (cz_vec3){0, _i ? 0.5 : -0.5, 0};
    for (int i = 0; i < 300; i++) {
        step(&den, &den.mobile, &catheter, &tick);
    }
    cz_vec3 tip = cz_sub(cz_den_place(&den, CATHETER - 1), cz_den_place(&den, CATHETER - 2));
    ck_assert_near(tip, cz_scale(tick.steering, 0.1), 0.005);
    cz_den_free(&den);
}
END_TEST

static void check_cubes(size_t count, int ticks, cz_reaction reaction)
{
    static const cz_mobile_matter soft = {
        .model = CZ_MOBILE_SOFT, .stiffness = 0.5, .damping = 0.05, .substeps = 1};
    cz_error error;
    cz_den den = {.random = {4}};
    cz_den_draft(&den, 5, 5, 3, CZ_OF_HEXAHEDRA);
    for (uint32_t i = 0; i < 25; i += 2) {
        cz_den_block(&den, i % 5, i / 5, 0);
    }
    cz_den_build(&den);
    ck_assert(cz_wire_cube(0.3, &den.wiring));
    size_t edge_bumps = 0;
    size_t beads = 0;
    for (size_t cube = 0; cube < count; cube++) {
        double turn[4];
        cz_random_unit(&den.random, turn, 4);
        cz_mat3 rotation = cz_mat3_of_quaternion(turn);
        cz_vec3 middle = {cz_random_between(&den.random, 0.3, 4.7), cz_random_between(&den.random, 0.3, 4.7),
                          1.6};
        cz_vec3 places[8];
        for (int i = 0; i < 8; i++) {
            places[i] = cz_add(middle, cz_rotate(&rotation, den.wiring.rest.items[i]));
        }
        den.mobile.wiring = &den.wiring;
        den.mobile.rules = rules_of(CZ_TRACKING_SWEEPS, reaction);
        den.mobile.rules.friction = 0.3;
        ck_assert_ok(cz_mobile_place(&den.walker, &den.mobile, places, &error));
        for (int tick = 0; tick < ticks; tick++) {
            step(&den, &den.mobile, &soft, &still);
            cz_require(cz_den_faults(&den) == 0 && !den.mobile.snagged, "cube %zu is in a wall on tick %d",
                       cube, tick);
            edge_bumps += den.mobile.bumps.count && den.mobile.bumps.items[0].kind == CZ_BUMP_EDGE;
            beads += den.mobile.beads.count;
        }
        ck_assert_double_lt(cz_den_place(&den, 0).z, 1.55);
        ck_assert_double_eq_tol(cz_length(cz_sub(cz_den_place(&den, 0), cz_den_place(&den, 7))),
                                0.3 * sqrt(3), 0.1);
    }
    ck_assert_uint_gt(edge_bumps, 0);
    ck_assert_int_eq(beads > 0, reaction == CZ_REACTION_INSERT);
    cz_den_free(&den);
}

START_TEST(soft_cubes_land_and_keep_their_shape)
{
    check_cubes(12, 100, CZ_REACTION_SLIDE + _i);
}
END_TEST

START_TEST(so_do_225)
{
    check_cubes(225, 120, CZ_REACTION_INSERT);
}
END_TEST

/* The walls move, and obstacles come and go, so the cube may be snagged. It must then say so. */
START_TEST(a_mobile_is_never_in_a_wall_without_saying_so)
{
    static const cz_mobile_matter soft = {.model = CZ_MOBILE_SOFT, .stiffness = 0.3, .substeps = 1};
    cz_error error;
    cz_den den = {.random = {(uint64_t)_i}};
    cz_den_draft(&den, 3, 3, 3, (cz_pattern)(_i % 3));
    cz_den_build(&den);
    ck_assert(cz_wire_cube(0.6, &den.wiring));
    cz_mobile_rules rules = rules_of(CZ_TRACKING_EDGES + _i / 3 % 3,
                                     _i / 3 % 3 == _i / 9 ? CZ_REACTION_INSERT : CZ_REACTION_SLIDE);
    rules.bisections = _i % 2 * 6;
    cz_den_put_wired(&den, (cz_vec3){1.5, 1.5, 1.5}, rules);
    cz_mobile_tick tick = still;
    int clear = 0;
    for (int i = 0; i < 300; i++) {
        cz_vec3 vertices[128];
        for (size_t k = 0; k < den.cavity.vertices.count; k++) {
            cz_vec3 v = cz_vec3_load(den.draft.vertices.items + 3 * k);
            vertices[k] =
                cz_add_scaled(v, (cz_vec3){sin(2 * v.y + v.z), sin(2 * v.z + v.x), sin(2 * v.x + v.y)},
                              0.06 * sin(0.1 * i));
        }
        ck_assert_ok(cz_cavity_deform(&den.cavity, &vertices->x, &error));
        uint32_t cell = cz_random_below(&den.random, (uint32_t)den.cavity.cells.count);
        ck_assert_ok(cz_cavity_set_obstacles(&den.cavity, &cell, 1, i % 8 == 0, &error));
        cz_oracle_find_walls(&den.oracle, &den.cavity);
        cz_mobile_follow(&den.walker, &den.mobile);
        tick.gravity = (cz_vec3){30 * sin(0.05 * i), 30 * sin(0.07 * i), -30 * cos(0.03 * i)};
        step(&den, &den.mobile, &soft, &tick);
        cz_require(den.mobile.snagged || cz_den_faults(&den) == 0, "it is in a wall on tick %d", i);
        clear += !den.mobile.snagged;
    }
    ck_assert_int_gt(clear, 150);
    cz_den_free(&den);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("response in cavities");
    TCase *cases = cz_test_case(suite, "response");
    tcase_add_loop_test(cases, a_slide_keeps_the_velocity_along_the_wall, 0, 9);
    tcase_add_loop_test(cases, a_particle_stops_slides_into_a_corner_or_bounces, 0, 3);
    tcase_add_test(cases, a_cavity_that_moves_leaves_a_free_particle_alone_and_carries_a_resting_one);
    tcase_add_loop_test(cases, an_edge_bends_round_ridges_and_straightens_again, 0, 6);
    tcase_add_loop_test(cases, the_best_rotation_is_that_of_the_singular_values, 0, 4);
    tcase_add_loop_test(cases, a_catheter_is_fed_round_a_bend, 0, 2);
    tcase_add_loop_test(cases, steering_turns_a_catheter_s_tip, 0, 2);
    tcase_add_loop_test(cases, soft_cubes_land_and_keep_their_shape, 0, 2);
    tcase_add_loop_test(cases, a_mobile_is_never_in_a_wall_without_saying_so, 0, 12);
    tcase_add_test(cz_test_long_case(suite, "cubes"), so_do_225);
    return suite;
}
