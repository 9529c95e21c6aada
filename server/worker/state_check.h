/* The numbers in a State, which may have come from a client's archive. */
#ifndef CZ_WORKER_STATE_CHECK_H
#define CZ_WORKER_STATE_CHECK_H

#include "server/worker/share.h"

/* For a state whose columns have the right lengths. One that passes may make no sense, but it can only stop
 * its own world. */
cz_status cz_state_check(const cz_share *share, const cz_pb_state *state, cz_error *error);

#endif
