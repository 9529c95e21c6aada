#include "server/coordinator/plan.h"

#include <string.h>

#include "proto/placement.h"
#include "proto/validate.h"
#include "server/base/cell.h"
#include "server/base/sort.h"
#include "server/coordinator/zone_size.h"

typedef struct survey {
    double (*positions)[3]; /* by index in the registry */
    uint64_t *keys;         /* one for each moving body */
    size_t count;
} survey;

static void note_positions(const cz_registry *registry, const cz_pb_bodies *table, survey *bodies)
{
    for (size_t row = 0; table && table->n_positions && row < table->n_ids; row++) {
        uint32_t index = cz_id_map_get(&registry->index_of_id, table->ids[row]);
        if (index != CZ_NONE) {
            memcpy(bodies->positions[index], table->positions + 3 * row, sizeof bodies->positions[index]);
        }
    }
}

static cz_status sort_along_curve(const cz_registry *registry, survey *bodies, double zone_size,
                                  cz_error *error)
{
    bodies->count = 0;
    for (size_t i = 0; i < registry->bodies.count; i++) {
        if (registry->bodies.items[i].motion != CZ_MOTION_STATIC) {
            bodies->keys[bodies->count++] = cz_cell_key_at(bodies->positions[i], 1 / zone_size);
        }
    }
    CZ_NEED(cz_sort(bodies->keys, bodies->count, sizeof *bodies->keys, 1));
    return CZ_OK;
}

static cz_status choose_zone_size(const cz_world_state *world, const survey *bodies, cz_pb_open *open,
                                  cz_error *error)
{
    cz_sample *samples = cz_allocate(world->registry.moving, sizeof *samples);
    CZ_NEED(samples);
    size_t count = 0;
    for (size_t i = 0; i < world->registry.bodies.count; i++) {
        const cz_body_record *body = &world->registry.bodies.items[i];
        if (body->motion != CZ_MOTION_STATIC) {
            memcpy(samples[count].position, bodies->positions[i], sizeof samples->position);
            samples[count++].width =
                cz_catalog_find(&world->catalog, body->shape)->girth.width + world->settings->margin;
        }
    }
    cz_status status = cz_choose_zone_size(samples, count, open->n_workers, &open->zone_size, error);
    cz_free(samples);
    return status;
}

/* Equal numbers of bodies, as nearly as whole zones allow. */
static void cut(const survey *bodies, cz_pb_open *open)
{
    size_t at = 0;
    for (size_t rank = 1; rank < open->n_workers; rank++) {
        uint64_t taken = at < bodies->count ? bodies->keys[at] : UINT64_MAX;
        at = CZ_MAX(at, rank * bodies->count / open->n_workers);
        while (at < bodies->count && bodies->keys[at] == taken) {
            at++;
        }
        CZ_PUT(open, cuts, at < bodies->count ? bodies->keys[at] : UINT64_MAX);
    }
}

static cz_status plan(cz_world_state *world, survey *bodies, cz_pb_open *open, cz_error *error)
{
    cz_registry *registry = &world->registry;
    for (size_t i = 0; i < world->journal.states.count; i++) {
        note_positions(registry, world->journal.states.items[i]->state->bodies, bodies);
    }
    for (size_t i = 0; i < world->journal.edits.count; i++) {
        note_positions(registry, cz_edit_bodies(world->journal.edits.items[i]->request->edit), bodies);
    }
    for (size_t i = 0; i < world->inputs.accepted.count; i++) {
        note_positions(registry, cz_edit_bodies(world->inputs.accepted.items[i]->request->edit), bodies);
    }
    CZ_SET(open, zone_size, world->settings->zone_size);
    if (open->zone_size == 0) {
        CZ_TRY(choose_zone_size(world, bodies, open, error));
    }
    CZ_TRY(sort_along_curve(registry, bodies, open->zone_size, error));
    cut(bodies, open);
    for (size_t i = 0; i < registry->bodies.count; i++) {
        registry->bodies.items[i].holder = cz_placement_rank_at(open, bodies->positions[i]);
    }
    return CZ_OK;
}

cz_status cz_plan_placement(cz_world_state *world, cz_message *opening, cz_error *error)
{
    cz_pb_open *open = opening->note->open;
    size_t count = world->registry.bodies.count;
    survey bodies = {cz_allocate(count, sizeof *bodies.positions), cz_allocate(count, sizeof *bodies.keys),
                     0};
    bool room = bodies.positions && bodies.keys && CZ_ROOM(opening, open, cuts, open->n_workers - 1);
    cz_status status = room ? plan(world, &bodies, open, error) : cz_fail_memory(error);
    cz_free(bodies.positions);
    cz_free(bodies.keys);
    return status;
}
