/* One convention for failure: fill the caller's cz_error, if there is one, and return its code. */
#ifndef CZ_BASE_ERROR_H
#define CZ_BASE_ERROR_H

#include <collizone/types.h>

#define CZ_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* The arguments for "%zu %s", as in "1 vertex" and "2 vertices". */
#define CZ_COUNTED(count, one, many) (size_t)(count), (count) == 1 ? (one) : (many)

CZ_PRINTF(4, 5)
void cz_error_set(cz_error *error, cz_status code, int64_t index, const char *format, ...);

/* Puts context, such as "scene.yaml:12: ", before the message. */
CZ_PRINTF(2, 3) void cz_error_prefix(cz_error *error, const char *format, ...);

/* Every token starts with this, so that one which is put in the wrong place can be kept out of messages. */
#define CZ_TOKEN_PREFIX "czt_"
#define CZ_TOKEN_TELLING_DIGITS 12 /* a name may start like a token, but does not go on with so many */

/* Shortens each token in the text to its prefix and "...". Both of the above do so. */
void cz_hide_tokens(char *text);

/* Macros, so that the static analyser sees which code is returned. `code` is evaluated twice. */
#define cz_fail_at(error, code, index, ...) (cz_error_set(error, code, (int64_t)(index), __VA_ARGS__), (code))
#define cz_fail(error, code, ...) cz_fail_at(error, code, -1, __VA_ARGS__)
#define cz_fail_memory(error) cz_fail(error, CZ_ERROR_MEMORY, "out of memory")

#define CZ_TRY(call)                                                                                         \
    do {                                                                                                     \
        cz_status tried = (call);                                                                            \
        if (tried != CZ_OK) {                                                                                \
            return tried;                                                                                    \
        }                                                                                                    \
    } while (0)

/* Returns "out of memory" through the `error` in scope unless an allocation succeeded. */
#define CZ_NEED(allocated)                                                                                   \
    do {                                                                                                     \
        if (!(allocated)) {                                                                                  \
            return cz_fail_memory(error);                                                                    \
        }                                                                                                    \
    } while (0)

#endif
