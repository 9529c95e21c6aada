/* A result for programs, and as a page. `search` may be NULL. */
#ifndef CZ_LOAD_REPORT_H
#define CZ_LOAD_REPORT_H

#include "client/load/search.h"

/* One line. False when memory has run out. */
bool cz_load_write_json(const cz_load_result *result, const cz_load_search *search, FILE *stream);

/* HTML that needs no other file and has no script. */
void cz_load_write_page(const cz_load_result *result, const cz_load_search *search, FILE *stream);

#endif
