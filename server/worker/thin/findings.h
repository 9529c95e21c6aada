/* What the islands add to a tick's findings. */
#ifndef CZ_WORKER_THIN_FINDINGS_H
#define CZ_WORKER_THIN_FINDINGS_H

#include "server/worker/thin/cast.h"

/* Keeps the forces of an island's step in its pairs, and gives their rows those and their flags. */
void cz_island_report_pairs(cz_share *share, const cz_island *island);

/* After that. False when memory has run out. */
bool cz_islands_report_notices(cz_share *share);

#endif
