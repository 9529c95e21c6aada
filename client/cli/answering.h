/* What `query` and `sweep` share: a file of questions, one a line, is answered in order. A batch is the lines
 * that have arrived, so a file goes quickly and a pipe never waits. */
#ifndef CZ_CLI_ANSWERING_H
#define CZ_CLI_ANSWERING_H

#include "client/cli/connect.h"
#include "client/cli/output.h"
#include "proto/text/input.h"
#include "server/base/arena.h"

enum {
    CZ_BATCH_LINES = 4096
};

typedef struct cz_asked_line {
    const char *name;    /* or NULL */
    const char *problem; /* NULL for a line that has a question */
    uint64_t number;
} cz_asked_line;

/* A command's own state begins with this, and sets the first three. */
typedef struct cz_answering {
    const char *command;
    /* Keeps a line's question, if it is a good one. A name goes in the arena. */
    cz_status (*read)(struct cz_answering *work, const cz_text_line *line, const char **name,
                      cz_error *error);
    /* Writes a line for each of `lines`, and forgets their questions. */
    cz_status (*answer)(struct cz_answering *work, cz_error *error);

    cz_text_input input;
    cz_output *output;
    cz_service *service;
    uint64_t bad_lines;
    bool unreadable;

    cz_asked_line lines[CZ_BATCH_LINES];
    size_t line_count, bytes;
    cz_arena arena; /* of the batch */
} cz_answering;

/* Returns the exit status. */
int cz_answering_run(cz_answering *work, const char *path, cz_connection *connection);

void cz_answering_write_problem(cz_answering *work, const cz_asked_line *line, const char *problem);

#endif
