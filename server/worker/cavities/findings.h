/* What a tick's findings say of cavities and mobiles. These are false when memory has run out. */
#ifndef CZ_WORKER_CAVITIES_FINDINGS_H
#define CZ_WORKER_CAVITIES_FINDINGS_H

#include "server/worker/share.h"

/* After the mobiles' step. It clears their bumps, and the mishaps. */
bool cz_cavities_report(cz_share *share);

/* These two are also for saving what is yet to be reported. The first leaves `table` as it is if there are
 * none. */
bool cz_mishaps_write(cz_message *message, const cz_cavities *cavities, cz_pb_mishaps **table);
void cz_bumps_put(cz_pb_bumps *table, cz_id id, const cz_bump *bump);

#endif
