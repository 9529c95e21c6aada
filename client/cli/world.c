/* collizone world: list, delete, export and import. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "client/cli/interrupt.h"
#include "client/cli/recording.h"
#include "client/cli/status.h"
#include "client/cli/vigil.h"
#include "server/base/memory.h"

typedef struct request {
    cz_connection connection;
    const char *name, *file;
    bool json, follow, spread, has_steps;
    uint64_t steps;
    cz_service *service;
} request;

static int connect_to_service(request *asked)
{
    return cz_connection_open(&asked->connection, "world", &asked->service);
}

static int list_worlds(request *asked)
{
    int status = connect_to_service(asked);
    return status == CZ_EXIT_DONE ? cz_status_show(asked->service, false, asked->json) : status;
}

static int delete_world(request *asked)
{
    cz_error error;
    int status = connect_to_service(asked);
    if (status == CZ_EXIT_DONE && cz_service_delete_world(asked->service, asked->name, &error) != CZ_OK) {
        status = cz_command_fail(&error);
    }
    return status;
}

static cz_status write_export(const request *asked, cz_world *world, cz_output **output, cz_error *error)
{
    cz_bytes *bytes = NULL;
    cz_export_info info;
    cz_export_info_init(&info, sizeof info);
    CZ_TRY(cz_world_export(world, &bytes, error));
    cz_status status = cz_export_inspect(cz_bytes_data(bytes), cz_bytes_size(bytes), &info, error);
    status = status != CZ_OK || *output ? status : cz_output_open(asked->file, output, error);
    if (status == CZ_OK) {
        status = cz_output_replace(*output, cz_bytes_data(bytes), cz_bytes_size(bytes), error);
    }
    if (status == CZ_OK) {
        fprintf(stderr, "Exported \"%s\", before tick %" PRIu64 ", in %zu bytes.\n", asked->name, info.tick,
                cz_bytes_size(bytes));
    }
    cz_bytes_free(bytes);
    return status;
}

/* Ends with CZ_OK when the world is deleted or a signal comes. */
static cz_status record_reports(const request *asked, cz_world *world, cz_recording *recording,
                                cz_vigil *vigil, cz_error *error)
{
    cz_status status = CZ_OK;
    while (status == CZ_OK && !cz_interruption() && (!asked->has_steps || recording->ticks < asked->steps)) {
        cz_report *report = NULL;
        status = cz_world_next(world, CZ_GLANCE_SECONDS, &report, error);
        if (status == CZ_ERROR_TIMEOUT) {
            status = cz_output_flush(recording->output, error);
        } else if (status == CZ_OK) {
            cz_vigil_reassure(vigil);
            status = cz_recording_add(recording, world, report, error);
            cz_report_free(report);
        }
    }
    return status == CZ_ERROR_NOT_FOUND ? CZ_OK : status;
}

static cz_status write_recording(const request *asked, cz_world *world, cz_output *output, cz_vigil *vigil,
                                 cz_error *error)
{
    cz_recording recording = {.output = output};
    CZ_TRY(cz_world_subscribe(world, NULL, error));
    CZ_TRY(cz_recording_start(&recording, world, error));
    cz_interrupt_defer();
    cz_command_say("recording \"%s\" to %s", asked->name, output->name);
    cz_status status = record_reports(asked, world, &recording, vigil, error);
    cz_status ended = cz_recording_end(&recording, world, status == CZ_OK ? error : NULL);
    if (ended == CZ_OK) {
        fprintf(stderr, "Recorded %" PRIu64 " tick%s.\n", recording.ticks, recording.ticks == 1 ? "" : "s");
    }
    return status == CZ_OK ? ended : status;
}

static cz_status join_and_export(const request *asked, cz_output **output, cz_error *error)
{
    cz_join_def join;
    cz_join_def_init(&join, sizeof join);
    join.name = asked->name;
    join.driver = false;
    cz_world *world = NULL;
    CZ_TRY(cz_world_join(asked->service, &join, &world, error));
    cz_vigil *vigil = cz_vigil_start(&asked->connection, asked->service, asked->name);
    cz_status status = CZ_OK;
    if (asked->follow) {
        status = *output ? CZ_OK : cz_output_open(asked->file, output, error);
        status = status == CZ_OK ? write_recording(asked, world, *output, vigil, error) : status;
    } else {
        status = write_export(asked, world, output, error);
    }
    if (status != CZ_OK) {
        cz_vigil_explain(vigil, error);
    }
    cz_interrupt_hurry();
    cz_vigil_stop(vigil);
    cz_world_close(world);
    return status;
}

static int export_world(request *asked)
{
    cz_error error;
    cz_output *output = NULL;
    asked->follow |= asked->has_steps;
    if (cz_output_open(asked->file, &output, &error) != CZ_OK) {
        return cz_command_refuse(&error);
    }
    if (isatty(output->descriptor)) {
        cz_output_close(output, NULL);
        return cz_command_misuse("world", "an export is not text; name a file for it");
    }
    /* It can be made. It is made again later, so that a signal during the wait leaves no empty file. */
    if (output->created) {
        cz_output_close(output, NULL);
        output = NULL;
    }
    int status = connect_to_service(asked);
    if (status == CZ_EXIT_DONE && join_and_export(asked, &output, &error) != CZ_OK) {
        status = cz_command_fail(&error);
    }
    if (cz_output_close(output, &error) != CZ_OK && status == CZ_EXIT_DONE) {
        status = cz_command_fail(&error);
    }
    return status;
}

