/* This process's links to the others, and theirs to it. mesh.c sends, and keeps watch on the loop's thread;
 * inbound.c receives, on nng's, so heartbeats are answered however busy the loop is. */
#ifndef CZ_DAEMON_MESH_H
#define CZ_DAEMON_MESH_H

#include "proto/net/link.h"
#include "proto/net/listener.h"
#include "proto/net/monitor.h"
#include "server/daemon/verdicts.h"
#include "server/host/host.h"

enum {
    CZ_MAX_FRAME_BYTES = CZ_PIECE_BYTES + 64 * 1024,
    CZ_REMEMBERED_DEPARTURES = 64
};

/* Another process. */
typedef struct cz_peer {
    uint64_t key;
    cz_url url;
    cz_node first_node;
    uint32_t nodes;
    cz_link *link;
    const struct cz_token *token; /* that it joined this coordinator with, or NULL */

    /* Under the mesh's monitor. */
    cz_receiver receiver;
    cz_error breakage; /* a note to or from it could not be handled */

    /* As of the last cz_mesh_review. */
    cz_peer_state state;
    cz_link_health health;
    double silence, unprodded; /* seconds since an answer, and since then or since a redial */
} cz_peer;

/* What waits for the loop: a call to join, a notice, or a long note. */
typedef struct cz_delivery {
    cz_message *frame;
    cz_call *call;
    cz_parcel *parcel;
    const struct cz_token *token; /* of a call's connection */
} cz_delivery;

typedef struct cz_mesh_def {
    uv_async_t *wake; /* is sent when cz_mesh_review has something to do */
    void *context;
    /* Both from cz_mesh_review. The first, only for the coordinator, adds the peer or says why not. */
    cz_status (*join)(void *context, uint64_t key, const cz_pb_member *member, cz_error *error);
    void (*notice)(void *context, cz_peer *from, cz_message *notice);
} cz_mesh_def;

/* Only the loop's thread changes `key`, `secret`, `host` and `peers`, so it reads them freely. */
typedef struct cz_mesh {
    cz_mesh_def def;
    double failure_timeout;
    cz_monitor monitor;
    uint64_t key;     /* 0 while the process belongs to no service */
    cz_secret secret; /* drawn with each key; a worker process tells the coordinator */
    cz_host *host;
    CZ_ARRAY(cz_peer *) peers;
    CZ_ARRAY(cz_delivery) deliveries;
    struct cz_departure {
        uint64_t key;
        cz_error reason;
    } departures[CZ_REMEMBERED_DEPARTURES];
    size_t departure_count;
} cz_mesh;

typedef struct cz_peer_def {
    uint64_t key;
    cz_address address;
    cz_node first_node;
    uint32_t nodes;
    cz_pb_member *join; /* see cz_link_def */
    cz_link_credentials credentials;
} cz_peer_def;

/* ---- On the loop's thread. */

void cz_mesh_init(cz_mesh *mesh, const cz_mesh_def *def, double failure_timeout);

/* Takes a key, and the host that gets the notes. */
void cz_mesh_begin(cz_mesh *mesh, uint64_t key, cz_host *host);

/* Forgets the key, the host, the peers and all that was on its way. */
void cz_mesh_end(cz_mesh *mesh);

cz_status cz_mesh_add(cz_mesh *mesh, const cz_peer_def *def, cz_peer **peer, cz_error *error);
cz_peer *cz_mesh_find(const cz_mesh *mesh, uint64_t key);

/* The coordinator refuses the peer's later frames with `reason`, which is otherwise NULL. */
void cz_mesh_remove(cz_mesh *mesh, cz_peer *peer, const cz_error *reason);

void cz_mesh_notify(cz_mesh *mesh, cz_peer *const *peers, size_t count, const cz_pb_notice *notice);

/* Hands on what has come, and brings each peer's state up to date. */
void cz_mesh_review(cz_mesh *mesh, double elapsed);

/* The part of that which inbound.c does. */
void cz_mesh_take_deliveries(cz_mesh *mesh);

/* ---- On any thread. */

void cz_mesh_forward(cz_mesh *mesh, const cz_route *route, cz_message *note);

/* As the `screen` of a worker process's listener, for a frame: it must prove a pass. */
cz_status cz_mesh_screen(cz_mesh *mesh, cz_connection *connection, cz_span start, cz_error *error);

/* Handles a message for which cz_wire_is_frame holds, and finishes its call. */
void cz_mesh_receive(cz_mesh *mesh, cz_connection *connection, cz_call *call, cz_received wire);

/* No note is dropped in silence: a peer with which one failed is lost. */
void cz_mesh_break(cz_mesh *mesh, uint64_t key, const cz_error *error);

#endif
