/* Subscribers with every kind of selection keep a copy of a seeded world. */
#include <stdio.h>
#include <stdlib.h>

#include "proto/limits.h"
#include "tests/sim/cluster.h"
#include "tests/sim/sharing/replica.h"
#include "tests/sim/story.h"
#include "tests/support/balls.h"

enum {
    TICKS = 40,
    READERS = 12,
    GUEST = 150, /* the first of the ids that the story leaves alone */
    GUESTS = CZ_REPLICA_IDS - GUEST
};

typedef struct reader {
    cz_service *service;
    cz_world *world;
    cz_replica replica;
} reader;

static cz_error error;
static cz_sim *sim;
static cz_service *service;
static cz_world *world;
static cz_story *story;
static reader readers[READERS];
static cz_truth truths[TICKS];
static uint64_t truths_from;

static cz_subscription_def following_poses(void)
{
    cz_subscription_def def;
    cz_subscription_def_init(&def, sizeof def);
    def.poses = true;
    return def;
}

static void open_world(uint64_t seed, uint32_t workers)
{
    sim = cz_sim_create(seed + workers, workers);
    service = cz_sim_connect(sim);
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.spread = true;
    def.zone_size = workers - 1;
    story = cz_story_create(seed, &def);
    ck_assert_ok(cz_world_create(service, &def, &world, &error));
    for (reader *one = readers; one < readers + READERS; one++) {
        *one = (reader){.service = cz_sim_connect(sim)};
        cz_join_def join;
        cz_join_def_init(&join, sizeof join);
        join.driver = false;
        ck_assert_ok(cz_world_join(one->service, &join, &one->world, &error));
    }
    truths_from = 0;
}

static void close_world(void)
{
    for (reader *one = readers; one < readers + READERS; one++) {
        cz_world_close(one->world);
        cz_service_close(one->service);
    }
    for (cz_truth *truth = truths; truth < truths + TICKS; truth++) {
        cz_bodies_free(truth->bodies);
        cz_report_free(truth->report);
        *truth = (cz_truth){0};
    }
    cz_world_close(world);
    cz_service_close(service);
    cz_sim_free(sim);
    cz_story_free(story);
}

static cz_status subscribe(reader *one, cz_subscription_def def)
{
    one->replica = (cz_replica){.def = def};
    return cz_world_subscribe(one->world, &def, &error);
}

/* Takes the reports that there are. */
static cz_status catch_up(reader *one)
{
    cz_report *report = NULL;
    cz_status status = CZ_OK;
    while ((status = cz_world_next(one->world, 0, &report, &error)) == CZ_OK) {
        cz_replica_take(&one->replica, report, &truths[cz_report_tick(report) - truths_from]);
        cz_report_free(report);
    }
    return status == CZ_ERROR_TIMEOUT ? CZ_OK : status;
}

static cz_status start_tick(void)
{
    CZ_TRY(cz_bodies_read(world, &truths[cz_world_tick(world) - truths_from].bodies, &error));
    return cz_world_step_start(world, &error);
}

static cz_status finish_tick(void)
{
    return cz_sim_finish_step(sim, world, &truths[cz_world_tick(world) - truths_from].report, &error);
}

static void run_tick(void)
{
    ck_assert_ok(start_tick());
    ck_assert_ok(finish_tick());
}

static void tell_story(void)
{
    ck_assert_ok(cz_story_edit(story, world, &error));
    cz_story_tick(story, false);
}

/* A new epoch may come first, and until then other clients' edits still land on this tick. */
static void await_command(void)
{
    do {
        ck_assert_ok(cz_bodies_remove(readers[0].world, NULL, 0, &error));
    } while (cz_world_landed(readers[0].world) == cz_world_tick(world));
}

/* The first two readers remove, replace, rename, release and take over bodies of their own. These touch
 * each other, on both sides of the selected region's edge. */
static void meddle(cz_random *random, cz_id shape)
{
    cz_id id = GUEST + cz_random_below(random, GUESTS);
    uint64_t owner = 0;
    cz_status status = cz_bodies_ask(readers[cz_random_below(random, 2)].world, &id, 1, &owner, &error);
    cz_world *guest = readers[owner == cz_world_client(readers[1].world)].world;
    uint32_t choice = cz_random_below(random, 5);
    if (status == CZ_OK && choice < 2) {
        ck_assert_ok(cz_bodies_transfer(guest, &id, 1, choice * cz_world_client(readers[1].world), &error));
        return;
    }
    ck_assert_ok(status == CZ_OK ? cz_bodies_remove(guest, &id, 1, &error) : CZ_OK);
    char name[32];
    snprintf(name, sizeof name, "guest %d.%d", (int)id, (int)cz_random_below(random, 2));
    cz_body_def body = cz_test_body(shape, id, cz_random_below(random, 2) ? -1.3 : -1.7);
    body.layers = 1 + cz_random_below(random, 2);
    body.name = name;
    ck_assert_ok(choice < 4 ? cz_test_add(guest, body, &error) : CZ_OK);
}

