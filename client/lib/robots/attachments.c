/* Picking bodies up and putting them down. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/robots/fleet.h"
#include "proto/search.h"
#include "proto/validate.h"
#include "server/base/pose.h"

void cz_attach_def_init(cz_attach_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_attach_def){0}, sizeof *def);
}

/* The edits that go with attaching or detaching. */
typedef struct chores {
    CZ_ARRAY(cz_body_def) switches; /* of motion type */
    cz_words stops, heeded, ignored;
} chores;

static bool list_switch(chores *work, cz_id id, cz_motion motion)
{
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    def.id = id;
    def.motion = motion;
    return cz_array_push(&work->switches, def);
}

/* A body that has been removed since has taken its pairs with it. */
static bool list_pairs(cz_words *pairs, const cz_bond *bond, const cz_bodies *bodies)
{
    for (size_t i = 0; i < bond->touches.count; i++) {
        cz_id other = bond->touches.items[i];
        if (cz_fleet_row_of(bodies, other) >= 0 &&
            !(cz_array_push(pairs, bond->body) && cz_array_push(pairs, other))) {
            return false;
        }
    }
    return true;
}

static cz_status stop(cz_world *world, const cz_words *ids, cz_error *error)
{
    double *zeros = cz_allocate(ids->count, sizeof(double[3]));
    CZ_NEED(zeros);
    cz_move_def def = {sizeof def, ids->count, ids->items, .velocities = zeros, .angular_velocities = zeros};
    cz_status status = cz_bodies_move(world, &def, error);
    cz_free(zeros);
    return status;
}

/* The first that there is shows whether the bodies are this client's, before anything else has changed. */
static cz_status carry_out(cz_world *world, const chores *work, cz_error *error)
{
    CZ_TRY(work->switches.count ? cz_bodies_change(world, work->switches.items, work->switches.count,
                                                   sizeof(cz_body_def), CZ_CHANGE_MOTION, error)
                                : CZ_OK);
    CZ_TRY(work->stops.count ? stop(world, &work->stops, error) : CZ_OK);
    CZ_TRY(work->heeded.count ? cz_pairs_heed(world, work->heeded.items, work->heeded.count / 2, error)
                              : CZ_OK);
    return work->ignored.count ? cz_pairs_ignore(world, work->ignored.items, work->ignored.count / 2, error)
                               : CZ_OK;
}

static void free_chores(chores *work)
{
    cz_array_free(&work->switches);
    cz_array_free(&work->stops);
    cz_array_free(&work->heeded);
    cz_array_free(&work->ignored);
}

static cz_status put_down(cz_world *world, const cz_bodies *bodies, chores *work, cz_error *error)
{
    for (size_t i = 0; i < world->fleet->bonds.count; i++) {
        const cz_bond *bond = &world->fleet->bonds.items[i];
        if (bond->orphaned && cz_fleet_row_of(bodies, bond->body) >= 0) {
            CZ_NEED(list_pairs(&work->heeded, bond, bodies) &&
                    (bond->retyped || (bond->was_dynamic ? list_switch(work, bond->body, CZ_MOTION_DYNAMIC)
                                                         : cz_array_push(&work->stops, bond->body))));
        }
    }
    return carry_out(world, work, error);
}

/* They are forgotten whatever the service says, so that one which is now another client's stops no step. */
cz_status cz_fleet_drop_orphans(cz_world *world, cz_error *error)
{
    cz_fleet *fleet = world->fleet;
    size_t kept = 0;
    while (kept < fleet->bonds.count && !fleet->bonds.items[kept].orphaned) {
        kept++;
    }
    if (kept == fleet->bonds.count) {
        return CZ_OK;
    }
    bool was_busy = fleet->busy;
    cz_bodies *bodies = NULL;
    chores work = {0};
    fleet->busy = true;
    cz_status status = cz_bodies_read(world, &bodies, error);
    status = status == CZ_OK ? put_down(world, bodies, &work, error) : status;
    fleet->busy = was_busy;
    cz_bodies_free(bodies);
    free_chores(&work);
    for (size_t i = kept; i < fleet->bonds.count; i++) {
        cz_bond *bond = &fleet->bonds.items[i];
        if (!bond->orphaned) {
            cz_id_map_put(&fleet->bond_of_body, bond->body, (uint32_t)kept);
            fleet->bonds.items[kept++] = *bond;
            continue;
        }
        if (bond->body) {
            cz_id_map_remove(&fleet->bond_of_body, bond->body);
        }
        cz_array_free(&bond->touches);
    }
    fleet->bonds.count = kept;
    return status;
}

static cz_status begin(cz_world *world, const void *items, size_t count, cz_error *error)
{
    CZ_TRY(cz_check_batch(items, count, error));
    CZ_TRY(cz_fleet_open(world, error));
    if (world->stepping || world->scheduled != CZ_NEXT_TICK) {
        return cz_fail(error, CZ_ERROR_CONFLICT,
                       "bodies are picked up and put down between steps, and cannot be scheduled");
    }
    return cz_fleet_settle(world, error);
}

