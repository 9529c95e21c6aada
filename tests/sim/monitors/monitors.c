/* Clearance monitors in worlds. */
#include <collizone/monitor.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "proto/monitors.h"
#include "server/coordinator/lasting.h"
#include "server/worker/share.h"
#include "tests/sim/cluster.h"
#include "tests/support/proximity/oracle.h"
#include "tests/support/proximity/specimens.h"
#include "tests/support/test.h"

#define DISTANCE 0.35
#define EPSILON 4e-9

enum {
    RINGS = 4,
    TICKS = 24
};

/* Rings about z, two over two, each with its id less one for an index. */
typedef struct scene {
    cz_sim *sim;
    cz_service *service;
    cz_world *world;
    cz_shape_def ring;
    cz_id shapes[3]; /* the ring as a mesh and as a cloud, and a tube of patches */
} scene;

static cz_error error;
static const cz_id rings[RINGS] = {1, 2, 3, 4};

static cz_pose pose_of(size_t ring, uint64_t tick)
{
    double turn = 0.3 * (double)ring + 0.02 * (double)(tick * ring);
    return (cz_pose){
        {(double)(ring % 2) * 2.9 + 0.002 * (double)(tick * ring), 0.1 * (double)ring, ring < 2 ? 0 : 0.95},
        {0, 0, sin(turn / 2), cos(turn / 2)}};
}

static scene open_scene(uint64_t seed, uint32_t workers, cz_clock clock)
{
    scene made = {.sim = cz_sim_create(seed, workers), .ring = cz_specimen_ring(27)};
    made.service = cz_sim_connect(made.sim);
    cz_world_def settings;
    cz_world_def_init(&settings, sizeof settings);
    settings.name = "rings";
    settings.clock = clock;
    settings.zone_size = 1;
    ck_assert_ok(cz_world_create(made.service, &settings, &made.world, &error));
    double points[3 * 72];
    double weights[72];
    cz_shape_def shapes[3] = {made.ring, made.ring, made.ring};
    shapes[1].type = CZ_SHAPE_CLOUD;
    shapes[2] = (cz_shape_def){.struct_size = sizeof *shapes,
                               .type = CZ_SHAPE_PATCHES,
                               .vertices = points,
                               .degrees = {1, 2},
                               .weights = weights};
    shapes[2].vertex_count = cz_specimen_tube(0.5, points, weights);
    ck_assert_ok(cz_shapes_add(made.world, shapes, 3, sizeof *shapes, made.shapes, &error));
    cz_body_def bodies[RINGS];
    for (size_t i = 0; i < RINGS; i++) {
        cz_body_def_init(&bodies[i], sizeof *bodies);
        bodies[i].id = rings[i];
        bodies[i].shape = made.shapes[0];
        bodies[i].motion = i ? CZ_MOTION_KINEMATIC : CZ_MOTION_STATIC;
        bodies[i].pose = pose_of(i, 0);
    }
    ck_assert_ok(cz_bodies_add(made.world, bodies, RINGS, sizeof *bodies, NULL, &error));
    return made;
}

static void close_scene(scene *own)
{
    cz_world_close(own->world);
    cz_service_close(own->service);
    cz_sim_free(own->sim);
    cz_specimen_free(&own->ring);
}

static cz_monitor_def monitor_of(cz_monitor_mode mode)
{
    cz_monitor_def def;
    cz_monitor_def_init(&def, sizeof def);
    def.bodies = rings;
    def.body_count = RINGS;
    def.distance = DISTANCE;
    def.mode = mode;
    return def;
}

static cz_id watch(const scene *own, cz_monitor_def def)
{
    cz_id id = 0;
    ck_assert_ok(cz_monitor_add(own->world, &def, &id, &error));
    return id;
}

static void move_rings(const scene *own, uint64_t tick)
{
    double positions[RINGS - 1][3];
    double orientations[RINGS - 1][4];
    for (size_t i = 1; i < RINGS; i++) {
        cz_pose pose = pose_of(i, tick);
        memcpy(positions[i - 1], pose.position, sizeof pose.position);
        memcpy(orientations[i - 1], pose.orientation, sizeof pose.orientation);
    }
    cz_move_def moves;
    cz_move_def_init(&moves, sizeof moves);
    moves.count = RINGS - 1;
    moves.ids = rings + 1;
    moves.positions = positions[0];
    moves.orientations = orientations[0];
    ck_assert_ok(cz_bodies_move(own->world, &moves, &error));
}

