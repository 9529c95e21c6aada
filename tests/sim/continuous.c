/* Continuous bodies in the service: what they meet between ticks, on any number of workers. */
#include <math.h>

#include "server/base/vec3.h"
#include "tests/sim/cluster.h"
#include "tests/support/balls.h"

#define DT 0.01
#define RADIUS 0.005

enum {
    LANES = 36,
    TICKS = 9,
    CELLS = 4
};

static cz_error error;
static cz_sim *sim;
static cz_service *service;
static cz_world *world;
static cz_report *report;

static void open_world_on(uint64_t seed, uint32_t workers, bool continuous)
{
    sim = cz_sim_create(seed, workers);
    service = cz_sim_connect(sim);
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.spread = true;
    def.zone_size = workers % 2 ? 7 : 0.5; /* in the grid, or too long for it */
    def.continuous = continuous;
    def.gravity[2] = 0;
    ck_assert_ok(cz_world_create(service, &def, &world, &error));
}

static void open_world(void)
{
    open_world_on(1, 3, false);
}

static void close_world(void)
{
    cz_report_free(report);
    report = NULL;
    cz_world_close(world);
    cz_service_close(service);
    cz_sim_free(sim);
}

static size_t step(void)
{
    cz_report_free(report);
    ck_assert_ok(cz_sim_step(sim, world, &report, &error));
    return cz_report_count(report);
}

static cz_id add_shape(cz_shape_def def)
{
    cz_id id = 0;
    def.struct_size = sizeof def;
    ck_assert_ok(cz_shapes_add(world, &def, 1, sizeof def, &id, &error));
    return id;
}

static double time_of(size_t row)
{
    return cz_report_time(report) - (cz_report_ages(report) ? cz_report_ages(report)[row] : 0);
}

static const double corners[] = {-.5, -.5, 0, .5, -.5, 0, .5, .5, 0, -.5, .5, 0};

/* Each has its top at z = 0, over a square of side 1, and all but the ball have no thickness. */
static cz_id add_target(int kind)
{
    static const double flat[(CELLS + 1) * (CELLS + 1)];
    static const uint32_t triangles[] = {0, 1, 2, 0, 2, 3};
    static const cz_shape_def half = {sizeof half, CZ_SHAPE_BOX, .size = {.5, 1, 0}};
    const cz_shape_def halves[] = {half, half};
    static const cz_pose places[] = {{{-.25, 0, 0}, {0, 0, 0, 1}}, {{.25, 0, 0}, {0, 0, 0, 1}}};
    const cz_shape_def kinds[] = {
        {.type = CZ_SHAPE_SPHERE, .radius = RADIUS},
        {.type = CZ_SHAPE_BOX, .size = {1, 1, 0}},
        {.type = CZ_SHAPE_COMPOUND, .parts = halves, .part_poses = places, .part_count = 2},
        {.type = CZ_SHAPE_MESH,
         .vertices = corners,
         .vertex_count = 4,
         .triangles = triangles,
         .triangle_count = 2},
        {.type = CZ_SHAPE_HEIGHTFIELD,
         .size = {1, 1},
         .heights = flat,
         .rows = CELLS + 1,
         .columns = CELLS + 1}};
    return add_shape(kinds[kind % CZ_COUNT_OF(kinds)]);
}

/* These lanes' meshes stay where they are, and their vertices rise instead. */
static bool is_deformed(uint32_t lane)
{
    return lane % 10 == 8;
}

static void deform(cz_id id, const double *vertices, size_t count)
{
    cz_deform_def def;
    cz_deform_def_init(&def, sizeof def);
    def.count = 1;
    def.ids = &id;
    def.vertex_counts = &count;
    def.vertices = vertices;
    ck_assert_ok(cz_bodies_deform(world, &def, &error));
}

static void raise_vertices(int tick)
{
    double vertices[CZ_COUNT_OF(corners)];
    for (size_t i = 0; i < CZ_COUNT_OF(corners); i++) {
        vertices[i] = i % 3 == 2 ? 1000 * DT * tick : corners[i];
    }
    for (uint32_t lane = 0; lane < LANES; lane++) {
        if (is_deformed(lane)) {
            deform(2 * lane + 2, vertices, CZ_COUNT_OF(corners) / 3);
        }
    }
}

