/* Saves and restores cavities and mobiles. An import may bring any bytes, so a restore checks all. */
#ifndef CZ_WORKER_CAVITIES_STATE_H
#define CZ_WORKER_CAVITIES_STATE_H

#include "server/worker/share.h"

/* Accepts a body that is no mobile. NULL when memory has run out. */
cz_pb_saved_mobile *cz_mobile_save(cz_message *message, const cz_body *body);

/* For a held body that has its vertices. cz_mobiles_seat must follow. */
cz_status cz_mobile_restore(cz_share *share, uint32_t slot, const cz_pb_saved_mobile *saved, cz_error *error);

/* For a worker's last part of a checkpoint. False when memory has run out. */
bool cz_cavities_save(cz_message *message, const cz_share *share, cz_pb_state *state);

cz_status cz_cavities_restore(cz_share *share, const cz_pb_state *state, cz_error *error);

#endif
