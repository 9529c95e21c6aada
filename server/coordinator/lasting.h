/* The coordinator's calls for a host that has a store, which is one whose outbox has `keep`. */
#ifndef CZ_COORDINATOR_LASTING_H
#define CZ_COORDINATOR_LASTING_H

#include "server/coordinator/coordinator.h"

/* Before any other call: each stored record in order of key, and then `resume`. A failure means that the
 * store is damaged or newer, and nothing has been deposited. */
cz_status cz_coordinator_recall(cz_coordinator *coordinator, cz_record_key key, cz_message *record,
                                cz_error *error);

/* Clients have `grace` seconds to come back to their sessions. */
cz_status cz_coordinator_resume(cz_coordinator *coordinator, double now, double grace, cz_error *error);

/* How the oldest open deposit went: NULL if it is on disk. */
void cz_coordinator_kept(cz_coordinator *coordinator, const cz_error *failure);

/* Leaves new requests unanswered, ends the running ticks, and stores each world that has workers. */
void cz_coordinator_shut_down(cz_coordinator *coordinator);
bool cz_coordinator_is_shut(const cz_coordinator *coordinator);

/* How many worlds a restart would now rewind, apart from those that have stopped. */
size_t cz_coordinator_count_unsealed(const cz_coordinator *coordinator);

/* For tests: a checkpoint every so many ticks, each of which goes to the store if there is one. */
void cz_coordinator_set_checkpoint_ticks(cz_coordinator *coordinator, uint32_t ticks);

#endif
