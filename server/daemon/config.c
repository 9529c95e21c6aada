/* Each source is a Config message, and one function checks it and lays it over the settings so far. */
#include "server/daemon/config.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <uv.h>

#include "proto/config.pb-c.h"
#include "proto/limits.h"
#include "proto/text/text.h"
#include "proto/text/words.h"

CZ_SCHEMA(config, Config, config);

#define MOST_STRANGERS 16384 /* each new connection looks through them all */
#define MOST_CONNECTIONS (1 << 20)
/* Seconds: from four heartbeats to an hour. */
#define LEAST_FAILURE_TIMEOUT 1.0
#define MOST_TIMEOUT 3600.0
#define LEAST_AUTH_TIMEOUT 0.1
#define LEAST_KEEPALIVE_TIMEOUT 2.0 /* a second of quiet, and one for a probe */
/* Seconds: from four of the watchdog's turns to a day. */
#define LEAST_WATCHDOG_TIMEOUT 1.0
#define MOST_WATCHDOG_TIMEOUT 86400.0

static cz_status set_listen(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    return cz_address_parse(from->listen, true, &config->listen, error);
}

static cz_status set_join(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    return cz_address_parse(from->join, false, &config->join, error);
}

static cz_status set_advertise(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    CZ_TRY(cz_address_parse(from->advertise, true, &config->advertise, error));
    if (cz_address_is_wildcard(&config->advertise)) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "%s names no machine; expected an address that others can dial", from->advertise);
    }
    return CZ_OK;
}

static cz_status set_http(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    return cz_address_parse_http(from->http, &config->http, error);
}

static cz_status set_workers(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    unsigned least = config->role == CZ_ROLE_WORKER;
    if (from->workers < least || from->workers > CZ_MAX_WORKERS) {
        return cz_fail(error, CZ_ERROR_INVALID, "workers is %u; expected from %u to %d", from->workers, least,
                       CZ_MAX_WORKERS);
    }
    config->workers = from->workers;
    return CZ_OK;
}

static cz_status set_log_level(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    (void)error;
    config->log_level = (cz_log_level)from->log_level;
    return CZ_OK;
}

static cz_status set_limit(const char *key, uint64_t value, uint64_t least, uint64_t most, uint64_t *limit,
                           cz_error *error)
{
    CZ_TRY(cz_limit_check(key, value, least, most, error));
    *limit = value;
    return CZ_OK;
}

#define LIMIT_SETTER(key)                                                                                    \
    static cz_status set_##key(const cz_pb_config *from, cz_config *config, cz_error *error)                 \
    {                                                                                                        \
        return cz_limits_set(&config->limits, #key, from->key, error);                                       \
    }

LIMIT_SETTER(max_message_bytes)
LIMIT_SETTER(max_decoded_bytes)
LIMIT_SETTER(max_vertices)
LIMIT_SETTER(max_triangles)
LIMIT_SETTER(max_shapes)
LIMIT_SETTER(max_bodies)
LIMIT_SETTER(max_pairs)
LIMIT_SETTER(max_waiting_edit_bytes)
LIMIT_SETTER(max_worlds)
LIMIT_SETTER(max_clients)

static cz_status set_seconds(const char *key, double value, double least, double *seconds, cz_error *error)
{
    if (!(value >= least && value <= MOST_TIMEOUT)) {
        return cz_fail(error, CZ_ERROR_INVALID, "%s is %g; expected from %g to %g seconds", key, value, least,
                       MOST_TIMEOUT);
    }
    *seconds = value;
    return CZ_OK;
}

static cz_status set_failure_timeout(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    return set_seconds("failure_timeout", from->failure_timeout, LEAST_FAILURE_TIMEOUT,
                       &config->failure_timeout, error);
}

static cz_status set_drain_timeout(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    return set_seconds("drain_timeout", from->drain_timeout, 0, &config->drain_timeout, error);
}

static cz_status set_shutdown_timeout(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    return set_seconds("shutdown_timeout", from->shutdown_timeout, 0, &config->shutdown_timeout, error);
}

static cz_status set_watchdog_timeout(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    double seconds = from->watchdog_timeout;
    if (seconds != 0 && !(seconds >= LEAST_WATCHDOG_TIMEOUT && seconds <= MOST_WATCHDOG_TIMEOUT)) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "watchdog_timeout is %g; expected from %g to %g seconds, or 0 for none", seconds,
                       LEAST_WATCHDOG_TIMEOUT, MOST_WATCHDOG_TIMEOUT);
    }
    config->watchdog_timeout = seconds;
    return CZ_OK;
}

