/* The stochastic tracker against testing every pair, and its local correction against plain sums. */
#include <stdlib.h>

#include "server/base/sort.h"
#include "server/dynamics/thin/work.h"
#include "tests/support/random.h"
#include "tests/unit/thin/run.h"

enum {
    SEEDS = 20,
    LOOKS = 5
};

static bool has(const cz_words *pairs, uint64_t pair)
{
    return pairs->count && bsearch(&pair, pairs->items, pairs->count, sizeof pair, cz_compare_ids);
}

/* In order. Sheets do not fold here, so each has a tube. */
static cz_words all_touching(const cz_rig *rig, const cz_vec3 *places)
{
    cz_words pairs = {0};
    const cz_thin_edge *edges = rig->edges.items;
    for (uint64_t a = 0; a < rig->edges.count; a++) {
        for (uint64_t b = a + 1; b < rig->edges.count; b++) {
            uint64_t pair = a << 32 | b;
            if ((edges[a].tube || edges[b].tube) &&
                cz_edge_gap_of(rig, places, pair).distance < edges[a].radius + edges[b].radius &&
                !cz_edges_are_kin(rig, pair)) {
                ck_assert(cz_array_push(&pairs, pair));
            }
        }
    }
    return pairs;
}

static bool are_joined(const cz_rig *rig, uint32_t a, uint32_t b)
{
    const cz_thin_edge *first = &rig->edges.items[a];
    const cz_thin_edge *second = &rig->edges.items[b];
    return first->tube == second->tube &&
           (first->ends[0] == second->ends[0] || first->ends[0] == second->ends[1] ||
            first->ends[1] == second->ends[0] || first->ends[1] == second->ends[1]);
}

/* Gives each pair the index of the first of its patch: those that hang together by edges that are joined. */
static void find_patches(const cz_rig *rig, const cz_words *pairs, size_t *patches)
{
    for (size_t i = 0; i < pairs->count; i++) {
        patches[i] = i;
        for (size_t k = 0; k < i; k++) {
            size_t merged = CZ_MAX(patches[i], patches[k]);
            size_t kept = CZ_MIN(patches[i], patches[k]);
            if (merged != kept && are_joined(rig, pairs->items[i] >> 32, pairs->items[k] >> 32) &&
                are_joined(rig, (uint32_t)pairs->items[i], (uint32_t)pairs->items[k])) {
                for (size_t m = 0; m <= i; m++) {
                    patches[m] = patches[m] == merged ? kept : patches[m];
                }
            }
        }
    }
}

/* A heap that has been left to fold, squeezed a little so that much touches, and a tracker that knows
 * nothing. */
START_TEST(it_finds_nearly_every_patch_within_five_steps_and_nothing_else)
{
    cz_rig rig = cz_test_rig(CZ_RESPONSE_SPRINGS);
    cz_test_add_intestine(&rig);
    cz_test_run(&rig, 0.005, 60 + 140 * _i, false);
    cz_vec3 *places = rig.work->ends.items;
    for (size_t i = 0; i < rig.particles.count; i++) {
        places[i] = cz_scale(rig.particles.items[i].position, 0.97);
    }
    cz_words touching = all_touching(&rig, places);
    size_t *patches = cz_allocate(touching.count, sizeof *patches);
    find_patches(&rig, &touching, patches);
    const cz_tracker *tracker = &rig.work->tracker;
    size_t patch_count = 0;
    size_t found = 0;
    for (rig.seed = 0; rig.seed < SEEDS; rig.seed++) {
        rig.tracked.count = 0;
        for (rig.steps = 0; rig.steps < LOOKS; rig.steps++) {
            ck_assert(cz_tracker_follow(&rig, places));
        }
        bool all_true = true;
        for (size_t i = 0; i < tracker->touching.count; i++) {
            all_true &= has(&touching, tracker->touching.items[i]);
        }
        ck_assert(all_true);
        for (size_t first = 0; first < touching.count; first++) {
            bool seen = false;
            for (size_t i = first; patches[first] == first && i < touching.count; i++) {
                seen |= patches[i] == first && has(&tracker->touching, touching.items[i]);
            }
            patch_count += patches[first] == first;
            found += seen;
        }
    }
    ck_assert_uint_ge(patch_count, 10 * SEEDS);
    ck_assert_msg(100 * found >= 95 * patch_count, "%zu of %zu patches", found, patch_count);
    ck_assert_uint_eq(tracker->most_tests[0], 9);
    ck_assert_uint_eq(tracker->most_tests[1], 13);
    cz_free(patches);
    cz_array_free(&touching);
    cz_test_free_rig(&rig);
}
END_TEST

