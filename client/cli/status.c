#include "client/cli/status.h"

#include <inttypes.h>
#include <jansson.h>

#include "client/cli/connect.h"
#include "client/cli/table.h"

static json_t *append(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) != 0) {
        json_decref(list);
        return NULL;
    }
    return list;
}

static json_t *phases_as_json(const cz_overview *overview, const cz_worker_info *worker)
{
    json_t *seconds = json_object();
    for (size_t i = 0; i < cz_overview_phase_count(overview); i++) {
        if (json_object_set_new(seconds, cz_overview_phase_name(overview, i),
                                json_real(worker->phase_seconds[i])) != 0) {
            json_decref(seconds);
            return NULL;
        }
    }
    return seconds;
}

static json_t *workers_as_json(const cz_overview *overview)
{
    json_t *list = json_array();
    for (size_t i = 0; i < cz_overview_worker_count(overview); i++) {
        const cz_worker_info *worker = cz_overview_worker(overview, i);
        list = append(
            list, json_pack("{sI sI sI sI ss ss sb sI sI sI sI so}", "id", (json_int_t)worker->id, "bodies",
                            (json_int_t)worker->bodies, "zones", (json_int_t)worker->zones, "pairs",
                            (json_int_t)worker->pairs, "address", worker->address, "simd", worker->simd,
                            "draining", worker->draining, "steps", (json_int_t)worker->steps, "work",
                            (json_int_t)worker->work, "messages", (json_int_t)worker->messages, "bytes",
                            (json_int_t)worker->bytes, "phase_seconds", phases_as_json(overview, worker)));
    }
    return list;
}

static json_t *world_as_json(const cz_world_info *world)
{
    return json_pack("{ss sI sI sI sI sI sf ss? sI sI ss? sI sI sf sI sf sI}", "name", world->name, "tick",
                     (json_int_t)world->tick, "bodies", (json_int_t)world->bodies, "contacts",
                     (json_int_t)world->contacts, "workers", (json_int_t)world->workers, "drivers",
                     (json_int_t)world->drivers, "zone_size", world->zone_size, "failure", world->failure,
                     "epochs", (json_int_t)world->epochs, "rebalances", (json_int_t)world->rebalances,
                     "waiting", world->waiting, "recoveries", (json_int_t)world->recoveries, "replayed_ticks",
                     (json_int_t)world->replayed_ticks, "recovery_seconds", world->recovery_seconds,
                     "checkpoints", (json_int_t)world->checkpoints, "checkpoint_seconds",
                     world->checkpoint_seconds, "kept_tick", (json_int_t)world->kept_tick);
}

static json_t *worlds_as_json(const cz_overview *overview)
{
    json_t *list = json_array();
    for (size_t i = 0; i < cz_overview_world_count(overview); i++) {
        list = append(list, world_as_json(cz_overview_world(overview, i)));
    }
    return list;
}

static int print_json(const cz_overview *overview, bool with_workers)
{
    json_t *all = with_workers ? json_pack("{so so}", "workers", workers_as_json(overview), "worlds",
                                           worlds_as_json(overview))
                               : json_pack("{so}", "worlds", worlds_as_json(overview));
    if (!all) {
        cz_command_say("cannot write the service's answer as JSON");
        return CZ_EXIT_FAILED;
    }
    json_dumpf(all, stdout, 0);
    putchar('\n');
    json_decref(all);
    return CZ_EXIT_DONE;
}

static void print_workers(const cz_overview *overview)
{
    if (cz_overview_worker_count(overview) == 0) {
        puts("No workers. Start one with \"collizone worker --join URL\".");
        return;
    }
    cz_columns columns = {.alignment = "lrrrlll"};
    cz_columns_add(&columns, "WORKER\tBODIES\tZONES\tPAIRS\tSIMD\tADDRESS\t");
    for (size_t i = 0; i < cz_overview_worker_count(overview); i++) {
        const cz_worker_info *worker = cz_overview_worker(overview, i);
        cz_columns_add(&columns, "%" PRIu32 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%s\t%s\t%s", worker->id,
                       worker->bodies, worker->zones, worker->pairs, worker->simd, worker->address,
                       worker->draining ? "drained" : "");
    }
    cz_columns_print(&columns, "", stdout);
}

static void print_worlds(const cz_overview *overview)
{
    if (cz_overview_world_count(overview) == 0) {
        puts("No worlds.");
        return;
    }
    cz_columns columns = {.alignment = "lrrrrrl"};
    cz_columns_add(&columns, "WORLD\tTICK\tBODIES\tCONTACTS\tWORKERS\tDRIVERS\t");
    for (size_t i = 0; i < cz_overview_world_count(overview); i++) {
        const cz_world_info *world = cz_overview_world(overview, i);
        const char *state = world->failure ? world->failure : world->waiting;
        cz_columns_add(&columns, "%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu32 "\t%" PRIu32 "\t%s%s",
                       world->name, world->tick, world->bodies, world->contacts, world->workers,
                       world->drivers,
                       world->failure   ? "stopped: "
                       : world->waiting ? "waiting for "
                                        : "",
                       state ? state : "");
    }
    cz_columns_print(&columns, "", stdout);
}

int cz_status_show(cz_service *service, bool with_workers, bool json)
{
    cz_overview *overview = NULL;
    cz_error error;
    if (cz_service_overview(service, &overview, &error) != CZ_OK) {
        return cz_command_fail(&error);
    }
    int status = CZ_EXIT_DONE;
    if (json) {
        status = print_json(overview, with_workers);
    } else {
        if (with_workers) {
            print_workers(overview);
            putchar('\n');
        }
        print_worlds(overview);
    }
    cz_overview_free(overview);
    return cz_command_finish(status);
}

int cz_command_status(int argc, const char **argv)
{
    cz_connection connection = {.url = CZ_DEFAULT_URL};
    bool json = false;
    const cz_option options[] = {
        cz_connect_option(&connection),
        cz_timeout_option(&connection),
        {"json", NULL, "Write JSON", .flag = &json},
    };
    const cz_usage usage = {.about = "Shows a running service's workers and worlds.",
                            .options = options,
                            .option_count = CZ_COUNT_OF(options)};
    cz_command_parse(argc, argv, &usage, NULL);

    cz_service *service = NULL;
    int status = cz_connection_open(&connection, argv[0], &service);
    if (status == CZ_EXIT_DONE) {
        status = cz_status_show(service, true, json);
    }
    cz_service_close(service);
    return status;
}
