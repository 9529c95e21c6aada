#include <inttypes.h>
#include <unistd.h>

#include "client/cli/connect.h"
#include "client/cli/interrupt.h"
#include "client/cli/lines.h"
#include "server/base/memory.h"

/* After this many glances with no report, asks whether it is the world that is quiet or the service. */
enum {
    QUIET_GLANCES = 20
};

static cz_status check_alive(cz_service *service, cz_error *error)
{
    cz_overview *overview = NULL;
    cz_status status = cz_service_overview(service, &overview, error);
    cz_overview_free(overview);
    return status;
}

static void print_report(cz_output *output, const cz_world *world, const cz_report *report)
{
    uint64_t tick = cz_report_tick(report);
    if (cz_report_missed(report)) {
        cz_command_say("missed ticks %" PRIu64 " to %" PRIu64 ", which the service no longer has",
                       tick - cz_report_missed(report), tick - 1);
    }
    cz_write_contacts(output, world, report);
}

/* Ends with CZ_OK when the world is deleted or a signal comes. Lines are gathered while reports are at hand,
 * and go out before any wait. */
static cz_status print_reports(cz_service *service, cz_world *world, cz_output *output, cz_error *error)
{
    for (uint64_t glances = 0; !cz_interruption();) {
        cz_report *report = NULL;
        cz_status status = cz_world_next(world, glances ? CZ_GLANCE_SECONDS : 0, &report, error);
        if (status == CZ_ERROR_TIMEOUT) {
            CZ_TRY(cz_output_flush(output, error));
            CZ_TRY(++glances % QUIET_GLANCES ? CZ_OK : check_alive(service, error));
            continue;
        }
        if (status != CZ_OK) {
            return status == CZ_ERROR_NOT_FOUND ? CZ_OK : status;
        }
        glances = 0;
        print_report(output, world, report);
        cz_report_free(report);
        CZ_TRY(cz_output_check(output, error));
    }
    return CZ_OK;
}

static cz_status watch(cz_service *service, const char *name, const cz_subscription_def *subscription,
                       cz_output *output, cz_error *error)
{
    cz_join_def join;
    cz_join_def_init(&join, sizeof join);
    join.name = name;
    join.driver = false;
    cz_world *world = NULL;
    CZ_TRY(cz_world_join(service, &join, &world, error));
    cz_status status = cz_world_subscribe(world, subscription, error);
    if (status == CZ_OK) {
        cz_command_say("watching \"%s\", whose next tick is %" PRIu64, name, cz_world_tick(world));
        status = print_reports(service, world, output, error);
    }
    cz_world_close(world);
    return status;
}

int cz_command_watch(int argc, const char **argv)
{
    cz_connection connection = {.url = CZ_DEFAULT_URL};
    cz_subscription_def subscription;
    cz_subscription_def_init(&subscription, sizeof subscription);
    const cz_option options[] = {
        {"from", "TICK", "Start at this tick; by default, at the latest", .whole = &subscription.from_tick},
        {"changes", NULL, "After the first tick, print only begin and end lines",
         .flag = &subscription.only_changes},
        cz_connect_option(&connection),
        cz_timeout_option(&connection),
    };
    const cz_usage usage = {"WORLD", "Prints a running world's contact lines until it is deleted.",
                            options, CZ_COUNT_OF(options),
                            1,       1};
    cz_operands operands;
    cz_command_parse(argc, argv, &usage, &operands);

    cz_service *service = NULL;
    int exit_status = cz_connection_open(&connection, argv[0], &service);
    if (exit_status != CZ_EXIT_DONE) {
        return exit_status;
    }
    cz_interrupt_defer();
    cz_error error;
    cz_output *output = NULL;
    cz_status status = cz_output_open_standard(STDOUT_FILENO, &output, &error);
    status = status == CZ_OK ? watch(service, operands.items[0], &subscription, output, &error) : status;
    cz_status closed = cz_output_close(output, status == CZ_OK ? &error : NULL);
    cz_service_close(service);
    cz_interrupt_resume();
    return status == CZ_OK && closed == CZ_OK ? CZ_EXIT_DONE : cz_command_fail(&error);
}
