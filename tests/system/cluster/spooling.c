/* A world that is large enough for its journal to be spooled, and for its checkpoints to come in many parts.
 */
#include <stdlib.h>

#include "server/base/array.h"
#include "tests/support/balls.h"
#include "tests/support/random.h"
#include "tests/system/cluster/cluster.h"

enum {
    BODIES = 8000,
    /* Their moves are more than a journal keeps, so there is a checkpoint before the loss. */
    TICKS_TO_LOSS = 24,
    TICKS = 27
};

#define SIDE 24.0 /* metres, at which there are more pairs than bodies */

typedef struct crowd {
    cz_service *service;
    cz_world *world;
} crowd;

static cz_id ids[BODIES];
static double positions[3 * BODIES], orientations[4 * BODIES];

static crowd open_crowd(const char *url)
{
    cz_error error;
    cz_service_def service;
    cz_service_def_init(&service, sizeof service);
    service.url = url;
    crowd made = {0};
    ck_assert_ok(cz_service_open(&service, &made.service, &error));
    ck_assert_ok(cz_world_create(made.service, NULL, &made.world, &error));
    cz_shape_def cylinder = cz_test_shape(CZ_SHAPE_CYLINDER);
    cylinder.length = 1;
    cz_id shapes[2] = {cz_test_add_shape(made.world, CZ_SHAPE_SPHERE)};
    ck_assert_ok(cz_shapes_add(made.world, &cylinder, 1, sizeof cylinder, &shapes[1], &error));
    cz_body_def *defs = calloc(BODIES, sizeof *defs);
    for (size_t i = 0; i < BODIES; i++) {
        defs[i] = cz_test_body(shapes[i % 2], ids[i] = i + 1, 0);
        memcpy(defs[i].pose.position, positions + 3 * i, sizeof defs[i].pose.position);
    }
    ck_assert_ok(cz_bodies_add(made.world, defs, BODIES, sizeof *defs, NULL, &error));
    free(defs);
    return made;
}

static cz_report *step(cz_world *world)
{
    cz_error error;
    cz_move_def moves;
    cz_move_def_init(&moves, sizeof moves);
    moves.count = BODIES;
    moves.ids = ids;
    moves.positions = positions;
    moves.orientations = orientations;
    cz_report *report = NULL;
    ck_assert_ok(cz_bodies_move(world, &moves, &error));
    ck_assert_ok(cz_world_step(world, &report, &error));
    return report;
}

static void step_both(crowd *crowds)
{
    cz_report *expected = step(crowds[0].world);
    cz_report *report = step(crowds[1].world);
    size_t rows = cz_report_count(expected);
    ck_assert(rows > BODIES / 2 && cz_report_count(report) == rows);
    ck_assert_mem_eq(cz_report_b(report), cz_report_b(expected), rows * sizeof(cz_id));
    ck_assert_mem_eq(cz_report_events(report), cz_report_events(expected), rows * sizeof(uint32_t));
    ck_assert_mem_eq(cz_report_normals(report), cz_report_normals(expected), 3 * rows * sizeof(double));
    cz_report_free(expected);
    cz_report_free(report);
}

START_TEST(a_world_recovers_from_its_spool_or_without_one)
{
    bool has_folder = _i == 0;
    setenv("TMPDIR", has_folder ? "." : "absent", 1);
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "0");
    cz_cluster_join(server);
    cz_process *victim = cz_cluster_join(server);
    cz_random random = {1};
    for (size_t i = 0; i < CZ_COUNT_OF(positions); i++) {
        positions[i] = cz_random_between(&random, 0, SIDE);
        cz_random_unit(&random, orientations + 4 * (i / 3), 4);
    }
    crowd crowds[] = {open_crowd(NULL), open_crowd(cz_cluster_url(server))};
    bool spooled = false;
    for (size_t tick = 0; tick < TICKS; tick++) {
        if (tick == TICKS_TO_LOSS) {
            cz_process_stop(victim, SIGKILL);
        }
        step_both(crowds);
        spooled |= cz_test_has_spooled(server->pid);
        /* A third stand still, and so depend on the bounds that a checkpoint leaves out. */
        for (size_t i = 0; i < BODIES; i++) {
            positions[3 * i + tick % 3] += i % 3 ? cz_random_between(&random, -0.02, 0.02) : 0;
        }
    }
    const char *log = cz_test_read(server->err_path);
    ck_assert_msg(strstr(log, "its checkpoint of tick") && !strstr(log, "of tick 0"), "%.900s", log);
    ck_assert(spooled == has_folder && (strstr(log, "stay in memory") == NULL) == has_folder);
    for (size_t i = 0; i < CZ_COUNT_OF(crowds); i++) {
        cz_world_close(crowds[i].world);
        cz_service_close(crowds[i].service);
    }
    cz_cluster_stop(server);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("cluster spooling");
    TCase *tests = cz_test_case(suite, "spooling");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_loop_test(tests, a_world_recovers_from_its_spool_or_without_one, 0, 2);
    return suite;
}
