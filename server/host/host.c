#include "server/host/host.h"

#include <math.h>
#include <stdio.h>

#include "proto/limits.h"
#include "server/base/seconds.h"
#include "server/coordinator/coordinator.h"
#include "server/host/mailbox.h"
#include "server/host/spool.h"
#include "server/worker/worker.h"

enum {
    /* After this many letters the loop sees to its timers and sockets. */
    LETTERS_A_TURN = 64,
    /* Enough for the narrow phase's polytopes, whatever the process's own limit is. */
    WORKER_STACK_BYTES = 8 << 20,
    /* After this long a job goes to the back of the queue, so a long one holds up neither others nor the end.
     */
    JOB_TURN_NANOSECONDS = 2 * 1000 * 1000,
    /* A job with a long piece gets a thread to itself, while its worker has fewer than this many. */
    MOST_BUILDERS = 4
};

typedef struct worker_thread {
    cz_host *host;
    cz_node id;
    cz_worker *worker;
    cz_mailbox mailbox, jobs, long_jobs;
    uv_thread_t threads[2]; /* the worker's own, and one for its jobs */
    size_t thread_count;
    uv_thread_t builders[MOST_BUILDERS]; /* for the long jobs; the worker's thread starts them when needed */
    size_t builder_count;
} worker_thread;

struct cz_host {
    cz_host_def def;
    cz_coordinator *coordinator;
    cz_mailbox mailbox; /* the loop's */
    cz_residents residents;
    uv_async_t doorbell;
    uv_timer_t alarm;
    cz_watchdog *watchdog;
    cz_progress turns; /* of the loop */
    /* Only ever appended to, so any thread may read up to the count. */
    worker_thread *workers[CZ_MAX_WORKERS];
    atomic_size_t worker_count;
    unsigned holds; /* open handles */
    bool closed;
    bool spool_failed; /* at some time, which is logged once */
};

static worker_thread *find_worker(cz_host *host, cz_node id)
{
    for (size_t i = 0, count = host->worker_count; i < count; i++) {
        if (host->workers[i]->id == id) {
            return host->workers[i];
        }
    }
    return NULL;
}

static bool post_to_loop(cz_host *host, cz_letter letter)
{
    cz_letter *copy = cz_letter_create(letter);
    if (copy) {
        cz_mailbox_post(&host->mailbox, copy);
        uv_async_send(&host->doorbell);
    }
    return copy;
}

static bool is_here(cz_host *host, cz_node node)
{
    return node == CZ_COORDINATOR ? host->def.coordinator : find_worker(host, node) != NULL;
}

bool cz_host_deliver(cz_host *host, cz_node from, cz_node to, cz_message *note)
{
    cz_letter letter = {.kind = CZ_LETTER_NOTE, .from = from, .message = note};
    if (!is_here(host, to)) {
        return true;
    }
    if (to == CZ_COORDINATOR) {
        return post_to_loop(host, letter);
    }
    cz_letter *copy = cz_letter_create(letter);
    if (copy) {
        cz_mailbox_post(&find_worker(host, to)->mailbox, copy);
    }
    return copy;
}

bool cz_host_request(cz_host *host, uint64_t connection, uint64_t ticket, cz_message *request)
{
    return cz_host_request_as(host, &cz_full_grant, connection, ticket, request);
}

bool cz_host_request_as(cz_host *host, const cz_grant *grant, uint64_t connection, uint64_t ticket,
                        cz_message *request)
{
    return post_to_loop(host, (cz_letter){.kind = CZ_LETTER_REQUEST,
                                          .connection = connection,
                                          .ticket = ticket,
                                          .grant = grant,
                                          .message = request});
}

bool cz_host_disconnected(cz_host *host, uint64_t connection)
{
    return post_to_loop(host, (cz_letter){.kind = CZ_LETTER_DISCONNECTED, .connection = connection});
}

cz_status cz_host_request_for(cz_host *host, cz_resident *resident, cz_message *request, cz_error *error)
{
    uint64_t ticket = 0;
    CZ_TRY(cz_residents_note(&host->residents, resident, request->request->id, &ticket, error));
    if (!cz_host_request_as(host, resident->grant, resident->connection, ticket, request)) {
        cz_residents_answer(&host->residents, ticket, NULL);
    }
    return CZ_OK;
}

