/* Numbers and words as people type them. */
#ifndef CZ_PROTO_TEXT_WORDS_H
#define CZ_PROTO_TEXT_WORDS_H

#include <stdbool.h>
#include <stdint.h>

/* The whole text must be one number of YAML 1.2's core schema, in any locale. NaN is not a number. */
bool cz_text_to_number(const char *text, double *number);

/* Likewise for a whole number from 0, exactly. "1e3" and "5.0" are whole. */
bool cz_text_to_whole(const char *text, uint64_t *whole);

/* The best match so far for a word that is not known. Start with only `word` set. */
typedef struct cz_text_guess {
    const char *word;
    const char *nearest; /* NULL until something has been offered */
    unsigned edits;
} cz_text_guess;

void cz_text_guess_offer(cz_text_guess *guess, const char *known);

/* Whether the word is likely a slip for the nearest. */
bool cz_text_guess_is_close(const cz_text_guess *guess);

/* Short text for a message, returned by value. */
typedef struct cz_text_phrase {
    char text[160];
} cz_text_phrase;

/* `; did you mean "nearest"?`, or nothing if it is not close. */
cz_text_phrase cz_text_suggest(const cz_text_guess *guess);

/* In quotes, and cut short if it is long. */
cz_text_phrase cz_text_quote(const char *text);

#endif
