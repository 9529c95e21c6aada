/* Requests that are with the simulated coordinator. Each must be answered at most once. */
#ifndef CZ_TESTS_SIM_TICKETS_H
#define CZ_TESTS_SIM_TICKETS_H

#include "tests/sim/cluster.h"

/* The reply is lent, and NULL if there was no memory for one. It must not call the coordinator. */
typedef void cz_sim_listener(void *context, uint64_t ticket, uint64_t request_id, cz_message *reply);

/* Takes the request, which gets the ticket after `last_ticket`. The listener may be NULL. */
void cz_sim_submit(cz_sim *sim, uint64_t connection, cz_message *request, cz_sim_listener *listener,
                   void *context);

/* Nothing more is passed on to this listener's context. */
void cz_sim_hang_up(cz_sim *sim, const void *context);

void cz_sim_answer(cz_sim *sim, uint64_t number, cz_message *reply);

void cz_sim_drop_tickets(cz_sim *sim);

#endif
