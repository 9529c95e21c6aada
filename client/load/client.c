#include "client/load/client.h"

#include <collizone/collizone.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/prctl.h>

#include "server/base/seconds.h"

enum {
    MOST_ADDED_AT_ONCE = 64 * 1024
};

/* A goal is far out of reach once this share of all the steps has missed it. */
#define HOPELESS_SHARE 0.1

typedef struct columns {
    size_t count;
    cz_id *ids; /* of bodies, or of a search's shapes */
    double *positions, *orientations, *directions;
} columns;

typedef struct driver {
    cz_load_client *client;
    cz_load_team *team;
    const cz_load_scenario *scenario;
    cz_service *service;
    cz_world *world;
    uint64_t first_place, place_count;
    cz_load_body *bodies;
    cz_load_tally tally; /* of the step under way */

    CZ_ARRAY(cz_id) removed;
    CZ_ARRAY(cz_body_def) added;
    columns moved, questions[CZ_LOAD_SEARCH_KINDS];
    cz_hits *hits[CZ_LOAD_SEARCH_KINDS];
    cz_report *report;
    cz_arena arena;
} driver;

static bool make_columns(cz_arena *arena, size_t count, bool directions, columns *made)
{
    made->ids = cz_arena_take(arena, count, sizeof(cz_id));
    made->positions = cz_arena_take(arena, count, sizeof(double[3]));
    made->orientations = cz_arena_take(arena, count, sizeof(double[4]));
    made->directions = cz_arena_take(arena, directions ? count : 0, sizeof(double[3]));
    return made->ids && made->positions && made->orientations && made->directions;
}

static void add_row(columns *to, cz_id id, const cz_pose *pose)
{
    to->ids[to->count] = id;
    memcpy(to->positions + 3 * to->count, pose->position, sizeof pose->position);
    memcpy(to->orientations + 4 * to->count++, pose->orientation, sizeof pose->orientation);
}

static cz_status join(driver *self, cz_error *error)
{
    const cz_load_scenario *scenario = self->scenario;
    self->first_place = self->client->index * scenario->bodies / scenario->clients;
    self->place_count = (self->client->index + 1) * scenario->bodies / scenario->clients - self->first_place;
    self->bodies = cz_allocate(self->place_count, sizeof *self->bodies);
    CZ_NEED(self->bodies && make_columns(&self->arena, self->place_count, false, &self->moved));
    for (cz_load_search_kind kind = 0; kind < CZ_LOAD_SEARCH_KINDS; kind++) {
        CZ_NEED(
            make_columns(&self->arena, cz_load_question_count(scenario, kind), true, self->questions + kind));
    }
    cz_service_def service;
    cz_service_def_init(&service, sizeof service);
    service.url = self->team->plan->url;
    service.timeout = self->team->plan->timeout;
    CZ_TRY(cz_service_open(&service, &self->service, error));
    cz_join_def def;
    cz_join_def_init(&def, sizeof def);
    def.name = self->team->world;
    CZ_TRY(cz_world_join(self->service, &def, &self->world, error));
    cz_world_want_only_changes(self->world, scenario->only_changes);
    return CZ_OK;
}

static cz_status prepare(driver *self, uint64_t tick, cz_error *error)
{
    const cz_load_crowd *crowd = &self->team->crowd;
    self->removed.count = self->added.count = self->moved.count = 0;
    for (uint64_t i = 0; i < self->place_count; i++) {
        cz_load_body *body = self->bodies + i;
        cz_id before = body->id;
        if (cz_load_body_renew(crowd, self->first_place + i, tick, body)) {
            cz_body_def def;
            cz_body_def_init(&def, sizeof def);
            def.id = body->id;
            def.shape = self->team->shapes[body->shape];
            def.pose = cz_load_body_pose(crowd, body, tick);
            CZ_NEED(cz_array_push(&self->added, def) && (!before || cz_array_push(&self->removed, before)));
        } else if (body->moves) {
            cz_pose pose = cz_load_body_pose(crowd, body, tick);
            add_row(&self->moved, body->id, &pose);
        }
    }
    for (cz_load_search_kind kind = 0; kind < CZ_LOAD_SEARCH_KINDS; kind++) {
        columns *asked = self->questions + kind;
        for (asked->count = 0; asked->count < cz_load_question_count(self->scenario, kind);) {
            cz_load_question question =
                cz_load_question_of(crowd, self->client->index, tick, kind, asked->count);
            memcpy(asked->directions + 3 * asked->count, question.direction, sizeof question.direction);
            add_row(asked, self->team->shapes[question.shape], &question.pose);
        }
    }
    return CZ_OK;
}

