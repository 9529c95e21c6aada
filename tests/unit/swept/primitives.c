/* Swept vertex-triangle and edge-edge tests: Raghupathi's worked examples, and an exact oracle. */
#include <stdlib.h>

#include "server/base/memory.h"
#include "server/collision/swept/patch.h"
#include "tests/support/random.h"
#include "tests/support/test.h"
#include "tests/unit/swept/oracle.h"

#define VERTEX CZ_SWEEP_VERTEX_TRIANGLE
#define EDGES CZ_SWEEP_EDGE_EDGE

/* Check writes to a file for each assertion that passes, which in these loops would take most of the time. */
#define require(condition, ...)                                                                              \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            ck_abort_msg(__VA_ARGS__);                                                                       \
        }                                                                                                    \
    } while (0)

typedef struct sweep {
    cz_sweep_kind kind;
    cz_vec3 start[4], end[4];
} sweep;

static bool hits(const sweep *s, double thickness, cz_strike *strike)
{
    return cz_primitives_hit(s->kind, s->start, s->end, thickness, strike);
}

static cz_vec3 place_of(const sweep *s, const cz_strike *strike, int side)
{
    cz_vec3 places[2];
    cz_strike_places(s->kind, s->start, s->end, strike, places);
    return places[side];
}

static cz_vec3 offset_of(const sweep *s, const cz_strike *strike)
{
    return cz_sub(place_of(s, strike, 1), place_of(s, strike, 0));
}

/* How far the second primitive is beyond the first. */
static double gap_along(const sweep *s, double time, cz_vec3 normal)
{
    double first = -INFINITY;
    double second = INFINITY;
    for (int i = 0; i < 4; i++) {
        double height = cz_dot(normal, cz_add_scaled(s->start[i], cz_sub(s->end[i], s->start[i]), time));
        bool is_first = i == 0 || (i == 1 && s->kind == EDGES);
        first = is_first ? fmax(first, height) : first;
        second = is_first ? second : fmin(second, height);
    }
    return second - first;
}

/* Sections 4.2.1 to 4.2.10 of the thesis, recomputed from its inputs. A step is 40 ms. */
static const struct example {
    cz_sweep_kind kind;
    cz_vec3 start[4], velocities[4];
    double seconds, u, v;
    cz_vec3 normal;
} examples[] = {
    {VERTEX,
     {{.1, -.0076, -.1}, {-.2, -.05, -.2}, {.2, 0, .2}, {.2, 0, -.2}},
     {{0, -.36, 0}},
     49.0 / 3600,
     .25,
     .5,
     {0.124035, -0.992278, 0}},
    {VERTEX,
     {{.03, .248, .15}, {0, .238, .1}, {0, .238, .2}, {.1, .238, .1}},
     {{0, .418, 0}, {0, .82, 0}, {0, .67, 0}, {0, .77, 0}},
     5.0 / 156,
     .5,
     .3,
     {-0.016005, -0.998719, -0.048015}},
    {EDGES,
     {{0, 1, 0}, {1, 1, 0}, {.5, 1.06, -.3}, {.5, 1.06, .5}},
     {{0, 0, 0}, {0, 0, 0}, {0, -2.4, 0}, {0, -2.4, 0}},
     .025,
     .5,
     .375,
     {0, 1, 0}},
    {EDGES,
     {{0, 1.144, 0}, {1, 1.144, 0}, {.5, 1.204, -.3}, {.5, 1.204, .5}},
     {{0, .4, 0}, {0, .4, 0}, {0, -1.6, 0}, {0, -1.6, 0}},
     .03,
     .5,
     .375,
     {0, 1, 0}},
    {EDGES,
     {{.5, 1, 0}, {1.5, 1, 0}, {0, 1, .014}, {1, 1, -.036}},
     {{0, 0, 0}, {0, 0, 0}, {0, 0, .44}, {0, 0, .44}},
     .025,
     0,
     .5,
     {-.049938, 0, -.998752}},
    {EDGES,
     {{.5, 1, 0}, {1.5, 1, 0}, {1.5184, 1, 0}, {2.5184, 1, 0}},
     {{0, 0, 0}, {0, 0, 0}, {-.48, 0, 0}, {-.48, 0, 0}},
     23.0 / 600,
     1,
     0,
     {1, 0, 0}},
};

