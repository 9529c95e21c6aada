/* The files of every version that has been released still open, and their worlds go on as they stood.
 * fixtures/make has the scenes. */
#include <sys/stat.h>

#include "server/daemon/store.h"
#include "tests/system/store/durable.h"

enum {
    FLOOR = 1,
    SLIDER,
    CRATE,
    BALL,
    FIRST_SUNKEN,
    LAST_SUNKEN = 9,
    LATECOMER = 12,
    TICK = 30
};

#define DT 0.01
#define GRAVITY 9.81
#define CRATE_MASS 10

static const char *const versions[] = {"version-1"};

static const char *fixture(int version, const char *ending)
{
    return cz_test_format("%s/tests/system/store/fixtures/%s.%s", CZ_SOURCE_DIR, versions[version], ending);
}

static void assert_bodies(cz_world *world)
{
    cz_error error;
    cz_bodies *bodies = NULL;
    ck_assert_ok(cz_bodies_read(world, &bodies, &error));
    ck_assert(cz_bodies_tick(bodies) == TICK + 1 && cz_bodies_count(bodies) == LATECOMER);
    ck_assert_str_eq(cz_bodies_names(bodies)[CRATE - 1], "crate");
    ck_assert_str_eq(cz_bodies_names(bodies)[LATECOMER - 1], "latecomer");
    ck_assert_double_eq_tol(cz_bodies_positions(bodies)[3 * (size_t)(SLIDER - 1)], (TICK + 1) * DT, 1e-12);
    ck_assert_double_eq_tol(cz_bodies_velocities(bodies)[3 * (size_t)(BALL - 1) + 2],
                            -GRAVITY * (TICK + 1) * DT, 1e-12);
    cz_bodies_free(bodies);
}

/* The ignored and the filtered body are in the floor too. */
static void assert_contacts(const cz_report *report)
{
    ck_assert(cz_report_tick(report) == TICK && cz_report_count(report) == 3 + LAST_SUNKEN - FIRST_SUNKEN);
    for (size_t i = 0; i < cz_report_count(report); i++) {
        cz_id body = cz_report_b(report)[i];
        ck_assert_uint_eq(cz_report_a(report)[i], FLOOR);
        ck_assert_uint_eq(cz_report_events(report)[i], body == LATECOMER ? CZ_EVENT_BEGIN : CZ_EVENT_PERSIST);
        if (body == CRATE) {
            ck_assert_double_eq_tol(cz_report_forces(report)[3 * i + 2], CRATE_MASS * GRAVITY, 0.01);
        } else {
            ck_assert(body == LATECOMER || (body >= FIRST_SUNKEN && body <= LAST_SUNKEN));
            ck_assert_double_eq_tol(cz_report_distances(report)[i], -0.5, 1e-6);
        }
    }
}

static void assert_world_goes_on(void)
{
    cz_error error;
    cz_service *service = cz_durable_dial();
    cz_join_def def;
    cz_join_def_init(&def, sizeof def);
    def.name = "fixture";
    cz_world *world = NULL;
    cz_report *report = NULL;
    ck_assert_ok(cz_world_join(service, &def, &world, &error));
    ck_assert_ok(cz_world_step(world, &report, &error));
    assert_contacts(report);
    assert_bodies(world);
    cz_report_free(report);
    cz_world_close(world);
    cz_service_close(service);
}

START_TEST(a_store_opens)
{
    const char *path = fixture(_i, "db");
    ck_assert_int_eq(mkdir("data", S_IRWXU), 0);
    cz_test_write_bytes("data/" CZ_STORE_FILE, cz_test_read(path), (size_t)cz_file_size(path));
    cz_durable_serve("data", "3");
    assert_world_goes_on();
}
END_TEST

START_TEST(an_export_is_imported)
{
    cz_cluster_serve(CZ_DURABLE_URL, "1");
    ck_assert_exit(CZ_RUN("world", "import", fixture(_i, "export"), "--connect", CZ_DURABLE_URL), 0, "");
    assert_world_goes_on();
}
END_TEST

START_TEST(a_recording_replays)
{
    ck_assert_exit(CZ_RUN("replay", fixture(_i, "recording"), "--contacts", "-"), 0,
                   "Replayed 12 ticks of \"spheres\" from tick 0: every report matches");
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("older files");
    TCase *tests = cz_test_case(suite, "older");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_loop_test(tests, a_store_opens, 0, CZ_COUNT_OF(versions));
    tcase_add_loop_test(tests, an_export_is_imported, 0, CZ_COUNT_OF(versions));
    tcase_add_loop_test(tests, a_recording_replays, 0, CZ_COUNT_OF(versions));
    return suite;
}
