/* One line of the input of `collizone sweep`. */
#ifndef CZ_CLI_SWEEP_LINE_H
#define CZ_CLI_SWEEP_LINE_H

#include <collizone/sweep.h>

#include "proto/text/values.h"
#include "server/base/arena.h"

/* A name goes in the arena, and may be set after a failure too. */
cz_status cz_sweep_line_read(const cz_text_line *line, cz_arena *arena, const char **name, cz_sweep_def *def,
                             cz_error *error);

#endif
