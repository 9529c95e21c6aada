#include "server/daemon/store_tables.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "proto/net/pack.h"

enum {
    PIECE_BYTES = 1 << 20,
    ROW_BYTES = 128 /* more than a row and its index entry take beside the piece */
};

typedef enum statement {
    ERASE,
    PUT,
    TALLY
} statement;

static const char *const statement_texts[CZ_STORE_STATEMENTS] = {
    [ERASE] = "DELETE FROM pieces WHERE world = ? AND shelf = ? AND serial BETWEEN ? AND ? "
              "RETURNING checksum, start, total",
    [PUT] = "INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?, ?)",
    [TALLY] = "UPDATE totals SET commits = ?, checksum = ?",
};

/* The first columns of a row, in order. A record of `total` bytes has a piece from each `start`. */
enum {
    WORLD,
    SHELF,
    SERIAL,
    START,
    TOTAL,
    CHECKSUM,
    BYTES
};

int cz_store_tables_create(sqlite3 *empty)
{
    char text[1024];
    snprintf(
        text, sizeof text,
        "PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = OFF;"
        "PRAGMA synchronous = OFF; PRAGMA application_id = %d; PRAGMA user_version = %d;"
        "CREATE TABLE pieces (world INTEGER, shelf INTEGER, serial INTEGER, start INTEGER, total INTEGER,"
        " checksum INTEGER, bytes BLOB, PRIMARY KEY (world, shelf, serial, start));"
        "CREATE TABLE totals (commits INTEGER, checksum INTEGER); INSERT INTO totals VALUES (0, 0);"
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL",
        CZ_STORE_PAGE_BYTES, CZ_STORE_APPLICATION_ID, CZ_STORE_VERSION);
    return sqlite3_exec(empty, text, NULL, NULL, NULL);
}

int cz_store_tables_ask(const cz_store_tables *tables, const char *statement_text, int64_t *value)
{
    sqlite3_stmt *query = NULL;
    int result = sqlite3_prepare_v2(tables->db, statement_text, -1, &query, NULL);
    result = result ? result : sqlite3_step(query);
    *value = result == SQLITE_ROW ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_finalize(query);
    return result == SQLITE_ROW || result == SQLITE_DONE ? SQLITE_OK : result;
}

static uint64_t checksum_of(const uint64_t *row, const void *bytes, size_t size)
{
    uint64_t place[CHECKSUM];
    for (size_t i = 0; i < CHECKSUM; i++) {
        place[i] = htole64(row[i]);
    }
    return XXH3_64bits_withSeed(bytes, size, XXH3_64bits(place, sizeof place));
}

static uint64_t leaf_bytes_of(uint64_t start, uint64_t total)
{
    return ROW_BYTES + CZ_MIN(total - start, CZ_STORE_PAGE_BYTES);
}

/* ---- Writing */

static int bind(cz_store_tables *tables, statement which, const uint64_t *values, int count)
{
    sqlite3_stmt **prepared = &tables->statements[which];
    int result =
        *prepared ? SQLITE_OK : sqlite3_prepare_v2(tables->db, statement_texts[which], -1, prepared, NULL);
    for (int i = 0; i < count && !result; i++) {
        result = sqlite3_bind_int64(*prepared, i + 1, (int64_t)values[i]);
    }
    return result;
}

static int run(sqlite3_stmt *bound)
{
    sqlite3_step(bound);
    return sqlite3_reset(bound);
}

static int erase(cz_store_tables *tables, cz_record_key key, uint64_t first_serial)
{
    const uint64_t range[] = {key.world, key.shelf, first_serial, CZ_MIN(key.serial, INT64_MAX)};
    int result = bind(tables, ERASE, range, CZ_COUNT_OF(range));
    sqlite3_stmt *rows = tables->statements[ERASE];
    while (!result && sqlite3_step(rows) == SQLITE_ROW) {
        tables->totals.checksum ^= (uint64_t)sqlite3_column_int64(rows, 0);
        tables->totals.leaf_bytes -=
            leaf_bytes_of((uint64_t)sqlite3_column_int64(rows, 1), (uint64_t)sqlite3_column_int64(rows, 2));
    }
    return result ? result : sqlite3_reset(rows);
}