void cz_host_depart(cz_host *host, const cz_resident *resident)
{
    cz_residents_forget(&host->residents, resident);
    if (resident->connection) {
        cz_host_disconnected(host, resident->connection);
    }
}

void cz_host_evict_residents(cz_host *host)
{
    cz_residents_evict(&host->residents);
}

static bool send_note(cz_host *host, cz_node from, const cz_node *to, size_t count, cz_message *note)
{
    cz_node abroad[CZ_MAX_WORKERS];
    size_t abroad_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_here(host, to[i])) {
            abroad[abroad_count++] = to[i];
        } else if (!cz_host_deliver(host, from, to[i], note)) {
            return false;
        }
    }
    if (abroad_count && host->def.forward) {
        host->def.forward(host->def.context, from, abroad, abroad_count, note);
    }
    return true;
}

/* ---- A worker's outbox, on its own thread. */

static bool worker_send(void *context, const cz_node *to, size_t count, cz_message *note)
{
    worker_thread *self = context;
    return send_note(self->host, self->id, to, count, note);
}

static void run_jobs_from(worker_thread *self, cz_mailbox *jobs)
{
    for (cz_letter *letter; (letter = cz_mailbox_take(jobs, true));) {
        uint64_t start = uv_hrtime();
        bool done = false;
        while (!done && uv_hrtime() - start < JOB_TURN_NANOSECONDS) {
            done = letter->job->run(letter->job);
        }
        if (!done) {
            cz_mailbox_post(jobs, letter);
        }
        jobs->progress.done++;
        if (done) {
            cz_mailbox_post(&self->mailbox, letter);
        }
    }
}

static void run_jobs(void *context)
{
    run_jobs_from(context, &((worker_thread *)context)->jobs);
}

static void run_long_jobs(void *context)
{
    run_jobs_from(context, &((worker_thread *)context)->long_jobs);
}

static int start_thread(worker_thread *self, uv_thread_t *thread, uv_thread_cb run, const char *role)
{
    uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, WORKER_STACK_BYTES};
    int failure = uv_thread_create_ex(thread, &options, run, self);
    if (!failure) {
        char name[24]; /* for tools such as top and gdb */
        snprintf(name, sizeof name, "%s %u", role, self->id);
        pthread_setname_np(*thread, name);
    }
    return failure;
}

static bool worker_start(void *context, cz_job *job)
{
    worker_thread *self = context;
    const cz_progress *progress = &self->long_jobs.progress;
    if (job->has_long_piece && self->builder_count < MOST_BUILDERS &&
        progress->given - progress->done >= self->builder_count) {
        self->builder_count +=
            !start_thread(self, &self->builders[self->builder_count], run_long_jobs, "builds");
    }
    cz_letter *letter = cz_letter_create((cz_letter){.kind = CZ_LETTER_JOB, .job = job});
    if (letter) {
        cz_mailbox_post(job->has_long_piece && self->builder_count ? &self->long_jobs : &self->jobs, letter);
    }
    return letter;
}

static void worker_log(void *context, cz_log_level level, const char *text)
{
    worker_thread *self = context;
    char *copy = cz_copy_text(text);
    if (copy && !post_to_loop(self->host, (cz_letter){.kind = CZ_LETTER_LOG, .level = level, .text = copy})) {
        cz_free(copy);
    }
}

static void run_worker(void *context)
{
    worker_thread *self = context;
    for (cz_letter *letter; (letter = cz_mailbox_take(&self->mailbox, true)); cz_letter_free(letter)) {
        if (letter->kind == CZ_LETTER_JOB) {
            cz_worker_finish(self->worker, letter->job);
            letter->job = NULL;
        } else {
            cz_worker_receive(self->worker, letter->from, letter->message);
        }
        self->mailbox.progress.done++;
    }
}

/* ---- The coordinator's outbox, and all else on the loop's thread. */

static bool coordinator_send(void *context, const cz_node *to, size_t count, cz_message *note)
{
    return send_note(context, CZ_COORDINATOR, to, count, note);
}

static void coordinator_reply(void *context, uint64_t ticket, cz_message *reply)
{
    cz_host *host = context;
    if (!cz_residents_answer(&host->residents, ticket, reply)) {
        host->def.reply(host->def.context, ticket, reply);
    }
}

static bool coordinator_keep(void *context, const cz_deposit *deposit)
{
    cz_host *host = context;
    return host->def.keep(host->def.context, deposit);
}

