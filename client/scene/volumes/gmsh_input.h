/* The values of an MSH file, whose sections may be text or binary. After a failure every read gives zero, so
 * loops need only watch the status. */
#ifndef CZ_SCENE_VOLUMES_GMSH_INPUT_H
#define CZ_SCENE_VOLUMES_GMSH_INPUT_H

#include "server/base/error.h"

typedef struct cz_gmsh_input {
    const char *file;
    const char *start, *at, *end;
    uint64_t line;
    bool is_binary;   /* the file */
    bool in_binary;   /* the values that come next */
    char section[32]; /* without its dollar; empty between sections */
    char word[64];    /* the last that was read as text */
    cz_status status;
    cz_error *error;
} cz_gmsh_input;

/* Names the place, unless it has failed already. */
CZ_PRINTF(3, 4) void cz_gmsh_fail(cz_gmsh_input *input, cz_status status, const char *format, ...);

/* False at the end of the file. */
bool cz_gmsh_word(cz_gmsh_input *input);

/* In binary these have 4, 8 and 8 bytes. `what` is what was expected. */
int32_t cz_gmsh_int(cz_gmsh_input *input, const char *what);
uint64_t cz_gmsh_size(cz_gmsh_input *input, const char *what);
double cz_gmsh_number(cz_gmsh_input *input);

/* Goes past the end of the line, to values that are binary if the file is. */
void cz_gmsh_begin_values(cz_gmsh_input *input);

/* Reads the section's last line, which must come next unless the rest is to be `skipped`. */
void cz_gmsh_end_section(cz_gmsh_input *input, bool skipped);

#endif
