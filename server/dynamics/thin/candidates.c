#include "server/dynamics/thin/candidates.h"

#include <float.h>

#include "server/base/sort.h"
#include "server/collision/mesh/link.h"
#include "server/dynamics/thin/skin.h"

/* Room around a path, as a share of its length, and of the particle's radius. */
#define SLACK 0.2

/* Primitives of one body are neighbours in the material if they lie closer there than their thickness. Those
 * keep only this share of their distance, so that they do not push at rest and yet cannot cross. */
#define NEIGHBOURS_SHARE 0.7

enum {
    /* More are a sign of a step that has blown up, and would take time with the square of the particles. */
    PAIRS_A_PARTICLE = 2000
};

static cz_extent point_extent(cz_vec3 point)
{
    return (cz_extent){point, point};
}

static bool find_boxes(cz_rig *rig, bool widen)
{
    cz_rig_work *work = rig->work;
    cz_candidates *all = &work->candidates;
    if (!cz_array_reserve(&all->boxes, rig->particles.count) ||
        !cz_array_reserve(&all->travels, rig->particles.count)) {
        return false;
    }
    for (size_t i = 0; i < rig->particles.count; i++) {
        cz_vec3 start = work->starts.items[i];
        cz_vec3 end = work->ends.items[i];
        double slack = SLACK * (cz_length(cz_sub(end, start)) + rig->particles.items[i].radius);
        cz_extent box = cz_extent_grow(cz_extent_join(point_extent(start), point_extent(end)), slack);
        box = all->boxes.items[i] = widen ? cz_extent_join(box, all->boxes.items[i]) : box;
        all->travels.items[i] = cz_length(
            cz_extent_join(point_extent(cz_sub(start, box.low)), point_extent(cz_sub(box.high, start))).high);
    }
    for (size_t i = 0; i < rig->obstacles.count; i++) {
        cz_frames *frames = &work->frames.items[i];
        double room = frames->node == CZ_NONE ? 1 : 1 + 2 * SLACK;
        frames->speed_bound = fmax(room * cz_length(frames->velocity), widen ? frames->speed_bound : 0);
        frames->spin_bound = fmax(room * cz_length(frames->spin), widen ? frames->spin_bound : 0);
    }
    return true;
}

bool cz_candidates_hold(const cz_rig *rig)
{
    const cz_rig_work *work = rig->work;
    bool hold = true;
    for (size_t i = 0; i < rig->particles.count; i++) {
        cz_extent end = point_extent(work->ends.items[i]);
        hold &= cz_extents_meet(&end, &work->candidates.boxes.items[i]);
    }
    for (size_t i = 0; i < rig->obstacles.count; i++) {
        const cz_frames *frames = &work->frames.items[i];
        hold &= cz_length(frames->velocity) <= frames->speed_bound &&
                cz_length(frames->spin) <= frames->spin_bound;
    }
    return hold;
}

/* A vertex, an edge or a face. */
typedef struct primitive {
    uint32_t index, count, body;
    const uint32_t *particles;
    double radius;
} primitive;

static primitive primitive_at(const cz_rig *rig, uint32_t count, const uint32_t *index)
{
    if (count == 1) {
        return (primitive){*index, 1, rig->particles.items[*index].body, index,
                           rig->particles.items[*index].radius};
    }
    return count == 2 ? (primitive){*index, 2, rig->edges.items[*index].body, rig->edges.items[*index].ends,
                                    rig->edges.items[*index].radius}
                      : (primitive){*index, 3, rig->faces.items[*index].body,
                                    rig->faces.items[*index].corners, rig->faces.items[*index].radius};
}

static size_t primitive_count(const cz_rig *rig, uint32_t count)
{
    return count == 1 ? rig->particles.count : count == 2 ? rig->edges.count : rig->faces.count;
}

static bool is_pinned(const cz_rig *rig, const primitive *own)
{
    bool pinned = true;
    for (uint32_t k = 0; k < own->count; k++) {
        pinned &= rig->particles.items[own->particles[k]].pinned;
    }
    return pinned;
}

static bool is_buried(const cz_rig *rig, const primitive *own, uint32_t obstacle)
{
    bool buried = false;
    for (uint32_t k = 0; k < own->count; k++) {
        buried |= rig->particles.items[own->particles[k]].buried_in == obstacle + 1;
    }
    return buried;
}

static double travel_of(const cz_rig *rig, const primitive *own)
{
    double most = 0;
    for (uint32_t k = 0; k < own->count; k++) {
        most = CZ_MAX(most, rig->work->candidates.travels.items[own->particles[k]]);
    }
    return most;
}

/* Pairs that start farther apart need no contact. */
static double reach_of(const cz_rig *rig, double thickness, double travel)
{
    double floor = rig->response == CZ_RESPONSE_PROGRAMME ? CZ_PROGRAMME_FLOOR : CZ_SPRINGS_FLOOR;
    return CZ_MAX(CZ_CONTACT_REACH * thickness, floor * thickness + travel);
}