static void loop_log(void *context, cz_log_level level, const char *text)
{
    cz_host *host = context;
    if (host->def.log) {
        host->def.log(host->def.context, level, text);
    }
}

static void let_go(cz_host *host)
{
    if (--host->holds == 0) {
        cz_coordinator_free(host->coordinator);
        cz_residents_free(&host->residents);
        cz_mailbox_free(&host->mailbox);
        cz_free(host);
    }
}

/* Gives the coordinator the time, and sets the alarm for when it next wants it. */
static void wake(uv_timer_t *alarm)
{
    cz_host *host = alarm->data;
    double next = host->coordinator && !host->closed
                      ? cz_coordinator_wake(host->coordinator, cz_seconds_now())
                      : INFINITY;
    if (isfinite(next) && !host->closed) {
        uv_update_time(host->def.loop);
        uv_timer_start(alarm, wake, (uint64_t)ceil(fmax(next - cz_seconds_now(), 0) * 1000), 0);
    }
}

static void open_letter(cz_host *host, const cz_letter *letter)
{
    if (letter->kind == CZ_LETTER_LOG) {
        loop_log(host, letter->level, letter->text);
    } else if (letter->kind == CZ_LETTER_NOTE) {
        cz_coordinator_receive(host->coordinator, letter->from, letter->message);
    } else if (letter->kind == CZ_LETTER_REQUEST && host->coordinator) {
        cz_coordinator_request_as(host->coordinator, letter->grant, letter->connection, letter->ticket,
                                  letter->message);
    } else if (letter->kind == CZ_LETTER_DISCONNECTED && host->coordinator) {
        cz_coordinator_disconnected(host->coordinator, letter->connection);
    }
}

/* From its first turn on, the loop always owes another. */
static void count_turn(cz_host *host)
{
    host->turns.given = ++host->turns.done + 1;
}

static void answer_door(uv_async_t *doorbell)
{
    cz_host *host = doorbell->data;
    int turn = 0;
    count_turn(host);
    for (cz_letter *letter; turn < LETTERS_A_TURN && (letter = cz_mailbox_take(&host->mailbox, false));
         turn++) {
        if (host->coordinator) {
            cz_coordinator_wake(host->coordinator, cz_seconds_now());
        }
        open_letter(host, letter);
        cz_letter_free(letter);
        count_turn(host);
    }
    wake(&host->alarm);
    if (turn == LETTERS_A_TURN && !host->closed) {
        uv_async_send(doorbell);
    }
}

static cz_message *coordinator_spool(void *context, const cz_message *message)
{
    cz_host *host = context;
    cz_message *copy = NULL;
    cz_error error;
    if (cz_spool(message, &copy, &error) != CZ_OK && !host->spool_failed) {
        host->spool_failed = true;
        char text[2 * sizeof error.message];
        snprintf(text, sizeof text, "%s. Checkpoints stay in memory meanwhile; TMPDIR names another folder",
                 error.message);
        loop_log(host, CZ_LOG_WARNING, text);
    }
    return copy;
}

cz_status cz_host_create(const cz_host_def *def, cz_host **host, cz_error *error)
{
    cz_host *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    made->mailbox = (cz_mailbox)CZ_MAILBOX_INIT;
    made->residents = CZ_RESIDENTS;
    made->def = *def;
    made->holds = 1;
    uint64_t seed = 0;
    int failure = uv_random(NULL, NULL, &seed, sizeof seed, 0, NULL);
    if (!failure && def->coordinator) {
        cz_outbox outbox = {.context = made,
                            .send = coordinator_send,
                            .reply = coordinator_reply,
                            .keep = def->keep ? coordinator_keep : NULL,
                            .spool = coordinator_spool,
                            .log = loop_log};
        made->coordinator = cz_coordinator_create(&outbox, seed, def->limits);
        failure = made->coordinator ? 0 : UV_ENOMEM;
    }
    failure = failure ? failure : uv_async_init(def->loop, &made->doorbell, answer_door);
    if (failure) {
        let_go(made);
        return cz_fail(error, failure == UV_ENOMEM ? CZ_ERROR_MEMORY : CZ_ERROR_IO,
                       "cannot start the service: %s", uv_strerror(failure));
    }
    uv_timer_init(def->loop, &made->alarm);
    made->doorbell.data = made->alarm.data = made;
    made->holds++;
    cz_status status = cz_watchdog_start(&def->watchdog, &made->doorbell, &made->watchdog, error);
    if (status == CZ_OK && !cz_watchdog_watch(made->watchdog, &made->turns, "loop")) {
        status = cz_fail_memory(error);
    }
    if (status != CZ_OK) {
        cz_host_close(made);
        return status;
    }
    *host = made;
    return CZ_OK;
}

