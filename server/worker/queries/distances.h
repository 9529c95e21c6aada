/* Answers a batch of pair queries that belong to no world. */
#ifndef CZ_WORKER_QUERIES_DISTANCES_H
#define CZ_WORKER_QUERIES_DISTANCES_H

#include "proto/message.h"

/* Slow, and for a job. Returns the note with the answers, or NULL when memory has run out. */
cz_message *cz_distances_answer(const cz_pb_note *query);

#endif
