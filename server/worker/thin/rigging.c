#include "server/worker/thin/rigging.h"

#include <xxhash.h>

#include "server/base/pose.h"
#include "server/dynamics/thin/weave.h"
#include "server/worker/kinds/deformed.h"
#include "server/worker/thin/burial.h"
#include "server/worker/thin/obstacles.h"

enum {
    /* In a step, each with numbers of its own for the tracker. */
    MOST_TRIES = 64
};

static const cz_thin *thin_of(const cz_share *share, const cz_island *island, size_t index)
{
    return cz_body_thin(cz_island_body(share, island, index));
}

/* The body of the island that a pin sews its vertex to, or CZ_NONE. */
static uint32_t sewn_to(const cz_share *share, const cz_island *island, const cz_thin_pin *pin)
{
    uint32_t party =
        pin->anchor && pin->anchor_vertex != CZ_NO_FEATURE ? cz_island_find(island, pin->anchor) : CZ_NONE;
    return party < island->body_count && pin->anchor_vertex < thin_of(share, island, party)->vertex_count
               ? party
               : CZ_NONE;
}

/* Of all that the rig is built from. */
static uint64_t signature_of(const cz_share *share, const cz_island *island)
{
    uint64_t hash = 0;
    for (size_t index = 0; index < island->body_count; index++) {
        const cz_body *body = cz_island_body(share, island, index);
        const cz_thin *thin = cz_body_thin(body);
        hash = XXH3_64bits_withSeed((uint64_t[]){body->id, body->shape}, sizeof(uint64_t[2]), hash);
        hash = XXH3_64bits_withSeed(&body->matter->material, sizeof body->matter->material, hash);
        for (size_t i = 0; thin->pins && i < thin->vertex_count; i++) {
            const uint64_t stitch[] = {i, thin->pins[i].anchor, thin->pins[i].anchor_vertex};
            hash = sewn_to(share, island, &thin->pins[i]) == CZ_NONE
                       ? hash
                       : XXH3_64bits_withSeed(stitch, sizeof stitch, hash);
        }
    }
    return hash | 1;
}

bool cz_rigging_recognise(cz_share *share, const cz_island *island)
{
    uint64_t signature = signature_of(share, island);
    cz_thin_memory *memory = cz_island_memory(share, island);
    if (memory->signature == signature) {
        return true;
    }
    for (size_t index = 1; index < island->body_count; index++) {
        cz_thin_memory_free(&cz_body_thin(cz_island_body(share, island, index))->memory);
    }
    cz_rig_free(&memory->rig);
    memory->rig = (cz_rig){0};
    memory->particles.count = 0;
    memory->signature = signature;
    return false;
}

static uint32_t stand_in_of(uint32_t *stand_ins, uint32_t vertex)
{
    while (stand_ins[vertex] != vertex) {
        vertex = stand_ins[vertex] = stand_ins[stand_ins[vertex]];
    }
    return vertex;
}

