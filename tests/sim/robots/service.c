/* Checks of robots as a planner meets them: answers that are known, refusals, sharing out, and failures. */
#include <collizone/robot.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/world.h"
#include "proto/search.h"
#include "tests/sim/cluster.h"
#include "tests/support/test.h"

enum {
    MANY = 600
};

static cz_sim *sim;
static cz_service *service;
static cz_world *world;
static cz_error error;
static cz_verdicts *verdicts;

static cz_shape_def ball_of(double radius)
{
    return (cz_shape_def){sizeof(cz_shape_def), CZ_SHAPE_SPHERE, .radius = radius};
}

static cz_id add_body(cz_shape_def shape, double x, double y, double z)
{
    cz_body_def body;
    cz_body_def_init(&body, sizeof body);
    memcpy(body.pose.position, (double[]){x, y, z}, sizeof body.pose.position);
    ck_assert_ok(cz_shapes_add(world, &shape, 1, sizeof shape, &body.shape, &error));
    ck_assert_ok(cz_bodies_add(world, &body, 1, sizeof body, &body.id, &error));
    return body.id;
}

/* It slides along x, and has two joints about z, with arms a metre long along x and the shape at the end. */
static void add_arm(const char *name, cz_shape_def tip, double x)
{
    static const char *const names[] = {"slide", "shoulder", "elbow", "tip"};
    cz_model_link_def links[4];
    for (uint32_t i = 0; i < 4; i++) {
        cz_model_link_def_init(&links[i], sizeof links[i]);
        links[i].name = links[i].joint = names[i];
        links[i].parent = i - 1;
        links[i].type = i == 0 ? CZ_JOINT_PRISMATIC : i < 3 ? CZ_JOINT_CONTINUOUS : CZ_JOINT_FIXED;
        links[i].origin.position[0] = i > 1;
        links[i].axis[0] = i == 0;
        links[i].axis[2] = i > 0;
        links[i].lower = -1;
        links[i].upper = 1;
    }
    links[3].shape = &tip;
    cz_model *model = NULL;
    ck_assert_ok(
        cz_model_create(&(cz_model_def){sizeof(cz_model_def), links, .link_count = 4}, &model, &error));
    cz_robot_def def = {sizeof def, name, model, .pose = {{x, 0, 0}, {0, 0, 0, 1}}};
    ck_assert_ok(cz_robot_add(world, &def, &error));
    cz_model_free(model);
}

static void open_world(uint32_t workers, cz_shape_def tip)
{
    sim = cz_sim_create(1, workers);
    service = cz_sim_connect(sim);
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.spread = true;
    def.zone_size = 1;
    ck_assert_ok(cz_world_create(service, &def, &world, &error));
    add_arm("arm", tip, 0);
}

static void close_world(void)
{
    cz_verdicts_free(verdicts);
    verdicts = NULL;
    cz_world_close(world);
    cz_service_close(service);
    cz_sim_free(sim);
}

static cz_check_def check_of(size_t count, const double *values, const double *ends)
{
    static const char *const robots[] = {"arm", "other"};
    cz_check_def def;
    cz_check_def_init(&def, sizeof def);
    def.robots = robots;
    def.robot_count = 1;
    def.count = count;
    def.values = values;
    def.ends = ends;
    return def;
}

static cz_status ask(cz_check_def def)
{
    cz_verdicts_free(verdicts);
    return (def.ends ? cz_check_paths : cz_check_configurations)(world, &def, &verdicts, &error);
}

static double first_contact(cz_check_def def)
{
    ck_assert_ok(ask(def));
    ck_assert(cz_verdicts_converged(verdicts)[0]);
    return cz_verdicts_times(verdicts)[0];
}

/* Neither a thousand samples nor the chord between the ends comes near it. */
START_TEST(a_speck_on_an_arc_is_met_when_geometry_says)
{
    const double radius = 1e-5;
    const double turn = _i ? 100 : 3;
    const double angle = 1.2345;
    open_world(2, ball_of(radius));
    cz_id speck = add_body(ball_of(radius), 2 * cos(angle), 2 * sin(angle), 0);
    double time = first_contact(check_of(1, (double[3]){0}, (double[]){0, turn, 0}));
    ck_assert_double_eq_tol(time * turn, angle - 2 * asin(radius / 2), 1e-12);
    ck_assert_uint_eq(cz_verdicts_pairs(verdicts)[0], cz_robot_bodies(world, "arm")[3]);
    ck_assert_uint_eq(cz_verdicts_pairs(verdicts)[1], speck);
    close_world();
}
END_TEST

