/* What a client sends to cavities and mobiles, and what it gets back. */
#include "tests/sim/cavities/burrow.h"

/* A few skins of the room, which is 4 by 2 by 2. */
#define NEAR 3e-8

#define ck_assert_at(got, x, y, z) ck_assert_double_le(cz_length(cz_sub(got, (cz_vec3){x, y, z})), NEAR)

static cz_error error;
static cz_lab lab;
static cz_volume_draft grid;
static cz_id room;

static void open_room(void)
{
    lab = cz_lab_open(cz_lab_settings(), 3);
    grid = cz_burrow_grid(4, 2, 2);
    room = cz_lab_add(&lab, cz_burrow_cavity(&lab, &grid));
}

static void close_room(void)
{
    cz_volume_draft_free(&grid);
    cz_lab_close(&lab);
}

static cz_id add_speck(cz_vec3 position, cz_mobile_model model)
{
    cz_id id = cz_lab_add(&lab, cz_burrow_mobile(&lab, CZ_SHAPE_CLOUD, &(cz_vec3){0, 0, 0}, 1, position));
    cz_mobile_def def = cz_burrow_settings(room, model);
    ck_assert_ok(cz_bodies_enclose(lab.world, &id, 1, &def, &error));
    return id;
}

static void expect_refusal(cz_status status, const char *words)
{
    cz_lab_run(&lab, 1);
    ck_assert_uint_eq(cz_report_refusal_count(lab.report), 1);
    ck_assert_refused(cz_report_refusal(lab.report, 0, &error), status, words);
    ck_assert_uint_eq(cz_report_refused_client(lab.report, 0), cz_world_client(lab.world));
}

START_TEST(targets_go_in_and_places_and_bumps_come_out)
{
    cz_lab_move(&lab, room, &(cz_vec3){10, 0, 0}, NULL);
    cz_id speck = add_speck((cz_vec3){11, 0.25, 0.5}, CZ_MOBILE_DRIVEN);
    ck_assert_ok(cz_lab_try_to_deform(&lab, speck, (double[]){4, 0.5, 0}, 1, &error));
    cz_lab_run(&lab, 1);
    ck_assert_at(cz_burrow_vertex(&lab, speck, 0), 12, 0.75, 0.5);
    const cz_report *report = lab.report;
    ck_assert(cz_report_count(report) == 0 && cz_report_bump_count(report) == 1);
    ck_assert(cz_report_bump_ids(report)[0] == speck && cz_report_bump_kinds(report)[0] == CZ_BUMP_VERTEX);
    ck_assert(cz_report_bump_features(report)[0] == 0 && cz_report_bump_features(report)[1] == CZ_NO_FEATURE);
    ck_assert(cz_report_bump_walls(report)[0] == 15 && cz_report_bump_walls(report)[1] == 2);
    ck_assert_double_eq(cz_report_bump_times(report)[0], 0.25);
    ck_assert_at(cz_vec3_load(cz_report_bump_points(report)), 12, 0.375, 0.5);
    ck_assert_at(cz_vec3_load(cz_report_bump_normals(report)), -1, 0, 0);

    cz_lab_move(&lab, speck, &(cz_vec3){5, -1, 0}, NULL);
    cz_lab_run(&lab, 1);
    ck_assert_at(cz_burrow_vertex(&lab, speck, 0), 9, -0.5, 0);
    ck_assert_uint_eq(cz_report_bump_count(lab.report), 0);
}
END_TEST

START_TEST(a_floor_that_rises_or_is_filled_carries_what_lies_on_it)
{
    cz_id speck = add_speck((cz_vec3){0.3, 0.4, -0.9}, CZ_MOBILE_FALLING);
    cz_lab_run(&lab, 30);
    ck_assert_at(cz_burrow_vertex(&lab, speck, 0), 0.3, 0.4, -1);
    cz_lab_move(&lab, room, NULL, &(cz_vec3){0, 0, 1});
    cz_lab_run(&lab, 11);
    ck_assert_at(cz_burrow_vertex(&lab, speck, 0), 0.3, 0.4, -0.9);
    ck_assert_ok(
        cz_burrow_carve(&lab, room, CZ_CARVE_FILL, (uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7}, 8, NULL, &error));
    cz_lab_run(&lab, 1);
    ck_assert_at(cz_burrow_vertex(&lab, speck, 0), 0.3, 0.4, 0.11);
    ck_assert(cz_report_toggled_count(lab.report) == 8 && cz_report_toggled_cells(lab.report)[7] == 7);
    ck_assert_uint_eq(cz_report_bump_kinds(lab.report)[1], CZ_BUMP_PUSHED);
}
END_TEST

