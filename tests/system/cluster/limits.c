/* A service's limits as an operator sets them: at each, one past it, and another client's world meanwhile. */
#include <stdlib.h>

#include "server/base/memory.h"
#include "tests/support/balls.h"
#include "tests/system/cluster/cluster.h"

static cz_error error;
static cz_process *server;
static cz_service *service, *bystander;
static cz_world *world, *others;
static cz_id ball;

static cz_status connect_client(cz_service **client)
{
    cz_service_def def;
    cz_service_def_init(&def, sizeof def);
    def.url = cz_cluster_url(server);
    return cz_service_open(&def, client, &error);
}

static cz_status create(cz_service *client, const char *name, cz_clock clock, cz_world **made)
{
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.name = name;
    def.clock = clock;
    def.spread = true;
    def.zone_size = 1;
    return cz_world_create(client, &def, made, &error);
}

/* Two clients, each with a world that has one shape. The bystander's has two balls that touch. */
static void start(const char *setting, const char *workers, cz_clock clock)
{
    cz_test_write("serve.yaml", setting);
    server = CZ_START("serve", "--config", "serve.yaml", "--listen", CZ_ANY_PORT, "--workers", workers);
    ck_assert_ok(connect_client(&service));
    ck_assert_ok(connect_client(&bystander));
    ck_assert_ok(create(service, "own", clock, &world));
    ck_assert_ok(create(bystander, "other", CZ_CLOCK_LOCKSTEP, &others));
    ball = cz_test_add_shape(world, CZ_SHAPE_SPHERE);
    cz_id shape = cz_test_add_shape(others, CZ_SHAPE_SPHERE);
    ck_assert_ok(cz_test_add(others, cz_test_body(shape, 1, 0), &error));
    ck_assert_ok(cz_test_add(others, cz_test_body(shape, 2, 0.9), &error));
}

static void check_that_the_rest_goes_on(void)
{
    cz_report *report = NULL;
    ck_assert_ok(cz_world_step(others, &report, &error));
    cz_test_expect_row(report, 1, 2, CZ_EVENT_BEGIN);
    cz_world_close(world);
    ck_assert_ok(create(service, "own", CZ_CLOCK_LOCKSTEP, &world));
    ck_assert_ok(cz_world_step(world, NULL, &error));
    cz_world_close(world);
    cz_world_close(others);
    cz_service_close(service);
    cz_service_close(bystander);
    cz_cluster_stop(server);
}

/* Copies of a body along x, with the ids from the model's on. */
static cz_status add_row(cz_body_def model, size_t count, double spacing)
{
    cz_body_def *bodies = calloc(count, sizeof *bodies);
    for (size_t i = 0; i < count; i++) {
        bodies[i] = model;
        bodies[i].id += i;
        bodies[i].pose.position[0] += spacing * (double)i;
    }
    cz_status status = cz_bodies_add(world, bodies, count, sizeof *bodies, NULL, &error);
    free(bodies);
    return status;
}

static cz_shape_def hull_of(size_t count)
{
    static const double vertices[3 * 1000] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    cz_shape_def def;
    cz_shape_def_init(&def, sizeof def);
    def.type = CZ_SHAPE_CONVEX;
    def.vertices = vertices;
    def.vertex_count = count;
    return def;
}

static cz_status add_hull(size_t count)
{
    cz_shape_def def = hull_of(count);
    cz_id id = 0;
    return cz_shapes_add(world, &def, 1, sizeof def, &id, &error);
}

START_TEST(vertices)
{
    start("max_vertices: 10", "1", CZ_CLOCK_LOCKSTEP);
    ck_assert_ok(add_hull(10));
    ck_assert_refused(add_hull(11), CZ_ERROR_LIMIT,
                      "11 vertices; the limit is 10 (the service's max_vertices)");
    cz_shape_def shape = hull_of(11);
    cz_pair_def pair;
    cz_pair_def_init(&pair, sizeof pair);
    cz_report *answers = NULL;
    ck_assert_refused(
        cz_service_query(service, &shape, 1, sizeof shape, &pair, 1, sizeof pair, &answers, &error),
        CZ_ERROR_LIMIT, "max_vertices");
}
END_TEST

START_TEST(shapes)
{
    start("max_shapes: 2", "1", CZ_CLOCK_LOCKSTEP);
    ck_assert_ok(add_hull(4));
    ck_assert_refused(add_hull(4), CZ_ERROR_LIMIT, "2 shapes (the service's max_shapes)");
    ck_assert_ok(cz_shapes_remove(world, &ball, 1, &error));
    ck_assert_ok(cz_world_step(world, NULL, &error));
    ck_assert_ok(add_hull(4));
}
END_TEST

