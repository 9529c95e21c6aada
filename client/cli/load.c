/* collizone load. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/connect.h"
#include "client/cli/interrupt.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/cli/table.h"
#include "client/load/facts.h"
#include "client/load/local.h"
#include "client/load/report.h"
#include "client/load/trial.h"

#define DEFAULT_PERCENTILE 99
#define DEFAULT_TIMEOUT 60

typedef struct request {
    cz_connection connection;
    uint64_t local_workers;
    const char *scenario_path, *report_path, *knob;
    cz_load_scenario flags; /* 0 is not given, except for these three */
    bool has_seed, has_warmup, has_rate;
    bool has_url, verify, json;
    cz_load_goal goal;
    double up_to;
} request;

typedef struct session {
    cz_load_plan plan;
    cz_load_search *search; /* NULL for a single trial */
    cz_load_result result;
    cz_load_local local;
    cz_output *report;
    cz_progress progress;
    bool interrupted;
    cz_arena arena;
} session;

static void parse(int argc, const char **argv, request *asked)
{
    cz_load_scenario *flags = &asked->flags;
    cz_option connect = cz_connect_option(&asked->connection);
    connect.given = &asked->has_url;
    const cz_option options[] = {
        {"local", "WORKERS", "Start a cluster on this machine for the test", .whole = &asked->local_workers,
         .least = 1, .most = CZ_MAX_WORKERS},
        connect,
        {"scenario", "FILE", "A YAML scenario (default: uniform); these flags beat it",
         .text = &asked->scenario_path},
        {"clients", "N", "Clients, each with its own connection (default: 4)", .whole = &flags->clients,
         .least = 1, .most = CZ_LOAD_MAX_CLIENTS},
        {"bodies", "N", "Bodies of all clients together (default: 2000)", .whole = &flags->bodies, .least = 1,
         .most = CZ_MAX_BODIES},
        {"steps", "N", "Ticks to time (default: 300)", .whole = &flags->steps, .least = 1,
         .most = CZ_LOAD_MAX_STEPS},
        {"warmup", "N", "Ticks to run before those (default: 10)", .whole = &flags->warmup,
         .most = CZ_LOAD_MAX_STEPS, .given = &asked->has_warmup},
        {"rate", "HZ", "Ticks a second, in an open loop (default: a closed loop)", .number = &flags->rate,
         .positive = true, .given = &asked->has_rate},
        {"seed", "N", "Chooses the bodies and their paths (default: 1)", .whole = &flags->seed,
         .given = &asked->has_seed},
        {"verify", NULL, "Check every contact and hit, after the timing", .flag = &asked->verify},
        {"goal", "MS", "Exit with 1 unless the latency stays within this",
         .number = &asked->goal.milliseconds, .positive = true},
        {"percentile", "P", "The percentile that the goal is for (default: 99)",
         .number = &asked->goal.percentile, .positive = true},
        {"search", "WHAT", "Find the most bodies, clients or rate that holds the goal", .text = &asked->knob},
        {"up-to", "N", "The highest load that the search tries", .number = &asked->up_to, .positive = true},
        {"report", "FILE", "Write an HTML page with plots", .text = &asked->report_path},
        {"json", NULL, "Write the result as JSON", .flag = &asked->json},
        cz_timeout_option(&asked->connection),
    };
    const cz_usage usage = {
        .about =
            "Puts a service under load from simulated clients, which all drive one world, and measures it.",
        .options = options,
        .option_count = CZ_COUNT_OF(options)};
    cz_command_parse(argc, argv, &usage, NULL);
}

static cz_load_knob find_knob(const char *name)
{
    cz_load_knob knob = 0;
    while (knob < CZ_LOAD_KNOBS && strcmp(name, cz_load_knob_names[knob]) != 0) {
        knob++;
    }
    return knob;
}

static const char *find_clash(const request *asked)
{
    if (asked->local_workers && asked->has_url) {
        return "--local starts its own service, so not with --connect";
    }
    if (asked->knob && find_knob(asked->knob) == CZ_LOAD_KNOBS) {
        return "--search takes one of bodies, clients and rate";
    }
    if (asked->goal.milliseconds == 0 && (asked->knob || asked->goal.percentile > 0)) {
        return asked->knob ? "--search needs --goal MS" : "--percentile needs --goal MS";
    }
    if (asked->goal.percentile > 100) {
        return "--percentile is at most 100";
    }
    return asked->up_to > 0 && !asked->knob ? "--up-to needs --search" : NULL;
}

