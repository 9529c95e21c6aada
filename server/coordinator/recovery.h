/* Takes a world that has lost a worker back to its checkpoint, and through the journal to where it was. */
#ifndef CZ_COORDINATOR_RECOVERY_H
#define CZ_COORDINATOR_RECOVERY_H

#include "server/coordinator/world.h"

/* Ends the epoch's work. After a failure, here or below, the world must stop. */
cz_status cz_recovery_begin(cz_context *context, cz_world_state *world, const cz_loss *loss, cz_error *error);

/* Once a new epoch is open. */
cz_status cz_recovery_restore(cz_context *context, cz_world_state *world, cz_error *error);

/* Once every worker's findings for a replayed tick have come. */
cz_status cz_recovery_go_on(cz_context *context, cz_world_state *world, cz_error *error);

/* On the autonomous clock the bodies go back while the reports go on, so the saved pairs give way to those of
 * the last report. False when memory has run out. */
bool cz_recovery_use_live_pairs(cz_world_state *world, cz_messages *saved);

/* When workers have come through what they were given: the deaths so far no longer count against the world.
 * On the autonomous clock that takes a step of every worker. */
void cz_recovery_acquit(cz_world_state *world);

/* A tick that kills workers interrupts their other worlds too. So worlds have their last try one at a time,
 * and only the culprit is stopped. The first says whether this one may go on; the second follows any change.
 */
bool cz_recovery_take_turn(cz_context *context, const cz_world_state *world);
void cz_recovery_end_turn(cz_context *context, const cz_world_state *world);

#endif