/* `firsts` has each body's first vertex. */
static bool sew(const cz_share *share, const cz_island *island, const uint32_t *firsts,
                cz_thin_memory *memory)
{
    size_t count = memory->rig.particles.count;
    if (!cz_array_reserve(&memory->stand_ins, count)) {
        return false;
    }
    uint32_t *stand_ins = memory->stand_ins.items;
    for (uint32_t i = 0; i < count; i++) {
        stand_ins[i] = i;
    }
    for (size_t index = 0; index < island->body_count; index++) {
        const cz_thin *thin = thin_of(share, island, index);
        for (uint32_t i = 0; thin->pins && i < thin->vertex_count; i++) {
            uint32_t other = sewn_to(share, island, &thin->pins[i]);
            if (other != CZ_NONE) {
                uint32_t own = stand_in_of(stand_ins, firsts[index] + i);
                stand_ins[own] = stand_in_of(stand_ins, firsts[other] + thin->pins[i].anchor_vertex);
            }
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        stand_ins[i] = stand_in_of(stand_ins, i);
    }
    if (!cz_array_assign(&memory->particles, stand_ins, count)) {
        return false;
    }
    cz_rig_sew(&memory->rig, memory->particles.items);
    return true;
}

static cz_status weave(const cz_share *share, const cz_island *island, uint32_t *firsts,
                       cz_thin_memory *memory, cz_error *error)
{
    cz_rig *rig = &memory->rig;
    size_t folding = 0;
    rig->detector = CZ_DETECTOR_TRACKED;
    rig->response = CZ_RESPONSE_PROGRAMME;
    memory->sinew_ends.count = 0;
    for (size_t index = 0; index < island->body_count; index++) {
        const cz_body *body = cz_island_body(share, island, index);
        const cz_shape_def *shape = cz_geometry_thin(body->geometry);
        firsts[index] = (uint32_t)rig->particles.count;
        CZ_TRY(cz_rig_add_shape(rig, shape, cz_thin_mass(body), body->matter->material.friction, error));
        CZ_NEED(cz_array_push(&memory->sinew_ends, (uint32_t)rig->sinews.count));
        rig->detector = shape->fabric->detector == CZ_DETECTOR_TRACKED ? rig->detector : CZ_DETECTOR_EXACT;
        rig->response =
            shape->fabric->response == CZ_RESPONSE_PROGRAMME ? rig->response : CZ_RESPONSE_SPRINGS;
        rig->seed = index ? rig->seed : XXH3_64bits_withSeed(&body->id, sizeof body->id, shape->fabric->seed);
        folding += shape->type == CZ_SHAPE_CLOTH ? 1 + shape->fabric->self_collision : 0;
    }
    rig->sheets_fold = folding > 1;
    /* They may have come from a file. */
    size_t kept = 0;
    for (size_t i = 0; i < rig->tracked.count; i++) {
        uint64_t pair = rig->tracked.items[kept] = rig->tracked.items[i];
        kept += pair >> 32 < rig->edges.count && (uint32_t)pair < rig->edges.count;
    }
    rig->tracked.count = kept;
    CZ_NEED(sew(share, island, firsts, memory));
    return CZ_OK;
}

static void load_body(const cz_share *share, const cz_island *island, size_t index, size_t first)
{
    const cz_body *body = cz_island_body(share, island, index);
    const cz_thin *thin = cz_body_thin(body);
    cz_thin_memory *memory = cz_island_memory(share, island);
    cz_mat3 rotation = cz_mat3_of_quaternion(body->pose.orientation);
    cz_vec3 push =
        cz_scale(cz_add(body->matter->once.force, body->matter->lasting.force), 1 / cz_thin_mass(body));
    for (size_t i = 0; i < thin->vertex_count; i++) {
        cz_particle *particle = &memory->rig.particles.items[memory->particles.items[first + i]];
        if (memory->stand_ins.items[first + i] == first + i) {
            particle->position = cz_thin_place(body, &rotation, i);
            particle->velocity = cz_add_scaled(thin->velocities.items[i], push, share->forces.timing.dt);
            particle->pinned = false;
            particle->buried_in = 0;
        }
    }
    size_t first_sinew = index ? memory->sinew_ends.items[index - 1] : 0;
    size_t count = memory->sinew_ends.items[index] - first_sinew;
    for (size_t i = 0; i < count; i++) {
        cz_sinew *sinew = &memory->rig.sinews.items[first_sinew + i];
        bool known = thin->tensions.count == count;
        sinew->tension = known ? thin->tensions.items[i] : 0;
        sinew->taut = known && thin->limits.items[i] & 1;
        sinew->crushed = known && thin->limits.items[i] & 2;
    }
}

cz_status cz_rigging_load(cz_share *share, const cz_island *island, cz_error *error)
{
    cz_thin_memory *memory = cz_island_memory(share, island);
    if (memory->particles.count == 0) {
        uint32_t *firsts = cz_allocate(island->body_count, sizeof *firsts);
        cz_status status = firsts ? weave(share, island, firsts, memory, error) : cz_fail_memory(error);
        cz_free(firsts);
        CZ_TRY(status);
    }
    memory->rig.gravity = share->forces.timing.gravity;
    memory->rig.steps = MOST_TRIES * share->tick;
    for (size_t index = 0, first = 0; index < island->body_count;
         first += thin_of(share, island, index++)->vertex_count) {
        load_body(share, island, index, first);
    }
    return CZ_OK;
}

/* In the anchor's frame. False for a pin to a vertex that the anchor no longer has. */
static bool find_tie_point(const cz_body *anchor, const cz_pose *pose, cz_thin_pin *pin, cz_vec3 position,
                           cz_vec3 *point)
{
    if (pin->anchor_vertex != CZ_NO_FEATURE) {
        bool exists = cz_geometry_thin(anchor->geometry) &&
                      pin->anchor_vertex < cz_deformed_vertex_count(anchor->geometry);
        *point = exists
                     ? cz_vec3_load(cz_deformed_vertices(anchor->geometry) + 3 * (size_t)pin->anchor_vertex)
                     : position;
        return exists;
    }
    pin->point = pin->unplaced ? cz_pose_carry(pose, &(cz_pose){.orientation[3] = 1}, position) : pin->point;
    pin->unplaced = false;
    *point = pin->point;
    return true;
}

static bool hold(const cz_share *share, const cz_island *island, cz_thin_pin *pin, uint32_t index)
{
    cz_rig *rig = &cz_island_memory(share, island)->rig;
    cz_particle *particle = &rig->particles.items[index];
    if (!pin->anchor) {
        pin->point = pin->unplaced ? particle->position : pin->point;
        pin->unplaced = false;
        particle->pinned = true;
        particle->velocity = cz_scale(cz_sub(pin->point, particle->position), 1 / share->forces.timing.dt);
        return true;
    }
    uint32_t party = cz_island_find(island, pin->anchor);
    if (party == CZ_NONE || party < island->body_count) {
        return true;
    }
    uint32_t obstacle = party - (uint32_t)island->body_count;
    const cz_body *anchor = cz_island_other(share, island, obstacle);
    cz_vec3 point;
    if (!find_tie_point(anchor, &island->motions[obstacle].start, pin, particle->position, &point)) {
        return true;
    }
    return cz_array_push(&rig->ties, (cz_tie){index, obstacle, cz_obstacle_sees(anchor, point)});
}

bool cz_rigging_pin(cz_share *share, const cz_island *island)
{
    cz_thin_memory *memory = cz_island_memory(share, island);
    const uint32_t *particles = memory->particles.items;
    memory->rig.ties.count = 0;
    for (size_t index = 0; index < island->body_count;
         particles += thin_of(share, island, index++)->vertex_count) {
        cz_thin *thin = cz_body_thin(cz_island_body(share, island, index));
        bool crossed = island->bodies[index].flags & CZ_NOTICE_CROSSED;
        for (size_t i = 0; (crossed || thin->pins) && i < thin->vertex_count; i++) {
            if (crossed) {
                memory->rig.particles.items[particles[i]].pinned = true;
                memory->rig.particles.items[particles[i]].velocity = (cz_vec3){0, 0, 0};
            } else if (thin->pins[i].held && !hold(share, island, &thin->pins[i], particles[i])) {
                return false;
            }
        }
    }
    return cz_burial_mark(share, island);
}

uint32_t cz_rigging_vertex_of(const cz_share *share, const cz_island *island, uint32_t body,
                              uint32_t particle)
{
    const uint32_t *particles = cz_island_memory(share, island)->particles.items;
    for (uint32_t index = 0; index < body; index++) {
        particles += thin_of(share, island, index)->vertex_count;
    }
    for (uint32_t i = 0; i < thin_of(share, island, body)->vertex_count; i++) {
        if (particles[i] == particle) {
            return i;
        }
    }
    return CZ_NO_FEATURE;
}

bool cz_rigging_keep_motion(cz_share *share, const cz_island *island)
{
    const cz_thin_memory *memory = cz_island_memory(share, island);
    const uint32_t *particles = memory->particles.items;
    const cz_sinew *sinew = memory->rig.sinews.items;
    for (size_t index = 0; index < island->body_count; index++) {
        cz_body *body = cz_island_body(share, island, index);
        cz_thin *thin = cz_body_thin(body);
        size_t count = (size_t)(memory->rig.sinews.items + memory->sinew_ends.items[index] - sinew);
        if (!cz_array_reserve(&thin->tensions, count) || !cz_array_reserve(&thin->limits, count)) {
            return false;
        }
        thin->tensions.count = thin->limits.count = count;
        for (size_t i = 0; i < count; i++, sinew++) {
            thin->tensions.items[i] = sinew->tension;
            thin->limits.items[i] = sinew->taut | sinew->crushed << 1;
        }
        if (island->bodies[index].flags & CZ_NOTICE_CROSSED) {
            particles += thin->vertex_count;
            continue;
        }
        cz_vec3 momentum = {0, 0, 0};
        double mass = 0;
        for (size_t i = 0; i < thin->vertex_count; i++) {
            const cz_particle *particle = &memory->rig.particles.items[*particles++];
            thin->velocities.items[i] = particle->velocity;
            momentum = cz_add_scaled(momentum, particle->velocity, particle->mass);
            mass += particle->mass;
        }
        thin->left.velocity = body->twist.velocity = cz_scale(momentum, 1 / mass);
    }
    return true;
}

bool cz_rigging_keep_vertices(cz_share *share, const cz_island *island)
{
    const cz_thin_memory *memory = cz_island_memory(share, island);
    const uint32_t *particles = memory->particles.items;
    cz_vectors *vertices = &share->thin.vertices;
    for (size_t index = 0; index < island->body_count;
         particles += thin_of(share, island, index++)->vertex_count) {
        const cz_body *body = cz_island_body(share, island, index);
        size_t count = cz_body_thin(body)->vertex_count;
        if (island->bodies[index].flags & CZ_NOTICE_CROSSED) {
            continue;
        }
        if (!cz_array_reserve(vertices, count)) {
            return false;
        }
        cz_mat3 rotation = cz_mat3_of_quaternion(body->pose.orientation);
        for (size_t i = 0; i < count; i++) {
            cz_vec3 place = memory->rig.particles.items[particles[i]].position;
            vertices->items[i] = cz_unrotate(&rotation, cz_sub(place, cz_vec3_load(body->pose.position)));
        }
        const double *earlier = body->trail ? cz_deformed_vertices(body->geometry) : NULL;
        if (!cz_form_set(share, island->bodies[index].slot, (const double *)vertices->items, earlier)) {
            return false;
        }
    }
    return true;
}