/* In lane i a bullet, 2i + 1, comes down on the target 2i + 2. Returns when. */
static double add_lane(cz_random *random, uint32_t lane, cz_id bullet, bool marked)
{
    bool ball = lane % 5 == 0;
    bool stands = !ball && lane % 2;
    double speed = lane % 6 == 1 ? 1e6 : 1000;
    double time = cz_random_between(random, 0.01, TICKS - 2.01) * DT;
    cz_vec3 place = {cz_random_between(random, -30, 30), 3.0 * lane, cz_random_between(random, -30, 30)};
    cz_body_def defs[2] = {cz_test_body(bullet, 2 * lane + 1, 0),
                           cz_test_body(add_target((int)lane), 2 * lane + 2, 0)};
    cz_vec3 velocities[2] = {{ball ? 0 : cz_random_between(random, -speed, speed), 0, -speed},
                             {0, 0, stands ? 0 : 1000}};
    cz_vec3 offset =
        ball ? (cz_vec3){0, 0, 2 * RADIUS}
             : (cz_vec3){cz_random_between(random, -.4, .4), cz_random_between(random, -.4, .4), RADIUS};
    for (int i = 0; i < 2; i++) {
        cz_vec3_store(defs[i].velocity, velocities[i]);
        cz_vec3_store(defs[i].pose.position,
                      cz_add_scaled(i ? place : cz_add(place, offset), velocities[i], -time));
    }
    defs[1].motion = stands ? CZ_MOTION_STATIC : CZ_MOTION_KINEMATIC;
    defs[1].angular_velocity[2] = stands ? 0 : 2;
    defs[1].velocity[2] *= !is_deformed(lane);
    defs[lane / 2 % 2].continuous = marked;
    ck_assert_ok(cz_bodies_add(world, defs, 2, sizeof *defs, NULL, &error));
    return time;
}

static void check_volley(const double *times, int *events)
{
    for (size_t row = 0; row < cz_report_count(report); row++) {
        size_t lane = cz_report_a(report)[row] / 2;
        uint32_t event = cz_report_events(report)[row];
        ck_assert_uint_eq(cz_report_b(report)[row], 2 * lane + 2);
        events[lane] += event != CZ_EVENT_PERSIST;
        if (event == CZ_EVENT_BEGIN) {
            ck_assert_double_eq_tol(time_of(row), times[lane], 1e-11);
            ck_assert_uint_eq(cz_report_tick(report), (uint64_t)ceil(times[lane] / DT));
            ck_assert_double_eq_tol(cz_report_normals(report)[3 * row + 2], -1, 1e-6);
            ck_assert_double_eq_tol(cz_report_distances(report)[row], lane % 5 ? -RADIUS : -2 * RADIUS, 1e-5);
            ck_assert_uint_eq(cz_report_flags(report)[row] & ~CZ_CONTACT_SITES, CZ_CONTACT_SWEPT);
        }
    }
}

/* Returns a hash of every tick's report and inner state. */
static uint64_t run_volley(int variant, uint32_t workers, int fatal_tick)
{
    bool whole_world = variant % 2;
    open_world_on(workers, workers, whole_world);
    sim->erratic = workers > 1;
    cz_random random = {(uint64_t)variant + 1};
    cz_id bullet = add_target(0);
    double times[LANES];
    int events[LANES] = {0};
    for (uint32_t lane = 0; lane < LANES; lane++) {
        times[lane] = add_lane(&random, lane, bullet, !whole_world);
    }
    if (variant / 2) {
        cz_body_def far = cz_test_body(cz_test_add_shape(world, CZ_SHAPE_SPHERE), 1000, 0);
        far.pose.position[1] = -50;
        far.motion = CZ_MOTION_DYNAMIC;
        ck_assert_ok(cz_test_add(world, far, &error));
    }
    uint64_t hash = 0;
    for (int tick = 0; tick < TICKS; tick++) {
        if (tick == fatal_tick) {
            cz_sim_lose_worker(sim, 2);
        }
        raise_vertices(tick);
        step();
        check_volley(times, events);
        hash = 31 * hash + cz_sim_hash_report(report) + cz_sim_hash_state(sim, 1);
    }
    for (int lane = 0; lane < LANES; lane++) {
        ck_assert_msg(events[lane] == 2, "lane %d has %d events", lane, events[lane]);
    }
    ck_assert(workers == 1 || sim->counts.migrations > 0);
    ck_assert(cz_sim_hash_state(sim, 1) != 0);
    close_world();
    return hash;
}

