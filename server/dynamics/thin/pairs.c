#include "server/dynamics/thin/pairs.h"

#include "server/collision/mesh/soft.h"
#include "server/dynamics/thin/rough_foot.h"
#include "server/dynamics/thin/skin.h"

/* Of the room above the floor at the start: nearer than this to the floor is at it. */
#define ARRIVAL 0.01

/* The true distance lies between a foot's gap and its distance. Where those agree to this share, a rough foot
 * will do. */
#define PROVEN_FOOT 1e-9

enum {
    MOST_ADVANCES = 64
};

/* A pair's points, in the order that its test takes them. */
typedef struct figure {
    cz_pairing pairing;
    cz_sweep_kind kind;
    uint32_t obstacle;
    uint32_t points[4];
    uint32_t first_own, own_end;  /* those are particles, and the others a mesh's vertices */
    const cz_obstacle_part *part; /* in place of those */
} figure;

static inline figure figure_of(const cz_rig *rig, const cz_thin_pair *pair)
{
    figure made = {.pairing = cz_pairing_of(pair->key),
                   .obstacle = (uint32_t)(pair->key[0] >> CZ_OBSTACLE_SHIFT) - 1};
    uint32_t first = (uint32_t)(pair->key[0] >> 3);
    uint64_t second = pair->key[1];
    uint32_t own_count = cz_pairing_own_count(made.pairing);
    const uint32_t *own = own_count == 1   ? &first
                          : own_count == 2 ? rig->edges.items[first].ends
                                           : rig->faces.items[first].corners;
    made.kind = own_count == 2 ? CZ_SWEEP_EDGE_EDGE : CZ_SWEEP_VERTEX_TRIANGLE;
    made.first_own = made.pairing == CZ_FACE_CORNER;
    made.own_end = made.obstacle == CZ_NONE ? 4 : made.first_own + own_count;
    for (uint32_t k = 0; k < own_count; k++) {
        made.points[made.first_own + k] = own[k];
    }
    uint32_t side[3] = {(uint32_t)(second >> 32), (uint32_t)second};
    const uint32_t *rest = NULL;
    switch (made.pairing) {
    case CZ_VERTEX_FACE:
        rest = rig->faces.items[second].corners;
        break;
    case CZ_EDGE_EDGE:
        rest = rig->edges.items[second].ends;
        break;
    case CZ_VERTEX_TRIANGLE:
        cz_skin_corners(&rig->obstacles.items[made.obstacle].skin, (uint32_t)second, side);
        rest = side;
        break;
    case CZ_EDGE_SIDE:
        rest = side;
        break;
    case CZ_FACE_CORNER:
        made.points[0] = (uint32_t)second;
        break;
    default:
        made.part = &rig->obstacles.items[made.obstacle].parts[second];
    }
    for (uint32_t k = own_count; rest && k < 4; k++) {
        made.points[k] = rest[k - own_count];
    }
    return made;
}

void cz_thin_pair_parties(const cz_rig *rig, const uint64_t *key, uint32_t *parties)
{
    cz_pairing pairing = cz_pairing_of(key);
    uint32_t first = (uint32_t)(key[0] >> 3);
    uint32_t count = cz_pairing_own_count(pairing);
    parties[0] = count == 1   ? rig->particles.items[first].body
                 : count == 2 ? rig->edges.items[first].body
                              : rig->faces.items[first].body;
    parties[1] = pairing == CZ_VERTEX_FACE ? rig->faces.items[key[1]].body
                 : pairing == CZ_EDGE_EDGE ? rig->edges.items[key[1]].body
                                           : rig->body_count + (uint32_t)(key[0] >> CZ_OBSTACLE_SHIFT) - 1;
}

cz_snag cz_thin_pair_snag(const cz_rig *rig, const cz_thin_pair *pair, const cz_touch *touch)
{
    cz_snag snag = {.particles = {CZ_NONE, CZ_NONE}};
    cz_thin_pair_parties(rig, pair->key, snag.parties);
    double shares[2] = {0, 0};
    for (uint32_t k = 0; k < touch->count; k++) {
        int side = touch->weights[k] < 0;
        if (fabs(touch->weights[k]) > shares[side]) {
            shares[side] = fabs(touch->weights[k]);
            snag.particles[side] = touch->particles[k];
        }
    }
    return snag;
}

static inline void place(const cz_rig *rig, const figure *of, int when, cz_vec3 *places)
{
    for (uint32_t k = 0; k < 4; k++) {
        places[k] = k >= of->first_own && k < of->own_end
                        ? cz_place_seen_by(rig->work, of->obstacle, of->points[k], when)
                    : of->part ? places[k - 1]
                               : cz_skin_vertex(rig->work, &rig->obstacles.items[of->obstacle].skin,
                                                of->points[k], when);
    }
}

static cz_touch touch_of_strike(const cz_rig *rig, const figure *of, const cz_vec3 *places,
                                const cz_strike *strike)
{
    uint32_t first_count = of->kind == CZ_SWEEP_EDGE_EDGE ? 2 : 1;
    double sign = of->first_own ? -1 : 1;
    cz_touch touch = {.obstacle = of->obstacle, .normal = cz_scale(strike->normal, -sign)};
    for (uint32_t k = 0; k < 4; k++) {
        double weight = (k < first_count ? sign : -sign) * strike->weights[k];
        if (k >= of->first_own && k < of->own_end) {
            touch.particles[touch.count] = of->points[k];
            touch.weights[touch.count++] = weight;
        } else {
            touch.anchor = cz_add_scaled(touch.anchor, places[k], -weight);
            cz_vec3 velocity =
                cz_skin_velocity(rig->work, &rig->obstacles.items[of->obstacle].skin, of->points[k]);
            touch.drift = cz_add_scaled(touch.drift, velocity, -weight);
        }
    }
    return touch;
}