static cz_status set_auth(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    (void)error;
    config->access.waived = from->auth == COLLIZONE__V1__CONFIG__AUTH__NONE;
    return CZ_OK;
}

static cz_status set_text(const char *key, const char *text, cz_setting *setting, cz_error *error)
{
    if (strlen(text) >= sizeof setting->text) {
        return cz_fail(error, CZ_ERROR_INVALID, "%s is longer than %zu bytes", key, sizeof setting->text - 1);
    }
    snprintf(setting->text, sizeof setting->text, "%s", text);
    return CZ_OK;
}

/* An empty one must not pass for "keep nothing". */
static cz_status set_data(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    return from->data[0] ? set_text("data", from->data, &config->data, error)
                         : cz_fail(error, CZ_ERROR_INVALID, "data is empty; expected a directory");
}

#define TEXT_SETTER(key)                                                                                     \
    static cz_status set_##key(const cz_pb_config *from, cz_config *config, cz_error *error)                 \
    {                                                                                                        \
        return set_text(#key, from->key, &config->access.key, error);                                        \
    }

TEXT_SETTER(tokens)
TEXT_SETTER(token_file)
TEXT_SETTER(tls_cert)
TEXT_SETTER(tls_key)
TEXT_SETTER(tls_ca)
TEXT_SETTER(tls_client_ca)
TEXT_SETTER(tls_name)
TEXT_SETTER(tls_worker_name)

static cz_status set_max_connections(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    return set_limit("max_connections", from->max_connections, 1, MOST_CONNECTIONS,
                     &config->access.limits.connections, error);
}

static cz_status set_max_strangers(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    return set_limit("max_strangers", from->max_strangers, 1, MOST_STRANGERS,
                     &config->access.limits.strangers, error);
}

static cz_status set_auth_timeout(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    return set_seconds("auth_timeout", from->auth_timeout, LEAST_AUTH_TIMEOUT,
                       &config->access.limits.stranger_seconds, error);
}

static cz_status set_keepalive_timeout(const cz_pb_config *from, cz_config *config, cz_error *error)
{
    return set_seconds("keepalive_timeout", from->keepalive_timeout, LEAST_KEEPALIVE_TIMEOUT,
                       &config->access.limits.keepalive_seconds, error);
}

static const struct key {
    const char *name;
    unsigned roles;
    cz_status (*set)(const cz_pb_config *from, cz_config *config, cz_error *error);
} keys[] = {
    {"listen", CZ_ROLE_SERVE | CZ_ROLE_WORKER, set_listen},
    {"workers", CZ_ROLE_SERVE | CZ_ROLE_WORKER, set_workers},
    {"log_level", CZ_ROLE_SERVE | CZ_ROLE_WORKER, set_log_level},
    {"http", CZ_ROLE_SERVE | CZ_ROLE_WORKER, set_http},
    {"watchdog_timeout", CZ_ROLE_SERVE | CZ_ROLE_WORKER, set_watchdog_timeout},
    {"max_message_bytes", CZ_ROLE_SERVE, set_max_message_bytes},
    {"max_decoded_bytes", CZ_ROLE_SERVE, set_max_decoded_bytes},
    {"max_vertices", CZ_ROLE_SERVE, set_max_vertices},
    {"max_triangles", CZ_ROLE_SERVE, set_max_triangles},
    {"max_shapes", CZ_ROLE_SERVE, set_max_shapes},
    {"max_bodies", CZ_ROLE_SERVE, set_max_bodies},
    {"max_pairs", CZ_ROLE_SERVE, set_max_pairs},
    {"max_waiting_edit_bytes", CZ_ROLE_SERVE, set_max_waiting_edit_bytes},
    {"max_worlds", CZ_ROLE_SERVE, set_max_worlds},
    {"max_clients", CZ_ROLE_SERVE, set_max_clients},
    {"failure_timeout", CZ_ROLE_SERVE, set_failure_timeout},
    {"data", CZ_ROLE_SERVE, set_data},
    {"shutdown_timeout", CZ_ROLE_SERVE, set_shutdown_timeout},
    {"join", CZ_ROLE_WORKER, set_join},
    {"advertise", CZ_ROLE_WORKER, set_advertise},
    {"drain_timeout", CZ_ROLE_WORKER, set_drain_timeout},
    {"auth", CZ_ROLE_SERVE | CZ_ROLE_WORKER, set_auth},
    {"tokens", CZ_ROLE_SERVE, set_tokens},
    {"token_file", CZ_ROLE_WORKER, set_token_file},
    {"tls_cert", CZ_ROLE_SERVE | CZ_ROLE_WORKER, set_tls_cert},
    {"tls_key", CZ_ROLE_SERVE | CZ_ROLE_WORKER, set_tls_key},
    {"tls_ca", CZ_ROLE_SERVE | CZ_ROLE_WORKER, set_tls_ca},
    {"tls_client_ca", CZ_ROLE_SERVE | CZ_ROLE_WORKER, set_tls_client_ca},
    {"tls_name", CZ_ROLE_WORKER, set_tls_name},
    {"tls_worker_name", CZ_ROLE_SERVE, set_tls_worker_name},
    {"max_connections", CZ_ROLE_SERVE, set_max_connections},
    {"max_strangers", CZ_ROLE_SERVE | CZ_ROLE_WORKER, set_max_strangers},
    {"auth_timeout", CZ_ROLE_SERVE | CZ_ROLE_WORKER, set_auth_timeout},
    {"keepalive_timeout", CZ_ROLE_SERVE | CZ_ROLE_WORKER, set_keepalive_timeout},
};

static const ProtobufCFieldDescriptor *field_of(const struct key *key)
{
    return protobuf_c_message_descriptor_get_field_by_name(cz_pb_config_type, key->name);
}

static bool is_given(const cz_pb_config *from, const ProtobufCFieldDescriptor *field)
{
    const char *base = (const char *)from;
    return field->type == PROTOBUF_C_TYPE_STRING
               ? *(char *const *)(base + field->offset) != NULL
               : *(const protobuf_c_boolean *)(base + field->quantifier_offset);
}

static cz_status apply_file(const char *path, cz_config *config, cz_error *error)
{
    cz_message *file = NULL;
    CZ_TRY(cz_text_read_yaml_file(path, cz_pb_config_type, &file, error));
    const cz_pb_config *from = (const cz_pb_config *)file->root;
    cz_status status = CZ_OK;
    for (const struct key *key = keys; status == CZ_OK && key < keys + CZ_COUNT_OF(keys); key++) {
        if (is_given(from, field_of(key))) {
            status = key->roles & config->role
                         ? key->set(from, config, error)
                         : cz_fail(error, CZ_ERROR_INVALID, "%s is only for `collizone %s`", key->name,
                                   key->roles == CZ_ROLE_SERVE ? "serve" : "worker");
            cz_text_blame(status, cz_text_file_name(path), cz_text_line_of(from, key->name), error);
        }
    }
    cz_message_release(file);
    return status;
}

static bool parse_choice(const ProtobufCEnumDescriptor *choices, const char *text, int *value)
{
    for (unsigned i = 0; i < choices->n_values; i++) {
        if (strcasecmp(text, choices->values[i].name) == 0) {
            *value = choices->values[i].value;
            return true;
        }
    }
    return false;
}

/* Returns what was expected, or NULL. */
static const char *parse_value(const ProtobufCFieldDescriptor *field, const char *text, void *value)
{
    uint64_t whole = 0;
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        *(const char **)value = text;
        return NULL;
    case PROTOBUF_C_TYPE_ENUM:
        return parse_choice(field->descriptor, text, value) ? NULL
               : field->descriptor == &collizone__v1__config__auth__descriptor
                   ? "tokens or none"
                   : "error, warning, info or debug";
    case PROTOBUF_C_TYPE_DOUBLE:
        return cz_text_to_number(text, value) ? NULL : "a number";
    case PROTOBUF_C_TYPE_UINT64:
        return cz_text_to_whole(text, value) ? NULL : "a whole number";
    default:
        if (!cz_text_to_whole(text, &whole) || whole > UINT32_MAX) {
            return "a count";
        }
        *(uint32_t *)value = (uint32_t)whole;
        return NULL;
    }
}