static cz_report *step(const scene *own)
{
    cz_report *report = NULL;
    ck_assert_ok(cz_sim_step(own->sim, own->world, &report, &error));
    return report;
}

static void reshape(const scene *own, cz_id body, cz_id shape)
{
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    def.id = body;
    def.shape = shape;
    ck_assert_ok(cz_bodies_change(own->world, &def, 1, sizeof def, CZ_CHANGE_SHAPE, &error));
}

/* Each pair's least gap is the oracle's, at the tick that the list names. Returns how many pairs are near. */
static int check_least_gaps(const scene *own, const cz_gaps *gaps)
{
    int near = 0;
    for (size_t a = 0; a < RINGS; a++) {
        for (size_t b = a + 1; b < RINGS; b++) {
            size_t row = 0;
            while (row < cz_gaps_count(gaps) &&
                   (cz_gaps_a(gaps)[row] != rings[a] || cz_gaps_b(gaps)[row] != rings[b])) {
                row++;
            }
            double truth = cz_oracle_distance((cz_posed){&own->ring, pose_of(a, cz_gaps_tick(gaps))},
                                              (cz_posed){&own->ring, pose_of(b, cz_gaps_tick(gaps))});
            ck_assert_int_eq(row < cz_gaps_count(gaps), truth <= DISTANCE);
            ck_assert(truth > DISTANCE || fabs(cz_gaps_distances(gaps)[row] - truth) <= EPSILON);
            near += truth <= DISTANCE;
        }
    }
    return near;
}

typedef struct deal {
    cz_node owners[RINGS][RINGS];
    bool is_shared;
} deal;

static void note_owners(void *context, cz_node from, cz_node to, cz_message *note)
{
    (void)to;
    deal *seen = context;
    const cz_pb_findings *findings = note->note->body_case == CZ_NOTE(FINDINGS) ? note->note->findings : NULL;
    for (size_t row = 0; findings && findings->n_gaps && row < findings->gaps[0]->n_a; row++) {
        cz_node *owner = &seen->owners[findings->gaps[0]->a[row] - 1][findings->gaps[0]->b[row] - 1];
        seen->is_shared |= *owner && *owner != from;
        *owner = from;
    }
}

static size_t pairs_on(const scene *own, cz_node worker)
{
    cz_sim_hash_state(own->sim, 1);
    const cz_share *share = cz_worker_share(own->sim->nodes[worker].worker, 1);
    return share ? cz_lookout_pair_count(share->monitors.posts.items[0].lookout) : 0;
}

START_TEST(pairs_are_shared_out_and_shared_out_again)
{
    scene own = open_scene(1, 2, CZ_CLOCK_LOCKSTEP);
    /* The bodies of a pair are not always in order of id. */
    cz_monitor_def def = monitor_of((cz_monitor_mode)_i);
    def.bodies = (const cz_id[]){3, 1, 4, 2};
    watch(&own, def);
    deal seen = {0};
    own.sim->hooks = (cz_sim_hooks){.context = &seen, .arriving = note_owners};
    for (uint64_t tick = 0; tick < 12; tick++) {
        if (tick == 4) {
            ck_assert(!seen.is_shared && pairs_on(&own, 1) == 3 && pairs_on(&own, 2) == 3);
            cz_sim_add_worker(own.sim);
        } else if (tick == 8) {
            ck_assert(pairs_on(&own, 1) == 2 && pairs_on(&own, 2) == 2 && pairs_on(&own, 3) == 2);
            cz_sim_lose_worker(own.sim, 1);
        }
        move_rings(&own, tick);
        cz_report *report = step(&own);
        const cz_gaps *gaps = cz_report_gaps(report, 0);
        ck_assert(cz_report_monitor_count(report) == 1 && cz_gaps_tick(gaps) == tick);
        ck_assert(cz_gaps_complete(gaps) == (_i == CZ_MONITOR_EXACT));
        ck_assert_int_ge(check_least_gaps(&own, gaps), 4);
        cz_report_free(report);
    }
    ck_assert(pairs_on(&own, 2) == 3 && pairs_on(&own, 3) == 3);
    close_scene(&own);
}
END_TEST