/* Does at once what must be done even if a service that has stopped answering holds up the rest. */
static void heed_interruption(session *self)
{
    if (cz_interruption() && !self->interrupted) {
        self->interrupted = true;
        cz_progress_clear(&self->progress);
        cz_command_say("interrupted, so there are no figures");
        cz_output_close(self->report, NULL);
        self->report = NULL;
        cz_interrupt_hurry();
    }
}

static bool watch(void *context, uint64_t done, uint64_t total)
{
    session *self = context;
    self->progress.total = total;
    heed_interruption(self);
    if (!self->interrupted) {
        cz_progress_show(&self->progress, done);
    }
    return !self->interrupted;
}

static cz_status make_plan(const request *asked, session *self, cz_error *error)
{
    cz_load_plan *plan = &self->plan;
    *plan =
        (cz_load_plan){.url = asked->connection.url,
                       .timeout = asked->connection.timeout > 0 ? asked->connection.timeout : DEFAULT_TIMEOUT,
                       .verify = asked->verify,
                       .goal = {asked->goal.milliseconds,
                                asked->goal.percentile > 0 ? asked->goal.percentile : DEFAULT_PERCENTILE},
                       .may_give_up = asked->knob != NULL,
                       .watch = watch,
                       .context = self};
    cz_load_scenario *scenario = &plan->scenario;
    const cz_load_scenario *flags = &asked->flags;
    CZ_TRY(cz_load_scenario_read(asked->scenario_path, &self->arena, scenario, error));
    scenario->clients = flags->clients ? flags->clients : scenario->clients;
    scenario->bodies = flags->bodies ? flags->bodies : scenario->bodies;
    scenario->steps = flags->steps ? flags->steps : scenario->steps;
    scenario->warmup = asked->has_warmup ? flags->warmup : scenario->warmup;
    scenario->rate = asked->has_rate ? flags->rate : scenario->rate;
    scenario->seed = asked->has_seed ? flags->seed : scenario->seed;
    if (asked->knob) {
        self->search = cz_arena_take(&self->arena, 1, sizeof *self->search);
        CZ_NEED(self->search);
        CZ_TRY(cz_load_search_start(self->search, find_knob(asked->knob), plan, asked->up_to, error));
        cz_load_search_next(self->search, scenario);
    }
    CZ_TRY(cz_load_scenario_check(scenario, error));
    uint64_t possible = 0;
    CZ_TRY(cz_load_make_room(scenario->clients, &possible, error));
    if (self->search && self->search->knob == CZ_LOAD_CLIENTS) {
        self->search->most = CZ_MIN(self->search->most, (double)possible);
    }
    return CZ_OK;
}

static cz_status open_report(const request *asked, session *self, cz_error *error)
{
    CZ_TRY(asked->report_path ? cz_output_open(asked->report_path, &self->report, error) : CZ_OK);
    if (self->report && asked->scenario_path && cz_output_overwrites(self->report, asked->scenario_path)) {
        return cz_fail(error, CZ_ERROR_INVALID, "--report would overwrite the scenario, %s",
                       asked->scenario_path);
    }
    return CZ_OK;
}

static cz_status run_trial(session *self, cz_load_result *result, cz_error *error)
{
    self->progress = cz_progress_start(1, true);
    cz_status status = cz_load_trial_run(&self->plan, result, error);
    cz_progress_clear(&self->progress);
    return status;
}

/* Keeps the result of the highest load that held, or of the trial that ended the search with a fault. */
static cz_status run_search(session *self, cz_error *error)
{
    cz_load_search *search = self->search;
    for (bool sound = true; sound && cz_load_search_next(search, &self->plan.scenario);) {
        cz_load_result result;
        cz_status status = run_trial(self, &result, error);
        if (status != CZ_OK) {
            cz_load_result_free(&result);
            if (search->count == 0) {
                return status;
            }
            cz_load_faults_add(&self->result.errors, "the next trial could not start: %s", error->message);
            break;
        }
        sound = cz_load_is_faultless(&result) && !result.interrupted;
        cz_load_search_note(search, &result);
        const cz_load_point *point = search->points + search->count - 1;
        if (sound) {
            cz_command_say("%s: p%g %s ms, %s", cz_load_amount(search->knob, point->load).text,
                           self->plan.goal.percentile, cz_load_figure(point->latency).text,
                           cz_load_outcome(point));
        }
        if (point->held || search->held == 0 || !sound) {
            cz_load_result_free(&self->result);
            self->result = result;
        } else {
            cz_load_result_free(&result);
        }
    }
    return CZ_OK;
}

