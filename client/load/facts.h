/* A result in words and tables, which the terminal and the page both show. */
#ifndef CZ_LOAD_FACTS_H
#define CZ_LOAD_FACTS_H

#include "client/load/search.h"
#include "proto/text/words.h"

typedef struct cz_load_reader {
    void *context;
    /* `alignment` has an 'l' or an 'r' for each column. A NULL title marks the summary, which has no heads.
     */
    void (*begin)(void *context, const char *title, const char *alignment);
    void (*row)(void *context, const char *cells); /* separated by tabs */
    void (*end)(void *context);
} cz_load_reader;

/* `search` may be NULL. */
void cz_load_tell_summary(const cz_load_result *result, const cz_load_search *search,
                          const cz_load_reader *reader);
void cz_load_tell_workers(const cz_load_result *result, const cz_load_reader *reader);
void cz_load_tell_trials(const cz_load_result *result, const cz_load_search *search,
                         const cz_load_reader *reader);

/* Three digits, or a whole number with commas; a dash for NaN. */
cz_text_phrase cz_load_figure(double value);

/* Such as "2,000 bodies". */
cz_text_phrase cz_load_amount(cz_load_knob knob, double load);

const char *cz_load_outcome(const cz_load_point *point);

#endif
