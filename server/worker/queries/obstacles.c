#include "server/worker/queries/obstacles.h"

#include <float.h>

/* Twice a float's rounding. */
#define CENTRE_SLACK (2 * FLT_EPSILON)

enum {
    /* From all workers together. Each builds a tree of them, in a few milliseconds. */
    MOST_POOLED = 8192
};

void cz_obstacles_walk(const cz_bvh *tree, cz_ball ball, cz_bvh_walk *walk)
{
    cz_vec3 at = ball.centre;
    double slack = CENTRE_SLACK * (fabs(at.x) + fabs(at.y) + fabs(at.z));
    cz_box box = {{(float)(at.x - slack), (float)(at.y - slack), (float)(at.z - slack)},
                  {(float)(at.x + slack), (float)(at.y + slack), (float)(at.z + slack)}};
    walk->limit = ball.radius;
    cz_bvh_near(tree, &box, walk);
}

static void walk_held(cz_inquiry *inquiry, cz_ball ball, void (*visit)(cz_bvh_walk *, uint32_t),
                      void *context)
{
    cz_inquiry_begin(inquiry, visit, ball.radius);
    inquiry->question = context;
    cz_obstacles_walk(&inquiry->index->tree, ball, &inquiry->walk);
    inquiry->question = NULL;
    cz_inquiry_walked(inquiry);
}

static size_t quota_of(const cz_share *share)
{
    return MOST_POOLED / share->ranks;
}

static void list(cz_bvh_walk *walk, uint32_t slot)
{
    cz_inquiry *inquiry = (cz_inquiry *)walk;
    cz_pb_bodies *table = inquiry->question;
    const cz_target *target = cz_inquiry_target(inquiry, slot);
    const cz_geometry *shared = NULL;
    if (!target || table->n_ids == quota_of(inquiry->share) ||
        cz_shape_table_get(&inquiry->share->shapes, target->shape, &shared, NULL) != CZ_OK ||
        shared != target->geometry) {
        return;
    }
    CZ_PUT(table, ids, target->id);
    CZ_PUT(table, shapes, target->shape);
    CZ_PUT_ALL(table, positions, target->pose.position, 3);
    CZ_PUT_ALL(table, orientations, target->pose.orientation, 4);
    CZ_PUT(table, layers, target->layers);
    CZ_PUT(table, masks, target->mask);
    walk->limit = table->n_ids == quota_of(inquiry->share) ? -INFINITY : walk->limit;
}

cz_pb_bodies *cz_obstacles_survey(cz_inquiry *inquiry, cz_ball ball, cz_message *note)
{
    size_t rows = CZ_MIN(quota_of(inquiry->share), inquiry->index->targets.count);
    cz_pb_bodies *table = CZ_PART(note, bodies);
    if (!table || !CZ_ROOM(note, table, ids, rows) || !CZ_ROOM(note, table, shapes, rows) ||
        !CZ_ROOM(note, table, positions, 3 * rows) || !CZ_ROOM(note, table, orientations, 4 * rows) ||
        !CZ_ROOM(note, table, layers, rows) || !CZ_ROOM(note, table, masks, rows)) {
        return NULL;
    }
    walk_held(inquiry, ball, list, table);
    return table;
}

static cz_status add_to_pool(cz_inquiry *inquiry, const cz_pb_bodies *table, size_t row,
                             cz_search_index *pool, cz_error *error)
{
    cz_target target = {.id = table->ids[row], .layers = table->layers[row], .mask = table->masks[row]};
    memcpy(target.pose.position, table->positions + 3 * row, sizeof target.pose.position);
    memcpy(target.pose.orientation, table->orientations + 4 * row, sizeof target.pose.orientation);
    CZ_TRY(cz_shape_table_get(&inquiry->share->shapes, table->shapes[row], &target.geometry, error));
    cz_box box = cz_search_box(target.geometry, &target.pose);
    CZ_NEED(cz_bvh_put(&pool->tree, (uint32_t)pool->targets.count, &box,
                       (cz_bvh_tags){{target.layers, target.mask}}) &&
            cz_array_push(&pool->targets, target) && cz_id_map_put(&inquiry->excluded, target.id, 0));
    inquiry->effort += CZ_BOX_EFFORT + CZ_BUILD_STEPS;
    return CZ_OK;
}

cz_status cz_obstacles_pool(cz_inquiry *inquiry, const cz_pb_inquiry *asked, cz_search_index *pool,
                            cz_error *error)
{
    for (size_t i = 0; i < asked->n_obstacles; i++) {
        for (size_t row = 0; row < asked->obstacles[i]->n_ids; row++) {
            CZ_TRY(add_to_pool(inquiry, asked->obstacles[i], row, pool, error));
        }
    }
    if (pool->targets.count) {
        cz_bvh_refit(&pool->tree);
        CZ_NEED(cz_bvh_build(&pool->tree));
    }
    return CZ_OK;
}

typedef struct listing {
    const cz_target **bodies;
    size_t count, most;
} listing;

static void note_body(cz_bvh_walk *walk, uint32_t slot)
{
    cz_inquiry *inquiry = (cz_inquiry *)walk;
    listing *found = inquiry->question;
    const cz_target *target = cz_inquiry_target(inquiry, slot);
    if (target && found->count < found->most) {
        found->bodies[found->count++] = target;
    }
    walk->limit = found->count == found->most ? -INFINITY : walk->limit;
}

size_t cz_obstacles_list(cz_inquiry *inquiry, cz_ball ball, const cz_target **bodies, size_t most)
{
    listing found = {bodies, 0, most};
    walk_held(inquiry, ball, note_body, &found);
    return found.count;
}
