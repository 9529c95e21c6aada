/* Searches as a user meets them: plain answers, refusals, limits, turns and the index's upkeep. */
#include <float.h>
#include <stdlib.h>

#include "client/lib/world.h"
#include "proto/limits.h"
#include "proto/search.h"
#include "server/worker/queries/index.h"
#include "tests/sim/cluster.h"
#include "tests/support/balls.h"

enum {
    FIRST_WORLD = 1
};

static cz_sim *sim;
static cz_service *service;
static cz_world *world;
static cz_id ball;
static cz_error error;
static cz_hits *hits;

/* Balls 1 to `count`, each `spacing` further along x. */
static void open_world(uint32_t workers, size_t count, double spacing)
{
    sim = cz_sim_create(1, workers);
    service = cz_sim_connect(sim);
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.spread = true;
    def.zone_size = 2;
    ck_assert_ok(cz_world_create(service, &def, &world, &error));
    ball = cz_test_add_shape(world, CZ_SHAPE_SPHERE);
    cz_body_def *bodies = calloc(count + 1, sizeof *bodies);
    for (size_t i = 0; i < count; i++) {
        bodies[i] = cz_test_body(ball, i + 1, spacing * (double)(i + 1));
    }
    ck_assert_ok(cz_bodies_add(world, bodies, count, sizeof *bodies, NULL, &error));
    free(bodies);
}

static void close_world(void)
{
    cz_world_close(world);
    cz_service_close(service);
    cz_sim_free(sim);
}

static cz_ray_def ray_along_x(void)
{
    static const double origins[6] = {0};
    static const double directions[] = {3, 0, 0, -1e-320, 0, 0};
    cz_ray_def def;
    cz_ray_def_init(&def, sizeof def);
    def.count = 1;
    def.origins = origins;
    def.directions = directions;
    return def;
}

static cz_placement_def placement_of(const cz_id *bodies, size_t count, const double *positions)
{
    cz_placement_def def;
    cz_placement_def_init(&def, sizeof def);
    def.count = 1;
    def.bodies = bodies;
    def.body_count = count;
    def.positions = positions;
    return def;
}

/* Checks that there is one row, or none for body 0, and frees the hits. */
static void expect(cz_id body, double distance, uint32_t flags)
{
    ck_assert_uint_eq(cz_hits_count(hits), body != 0);
    if (body) {
        ck_assert_uint_eq(cz_hits_bodies(hits)[0], body);
        ck_assert_double_eq_tol(cz_hits_distances(hits)[0], distance, 1e-12);
        ck_assert_uint_eq(cz_hits_flags(hits)[0], flags);
    }
    cz_hits_free(hits);
}

static void expect_first_ball(void)
{
    cz_ray_def ray = ray_along_x();
    ck_assert_ok(cz_search_rays(world, &ray, &hits, &error));
    expect(1, 1.5, 0);
}

