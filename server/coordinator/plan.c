#include "server/coordinator/plan.h"

#include <string.h>

#include "proto/placement.h"
#include "proto/validate.h"
#include "server/base/cell.h"
#include "server/base/pose.h"
#include "server/base/sort.h"
#include "server/coordinator/zone_size.h"

typedef struct survey {
    double (*positions)[3]; /* by index in the registry */
    uint64_t *keys;         /* one for each moving body */
    size_t count;
} survey;

/* A cable or a cloth may be far from its origin, which stays behind as it moves. `vertices` may be NULL. */
static cz_vec3 thin_offset(const cz_world_state *world, uint32_t index, const cz_pb_vertices *vertices,
                           const double *orientation)
{
    const cz_shape_record *shape =
        cz_catalog_find(&world->catalog, world->registry.bodies.items[index].shape);
    if (!cz_shape_is_thin(shape->shape)) {
        return (cz_vec3){0, 0, 0};
    }
    double turn[4] = {0, 0, 0, 1};
    if (orientation) {
        memcpy(turn, orientation, sizeof turn);
        cz_quaternion_normalize(turn);
    }
    cz_mat3 rotation = cz_mat3_of_quaternion(turn);
    return cz_rotate(&rotation, vertices && vertices->n_values
                                    ? cz_vec3_load(vertices->values + vertices->n_values / 6 * 3)
                                    : shape->girth.middle);
}

/* `forms` may be NULL, and has its rows in the table's order. */
static void note_positions(const cz_world_state *world, const cz_pb_bodies *table, const cz_pb_forms *forms,
                           survey *bodies)
{
    for (size_t row = 0, form = 0; table && table->n_positions && row < table->n_ids; row++) {
        uint32_t index = cz_id_map_get(&world->registry.index_of_id, table->ids[row]);
        bool deformed = forms && form < forms->n_ids && forms->ids[form] == table->ids[row];
        const cz_pb_vertices *vertices = deformed ? forms->vertices[form++] : NULL;
        if (index != CZ_NONE) {
            cz_vec3 offset = thin_offset(world, index, vertices,
                                         table->n_orientations ? table->orientations + 4 * row : NULL);
            cz_vec3_store(bodies->positions[index], cz_add(cz_vec3_load(table->positions + 3 * row), offset));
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
        const cz_pb_state *state = world->journal.states.items[i]->state;
        note_positions(world, state->bodies, state->forms, bodies);
    }
    for (size_t i = 0; i < world->journal.edits.count; i++) {
        note_positions(world, cz_edit_bodies(world->journal.edits.items[i]->request->edit), NULL, bodies);
    }
    for (size_t i = 0; i < world->inputs.accepted.count; i++) {
        note_positions(world, cz_edit_bodies(world->inputs.accepted.items[i]->request->edit), NULL, bodies);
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
