/* Commits, on a disk that may be full. A commit needs room for the log, and the log can be emptied only into
 * a file that has room for it. So that room is taken before each commit, and the log can always be emptied.
 * Erasing needs room too, for which there is a reserve. */
#include "server/daemon/store.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    LONG_LOG_PAGES = (4 << 20) / CZ_STORE_PAGE_BYTES,
    /* Fewer unused pages than this, or than a quarter of the file, are left for the next records. */
    SPARE_PAGES = (256 << 10) / CZ_STORE_PAGE_BYTES,
    SPARE_SHARE = 4,
    /* The reserve grows by this much, which also covers one step of shrinking. */
    RESERVE_STEP_BYTES = 1 << 20,
    RESERVE_GRAIN_BYTES = 32 << 10,
    /* SQLite keeps its leaves at least a third full, and its lists of pages are under 1/256 of the file. */
    LEAF_SLACK = 3,
    PAGE_LIST_SHARE = 256
};

/* Each of these pages that is moved changes up to three. */
#define SHRINK_STEP "PRAGMA incremental_vacuum(32)"

/* An errno or a result of SQLite's. Both are 0 if all went well. */
typedef struct fault {
    int number, result;
} fault;

static bool is_fault(fault given)
{
    return given.number || given.result;
}

static fault from_sqlite(const cz_store *store, int result)
{
    int number = result == SQLITE_IOERR ? sqlite3_system_errno(store->tables.db) : 0;
    return (fault){result == SQLITE_FULL ? ENOSPC : number, result};
}

static fault execute(cz_store *store, const char *text)
{
    return from_sqlite(store, sqlite3_exec(store->tables.db, text, NULL, NULL, NULL));
}

static uint64_t ask(const cz_store *store, const char *text)
{
    int64_t value = 0;
    cz_store_tables_ask(&store->tables, text, &value);
    return (uint64_t)value;
}

static uint64_t count_bytes(const cz_store *store)
{
    return ask(store, "PRAGMA page_count") * ask(store, "PRAGMA page_size");
}

/* Enough for the log of erasing everything. It is let go only when it has become far too large. */
static int keep_reserve(cz_store *store, uint64_t file_bytes)
{
    uint64_t needed = LEAF_SLACK * store->tables.totals.leaf_bytes + file_bytes / PAGE_LIST_SHARE;
    uint64_t wanted = (needed / RESERVE_STEP_BYTES + 2) * RESERVE_STEP_BYTES;
    uint64_t held = store->folder.reserved;
    return wanted <= held && held <= 2 * wanted ? 0 : cz_store_folder_reserve(&store->folder, wanted);
}

/* After it has been lent to the log. If all of it no longer fits, what does is still kept from other
 * programs. */
static void regain_reserve(cz_store *store, uint64_t lent)
{
    int failure = keep_reserve(store, count_bytes(store));
    for (uint64_t size = lent; failure && size > RESERVE_GRAIN_BYTES; size -= RESERVE_GRAIN_BYTES) {
        failure = cz_store_folder_reserve(&store->folder, size);
    }
}

static void empty_log(cz_store *store)
{
    if (sqlite3_wal_checkpoint_v2(store->tables.db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL) ==
        SQLITE_OK) {
        store->log_pages = 0;
    }
}

static bool only_frees(const cz_deposit *deposit)
{
    return !deposit || !cz_deposit_puts(deposit);
}

/* With no deposit it is a step of shrinking. */
static fault fill_transaction(cz_store *store, const cz_deposit *deposit)
{
    fault met = deposit ? from_sqlite(store, cz_store_tables_write(&store->tables, deposit))
                        : execute(store, SHRINK_STEP);
    if (!is_fault(met) && !only_frees(deposit)) {
        uint64_t bytes = count_bytes(store);
        met.number = keep_reserve(store, bytes);
        met.number = met.number ? met.number : cz_store_folder_grow(&store->folder, bytes);
    }
    return met;
}

/* Emptying the log after a failure frees its room, and forgets a commit that was written but not synced. */
static fault attempt(cz_store *store, const cz_deposit *deposit)
{
    cz_store_totals totals = store->tables.totals;
    off_t size = cz_store_folder_size(&store->folder, CZ_STORE_FILE);
    fault met = execute(store, "BEGIN IMMEDIATE");
    met = is_fault(met) ? met : fill_transaction(store, deposit);
    met = is_fault(met) ? met : execute(store, "COMMIT");
    if (!is_fault(met)) {
        cz_store_folder_write_mark(&store->folder, store->tables.totals.commits);
        return met;
    }
    store->tables.totals = totals;
    execute(store, "ROLLBACK");
    if (size > 0) {
        (void)!ftruncate(store->folder.file, size);
    }
    empty_log(store);
    return met;
}

static fault attempt_again(cz_store *store, const cz_deposit *deposit)
{
    fault met = attempt(store, deposit);
    uint64_t held = store->folder.reserved;
    if (is_fault(met) && only_frees(deposit) && cz_store_folder_free_reserve(&store->folder) == 0) {
        met = attempt(store, deposit);
        empty_log(store);
        regain_reserve(store, held);
    }
    return met;
}

/* Returns whether there is more to do. */
static bool shrink(cz_store *store)
{
    uint64_t unused = ask(store, "PRAGMA freelist_count");
    bool moved = unused && (!is_fault(attempt(store, NULL)) || !is_fault(attempt_again(store, NULL)));
    uint64_t left = ask(store, "PRAGMA freelist_count");
    store->shrinking = moved && left > 0 && left < unused;
    if (!store->shrinking) {
        empty_log(store);
        keep_reserve(store, count_bytes(store));
    }
    return store->shrinking;
}

cz_status cz_store_write(cz_store *store, const cz_deposit *deposit, cz_error *error)
{
    fault met = attempt(store, deposit);
    if (is_fault(met)) {
        while (shrink(store)) {
        }
        met = attempt_again(store, deposit);
    }
    if (met.result == SQLITE_NOMEM) {
        return cz_fail_memory(error);
    }
    return is_fault(met) ? cz_fail(error, CZ_ERROR_IO, "the service cannot write to its data directory%s: %s",
                                   met.number == ENOSPC ? ", whose disk is full" : "",
                                   met.number ? strerror(met.number) : sqlite3_errstr(met.result))
                         : CZ_OK;
}

bool cz_store_tidy(cz_store *store)
{
    if (store->log_pages >= LONG_LOG_PAGES) {
        empty_log(store);
    }
    uint64_t unused = ask(store, "PRAGMA freelist_count");
    bool wasteful = unused > SPARE_PAGES && unused > ask(store, "PRAGMA page_count") / SPARE_SHARE;
    return (store->shrinking || wasteful) && shrink(store);
}
