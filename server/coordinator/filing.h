/* Sends a world's archives to the store, each in place of the last and of the entries that it covers. */
#ifndef CZ_COORDINATOR_FILING_H
#define CZ_COORDINATOR_FILING_H

#include "server/coordinator/world.h"

/* About as much motion as a crash loses. */
#define CZ_ARCHIVE_SECONDS 5.0

/* Whether an archive could be sent if it were drafted with this command, and whether one should be. */
bool cz_filing_is_possible(const cz_context *context, const cz_world_state *world, cz_pb_action action);
bool cz_filing_is_due(const cz_context *context, const cz_world_state *world, cz_pb_action action);

/* Whether one is due with no tick to go with. If not yet, it sets the alarm. */
bool cz_filing_is_overdue(cz_context *context, const cz_world_state *world);

/* Whether a shut-down has nothing more to wait for. */
bool cz_filing_is_over(const cz_context *context, const cz_world_state *world);

bool cz_filing_lacks_seal(const cz_world_state *world);

/* As the draft is made. */
void cz_filing_start(const cz_context *context, cz_world_state *world, cz_pb_action action);

/* With the finished draft. */
void cz_filing_send(cz_context *context, cz_world_state *world);

/* The store's answer to that. */
void cz_filing_finish(cz_context *context, cz_world_state *world, const cz_error *failure);

#endif
