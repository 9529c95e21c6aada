/* What a viewer needs of the library: vertices with each tick's poses, and which worker has what. */
#include <math.h>
#include <stdio.h>

#include "tests/support/balls.h"

enum {
    ROW_OF_BALLS = 200
};

static cz_error error;
static cz_service *service;
static cz_world *world;

static void open_world(cz_clock clock)
{
    cz_service_def def;
    cz_service_def_init(&def, sizeof def);
    def.workers = 3;
    cz_world_def settings;
    cz_world_def_init(&settings, sizeof settings);
    settings.clock = clock;
    settings.drivers = clock == CZ_CLOCK_LOCKSTEP;
    settings.spread = true;
    settings.zone_size = 4;
    ck_assert_ok(cz_service_open(&def, &service, &error));
    ck_assert_ok(cz_world_create(service, &settings, &world, &error));
}

static void close_world(void)
{
    cz_world_close(world);
    cz_service_close(service);
}

static void raise_corner(cz_id id, double height)
{
    cz_deform_def def;
    cz_deform_def_init(&def, sizeof def);
    def.count = 1;
    def.ids = &id;
    def.vertex_counts = (size_t[]){3};
    def.vertices = (double[]){0, 0, 0, 1, 0, 0, 0, 1, height};
    ck_assert_ok(cz_bodies_deform(world, &def, &error));
}

static void subscribe(const cz_id *bodies, size_t count)
{
    cz_subscription_def def;
    cz_subscription_def_init(&def, sizeof def);
    def.poses = true;
    def.bodies = bodies;
    def.body_count = count;
    ck_assert_ok(cz_world_subscribe(world, &def, &error));
}

/* The next report's bodies, as "id:height" or "id" for one that is not deformed. */
static const char *next_heights(void)
{
    cz_report *report = NULL;
    ck_assert_ok(cz_world_next(world, 60, &report, &error));
    const cz_bodies *bodies = cz_report_bodies(report);
    static char text[128];
    char *end = text;
    *end = 0;
    for (size_t row = 0; row < cz_bodies_count(bodies); row++) {
        const double *vertices = cz_bodies_vertices(bodies, row, NULL);
        end += sprintf(end, " %d", (int)cz_bodies_ids(bodies)[row]);
        end += vertices ? sprintf(end, ":%g", vertices[8]) : 0;
    }
    cz_report_free(report);
    return text;
}

static const char *step_heights(void)
{
    ck_assert_ok(cz_world_step(world, NULL, &error));
    return next_heights();
}

static void add_three_sheets(void)
{
    cz_shape_def def;
    cz_shape_def_init(&def, sizeof def);
    def.type = CZ_SHAPE_MESH;
    def.vertices = (double[]){0, 0, 0, 1, 0, 0, 0, 1, 0};
    def.vertex_count = 3;
    def.triangles = (uint32_t[]){0, 1, 2};
    def.triangle_count = 1;
    cz_id sheet = 0;
    ck_assert_ok(cz_shapes_add(world, &def, 1, sizeof def, &sheet, &error));
    cz_body_def bodies[] = {cz_test_body(sheet, 3, 0), cz_test_body(sheet, 2, 20),
                            cz_test_body(sheet, 1, 40)};
    ck_assert_ok(cz_bodies_add(world, bodies, 3, sizeof *bodies, NULL, &error));
}

START_TEST(a_subscription_has_the_vertices_of_each_tick)
{
    open_world(CZ_CLOCK_LOCKSTEP);
    add_three_sheets();
    raise_corner(3, 7);
    subscribe(NULL, 0);
    ck_assert_str_eq(step_heights(), " 1 2 3:7");
    ck_assert_str_eq(step_heights(), "");
    raise_corner(3, 7);
    raise_corner(1, 8);
    ck_assert_ok(cz_world_step(world, NULL, &error));
    raise_corner(1, 9);
    ck_assert_str_eq(next_heights(), " 1:8");
    ck_assert_ok(cz_test_move(world, 3, 60, &error));
    ck_assert_str_eq(step_heights(), " 1:9 3:7");

    subscribe((cz_id[]){2, 3}, 2);
    ck_assert_str_eq(next_heights(), " 2 3:7");
    raise_corner(1, 10);
    cz_body_def changed = cz_test_body(cz_test_add_shape(world, CZ_SHAPE_SPHERE), 3, 0);
    ck_assert_ok(cz_bodies_change(world, &changed, 1, sizeof changed, CZ_CHANGE_SHAPE, &error));
    ck_assert_str_eq(step_heights(), " 3");
    close_world();
}
END_TEST

