/* Aligned columns for people. */
#ifndef CZ_CLI_TABLE_H
#define CZ_CLI_TABLE_H

#include <stdio.h>

#include "server/base/arena.h"
#include "server/base/array.h"
#include "server/base/error.h"

/* Start with only `alignment` set: an 'l' or an 'r' for each column. */
typedef struct cz_columns {
    const char *alignment;
    CZ_ARRAY(const char *) cells;
    cz_arena arena;
    bool incomplete;
} cz_columns;

/* Adds cells, which `format` separates by tabs. A row ends after the last column. */
CZ_PRINTF(2, 3) void cz_columns_add(cz_columns *columns, const char *format, ...);

/* Prints the rows and frees them. */
void cz_columns_print(cz_columns *columns, const char *indent, FILE *stream);

#endif
