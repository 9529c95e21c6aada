/* A daemon's settings: flags beat the environment, which beats the file. proto/config.proto has the keys. */
#ifndef CZ_DAEMON_CONFIG_H
#define CZ_DAEMON_CONFIG_H

#include <limits.h>

#include "proto/limits.h"
#include "proto/net/door.h"
#include "proto/outbox.h"

typedef enum cz_role {
    CZ_ROLE_SERVE = 1,
    CZ_ROLE_WORKER = 2
} cz_role;

/* As they were typed; NULL where one was not given. */
typedef struct cz_config_flags {
    const char *file, *listen, *workers, *join, *advertise, *http, *tokens, *data;
} cz_config_flags;

/* A path or a name. */
typedef struct cz_setting {
    char text[PATH_MAX];
} cz_setting;

/* NULL if it was not given. */
static inline const char *cz_setting_text(const cz_setting *setting)
{
    return setting->text[0] ? setting->text : NULL;
}

typedef struct cz_access_settings {
    bool waived; /* auth: none */
    cz_setting tokens, token_file;
    cz_setting tls_cert, tls_key, tls_ca, tls_client_ca, tls_name, tls_worker_name;
    cz_door_limits limits;
} cz_access_settings;

/* An address that was not given has an empty host. */
typedef struct cz_config {
    cz_role role;
    cz_address listen, join, advertise, http;
    uint32_t workers;
    cz_log_level log_level;
    cz_limits limits;
    cz_access_settings access;
    cz_setting data;
    double failure_timeout, drain_timeout, shutdown_timeout, watchdog_timeout;
} cz_config;

cz_status cz_config_load(cz_role role, const cz_config_flags *flags, cz_config *config, cz_error *error);

#endif