cz_status cz_bodies_detach(cz_world *world, const cz_id *ids, size_t count, cz_error *error)
{
    CZ_TRY(begin(world, ids, count, error));
    for (size_t i = 0; i < count; i++) {
        if (!cz_fleet_find_bond(world->fleet, ids[i])) {
            return cz_fail_at(error, CZ_ERROR_NOT_FOUND, i, "body %" PRIu64 " is not attached", ids[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        cz_fleet_find_bond(world->fleet, ids[i])->orphaned = true;
    }
    return cz_fleet_drop_orphans(world, error);
}

/* A call of cz_bodies_attach. The new bonds come first in the draft, and then the old ones that stay. */
typedef struct picking {
    cz_world *world;
    cz_bodies *bodies;
    cz_fleet draft;
    chores work;
} picking;

static cz_status find_row(const picking *job, cz_id id, int64_t *row, cz_error *error)
{
    *row = cz_fleet_row_of(job->bodies, id);
    return *row >= 0 ? CZ_OK : cz_fail(error, CZ_ERROR_NOT_FOUND, "there is no body %" PRIu64, id);
}

static cz_status read_body(const picking *job, const cz_attach_def *def, cz_bond *bond, cz_error *error)
{
    const cz_fleet *fleet = job->world->fleet;
    int64_t row = 0;
    uint32_t link = 0;
    CZ_TRY(find_row(job, def->body, &row, error));
    cz_motion motion = (cz_motion)cz_bodies_motions(job->bodies)[row];
    size_t vertex_count = 0;
    bool thin = motion == CZ_MOTION_DYNAMIC && cz_bodies_vertices(job->bodies, (size_t)row, &vertex_count);
    const char *fault = cz_fleet_find_bond(&job->draft, def->body) ? "is given twice"
                        : cz_fleet_find_link(fleet, def->body, &link)
                            ? "is a robot's link, which its joints move"
                        : motion == CZ_MOTION_STATIC ? "is static; make it kinematic to attach it"
                        : thin                       ? "is a cable or a cloth; hold it by pins"
                                                     : NULL;
    if (fault) {
        return cz_fail(error, CZ_ERROR_INVALID, "body %" PRIu64 " %s", def->body, fault);
    }
    if (cz_bodies_owners(job->bodies)[row] != cz_world_client(job->world)) {
        return cz_fail(error, CZ_ERROR_DENIED, "body %" PRIu64 " is not this client's", def->body);
    }
    const cz_bond *old = cz_fleet_find_bond(fleet, def->body);
    bond->body = def->body;
    bond->was_dynamic = old ? old->was_dynamic : motion == CZ_MOTION_DYNAMIC;
    bond->regrips = !def->pose;
    bond->offset = def->pose ? *def->pose : CZ_IDENTITY_POSE;
    CZ_TRY(cz_pose_check(&bond->offset, error));
    cz_quaternion_normalize(bond->offset.orientation);
    return CZ_OK;
}

static cz_status read_parent(const picking *job, const cz_attach_def *def, cz_bond *bond, cz_error *error)
{
    if (def->parent ? def->robot || def->link : !def->robot || !def->link) {
        return cz_fail(error, CZ_ERROR_INVALID, "give a parent, or else a robot and its link");
    }
    if (def->parent) {
        int64_t row = 0;
        bond->robot = cz_fleet_find_link(job->world->fleet, def->parent, &bond->link);
        bond->parent = bond->robot ? 0 : def->parent;
        return find_row(job, def->parent, &row, error);
    }
    CZ_TRY(cz_fleet_find_robot(job->world, def->robot, &bond->robot, error));
    int64_t link = cz_model_find_link(bond->robot->model, def->link);
    bond->link = (uint32_t)link;
    return link >= 0 ? CZ_OK
                     : cz_fail(error, CZ_ERROR_NOT_FOUND, "robot \"%s\" has no link \"%.200s\"", def->robot,
                               def->link);
}

static cz_status read_touches(const picking *job, const cz_attach_def *def, cz_bond *bond, cz_error *error)
{
    CZ_TRY(cz_check_batch(def->touches, def->touch_count, error));
    for (size_t i = 0; i < def->touch_count; i++) {
        int64_t row = 0;
        CZ_TRY(find_row(job, def->touches[i], &row, error));
        CZ_NEED(def->touches[i] == bond->body || cz_array_push(&bond->touches, def->touches[i]));
    }
    const cz_robot *robot = bond->robot;
    CZ_NEED(robot || cz_array_push(&bond->touches, bond->parent));
    for (size_t i = 0; robot && i < robot->model->link_count; i++) {
        CZ_NEED(robot->model->welds[i] != robot->model->welds[bond->link] || !robot->bodies[i] ||
                cz_array_push(&bond->touches, robot->bodies[i]));
    }
    return CZ_OK;
}

static uint32_t find_anchor(const cz_robot *robot, uint32_t link)
{
    for (uint32_t i = 0; robot && !robot->bodies[link] && i < robot->model->link_count; i++) {
        if (robot->bodies[i] && robot->model->welds[i] == robot->model->welds[link]) {
            return i;
        }
    }
    return link;
}

static cz_status read_bond(picking *job, const cz_attach_def *defs, size_t index, size_t stride,
                           cz_error *error)
{
    cz_attach_def def;
    cz_attach_def_init(&def, sizeof def);
    CZ_TRY(cz_def_read(&def, defs, index, stride, error));
    CZ_NEED(cz_array_push(&job->draft.bonds, (cz_bond){0}));
    cz_bond *bond = &job->draft.bonds.items[index];
    CZ_TRY(read_body(job, &def, bond, error));
    CZ_TRY(read_parent(job, &def, bond, error));
    CZ_TRY(read_touches(job, &def, bond, error));
    bond->anchor = find_anchor(bond->robot, bond->link);
    const cz_bond *old = cz_fleet_find_bond(job->world->fleet, bond->body);
    CZ_NEED(cz_id_map_put(&job->draft.bond_of_body, bond->body, (uint32_t)index) &&
            list_pairs(&job->work.ignored, bond, job->bodies) &&
            (old ? list_pairs(&job->work.heeded, old, job->bodies)
                 : !bond->was_dynamic || list_switch(&job->work, bond->body, CZ_MOTION_KINEMATIC)));
    return CZ_OK;
}

static cz_status find_depths(cz_fleet *draft, cz_error *error)
{
    for (size_t i = 0; i < draft->bonds.count; i++) {
        cz_bond *bond = &draft->bonds.items[i];
        bond->depth = 0;
        for (const cz_bond *above = bond; (above = cz_fleet_find_bond(draft, above->parent));) {
            if (above == bond) {
                return cz_fail_at(error, CZ_ERROR_INVALID, i, "body %" PRIu64 " would be attached to itself",
                                  bond->body);
            }
            if (++bond->depth >= CZ_MAX_ATTACHED_DEPTH) {
                return cz_fail(error, CZ_ERROR_LIMIT,
                               "body %" PRIu64
                               " would hang from a loop, or a chain of over %d attached bodies",
                               bond->body, CZ_MAX_ATTACHED_DEPTH);
            }
        }
    }
    return CZ_OK;
}

static cz_status draft_bonds(picking *job, const cz_attach_def *defs, size_t count, size_t stride,
                             cz_error *error)
{
    cz_fleet *draft = &job->draft;
    const cz_fleet *fleet = job->world->fleet;
    CZ_TRY(cz_bodies_read(job->world, &job->bodies, error));
    for (size_t i = 0; i < count; i++) {
        CZ_TRY(cz_blame_row(read_bond(job, defs, i, stride, error), "attachment", i, error));
    }
    for (size_t i = 0; i < fleet->bonds.count; i++) {
        const cz_bond *old = &fleet->bonds.items[i];
        CZ_NEED(cz_fleet_find_bond(draft, old->body) ||
                (cz_id_map_put(&draft->bond_of_body, old->body, (uint32_t)draft->bonds.count) &&
                 cz_array_push(&draft->bonds, *old)));
    }
    return find_depths(draft, error);
}

static int by_depth(const void *first, const void *second)
{
    const cz_bond *a = first;
    const cz_bond *b = second;
    return a->depth != b->depth ? (a->depth > b->depth) - (a->depth < b->depth)
                                : (a->body > b->body) - (a->body < b->body);
}

/* The draft is left with the old table. */
static void adopt_draft(cz_fleet *fleet, cz_fleet *draft, size_t new_count)
{
    for (size_t i = 0; i < fleet->bonds.count; i++) {
        if (cz_id_map_get(&draft->bond_of_body, fleet->bonds.items[i].body) < new_count) {
            cz_array_free(&fleet->bonds.items[i].touches);
        }
    }
    qsort(draft->bonds.items, draft->bonds.count, sizeof(cz_bond), by_depth);
    for (size_t i = 0; i < draft->bonds.count; i++) {
        cz_id_map_put(&draft->bond_of_body, draft->bonds.items[i].body, (uint32_t)i);
    }
    cz_fleet old = {.bonds = fleet->bonds, .bond_of_body = fleet->bond_of_body};
    fleet->bonds = draft->bonds;
    fleet->bond_of_body = draft->bond_of_body;
    *draft = old;
}

cz_status cz_bodies_attach(cz_world *world, const cz_attach_def *defs, size_t count, size_t stride,
                           cz_error *error)
{
    CZ_TRY(begin(world, defs, count, error));
    if (count == 0) {
        return CZ_OK;
    }
    picking job = {.world = world};
    world->fleet->busy = true;
    cz_status status = draft_bonds(&job, defs, count, stride, error);
    status = status == CZ_OK ? carry_out(world, &job.work, error) : status;
    for (size_t i = 0; status != CZ_OK && i < CZ_MIN(count, job.draft.bonds.count); i++) {
        cz_array_free(&job.draft.bonds.items[i].touches);
    }
    if (status == CZ_OK) {
        adopt_draft(world->fleet, &job.draft, count);
        status = cz_fleet_send(world, job.bodies, error);
    }
    world->fleet->busy = false;
    cz_array_free(&job.draft.bonds);
    cz_id_map_free(&job.draft.bond_of_body);
    cz_bodies_free(job.bodies);
    free_chores(&job.work);
    return status;
}