static bool offer(cz_rig *rig, cz_thin_pair pair, double travel)
{
    cz_candidates *all = &rig->work->candidates;
    all->too_many |= all->pairs.count > PAIRS_A_PARTICLE * rig->particles.count;
    if (all->too_many || !cz_thin_pair_measure(rig, &pair, reach_of(rig, pair.thickness, travel), NULL)) {
        return true;
    }
    if (!cz_thin_pair_has_obstacle(&pair)) {
        pair.thickness = fmin(pair.thickness, NEIGHBOURS_SHARE * cz_thin_pair_kinship(rig, &pair));
    }
    return pair.distance > reach_of(rig, pair.thickness, travel) || cz_array_push(&all->pairs, pair);
}

/* ---- With obstacles, in their frames. */

static bool offer_mesh(cz_rig *rig, uint32_t obstacle, const primitive *own, cz_extent extent, double travel)
{
    cz_candidates *all = &rig->work->candidates;
    const cz_obstacle_skin *skin = &rig->obstacles.items[obstacle].skin;
    double thickness = own->radius + skin->mesh->radius;
    travel += skin->farthest * rig->work->h / rig->work->whole;
    double reach = reach_of(rig, thickness, travel);
    cz_vec3 from = all->seen.items[own->particles[0]];
    cz_vec3 to = all->seen.items[own->particles[own->count - 1]];
    extent = cz_extent_grow(extent, reach + skin->farthest);
    all->found.count = all->sides.count = 0;
    if (!cz_skin_find(skin, &extent, &all->found) ||
        !cz_array_reserve(&all->sides, 3 * all->found.count + 1)) {
        return false;
    }
    for (size_t i = 0; i < all->found.count; i++) {
        uint32_t corners[3];
        cz_skin_corners(skin, all->found.items[i], corners);
        cz_tri tri;
        for (size_t k = 0; k < 3; k++) {
            tri.at[k] = cz_skin_vertex(rig->work, skin, corners[k], 0);
        }
        if (own->count < 3 && cz_link_clears(from, to, &tri, reach)) {
            continue;
        }
        for (size_t k = 0; k < (own->count == 1 ? 1 : 3); k++) {
            uint64_t low = CZ_MIN(corners[k], corners[(k + 1) % 3]);
            uint64_t high = CZ_MAX(corners[k], corners[(k + 1) % 3]);
            all->sides.items[all->sides.count++] = own->count == 1   ? all->found.items[i]
                                                   : own->count == 2 ? low << 32 | high
                                                                     : corners[k];
        }
    }
    bool offered = cz_sort(all->sides.items, all->sides.count, sizeof(uint64_t), 1);
    cz_pairing pairing = (cz_pairing)(CZ_VERTEX_TRIANGLE + own->count - 1);
    for (size_t i = 0; offered && i < all->sides.count; i++) {
        offered = (i > 0 && all->sides.items[i] == all->sides.items[i - 1]) ||
                  offer(rig, cz_thin_pair_of(pairing, obstacle, own->index, all->sides.items[i], thickness),
                        travel);
    }
    return offered;
}

/* How far a primitive within this extent of an obstacle's frame may move there, beyond its own travel. */
static double passing_of(const cz_rig *rig, uint32_t obstacle, cz_extent extent)
{
    const cz_frames *frames = &rig->work->frames.items[obstacle];
    double arm = cz_length(cz_extent_join(point_extent(cz_neg(extent.low)), point_extent(extent.high)).high);
    return rig->work->h * (frames->speed_bound + frames->spin_bound * arm);
}

/* A bit for each side of the extent that a point is beyond (Cohen and Sutherland). */
static uint8_t sides_passed(cz_vec3 point, const cz_extent *extent)
{
    return (uint8_t)((point.x < extent->low.x) | (point.y < extent->low.y) << 1 |
                     (point.z < extent->low.z) << 2 | (point.x > extent->high.x) << 3 |
                     (point.y > extent->high.y) << 4 | (point.z > extent->high.z) << 5);
}

/* The particles' starts as an obstacle sees them. */
typedef struct view {
    uint32_t obstacle;
    cz_extent all;
    double reach; /* the most that any primitive has */
} view;

static view view_from(cz_rig *rig, uint32_t obstacle)
{
    cz_candidates *all = &rig->work->candidates;
    double radius = 0;
    double travel = 0;
    for (uint32_t i = 0; i < rig->particles.count; i++) {
        all->seen.items[i] = cz_place_seen_by(rig->work, obstacle, i, 0);
        radius = CZ_MAX(radius, rig->particles.items[i].radius);
        travel = CZ_MAX(travel, all->travels.items[i]);
    }
    cz_extent extent = cz_extent_around(all->seen.items, rig->particles.count);
    return (view){obstacle, extent, reach_of(rig, radius, travel + passing_of(rig, obstacle, extent))};
}