/* With the elbow going from -1 to 1 the tip is farthest out, at 2, halfway. */
START_TEST(a_graze_is_told_from_a_near_miss)
{
    const double gaps[] = {1e-3, 1e-8, -1e-8, -1e-3};
    open_world(1, ball_of(0.1));
    add_body(ball_of(0.1), 2.2 + gaps[_i], 0, 0);
    double time = first_contact(check_of(1, (double[]){0, -0.7, -1}, (double[]){0, 0.7, 1}));
    ck_assert(cz_verdicts_clear(verdicts)[0] == (gaps[_i] > 0));
    ck_assert(gaps[_i] > 0 || (time < 0.5 && time > 0.5 - sqrt(-gaps[_i])));
    close_world();
}
END_TEST

START_TEST(a_base_drives_and_turns_on_the_floor_that_it_touches)
{
    cz_shape_def foot = {sizeof foot, _i ? CZ_SHAPE_CYLINDER : CZ_SHAPE_BOX, 0.2, 0.5,
                         .size = {0.3, 0.4, 0.5}};
    open_world(1, foot);
    add_body((cz_shape_def){sizeof foot, .type = CZ_SHAPE_PLANE}, 0, 0, -0.25);
    cz_check_def def = check_of(1, (double[]){-1, 0, 1}, (double[]){1, 5, 1});
    ck_assert_double_infinite(first_contact(def));
    def.clearance = 1e-5;
    ck_assert_double_eq(first_contact(def), 0);
    close_world();
}
END_TEST

/* Two joints that turn leave only tiny steps to a pair that touches all the way. It must not pass unproved.
 */
START_TEST(a_path_that_is_not_proved_says_so)
{
    open_world(1, ball_of(0.25));
    add_body((cz_shape_def){sizeof(cz_shape_def), .type = CZ_SHAPE_PLANE}, 0, 0, -0.25);
    cz_check_def def = check_of(1, (double[3]){0}, (double[]){0, 2, 2});
    ck_assert_ok(ask(def));
    ck_assert(!cz_verdicts_clear(verdicts)[0] && !cz_verdicts_converged(verdicts)[0]);
    def.clearance = -1e-4;
    ck_assert_double_infinite(first_contact(def));
    close_world();
}
END_TEST

START_TEST(robots_move_together_and_other_joints_stay)
{
    open_world(3, ball_of(0.25));
    add_arm("other", ball_of(0.25), 5);
    cz_robot_move_def move = {sizeof move, "other", .values = (double[]){0, M_PI, 0}};
    ck_assert_ok(cz_robot_move(world, &move, &error));
    cz_check_def def = check_of(1, (double[]){0, 0}, (double[]){-1, 1});
    def.robot_count = def.joint_count = 2;
    def.joints = (uint32_t[]){3, 0};
    ck_assert_double_eq_tol(first_contact(def), 0.25, 1e-9);
    def.robot_count = def.joint_count = 1;
    def.joints++;
    def.ends++;
    ck_assert_double_eq_tol(first_contact(def), 0.5, 1e-9);
    close_world();
}
END_TEST

START_TEST(the_filter_and_the_reach_apply)
{
    open_world(2, ball_of(0.25));
    cz_id near = add_body(ball_of(0.25), 2.25, 0, 0);
    cz_id far = add_body(ball_of(0.25), 4, 0, 0);
    cz_check_def def = check_of(1, (double[3]){0}, NULL);
    ck_assert_ok(ask(def));
    ck_assert(!cz_verdicts_clear(verdicts)[0]);
    cz_filter_def filter = {sizeof filter, CZ_ALL_LAYERS, &near, 1, true};
    def.filter = &filter;
    def.measure = true;
    ck_assert_ok(ask(def));
    ck_assert(cz_verdicts_clear(verdicts)[0] && cz_verdicts_pairs(verdicts)[1] == far);
    ck_assert_double_eq(cz_verdicts_distances(verdicts)[0], 1.5);
    def.reach = 1;
    ck_assert_ok(ask(def));
    ck_assert(cz_verdicts_clear(verdicts)[0] && cz_verdicts_pairs(verdicts)[1] == 0);
    ck_assert_double_infinite(cz_verdicts_distances(verdicts)[0]);
    close_world();
}
END_TEST

