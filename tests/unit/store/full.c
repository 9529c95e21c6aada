/* The store on a disk that is really full. */
#include <unistd.h>

#include "tests/unit/store/records.h"

#define PATH "disk/data"

/* Two worlds take turns, so that erasing one touches every page. */
static uint64_t put_until_full(cz_store *store, size_t batch, int64_t bytes)
{
    cz_error error;
    uint64_t batches = 0;
    while (cz_records_put(store, 1 + batches % 2, 1 + batches * batch, batch, bytes, &error) == CZ_OK) {
        batches++;
    }
    ck_assert_msg(error.code == CZ_ERROR_IO && strstr(error.message, "disk is full"), "%s", error.message);
    return batches;
}

static const struct {
    size_t batch;
    int64_t bytes;
} loads[] = {{1, 3 * CZ_MEGABYTE}, {1, 100000}, {20, 3000}, {50, 200}};

START_TEST(a_full_store_opens_and_erasing_frees_room)
{
    cz_error error;
    cz_store *store = NULL;
    cz_records found;
    size_t batch = loads[_i].batch;
    ck_assert_ok(cz_records_open(PATH, &store, NULL, &error));
    uint64_t batches = put_until_full(store, batch, loads[_i].bytes);
    ck_assert_uint_gt(batches, 6);
    cz_disk_fill();
    cz_store_close(store);
    cz_disk_fill();

    ck_assert_ok(cz_records_open(PATH, &store, &found, &error));
    ck_assert_uint_eq(found.count, batches * batch);
    ck_assert_refused(cz_records_put(store, 3, 1, 1, 8, &error), CZ_ERROR_IO, "No space left");
    int64_t size = cz_file_size(PATH "/" CZ_STORE_FILE);
    ck_assert_ok(cz_records_erase(store, 1, INT64_MAX, &error));
    ck_assert_int_gt(cz_disk_free_bytes(), size / 4);
    ck_assert_ok(cz_records_put(store, 3, 1, 1, size / 16, &error));
    cz_disk_fill();
    ck_assert_ok(cz_records_erase(store, 2, INT64_MAX, &error));
    cz_store_close(store);
    ck_assert_uint_eq(cz_records_in(PATH).count, 1);
}
END_TEST

START_TEST(writes_go_on_once_there_is_room)
{
    cz_error error;
    cz_store *store = NULL;
    ck_assert_ok(cz_records_open(PATH, &store, NULL, &error));
    ck_assert_ok(cz_records_put(store, 1, 1, 3, CZ_MEGABYTE, &error));
    cz_disk_fill();
    ck_assert_refused(cz_records_put(store, 1, 3, 4, CZ_MEGABYTE, &error), CZ_ERROR_IO, "disk is full");
    ck_assert_int_eq(unlink("disk/filler"), 0);
    ck_assert_ok(cz_records_put(store, 2, 1, 4, CZ_MEGABYTE, &error));
    cz_store_close(store);
    ck_assert_uint_eq(cz_records_in(PATH).count, 7);
}
END_TEST

/* The first erasure after a clean stop leaves less room than it found, since it makes the mark's file. */
START_TEST(the_reserve_outlasts_erasures_that_free_nothing)
{
    cz_error error;
    cz_store *store = NULL;
    ck_assert_ok(cz_records_open(PATH, &store, NULL, &error));
    ck_assert_ok(cz_records_put(store, 1, 1, 3, 8, &error));
    cz_store_close(store);
    cz_disk_fill();
    ck_assert_ok(cz_records_open(PATH, &store, NULL, &error));
    for (uint64_t serial = 1; serial <= 3; serial++) {
        ck_assert_ok(cz_records_erase(store, 1, serial, &error));
        cz_disk_fill();
    }
    cz_store_close(store);
}
END_TEST

START_TEST(the_reserve_of_an_earlier_run_is_given_back)
{
    cz_error error;
    cz_store *store = NULL;
    int64_t empty = cz_disk_free_bytes();
    ck_assert_ok(cz_records_open(PATH, &store, NULL, &error));
    ck_assert_ok(cz_records_put(store, 1, 1, 1000, 3000, &error));
    cz_store_close(store);
    ck_assert_int_lt(cz_disk_free_bytes(), empty - cz_file_size(PATH "/" CZ_STORE_FILE) - 8 * CZ_MEGABYTE);
    ck_assert_ok(cz_records_open(PATH, &store, NULL, &error));
    ck_assert_ok(cz_records_erase(store, 1, INT64_MAX, &error));
    cz_store_close(store);
    ck_assert_int_gt(cz_disk_free_bytes(), empty - 3 * CZ_MEGABYTE);
}
END_TEST

START_TEST(no_half_made_store_is_left)
{
    cz_error error;
    cz_store *store = NULL;
    cz_disk_fill();
    ck_assert_refused(cz_records_open(PATH, &store, NULL, &error), CZ_ERROR_IO, "disk is full");
    ck_assert_int_eq(unlink("disk/filler"), 0);
    ck_assert_uint_eq(cz_records_in(PATH).count, 0);
}
END_TEST

Suite *cz_test_suite(void)
{
    cz_disk_need_mounts();
    Suite *suite = suite_create("full store");
    TCase *tests = cz_test_case(suite, "full");
    tcase_add_checked_fixture(tests, cz_disk_mount, cz_disk_unmount);
    tcase_add_loop_test(tests, a_full_store_opens_and_erasing_frees_room, 0, CZ_COUNT_OF(loads));
    tcase_add_test(tests, writes_go_on_once_there_is_room);
    tcase_add_test(tests, the_reserve_outlasts_erasures_that_free_nothing);
    tcase_add_test(tests, the_reserve_of_an_earlier_run_is_given_back);
    tcase_add_test(tests, no_half_made_store_is_left);
    return suite;
}
