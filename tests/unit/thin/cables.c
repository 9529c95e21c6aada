/* Cables against closed forms, with both responses. */
#include "tests/unit/thin/run.h"

static cz_error error;
static cz_rig rig;

static void start(int response)
{
    rig = cz_test_rig((cz_response)response);
}

static void finish(void)
{
    cz_test_free_rig(&rig);
}

static cz_particle *last(void)
{
    return &rig.particles.items[rig.particles.count - 1];
}

static void pin_both_ends(void)
{
    rig.particles.items[0].pinned = last()->pinned = true;
}

static double link_length(size_t index)
{
    return cz_length(cz_sub(rig.particles.items[index + 1].position, rig.particles.items[index].position));
}

START_TEST(it_hangs_as_a_catenary)
{
    const double length = 2;
    const double span = 1.5;
    start(CZ_RESPONSE_SPRINGS);
    const cz_fabric fabric = {.mass = 0.7, .radius = 0.002, .stiffness = 1.38e6, .damping = 1e-3, .drag = 4};
    cz_test_add_straight_cable(&rig, (cz_vec3){-length / 2, 0, 0}, (cz_vec3){length / 2, 0, 0}, 101, &fabric);
    pin_both_ends();
    rig.particles.items[0].velocity.x = (length - span) / 2;
    last()->velocity.x = (span - length) / 2;
    cz_test_run(&rig, 0.005, 200, false);
    rig.particles.items[0].velocity.x = last()->velocity.x = 0;
    cz_test_run(&rig, 0.01, 400, false);

    double low = 0.1;
    double high = 10;
    while (high - low > 1e-12) {
        double middle = (low + high) / 2;
        *(2 * middle * sinh(span / (2 * middle)) > length ? &low : &high) = middle;
    }
    double sag = low * (cosh(span / (2 * low)) - 1);
    for (size_t i = 0; i < rig.particles.count; i++) {
        cz_vec3 at = rig.particles.items[i].position;
        ck_assert_double_eq_tol(at.z, low * (cosh(at.x / low) - 1) - sag, 0.001 * sag);
    }
    finish();
}
END_TEST

/* A cantilever under its own weight sinks by q L^4 / 8 EI. It is clamped by a pinned link, whose middle is
 * the wall. */
START_TEST(it_bends_as_a_beam)
{
    start(CZ_RESPONSE_SPRINGS);
    const cz_fabric fabric = {.mass = 0.101, .radius = 0.002, .stiffness = 1e6, .bending = 5, .drag = 20};
    cz_test_add_straight_cable(&rig, (cz_vec3){-0.01, 0, 0}, (cz_vec3){1, 0, 0}, 102, &fabric);
    rig.particles.items[0].pinned = rig.particles.items[1].pinned = true;
    cz_test_run(&rig, 0.01, 200, false);
    double wanted = 0.1 * CZ_TEST_GRAVITY * pow(1.005, 4) / (8 * fabric.bending);
    ck_assert_double_eq_tol(last()->position.z, -wanted, 0.005 * wanted);
    finish();
}
END_TEST

START_TEST(a_soft_one_stretches_by_hookes_law_or_to_its_limit)
{
    enum {
        LINKS = 20
    };
    bool limited = _i > 0;
    start(_i == 2);
    const cz_fabric fabric = {
        .mass = 1, .radius = 0.002, .stiffness = 130, .drag = 6, .most_strain = limited ? 0.1 : 0};
    cz_test_add_straight_cable(&rig, (cz_vec3){0, 0, 0}, (cz_vec3){limited, 0, limited - 1}, LINKS + 1,
                               &fabric);
    rig.particles.items[0].pinned = true;
    double longest = 0;
    for (int step = 0; step < 1600; step++) {
        cz_test_run(&rig, 0.005, 1, false);
        for (size_t i = 0; i < LINKS; i++) {
            longest = fmax(longest, link_length(i) * LINKS);
        }
    }
    /* A limit is straightened about where the velocities lead, so a link that whips round may pass it by a
     * little. */
    ck_assert(limited ? longest < 1.1 + 0.002 : longest > 2.4);
    ck_assert(cz_vec3_is_zero(rig.particles.items[0].position));
    for (size_t i = 0; i < LINKS; i++) {
        double hooke = 1.0 / LINKS + CZ_TEST_GRAVITY * (LINKS - (double)i - 0.5) / LINKS / fabric.stiffness;
        ck_assert_double_eq_tol(link_length(i), limited ? fmin(hooke, 1.1 / LINKS) : hooke, 1e-5);
    }
    finish();
}
END_TEST

enum {
    OVER_PLANE = 40
};

