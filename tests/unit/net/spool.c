#include "server/host/spool.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/support/process.h"
#include "tests/support/test.h"
#include "tests/unit/net/draw.h"

static uint8_t *packed(const cz_message *message, size_t *size)
{
    uint8_t *bytes = malloc(protobuf_c_message_get_packed_size(message->root) + 1);
    *size = protobuf_c_message_pack(message->root, bytes);
    return bytes;
}

static bool any_is_mapped(void)
{
    return cz_test_has_spooled(getpid());
}

START_TEST(a_copy_says_the_same_once_the_original_has_gone)
{
    const ProtobufCMessageDescriptor *types[] = {cz_pb_request_type, cz_pb_note_type, cz_pb_record_type};
    cz_random random = {1};
    size_t spooled = 0;
    for (size_t i = 0; i < 300; i++) {
        cz_message *message = cz_message_create(cz_pb_nothing_type);
        message->root = cz_test_draw_part(&random, message, types[i % CZ_COUNT_OF(types)]);
        size_t sizes[2];
        uint8_t *expected = packed(message, &sizes[0]);
        cz_message *copy = NULL;
        cz_error error;
        ck_assert_ok(cz_spool(message, &copy, &error));
        cz_message_release(message);
        if (copy) {
            spooled++;
            ck_assert(any_is_mapped());
            uint8_t *bytes = packed(copy, &sizes[1]);
            ck_assert(sizes[0] == sizes[1] && memcmp(expected, bytes, sizes[0]) == 0);
            free(bytes);
            ck_assert_ok(cz_spool(copy, &message, &error));
            ck_assert_ptr_null(message);
        }
        cz_message_release(copy);
        free(expected);
    }
    ck_assert(spooled > 20 && spooled < 280 && !any_is_mapped());
}
END_TEST

START_TEST(a_missing_folder_or_a_full_disk_is_an_error)
{
    cz_message *message = cz_message_create(cz_pb_ids_type);
    cz_pb_ids *ids = (cz_pb_ids *)message->root;
    ck_assert(CZ_ROOM(message, ids, ids, CZ_TEST_LONG_COLUMN));
    while (ids->n_ids < CZ_TEST_LONG_COLUMN) {
        CZ_PUT(ids, ids, 1);
    }
    if (_i) {
        signal(SIGXFSZ, SIG_IGN);
        ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100 * 1000, RLIM_INFINITY}), 0);
    }
    setenv("TMPDIR", _i ? "." : "absent", 1);
    cz_message *copy = NULL;
    cz_error error;
    ck_assert_refused(cz_spool(message, &copy, &error), CZ_ERROR_IO, _i ? "File too large" : "in absent");
    ck_assert(!copy && !any_is_mapped());
    cz_message_release(message);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("spool");
    TCase *tests = cz_test_case(suite, "spool");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(tests, a_copy_says_the_same_once_the_original_has_gone);
    tcase_add_loop_test(tests, a_missing_folder_or_a_full_disk_is_an_error, 0, 2);
    return suite;
}