static cz_status apply_text(const struct key *key, const char *text, const char *source, cz_config *config,
                            cz_error *error)
{
    cz_pb_config from = COLLIZONE__V1__CONFIG__INIT;
    const ProtobufCFieldDescriptor *field = field_of(key);
    const char *expected = parse_value(field, text, (char *)&from + field->offset);
    if (expected) {
        return cz_fail(error, CZ_ERROR_INVALID, "%s is %s; expected %s", source, cz_text_quote(text).text,
                       expected);
    }
    cz_status status = key->set(&from, config, error);
    if (status != CZ_OK) {
        cz_error_prefix(error, "%s: ", source);
    }
    return status;
}

static const char *flag_for(const struct key *key, const cz_config_flags *flags)
{
    return key->set == set_listen      ? flags->listen
           : key->set == set_workers   ? flags->workers
           : key->set == set_join      ? flags->join
           : key->set == set_advertise ? flags->advertise
           : key->set == set_tokens    ? flags->tokens
           : key->set == set_data      ? flags->data
           : key->set == set_http      ? flags->http
                                       : NULL;
}

static cz_status apply_override(const struct key *key, const cz_config_flags *flags, cz_config *config,
                                cz_error *error)
{
    char source[64];
    const char *text = flag_for(key, flags);
    if (text) {
        snprintf(source, sizeof source, "--%s", key->name);
        return apply_text(key, text, source, config, error);
    }
    snprintf(source, sizeof source, "COLLIZONE_%s", key->name);
    for (char *letter = source; *letter; letter++) {
        *letter = (char)toupper((unsigned char)*letter);
    }
    text = getenv(source);
    return text && text[0] ? apply_text(key, text, source, config, error) : CZ_OK;
}

