#include "server/collision/cavity/glide.h"

#include <string.h>

enum {
    /* Walls met in one move. The rest of the move is then dropped. */
    MOST_BUMPS = 8,
    /* Shortening a move for the vertex may bring an edge, and then a face, into the way. */
    MOST_SHORTENINGS = 4
};

/* The least share of an edge on each side of an inserted particle, which bounds their number. */
#define LEAST_BEAD_SPACING (1.0 / 32)

/* The normals of the last walls, the latest first. */
typedef struct corner {
    cz_vec3 normals[3];
    size_t count;
} corner;

/* Takes out what goes into the latest wall; then keeps to its crease with an earlier one, or stops. */
static cz_vec3 deflect(cz_vec3 motion, const corner *walls, double friction, double restitution)
{
    cz_vec3 normal = walls->normals[0];
    double into = -cz_dot(motion, normal);
    if (into <= 0) {
        return motion;
    }
    cz_vec3 along = cz_add_scaled(motion, normal, into);
    for (size_t i = 1; i < walls->count; i++) {
        cz_vec3 crease = cz_direction_of(cz_cross(normal, walls->normals[i]));
        if (cz_dot(along, walls->normals[i]) < 0 && !cz_vec3_is_zero(crease)) {
            along = cz_scale(crease, cz_dot(crease, motion));
            bool cornered = walls->count == 3 && cz_dot(along, walls->normals[3 - i]) < 0;
            along = cornered ? (cz_vec3){0, 0, 0} : along;
            break;
        }
    }
    double length = cz_length(along);
    along = cz_scale(along, length > friction * into ? 1 - friction * into / length : 0);
    return cz_add_scaled(along, normal, restitution * into);
}

/* Normals this near are one wall's, as on two tiles of a face. Rounding would give their crease any
 * direction. */
#define SAME_WALL 1e-7

static void add_wall(corner *walls, cz_vec3 normal)
{
    corner before = *walls;
    *walls = (corner){{normal}, 1};
    for (size_t i = 0; i < before.count && walls->count < 3; i++) {
        if (cz_length(cz_sub(before.normals[i], normal)) > SAME_WALL) {
            walls->normals[walls->count++] = before.normals[i];
        }
    }
}

static void record(const cz_runner *runner, const cz_block *block, double time)
{
    cz_mobile *mobile = runner->mobile;
    const cz_tile *tile = cz_dart_tile(runner->walker->cavity, block->wall);
    cz_bump bump = {block->kind,  runner->vertex, block->kind == CZ_BUMP_FACE ? block->triangle : CZ_NONE,
                    tile->cell,   tile->face,     time,
                    block->point, block->normal};
    if (block->kind == CZ_BUMP_EDGE || runner->bead != CZ_NONE) {
        uint32_t edge =
            runner->bead != CZ_NONE ? mobile->beads.items[runner->bead].edge : block->partner.edge;
        const uint32_t *ends = mobile->wiring->edges.items + 2 * edge;
        bump.kind = CZ_BUMP_EDGE;
        bump.vertex = runner->bead != CZ_NONE ? ends[0] : runner->vertex;
        bump.other = ends[0] ^ ends[1] ^ bump.vertex;
    }
    runner->walker->out_of_memory |= !cz_array_push(&mobile->bumps, bump);
}

/* Goes to the goal, or to a skin short of what is in the way. `gap` is then how far that still is. */
static cz_outcome advance(const cz_runner *runner, cz_vec3 goal, cz_block *block, double *gap)
{
    cz_berth *berth = &runner->mote->berth;
    double skin = runner->walker->cavity->skin;
    cz_vec3 step = cz_sub(goal, berth->position);
    cz_berth end;
    cz_outcome outcome = cz_runner_sweep(runner, goal, &end, block);
    if (outcome != CZ_WALK_COLLISION) {
        *berth = end;
        return outcome;
    }
    for (int round = 0; round < MOST_SHORTENINGS; round++) {
        double closing = -cz_dot(block->normal, step);
        *gap = block->time * closing;
        if (*gap <= 2 * skin) {
            break;
        }
        double share = block->time - skin / closing;
        cz_block earlier;
        if (cz_runner_sweep(runner, cz_add_scaled(berth->position, step, share), &end, &earlier) !=
            CZ_WALK_COLLISION) {
            *berth = end;
            *gap = skin;
            break;
        }
        *block = earlier;
        block->time *= share;
    }
    return CZ_WALK_COLLISION;
}

