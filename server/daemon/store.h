/* The worlds on disk: records by key, in an SQLite database with a write-ahead log. One thread at a time may
 * use it. docs/storage.md has the format. */
#ifndef CZ_DAEMON_STORE_H
#define CZ_DAEMON_STORE_H

#include "server/daemon/store_folder.h"
#include "server/daemon/store_tables.h"

typedef struct cz_store {
    cz_store_folder folder;
    cz_store_tables tables;
    bool had_no_log; /* when it was opened */
    bool accepted;
    bool shrinking;
    int log_pages;
} cz_store;

/* Locks the directory, makes the store if there is none, checks it, and lends each record to `visit` in order
 * of key. `judge`, which may be NULL, then has the last word. A store that is refused is left as it was, with
 * CZ_ERROR_UNSUPPORTED if it is newer and otherwise CZ_ERROR_INVALID. */
typedef struct cz_store_def {
    const char *path;
    void *context;
    cz_store_visitor *visit;
    cz_status (*judge)(void *context, cz_error *error);
} cz_store_def;

cz_status cz_store_open(const cz_store_def *def, cz_store **store, cz_error *error);

/* All or nothing, and on the disk when it returns. After a failure the store is as good as before. */
cz_status cz_store_write(cz_store *store, const cz_deposit *deposit, cz_error *error);

/* Call after each write: empties a long log, and gives a little unused room back to the disk. True if there
 * is more of that to do, which may wait. */
bool cz_store_tidy(cz_store *store);

/* Leaves everything in the one file, if it can. Accepts NULL. */
void cz_store_close(cz_store *store);

#endif