static int send_import(const request *asked, const cz_export_file *file)
{
    cz_import_def def;
    cz_import_def_init(&def, sizeof def);
    def.bytes = file->bytes;
    def.size = file->size;
    def.name = asked->name;
    def.driver = def.claim = false;
    def.keep = true;
    def.spread = asked->spread;
    cz_error error;
    cz_world *world = NULL;
    if (cz_world_import(asked->service, &def, &world, &error) != CZ_OK) {
        int status = cz_command_fail(&error);
        if (error.code == CZ_ERROR_EXISTS) {
            cz_command_say("give the copy another name with --world NAME");
        }
        return status;
    }
    printf("Imported \"%s\", before tick %" PRIu64 "%s.\n", cz_world_settings(world)->name,
           cz_world_tick(world), file->info.recording ? ", which is the start of the recording" : "");
    cz_world_close(world);
    return cz_command_finish(CZ_EXIT_DONE);
}

static int import_world(request *asked)
{
    if (strcmp(asked->file, "-") == 0 && isatty(STDIN_FILENO)) {
        return cz_command_misuse("world", "world import needs FILE");
    }
    cz_error error;
    cz_export_file file;
    int status = cz_export_file_open(&file, asked->file, &error) == CZ_OK ? connect_to_service(asked)
                                                                          : cz_command_refuse(&error);
    status = status == CZ_EXIT_DONE ? send_import(asked, &file) : status;
    cz_export_file_close(&file);
    return status;
}

/* Its operands are, in order, the N(ame) and the F(ile) that no option has given. */
static const struct action {
    const char *word, *operands;
    bool needs_name;
    int (*carry_out)(request *asked);
} actions[] = {
    {"list", "", false, list_worlds},
    {"delete", "N", true, delete_world},
    {"export", "NF", true, export_world},
    {"import", "FN", false, import_world},
};

static bool take_operands(const struct action *action, cz_operands operands, request *asked)
{
    size_t next = 1;
    for (const char *kind = action->operands; *kind; kind++) {
        const char **place = *kind == 'N' ? &asked->name : &asked->file;
        if (!*place && next < operands.count) {
            *place = operands.items[next++];
        }
    }
    return next == operands.count && (asked->name || !action->needs_name);
}

static const char *find_stray_option(const struct action *action, const request *asked)
{
    bool exporting = action->carry_out == export_world;
    return asked->json && action->carry_out != list_worlds      ? "--json"
           : asked->follow && !exporting                        ? "--follow"
           : asked->has_steps && !exporting                     ? "--steps"
           : asked->file && !exporting                          ? "--output"
           : asked->spread && action->carry_out != import_world ? "--spread"
           : asked->name && !strchr(action->operands, 'N')      ? "--world"
                                                                : NULL;
}

int cz_command_world(int argc, const char **argv)
{
    request asked = {.connection.url = CZ_DEFAULT_URL};
    const cz_option options[] = {
        {"json", NULL, "list: write JSON", .flag = &asked.json},
        {"follow", NULL, "export: then record its ticks, until it is deleted or Ctrl-C",
         .flag = &asked.follow},
        {"steps", "N", "export: follow it for so many ticks", .whole = &asked.steps,
         .given = &asked.has_steps},
        {"output", "FILE", "export: the file (default: standard output)", .text = &asked.file},
        {"world", "NAME", "The world's name (default for import: the one that it had)", .text = &asked.name},
        {"name", "NAME", "The same as --world", .text = &asked.name},
        {"spread", NULL, "import: use every worker, however small the world", .flag = &asked.spread},
        cz_connect_option(&asked.connection),
        cz_timeout_option(&asked.connection),
        cz_reconnect_option(&asked.connection),
    };
    const cz_usage usage = {
        "list | delete NAME | export NAME FILE | import FILE [NAME]",
        "Lists a running service's worlds, deletes one, writes one to a file, or makes one from\n"
        "such a file. A file called - is standard input or output.",
        options,
        CZ_COUNT_OF(options),
        1,
        3};
    cz_operands operands;
    cz_command_parse(argc, argv, &usage, &operands);
    const struct action *action = NULL;
    for (size_t i = 0; i < CZ_COUNT_OF(actions); i++) {
        action = strcmp(operands.items[0], actions[i].word) == 0 ? &actions[i] : action;
    }
    const char *stray = action ? find_stray_option(action, &asked) : NULL;
    if (stray) {
        return cz_command_misuse(argv[0], "%s is not for \"world %s\"", stray, action->word);
    }
    if (!action || !take_operands(action, operands, &asked)) {
        return cz_command_misuse(argv[0],
                                 "expected \"world list\", \"world delete NAME\", \"world export NAME "
                                 "FILE\" or \"world import FILE\"");
    }
    asked.file = asked.file ? asked.file : "-";
    int status = action->carry_out(&asked);
    cz_service_close(asked.service);
    cz_interrupt_resume();
    return status;
}