static uint64_t hash_gaps(const cz_report *report)
{
    uint64_t hash = cz_sim_hash_report(report);
    for (size_t i = 0; i < cz_report_monitor_count(report); i++) {
        const ProtobufCMessage *list = (const ProtobufCMessage *)cz_report_gaps(report, i);
        uint8_t *bytes = malloc(protobuf_c_message_get_packed_size(list));
        hash = XXH3_64bits_withSeed(bytes, protobuf_c_message_pack(list, bytes), hash);
        free(bytes);
    }
    return hash;
}

static void bend_ring(const scene *own, cz_id body, uint64_t tick)
{
    size_t count = own->ring.vertex_count;
    double *vertices = malloc(count * sizeof(double[3]));
    for (size_t i = 0; i < 3 * count; i++) {
        vertices[i] =
            own->ring.vertices[i] + (i % 3 == 2) * 0.004 * (double)tick * own->ring.vertices[i - i % 3];
    }
    cz_deform_def def = {sizeof def, 1, &body, &count, vertices};
    ck_assert_ok(cz_bodies_deform(own->world, &def, &error));
    free(vertices);
}

/* Monitors of every mode come and go, while bodies move, bend, change their shapes and are removed. */
static void play_tick(const scene *own, uint64_t tick)
{
    for (int mode = CZ_MONITOR_EXACT; tick == 0 && mode <= CZ_MONITOR_SEARCH; mode++) {
        cz_monitor_def def = monitor_of((cz_monitor_mode)mode);
        def.population = 6; /* so few that every draw shows */
        def.generations = 1;
        def.max_gaps = mode == CZ_MONITOR_EXACT ? 5 : def.max_gaps;
        watch(own, def);
    }
    if (tick < 20) {
        move_rings(own, tick);
    }
    if (tick % 3 == 1 && tick < 14) {
        bend_ring(own, 3, tick);
    }
    if (tick == 6 || tick == 12) {
        reshape(own, tick == 6 ? 4 : 2, own->shapes[tick / 6]);
    } else if (tick == 9) {
        cz_monitor_def def = monitor_of(CZ_MONITOR_SEARCH);
        def.name = "one against two";
        def.body_count = 1;
        def.against = rings + 1;
        def.against_count = 2;
        def.generations = 1;
        watch(own, def);
    } else if (tick == 15) {
        ck_assert_ok(cz_monitor_remove(own->world, 2, &error));
    } else if (tick == 20) {
        ck_assert_ok(cz_bodies_remove(own->world, rings + 3, 1, &error));
    }
}

static void move_to_another_service(scene *own)
{
    cz_bytes *bytes = NULL;
    ck_assert_ok(cz_world_export(own->world, &bytes, &error));
    cz_world_close(own->world);
    cz_service_close(own->service);
    cz_sim_free(own->sim);
    own->sim = cz_sim_create(7, 3);
    own->service = cz_sim_connect(own->sim);
    cz_import_def def;
    cz_import_def_init(&def, sizeof def);
    def.bytes = cz_bytes_data(bytes);
    def.size = cz_bytes_size(bytes);
    def.claim = true;
    ck_assert_ok(cz_world_import(own->service, &def, &own->world, &error));
    cz_bytes_free(bytes);
}

typedef struct assassin {
    cz_sim *sim;
    cz_node victim;
    int notes_left;
} assassin;

static void strike(void *context, cz_node from, cz_node to, cz_message *note)
{
    (void)from;
    (void)note;
    assassin *own = context;
    if (to == own->victim && own->notes_left-- == 0) {
        cz_sim_kill_worker(own->sim, own->victim);
    }
}

static uint64_t undisturbed[TICKS];

static void play_undisturbed(void)
{
    scene own = open_scene(0, 1, CZ_CLOCK_LOCKSTEP);
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        play_tick(&own, tick);
        cz_report *report = step(&own);
        size_t count = cz_report_monitor_count(report);
        ck_assert_uint_eq(count, tick > 20 ? 1 : 3 + (tick >= 9 && tick < 15));
        ck_assert_uint_gt(cz_gaps_count(cz_report_gaps(report, count - 1)), 0);
        undisturbed[tick] = hash_gaps(report);
        cz_report_free(report);
    }
    close_scene(&own);
}

