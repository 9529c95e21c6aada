/* Seeded worlds of mobiles, in a cavity that moves, deforms and is carved, give the same bytes however they
 * are run. COLLIZONE_SEEDS sets how many. */
#include "server/base/simd.h"
#include "tests/sim/cavities/burrow.h"
#include "tests/sim/deformed/ordeal.h"

enum {
    TICKS = 60,
    MOBILES = 12, /* with the ids from 1 */
    CAVITY = MOBILES + 1,
    SIDE = 4,
    CELLS = SIDE * SIDE * 2,
    ROW = SIDE + 1,
    LAYER = ROW * ROW,
    DEFAULT_SEEDS = 4
};

typedef struct story {
    cz_lab lab;
    cz_random random;
    cz_volume_draft grid;
} story;

typedef struct outcome {
    cz_tick_digest digests[TICKS];
    size_t kinds[CZ_BUMP_SNAGGED + 1], refusals, toggled;
    int holders;
} outcome;

static cz_vec3 draw(story *tale, double spread)
{
    double xyz[3];
    for (int axis = 0; axis < 3; axis++) {
        xyz[axis] = cz_random_between(&tale->random, -spread, spread);
    }
    return cz_vec3_load(xyz);
}

static void enclose(story *tale, cz_id id)
{
    cz_error error;
    cz_mobile_def def = cz_burrow_settings(CAVITY, (cz_mobile_model)(1 + id % 4));
    def.reaction = id % 3 ? CZ_REACTION_INSERT : CZ_REACTION_SLIDE;
    def.tracking = id == 3 ? CZ_TRACKING_FACES : id % 2 ? CZ_TRACKING_SWEEPS : CZ_TRACKING_EDGES;
    def.bisections = id == 10 ? 8 : 0;
    def.feed = 1;
    def.feed_speed = 2;
    cz_vec3_store(def.velocity, draw(tale, 4));
    cz_vec3_store(def.steering, draw(tale, 1));
    ck_assert_ok(cz_bodies_enclose(tale->lab.world, &id, 1, &def, &error));
}

/* In turn a driven cable, falling particles, a catheter and a soft cube. */
static void add_mobile(story *tale, cz_id id)
{
    static const cz_shape_type types[] = {CZ_SHAPE_CABLE, CZ_SHAPE_CLOUD, CZ_SHAPE_CABLE, CZ_SHAPE_MESH};
    cz_vec3 vertices[8];
    for (int i = 0; i < 8; i++) {
        vertices[i] =
            id % 2 ? (cz_vec3){0.5 * (i & 1), 0.5 * (i >> 1 & 1), 0.5 * (i >> 2)} : (cz_vec3){0.25 * i, 0, 0};
    }
    cz_vec3 place = cz_add(draw(tale, 1.4), (cz_vec3){-0.3, -0.3, 0});
    place.z = 0.15;
    cz_body_def def = cz_burrow_mobile(&tale->lab, types[id % 4], vertices, id % 2 ? 8 : 4, place);
    def.id = id;
    def.friction = 0.1 * (double)(id % 3);
    def.velocity[2] = id % 4 == 0 ? -1 : 0;
    cz_lab_add(&tale->lab, def);
    enclose(tale, id);
}

static void begin(story *tale, uint64_t seed, const cz_ordeal *how)
{
    cz_world_def settings = cz_lab_settings();
    settings.zone_size = how->zone_size;
    settings.continuous = seed % 4 == 2;
    *tale = (story){cz_lab_open(settings, how->workers), {seed}, cz_burrow_grid(SIDE, SIDE, 2)};
    tale->lab.sim->erratic = how->erratic;
    for (uint32_t cell = 0; cell < SIDE * SIDE; cell += 3) {
        ck_assert(cz_array_push(&tale->grid.obstacles, cell));
    }
    cz_body_def cavity = cz_burrow_cavity(&tale->lab, &tale->grid);
    cavity.id = CAVITY;
    cavity.angular_velocity[2] = 0.7;
    cz_lab_add(&tale->lab, cavity);
    for (cz_id id = 1; id <= MOBILES; id++) {
        add_mobile(tale, id);
    }
    /* With a body that feels forces, ticks have other phases. */
    if (seed % 2) {
        cz_lab_add(&tale->lab, cz_lab_ball(&tale->lab, 0.2, (cz_vec3){0, 0, -0.5}));
    }
}

