#include "tests/sim/cluster.h"

#include <stdlib.h>
#include <xxhash.h>

#include "client/lib/calls.h"
#include "server/worker/share.h"
#include "tests/support/test.h"

/* The simulation takes its own memory from the C library, so that tests can make the product's run out. */

typedef struct sim_channel {
    cz_channel channel;
    cz_channel_listener listener;
    cz_sim *sim;
    uint64_t connection;
    uint64_t last_answered;
} sim_channel;

typedef struct cz_sim_event {
    struct cz_sim_event *next;
    double time;
    cz_node from, to;
    cz_message *message;
    cz_job *job;
} event;

typedef struct cz_sim_ticket {
    struct cz_sim_ticket *next;
    uint64_t number, request_id;
    sim_channel *client; /* NULL where the reply is not passed on */
    bool answered;
    cz_message *reply;
} ticket;

static void *make(size_t size)
{
    void *block = calloc(1, size);
    if (!block) {
        abort();
    }
    return block;
}

/* Unlike an assertion, it is silent while all is well, and so works outside a test too. */
static void require(cz_status status, const cz_error *error)
{
    if (status != CZ_OK) {
        ck_abort_msg("%s", error->message);
    }
}

static cz_message *pack_and_unpack(const ProtobufCMessage *root)
{
    uint8_t *bytes = make(protobuf_c_message_get_packed_size(root) + 1);
    size_t size = protobuf_c_message_pack(root, bytes);
    cz_message *copy = NULL;
    cz_error error;
    require(cz_message_unpack(root->descriptor, bytes, size, &copy, &error), &error);
    free(bytes);
    return copy;
}

static cz_message *carry(const cz_sim *sim, cz_message *message)
{
    return sim->packs ? pack_and_unpack(message->root) : cz_message_retain(message);
}

static void enqueue(cz_sim *sim, event *added)
{
    event **link = &sim->events;
    while (*link && (*link)->time <= added->time) {
        link = &(*link)->next;
    }
    added->next = *link;
    *link = added;
}

/* Most delays are short, and a few are long enough for whole phases to overtake them. */
static void post(cz_sim *sim, event value)
{
    double longest = sim->latency > 0                         ? 2 * sim->latency
                     : cz_random_below(&sim->random, 10) == 0 ? 0.05
                                                              : 0.001;
    event *added = make(sizeof *added);
    *added = value;
    added->time = sim->now + cz_random_between(&sim->random, 0, longest);
    enqueue(sim, added);
}

static bool has_data(const cz_pb_exchange *exchange)
{
    return exchange->bounds || exchange->poses || exchange->migrants || exchange->springs ||
           exchange->stances || exchange->n_withdrawn || exchange->n_pairs || exchange->n_wanted;
}

static void count(cz_sim_counts *counts, const cz_pb_note *note)
{
    counts->epochs += note->body_case == CZ_NOTE(OPEN);
    counts->shapes_notes += note->body_case == CZ_NOTE(SHAPES);
    counts->queries += note->body_case == CZ_NOTE(QUERY);
    counts->instalments += note->body_case == CZ_NOTE(INSTALMENT);
    counts->contacts_found += note->body_case == CZ_NOTE(INSTALMENT) ? note->instalment->contacts->n_a : 0;
    counts->recuts += note->body_case == CZ_NOTE(COMMAND) && note->command->n_cuts;
    if (note->body_case == CZ_NOTE(FINDINGS)) {
        counts->crowding += note->findings->crowding;
        counts->migrations += note->findings->n_migrated / 2;
        counts->contacts_found += note->findings->contacts->n_a;
    }
    if (note->body_case == CZ_NOTE(EXCHANGE)) {
        counts->bounds_rows += note->exchange->bounds ? note->exchange->bounds->n_ids : 0;
        counts->pose_rows += note->exchange->poses ? note->exchange->poses->n_ids : 0;
        counts->springs += note->exchange->springs ? note->exchange->springs->n_leads : 0;
        counts->woken += note->exchange->n_woken;
    }
}

static void count_traffic(cz_sim_node *node, cz_node to, const cz_message *note)
{
    cz_sim_flow *flow = to == CZ_COORDINATOR ? &node->traffic.to_coordinator : &node->traffic.to_workers;
    flow->messages++;
    flow->bytes += node->sim->packs ? protobuf_c_message_get_packed_size(note->root) : 0;
    if (note->note->body_case == CZ_NOTE(EXCHANGE)) {
        const cz_pb_exchange *exchange = note->note->exchange;
        node->traffic.has_data_for[to] |= has_data(exchange);
        node->traffic.empty_exchanges += !has_data(exchange) && !exchange->tally;
    }
}

