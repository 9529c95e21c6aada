/* Clearances between real meshes: a closed surface, and triangle soups. */
#include "tests/unit/proximity/gauges.h"
#include "tests/unit/proximity/loading.h"

static piece piece_of_file(const char *path, double scale)
{
    return piece_of_mesh(load_mesh(path, scale));
}

START_TEST(two_cows_back_to_belly)
{
    piece bodies[2] = {piece_of_file(CZ_SHARED_DIR "/data/meshes/spot.obj", 1),
                       piece_of_file(CZ_SHARED_DIR "/data/meshes/spot.obj", 1)};
    bodies[1].pose = pose_at(0.9, 0.1, 0.1, (cz_vec3){0.1, 1, 0.2}, 3);
    cz_gauge *gauge = gauge_between(bodies, (cz_gauge_def){CZ_GAUGE_EXACT, .distance = 0.3});
    gauge_run(gauge, bodies, 0);
    check_gaps(gauge, bodies, oracle_of(bodies));
    ck_assert_uint_ge(check_minima(gauge, bodies), 2);
    ck_assert_int_ge(count_convergent_seeds(bodies, 0.3, 5), 190);
    cz_gauge_free(gauge);
    piece_free(&bodies[0]);
    piece_free(&bodies[1]);
}
END_TEST

START_TEST(a_robot_passes_through_a_soup)
{
    piece bodies[2] = {piece_of_file(CZ_SHARED_DIR "/data/meshes/fcl-env.obj", 5e-4),
                       piece_of_file(CZ_SHARED_DIR "/data/meshes/fcl-rob.obj", 5e-4)};
    cz_gauge *gauges[3];
    int close[3] = {0};
    for (int mode = 0; mode < 3; mode++) {
        gauges[mode] = gauge_between(bodies, (cz_gauge_def){(cz_gauge_mode)(mode + 1), .distance = 0.6});
    }
    for (int tick = 0; tick < 200; tick += 2) {
        bodies[1].pose =
            pose_at(0.004 * tick - 0.4, 0.1, 0.9 - 0.002 * tick, (cz_vec3){0.3, 1, 0.2}, 0.005 * tick);
        double truth = oracle_of(bodies);
        for (int mode = 0; mode < 3; mode++) {
            gauge_run(gauges[mode], bodies, (uint64_t)tick);
            check_gaps(gauges[mode], bodies, truth);
            close[mode] += least_of(gauges[mode]) <= truth + EPSILON;
        }
    }
    ck_assert_msg(close[0] == 100 && close[1] >= 95 && close[2] >= 95, "%d %d %d", close[0], close[1],
                  close[2]);
    for (int mode = 0; mode < 3; mode++) {
        cz_gauge_free(gauges[mode]);
    }
    piece_free(&bodies[0]);
    piece_free(&bodies[1]);
}
END_TEST

Suite *cz_test_suite(void)
{
    cz_test_need_shared("data/meshes/spot.obj");
    Suite *suite = suite_create("clearances of files");
    TCase *tests = cz_test_long_case(suite, "files");
    tcase_add_test(tests, two_cows_back_to_belly);
    tcase_add_test(tests, a_robot_passes_through_a_soup);
    return suite;
}
