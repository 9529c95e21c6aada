#include "server/coordinator/rows.h"

#include <string.h>

/* So many rows stay in the cache while each of their columns is written out. */
enum {
    BLOCK_ROWS = 64
};

static bool adopt_columns(cz_rows *rows, const ProtobufCMessage *table)
{
    if (!cz_array_reserve(&rows->columns, table->descriptor->n_fields)) {
        return false;
    }
    for (unsigned column = 0; column < table->descriptor->n_fields; column++) {
        rows->columns.items[rows->columns.count++].bytes = cz_table_row_bytes(table, column);
        rows->row_bytes += rows->columns.items[column].bytes;
    }
    return true;
}

cz_status cz_rows_open(cz_rows *rows, const ProtobufCMessage *table, size_t count, cz_error *error)
{
    CZ_NEED(rows->columns.count || adopt_columns(rows, table));
    bool alike = cz_table_is_whole(table);
    for (unsigned column = 0; column < rows->columns.count; column++) {
        alike &= rows->columns.items[column].bytes == cz_table_row_bytes(table, column);
        rows->columns.items[column].source = cz_table_values(table, column);
    }
    if (!alike) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a worker's bodies have other columns than before");
    }
    size_t wanted = count * rows->row_bytes;
    CZ_NEED(cz_array_reserve(&rows->bytes, wanted));
    if (wanted > rows->bytes.count) {
        memset(rows->bytes.items + rows->bytes.count, 0, wanted - rows->bytes.count);
        rows->bytes.count = wanted;
    }
    return CZ_OK;
}

static char *row_at(const cz_rows *rows, size_t index)
{
    return rows->bytes.items + index * rows->row_bytes;
}

static inline bool overwrite_bytes(char *to, const char *from, size_t bytes)
{
    bool differs = memcmp(to, from, bytes) != 0;
    memcpy(to, from, bytes);
    return differs;
}

/* Returns whether any bit changed. The usual sizes are constants here, so that they need no calls. */
static inline bool overwrite(char *to, const char *from, size_t bytes)
{
    switch (bytes) {
    case sizeof(uint32_t):
        return overwrite_bytes(to, from, sizeof(uint32_t));
    case sizeof(double):
        return overwrite_bytes(to, from, sizeof(double));
    case sizeof(double[3]):
        return overwrite_bytes(to, from, sizeof(double[3]));
    case sizeof(double[4]):
        return overwrite_bytes(to, from, sizeof(double[4]));
    default:
        return overwrite_bytes(to, from, bytes);
    }
}

bool cz_rows_store(cz_rows *rows, size_t index, size_t row)
{
    bool changed = false;
    char *kept = row_at(rows, index);
    for (size_t i = 0; i < rows->columns.count; i++) {
        cz_column column = rows->columns.items[i];
        changed |= column.bytes && overwrite(kept, column.source + row * column.bytes, column.bytes);
        kept += column.bytes;
    }
    return changed;
}

void cz_rows_move(cz_rows *rows, size_t to, size_t from)
{
    memmove(row_at(rows, to), row_at(rows, from), rows->row_bytes);
}

static void write_block(const cz_rows *rows, const uint32_t *indices, size_t first, size_t end,
                        const ProtobufCMessage *table)
{
    size_t offset = 0;
    for (unsigned column = 0; column < rows->columns.count; column++) {
        size_t bytes = rows->columns.items[column].bytes;
        char *values = cz_table_values(table, column);
        for (size_t i = first; bytes && i < end; i++) {
            overwrite(values + i * bytes, row_at(rows, indices[i]) + offset, bytes);
        }
        offset += bytes;
    }
}

bool cz_rows_write(const cz_rows *rows, const uint32_t *indices, size_t count, cz_message *message,
                   ProtobufCMessage *table)
{
    for (unsigned column = 0; count && column < rows->columns.count; column++) {
        size_t bytes = rows->columns.items[column].bytes;
        if (bytes && !cz_table_make_column(message, table, column, count, bytes)) {
            return false;
        }
    }
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        write_block(rows, indices, first, CZ_MIN(first + BLOCK_ROWS, count), table);
    }
    return true;
}

void cz_rows_free(cz_rows *rows)
{
    cz_array_free(&rows->columns);
    cz_array_free(&rows->bytes);
    rows->row_bytes = 0;
}
