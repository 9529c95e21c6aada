/* Fills any protobuf-c message from YAML or JSON, by its descriptors, and remembers the lines.
 *
 * A key is a field's name, and an enum value is its name in any case. Beyond that:
 *   - one value stands for a list of one;
 *   - a `map` field is read from a mapping;
 *   - a message with a field `as_text`, `as_number` or `as_list` may be written as just that value.
 * Every error begins "FILE:LINE: ". Release the result with cz_message_release. */
#ifndef CZ_PROTO_TEXT_TEXT_H
#define CZ_PROTO_TEXT_TEXT_H

#include <inttypes.h>

#include "proto/message.h"

/* A file cannot raise its own limits, so for YAML these two come from the environment, if they are there. */
#define CZ_TEXT_DEPTH_VARIABLE "COLLIZONE_MAX_YAML_DEPTH"
#define CZ_TEXT_ALIAS_VARIABLE "COLLIZONE_MAX_YAML_ALIAS_VALUES"

enum {
    CZ_TEXT_MAX_DEPTH = 64,
    CZ_TEXT_MAX_ALIAS_VALUES = 4 * 1000 * 1000, /* beyond those that the size of the file allows */
    CZ_TEXT_MAX_BYTES = 1 << 30                 /* in a YAML file, or one line of JSON */
};

/* The path "-" is standard input. An empty file gives a message at its defaults. */
cz_status cz_text_read_yaml_file(const char *path, const ProtobufCMessageDescriptor *type,
                                 cz_message **message, cz_error *error);

/* `file` only names the text in errors. */
cz_status cz_text_read_yaml(const char *text, size_t size, const char *file,
                            const ProtobufCMessageDescriptor *type, cz_message **message, cz_error *error);

typedef struct cz_text_line {
    const char *text; /* not terminated */
    size_t size;
    const char *file;
    uint64_t number;
} cz_text_line;

typedef enum cz_text_keys {
    CZ_TEXT_KNOWN_KEYS,
    CZ_TEXT_OTHER_KEYS /* skips unknown keys, unless one inside a value looks like a misspelling */
} cz_text_keys;

cz_status cz_text_read_json(const cz_text_line *line, cz_text_keys keys,
                            const ProtobufCMessageDescriptor *type, cz_message **message, cz_error *error);

/* These take the root or any submessage of a message that was read here. */

/* Whether `key` was given, even as an empty list. */
bool cz_text_has(const void *part, const char *key);

/* The line of `key`; that of the part itself if `key` is NULL or was not given. */
uint64_t cz_text_line_of(const void *part, const char *key);

/* What errors call a path. */
const char *cz_text_file_name(const char *path);

/* Puts "FILE:LINE: " before the error of a later check, unless `status`, which it returns, is CZ_OK. */
static inline cz_status cz_text_blame(cz_status status, const char *file, uint64_t line, cz_error *error)
{
    if (status != CZ_OK) {
        cz_error_prefix(error, "%s:%" PRIu64 ": ", file, line);
    }
    return status;
}

#define cz_text_fail(error, code, file, line, ...)                                                           \
    (cz_error_set(error, code, -1, __VA_ARGS__), cz_text_blame(code, file, line, error), (code))

#endif
