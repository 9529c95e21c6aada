/* Meshes, compounds and height fields on their way through the library and the service. */
#include <math.h>

#include "proto/contacts.h"
#include "proto/validate.h"
#include "tests/sim/cluster.h"
#include "tests/support/balls.h"

enum {
    BEADS = 40
};

static cz_error error;
static cz_sim *sim;
static cz_service *service;
static cz_world *world;

static const cz_pose origin = {.orientation[3] = 1};
static const double corners[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
static const double heights[] = {1, 2, 3, 4, 5, 6};
static const cz_shape_def sheet = {sizeof sheet,
                                   CZ_SHAPE_MESH,
                                   .vertices = corners,
                                   .vertex_count = 3,
                                   .triangles = (const uint32_t[]){0, 1, 2},
                                   .triangle_count = 1,
                                   .thickness = 0.5,
                                   .accelerator = CZ_ACCELERATOR_GRID};
static const cz_shape_def field = {sizeof field, CZ_SHAPE_HEIGHTFIELD, .size = {3, 2}, .heights = heights,
                                   .rows = 2,    .columns = 3};

/* Bead i lies at y = i, and sinks into the plane z = 0 by i / 128. */
static cz_shape_def make_beads(void)
{
    static cz_shape_def parts[BEADS];
    static cz_pose poses[BEADS];
    for (size_t i = 0; i < BEADS; i++) {
        parts[i] = cz_test_shape(CZ_SHAPE_SPHERE);
        poses[i] = (cz_pose){{0, (double)i, 0.5 - (double)i / 128}, {0, 0, 0, 2}};
    }
    return (cz_shape_def){sizeof(cz_shape_def), CZ_SHAPE_COMPOUND, .parts = parts, .part_poses = poses,
                          .part_count = BEADS};
}

static void open_world(void)
{
    sim = cz_sim_create(1, 3);
    service = cz_sim_connect(sim);
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.spread = true;
    ck_assert_ok(cz_world_create(service, &def, &world, &error));
}

static void close_world(void)
{
    cz_world_close(world);
    cz_service_close(service);
    cz_sim_free(sim);
}

static cz_id add_shape(cz_shape_def def)
{
    cz_id id = 0;
    ck_assert_ok(cz_shapes_add(world, &def, 1, sizeof def, &id, &error));
    return id;
}

/* The plane is a. */
static void expect_beads(const cz_report *report, size_t row)
{
    const uint32_t *starts = cz_report_point_starts(report) + row;
    ck_assert(cz_report_flags(report)[row] == CZ_CONTACT_SITES && starts[1] - starts[0] == BEADS);
    for (size_t at = starts[0], bead = BEADS - 1; at < starts[1]; at++, bead--) {
        ck_assert(cz_report_features(report)[2 * at] == CZ_NO_FEATURE &&
                  cz_report_features(report)[2 * at + 1] == bead);
        ck_assert(cz_report_points(report)[at].distance == -(double)bead / 128);
        ck_assert(cz_report_point_normals(report)[3 * at + 2] == 1);
    }
}

START_TEST(a_row_names_each_part_and_other_rows_keep_their_normal)
{
    cz_id ball = cz_test_add_shape(world, CZ_SHAPE_SPHERE);
    cz_body_def bodies[] = {cz_test_body(cz_test_add_shape(world, CZ_SHAPE_PLANE), 1, 0),
                            cz_test_body(ball, 2, -9), cz_test_body(add_shape(make_beads()), 3, 0),
                            cz_test_body(ball, 4, 9)};
    ck_assert_ok(cz_bodies_add(world, bodies, CZ_COUNT_OF(bodies), sizeof *bodies, NULL, &error));
    cz_report *report = NULL;
    for (int tick = 0; tick < 2; tick++) {
        ck_assert_ok(cz_sim_step(sim, world, &report, &error));
        ck_assert_uint_eq(cz_report_count(report), 3);
        expect_beads(report, 1);
        ck_assert(cz_report_flags(report)[2] == 0 &&
                  cz_report_point_normals(report)[3 * (BEADS + 1) + 2] == 1);
        ck_assert(cz_report_features(report)[1] == CZ_NO_FEATURE && !cz_report_ages(report));
        cz_report_free(report);
    }

    cz_hits *hits = NULL;
    cz_ray_def rays;
    cz_ray_def_init(&rays, sizeof rays);
    rays.count = 2;
    rays.origins = (double[]){0, 7, 5, 9, 0, 5};
    rays.directions = (double[]){0, 0, -1, 0, 0, -1};
    ck_assert_ok(cz_search_rays(world, &rays, &hits, &error));
    ck_assert(cz_hits_features(hits)[0] == 7 && cz_hits_features(hits)[1] == CZ_NO_FEATURE);
    cz_hits_free(hits);

    ck_assert_ok(cz_bodies_remove(world, &(cz_id){3}, 1, &error));
    ck_assert_ok(cz_sim_step(sim, world, &report, &error));
    ck_assert(cz_report_count(report) == 3 && !cz_report_features(report) &&
              !cz_report_point_normals(report));
    cz_report_free(report);
}
END_TEST

START_TEST(queries_give_the_sites_with_a_service_or_without)
{
    cz_shape_def defs[2] = {cz_test_shape(CZ_SHAPE_PLANE), make_beads()};
    cz_pair_def pairs[2];
    cz_pair_def_init(&pairs[0], sizeof *pairs);
    pairs[0].shape_b = 1;
    pairs[1] = pairs[0];
    pairs[1].pose_b.position[2] = 1;
    cz_report *report = NULL;
    ck_assert_ok(cz_service_query(service, defs, 2, sizeof *defs, pairs, 2, sizeof *pairs, &report, &error));
    expect_beads(report, 0);
    ck_assert_uint_eq(cz_report_point_starts(report)[2], BEADS + 1); /* apart, it has only the nearest */
    cz_report_free(report);

    cz_shape *shapes[2];
    cz_contact contact;
    ck_assert_ok(cz_shape_create(&defs[0], &shapes[0], &error));
    ck_assert_ok(cz_shape_create(&defs[1], &shapes[1], &error));
    ck_assert_ok(cz_shape_contacts(shapes[0], &origin, shapes[1], &origin, 0, &report, &error));
    expect_beads(report, 0);
    cz_report_free(report);
    ck_assert_ok(cz_shape_contacts(shapes[0], &origin, shapes[1], &pairs[1].pose_b, 0.5, &report, &error));
    ck_assert_uint_eq(cz_report_count(report), 0);
    cz_report_free(report);
    ck_assert_ok(cz_shape_contact(shapes[0], &origin, shapes[1], &pairs[1].pose_b, &contact, &error));
    ck_assert(contact.distance == 1 - (BEADS - 1) / 128.0);
    cz_shape_free(shapes[0]);
    cz_shape_free(shapes[1]);
}
END_TEST

START_TEST(shapes_are_read_back_as_they_were_given)
{
    cz_id ids[] = {add_shape(sheet), add_shape(field), add_shape(make_beads())};
    cz_shapes *shapes = NULL;
    ck_assert_ok(cz_shapes_read(world, ids, CZ_COUNT_OF(ids), &shapes, &error));
    const cz_shape_def *def = cz_shapes_def(shapes, 0);
    ck_assert(def->triangle_count == 1 && def->triangles[2] == 2 && def->vertices[7] == 1);
    ck_assert(def->thickness == 0.5 && def->accelerator == CZ_ACCELERATOR_GRID && !def->self_collision);
    def = cz_shapes_def(shapes, 1);
    ck_assert(def->rows == 2 && def->columns == 3 && def->heights[5] == 6 && def->size[1] == 2);
    def = cz_shapes_def(shapes, 2);
    ck_assert(def->part_count == BEADS && def->parts[9].radius == 0.5 && def->part_poses[9].position[1] == 9);
    cz_shapes_free(shapes);
}
END_TEST

START_TEST(what_cannot_be_is_refused_by_name)
{
    for (int i = 0; i < 2; i++) {
        cz_body_def body = cz_test_body(add_shape(i ? field : sheet), 1, 0);
        body.motion = CZ_MOTION_DYNAMIC;
        ck_assert_refused(cz_test_add(world, body, &error), CZ_ERROR_UNSUPPORTED, "use a compound");
        cz_shape *shape = NULL;
        ck_assert_ok(cz_shape_create(i ? &field : &sheet, &shape, &error));
        ck_assert_refused(cz_shape_mass_properties(shape, NULL, NULL, NULL, &error), CZ_ERROR_UNSUPPORTED,
                          "no mass");
        cz_shape_free(shape);
    }
    cz_shape_def def = sheet;
    def.vertex_count = 2;
    ck_assert_refused(cz_shape_def_check(&def, &error), CZ_ERROR_INVALID, "the corner 2");
    def.triangle_count = SIZE_MAX / 2;
    ck_assert_refused(cz_shape_def_check(&def, &error), CZ_ERROR_LIMIT, "triangles");
    def = field;
    def.rows = SIZE_MAX / 2;
    ck_assert_refused(cz_shape_def_check(&def, &error), CZ_ERROR_LIMIT, "triangles");
    def = (cz_shape_def){sizeof def, CZ_SHAPE_COMPOUND, .parts = &sheet, .part_count = 1};
    ck_assert_refused(cz_shape_def_check(&def, &error), CZ_ERROR_INVALID,
                      "part 0: a compound's parts are convex");
    def.part_count = CZ_MAX_PARTS + 1;
    ck_assert_refused(cz_shape_def_check(&def, &error), CZ_ERROR_LIMIT, "parts");

    cz_limits limits = cz_default_limits;
    limits.max_triangles = 3;
    cz_pb_shape view = {.n_heights = 6, .columns = 3};
    ck_assert_refused(cz_validate_shape_sizes(&(cz_pb_shape *){&view}, 1, &limits, &error), CZ_ERROR_LIMIT,
                      "4 triangles; the limit is 3 (the service's max_triangles)");
}
END_TEST

static cz_status meet_all_kinds(void)
{
    const cz_shape_def defs[] = {sheet, field, make_beads()};
    cz_id ids[CZ_COUNT_OF(defs)];
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.spread = true;
    CZ_TRY(cz_world_create(service, &def, &world, &error));
    CZ_TRY(cz_shapes_add(world, defs, CZ_COUNT_OF(defs), sizeof *defs, ids, &error));
    for (size_t i = 0; i < CZ_COUNT_OF(defs); i++) {
        CZ_TRY(cz_test_add(world, cz_test_body(ids[i], 0, 0), &error));
    }
    cz_report *report = NULL;
    CZ_TRY(cz_sim_step(sim, world, &report, &error));
    ck_assert_uint_eq(cz_report_count(report), 3);
    cz_report_free(report);
    return CZ_OK;
}

START_TEST(running_out_of_memory_is_an_error_and_never_a_missed_contact)
{
    bool past_the_last = false;
    for (long spared = 0; !past_the_last; spared++) {
        sim = cz_sim_create(1, 2);
        sim->packs = false;
        service = cz_sim_connect(sim);
        world = NULL;
        cz_memory_fail_after(spared);
        cz_status status = meet_all_kinds();
        past_the_last = cz_memory_fail_after(-1);
        ck_assert_msg(status == CZ_OK || (!past_the_last && strstr(error.message, "out of memory")),
                      "allocation %ld: %s", spared, error.message);
        close_world();
    }
}
END_TEST

/* Row 1 has sites, and row 2 an age. */
static cz_pb_contacts *write_rows(cz_message *message, size_t first, size_t end)
{
    cz_site sites[9];
    for (uint32_t i = 0; i < CZ_COUNT_OF(sites); i++) {
        sites[i] = (cz_site){{.distance = i, .normal = {1}, .point_count = CZ_MAX_POINTS, .converged = true},
                             {{i, i}}};
    }
    cz_pb_contacts *table = cz_contacts_create(message, end - first, CZ_MAX_POINTS * (end - first));
    for (size_t row = first; row < end; row++) {
        cz_contacts_put_pair(table, 1, 2 + row, CZ_EVENT_BEGIN);
        if (row == 1) {
            ck_assert(cz_contacts_put_sites(table, &(cz_sites){.list = {sites, CZ_COUNT_OF(sites), 0}}));
        } else {
            cz_contacts_put(table, &sites[row].contact);
        }
        ck_assert(cz_contacts_set_age(table, row == 2 ? 0.25 : 0));
    }
    return table;
}

START_TEST(rows_give_the_same_bytes_and_digest_however_they_are_gathered)
{
    enum {
        ROWS = 4
    };
    cz_message *message = cz_message_create(cz_pb_nothing_type);
    const cz_pb_contacts *whole = write_rows(message, 0, ROWS);
    cz_pb_contacts *gathered = cz_contacts_create(message, ROWS, 0);
    uint64_t digest = 0;
    for (size_t row = 0; row < ROWS; row++) {
        const cz_pb_contacts *alone = write_rows(message, row, row + 1);
        ck_assert((alone->n_features > 0) == (row == 1) && (alone->n_ages > 0) == (row == 2));
        cz_contacts_need need = {0};
        cz_contacts_count_row(&need, alone, 0);
        ck_assert(cz_contacts_reserve(gathered, need));
        cz_contacts_put_pair(gathered, 1, 2 + row, CZ_EVENT_BEGIN);
        cz_contacts_put_row(gathered, alone, 0);
        digest += cz_contacts_digest(alone);
    }
    uint8_t bytes[2][8192];
    size_t size = protobuf_c_message_pack(&whole->base, bytes[0]);
    ck_assert_uint_eq(protobuf_c_message_pack(&gathered->base, bytes[1]), size);
    ck_assert_mem_eq(bytes[0], bytes[1], size);
    ck_assert_uint_eq(digest, cz_contacts_digest(whole));
    cz_message_release(message);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("concave");
    TCase *tests = cz_test_case(suite, "service");
    tcase_add_checked_fixture(tests, open_world, close_world);
    tcase_add_test(tests, a_row_names_each_part_and_other_rows_keep_their_normal);
    tcase_add_test(tests, queries_give_the_sites_with_a_service_or_without);
    tcase_add_test(tests, shapes_are_read_back_as_they_were_given);
    tcase_add_test(tests, what_cannot_be_is_refused_by_name);
    tcase_add_test(cz_test_case(suite, "tables"),
                   rows_give_the_same_bytes_and_digest_however_they_are_gathered);
    tcase_add_test(cz_test_case(suite, "memory"),
                   running_out_of_memory_is_an_error_and_never_a_missed_contact);
    return suite;
}
