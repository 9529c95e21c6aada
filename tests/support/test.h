/* What every Check program shares. */
#ifndef CZ_TESTS_SUPPORT_TEST_H
#define CZ_TESTS_SUPPORT_TEST_H

#include <check.h>

#include <collizone/types.h>

/* Each test program defines this. */
Suite *cz_test_suite(void);

/* Adds a case to the suite, with a time limit that only a hang reaches. */
TCase *cz_test_case(Suite *suite, const char *name);

/* The same for tests that only run on for longer in code that others reach. CK_EXCLUDE_TAGS=long skips them.
 */
TCase *cz_test_long_case(Suite *suite, const char *name);

/* How many seeds a property test tries: COLLIZONE_SEEDS, or else `usual`. */
int cz_test_seeds(int usual);

/* Call from cz_test_suite(): ends the program as skipped unless `path`, under CZ_SHARED_DIR, exists. */
void cz_test_need_shared(const char *path);

/* Both expect a `cz_error error` in scope, which the call fills. */
#define ck_assert_ok(call) ck_assert_msg((call) == CZ_OK, "%s: %s", #call, error.message)
#define ck_assert_refused(call, status, words)                                                               \
    do {                                                                                                     \
        ck_assert_int_eq((call), (status));                                                                  \
        ck_assert_msg(strstr(error.message, (words)), "\"%s\" lacks \"%s\"", error.message, (words));        \
    } while (0)

#endif
