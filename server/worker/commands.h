/* The coordinator's commands, in their order. */
#ifndef CZ_WORKER_COMMANDS_H
#define CZ_WORKER_COMMANDS_H

#include "server/worker/share.h"

/* Goes as far as the notes and shapes that have arrived allow. */
cz_status cz_commands_advance(cz_share *share, cz_error *error);

#endif
