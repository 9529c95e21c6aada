/* The store by itself: what it keeps, how large it gets, and what it refuses. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/store/records.h"

#define FILE_PATH "data/" CZ_STORE_FILE
#define LOG_PATH "data/" CZ_STORE_LOG

enum {
    SAMPLE_RECORDS = 12,
    SAMPLE_BYTES = 6000
};

static cz_store *open_store(void)
{
    cz_error error;
    cz_store *store = NULL;
    ck_assert_ok(cz_records_open("data", &store, NULL, &error));
    return store;
}

static void put_sample(cz_store *store, uint64_t world)
{
    cz_error error;
    for (uint64_t serial = 1; serial <= SAMPLE_RECORDS / 2; serial++) {
        ck_assert_ok(cz_records_put(store, world, serial, 1, SAMPLE_BYTES, &error));
    }
}

/* After a crash, half of it is in the log. */
static void make_sample(bool crash)
{
    cz_store *store = open_store();
    put_sample(store, 1);
    cz_store_close(store);
    pid_t child = fork();
    if (child == 0) {
        store = open_store();
        put_sample(store, 2);
        cz_store_close(crash ? NULL : store);
        _exit(0);
    }
    int status = -1;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    ck_assert_int_eq(cz_file_size(LOG_PATH) > 0, crash);
}

/* Leaves the log as it is. */
static void tamper(const char *statement)
{
    sqlite3 *db = NULL;
    sqlite3_open(FILE_PATH, &db);
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, cz_file_size(LOG_PATH) > 0, NULL);
    sqlite3_exec(db, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
    ck_assert_msg(sqlite3_exec(db, statement, NULL, NULL, NULL) == SQLITE_OK, "%s", sqlite3_errmsg(db));
    sqlite3_close(db);
}

static void assert_refused_untouched(cz_status expected, const char *words)
{
    cz_error error;
    cz_store *store = NULL;
    uint64_t before = cz_folder_digest("data");
    ck_assert_refused(cz_records_open("data", &store, NULL, &error), expected, words);
    ck_assert_uint_eq(cz_folder_digest("data"), before);
}

START_TEST(records_of_every_size_come_back_in_order)
{
    cz_error error;
    cz_store *store = open_store();
    int64_t total = 0;
    /* With their framing, these pass the size of a piece exactly. */
    for (int64_t i = 0; i < 4; i++) {
        ck_assert_ok(cz_records_put(store, 9 - (uint64_t)i, 1, 1, CZ_MEGABYTE - 8 * i, &error));
        total += CZ_MEGABYTE - 8 * i;
    }
    ck_assert_ok(cz_records_put(store, INT64_MAX, INT64_MAX, 1, 0, &error));
    ck_assert_ok(cz_records_put(store, 3, 1, 10, 2 * CZ_MEGABYTE / 8, &error));
    ck_assert_ok(cz_records_put(store, 3, 10, 1, 3 * CZ_MEGABYTE, &error));
    ck_assert_ok(cz_records_put(store, 3, 10, 1, 80, &error));
    ck_assert_ok(cz_records_erase(store, 3, 9, &error));
    cz_store_close(store);
    cz_records found = cz_records_in("data");
    ck_assert(found.count == 6 && found.bytes == total + 80 && found.last.serial == INT64_MAX);
}
END_TEST

START_TEST(a_record_may_be_larger_than_a_value_of_sqlite)
{
    cz_error error;
    cz_store *store = open_store();
    sqlite3_limit(store->tables.db, SQLITE_LIMIT_LENGTH, 2 * CZ_MEGABYTE);
    sqlite3_memory_highwater(true);
    ck_assert_ok(cz_records_put(store, 1, 1, 1, 12 * CZ_MEGABYTE, &error));
    ck_assert_int_lt(sqlite3_memory_highwater(false), 6 * CZ_MEGABYTE);
    cz_store_close(store);
    ck_assert_int_eq(cz_records_in("data").bytes, 12 * CZ_MEGABYTE);
}
END_TEST

START_TEST(replacing_and_erasing_do_not_leave_the_files_large)
{
    cz_error error;
    cz_store *store = open_store();
    for (uint64_t round = 1; round <= 10; round++) {
        ck_assert_ok(cz_records_put(store, 1, 1, 1, 3 * CZ_MEGABYTE, &error));
        ck_assert_ok(cz_records_put(store, 2, round, 1, 800, &error));
        ck_assert_int_lt(cz_file_size(FILE_PATH) + cz_file_size(LOG_PATH), 8 * CZ_MEGABYTE);
    }
    ck_assert_ok(cz_records_erase(store, 1, 1, &error));
    ck_assert_int_lt(cz_file_size(FILE_PATH) + cz_file_size(LOG_PATH), CZ_MEGABYTE / 4);
    cz_store_close(store);
    ck_assert_uint_eq(cz_records_in("data").count, 10);
}
END_TEST

