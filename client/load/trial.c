#include "client/load/trial.h"

#include <collizone/collizone.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/load/client.h"
#include "server/base/seconds.h"

enum {
    SPARE_DESCRIPTORS = 64, /* for the standard streams, the event loops, and a local service's links */
    STACK_BYTES = 512 * 1024
};

typedef struct trial {
    cz_load_team team;
    char world_name[64];
    cz_service *service;
    cz_world *world;
    cz_load_client *clients;
    uint64_t started;
    cz_overview *before, *after;
} trial;

static uint64_t raise_descriptor_limit(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    return setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0 ? limit.rlim_max
                                                                                           : limit.rlim_cur;
}

cz_status cz_load_make_room(uint64_t clients, uint64_t *most, cz_error *error)
{
    uint64_t limit = raise_descriptor_limit();
    if (limit < clients + SPARE_DESCRIPTORS) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "%" PRIu64 " client%s %" PRIu64 " file descriptors, and the limit is %" PRIu64
                       "; raise it with \"ulimit -n\"",
                       clients, clients == 1 ? " needs" : "s need", clients + SPARE_DESCRIPTORS, limit);
    }
    *most = limit - SPARE_DESCRIPTORS;
    return CZ_OK;
}

static cz_status check_workers(trial *self, cz_error *error)
{
    cz_overview *overview = NULL;
    CZ_TRY(cz_service_overview(self->service, &overview, error));
    size_t count = 0;
    for (size_t i = 0; i < cz_overview_worker_count(overview); i++) {
        count += !cz_overview_worker(overview, i)->draining;
    }
    cz_overview_free(overview);
    return count > 0
               ? CZ_OK
               : cz_fail(error, CZ_ERROR_UNAVAILABLE,
                         "the service at %s has no workers, or only drained ones", self->team.plan->url);
}

static cz_status make_world(trial *self, cz_error *error)
{
    const cz_load_plan *plan = self->team.plan;
    cz_service_def service;
    cz_service_def_init(&service, sizeof service);
    service.url = plan->url;
    service.timeout = plan->timeout;
    CZ_TRY(cz_service_open(&service, &self->service, error));
    CZ_TRY(check_workers(self, error));

    snprintf(self->world_name, sizeof self->world_name, "load-%ld-%" PRIx32, (long)getpid(),
             (uint32_t)(uint64_t)(1e9 * cz_seconds_now()));
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.name = self->team.world = self->world_name;
    def.dt = plan->scenario.dt;
    def.margin = plan->scenario.margin;
    def.zone_size = plan->scenario.zone_size;
    def.spread = plan->scenario.spread;
    def.drivers = (uint32_t)plan->scenario.clients;
    def.driver = false;
    CZ_TRY(cz_world_create(self->service, &def, &self->world, error));
    return cz_shapes_add(self->world, plan->scenario.shapes, plan->scenario.shape_count, sizeof(cz_shape_def),
                         self->team.shapes, error);
}

static cz_status set_up(trial *self, cz_error *error)
{
    cz_load_team *team = &self->team;
    const cz_load_scenario *scenario = &team->plan->scenario;
    CZ_TRY(cz_load_scenario_check(scenario, error));
    CZ_TRY(cz_load_crowd_make(scenario, &team->crowd, error));
    team->shapes = cz_allocate(scenario->shape_count, sizeof *team->shapes);
    team->digests = cz_allocate(scenario->warmup + scenario->steps, sizeof *team->digests);
    team->result->latencies = cz_allocate(scenario->clients * scenario->steps, sizeof(float));
    team->result->moments = cz_allocate(scenario->steps, sizeof(cz_load_moment));
    self->clients = cz_allocate(scenario->clients, sizeof *self->clients);
    CZ_NEED(team->shapes && team->digests && team->result->latencies && team->result->moments &&
            self->clients);
    CZ_TRY(team->plan->verify ? cz_load_spool_open(&team->spool, error) : CZ_OK);
    return make_world(self, error);
}

static bool watch(trial *self, uint64_t done)
{
    const cz_load_plan *plan = self->team.plan;
    uint64_t total = (plan->scenario.warmup + plan->scenario.steps) * (plan->verify ? 2 : 1);
    self->team.result->interrupted |= plan->watch && !plan->watch(plan->context, done, total);
    return !self->team.result->interrupted;
}

static cz_status start_clients(trial *self, cz_error *error)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int refusal = 0;
    while (self->started < self->team.plan->scenario.clients && !refusal) {
        cz_load_client *client = self->clients + self->started;
        *client = (cz_load_client){.team = &self->team, .index = self->started};
        refusal = pthread_create(&client->thread, &attributes, cz_load_client_run, client);
        self->started += !refusal;
    }
    pthread_attr_destroy(&attributes);
    return refusal ? cz_fail(error, CZ_ERROR_IO, "cannot start a thread for client %" PRIu64 ": %s",
                             self->started + 1, strerror(refusal))
                   : CZ_OK;
}