START_TEST(unfit_edits_are_refused_in_the_report_and_change_nothing)
{
    cz_id speck = add_speck((cz_vec3){3, 0, 0}, CZ_MOBILE_FALLING);
    expect_refusal(CZ_ERROR_CONFLICT, "body 2: vertex 0, at (3, 0, 0) in the cavity, is in a wall");
    cz_lab_run(&lab, 3);
    ck_assert_at(cz_burrow_vertex(&lab, speck, 0), 3, 0, 0);

    grid.vertices.items[0] = -2.1;
    ck_assert_ok(cz_lab_try_to_deform(&lab, room, grid.vertices.items, 45, &error));
    grid.vertices.items[0] = -2.2;
    grid.vertices.items[3 * 44 + 2] = -9;
    ck_assert_ok(cz_lab_try_to_deform(&lab, room, grid.vertices.items, 45, &error));
    expect_refusal(CZ_ERROR_INVALID, "body 1: cell 15, near");
    ck_assert_at(cz_burrow_vertex(&lab, room, 0), -2.1, -1, -1);

    ck_assert_ok(cz_burrow_carve(&lab, room, CZ_CARVE_FILL, (uint32_t[]){3, 16}, 2, NULL, &error));
    expect_refusal(CZ_ERROR_NOT_FOUND, "no cell 16");
    ck_assert_uint_eq(cz_report_toggled_count(lab.report), 0);
}
END_TEST

START_TEST(what_needs_no_geometry_is_refused_at_once)
{
    cz_body_def ball = cz_lab_ball(&lab, 0.1, (cz_vec3){0, 0, 0});
    cz_id other = cz_lab_add(&lab, ball);
    cz_id speck = add_speck((cz_vec3){0, 0, 0}, CZ_MOBILE_DRIVEN);
    cz_mobile_def def = cz_burrow_settings(room, CZ_MOBILE_CATHETER);
    ck_assert_refused(cz_bodies_enclose(lab.world, &other, 1, &def, &error), CZ_ERROR_UNSUPPORTED,
                      "no cloud, cable");
    ck_assert_refused(cz_bodies_enclose(lab.world, &speck, 1, &def, &error), CZ_ERROR_CONFLICT,
                      "must be a cable");
    def = cz_burrow_settings(other, CZ_MOBILE_SOFT);
    ck_assert_refused(cz_bodies_enclose(lab.world, &speck, 1, &def, &error), CZ_ERROR_CONFLICT,
                      "body 2 is no cavity");
    def.stiffness = NAN;
    ck_assert_refused(cz_bodies_enclose(lab.world, &speck, 1, &def, &error), CZ_ERROR_INVALID, "stiffness");
    ck_assert_refused(cz_burrow_carve(&lab, room, CZ_CARVE_MERGE, (uint32_t[]){1}, 1, NULL, &error),
                      CZ_ERROR_INVALID, "2 cells for a merge");
    ck_assert_refused(cz_burrow_carve(&lab, 99, CZ_CARVE_FILL, (uint32_t[]){1}, 1, NULL, &error),
                      CZ_ERROR_NOT_FOUND, "unknown body 99");
    ball.id = room;
    ck_assert_refused(cz_bodies_change(lab.world, &ball, 1, sizeof ball, CZ_CHANGE_SHAPE, &error),
                      CZ_ERROR_UNSUPPORTED, "to or from a cavity");
    ck_assert_refused(cz_bodies_change(lab.world, &ball, 1, sizeof ball, CZ_CHANGE_MOTION, &error),
                      CZ_ERROR_UNSUPPORTED, "is a cavity");
}
END_TEST

