/* Keeps the totals that the overview shows. */
#ifndef CZ_COORDINATOR_FIGURES_H
#define CZ_COORDINATOR_FIGURES_H

#include "server/coordinator/world.h"

/* For a tick whose findings have all just come. */
void cz_figures_time_tick(const cz_context *context, cz_world_figures *figures);

/* Takes in the findings that are at their posts. */
void cz_figures_take_findings(cz_context *context, cz_world_state *world);

#endif