static void claim_usage(cz_sim_node *node, cz_pb_usage *usage)
{
    node->traffic.work += usage->work;
    usage->phase_seconds[0] = node->pace * (double)usage->work;
    usage->work = node->sim->erratic ? (uint64_t)1000 << cz_random_below(&node->sim->random, 6) : usage->work;
}

static bool send_note(void *context, const cz_node *to, size_t receivers, cz_message *note)
{
    cz_sim_node *node = context;
    count(&node->sim->counts, note->note);
    if (note->note->body_case == CZ_NOTE(FINDINGS)) {
        claim_usage(node, note->note->findings->usage);
    }
    for (size_t i = 0; i < receivers; i++) {
        count_traffic(node, to[i], note);
        post(node->sim, (event){.from = node->id, .to = to[i], .message = carry(node->sim, note)});
    }
    return true;
}

static bool start_job(void *context, cz_job *job)
{
    cz_sim_node *node = context;
    post(node->sim, (event){.to = node->id, .job = job});
    return true;
}

static void reply(void *context, uint64_t number, cz_message *message)
{
    cz_sim *sim = ((cz_sim_node *)context)->sim;
    ticket *open = sim->tickets;
    while (open && open->number != number) {
        open = open->next;
    }
    if (!open || open->answered) {
        ck_abort_msg("ticket %d was answered twice", (int)number);
        return;
    }
    open->answered = true;
    open->reply = message ? carry(sim, message) : NULL;
    if (open->client) {
        const cz_channel_listener *listener = &open->client->listener;
        open->client->last_answered = CZ_MAX(open->client->last_answered, open->request_id);
        if (message) {
            listener->replied(listener->context, open->request_id, open->reply);
        } else {
            listener->failed(listener->context, open->request_id,
                             &(cz_error){CZ_ERROR_MEMORY, -1, "out of memory"});
        }
    }
}

static void ignore_log(void *context, cz_log_level level, const char *text)
{
    (void)context;
    (void)level;
    (void)text;
}

static cz_outbox outbox_of(cz_sim *sim, cz_node id)
{
    sim->nodes[id] = (cz_sim_node){.sim = sim, .id = id};
    return (cz_outbox){&sim->nodes[id], send_note, start_job, reply, ignore_log, NULL};
}

cz_sim *cz_sim_create(uint64_t seed, uint32_t workers)
{
    cz_sim *sim = make(sizeof *sim);
    sim->random.state = seed;
    sim->packs = true;
    cz_outbox outbox = outbox_of(sim, CZ_COORDINATOR);
    sim->coordinator = cz_coordinator_create(&outbox, seed, 0);
    while (sim->worker_count < workers) {
        cz_sim_add_worker(sim);
    }
    return sim;
}

void cz_sim_add_worker(cz_sim *sim)
{
    cz_node id = ++sim->worker_count;
    cz_outbox outbox = outbox_of(sim, id);
    sim->nodes[id].worker = cz_worker_create(id, &outbox);
    cz_error error;
    require(cz_coordinator_worker_joined(sim->coordinator, id, "simulated", "any", sim->local, &error),
            &error);
}

void cz_sim_lose_worker(cz_sim *sim, cz_node id)
{
    cz_worker_free(sim->nodes[id].worker);
    sim->nodes[id].worker = NULL;
    cz_coordinator_worker_lost(sim->coordinator, id, "it was unplugged");
}

void cz_sim_retire_worker(cz_sim *sim, cz_service *service, cz_node id)
{
    cz_error error;
    require(cz_service_drain(service, id, &error), &error);
    cz_sim_lose_worker(sim, id);
}

bool cz_sim_run_one(cz_sim *sim)
{
    event *due = sim->events;
    if (!due) {
        return false;
    }
    sim->events = due->next;
    sim->now = due->time;
    if (due->to == sim->stalled && sim->now < sim->stalled_until) {
        due->time = sim->stalled_until;
        enqueue(sim, due);
        return true;
    }
    if (sim->latency > 0) {
        cz_coordinator_wake(sim->coordinator, sim->now);
    }
    cz_worker *worker = sim->nodes[due->to].worker;
    if (due->job && worker) {
        while (!due->job->run(due->job)) {
        }
        cz_worker_finish(worker, due->job);
    } else if (due->job) {
        due->job->destroy(due->job);
    } else if (worker) {
        cz_worker_receive(worker, due->from, due->message);
    } else if (due->to == CZ_COORDINATOR) {
        cz_coordinator_receive(sim->coordinator, due->from, due->message);
    }
    cz_message_release(due->message);
    free(due);
    return true;
}