/* Now and then so far that it is refused. A shear keeps merged cells convex. */
static void deform(story *tale)
{
    cz_error error;
    cz_vec3 vertices[3 * LAYER];
    cz_vec3 shear = draw(tale, 0.06);
    double shake = cz_random_below(&tale->random, 2) * 0.05;
    for (size_t i = 0; i < CZ_COUNT_OF(vertices); i++) {
        cz_vec3 rest = cz_vec3_load(tale->grid.vertices.items + 3 * i);
        vertices[i] = cz_add(cz_add_scaled(rest, shear, rest.x), draw(tale, shake));
    }
    vertices[0].z += cz_random_below(&tale->random, 8) ? 0 : 3;
    ck_assert_ok(cz_lab_try_to_deform(&tale->lab, CAVITY, &vertices->x, CZ_COUNT_OF(vertices), &error));
}

static void edit(story *tale)
{
    cz_error error;
    cz_lab *lab = &tale->lab;
    cz_id id = 1 + cz_random_below(&tale->random, MOBILES);
    uint32_t cell = cz_random_below(&tale->random, CELLS);
    uint32_t low = cell % SIDE + cell / SIDE % SIDE * ROW + cell / (SIDE * SIDE) * LAYER;
    uint32_t loop[4] = {low, low + ROW + 1, low + ROW + 1 + LAYER, low + LAYER};
    cz_vec3 way = draw(tale, 0.5);
    uint32_t choice = cz_random_below(&tale->random, 14);
    if (choice < 6) {
        cz_carving_kind kind = (cz_carving_kind)(1 + choice);
        size_t count = kind >= CZ_CARVE_CUT && kind <= CZ_CARVE_MERGE ? 2 : 1;
        ck_assert_ok(cz_burrow_carve(lab, CAVITY, kind, (uint32_t[]){cell, cell ^ 1}, count,
                                     kind == CZ_CARVE_SPLIT ? loop : NULL, &error));
    } else if (choice < 10) {
        deform(tale);
    } else if (choice == 10) {
        ck_assert_ok(cz_bodies_remove(lab->world, &id, 1, &error));
        add_mobile(tale, id);
    } else if (choice == 11) {
        enclose(tale, id);
    } else {
        cz_lab_move(lab, choice == 12 ? CAVITY : id, NULL, &way);
    }
}

static void count_news(const cz_report *report, outcome *result)
{
    for (size_t row = 0; row < cz_report_bump_count(report); row++) {
        result->kinds[cz_report_bump_kinds(report)[row]]++;
    }
    result->refusals += cz_report_refusal_count(report);
    result->toggled += cz_report_toggled_count(report);
}

static int count_holders(const cz_lab *lab)
{
    cz_error error;
    unsigned seen = 0;
    for (cz_id id = 1; id <= MOBILES; id++) {
        uint64_t holder = 0;
        ck_assert_ok(cz_world_find_holders(lab->world, &id, 1, &holder, &error));
        seen |= 1U << holder;
    }
    return __builtin_popcount(seen);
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
        edit(&tale);
        result.digests[tick] = cz_ordeal_run_tick(lab, &how, tick);
        count_news(lab->report, &result);
    }
    result.holders = count_holders(lab);
    cz_volume_draft_free(&tale.grid);
    cz_lab_close(lab);
    return result;
}

START_TEST(mobiles_give_one_answer)
{
    static const cz_ordeal settings[] = {{.workers = 2, .zone_size = 1.5, .portable = true},
                                         {.workers = 5, .zone_size = 0.4, .killing = true},
                                         {.workers = 9, .zone_size = 0.5, .erratic = true},
                                         {.workers = 3, .zone_size = 0.2, .export_ticks = 3}};
    outcome expected = run((uint64_t)_i, (cz_ordeal){.workers = 1});
    ck_assert(expected.kinds[CZ_BUMP_VERTEX] && expected.kinds[CZ_BUMP_EDGE] &&
              expected.kinds[CZ_BUMP_PUSHED]);
    ck_assert(expected.kinds[CZ_BUMP_INSERTED] && expected.refusals && expected.toggled);
    int holders = 0;
    for (size_t i = 0; i < CZ_COUNT_OF(settings); i++) {
        outcome got = run((uint64_t)_i, settings[i]);
        cz_ordeal_assert_same(&settings[i], got.digests, expected.digests, TICKS);
        holders = CZ_MAX(holders, got.holders);
    }
    ck_assert_int_gt(holders, 1);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("stories of cavities");
    tcase_add_loop_test(cz_test_case(suite, "stories"), mobiles_give_one_answer, 0,
                        cz_test_seeds(DEFAULT_SEEDS));
    return suite;
}