static sweep sweep_of_example(const struct example *example, double step)
{
    sweep s = {.kind = example->kind};
    for (int i = 0; i < 4; i++) {
        s.start[i] = example->start[i];
        s.end[i] = cz_add_scaled(example->start[i], example->velocities[i], step);
    }
    return s;
}

START_TEST(worked_examples_come_out)
{
    const struct example *example = &examples[_i];
    sweep s = sweep_of_example(example, .04);
    cz_strike strike;
    ck_assert(hits(&s, 0, &strike) && strike.converged);
    ck_assert_double_eq_tol(strike.time * .04, example->seconds, 1e-9);
    ck_assert_double_eq_tol(strike.weights[s.kind == EDGES ? 1 : 2], example->u, 1e-6);
    ck_assert_double_eq_tol(strike.weights[3], example->v, 1e-6);
    ck_assert_double_lt(cz_length(cz_sub(strike.normal, example->normal)), 1e-6);
    ck_assert_double_lt(cz_length(offset_of(&s, &strike)), 1e-12);
}
END_TEST

START_TEST(worked_distances_come_out)
{
    cz_strike strike;
    double distance = 0;
    sweep s = sweep_of_example(&examples[0], 0);
    ck_assert(cz_primitives_dip(s.kind, s.start, s.end, 1, &distance, &strike));
    ck_assert_double_eq_tol(distance, .004862, 1e-6);
    ck_assert_double_eq_tol(strike.weights[1], .248492, 1e-6);
    ck_assert_double_eq_tol(strike.weights[2], .25, 1e-6);
    ck_assert_double_eq_tol(strike.weights[3], .501508, 1e-6);
    ck_assert(hits(&s, .004863, &strike) && strike.time == 0 && !hits(&s, .004861, &strike));

    s = sweep_of_example(&examples[2], 0);
    ck_assert(cz_primitives_dip(s.kind, s.start, s.end, 1, &distance, &strike));
    ck_assert_double_eq_tol(distance, .06, 1e-9);

    s = sweep_of_example(&examples[3], .04);
    ck_assert(hits(&s, 0, &strike));
    ck_assert_double_lt(cz_length(cz_sub(place_of(&s, &strike, 0), (cz_vec3){.5, 1.156, 0})), 1e-9);
}
END_TEST

/* Their common plane turns, so a projection onto it would invent a hit. */
START_TEST(parallel_edges_that_pass_do_not_hit)
{
    sweep s = {EDGES,
               {{0, 0, 0}, {1, 0, 0}, {.25, 1, 1}, {.75, 1, 1}},
               {{0, 0, 0}, {1, 0, 0}, {.25, -2, 1}, {.75, -2, 1}}};
    cz_strike strike;
    ck_assert(!hits(&s, 0, &strike) && !hits(&s, .999999, &strike));
    ck_assert(hits(&s, sqrt(1.25), &strike));
    ck_assert_double_eq_tol(strike.time, 1.0 / 6, 1e-8);
}
END_TEST

static int small(cz_random *random, int most)
{
    return (int)cz_random_below(random, 2 * (uint32_t)most + 1) - most;
}

/* Points are drawn in a space, a plane or a line, which a shear then tilts. Some stand still, move together,
 * or make parallel edges. */
