/* Seeded worlds of cables, cloth and rigid bodies give the same bytes however they are run. COLLIZONE_SEEDS
 * sets how many. */
#include "server/base/simd.h"
#include "tests/sim/deformed/ordeal.h"
#include "tests/sim/thin/loom.h"

enum {
    TICKS = 56,
    THIN = 6, /* with the ids from 1 */
    RIGID = 10,
    LINKS = 8,
    CELLS = 3,
    DEFAULT_SEEDS = 4
};

typedef struct story {
    cz_lab lab;
    cz_random random;
    uint64_t seed;
    bool dynamic[THIN + RIGID + 1];
    cz_vec3 handle; /* where the last rigid body is, which is moved by poses */
} story;

typedef struct outcome {
    cz_tick_digest digests[TICKS];
    size_t pushes, gathered;
} outcome;

static cz_vec3 draw(story *tale, double spread)
{
    return (cz_vec3){cz_random_between(&tale->random, -spread, spread),
                     cz_random_between(&tale->random, -spread, spread),
                     cz_random_between(&tale->random, -spread, spread) / 3};
}

/* Each starts at a height of its own, and they fall on each other. */
static void add_thin(story *tale, cz_id id)
{
    cz_fabric_def fabric = cz_loom_fabric(0.5);
    fabric.detector = tale->seed % 4 == 3 ? CZ_DETECTOR_TRACKED : CZ_DETECTOR_EXACT;
    fabric.response = id % 2 ? CZ_RESPONSE_PROGRAMME : CZ_RESPONSE_SPRINGS;
    fabric.max_strain = id == 1 ? 0.1 : 0;
    cz_vec3 place = draw(tale, 0.9);
    place.z = 0.1 + 0.05 * (double)id;
    cz_vec3 way = draw(tale, 0.5);
    way = (cz_vec3){way.x + copysign(0.2, way.x), way.y, 0};
    cz_body_def def =
        id % 2 ? cz_loom_cable(&tale->lab, cz_sub(place, way), cz_add(place, way), LINKS + 1, fabric)
               : cz_loom_cloth(&tale->lab, CELLS, 0.6, place, fabric);
    def.id = id;
    cz_vec3_store(def.velocity, draw(tale, 2));
    tale->dynamic[id] = true;
    cz_lab_add(&tale->lab, def);
}

static void add_rigid(story *tale, cz_id id)
{
    cz_vec3 place = draw(tale, 1);
    place.z = id % 2 ? 0.06 : 0.6;
    cz_body_def def = cz_lab_def(&tale->lab, id % 3 ? CZ_SHAPE_SPHERE : CZ_SHAPE_CONVEX,
                                 (cz_vec3){id % 3 ? 0.06 : 0.2, 0.15, 0.1}, place);
    def.id = id;
    def.motion = id + 4 > THIN + RIGID ? CZ_MOTION_KINEMATIC : CZ_MOTION_DYNAMIC;
    def.mass = id + 3 > THIN + RIGID ? 0 : 1;
    def.layers = id + 1 == THIN + RIGID ? 2 : def.layers;
    def.mask = id == THIN + RIGID ? 0 : def.mask;
    cz_vec3_store(def.velocity, draw(tale, id == THIN + RIGID ? 0 : 1));
    tale->dynamic[id] = def.motion == CZ_MOTION_DYNAMIC;
    tale->handle = id == THIN + RIGID ? place : tale->handle;
    cz_lab_add(&tale->lab, def);
}

static void begin(story *tale, uint64_t seed, const cz_ordeal *how)
{
    cz_world_def settings = cz_lab_settings();
    settings.zone_size = how->zone_size;
    settings.continuous = seed % 4 == 2;
    *tale = (story){.lab = cz_lab_open(settings, how->workers), .random = {seed}, .seed = seed};
    tale->lab.sim->erratic = how->erratic;
    for (cz_id id = 1; id <= THIN + RIGID; id++) {
        (id <= THIN ? add_thin : add_rigid)(tale, id);
    }
    cz_lab_add(&tale->lab, cz_lab_floor(&tale->lab));
    cz_loom_pin(&tale->lab, 3, 0, THIN + RIGID, NULL);
}