START_TEST(a_mobile_that_is_let_out_or_loses_its_cavity_stays_where_it_is)
{
    cz_id speck = add_speck((cz_vec3){0, 0, 0.9}, CZ_MOBILE_FALLING);
    cz_lab_run(&lab, 11);
    cz_mobile_def def = cz_burrow_settings(0, CZ_MOBILE_DRIVEN);
    ck_assert_ok(_i ? cz_bodies_remove(lab.world, &room, 1, &error)
                    : cz_bodies_enclose(lab.world, &speck, 1, &def, &error));
    cz_lab_run(&lab, 5);
    ck_assert_at(cz_burrow_vertex(&lab, speck, 0), 0, 0, 0.9 - CZ_LAB_GRAVITY * 55e-4);
}
END_TEST

START_TEST(to_other_bodies_a_cavity_is_a_hollow_surface_and_a_mobile_is_where_it_has_got_to)
{
    cz_id ball = cz_lab_add(&lab, cz_lab_ball(&lab, 0.2, (cz_vec3){0.4, 0.3, -0.5}));
    cz_id speck = add_speck((cz_vec3){0.4, 0.3, 0.9}, CZ_MOBILE_DRIVEN);
    cz_lab_run(&lab, 1);
    ck_assert_uint_eq(cz_report_count(lab.report), 0);
    cz_lab_run(&lab, 80);
    ck_assert_double_eq_tol(cz_lab_read(&lab, ball).position.z, -0.8, 0.005);
    cz_lab_move(&lab, speck, &(cz_vec3){0.4, 0.3, -5}, NULL);
    cz_lab_run(&lab, 1);
    ck_assert(cz_lab_row(&lab, room, ball) >= 0 && cz_lab_row(&lab, ball, speck) >= 0);
}
END_TEST

/* The library checks cells before it sends them, and another client need not. */
static void invert_a_cell(void *context, cz_node from, cz_node to, cz_message *message)
{
    (void)context, (void)from, (void)to;
    const cz_pb_note *note = message->note;
    for (size_t i = 0; note->body_case == CZ_NOTE(SHAPES) && i < note->shapes->n_shapes; i++) {
        if (note->shapes->shapes[i]->cells) {
            note->shapes->shapes[i]->vertices[2] = 9;
        }
    }
}

START_TEST(unfit_cells_that_reach_the_workers_are_refused_there)
{
    lab.sim->hooks.arriving = invert_a_cell;
    expect_refusal(CZ_ERROR_INVALID, "body 1: cell 0, near");
    add_speck((cz_vec3){0, 0, 0}, CZ_MOBILE_FALLING);
    expect_refusal(CZ_ERROR_CONFLICT, "the cells of its cavity were refused");
    ck_assert_ok(cz_burrow_carve(&lab, room, CZ_CARVE_FILL, (uint32_t[]){1}, 1, NULL, &error));
    expect_refusal(CZ_ERROR_CONFLICT, "its cells were refused");
}
END_TEST

static const char *const damage_reasons[] = {
    "not in its cavity",     "not in its cavity", "not in its cavity", "does not fit together",
    "does not fit together", "no cell 99",        "would be"};

static void damage_saved(void *context, cz_node from, cz_node to, cz_message *message)
{
    (void)from, (void)to;
    int kind = *(const int *)context;
    const cz_pb_command *command =
        message->note->body_case == CZ_NOTE(COMMAND) ? message->note->command : NULL;
    for (size_t i = 0; command && i < command->n_restore; i++) {
        const cz_pb_state *state = command->restore[i];
        cz_pb_saved_mobile *mobile =
            state->forms && state->forms->n_mobiles ? state->forms->mobiles[0] : NULL;
        if (mobile) {
            mobile->cells[0] = kind == 0 ? 99 : mobile->cells[0];
            mobile->positions[0] = kind == 1 ? 50 : mobile->positions[0];
            mobile->cavity += kind == 2;
            mobile->n_velocities -= kind == 3;
        }
        if (state->n_cavities) {
            cz_pb_saved_cavity *cavity = state->cavities[0];
            cavity->vertices->n_values -= kind == 4;
            cavity->carvings[0]->cells[1] = kind == 5 ? 99 : cavity->carvings[0]->cells[1];
            cavity->vertices->values[2] = kind == 6 ? 9 : cavity->vertices->values[2];
        }
    }
}