/* By projected descent on the energy, with nothing of the rig's but its numbers. */
static void find_least_energy(cz_vec3 *places, double radius)
{
    for (int step = 0; step < 200000; step++) {
        cz_vec3 forces[OVER_PLANE] = {0};
        for (size_t i = 0; i + 1 < OVER_PLANE; i++) {
            const cz_sinew *link = &rig.sinews.items[i];
            cz_vec3 span = cz_sub(places[i + 1], places[i]);
            cz_vec3 pull = cz_scale(span, link->stiffness * (1 - link->rest / cz_length(span)));
            forces[i] = cz_add(forces[i], pull);
            forces[i + 1] = cz_sub(forces[i + 1], pull);
        }
        for (size_t i = 1; i + 1 < OVER_PLANE; i++) {
            forces[i].z -= CZ_TEST_GRAVITY * rig.particles.items[i].mass;
            places[i] = cz_add_scaled(places[i], forces[i], 0.2 / rig.sinews.items[0].stiffness);
            places[i].z = fmax(places[i].z, radius);
        }
    }
}

START_TEST(it_rests_on_a_plane_where_its_energy_is_least)
{
    start(_i);
    const cz_fabric fabric = {.mass = 1, .radius = 0.005, .stiffness = 1e3, .damping = 0.005, .drag = 2};
    cz_test_add_straight_cable(&rig, (cz_vec3){-0.5, 0, 0.12}, (cz_vec3){0.5, 0, 0.12}, OVER_PLANE, &fabric);
    pin_both_ends();
    cz_test_add_floor(&rig);
    cz_vec3 wanted[OVER_PLANE];
    for (size_t i = 0; i < OVER_PLANE; i++) {
        wanted[i] = rig.particles.items[i].position;
    }
    find_least_energy(wanted, fabric.radius);
    for (int step = 0; step < 600; step++) {
        cz_test_run(&rig, 0.01, 1, false);
        ck_assert_double_gt(cz_test_lowest(&rig), 0);
    }
    ck_assert_double_eq(wanted[OVER_PLANE / 2].z, fabric.radius);
    for (size_t i = 0; i < OVER_PLANE; i++) {
        double off = cz_length(cz_sub(rig.particles.items[i].position, wanted[i]));
        ck_assert_double_lt(off, fabric.radius * (_i == CZ_RESPONSE_PROGRAMME ? 0.001 : 0.1));
    }
    finish();
}
END_TEST

/* Gravity is tilted in place of the floor. Below the angle of friction it stays, and above it gains speed by
 * the excess. */
START_TEST(it_sticks_or_slides_by_coulombs_law)
{
    double slope = _i / 2 ? 0.8 : 0.4;
    start(_i % 2);
    const cz_fabric fabric = {.mass = 1, .radius = 0.005, .stiffness = 1e4, .friction = 0.5};
    cz_test_add_straight_cable(&rig, (cz_vec3){0, 0, 0.005}, (cz_vec3){0.3, 0.4, 0.005}, 10, &fabric);
    cz_test_add_floor(&rig);
    cz_test_run(&rig, 0.005, 20, false);
    rig.gravity.x = slope * CZ_TEST_GRAVITY;
    cz_test_run(&rig, 0.005, 100, false);
    cz_particle before = *last();
    cz_test_run(&rig, 0.005, 200, false);
    double wanted = fmax(slope - fabric.friction, 0) * CZ_TEST_GRAVITY;
    ck_assert_double_eq_tol(last()->velocity.x - before.velocity.x, wanted, 0.01);
    ck_assert(wanted > 0 || fabs(last()->position.x - before.position.x) < 1e-6);
    finish();
}
END_TEST

/* The Gauss integral of a chain with itself, which jumps by 2 when it passes through itself. */
static double writhe(void)
{
    double sum = 0;
    for (size_t i = 0; i + 1 < rig.particles.count; i++) {
        for (size_t k = i + 2; k + 1 < rig.particles.count; k++) {
            const cz_particle *a = rig.particles.items + i;
            const cz_particle *b = rig.particles.items + k;
            cz_vec3 between = cz_scale(
                cz_sub(cz_add(a[0].position, a[1].position), cz_add(b[0].position, b[1].position)), 0.5);
            sum +=
                cz_dot(cz_cross(cz_sub(a[1].position, a[0].position), cz_sub(b[1].position, b[0].position)),
                       between) /
                pow(cz_length(between), 3);
        }
    }
    return sum / (2 * M_PI);
}

