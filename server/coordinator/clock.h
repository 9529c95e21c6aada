/* When a world's next tick runs. */
#ifndef CZ_COORDINATOR_CLOCK_H
#define CZ_COORDINATOR_CLOCK_H

#include "server/coordinator/world.h"

/* While the workers are idle: starts the wait for the next tick's time, where it has one. */
void cz_clock_wind(cz_context *context, cz_world_state *world);

/* Whether the next tick waits for nothing but work that is under way. */
bool cz_clock_is_due(const cz_context *context, const cz_world_state *world);

/* As that tick starts. False when memory has run out. */
bool cz_clock_strike(const cz_context *context, cz_world_state *world);

#endif
