/* Tables, whatever their columns: messages in which every field is a repeated scalar or string, and the
 * first has one id for each row. */
#ifndef CZ_PROTO_TABLE_H
#define CZ_PROTO_TABLE_H

#include "proto/message.h"

size_t cz_table_rows(const ProtobufCMessage *table);

const uint64_t *cz_table_ids(const ProtobufCMessage *table);

/* Whether every column has the same number of values for each row. */
bool cz_table_is_whole(const ProtobufCMessage *table);

typedef struct cz_row {
    uint32_t table, row;
} cz_row;

/* A new table in `message` with the given rows of whole tables that have the same columns. Strings are not
 * copied. NULL when memory has run out. */
void *cz_table_gather(cz_message *message, const ProtobufCMessage *const *tables, const cz_row *rows,
                      size_t count);

#endif
