/* One line of the input of `collizone query`. */
#ifndef CZ_CLI_QUERY_LINE_H
#define CZ_CLI_QUERY_LINE_H

#include <collizone/scene.h>

#include "proto/text/stock.h"

/* Its stock has the shapes of the lines so far, until it is cleared. */
typedef struct cz_query_reader {
    cz_stock stock;
    CZ_ARRAY(cz_mesh *) meshes;
} cz_query_reader;

typedef struct cz_query_line {
    const char *name;   /* or NULL. It may be set after a failure too */
    uint32_t shapes[2]; /* in the stock's list */
    cz_pose poses[2];
} cz_query_line;

/* Names and vertices will be in `arena`. The reader must not move. */
void cz_query_reader_init(cz_query_reader *reader, const char *path, cz_arena *arena);
void cz_query_reader_free(cz_query_reader *reader);

cz_status cz_query_line_read(cz_query_reader *reader, const cz_text_line *line, cz_query_line *query,
                             cz_error *error);

#endif
