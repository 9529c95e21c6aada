/* A search's hits, as columns with a row for every question. */
#ifndef CZ_CLIENT_LIB_ROBOTS_VERDICTS_H
#define CZ_CLIENT_LIB_ROBOTS_VERDICTS_H

#include <collizone/robot.h>

#include "proto/message.h"

/* `hits` fit the search, or are NULL if all is clear. NULL when memory has run out. */
cz_verdicts *cz_verdicts_of(const cz_pb_search *search, const cz_pb_hits *hits, uint64_t tick);

#endif