START_TEST(bullets_are_never_missed_on_any_workers_or_through_a_loss)
{
    uint64_t alone = run_volley(_i, 1, -1);
    ck_assert_uint_eq(run_volley(_i, 2, -1), alone);
    ck_assert_uint_eq(run_volley(_i, 7, -1), alone);
    ck_assert_uint_eq(run_volley(_i, 3, 3), alone);
    ck_assert_uint_eq(run_volley(_i, 6, 5), alone);
}
END_TEST

/* Body 1 stands at the origin, and body 2 at x = -5. */
static cz_body_def add_two(bool continuous)
{
    cz_id ball = cz_test_add_shape(world, CZ_SHAPE_SPHERE);
    cz_body_def mover = cz_test_body(ball, 2, -5);
    mover.continuous = continuous;
    ck_assert_ok(cz_test_add(world, cz_test_body(ball, 1, 0), &error));
    ck_assert_ok(cz_test_add(world, mover, &error));
    ck_assert_uint_eq(step(), 0);
    return mover;
}

static void change(cz_body_def def, uint32_t fields)
{
    ck_assert_ok(cz_bodies_change(world, &def, 1, sizeof def, fields, &error));
}

static size_t move_and_step(cz_id id, double x)
{
    ck_assert_ok(cz_test_move(world, id, x, &error));
    return step();
}

static void expect_end(void)
{
    ck_assert(step() == 1 && cz_report_events(report)[0] == CZ_EVENT_END && !cz_report_ages(report));
}

START_TEST(a_move_is_motion_and_a_change_is_not)
{
    cz_body_def mover = add_two(true);
    ck_assert_uint_eq(move_and_step(2, 5), 1);
    ck_assert_double_eq_tol(time_of(0), 0.4 * DT, 1e-11);
    ck_assert_double_eq_tol(cz_report_points(report)->a[0], -.5, 1e-8);
    expect_end();
    change(mover, CZ_CHANGE_POSE);
    ck_assert_uint_eq(step(), 0);

    /* The other's motion counts too, whatever else is changed. */
    mover.friction = 0.1;
    change(mover, CZ_CHANGE_SURFACE | CZ_CHANGE_POSE);
    ck_assert_uint_eq(move_and_step(1, -10), 1);
    expect_end();

    /* One that has just come was never in the way. */
    mover.id = 3;
    mover.pose.position[0] = -15;
    ck_assert_ok(cz_test_add(world, mover, &error));
    ck_assert_uint_eq(move_and_step(1, -20), 0);
}
END_TEST

START_TEST(it_can_be_switched_on_and_off)
{
    cz_body_def mover = add_two(false);
    for (int round = 0; round < 2; round++) {
        ck_assert_uint_eq(move_and_step(2, 5), 0);
        mover.continuous = true;
        change(mover, CZ_CHANGE_CONTINUOUS);
        ck_assert_uint_eq(move_and_step(2, -5), 0);
        cz_bodies *bodies = NULL;
        ck_assert_ok(cz_bodies_read(world, &bodies, &error));
        ck_assert(!cz_bodies_continuous(bodies)[0] && cz_bodies_continuous(bodies)[1]);
        cz_bodies_free(bodies);
        ck_assert_uint_eq(move_and_step(2, 5), 1);
        mover.continuous = false;
        change(mover, CZ_CHANGE_CONTINUOUS);
        ck_assert_ok(cz_test_move(world, 2, -5, &error));
        expect_end();
        /* The second round has another continuous body, which makes no difference to this pair. */
        cz_body_def other = cz_test_body(mover.shape, 0, 100 + 5 * round);
        other.continuous = true;
        ck_assert_ok(cz_test_add(world, other, &error));
    }
}
END_TEST

START_TEST(a_contact_that_lasts_has_its_time_and_the_ticks_geometry)
{
    add_two(true);
    ck_assert_uint_eq(move_and_step(2, -.75), 1);
    ck_assert(cz_report_flags(report)[0] == 0 && cz_report_distances(report)[0] == -.25);
    ck_assert_double_eq_tol(time_of(0), 4 / 4.25 * DT, 1e-11);
    ck_assert(step() == 1 && cz_report_events(report)[0] == CZ_EVENT_PERSIST && !cz_report_ages(report));

    /* It goes on through, deeper than either tick shows. */
    ck_assert(move_and_step(2, 5) == 1 && cz_report_flags(report)[0] == CZ_CONTACT_SWEPT);
    ck_assert_double_eq_tol(cz_report_distances(report)[0], -1, 1e-8);
    expect_end();
}
END_TEST

