/* Rows of a table, whatever its columns, each kept in one piece so that it can be replaced or moved. */
#ifndef CZ_COORDINATOR_ROWS_H
#define CZ_COORDINATOR_ROWS_H

#include "proto/table.h"

typedef struct cz_column {
    size_t bytes;       /* in a row */
    const char *source; /* its values in the open table */
} cz_column;

/* A zeroed one has no columns yet. */
typedef struct cz_rows {
    CZ_ARRAY(cz_column) columns;
    size_t row_bytes;
    CZ_ARRAY(char) bytes;
} cz_rows;

/* Opens a table that has rows, to store from, and makes room for `count`. The first one sets the columns. */
cz_status cz_rows_open(cz_rows *rows, const ProtobufCMessage *table, size_t count, cz_error *error);

/* Copies a row of the open table in. Returns whether any bit differs from what was there. */
bool cz_rows_store(cz_rows *rows, size_t index, size_t row);

void cz_rows_move(cz_rows *rows, size_t to, size_t from);

/* Fills an empty table with the rows at these indices. False when memory has run out. */
bool cz_rows_write(const cz_rows *rows, const uint32_t *indices, size_t count, cz_message *message,
                   ProtobufCMessage *table);

void cz_rows_free(cz_rows *rows);

#endif
