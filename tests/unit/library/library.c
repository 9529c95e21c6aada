/* The shared library with an embedded service, through its public headers alone. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/support/balls.h"

static cz_error error;
static cz_service *service;
static cz_world *world;
static cz_id ball;

/* Bodies 1, named "left", and 2 overlap by 0.25. */
static void set_up(void)
{
    cz_service_def def;
    cz_service_def_init(&def, sizeof def);
    def.workers = 2;
    ck_assert_ok(cz_service_open(&def, &service, &error));
    ck_assert_ok(cz_world_create(service, NULL, &world, &error));
    ball = cz_test_add_shape(world, CZ_SHAPE_SPHERE);
    cz_body_def bodies[] = {cz_test_body(ball, 1, 0), cz_test_body(ball, 2, 0.75)};
    bodies[0].name = "left";
    ck_assert_ok(cz_bodies_add(world, bodies, 2, sizeof *bodies, NULL, &error));
}

static void tear_down(void)
{
    cz_world_close(world);
    cz_service_close(service);
}

static cz_report *step(void)
{
    cz_report *report = NULL;
    ck_assert_ok(cz_world_step(world, &report, &error));
    return report;
}

START_TEST(a_contact_begins_persists_and_ends)
{
    cz_report *report = step();
    const cz_contact_point *point = cz_report_points(report);
    ck_assert_double_eq(cz_report_distances(report)[0], -0.25);
    ck_assert_double_eq(cz_report_normals(report)[0], 1);
    ck_assert_uint_eq(cz_report_point_starts(report)[1], 1);
    ck_assert_double_eq(point->a[0], 0.5);
    ck_assert_double_eq(point->b[0], 0.25);
    cz_test_expect_row(report, 1, 2, CZ_EVENT_BEGIN);
    cz_test_expect_row(step(), 1, 2, CZ_EVENT_PERSIST);
    ck_assert_ok(cz_test_move(world, 2, 5, &error));
    ck_assert_uint_eq(cz_world_landed(world), 2);
    report = step();
    ck_assert_uint_eq(cz_report_point_starts(report)[1], 0);
    cz_test_expect_row(report, 1, 2, CZ_EVENT_END);
    report = step();
    ck_assert_uint_eq(cz_report_tick(report), 3);
    ck_assert_uint_eq(cz_report_count(report), 0);
    cz_report_free(report);
}
END_TEST

/* The first body of each batch is good, touches body 1, and must not be added either. */
START_TEST(a_bad_batch_names_its_cause_and_changes_nothing)
{
    cz_body_def bad[9];
    for (size_t i = 0; i < 9; i++) {
        bad[i] = cz_test_body(ball, 0, 0);
    }
    bad[0].pose.position[1] = NAN;
    bad[1].pose.orientation[3] = 0;
    bad[2].shape = 99;
    bad[3].id = 2;
    bad[4].name = "left";
    bad[5].margin = -1;
    bad[6].name = "caf\xe9";
    bad[7].id = CZ_ID_MAX + 1;
    bad[8].struct_size = 0;
    static const char *const causes[] = {
        "NaN",      "zero quaternion", "unknown shape", "duplicate id", "duplicate name",
        "negative", "not UTF-8",       "2^53",          "init call"};
    cz_body_def batch[] = {cz_test_body(ball, 0, 0), bad[_i]};
    batch[0].name = "good";
    ck_assert_int_ne(cz_bodies_add(world, batch, 2, sizeof *batch, NULL, &error), CZ_OK);
    ck_assert_msg(strstr(error.message, causes[_i]), "%s", error.message);
    ck_assert_int_eq(error.index, 1);
    cz_test_expect_row(step(), 1, 2, CZ_EVENT_BEGIN);

    cz_id id = 0;
    ck_assert_ok(cz_bodies_add(world, batch, 1, sizeof *batch, &id, &error));
    ck_assert_uint_eq(id, 3);
}
END_TEST

