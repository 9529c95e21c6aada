/* Who belongs to the service, as the coordinator's process decides it. A process is listed in the roster when
 * it asks to join, and admitted once it and every member have reached each other. On the loop's thread. */
#ifndef CZ_DAEMON_ADMISSIONS_H
#define CZ_DAEMON_ADMISSIONS_H

#include "server/daemon/guard.h"
#include "server/daemon/insider.h"
#include "server/daemon/mesh.h"

typedef struct cz_admissions {
    cz_mesh *mesh;
    cz_insider *insider;
    const cz_guard *guard;
    uint32_t own_workers;
    uint32_t workers; /* in all */
    cz_node last_id;
    uint64_t roster_version;
    CZ_ARRAY(struct cz_member) members; /* oldest first */
} cz_admissions;

/* The coordinator's own workers have the ids from 1. */
void cz_admissions_init(cz_admissions *admissions, cz_mesh *mesh, cz_insider *insider, const cz_guard *guard,
                        uint32_t own_workers);

/* The mesh's two callbacks; the context is a cz_admissions. */
cz_status cz_admissions_join(void *context, uint64_t key, const cz_pb_member *request, cz_error *error);
void cz_admissions_notice(void *context, cz_peer *from, cz_message *notice);

/* Sends each member the roster again, as after the tokens have changed. */
void cz_admissions_publish(cz_admissions *admissions);

/* After cz_mesh_review: evicts and admits. */
void cz_admissions_review(cz_admissions *admissions);

void cz_admissions_free(cz_admissions *admissions);

#endif