static bool insert_bead(const cz_runner *runner, const cz_block *block)
{
    cz_mobile *mobile = runner->mobile;
    const cz_partner *partner = &block->partner;
    if (block->kind != CZ_BUMP_EDGE || runner->vertex == CZ_NONE) {
        return false;
    }
    cz_vec3 far = partner->mote->berth.position;
    cz_vec3 piece = cz_sub(far, runner->mote->berth.position);
    double share = cz_dot(cz_sub(block->point, runner->mote->berth.position), piece) / cz_dot(piece, piece);
    double span = partner->ratio - partner->own_ratio;
    cz_bead bead = {*runner->mote, partner->edge, partner->own_ratio + share * span};
    cz_dart wall;
    cz_piercing found;
    if (!(fmin(share, 1 - share) * fabs(span) >= LEAST_BEAD_SPACING) ||
        cz_walk(runner->walker, &bead.mote.berth, cz_add_scaled(bead.mote.berth.position, piece, share),
                &wall) == CZ_WALK_COLLISION ||
        !cz_edge_is_clear(runner->walker, &bead.mote.berth, &partner->mote->berth, &found)) {
        return false;
    }
    if (!cz_array_reserve(&mobile->beads, mobile->beads.count + 1)) {
        runner->walker->out_of_memory = true;
        return false;
    }
    cz_bead *slot = mobile->beads.items + partner->gap;
    memmove(slot + 1, slot, (mobile->beads.count++ - partner->gap) * sizeof *slot);
    bead.mote.velocity = (cz_vec3){0, 0, 0};
    *slot = bead;
    return true;
}

bool cz_runner_glide(const cz_runner *runner, cz_vec3 goal)
{
    static const cz_mobile_rules loose = {.reaction = CZ_REACTION_SLIDE};
    const cz_mobile_rules *rules =
        runner->vertex == CZ_NONE && runner->bead == CZ_NONE ? &loose : &runner->mobile->rules;
    cz_mote *mote = runner->mote;
    double skin = runner->walker->cavity->skin;
    corner walls = {.count = 0};
    double elapsed = 0;
    for (int bumps = 0; bumps < MOST_BUMPS; bumps++) {
        cz_block block;
        double gap = 0;
        cz_outcome outcome = advance(runner, goal, &block, &gap);
        if (outcome != CZ_WALK_FREE) {
            elapsed += (1 - elapsed) * block.time;
            record(runner, &block, elapsed);
        }
        if (outcome != CZ_WALK_COLLISION) {
            return bumps == 0;
        }
        if (rules->reaction == CZ_REACTION_STOP) {
            mote->velocity = (cz_vec3){0, 0, 0};
            break;
        }
        if (rules->reaction == CZ_REACTION_INSERT && insert_bead(runner, &block)) {
            continue;
        }
        add_wall(&walls, block.normal);
        mote->velocity = deflect(mote->velocity, &walls, rules->friction, rules->restitution);
        cz_vec3 rest = deflect(cz_sub(goal, mote->berth.position), &walls, rules->friction, 0);
        if (cz_length(rest) <= skin) {
            break;
        }
        /* A slide that started on the wall itself would be rounded into it. */
        goal = cz_add(mote->berth.position, cz_add_scaled(rest, block.normal, gap < skin / 2 ? skin : 0));
    }
    return false;
}