START_TEST(bodies)
{
    setenv("COLLIZONE_MAX_BODIES", "5", 1);
    start("max_bodies: 100", "1", CZ_CLOCK_LOCKSTEP);
    ck_assert_refused(add_row(cz_test_body(ball, 1, 0), 6, 2), CZ_ERROR_LIMIT,
                      "5 bodies (the service's max_bodies)");
    ck_assert_ok(add_row(cz_test_body(ball, 1, 0), 5, 2));
    ck_assert_refused(add_row(cz_test_body(ball, 6, 0), 1, 0), CZ_ERROR_LIMIT, "max_bodies");
    ck_assert_ok(cz_bodies_remove(world, &(cz_id){1}, 1, &error));
    ck_assert_ok(add_row(cz_test_body(ball, 6, 0), 1, 0));
    ck_assert_ok(cz_world_step(world, NULL, &error));
}
END_TEST

START_TEST(worlds)
{
    start("max_worlds: 2", "1", CZ_CLOCK_LOCKSTEP);
    cz_world *third = NULL;
    ck_assert_refused(create(service, "third", CZ_CLOCK_LOCKSTEP, &third), CZ_ERROR_LIMIT,
                      "2 worlds (the service's max_worlds)");
}
END_TEST

START_TEST(clients)
{
    start("max_clients: 3", "1", CZ_CLOCK_LOCKSTEP);
    cz_service *third = NULL;
    cz_service *fourth = NULL;
    ck_assert_ok(connect_client(&third));
    ck_assert_refused(connect_client(&fourth), CZ_ERROR_LIMIT, "3 clients (the service's max_clients)");
    cz_service_close(third);
    ck_assert_ok(connect_client(&fourth));
    cz_service_close(fourth);
}
END_TEST

static uint64_t bytes_sent(void)
{
    uint64_t sent = 0;
    uint64_t received = 0;
    cz_service_traffic(service, &sent, &received);
    return sent;
}

START_TEST(the_size_of_a_message)
{
    start("max_message_bytes: 10000", "1", CZ_CLOCK_LOCKSTEP);
    uint64_t before = bytes_sent();
    ck_assert_ok(add_hull(400));
    size_t fitting = 400 + (10000 - (bytes_sent() - before)) / sizeof(double[3]);
    ck_assert_ok(add_hull(fitting));
    ck_assert_refused(add_hull(fitting + 1), CZ_ERROR_LIMIT, "max_message_bytes");
}
END_TEST

/* A small id is one byte in a message, and eight in memory. */
static cz_status heed_one_pair(size_t times)
{
    cz_id *ids = calloc(2 * times, sizeof *ids);
    for (size_t i = 0; i < 2 * times; i++) {
        ids[i] = 1 + i % 2;
    }
    cz_status status = cz_pairs_heed(world, ids, times, &error);
    free(ids);
    return status;
}

START_TEST(the_memory_to_decode_one)
{
    start("max_decoded_bytes: 1600000", "1", CZ_CLOCK_LOCKSTEP);
    ck_assert_ok(add_row(cz_test_body(ball, 1, 0), 2, 2));
    ck_assert_ok(heed_one_pair(99900));
    ck_assert_refused(heed_one_pair(100001), CZ_ERROR_LIMIT,
                      "1600000 bytes (the service's max_decoded_bytes)");
    ck_assert_ok(cz_world_step(world, NULL, &error));
}
END_TEST

START_TEST(edits_that_wait)
{
    start("max_waiting_edit_bytes: 1600000", "1", CZ_CLOCK_LOCKSTEP);
    ck_assert_ok(add_row(cz_test_body(ball, 1, 0), 2, 2));
    ck_assert_ok(heed_one_pair(99000));
    ck_assert_ok(heed_one_pair(1000));
    ck_assert_refused(heed_one_pair(1), CZ_ERROR_LIMIT, "(the service's max_waiting_edit_bytes)");
    ck_assert_ok(cz_world_step(world, NULL, &error));
    ck_assert_ok(heed_one_pair(1));
}
END_TEST

static const char *const worker_counts[] = {"1", "2", "5"};

