/* Applies clients' edits, which the coordinator has checked against the world. */
#ifndef CZ_WORKER_EDITS_H
#define CZ_WORKER_EDITS_H

#include "server/worker/share.h"

cz_status cz_edits_apply(cz_share *share, cz_pb_edit *const *edits, size_t count, cz_error *error);

#endif
