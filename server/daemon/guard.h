/* Who gets into a process: its tokens and certificates, and the rule that only loopback does without. */
#ifndef CZ_DAEMON_GUARD_H
#define CZ_DAEMON_GUARD_H

#include "proto/net/listener.h"
#include "proto/net/monitor.h"
#include "proto/net/wire.h"
#include "server/daemon/config.h"
#include "server/daemon/http.h"
#include "server/daemon/tokens.h"

typedef struct cz_guard {
    const cz_config *config;
    bool on;     /* whether tokens are asked for */
    cz_tls *tls; /* NULL if no address has it */

    /* The coordinator's. Only the loop changes them. A revoked token stays, as connections point at it. */
    cz_monitor monitor;
    cz_tokens tokens, revoked;

    /* A worker process's. */
    cz_token_text token;
    CZ_ARRAY(cz_secret) readers; /* hashes of the tokens that may read its metrics */
} cz_guard;

/* ---- On the loop's thread. */

/* A mistake in the settings or their files is CZ_ERROR_INVALID. Close it even then. */
cz_status cz_guard_open(cz_guard *guard, const cz_config *config, cz_error *error);
void cz_guard_close(cz_guard *guard);

/* Whether the process may listen there. */
cz_status cz_guard_allow(const cz_guard *guard, const cz_address *address, bool http, cz_error *error);

/* Reads the files again, and logs how that went. What cannot be read stays as it was. Ends the connections of
 * tokens that have gone or changed; the listener may be NULL. */
void cz_guard_reload(cz_guard *guard, cz_listener *listener);

/* The coordinator's tells workers who may read their metrics. Both are false when memory has run out. */
bool cz_guard_list_readers(const cz_guard *guard, cz_message *message, cz_pb_roster *roster);
bool cz_guard_learn_readers(cz_guard *guard, const cz_pb_roster *roster);

/* What the request's bearer may read, or NULL for nothing. The second then replies with the refusal. */
const cz_grant *cz_guard_identify(cz_guard *guard, const cz_http_call *call);
const cz_grant *cz_guard_demand(cz_guard *guard, cz_http_call *call);

/* ---- On any thread, for the coordinator's port. */

/* What a client with this token may do, until the guard is closed; NULL for nothing. */
const cz_grant *cz_guard_grant_of(cz_guard *guard, const char *text);

/* As a listener's `screen`. */
cz_status cz_guard_screen(cz_guard *guard, cz_connection *connection, cz_span start, cz_error *error);

/* For each message of a connection that is in, before it is decoded. */
cz_status cz_guard_check(const cz_connection *connection, cz_span start, cz_error *error);

/* Takes the token out of a request, and gives what its connection may do, until the guard is closed. */
cz_status cz_guard_strip(const cz_connection *connection, cz_pb_request *request, const cz_grant **grant,
                         cz_error *error);

#endif
