/* collizone replay. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "client/cli/files.h"
#include "client/cli/interrupt.h"
#include "client/cli/lines.h"
#include "client/cli/progress.h"
#include "client/cli/recording.h"
#include "client/cli/vigil.h"
#include "server/base/memory.h"

typedef struct request {
    cz_connection connection;
    const char *path, *world;
    cz_files files;
    uint64_t steps;
    bool spread, keep;
} request;

typedef struct player {
    cz_export_file file;
    cz_service *service;
    cz_replay *replay;
    cz_vigil *vigil;
    uint64_t ticks, played;
} player;

static void parse(int argc, const char **argv, request *asked)
{
    const char **paths = asked->files.paths;
    const cz_option options[] = {
        {"contacts", "FILE", "Write each tick's contacts as JSON lines", .text = &paths[CZ_FILE_CONTACTS]},
        {"loads", "FILE", "Write each tick's loads on kinematic bodies", .text = &paths[CZ_FILE_LOADS]},
        {"gaps", "FILE", "Write each tick's gaps of each monitor as JSON lines",
         .text = &paths[CZ_FILE_GAPS]},
        {"poses", "FILE", "Write every body's last pose as JSON lines", .text = &paths[CZ_FILE_POSES]},
        {"steps", "N", "Replay only the first N ticks", .whole = &asked->steps},
        cz_workers_option(&asked->connection),
        {"spread", NULL, "Use every worker, however small the world", .flag = &asked->spread},
        cz_connect_option(&asked->connection),
        {"world", "NAME", "The world's name (default: the recorded one, if it is free)",
         .text = &asked->world},
        {"keep", NULL, "Leave the world in the service", .flag = &asked->keep},
        cz_timeout_option(&asked->connection),
        cz_reconnect_option(&asked->connection),
    };
    const cz_usage usage = {
        "FILE",
        "Runs a recording again, from \"run --record\" or \"world export --follow\", and checks\n"
        "each tick's report against the recorded one. It exits with 1 at the first that differs.",
        options,
        CZ_COUNT_OF(options),
        1,
        1};
    cz_operands operands;
    cz_command_parse(argc, argv, &usage, &operands);
    asked->path = operands.items[0];
}

static cz_status read_recording(request *asked, player *self, cz_error *error)
{
    CZ_TRY(cz_export_file_open(&self->file, asked->path, error));
    const cz_export_info *info = &self->file.info;
    if (!info->recording) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "%s is an export of a world before tick %" PRIu64
                       ", with no ticks to replay; \"world import\" "
                       "loads it, and \"run --record\" or \"world export --follow\" makes a recording",
                       self->file.input.file, info->tick);
    }
    if (info->cut_off) {
        cz_command_say("warning: %s is cut off, as by a crash; it has %" PRIu64 " whole tick%s",
                       self->file.input.file, info->ticks, info->ticks == 1 ? "" : "s");
    }
    self->ticks = CZ_MIN(info->ticks, asked->steps);
    CZ_TRY(cz_files_open(&asked->files, error));
    return cz_files_spare(&asked->files, asked->path, error);
}

/* The recorded world may well be running still. */
static cz_status open_replay(const request *asked, player *self, cz_error *error)
{
    cz_import_def def;
    cz_import_def_init(&def, sizeof def);
    def.bytes = self->file.bytes;
    def.size = self->file.size;
    def.name = asked->world;
    def.keep = asked->keep;
    def.spread = asked->spread;
    cz_status status = cz_replay_open(self->service, &def, &self->replay, error);
    uint32_t suffix = 0;
    if (status != CZ_ERROR_EXISTS || asked->world || getrandom(&suffix, sizeof suffix, 0) < 0) {
        return status;
    }
    char name[sizeof "replay-ffffffff"];
    snprintf(name, sizeof name, "replay-%08" PRIx32, suffix);
    def.name = name;
    return cz_replay_open(self->service, &def, &self->replay, error);
}

/* The lines of a tick that differs are written too, to be compared. */
static cz_status play_tick(cz_files *files, player *self, cz_error *error)
{
    cz_report *report = NULL;
    cz_status status = cz_replay_step(self->replay, &report, error);
    if (report) {
        cz_files_write(files, cz_replay_world(self->replay), report);
        cz_report_free(report);
    }
    CZ_TRY(status);
    self->played++;
    cz_vigil_reassure(self->vigil);
    return cz_files_check(files, error);
}

static cz_status play(cz_files *files, player *self, cz_error *error)
{
    CZ_TRY(cz_files_start(files, error));
    cz_progress progress = cz_progress_start(self->ticks, !cz_files_take_stdout(files));
    cz_status status = CZ_OK;
    while (status == CZ_OK && self->played < self->ticks) {
        cz_progress_show(&progress, self->played);
        status = cz_interruption()
                     ? cz_fail(error, CZ_ERROR_FAILED, "interrupted after %" PRIu64 " of %" PRIu64 " ticks",
                               self->played, self->ticks)
                     : play_tick(files, self, error);
    }
    cz_progress_clear(&progress);
    CZ_TRY(status);
    if (files->outputs[CZ_FILE_POSES]) {
        cz_bodies *bodies = NULL;
        CZ_TRY(cz_bodies_read(cz_replay_world(self->replay), &bodies, error));
        cz_write_poses(files->outputs[CZ_FILE_POSES], bodies);
        cz_bodies_free(bodies);
    }
    return cz_files_close(files, error);
}

static void print_verdict(const player *self, FILE *stream)
{
    uint64_t unchecked = cz_replay_unchecked(self->replay);
    fprintf(stream, "Replayed %" PRIu64 " tick%s of \"%s\" from tick %" PRIu64, self->played,
            self->played == 1 ? "" : "s", cz_world_settings(cz_replay_world(self->replay))->name,
            self->file.info.tick);
    if (unchecked) {
        fprintf(stream, ". The recorder had missed %" PRIu64 " of their reports; the rest match.\n",
                unchecked);
    } else {
        fputs(self->played ? ": every report matches the recording.\n" : ".\n", stream);
    }
}

static int carry_out(request *asked, player *self)
{
    cz_error error;
    if (read_recording(asked, self, &error) != CZ_OK) {
        return cz_command_refuse(&error);
    }
    cz_interrupt_defer();
    int status = cz_connection_open(&asked->connection, "replay", &self->service);
    if (status != CZ_EXIT_DONE) {
        return status;
    }
    if (open_replay(asked, self, &error) != CZ_OK) {
        return cz_command_fail(&error);
    }
    self->vigil = cz_vigil_start(&asked->connection, self->service,
                                 cz_world_settings(cz_replay_world(self->replay))->name);
    FILE *stream = cz_files_take_stdout(&asked->files) ? stderr : stdout;
    if (play(&asked->files, self, &error) != CZ_OK) {
        cz_vigil_explain(self->vigil, &error);
        cz_command_say("%s", error.message);
        return CZ_EXIT_FAILED;
    }
    print_verdict(self, stream);
    return cz_command_finish(CZ_EXIT_DONE);
}

int cz_command_replay(int argc, const char **argv)
{
    request asked = {.steps = UINT64_MAX};
    player self = {0};
    parse(argc, argv, &asked);
    if (asked.keep && !asked.connection.url) {
        return cz_command_misuse(argv[0], "--keep needs --connect URL");
    }
    int status = carry_out(&asked, &self);
    cz_files_close(&asked.files, NULL);
    cz_interrupt_hurry();
    cz_vigil_stop(self.vigil);
    cz_replay_close(self.replay);
    cz_service_close(self.service);
    cz_export_file_close(&self.file);
    cz_interrupt_resume();
    return status;
}
