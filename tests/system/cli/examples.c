/* The example programs, each as two processes and a service on loopback. */
#include <math.h>
#include <stdlib.h>

#include "tests/system/cli/json_lines.h"

static cz_process *first, *second;

static void run_both(const char *example, const char *first_role, const char *second_role)
{
    cz_process *service = CZ_START("serve", "--listen", "tcp://127.0.0.1:0", "--workers", "2");
    const char *said = cz_process_await(service, service->err_path, "tcp://127.0.0.1:");
    const char *url =
        cz_test_format("tcp://127.0.0.1:%ld", strtol(said + strlen("tcp://127.0.0.1:"), NULL, 10));
    const char *program = cz_test_format("%s/example_%s", CZ_EXAMPLES_DIR, example);
    first = cz_process_start((const char *[]){program, url, first_role, NULL});
    second = cz_process_start((const char *[]){program, url, second_role, NULL});
    ck_assert_exit(cz_process_wait(first), 0, "");
    ck_assert_exit(cz_process_wait(second), 0, "");
}

static void read_numbers(const cz_process *process, const char *after, double *numbers, size_t count)
{
    char *at = strstr(process->out, after);
    ck_assert_msg(at, "\"%s\" is not in: %s", after, process->out);
    at += strlen(after);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = strtod(at, &at);
    }
}

START_TEST(one_clients_tool_pushes_anothers_crates)
{
    run_both("shared_world", "crates", "tool");
    double places[3];
    read_numbers(first, "tick 300: the crates are at x =", places, 3);
    for (size_t i = 0; i < 3; i++) { /* in a row before the blade, whose face has reached 0.85 */
        ck_assert_double_eq_tol(places[i], 1 + 0.3 * (double)i, 0.005);
    }
    double force = 0;
    double friction = 0.5 * 3 * 2 * 9.81;
    read_numbers(second, "tick 300: the tool feels", &force, 1);
    ck_assert_double_eq_tol(force, -friction, 0.05 * friction);
}
END_TEST

START_TEST(two_integrators_keep_their_momentum)
{
    run_both("own_integrator", "left", "right");
    double left[3];
    double right[3];
    read_numbers(first, "after:", left, 3);
    read_numbers(second, "after:", right, 3);
    static const double total[3] = {1 - 1.5, 0, 0};
    double energy = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        ck_assert_double_eq_tol(left[axis] + right[axis], total[axis], 1e-11); /* they print 12 decimals */
        energy += left[axis] * left[axis] / 2 + right[axis] * right[axis] / (2 * 3);
    }
    ck_assert_msg(left[0] < 0 && left[1] < 0, "the lighter ball did not glance back: %s", first->out);
    ck_assert_double_lt(energy, 0.5 + 0.375);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("examples");
    TCase *tests = cz_cli_case(suite);
    tcase_add_test(tests, one_clients_tool_pushes_anothers_crates);
    tcase_add_test(tests, two_integrators_keep_their_momentum);
    return suite;
}
