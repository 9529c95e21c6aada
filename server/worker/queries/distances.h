/* Answers a batch of pair queries that belong to no world. */
#ifndef CZ_WORKER_QUERIES_DISTANCES_H
#define CZ_WORKER_QUERIES_DISTANCES_H

#include "proto/message.h"
#include "server/collision/geometry.h"

/* Zeroed to start. */
typedef struct cz_distances {
    cz_message *answers;                /* a note; NULL at the end if memory ran out */
    CZ_ARRAY(cz_geometry *) geometries; /* built as they are needed */
} cz_distances;

/* For a job: answers the next pair. True when there is no more to do. */
bool cz_distances_work(cz_distances *work, const cz_pb_note *query);

void cz_distances_free(cz_distances *work);

#endif
