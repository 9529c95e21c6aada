#include "client/load/crowd.h"

#include <Random123/threefry.h>

#include "server/base/error.h"
#include "server/base/memory.h"
#include "server/base/vec3.h"

enum {
    FOR_BODY,
    FOR_CLUSTER,
    FOR_QUESTION
};

typedef struct dice {
    threefry4x64_key_t key;
    threefry4x64_ctr_t counter, bits;
    size_t left;
} dice;

static dice dice_for(const cz_load_crowd *crowd, uint64_t use, uint64_t first, uint64_t second,
                     uint64_t third)
{
    return (dice){.key = {{crowd->scenario->seed, use, 0, 0}}, .counter = {{0, first, second, third}}};
}

/* Uniform from 0 up to 1. */
static double roll(dice *from)
{
    if (from->left == 0) {
        from->bits = threefry4x64(from->counter, from->key);
        from->counter.v[0]++;
        from->left = CZ_COUNT_OF(from->bits.v);
    }
    return (double)(from->bits.v[--from->left] >> 11) * 0x1p-53;
}

static uint32_t roll_index(dice *from, uint64_t count)
{
    return (uint32_t)(roll(from) * (double)count);
}

static void roll_unit(dice *from, size_t dimensions, double *unit)
{
    double squared = 0;
    while (squared == 0 || squared > 1) {
        squared = 0;
        for (size_t i = 0; i < dimensions; i++) {
            unit[i] = 2 * roll(from) - 1;
            squared += unit[i] * unit[i];
        }
    }
    for (size_t i = 0; i < dimensions; i++) {
        unit[i] /= sqrt(squared);
    }
}

static cz_load_path roll_path(dice *from, double side, double speed)
{
    cz_load_path path = {.side = side};
    roll_unit(from, 3, path.velocity);
    for (size_t axis = 0; axis < 3; axis++) {
        path.start[axis] = side * roll(from);
        path.velocity[axis] *= speed;
    }
    return path;
}

static void add_travel(const cz_load_path *path, double time, double *position)
{
    for (size_t axis = 0; axis < 3 && path->side > 0; axis++) {
        double trips = (path->start[axis] + path->velocity[axis] * time) / (2 * path->side);
        position[axis] += path->side * (0.5 - fabs(2 * (trips - floor(trips)) - 1));
    }
}

cz_status cz_load_crowd_make(const cz_load_scenario *scenario, cz_load_crowd *crowd, cz_error *error)
{
    uint64_t count = scenario->clusters.count;
    double bodies = (double)scenario->bodies;
    *crowd = (cz_load_crowd){.scenario = scenario,
                             .side = cbrt(bodies / scenario->density),
                             .clusters = cz_allocate(count, sizeof *crowd->clusters)};
    CZ_NEED(crowd->clusters);
    if (count > 0) {
        crowd->cluster_side =
            cbrt(bodies * scenario->clusters.share / (double)count / scenario->clusters.density);
    }
    for (uint64_t i = 0; i < count; i++) {
        dice from = dice_for(crowd, FOR_CLUSTER, i, 0, 0);
        crowd->clusters[i] =
            roll_path(&from, fmax(crowd->side - crowd->cluster_side, 0), scenario->clusters.speed);
    }
    return CZ_OK;
}

void cz_load_crowd_free(cz_load_crowd *crowd)
{
    cz_free(crowd->clusters);
    crowd->clusters = NULL;
}

static const cz_load_path *roll_cluster(const cz_load_crowd *crowd, dice *from)
{
    bool within = roll(from) < crowd->scenario->clusters.share;
    return within ? crowd->clusters + roll_index(from, crowd->scenario->clusters.count) : NULL;
}

bool cz_load_body_renew(const cz_load_crowd *crowd, uint64_t place, uint64_t tick, cz_load_body *body)
{
    const cz_load_scenario *scenario = crowd->scenario;
    uint64_t life = scenario->lifetime;
    cz_id id = 1 + place + (life ? (tick + place % life) / life * scenario->bodies : 0);
    if (id == body->id) {
        return false;
    }
    dice from = dice_for(crowd, FOR_BODY, id, 0, 0);
    body->id = id;
    body->shape = roll_index(&from, scenario->shape_count);
    body->moves = roll(&from) < scenario->moving;
    body->cluster = roll_cluster(crowd, &from);
    body->path = roll_path(&from, body->cluster ? crowd->cluster_side : crowd->side, scenario->speed);
    body->spin = scenario->spin;
    roll_unit(&from, 4, body->orientation);

    double axis[3];
    roll_unit(&from, 3, axis);
    cz_vec3 about = cz_vec3_load(axis);
    cz_vec3 vector = cz_vec3_load(body->orientation);
    cz_vec3_store(body->turned, cz_add_scaled(cz_cross(about, vector), about, body->orientation[3]));
    body->turned[3] = -cz_dot(about, vector);
    return true;
}

cz_pose cz_load_body_pose(const cz_load_crowd *crowd, const cz_load_body *body, uint64_t tick)
{
    double time = body->moves ? (double)tick * crowd->scenario->dt : 0;
    cz_pose pose = {0};
    add_travel(&body->path, time, pose.position);
    if (body->cluster) {
        add_travel(body->cluster, time, pose.position);
    }
    double cosine = cos(body->spin * time / 2);
    double sine = sin(body->spin * time / 2);
    for (size_t i = 0; i < 4; i++) {
        pose.orientation[i] = cosine * body->orientation[i] + sine * body->turned[i];
    }
    return pose;
}

uint64_t cz_load_question_count(const cz_load_scenario *scenario, cz_load_search_kind kind)
{
    return kind == CZ_LOAD_RAYS       ? scenario->searches.rays
           : kind == CZ_LOAD_OVERLAPS ? scenario->searches.overlaps
                                      : scenario->searches.nearest;
}

cz_load_question cz_load_question_of(const cz_load_crowd *crowd, uint64_t client, uint64_t tick,
                                     cz_load_search_kind kind, uint64_t index)
{
    dice from = dice_for(crowd, FOR_QUESTION + kind, client, tick, index);
    cz_load_question question = {.shape = roll_index(&from, crowd->scenario->shape_count)};
    const cz_load_path *cluster = roll_cluster(crowd, &from);
    cz_load_path path = roll_path(&from, cluster ? crowd->cluster_side : crowd->side, 1);
    add_travel(&path, 0, question.pose.position);
    if (cluster) {
        add_travel(cluster, (double)tick * crowd->scenario->dt, question.pose.position);
    }
    cz_vec3_store(question.direction, cz_vec3_load(path.velocity));
    roll_unit(&from, 4, question.pose.orientation);
    return question;
}
