#include "tests/sim/cluster.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/sim/tickets.h"
#include "tests/support/test.h"

void *cz_sim_make(size_t size)
{
    void *block = calloc(1, size);
    if (!block) {
        abort();
    }
    return block;
}

void cz_sim_require(cz_status status, const cz_error *error)
{
    if (status != CZ_OK) {
        ck_abort_msg("%s", error->message);
    }
}

cz_message *cz_sim_copy(const ProtobufCMessage *root)
{
    uint8_t *bytes = cz_sim_make(protobuf_c_message_get_packed_size(root) + 1);
    size_t size = protobuf_c_message_pack(root, bytes);
    cz_message *copy = NULL;
    cz_error error;
    cz_sim_require(cz_message_unpack(root->descriptor, bytes, size, &copy, &error), &error);
    free(bytes);
    return copy;
}

cz_message *cz_sim_carry(const cz_sim *sim, cz_message *message)
{
    return sim->packs ? cz_sim_copy(message->root) : cz_message_retain(message);
}

void cz_sim_trace(const cz_sim *sim, const char *format, ...)
{
    if (sim->traces) {
        va_list arguments;
        va_start(arguments, format);
        fprintf(stderr, "%9.4f ", sim->now);
        vfprintf(stderr, format, arguments);
        fputc('\n', stderr);
        va_end(arguments);
    }
}

static void after_work(cz_sim *sim, cz_node worker)
{
    if (sim->hooks.worked) {
        sim->hooks.worked(sim->hooks.context, worker);
    }
}

static bool is_heard(const cz_sim *sim, cz_node from, cz_node to)
{
    return to == CZ_COORDINATOR ? sim->coordinator && from >= sim->first_worker
                                : sim->nodes[to].worker != NULL;
}

static void receive(cz_sim *sim, const cz_sim_event *event)
{
    cz_node from = (cz_node)event->number;
    cz_node to = event->node;
    if (sim->hooks.arriving && is_heard(sim, from, to)) {
        sim->hooks.arriving(sim->hooks.context, from, to, event->message);
    }
    if (!is_heard(sim, from, to)) {
        return;
    }
    if (sim->now < sim->nodes[to].stalled_until) {
        cz_sim_deliver(sim, sim->now, from, to, cz_message_retain(event->message));
    } else if (to == CZ_COORDINATOR) {
        cz_coordinator_receive(sim->coordinator, from, event->message);
    } else {
        cz_worker_receive(sim->nodes[to].worker, from, event->message);
        after_work(sim, to);
    }
}

void cz_sim_deliver(cz_sim *sim, double time, cz_node from, cz_node to, cz_message *note)
{
    cz_sim_schedule(
        sim, (cz_sim_event){.time = time, .node = to, .happen = receive, .number = from, .message = note});
}

static bool send_note(void *context, const cz_node *to, size_t receivers, cz_message *note)
{
    cz_sim_node *node = context;
    cz_sim *sim = node->sim;
    cz_sim_count_note(node, to, receivers, note);
    for (size_t i = 0; i < receivers; i++) {
        if (sim->transmit) {
            sim->transmit(sim, node->id, to[i], note);
        } else {
            cz_sim_deliver(sim, cz_sim_soon(sim), node->id, to[i], cz_sim_carry(sim, note));
        }
    }
    return true;
}

static void run_job(cz_sim *sim, const cz_sim_event *event)
{
    cz_job *job = event->subject;
    cz_worker *worker = sim->nodes[event->node].worker;
    if (!worker) {
        job->destroy(job);
        return;
    }
    while (!job->run(job)) {
    }
    cz_worker_finish(worker, job);
    after_work(sim, event->node);
}

static bool start_job(void *context, cz_job *job)
{
    cz_sim_node *node = context;
    cz_sim_schedule(
        node->sim,
        (cz_sim_event){.time = cz_sim_soon(node->sim), .node = node->id, .happen = run_job, .subject = job});
    return true;
}

static void reply(void *context, uint64_t ticket, cz_message *message)
{
    cz_sim_answer(((cz_sim_node *)context)->sim, ticket, message);
}

static bool keep(void *context, const cz_deposit *deposit)
{
    cz_sim *sim = ((cz_sim_node *)context)->sim;
    sim->keep(sim, deposit);
    if (sim->hooks.depositing) {
        sim->hooks.depositing(sim->hooks.context);
    }
    return true;
}

static void trace_log(void *context, cz_log_level level, const char *text)
{
    (void)level;
    const cz_sim_node *node = context;
    cz_sim_trace(node->sim, "node %u logs: %s", node->id, text);
}

static cz_outbox outbox_of(cz_sim *sim, cz_node id)
{
    sim->nodes[id] = (cz_sim_node){.sim = sim, .id = id};
    return (cz_outbox){.context = &sim->nodes[id],
                       .send = send_note,
                       .start = start_job,
                       .reply = reply,
                       .keep = sim->keep ? keep : NULL,
                       .log = trace_log};
}

void cz_sim_start_coordinator(cz_sim *sim, uint64_t seed)
{
    cz_outbox outbox = outbox_of(sim, CZ_COORDINATOR);
    sim->coordinator = cz_coordinator_create(&outbox, seed, NULL);
    sim->starts++;
    sim->first_worker = sim->worker_count + 1;
}

void cz_sim_kill_coordinator(cz_sim *sim)
{
    cz_sim_drop_tickets(sim);
    cz_coordinator_free(sim->coordinator);
    sim->coordinator = NULL;
    for (cz_node id = 1; id <= sim->worker_count; id++) {
        cz_sim_kill_worker(sim, id);
    }
}

cz_sim *cz_sim_create(uint64_t seed, uint32_t workers)
{
    cz_sim *sim = cz_sim_make(sizeof *sim);
    sim->random.state = seed;
    sim->packs = true;
    cz_sim_start_coordinator(sim, seed);
    while (sim->worker_count < workers) {
        cz_sim_add_worker(sim);
    }
    return sim;
}

void cz_sim_add_worker(cz_sim *sim)
{
    if (sim->worker_count == CZ_SIM_MOST_WORKERS) {
        ck_abort_msg("the simulation has run out of workers' ids");
    }
    cz_node id = ++sim->worker_count;
    cz_outbox outbox = outbox_of(sim, id);
    sim->nodes[id].worker = cz_worker_create(id, &outbox);
    cz_error error;
    cz_sim_require(cz_coordinator_worker_joined(sim->coordinator, id, "simulated", "any", sim->local, &error),
                   &error);
}

void cz_sim_kill_worker(cz_sim *sim, cz_node id)
{
    cz_worker_free(sim->nodes[id].worker);
    sim->nodes[id].worker = NULL;
}

void cz_sim_lose_worker(cz_sim *sim, cz_node id)
{
    cz_sim_kill_worker(sim, id);
    cz_coordinator_worker_lost(sim->coordinator, id, "it was unplugged");
}

void cz_sim_retire_worker(cz_sim *sim, cz_service *service, cz_node id)
{
    cz_error error;
    cz_sim_require(cz_service_drain(service, id, &error), &error);
    cz_sim_lose_worker(sim, id);
}

void cz_sim_free(cz_sim *sim)
{
    cz_sim_settle(sim);
    cz_sim_kill_coordinator(sim);
    free(sim);
}
