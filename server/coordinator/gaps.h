/* Merges the workers' gaps for each monitor, and hands the newest to readers at once. */
#ifndef CZ_COORDINATOR_GAPS_H
#define CZ_COORDINATOR_GAPS_H

#include "server/coordinator/world.h"

/* From the tick's findings, and the newest of those that run free. False when memory has run out. */
bool cz_gaps_report(cz_world_state *world, cz_message *message, cz_pb_report *report);

/* For a note from a monitor that runs free. */
cz_status cz_gaps_hear(cz_world_state *world, cz_node from, cz_message *note, cz_error *error);

cz_status cz_gaps_tell(cz_context *context, const cz_world_state *world, cz_call call,
                       const cz_pb_read_gaps *wish, cz_error *error);

#endif
