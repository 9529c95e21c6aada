/* The coordinator's process as a client of its own coordinator, for what the HTTP port and departing workers
 * ask. It opens one session, when that is first needed. On the loop's thread. A zeroed one with a host is
 * ready. */
#ifndef CZ_DAEMON_INSIDER_H
#define CZ_DAEMON_INSIDER_H

#include <sys/queue.h>

#include "server/host/host.h"

/* Once for each request, unless the insider is freed first. `error` is set if `reply` is NULL. */
typedef void cz_insider_callback(void *context, void *subject, const cz_pb_reply *reply,
                                 const cz_error *error);

typedef struct cz_insider {
    cz_host *host;
    uint64_t session;
    bool greeting;
    LIST_HEAD(, cz_errand) errands;
} cz_insider;

/* A request of that kind, with its body at the defaults. NULL when memory has run out. */
cz_message *cz_insider_request(cz_pb_request_case kind);

/* Takes the request, which may be NULL for want of memory. The callback may run before this returns. */
void cz_insider_ask(cz_insider *insider, cz_message *request, cz_insider_callback *callback, void *context,
                    void *subject);

/* The same, with no more than the grant allows. What that points to must outlive the insider. */
void cz_insider_ask_for(cz_insider *insider, const cz_grant *grant, cz_message *request,
                        cz_insider_callback *callback, void *context, void *subject);

/* For the host's replies. False if the ticket is not the insider's, whose tickets are odd. */
bool cz_insider_hear(cz_insider *insider, uint64_t ticket, const cz_message *reply);

void cz_insider_free(cz_insider *insider);

#endif
