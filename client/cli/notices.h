/* What a run's reports have said of its cables and cloths. */
#ifndef CZ_CLI_NOTICES_H
#define CZ_CLI_NOTICES_H

#include <collizone/thin.h>
#include <stdio.h>

#include "client/cli/output.h"
#include "server/base/array.h"
#include "server/base/id_map.h"

/* One kind of notice on one body. */
typedef struct cz_notice_tally {
    cz_id id;
    uint32_t flag;
    uint32_t vertex; /* this and the other body are of the first tick that names them */
    cz_id other;
    uint64_t first_tick, ticks;
} cz_notice_tally;

typedef struct cz_notices {
    CZ_ARRAY(cz_notice_tally) tallies; /* in order of their first ticks */
    cz_id_map by_key;
} cz_notices;

struct cz_summary;

cz_status cz_notices_add(cz_notices *notices, const cz_report *report, cz_error *error);

/* Refuses the first report's body that is crossed, if it is one of these. */
cz_status cz_notices_check_start(const struct cz_summary *summary, const cz_id *ids, size_t count,
                                 cz_error *error);

/* A line for each kind. */
void cz_notices_print(const struct cz_summary *summary, FILE *stream);

/* A member of an object, unless there are none. */
void cz_notices_write_json(const struct cz_summary *summary, cz_output *output);

void cz_notices_free(cz_notices *notices);

#endif
