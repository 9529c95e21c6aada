/* Sends the coordinator all that a worker holds of a world, between two ticks. */
#ifndef CZ_WORKER_CHECKPOINT_H
#define CZ_WORKER_CHECKPOINT_H

#include "server/worker/share.h"

cz_status cz_checkpoint_send(cz_share *share, cz_error *error);

#endif
