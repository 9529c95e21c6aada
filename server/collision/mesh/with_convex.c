/* A mesh against a convex body. Each near triangle gives a contact as a convex shape would. Those whose
 * normal the surface does not have are false: they are dropped if the true ones would part them too, and else
 * measured again along their triangle's normal. Contacts with one normal and level are joined. */
#include <stdlib.h>

#include "server/base/pose.h"
#include "server/collision/convex/feature.h"
#include "server/collision/mesh/meeting.h"
#include "server/collision/mesh/patch.h"
#include "server/collision/mesh/tri_shape.h"

/* The sine under which two normals are one. The floats of a mesh file tilt small triangles about this much.
 */
#define SAME_NORMAL 1e-4

/* A further point must be this share of the body's diameter from the others. */
#define LEAST_SPREAD 1e-6

/* The deepest false contact is measured again, unless another's depth comes out under this share of its own.
 */
#define MUCH_LESS 0.9

enum {
    OPEN_PATCHES = 32, /* past these, the shallowest can no longer be joined */
    FLATS = 8,
    MOST_LIFTS = 16,
    RIVAL_LIFTS = 8,
    CONTACT_EFFORT = 96
};

typedef struct flat {
    cz_vec3 normal, point;
} flat;

typedef struct flats {
    flat items[FLATS];
    size_t count; /* ever added; the latest are kept */
} flats;

/* The points of false contacts that lie nearly flat on one plane. They widen a true contact there. */
typedef struct reserve {
    flat plane;
    cz_patch patch;
} reserve;

typedef struct gathering {
    cz_meeting meeting;
    double margin, seam;
    cz_sites *sites;
    size_t patch_count, reserve_count;
    flats settled, tried;
    CZ_ARRAY(cz_distance) doubtful; /* false, and overlapping */
    cz_distance least;              /* of any triangle */
    cz_patch *patches;
    reserve *reserves;
} gathering;

static double sine_of(cz_vec3 a, cz_vec3 b)
{
    return cz_dot(a, b) > 0 ? cz_length(cz_cross(a, b)) : 1;
}

static bool lies_in(const flat *plane, const cz_tri *tri, double room)
{
    for (int i = 0; i < 3; i++) {
        if (fabs(cz_dot(cz_sub(tri->at[i], plane->point), plane->normal)) > room) {
            return false;
        }
    }
    return true;
}

static bool lies_in_any(const gathering *work, const flats *planes, const cz_tri *tri)
{
    for (size_t i = 0; i < CZ_MIN(planes->count, FLATS); i++) {
        if (lies_in(&planes->items[i], tri, work->meeting.tolerance / 4)) {
            return true;
        }
    }
    return false;
}

static void widen(cz_patch *patch, const cz_site *site)
{
    for (uint32_t i = 0; i < site->contact.point_count; i++) {
        const cz_contact_point *point = &site->contact.points[i];
        cz_patch_widen(patch,
                       (cz_patch_point){cz_vec3_load(point->a), point->distance, site->features[i][0]});
    }
}

static void close_patch(gathering *work, cz_patch *patch)
{
    double spread = LEAST_SPREAD * work->meeting.other->convex.diameter + 2 * work->meeting.tolerance;
    cz_meeting_add_site(&work->meeting, cz_patch_site(patch, spread), work->sites);
    *patch = work->patches[--work->patch_count];
}

/* Whether a contact is on the plane of a complete patch, and adds nothing to it. */
static bool is_covered(const gathering *work, const cz_patch *patch, cz_vec3 normal, cz_vec3 point,
                       double distance)
{
    return patch->complete && sine_of(patch->normal, normal) <= CZ_FLAT &&
           distance >= patch->deepest.distance - work->meeting.tolerance &&
           fabs(cz_dot(cz_sub(point, patch->deepest.on_mesh), patch->normal)) <= work->seam;
}

static cz_patch *open_patch(gathering *work, const cz_distance *witness)
{
    if (work->patch_count == OPEN_PATCHES) {
        cz_patch *shallowest = work->patches;
        for (cz_patch *patch = work->patches; patch < work->patches + OPEN_PATCHES; patch++) {
            shallowest = patch->deepest.distance > shallowest->deepest.distance ? patch : shallowest;
        }
        close_patch(work, shallowest);
    }
    cz_patch *patch = &work->patches[work->patch_count++];
    cz_patch_init(patch, witness);
    return patch;
}

