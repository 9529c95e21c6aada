/* The service's answers, kept in a temporary file so that they can be verified after the timing has ended. */
#ifndef CZ_LOAD_SPOOL_H
#define CZ_LOAD_SPOOL_H

#include <collizone/search.h>
#include <stdio.h>

#include "client/load/crowd.h"
#include "server/base/array.h"

/* The columns of a tick's report, or of the hits of one client's search. */
typedef struct cz_load_answer {
    struct {
        uint64_t tick, client;
        uint64_t kind; /* a cz_load_search_kind, or CZ_LOAD_REPORT */
        uint64_t rows;
        uint64_t start_count; /* one more than a report's rows, or than a search's questions */
        uint64_t point_count; /* a report's are cz_contact_points, and a search's have three numbers */
    } head;
    const cz_id *a; /* only in a report */
    const cz_id *b; /* the bodies that a search hit */
    const double *distances, *normals;
    const void *points;
    const uint32_t *starts;
    const uint32_t *events; /* only in a report */
} cz_load_answer;

#define CZ_LOAD_REPORT CZ_LOAD_SEARCH_KINDS

cz_load_answer cz_load_answer_of_report(const cz_report *report);
cz_load_answer cz_load_answer_of_hits(const cz_hits *hits, uint64_t client, cz_load_search_kind kind);

/* A hash of the tick and the columns, never 0. */
uint64_t cz_load_answer_digest(const cz_load_answer *answer);

typedef struct cz_load_spool {
    FILE *file;
    const char *folder;
    cz_words buffer;
} cz_load_spool;

/* The file has no name, so it goes with the process. */
cz_status cz_load_spool_open(cz_load_spool *spool, cz_error *error);
void cz_load_spool_close(cz_load_spool *spool);

/* Any thread may write. */
cz_status cz_load_spool_write(cz_load_spool *spool, const cz_load_answer *answer, cz_error *error);

cz_status cz_load_spool_rewind(cz_load_spool *spool, cz_error *error);

/* The answer lasts until the next call. CZ_ERROR_NOT_FOUND after the last. */
cz_status cz_load_spool_read(cz_load_spool *spool, cz_load_answer *answer, cz_error *error);

#endif
