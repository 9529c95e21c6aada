/* Opening a store, which changes no byte of it until it has been accepted, and closing it. */
#include "server/daemon/store.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The start of every SQLite file. Its numbers are big-endian. */
typedef struct file_header {
    char magic[16];
    uint16_t page_bytes;
    uint8_t settings[10];
    uint32_t pages;
    uint8_t bookkeeping[36];
    uint32_t application_id;
    uint8_t rest[28];
} file_header;

static int connect_to(const cz_store_folder *folder, const char *name, sqlite3 **db)
{
    char path[PATH_MAX + sizeof CZ_STORE_DRAFT];
    snprintf(path, sizeof path, "%s/%s", folder->path, name);
    return sqlite3_open_v2(path, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
}

/* It gets its name only once it is whole, so an empty or short file is always damage. */
static cz_status create(const cz_store_folder *folder, cz_error *error)
{
    int failure = cz_store_folder_begin_draft(folder);
    int result = SQLITE_OK;
    if (!failure) {
        sqlite3 *draft = NULL;
        result = connect_to(folder, CZ_STORE_DRAFT, &draft);
        result = result ? result : cz_store_tables_create(draft);
        sqlite3_close(draft);
    }
    failure = failure || result ? failure : cz_store_folder_adopt_draft(folder);
    if (failure || result) {
        unlinkat(folder->directory, CZ_STORE_DRAFT, 0);
        return cz_fail(error, CZ_ERROR_IO, "cannot make a store in %s: %s", folder->path,
                       failure ? strerror(failure) : sqlite3_errstr(result));
    }
    return CZ_OK;
}

static cz_status refuse(const cz_store *store, cz_status code, const char *verdict, cz_error *error)
{
    cz_error_prefix(error, "%s/" CZ_STORE_FILE " %s, and has been left as it is: ", store->folder.path,
                    verdict);
    if (error) {
        error->code = code;
    }
    return code;
}

/* Before SQLite sees the file, since that would finish another program's interrupted work on it. */
static cz_status check_header(cz_store *store, cz_error *error)
{
    static const char magic[] = "SQLite format 3";
    cz_store_folder *folder = &store->folder;
    file_header header = {0};
    folder->file = openat(folder->directory, CZ_STORE_FILE, O_RDWR | O_CLOEXEC);
    ssize_t size = folder->file < 0 ? -1 : read(folder->file, &header, sizeof header);
    if (size < 0) {
        cz_error_set(error, CZ_ERROR_INVALID, -1, "%s", strerror(errno));
        return refuse(store, CZ_ERROR_INVALID, "cannot be opened", error);
    }
    bool whole = size == sizeof header;
    bool sqlite = memcmp(header.magic, magic, CZ_MIN((size_t)size, sizeof magic)) == 0;
    if (!sqlite || (whole && be32toh(header.application_id) != CZ_STORE_APPLICATION_ID)) {
        cz_error_set(error, CZ_ERROR_INVALID, -1, "%s",
                     sqlite ? "it is another program's database"
                            : "it is no database, or its start is damaged");
        return refuse(store, CZ_ERROR_INVALID, "is not a Collizone store", error);
    }
    int64_t bytes = cz_store_folder_size(folder, CZ_STORE_FILE);
    int64_t expected = (int64_t)be32toh(header.pages) * be16toh(header.page_bytes);
    if (!whole || (bytes < expected && cz_store_folder_size(folder, CZ_STORE_LOG) <= 0)) {
        cz_error_set(error, CZ_ERROR_INVALID, -1, "it is truncated, to %" PRId64 " bytes", bytes);
        return refuse(store, CZ_ERROR_INVALID, "is damaged", error);
    }
    return CZ_OK;
}

/* With the exclusive lock, the log's index is in memory and not in a file. */
static cz_status check_version(cz_store *store, cz_error *error)
{
    cz_store_tables *tables = &store->tables;
    int64_t version = 0;
    int result = connect_to(&store->folder, CZ_STORE_FILE, &tables->db);
    result = result ? result : sqlite3_db_config(tables->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    result = result ? result : sqlite3_exec(tables->db, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
    result = result ? result : cz_store_tables_ask(tables, "PRAGMA user_version", &version);
    if (result) {
        return cz_store_tables_fail(tables, result, error);
    }
    cz_status code = version > CZ_STORE_VERSION ? CZ_ERROR_UNSUPPORTED : CZ_ERROR_INVALID;
    return version == CZ_STORE_VERSION
               ? CZ_OK
               : cz_fail(error, code, "its format version is %" PRId64 ", and this program reads version %d",
                         version, CZ_STORE_VERSION);
}

static cz_status check_contents(cz_store *store, const cz_store_def *def, cz_error *error)
{
    CZ_TRY(check_version(store, error));
    CZ_TRY(cz_store_tables_read(&store->tables, def->visit, def->context, error));
    uint64_t marked = cz_store_folder_read_mark(&store->folder);
    if (store->tables.totals.commits < marked) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "its last %" PRIu64 " commits are missing from " CZ_STORE_LOG
                       "; to go on without them, remove the file " CZ_STORE_MARK,
                       marked - store->tables.totals.commits);
    }
    return def->judge ? def->judge(def->context, error) : CZ_OK;
}

static cz_status check(cz_store *store, const cz_store_def *def, cz_error *error)
{
    CZ_TRY(check_header(store, error));
    cz_status status = check_contents(store, def, error);
    switch (status) {
    case CZ_OK:
        return CZ_OK;
    case CZ_ERROR_UNSUPPORTED:
        return refuse(store, status, "is from a newer version of Collizone", error);
    case CZ_ERROR_LIMIT:
        return refuse(store, CZ_ERROR_INVALID, "is past a limit of this service", error);
    case CZ_ERROR_MEMORY:
    case CZ_ERROR_IO:
        return refuse(store, status, "cannot be read", error);
    default:
        return sqlite3_errcode(store->tables.db) == SQLITE_BUSY
                   ? refuse(store, CZ_ERROR_CONFLICT, "is in use", error)
                   : refuse(store, CZ_ERROR_INVALID, "is damaged", error);
    }
}

static int note_log_size(void *context, sqlite3 *db, const char *name, int pages)
{
    (void)db;
    (void)name;
    ((cz_store *)context)->log_pages = pages;
    return SQLITE_OK;
}

/* Debian's SQLite overwrites what is deleted unless it is told not to, which would take room in the log. */
static cz_status accept_store(cz_store *store, cz_error *error)
{
    sqlite3 *db = store->tables.db;
    int result = sqlite3_exec(db,
                              "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
                              "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY",
                              NULL, NULL, NULL);
    if (result) {
        return cz_fail(error, CZ_ERROR_IO, "cannot write to %s: %s", store->folder.path,
                       sqlite3_errstr(result));
    }
    sqlite3_wal_hook(db, note_log_size, store);
    store->accepted = true;
    return CZ_OK;
}

static cz_status open_store(cz_store *store, const cz_store_def *def, cz_error *error)
{
    cz_store_folder *folder = &store->folder;
    CZ_TRY(cz_store_folder_open(folder, def->path, error));
    store->had_no_log = cz_store_folder_size(folder, CZ_STORE_LOG) < 0;
    if (cz_store_folder_size(folder, CZ_STORE_FILE) < 0) {
        if (!store->had_no_log || cz_store_folder_read_mark(folder)) {
            return cz_fail(error, CZ_ERROR_INVALID,
                           "the store in %s is damaged, and has been left as it is: " CZ_STORE_FILE
                           " is missing; to start afresh, empty the directory",
                           folder->path);
        }
        CZ_TRY(create(folder, error));
    }
    CZ_TRY(check(store, def, error));
    return accept_store(store, error);
}

cz_status cz_store_open(const cz_store_def *def, cz_store **store, cz_error *error)
{
    cz_store *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    cz_status status = open_store(made, def, error);
    if (status != CZ_OK) {
        cz_store_close(made);
        return status;
    }
    *store = made;
    return CZ_OK;
}

void cz_store_close(cz_store *store)
{
    if (!store) {
        return;
    }
    /* SQLite then copies the log into the file, and removes it. The log that it made for reading is empty. */
    if (store->tables.db && (store->accepted || store->had_no_log)) {
        sqlite3_db_config(store->tables.db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    }
    cz_store_tables_close(&store->tables);
    if (store->accepted && cz_store_folder_size(&store->folder, CZ_STORE_LOG) < 0) {
        unlinkat(store->folder.directory, CZ_STORE_MARK, 0);
    }
    cz_store_folder_close(&store->folder);
    cz_free(store);
}
