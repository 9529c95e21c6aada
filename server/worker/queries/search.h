/* Answers searches of a world from the bodies that this worker holds. */
#ifndef CZ_WORKER_QUERIES_SEARCH_H
#define CZ_WORKER_QUERIES_SEARCH_H

#include "server/worker/share.h"

/* Each does a slice of the work on a command's inquiries, and the last sends the coordinator a Found. Until
 * then the share has a `search_turn`. */
cz_status cz_search_begin(cz_share *share, cz_message *command, cz_error *error);
cz_status cz_search_resume(cz_share *share, cz_error *error);

/* The command, once after each slice that left work: the caller then owes a resume. Otherwise NULL. */
cz_message *cz_search_take_pause(cz_share *share);

void cz_search_turn_free(struct cz_search_turn *turn);
void cz_search_index_free(struct cz_search_index *index);

#endif
