/* A worker's part in balancing: it says where its work lies, and gives up and takes on zones. */
#ifndef CZ_WORKER_REZONING_H
#define CZ_WORKER_REZONING_H

#include "server/worker/share.h"

/* Takes a command's new cuts, before the tick's bounds go out. The bodies of the zones that change hands are
 * touched, so their new hosts hear of them in this tick, and they migrate at its end. */
cz_status cz_rezoning_recut(cz_share *share, const cz_pb_command *command, cz_error *error);

/* NULL when memory has run out. */
cz_pb_profile *cz_rezoning_profile(cz_message *message, const cz_share *share);

#endif
