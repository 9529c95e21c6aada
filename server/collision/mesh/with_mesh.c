/* Two meshes. Every two triangles that overlap are a site, and so are two that are apart where both surfaces
 * have their normal. An overlap whose normal is false takes another. */
#include <stdlib.h>

#include "server/collision/mesh/meeting.h"

/* Overlaps lie flat across a direction if their spread along it is under this share of that along another.
 */
#define MUCH_FLATTER 0.3

enum {
    MOST_PAIRS = 4 * CZ_MAX_SITES,
    TRUE_NORMALS = 8,
    KNOWN_FACES = 64
};

typedef struct near_pair {
    cz_distance contact;
    bool is_true;
    cz_vec3 faces[2]; /* of a false overlap: each triangle's normal, from our mesh to theirs, or zero */
} near_pair;

/* The sums that give the variance of points along any direction. */
typedef struct scatter {
    double count;
    cz_vec3 origin, sum;
    cz_mat3 products;
} scatter;

typedef struct known_face {
    uint32_t triangle; /* from 1 */
    cz_vec3 normal;
} known_face;

typedef struct gathering {
    cz_meeting meeting;
    double bound; /* the margin, or less if there are too many pairs */
    bool cut;
    CZ_ARRAY(near_pair) pairs;
    const cz_distance *leaders[TRUE_NORMALS]; /* the deepest true contacts that differ in normal */
    size_t leader_count;
    scatter overlaps[2];
    cz_vec3 flattest; /* the triangle's normal along which they spread least */
    double least_spread;
    known_face faces[2][KNOWN_FACES]; /* a large triangle is in many pairs */
} gathering;

static int by_depth(const void *first, const void *second)
{
    const cz_distance *a = &((const near_pair *)first)->contact;
    const cz_distance *b = &((const near_pair *)second)->contact;
    if (a->distance != b->distance) {
        return a->distance < b->distance ? -1 : 1;
    }
    int side = a->features[0] == b->features[0];
    return (a->features[side] > b->features[side]) - (a->features[side] < b->features[side]);
}

static void order_pairs(gathering *work)
{
    if (work->pairs.count > 1) {
        qsort(work->pairs.items, work->pairs.count, sizeof *work->pairs.items, by_depth);
    }
    if (work->pairs.count > MOST_PAIRS) {
        work->cut = true;
        work->pairs.count = MOST_PAIRS;
        work->bound = work->pairs.items[MOST_PAIRS - 1].contact.distance;
        cz_meeting_limit(&work->meeting, work->bound);
    }
}

static void meet_triangles(cz_mesh_walk *walk, const uint32_t *indices, const cz_tri *ours,
                           const cz_tri *theirs)
{
    gathering *work = (gathering *)walk;
    if (work->bound + work->meeting.radii <= 0 && !cz_tris_overlap(ours, theirs)) {
        return;
    }
    near_pair pair = {0};
    if (!cz_meeting_measure(&work->meeting, ours, theirs, cz_greater(work->bound, 0), &pair.contact) ||
        pair.contact.distance > work->bound) {
        return;
    }
    pair.contact.features[0] = indices[0];
    pair.contact.features[1] = indices[1];
    if (!cz_array_push(&work->pairs, pair)) {
        work->meeting.out_of_memory = true;
        walk->limit = -INFINITY;
    } else if (work->pairs.count == (size_t)2 * MOST_PAIRS) {
        order_pairs(work);
    }
}

static void scatter_add(scatter *points, cz_vec3 point)
{
    points->origin = points->count > 0 ? points->origin : point;
    point = cz_sub(point, points->origin);
    points->count++;
    points->sum = cz_add(points->sum, point);
    cz_vec3 *row = points->products.row;
    row[0] = cz_add_scaled(row[0], point, point.x);
    row[1] = cz_add_scaled(row[1], point, point.y);
    row[2] = cz_add_scaled(row[2], point, point.z);
}

static double spread_along(const scatter *points, cz_vec3 direction)
{
    double mean = cz_dot(points->sum, direction) / points->count;
    return sqrt(cz_greater(
        cz_dot(cz_rotate(&points->products, direction), direction) / points->count - mean * mean, 0));
}

