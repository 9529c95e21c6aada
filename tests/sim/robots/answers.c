/* Configurations against testing every pair, paths against dense samples, and both on any number of workers.
 */
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/simd.h"
#include "tests/sim/robots/workshop.h"
#include "tests/support/test.h"

static cz_error error;

static double clearance_for(int seed)
{
    static const double clearances[] = {0, 0.02, -0.01};
    return clearances[seed % 3];
}

static cz_verdicts *ask(const cz_workshop *shop, const cz_check_def *def)
{
    cz_verdicts *verdicts = NULL;
    ck_assert_ok((def->ends ? cz_check_paths : cz_check_configurations)(shop->world, def, &verdicts, &error));
    ck_assert_uint_eq(cz_verdicts_count(verdicts), def->count);
    return verdicts;
}

static void expect_witnesses(const cz_verdicts *verdicts, size_t row)
{
    const double *points = cz_verdicts_points(verdicts) + 6 * row;
    for (size_t axis = 0; axis < 3; axis++) {
        ck_assert_double_eq_tol(
            points[3 + axis] - points[axis],
            cz_verdicts_normals(verdicts)[3 * row + axis] * cz_verdicts_distances(verdicts)[row], 1e-12);
    }
}

START_TEST(configurations_agree_with_testing_every_pair)
{
    enum {
        COUNT = 60
    };
    cz_workshop *shop = cz_workshop_open((uint64_t)_i, 2);
    double *values = cz_workshop_draw(shop, (uint64_t)_i, COUNT);
    cz_check_def def = cz_workshop_check(COUNT, values, clearance_for(_i));
    cz_verdicts *plain = ask(shop, &def);
    def.measure = true;
    cz_verdicts *measured = ask(shop, &def);
    ck_assert_ptr_null(cz_verdicts_distances(plain));
    for (size_t i = 0; i < COUNT; i++) {
        cz_least least = cz_workshop_least(shop, values + i * shop->width, NULL);
        cz_least named =
            cz_workshop_least(shop, values + i * shop->width, cz_verdicts_pairs(measured) + 2 * i);
        double distance = cz_verdicts_distances(measured)[i];
        /* A mesh's depth can jump with the last bit of a pose, and these poses are rounded another way. */
        if (shop->has_meshes && least.distance < 0) {
            ck_assert(distance < 0 && named.distance < 0);
        } else {
            ck_assert_double_eq_tol(distance, least.distance, 2 * least.tolerance);
            ck_assert_double_eq_tol(named.distance, least.distance, 2 * least.tolerance);
        }
        ck_assert(cz_verdicts_clear(measured)[i] == (least.distance >= def.clearance - least.tolerance));
        ck_assert(cz_verdicts_clear(plain)[i] == cz_verdicts_clear(measured)[i]);
        expect_witnesses(measured, i);
    }
    cz_verdicts_free(plain);
    cz_verdicts_free(measured);
    free(values);
    cz_workshop_close(shop);
}
END_TEST

static bool is_first_clear(const cz_workshop *shop, const cz_check_def *def)
{
    cz_verdicts *verdicts = ask(shop, def);
    bool clear = cz_verdicts_clear(verdicts)[0];
    cz_verdicts_free(verdicts);
    return clear;
}

/* A verdict's quick proofs must not settle what the distance settles otherwise. */
START_TEST(a_verdict_turns_where_the_distance_is)
{
    enum {
        COUNT = 20,
        SIFTED = 16 /* enough to be worth a sieve */
    };
    static const double rises[] = {-1e-3, -1e-7, 0, 1e-10, 1e-9, 1e-7, 1e-6, 1e-4, 1e-3};
    cz_workshop *shop = cz_workshop_open((uint64_t)_i, 1);
    double *values = cz_workshop_draw(shop, (uint64_t)_i, COUNT);
    cz_check_def def = cz_workshop_check(COUNT, values, 0);
    def.measure = true;
    cz_verdicts *measured = ask(shop, &def);
    for (size_t i = 0; i < COUNT; i++) {
        double copies[SIFTED * CZ_WORKSHOP_LINKS];
        for (size_t at = 0; at < SIFTED * shop->width; at++) {
            copies[at] = values[i * shop->width + at % shop->width];
        }
        for (size_t rise = 0; rise < CZ_COUNT_OF(rises); rise++) {
            def = cz_workshop_check(1, copies, cz_verdicts_distances(measured)[i] + rises[rise]);
            def.measure = true;
            bool clear = is_first_clear(shop, &def);
            ck_assert(clear ? rises[rise] < 1e-4 : rises[rise] > 0);
            def.measure = false;
            ck_assert(is_first_clear(shop, &def) == clear);
            def.count = SIFTED;
            ck_assert(is_first_clear(shop, &def) == clear);
        }
    }
    cz_verdicts_free(measured);
    free(values);
    cz_workshop_close(shop);
}
END_TEST

/* Keeps the clear ones, and gives their number. */
static size_t keep_clear(const cz_workshop *shop, double *values, size_t count, double clearance)
{
    cz_check_def def = cz_workshop_check(count, values, clearance);
    cz_verdicts *verdicts = ask(shop, &def);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        memmove(values + kept * shop->width, values + i * shop->width, shop->width * sizeof *values);
        kept += cz_verdicts_clear(verdicts)[i];
    }
    cz_verdicts_free(verdicts);
    return kept;
}

static void blend(const cz_workshop *shop, const double *start, double time, double *values)
{
    for (size_t i = 0; i < shop->width; i++) {
        values[i] = start[i] + (start[shop->width + i] - start[i]) * time;
    }
}