START_TEST(a_damaged_checkpoint_stops_its_world_with_the_reason)
{
    add_speck((cz_vec3){0.5, 0.5, 0.5}, CZ_MOBILE_FALLING);
    ck_assert_ok(cz_burrow_carve(&lab, room, CZ_CARVE_MERGE, (uint32_t[]){0, 1}, 2, NULL, &error));
    cz_lab_run(&lab, 1);
    lab.sim->packs = true;
    lab.sim->hooks = (cz_sim_hooks){.context = &_i, .arriving = damage_saved};
    cz_sim_retire_worker(lab.sim, lab.service, 1);
    ck_assert_refused(cz_sim_step(lab.sim, lab.world, NULL, &error), CZ_ERROR_FAILED, damage_reasons[_i]);
    lab.sim->hooks = (cz_sim_hooks){0};
}
END_TEST

static cz_status enclose_carve_and_step(cz_id wire)
{
    cz_mobile_def def = cz_burrow_settings(room, CZ_MOBILE_DRIVEN);
    def.reaction = CZ_REACTION_INSERT;
    CZ_TRY(cz_bodies_enclose(lab.world, &wire, 1, &def, &error));
    CZ_TRY(
        cz_burrow_carve(&lab, room, CZ_CARVE_SPLIT, (uint32_t[]){0}, 1, (uint32_t[]){0, 6, 21, 15}, &error));
    CZ_TRY(cz_burrow_carve(&lab, room, CZ_CARVE_FILL, (uint32_t[]){5}, 1, NULL, &error));
    CZ_TRY(cz_burrow_carve(&lab, room, CZ_CARVE_MERGE, (uint32_t[]){5, 6}, 2, NULL, &error));
    CZ_TRY(cz_lab_try_to_deform(&lab, room, grid.vertices.items, 45, &error));
    CZ_TRY(cz_sim_step(lab.sim, lab.world, NULL, &error));
    CZ_TRY(cz_lab_try_to_deform(&lab, wire, (double[]){-1.5, 0, -1, 1.5, 0, -1}, 2, &error));
    return cz_sim_step(lab.sim, lab.world, NULL, &error);
}

START_TEST(running_out_of_memory_is_an_error_that_says_so)
{
    size_t failures = 0;
    for (long spared = 0, past_the_last = 0; !past_the_last; spared++) {
        cz_id wire =
            cz_lab_add(&lab, cz_burrow_mobile(&lab, CZ_SHAPE_CABLE, (cz_vec3[]){{-1.5, 0, 0}, {1.5, 0, 0}}, 2,
                                              (cz_vec3){0, 0.5, 0.5}));
        lab.sim->packs = false;
        cz_lab_run(&lab, 1);
        cz_sim_settle(lab.sim);
        cz_memory_fail_after(spared);
        cz_status status = enclose_carve_and_step(wire);
        past_the_last = cz_memory_fail_after(-1);
        ck_assert_msg(status == CZ_OK || strstr(error.message, "out of memory"), "allocation %ld: %s", spared,
                      error.message);
        failures += status != CZ_OK;
        close_room();
        open_room();
    }
    ck_assert_uint_gt(failures, 100);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("cavities in worlds");
    TCase *cases = cz_test_case(suite, "worlds");
    tcase_add_checked_fixture(cases, open_room, close_room);
    tcase_add_test(cases, targets_go_in_and_places_and_bumps_come_out);
    tcase_add_test(cases, a_floor_that_rises_or_is_filled_carries_what_lies_on_it);
    tcase_add_test(cases, unfit_edits_are_refused_in_the_report_and_change_nothing);
    tcase_add_test(cases, what_needs_no_geometry_is_refused_at_once);
    tcase_add_loop_test(cases, a_mobile_that_is_let_out_or_loses_its_cavity_stays_where_it_is, 0, 2);
    tcase_add_test(cases, to_other_bodies_a_cavity_is_a_hollow_surface_and_a_mobile_is_where_it_has_got_to);
    tcase_add_test(cases, unfit_cells_that_reach_the_workers_are_refused_there);
    tcase_add_loop_test(cases, a_damaged_checkpoint_stops_its_world_with_the_reason, 0,
                        CZ_COUNT_OF(damage_reasons));
    tcase_add_test(cases, running_out_of_memory_is_an_error_that_says_so);
    return suite;
}
