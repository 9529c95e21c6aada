/* Workers are lost in the middle of a run of falling spheres, which must write what an undisturbed one does.
 * The run writes into a pipe, so it cannot get ahead of what the test means to do to it. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/system/cluster/network.h"

#define RUN "run", (CZ_SOURCE_DIR "/config/scenes/spheres.yaml"), "--steps", "120"

static struct {
    cz_process *process;
    FILE *contacts;
    const char *expected;
    size_t size, matched;
} run;

static void set_up(void)
{
    cz_test_folder_enter();
    setenv("COLLIZONE_FAILURE_TIMEOUT", "2", 1);
    cz_network_lay();
    ck_assert_exit(CZ_RUN(RUN, "--workers", "1", "--contacts", "expected", "--poses", "expected-poses"), 0,
                   "");
    run.expected = cz_test_read("expected");
    run.size = strlen(run.expected);
}

/* Reads the run's contacts up to that share of them. */
static void follow(size_t per_cent)
{
    for (; run.matched < run.size * per_cent / 100; run.matched++) {
        if (getc(run.contacts) != run.expected[run.matched]) {
            ck_abort_msg("the contacts differ at byte %zu. The run said: %.300s\nThe coordinator: %.900s",
                         run.matched, cz_test_read(run.process->err_path),
                         cz_test_read(cz_places[0].daemon->err_path));
        }
    }
}

static void start(void)
{
    cz_network_start_service("0");
    ck_assert_int_eq(mkfifo("contacts", S_IRUSR | S_IWUSR), 0);
    run.process = CZ_START_AT(0, cz_test_command, RUN, "--connect", CZ_NETWORK_URL, "--spread", "--keep",
                              "--contacts", "contacts", "--poses", "poses");
    run.contacts = fopen("contacts", "re");
    ck_assert_ptr_nonnull(run.contacts);
    follow(25);
    ck_assert_int_gt(cz_network_census().fewest_bodies, 0);
    follow(30);
}

/* What is left must share the world, and have had to go back for it. */
static void finish(size_t workers)
{
    follow(100);
    ck_assert(getc(run.contacts) == EOF && fclose(run.contacts) == 0);
    ck_assert_exit(cz_process_wait(run.process), 0, "");
    ck_assert(strcmp(cz_test_read("expected-poses"), cz_test_read("poses")) == 0);
    cz_census census = cz_network_census();
    ck_assert_uint_eq(census.workers, workers);
    ck_assert(census.fewest_bodies > 0 && census.recoveries > 0);
    cz_cluster_stop(cz_places[0].daemon);
}

static void signal_worker(int place, int number)
{
    ck_assert_int_eq(kill(cz_places[place].daemon->pid, number), 0);
}

static void await_dropped(int place)
{
    cz_cluster_await(cz_places[0].daemon,
                     cz_test_format("dropped the process at tcp://10.0.0.%d:", place + 1), 1);
}

START_TEST(one_is_killed)
{
    start();
    signal_worker(1, SIGKILL);
    finish(2);
}
END_TEST

START_TEST(one_is_frozen_and_wakes_with_old_messages)
{
    start();
    signal_worker(2, SIGSTOP);
    follow(50);
    await_dropped(2);
    signal_worker(2, SIGCONT);
    follow(60);
    cz_cluster_await(cz_places[2].daemon, "joined", 2);
    finish(3);
}
END_TEST

/* The second is missed later if it is only frozen, by when the recovery from the first is waiting for it. */
START_TEST(two_go_at_once)
{
    start();
    signal_worker(1, SIGKILL);
    signal_worker(3, _i ? SIGSTOP : SIGKILL);
    finish(1);
}
END_TEST

/* From everyone, or from its peers alone. It is the oldest, so a tie would not pick it. */
START_TEST(one_is_cut_off_until_the_partition_heals)
{
    start();
    for (int other = 0; other <= CZ_NETWORK_WORKERS; other++) {
        if (other > 1 || (other == 0 && _i == 0)) {
            cz_network_cut(1, other);
        }
    }
    follow(50);
    await_dropped(1);
    cz_cluster_await(cz_places[1].daemon, "lost its place", 1);
    ck_assert_uint_eq(cz_network_census().workers, 2);
    cz_network_mend();
    cz_cluster_await(cz_places[1].daemon, "joined", 2);
    finish(3);
}
END_TEST

START_TEST(two_lose_each_other_and_the_younger_goes)
{
    start();
    cz_network_cut(1, 2);
    await_dropped(2);
    finish(2);
}
END_TEST

START_TEST(all_go_and_the_world_waits_for_one)
{
    start();
    for (int place = 1; place <= CZ_NETWORK_WORKERS; place++) {
        signal_worker(place, SIGKILL);
    }
    for (int place = 1; place <= CZ_NETWORK_WORKERS; place++) {
        await_dropped(place);
    }
    cz_process *status =
        cz_process_wait(CZ_START_AT(0, cz_test_command, "status", "--connect", CZ_NETWORK_URL));
    ck_assert_msg(strstr(status->out, "waiting for a worker"), "status says: %s", status->out);
    cz_network_start_worker(2);
    finish(1);
}
END_TEST

START_TEST(one_is_killed_while_another_has_a_slow_link)
{
    cz_network_delay(1, "3+1");
    start();
    signal_worker(3, SIGKILL);
    finish(2);
}
END_TEST

Suite *cz_test_suite(void)
{
    cz_network_need("sh -c 'nft list ruleset && ip tuntap add mode tap && command -v vde_switch && command "
                    "-v wirefilter'",
                    "iproute2, nftables, vde-switch and vde-wirefilter");
    Suite *suite = suite_create("cluster losses");
    TCase *tests = cz_test_case(suite, "losses");
    tcase_add_checked_fixture(tests, set_up, cz_test_folder_leave);
    tcase_add_test(tests, one_is_killed);
    tcase_add_test(tests, one_is_frozen_and_wakes_with_old_messages);
    tcase_add_loop_test(tests, two_go_at_once, 0, 2);
    tcase_add_loop_test(tests, one_is_cut_off_until_the_partition_heals, 0, 2);
    tcase_add_test(tests, two_lose_each_other_and_the_younger_goes);
    tcase_add_test(tests, all_go_and_the_world_waits_for_one);
    tcase_add_test(tests, one_is_killed_while_another_has_a_slow_link);
    return suite;
}
