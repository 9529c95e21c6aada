/* The autonomous clock on a worker: each body steps at its own rate, and the worker waits for no other. */
#ifndef CZ_WORKER_AUTONOMOUS_CLOCK_H
#define CZ_WORKER_AUTONOMOUS_CLOCK_H

#include "server/worker/share.h"

/* NULL when memory has run out. */
struct cz_autonomy *cz_autonomy_create(uint32_t ranks);

/* After a command's edits, and before its shapes are removed. */
cz_status cz_autonomy_take_inputs(cz_share *share, const cz_pb_command *command, cz_error *error);

/* Runs the steps that are due by a STEP's time, and fills and sends the share's findings. */
cz_status cz_autonomy_run(cz_share *share, const cz_pb_command *command, cz_error *error);

/* Takes in the peers' news, and sends them this worker's, as far as it can. */
cz_status cz_autonomy_advance(cz_share *share, cz_error *error);

void cz_autonomy_free(struct cz_autonomy *autonomy);

#endif
