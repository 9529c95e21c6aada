#include "client/cli/connect.h"

#include "proto/limits.h"

cz_option cz_connect_option(cz_connection *connection)
{
    return (cz_option){"connect", "URL",
                       connection->url ? "The service (default: " CZ_DEFAULT_URL ")"
                                       : "Use the service at URL, such as " CZ_DEFAULT_URL,
                       .text = &connection->url};
}

cz_option cz_workers_option(cz_connection *connection)
{
    return (cz_option){"workers",
                       "N",
                       "Threads of the embedded service (default: one a core)",
                       .whole = &connection->workers,
                       .least = 1,
                       .most = CZ_MAX_WORKERS};
}

cz_option cz_timeout_option(cz_connection *connection)
{
    return (cz_option){"timeout", "SECONDS", "How long to wait for each answer (default: 60)",
                       .number = &connection->timeout, .positive = true};
}

cz_option cz_reconnect_option(cz_connection *connection)
{
    return (cz_option){"reconnect", "SECONDS",
                       "How long to wait for a service with --data to come back (default: 30)",
                       .number = &connection->reconnect, .given = &connection->has_reconnect};
}

int cz_connection_open(cz_connection *connection, const char *command, cz_service **service)
{
    if (connection->url && connection->workers) {
        return cz_command_misuse(command, "--workers is for an embedded service, so not with --connect");
    }
    cz_service_def def;
    cz_service_def_init(&def, sizeof def);
    def.url = connection->url;
    def.workers = (uint32_t)connection->workers;
    if (connection->has_reconnect && connection->reconnect > def.reconnect) {
        def.timeout += connection->reconnect - def.reconnect;
    }
    def.reconnect = connection->has_reconnect ? connection->reconnect : def.reconnect;
    def.timeout = connection->timeout = connection->timeout > 0 ? connection->timeout : def.timeout;
    cz_error error;
    return cz_service_open(&def, service, &error) == CZ_OK ? CZ_EXIT_DONE : cz_command_fail(&error);
}