static cz_whole_sweep draw_whole(cz_random *random)
{
    cz_whole_sweep s = {.kind = cz_random_below(random, 2) ? EDGES : VERTEX};
    int dimensions = (int[]){3, 3, 3, 2, 2, 1}[cz_random_below(random, 6)];
    int shears[3] = {small(random, 1), small(random, 1), small(random, 1)};
    uint32_t first_axis = cz_random_below(random, 3);
    uint32_t family = cz_random_below(random, 6);
    int range = family == 0 || cz_random_below(random, 2) ? 1 : 2;
    int drawn[8][3] = {{0}};
    for (int i = 0; i < 8; i++) {
        for (int axis = 0; axis < dimensions; axis++) {
            int value = small(random, dimensions == 3 && family > 3 ? CZ_ORACLE_RANGE : range);
            value = family == 0 && i % 4 == 3 ? drawn[i - 1][axis] + drawn[i - 2][axis] - drawn[i - 3][axis]
                                              : value;
            value = family == 1 && i >= 6 ? drawn[i - 4][axis] : value;
            value = family == 2 && i >= 5 ? drawn[i - 4][axis] : value;
            drawn[i][axis] = CZ_MAX(CZ_MIN(value, dimensions == 3 ? CZ_ORACLE_RANGE : 2),
                                    dimensions == 3 ? -CZ_ORACLE_RANGE : -2);
        }
        int *point = i < 4 ? s.start[i] : s.end[i - 4];
        const int *own = drawn[i];
        point[first_axis] = own[0];
        point[(first_axis + 1) % 3] = dimensions > 1 ? own[1] : shears[0] * own[0];
        point[(first_axis + 2) % 3] = dimensions > 2 ? own[2] : shears[1] * own[0] + shears[2] * own[1];
    }
    return s;
}

static sweep scaled(const cz_whole_sweep *whole, cz_vec3 scale, double shift)
{
    sweep s = {.kind = whole->kind};
    for (int i = 0; i < 8; i++) {
        const int *point = i < 4 ? whole->start[i] : whole->end[i - 4];
        *(i < 4 ? &s.start[i] : &s.end[i - 4]) =
            (cz_vec3){point[0] * scale.x + shift, point[1] * scale.y + shift, point[2] * scale.z + shift};
    }
    return s;
}

static void check_verdict(const sweep *s, const cz_true_sweep *truth, int trial, cz_strike *strike)
{
    require(hits(s, 0, strike) == truth->hit, "trial %d: the hit should be %d", trial, truth->hit);
    require(!truth->hit || (strike->converged && strike->time <= truth->late &&
                            strike->time >= truth->early - CZ_STRIKE_TIME_ACCURACY),
            "trial %d: the time is %.17g, not %.17g", trial, strike->time, truth->early);
}

static void check_place(const sweep *s, const cz_strike *strike, int trial)
{
    const double *w = strike->weights;
    require(w[0] >= 0 && w[1] >= 0 && w[2] >= 0 && w[3] >= 0 && fabs(w[0] + w[1] + w[2] + w[3] - 2) < 1e-12,
            "trial %d: the weights are %g %g %g %g", trial, w[0], w[1], w[2], w[3]);
    require(cz_length(offset_of(s, strike)) < 1e-8, "trial %d: the places are apart", trial);
    require(fabs(cz_length(strike->normal) - 1) < 1e-12 && gap_along(s, strike->time, strike->normal) > -1e-5,
            "trial %d: the normal does not part them: %g", trial, gap_along(s, strike->time, strike->normal));
    cz_strike sooner = *strike;
    sooner.time = 0;
    require(strike->time == 0 || cz_dot(offset_of(s, &sooner), strike->normal) > -1e-5,
            "trial %d: the normal is not against the motion", trial);
}

