/* Seeded worlds of deforming meshes give the same bytes however they are run. COLLIZONE_SEEDS sets how many.
 */
#include <xxhash.h>

#include "server/base/simd.h"
#include "tests/sim/deformed/drapery.h"

enum {
    TICKS = 30,
    ROUNDS = 18, /* on the autonomous clock; all within its first epoch */
    MESHES = 7,  /* with the ids from 1; the first is wide */
    OTHERS = 6,
    DEFAULT_SEEDS = 4
};

typedef struct setting {
    double zone_size;
    uint32_t workers;
    cz_accelerator accelerator;
    bool portable, erratic;
    bool killing;   /* workers die in the middle of ticks */
    bool exporting; /* the world goes on as a copy, which is made between an edit and its tick */
    bool still;     /* only edits move the bodies */
    bool autonomous;
} setting;

typedef struct story {
    cz_lab lab;
    cz_random random;
    cz_soup soups[3]; /* a large sheet, a small one and a ball */
    cz_id shapes[3];
    size_t soup_of[MESHES];
    double speed; /* 0 or 1 */
} story;

typedef struct outcome {
    uint64_t hashes[TICKS];
    size_t rows, own_rows, migrations;
} outcome;

static cz_vec3 draw(story *tale, double spread)
{
    return (cz_vec3){cz_random_between(&tale->random, -spread, spread),
                     cz_random_between(&tale->random, -spread, spread),
                     cz_random_between(&tale->random, -spread, spread) / 3};
}

static void add_mesh(story *tale, size_t index)
{
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    tale->soup_of[index] = index ? 1 + cz_random_below(&tale->random, 2) : 0;
    def.id = index + 1;
    def.shape = tale->shapes[tale->soup_of[index]];
    cz_vec3_store(def.pose.position, draw(tale, 1));
    cz_vec3_store(def.velocity, draw(tale, index % 3 ? 6 * tale->speed : 0));
    cz_vec3_store(def.angular_velocity, draw(tale, index % 2 ? 5 * tale->speed : 0));
    cz_lab_add(&tale->lab, def);
}

static void begin(story *tale, uint64_t seed, const setting *how)
{
    cz_world_def settings = cz_lab_settings();
    settings.zone_size = how->zone_size;
    settings.margin = 0.01;
    settings.clock = how->autonomous ? CZ_CLOCK_AUTONOMOUS : CZ_CLOCK_LOCKSTEP;
    *tale = (story){
        .lab = cz_lab_open(settings, how->workers),
        .random = {seed},
        .soups = {cz_soup_sheet(5, 4, 0), cz_soup_sheet(4, 0.8, 0), cz_soup_ball(3, 6, 0.3, 0.3, 0.2)}};
    tale->speed = !how->still;
    tale->lab.sim->erratic = how->erratic;
    for (size_t i = 0; i < CZ_COUNT_OF(tale->soups); i++) {
        cz_shape_def shape = cz_soup_def(&tale->soups[i]);
        shape.thickness = 0.01 * (double)i;
        shape.self_collision = true;
        shape.accelerator = how->accelerator;
        tale->shapes[i] = cz_lab_mesh(&tale->lab, shape, (cz_vec3){0}).shape;
    }
    for (size_t i = 0; i < MESHES; i++) {
        add_mesh(tale, i);
    }
    for (size_t i = 0; i < OTHERS; i++) {
        cz_body_def def = i % 2 ? cz_lab_ball(&tale->lab, 0.15, draw(tale, 1))
                                : cz_lab_cube(&tale->lab, 0.3, draw(tale, 1));
        def.shape = i == 0 ? tale->shapes[2] : def.shape;
        def.motion = i == 0                    ? CZ_MOTION_STATIC
                     : seed % 2 && !how->still ? CZ_MOTION_DYNAMIC
                                               : CZ_MOTION_KINEMATIC;
        cz_vec3_store(def.velocity, draw(tale, i < 2 ? 0 : 4 * tale->speed));
        cz_lab_add(&tale->lab, def);
    }
}

static void end(story *tale)
{
    cz_lab_close(&tale->lab);
    for (size_t i = 0; i < CZ_COUNT_OF(tale->soups); i++) {
        cz_soup_free(&tale->soups[i]);
    }
}

static void edit(story *tale, size_t index)
{
    cz_error error;
    cz_id id = index + 1;
    uint32_t choice = cz_random_below(&tale->random, 40);
    if (choice == 0) {
        ck_assert_ok(cz_bodies_remove(tale->lab.world, &id, 1, &error));
        if (cz_world_settings(tale->lab.world)->clock == CZ_CLOCK_AUTONOMOUS) {
            cz_sim_pass(tale->lab.sim, 0.04); /* for its contacts to end before its id is used again */
        }
        add_mesh(tale, index);
    } else if (choice == 1 && index) {
        cz_body_def def;
        cz_body_def_init(&def, sizeof def);
        tale->soup_of[index] = 3 - tale->soup_of[index];
        def.shape = tale->shapes[tale->soup_of[index]];
        cz_lab_change(&tale->lab, id, def, CZ_CHANGE_SHAPE);
    } else if (choice < 4) {
        cz_vec3 place = draw(tale, 1.5);
        cz_lab_move(&tale->lab, id, &place, NULL);
    }
    /* It may stand still, or be given vertices twice. */
    for (uint32_t times = cz_random_below(&tale->random, 5) / 2; times > 0; times--) {
        cz_lab_ripple(&tale->lab, id, &tale->soups[tale->soup_of[index]],
                      cz_random_between(&tale->random, 0, 0.3), cz_random_between(&tale->random, 0, 6));
    }
}