void cz_sim_pass(cz_sim *sim, double seconds)
{
    double end = sim->now + seconds;
    while (sim->now < end) {
        double next = fmin(cz_coordinator_wake(sim->coordinator, sim->now), end);
        if (sim->events && sim->events->time <= next) {
            cz_sim_run_one(sim);
        } else {
            sim->now = next;
        }
    }
}

void cz_sim_settle(cz_sim *sim)
{
    while (cz_sim_run_one(sim)) {
    }
}

static void drop_tickets(cz_sim *sim, bool all)
{
    for (ticket **link = &sim->tickets; *link;) {
        ticket *old = *link;
        if (old->answered || all) {
            *link = old->next;
            cz_message_release(old->reply);
            free(old);
        } else {
            link = &old->next;
        }
    }
}

/* Takes the request. */
static ticket *submit(cz_sim *sim, uint64_t connection, sim_channel *client, cz_message *request)
{
    drop_tickets(sim, false);
    ticket *open = make(sizeof *open);
    *open = (ticket){sim->tickets, ++sim->last_ticket, request->request->id, client, false, NULL};
    sim->tickets = open;
    cz_coordinator_request(sim->coordinator, connection, open->number, request);
    cz_message_release(request);
    return open;
}

static void run_a_few(cz_sim *sim)
{
    for (uint32_t left = cz_random_below(&sim->random, 1U << cz_random_below(&sim->random, 7));
         left && sim->latency == 0; left--) {
        cz_sim_run_one(sim);
    }
}

static cz_status send_request(cz_channel *channel, cz_message *request, cz_error *error)
{
    (void)error;
    sim_channel *client = (sim_channel *)channel;
    cz_sim *sim = client->sim;
    cz_pb_request_case kind = request->request->body_case;
    run_a_few(sim);
    if (sim->repeats && kind != CZ_REQUEST(HELLO) && kind != CZ_REQUEST(GOODBYE) &&
        cz_random_below(&sim->random, 4) == 0) {
        submit(sim, client->connection, NULL, carry(sim, request));
        run_a_few(sim);
    }
    submit(sim, client->connection, client, carry(sim, request));
    bool waits = kind != CZ_REQUEST(STEP) && kind != CZ_REQUEST(POLL);
    while (waits && client->last_answered < request->request->id && cz_sim_run_one(sim)) {
    }
    return CZ_OK;
}

static void close_channel(cz_channel *channel)
{
    sim_channel *client = (sim_channel *)channel;
    for (ticket *open = client->sim->tickets; open; open = open->next) {
        open->client = open->client == client ? NULL : open->client;
    }
    free(client);
}

typedef struct sim_service_def {
    cz_service_def def;
    cz_sim *sim;
} sim_service_def;

static cz_status open_channel(const cz_service_def *def, const cz_channel_listener *listener,
                              cz_channel **channel, cz_error *error)
{
    (void)error;
    cz_sim *sim = ((const sim_service_def *)def)->sim;
    sim_channel *client = make(sizeof *client);
    *client = (sim_channel){
        {.send = send_request, .close = close_channel}, *listener, sim, ++sim->last_connection, 0};
    *channel = &client->channel;
    return CZ_OK;
}

cz_service *cz_sim_connect(cz_sim *sim)
{
    sim_service_def def = {{.timeout = 1e-9}, sim};
    cz_service *service = NULL;
    cz_error error;
    require(cz_service_open_over(&def.def, open_channel, &service, &error), &error);
    return service;
}

cz_status cz_sim_finish_step(cz_sim *sim, cz_world *world, cz_report **report, cz_error *error)
{
    cz_status status = cz_world_step_finish(world, 0, report, error);
    while (status == CZ_ERROR_TIMEOUT && cz_sim_run_one(sim)) {
        status = cz_world_step_finish(world, 0, report, error);
    }
    return status;
}

cz_status cz_sim_step(cz_sim *sim, cz_world *world, cz_report **report, cz_error *error)
{
    CZ_TRY(cz_world_step_start(world, error));
    return cz_sim_finish_step(sim, world, report, error);
}

cz_message *cz_sim_request(cz_sim *sim, uint64_t connection, const cz_pb_request *request)
{
    const ticket *open = submit(sim, connection, NULL, pack_and_unpack(&request->base));
    cz_sim_settle(sim);
    return open->reply ? cz_message_retain(open->reply) : NULL;
}