START_TEST(a_bad_check_is_refused_by_name)
{
    open_world(1, ball_of(0.25));
    const double values[] = {0, 0, 0, 1.5, 0, 0, 0, NAN, 0};
    ck_assert_refused(
        ask(check_of(2, values, NULL)), CZ_ERROR_INVALID,
        "configuration 1 of the batch: robot \"arm\": joint \"slide\" is at 1.5, outside its limits "
        "of -1 to 1 metres");
    ck_assert_int_eq(error.index, 1);
    ck_assert_refused(ask(check_of(1, values, values + 6)), CZ_ERROR_INVALID, "joint \"shoulder\" is at nan");
    ck_assert_refused(ask(check_of(1, NULL, NULL)), CZ_ERROR_INVALID, "the array of values is NULL");
    ck_assert_refused(ask(check_of(CZ_MAX_SEARCH_POSES + 1, values, NULL)), CZ_ERROR_LIMIT, "the limit");
    cz_check_def def = check_of(1, values, NULL);
    def.robot_count = 2;
    ck_assert_refused(ask(def), CZ_ERROR_NOT_FOUND, "no robot \"other\"");
    def.robot_count = 1;
    def.joints = (uint32_t[]){1, 1, 3};
    def.joint_count = 2;
    ck_assert_refused(ask(def), CZ_ERROR_INVALID, "joint \"shoulder\" is given twice");
    def.joints++;
    ck_assert_refused(ask(def), CZ_ERROR_INVALID, "there is no joint 3");
    add_arm("other", (cz_shape_def){sizeof(cz_shape_def), .type = CZ_SHAPE_PLANE}, 0);
    def = check_of(1, values, NULL);
    def.robots++;
    ck_assert_refused(ask(def), CZ_ERROR_UNSUPPORTED, "is a plane");
    close_world();
}
END_TEST

/* As a client in another language might send it. */
START_TEST(a_malformed_linkage_is_refused)
{
    static const char *const words[] = {
        "not an earlier frame", "past the width",    "not a unit vector", "one of its frames",
        "do not all have",      "expected 1 values", "has a NaN",         "has no linkage"};
    open_world(1, ball_of(0.25));
    cz_pb_linkage linkage = COLLIZONE__V1__LINKAGE__INIT;
    linkage.n_parents = linkage.n_joints = linkage.n_columns = linkage.n_multipliers = linkage.n_frames = 1;
    linkage.parents = (uint32_t[]){_i == 0};
    linkage.joints = (Collizone__V1__Linkage__Joint[]){COLLIZONE__V1__LINKAGE__JOINT__TURNS};
    linkage.columns = (uint32_t[]){1 + (_i == 1)};
    linkage.n_axes = 3;
    linkage.axes = (double[]){0, 0, 1 + (_i == 2)};
    linkage.frames = (uint32_t[]){_i == 3};
    linkage.n_offsets = _i != 4;
    linkage.n_values = _i != 5;
    linkage.multipliers = linkage.offsets = (double[]){1};
    linkage.values = (double[]){_i == 6 ? NAN : 0};
    linkage.n_origins = 7;
    linkage.origins = (double[]){0, 0, 0, 0, 0, 0, 1};
    CZ_SET(&linkage, questions, 1);
    CZ_SET(&linkage, width, 1);
    cz_pb_search search = COLLIZONE__V1__SEARCH__INIT;
    CZ_SET(&search, kind, _i == 7 ? CZ_SEARCH(PLACEMENTS) : CZ_SEARCH(CONFIGURATIONS));
    search.linkage = &linkage;
    search.n_bodies = 1;
    search.bodies = (uint64_t[]){1};
    cz_pb_request request = COLLIZONE__V1__REQUEST__INIT;
    CZ_SET(&request, session, world->session);
    CZ_SET(&request, world, world->id);
    request.body_case = CZ_REQUEST(SEARCH);
    request.search = &search;
    cz_message *reply = cz_sim_request(sim, sim->last_connection, &request);
    ck_assert(reply && reply->reply->body_case == CZ_REPLY(ERROR));
    ck_assert_msg(strstr(reply->reply->error->message, words[_i]), "%s", reply->reply->error->message);
    cz_message_release(reply);
    close_world();
}
END_TEST