static cz_subscription_def selection_number(size_t number)
{
    static const cz_id some[] = {2, 3, 5, 8, 13, 21, 34, 55, 89, 144, GUEST, GUEST + 1};
    static const double middle[] = {-1.5, -2, -2, 2, 2, 1.5};
    /* 1: bodies. 2: layers. 4: a region. 8: no poses. 16: no contacts. 32: only changes. */
    static const unsigned kinds[READERS] = {0, 1, 2, 4, 6 | 32, 5, 4 | 8, 2 | 8 | 32, 1 | 8, 4 | 16, 16, 32};
    cz_subscription_def def = following_poses();
    def.bodies = some;
    def.body_count = kinds[number] & 1 ? CZ_COUNT_OF(some) : 0;
    def.layers = kinds[number] & 2 ? CZ_LAYER_DEFAULT : 0;
    def.region = kinds[number] & 4 ? middle : NULL;
    def.poses = !(kinds[number] & 8);
    def.contacts = !(kinds[number] & 16);
    def.only_changes = kinds[number] & 32;
    return def;
}

/* Returns a hash of what the readers who own nothing were sent. */
static uint64_t follow_story(uint64_t seed, uint32_t workers)
{
    open_world(seed, workers);
    cz_random random = {seed};
    cz_id shape = cz_test_add_shape(world, CZ_SHAPE_SPHERE);
    for (size_t tick = 0; tick < TICKS; tick++) {
        for (size_t i = 0; i < READERS; i++) {
            if (tick == seed % 2 * 5 + i) {
                ck_assert_ok(subscribe(&readers[i], selection_number((i + seed) % READERS)));
            } else if (tick > 5 + i && cz_random_below(&random, 1 + (uint32_t)i) == 0) {
                ck_assert_ok(catch_up(&readers[i]));
            }
        }
        tell_story();
        meddle(&random, shape);
        ck_assert_ok(start_tick());
        await_command();
        meddle(&random, shape); /* for the next tick, and often while this one runs */
        ck_assert_ok(finish_tick());
    }
    cz_replica sum = {0};
    for (size_t i = 0; i < READERS; i++) {
        ck_assert_ok(catch_up(&readers[i]));
        const cz_replica *replica = &readers[i].replica;
        ck_assert(replica->next_tick == TICKS && replica->gaps == 0);
        ck_assert_uint_ge(replica->reports, TICKS - seed % 2 * 5 - i);
        sum.hash += i < 2 ? 0 : replica->hash;
        sum.gone += replica->gone;
        sum.crossings += replica->crossings;
    }
    ck_assert(sum.gone > 20 && sum.crossings > 0);
    ck_assert(workers == 1 || sim->counts.migrations > 0);
    close_world();
    return sum.hash;
}

START_TEST(every_selection_keeps_an_exact_copy_from_the_same_bytes)
{
    /* The stories that lie around the origin. */
    uint64_t seed = (uint64_t)_i % 4 + (uint64_t)_i / 4 * 8;
    uint64_t hash = follow_story(seed, 1);
    ck_assert_uint_eq(follow_story(seed, 2), hash);
    ck_assert_uint_eq(follow_story(seed, 3), hash);
}
END_TEST

static void add_balls(void)
{
    cz_id ball = cz_test_add_shape(world, CZ_SHAPE_SPHERE);
    cz_body_def bodies[] = {cz_test_body(ball, 2, 0), cz_test_body(ball, 3, 0.9), cz_test_body(ball, 5, 9)};
    ck_assert_ok(cz_bodies_add(world, bodies, 3, sizeof *bodies, NULL, &error));
}

static size_t count_asleep(const cz_bodies *bodies)
{
    size_t asleep = 0;
    for (size_t row = 0; row < cz_bodies_count(bodies); row++) {
        asleep += cz_bodies_asleep(bodies)[row];
    }
    return asleep;
}

/* Runs a tick that every reader takes at once. Returns how many bodies slept in it. */
static size_t run_followed_tick(void)
{
    truths_from = cz_world_tick(world);
    run_tick();
    for (reader *one = readers; one < readers + READERS; one++) {
        ck_assert_ok(catch_up(one));
    }
    size_t asleep = count_asleep(truths->bodies);
    cz_bodies_free(truths->bodies);
    cz_report_free(truths->report);
    *truths = (cz_truth){0};
    return asleep;
}