static void edit(story *tale)
{
    cz_error error;
    cz_lab *lab = &tale->lab;
    cz_id id = 1 + cz_random_below(&tale->random, THIN);
    cz_id other = 1 + cz_random_below(&tale->random, THIN + RIGID);
    uint32_t vertex = cz_random_below(&tale->random, 2) * LINKS;
    cz_vec3 way = draw(tale, 1);
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    cz_push_def push = cz_lab_push_of(&id);
    tale->handle = cz_add_scaled(tale->handle, way, 0.005);
    cz_lab_move(lab, THIN + RIGID, &tale->handle, NULL);
    switch (cz_random_below(&tale->random, 24)) {
    case 0:
        ck_assert_ok(cz_bodies_remove(lab->world, &other, 1, &error));
        (other <= THIN ? add_thin : add_rigid)(tale, other);
        break;
    case 1:
    case 2:
        cz_loom_pin(lab, id, vertex, other > THIN ? other : 0, NULL);
        break;
    case 3:
        cz_loom_unpin(lab, id, vertex);
        break;
    case 4:
        ck_assert_ok(other > THIN || other == id ? CZ_OK
                                                 : cz_loom_try_to_sew(lab, id, vertex, other, 0, &error));
        break;
    case 5:
        tale->dynamic[id] = !tale->dynamic[id];
        def.motion = tale->dynamic[id] ? CZ_MOTION_DYNAMIC : CZ_MOTION_KINEMATIC;
        cz_lab_change(lab, id, def, CZ_CHANGE_MOTION);
        break;
    case 6:
        push.forces = push.impulses = (const double *)&way;
        ck_assert_ok(tale->dynamic[id] ? cz_bodies_push(lab->world, &push, &error) : CZ_OK);
        break;
    case 7:
        ck_assert_ok(other == id ? CZ_OK : cz_pairs_ignore(lab->world, (cz_id[]){id, other}, 1, &error));
        break;
    default:
        break;
    }
}

static outcome run(uint64_t seed, cz_ordeal how)
{
    outcome result = {0};
    cz_simd_choose(!how.portable);
    story tale;
    begin(&tale, seed, &how);
    cz_lab *lab = &tale.lab;
    for (int tick = 0; tick < TICKS; tick++) {
        edit(&tale);
        result.digests[tick] = cz_ordeal_run_tick(lab, &how, tick);
        for (size_t row = 0; row < cz_report_count(lab->report); row++) {
            result.pushes += cz_report_a(lab->report)[row] <= THIN &&
                             cz_report_b(lab->report)[row] <= THIN + RIGID &&
                             cz_report_forces(lab->report)[3 * row + 2] != 0;
        }
    }
    result.gathered = lab->sim->counts.gathered;
    cz_lab_close(lab);
    return result;
}

START_TEST(thin_bodies_give_one_answer)
{
    static const cz_ordeal settings[] = {{.workers = 2, .zone_size = 1.5, .portable = true},
                                         {.workers = 4, .zone_size = 0.4, .killing = true},
                                         {.workers = 9, .zone_size = 0.5, .erratic = true},
                                         {.workers = 3, .zone_size = 0.1, .export_ticks = 7}};
    outcome expected = run((uint64_t)_i, (cz_ordeal){.workers = 1});
    ck_assert_uint_gt(expected.pushes, 0);
    size_t gathered = 0;
    for (size_t i = 0; i < CZ_COUNT_OF(settings); i++) {
        outcome got = run((uint64_t)_i, settings[i]);
        gathered += got.gathered;
        cz_ordeal_assert_same(&settings[i], got.digests, expected.digests, TICKS);
    }
    ck_assert_uint_gt(gathered, 4);
}
END_TEST

