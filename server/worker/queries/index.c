#include "server/worker/queries/index.h"

#include <string.h>

#include "server/worker/queries/search.h"

/* Twice the loosest tolerance, as shares of the diameter and of the coordinates; and a plane's or point's. */
#define DIAMETER_SLACK 2e-6
#define POSITION_SLACK 4e-15
#define LEAST_SLACK 1e-20
#define PLANE_SLACK 2e-9

#define READ_AHEAD 8

static double sum_of_sizes(const double *xyz)
{
    return fabs(xyz[0]) + fabs(xyz[1]) + fabs(xyz[2]);
}

double cz_search_slack(const cz_geometry *geometry, const cz_pose *pose)
{
    double diameter = cz_geometry_diameter(geometry);
    double farthest = sum_of_sizes(pose->position) + sum_of_sizes(cz_geometry_solid(geometry)->centre);
    return (isfinite(diameter) ? DIAMETER_SLACK * diameter : PLANE_SLACK) + POSITION_SLACK * farthest +
           LEAST_SLACK;
}

cz_box cz_search_box(const cz_geometry *geometry, const cz_pose *pose)
{
    cz_dop bounds;
    cz_geometry_bounds(geometry, pose, cz_search_slack(geometry, pose), NULL, &bounds);
    return cz_box_of_dop(&bounds);
}

static bool same_bits(const void *a, const void *b, size_t size)
{
    return memcmp(a, b, size) == 0;
}

static bool refresh_slot(cz_search_index *index, const cz_share *share, uint32_t slot)
{
    cz_target *target = &index->targets.items[slot];
    const cz_body *body = slot < share->bodies.records.count && cz_share_holds(share, slot)
                              ? &share->bodies.records.items[slot]
                              : NULL;
    if (target->id && (!body || body->id != target->id || body->shape != target->shape)) {
        cz_bvh_remove(&index->tree, slot);
        target->id = 0;
    }
    if (!body) {
        return true;
    }
    bool stands = target->id && same_bits(&target->pose, &body->pose, sizeof body->pose) &&
                  target->geometry == body->geometry &&
                  !(body->deformed && body->form->revision >= index->revision);
    if (stands && target->layers == body->layers && target->mask == body->mask &&
        target->sensor == body->sensor) {
        return true;
    }
    *target = (cz_target){body->id,     body->layers, body->geometry, body->pose,
                          body->sensor, body->mask,   body->shape};
    cz_box box = cz_search_box(body->geometry, &body->pose);
    return cz_bvh_put(&index->tree, slot, &box, (cz_bvh_tags){{body->layers, body->mask}});
}

static bool refresh(cz_search_index *index, const cz_share *share)
{
    if (!cz_array_reserve(&index->targets, share->bodies.records.count)) {
        return false;
    }
    while (index->targets.count < share->bodies.records.count) {
        index->targets.items[index->targets.count++] = (cz_target){0};
    }
    for (uint32_t slot = 0; slot < index->targets.count; slot++) {
        cz_bvh_expect(&index->tree, slot + READ_AHEAD);
        if (!refresh_slot(index, share, slot)) {
            return false;
        }
    }
    cz_bvh_refit(&index->tree);
    index->revision = share->revision;
    return true;
}

bool cz_search_index_refresh(cz_share *share)
{
    if (share->search_index && share->search_index->revision == share->revision) {
        return true;
    }
    if (!share->search_index) {
        share->search_index = cz_allocate(1, sizeof *share->search_index);
    }
    if (share->search_index && !refresh(share->search_index, share)) {
        cz_search_index_free(share->search_index);
        share->search_index = NULL;
    }
    return share->search_index != NULL;
}

/* Without the memory for it, the old tree serves. */
void cz_search_index_rebuild(cz_search_index *index)
{
    index->builds += cz_bvh_build(&index->tree);
    index->worn_steps = 0;
}

void cz_search_index_free(cz_search_index *index)
{
    if (index) {
        cz_array_free(&index->targets);
        cz_bvh_free(&index->tree);
        cz_free(index);
    }
}