static cz_vec3 end_of_intestine(uint64_t seed, bool forgetful)
{
    cz_rig rig = cz_test_rig(CZ_RESPONSE_SPRINGS);
    rig.seed = seed;
    cz_test_add_intestine(&rig);
    for (int step = 0; step < 80; step++) {
        cz_test_run(&rig, 0.005, 1, false);
        if (forgetful) {
            cz_rig_forget_work(&rig);
        }
    }
    cz_vec3 end = rig.particles.items[rig.particles.count - 1].position;
    cz_test_free_rig(&rig);
    return end;
}

START_TEST(a_seed_gives_the_same_bits)
{
    cz_vec3 first = end_of_intestine(1, false);
    ck_assert(cz_vec3_is_zero(cz_sub(first, end_of_intestine(1, true))));
    ck_assert(!cz_vec3_is_zero(cz_sub(first, end_of_intestine(2, false))));
}
END_TEST

typedef struct totals {
    cz_vec3 momentum, moment;
    double energy, gap, speed;
} totals;

static totals add_up(const cz_rig *rig, const cz_touch *touch, const cz_vec3 *places,
                     const cz_vec3 *velocities)
{
    totals sums = {0};
    for (size_t k = 0; k < 4; k++) {
        double mass = rig->particles.items[k].mass;
        sums.momentum = cz_add_scaled(sums.momentum, velocities[k], mass);
        sums.moment = cz_add_scaled(sums.moment, places[k], mass);
        sums.energy += mass * cz_dot(velocities[k], velocities[k]) / 2;
        sums.gap += touch->weights[k] * cz_dot(places[k], touch->normal);
        sums.speed += touch->weights[k] * cz_dot(velocities[k], touch->normal);
    }
    return sums;
}

START_TEST(a_correction_keeps_momentum_and_the_centre_of_mass)
{
    cz_random dice = {(uint64_t)_i};
    cz_rig rig = {0};
    cz_vec3 places[4];
    cz_vec3 velocities[4];
    for (size_t k = 0; k < 4; k++) {
        double numbers[6];
        cz_random_unit(&dice, numbers, 3);
        cz_random_unit(&dice, numbers + 3, 3);
        places[k] = cz_vec3_load(numbers);
        velocities[k] = cz_vec3_load(numbers + 3);
        ck_assert(cz_array_push(&rig.particles, (cz_particle){.mass = cz_random_between(&dice, 0.01, 3)}));
    }
    ck_assert(cz_array_push(&rig.edges, (cz_thin_edge){.ends = {0, 1}}) &&
              cz_array_push(&rig.edges, (cz_thin_edge){.ends = {2, 3}}));
    cz_edge_gap gap = cz_edge_gap_of(&rig, places, 1);
    totals before = add_up(&rig, &gap.touch, places, velocities);
    ck_assert_double_eq_tol(before.gap, gap.distance, 1e-12);
    cz_correct_touch(&rig, &gap.touch, gap.distance + 0.1, places, velocities);
    totals after = add_up(&rig, &gap.touch, places, velocities);
    ck_assert_double_lt(cz_length(cz_sub(after.momentum, before.momentum)), 1e-12);
    ck_assert_double_lt(cz_length(cz_sub(after.moment, before.moment)), 1e-12);
    ck_assert_double_eq_tol(after.gap, gap.distance + 0.1, 1e-12);
    ck_assert_double_eq_tol(after.speed, fmax(before.speed, 0), 1e-12);
    ck_assert_double_le(after.energy, before.energy);
    cz_rig_free(&rig);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("tracker");
    TCase *tests = cz_test_case(suite, "intestine");
    tcase_add_loop_test(tests, it_finds_nearly_every_patch_within_five_steps_and_nothing_else, 0, 4);
    tcase_add_test(tests, a_seed_gives_the_same_bits);
    tcase_add_loop_test(cz_test_case(suite, "correction"), a_correction_keeps_momentum_and_the_centre_of_mass,
                        0, 40);
    return suite;
}
