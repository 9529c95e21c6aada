/* One thread of a process is frozen, as a debugger does it, while the others go on sending heartbeats. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/system/cluster/cluster.h"

static void set_up(void)
{
    cz_test_folder_enter();
    setenv("COLLIZONE_WATCHDOG_TIMEOUT", "2", 1);
}

/* The loop runs on the process's first thread, which keeps the program's name. */
static pid_t find_thread(const cz_process *process, const char *name)
{
    pid_t found = strcmp(name, "loop") == 0 ? process->pid : 0;
    glob_t threads;
    ck_assert_int_eq(glob(cz_test_format("/proc/%d/task/*", (int)process->pid), 0, NULL, &threads), 0);
    for (size_t i = 0; !found && i < threads.gl_pathc; i++) {
        char line[32] = "";
        FILE *file = fopen(cz_test_format("%s/comm", threads.gl_pathv[i]), "r");
        ck_assert(file && fgets(line, sizeof line, file) && fclose(file) == 0);
        if (strcmp(line, cz_test_format("%s\n", name)) == 0) {
            found = (pid_t)strtol(strrchr(threads.gl_pathv[i], '/') + 1, NULL, 10);
        }
    }
    globfree(&threads);
    ck_assert_msg(found, "no thread is called \"%s\"", name);
    return found;
}

static pid_t freeze(const cz_process *process, const char *name)
{
    pid_t thread = find_thread(process, name);
    ck_assert(ptrace(PTRACE_SEIZE, thread, NULL, NULL) == 0 &&
              ptrace(PTRACE_INTERRUPT, thread, NULL, NULL) == 0);
    ck_assert_int_eq(waitpid(thread, NULL, __WALL), thread);
    return thread;
}

static void assert_gives_up(cz_process *process, pid_t thread, const char *name)
{
    if (thread != process->pid) {
        ck_assert_int_eq(waitpid(thread, NULL, __WALL), thread);
    }
    ck_assert_exit(cz_process_wait(process), 1,
                   cz_test_format("the thread \"%s\" has been stuck for 2 s", name));
}

START_TEST(a_worker_process_with_a_stuck_thread_exits_and_the_run_goes_on)
{
    const char *name = (const char *[]){"worker 2", "jobs 2", "loop"}[_i];
    cz_cluster_write_scene(200, 20);
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "1");
    cz_process *victim = cz_cluster_join(server);
    ck_assert_uint_eq(cz_cluster_census(cz_cluster_url(server)).workers, 2);
    pid_t thread = freeze(victim, name);
    cz_process *run =
        CZ_START("run", "scene.yaml", "--connect", cz_cluster_url(server), "--spread", "--contacts", "got");
    assert_gives_up(victim, thread, name);
    ck_assert_exit(cz_process_wait(run), 0, "");
    cz_cluster_assert_same("expected.jsonl", "got");
    cz_cluster_stop(server);
}
END_TEST

START_TEST(a_coordinator_whose_loop_is_stuck_exits)
{
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "1");
    cz_cluster_census(cz_cluster_url(server));
    assert_gives_up(server, freeze(server, "loop"), "loop");
}
END_TEST

START_TEST(neither_idleness_nor_a_pause_of_the_whole_process_counts)
{
    cz_cluster_write_scene(200, 20);
    cz_process *idle = cz_cluster_serve(CZ_ANY_PORT, "1");
    cz_cluster_check_run(cz_cluster_url(idle));
    cz_process *busy = cz_cluster_serve(CZ_ANY_PORT, "1");
    cz_cluster_start_run(cz_cluster_url(busy), "busy");
    ck_assert_int_eq(kill(busy->pid, SIGSTOP), 0);
    sleep(3);
    ck_assert_int_eq(kill(busy->pid, SIGCONT), 0);
    cz_cluster_check_run(cz_cluster_url(busy));
    cz_cluster_stop(busy);
    cz_cluster_stop(idle);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("cluster watchdog");
    TCase *tests = cz_test_case(suite, "watchdog");
    tcase_add_checked_fixture(tests, set_up, cz_test_folder_leave);
    tcase_add_loop_test(tests, a_worker_process_with_a_stuck_thread_exits_and_the_run_goes_on, 0, 3);
    tcase_add_test(tests, a_coordinator_whose_loop_is_stuck_exits);
    tcase_add_test(tests, neither_idleness_nor_a_pause_of_the_whole_process_counts);
    return suite;
}