static void keep(gathering *work, const cz_site *site)
{
    cz_distance witness = cz_distance_of_site(site);
    double same = work->meeting.other->convex.curved ? CZ_CURVED_SLANT : SAME_NORMAL;
    cz_patch *joined = NULL;
    for (cz_patch *patch = work->patches; patch < work->patches + work->patch_count; patch++) {
        cz_vec3 between = cz_sub(witness.on_a, patch->deepest.on_mesh);
        if (is_covered(work, patch, witness.normal, witness.on_a, witness.distance)) {
            return;
        }
        if (!joined && sine_of(patch->normal, witness.normal) <= same &&
            fabs(cz_dot(between, patch->normal)) <= work->seam + same * cz_length(between)) {
            joined = patch;
        }
    }
    joined = joined ? joined : open_patch(work, &witness);
    if (witness.distance < joined->deepest.distance) {
        joined->normal = witness.normal;
        joined->deepest = (cz_patch_point){witness.on_a, witness.distance, witness.features[0]};
    }
    joined->converged &= witness.converged;
    joined->tolerance = cz_greater(joined->tolerance, witness.tolerance);
    widen(joined, site);
}

/* The search for a triangle of a plane that is under a point. */
typedef struct cover {
    const gathering *work;
    const flat *plane;
    cz_vec3 point;
    uint32_t triangle;
} cover;

static bool try_cover(void *context, uint32_t index, const cz_tri *tri)
{
    cover *under = context;
    double room = under->work->meeting.tolerance / 4;
    if (index < under->triangle && lies_in(under->plane, tri, room) &&
        cz_length(cz_sub(cz_tri_nearest(tri, under->point), under->point)) <= room) {
        under->triangle = index;
    }
    return true;
}

static bool meet_plane(gathering *work, const flat *plane, cz_site *site)
{
    static const cz_geometry half_space = {.class = CZ_CLASS_PLANE, .convex.core = CZ_CORE_PLANE};
    cz_meeting *meeting = &work->meeting;
    const cz_mesh *mesh = meeting->walk.ours;
    cz_vec3 up = plane->normal;
    /* The shortest turn from z, or, for a normal that is nearer -z, a half turn about x and then the
     * shortest. */
    cz_pose pose = up.z >= 0 ? (cz_pose){.orientation = {-up.y, up.x, 0, 1 + up.z}}
                             : (cz_pose){.orientation = {1 - up.z, 0, up.x, -up.y}};
    cz_quaternion_normalize(pose.orientation);
    cz_vec3_store(pose.position, cz_add_scaled(plane->point, up, mesh->radius));
    if (!cz_pair_contact(&half_space, &pose, meeting->other, &meeting->pose, work->margin, NULL,
                         &site->contact)) {
        return false;
    }
    cz_vec3_store(site->contact.normal, up);
    cz_vec3 room = {meeting->tolerance, meeting->tolerance, meeting->tolerance};
    for (uint32_t i = 0; i < site->contact.point_count; i++) {
        cover under = {work, plane, cz_add_scaled(cz_vec3_load(site->contact.points[i].a), up, -mesh->radius),
                       CZ_NO_FEATURE};
        cz_mesh_near(mesh, cz_sub(under.point, room), cz_add(under.point, room), try_cover, &under,
                     &meeting->walk.effort);
        site->features[i][0] = under.triangle;
        if (under.triangle == CZ_NO_FEATURE) {
            return false;
        }
    }
    return true;
}

/* If every point that the body has on a triangle's whole plane is on the mesh, that contact stands for all
 * the plane's triangles. So a floor is the same however it is cut. */
static bool settle(gathering *work, const flat *plane)
{
    cz_site site = {0};
    if (!meet_plane(work, plane, &site)) {
        work->tried.items[work->tried.count++ % FLATS] = *plane;
        return false;
    }
    work->settled.items[work->settled.count++ % FLATS] = *plane;
    cz_distance witness = cz_distance_of_site(&site);
    cz_patch whole;
    cz_patch_init(&whole, &witness);
    whole.complete = true;
    widen(&whole, &site);
    for (size_t i = work->patch_count; i-- > 0;) {
        cz_patch *patch = &work->patches[i];
        cz_tri tri = cz_mesh_triangle(work->meeting.walk.ours, patch->deepest.triangle);
        if (lies_in(plane, &tri, work->meeting.tolerance / 4) ||
            is_covered(work, &whole, patch->normal, patch->deepest.on_mesh, patch->deepest.distance)) {
            *patch = work->patches[--work->patch_count];
        }
    }
    *open_patch(work, &witness) = whole;
    return true;
}

