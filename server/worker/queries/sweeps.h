/* Answers a batch of swept primitives. */
#ifndef CZ_WORKER_QUERIES_SWEEPS_H
#define CZ_WORKER_QUERIES_SWEEPS_H

#include "proto/message.h"

/* For a job: answers the next few in a note, which is NULL to start, and at the end if memory ran out. True
 * when there is no more to do. */
bool cz_sweeps_work(cz_message **answers, const cz_pb_note *sweeps);

#endif
