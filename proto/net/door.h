/* A listening port, whatever is spoken on it. Each connection is a stranger until its owner admits it.
 * Strangers have a deadline and room of their own, so they can take nothing from those that are in. */
#ifndef CZ_PROTO_NET_DOOR_H
#define CZ_PROTO_NET_DOOR_H

#include "proto/net/address.h"
#include "proto/net/conduit.h"

typedef struct cz_door cz_door;
typedef struct cz_guest cz_guest;

/* 0 is no limit. */
typedef struct cz_door_limits {
    uint64_t connections; /* that have been admitted */
    /* Past this, the oldest stranger goes from among those of the machine that has most. */
    uint64_t strangers;
    double stranger_seconds;
    double keepalive_seconds;
} cz_door_limits;

typedef struct cz_door_def {
    cz_address address;
    cz_tls *tls;    /* for an address with TLS; must outlive the door */
    bool anonymous; /* see cz_tls_accept */
    cz_door_limits limits;
    void *context;
    /* On nng's threads. Starts the conduit, or returns false. It may not call the door, though the conduit's
     * callbacks may. */
    bool (*arrived)(void *context, cz_guest *guest, cz_conduit *conduit);
} cz_door_def;

cz_status cz_door_open(const cz_door_def *def, cz_door **door, cz_error *error);

/* As it was bound: a numeric host, and the port that was chosen. */
const cz_address *cz_door_address(const cz_door *door);

/* Where it connected from, for the log. */
const char *cz_guest_origin(const cz_guest *guest);

/* For a stranger. False if there is no room, though one that is `essential` gets in past the limit. */
bool cz_guest_admit(cz_guest *guest, bool essential);

/* When its conduit has ended. Frees the guest, and may let cz_door_close return. */
void cz_guest_leave(cz_guest *guest);

/* Ends every connection, and waits until all have left. Accepts NULL. */
void cz_door_close(cz_door *door);

#endif
