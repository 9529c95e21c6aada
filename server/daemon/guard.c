/* The guard's settings and files. screening.c has what it does with each message. */
#include "server/daemon/guard.h"

#include <stdlib.h>
#include <string.h>

#include "server/daemon/log.h"

static cz_tls_files tls_files_of(const cz_access_settings *settings)
{
    return (cz_tls_files){cz_setting_text(&settings->tls_ca), cz_setting_text(&settings->tls_cert),
                          cz_setting_text(&settings->tls_key), cz_setting_text(&settings->tls_client_ca)};
}

static cz_status read_own_token(const cz_config *config, cz_token_text *token, cz_error *error)
{
    const char *text = getenv("COLLIZONE_TOKEN");
    return cz_token_read(text && text[0] ? text : NULL, cz_setting_text(&config->access.token_file), token,
                         error);
}

/* Certificates that would go unused are refused, or a plain port could be taken for a safe one. */
static cz_status check_tls_settings(const cz_config *config, cz_error *error)
{
    bool worker = config->role == CZ_ROLE_WORKER;
    const cz_address *service = worker ? &config->join : &config->listen;
    const cz_address *others[] = {&config->listen, &config->advertise};
    for (size_t i = 0; i < CZ_COUNT_OF(others); i++) {
        if (others[i]->host[0] && others[i]->tls != service->tls) {
            return cz_fail(error, CZ_ERROR_INVALID, "%s and %s must both be tls+tcp://, or neither",
                           cz_address_url(service).text, cz_address_url(others[i]).text);
        }
    }
    cz_tls_files files = tls_files_of(&config->access);
    if ((service->tls || config->http.tls) && !(files.cert && files.key)) {
        return cz_fail(error, CZ_ERROR_INVALID, "with %s, this process needs tls_cert and tls_key%s",
                       (service->tls ? cz_address_url(service) : cz_address_http_url(&config->http)).text,
                       worker ? ", since the others dial it too" : "");
    }
    if (!service->tls && (files.client_ca || (files.cert && !config->http.tls))) {
        return cz_fail(error, CZ_ERROR_INVALID, "%s is set, but %s has no TLS; write tls+tcp://HOST:PORT",
                       files.client_ca ? "tls_client_ca" : "tls_cert", cz_address_url(service).text);
    }
    return CZ_OK;
}

static cz_status open_tokens(cz_guard *guard, cz_error *error)
{
    const cz_access_settings *settings = &guard->config->access;
    if (guard->config->role == CZ_ROLE_WORKER) {
        CZ_TRY(read_own_token(guard->config, &guard->token, error));
        guard->on = guard->token.text[0] && !settings->waived;
        return CZ_OK;
    }
    const char *path = cz_setting_text(&settings->tokens);
    guard->on = path != NULL;
    if (path && settings->waived) {
        return cz_fail(error, CZ_ERROR_INVALID, "tokens is set, and so is auth: none; leave one of them out");
    }
    CZ_TRY(path ? cz_tokens_read(path, &guard->tokens, error) : CZ_OK);
    if (path && guard->tokens.count == 0) {
        cz_log(CZ_LOG_WARNING, "%s has no tokens, so nobody gets in", path);
    }
    return CZ_OK;
}

static cz_status open_all(cz_guard *guard, cz_error *error)
{
    const cz_config *config = guard->config;
    CZ_TRY(check_tls_settings(config, error));
    CZ_TRY(open_tokens(guard, error));
    CZ_TRY(config->listen.host[0] ? cz_guard_allow(guard, &config->listen, false, error) : CZ_OK);
    CZ_TRY(config->http.host[0] ? cz_guard_allow(guard, &config->http, true, error) : CZ_OK);
    cz_tls_files files = tls_files_of(&config->access);
    return files.cert ? cz_tls_open(&files, &guard->tls, error) : CZ_OK;
}

cz_status cz_guard_open(cz_guard *guard, const cz_config *config, cz_error *error)
{
    *guard = (cz_guard){.config = config, .monitor = CZ_MONITOR};
    cz_status status = open_all(guard, error);
    return status == CZ_OK || status == CZ_ERROR_MEMORY ? status : (error->code = CZ_ERROR_INVALID);
}

