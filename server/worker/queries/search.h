/* Answers searches of a world from the bodies that this worker holds. */
#ifndef CZ_WORKER_QUERIES_SEARCH_H
#define CZ_WORKER_QUERIES_SEARCH_H

#include "server/worker/share.h"

/* Sends the coordinator a Found for the command's inquiries. */
cz_status cz_search_answer(cz_share *share, const cz_pb_command *command, cz_error *error);

void cz_search_index_free(struct cz_search_index *index);

#endif
