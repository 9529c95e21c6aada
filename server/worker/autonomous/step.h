/* One step of one group: the phases of a tick, with whatever the worker knows of the others. */
#ifndef CZ_WORKER_AUTONOMOUS_STEP_H
#define CZ_WORKER_AUTONOMOUS_STEP_H

#include "server/worker/autonomous/autonomy.h"

cz_status cz_step_group(cz_share *share, cz_group *group, cz_error *error);

#endif
