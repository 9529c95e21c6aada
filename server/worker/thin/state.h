/* A cable's or a cloth's own state, in a checkpoint or on its way to another worker. */
#ifndef CZ_WORKER_THIN_STATE_H
#define CZ_WORKER_THIN_STATE_H

#include "server/worker/share.h"

/* For any deformed body. NULL when memory has run out. */
cz_pb_thin *cz_thin_save(cz_message *message, const cz_body *body);

/* For a body whose vertices have just been restored. */
cz_status cz_thin_restore(cz_share *share, uint32_t slot, const cz_pb_thin *saved, cz_error *error);

#endif
