#include "tests/sim/tickets.h"

#include <stdlib.h>

#include "tests/support/test.h"

typedef struct cz_sim_ticket {
    struct cz_sim_ticket *next;
    uint64_t number, request_id;
    cz_sim_listener *listener;
    void *context;
} ticket;

void cz_sim_submit(cz_sim *sim, uint64_t connection, cz_message *request, cz_sim_listener *listener,
                   void *context)
{
    ticket *open = cz_sim_make(sizeof *open);
    *open = (ticket){sim->tickets, ++sim->last_ticket, request->request->id, listener, context};
    sim->tickets = open;
    cz_coordinator_request(sim->coordinator, connection, sim->last_ticket, request);
    cz_message_release(request);
}

void cz_sim_hang_up(cz_sim *sim, const void *context)
{
    for (ticket *open = sim->tickets; open; open = open->next) {
        open->listener = open->context == context ? NULL : open->listener;
    }
}

void cz_sim_answer(cz_sim *sim, uint64_t number, cz_message *reply)
{
    ticket **link = &sim->tickets;
    while (*link && (*link)->number != number) {
        link = &(*link)->next;
    }
    ticket *open = *link;
    if (!open) {
        ck_abort_msg("ticket %d was answered twice", (int)number);
        return;
    }
    *link = open->next;
    cz_message *copy = reply ? cz_sim_carry(sim, reply) : NULL;
    if (open->listener) {
        open->listener(open->context, number, open->request_id, copy);
    }
    cz_message_release(copy);
    free(open);
}

void cz_sim_drop_tickets(cz_sim *sim)
{
    while (sim->tickets) {
        ticket *old = sim->tickets;
        sim->tickets = old->next;
        free(old);
    }
}

static void hold(void *context, uint64_t number, uint64_t request_id, cz_message *reply)
{
    (void)number;
    (void)request_id;
    *(cz_message **)context = reply ? cz_message_retain(reply) : NULL;
}

cz_message *cz_sim_request_at_once(cz_sim *sim, uint64_t connection, const cz_pb_request *request)
{
    cz_message *reply = NULL;
    cz_sim_submit(sim, connection, cz_sim_copy(&request->base), hold, &reply);
    cz_sim_hang_up(sim, &reply);
    return reply;
}

cz_message *cz_sim_request(cz_sim *sim, uint64_t connection, const cz_pb_request *request)
{
    cz_message *reply = NULL;
    cz_sim_submit(sim, connection, cz_sim_copy(&request->base), hold, &reply);
    cz_sim_settle(sim);
    cz_sim_hang_up(sim, &reply);
    return reply;
}
