/* Ends TCP connections to a machine that has vanished. nng can turn keepalive on but not shorten its two
 * hours, and does not show its descriptors, so they are found among the process's by their addresses. */
#ifndef CZ_PROTO_NET_KEEPALIVE_H
#define CZ_PROTO_NET_KEEPALIVE_H

#include "proto/net/address.h"

/* For all that the listener at `bound` accepts from now on: after so many seconds in which the other end
 * acknowledges nothing, whether or not there is anything to send. False if the socket was not found. */
bool cz_keepalive_listener(const cz_address *bound, double seconds);

/* For one connection, while it has nothing to send. */
bool cz_keepalive_stream(nng_stream *stream, double seconds);

#endif