START_TEST(small_whole_numbers_agree_with_the_oracle_at_any_scale)
{
    static const struct {
        cz_vec3 scale;
        double shift;
    } others[] = {{{0x1p-1074, 0x1p-1074, 0x1p-1074}, 0}, {{0x1p47, 0x1p47, 0x1p47}, 0},
                  {{0x1p-350, 0x1p-350, 0x1p-350}, 0},    {{0x1p45, 1, 0x1p-1000}, 0},
                  {{0x1p-3, 0x1p-3, 0x1p-3}, 0x1p49},     {{3 + 0x1p-40, 7 + 0x1p-45, 5 - 0x1p-44}, 0}};
    cz_random random = {1};
    int counts[2][2] = {{0}};
    int at_ends[2] = {0};
    for (int trial = 0; trial < 100000; trial++) {
        cz_whole_sweep whole = draw_whole(&random);
        cz_true_sweep truth = cz_oracle_sweep(&whole);
        counts[truth.coplanar][truth.hit]++;
        at_ends[0] += truth.hit && truth.late == 0;
        at_ends[1] += truth.hit && truth.early == 1;
        cz_strike strike;
        for (int power = -10; power <= 10; power += 10) {
            double factor = ldexp(1, power);
            sweep s = scaled(&whole, (cz_vec3){factor, factor, factor}, 0);
            check_verdict(&s, &truth, trial, &strike);
            if (truth.hit && power == 0) {
                check_place(&s, &strike, trial);
            }
        }
        if (trial % 30 < (int)CZ_COUNT_OF(others)) {
            sweep s = scaled(&whole, others[trial % 30].scale, others[trial % 30].shift);
            check_verdict(&s, &truth, trial, &strike);
            require(!truth.hit || fabs(cz_length(strike.normal) - 1) < 1e-12, "trial %d: no normal", trial);
        }
    }
    for (int i = 0; i < 4; i++) {
        ck_assert_int_gt(counts[i / 2][i % 2], 8000);
    }
    ck_assert(at_ends[0] > 5000 && at_ends[1] > 1000);
}
END_TEST

static void nudge(cz_random *random, sweep *s, int least_power, int most_power)
{
    for (int i = 0; i < 8; i++) {
        double noise[3];
        for (int axis = 0; axis < 3; axis++) {
            noise[axis] =
                ldexp(cz_random_between(random, -1, 1),
                      least_power + (int)cz_random_below(random, (uint32_t)(most_power - least_power)));
        }
        cz_vec3 *point = i < 4 ? &s->start[i] : &s->end[i - 4];
        *point = cz_add(*point, cz_vec3_load(noise));
    }
}

/* Degenerate cases that are off by about a rounding are where a filter goes wrong. The last trials have the
 * widest numbers that there are. */
START_TEST(the_filter_agrees_with_exact_arithmetic)
{
    cz_random random = {2};
    for (int trial = 0; trial < 12000; trial++) {
        cz_whole_sweep whole = draw_whole(&random);
        bool widest = trial >= 11700;
        double factor = widest ? 0x1p57 - 16 : cz_random_between(&random, .5, 2);
        sweep s = scaled(&whole, (cz_vec3){factor, factor, factor}, 0);
        int power = widest ? -1074 : -60 + trial % 30;
        nudge(&random, &s, power, power + 8);
        cz_strike strike;
        cz_strike exact;
        bool hit = cz_primitives_hit_exactly(s.kind, s.start, s.end, &exact);
        require(!hit || exact.converged, "trial %d: the digits ran out", trial);
        check_verdict(
            &s, &(cz_true_sweep){.hit = hit, .early = hit ? exact.time : 0, .late = hit ? exact.time : 0},
            trial, &strike);
    }
}
END_TEST

static double segment_distance(cz_vec3 point, cz_vec3 a, cz_vec3 b)
{
    cz_vec3 edge = cz_sub(b, a);
    double share = cz_vec3_is_zero(edge) ? 0 : cz_dot(cz_sub(point, a), edge) / cz_dot(edge, edge);
    return cz_length(cz_sub(cz_add_scaled(a, edge, fmin(fmax(share, 0), 1)), point));
}

/* Both are the least over a family of segments, which is convex in the family's parameter. */
static double distance_at(const sweep *s, double time)
{
    cz_vec3 p[4];
    for (int i = 0; i < 4; i++) {
        p[i] = cz_add_scaled(s->start[i], cz_sub(s->end[i], s->start[i]), time);
    }
    double ends[2] = {0, 1};
    double found[2] = {0, 0};
    for (int step = 0; step < 45; step++) {
        double shares[2] = {0.501 * ends[0] + 0.499 * ends[1], 0.499 * ends[0] + 0.501 * ends[1]};
        for (int i = 0; i < 2; i++) {
            found[i] = s->kind == EDGES ? segment_distance(cz_blend(p[0], p[1], shares[i]), p[2], p[3])
                                        : segment_distance(p[0], cz_blend(p[1], p[2], shares[i]),
                                                           cz_blend(p[1], p[3], shares[i]));
        }
        ends[found[0] < found[1]] = shares[found[0] < found[1]];
    }
    return found[0];
}

