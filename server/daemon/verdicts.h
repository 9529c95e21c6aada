/* When a link counts as lost, and which process then has to go. There are no sockets or clocks here, so the
 * simulated cluster goes by the same rules. */
#ifndef CZ_DAEMON_VERDICTS_H
#define CZ_DAEMON_VERDICTS_H

#include "proto/net/link.h"

typedef enum cz_peer_state {
    CZ_PEER_FINE,
    CZ_PEER_TROUBLED, /* not reached yet, not connected, or silent for half of the timeout */
    CZ_PEER_LOST
} cz_peer_state;

/* `silence` is the seconds since its last answer. */
cz_peer_state cz_verdict_on_link(const cz_link_health *health, double silence, double failure_timeout);

/* What the coordinator knows of a worker process. */
typedef struct cz_dossier {
    uint64_t key;
    cz_peer_state state; /* of the coordinator's link to it */
    bool admitted;
    const cz_pb_standing *standing;
} cz_dossier;

/* The first three are places in the list of members. */
typedef struct cz_eviction {
    size_t culprit, from, to;
    const cz_pb_trouble
        *trouble; /* what `from` says of `to`; NULL if the coordinator lost the culprit itself */
} cz_eviction;

/* The members are oldest first. False if none has to go now. */
bool cz_verdict_on_members(const cz_dossier *members, size_t count, cz_eviction *eviction);

/* What a process says of its link to another, or NULL if that is fine. */
const cz_pb_trouble *cz_trouble_with(const cz_pb_standing *standing, uint64_t key);

#endif
