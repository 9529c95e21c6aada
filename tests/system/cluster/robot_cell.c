/* Two robot arms along their recorded motion, over three worker processes. */
#include "tests/system/cluster/cluster.h"

#define CELL CZ_SHARED_DIR "/data/robot-cell/"

START_TEST(three_worker_processes_write_the_embedded_bytes)
{
    const char *scene = CELL "scene.yaml";
    const char *motion = CELL "motion.jsonl";
    ck_assert_exit(CZ_RUN("run", scene, "--motion", motion, "--contacts", "embedded"), 0, "");
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "0");
    for (int i = 0; i < 3; i++) {
        cz_cluster_join(server);
    }
    const char *url = cz_cluster_url(server);
    ck_assert_exit(CZ_RUN("run", scene, "--motion", motion, "--connect", url, "--spread", "--keep",
                          "--contacts", "spread"),
                   0, "");
    cz_cluster_assert_same("embedded", "spread");
    cz_census census = cz_cluster_census(url);
    ck_assert(census.workers == 3 && census.bodies == 16 && census.fewest_bodies > 0);
}
END_TEST

Suite *cz_test_suite(void)
{
    cz_test_need_shared("data/robot-cell/scene.yaml");
    Suite *suite = suite_create("cluster robot cell");
    TCase *tests = cz_test_case(suite, "robot cell");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(tests, three_worker_processes_write_the_embedded_bytes);
    return suite;
}
