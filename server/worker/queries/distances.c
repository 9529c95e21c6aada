#include "server/worker/queries/distances.h"

#include <math.h>
#include <string.h>

#include "proto/contacts.h"
#include "proto/shape.h"
#include "server/base/pose.h"
#include "server/collision/dispatch.h"

static bool answer_pair(const cz_pb_query *query, size_t row, cz_geometry **geometries,
                        cz_pb_contacts *answers)
{
    const uint32_t *shapes = query->pairs + 2 * row;
    cz_pose poses[2];
    memcpy(poses, query->poses + 14 * row, sizeof poses);
    for (int side = 0; side < 2; side++) {
        cz_quaternion_normalize(poses[side].orientation);
        cz_shape_def def = cz_shape_to_def(query->shapes[shapes[side]]);
        if (!geometries[shapes[side]] && cz_geometry_build(&def, &geometries[shapes[side]], NULL) != CZ_OK) {
            return false;
        }
    }
    cz_contact contact;
    cz_pair_contact(geometries[shapes[0]], &poses[0], geometries[shapes[1]], &poses[1], INFINITY, NULL,
                    &contact);
    cz_contacts_put(answers, &contact);
    return true;
}

cz_message *cz_distances_answer(const cz_pb_note *query)
{
    size_t rows = query->query->n_pairs / 2;
    cz_message *message = cz_batch_note_create(query->batch, CZ_NOTE(ANSWERS));
    cz_geometry **geometries = cz_allocate(query->query->n_shapes, sizeof *geometries);
    cz_pb_contacts *answers =
        message && geometries ? cz_contacts_create(message, rows, rows * CZ_MAX_POINTS) : NULL;
    bool answered = answers;
    for (size_t row = 0; answered && row < rows; row++) {
        answered = answer_pair(query->query, row, geometries, answers);
    }
    for (size_t i = 0; geometries && i < query->query->n_shapes; i++) {
        cz_geometry_free(geometries[i]);
    }
    cz_free(geometries);
    if (!answered) {
        cz_message_release(message);
        return NULL;
    }
    message->note->answers = answers;
    return message;
}
