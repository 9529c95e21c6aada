/* Records as rows. A record is cut into pieces, so its size is not bound by SQLite's limit on a value, and
 * only a piece of it is ever copied. */
#ifndef CZ_DAEMON_STORE_TABLES_H
#define CZ_DAEMON_STORE_TABLES_H

#include <sqlite3.h>

#include "proto/deposit.h"

enum {
    CZ_STORE_VERSION = 1,
    CZ_STORE_APPLICATION_ID = 0x435a4f4e, /* "CZON" */
    CZ_STORE_PAGE_BYTES = 8192,
    CZ_STORE_STATEMENTS = 3
};

/* What the rows add up to, which shows if any is lost or comes back. */
typedef struct cz_store_totals {
    uint64_t commits;
    uint64_t checksum;   /* all the pieces', XORed */
    uint64_t leaf_bytes; /* at most so much of them lies in pages that erasing them would change */
} cz_store_totals;

/* Start with only `db` set. */
typedef struct cz_store_tables {
    sqlite3 *db;
    sqlite3_stmt *statements[CZ_STORE_STATEMENTS];
    uint8_t *piece;
    cz_store_totals totals;
} cz_store_tables;

typedef cz_status cz_store_visitor(void *context, cz_record_key key, cz_message *record, cz_error *error);

/* Checks every row, and lends each record to `visit` in order of key. Damage is CZ_ERROR_INVALID. */
cz_status cz_store_tables_read(cz_store_tables *tables, cz_store_visitor *visit, void *context,
                               cz_error *error);

/* For a result of SQLite's while reading. */
cz_status cz_store_tables_fail(const cz_store_tables *tables, int result, cz_error *error);

/* These return a result of SQLite's. */

int cz_store_tables_create(sqlite3 *empty);

/* The first column of the statement's first row. */
int cz_store_tables_ask(const cz_store_tables *tables, const char *statement, int64_t *value);

/* Inside a transaction. If that is not committed, put the totals back. */
int cz_store_tables_write(cz_store_tables *tables, const cz_deposit *deposit);

/* Closes `db` too. */
void cz_store_tables_close(cz_store_tables *tables);

#endif