static uint64_t hash_vertices(const cz_lab *lab, uint64_t hash)
{
    cz_error error;
    cz_bodies *bodies = NULL;
    ck_assert_ok(cz_bodies_read(lab->world, &bodies, &error));
    for (size_t row = 0; row < cz_bodies_count(bodies); row++) {
        size_t count = 0;
        const double *vertices = cz_bodies_vertices(bodies, row, &count);
        hash = XXH3_64bits_withSeed(vertices, 3 * count * sizeof *vertices, hash);
    }
    cz_bodies_free(bodies);
    return hash;
}

static outcome run(uint64_t seed, setting how)
{
    outcome result = {0};
    cz_simd_choose(!how.portable);
    story tale;
    begin(&tale, seed, &how);
    cz_lab *lab = &tale.lab;
    for (int tick = 0; tick < TICKS; tick++) {
        for (size_t i = 0; i < MESHES; i++) {
            edit(&tale, i);
        }
        if (how.exporting && tick % 7 == 3) {
            cz_lab_carry_on_as_a_copy(lab, tick);
        }
        cz_lab_run_losing(lab, how.killing && tick % 11 == 10 ? (cz_node)(1 + tick / 11) : 0);
        uint64_t hash = cz_sim_hash_report(lab->report);
        result.hashes[tick] = tick % 5 == 4 ? hash_vertices(lab, hash) : hash;
        for (size_t row = 0; row < cz_report_count(lab->report); row++) {
            result.rows++;
            result.own_rows += cz_report_a(lab->report)[row] == cz_report_b(lab->report)[row];
        }
    }
    result.migrations = lab->sim->counts.migrations;
    end(&tale);
    return result;
}

START_TEST(deforming_meshes_give_one_answer)
{
    static const setting settings[] = {
        {.workers = 2, .zone_size = 1.5, .accelerator = CZ_ACCELERATOR_GRID, .portable = true},
        {.workers = 4, .zone_size = 0.4, .killing = true},
        {.workers = 9, .zone_size = 0.5, .erratic = true},
        {.workers = 3, .zone_size = 0.1, .exporting = true}};
    outcome expected = run((uint64_t)_i, (setting){.workers = 1});
    ck_assert_msg(expected.rows > (size_t)5 * TICKS && expected.own_rows > 5, "%zu rows, and %zu of one body",
                  expected.rows, expected.own_rows);
    size_t migrations = 0;
    for (size_t i = 0; i < CZ_COUNT_OF(settings); i++) {
        outcome got = run((uint64_t)_i, settings[i]);
        migrations += got.migrations;
        for (int tick = 0; tick < TICKS; tick++) {
            ck_assert_msg(got.hashes[tick] == expected.hashes[tick], "setting %zu differs on tick %d", i,
                          tick);
        }
    }
    ck_assert_uint_gt(migrations, 10);
}
END_TEST

/* Of the pairs that touch and have a mesh, and their distances. */
static uint64_t hash_touching(const cz_report *report)
{
    uint64_t hash = 0;
    for (size_t row = 0; row < cz_report_count(report); row++) {
        if (cz_report_events(report)[row] != CZ_EVENT_END && cz_report_a(report)[row] <= MESHES) {
            double values[] = {(double)cz_report_a(report)[row], (double)cz_report_b(report)[row],
                               cz_report_distances(report)[row]};
            hash = XXH3_64bits_withSeed(values, sizeof values, hash);
        }
    }
    return hash;
}

START_TEST(the_autonomous_clock_comes_to_the_same_contacts_when_the_edits_pause)
{
    cz_error error;
    story tales[2];
    begin(&tales[0], (uint64_t)_i, &(setting){.workers = 1, .still = true});
    begin(&tales[1], (uint64_t)_i,
          &(setting){.workers = 4, .zone_size = 0.5, .still = true, .autonomous = true});
    cz_lab *lab = &tales[1].lab;
    lab->sim->latency = 4e-3;
    ck_assert_ok(cz_world_step_start(lab->world, &error));
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < (size_t)2 * MESHES; i++) {
            edit(&tales[i / MESHES], i % MESHES);
        }
        cz_sim_pass(lab->sim, round % 6 == 5 ? 0.3 : 0.007);
        if (round % 6 == 5) {
            cz_lab_run(&tales[0].lab, 1);
            ck_assert_ok(cz_world_subscribe(lab->world, NULL, &error));
            cz_report_free(lab->report);
            ck_assert_ok(cz_world_next(lab->world, 0, &lab->report, &error));
            ck_assert_uint_ne(hash_touching(lab->report), 0);
            ck_assert_msg(hash_touching(lab->report) == hash_touching(tales[0].lab.report),
                          "round %d differs", round);
        }
    }
    end(&tales[0]);
    end(&tales[1]);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("deformed stories");
    TCase *tests = cz_test_case(suite, "stories");
    int count = cz_test_seeds(DEFAULT_SEEDS);
    tcase_add_loop_test(tests, deforming_meshes_give_one_answer, 0, count);
    tcase_add_loop_test(tests, the_autonomous_clock_comes_to_the_same_contacts_when_the_edits_pause, 0,
                        count);
    return suite;
}
