/* The real library's way to the simulated coordinator. */
#include <stdlib.h>

#include "client/lib/calls.h"
#include "tests/sim/cluster.h"
#include "tests/sim/tickets.h"

typedef struct sim_channel {
    cz_channel channel;
    cz_channel_listener listener;
    cz_sim *sim;
    uint64_t connection;
    uint64_t last_answered;
} sim_channel;

static void pass_on(void *context, uint64_t ticket, uint64_t request_id, cz_message *reply)
{
    (void)ticket;
    sim_channel *client = context;
    const cz_channel_listener *listener = &client->listener;
    client->last_answered = CZ_MAX(client->last_answered, request_id);
    if (reply) {
        listener->replied(listener->context, request_id, reply);
    } else {
        listener->failed(listener->context, request_id, &(cz_error){CZ_ERROR_MEMORY, -1, "out of memory"});
    }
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
        cz_sim_submit(sim, client->connection, cz_sim_carry(sim, request), NULL, NULL);
        run_a_few(sim);
    }
    cz_sim_submit(sim, client->connection, cz_sim_carry(sim, request), pass_on, client);
    bool waits = kind != CZ_REQUEST(STEP) && kind != CZ_REQUEST(POLL);
    while (waits && client->last_answered < request->request->id && cz_sim_run_one(sim)) {
    }
    return CZ_OK;
}

static void close_channel(cz_channel *channel)
{
    sim_channel *client = (sim_channel *)channel;
    cz_sim_hang_up(client->sim, client);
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
    sim_channel *client = cz_sim_make(sizeof *client);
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
    cz_sim_require(cz_service_open_over(&def.def, open_channel, &service, &error), &error);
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
