/* Runs a fuzz target over its seeds and its past findings, with any compiler. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "proto/text/input.h"
#include "tests/fuzz/target.h"
#include "tests/support/test.h"

static glob_t inputs;

START_TEST(an_input_does_no_harm_and_a_seed_is_taken)
{
    const char *path = inputs.gl_pathv[_i];
    cz_error error;
    cz_text_input input;
    ck_assert_ok(cz_text_input_open(&input, path, &error));
    ck_assert_ok(cz_text_input_read_all(&input, &error));
    size_t size = input.bytes.count;
    uint8_t *bytes = memcpy(malloc(size), input.bytes.items, size); /* so that a sanitizer sees its end */
    cz_text_input_close(&input);
    bool taken = cz_fuzz_run(bytes, size);
    free(bytes);
    ck_assert_msg(taken || strstr(path, "/found-"), "%s is refused, so it leads the fuzzer nowhere", path);
}
END_TEST

Suite *cz_test_suite(void)
{
    CZ_FUZZ_REQUIRE(glob(CZ_SOURCE_DIR "/tests/fuzz/inputs/" CZ_FUZZ_TARGET "/*", 0, NULL, &inputs) == 0);
    Suite *suite = suite_create("fuzz " CZ_FUZZ_TARGET);
    tcase_add_loop_test(cz_test_case(suite, "inputs"), an_input_does_no_harm_and_a_seed_is_taken, 0,
                        (int)inputs.gl_pathc);
    return suite;
}