cz_status cz_guard_allow(const cz_guard *guard, const cz_address *address, bool http, cz_error *error)
{
    if (guard->on || guard->config->access.waived || cz_address_is_local(address)) {
        return CZ_OK;
    }
    return cz_fail(
        error, CZ_ERROR_INVALID,
        "%s is not on loopback, so it needs %s. On a network that you trust, set auth: none "
        "(COLLIZONE_AUTH=none) instead",
        (http ? cz_address_http_url(address) : cz_address_url(address)).text,
        guard->config->role == CZ_ROLE_WORKER
            ? "a token: make one with `collizone token new --role worker` where the coordinator runs, "
              "and name its file in COLLIZONE_TOKEN_FILE"
            : "tokens: make them with `collizone token new --role ROLE --tokens FILE`, and give "
              "--tokens FILE here");
}

static cz_status reload_tokens(cz_guard *guard, cz_listener *listener, cz_error *error)
{
    cz_tokens fresh = {0};
    cz_status status = cz_tokens_read(guard->config->access.tokens.text, &fresh, error);
    if (status != CZ_OK || !cz_array_reserve(&guard->revoked, guard->revoked.count + guard->tokens.count)) {
        cz_tokens_free(&fresh);
        return status != CZ_OK ? status : cz_fail_memory(error);
    }
    size_t revoked_before = guard->revoked.count;
    cz_monitor_enter(&guard->monitor);
    cz_tokens old = guard->tokens;
    size_t twins = 0;
    for (size_t i = 0; i < old.count; i++) {
        cz_token *token = old.items[i];
        size_t at = 0;
        while (at < fresh.count && fresh.items[at]->grant.identity != token->grant.identity) {
            at++;
        }
        if (at < fresh.count) {
            old.items[twins++] = fresh.items[at];
            fresh.items[at] = token;
        } else {
            token->revoked = true;
            guard->revoked.items[guard->revoked.count++] = token;
        }
    }
    old.count = twins;
    guard->tokens = fresh;
    cz_monitor_leave(&guard->monitor);
    cz_tokens_free(&old);
    for (size_t i = revoked_before; listener && i < guard->revoked.count; i++) {
        cz_listener_expel(listener, guard->revoked.items[i]);
    }
    cz_log(CZ_LOG_INFO, "read the tokens again: %zu in all, %zu revoked", fresh.count,
           guard->revoked.count - revoked_before);
    return CZ_OK;
}

static cz_status reload_own_token(cz_guard *guard, cz_error *error)
{
    cz_token_text token;
    CZ_TRY(read_own_token(guard->config, &token, error));
    guard->token = token;
    cz_log(CZ_LOG_INFO, "read the token again; it counts from the next join");
    return CZ_OK;
}

void cz_guard_reload(cz_guard *guard, cz_listener *listener)
{
    const cz_access_settings *settings = &guard->config->access;
    cz_error error;
    if ((settings->tokens.text[0] && reload_tokens(guard, listener, &error) != CZ_OK) ||
        (settings->token_file.text[0] && reload_own_token(guard, &error) != CZ_OK)) {
        cz_log(CZ_LOG_ERROR, "the tokens stay as they were: %s", error.message);
    }
    cz_tls_files files = tls_files_of(settings);
    if (guard->tls && cz_tls_reload(guard->tls, &files, &error) != CZ_OK) {
        cz_log(CZ_LOG_ERROR, "the certificates stay as they were: %s", error.message);
    } else if (guard->tls) {
        cz_log(CZ_LOG_INFO, "read the certificates again");
    }
}

bool cz_guard_list_readers(const cz_guard *guard, cz_message *message, cz_pb_roster *roster)
{
    if (!CZ_ROOM(message, roster, readers, guard->tokens.count)) {
        return false;
    }
    for (size_t i = 0; i < guard->tokens.count; i++) {
        const cz_token *token = guard->tokens.items[i];
        if (token->grant.rank >= CZ_RANK_READ && token->grant.world_count == 0) {
            CZ_PUT(roster, readers, cz_secret_field(&token->hash));
        }
    }
    return true;
}

bool cz_guard_learn_readers(cz_guard *guard, const cz_pb_roster *roster)
{
    guard->readers.count = 0;
    if (!cz_array_reserve(&guard->readers, roster->n_readers)) {
        return false;
    }
    for (size_t i = 0; i < roster->n_readers; i++) {
        guard->readers.count +=
            cz_secret_read(roster->readers[i], &guard->readers.items[guard->readers.count]);
    }
    return true;
}

void cz_guard_close(cz_guard *guard)
{
    cz_tls_close(guard->tls);
    cz_tokens_free(&guard->tokens);
    cz_tokens_free(&guard->revoked);
    cz_array_free(&guard->readers);
}