START_TEST(a_crash_loses_no_commit_and_closing_leaves_one_file)
{
    make_sample(true);
    ck_assert_uint_eq(cz_records_in("data").count, SAMPLE_RECORDS);
    ck_assert(cz_file_size(LOG_PATH) < 0 && cz_file_size("data/" CZ_STORE_MARK) < 0);
}
END_TEST

START_TEST(the_files_are_private_and_commits_are_synced)
{
    umask(0);
    cz_store *store = open_store();
    put_sample(store, 1);
    const char *paths[] = {"data", FILE_PATH, LOG_PATH, "data/" CZ_STORE_MARK, "data/" CZ_STORE_RESERVE};
    for (size_t i = 0; i < CZ_COUNT_OF(paths); i++) {
        struct stat facts;
        ck_assert_msg(stat(paths[i], &facts) == 0 && !(facts.st_mode & (S_IRWXG | S_IRWXO)), "%s", paths[i]);
    }
    int64_t level = 0;
    ck_assert(cz_store_tables_ask(&store->tables, "PRAGMA synchronous", &level) == SQLITE_OK && level == 2);
    cz_store_close(store);
}
END_TEST

START_TEST(a_directory_serves_one_store_at_a_time)
{
    cz_store *store = open_store();
    assert_refused_untouched(CZ_ERROR_CONFLICT, "in use by another service");
    cz_store_close(store);
    cz_error error;
    ck_assert_refused(cz_records_open(FILE_PATH, &store, NULL, &error), CZ_ERROR_INVALID, "Not a directory");
    ck_assert_uint_eq(cz_records_in("new/and/deep/").count, 0);
}
END_TEST

static const struct {
    const char *statement;
    cz_status status;
    const char *words;
} tamperings[] = {
    {"PRAGMA user_version = 2; DROP TABLE pieces", CZ_ERROR_UNSUPPORTED, "newer version"},
    {"UPDATE pieces SET serial = 77 WHERE world = 2 AND serial = 6", CZ_ERROR_INVALID, "checksum is wrong"},
    {"UPDATE pieces SET bytes = substr(bytes, 2) WHERE serial = 3", CZ_ERROR_INVALID, "checksum is wrong"},
    {"DELETE FROM pieces WHERE world = 1 AND serial = 4", CZ_ERROR_INVALID, "records are missing"},
    {"DROP TABLE totals", CZ_ERROR_INVALID, "is damaged"},
};

START_TEST(a_changed_store_is_refused_untouched)
{
    make_sample(_i % 2);
    tamper(tamperings[_i / 2].statement);
    assert_refused_untouched(tamperings[_i / 2].status, tamperings[_i / 2].words);
}
END_TEST

START_TEST(a_foreign_file_is_refused_untouched)
{
    ck_assert_int_eq(mkdir("data", S_IRWXU), 0);
    tamper("CREATE TABLE recipes (name)");
    assert_refused_untouched(CZ_ERROR_INVALID, "another program's database");
    cz_test_write(FILE_PATH, "Dear diary");
    assert_refused_untouched(CZ_ERROR_INVALID, "not a Collizone store");
}
END_TEST

START_TEST(a_truncated_file_is_refused_untouched)
{
    make_sample(_i);
    int64_t size = cz_file_size(FILE_PATH);
    const int64_t sizes[] = {_i ? size / 4 : size - 1, size / 4, CZ_STORE_PAGE_BYTES, 50, 0};
    for (size_t i = 0; i < CZ_COUNT_OF(sizes); i++) {
        ck_assert_int_eq(truncate(FILE_PATH, sizes[i]), 0);
        assert_refused_untouched(CZ_ERROR_INVALID, _i ? "is damaged" : "truncated");
    }
}
END_TEST

START_TEST(a_lost_or_damaged_log_is_refused_untouched)
{
    make_sample(true);
    cz_file_flip_bit(LOG_PATH, cz_file_size(LOG_PATH) / 2);
    assert_refused_untouched(CZ_ERROR_INVALID, "commits are missing");
    ck_assert_int_eq(rename(FILE_PATH, "aside"), 0);
    assert_refused_untouched(CZ_ERROR_INVALID, "is missing");
    ck_assert(rename("aside", FILE_PATH) == 0 && unlink(LOG_PATH) == 0);
    assert_refused_untouched(CZ_ERROR_INVALID, "last 6 commits are missing");
    ck_assert_int_eq(unlink("data/" CZ_STORE_MARK), 0);
    ck_assert_uint_eq(cz_records_in("data").count, SAMPLE_RECORDS / 2);
}
END_TEST