static void hold_in_reserve(gathering *work, const flat *plane, const cz_tri *tri, const cz_site *site)
{
    reserve *held = work->reserves;
    while (held < work->reserves + work->reserve_count && !lies_in(&held->plane, tri, work->seam)) {
        held++;
    }
    if (held == work->reserves + FLATS) {
        return;
    }
    if (held == work->reserves + work->reserve_count) {
        cz_distance witness = cz_distance_of_site(site);
        held->plane = *plane;
        cz_patch_init(&held->patch, &witness);
        work->reserve_count++;
    }
    widen(&held->patch, site);
}

static void spend_reserve(gathering *work, const reserve *held)
{
    cz_patch *deepest = NULL;
    for (cz_patch *patch = work->patches; patch < work->patches + work->patch_count; patch++) {
        cz_vec3 core = cz_add_scaled(patch->deepest.on_mesh, patch->normal, -work->meeting.walk.ours->radius);
        if (sine_of(patch->normal, held->plane.normal) <= CZ_FLAT &&
            fabs(cz_dot(cz_sub(core, held->plane.point), held->plane.normal)) <= work->seam &&
            (!deepest || patch->deepest.distance < deepest->deepest.distance)) {
            deepest = patch;
        }
    }
    cz_tri tri = cz_mesh_triangle(work->meeting.walk.ours, held->patch.deepest.triangle);
    for (int i = 0; deepest && !lies_in_any(work, &work->settled, &tri) && i < CZ_PATCH_WAYS; i++) {
        cz_patch_widen(deepest, held->patch.outermost[i]);
    }
}

/* On the side that a contact's normal is. A triangle with no area takes that normal. */
static flat plane_of(const cz_tri *tri, cz_vec3 normal)
{
    cz_vec3 face = cz_tri_normal(tri);
    face = cz_vec3_is_zero(face) ? normal : face;
    return (flat){cz_dot(face, normal) < 0 ? cz_neg(face) : face, tri->at[0]};
}

static bool faces_in(gathering *work, const cz_distance *contact, cz_vec3 face)
{
    cz_spot spot = cz_meeting_spot(&work->meeting, contact, 0);
    spot.normal = face;
    return cz_spot_faces_in(&spot, &work->meeting.walk.effort);
}

static double middle_along(const cz_meeting *meeting, cz_vec3 direction)
{
    cz_vec3 point;
    return (cz_meeting_low(meeting, direction, &point) - cz_meeting_low(meeting, cz_neg(direction), &point)) /
           2;
}

/* The body has to belong on that side, and only a triangle that it overlaps can show it to be sunk. */
static bool may_settle(gathering *work, const cz_distance *contact, const flat *plane)
{
    const cz_meeting *meeting = &work->meeting;
    cz_vec3 lowest;
    double level = cz_dot(plane->point, plane->normal);
    double gap = cz_meeting_low(meeting, plane->normal, &lowest) - level - meeting->walk.ours->radius;
    return (contact->distance <= meeting->tolerance || gap >= -meeting->tolerance) &&
           !faces_in(work, contact, plane->normal) &&
           (middle_along(meeting, plane->normal) >= level || faces_in(work, contact, cz_neg(plane->normal)));
}

static bool is_clear_of_plane(const gathering *work, const cz_tri *tri)
{
    const cz_meeting *meeting = &work->meeting;
    cz_vec3 normal = plane_of(tri, cz_sub(meeting->walk.shift, tri->at[0])).normal;
    cz_vec3 lowest;
    return cz_tri_frame_of(tri).width2 > 0 &&
           cz_meeting_low(meeting, normal, &lowest) - cz_tri_high(tri, normal) - meeting->walk.ours->radius >
               work->margin + meeting->tolerance;
}

