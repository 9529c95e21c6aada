/* nng's HTTP server keeps any number of connections for any length of time, and does not show them. Clients
 * that never finish would use up the descriptors that the service needs, so they are found among the
 * process's. */
#ifndef CZ_DAEMON_IDLERS_H
#define CZ_DAEMON_IDLERS_H

#include <dirent.h>

#include "proto/net/address.h"

/* Of the connections that were accepted at `address`, shuts down those that have carried nothing for so many
 * seconds, and the quietest of any beyond `most`. Their owner sees them end, and closes them.
 * `descriptors` is /proc/self/fd, opened while there was a descriptor for it. */
void cz_idlers_drop(DIR *descriptors, const cz_address *address, double seconds, size_t most);

#endif