static cz_touch touch_of_contact(const figure *of, const cz_vec3 *places, const cz_contact *contact)
{
    static const cz_tri corners = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    cz_touch touch = {.count = of->own_end,
                      .particles = {of->points[0], of->points[1], of->points[2]},
                      .obstacle = of->obstacle,
                      .weights = {1},
                      .normal = cz_neg(cz_vec3_load(contact->normal)),
                      .anchor = cz_vec3_load(contact->points[0].b)};
    cz_vec3 point = cz_vec3_load(contact->points[0].a);
    if (touch.count == 2) {
        cz_vec3 along = cz_sub(places[1], places[0]);
        double share = cz_dot(cz_sub(point, places[0]), along) / (cz_dot(along, along) + CZ_NO_LENGTH);
        touch.weights[1] = fmin(fmax(share, 0), 1);
        touch.weights[0] = 1 - touch.weights[1];
    } else if (touch.count == 3) {
        cz_vec3_store(touch.weights,
                      cz_tri_blend(&(cz_tri){{places[0], places[1], places[2]}}, point, &corners));
    }
    return touch;
}

static bool meet_part(const figure *of, const cz_vec3 *places, double reach, cz_contact *contact)
{
    return cz_tri_contact(&(cz_tri){{places[0], places[1], places[2]}}, 0, of->part->geometry,
                          &of->part->pose, reach, contact);
}

bool cz_thin_pair_measure(const cz_rig *rig, cz_thin_pair *pair, double reach, cz_touch *touch)
{
    figure of = figure_of(rig, pair);
    cz_vec3 places[4];
    place(rig, &of, 0, places);
    if (of.part) {
        cz_contact contact;
        if (!meet_part(&of, places, reach, &contact)) {
            return false;
        }
        pair->distance = contact.distance;
        pair->normal = cz_vec3_load(contact.normal);
        if (touch) {
            *touch = touch_of_contact(&of, places, &contact);
        }
        return true;
    }
    cz_patch patch = cz_patch_of(of.kind, places);
    cz_foot foot = cz_foot_roughly(of.kind, &patch);
    if (foot.distance > reach) {
        return false;
    }
    foot.normal = cz_scale(cz_patch_point(&patch, foot.u, foot.v), 1 / foot.distance);
    foot.gap = cz_patch_gap(of.kind, &patch, foot.normal);
    if (!(foot.gap > (1 - PROVEN_FOOT) * foot.distance)) {
        foot = cz_patch_foot(of.kind, &patch);
    }
    pair->distance = foot.gap;
    pair->normal = foot.normal;
    if (touch) {
        cz_strike strike = {.normal = foot.normal};
        cz_strike_weigh(of.kind, &foot, &strike);
        *touch = touch_of_strike(rig, &of, places, &strike);
    }
    return foot.gap <= reach;
}

double cz_thin_pair_kinship(const cz_rig *rig, const cz_thin_pair *pair)
{
    figure of = figure_of(rig, pair);
    cz_vec3 charts[4];
    if (!cz_rig_charts(rig, of.points, charts)) {
        return INFINITY;
    }
    cz_patch patch = cz_patch_of(of.kind, charts);
    return cz_foot_roughly(of.kind, &patch).distance;
}

/* How much of a gap along the normal, from the thin primitive to the part, has closed at the end. */
static double closing(const cz_vec3 *from, const cz_vec3 *to, cz_vec3 normal)
{
    return cz_tri_high(&(cz_tri){{to[0], to[1], to[2]}}, normal) -
           cz_tri_high(&(cz_tri){{from[0], from[1], from[2]}}, normal);
}

/* Conservative advancement (Mirtich, 1996). The plane that parts them now does so until a corner has reached
 * it, which is no sooner than in proportion. */
static bool dips_to_part(const figure *of, const cz_thin_pair *pair, const cz_vec3 *start, const cz_vec3 *end,
                         double floor, cz_touch *touch)
{
    cz_vec3 now[4] = {start[0], start[1], start[2]};
    cz_contact contact = {.distance = pair->distance};
    cz_vec3 normal = pair->normal;
    for (int advances = 1;; advances++) {
        double room = contact.distance - floor;
        double closed = closing(now, end, normal);
        if (closed < room) {
            return false;
        }
        for (size_t k = 0; k < 3; k++) {
            now[k] = cz_blend(now[k], end[k], (1 - ARRIVAL / 2) * room / closed);
        }
        meet_part(of, now, INFINITY, &contact);
        normal = cz_vec3_load(contact.normal);
        if (contact.distance - floor <= ARRIVAL * (pair->distance - floor) || advances == MOST_ADVANCES) {
            *touch = touch_of_contact(of, now, &contact);
            return true;
        }
    }
}

bool cz_thin_pair_dips(const cz_rig *rig, const cz_thin_pair *pair, double floor, cz_touch *touch)
{
    figure of = figure_of(rig, pair);
    cz_vec3 start[4];
    cz_vec3 end[4];
    place(rig, &of, 1, end);
    if (!of.part) {
        /* The gap along a fixed normal is concave in time, so it is least at an end. */
        cz_patch patch = cz_patch_of(of.kind, end);
        if (cz_patch_gap(of.kind, &patch, pair->normal) > floor) {
            return false;
        }
    }
    place(rig, &of, 0, start);
    if (of.part) {
        return dips_to_part(&of, pair, start, end, floor, touch);
    }
    cz_strike strike;
    if (!cz_primitives_hit(of.kind, start, end, floor, &strike)) {
        return false;
    }
    *touch = touch_of_strike(rig, &of, start, &strike);
    return true;
}