cz_status cz_config_load(cz_role role, const cz_config_flags *flags, cz_config *config, cz_error *error)
{
    const cz_pb_config defaults = COLLIZONE__V1__CONFIG__INIT;
    *config = (cz_config){
        .role = role,
        .workers = 1,
        .log_level = (cz_log_level)defaults.log_level,
        .limits = cz_default_limits,
        .access.limits = {role == CZ_ROLE_SERVE ? defaults.max_connections : 0, defaults.max_strangers,
                          defaults.auth_timeout, defaults.keepalive_timeout},
        .failure_timeout = defaults.failure_timeout,
        .drain_timeout = defaults.drain_timeout,
        .shutdown_timeout = defaults.shutdown_timeout,
        .watchdog_timeout = defaults.watchdog_timeout,
    };
    if (role == CZ_ROLE_SERVE) {
        unsigned cores = uv_available_parallelism();
        config->workers = CZ_MIN(cores, CZ_MAX_WORKERS);
        config->listen = (cz_address){.host = "127.0.0.1", .port = 7460};
    }
    if (flags->file) {
        CZ_TRY(apply_file(flags->file, config, error));
    }
    for (const struct key *key = keys; key < keys + CZ_COUNT_OF(keys); key++) {
        if (key->roles & role) {
            CZ_TRY(apply_override(key, flags, config, error));
        }
    }
    if (role == CZ_ROLE_WORKER && !config->join.host[0]) {
        return cz_fail(error, CZ_ERROR_INVALID, "a worker needs its coordinator's address: give --join URL");
    }
    return CZ_OK;
}