/* One triangle's normal, from our mesh to theirs: out of its solid, or else towards the other's middle. Zero
 * if it has no area, or is buried. */
static cz_vec3 face_of(cz_meeting *meeting, const cz_distance *contact, int side)
{
    const cz_mesh_walk *walk = &meeting->walk;
    cz_spot spot = cz_meeting_spot(meeting, contact, side);
    unsigned sides = cz_spot_open_sides(&spot, &meeting->walk.effort);
    cz_tri tri = cz_mesh_triangle(spot.mesh, spot.triangle);
    tri = side ? cz_tri_moved(&tri, &walk->rotation, walk->shift) : tri;
    cz_vec3 face = sides ? cz_tri_normal(&tri) : (cz_vec3){0, 0, 0};
    if (sides == (CZ_FRONT | CZ_BACK)) {
        cz_vec3 middle =
            side ? walk->ours->centre : cz_add(cz_rotate(&walk->rotation, walk->theirs->centre), walk->shift);
        sides = cz_dot(cz_sub(middle, tri.at[0]), face) >= 0 ? CZ_FRONT : CZ_BACK;
    }
    return (sides == CZ_FRONT) != side ? face : cz_neg(face);
}

static cz_vec3 recall_face(gathering *work, const cz_distance *contact, int side)
{
    known_face *known = &work->faces[side][contact->features[side] % KNOWN_FACES];
    if (known->triangle != contact->features[side] + 1) {
        *known = (known_face){contact->features[side] + 1, face_of(&work->meeting, contact, side)};
    }
    return known->normal;
}

static bool is_true(cz_meeting *meeting, const cz_distance *contact)
{
    cz_spot spots[2] = {cz_meeting_spot(meeting, contact, 0), cz_meeting_spot(meeting, contact, 1)};
    cz_effort *effort = &meeting->walk.effort;
    return cz_spot_is_crest(&spots[0], effort) && cz_spot_is_crest(&spots[1], effort) &&
           !cz_spot_faces_in(&spots[0], effort) && !cz_spot_faces_in(&spots[1], effort);
}

static void judge(gathering *work, near_pair *pair)
{
    cz_meeting *meeting = &work->meeting;
    const cz_distance *contact = &pair->contact;
    pair->is_true = is_true(meeting, contact);
    if (contact->distance > meeting->tolerance) {
        return;
    }
    cz_vec3 points[2] = {cz_add_scaled(contact->on_a, contact->normal, -meeting->walk.ours->radius),
                         cz_add_scaled(contact->on_b, contact->normal, meeting->walk.theirs->radius)};
    for (int side = 0; side < 2; side++) {
        pair->faces[side] = pair->is_true ? pair->faces[side] : recall_face(work, contact, side);
        if (pair->is_true || !cz_vec3_is_zero(pair->faces[side])) {
            scatter_add(&work->overlaps[side], points[side]);
        }
    }
    bool leads = pair->is_true && work->leader_count < TRUE_NORMALS;
    for (size_t i = 0; leads && i < work->leader_count; i++) {
        leads = cz_length(cz_sub(work->leaders[i]->normal, contact->normal)) > CZ_FLAT_SLANT;
    }
    if (leads) {
        work->leaders[work->leader_count++] = contact;
    }
}

static double spread_of(const gathering *work, const near_pair *pair, int side)
{
    return cz_vec3_is_zero(pair->faces[side]) ? INFINITY
                                              : spread_along(&work->overlaps[side], pair->faces[side]);
}

static void find_flattest(gathering *work)
{
    work->least_spread = INFINITY;
    for (size_t i = 0; i < 2 * work->pairs.count; i++) {
        double spread = spread_of(work, &work->pairs.items[i / 2], (int)(i % 2));
        if (spread < work->least_spread) {
            work->least_spread = spread;
            work->flattest = work->pairs.items[i / 2].faces[i % 2];
        }
    }
}

static double gap_along(const cz_meeting *meeting, const cz_tri *tris, cz_vec3 normal)
{
    return cz_tri_low(&tris[1], normal) - cz_tri_high(&tris[0], normal) - meeting->radii;
}

/* That of a true contact whose move parts these two as well. Else the one across which all the overlaps lie
 * flat, as on a floor. Else that of whichever of the two it parts sooner. Zero if there is none. */