/* The last pair comes on a tick of its own, and no one worker of several has too many. */
START_TEST(pairs_are_the_worlds_on_any_number_of_workers)
{
    start("max_pairs: 50", worker_counts[_i], CZ_CLOCK_LOCKSTEP);
    ck_assert_ok(add_row(cz_test_body(ball, 1, 0), 51, 0.9));
    cz_report *report = NULL;
    ck_assert_ok(cz_world_step(world, &report, &error));
    ck_assert_uint_eq(cz_report_count(report), 50);
    cz_report_free(report);
    ck_assert_ok(cz_test_add(world, cz_test_body(ball, 52, -0.9), &error));
    ck_assert_refused(cz_world_step(world, NULL, &error), CZ_ERROR_FAILED,
                      "tick 1: the bounds of more than 50 pairs overlap (the service's max_pairs)");
}
END_TEST

START_TEST(pairs_that_filters_drop_count_alike_on_any_number_of_workers)
{
    start("max_pairs: 50", worker_counts[_i], CZ_CLOCK_LOCKSTEP);
    cz_body_def aloof = cz_test_body(ball, 1, 0);
    aloof.mask = 2;
    ck_assert_ok(add_row(aloof, 52, 0.9));
    ck_assert_refused(cz_world_step(world, NULL, &error), CZ_ERROR_FAILED, "max_pairs");
}
END_TEST

/* Each tick brings 19 overlaps that filters drop, and each is under the limit. Bodies are swept afresh when
 * workers come and go, and then all the overlaps are met at once. */
START_TEST(overlaps_at_rest_do_not_stop_a_world_whose_workers_change)
{
    start("max_pairs: 20", "0", CZ_CLOCK_LOCKSTEP);
    cz_process *first = cz_cluster_join(server);
    cz_body_def aloof = cz_test_body(ball, 1, 0);
    aloof.mask = 2;
    for (int row = 0; row < 10; row++, aloof.id += 20) {
        aloof.pose.position[1] = 2 * row;
        ck_assert_ok(add_row(aloof, 20, 0.9));
        ck_assert_ok(cz_world_step(world, NULL, &error));
    }
    cz_cluster_join(server);
    cz_cluster_join(server);
    do {
        ck_assert_ok(cz_world_step(world, NULL, &error));
    } while (cz_cluster_census(cz_cluster_url(server)).fewest_bodies == 0);
    cz_process_stop(first, SIGKILL);
    ck_assert_ok(cz_world_step(world, NULL, &error));
    ck_assert_int_gt(cz_cluster_census(cz_cluster_url(server)).recoveries, 0);
}
END_TEST

START_TEST(ignored_pairs)
{
    start("max_pairs: 2", worker_counts[_i], CZ_CLOCK_LOCKSTEP);
    ck_assert_ok(add_row(cz_test_body(ball, 1, 0), 3, 2));
    ck_assert_ok(cz_pairs_ignore(world, (cz_id[]){1, 2, 2, 3, 2, 1}, 3, &error));
    ck_assert_ok(cz_world_step(world, NULL, &error));
    ck_assert_ok(cz_pairs_ignore(world, (cz_id[]){1, 3}, 1, &error));
    ck_assert_refused(cz_world_step(world, NULL, &error), CZ_ERROR_FAILED,
                      "more than 2 pairs are ignored (the service's max_pairs)");
}
END_TEST

/* Were the limit checked after the sweep, these would need 40 GB. */
START_TEST(a_hundred_thousand_bodies_at_one_point)
{
    static const struct {
        const char *workers;
        cz_clock clock;
        cz_motion motion;
        double margin;
    } heaps[] = {{"1", CZ_CLOCK_LOCKSTEP, CZ_MOTION_KINEMATIC, 0},
                 {"3", CZ_CLOCK_REALTIME, CZ_MOTION_DYNAMIC, 0},
                 {"2", CZ_CLOCK_AUTONOMOUS, CZ_MOTION_KINEMATIC, 100}};
    start("max_pairs: 1000000", heaps[_i].workers, heaps[_i].clock);
    cz_body_def model = cz_test_body(ball, 1, 0);
    model.motion = heaps[_i].motion;
    model.margin = heaps[_i].margin;
    ck_assert_ok(add_row(model, 100000, 0));
    cz_status status = CZ_OK;
    do {
        status = cz_world_step(world, NULL, &error);
    } while (status == CZ_OK && heaps[_i].clock != CZ_CLOCK_LOCKSTEP);
    ck_assert_refused(status, CZ_ERROR_FAILED, "are many bodies at one place?");
}
END_TEST

