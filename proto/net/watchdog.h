/* Reopens a listener that has stopped accepting. Does nothing with nng 1.6 and later. */
#ifndef CZ_PROTO_NET_WATCHDOG_H
#define CZ_PROTO_NET_WATCHDOG_H

#include <nng/nng.h>
#include <stdatomic.h>

#include "proto/net/address.h"

typedef struct cz_watchdog cz_watchdog;

typedef struct cz_watchdog_def {
    nng_socket socket;
    nng_listener endpoint;
    cz_address address;              /* as it was bound */
    atomic_uint_least64_t *accepted; /* counts the socket's connections */
    void *context;
    void (*warn)(void *context, const char *text);
} cz_watchdog_def;

cz_status cz_watchdog_start(const cz_watchdog_def *def, cz_watchdog **watchdog, cz_error *error);

/* Accepts NULL. */
void cz_watchdog_stop(cz_watchdog *watchdog);

#endif