/* A row of balls drops on a floor and falls asleep. Then a heavy kinematic ball ploughs into them. */
static uint64_t follow_balls(uint32_t workers)
{
    enum {
        BALLS = 6,
        MOST_TICKS = 200
    };
    open_world(0, workers);
    cz_body_def floor = cz_test_body(cz_test_add_shape(world, CZ_SHAPE_PLANE), 1, 0);
    floor.motion = CZ_MOTION_STATIC;
    floor.pose.position[2] = -2.1;
    ck_assert_ok(cz_test_add(world, floor, &error));
    cz_body_def ball = cz_test_body(cz_test_add_shape(world, CZ_SHAPE_SPHERE), 0, 0);
    for (ball.id = 2; ball.id <= 2 + BALLS; ball.id++) {
        ball.motion = ball.id == 2 ? CZ_MOTION_KINEMATIC : CZ_MOTION_DYNAMIC;
        ball.mass = 100;
        ball.pose.position[0] = 1.05 * (double)ball.id - 6;
        ball.pose.position[2] = -1.55;
        ck_assert_ok(cz_test_add(world, ball, &error));
    }
    for (size_t i = 0; i < READERS; i++) {
        ck_assert_ok(subscribe(&readers[i], selection_number(i)));
    }
    while (run_followed_tick() < BALLS) {
        ck_assert_uint_lt(cz_world_tick(world), MOST_TICKS);
    }
    size_t rows = readers[0].replica.rows;
    run_followed_tick();
    ck_assert_uint_eq(readers[0].replica.rows, rows);

    ball.id = 2;
    ball.velocity[0] = 1;
    ck_assert_ok(cz_bodies_change(world, &ball, 1, sizeof ball, CZ_CHANGE_VELOCITIES, &error));
    while (run_followed_tick() > 0) {
        ck_assert_uint_lt(cz_world_tick(world), 2 * MOST_TICKS);
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < READERS; i++) {
        hash += readers[i].replica.hash;
    }
    close_world();
    return hash;
}

START_TEST(so_it_does_with_forces_and_bodies_that_sleep_and_wake)
{
    uint64_t hash = follow_balls(1);
    ck_assert_uint_eq(follow_balls(2), hash);
    ck_assert_uint_eq(follow_balls(3), hash);
}
END_TEST

START_TEST(a_reader_that_falls_off_the_history_starts_afresh)
{
    open_world(0, 2);
    add_balls();
    for (size_t i = 0; i < READERS; i++) {
        ck_assert_ok(subscribe(&readers[i], selection_number(i)));
    }
    run_tick();
    cz_report *report = NULL;
    for (reader *one = readers + 1; one < readers + READERS; one++) {
        ck_assert_ok(cz_world_next(one->world, 0, &report, &error));
        cz_replica_take(&one->replica, report, &truths[0]);
        cz_report_free(report);
    }
    ck_assert_ok(cz_bodies_remove(world, (cz_id[]){3}, 1, &error));
    ck_assert_ok(cz_test_move(world, 5, -0.9, &error));
    while (cz_world_tick(world) < CZ_MAX_HISTORY_TICKS + 2 &&
           cz_sim_step(sim, world, NULL, &error) == CZ_OK) {
    }
    truths_from = cz_world_tick(world) - 1;
    for (int again = 0; again < 2; again++) {
        run_tick();
        for (reader *one = readers; one < readers + READERS; one++) {
            ck_assert_ok(catch_up(one));
            ck_assert(one->replica.next_tick == cz_world_tick(world) && one->replica.gaps == (one > readers));
        }
        ck_assert_ok(cz_test_move(world, 2, 7, &error));
    }
    close_world();
}
END_TEST

START_TEST(a_world_that_stands_still_shows_the_bodies_that_it_has_kept)
{
    open_world(0, 2);
    add_balls();
    run_tick();
    ck_assert_ok(subscribe(&readers[0], following_poses()));
    ck_assert_ok(catch_up(&readers[0]));
    ck_assert_uint_eq(readers[0].replica.reports, 0);
    run_tick();
    run_tick();

    /* Edits that wait for the next tick do not show. */
    for (int i = 0; i < 20; i++) {
        ck_assert_ok(cz_bodies_transfer(world, (cz_id[]){5}, 1, 0, &error));
    }
    ck_assert_ok(cz_bodies_remove(world, (cz_id[]){3}, 1, &error));
    ck_assert_ok(subscribe(&readers[1], following_poses()));
    ck_assert_ok(catch_up(&readers[1]));
    ck_assert(readers[1].replica.next_tick == 3 && readers[1].replica.rows == 3);
    run_tick();
    ck_assert_ok(catch_up(&readers[1]));
    ck_assert(readers[1].replica.rows == 4 && readers[1].replica.gone == 1);

    /* The past can be had from where another reader started, also once the world has gone. */
    cz_subscription_def past = following_poses();
    past.from_tick = 0;
    ck_assert_ok(subscribe(&readers[2], past));
    cz_world_close(world);
    world = NULL;
    ck_assert_refused(catch_up(&readers[2]), CZ_ERROR_NOT_FOUND, "was deleted");
    ck_assert(readers[2].replica.reports == 3 && readers[2].replica.next_tick == 4);
    close_world();
}
END_TEST

