#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    EXIT_SKIPPED = 77,
    HANG_SECONDS = 240
};

TCase *cz_test_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, HANG_SECONDS);
    suite_add_tcase(suite, tests);
    return tests;
}

TCase *cz_test_long_case(Suite *suite, const char *name)
{
    TCase *tests = cz_test_case(suite, name);
    tcase_set_tags(tests, "long");
    return tests;
}

int cz_test_seeds(int usual)
{
    const char *seeds = getenv("COLLIZONE_SEEDS");
    return seeds ? (int)strtol(seeds, NULL, 10) : usual;
}

void cz_test_need_shared(const char *path)
{
    char full[4096];
    snprintf(full, sizeof full, "%s/%s", CZ_SHARED_DIR, path);
    if (access(full, R_OK) != 0) {
        printf("skipped: %s is not there\n", full);
        exit(EXIT_SKIPPED);
    }
}

int main(void)
{
    SRunner *runner = srunner_create(cz_test_suite());
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