static bool gather(trial *self)
{
    bool gathered = false;
    while (!gathered) {
        gathered = cz_load_team_gather(&self->team);
        if (!watch(self, self->team.progress)) {
            cz_load_team_stop(&self->team, NULL, NULL);
        }
    }
    return !self->team.stopped;
}

static cz_status lead(trial *self, cz_error *error)
{
    CZ_TRY(start_clients(self, error));
    if (!gather(self)) {
        return CZ_OK;
    }
    cz_load_team_release(&self->team);
    if (!gather(self)) {
        return CZ_OK;
    }
    CZ_TRY(cz_service_overview(self->service, &self->before, error));
    self->team.origin = cz_seconds_now();
    cz_load_team_release(&self->team);
    return gather(self) ? cz_service_overview(self->service, &self->after, error) : CZ_OK;
}

/* The world goes first, which ends whatever a client is waiting for. */
static void disband(trial *self)
{
    cz_load_team_stop(&self->team, NULL, NULL);
    cz_world_close(self->world);
    cz_load_team_dismiss(&self->team);
    cz_service_close(self->service);
    for (uint64_t i = 0; i < self->started; i++) {
        pthread_join(self->clients[i].thread, NULL);
    }
}

static cz_status sum_up(trial *self, cz_error *error)
{
    cz_load_result *result = self->team.result;
    const cz_load_scenario *scenario = &result->plan.scenario;
    double end = INFINITY;
    result->ticks = scenario->steps;
    for (uint64_t i = 0; i < scenario->clients; i++) {
        cz_load_tally_add(&result->tally, &self->clients[i].tally);
        result->ticks = CZ_MIN(result->ticks, self->clients[i].tally.steps);
    }
    for (uint64_t i = 0, found = 0; i < scenario->clients; i++) {
        if (self->clients[i].tally.steps == result->ticks) {
            end = found++ ? fmax(end, self->clients[i].last_arrival) : self->clients[i].last_arrival;
        }
    }
    /* The last tick of an open loop has its whole period too. */
    result->seconds =
        fmax(end - self->team.origin, scenario->rate > 0 ? (double)result->ticks / scenario->rate : 0);
    result->seconds = result->ticks ? result->seconds : 0;
    result->gave_up = result->ticks < scenario->steps && result->errors.count == 0 && !result->interrupted;
    cz_load_result_sort(result);
    return self->after
               ? cz_load_result_take_workers(result, self->before, self->after, self->world_name, error)
               : CZ_OK;
}

static cz_status verify(trial *self, cz_error *error)
{
    cz_load_result *result = self->team.result;
    double started = cz_seconds_now();
    cz_load_verifier *verifier = NULL;
    cz_status status = cz_load_verifier_create(&self->team.crowd, &result->verdict, &verifier, error);
    status = status == CZ_OK ? cz_load_spool_rewind(&self->team.spool, error) : status;
    while (status == CZ_OK && watch(self, self->team.progress + result->verdict.ticks)) {
        cz_load_answer answer;
        status = cz_load_spool_read(&self->team.spool, &answer, error);
        status = status == CZ_OK ? cz_load_verify(verifier, &answer, error) : status;
    }
    cz_load_verifier_free(verifier);
    result->verifying_seconds = cz_seconds_now() - started;
    return status == CZ_ERROR_NOT_FOUND ? CZ_OK : status;
}

cz_status cz_load_trial_run(const cz_load_plan *plan, cz_load_result *result, cz_error *error)
{
    *result = (cz_load_result){.plan = *plan};
    trial self = {.team = {.plan = &result->plan,
                           .result = result,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .for_clients = PTHREAD_COND_INITIALIZER,
                           .for_leader = PTHREAD_COND_INITIALIZER}};
    cz_error later;
    cz_status status = set_up(&self, error);
    if (status == CZ_OK && lead(&self, &later) != CZ_OK) {
        cz_load_team_stop(&self.team, "the harness", &later);
    }
    disband(&self);
    status = status == CZ_OK ? sum_up(&self, error) : status;
    /* A spool that could not be written is an error already, and has gaps. */
    if (status == CZ_OK && plan->verify && !ferror(self.team.spool.file) && verify(&self, &later) != CZ_OK) {
        cz_load_faults_add(&result->errors, "verifying: %s", later.message);
    }
    cz_overview_free(self.before);
    cz_overview_free(self.after);
    cz_load_spool_close(&self.team.spool);
    cz_load_crowd_free(&self.team.crowd);
    cz_free(self.team.shapes);
    cz_free((void *)self.team.digests);
    cz_free(self.clients);
    return status;
}
