/* The lockstep and realtime clocks on a worker: a tick's phases, as their messages come. */
#ifndef CZ_WORKER_LOCKSTEP_H
#define CZ_WORKER_LOCKSTEP_H

#include "server/worker/share.h"

/* For a STEP whose edits have been applied. The share's findings are there to be filled. */
cz_status cz_lockstep_begin(cz_share *share, const cz_pb_command *command, cz_error *error);

/* Goes as far as the notes that have arrived allow. */
cz_status cz_lockstep_advance(cz_share *share, cz_error *error);

#endif
