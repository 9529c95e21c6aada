#include "client/cli/command.h"
#include "server/daemon/daemon.h"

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
         "Serve /healthz and /metrics there (a port alone is on loopback; 0 picks a free one)",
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
    if (cz_daemon_serve(&config, &error) != CZ_OK) {
        cz_command_say("%s", error.message);
        return error.code == CZ_ERROR_INVALID || error.code == CZ_ERROR_UNSUPPORTED ? CZ_EXIT_USAGE
                                                                                    : CZ_EXIT_FAILED;
    }
    return CZ_EXIT_DONE;
}
