/* The workers that a world uses, epoch by epoch. */
#ifndef CZ_COORDINATOR_CREW_H
#define CZ_COORDINATOR_CREW_H

#include "server/coordinator/world.h"

/* Whether the world has outgrown its placement, or its share of the service's workers. */
bool cz_crew_needs_change(const cz_context *context, cz_world_state *world);

/* Whether its searches are worth more workers than it has, and there are some to take. */
bool cz_crew_is_short_for_searches(const cz_context *context, const cz_world_state *world);

/* Whether one of its workers is being drained. */
bool cz_crew_must_leave(const cz_context *context, const cz_world_state *world);

/* Starts an epoch from the checkpoint, on a new choice of workers and a new placement. A worker is available.
 */
cz_status cz_crew_open(cz_context *context, cz_world_state *world, cz_error *error);

/* Keeps a worker's answer to what it was last sent. */
cz_status cz_crew_hear(cz_crew *crew, cz_node from, cz_message *note, cz_error *error);

void cz_crew_clear_answers(cz_crew *crew);
void cz_crew_clear_findings(cz_crew *crew);

/* Drops the answers so far, since the rest will not come. */
void cz_crew_interrupt(cz_crew *crew);

/* Of all the workers' findings. */
uint64_t cz_crew_digest(const cz_crew *crew);

cz_status cz_crew_check_migrants(const cz_crew *crew, const cz_pb_findings *findings, cz_error *error);

/* Counts the moving bodies that each rank holds, into `counts`, which is zeroed. */
void cz_crew_count_bodies(const cz_world_state *world, uint64_t *counts);

/* Tells workers to drop their parts of the epoch that the note belongs to. */
void cz_crew_close(cz_context *context, const cz_pb_note *epoch, const cz_node *workers, size_t count);

/* The same for all of a world's workers. */
void cz_crew_disband(cz_context *context, cz_world_state *world);

void cz_crew_free(cz_crew *crew);

#endif