START_TEST(a_near_miss_is_reported_within_the_margin)
{
    cz_body_def mover = add_two(true);
    mover.margin = .3;
    mover.velocity[0] = 2000;
    for (int far = 0; far < 2; far++) {
        mover.pose.position[1] = far ? 1.31 : 1.25;
        change(mover, CZ_CHANGE_POSE | CZ_CHANGE_MARGIN | CZ_CHANGE_VELOCITIES);
        step();
        ck_assert_uint_eq(step(), !far);
        if (!far) {
            ck_assert_double_eq_tol(cz_report_distances(report)[0], .25, 1e-8);
            ck_assert_double_eq_tol(time_of(0), 1.25 * DT, 1e-7);
        }
    }
}
END_TEST

/* Its pose is the same on every tick. */
START_TEST(a_blade_that_turns_right_round_strikes_on_every_tick)
{
    cz_body_def blade =
        cz_test_body(add_shape((cz_shape_def){.type = CZ_SHAPE_BOX, .size = {4, 0, .1}}), 1, 0);
    blade.angular_velocity[2] = 4 * M_PI / DT;
    blade.continuous = true;
    cz_body_def post = cz_test_body(cz_test_add_shape(world, CZ_SHAPE_SPHERE), 2, 0);
    post.pose.position[1] = 1;
    post.motion = CZ_MOTION_STATIC;
    ck_assert_ok(cz_bodies_add(world, (cz_body_def[]){blade, post}, 2, sizeof blade, NULL, &error));
    ck_assert_uint_eq(step(), 0);
    for (int tick = 0; tick < 3; tick++) {
        ck_assert_uint_eq(step(), 1);
        ck_assert_double_eq_tol(time_of(0), (tick + 1.0 / 12) * DT, 1e-10);
    }
}
END_TEST

START_TEST(a_mesh_that_goes_through_itself_is_reported)
{
    double vertices[] = {-1, -1, 0, 1, -1, 0, 0, 1, 0, -.1, 0, 1, .1, 0, 1, 0, 0, 2};
    cz_body_def body =
        cz_test_body(add_shape((cz_shape_def){.type = CZ_SHAPE_MESH,
                                              .vertices = vertices,
                                              .vertex_count = 6,
                                              .triangles = (const uint32_t[]){0, 1, 2, 3, 4, 5},
                                              .triangle_count = 2,
                                              .self_collision = true}),
                     1, 0);
    body.continuous = true;
    ck_assert_ok(cz_test_add(world, body, &error));
    ck_assert_uint_eq(step(), 0);
    for (int i = 3; i < 6; i++) {
        vertices[3 * i + 2] -= 10;
    }
    deform(1, vertices, 6);
    ck_assert(step() == 1 && cz_report_a(report)[0] == 1 && cz_report_b(report)[0] == 1);
    ck_assert_double_eq_tol(time_of(0), 0.1 * DT, 1e-10);
    ck_assert(cz_report_features(report)[0] == 0 && cz_report_features(report)[1] == 1);
    expect_end();
}
END_TEST

START_TEST(the_autonomous_clock_refuses_it)
{
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.name = "free";
    def.clock = CZ_CLOCK_AUTONOMOUS;
    def.continuous = true;
    cz_world *other = NULL;
    ck_assert_refused(cz_world_create(service, &def, &other, &error), CZ_ERROR_UNSUPPORTED, "autonomous");
    def.continuous = false;
    ck_assert_ok(cz_world_create(service, &def, &other, &error));
    cz_body_def body = cz_test_body(cz_test_add_shape(other, CZ_SHAPE_SPHERE), 1, 0);
    body.continuous = true;
    ck_assert_refused(cz_test_add(other, body, &error), CZ_ERROR_UNSUPPORTED, "body 1 cannot be continuous");
    cz_world_close(other);
}
END_TEST