START_TEST(each_kind_answers_with_its_defaults)
{
    open_world(1 + 2 * (uint32_t)_i, 4, 2);
    cz_ray_def ray = ray_along_x();
    ray.count = 2;
    ck_assert_ok(cz_search_rays(world, &ray, &hits, &error));
    ck_assert(cz_hits_question_count(hits) == 2 && cz_hits_starts(hits)[1] == 1 && !cz_hits_placed(hits));
    ck_assert(cz_hits_points(hits)[0] == 1.5 && cz_hits_normals(hits)[0] == -1);
    expect(1, 1.5, 0);
    ray.origins = (double[]){4.25, 0, 0, -9, 0, 0};
    ck_assert_ok(cz_search_rays(world, &ray, &hits, &error));
    expect(2, 0, CZ_HIT_COLLIDES);
    ray.origins = (double[]){0, 9, 0, 10, 0, 0};
    ck_assert_ok(cz_search_rays(world, &ray, &hits, &error));
    expect(4, 1.5, 0);
    ray.count = 0;
    ck_assert_ok(cz_search_rays(world, &ray, &hits, &error));
    expect(0, 0, 0);

    cz_cast_def cast;
    cz_cast_def_init(&cast, sizeof cast);
    cast.count = 1;
    cast.shape = ball;
    cast.positions = (double[]){4, 0.6, 5};
    cast.directions = (double[]){0, 0, -1};
    ck_assert_ok(cz_search_casts(world, &cast, &hits, &error));
    ck_assert_double_eq_tol(cz_hits_distances(hits)[0], 4.2, 1e-9);
    cz_hits_free(hits);

    cz_nearest_def nearest;
    cz_nearest_def_init(&nearest, sizeof nearest);
    nearest.count = 1;
    nearest.positions = (double[]){5, 0, 0};
    ck_assert_ok(cz_search_nearest(world, &nearest, &hits, &error));
    expect(2, 0.5, 0);

    cz_overlap_def overlap;
    cz_overlap_def_init(&overlap, sizeof overlap);
    overlap.count = 1;
    overlap.positions = (double[]){6.25, 0, 0};
    ck_assert_ok(cz_search_overlaps(world, &overlap, &hits, &error));
    expect(3, -0.25, CZ_HIT_COLLIDES);
    close_world();
}
END_TEST

START_TEST(numbers_may_be_written_as_people_do)
{
    open_world(2, 4, 2);
    cz_ray_def ray = ray_along_x();
    ray.limit = FLT_MAX;
    for (int i = 0; i < 3; i++) {
        ray.directions = (double[]){(double[]){DBL_TRUE_MIN, 1e30, DBL_MAX}[i], 0, 0};
        ck_assert_ok(cz_search_rays(world, &ray, &hits, &error));
        expect(1, 1.5, 0);
    }
    ray.directions = (double[]){INFINITY, 0, 0};
    ck_assert_refused(cz_search_rays(world, &ray, &hits, &error), CZ_ERROR_INVALID, "has an infinity");

    cz_overlap_def overlap;
    cz_overlap_def_init(&overlap, sizeof overlap);
    overlap.count = 2;
    overlap.shapes = (cz_id[]){0, ball};
    overlap.positions = (double[]){1.25, 0, 0, 1.25, 0, 0};
    ck_assert_ok(cz_search_overlaps(world, &overlap, &hits, &error));
    ck_assert_uint_eq(cz_hits_starts(hits)[1], 0);
    expect(1, -0.25, CZ_HIT_COLLIDES);
    overlap.margin = -1;
    ck_assert_refused(cz_search_overlaps(world, &overlap, &hits, &error), CZ_ERROR_INVALID,
                      "the margin is negative");
    close_world();
}
END_TEST

START_TEST(placements_leave_real_poses_out_and_let_bodies_touch)
{
    open_world(1 + 2 * (uint32_t)_i, 4, 2);
    cz_id moved[] = {2, 1};
    double positions[] = {2, 0, 0, 5, 0, 0}; /* where 1 really is; and against 3 */
    cz_placement_def def = placement_of(moved, 2, positions);
    ck_assert_ok(cz_search_placements(world, &def, &hits, &error));
    expect(0, 0, 0);
    def.measure = true;
    ck_assert_ok(cz_search_placements(world, &def, &hits, &error));
    ck_assert_uint_eq(cz_hits_placed(hits)[0], 1);
    expect(3, 0, 0);
    def.measure = false;
    def.clearance = 0.01;
    ck_assert_ok(cz_search_placements(world, &def, &hits, &error));
    expect(3, 0, CZ_HIT_COLLIDES);
    positions[3] = 2.5;
    ck_assert_ok(cz_search_placements(world, &def, &hits, &error));
    expect(2, -0.5, CZ_HIT_COLLIDES);
    def.clearance = -0.5;
    ck_assert_ok(cz_search_placements(world, &def, &hits, &error));
    expect(0, 0, 0);
    def.clearance = -0.49;
    ck_assert_ok(cz_search_placements(world, &def, &hits, &error));
    expect(2, -0.5, CZ_HIT_COLLIDES);
    ck_assert_ok(cz_pairs_ignore(world, moved, 1, &error));
    ck_assert_ok(cz_search_placements(world, &def, &hits, &error));
    expect(0, 0, 0);
    expect_first_ball();
    close_world();
}
END_TEST

