/* What a world does with vertices. */
#include "tests/sim/deformed/drapery.h"

static cz_soup sheet;

static void make_sheet(void)
{
    sheet = cz_soup_sheet(4, 1, 0);
}

static void free_sheet(void)
{
    cz_soup_free(&sheet);
}

static cz_id add_sheet(cz_lab *lab, cz_vec3 position)
{
    cz_shape_def shape = cz_soup_def(&sheet);
    shape.self_collision = true;
    return cz_lab_add(lab, cz_lab_mesh(lab, shape, position));
}

static cz_id add_ball(cz_lab *lab, cz_motion motion, double radius, cz_vec3 position)
{
    cz_body_def def = cz_lab_ball(lab, radius, position);
    def.motion = motion;
    return cz_lab_add(lab, def);
}

static size_t count_vertices(const cz_lab *lab, size_t row, double *last_height)
{
    cz_error error;
    cz_bodies *bodies = NULL;
    ck_assert_ok(cz_bodies_read(lab->world, &bodies, &error));
    size_t count = 1;
    const double *vertices = cz_bodies_vertices(bodies, row, &count);
    *last_height = vertices ? vertices[3 * count - 1] : NAN;
    cz_bodies_free(bodies);
    return count;
}

START_TEST(vertices_that_do_not_fit_are_refused_by_name)
{
    cz_error error;
    cz_lab lab = cz_lab_open(cz_lab_settings(), 2);
    cz_id soft = add_sheet(&lab, (cz_vec3){0});
    cz_id ball = add_ball(&lab, CZ_MOTION_KINEMATIC, 1, (cz_vec3){0});
    cz_body_def def = cz_lab_mesh(&lab, cz_soup_def(&sheet), (cz_vec3){0});
    def.motion = CZ_MOTION_STATIC;
    cz_id fixed = cz_lab_add(&lab, def);
    double *vertices = sheet.vertices;
    ck_assert_refused(cz_lab_try_to_deform(&lab, soft, vertices, 24, &error), CZ_ERROR_INVALID,
                      "body 1 is given 24 vertices; expected 25");
    ck_assert_refused(cz_lab_try_to_deform(&lab, soft, vertices, 0, &error), CZ_ERROR_INVALID,
                      "given 0 vertices");
    ck_assert_refused(cz_lab_try_to_deform(&lab, soft, NULL, 25, &error), CZ_ERROR_INVALID,
                      "array of vertices");
    ck_assert_refused(cz_lab_try_to_deform(&lab, ball, vertices, 25, &error), CZ_ERROR_CONFLICT,
                      "body 2 is not a mesh");
    ck_assert_refused(cz_lab_try_to_deform(&lab, fixed, vertices, 25, &error), CZ_ERROR_CONFLICT,
                      "body 3 is static");
    ck_assert_refused(cz_lab_try_to_deform(&lab, 9, vertices, 25, &error), CZ_ERROR_NOT_FOUND,
                      "unknown body 9");
    cz_lab guest = {.service = cz_sim_connect(lab.sim)};
    ck_assert_ok(cz_world_join(guest.service, NULL, &guest.world, &error));
    ck_assert_refused(cz_lab_try_to_deform(&guest, soft, vertices, 25, &error), CZ_ERROR_DENIED,
                      "another client");
    cz_world_close(guest.world);
    cz_service_close(guest.service);
    vertices[3 * 7 + 1] = NAN;
    ck_assert_refused(cz_lab_try_to_deform(&lab, soft, vertices, 25, &error), CZ_ERROR_INVALID,
                      "body 1, vertex 7");
    double height = 0;
    ck_assert_uint_eq(count_vertices(&lab, 0, &height), 0);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(vertices_land_on_their_tick_and_last_until_the_shape_changes)
{
    cz_lab lab = cz_lab_open(cz_lab_settings(), 2);
    cz_id soft = add_sheet(&lab, (cz_vec3){0, 0, 1});
    cz_id ball = add_ball(&lab, CZ_MOTION_STATIC, 0.25, (cz_vec3){0.1, 0, 2});
    cz_world_schedule(lab.world, 3);
    cz_lab_raise(&lab, soft, &sheet, 0.875);
    cz_world_schedule(lab.world, CZ_NEXT_TICK);
    cz_lab_run(&lab, 3);
    ck_assert_int_eq(cz_lab_row(&lab, soft, ball), -1);
    cz_lab_run(&lab, 2);
    ck_assert_int_eq(cz_lab_row(&lab, soft, ball), 0);
    ck_assert_double_eq_tol(cz_report_distances(lab.report)[0], -0.125, 1e-12);
    double height = 0;
    ck_assert_uint_eq(count_vertices(&lab, 0, &height), sheet.vertex_count);
    ck_assert_double_eq(height, 0.875);
    cz_lab_change(&lab, soft, cz_lab_mesh(&lab, cz_soup_def(&sheet), (cz_vec3){0}), CZ_CHANGE_SHAPE);
    cz_lab_run(&lab, 1);
    ck_assert_uint_eq(cz_report_events(lab.report)[0], CZ_EVENT_END);
    ck_assert_uint_eq(count_vertices(&lab, 0, &height), 0);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_mesh_begins_and_ends_touching_itself)
{
    cz_error error;
    cz_lab lab = cz_lab_open(cz_lab_settings(), 2);
    cz_id soft = add_sheet(&lab, (cz_vec3){0});
    /* A corner is pulled over the middle, and down through it. */
    cz_soup pierced = cz_soup_sheet(4, 1, 0);
    cz_vec3_store(pierced.vertices, (cz_vec3){0.3, 0.2, -0.1});
    pierced.vertices[3 * 1 + 2] = pierced.vertices[3 * 5 + 2] = pierced.vertices[3 * 6 + 2] = 0.3;
    ck_assert_ok(cz_lab_try_to_deform(&lab, soft, pierced.vertices, pierced.vertex_count, &error));
    static const cz_event events[] = {CZ_EVENT_BEGIN, CZ_EVENT_PERSIST, CZ_EVENT_END};
    for (size_t tick = 0; tick < CZ_COUNT_OF(events); tick++) {
        if (events[tick] == CZ_EVENT_END) {
            cz_lab_raise(&lab, soft, &sheet, 0);
        }
        cz_lab_run(&lab, 1);
        ck_assert_int_eq(cz_lab_row(&lab, soft, soft), 0);
        ck_assert_uint_eq(cz_report_events(lab.report)[0], events[tick]);
    }
    cz_soup_free(&pierced);
    cz_lab_close(&lab);
}
END_TEST

static void count_forms(void *context, cz_node from, cz_node to, cz_message *note)
{
    (void)from;
    (void)to;
    const cz_pb_exchange *exchange =
        to != CZ_COORDINATOR && note->note->body_case == CZ_NOTE(EXCHANGE) ? note->note->exchange : NULL;
    *(size_t *)context += exchange && exchange->forms ? exchange->forms->n_ids : 0;
}

/* In zones that the sheet reaches a few of, and in such small ones that it is wide. */
START_TEST(only_changed_vertices_are_refitted_and_go_only_where_they_are_needed)
{
    cz_world_def settings = cz_lab_settings();
    settings.zone_size = _i ? 0.02 : 0.2;
    cz_lab lab = cz_lab_open(settings, 4);
    size_t sent = 0;
    lab.sim->hooks = (cz_sim_hooks){.context = &sent, .arriving = count_forms};
    cz_id soft = add_sheet(&lab, (cz_vec3){0});
    cz_id balls[4];
    cz_vec3 places[4];
    for (int i = 0; i < 4; i++) {
        places[i] = (cz_vec3){i % 2 ? 0.45 : -0.45, i / 2 ? 0.45 : -0.45, 0.08};
        balls[i] = add_ball(&lab, CZ_MOTION_KINEMATIC, 0.01, places[i]);
    }
    for (int tick = 0; tick < 5; tick++) {
        cz_lab_raise(&lab, soft, &sheet, 0.001 * tick);
        cz_lab_run(&lab, 1);
    }
    ck_assert_uint_eq(sent, 0);
    cz_lab_raise(&lab, soft, &sheet, 0.075);
    cz_lab_run(&lab, 3);
    ck_assert_uint_eq(cz_report_count(lab.report), 4);
    size_t needed = sent;
    ck_assert_uint_gt(needed, 0);
    uint64_t refits = cz_lab_refits(&lab, soft);
    for (int tick = 1; tick < 5; tick++) {
        cz_lab_raise(&lab, soft, &sheet, 0.075);
        cz_lab_move(&lab, soft, &(cz_vec3){0, 0, 1e-4 * tick}, NULL);
        places[tick - 1].z += 1e-4;
        cz_lab_move(&lab, balls[tick - 1], &places[tick - 1], NULL);
        cz_lab_run(&lab, 1);
    }
    ck_assert_uint_eq(cz_report_count(lab.report), 4);
    ck_assert_uint_eq(sent, needed);
    ck_assert_uint_eq(cz_lab_refits(&lab, soft), refits);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(the_autonomous_clock_follows_vertices)
{
    cz_error error;
    cz_world_def settings = cz_lab_settings();
    settings.clock = CZ_CLOCK_AUTONOMOUS;
    settings.zone_size = 0.4;
    cz_lab lab = cz_lab_open(settings, 3);
    lab.sim->latency = 1e-3;
    cz_id soft = add_sheet(&lab, (cz_vec3){0});
    for (int i = 0; i < 4; i++) {
        add_ball(&lab, CZ_MOTION_KINEMATIC, 0.1, (cz_vec3){i % 2 ? 0.45 : -0.45, i / 2 ? 0.45 : -0.45, 1});
    }
    ck_assert_ok(cz_world_step_start(lab.world, &error));
    static const double heights[] = {0.95, 0.5, 0.97, 0.92};
    for (size_t i = 0; i < CZ_COUNT_OF(heights); i++) {
        cz_lab_raise(&lab, soft, &sheet, heights[i]);
        cz_sim_pass(lab.sim, 0.4);
        ck_assert_ok(cz_world_subscribe(lab.world, NULL, &error));
        cz_report_free(lab.report);
        ck_assert_ok(cz_world_next(lab.world, 0, &lab.report, &error));
        ck_assert_uint_eq(cz_report_count(lab.report), heights[i] > 0.9 ? 4 : 0);
        for (size_t row = 0; row < cz_report_count(lab.report); row++) {
            ck_assert_double_eq_tol(cz_report_distances(lab.report)[row], 0.9 - heights[i], 1e-12);
        }
    }
    cz_lab_close(&lab);
}
END_TEST

/* The distance of the one hit, or infinity. */
static double take_hit(cz_hits *hits)
{
    double distance = cz_hits_count(hits) ? cz_hits_distances(hits)[0] : INFINITY;
    ck_assert(isinf(distance) || cz_hits_features(hits)[0] < sheet.triangle_count);
    cz_hits_free(hits);
    return distance;
}

START_TEST(searches_see_the_newest_vertices_and_no_deformed_body_is_placed)
{
    static const double above[3] = {0.1, 0.2, 3};
    static const double down[3] = {0, 0, -1};
    cz_error error;
    cz_lab lab = cz_lab_open(cz_lab_settings(), 2);
    cz_id soft = add_sheet(&lab, (cz_vec3){0});
    cz_id ball = cz_lab_ball(&lab, 0.5, (cz_vec3){0}).shape;
    cz_ray_def ray = {.struct_size = sizeof ray, 1, above, down, .limit = 2.9};
    cz_cast_def cast = {
        .struct_size = sizeof cast, 1, .shape = ball, above, .directions = down, .limit = 2.4};
    cz_overlap_def overlap = {.struct_size = sizeof overlap, 1, .shape = ball, above, .margin = 2.4};
    cz_hits *hits = NULL;
    static const double heights[] = {0, 1, 2, -1, 1.5};
    for (size_t i = 0; i < CZ_COUNT_OF(heights); i++) {
        cz_lab_raise(&lab, soft, &sheet, heights[i]);
        cz_lab_run(&lab, i == 3);
        double found[3];
        ck_assert_ok(cz_search_rays(lab.world, &ray, &hits, &error));
        found[0] = take_hit(hits) - 0.5;
        ck_assert_ok(cz_search_casts(lab.world, &cast, &hits, &error));
        found[1] = take_hit(hits);
        ck_assert_ok(cz_search_overlaps(lab.world, &overlap, &hits, &error));
        found[2] = take_hit(hits);
        for (int k = 0; k < 3; k++) {
            ck_assert(heights[i] > 0 ? fabs(found[k] - (2.5 - heights[i])) < 1e-8 : isinf(found[k]));
        }
    }
    cz_placement_def plan = {.struct_size = sizeof plan, 1, &soft, 1, above};
    ck_assert_refused(cz_search_placements(lab.world, &plan, &hits, &error), CZ_ERROR_UNSUPPORTED,
                      "body 1 is deformed");
    cz_lab_close(&lab);
}
END_TEST

static cz_status deform_and_step(const cz_lab *lab, int tick, cz_error *error)
{
    for (cz_id id = 1; id <= 2; id++) {
        sheet.vertices[2] = 0.1 * tick;
        CZ_TRY(cz_lab_try_to_deform(lab, id, sheet.vertices, sheet.vertex_count, error));
    }
    cz_bodies *bodies = NULL;
    CZ_TRY(cz_bodies_read(lab->world, &bodies, error));
    cz_bodies_free(bodies);
    return cz_sim_step(lab->sim, lab->world, NULL, error);
}

/* Each allocation fails in turn. The sanitizers watch for what that leaks or breaks. */
START_TEST(running_out_of_memory_is_an_error_that_says_so)
{
    size_t failures = 0;
    bool past_the_last = false;
    for (long spared = 0; !past_the_last; spared++) {
        cz_error error;
        cz_world_def settings = cz_lab_settings();
        settings.zone_size = 0.5;
        cz_lab lab = cz_lab_open(settings, 2);
        lab.sim->packs = false;
        cz_shape_def shape = cz_soup_def(&sheet);
        shape.accelerator = CZ_ACCELERATOR_GRID;
        cz_lab_add(&lab, cz_lab_mesh(&lab, shape, (cz_vec3){-0.4, -0.4, -0.001}));
        add_sheet(&lab, (cz_vec3){0.4, 0.4, 0});
        add_ball(&lab, CZ_MOTION_STATIC, 0.1, (cz_vec3){0});
        cz_lab_run(&lab, 1);
        cz_sim_settle(lab.sim);
        cz_memory_fail_after(spared);
        cz_status status = deform_and_step(&lab, 1, &error);
        status = status == CZ_OK ? deform_and_step(&lab, 2, &error) : status;
        past_the_last = cz_memory_fail_after(-1);
        ck_assert_msg(status == CZ_OK || strstr(error.message, "out of memory"), "allocation %ld: %s", spared,
                      error.message);
        failures += status != CZ_OK;
        cz_lab_close(&lab);
    }
    ck_assert_uint_gt(failures, 100);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("deformed worlds");
    TCase *tests = cz_test_case(suite, "worlds");
    tcase_add_checked_fixture(tests, make_sheet, free_sheet);
    tcase_add_test(tests, vertices_that_do_not_fit_are_refused_by_name);
    tcase_add_test(tests, vertices_land_on_their_tick_and_last_until_the_shape_changes);
    tcase_add_test(tests, a_mesh_begins_and_ends_touching_itself);
    tcase_add_loop_test(tests, only_changed_vertices_are_refitted_and_go_only_where_they_are_needed, 0, 2);
    tcase_add_test(tests, the_autonomous_clock_follows_vertices);
    tcase_add_test(tests, searches_see_the_newest_vertices_and_no_deformed_body_is_placed);
    tcase_add_test(tests, running_out_of_memory_is_an_error_that_says_so);
    return suite;
}