static int put_piece(cz_store_tables *tables, cz_record_key key, uint64_t start, uint64_t total, size_t size)
{
    uint64_t row[BYTES] = {key.world, key.shelf, key.serial, start, total};
    row[CHECKSUM] = checksum_of(row, tables->piece, size);
    tables->totals.checksum ^= row[CHECKSUM];
    tables->totals.leaf_bytes += leaf_bytes_of(start, total);
    int result = bind(tables, PUT, row, BYTES);
    sqlite3_stmt *insert = tables->statements[PUT];
    result = result ? result : sqlite3_bind_blob(insert, BYTES + 1, tables->piece, (int)size, SQLITE_STATIC);
    return result ? result : run(insert);
}

/* An empty record has one empty piece. */
static int put_pieces(cz_store_tables *tables, cz_record_key key, const cz_parcel *packed)
{
    size_t start = 0;
    size_t filled = 0;
    int result = SQLITE_OK;
    for (size_t i = 0; i < packed->span_count && !result; i++) {
        for (cz_span rest = packed->spans[i]; rest.size && !result;) {
            size_t size = CZ_MIN(rest.size, PIECE_BYTES - filled);
            memcpy(tables->piece + filled, rest.bytes, size);
            rest = (cz_span){rest.bytes + size, rest.size - size};
            filled += size;
            if (filled == PIECE_BYTES) {
                result = put_piece(tables, key, start, packed->size, filled);
                start += filled;
                filled = 0;
            }
        }
    }
    return result || (start && !filled) ? result : put_piece(tables, key, start, packed->size, filled);
}

static int put(cz_store_tables *tables, const cz_change *change)
{
    tables->piece = tables->piece ? tables->piece : cz_allocate(1, PIECE_BYTES);
    cz_parcel *packed = tables->piece ? cz_pack(change->record) : NULL;
    int result = packed ? erase(tables, change->key, change->key.serial) : SQLITE_NOMEM;
    result = result ? result : put_pieces(tables, change->key, packed);
    cz_parcel_release(packed);
    return result;
}

int cz_store_tables_write(cz_store_tables *tables, const cz_deposit *deposit)
{
    int result = SQLITE_OK;
    for (size_t i = 0; i < deposit->changes.count && !result; i++) {
        const cz_change *change = &deposit->changes.items[i];
        result = change->record ? put(tables, change) : erase(tables, change->key, 0);
    }
    const uint64_t totals[] = {++tables->totals.commits, tables->totals.checksum};
    result = result ? result : bind(tables, TALLY, totals, CZ_COUNT_OF(totals));
    return result ? result : run(tables->statements[TALLY]);
}

/* ---- Reading */

cz_status cz_store_tables_fail(const cz_store_tables *tables, int result, cz_error *error)
{
    switch (result) {
    case SQLITE_NOMEM:
        return cz_fail_memory(error);
    case SQLITE_BUSY:
        return cz_fail(error, CZ_ERROR_CONFLICT, "another program has it open");
    case SQLITE_IOERR:
    case SQLITE_FULL:
    case SQLITE_CANTOPEN:
        return cz_fail(error, CZ_ERROR_IO, "%s: %s", sqlite3_errstr(result),
                       strerror(sqlite3_system_errno(tables->db)));
    default:
        return cz_fail(error, CZ_ERROR_INVALID, "%s", sqlite3_errstr(result));
    }
}

typedef struct reader {
    cz_store_tables *tables;
    cz_store_visitor *visit;
    void *context;
    uint64_t file_bytes;
    cz_parcel *record; /* that has not had its last piece */
    uint64_t first_row[BYTES];
    size_t filled;
} reader;

static cz_status blame(cz_status status, const uint64_t *row, cz_error *error)
{
    if (status != CZ_OK) {
        cz_error_prefix(error, "record %" PRIu64 ".%" PRIu64 ".%" PRIu64 ": ", row[WORLD], row[SHELF],
                        row[SERIAL]);
    }
    return status;
}

