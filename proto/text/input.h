/* A file or standard input, read whole or a line at a time. */
#ifndef CZ_PROTO_TEXT_INPUT_H
#define CZ_PROTO_TEXT_INPUT_H

#include "proto/text/text.h"

typedef struct cz_text_input {
    const char *file; /* its name in errors */
    int descriptor;
    bool ended;
    CZ_ARRAY(char) bytes;
    size_t start;    /* of the next line */
    size_t searched; /* there is no newline from `start` to here */
    uint64_t lines;
} cz_text_input;

/* The path "-" is standard input. `path` must outlive the input. */
cz_status cz_text_input_open(cz_text_input *input, const char *path, cz_error *error);
void cz_text_input_close(cz_text_input *input);

/* The bytes of the byte-order mark that the text starts with, or 0. */
size_t cz_text_mark_size(const char *text, size_t size);

/* Leaves everything in `bytes`. */
cz_status cz_text_input_read_all(cz_text_input *input, cz_error *error);

/* The next line that is not blank, without a byte-order mark; it lasts until the next call. Its text is NULL
 * once the input has `ended`, and, unless `wait` is set, when no whole line has arrived. */
cz_status cz_text_input_next(cz_text_input *input, bool wait, cz_text_line *line, cz_error *error);

#endif
