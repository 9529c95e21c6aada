/* Routes a world's inputs: each worker gets the rows for the bodies that it holds. */
#ifndef CZ_COORDINATOR_COMMANDS_H
#define CZ_COORDINATOR_COMMANDS_H

#include "server/coordinator/world.h"

typedef struct cz_order {
    cz_pb_action action;
    uint64_t tick;
    uint32_t substeps;
    cz_messages edits;        /* lent */
    const cz_id_map *holders; /* NULL for the registry's */
    size_t spent_shapes;
    bool sweeping, replay, checkpoint;
} cz_order;

/* These send every worker a command, with any shapes and saved state that wait. */

/* With the accepted edits, which go into the journal. It asks for a checkpoint if one is due. */
cz_status cz_commands_send(cz_context *context, cz_world_state *world, cz_pb_action action, cz_error *error);

/* Asks for a checkpoint, and keeps the accepted edits back. */
cz_status cz_commands_save(cz_context *context, cz_world_state *world, cz_error *error);

/* With edits from the journal. */
cz_status cz_commands_repeat(cz_context *context, cz_world_state *world, const cz_order *order,
                             cz_error *error);

#endif
