/* What a run's reports have said of its mobiles. */
#ifndef CZ_CLI_BUMPS_H
#define CZ_CLI_BUMPS_H

#include <collizone/cavity.h>
#include <stdio.h>

#include "client/cli/output.h"

/* A zeroed one is empty. */
typedef struct cz_bump_tally {
    uint64_t touches, snags; /* each once a tick */
    cz_id first_snagged;
    uint64_t first_snag_tick;
} cz_bump_tally;

struct cz_summary;

void cz_bumps_add(cz_bump_tally *tally, const cz_report *report);

/* These two write nothing if there were none. The second writes a member of an object. */
void cz_bumps_print(const struct cz_summary *summary, FILE *stream);
void cz_bumps_write_json(const cz_bump_tally *tally, cz_output *output);

#endif
