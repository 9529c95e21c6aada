/* Clients that live in the coordinator's own process. Their requests and replies pass as structs. */
#ifndef CZ_HOST_RESIDENTS_H
#define CZ_HOST_RESIDENTS_H

#include <pthread.h>
#include <sys/queue.h>

#include "proto/grant.h"
#include "proto/message.h"

/* Its owner sets the callback, which runs on the loop's thread with either a reply or an error. */
typedef struct cz_resident {
    void (*answered)(struct cz_resident *resident, uint64_t request_id, cz_message *reply,
                     const cz_error *error);
    const cz_grant *grant; /* must outlive the host */
    uint64_t connection;
} cz_resident;

/* A host's record of their open requests. Any thread may use it. */
typedef struct cz_residents {
    pthread_mutex_t lock;
    LIST_HEAD(, cz_stub) open;
    uint64_t arrivals;
    bool evicted;
} cz_residents;

#define CZ_RESIDENTS ((cz_residents){.lock = PTHREAD_MUTEX_INITIALIZER})

/* Notes a request, and gives the ticket to send it with. */
cz_status cz_residents_note(cz_residents *residents, cz_resident *resident, uint64_t request_id,
                            uint64_t *ticket, cz_error *error);

/* False if the ticket is not a resident's. `reply` is NULL for want of memory. */
bool cz_residents_answer(cz_residents *residents, uint64_t ticket, cz_message *reply);

/* No callback runs once this has returned. */
void cz_residents_forget(cz_residents *residents, const cz_resident *resident);

/* Fails every request, open or to come. */
void cz_residents_evict(cz_residents *residents);

/* Once the coordinator makes no more replies. */
void cz_residents_free(cz_residents *residents);

#endif