static cz_status send_edits(driver *self, cz_error *error)
{
    if (self->removed.count > 0) {
        CZ_TRY(cz_bodies_remove(self->world, self->removed.items, self->removed.count, error));
    }
    for (size_t done = 0; done < self->added.count; done += MOST_ADDED_AT_ONCE) {
        CZ_TRY(cz_bodies_add(self->world, self->added.items + done,
                             CZ_MIN(self->added.count - done, MOST_ADDED_AT_ONCE), sizeof(cz_body_def), NULL,
                             error));
    }
    self->tally.added = self->added.count;
    self->tally.moved = self->moved.count;
    cz_move_def moves;
    cz_move_def_init(&moves, sizeof moves);
    moves.count = self->moved.count;
    moves.ids = self->moved.ids;
    moves.positions = self->moved.positions;
    moves.orientations = self->moved.orientations;
    return moves.count > 0 ? cz_bodies_move(self->world, &moves, error) : CZ_OK;
}

static cz_status send_search(driver *self, cz_load_search_kind kind, cz_error *error)
{
    const columns *asked = self->questions + kind;
    double reach = self->scenario->searches.reach;
    if (kind == CZ_LOAD_RAYS) {
        cz_ray_def rays = {sizeof rays, asked->count, asked->positions, asked->directions, .limit = reach};
        return cz_search_rays(self->world, &rays, self->hits + kind, error);
    }
    if (kind == CZ_LOAD_OVERLAPS) {
        cz_overlap_def overlaps = {sizeof overlaps,
                                   asked->count,
                                   asked->ids,
                                   .positions = asked->positions,
                                   .orientations = asked->orientations,
                                   .margin = self->scenario->margin};
        return cz_search_overlaps(self->world, &overlaps, self->hits + kind, error);
    }
    cz_nearest_def nearest = {sizeof nearest,
                              asked->count,
                              asked->ids,
                              .positions = asked->positions,
                              .orientations = asked->orientations,
                              .limit = reach};
    return cz_search_nearest(self->world, &nearest, self->hits + kind, error);
}

static cz_status stopped(cz_error *error)
{
    return cz_fail(error, CZ_ERROR_CONFLICT, "the trial has stopped");
}

static cz_status send_searches(driver *self, uint64_t tick, cz_error *error)
{
    /* A search sees the edits so far, so it has one answer only once every client has sent its own. */
    if (cz_load_questions_per_step(self->scenario) > 0 && !cz_load_team_meet(self->team, false)) {
        return stopped(error);
    }
    for (cz_load_search_kind kind = 0; kind < CZ_LOAD_SEARCH_KINDS; kind++) {
        if (self->questions[kind].count > 0) {
            CZ_TRY(send_search(self, kind, error));
            if (cz_hits_tick(self->hits[kind]) != tick) {
                return cz_fail(error, CZ_ERROR_PROTOCOL, "a search was answered for tick %" PRIu64,
                               cz_hits_tick(self->hits[kind]));
            }
            self->tally.questions += self->questions[kind].count;
            self->tally.hits += cz_hits_count(self->hits[kind]);
        }
    }
    return CZ_OK;
}

static cz_status step(driver *self, uint64_t tick, cz_error *error)
{
    CZ_TRY(cz_world_step_start(self->world, error));
    double timeout = self->team->plan->timeout;
    double deadline = cz_seconds_now() + timeout;
    cz_status status = CZ_ERROR_TIMEOUT;
    while (status == CZ_ERROR_TIMEOUT && !self->team->stopped) {
        double left = deadline - cz_seconds_now();
        if (left <= 0) {
            return cz_fail(error, CZ_ERROR_TIMEOUT, "no report came within %g s", timeout);
        }
        status = cz_world_step_finish(self->world, fmin(left, CZ_LOAD_GLANCE_SECONDS), &self->report, error);
    }
    CZ_TRY(status == CZ_ERROR_TIMEOUT ? stopped(error) : status);
    if (cz_report_tick(self->report) != tick || cz_report_missed(self->report) > 0) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the report is that of tick %" PRIu64,
                       cz_report_tick(self->report));
    }
    return cz_report_refusal_count(self->report) > 0 ? cz_report_refusal(self->report, 0, error) : CZ_OK;
}

static cz_status record(driver *self, uint64_t tick, cz_error *error)
{
    cz_load_team *team = self->team;
    for (cz_load_search_kind kind = 0; kind < CZ_LOAD_SEARCH_KINDS; kind++) {
        if (self->hits[kind]) {
            cz_load_answer hits = cz_load_answer_of_hits(self->hits[kind], self->client->index, kind);
            CZ_TRY(cz_load_spool_write(&team->spool, &hits, error));
        }
    }
    cz_load_answer report = cz_load_answer_of_report(self->report);
    bool is_first = cz_load_team_compare(team, self->client->index, tick, cz_load_answer_digest(&report));
    return is_first ? cz_load_spool_write(&team->spool, &report, error) : CZ_OK;
}

static void drop_answers(driver *self)
{
    for (cz_load_search_kind kind = 0; kind < CZ_LOAD_SEARCH_KINDS; kind++) {
        cz_hits_free(self->hits[kind]);
        self->hits[kind] = NULL;
    }
    cz_report_free(self->report);
    self->report = NULL;
}

static bool sleep_until(const driver *self, double due)
{
    for (double left = due - cz_seconds_now(); left > 0 && !self->team->stopped;
         left = due - cz_seconds_now()) {
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * fmin(left, CZ_LOAD_GLANCE_SECONDS))}, NULL);
    }
    return !self->team->stopped;
}

