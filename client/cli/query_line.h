/* One line of the input of `collizone query`. */
#ifndef CZ_CLI_QUERY_LINE_H
#define CZ_CLI_QUERY_LINE_H

#include "proto/text/text.h"

typedef struct cz_query_line {
    const char *name; /* or NULL. It is set after a failure too */
    cz_shape_def shapes[2];
    cz_pose poses[2];
} cz_query_line;

/* The name and the vertices are in `arena`. */
cz_status cz_query_line_read(const cz_text_line *line, cz_arena *arena, cz_query_line *query,
                             cz_error *error);

#endif