typedef struct terminal {
    FILE *stream;
    cz_columns columns;
} terminal;

static void begin_table(void *context, const char *title, const char *alignment)
{
    terminal *self = context;
    self->columns = (cz_columns){.alignment = alignment};
    if (title) {
        fprintf(self->stream, "\n%s\n", title);
    }
}

static void add_row(void *context, const char *cells)
{
    cz_columns_add(&((terminal *)context)->columns, "%s", cells);
}

static void end_table(void *context)
{
    terminal *self = context;
    cz_columns_print(&self->columns, "", self->stream);
}

static cz_status write_page(session *self, cz_error *error)
{
    char *page = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&page, &size);
    CZ_NEED(stream);
    cz_load_write_page(&self->result, self->search, stream);
    bool written = !ferror(stream);
    cz_status status =
        fclose(stream) == 0 && written ? cz_output_start(self->report, error) : cz_fail_memory(error);
    if (status == CZ_OK) {
        cz_output_bytes(self->report, page, size);
        status = cz_output_close(self->report, error);
        self->report = NULL;
    }
    free(page);
    return status;
}

static cz_status write_results(const request *asked, session *self, cz_error *error)
{
    terminal state = {.stream =
                          self->report && cz_output_shares(self->report, STDOUT_FILENO) ? stderr : stdout};
    const cz_load_reader tables = {&state, begin_table, add_row, end_table};
    if (asked->json) {
        CZ_NEED(cz_load_write_json(&self->result, self->search, state.stream));
    } else {
        cz_load_tell_summary(&self->result, self->search, &tables);
        cz_load_tell_workers(&self->result, &tables);
        cz_load_tell_trials(&self->result, self->search, &tables);
    }
    fflush(state.stream);
    return self->report ? write_page(self, error) : CZ_OK;
}

static int judge(const cz_load_result *result)
{
    const cz_load_faults *mismatches = &result->verdict.mismatches;
    if (result->errors.count > 0) {
        cz_command_say("%s", result->errors.examples[0]);
    } else if (mismatches->count > 0) {
        cz_command_say("mismatches: %" PRIu64 "; the first is at %s", mismatches->count,
                       mismatches->examples[0]);
    } else if (result->plan.goal.milliseconds > 0 && !cz_load_held_goal(result)) {
        cz_command_say("the goal was missed");
    } else {
        return CZ_EXIT_DONE;
    }
    return CZ_EXIT_FAILED;
}

static int carry_out(const request *asked, session *self)
{
    cz_error error;
    if (make_plan(asked, self, &error) != CZ_OK || open_report(asked, self, &error) != CZ_OK) {
        return cz_command_refuse(&error);
    }
    cz_interrupt_defer();
    if (asked->local_workers) {
        if (cz_load_local_start(&self->local, (uint32_t)asked->local_workers, self->plan.timeout, &error) !=
            CZ_OK) {
            return cz_command_fail(&error);
        }
        self->plan.url = self->local.url;
    }
    if ((self->search ? run_search(self, &error) : run_trial(self, &self->result, &error)) != CZ_OK) {
        return cz_command_fail(&error);
    }
    if (self->interrupted) {
        return CZ_EXIT_FAILED;
    }
    if (write_results(asked, self, &error) != CZ_OK) {
        cz_command_say("%s", error.message);
        return CZ_EXIT_FAILED;
    }
    return cz_command_finish(judge(&self->result));
}

int cz_command_load(int argc, const char **argv)
{
    request asked = {.connection.url = CZ_DEFAULT_URL};
    parse(argc, argv, &asked);
    const char *clash = find_clash(&asked);
    if (clash) {
        return cz_command_misuse(argv[0], "%s", clash);
    }
    session self = {0};
    int status = carry_out(&asked, &self);
    cz_output_close(self.report, NULL);
    cz_load_local_stop(&self.local, stderr);
    cz_load_result_free(&self.result);
    cz_arena_free(&self.arena);
    cz_interrupt_resume();
    return status;
}
