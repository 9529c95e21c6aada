#include "server/worker/queries/distances.h"

#include <math.h>
#include <string.h>

#include "proto/contacts.h"
#include "server/base/pose.h"
#include "server/collision/sites.h"
#include "server/worker/shapes.h"

static bool answer_pair(const cz_pb_query *query, size_t row, cz_geometry **geometries,
                        cz_pb_contacts *answers)
{
    const uint32_t *shapes = query->pairs + 2 * row;
    cz_pose poses[2];
    memcpy(poses, query->poses + 14 * row, sizeof poses);
    for (int side = 0; side < 2; side++) {
        cz_quaternion_normalize(poses[side].orientation);
        cz_geometry **geometry = &geometries[shapes[side]];
        if (!*geometry && !(*geometry = cz_shape_build(query->shapes[shapes[side]]))) {
            return false;
        }
    }
    if (!cz_pair_is_convex(geometries[shapes[0]], geometries[shapes[1]])) {
        cz_sites sites = {0};
        bool put = cz_pair_closest_sites(geometries[shapes[0]], &poses[0], geometries[shapes[1]], &poses[1],
                                         &sites) &&
                   sites.list.count && cz_contacts_put_sites(answers, &sites);
        cz_sites_free(&sites);
        return put;
    }
    cz_contact contact;
    cz_pair_contact(geometries[shapes[0]], &poses[0], geometries[shapes[1]], &poses[1], INFINITY, NULL,
                    &contact);
    cz_contacts_put(answers, &contact);
    return true;
}

static bool begin(cz_distances *work, const cz_pb_note *query)
{
    size_t rows = query->query->n_pairs / 2;
    work->answers = cz_batch_note_create(query->batch, CZ_NOTE(ANSWERS));
    if (!work->answers || !cz_array_reserve(&work->geometries, query->query->n_shapes)) {
        return false;
    }
    while (work->geometries.count < query->query->n_shapes) {
        work->geometries.items[work->geometries.count++] = NULL;
    }
    work->answers->note->answers = cz_contacts_create(work->answers, rows, rows * CZ_MAX_POINTS);
    return work->answers->note->answers;
}

bool cz_distances_work(cz_distances *work, const cz_pb_note *query)
{
    cz_pb_contacts *answers = work->answers ? work->answers->note->answers : NULL;
    if (!(answers ? answer_pair(query->query, answers->n_distances, work->geometries.items, answers)
                  : begin(work, query))) {
        cz_distances_free(work);
        return true;
    }
    return work->answers->note->answers->n_distances == query->query->n_pairs / 2;
}

void cz_distances_free(cz_distances *work)
{
    for (size_t i = 0; i < work->geometries.count; i++) {
        cz_geometry_free(work->geometries.items[i]);
    }
    cz_array_free(&work->geometries);
    cz_message_release(work->answers);
    work->answers = NULL;
}
