#include "server/coordinator/rows.h"

#include <string.h>

static bool adopt_columns(cz_rows *rows, const ProtobufCMessage *table)
{
    if (!cz_array_reserve(&rows->columns, table->descriptor->n_fields)) {
        return false;
    }
    for (unsigned column = 0; column < table->descriptor->n_fields; column++) {
        rows->columns.items[rows->columns.count++] = cz_table_row_bytes(table, column);
        rows->row_bytes += rows->columns.items[column];
    }
    return true;
}

cz_status cz_rows_reserve(cz_rows *rows, const ProtobufCMessage *table, size_t count, cz_error *error)
{
    CZ_NEED(rows->columns.count || adopt_columns(rows, table));
    bool alike = cz_table_is_whole(table);
    for (unsigned column = 0; column < rows->columns.count; column++) {
        alike &= rows->columns.items[column] == cz_table_row_bytes(table, column);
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

bool cz_rows_store(cz_rows *rows, size_t index, const ProtobufCMessage *table, size_t row)
{
    bool differs = false;
    char *kept = row_at(rows, index);
    for (unsigned column = 0; column < rows->columns.count; column++) {
        size_t bytes = rows->columns.items[column];
        if (bytes) {
            const char *given = cz_table_values(table, column) + row * bytes;
            differs = differs || memcmp(kept, given, bytes) != 0;
            memcpy(kept, given, bytes);
            kept += bytes;
        }
    }
    return differs;
}

void cz_rows_move(cz_rows *rows, size_t to, size_t from)
{
    memmove(row_at(rows, to), row_at(rows, from), rows->row_bytes);
}

bool cz_rows_write(const cz_rows *rows, const uint32_t *indices, size_t count, cz_message *message,
                   ProtobufCMessage *table)
{
    size_t offset = 0;
    for (unsigned column = 0; count && column < rows->columns.count; column++) {
        size_t bytes = rows->columns.items[column];
        if (bytes == 0) {
            continue;
        }
        char *values = cz_table_make_column(message, table, column, count, bytes);
        if (!values) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            memcpy(values + i * bytes, row_at(rows, indices[i]) + offset, bytes);
        }
        offset += bytes;
    }
    return true;
}

void cz_rows_free(cz_rows *rows)
{
    cz_array_free(&rows->columns);
    cz_array_free(&rows->bytes);
    rows->row_bytes = 0;
}