START_TEST(bodies_are_kept_again_after_a_time_when_nobody_needed_them)
{
    open_world(0, 2);
    const cz_subscription_def contacts_only = selection_number(8);
    const cz_subscription_def defs[] = {contacts_only, following_poses(),   following_poses(),
                                        contacts_only, selection_number(6), following_poses()};
    const size_t reports[] = {1, 1, 2, 2, 1, 2}; /* 2 where the tick before could be shown at once */
    for (size_t i = 0; i < CZ_COUNT_OF(defs); i++) {
        ck_assert_ok(subscribe(&readers[0], defs[i]));
        tell_story();
        run_tick();
        ck_assert_ok(catch_up(&readers[0]));
        ck_assert_uint_eq(readers[0].replica.reports, reports[i]);
    }
    close_world();
}
END_TEST

START_TEST(a_selection_that_cannot_be_meant_is_refused)
{
    open_world(0, 1);
    cz_subscription_def def = following_poses();
    def.region = (double[]){0, 2, 0, 1, 1, 1};
    ck_assert_refused(subscribe(readers, def), CZ_ERROR_INVALID, "y runs from 2 down to 1");
    def.region = (double[]){0, 0, NAN, 1, 1, 1};
    ck_assert_refused(subscribe(readers, def), CZ_ERROR_INVALID, "the region has a NaN");
    close_world();
}
END_TEST

static cz_status follow_briefly(cz_id shape)
{
    cz_body_def named = cz_test_body(shape, GUEST, 0.5);
    named.name = "named";
    CZ_TRY(subscribe(&readers[0], selection_number(3)));
    for (int tick = 0; tick < 3; tick++) {
        CZ_TRY(tick == 1 ? cz_bodies_remove(world, &named.id, 1, &error) : cz_test_add(world, named, &error));
        CZ_TRY(cz_test_move(world, 5, tick % 2 * 9, &error));
        CZ_TRY(cz_bodies_ask(readers[1].world, (cz_id[]){2, 3}, 2, NULL, &error));
        CZ_TRY(start_tick());
        CZ_TRY(finish_tick());
        /* A reader that could not be served loses nothing unawares. */
        if (tick && catch_up(&readers[0]) == CZ_ERROR_MEMORY) {
            CZ_TRY(catch_up(&readers[0]));
        }
    }
    cz_shapes *shapes = NULL;
    CZ_TRY(cz_shapes_read(readers[0].world, &shape, 1, &shapes, &error));
    cz_shapes_free(shapes);
    return CZ_OK;
}

START_TEST(running_out_of_memory_is_an_error_and_never_a_wrong_copy)
{
    size_t failures = 0;
    bool past_the_last = false;
    for (long spared = 0; !past_the_last; spared++) {
        open_world(0, 2);
        sim->packs = false;
        add_balls();
        cz_id shape = cz_test_add_shape(world, CZ_SHAPE_SPHERE);
        cz_memory_fail_after(spared);
        cz_status status = follow_briefly(shape);
        past_the_last = cz_memory_fail_after(-1);
        ck_assert_msg(status == CZ_OK || strstr(error.message, "out of memory"), "allocation %ld: %s", spared,
                      error.message);
        ck_assert(status != CZ_OK || (catch_up(&readers[0]) == CZ_OK && readers[0].replica.next_tick == 3));
        failures += status != CZ_OK;
        close_world();
    }
    ck_assert_uint_gt(failures, 200);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("following");
    TCase *tests = cz_test_case(suite, "simulated");
    tcase_add_loop_test(tests, every_selection_keeps_an_exact_copy_from_the_same_bytes, 0, cz_test_seeds(4));
    tcase_add_test(tests, so_it_does_with_forces_and_bodies_that_sleep_and_wake);
    tcase_add_test(tests, a_reader_that_falls_off_the_history_starts_afresh);
    tcase_add_test(tests, a_world_that_stands_still_shows_the_bodies_that_it_has_kept);
    tcase_add_test(tests, bodies_are_kept_again_after_a_time_when_nobody_needed_them);
    tcase_add_test(tests, a_selection_that_cannot_be_meant_is_refused);
    tcase_add_test(cz_test_case(suite, "memory"), running_out_of_memory_is_an_error_and_never_a_wrong_copy);
    return suite;
}
