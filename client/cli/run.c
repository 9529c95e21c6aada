/* collizone run. Every input is checked, and the service has taken the scene, before any output is emptied.
 */
#include "client/cli/run.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "client/cli/interrupt.h"
#include "client/cli/progress.h"
#include "proto/text/text.h"

typedef struct request {
    const char *scene, *motion, *world, *http;
    double clearance, zone_size;
    bool has_steps, has_clearance;
    bool interpolate, continuous, fail_on_contact, json, spread, keep, join, view, wait_for_page;
} request;

static void parse(int argc, const char **argv, request *asked, cz_run *run)
{
    const cz_option options[] = {
        {"steps", "N", "Run ticks 0 to N-1 (default: to the motion's last tick, else the scene's steps)",
         .whole = &run->steps, .given = &asked->has_steps},
        {"motion", "FILE", "Move and push the bodies by these JSON lines", .text = &asked->motion},
        {"interpolate", NULL, "Between its lines, move each kinematic body or joint towards its next one",
         .flag = &asked->interpolate},
        {"continuous", NULL, "Also follow the robots' joints between ticks, and find their first contact",
         .flag = &asked->continuous},
        {"contacts", "FILE", "Write each tick's contacts as JSON lines",
         .text = &run->files.paths[CZ_FILE_CONTACTS]},
        {"loads", "FILE",
         "Write each tick's net force and torque on kinematic bodies with a mass or a stiffness",
         .text = &run->files.paths[CZ_FILE_LOADS]},
        {"gaps", "FILE", "Write each tick's gaps of each monitor as JSON lines",
         .text = &run->files.paths[CZ_FILE_GAPS]},
        {"poses", "FILE", "Write every body's last pose as JSON lines",
         .text = &run->files.paths[CZ_FILE_POSES]},
        {"poses-every", "N", "Write the poses on every Nth tick as well", .whole = &run->poses_every,
         .least = 1},
        {"record", "FILE", "Record the world and its edits, for \"collizone replay\"",
         .text = &run->files.paths[CZ_FILE_RECORD]},
        {"fail-on-contact", NULL, "Exit with 3 if any pair overlaps", .flag = &asked->fail_on_contact},
        {"clearance", "D", "Exit with 3 if any pair comes closer than D metres", .number = &asked->clearance,
         .given = &asked->has_clearance},
        {"json", NULL, "Write the summary as JSON, with every pair", .flag = &asked->json},
        {"view", NULL, "Show the world in a browser, at the pace of the wall clock, until interrupted",
         .flag = &asked->view},
        {"http", "HOST:PORT", "Serve the viewer there (default: a free port on loopback)",
         .text = &asked->http},
        {"wait-for-page", NULL, "Run no tick until a page shows the world", .flag = &asked->wait_for_page},
        cz_workers_option(&run->connection),
        {"spread", NULL, "Use every worker, however small the world", .flag = &asked->spread},
        {"zone-size", "S", "A zone's edge in metres (default: chosen from the bodies)",
         .number = &asked->zone_size, .positive = true},
        cz_connect_option(&run->connection),
        {"world", "NAME", "The world's name (default: the scene's, else the file's stem)",
         .text = &asked->world},
        {"keep", NULL, "Leave the world, or the joined bodies, in the service", .flag = &asked->keep},
        {"join", NULL, "Add the bodies to a world that exists", .flag = &asked->join},
        cz_timeout_option(&run->connection),
        cz_reconnect_option(&run->connection),
    };
    const cz_usage usage = {"SCENE",
                            "Loads a YAML scene, steps it, and tells what touched what.\n"
                            "A file called - is standard input or output.",
                            options,
                            CZ_COUNT_OF(options),
                            1,
                            1};
    cz_operands operands;
    cz_command_parse(argc, argv, &usage, &operands);
    asked->scene = operands.items[0];
}

static const char *find_clash(const request *asked, const cz_run *run)
{
    if (!run->connection.url && (asked->keep || asked->join)) {
        return asked->keep ? "--keep needs --connect URL" : "--join needs --connect URL";
    }
    if (asked->join && (asked->spread || asked->zone_size > 0)) {
        return "--spread and --zone-size are set when a world is made, so not with --join";
    }
    if (!asked->view && (asked->http || asked->wait_for_page)) {
        return asked->http ? "--http needs --view" : "--wait-for-page needs --view";
    }
    if (run->poses_every && !run->files.paths[CZ_FILE_POSES]) {
        return "--poses-every needs --poses FILE";
    }
    if ((asked->interpolate || asked->continuous) && !asked->motion) {
        return asked->interpolate ? "--interpolate needs --motion FILE" : "--continuous needs --motion FILE";
    }
    if (asked->motion && strcmp(asked->motion, "-") == 0 && strcmp(asked->scene, "-") == 0) {
        return "the scene and the motion cannot both come from standard input";
    }
    return NULL;
}

