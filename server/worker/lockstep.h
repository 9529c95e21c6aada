/* The lockstep clock on a worker: runs the coordinator's commands, and a tick's phases as their messages
 * come. */
#ifndef CZ_WORKER_LOCKSTEP_H
#define CZ_WORKER_LOCKSTEP_H

#include "server/worker/share.h"

/* Goes as far as the notes that have arrived allow. */
cz_status cz_lockstep_advance(cz_share *share, cz_error *error);

#endif
