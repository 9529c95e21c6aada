/* A worker process's part in a service, from asking to join until it leaves. On the loop's thread. */
#ifndef CZ_DAEMON_MEMBERSHIP_H
#define CZ_DAEMON_MEMBERSHIP_H

#include "server/daemon/guard.h"
#include "server/daemon/mesh.h"

/* A zeroed one has not begun. */
typedef struct cz_membership {
    cz_mesh *mesh;
    cz_guard *guard;
    cz_host *host;
    cz_peer *coordinator;
    cz_url advertised;
    cz_pb_member join;
    char *tls_worker_name; /* from the first roster; may be NULL */
    cz_node first_worker;  /* 0 until the first roster */
    bool admitted;
    bool drained; /* the coordinator has answered cz_membership_drain */
    uint64_t roster_version;
    cz_message *standing; /* as it was last sent */
    cz_error failure;
} cz_membership;

typedef struct cz_membership_def {
    cz_mesh *mesh;
    uv_loop_t *loop;
    cz_address coordinator, advertised;
    uint32_t workers;
    double watchdog_timeout;
    cz_guard *guard;
} cz_membership_def;

/* End it even if this fails. */
cz_status cz_membership_begin(cz_membership *membership, const cz_membership_def *def, cz_error *error);

/* The mesh's callback; the context is the membership. */
void cz_membership_notice(void *context, cz_peer *from, cz_message *notice);

/* After cz_mesh_review. An error means that the membership is over. */
cz_status cz_membership_review(cz_membership *membership, cz_error *error);

/* Asks the coordinator to move all work off this process. */
void cz_membership_drain(cz_membership *membership);

/* Tells the coordinator why, if it can, and drops the workers with all that they hold. */
void cz_membership_end(cz_membership *membership, const char *reason);

#endif