static cz_status read_inputs(const request *asked, cz_run *run, cz_error *error)
{
    CZ_TRY(cz_scene_load(asked->scene, &run->scene, error));
    for (size_t i = 0; i < cz_scene_warning_count(run->scene) && !asked->join; i++) {
        cz_command_say("warning: %s", cz_scene_warning(run->scene, i));
    }
    uint64_t motion_ticks = 0;
    if (asked->motion) {
        cz_playback_def def;
        cz_playback_def_init(&def, sizeof def);
        def.path = asked->motion;
        def.interpolate = asked->interpolate;
        CZ_TRY(cz_playback_open(run->scene, &def, &run->playback, error));
        motion_ticks = cz_playback_ticks(run->playback);
        if (motion_ticks == 0) {
            cz_command_say("warning: %s has no motion lines", cz_text_file_name(asked->motion));
        }
    }
    bool has_robots = cz_scene_robot_count(run->scene) > 0;
    if (asked->continuous && !has_robots) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "--continuous follows robots, and %s has none; for other bodies, give them or the "
                       "world \"continuous: true\"",
                       cz_text_file_name(asked->scene));
    }
    run->follows_joints =
        run->playback && has_robots && (asked->continuous || cz_scene_world(run->scene)->continuous);
    if (!asked->has_steps) {
        run->steps = asked->view ? CZ_ENDLESS : motion_ticks ? motion_ticks : cz_scene_steps(run->scene);
    }
    run->ids = cz_allocate(cz_scene_body_count(run->scene), sizeof *run->ids);
    CZ_NEED(run->ids);
    return CZ_OK;
}

static cz_status open_outputs(const request *asked, cz_run *run, cz_error *error)
{
    CZ_TRY(cz_files_open(&run->files, error));
    for (size_t i = 0; i < cz_scene_file_count(run->scene); i++) {
        CZ_TRY(cz_files_spare(&run->files, cz_scene_file(run->scene, i), error));
    }
    run->recording.output = run->files.outputs[CZ_FILE_RECORD];
    return cz_files_spare(&run->files, asked->motion, error);
}

static cz_status close_outputs(cz_run *run, cz_error *error)
{
    cz_status ended = cz_recording_end(&run->recording, run->world, error);
    cz_status closed = cz_files_close(&run->files, ended == CZ_OK ? error : NULL);
    return ended == CZ_OK ? closed : ended;
}

static const char *world_name(const request *asked, const cz_run *run)
{
    return asked->world ? asked->world : cz_scene_world(run->scene)->name;
}

static cz_status enter_world(const request *asked, cz_run *run, cz_error *error)
{
    if (asked->join) {
        cz_join_def def;
        cz_join_def_init(&def, sizeof def);
        def.name = world_name(asked, run);
        def.keep = asked->keep;
        return cz_world_join(run->service, &def, &run->world, error);
    }
    cz_world_def def = *cz_scene_world(run->scene);
    def.name = world_name(asked, run);
    def.margin = CZ_MAX(def.margin, asked->clearance);
    def.zone_size = asked->zone_size > 0 ? asked->zone_size : def.zone_size;
    def.spread = def.spread || asked->spread;
    def.keep = asked->keep;
    def.drivers = run->connection.url ? def.drivers : 1; /* no other can reach an embedded service */
    return cz_world_create(run->service, &def, &run->world, error);
}

static cz_status set_up_world(const request *asked, cz_run *run, cz_error *error)
{
    CZ_TRY(enter_world(asked, run, error));
    run->vigil = cz_vigil_start(&run->connection, run->service, world_name(asked, run));
    cz_world_want_catch_up(run->world, true);
    cz_scene_add_def def;
    cz_scene_add_def_init(&def, sizeof def);
    def.leave_ids = asked->join;
    def.margin = asked->join ? CZ_MAX(asked->clearance, cz_scene_world(run->scene)->margin) : 0;
    cz_status status = cz_scene_add(run->scene, run->world, &def, run->ids, error);
    status = status == CZ_OK ? cz_recording_start(&run->recording, run->world, error) : status;
    if (status != CZ_OK && asked->keep && !asked->join) {
        cz_service_delete_world(run->service, world_name(asked, run), NULL);
    }
    return status;
}

/* Pages may drag the bodies that nobody owns. A joiner keeps its own, or they would not go with it. */
static cz_status show(const request *asked, cz_run *run, cz_error *error)
{
    size_t count = 0;
    cz_id *free_ids = cz_allocate(cz_scene_body_count(run->scene), sizeof *free_ids);
    CZ_NEED(free_ids);
    for (size_t i = 0; !asked->join && i < cz_scene_body_count(run->scene); i++) {
        if (cz_scene_body(run->scene, i)->motion != CZ_MOTION_STATIC &&
            !cz_body_is_carried(run->world, run->ids[i]) && !cz_scene_animates(run->scene, i) &&
            !(run->playback && cz_playback_has_body(run->playback, i))) {
            free_ids[count++] = run->ids[i];
        }
    }
    cz_status status = cz_bodies_transfer(run->world, free_ids, count, 0, error);
    cz_free(free_ids);
    CZ_TRY(status);
    return cz_view_show(run->view, run->service, world_name(asked, run), asked->wait_for_page, error);
}