/* The shoulder goes round once, through a ring of balls that fills the half above the x axis. */
static double *surround_arm(void)
{
    double *values = cz_sim_make(MANY * sizeof(double[3]));
    for (size_t i = 0; i < MANY; i++) {
        values[3 * i + 1] = 2 * M_PI * (double)i / MANY;
    }
    for (int i = 0; i <= 16; i++) {
        add_body(ball_of(0.25), 2 * cos(M_PI * i / 16), 2 * sin(M_PI * i / 16), 0);
    }
    return values;
}

static size_t count_blocked(void)
{
    size_t blocked = 0;
    for (size_t i = 0; i < cz_verdicts_count(verdicts); i++) {
        blocked += !cz_verdicts_clear(verdicts)[i];
    }
    return blocked;
}

/* Half of the circle, and at each end the angle within which two such balls overlap. */
static size_t expected_blocked(void)
{
    return MANY / 2 + 1 + 2 * (size_t)(2 * asin(0.125) * MANY / (2 * M_PI));
}

static struct {
    size_t pooled, found[CZ_SIM_MOST_WORKERS + 1];
    void (*after_survey)(void);
} watch;

static void observe(void *context, cz_node from, cz_node to, cz_message *message)
{
    (void)context, (void)to;
    const cz_pb_note *note = message->note;
    if (note->body_case == CZ_NOTE(COMMAND) && note->command->n_inquiries) {
        watch.pooled += note->command->inquiries[0]->n_obstacles > 0;
    }
    const cz_pb_found_answer *answer =
        note->body_case == CZ_NOTE(FOUND) && note->found->n_answers ? note->found->answers[0] : NULL;
    for (size_t i = 0; answer && answer->hits && i < answer->hits->n_blocked; i++) {
        watch.found[from] += answer->hits->blocked[i] != 0;
    }
    if (answer && answer->obstacles && watch.after_survey) {
        void (*meddle)(void) = watch.after_survey;
        watch.after_survey = NULL;
        meddle();
    }
}

START_TEST(each_worker_takes_its_share_of_a_long_batch)
{
    open_world(4, ball_of(0.25));
    double *values = surround_arm();
    sim->hooks.arriving = observe;
    ck_assert_ok(ask(check_of(MANY, values, NULL)));
    ck_assert_uint_eq(count_blocked(), expected_blocked());
    ck_assert_uint_eq(watch.pooled, 4);
    for (size_t worker = 1; worker <= 4; worker++) {
        ck_assert_int_le(labs((long)watch.found[worker] - (long)expected_blocked() / 4), 8); /* one turn */
    }
    free(values);
    close_world();
}
END_TEST

/* Too many for a sieve, and then for the pool. They are all inside the ring's first ball. */
START_TEST(a_crowd_of_obstacles_changes_no_answer)
{
    open_world(3, ball_of(0.25));
    double *values = surround_arm();
    size_t count = _i ? 9000 : 200;
    cz_body_def *specks = cz_sim_make(count * sizeof *specks);
    cz_shape_def point = ball_of(0);
    cz_id shape = 0;
    ck_assert_ok(cz_shapes_add(world, &point, 1, sizeof point, &shape, &error));
    for (size_t i = 0; i < count; i++) {
        cz_body_def_init(&specks[i], sizeof *specks);
        specks[i].shape = shape;
        specks[i].pose.position[0] = 1.9 + 0.2 * (double)i / (double)count;
    }
    ck_assert_ok(cz_bodies_add(world, specks, count, sizeof *specks, NULL, &error));
    ck_assert_ok(ask(check_of(MANY, values, NULL)));
    ck_assert_uint_eq(count_blocked(), expected_blocked());
    free(specks);
    free(values);
    close_world();
}
END_TEST

/* Single precision could not tell these apart, so far from the origin or after so many turns. */
START_TEST(a_long_batch_keeps_its_accuracy)
{
    double far = _i == 0 ? 1e5 : 0;
    double turns = _i == 0 ? 0 : _i == 1 ? 100 : 1e4;
    open_world(1, ball_of(0.25));
    add_arm("other", ball_of(0.25), far + 10);
    add_body(ball_of(0.25), far + 12, 0, 0);
    double values[MANY][3] = {{0}};
    for (size_t i = 0; i < MANY; i++) {
        values[i][1] = 2 * M_PI * turns + 2 * asin(0.125) + (i % 2 ? 1e-8 : -1e-8) * (double)(i + 1);
    }
    cz_check_def def = check_of(MANY, values[0], NULL);
    def.robots++;
    ck_assert_ok(ask(def));
    for (size_t i = 0; i < MANY; i++) {
        ck_assert(cz_verdicts_clear(verdicts)[i] == i % 2);
    }
    close_world();
}
END_TEST

