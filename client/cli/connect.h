/* The options that choose a service, and opening it. */
#ifndef CZ_CLI_CONNECT_H
#define CZ_CLI_CONNECT_H

#include <collizone/collizone.h>

#include "client/cli/command.h"

typedef struct cz_connection {
    const char *url;  /* NULL embeds a service */
    uint64_t workers; /* 0: one a core */
    double timeout;   /* 0: the library's */
    double reconnect;
    bool has_reconnect;
} cz_connection;

/* A `url` that is set already is the default, and otherwise the default is to embed. */
cz_option cz_connect_option(cz_connection *connection);
cz_option cz_workers_option(cz_connection *connection);
cz_option cz_timeout_option(cz_connection *connection);
cz_option cz_reconnect_option(cz_connection *connection);

/* Returns an exit status, having said what went wrong. Fills in the timeout. */
int cz_connection_open(cz_connection *connection, const char *command, cz_service **service);

#endif