START_TEST(bad_shapes_moves_and_removals_are_refused)
{
    cz_shape_def shapes[] = {cz_test_shape(CZ_SHAPE_SPHERE), cz_test_shape(CZ_SHAPE_BOX)};
    shapes[1].size[2] = -1;
    ck_assert_refused(cz_shapes_add(world, shapes, 2, sizeof *shapes, NULL, &error), CZ_ERROR_INVALID,
                      "a box's size is negative");
    ck_assert_int_eq(error.index, 1);
    shapes[0].type = (cz_shape_type)77;
    ck_assert_refused(cz_shape_def_check(shapes, &error), CZ_ERROR_INVALID, "unknown shape type 77");
    ck_assert_refused(cz_shapes_remove(world, &ball, 1, &error), CZ_ERROR_CONFLICT, "in use");
    ck_assert_refused(cz_test_move(world, 7, 0, &error), CZ_ERROR_NOT_FOUND, "unknown body 7");
    ck_assert_refused(cz_test_move(world, 2, INFINITY, &error), CZ_ERROR_INVALID, "finite");
    ck_assert_refused(cz_bodies_remove(world, (cz_id[]){1, 1}, 2, &error), CZ_ERROR_INVALID, "twice");
    ck_assert_refused(cz_bodies_remove(world, NULL, 2, &error), CZ_ERROR_INVALID, "NULL");
    ck_assert_refused(cz_pairs_ignore(world, (cz_id[]){1, 2, 1, 9}, 2, &error), CZ_ERROR_NOT_FOUND, "body 9");
    cz_body_def fixed = cz_test_body(ball, 2, 0);
    fixed.motion = CZ_MOTION_STATIC;
    ck_assert_ok(cz_bodies_change(world, &fixed, 1, sizeof fixed, CZ_CHANGE_MOTION, &error));
    ck_assert_refused(cz_test_move(world, 2, 9, &error), CZ_ERROR_CONFLICT, "static");
    ck_assert_int_eq(cz_test_move(world, 2, 9, NULL), CZ_ERROR_CONFLICT);
    cz_test_expect_row(step(), 1, 2, CZ_EVENT_BEGIN);
}
END_TEST

START_TEST(a_moving_plane_may_not_meet_another)
{
    cz_body_def planes[] = {cz_test_body(cz_test_add_shape(world, CZ_SHAPE_PLANE), 10, 0), {0}};
    planes[0].motion = CZ_MOTION_STATIC;
    planes[1] = cz_test_body(planes[0].shape, 11, 0);
    ck_assert_refused(cz_bodies_add(world, planes, 2, sizeof *planes, NULL, &error), CZ_ERROR_UNSUPPORTED,
                      "planes");
    planes[1].motion = CZ_MOTION_STATIC;
    ck_assert_ok(cz_bodies_add(world, planes, 2, sizeof *planes, NULL, &error));
    planes[1].motion = CZ_MOTION_KINEMATIC;
    ck_assert_refused(cz_bodies_change(world, planes + 1, 1, 0, CZ_CHANGE_MOTION, &error),
                      CZ_ERROR_UNSUPPORTED, "planes");
    ck_assert_ok(cz_bodies_remove(world, &planes[0].id, 1, &error));
    ck_assert_ok(cz_bodies_change(world, planes + 1, 1, 0, CZ_CHANGE_MOTION, &error));
}
END_TEST

START_TEST(layers_have_lasting_bits_and_a_limit)
{
    uint64_t bit = 0;
    uint64_t all = 0;
    for (int i = 0; i < 63; i++) {
        char name[32];
        snprintf(name, sizeof name, "слой %d", i);
        ck_assert_ok(cz_world_layer(world, name, &bit, &error));
        all ^= bit;
    }
    ck_assert_uint_eq(all, CZ_ALL_LAYERS - CZ_LAYER_DEFAULT);
    ck_assert_refused(cz_world_layer(world, "one more", &bit, &error), CZ_ERROR_LIMIT, "64");
    ck_assert_ok(cz_world_layer(world, "слой 0", &bit, &error));
    ck_assert_uint_eq(bit, 2);
    ck_assert_ok(cz_world_layer(world, "default", &bit, &error));
    ck_assert_uint_eq(bit, CZ_LAYER_DEFAULT);
}
END_TEST

