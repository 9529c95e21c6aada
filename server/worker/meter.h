/* Counts what a worker spends on one world, for the coordinator to balance by and for operators to see. */
#ifndef CZ_WORKER_METER_H
#define CZ_WORKER_METER_H

#include "proto/outbox.h"
#include "proto/usage.h"

typedef struct cz_meter {
    double (*stopwatch)(void); /* or NULL */
    cz_usage_totals spent;
    cz_activity activity;
    double since;
} cz_meter;

/* Charges the time since the last call to the activity that it named. */
void cz_meter_turn_to(cz_meter *meter, cz_activity activity);

void cz_meter_count_note(cz_meter *meter, const cz_message *note);

/* Moves the totals into the Findings of `message`. False when memory has run out. */
bool cz_meter_write(cz_meter *meter, cz_message *message);

#endif