static void expect_bad_row(cz_status status, cz_status code, const char *words, int64_t index)
{
    ck_assert_refused(status, code, words);
    ck_assert_int_eq(error.index, index);
    ck_assert_ptr_null(hits);
}

START_TEST(a_bad_search_is_refused_and_the_world_goes_on)
{
    open_world(2, 4, 2);
    cz_ray_def ray = ray_along_x();
    ray.count = 2;
    ray.directions = (double[]){1, 0, 0, 0, 0, 0};
    expect_bad_row(cz_search_rays(world, &ray, &hits, &error), CZ_ERROR_INVALID,
                   "ray 1 of the batch: the direction is zero", 1);
    ray.origins = (double[]){0, NAN, 0, 0, 0, 0};
    expect_bad_row(cz_search_rays(world, &ray, &hits, &error), CZ_ERROR_INVALID, "has a NaN", 0);
    ray = ray_along_x();
    ray.limit = -1;
    expect_bad_row(cz_search_rays(world, &ray, &hits, &error), CZ_ERROR_INVALID, "the limit is negative", -1);
    ray.directions = NULL;
    expect_bad_row(cz_search_rays(world, &ray, &hits, &error), CZ_ERROR_INVALID, "directions is NULL", -1);
    ray.count = SIZE_MAX;
    expect_bad_row(cz_search_rays(world, &ray, &hits, &error), CZ_ERROR_LIMIT, "the limit is 1048576", -1);
    expect_bad_row(cz_search_rays(world, &(cz_ray_def){0}, &hits, &error), CZ_ERROR_INVALID, "init call", 0);
    expect_bad_row(cz_search_rays(world, NULL, &hits, &error), CZ_ERROR_INVALID, "is NULL", -1);

    double positions[12] = {0};
    cz_nearest_def nearest;
    cz_nearest_def_init(&nearest, sizeof nearest);
    nearest.count = 2;
    nearest.positions = positions;
    nearest.shapes = (cz_id[]){ball, 77};
    expect_bad_row(cz_search_nearest(world, &nearest, &hits, &error), CZ_ERROR_NOT_FOUND, "no shape 77", 1);

    cz_placement_def def = placement_of((cz_id[]){1, 9}, 2, positions);
    expect_bad_row(cz_search_placements(world, &def, &hits, &error), CZ_ERROR_NOT_FOUND, "no body 9", 1);
    def.bodies = (cz_id[]){3, 3};
    expect_bad_row(cz_search_placements(world, &def, &hits, &error), CZ_ERROR_INVALID, "placed twice", 1);
    def.bodies = (cz_id[]){3, 4};
    def.count = 2;
    def.orientations = (double[16]){[3] = 1, [7] = 1, [11] = 1};
    expect_bad_row(cz_search_placements(world, &def, &hits, &error), CZ_ERROR_INVALID,
                   "placement 1 of the batch: body 4: the orientation is a zero quaternion", 1);
    def.count = CZ_MAX_SEARCH_POSES / 2 + 1;
    expect_bad_row(cz_search_placements(world, &def, &hits, &error), CZ_ERROR_LIMIT, "poses in all", -1);
    def.count = 1;
    def.body_count = 0;
    expect_bad_row(cz_search_placements(world, &def, &hits, &error), CZ_ERROR_INVALID, "at least one body",
                   -1);
    ck_assert_ok(cz_sim_step(sim, world, NULL, &error));
    expect_first_ball();
    close_world();
}
END_TEST

