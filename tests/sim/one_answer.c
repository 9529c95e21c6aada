/* Seeded stories are right, and give the same bytes however they are run. COLLIZONE_SEEDS sets how many. */
#include <stdlib.h>
#include <string.h>

#include "server/base/simd.h"
#include "tests/sim/cluster.h"
#include "tests/sim/story.h"
#include "tests/support/test.h"

enum {
    TICKS = 40,
    DEFAULT_SEEDS = 12,
    FIRST_WORLD = 1
};

typedef struct setting {
    double zone_size;
    uint32_t workers;
    bool portable;
    bool hurried; /* edits follow the step at once, bodies are read, and requests come twice */
    bool growing; /* workers join on the way */
    bool leaving; /* others are drained and go, some in the middle of a tick */
    bool erratic; /* zones keep moving */
    bool local;
    bool sparing; /* most steps ask only for the changes */
} setting;

typedef struct outcome {
    uint64_t reports[TICKS]; /* 0 where it had only the changes */
    uint64_t changes[TICKS];
    uint64_t states[TICKS]; /* 0 where the workers are not idle, or have given up their bodies */
    size_t rows;
    cz_sim_counts counts;
} outcome;

static void check_bodies(const cz_story *story, cz_world *world)
{
    cz_error error;
    cz_bodies *bodies = NULL;
    ck_assert_ok(cz_bodies_read(world, &bodies, &error));
    cz_story_check_bodies(story, bodies);
    cz_bodies_free(bodies);
}

static outcome run(uint64_t seed, uint64_t network_seed, setting how, bool thorough)
{
    cz_error error;
    outcome result = {0};
    cz_simd_choose(!how.portable);
    cz_sim *sim = cz_sim_create(network_seed, 0);
    cz_coordinator_set_instalment_pairs(sim->coordinator, (uint32_t)(network_seed % 7));
    sim->local = how.local;
    sim->erratic = how.erratic;
    while (sim->worker_count < how.workers) {
        cz_sim_add_worker(sim);
    }
    cz_node next_to_leave = 1;
    sim->repeats = how.hurried;
    cz_service *service = cz_sim_connect(sim);
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.spread = true;
    def.zone_size = how.zone_size;
    cz_story *story = cz_story_create(seed, &def);
    cz_world *world = NULL;
    ck_assert_ok(cz_world_create(service, &def, &world, &error));
    ck_assert_ok(cz_story_edit(story, world, &error));

    for (size_t tick = 0; tick < TICKS; tick++) {
        if (how.hurried && cz_random_below(&sim->random, 3) == 0) {
            check_bodies(story, world);
        }
        if (how.growing && tick % 9 == 8) {
            cz_sim_add_worker(sim);
        }
        cz_report *report = NULL;
        cz_story_tick(story, thorough);
        cz_world_want_only_changes(world, how.sparing && tick % 5 != 4);
        ck_assert_ok(cz_world_step_start(world, &error));
        if (how.leaving && tick % 6 == 3) {
            cz_sim_retire_worker(sim, service, next_to_leave++);
            cz_sim_add_worker(sim);
        }
        ck_assert_ok(how.hurried ? cz_story_edit(story, world, &error) : CZ_OK);
        ck_assert_ok(cz_sim_finish_step(sim, world, &report, &error));
        result.reports[tick] = cz_report_has_only_changes(report) ? 0 : cz_sim_hash_report(report);
        result.changes[tick] = cz_sim_hash_changes(report);
        result.rows += thorough ? cz_story_check_report(story, report) : 0;
        cz_report_free(report);
        if (!how.hurried) {
            result.states[tick] = how.leaving && tick % 6 == 3 ? 0 : cz_sim_hash_state(sim, FIRST_WORLD);
            ck_assert_ok(cz_story_edit(story, world, &error));
        }
    }
    check_bodies(story, world);
    result.counts = sim->counts;
    cz_world_close(world);
    cz_service_close(service);
    cz_sim_settle(sim);
    for (cz_node id = 1; id <= sim->worker_count; id++) {
        ck_assert(!sim->nodes[id].worker || !cz_worker_share(sim->nodes[id].worker, FIRST_WORLD));
    }
    cz_sim_free(sim);
    cz_story_free(story);
    return result;
}

static void compare(const outcome *expected, const outcome *got, int seed, size_t index)
{
    for (int tick = 0; tick < TICKS; tick++) {
        ck_assert_msg(got->changes[tick] == expected->changes[tick] &&
                          (!got->reports[tick] || got->reports[tick] == expected->reports[tick]),
                      "seed %d, setting %zu: the report of tick %d differs", seed, index, tick);
        ck_assert_msg(!got->states[tick] || got->states[tick] == expected->states[tick],
                      "seed %d, setting %zu: the state after tick %d differs", seed, index, tick);
    }
}