/* With no part, the mesh. */
static bool offer_primitive(cz_rig *rig, uint32_t obstacle, const cz_obstacle_part *part,
                            const cz_extent *around, const primitive *own)
{
    const cz_obstacle *whole = &rig->obstacles.items[obstacle];
    if ((whole->mass == 0 && is_pinned(rig, own)) || is_buried(rig, own, obstacle)) {
        return true;
    }
    const cz_vec3 *seen = rig->work->candidates.seen.items;
    cz_extent extent = point_extent(seen[own->particles[0]]);
    for (uint32_t k = 1; k < own->count; k++) {
        extent = cz_extent_join(extent, point_extent(seen[own->particles[k]]));
    }
    double travel = travel_of(rig, own) + passing_of(rig, obstacle, extent);
    if (!part) {
        return offer_mesh(rig, obstacle, own, extent, travel);
    }
    extent = cz_extent_grow(extent, reach_of(rig, own->radius, travel));
    cz_pairing pairing = (cz_pairing)(CZ_VERTEX_PART + own->count - 1);
    return !cz_extents_meet(&extent, around) ||
           offer(rig,
                 cz_thin_pair_of(pairing, obstacle, own->index, (uint64_t)(part - whole->parts), own->radius),
                 travel);
}

static bool offer_obstacle(cz_rig *rig, const view *from, const cz_obstacle_part *part)
{
    cz_candidates *all = &rig->work->candidates;
    cz_extent around = from->all;
    if (part) {
        cz_dop bounds = {0};
        cz_geometry_bounds(part->geometry, &part->pose, 0, &(cz_bounds_hint){0}, &bounds);
        around = (cz_extent){{bounds.low[0], bounds.low[1], bounds.low[2]},
                             {bounds.high[0], bounds.high[1], bounds.high[2]}};
    }
    cz_extent reached = cz_extent_grow(around, from->reach);
    if (!cz_extents_meet(&reached, &from->all)) {
        return true;
    }
    for (size_t i = 0; i < rig->particles.count; i++) {
        all->sides_passed.items[i] = sides_passed(all->seen.items[i], &reached);
    }
    /* Whatever is nearest to a plane, some vertex is. If that is pinned, only its edges can tell. */
    bool plane = part && isinf(cz_geometry_diameter(part->geometry));
    bool offered = true;
    bool passes = false;
    uint32_t body = CZ_NONE;
    for (uint32_t count = 1; count <= (plane ? 2 : 3); count++) {
        for (uint32_t index = 0; offered && index < primitive_count(rig, count); index++) {
            primitive own = primitive_at(rig, count, &index);
            const uint8_t *passed = all->sides_passed.items;
            if (passed[own.particles[0]] & passed[own.particles[count / 2]] &
                    passed[own.particles[count - 1]] ||
                (plane && count == 2 && !rig->particles.items[own.particles[0]].pinned &&
                 !rig->particles.items[own.particles[1]].pinned)) {
                continue;
            }
            passes =
                own.body == body ? passes : cz_rig_parts(rig, own.body, rig->body_count + from->obstacle);
            body = own.body;
            offered = passes || offer_primitive(rig, from->obstacle, part, &around, &own);
        }
    }
    return offered;
}

/* ---- With each other. */

static inline cz_extent box_of(const cz_rig *rig, const primitive *own)
{
    const cz_extent *boxes = rig->work->candidates.boxes.items;
    cz_extent extent = boxes[own->particles[0]];
    for (uint32_t k = 1; k < own->count; k++) {
        extent = cz_extent_join(extent, boxes[own->particles[k]]);
    }
    return extent;
}

static bool share_a_particle(const primitive *a, const primitive *b)
{
    bool shared = false;
    for (uint32_t i = 0; i < a->count; i++) {
        for (uint32_t k = 0; k < b->count; k++) {
            shared |= a->particles[i] == b->particles[k];
        }
    }
    return shared;
}

typedef struct meeting {
    cz_pair_walk walk;
    cz_rig *rig;
    cz_pairing pairing;
    bool failed;
} meeting;