START_TEST(the_bytes_are_the_same_on_any_workers_and_through_their_loss)
{
    cz_random random = {(uint64_t)_i};
    uint32_t workers = 2 + (uint32_t)_i % 6;
    scene own = open_scene((uint64_t)_i, workers, CZ_CLOCK_LOCKSTEP);
    own.sim->erratic = _i % 2;
    cz_coordinator_set_checkpoint_ticks(own.sim->coordinator, 1 + cz_random_below(&random, 7));
    uint64_t loss_tick = 1 + cz_random_below(&random, 12);
    uint64_t export_tick = _i % 4 == 3 ? 20 : 13 + cz_random_below(&random, 7);
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        play_tick(&own, tick);
        if (tick == export_tick) {
            move_to_another_service(&own);
        }
        assassin killer = {own.sim, 1 + cz_random_below(&random, workers), (int)cz_random_below(&random, 3)};
        own.sim->hooks = (cz_sim_hooks){.context = &killer, .arriving = tick == loss_tick ? strike : NULL};
        cz_report *report = NULL;
        cz_status status = cz_sim_step(own.sim, own.world, &report, &error);
        own.sim->hooks.arriving = NULL;
        if (tick == loss_tick) {
            cz_sim_lose_worker(own.sim, killer.victim);
            status = status == CZ_OK ? status : cz_sim_finish_step(own.sim, own.world, &report, &error);
        }
        ck_assert_ok(status);
        ck_assert_msg(hash_gaps(report) == undisturbed[tick], "tick %d differs", (int)tick);
        cz_report_free(report);
    }
    close_scene(&own);
}
END_TEST

static cz_report *read_monitor(cz_world *world, cz_id id, bool with_population)
{
    cz_report *report = NULL;
    ck_assert_ok(cz_monitor_read(world, id, with_population, &report, &error));
    return report;
}

START_TEST(a_free_search_is_read_while_its_workers_are_stalled)
{
    scene own = open_scene((uint64_t)_i, 1 + (uint32_t)_i, CZ_CLOCK_LOCKSTEP);
    cz_monitor_def def = monitor_of((cz_monitor_mode)(CZ_MONITOR_SEARCH - _i));
    def.free_running = true;
    cz_id id = watch(&own, def);
    cz_report *report = read_monitor(own.world, id, false);
    ck_assert(cz_gaps_tick(cz_report_gaps(report, 0)) == CZ_NEXT_TICK &&
              !cz_gaps_complete(cz_report_gaps(report, 0)));
    cz_report_free(report);
    for (uint64_t tick = 0; tick < 4; tick++) {
        if (tick == 2 && _i) {
            cz_sim_lose_worker(own.sim, 1);
        }
        move_rings(&own, tick);
        cz_report_free(step(&own));
        /* This returns only because a search of bodies at rest comes to an end. */
        cz_sim_hash_state(own.sim, 1);
    }
    for (cz_node worker = 1; worker <= own.sim->worker_count; worker++) {
        own.sim->nodes[worker].stalled_until = own.sim->now + 1e6;
    }
    double before = own.sim->now;
    report = read_monitor(own.world, id, true);
    const cz_gaps *gaps = cz_report_gaps(report, 0);
    ck_assert(own.sim->now < before + 1e5 && cz_gaps_tick(gaps) == 3);
    ck_assert((cz_gaps_population_count(gaps) > 0) == (def.mode != CZ_MONITOR_EXACT));
    ck_assert_int_ge(check_least_gaps(&own, gaps), 4);
    cz_report_free(report);
    close_scene(&own);
}
END_TEST

static void make_late(void *context, cz_node from, cz_node to, cz_message *note)
{
    (void)to;
    if (from == *(cz_node *)context && note->note->body_case == CZ_NOTE(GAPS)) {
        note->note->gaps->tick = 0;
    }
}

