/* A line that is not valid JSON, as with Python's NaN, still has a name that its writer will look for. */
#ifndef CZ_CLI_SALVAGE_H
#define CZ_CLI_SALVAGE_H

#include "proto/text/text.h"
#include "server/base/arena.h"

/* A copy in the arena, or NULL. */
const char *cz_salvage_name(const cz_text_line *line, cz_arena *arena);

#endif
