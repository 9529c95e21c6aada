#include "proto/text/words.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <collizone/types.h>

#include "server/base/memory.h"

#define DIGITS "0123456789"

enum {
    COMPARED_BYTES = 48,
    QUOTED_BYTES = 100
};

static bool is_made_of(const char *text, const char *characters)
{
    return text[0] && !text[strspn(text, characters)];
}

static bool is_hexadecimal(const char *text)
{
    return strncmp(text, "0x", 2) == 0 && is_made_of(text + 2, DIGITS "abcdefABCDEF");
}

bool cz_text_to_number(const char *text, double *number)
{
    if (strcasecmp(text + (text[0] == '-' || text[0] == '+'), ".inf") == 0) {
        *number = text[0] == '-' ? -INFINITY : INFINITY;
        return true;
    }
    if (!is_made_of(text, DIGITS "+-.eE") && !is_hexadecimal(text)) {
        return false;
    }
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) {
        return false;
    }
    char *end = NULL;
    *number = strtod_l(text, &end, plain);
    freelocale(plain);
    return *end == '\0';
}

bool cz_text_to_whole(const char *text, uint64_t *whole)
{
    if (is_made_of(text, DIGITS) || is_hexadecimal(text)) {
        errno = 0;
        *whole = strtoull(text, NULL, is_hexadecimal(text) ? 16 : 10);
        return errno == 0;
    }
    double number = 0;
    if (!cz_text_to_number(text, &number) || number < 0 || number > (double)CZ_ID_MAX ||
        number != floor(number)) {
        return false;
    }
    *whole = (uint64_t)number;
    return true;
}

static bool same_letter(const char *a, const char *b)
{
    return strncasecmp(a, b, 1) == 0;
}

/* Optimal string alignment: insertions, deletions, substitutions and swaps of neighbours, ignoring case. */
static unsigned count_edits(const char *a, const char *b)
{
    size_t rows = strnlen(a, COMPARED_BYTES);
    size_t columns = strnlen(b, COMPARED_BYTES);
    unsigned cost[COMPARED_BYTES + 1][COMPARED_BYTES + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (unsigned)(i + j);
                continue;
            }
            unsigned best = CZ_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = CZ_MIN(best, cost[i - 1][j - 1] + !same_letter(a + i - 1, b + j - 1));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                best = CZ_MIN(best, cost[i - 2][j - 2] + 1);
            }
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

/* What other programs call the parts of a pose. By its letters, "rotation" is nearest to "position". */
static bool is_other_name(const char *word, const char *known)
{
    static const char *const names[][2] = {{"rotation", "orientation"}, {"quaternion", "orientation"},
                                           {"quat", "orientation"},     {"rpy", "orientation"},
                                           {"translation", "position"}, {"pos", "position"},
                                           {"xyz", "position"}};
    for (size_t i = 0; i < CZ_COUNT_OF(names); i++) {
        if (strcasecmp(word, names[i][0]) == 0 && strcmp(known, names[i][1]) == 0) {
            return true;
        }
    }
    return false;
}

void cz_text_guess_offer(cz_text_guess *guess, const char *known)
{
    unsigned edits = is_other_name(guess->word, known) ? 0 : count_edits(guess->word, known);
    if (!guess->nearest || edits < guess->edits) {
        guess->nearest = known;
        guess->edits = edits;
    }
}

bool cz_text_guess_is_close(const cz_text_guess *guess)
{
    return guess->nearest && guess->edits <= (strnlen(guess->nearest, COMPARED_BYTES) + 1) / 3;
}

cz_text_phrase cz_text_suggest(const cz_text_guess *guess)
{
    cz_text_phrase phrase = {""};
    if (cz_text_guess_is_close(guess)) {
        snprintf(phrase.text, sizeof phrase.text, "; did you mean %.120s?",
                 cz_text_quote(guess->nearest).text);
    }
    return phrase;
}

cz_text_phrase cz_text_quote(const char *text)
{
    size_t length = strnlen(text, QUOTED_BYTES);
    while (length > 0 && ((unsigned char)text[length] & 0xc0U) == 0x80U) {
        length--;
    }
    cz_text_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "\"%.*s%s\"", (int)length, text, text[length] ? "..." : "");
    return phrase;
}