START_TEST(definitions_of_other_versions_and_in_larger_structs_are_read)
{
    struct {
        cz_body_def def;
        double from_a_newer_header[3];
    } newer[2];
    for (size_t i = 0; i < 2; i++) {
        cz_body_def_init(&newer[i].def, sizeof newer[i]);
        newer[i].def.shape = ball;
        newer[i].def.pose.position[1] = 10 + 10 * (double)i;
    }
    ck_assert_ok(cz_bodies_add(world, &newer[0].def, 2, sizeof *newer, NULL, &error));

    newer[1].from_a_newer_header[2] = 1;
    ck_assert_refused(cz_bodies_add(world, &newer[0].def, 2, sizeof *newer, NULL, &error),
                      CZ_ERROR_UNSUPPORTED, "newer than this library");

    cz_body_def older;
    memset(&older, 0, sizeof older);
    cz_body_def_init(&older, offsetof(cz_body_def, layers));
    ck_assert_uint_eq(older.mask, 0);
    older.shape = ball;
    older.pose.orientation[2] = older.pose.orientation[3] = 0.707;
    ck_assert_ok(cz_test_add(world, older, &error));

    cz_bodies *bodies = NULL;
    ck_assert_ok(cz_bodies_read(world, &bodies, &error));
    ck_assert_uint_eq(cz_bodies_count(bodies), 5);
    ck_assert_str_eq(cz_bodies_names(bodies)[0], "left");
    ck_assert_double_eq(cz_bodies_positions(bodies)[3 * 3 + 1], 20);
    ck_assert_uint_eq(cz_bodies_masks(bodies)[4], CZ_ALL_LAYERS);
    ck_assert_double_eq_tol(cz_bodies_orientations(bodies)[4 * 4 + 3], sqrt(0.5), 1e-15);
    cz_bodies_free(bodies);
}
END_TEST

START_TEST(edits_land_on_the_tick_that_they_name)
{
    cz_world_schedule(world, 2);
    ck_assert_ok(cz_test_move(world, 2, 5, &error));
    ck_assert_ok(cz_test_move(world, 8, 5, &error));
    ck_assert_uint_eq(cz_world_landed(world), 2);
    cz_test_expect_row(step(), 1, 2, CZ_EVENT_BEGIN);
    cz_test_expect_row(step(), 1, 2, CZ_EVENT_PERSIST);
    cz_report *report = step();
    ck_assert_uint_eq(cz_report_refusal_count(report), 1);
    ck_assert_refused(cz_report_refusal(report, 0, &error), CZ_ERROR_NOT_FOUND, "unknown body 8");
    cz_test_expect_row(report, 1, 2, CZ_EVENT_END);
    ck_assert_refused(cz_test_move(world, 2, 0, &error), CZ_ERROR_CONFLICT, "tick 2 has passed");
}
END_TEST

START_TEST(a_body_that_leaves_all_space_stops_only_its_world)
{
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.name = "runaway";
    def.dt = 10;
    cz_world *other = NULL;
    ck_assert_ok(cz_world_create(service, &def, &other, &error));
    cz_body_def body = cz_test_body(cz_test_add_shape(other, CZ_SHAPE_SPHERE), 5, 0);
    body.velocity[0] = CZ_MAX_MAGNITUDE;
    ck_assert_ok(cz_test_add(other, body, &error));
    ck_assert_refused(cz_world_step(other, NULL, &error), CZ_ERROR_FAILED, "body 5 has moved");
    ck_assert_refused(cz_test_move(other, 5, 0, &error), CZ_ERROR_FAILED, "\"runaway\" stopped at tick 0");
    cz_world_close(other);
    cz_test_expect_row(step(), 1, 2, CZ_EVENT_BEGIN);
}
END_TEST

START_TEST(a_program_may_have_closed_its_standard_input)
{
    tear_down();
    close(STDIN_FILENO);
    set_up();
    cz_test_expect_row(step(), 1, 2, CZ_EVENT_BEGIN);
    ck_assert_int_eq(dup(STDIN_FILENO), -1);
}
END_TEST

enum {
    THREADS = 4,
    PAIRS = 200
};

static cz_shape *shared_ball;

