/* Clients' searches of a world, from their arrival until the workers' answers are merged. */
#ifndef CZ_COORDINATOR_SEARCHES_H
#define CZ_COORDINATOR_SEARCHES_H

#include "server/coordinator/context.h"
#include "server/coordinator/surveys.h"

struct cz_world_state;

typedef struct cz_open_search {
    cz_call call;
    cz_message *request;
    cz_message *inquiry; /* while it runs */
    cz_survey survey;
} cz_open_search;

typedef struct cz_searches {
    CZ_ARRAY(cz_open_search) waiting, running; /* in order of arrival */
    size_t rows;                               /* of both, which bounds their memory */
    size_t workers_worth;                      /* the most that one has been */
} cz_searches;

cz_status cz_searches_take(struct cz_world_state *world, cz_call call, cz_message *request, cz_error *error);

/* Makes waiting searches the running ones, and refuses those that no longer fit the world. */
cz_status cz_searches_start(cz_context *context, struct cz_world_state *world, cz_error *error);

/* Puts the running ones into a worker's command. False when memory has run out. */
bool cz_searches_write(const struct cz_world_state *world, cz_message *note);

/* Answers them, once every worker has. One that a worker did not get to waits for the next turn. */
cz_status cz_searches_finish(cz_context *context, struct cz_world_state *world, cz_error *error);

void cz_searches_abandon(cz_context *context, cz_searches *searches, const cz_error *reason);
void cz_searches_free(cz_searches *searches);

#endif