/* This varies from run to run, so it is not part of the summary. */
static void log_effort(const cz_run *run, double seconds)
{
    cz_overview *overview = NULL;
    if (cz_service_overview(run->service, &overview, NULL) != CZ_OK) {
        return;
    }
    const cz_world_info *world = cz_overview_find_world(overview, run->summary.world);
    if (world && world->workers) {
        fprintf(stderr, "Ran on %" PRIu32 " worker%s in %.3g s", world->workers,
                world->workers == 1 ? "" : "s", seconds);
        double simulated = (double)run->summary.ticks * run->summary.dt;
        if (run->summary.dynamic.count && run->summary.ticks) {
            fprintf(stderr, ": %.6g s simulated, %.1f times as fast as real time", simulated,
                    simulated / seconds);
        }
        fputs(".\n", stderr);
    }
    cz_overview_free(overview);
}

static cz_status write_summary(const request *asked, cz_run *run, bool to_stderr, cz_error *error)
{
    if (!asked->json) {
        cz_summary_print(&run->summary, to_stderr ? stderr : stdout);
        return CZ_OK;
    }
    cz_output *output = NULL;
    CZ_TRY(cz_output_open_standard(to_stderr ? STDERR_FILENO : STDOUT_FILENO, &output, error));
    cz_summary_write_json(&run->summary, output);
    return cz_output_close(output, error);
}

static cz_status play(const request *asked, cz_run *run, cz_error *error)
{
    run->summary =
        (cz_summary){.world = world_name(asked, run),
                     .dt = cz_world_settings(run->world)->dt,
                     .judged = asked->fail_on_contact || asked->has_clearance,
                     .clearance = asked->clearance,
                     .keeps_all = asked->json,
                     .paths.followed = asked->continuous && !cz_scene_world(run->scene)->continuous};
    bool stdout_taken = cz_files_take_stdout(&run->files);
    CZ_TRY(cz_files_start(&run->files, error));
    CZ_TRY(run->view ? show(asked, run, error) : CZ_OK);
    double started = cz_seconds_now();
    CZ_TRY(cz_run_ticks(run, error));
    CZ_TRY(close_outputs(run, error));
    if (!asked->json && !run->view) {
        log_effort(run, cz_seconds_now() - started);
    }
    return write_summary(asked, run, stdout_taken, error);
}

static int carry_out(const request *asked, cz_run *run)
{
    cz_error error;
    if (read_inputs(asked, run, &error) != CZ_OK || open_outputs(asked, run, &error) != CZ_OK) {
        return cz_command_refuse(&error);
    }
    if (asked->view && cz_view_open(asked->http, &run->connection, &run->view, &error) != CZ_OK) {
        return cz_command_fail(&error);
    }
    cz_interrupt_defer();
    int status = cz_connection_open(&run->connection, "run", &run->service);
    if (status != CZ_EXIT_DONE) {
        return status;
    }
    if (set_up_world(asked, run, &error) != CZ_OK) {
        return cz_command_fail(&error);
    }
    if (play(asked, run, &error) == CZ_OK) {
        status = cz_command_finish(run->summary.too_close ? CZ_EXIT_CLEARANCE : CZ_EXIT_DONE);
        if (run->view && !cz_interruption()) {
            fputs("The viewer shows the last tick until you press Ctrl-C.\n", stderr);
            cz_sleep_until(INFINITY);
        }
        return status;
    }
    if (run->refused) {
        cz_error_prefix(&error, "%s: ", cz_text_file_name(cz_scene_file(run->scene, 0)));
        return cz_command_refuse(&error);
    }
    if (cz_interruption() && !run->view) {
        cz_command_say("interrupted after %" PRIu64 " of %" PRIu64 " ticks", run->summary.ticks, run->steps);
    } else {
        cz_vigil_explain(run->vigil, &error);
        cz_command_say("%s", error.message);
    }
    return CZ_EXIT_FAILED;
}

int cz_command_run(int argc, const char **argv)
{
    request asked = {0};
    cz_run run = {0};
    parse(argc, argv, &asked, &run);
    const char *clash = find_clash(&asked, &run);
    if (clash) {
        return cz_command_misuse(argv[0], "%s", clash);
    }
    int status = carry_out(&asked, &run);
    close_outputs(&run, NULL);
    cz_view_close(run.view);
    /* A service that does not answer ends the session by itself, once the connection has closed. */
    cz_interrupt_hurry();
    cz_vigil_stop(run.vigil);
    cz_world_close(run.world);
    cz_service_close(run.service);
    cz_summary_free(&run.summary);
    cz_playback_close(run.playback);
    cz_scene_free(run.scene);
    cz_free(run.ids);
    if (!asked.view) {
        cz_interrupt_resume();
    }
    return status;
}