/* Returns NULL if the service's answers and the plain ones are all right. */
static void *query_in_a_thread(void *failure)
{
    cz_shape_def def = cz_test_shape(CZ_SHAPE_SPHERE);
    cz_pair_def pairs[PAIRS];
    for (size_t i = 0; i < PAIRS; i++) {
        cz_pair_def_init(&pairs[i], sizeof pairs[i]);
        pairs[i].pose_b.position[1] = (double)i + 1;
    }
    bool right = true;
    for (int round = 0; right && round < 20; round++) {
        cz_report *answers = NULL;
        right = cz_service_query(service, &def, 1, 0, pairs, PAIRS, sizeof *pairs, &answers, NULL) == CZ_OK;
        for (size_t i = 0; right && i < PAIRS; i++) {
            cz_contact contact;
            right = cz_shape_contact(shared_ball, &pairs[i].pose_a, shared_ball, &pairs[i].pose_b, &contact,
                                     NULL) == CZ_OK &&
                    contact.distance == (double)i && cz_report_distances(answers)[i] == (double)i;
        }
        cz_report_free(answers);
    }
    return right ? NULL : failure;
}

START_TEST(threads_share_a_service_and_shapes)
{
    cz_shape_def def = cz_test_shape(CZ_SHAPE_SPHERE);
    ck_assert_ok(cz_shape_create(&def, &shared_ball, &error));
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        ck_assert_int_eq(pthread_create(&threads[i], NULL, query_in_a_thread, &def), 0);
    }
    cz_test_expect_row(step(), 1, 2, CZ_EVENT_BEGIN);
    for (size_t i = 0; i < THREADS; i++) {
        void *failure = NULL;
        pthread_join(threads[i], &failure);
        ck_assert_ptr_null(failure);
    }
    cz_shape_free(shared_ball);
}
END_TEST

/* A corner of a brick, whose principal axes are not its own. */
START_TEST(a_shape_tells_its_mass_properties)
{
    cz_shape_def def = cz_test_shape(CZ_SHAPE_CONVEX);
    def.vertices = (double[]){0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3};
    def.vertex_count = 4;
    cz_shape *shape = NULL;
    double volume;
    double centre[3];
    double inertia[9];
    ck_assert_ok(cz_shape_create(&def, &shape, &error));
    ck_assert_ok(cz_shape_mass_properties(shape, NULL, NULL, NULL, &error));
    ck_assert_ok(cz_shape_mass_properties(shape, &volume, centre, inertia, &error));
    ck_assert_double_eq_tol(volume, 1, 1e-14);
    const double eightieths[9] = {39, 2, 3, 2, 30, 6, 3, 6, 15};
    for (int i = 0; i < 9; i++) {
        ck_assert_double_eq_tol(centre[i % 3], (1 + i % 3) / 4.0, 1e-14);
        ck_assert_double_eq_tol(inertia[i], eightieths[i] / 80, 1e-12);
    }
    cz_shape_free(shape);
    def = cz_test_shape(CZ_SHAPE_PLANE);
    ck_assert_ok(cz_shape_create(&def, &shape, &error));
    ck_assert_refused(cz_shape_mass_properties(shape, &volume, NULL, NULL, &error), CZ_ERROR_UNSUPPORTED,
                      "plane");
    cz_shape_free(shape);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("library");
    TCase *tests = cz_test_case(suite, "embedded");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_contact_begins_persists_and_ends);
    tcase_add_test(tests, a_shape_tells_its_mass_properties);
    tcase_add_loop_test(tests, a_bad_batch_names_its_cause_and_changes_nothing, 0, 9);
    tcase_add_test(tests, bad_shapes_moves_and_removals_are_refused);
    tcase_add_test(tests, a_moving_plane_may_not_meet_another);
    tcase_add_test(tests, layers_have_lasting_bits_and_a_limit);
    tcase_add_test(tests, definitions_of_other_versions_and_in_larger_structs_are_read);
    tcase_add_test(tests, edits_land_on_the_tick_that_they_name);
    tcase_add_test(tests, a_body_that_leaves_all_space_stops_only_its_world);
    tcase_add_test(tests, a_program_may_have_closed_its_standard_input);
    tcase_add_test(tests, threads_share_a_service_and_shapes);
    return suite;
}
