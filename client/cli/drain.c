/* collizone drain. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/connect.h"
#include "proto/text/words.h"
#include "server/base/memory.h"

static bool has_no_worker_left(cz_service *service)
{
    cz_overview *overview = NULL;
    bool none = cz_service_overview(service, &overview, NULL) == CZ_OK;
    for (size_t i = 0; none && i < cz_overview_worker_count(overview); i++) {
        none = cz_overview_worker(overview, i)->draining;
    }
    cz_overview_free(overview);
    return none;
}

static int drain(cz_service *service, uint32_t worker, bool undo)
{
    cz_error error;
    cz_status status =
        undo ? cz_service_undrain(service, worker, &error) : cz_service_drain(service, worker, &error);
    if (status != CZ_OK) {
        return cz_command_fail(&error);
    }
    printf("Worker %" PRIu32 " %s.\n", worker, undo ? "takes work again" : "is drained, and holds nothing");
    if (has_no_worker_left(service)) {
        cz_command_say("every worker is drained, so the worlds wait until one joins or \"drain --undo\"");
    }
    return cz_command_finish(CZ_EXIT_DONE);
}

int cz_command_drain(int argc, const char **argv)
{
    cz_connection connection = {.url = CZ_DEFAULT_URL};
    bool undo = false;
    const cz_option options[] = {
        cz_connect_option(&connection),
        cz_timeout_option(&connection),
        {"undo", NULL, "Give the worker work again", .flag = &undo},
    };
    const cz_usage usage = {
        "WORKER", "Moves all work off a worker while its worlds run. \"status\" shows the workers' ids.",
        options,  CZ_COUNT_OF(options),
        1,        1};
    cz_operands operands;
    cz_command_parse(argc, argv, &usage, &operands);
    const char *text = operands.items[0];
    uintmax_t worker = text[strspn(text, "0123456789")] ? 0 : strtoumax(text, NULL, 10);
    if (worker == 0 || worker > UINT32_MAX) {
        return cz_command_misuse(argv[0], "expected a worker's id, as \"status\" shows it, and not %s",
                                 cz_text_quote(text).text);
    }

    cz_service *service = NULL;
    int status = cz_connection_open(&connection, argv[0], &service);
    if (status == CZ_EXIT_DONE) {
        status = drain(service, (uint32_t)worker, undo);
    }
    cz_service_close(service);
    return status;
}