static void end_part(driver *self, cz_load_part part, double *since)
{
    double now = cz_seconds_now();
    self->tally.seconds[part] = now - *since;
    *since = now;
}

static bool is_hopeless(cz_load_team *team)
{
    const cz_load_plan *plan = team->plan;
    double steps = (double)(plan->scenario.clients * plan->scenario.steps);
    /* The tick under way may not be counted, which has a step for each client. */
    double allowed =
        steps * fmax(HOPELESS_SHARE, 1 - plan->goal.percentile / 100) + (double)plan->scenario.clients;
    return (double)++team->too_slow > allowed;
}

static void count_step(driver *self, double due, double arrival)
{
    cz_load_team *team = self->team;
    cz_load_tally *total = &self->client->tally;
    double latency = 1e3 * (arrival - due);
    team->result->latencies[self->client->index * self->scenario->steps + total->steps] = (float)latency;
    if (self->client->index == 0) {
        team->result->moments[total->steps].seconds = arrival - team->origin;
    }
    self->client->last_arrival = arrival;
    self->tally.steps = 1;
    cz_load_tally_add(total, &self->tally);
    if (team->plan->may_give_up && latency > team->plan->goal.milliseconds && is_hopeless(team)) {
        cz_load_team_stop(team, NULL, NULL);
    }
}

static uint64_t count_contacts(const cz_report *report)
{
    const uint32_t *events = cz_report_events(report);
    uint64_t count = 0;
    for (size_t row = cz_report_count(report); row > 0; row--) {
        count += events[row - 1] != CZ_EVENT_END;
    }
    return count;
}

/* In an open loop the schedule never slips, so a step that waited behind a slow one has that wait in its
 * latency. */
static cz_status take_step(driver *self, uint64_t tick, cz_error *error)
{
    const cz_load_scenario *scenario = self->scenario;
    bool timed = tick >= scenario->warmup;
    double since = cz_seconds_now();
    uint64_t sent = 0;
    uint64_t received = 0;
    cz_service_traffic(self->service, &sent, &received);
    self->tally = (cz_load_tally){0};
    CZ_TRY(prepare(self, tick, error));
    end_part(self, CZ_LOAD_PART_PREPARE, &since);

    if (timed && scenario->rate > 0) {
        since = self->team->origin + (double)(tick - scenario->warmup) / scenario->rate;
    }
    double due = since;
    CZ_TRY(sleep_until(self, due) ? CZ_OK : stopped(error));
    end_part(self, CZ_LOAD_PART_LATE, &since);
    CZ_TRY(send_edits(self, error));
    end_part(self, CZ_LOAD_PART_EDITS, &since);
    CZ_TRY(send_searches(self, tick, error));
    end_part(self, CZ_LOAD_PART_SEARCHES, &since);
    CZ_TRY(step(self, tick, error));
    end_part(self, CZ_LOAD_PART_STEP, &since);
    double arrival = since;
    if (self->team->plan->verify) {
        CZ_TRY(record(self, tick, error));
        end_part(self, CZ_LOAD_PART_RECORD, &since);
    }

    cz_service_traffic(self->service, &self->tally.sent, &self->tally.received);
    self->tally.sent -= sent;
    self->tally.received -= received;
    if (self->client->index == 0) {
        self->tally.contacts = count_contacts(self->report);
        self->team->progress = tick + 1;
    }
    drop_answers(self);
    if (timed) {
        count_step(self, due, arrival);
    }
    return CZ_OK;
}

static cz_status drive(driver *self, uint64_t *tick, cz_error *error)
{
    CZ_TRY(join(self, error));
    CZ_TRY(cz_load_team_meet(self->team, true) ? CZ_OK : stopped(error));
    for (*tick = 0; *tick < self->scenario->warmup + self->scenario->steps; ++*tick) {
        if (*tick == self->scenario->warmup && !cz_load_team_meet(self->team, true)) {
            return stopped(error);
        }
        CZ_TRY(take_step(self, *tick, error));
        if (*tick == 0) {
            cz_array_free(&self->added);
        }
    }
    cz_load_team_meet(self->team, true);
    return CZ_OK;
}

void *cz_load_client_run(void *client)
{
    driver self = {.client = client};
    self.team = self.client->team;
    self.scenario = &self.team->plan->scenario;
    /* By default a sleep may end 50 µs late, which would count as latency. */
    prctl(PR_SET_TIMERSLACK, 1UL);
    cz_error error;
    uint64_t tick = 0;
    if (drive(&self, &tick, &error) != CZ_OK) {
        char who[64];
        snprintf(who, sizeof who, "client %" PRIu64 ", tick %" PRIu64, self.client->index + 1, tick);
        cz_load_team_stop(self.team, who, &error);
    }
    cz_load_team_await_dismissal(self.team);
    drop_answers(&self);
    cz_world_close(self.world);
    cz_service_close(self.service);
    cz_free(self.bodies);
    cz_array_free(&self.removed);
    cz_array_free(&self.added);
    cz_arena_free(&self.arena);
    return NULL;
}