static cz_status write_as_it_is(cz_message *request, const void *search, cz_error *failure)
{
    request->request->search = cz_arena_copy(&request->arena, search, 1, sizeof(cz_pb_search));
    return request->request->search ? CZ_OK : cz_fail_memory(failure);
}

static cz_call_def raw_call(const cz_pb_search *search)
{
    return (cz_call_def){FIRST_WORLD, CZ_REQUEST(SEARCH), write_as_it_is, search, CZ_REPLY(HITS)};
}

static cz_status send_raw(const cz_pb_search *search)
{
    return cz_world_call(world, raw_call(search), NULL, &error);
}

START_TEST(so_is_one_that_the_library_would_never_write)
{
    open_world(2, 4, 2);
    double values[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    cz_pb_search search = COLLIZONE__V1__SEARCH__INIT;
    ck_assert_refused(send_raw(&search), CZ_ERROR_UNSUPPORTED, "no kind");
    CZ_SET(&search, kind, CZ_SEARCH(RAYS));
    search.positions = search.directions = search.orientations = search.limits = values;
    search.n_positions = 4;
    ck_assert_refused(send_raw(&search), CZ_ERROR_INVALID, "expected 3 for each ray");
    search.n_positions = 6;
    ck_assert_refused(send_raw(&search), CZ_ERROR_INVALID, "directions has 0 values");
    search.n_directions = 6;
    ck_assert_ok(send_raw(&search));
    search.n_limits = 3;
    ck_assert_refused(send_raw(&search), CZ_ERROR_INVALID, "limits has 3 values");
    search.n_orientations = 8;
    ck_assert_refused(send_raw(&search), CZ_ERROR_INVALID, "rays has no orientations");
    CZ_SET(&search, measure, true);
    ck_assert_refused(send_raw(&search), CZ_ERROR_INVALID, "only for placements");
    close_world();
}
END_TEST

START_TEST(too_many_hits_are_refused_on_any_workers)
{
    open_world(1 + 2 * (uint32_t)_i, 2048, 2);
    sim->packs = false;
    cz_overlap_def def;
    cz_overlap_def_init(&def, sizeof def);
    def.count = CZ_MAX_HITS / 2048 + 1;
    double *positions = calloc(3 * def.count, sizeof *positions);
    def.positions = positions;
    def.margin = INFINITY;
    ck_assert_refused(cz_search_overlaps(world, &def, &hits, &error), CZ_ERROR_LIMIT, "2097152 hits");
    expect_first_ball();
    free(positions);
    close_world();
}
END_TEST

/* Every ball is in one place, so each question must try them all. */
static cz_pb_search costly_search(size_t questions)
{
    static double positions[3 * 20000];
    cz_pb_search search = COLLIZONE__V1__SEARCH__INIT;
    CZ_SET(&search, kind, CZ_SEARCH(NEAREST));
    search.positions = positions;
    search.n_positions = 3 * questions;
    return search;
}

static void start_search(size_t questions, cz_pending *pending)
{
    cz_pb_search search = costly_search(questions);
    cz_call_def call = raw_call(&search);
    ck_assert_ok(cz_call_start(service, &call, pending, &error));
}

START_TEST(too_much_work_is_refused)
{
    open_world(1, 20000, 0);
    cz_pb_search search = costly_search(20000);
    ck_assert_refused(send_raw(&search), CZ_ERROR_LIMIT, "limit on its work");
    ck_assert(error.index > 1000 && error.index < 2000);
    CZ_SET(&search, mask, 2); /* a layer that nobody is in costs nothing */
    ck_assert_ok(send_raw(&search));
    close_world();
}
END_TEST

START_TEST(searches_that_come_together_take_turns_and_are_all_answered)
{
    enum {
        SEARCHES = 6
    };
    open_world(0, 2000, 0);
    cz_pending pending[SEARCHES];
    for (size_t i = 0; i < SEARCHES; i++) {
        start_search(i % 2 ? i : 1500, &pending[i]);
    }
    cz_sim_add_worker(sim);
    size_t turns = 0; /* that ended with some still open */
    for (size_t answered = 0; cz_sim_run_one(sim);) {
        size_t now = 0;
        for (size_t i = 0; i < SEARCHES; i++) {
            now += pending[i].done;
        }
        turns += now > answered && now < SEARCHES;
        answered = now;
    }
    ck_assert_uint_gt(turns, 1);
    for (size_t i = 0; i < SEARCHES; i++) {
        cz_message *reply = NULL;
        ck_assert_ok(cz_call_finish(service, &pending[i], CZ_REPLY(HITS), 0, &reply, &error));
        ck_assert_uint_eq(reply->reply->hits->n_bodies, i % 2 ? i : 1500);
        cz_message_release(reply);
    }
    close_world();
}
END_TEST

static void run_until_paused(void)
{
    const cz_share *share = NULL;
    while (!share || !share->search_turn) {
        ck_assert(cz_sim_run_one(sim));
        share = cz_worker_share(sim->nodes[1].worker, FIRST_WORLD);
    }
}

/* The second time, the worker is lost while the search is paused. */
START_TEST(a_long_search_holds_up_only_its_own_world)
{
    open_world(0, 2000, 0);
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.name = "other";
    cz_world *other = NULL;
    ck_assert_ok(cz_world_create(service, &def, &other, &error));
    cz_pending pending;
    start_search(1500, &pending);
    cz_sim_add_worker(sim);
    run_until_paused();
    for (int tick = 0; tick < 3; tick++) {
        ck_assert_ok(cz_sim_step(sim, other, NULL, &error));
    }
    ck_assert(!pending.done);
    if (_i) {
        cz_sim_lose_worker(sim, 1);
        cz_sim_add_worker(sim);
    }
    cz_sim_settle(sim);
    cz_message *reply = NULL;
    ck_assert_ok(cz_call_finish(service, &pending, CZ_REPLY(HITS), 0, &reply, &error));
    ck_assert_uint_eq(reply->reply->hits->n_bodies, 1500);
    cz_message_release(reply);
    cz_world_close(other);
    close_world();
}
END_TEST

/* An empty one has no rows to count against the world's limit. */
START_TEST(a_client_has_a_limit_of_open_searches)
{
    open_world(0, 1, 0);
    cz_pending pending[CZ_MAX_OPEN_REQUESTS + 1];
    for (size_t i = 0; i < CZ_COUNT_OF(pending); i++) {
        start_search(0, &pending[i]);
        cz_sim_settle(sim);
    }
    cz_sim_add_worker(sim);
    cz_sim_settle(sim);
    for (size_t i = 0; i < CZ_COUNT_OF(pending); i++) {
        ck_assert_int_eq(cz_call_finish(service, &pending[i], CZ_REPLY(HITS), 0, NULL, &error),
                         i < CZ_MAX_OPEN_REQUESTS ? CZ_OK : CZ_ERROR_LIMIT);
    }
    close_world();
}
END_TEST

static uint64_t builds_after_rays(size_t count)
{
    double *columns = calloc(3 * count, sizeof *columns);
    for (size_t i = 0; i < 3 * count; i++) {
        columns[i] = i % 3 == 0;
    }
    cz_ray_def def = ray_along_x();
    def.count = count;
    def.origins = def.directions = columns;
    ck_assert_ok(cz_search_rays(world, &def, &hits, &error));
    ck_assert_uint_eq(cz_hits_count(hits), count);
    cz_hits_free(hits);
    free(columns);
    return cz_worker_share(sim->nodes[1].worker, FIRST_WORLD)->search_index->builds;
}

START_TEST(the_tree_is_built_only_when_that_pays)
{
    enum {
        COUNT = 1000
    };
    open_world(1, COUNT, 2);
    ck_assert_uint_eq(builds_after_rays(1), 0);
    ck_assert_uint_eq(builds_after_rays(20000), 1);
    ck_assert_ok(cz_test_move(world, 7, 14.1, &error));
    ck_assert_ok(cz_sim_step(sim, world, NULL, &error));
    ck_assert_uint_eq(builds_after_rays(20000), 1);
    for (cz_id id = 1; id <= COUNT; id++) {
        ck_assert_ok(cz_test_move(world, id, (double)(2 + 2 * (id * 389 % COUNT)), &error));
    }
    ck_assert_uint_eq(builds_after_rays(1), 1);
    ck_assert_uint_eq(builds_after_rays(20000), 2);
    close_world();
}
END_TEST

static cz_status search_somehow(int how)
{
    static const double positions[3 * 400] = {4};
    if (how == 0) {
        cz_placement_def def = placement_of((cz_id[]){1, 3}, 2, positions);
        return cz_search_placements(world, &def, &hits, &error);
    }
    cz_overlap_def def;
    cz_overlap_def_init(&def, sizeof def);
    def.count = 400;
    def.positions = positions;
    return cz_search_overlaps(world, &def, &hits, &error);
}

/* Each allocation fails in turn. Only one for the messages of the turn itself may stop the world. */
START_TEST(running_out_of_memory_is_an_error_that_says_so)
{
    size_t survived = 0;
    bool past_the_last = false;
    for (long spared = 0; !past_the_last; spared++) {
        open_world(2, 60, 2);
        sim->packs = false;
        ck_assert_ok(cz_sim_step(sim, world, NULL, &error));
        cz_sim_settle(sim);
        cz_memory_fail_after(spared);
        cz_status status = search_somehow(_i);
        past_the_last = cz_memory_fail_after(-1);
        if (status != CZ_OK) {
            ck_assert_msg(strstr(error.message, "out of memory"), "allocation %ld: %s", spared,
                          error.message);
            status = search_somehow(_i);
            ck_assert(status == CZ_OK || status == CZ_ERROR_FAILED);
            survived += status == CZ_OK;
        }
        if (status == CZ_OK) {
            expect(2, _i ? -0.5 : -1, CZ_HIT_COLLIDES);
        }
        close_world();
    }
    ck_assert_uint_gt(survived, 20);
}
END_TEST

START_TEST(a_search_waits_for_another_worker)
{
    open_world(0, 4, 2);
    cz_pending pending;
    start_search(1, &pending);
    cz_sim_add_worker(sim);
    cz_sim_lose_worker(sim, 1);
    cz_sim_settle(sim);
    ck_assert(!pending.done);
    cz_sim_add_worker(sim);
    cz_sim_settle(sim);
    ck_assert_ok(cz_call_finish(service, &pending, CZ_REPLY(HITS), 0, NULL, &error));
    close_world();
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("search service");
    TCase *all = cz_test_case(suite, "all");
    tcase_add_loop_test(all, each_kind_answers_with_its_defaults, 0, 2);
    tcase_add_test(all, numbers_may_be_written_as_people_do);
    tcase_add_loop_test(all, placements_leave_real_poses_out_and_let_bodies_touch, 0, 2);
    tcase_add_test(all, a_bad_search_is_refused_and_the_world_goes_on);
    tcase_add_test(all, so_is_one_that_the_library_would_never_write);
    tcase_add_loop_test(all, too_many_hits_are_refused_on_any_workers, 0, 2);
    tcase_add_test(all, too_much_work_is_refused);
    tcase_add_test(all, searches_that_come_together_take_turns_and_are_all_answered);
    tcase_add_loop_test(all, a_long_search_holds_up_only_its_own_world, 0, 2);
    tcase_add_test(all, a_client_has_a_limit_of_open_searches);
    tcase_add_test(all, the_tree_is_built_only_when_that_pays);
    tcase_add_loop_test(all, running_out_of_memory_is_an_error_that_says_so, 0, 2);
    tcase_add_test(all, a_search_waits_for_another_worker);
    return suite;
}