START_TEST(it_has_them_on_the_autonomous_clock)
{
    open_world(CZ_CLOCK_AUTONOMOUS);
    add_three_sheets();
    subscribe((cz_id[]){2}, 1);
    for (int height = 0; height < 3; height++) {
        const char *heights = "";
        while (!heights[0]) {
            heights = next_heights();
        }
        ck_assert_str_eq(heights, ((const char *[]){" 2", " 2:1", " 2:2"})[height]);
        raise_corner(2, height + 1);
    }
    close_world();
}
END_TEST

/* Each ball is well inside a zone, so its holder is that zone's host. */
START_TEST(holders_and_hosts_agree_with_each_other_and_the_overview)
{
    open_world(CZ_CLOCK_LOCKSTEP);
    cz_id ball = cz_test_add_shape(world, CZ_SHAPE_SPHERE);
    cz_id ids[ROW_OF_BALLS + 1] = {[ROW_OF_BALLS] = 999};
    double points[ROW_OF_BALLS][3] = {0};
    for (size_t i = 0; i < ROW_OF_BALLS; i++) {
        points[i][0] = 4 * (double)i + 2;
        cz_body_def body = cz_test_body(ball, 0, points[i][0]);
        ck_assert_ok(cz_bodies_add(world, &body, 1, sizeof body, &ids[i], &error));
    }
    uint64_t holders[ROW_OF_BALLS + 1];
    uint64_t hosts[ROW_OF_BALLS];
    uint64_t held[4] = {0};
    for (int ticks = 0; ticks < 2; ticks++) {
        ck_assert_ok(cz_world_find_holders(world, ids, ROW_OF_BALLS + 1, holders, &error));
        ck_assert_ok(cz_world_find_hosts(world, points[0], ROW_OF_BALLS, hosts, &error));
        ck_assert_mem_eq(holders, hosts, sizeof hosts);
        ck_assert_uint_eq(holders[ROW_OF_BALLS], 0);
        for (size_t i = 0; i < ROW_OF_BALLS; i++) {
            ck_assert_uint_lt(holders[i], sizeof held / sizeof *held);
            held[holders[i]]++;
        }
        ck_assert_ok(ticks ? CZ_OK : cz_world_step(world, NULL, &error));
    }
    ck_assert_uint_eq(held[0], ROW_OF_BALLS);

    cz_overview *overview = NULL;
    ck_assert_ok(cz_service_overview(service, &overview, &error));
    for (size_t i = 0; i < cz_overview_worker_count(overview); i++) {
        ck_assert_uint_gt(cz_overview_worker(overview, i)->bodies, 0);
        ck_assert_uint_eq(held[cz_overview_worker(overview, i)->id], cz_overview_worker(overview, i)->bodies);
    }
    ck_assert_uint_eq(cz_overview_find_world(overview, "world")->timed_ticks, 1);
    ck_assert_double_gt(cz_overview_find_world(overview, "world")->tick_seconds, 0);
    ck_assert_ptr_null(cz_overview_find_world(overview, "worl"));
    cz_overview_free(overview);

    ck_assert_refused(cz_world_find_hosts(world, (double[]){0, NAN, 0}, 1, hosts, &error), CZ_ERROR_INVALID,
                      "point");
    ck_assert_refused(cz_world_find_holders(world, ids, 1, NULL, &error), CZ_ERROR_INVALID, "NULL");
    close_world();
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("watching");
    TCase *tests = cz_test_case(suite, "embedded");
    tcase_add_test(tests, a_subscription_has_the_vertices_of_each_tick);
    tcase_add_test(tests, it_has_them_on_the_autonomous_clock);
    tcase_add_test(tests, holders_and_hosts_agree_with_each_other_and_the_overview);
    return suite;
}
