/* Hands bodies over to the worker into whose zones they have moved. */
#ifndef CZ_WORKER_MIGRATION_H
#define CZ_WORKER_MIGRATION_H

#include "server/worker/share.h"

/* After the narrow phase, while this tick's bodies are still marked as touched: picks those that leave, and
 * names them in the Findings of `message`. */
cz_status cz_migration_choose(cz_share *share, cz_message *message, cz_error *error);

/* Once they have moved on to the next tick: sends them, with their pairs. They stay here as guests. */
cz_status cz_migration_send(cz_share *share, cz_error *error);

#endif