static void meet_triangle(cz_mesh_walk *walk, const uint32_t *indices, const cz_tri *tri, const cz_tri *none)
{
    (void)none;
    gathering *work = (gathering *)walk;
    cz_meeting *meeting = &work->meeting;
    if (lies_in_any(work, &work->settled, tri) || is_clear_of_plane(work, tri)) {
        return;
    }
    cz_site site;
    walk->effort += CONTACT_EFFORT;
    if (!cz_tri_contact(tri, walk->ours->radius, meeting->other, &meeting->pose, work->margin,
                        &site.contact)) {
        return;
    }
    for (int i = 0; i < CZ_MAX_POINTS; i++) {
        site.features[i][0] = indices[0];
        site.features[i][1] = CZ_NO_FEATURE;
    }
    cz_distance contact = cz_distance_of_site(&site);
    work->least = contact.distance < work->least.distance ? contact : work->least;
    flat plane = plane_of(tri, contact.normal);
    bool lying = sine_of(plane.normal, contact.normal) <= CZ_FLAT && lies_in(&plane, tri, work->seam);
    if (lying && !lies_in_any(work, &work->tried, tri) && may_settle(work, &contact, &plane) &&
        settle(work, &plane)) {
        return;
    }
    if (cz_meeting_is_true(meeting, &contact)) {
        keep(work, &site);
    } else if (contact.distance < -meeting->tolerance) {
        meeting->out_of_memory |= !cz_array_push(&work->doubtful, contact);
    }
    if (lying && site.contact.point_count > 1) {
        hold_in_reserve(work, &plane, tri, &site);
    }
}

/* Whether a move takes the body clear of a contact's triangle. Unless `thorough`, only two planes are tried.
 */
static bool parts(gathering *work, const cz_distance *contact, cz_vec3 normal, double depth, double low,
                  bool thorough)
{
    cz_meeting *meeting = &work->meeting;
    cz_tri tri = cz_mesh_triangle(meeting->walk.ours, contact->features[0]);
    double room = cz_greater(work->seam, contact->tolerance);
    if (contact->distance + depth * cz_dot(normal, contact->normal) >= -room ||
        low + depth - cz_tri_high(&tri, normal) - meeting->walk.ours->radius >= -room) {
        return true;
    }
    for (int i = 0; thorough && i < 3; i++) {
        tri.at[i] = cz_add_scaled(tri.at[i], normal, -depth);
    }
    cz_distance moved;
    return thorough && (!cz_meeting_measure(meeting, &tri, NULL, 0, &moved) || moved.distance >= -room);
}

static void drop_parted(gathering *work, cz_vec3 normal, double depth, bool thorough)
{
    cz_vec3 lowest;
    double low = cz_meeting_low(&work->meeting, normal, &lowest);
    size_t kept = 0;
    for (size_t i = 0; i < work->doubtful.count; i++) {
        if (depth <= 0 || !parts(work, &work->doubtful.items[i], normal, depth, low, thorough)) {
            work->doubtful.items[kept++] = work->doubtful.items[i];
        }
    }
    work->doubtful.count = cz_meeting_is_spent(&work->meeting) ? CZ_MIN(kept, RIVAL_LIFTS) : kept;
}

/* Out of the solid, or else to the side that is nearer. False for a triangle with no area, or one that is
 * buried. */
static bool lift(gathering *work, cz_distance *contact)
{
    cz_meeting *meeting = &work->meeting;
    cz_spot spot = cz_meeting_spot(meeting, contact, 0);
    unsigned sides = cz_spot_open_sides(&spot, &meeting->walk.effort);
    if (!sides) {
        return false;
    }
    cz_tri tri = cz_mesh_triangle(spot.mesh, spot.triangle);
    cz_vec3 face = cz_tri_normal(&tri);
    if (sides == (CZ_FRONT | CZ_BACK)) {
        sides = middle_along(meeting, face) >= cz_dot(tri.at[0], face) ? CZ_FRONT : CZ_BACK;
    }
    cz_distance own = *contact;
    cz_vec3 parting = cz_meeting_lift(meeting, &tri, NULL, sides == CZ_FRONT ? face : cz_neg(face), contact);
    /* If they part at an outer edge, its normal is the shorter way. */
    if (sine_of(parting, contact->normal) > spot.slant) {
        cz_meeting_lift(meeting, &tri, NULL, parting, &own);
        *contact = own.distance > contact->distance && cz_meeting_is_true(meeting, &own) ? own : *contact;
    }
    return true;
}

