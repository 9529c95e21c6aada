/* What the guard does with each connection, message and HTTP request. */
#include "server/daemon/guard.h"

#include <string.h>

#include "server/daemon/log.h"

#define UNKNOWN_TOKEN "the service does not know this token; it may have been revoked"

static const cz_token *look_up(cz_guard *guard, cz_span text)
{
    cz_secret hash = cz_token_hash(text);
    cz_monitor_enter(&guard->monitor);
    const cz_token *token = cz_tokens_find(&guard->tokens, &hash);
    cz_monitor_leave(&guard->monitor);
    return token;
}

static cz_status authenticate(cz_guard *guard, cz_connection *connection, cz_span text, cz_error *error)
{
    if (text.size > 0) {
        connection->token = look_up(guard, text);
        if (!connection->token && !connection->suspect) {
            cz_error_set(error, CZ_ERROR_DENIED, -1, "refused an unknown token from %s", connection->origin);
            cz_log_warning(NULL, error->message);
            connection->suspect = true;
        }
    }
    /* A client shows its token once, so what it sends behind that is refused for the same reason. */
    return connection->token ? CZ_OK
           : connection->suspect
               ? cz_fail(error, CZ_ERROR_DENIED, UNKNOWN_TOKEN)
               : cz_fail(error, CZ_ERROR_DENIED,
                         "the service needs a token; set COLLIZONE_TOKEN or COLLIZONE_TOKEN_FILE");
}

static cz_span span_of(const char *text)
{
    return (cz_span){(const uint8_t *)text, text ? strlen(text) : 0};
}

cz_status cz_guard_screen(cz_guard *guard, cz_connection *connection, cz_span start, cz_error *error)
{
    cz_message *greeting = NULL;
    cz_span text = {0};
    if (cz_wire_starts_frame(start)) {
        CZ_TRY(cz_wire_read_greeting(start, &greeting, error));
        text = span_of(((const cz_pb_frame *)greeting->root)->greeting->token);
    } else {
        text = cz_token_peek(start);
    }
    cz_status status = authenticate(guard, connection, text, error);
    cz_message_release(greeting);
    /* Here too, since a link would get in past the limit on connections. */
    return status == CZ_OK ? cz_guard_check(connection, start, error) : status;
}

cz_status cz_guard_check(const cz_connection *connection, cz_span start, cz_error *error)
{
    static const char *const roles[] = CZ_RANK_NAMES;
    const cz_token *token = connection->token;
    if (token && token->revoked) {
        return cz_fail(error, CZ_ERROR_DENIED, UNKNOWN_TOKEN);
    }
    if (token && cz_wire_starts_frame(start) != (token->grant.rank == CZ_RANK_WORKER)) {
        return cz_fail(error, CZ_ERROR_DENIED, "a %s, and this one has %s",
                       token->grant.rank == CZ_RANK_WORKER
                           ? "client needs a token with the role read, write or admin"
                           : "worker needs a token with the role worker",
                       roles[token->grant.rank]);
    }
    return CZ_OK;
}

cz_status cz_guard_strip(const cz_connection *connection, cz_pb_request *request, const cz_grant **grant,
                         cz_error *error)
{
    const cz_token *token = connection->token;
    cz_span text = span_of(request->token);
    request->token = NULL;
    if (token && text.size > 0) {
        cz_secret hash = cz_token_hash(text);
        if (!cz_secret_is(&token->hash, cz_secret_field(&hash))) {
            return cz_fail(error, CZ_ERROR_DENIED, "this connection began with another token");
        }
    }
    *grant = token ? &token->grant : &cz_full_grant;
    return CZ_OK;
}

const cz_grant *cz_guard_grant_of(cz_guard *guard, const char *text)
{
    const cz_token *token = guard->on ? look_up(guard, span_of(text)) : NULL;
    return !guard->on ? &cz_full_grant : token && token->grant.rank >= CZ_RANK_READ ? &token->grant : NULL;
}

const cz_grant *cz_guard_identify(cz_guard *guard, const cz_http_call *call)
{
    static const cz_grant reader = {.rank = CZ_RANK_READ};
    cz_span text = cz_http_head_of(call)->bearer;
    if (!guard->on || text.size == 0) {
        return guard->on ? NULL : &reader;
    }
    cz_secret hash = cz_token_hash(text);
    for (size_t i = 0; i < guard->readers.count; i++) {
        if (cz_secret_is(&guard->readers.items[i], cz_secret_field(&hash))) {
            return &reader;
        }
    }
    const cz_token *token = cz_tokens_find(&guard->tokens, &hash);
    return token && token->grant.rank >= CZ_RANK_READ ? &token->grant : NULL;
}

const cz_grant *cz_guard_demand(cz_guard *guard, cz_http_call *call)
{
    const cz_grant *grant = cz_guard_identify(guard, call);
    if (!grant) {
        cz_http_reply_line(
            call, CZ_HTTP_UNAUTHORIZED,
            "expected \"Authorization: Bearer TOKEN\", with the role read, write or admin%s",
            guard->config->role == CZ_ROLE_WORKER ? " for every world, once this worker has joined" : "");
    }
    return grant;
}
