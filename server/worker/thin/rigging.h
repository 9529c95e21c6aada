/* An island's thin bodies into its rig, and out again. Those that return a bool are false when memory has run
 * out. */
#ifndef CZ_WORKER_THIN_RIGGING_H
#define CZ_WORKER_THIN_RIGGING_H

#include "server/worker/thin/cast.h"

/* Clears the root's memory unless it is of these very bodies, and says whether it was. */
bool cz_rigging_recognise(cz_share *share, const cz_island *island);

/* Builds the rig if need be, and gives it the vertices, their velocities, and the settings for this tick. */
cz_status cz_rigging_load(cz_share *share, const cz_island *island, cz_error *error);

/* Once it has its obstacles. A body that is crossed is pinned all over. */
bool cz_rigging_pin(cz_share *share, const cz_island *island);

/* A body's vertex that is that particle. */
uint32_t cz_rigging_vertex_of(const cz_share *share, const cz_island *island, uint32_t body,
                              uint32_t particle);

/* After the step. */
bool cz_rigging_keep_motion(cz_share *share, const cz_island *island);
bool cz_rigging_keep_vertices(cz_share *share, const cz_island *island);

#endif