static void kill_worker(void)
{
    cz_sim_lose_worker(sim, 2);
}

/* Bodies 2 to 18 are the ring. */
static void remove_ring(void)
{
    cz_id ids[17];
    for (size_t i = 0; i < CZ_COUNT_OF(ids); i++) {
        ids[i] = i + 2;
    }
    cz_pb_ids ring = COLLIZONE__V1__IDS__INIT;
    ring.ids = ids;
    ring.n_ids = CZ_COUNT_OF(ids);
    cz_pb_edit edit = COLLIZONE__V1__EDIT__INIT;
    edit.action_case = CZ_EDIT(REMOVE);
    edit.remove = &ring;
    cz_pb_request request = COLLIZONE__V1__REQUEST__INIT;
    CZ_SET(&request, session, world->session);
    CZ_SET(&request, world, world->id);
    request.body_case = CZ_REQUEST(EDIT);
    request.edit = &edit;
    cz_message_release(cz_sim_request_at_once(sim, sim->last_connection, &request));
}

START_TEST(a_survey_that_is_overtaken_is_not_used)
{
    open_world(3, ball_of(0.25));
    double *values = surround_arm();
    sim->hooks.arriving = observe;
    watch.after_survey = _i ? kill_worker : remove_ring;
    ck_assert_ok(ask(check_of(MANY, values, NULL)));
    ck_assert(!watch.after_survey);
    ck_assert_uint_eq(count_blocked(), _i ? expected_blocked() : 0);
    free(values);
    close_world();
}
END_TEST

/* Each allocation fails in turn. Only one for the messages of a turn itself may stop the world. */
START_TEST(running_out_of_memory_never_gives_a_wrong_answer)
{
    size_t survived = 0;
    bool past_the_last = false;
    for (long spared = 0; !past_the_last; spared++) {
        open_world(2, ball_of(0.25));
        sim->packs = false;
        double *values = surround_arm();
        ck_assert_ok(cz_sim_step(sim, world, NULL, &error));
        cz_sim_settle(sim);
        cz_memory_fail_after(spared);
        cz_status status = ask(check_of(MANY, values, NULL));
        past_the_last = cz_memory_fail_after(-1);
        if (status != CZ_OK) {
            ck_assert_msg(strstr(error.message, "out of memory"), "allocation %ld: %s", spared,
                          error.message);
            status = ask(check_of(MANY, values, NULL));
            survived += status == CZ_OK;
        }
        ck_assert(status == CZ_ERROR_FAILED || count_blocked() == expected_blocked());
        free(values);
        close_world();
    }
    ck_assert_uint_gt(survived, 20);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("robots in the service");
    TCase *tests = cz_test_case(suite, "checks");
    tcase_add_loop_test(tests, a_speck_on_an_arc_is_met_when_geometry_says, 0, 2);
    tcase_add_loop_test(tests, a_graze_is_told_from_a_near_miss, 0, 4);
    tcase_add_loop_test(tests, a_base_drives_and_turns_on_the_floor_that_it_touches, 0, 2);
    tcase_add_test(tests, a_path_that_is_not_proved_says_so);
    tcase_add_test(tests, robots_move_together_and_other_joints_stay);
    tcase_add_test(tests, the_filter_and_the_reach_apply);
    tcase_add_test(tests, a_bad_check_is_refused_by_name);
    tcase_add_loop_test(tests, a_malformed_linkage_is_refused, 0, 8);
    tcase_add_test(tests, each_worker_takes_its_share_of_a_long_batch);
    tcase_add_loop_test(tests, a_crowd_of_obstacles_changes_no_answer, 0, 2);
    tcase_add_loop_test(tests, a_long_batch_keeps_its_accuracy, 0, 3);
    tcase_add_loop_test(tests, a_survey_that_is_overtaken_is_not_used, 0, 2);
    tcase_add_test(tests, running_out_of_memory_never_gives_a_wrong_answer);
    return suite;
}
