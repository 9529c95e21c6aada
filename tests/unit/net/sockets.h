/* Plain sockets that misbehave on purpose, on loopback. Any failure here fails the test. */
#ifndef CZ_TESTS_NET_SOCKETS_H
#define CZ_TESTS_NET_SOCKETS_H

#include <nng/nng.h>

#include "proto/net/address.h"
#include "proto/net/parcel.h"

/* Takes the parcel. */
nng_msg *cz_test_nng_message(cz_parcel *parcel);

/* A socket on a free port, which nothing else can take while it is open. Unless it listens, it refuses. */
int cz_test_bind(bool listening, cz_address *address);

int cz_test_connect(const cz_address *address);

/* Connects and hangs up in the way that stops a listener of nng before 1.6. */
void cz_test_abort_connection(const cz_address *address);

/* Relays TCP connections. */
typedef struct cz_proxy cz_proxy;

/* Cuts each connection after a seeded number of bytes, up to `most_bytes`; with 0, never. */
cz_proxy *cz_proxy_open(uint64_t seed, size_t most_bytes);
const cz_address *cz_proxy_address(const cz_proxy *proxy);

/* Connections wait until this has been called. */
void cz_proxy_aim(cz_proxy *proxy, const cz_address *target);

/* Cuts the connections that are open. */
void cz_proxy_cut(cz_proxy *proxy);

/* While this is on, nothing passes and nothing is closed, as when a cable is pulled. */
void cz_proxy_stall(cz_proxy *proxy, bool stalled);

unsigned cz_proxy_cuts(const cz_proxy *proxy);
void cz_proxy_close(cz_proxy *proxy);

#endif