START_TEST(a_worker_process_that_refuses_a_heap_is_not_lost)
{
    start("max_pairs: 1000000", "0", CZ_CLOCK_LOCKSTEP);
    cz_cluster_join(server);
    cz_cluster_join(server);
    ck_assert_ok(add_row(cz_test_body(ball, 1, 0), 100000, 0));
    ck_assert_refused(cz_world_step(world, NULL, &error), CZ_ERROR_FAILED, "max_pairs");
    cz_census census = cz_cluster_census(cz_cluster_url(server));
    ck_assert(census.workers == 2 && census.recoveries == 0);
}
END_TEST

START_TEST(a_limit_out_of_its_range_is_named)
{
    static const char *const cases[][2] = {
        {"max_message_bytes: 1023", "from 1024 to 2147483647"},
        {"max_decoded_bytes: 1000", "from 1048576 to"},
        {"max_vertices: 4000001", "from 1 to 4000000"},
        {"max_shapes: 0", "from 1 to 16000000"},
        {"max_bodies: 16000001", "from 1 to 16000000"},
        {"max_pairs: 0", "from 1 to 1000000000"},
        {"max_waiting_edit_bytes: 2e12", "to 1099511627776"},
        {"max_worlds: 65537", "from 1 to 65536"},
        {"max_clients: 0", "bad.yaml:1: max_clients is 0; expected from 1 to 65536"},
    };
    for (size_t i = 0; i < CZ_COUNT_OF(cases); i++) {
        cz_test_write("bad.yaml", cases[i][0]);
        ck_assert_exit(CZ_RUN("serve", "--listen", CZ_ANY_PORT, "--config", "bad.yaml"), 2, cases[i][1]);
    }
    setenv("COLLIZONE_MAX_PAIRS", "-1", 1);
    ck_assert_exit(CZ_RUN("serve", "--listen", CZ_ANY_PORT), 2, "COLLIZONE_MAX_PAIRS is \"-1\"");
}
END_TEST

START_TEST(an_embedded_service_takes_its_limits_from_the_environment)
{
    cz_test_write("heap.yaml",
                  "bodies: {shape: {type: sphere, radius: 1}, repeat: {grid: [5, 1, 1], spacing: 0}}");
    static const struct {
        const char *value, *words;
        int status;
    } cases[] = {{"1e1", "", 0},
                 {"9", "more than 9 pairs overlap (the service's max_pairs)", 1},
                 {"0", "COLLIZONE_MAX_PAIRS is \"0\"; expected a whole number from 1 to 1000000000", 2},
                 {"10.5", "expected a whole number", 2},
                 {"10k", "expected a whole number", 2},
                 {"nan", "expected a whole number", 2}};
    for (size_t i = 0; i < CZ_COUNT_OF(cases); i++) {
        setenv("COLLIZONE_MAX_PAIRS", cases[i].value, 1);
        ck_assert_exit(CZ_RUN("run", "heap.yaml", "--steps", "1"), cases[i].status, cases[i].words);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("cluster limits");
    TCase *tests = cz_test_case(suite, "limits");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_checked_fixture(tests, NULL, check_that_the_rest_goes_on);
    tcase_add_test(tests, vertices);
    tcase_add_test(tests, shapes);
    tcase_add_test(tests, bodies);
    tcase_add_test(tests, worlds);
    tcase_add_test(tests, clients);
    tcase_add_test(tests, the_size_of_a_message);
    tcase_add_test(tests, the_memory_to_decode_one);
    tcase_add_test(tests, edits_that_wait);
    tcase_add_loop_test(tests, pairs_are_the_worlds_on_any_number_of_workers, 0, CZ_COUNT_OF(worker_counts));
    tcase_add_loop_test(tests, pairs_that_filters_drop_count_alike_on_any_number_of_workers, 0,
                        CZ_COUNT_OF(worker_counts));
    tcase_add_test(tests, overlaps_at_rest_do_not_stop_a_world_whose_workers_change);
    tcase_add_loop_test(tests, ignored_pairs, 0, 2);
    tcase_add_loop_test(tests, a_hundred_thousand_bodies_at_one_point, 0, 3);
    tcase_add_test(tests, a_worker_process_that_refuses_a_heap_is_not_lost);
    TCase *settings = cz_test_case(suite, "settings");
    tcase_add_checked_fixture(settings, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(settings, a_limit_out_of_its_range_is_named);
    tcase_add_test(settings, an_embedded_service_takes_its_limits_from_the_environment);
    return suite;
}