static cz_status object(void *context, cz_error *error)
{
    ck_assert_uint_eq(*(size_t *)context, SAMPLE_RECORDS);
    return cz_fail(error, CZ_ERROR_NOT_FOUND, "a body has no shape");
}

static cz_status count_record(void *context, cz_record_key key, cz_message *record, cz_error *error)
{
    (void)key, (void)record, (void)error;
    ++*(size_t *)context;
    return CZ_OK;
}

START_TEST(a_store_that_its_owner_rejects_is_untouched)
{
    make_sample(_i);
    cz_error error;
    cz_store *store = NULL;
    size_t count = 0;
    uint64_t before = cz_folder_digest("data");
    ck_assert_refused(cz_store_open(&(cz_store_def){"data", &count, count_record, object}, &store, &error),
                      CZ_ERROR_INVALID, "a body has no shape");
    ck_assert_uint_eq(cz_folder_digest("data"), before);
}
END_TEST

/* Some bits are in unused room. */
START_TEST(a_flipped_bit_is_refused_or_harmless)
{
    make_sample(false);
    size_t refusals = 0;
    for (int64_t offset = 0; offset < cz_file_size(FILE_PATH); offset += offset < 128 ? 1 : 331) {
        cz_file_flip_bit(FILE_PATH, offset);
        uint64_t before = cz_folder_digest("data");
        cz_store *store = NULL;
        cz_records found;
        if (cz_records_open("data", &store, &found, NULL) == CZ_OK) {
            ck_assert(found.count == SAMPLE_RECORDS && found.bytes == SAMPLE_RECORDS * SAMPLE_BYTES);
            cz_store_close(store);
        } else {
            ck_assert_uint_eq(cz_folder_digest("data"), before);
            refusals++;
        }
        cz_file_flip_bit(FILE_PATH, offset);
    }
    ck_assert_uint_gt(refusals, SAMPLE_RECORDS * SAMPLE_BYTES / 331);
}
END_TEST

START_TEST(a_limit_on_file_size_fails_only_the_write)
{
    cz_error error;
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){CZ_MEGABYTE, RLIM_INFINITY}), 0);
    cz_store *store = open_store();
    ck_assert_refused(cz_records_put(store, 1, 1, 1, 2 * CZ_MEGABYTE, &error), CZ_ERROR_IO, "File too large");
    uint64_t serial = 1;
    while (cz_records_put(store, 1, serial, 1, CZ_MEGABYTE / 10, &error) == CZ_OK) {
        serial++;
    }
    ck_assert(serial > 8 && strstr(error.message, "File too large"));
    ck_assert_ok(cz_records_erase(store, 1, serial, &error));
    ck_assert_ok(cz_records_put(store, 2, 1, 1, CZ_MEGABYTE / 2, &error));
    cz_store_close(store);
    ck_assert_uint_eq(cz_records_in("data").count, 1);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("store");
    TCase *tests = cz_test_case(suite, "store");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(tests, records_of_every_size_come_back_in_order);
    tcase_add_test(tests, a_record_may_be_larger_than_a_value_of_sqlite);
    tcase_add_test(tests, replacing_and_erasing_do_not_leave_the_files_large);
    tcase_add_test(tests, a_crash_loses_no_commit_and_closing_leaves_one_file);
    tcase_add_test(tests, the_files_are_private_and_commits_are_synced);
    tcase_add_test(tests, a_directory_serves_one_store_at_a_time);
    tcase_add_loop_test(tests, a_changed_store_is_refused_untouched, 0, 2 * CZ_COUNT_OF(tamperings));
    tcase_add_test(tests, a_foreign_file_is_refused_untouched);
    tcase_add_loop_test(tests, a_truncated_file_is_refused_untouched, 0, 2);
    tcase_add_test(tests, a_lost_or_damaged_log_is_refused_untouched);
    tcase_add_loop_test(tests, a_store_that_its_owner_rejects_is_untouched, 0, 2);
    tcase_add_test(tests, a_flipped_bit_is_refused_or_harmless);
    tcase_add_test(tests, a_limit_on_file_size_fails_only_the_write);
    return suite;
}