/* An open trefoil, whose ends are drawn apart until it carries many times what closed it. */
START_TEST(a_knot_that_is_pulled_tight_stays_a_knot)
{
    enum {
        COUNT = 90
    };
    start(_i);
    rig.gravity.z = 0;
    cz_vec3 points[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        double t = 2.15 * (2.0 * (double)i / (COUNT - 1) - 1);
        points[i] =
            cz_scale((cz_vec3){(pow(t, 5) - 10 * t) / 4, pow(t, 3) - 3 * t, pow(t, 4) - 4 * t * t}, 0.02);
    }
    const cz_fabric fabric = {.mass = 0.1,
                              .radius = 0.005,
                              .stiffness = 2e4,
                              .bending = 1e-4,
                              .damping = 2e-3,
                              .drag = 5,
                              .friction = 0.05};
    ck_assert_ok(cz_rig_add_cable(&rig, points, COUNT, &fabric, &error));
    ck_assert(!cz_test_is_crossed(&rig));
    pin_both_ends();
    rig.particles.items[0].velocity.x = -0.15;
    last()->velocity.x = 0.15;
    int steps = 0;
    for (; rig.sinews.items[0].tension < 30; steps++) {
        ck_assert_int_lt(steps, 2000);
        cz_test_run(&rig, 0.005, 1, true);
    }
    ck_assert_int_gt(steps, 200);
    ck_assert_double_gt(fabs(writhe()), 2.5);
    finish();
}
END_TEST

static double total_weight(void)
{
    double mass = 0;
    for (size_t i = 0; i < rig.particles.count; i++) {
        mass += rig.particles.items[i].mass;
    }
    return mass * CZ_TEST_GRAVITY;
}

/* It is thrown at 20 radii a step. */
START_TEST(it_is_caught_by_a_pulley_and_weighs_on_it)
{
    start(_i);
    const cz_fabric fabric = {.mass = 0.7,
                              .radius = 0.005,
                              .stiffness = 1.38e6,
                              .bending = 1e-4,
                              .damping = 1e-3,
                              .drag = 6,
                              .friction = 0.5};
    cz_test_add_straight_cable(&rig, (cz_vec3){-0.6, 0.003, 0.3}, (cz_vec3){0.6, 0.003, 0.3}, 40, &fabric);
    for (size_t i = 0; i < rig.particles.count; i++) {
        rig.particles.items[i].velocity.z = -10;
    }
    const cz_obstacle *pulley = cz_test_add_pulley(&rig, 0.2, 30, 4);
    cz_test_run(&rig, 0.01, 60, true);
    cz_test_run(&rig, 0.01, 240, false);
    ck_assert_double_gt(rig.particles.items[20].position.z, 0.19);
    ck_assert_double_eq_tol(pulley->impulse.z / 0.01, -total_weight(), 0.01 * total_weight());
    finish();
}
END_TEST

/* The ends swing round the wheel, and their links turn by tens of degrees in a step. Tension alone would
 * stretch them by under 1%. The wheel's triangles are so many that the programme gives up. */
START_TEST(a_stiff_one_keeps_its_length_as_it_whips)
{
    start(_i);
    const cz_fabric fabric = {
        .mass = 0.7, .radius = 0.005, .stiffness = 1.38e6, .bending = 1e-4, .damping = 1e-3, .friction = 0.5};
    cz_test_add_straight_cable(&rig, (cz_vec3){-1, 0.003, 0.3}, (cz_vec3){1, 0.003, 0.3}, 100, &fabric);
    for (size_t i = 0; i < rig.particles.count; i++) {
        rig.particles.items[i].velocity.z = -2;
    }
    cz_test_add_pulley(&rig, 0.2, 220, 32);
    for (int step = 0; step < 170; step++) {
        cz_test_run(&rig, 0.002, 1, false);
        for (const cz_particle *at = rig.particles.items + 1; at < rig.particles.items + 100; at++) {
            ck_assert_double_lt(cz_length(cz_sub(at[0].position, at[-1].position)), 1.03 * 2 / 99);
        }
    }
    finish();
}
END_TEST

static cz_obstacle *add_ball(cz_vec3 position, double radius, double mass)
{
    cz_obstacle *ball =
        cz_test_add_convex(&rig, (cz_shape_def){.type = CZ_SHAPE_SPHERE, .radius = radius}, position);
    double moment = 0.4 * mass * radius * radius;
    ball->mass = mass;
    ball->moments = (cz_vec3){moment, moment, moment};
    return ball;
}