START_TEST(sweeps_come_out_the_same_with_a_service)
{
    enum {
        COUNT = 200
    };
    static cz_sweep_def defs[COUNT];
    static cz_impact impacts[2][COUNT];
    cz_random random = {1};
    for (int i = 0; i < COUNT; i++) {
        cz_sweep_def_init(&defs[i], sizeof *defs);
        defs[i].kind = i % 2 ? CZ_SWEEP_EDGE_EDGE : CZ_SWEEP_VERTEX_TRIANGLE;
        defs[i].thickness = i % 3 ? 0 : .1;
        for (int at = 0; at < 12; at++) {
            defs[i].start[at / 3][at % 3] = cz_random_below(&random, 3);
            defs[i].end[at / 3][at % 3] = cz_random_below(&random, 3);
        }
    }
    ck_assert_ok(cz_sweep(defs, COUNT, sizeof *defs, impacts[0], sizeof(cz_impact), &error));
    ck_assert_ok(cz_service_sweep(service, defs, COUNT, sizeof *defs, impacts[1], sizeof(cz_impact), &error));
    int hits = 0;
    for (int i = 0; i < COUNT; i++) {
        ck_assert(impacts[0][i].hit == impacts[1][i].hit && impacts[1][i].converged);
        ck_assert_mem_eq(&impacts[0][i].time, &impacts[1][i].time,
                         sizeof(cz_impact) - offsetof(cz_impact, time));
        hits += impacts[0][i].hit;
    }
    ck_assert(hits > 20 && hits < COUNT - 20);
    defs[7].end[3][1] = NAN;
    ck_assert_refused(
        cz_service_sweep(service, defs, COUNT, sizeof *defs, impacts[1], sizeof(cz_impact), &error),
        CZ_ERROR_INVALID, "the end");
    ck_assert_int_eq(error.index, 7);
}
END_TEST

START_TEST(the_library_finds_a_time_of_impact)
{
    cz_shape_def defs[2] = {cz_test_shape(CZ_SHAPE_PLANE), {sizeof *defs, CZ_SHAPE_BOX, .size = {2, 0, 0}}};
    cz_shape *shapes[2];
    cz_path_def paths[2];
    for (int i = 0; i < 2; i++) {
        ck_assert_ok(cz_shape_create(&defs[i], &shapes[i], &error));
        cz_path_def_init(&paths[i], sizeof *paths);
    }
    paths[1].start.position[2] = paths[1].end.position[2] = .5;
    cz_impact impact;
    ck_assert_ok(
        cz_shape_impact(shapes[0], &paths[0], shapes[1], &paths[1], 0, &impact, sizeof impact, &error));
    ck_assert(!impact.hit && impact.converged);
    paths[1].turn[1] = 2 * M_PI;
    ck_assert_ok(
        cz_shape_impact(shapes[0], &paths[0], shapes[1], &paths[1], 0, &impact, sizeof impact, &error));
    ck_assert(impact.hit && impact.normal[2] == 1 && impact.features[1] == CZ_NO_FEATURE);
    ck_assert_double_eq_tol(impact.time, 1.0 / 12, 1e-9);
    cz_pose then;
    ck_assert_ok(cz_path_pose(&paths[1], impact.time, &then, &error));
    ck_assert_double_eq_tol(then.orientation[1], sin(M_PI / 12), 1e-8);
    ck_assert_refused(
        cz_shape_impact(shapes[0], &paths[0], shapes[0], &paths[1], 0, &impact, sizeof impact, &error),
        CZ_ERROR_UNSUPPORTED, "two planes");
    cz_shape_free(shapes[0]);
    cz_shape_free(shapes[1]);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("continuous");
    TCase *alone = cz_test_case(suite, "own worlds");
    tcase_add_loop_test(alone, bullets_are_never_missed_on_any_workers_or_through_a_loss, 0, 4);
    tcase_add_test(alone, the_library_finds_a_time_of_impact);
    TCase *tests = cz_test_case(suite, "one world");
    tcase_add_checked_fixture(tests, open_world, close_world);
    tcase_add_test(tests, a_move_is_motion_and_a_change_is_not);
    tcase_add_test(tests, it_can_be_switched_on_and_off);
    tcase_add_test(tests, a_contact_that_lasts_has_its_time_and_the_ticks_geometry);
    tcase_add_test(tests, a_near_miss_is_reported_within_the_margin);
    tcase_add_test(tests, a_blade_that_turns_right_round_strikes_on_every_tick);
    tcase_add_test(tests, a_mesh_that_goes_through_itself_is_reported);
    tcase_add_test(tests, the_autonomous_clock_refuses_it);
    tcase_add_test(tests, sweeps_come_out_the_same_with_a_service);
    return suite;
}
