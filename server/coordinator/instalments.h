/* Collates a long tick's contacts as they come, so that little of that, or of their way here, is left when
 * the workers have finished. */
#ifndef CZ_COORDINATOR_INSTALMENTS_H
#define CZ_COORDINATOR_INSTALMENTS_H

#include "server/coordinator/world.h"

/* What the next step's commands say of them. */
uint32_t cz_instalments_choose_size(const cz_context *context, const cz_world_state *world);

cz_status cz_instalments_hear(cz_crew *crew, cz_node from, cz_message *note, cz_error *error);

/* After an instalment or findings: collates as far as every worker has got. Says whether the tick has all
 * come. If any of it came in instalments, the crew's `collated` then has all its contacts. */
cz_status cz_instalments_advance(cz_crew *crew, bool *finished, cz_error *error);

#endif
