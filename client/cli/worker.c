#include "client/cli/command.h"
#include "server/daemon/daemon.h"

int cz_command_worker(int argc, const char **argv)
{
    cz_config_flags flags = {0};
    const cz_option options[] = {
        {"join", "URL", "The coordinator, at the URL that its clients use", .text = &flags.join},
        {"config", "FILE", "Read settings from a YAML file", .text = &flags.file},
        {"listen", "URL",
         "Where peers connect (default a free port on the interface that reaches the coordinator)",
         .text = &flags.listen},
        {"advertise", "URL", "The address that peers dial, if it is not the one listened on",
         .text = &flags.advertise},
        {"workers", "N", "Workers in this process (default 1)", .text = &flags.workers},
        {"http", "HOST:PORT",
         "Serve /healthz and /metrics there (a port alone is on loopback; 0 picks a free one)",
         .text = &flags.http},
    };
    const cz_usage usage = {
        .about =
            "Adds workers to a service until it is interrupted, and then hands their work to the others.\n"
            "Waits for a coordinator that is not up yet.",
        .options = options,
        .option_count = CZ_COUNT_OF(options),
    };
    cz_command_parse(argc, argv, &usage, NULL);

    cz_error error;
    cz_config config;
    if (cz_config_load(CZ_ROLE_WORKER, &flags, &config, &error) != CZ_OK) {
        return cz_command_refuse(&error);
    }
    if (cz_daemon_work(&config, &error) != CZ_OK) {
        cz_command_say("%s", error.message);
        return error.code == CZ_ERROR_INVALID ? CZ_EXIT_USAGE : CZ_EXIT_FAILED;
    }
    return CZ_EXIT_DONE;
}
