/* One run of a scenario, in a world of its own. */
#ifndef CZ_LOAD_TRIAL_H
#define CZ_LOAD_TRIAL_H

#include "client/load/result.h"

/* Raises this process's limit on open files as far as it may go, for its children too, and fails unless that
 * is enough. `most` receives how many clients it allows. */
cz_status cz_load_make_room(uint64_t clients, uint64_t *most, cz_error *error);

/* Fails if the trial could not start. What goes wrong later is in the result. Free that either way. */
cz_status cz_load_trial_run(const cz_load_plan *plan, cz_load_result *result, cz_error *error);

#endif