/* Up to the path's contact, or its end. */
static void expect_clear_samples(const cz_workshop *shop, const double *start, double until, double clearance)
{
    enum {
        SAMPLES = 2000
    };
    double *values = cz_sim_make(SAMPLES * shop->width * sizeof *values);
    for (size_t i = 0; i < SAMPLES; i++) {
        blend(shop, start, until * (double)i / SAMPLES, values + i * shop->width);
    }
    ck_assert_uint_eq(keep_clear(shop, values, SAMPLES, clearance), SAMPLES);
    free(values);
}

START_TEST(a_path_is_clear_up_to_a_true_contact)
{
    enum {
        DRAWN = 400,
        PATHS = 12
    };
    size_t counts[2] = {0};
    for (int seed = _i; counts[0] == 0 || counts[1] == 0; seed += 6 * 1000) {
        cz_workshop *shop = cz_workshop_open((uint64_t)seed, 1);
        double clearance = clearance_for(seed);
        double *values = cz_workshop_draw(shop, (uint64_t)seed, DRAWN);
        size_t clear = keep_clear(shop, values, DRAWN, clearance);
        cz_check_def def = cz_workshop_check(clear > PATHS ? PATHS : 0, values, clearance);
        def.ends = values + shop->width;
        cz_verdicts *verdicts = ask(shop, &def);
        for (size_t i = 0; i < def.count; i++) {
            double time = cz_verdicts_times(verdicts)[i];
            counts[cz_verdicts_clear(verdicts)[i]]++;
            ck_assert(cz_verdicts_converged(verdicts)[i] &&
                      cz_verdicts_clear(verdicts)[i] == (time == INFINITY));
            expect_clear_samples(shop, values + i * shop->width, fmin(time, 1), clearance);
            if (time <= 1) {
                double there[CZ_WORKSHOP_LINKS];
                blend(shop, values + i * shop->width, time, there);
                cz_least met = cz_workshop_least(shop, there, cz_verdicts_pairs(verdicts) + 2 * i);
                ck_assert_double_eq_tol(met.distance, cz_verdicts_distances(verdicts)[i], 2 * met.tolerance);
                ck_assert_double_le(met.distance, clearance + met.tolerance);
            }
        }
        cz_verdicts_free(verdicts);
        free(values);
        cz_workshop_close(shop);
    }
}
END_TEST

static void expect_same_column(const void *a, const void *b, size_t size)
{
    ck_assert(a && b ? memcmp(a, b, size) == 0 : a == b);
}

static void expect_same(const cz_verdicts *a, const cz_verdicts *b)
{
    size_t count = cz_verdicts_count(b);
    expect_same_column(cz_verdicts_clear(a), cz_verdicts_clear(b), count * sizeof(bool));
    expect_same_column(cz_verdicts_converged(a), cz_verdicts_converged(b), count * sizeof(bool));
    expect_same_column(cz_verdicts_pairs(a), cz_verdicts_pairs(b), count * sizeof(cz_id[2]));
    expect_same_column(cz_verdicts_distances(a), cz_verdicts_distances(b), count * sizeof(double));
    expect_same_column(cz_verdicts_points(a), cz_verdicts_points(b), count * sizeof(double[6]));
    expect_same_column(cz_verdicts_normals(a), cz_verdicts_normals(b), count * sizeof(double[3]));
    expect_same_column(cz_verdicts_times(a), cz_verdicts_times(b), count * sizeof(double));
}

/* Long batches are shared out by question, shorter ones by the bodies that workers hold, and the shortest
 * have no sieve. */
START_TEST(any_workers_give_the_same_bytes)
{
    enum {
        CONFIGURATIONS = 520,
        PATHS = 24,
        KINDS = 3
    };
    cz_verdicts *first[KINDS] = {NULL};
    for (uint32_t workers = 1; workers <= 5; workers += 2) {
        cz_simd_choose(workers != 3);
        cz_workshop *shop = cz_workshop_open((uint64_t)_i, workers);
        double *values = cz_workshop_draw(shop, (uint64_t)_i, CONFIGURATIONS);
        for (size_t kind = 0; kind < KINDS; kind++) {
            cz_check_def def =
                cz_workshop_check(kind == 2 ? PATHS : CONFIGURATIONS, values, clearance_for(_i));
            def.measure = kind == 1;
            def.ends = kind == 2 ? values + shop->width : NULL;
            cz_verdicts *whole = ask(shop, &def);
            first[kind] = first[kind] ? first[kind] : whole;
            expect_same(first[kind], whole);
            cz_verdicts_free(whole == first[kind] ? NULL : whole);
            for (def.count /= 5; def.count > 1; def.count /= 8) {
                cz_verdicts *part = ask(shop, &def);
                expect_same(first[kind], part);
                cz_verdicts_free(part);
            }
        }
        free(values);
        cz_workshop_close(shop);
    }
    for (size_t kind = 0; kind < KINDS; kind++) {
        cz_verdicts_free(first[kind]);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("robots' answers");
    TCase *tests = cz_test_case(suite, "seeds");
    int seeds = cz_test_seeds(12);
    tcase_add_loop_test(tests, configurations_agree_with_testing_every_pair, 0, seeds);
    tcase_add_loop_test(tests, a_verdict_turns_where_the_distance_is, 0, seeds);
    tcase_add_loop_test(tests, a_path_is_clear_up_to_a_true_contact, 0, seeds);
    tcase_add_loop_test(tests, any_workers_give_the_same_bytes, 0, seeds);
    return suite;
}