static void keep_witness(gathering *work, const cz_distance *contact)
{
    cz_site site = cz_site_of_distance(contact);
    keep(work, &site);
}

/* Returns the depth that the kept contact has along the same normal. */
static double keep_lifted(gathering *work, const cz_distance *contact)
{
    cz_tri tri = cz_mesh_triangle(work->meeting.walk.ours, contact->features[0]);
    flat plane = plane_of(&tri, contact->normal);
    if (sine_of(plane.normal, contact->normal) <= CZ_FLAT_SLANT && !lies_in_any(work, &work->tried, &tri) &&
        settle(work, &plane)) {
        cz_vec3 lowest;
        return cz_dot(plane.point, plane.normal) + work->meeting.walk.ours->radius -
               cz_meeting_low(&work->meeting, plane.normal, &lowest);
    }
    keep_witness(work, contact);
    return -contact->distance;
}

static int by_depth(const void *first, const void *second)
{
    const cz_distance *a = first;
    const cz_distance *b = second;
    if (a->distance != b->distance) {
        return a->distance < b->distance ? -1 : 1;
    }
    return (a->features[0] > b->features[0]) - (a->features[0] < b->features[0]);
}

static void resolve_doubts(gathering *work)
{
    for (size_t i = 0; i < 2 * work->patch_count && work->doubtful.count; i++) {
        const cz_patch *patch = &work->patches[i % work->patch_count];
        drop_parted(work, patch->normal, -patch->deepest.distance, i >= work->patch_count);
    }
    if (work->doubtful.count > 1) {
        qsort(work->doubtful.items, work->doubtful.count, sizeof *work->doubtful.items, by_depth);
    }
    for (int round = 0; round < MOST_LIFTS && work->doubtful.count; round++) {
        cz_distance chosen = {.distance = -INFINITY};
        size_t rivals = 0;
        for (size_t i = 0; i < work->doubtful.count && rivals < RIVAL_LIFTS; i++) {
            cz_distance rival = work->doubtful.items[i];
            if (lift(work, &rival)) {
                chosen = rival.distance > MUCH_LESS * chosen.distance ? rival : chosen;
                rivals++;
            }
        }
        if (!rivals) {
            return;
        }
        drop_parted(work, chosen.normal, keep_lifted(work, &chosen), true);
    }
}

/* Whatever its normal, the nearest triangle is never lost. */
static void keep_least(gathering *work)
{
    cz_distance *least = &work->least;
    for (size_t i = 0; i < work->patch_count; i++) {
        if (work->patches[i].deepest.distance <= cz_greater(least->distance, 0) + work->meeting.tolerance) {
            return;
        }
    }
    if (least->distance <= work->meeting.tolerance && lift(work, least)) {
        keep_lifted(work, least);
    } else if (least->distance <= work->margin && least->distance < INFINITY) {
        keep_witness(work, least);
    }
}

void cz_convex_meeting_sites(cz_meeting *meeting, double margin, cz_sites *sites)
{
    cz_patch patches[OPEN_PATCHES];
    reserve reserves[FLATS];
    gathering work = {.meeting = *meeting,
                      .margin = margin,
                      .seam = CZ_SEAM_SHARE * meeting->walk.ours->extent + 2 * meeting->tolerance,
                      .sites = sites,
                      .least.distance = INFINITY,
                      .patches = patches,
                      .reserves = reserves};
    work.meeting.walk.visit = meet_triangle;
    /* The test of order is also the tighter one for a round body. A deformed mesh's order would depend on its
     * finder. */
    work.meeting.walk.nearest_first = meeting->radii > 0 && !meeting->walk.ours->soft;
    cz_meeting_limit(&work.meeting, margin);
    cz_meeting_walk(&work.meeting);
    bool crossing = work.least.distance < -meeting->tolerance;
    for (size_t i = 0; i < work.patch_count; i++) {
        crossing |= patches[i].deepest.distance < -meeting->tolerance;
    }
    if (crossing || !cz_meeting_enclosures(&work.meeting, sites)) {
        resolve_doubts(&work);
        keep_least(&work);
        for (size_t i = 0; i < work.reserve_count; i++) {
            spend_reserve(&work, &reserves[i]);
        }
        while (work.patch_count) {
            close_patch(&work, &patches[work.patch_count - 1]);
        }
    }
    cz_array_free(&work.doubtful);
    *meeting = work.meeting;
}
