/* Tables, whatever their columns: messages in which every field is a repeated scalar, string or message, and
 * the first has one id for each row. */
#ifndef CZ_PROTO_TABLE_H
#define CZ_PROTO_TABLE_H

#include "proto/message.h"

size_t cz_table_rows(const ProtobufCMessage *table);

const uint64_t *cz_table_ids(const ProtobufCMessage *table);

/* Whether every column has the same number of values for each row. */
bool cz_table_is_whole(const ProtobufCMessage *table);

/* A column, by its place in the descriptor. A table without rows has 0 bytes for each. */
char *cz_table_values(const ProtobufCMessage *table, unsigned column);
size_t cz_table_row_bytes(const ProtobufCMessage *table, unsigned column);

/* Gives a column `rows` rows of `row_bytes`, for the caller to fill. NULL when memory has run out. */
char *cz_table_make_column(cz_message *message, ProtobufCMessage *table, unsigned column, size_t rows,
                           size_t row_bytes);

typedef struct cz_row {
    uint32_t table, row;
} cz_row;

/* A new table in `message` with the given rows of whole tables that have the same columns. Strings and
 * messages are not copied. NULL when memory has run out. */
void *cz_table_gather(cz_message *message, const ProtobufCMessage *const *tables, const cz_row *rows,
                      size_t count);

/* The same, with all their rows in order of id. */
void *cz_table_merge(cz_message *message, const ProtobufCMessage *const *tables, size_t table_count);

#endif