START_TEST(a_list_from_two_ticks_is_not_complete)
{
    scene own = open_scene(1, 2, CZ_CLOCK_LOCKSTEP);
    cz_monitor_def def = monitor_of(CZ_MONITOR_EXACT);
    def.free_running = true;
    cz_id id = watch(&own, def);
    cz_node late = (cz_node)_i;
    own.sim->hooks = (cz_sim_hooks){.context = &late, .arriving = late ? make_late : NULL};
    for (uint64_t tick = 0; tick < 2; tick++) {
        move_rings(&own, tick);
        cz_report_free(step(&own));
        cz_sim_hash_state(own.sim, 1);
    }
    cz_report *report = read_monitor(own.world, id, false);
    ck_assert_uint_eq(cz_gaps_tick(cz_report_gaps(report, 0)), late ? 0 : 1);
    ck_assert(cz_gaps_complete(cz_report_gaps(report, 0)) == !late);
    cz_report_free(report);
    close_scene(&own);
}
END_TEST

START_TEST(bad_monitors_are_refused_by_name)
{
    scene own = open_scene(1, 1, _i ? CZ_CLOCK_AUTONOMOUS : CZ_CLOCK_LOCKSTEP);
    cz_monitor_def def = monitor_of(CZ_MONITOR_HYBRID);
    if (_i) {
        ck_assert_refused(cz_monitor_add(own.world, &def, NULL, &error), CZ_ERROR_UNSUPPORTED,
                          "lockstep or the realtime");
        close_scene(&own);
        return;
    }
#define REFUSED(field, value, status, words)                                                                 \
    def = monitor_of(CZ_MONITOR_HYBRID);                                                                     \
    def.field = (value);                                                                                     \
    ck_assert_refused(cz_monitor_add(own.world, &def, NULL, &error), status, words)
    const cz_id twice[RINGS] = {1, 2, 3, 2};
    const cz_id unknown[RINGS] = {1, 2, 3, 9};
    REFUSED(body_count, 1, CZ_ERROR_INVALID, "has 1 body; expected two or more");
    REFUSED(bodies, twice, CZ_ERROR_INVALID, "body 2 twice");
    REFUSED(bodies, unknown, CZ_ERROR_NOT_FOUND, "no body 9");
    REFUSED(distance, 0, CZ_ERROR_INVALID, "distance");
    REFUSED(distance, NAN, CZ_ERROR_INVALID, "distance");
    REFUSED(mode, (cz_monitor_mode)7, CZ_ERROR_INVALID, "unknown mode 7");
    REFUSED(max_gaps, CZ_MAX_GAPS + 1, CZ_ERROR_LIMIT, "max_gaps");
    REFUSED(population, 1, CZ_ERROR_INVALID, "population");
    REFUSED(generations, 1 << 20, CZ_ERROR_LIMIT, "generations");
    /* Seven bodies make 21 pairs. */
    def.bodies = (const cz_id[]){1, 2, 3, 4, 5, 6, 7};
    def.body_count = 7;
    def.population = CZ_MAX_POPULATION;
    ck_assert_refused(cz_monitor_add(own.world, &def, NULL, &error), CZ_ERROR_LIMIT, "from 2 to 49932");
    def.bodies = (const cz_id[]){1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    def.body_count = 12;
    def.max_gaps = CZ_MAX_GAPS;
    ck_assert_refused(cz_monitor_add(own.world, &def, NULL, &error), CZ_ERROR_LIMIT, "from 1 to 3971");

    cz_shape_def shape = own.ring;
    shape.triangle_count = 0;
    cz_id ball = 0;
    ck_assert_refused(cz_shapes_add(own.world, &shape, 1, sizeof shape, &ball, &error), CZ_ERROR_INVALID,
                      "a mesh needs \"triangles\"");
    shape.type = CZ_SHAPE_SPHERE;
    ck_assert_ok(cz_shapes_add(own.world, &shape, 1, sizeof shape, &ball, &error));
    reshape(&own, 4, ball);
    REFUSED(seed, 0, CZ_ERROR_UNSUPPORTED, "body 4 is not a mesh");
    def.body_count = 3;
    ck_assert_uint_eq(watch(&own, def), 1);
    cz_body_def change = {.struct_size = sizeof change, .id = 2, .shape = ball};
    ck_assert_refused(cz_bodies_change(own.world, &change, 1, sizeof change, CZ_CHANGE_SHAPE, &error),
                      CZ_ERROR_CONFLICT, "body 2 is watched by monitor 1");
    ck_assert_refused(cz_monitor_remove(own.world, 5, &error), CZ_ERROR_NOT_FOUND, "no monitor 5");
    cz_report *report = step(&own);
    ck_assert_uint_gt(cz_gaps_count(cz_report_gaps(report, 0)), 0);
    cz_report_free(report);
    close_scene(&own);
}
END_TEST

START_TEST(losing_a_body_ends_its_monitors_and_no_other)
{
    scene own = open_scene(3, 2, CZ_CLOCK_LOCKSTEP);
    cz_monitor_def def = monitor_of(CZ_MONITOR_SEARCH);
    def.free_running = _i;
    cz_id whole = watch(&own, def);
    def.free_running = false;
    def.body_count = 3;
    cz_id part = watch(&own, def);
    cz_report_free(step(&own));
    ck_assert_ok(cz_bodies_remove(own.world, rings + 3, 1, &error));
    cz_report *report = NULL;
    ck_assert_refused(cz_monitor_read(own.world, whole, false, &report, &error), CZ_ERROR_CONFLICT,
                      "monitor 1 has ended, since its body 4 was removed");
    for (size_t count = 2; count > 0; count--) {
        report = step(&own);
        ck_assert_uint_eq(cz_report_monitor_count(report), count);
        ck_assert_uint_eq(cz_gaps_lost_body(cz_report_gaps(report, 0)), count == 2 ? 4 : 0);
        const cz_gaps *other = cz_report_gaps(report, count - 1);
        ck_assert(cz_gaps_monitor(other) == part && cz_gaps_count(other) > 0);
        cz_report_free(report);
    }
    ck_assert_ok(cz_monitor_remove(own.world, whole, &error));
    close_scene(&own);
}
END_TEST

START_TEST(a_monitor_goes_with_its_client_unless_that_keeps)
{
    scene own = open_scene(3, 2, CZ_CLOCK_LOCKSTEP);
    cz_service *service = cz_sim_connect(own.sim);
    cz_join_def join;
    cz_join_def_init(&join, sizeof join);
    join.name = "rings";
    join.driver = false;
    join.keep = _i;
    cz_world *guest = NULL;
    ck_assert_ok(cz_world_join(service, &join, &guest, &error));
    cz_monitor_def def = monitor_of(CZ_MONITOR_SEARCH);
    ck_assert_ok(cz_monitor_add(guest, &def, NULL, &error));
    cz_report_free(step(&own));
    ck_assert_refused(cz_monitor_remove(own.world, 1, &error), CZ_ERROR_DENIED, "another client, number 2");
    cz_report *report = read_monitor(own.world, 0, false);
    ck_assert_int_ge(check_least_gaps(&own, cz_report_gaps(report, 0)), 4);
    cz_report_free(report);
    cz_world_close(guest);
    cz_service_close(service);
    report = step(&own);
    ck_assert_uint_eq(cz_report_monitor_count(report), (size_t)_i);
    cz_report_free(report);
    ck_assert_int_eq(cz_monitor_remove(own.world, 1, &error), _i ? CZ_OK : CZ_ERROR_NOT_FOUND);
    close_scene(&own);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("monitors");
    TCase *tests = cz_test_case(suite, "worlds");
    tcase_add_loop_test(tests, pairs_are_shared_out_and_shared_out_again, CZ_MONITOR_EXACT,
                        CZ_MONITOR_SEARCH + 1);
    tcase_add_loop_test(tests, a_free_search_is_read_while_its_workers_are_stalled, 0, 3);
    tcase_add_loop_test(tests, a_list_from_two_ticks_is_not_complete, 0, 3);
    tcase_add_loop_test(tests, bad_monitors_are_refused_by_name, 0, 2);
    tcase_add_loop_test(tests, losing_a_body_ends_its_monitors_and_no_other, 0, 2);
    tcase_add_loop_test(tests, a_monitor_goes_with_its_client_unless_that_keeps, 0, 2);
    TCase *one_answer = cz_test_case(suite, "one answer");
    tcase_add_unchecked_fixture(one_answer, play_undisturbed, NULL);
    tcase_add_loop_test(one_answer, the_bytes_are_the_same_on_any_workers_and_through_their_loss, 0,
                        cz_test_seeds(8));
    return suite;
}
