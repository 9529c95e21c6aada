#ifndef CZ_CLI_DIGITS_H
#define CZ_CLI_DIGITS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CZ_MAX_DIGITS = 32
};

/* Write the shortest text that reads back to the same value, in any locale, and return its end. */
char *cz_digits_of_double(char *text, double value);
char *cz_digits_of_whole(char *text, uint64_t value);

#ifdef __cplusplus
}
#endif

#endif