START_TEST(every_way_of_running_gives_the_contacts_of_testing_every_pair)
{
    static const setting settings[] = {
        {.workers = 1, .zone_size = 0.5},
        {.workers = 1, .zone_size = 100, .portable = true},
        {.workers = 2, .zone_size = 2},
        {.workers = 3, .zone_size = 0.5},
        {.workers = 3, .zone_size = 1, .hurried = true},
        {.workers = 3, .zone_size = 0.05, .hurried = true},
        {.workers = 7, .zone_size = 1, .portable = true},
        {.workers = 7, .hurried = true},
        {.workers = 1, .zone_size = 1, .growing = true},
        {.workers = 2, .growing = true, .hurried = true},
        {.workers = 1, .leaving = true, .sparing = true},
        {.workers = 3, .leaving = true, .hurried = true, .local = true},
        {.workers = 2, .zone_size = 0.7, .erratic = true, .local = true, .sparing = true},
        {.workers = 6, .zone_size = 1, .erratic = true, .hurried = true},
        {.workers = 20, .zone_size = 0.6, .erratic = true},
    };
    outcome expected = run((uint64_t)_i, 0, (setting){.workers = 1}, true);
    ck_assert_uint_gt(expected.rows, 10 * TICKS);
    cz_sim_counts total = {0};
    for (size_t i = 0; i < CZ_COUNT_OF(settings); i++) {
        outcome got = run((uint64_t)_i, (uint64_t)_i * 100 + i, settings[i], false);
        compare(&expected, &got, _i, i);
        total.migrations += got.counts.migrations;
        total.pose_rows += got.counts.pose_rows;
        total.recuts += got.counts.recuts;
        total.instalments += got.counts.instalments;
        total.epochs += got.counts.epochs;
    }
    ck_assert_uint_gt(total.migrations, 0);
    ck_assert_uint_gt(total.recuts, TICKS);
    ck_assert_uint_gt(total.instalments, TICKS);
    ck_assert_uint_gt(total.pose_rows, 0);
    ck_assert_uint_gt(total.epochs, CZ_COUNT_OF(settings));
}
END_TEST

/* A large audience has one bit for every 63rd worker. */
START_TEST(so_do_more_than_64_workers)
{
    outcome expected = run(1, 0, (setting){.workers = 1}, false);
    outcome got = run(1, 1, (setting){.workers = 70, .zone_size = 0.7}, false);
    compare(&expected, &got, 1, 0);
}
END_TEST

/* Each allocation of a short run fails in turn. The sanitizers watch for what that leaks or breaks. */
START_TEST(running_out_of_memory_is_an_error_that_says_so)
{
    size_t failures = 0;
    bool past_the_last = false;
    for (long spared = 0; !past_the_last; spared++) {
        cz_error error;
        cz_sim *sim = cz_sim_create(1, 2);
        sim->packs = false;
        sim->erratic = true;
        cz_coordinator_set_instalment_pairs(sim->coordinator, 8);
        cz_service *service = cz_sim_connect(sim);
        cz_world_def def;
        cz_world_def_init(&def, sizeof def);
        def.spread = true;
        cz_story *story = cz_story_create(0, &def);
        cz_world *world = NULL;
        cz_memory_fail_after(spared);
        cz_status status = cz_world_create(service, &def, &world, &error);
        for (int tick = 0; status == CZ_OK && tick < 4; tick++) {
            status = cz_story_edit(story, world, &error);
            status = status == CZ_OK ? cz_sim_step(sim, world, NULL, &error) : status;
        }
        past_the_last = cz_memory_fail_after(-1);
        ck_assert_msg(status == CZ_OK || strstr(error.message, "out of memory"), "allocation %ld: %s", spared,
                      error.message);
        failures += status != CZ_OK;
        cz_world_close(world);
        cz_service_close(service);
        cz_sim_free(sim);
        cz_story_free(story);
    }
    ck_assert_uint_gt(failures, 500);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("one answer");
    TCase *stories = cz_test_case(suite, "stories");
    tcase_add_loop_test(stories, every_way_of_running_gives_the_contacts_of_testing_every_pair, 0,
                        cz_test_seeds(DEFAULT_SEEDS));
    tcase_add_test(stories, so_do_more_than_64_workers);
    tcase_add_test(cz_test_case(suite, "memory"), running_out_of_memory_is_an_error_that_says_so);
    return suite;
}
