/* Applies clients' edits, which the coordinator has checked against the world. */
#ifndef CZ_WORKER_EDITS_H
#define CZ_WORKER_EDITS_H

#include "server/worker/share.h"

cz_status cz_edits_apply(cz_share *share, const cz_pb_command *command, cz_error *error);

#endif