static cz_vec3 better_normal(const gathering *work, const near_pair *pair, const cz_tri *tris)
{
    const cz_meeting *meeting = &work->meeting;
    for (size_t i = work->leader_count; i-- > 0;) {
        if (gap_along(meeting, tris, work->leaders[i]->normal) >=
            work->leaders[i]->distance - meeting->tolerance) {
            return work->leaders[i]->normal;
        }
    }
    double best = gap_along(meeting, tris, work->flattest);
    /* A longer move is one that slides along a large triangle. */
    bool fits =
        work->least_spread < INFINITY &&
        -best <= cz_lesser(meeting->walk.ours->diameter, meeting->walk.theirs->diameter) + meeting->radii;
    cz_vec3 normal = fits ? work->flattest : (cz_vec3){0, 0, 0};
    best = fits ? best : -INFINITY;
    for (int side = 0; side < 2; side++) {
        double gap = gap_along(meeting, tris, pair->faces[side]);
        if (!cz_vec3_is_zero(pair->faces[side]) && gap > best &&
            (!fits ||
             MUCH_FLATTER * spread_of(work, pair, side) <= work->least_spread + meeting->tolerance)) {
            best = gap;
            normal = pair->faces[side];
        }
    }
    return normal;
}

static cz_distance corrected(gathering *work, const near_pair *pair)
{
    cz_distance contact = pair->contact;
    const cz_mesh_walk *walk = &work->meeting.walk;
    cz_tri tris[2] = {cz_mesh_triangle(walk->ours, contact.features[0]),
                      cz_mesh_triangle(walk->theirs, contact.features[1])};
    tris[1] = cz_tri_moved(&tris[1], &walk->rotation, walk->shift);
    cz_vec3 normal = better_normal(work, pair, tris);
    if (cz_vec3_is_zero(normal)) {
        return contact;
    }
    double lift;
    cz_vec3 on_a;
    if (work->meeting.radii > 0 || contact.distance > 0 ||
        !cz_tris_lift(&tris[0], &tris[1], normal, contact.tolerance / 4, &lift, &on_a)) {
        cz_meeting_lift(&work->meeting, &tris[0], &tris[1], normal, &contact);
        return contact;
    }
    contact.distance = cz_lesser(-lift, contact.distance);
    contact.normal = normal;
    contact.on_a = on_a;
    contact.on_b = cz_add_scaled(on_a, normal, contact.distance);
    return contact;
}

void cz_mesh_meeting_sites(cz_meeting *meeting, double margin, cz_sites *sites)
{
    gathering work = {.meeting = *meeting, .bound = margin};
    work.meeting.walk.visit = meet_triangles;
    work.meeting.walk.nearest_first = margin > 2 * meeting->tolerance;
    cz_meeting_limit(&work.meeting, margin);
    cz_meeting_walk(&work.meeting);
    order_pairs(&work);
    near_pair *pairs = work.pairs.items;
    bool crossing = work.pairs.count && pairs[0].contact.distance < -meeting->tolerance;
    work.meeting.touching = work.pairs.count && pairs[0].contact.distance <= meeting->tolerance;
    bool enclosed = !crossing && cz_meeting_enclosures(&work.meeting, sites);
    /* Heaped triangles make each judgement slow. */
    cz_effort most_effort = work.meeting.walk.effort + meeting->walk.most_effort / 2;
    size_t judged = 0;
    for (; judged < work.pairs.count && work.meeting.walk.effort <= most_effort; judged++) {
        judge(&work, &pairs[judged]);
    }
    find_flattest(&work);
    for (size_t i = 0; i < judged; i++) {
        bool mended = !pairs[i].is_true && pairs[i].contact.distance <= meeting->tolerance;
        if (mended || pairs[i].is_true || (i == 0 && !enclosed)) {
            cz_distance contact = mended ? corrected(&work, &pairs[i]) : pairs[i].contact;
            cz_meeting_add_site(&work.meeting, cz_site_of_distance(&contact), sites);
        }
    }
    sites->cut |= work.cut || judged < work.pairs.count;
    cz_array_free(&work.pairs);
    *meeting = work.meeting;
}