/* Each has a ball over it, which it takes in once they meet. */
static cz_lab open_hammocks(uint32_t workers, cz_id *cloths, cz_id *balls)
{
    cz_world_def settings = cz_lab_settings();
    settings.zone_size = 0.5;
    cz_lab lab = cz_lab_open(settings, workers);
    for (int i = 0; i < 4; i++) {
        cloths[i] = cz_loom_add_hammock(&lab, CELLS, 0.6, (cz_vec3){4 * i, 0, -0.1}, cz_loom_fabric(20));
        cz_body_def ball = cz_lab_ball(&lab, 0.08, (cz_vec3){4 * i, 0.01, 0.8});
        ball.mass = 0.3;
        balls[i] = cz_lab_add(&lab, ball);
    }
    return lab;
}

START_TEST(a_solve_comes_to_one_worker_and_separate_ones_spread)
{
    cz_error error;
    cz_id ids[8];
    cz_lab lab = open_hammocks(4, ids, ids + 4);
    uint64_t holders[8];
    cz_lab_run(&lab, 100);
    ck_assert_ok(cz_world_find_holders(lab.world, ids, 8, holders, &error));
    ck_assert_mem_eq(holders, holders + 4, sizeof holders / 2);
    ck_assert_int_ge(
        __builtin_popcount(1U << holders[0] | 1U << holders[1] | 1U << holders[2] | 1U << holders[3]), 3);
    ck_assert_uint_ne(holders[3], holders[0]);
    cz_loom_pin(&lab, ids[0], 1, ids[7], NULL);
    cz_lab_run(&lab, 3);
    ck_assert_ok(cz_world_find_holders(lab.world, ids, 8, holders, &error));
    ck_assert(holders[3] == holders[0] && holders[7] == holders[0]);
    cz_loom_unpin(&lab, ids[0], 1);
    cz_lab_run(&lab, 3);
    ck_assert_ok(cz_world_find_holders(lab.world, ids, 8, holders, &error));
    ck_assert(holders[3] != holders[0] && holders[7] == holders[3]);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(islands_sleep_and_wake_alike_on_any_workers)
{
    cz_error error;
    cz_id cloths[4];
    cz_id balls[4];
    cz_lab labs[] = {open_hammocks(1, cloths, balls), open_hammocks(5, cloths, balls)};
    labs[1].sim->erratic = true;
    for (int tick = 0; tick < 640; tick++) {
        for (int i = 0; i < 2; i++) {
            if (tick == 600) {
                ck_assert(cz_lab_read(&labs[i], cloths[1]).asleep && cz_lab_read(&labs[i], balls[1]).asleep);
                ck_assert_ok(cz_bodies_remove(labs[i].world, (cz_id[]){cloths[0], balls[1]}, 2, &error));
                cz_loom_unpin(&labs[i], cloths[2], 0);
            }
            cz_lab_run_losing(&labs[i], i && tick == 590 ? 2 : 0);
        }
        ck_assert_msg(cz_sim_hash_report(labs[0].report) == cz_sim_hash_report(labs[1].report),
                      "tick %d differs", tick);
    }
    ck_assert_uint_eq(cz_sim_hash_state(labs[0].sim, CZ_LAB_WORLD),
                      cz_sim_hash_state(labs[1].sim, CZ_LAB_WORLD));
    ck_assert_near(cz_lab_read(&labs[1], balls[0]).velocity.z, -0.4 * CZ_LAB_GRAVITY, 1e-6);
    ck_assert(!cz_lab_read(&labs[1], cloths[1]).asleep && !cz_lab_read(&labs[1], balls[2]).asleep);
    ck_assert(cz_lab_read(&labs[1], cloths[3]).asleep && cz_lab_read(&labs[1], balls[3]).asleep);
    cz_lab_close(&labs[0]);
    cz_lab_close(&labs[1]);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("thin stories");
    TCase *tests = cz_test_case(suite, "stories");
    tcase_add_loop_test(tests, thin_bodies_give_one_answer, 0, cz_test_seeds(DEFAULT_SEEDS));
    tcase_add_test(tests, a_solve_comes_to_one_worker_and_separate_ones_spread);
    tcase_add_test(cz_test_long_case(suite, "sleep"), islands_sleep_and_wake_alike_on_any_workers);
    return suite;
}
