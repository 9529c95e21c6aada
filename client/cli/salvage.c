#include "client/cli/salvage.h"

#include <jansson.h>
#include <string.h>

/* The colon after a key of the outermost object, or NULL. `key` has its quotes. */
static const char *find_outer_key(const char *at, const char *end, const char *key)
{
    const char *opened = NULL; /* the string that `at` is in */
    bool matched = false;
    for (ptrdiff_t depth = 0; at < end; at++) {
        if (opened && *at == '"') {
            matched = (size_t)(at + 1 - opened) == strlen(key) && memcmp(opened, key, strlen(key)) == 0;
            opened = NULL;
        } else if (opened) {
            at += *at == '\\' && at + 1 < end;
        } else if (*at == ':' && matched && depth == 1) {
            return at;
        } else {
            opened = *at == '"' ? at : NULL;
            depth += (*at == '{') - (*at == '}');
        }
    }
    return NULL;
}

const char *cz_salvage_name(const cz_text_line *line, cz_arena *arena)
{
    const char *end = line->text + line->size;
    const char *at = find_outer_key(line->text, end, "\"name\"");
    json_t *value =
        at ? json_loadb(at + 1, (size_t)(end - at - 1), JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL)
           : NULL;
    const char *name = json_is_string(value) ? cz_arena_copy_text(arena, json_string_value(value)) : NULL;
    json_decref(value);
    return name;
}
