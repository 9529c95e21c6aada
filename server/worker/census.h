/* Tells each worker how many messages to wait for in a phase, so that none need be empty. This is the
 * personalised census of Hoefler, Siebert and Lumsdaine (2010), over a tree of the ranks. It also spreads the
 * phase's news. */
#ifndef CZ_WORKER_CENSUS_H
#define CZ_WORKER_CENSUS_H

#include "server/worker/share.h"

/* Up to this many workers write to each other in every phase instead, which takes one hop and few more
 * messages. */
#define CZ_MOST_RANKS_WITHOUT_CENSUS 4

/* Once the phase's messages have gone out, and are in the peers' tallies. */
cz_status cz_census_start(cz_share *share, cz_error *error);

/* Takes an Exchange of this round that has a tally. */
cz_status cz_census_hear(cz_share *share, uint32_t rank, const cz_pb_exchange *exchange, cz_error *error);

#endif
