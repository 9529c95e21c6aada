/* A buffered file that JSON is written to. Writing never fails by itself: the next flush reports it. */
#ifndef CZ_CLI_OUTPUT_H
#define CZ_CLI_OUTPUT_H

#include <string.h>

#include "server/base/error.h"

typedef struct cz_output {
    const char *name;
    int descriptor;
    bool standard; /* standard output or error, which is neither emptied nor closed */
    bool created;  /* by opening it, and nothing has been started */
    int failure;   /* an errno */
    size_t used;
    char buffer[64 * 1024];
} cz_output;

/* The path "-" is standard output. A file that exists keeps its contents until cz_output_start. */
cz_status cz_output_open(const char *path, cz_output **output, cz_error *error);
cz_status cz_output_open_standard(int descriptor, cz_output **output, cz_error *error);

/* Whether it is the same regular file as `path`, where "-" is standard input. */
bool cz_output_overwrites(const cz_output *output, const char *path);

/* Whether what it takes would mix with what is written to `descriptor`. */
bool cz_output_shares(const cz_output *output, int descriptor);

/* These three accept NULL. Closing a file that was created and never started removes it. */
cz_status cz_output_start(cz_output *output, cz_error *error);
cz_status cz_output_flush(cz_output *output, cz_error *error);
cz_status cz_output_close(cz_output *output, cz_error *error);

/* In place of cz_output_start: these bytes start the file, and an older one stays whole until they are on the
 * disk. */
cz_status cz_output_replace(cz_output *output, const void *bytes, size_t size, cz_error *error);

/* Flushes it all the way to the disk. */
cz_status cz_output_sync(cz_output *output, cz_error *error);

/* Whether a write has failed so far. */
cz_status cz_output_check(const cz_output *output, cz_error *error);

void cz_output_bytes(cz_output *output, const char *bytes, size_t size);

static inline void cz_output_text(cz_output *output, const char *text)
{
    cz_output_bytes(output, text, strlen(text));
}

/* Each writes `before` as it is, and then a JSON value. NULL, NaN and the infinities are null. */
void cz_output_whole(cz_output *output, const char *before, uint64_t value);
void cz_output_number(cz_output *output, const char *before, double value);
void cz_output_numbers(cz_output *output, const char *before, const double *values, size_t count);
void cz_output_string(cz_output *output, const char *before, const char *text);

#endif