static void stop_worker(worker_thread *thread)
{
    cz_mailbox_close(&thread->mailbox);
    cz_mailbox_close(&thread->jobs);
    cz_mailbox_close(&thread->long_jobs);
    while (thread->thread_count) {
        uv_thread_join(&thread->threads[--thread->thread_count]);
    }
    while (thread->builder_count) {
        uv_thread_join(&thread->builders[--thread->builder_count]);
    }
}

static void free_worker(worker_thread *thread)
{
    cz_worker_free(thread->worker);
    cz_mailbox_free(&thread->mailbox);
    cz_mailbox_free(&thread->jobs);
    cz_mailbox_free(&thread->long_jobs);
    cz_free(thread);
}

static bool watch(worker_thread *thread, const cz_mailbox *mailbox, const char *role)
{
    char name[24];
    snprintf(name, sizeof name, "%s %u", role, thread->id);
    return cz_watchdog_watch(thread->host->watchdog, &mailbox->progress, name);
}

cz_status cz_host_start_worker(cz_host *host, cz_node id, cz_error *error)
{
    if (host->worker_count == CZ_MAX_WORKERS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a process may have %d workers", CZ_MAX_WORKERS);
    }
    worker_thread *thread = cz_allocate(1, sizeof *thread);
    CZ_NEED(thread);
    cz_outbox outbox = {.context = thread,
                        .send = worker_send,
                        .start = worker_start,
                        .log = worker_log,
                        .stopwatch = cz_seconds_now};
    *thread = (worker_thread){.host = host,
                              .id = id,
                              .worker = cz_worker_create(id, &outbox),
                              .mailbox = CZ_MAILBOX_INIT,
                              .jobs = CZ_MAILBOX_INIT,
                              .long_jobs = CZ_MAILBOX_INIT};
    int failure = thread->worker ? 0 : UV_ENOMEM;
    for (size_t i = 0; !failure && i < CZ_COUNT_OF(thread->threads); i++) {
        failure = start_thread(thread, &thread->threads[i], i ? run_jobs : run_worker, i ? "jobs" : "worker");
        thread->thread_count += !failure;
    }
    if (failure) {
        stop_worker(thread);
        free_worker(thread);
        return cz_fail(error, failure == UV_ENOMEM ? CZ_ERROR_MEMORY : CZ_ERROR_IO,
                       "cannot start a worker: %s", uv_strerror(failure));
    }
    host->workers[host->worker_count] = thread;
    host->worker_count++;
    CZ_NEED(watch(thread, &thread->mailbox, "worker") && watch(thread, &thread->jobs, "jobs") &&
            watch(thread, &thread->long_jobs, "builds"));
    return CZ_OK;
}

cz_status cz_host_worker_joined(cz_host *host, cz_node id, const char *address, const char *simd,
                                cz_error *error)
{
    wake(&host->alarm);
    cz_status status =
        cz_coordinator_worker_joined(host->coordinator, id, address, simd, is_here(host, id), error);
    wake(&host->alarm);
    return status;
}

void cz_host_workers_lost(cz_host *host, const cz_loss *loss)
{
    wake(&host->alarm);
    cz_coordinator_workers_lost(host->coordinator, loss);
    wake(&host->alarm);
}

cz_coordinator *cz_host_coordinator(cz_host *host)
{
    return host->coordinator;
}

void cz_host_wake(cz_host *host)
{
    wake(&host->alarm);
}

static void handle_closed(uv_handle_t *handle)
{
    let_go(handle->data);
}

void cz_host_close(cz_host *host)
{
    host->closed = true;
    cz_mailbox_close(&host->mailbox);
    for (size_t i = 0; i < host->worker_count; i++) {
        stop_worker(host->workers[i]);
    }
    cz_watchdog_stop(host->watchdog);
    while (host->worker_count) {
        free_worker(host->workers[--host->worker_count]);
    }
    uv_close((uv_handle_t *)&host->doorbell, handle_closed);
    uv_close((uv_handle_t *)&host->alarm, handle_closed);
}
