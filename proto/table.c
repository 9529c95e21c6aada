#include "proto/table.h"

#include <string.h>

#include "proto/fields.h"
#include "server/base/sort.h"

static size_t *count_of(const ProtobufCMessage *table, unsigned column)
{
    return (size_t *)((char *)table + table->descriptor->fields[column].quantifier_offset);
}

static char **values_of(const ProtobufCMessage *table, unsigned column)
{
    return (char **)((char *)table + table->descriptor->fields[column].offset);
}

static size_t width_of(const ProtobufCMessage *table, unsigned column)
{
    size_t rows = cz_table_rows(table);
    return rows ? *count_of(table, column) / rows : 0;
}

size_t cz_table_rows(const ProtobufCMessage *table)
{
    return *count_of(table, 0);
}

const uint64_t *cz_table_ids(const ProtobufCMessage *table)
{
    return (const uint64_t *)*values_of(table, 0);
}

bool cz_table_is_whole(const ProtobufCMessage *table)
{
    for (unsigned column = 0; column < table->descriptor->n_fields; column++) {
        if (*count_of(table, column) != width_of(table, column) * cz_table_rows(table)) {
            return false;
        }
    }
    return true;
}

char *cz_table_values(const ProtobufCMessage *table, unsigned column)
{
    return *values_of(table, column);
}

size_t cz_table_row_bytes(const ProtobufCMessage *table, unsigned column)
{
    return width_of(table, column) * cz_width_of(table->descriptor->fields[column].type);
}

char *cz_table_make_column(cz_message *message, ProtobufCMessage *table, unsigned column, size_t rows,
                           size_t row_bytes)
{
    *count_of(table, column) = rows * (row_bytes / cz_width_of(table->descriptor->fields[column].type));
    return *values_of(table, column) = cz_arena_take(&message->arena, rows, row_bytes);
}

static inline void gather_column(char *values, const ProtobufCMessage *const *tables, unsigned column,
                                 const cz_row *rows, size_t count, size_t bytes)
{
    size_t offset = tables[0]->descriptor->fields[column].offset;
    for (size_t i = 0; i < count; i++) {
        const char *source = *(char *const *)((const char *)tables[rows[i].table] + offset);
        memcpy(values + i * bytes, source + rows[i].row * bytes, bytes);
    }
}

void *cz_table_gather(cz_message *message, const ProtobufCMessage *const *tables, const cz_row *rows,
                      size_t count)
{
    const ProtobufCMessageDescriptor *type = tables[0]->descriptor;
    ProtobufCMessage *gathered = cz_message_part(message, type);
    for (unsigned column = 0; gathered && count && column < type->n_fields; column++) {
        size_t bytes = cz_table_row_bytes(tables[rows[0].table], column);
        if (bytes == 0) {
            continue;
        }
        char *values = cz_table_make_column(message, gathered, column, count, bytes);
        if (!values) {
            return NULL;
        }
        /* The sizes of ids and poses are constants here, so that they need no calls. */
        if (bytes == sizeof(double)) {
            gather_column(values, tables, column, rows, count, sizeof(double));
        } else if (bytes == sizeof(double[3])) {
            gather_column(values, tables, column, rows, count, sizeof(double[3]));
        } else if (bytes == sizeof(double[4])) {
            gather_column(values, tables, column, rows, count, sizeof(double[4]));
        } else {
            gather_column(values, tables, column, rows, count, bytes);
        }
    }
    return gathered;
}

void *cz_table_merge(cz_message *message, const ProtobufCMessage *const *tables, size_t table_count)
{
    size_t count = 0;
    for (size_t i = 0; i < table_count; i++) {
        count += cz_table_rows(tables[i]);
    }
    struct {
        cz_id id;
        cz_row row;
    } *order = cz_allocate(count, sizeof *order);
    cz_row *rows = cz_allocate(count, sizeof *rows);
    size_t filled = 0;
    for (uint32_t table = 0; order && table < table_count; table++) {
        for (uint32_t row = 0; row < cz_table_rows(tables[table]); row++, filled++) {
            order[filled].id = cz_table_ids(tables[table])[row];
            order[filled].row = (cz_row){table, row};
        }
    }
    void *merged = NULL;
    if (order && rows && cz_sort(order, count, sizeof *order, 1)) {
        for (size_t i = 0; i < count; i++) {
            rows[i] = order[i].row;
        }
        merged = cz_table_gather(message, tables, rows, count);
    }
    cz_free(order);
    cz_free(rows);
    return merged;
}
