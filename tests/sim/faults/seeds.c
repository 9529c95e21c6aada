/* Seeded trials. A failure's line has its seed after the test's name. COLLIZONE_SEED=N runs only that one,
 * and prints all that happens; COLLIZONE_TRIALS sets how many are run, and COLLIZONE_FIRST_SEED from which.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tests/sim/faults/trial.h"
#include "tests/support/test.h"

enum {
    ENOUGH_TO_REACH_ALL = 300,
#ifdef __SANITIZE_ADDRESS__
    DEFAULT_TRIALS = 40
#else
    DEFAULT_TRIALS = ENOUGH_TO_REACH_ALL
#endif
};

/* Shared, since each seed has a process of its own. */
static cz_tally *tally;

START_TEST(the_same_answer_with_seed)
{
    cz_trial_run((uint64_t)_i, getenv("COLLIZONE_SEED") != NULL, tally);
}
END_TEST

START_TEST(the_seeds_reach_every_case)
{
    for (cz_count count = 0; count < CZ_COUNTS; count++) {
        printf("%9zu %s\n", tally->of[count], cz_count_name(count));
    }
    fflush(stdout);
    for (cz_count count = 0; count < CZ_COUNTS; count++) {
        ck_assert_msg(tally->of[count] > 0, "no seed reached %s", cz_count_name(count));
    }
}
END_TEST

static int setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

Suite *cz_test_suite(void)
{
    tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (tally == MAP_FAILED) {
        abort();
    }
    int first = setting("COLLIZONE_SEED", setting("COLLIZONE_FIRST_SEED", 0));
    int trials = getenv("COLLIZONE_SEED") ? 1 : setting("COLLIZONE_TRIALS", DEFAULT_TRIALS);
    Suite *suite = suite_create("faults");
    TCase *tests = cz_test_case(suite, "trials");
    tcase_add_loop_test(tests, the_same_answer_with_seed, first, first + trials);
    if (trials >= ENOUGH_TO_REACH_ALL) {
        tcase_add_test(tests, the_seeds_reach_every_case);
    }
    return suite;
}
