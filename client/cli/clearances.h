/* What a run's reports have said of its monitors: the least clearance of each, and where and when it was. */
#ifndef CZ_CLI_CLEARANCES_H
#define CZ_CLI_CLEARANCES_H

#include <collizone/monitor.h>
#include <stdio.h>

#include "client/cli/output.h"
#include "server/base/array.h"

typedef struct cz_clearance {
    cz_id monitor;
    char *name;
    double limit;
    bool complete; /* it had a complete list for every tick */
    cz_id lost_body;
    uint64_t lost_tick;
    uint64_t seen, last_seen; /* how many ticks' poses its lists were of, and the newest */

    double least; /* infinite until it has had a gap */
    uint64_t tick;
    cz_id ids[2];
    double points[6];
} cz_clearance;

typedef CZ_ARRAY(cz_clearance) cz_clearances;

struct cz_summary;

cz_status cz_clearances_add(cz_clearances *clearances, const cz_report *report, cz_error *error);

/* A few lines for each monitor. */
void cz_clearances_print(const struct cz_summary *summary, FILE *stream);

/* A member of an object, unless there are none. */
void cz_clearances_write_json(const struct cz_summary *summary, cz_output *output);

/* A JSON line for each of a report's monitors. */
void cz_write_gaps(cz_output *output, const cz_report *report);

void cz_clearances_free(cz_clearances *clearances);

#endif
