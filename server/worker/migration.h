/* Hands bodies over to the worker into whose zones they have moved. */
#ifndef CZ_WORKER_MIGRATION_H
#define CZ_WORKER_MIGRATION_H

#include "server/worker/share.h"

/* The point by which a body belongs to a zone. */
static inline void cz_dop_centre(const cz_dop *bounds, double *centre)
{
    for (int axis = 0; axis < 3; axis++) {
        centre[axis] = ((double)bounds->low[axis] + bounds->high[axis]) / 2;
    }
}

/* After the narrow phase, while this tick's bodies are still marked as touched: picks those that leave, and
 * names them in the Findings of `message`. */
cz_status cz_migration_choose(cz_share *share, cz_message *message, cz_error *error);

/* Once they have moved on to the next tick, or to gather an island: begins a phase that sends the peers'
 * migrants, with their pairs. They stay here as guests. */
cz_status cz_migration_send(cz_share *share, cz_pb_phase phase, cz_error *error);

#endif