START_TEST(it_shares_momentum_with_a_ball_that_strikes_it)
{
    start(_i);
    rig.gravity.z = 0;
    const cz_fabric fabric = {
        .mass = 0.5, .radius = 0.005, .stiffness = 1e5, .bending = 0.01, .friction = 0.5};
    cz_test_add_straight_cable(&rig, (cz_vec3){-0.5, 0, 0}, (cz_vec3){0.5, 0, 0}, 30, &fabric);
    cz_obstacle *ball = add_ball((cz_vec3){0.1, 0, 0.3}, 0.05, 0.2);
    ball->velocity = (cz_vec3){1, 0, -15};
    cz_test_run(&rig, 0.01, 10, false);
    cz_vec3 momentum = cz_scale(ball->velocity, ball->mass);
    for (size_t i = 0; i < rig.particles.count; i++) {
        momentum = cz_add_scaled(momentum, rig.particles.items[i].velocity, rig.particles.items[i].mass);
    }
    ck_assert_double_lt(cz_length(cz_sub(momentum, (cz_vec3){0.2, 0, -3})), 0.003);
    ck_assert_double_gt(ball->velocity.z, -8);
    finish();
}
END_TEST

/* A hundred times the cable's mass, on a tie that stands off from the ball. */
START_TEST(a_ball_that_is_tied_to_it_swings_as_a_pendulum)
{
    start(_i);
    const cz_fabric fabric = {.mass = 0.02, .radius = 0.001, .stiffness = 1e6};
    cz_vec3 down = {sin(0.05), 0, -cos(0.05)};
    cz_test_add_straight_cable(&rig, (cz_vec3){0, 0, 0}, cz_scale(down, 0.98), 20, &fabric);
    rig.particles.items[0].pinned = true;
    const cz_obstacle *ball = add_ball(down, 0.01, 2);
    ck_assert(cz_array_push(&rig.ties, (cz_tie){19, 0, cz_scale(down, -0.02)}));
    double crossings[2];
    double time = 0;
    for (size_t i = 0; i < 2; i++) {
        for (double side = ball->pose.position[0]; side * ball->pose.position[0] > 0 && time < 5;
             time += 0.002) {
            cz_test_run(&rig, 0.002, 1, false);
        }
        crossings[i] = time;
    }
    ck_assert_double_eq_tol(crossings[1] - crossings[0], M_PI * sqrt(1 / CZ_TEST_GRAVITY), 0.005);
    ck_assert_double_eq_tol(ball->impulse.z / 0.002, 2 * CZ_TEST_GRAVITY, 0.2);
    finish();
}
END_TEST

START_TEST(what_cannot_be_a_cable_is_refused_with_the_cause)
{
    const cz_fabric fabric = {.mass = 1, .radius = 0.01, .stiffness = 100};
    const cz_vec3 crossed[] = {{-1, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, -1, 0}};
    start(0);
    ck_assert_refused(cz_rig_add_cable(&rig, crossed, 1, &fabric, &error), CZ_ERROR_INVALID, "no length");
    ck_assert_refused(cz_rig_add_cable(&rig, crossed, 2, &(cz_fabric){0}, &error), CZ_ERROR_INVALID,
                      "must be positive");
    ck_assert_ok(cz_rig_add_cable(&rig, crossed, 4, &fabric, &error));
    ck_assert(cz_test_is_crossed(&rig));
    ck_assert_refused(cz_rig_add_cable(&rig, crossed + 3, 2, &fabric, &error), CZ_ERROR_INVALID,
                      "has no length");
    finish();
    start(0);
    ck_assert_ok(cz_rig_add_cable(&rig, crossed, 2, &fabric, &error));
    cz_test_add_pulley(&rig, 0.2, 8, 2);
    ck_assert(cz_test_is_crossed(&rig));
    finish();
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("cables");
    TCase *tests = cz_test_case(suite, "cables");
    tcase_add_test(tests, it_hangs_as_a_catenary);
    tcase_add_test(tests, it_bends_as_a_beam);
    tcase_add_loop_test(tests, a_soft_one_stretches_by_hookes_law_or_to_its_limit, 0, 3);
    tcase_add_loop_test(tests, it_rests_on_a_plane_where_its_energy_is_least, 0, 2);
    tcase_add_loop_test(tests, it_sticks_or_slides_by_coulombs_law, 0, 4);
    tcase_add_loop_test(tests, a_knot_that_is_pulled_tight_stays_a_knot, 0, 2);
    tcase_add_loop_test(tests, it_is_caught_by_a_pulley_and_weighs_on_it, 0, 2);
    tcase_add_loop_test(tests, it_shares_momentum_with_a_ball_that_strikes_it, 0, 2);
    tcase_add_loop_test(tests, a_ball_that_is_tied_to_it_swings_as_a_pendulum, 0, 2);
    tcase_add_test(tests, what_cannot_be_a_cable_is_refused_with_the_cause);
    tcase_add_test(tests, a_stiff_one_keeps_its_length_as_it_whips);
    tcase_add_loop_test(cz_test_long_case(suite, "programme"), a_stiff_one_keeps_its_length_as_it_whips, 1,
                        2);
    return suite;
}