static void meet(cz_pair_walk *walk, uint32_t a, uint32_t b)
{
    meeting *self = (meeting *)walk;
    cz_rig *rig = self->rig;
    bool edges = self->pairing == CZ_EDGE_EDGE;
    const uint32_t indices[] = {edges ? CZ_MIN(a, b) : a, edges ? CZ_MAX(a, b) : b};
    primitive own = primitive_at(rig, edges ? 2 : 1, &indices[0]);
    primitive other = primitive_at(rig, edges ? 2 : 3, &indices[1]);
    if (share_a_particle(&own, &other) || (is_pinned(rig, &own) && is_pinned(rig, &other))) {
        return;
    }
    /* The finders propose more pairs as they age, and the answer must not depend on that. */
    cz_extent extent = cz_extent_grow(box_of(rig, &own), own.radius + other.radius);
    cz_extent others = box_of(rig, &other);
    self->failed |=
        cz_extents_meet(&extent, &others) && !cz_rig_parts(rig, own.body, other.body) &&
        !offer(rig,
               cz_thin_pair_of(self->pairing, CZ_NONE, own.index, other.index, own.radius + other.radius),
               travel_of(rig, &own) + travel_of(rig, &other));
    walk->limit = self->failed || rig->work->candidates.too_many ? -INFINITY : 0;
}

static bool refit(cz_rig *rig, uint32_t count, float room)
{
    cz_candidates *all = &rig->work->candidates;
    cz_indices *corners = &all->corners[count - 1];
    for (uint32_t index = (uint32_t)corners->count / 3; index < primitive_count(rig, count); index++) {
        primitive own = primitive_at(rig, count, &index);
        if (!cz_array_reserve(corners, corners->count + 3)) {
            return false;
        }
        for (uint32_t k = 0; k < 3; k++) {
            corners->items[corners->count++] = own.particles[k % count];
        }
    }
    all->finders[count - 1].count = (uint32_t)primitive_count(rig, count);
    return cz_finder_update(&all->finders[count - 1],
                            (cz_finder_source){corners->items, all->lows.items, all->highs.items, room});
}

static bool offer_thin(cz_rig *rig)
{
    static const cz_mat3 unturned = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    cz_candidates *all = &rig->work->candidates;
    if (!cz_array_reserve(&all->lows, rig->particles.count) ||
        !cz_array_reserve(&all->highs, rig->particles.count)) {
        return false;
    }
    double radius = 0;
    double reach = 0;
    for (size_t i = 0; i < rig->particles.count; i++) {
        cz_vec3 low = cz_sub(all->boxes.items[i].low, rig->work->starts.items[0]);
        all->lows.items[i] = cz_quad_of(low);
        all->highs.items[i] = cz_quad_of(cz_sub(all->boxes.items[i].high, rig->work->starts.items[0]));
        radius = CZ_MAX(radius, rig->particles.items[i].radius);
        reach = CZ_MAX(reach, fabs(low.x) + fabs(low.y) + fabs(low.z) + 2 * all->travels.items[i]);
    }
    float room = (float)(radius + 2 * FLT_EPSILON * (reach + radius));
    meeting self = {.walk.visit = meet, .rig = rig, .pairing = CZ_EDGE_EDGE};
    if (!refit(rig, 2, room) || (rig->faces.count && !(refit(rig, 1, room) && refit(rig, 3, room)))) {
        return false;
    }
    cz_finder_own_pairs(&all->finders[1], &self.walk);
    self.pairing = CZ_VERTEX_FACE;
    if (rig->faces.count && !self.failed) {
        cz_finder_pairs(&all->finders[0], &all->finders[2], &unturned, (cz_vec3){0, 0, 0}, &self.walk);
    }
    return !self.failed;
}

bool cz_candidates_find(cz_rig *rig, bool widen)
{
    cz_candidates *all = &rig->work->candidates;
    all->pairs.count = 0;
    all->too_many = false;
    bool found = find_boxes(rig, widen) && cz_array_reserve(&all->seen, rig->particles.count) &&
                 cz_array_reserve(&all->sides_passed, rig->particles.count);
    for (uint32_t index = 0; found && index < rig->obstacles.count; index++) {
        const cz_obstacle *obstacle = &rig->obstacles.items[index];
        view from = view_from(rig, index);
        found = !obstacle->skin.mesh || offer_obstacle(rig, &from, NULL);
        for (size_t i = 0; found && obstacle->parts && i < obstacle->part_count; i++) {
            found = offer_obstacle(rig, &from, &obstacle->parts[i]);
        }
    }
    bool alone = rig->body_count == 1 && cz_rig_parts(rig, 0, 0);
    return found && (rig->detector == CZ_DETECTOR_TRACKED || alone || offer_thin(rig));
}

void cz_candidates_free(cz_candidates *candidates)
{
    cz_array_free(&candidates->pairs);
    cz_array_free(&candidates->boxes);
    cz_array_free(&candidates->travels);
    cz_array_free(&candidates->lows);
    cz_array_free(&candidates->highs);
    for (size_t i = 0; i < CZ_COUNT_OF(candidates->finders); i++) {
        cz_array_free(&candidates->corners[i]);
        cz_finder_free(&candidates->finders[i]);
    }
    cz_array_free(&candidates->seen);
    cz_array_free(&candidates->sides_passed);
    cz_array_free(&candidates->found);
    cz_array_free(&candidates->sides);
}
