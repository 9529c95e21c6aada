#include "client/cli/command.h"
#include "client/lib/embedded.h"
#include "client/viewer/viewer.h"
#include "server/daemon/daemon.h"

/* The viewer's pages are clients inside the coordinator's process, each with its own token's rights. */
typedef struct gallery {
    cz_host *host;
    cz_guard *guard;
    cz_viewer *viewer;
} gallery;

static const cz_grant *identify(void *context, const char *token)
{
    return cz_guard_grant_of(((gallery *)context)->guard, token);
}

static cz_status connect_page(void *context, const cz_grant *grant, cz_service **service, cz_error *error)
{
    return cz_service_open_resident(((gallery *)context)->host, grant, CZ_VIEWER_TIMEOUT_SECONDS, service,
                                    error);
}

static cz_status open_gallery(void *context, cz_host *host, cz_guard *guard, cz_http_site *site,
                              cz_error *error)
{
    gallery *self = context;
    self->host = host;
    self->guard = guard;
    cz_viewer_def def = {self, identify, connect_page, guard->on, guard->config->http.host};
    return cz_viewer_open(&def, &self->viewer, site, error);
}

static bool dismiss_gallery(void *context)
{
    return cz_viewer_dismiss(((gallery *)context)->viewer);
}

static void close_gallery(void *context)
{
    cz_viewer_close(((gallery *)context)->viewer);
}

int cz_command_serve(int argc, const char **argv)
{
    cz_config_flags flags = {0};
    const cz_option options[] = {
        {"config", "FILE", "Read settings from a YAML file", .text = &flags.file},
        {"listen", "URL",
         "Where clients and workers connect (default " CZ_DEFAULT_URL "; port 0 picks a free one)",
         .text = &flags.listen},
        {"workers", "N", "Workers in this process (default one a core; 0 waits for others to join)",
         .text = &flags.workers},
        {"data", "DIR", "Keep the worlds in DIR, so that they outlive this process", .text = &flags.data},
        {"http", "HOST:PORT",
         "Serve the viewer, /healthz and /metrics there (a port alone is on loopback; 0 picks a free one)",
         .text = &flags.http},
        {"tokens", "FILE", "Let in only the tokens that \"collizone token new\" has added to FILE",
         .text = &flags.tokens},
    };
    const cz_usage usage = {
        .about = "Runs the coordinator of a service, with workers of its own, until it is interrupted.",
        .options = options,
        .option_count = CZ_COUNT_OF(options),
    };
    cz_command_parse(argc, argv, &usage, NULL);

    cz_error error;
    cz_config config;
    if (cz_config_load(CZ_ROLE_SERVE, &flags, &config, &error) != CZ_OK) {
        return cz_command_refuse(&error);
    }
    gallery pages = {0};
    if (cz_daemon_serve(&config, &(cz_annex){&pages, open_gallery, dismiss_gallery, close_gallery}, &error) !=
        CZ_OK) {
        cz_command_say("%s", error.message);
        return error.code == CZ_ERROR_INVALID || error.code == CZ_ERROR_UNSUPPORTED ? CZ_EXIT_USAGE
                                                                                    : CZ_EXIT_FAILED;
    }
    return CZ_EXIT_DONE;
}