static cz_status hand_over(reader *self, cz_error *error)
{
    const uint64_t *row = self->first_row;
    if (row[SHELF] > CZ_SHELF_LAST) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "its kind is unknown");
    }
    cz_message *record = NULL;
    cz_received packed = {self->record->bytes, self->record->size, self->record};
    cz_status status = cz_received_unpack(packed, cz_pb_record_type, &record, error);
    cz_parcel_release(self->record);
    self->record = NULL;
    self->filled = 0;
    cz_record_key key = {row[WORLD], (cz_shelf)row[SHELF], row[SERIAL]};
    status = status == CZ_OK ? self->visit(self->context, key, record, error) : status;
    cz_message_release(record);
    return status;
}

static cz_status take_piece(reader *self, const uint64_t *row, const void *bytes, size_t size,
                            cz_error *error)
{
    if (checksum_of(row, bytes, size) != row[CHECKSUM] || row[TOTAL] > self->file_bytes) {
        return cz_fail(error, CZ_ERROR_INVALID, "its checksum is wrong");
    }
    if (!self->record) {
        CZ_NEED(self->record = cz_parcel_create(row[TOTAL], 0));
        memcpy(self->first_row, row, sizeof self->first_row);
    }
    if (memcmp(row, self->first_row, START * sizeof *row) != 0 || row[START] != self->filled ||
        row[TOTAL] != self->record->size || size > row[TOTAL] - row[START]) {
        return cz_fail(error, CZ_ERROR_INVALID, "a piece is missing");
    }
    if (size) {
        memcpy(self->record->bytes + self->filled, bytes, size);
    }
    self->filled += size;
    self->tables->totals.checksum ^= row[CHECKSUM];
    self->tables->totals.leaf_bytes += leaf_bytes_of(row[START], row[TOTAL]);
    return self->filled == row[TOTAL] ? hand_over(self, error) : CZ_OK;
}

static cz_status read_rows(reader *self, sqlite3_stmt *rows, cz_error *error)
{
    int result = SQLITE_OK;
    while ((result = sqlite3_step(rows)) == SQLITE_ROW) {
        uint64_t row[BYTES];
        for (int i = 0; i < BYTES; i++) {
            row[i] = (uint64_t)sqlite3_column_int64(rows, i);
        }
        const void *bytes = sqlite3_column_blob(rows, BYTES);
        CZ_TRY(blame(take_piece(self, row, bytes, (size_t)sqlite3_column_bytes(rows, BYTES), error), row,
                     error));
    }
    return result == SQLITE_DONE ? CZ_OK : cz_store_tables_fail(self->tables, result, error);
}

cz_status cz_store_tables_read(cz_store_tables *tables, cz_store_visitor *visit, void *context,
                               cz_error *error)
{
    int64_t faults = 0;
    int64_t bytes = 0;
    int64_t commits = 0;
    int64_t checksum = 0;
    const struct {
        const char *text;
        int64_t *value;
    } questions[] = {
        {"SELECT integrity_check != 'ok' FROM pragma_integrity_check(1)", &faults},
        {"SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", &bytes},
        {"SELECT commits FROM totals", &commits},
        {"SELECT checksum FROM totals", &checksum},
    };
    int result = SQLITE_OK;
    for (size_t i = 0; i < CZ_COUNT_OF(questions) && !result && !faults; i++) {
        result = cz_store_tables_ask(tables, questions[i].text, questions[i].value);
    }
    result = faults ? SQLITE_CORRUPT : result;
    sqlite3_stmt *rows = NULL;
    const char *all = "SELECT world, shelf, serial, start, total, checksum, bytes FROM pieces "
                      "ORDER BY world, shelf, serial, start";
    result = result ? result : sqlite3_prepare_v2(tables->db, all, -1, &rows, NULL);
    reader self = {.tables = tables, .visit = visit, .context = context, .file_bytes = (uint64_t)bytes};
    cz_status status = result ? cz_store_tables_fail(tables, result, error) : read_rows(&self, rows, error);
    sqlite3_finalize(rows);
    tables->totals.commits = (uint64_t)commits;
    if (status == CZ_OK && (self.record || tables->totals.checksum != (uint64_t)checksum)) {
        status = cz_fail(error, CZ_ERROR_INVALID, "records are missing");
    }
    cz_parcel_release(self.record);
    return status;
}

void cz_store_tables_close(cz_store_tables *tables)
{
    for (size_t i = 0; i < CZ_STORE_STATEMENTS; i++) {
        sqlite3_finalize(tables->statements[i]);
    }
    sqlite3_close(tables->db);
    cz_free(tables->piece);
}