#define HASH(value, seed) XXH3_64bits_withSeed(&(value), sizeof(value), seed)

/* A sum, since neither the worker nor the order may matter. */
static uint64_t hash_share(const cz_share *share)
{
    uint64_t sum = 0;
    for (uint32_t slot = 0; slot < share->bodies.records.count; slot++) {
        const cz_body *body = &share->bodies.records.items[slot];
        if (cz_share_holds(share, slot)) {
            uint64_t hash = HASH(body->pose, body->id);
            hash = HASH(share->bodies.proxies.items[slot].bounds, HASH(body->hint, hash));
            hash = HASH(body->twist, HASH(*cz_body_matter(body), hash));
            sum += HASH(body->changed_tick, HASH(body->reset_tick, hash));
        }
    }
    for (size_t i = 0; i < share->pairs.pairs.count; i++) {
        const cz_pair *pair = &share->pairs.pairs.items[i];
        uint64_t hash = HASH(pair->a_leads, HASH(pair->touching, HASH(pair->bodies.a, pair->bodies.b)));
        static const cz_bond none;
        const cz_bond *bond =
            pair->hint < share->pairs.bonds.count ? &share->pairs.bonds.items[pair->hint] : &none;
        hash = HASH(*bond, hash);
        sum += HASH(share->pairs.hints.items[pair->hint], hash);
    }
    return sum;
}

uint64_t cz_sim_hash_state(cz_sim *sim, uint64_t world)
{
    cz_sim_settle(sim);
    uint64_t sum = 0;
    for (cz_node id = 1; id <= sim->worker_count; id++) {
        const cz_share *share = sim->nodes[id].worker ? cz_worker_share(sim->nodes[id].worker, world) : NULL;
        sum += share ? hash_share(share) : 0;
    }
    return sum;
}

uint64_t cz_sim_hash_report(const cz_report *report)
{
    size_t rows = cz_report_count(report);
    size_t loads = cz_report_load_count(report);
    const struct {
        const void *values;
        size_t bytes;
    } columns[] = {
        {cz_report_a(report), rows * sizeof(cz_id)},
        {cz_report_b(report), rows * sizeof(cz_id)},
        {cz_report_events(report), rows * sizeof(uint32_t)},
        {cz_report_distances(report), rows * sizeof(double)},
        {cz_report_normals(report), 3 * rows * sizeof(double)},
        {cz_report_tolerances(report), rows * sizeof(double)},
        {cz_report_flags(report), rows * sizeof(uint32_t)},
        {cz_report_point_starts(report), (rows + 1) * sizeof(uint32_t)},
        {cz_report_points(report), cz_report_point_starts(report)[rows] * sizeof(cz_contact_point)},
        {cz_report_forces(report), cz_report_forces(report) ? 3 * rows * sizeof(double) : 0},
        {cz_report_load_ids(report), loads * sizeof(cz_id)},
        {cz_report_load_forces(report), 3 * loads * sizeof(double)},
        {cz_report_load_torques(report), 3 * loads * sizeof(double)},
    };
    uint64_t hash = cz_report_tick(report);
    for (size_t i = 0; i < CZ_COUNT_OF(columns); i++) {
        hash = XXH3_64bits_withSeed(columns[i].values, columns[i].bytes, hash);
    }
    return hash;
}

uint64_t cz_sim_hash_changes(const cz_report *report)
{
    uint64_t hash = cz_report_tick(report);
    for (size_t row = 0; row < cz_report_count(report); row++) {
        const uint32_t *starts = cz_report_point_starts(report) + row;
        if (cz_report_events(report)[row] != CZ_EVENT_PERSIST) {
            hash = HASH(cz_report_a(report)[row], HASH(cz_report_b(report)[row], hash));
            hash = HASH(cz_report_events(report)[row], HASH(cz_report_distances(report)[row], hash));
            hash = XXH3_64bits_withSeed(cz_report_points(report) + starts[0],
                                        (starts[1] - starts[0]) * sizeof(cz_contact_point), hash);
        }
    }
    return hash;
}

void cz_sim_free(cz_sim *sim)
{
    cz_sim_settle(sim);
    drop_tickets(sim, true);
    cz_coordinator_free(sim->coordinator);
    for (cz_node id = 1; id <= sim->worker_count; id++) {
        cz_worker_free(sim->nodes[id].worker);
    }
    free(sim);
}