START_TEST(a_thickness_is_met_first_and_never_missed)
{
    cz_random random = {3};
    int hit_count = 0;
    for (int trial = 0; trial < 3000; trial++) {
        cz_whole_sweep whole = draw_whole(&random);
        sweep s = scaled(&whole, (cz_vec3){1, 1, 1}, 0);
        nudge(&random, &s, trial % 2 ? -1000 : -30, trial % 2 ? -999 : -2);
        double thickness = pow(10, cz_random_between(&random, -7, 0));
        cz_strike strike;
        cz_strike nearest;
        double least = 0;
        require(cz_primitives_dip(s.kind, s.start, s.end, INFINITY, &least, &nearest) && nearest.converged &&
                    fabs(distance_at(&s, nearest.time) - least) < 2e-8,
                "trial %d: the closest approach is not %g", trial, least);
        bool hit = hits(&s, thickness, &strike);
        require(hit ? least < thickness * (1 + 1e-3) + 2e-8
                    : least > thickness - 2e-8 && !hits(&s, 0, &nearest),
                "trial %d: the hit is %d, at a least distance of %g for %g", trial, hit, least, thickness);
        for (int i = 0; i < 12; i++) {
            double time = cz_random_between(&random, 0, 1);
            double distance = distance_at(&s, time);
            require(distance > least * (1 - 1e-3) - 2e-8 &&
                        ((hit && time >= strike.time) || distance > thickness),
                    "trial %d: they are %g apart at %g", trial, distance, time);
        }
        if (hit && strike.time > 0) {
            hit_count++;
            require(strike.converged && fabs(distance_at(&s, strike.time) - thickness) < 2e-8 &&
                        fabs(gap_along(&s, strike.time, strike.normal) - thickness) < 2e-8 &&
                        fabs(cz_length(offset_of(&s, &strike)) - thickness) < 2e-8,
                    "trial %d: they are not %g apart at the hit", trial, thickness);
        }
    }
    ck_assert_int_gt(hit_count, 500);
}
END_TEST

/* Steps that are no longer than the clearance would take a hundred million. */
START_TEST(gliding_just_outside_a_thickness_is_no_hit)
{
    double height = .01 + 1e-8;
    sweep s = {VERTEX,
               {{-.4, 0, height}, {-1, -1, 0}, {1, -1, 0}, {0, 1, 0}},
               {{.4, 0, height}, {-1, -1, 0}, {1, -1, 0}, {0, 1, 0}}};
    cz_strike strike;
    ck_assert(!hits(&s, .01, &strike));
    for (int i = 0; i < 4; i++) {
        s.start[i] = (cz_vec3){s.start[i].x, .6 * s.start[i].y - .8 * s.start[i].z,
                               .8 * s.start[i].y + .6 * s.start[i].z};
        s.end[i] =
            (cz_vec3){s.end[i].x, .6 * s.end[i].y - .8 * s.end[i].z, .8 * s.end[i].y + .6 * s.end[i].z};
    }
    ck_assert(!hits(&s, .01, &strike) && hits(&s, .01 + 2e-8, &strike));
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("swept primitives");
    TCase *tests = cz_test_case(suite, "primitives");
    tcase_add_loop_test(tests, worked_examples_come_out, 0, CZ_COUNT_OF(examples));
    tcase_add_test(tests, worked_distances_come_out);
    tcase_add_test(tests, parallel_edges_that_pass_do_not_hit);
    tcase_add_test(tests, small_whole_numbers_agree_with_the_oracle_at_any_scale);
    tcase_add_test(tests, the_filter_agrees_with_exact_arithmetic);
    tcase_add_test(tests, a_thickness_is_met_first_and_never_missed);
    tcase_add_test(tests, gliding_just_outside_a_thickness_is_no_hit);
    return suite;
}
