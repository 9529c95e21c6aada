/* Sites that lie in one plane and have its normal become one, with the corners of them all: the tiles under a
 * box, or the legs of a table. One that lies in another's plane with some other normal may be the edge of a
 * part that its neighbour covers, and would only trip what passes. Meshes have no such sites. */
#include "server/dynamics/rigid/seams.h"

#include "server/base/id_map.h"
#include "server/collision/compound/compound.h"
#include "server/collision/convex/lanes.h"
#include "server/dynamics/rigid/foresight.h"

/* As a share of the thinner body: how far a mesh file's rounding may take a point off its plane. */
#define ROUGHNESS 1e-4

/* As shares of the smaller body's radius: how far separate feet may be from one plane, and from touching, to
 * stand as one. The second is a few times the depth of rest. */
#define FEET_UNEVENNESS 1e-2
#define FEET_GAP 1e-3

/* Cosines between normals: of one plane, of the feet of a stack that sways, and of two faces that lie nearly
 * flat on each other, either of which a site may have. */
#define SAME_PLANE (1 - 1e-9)
#define SAME_LEVEL 0.99995
#define SAME_FACE 0.9986

/* As a share of the thinner body: how far off a surface its normal is put to the test. It passes if it is
 * within this cosine of a true one. */
#define STANDOFF 1e-3
#define TRUE_NORMAL 0.9999

/* As a share of a face's length: a corner that is nearer to the line between the others adds nothing. */
#define LEAST_WIDTH 1e-3

/* A site is compared with so many, which are the deepest. */
enum {
    MOST_COMPARED = 64
};

typedef struct welding {
    const cz_party *parties;
    const cz_site *sites;
    const uint32_t *next;
    double thickness, radius;
} welding;

typedef enum kinship {
    UNRELATED,
    HIDDEN,
    JOINED
} kinship;

static cz_vec3 side_of(const cz_contact_point *point, int end)
{
    return cz_vec3_load(end ? point->b : point->a);
}

static bool is_one_piece(const welding *job, int end, const cz_site *site, const cz_site *other)
{
    const cz_geometry *geometry = job->parties[end].geometry;
    return cz_geometry_is_convex(geometry) ||
           (cz_geometry_part_count(geometry) && site->features[0][end] == other->features[0][end]);
}

typedef struct relief {
    double low, high;
} relief;

/* How far the surface that faces `end` stands out of its plane at a deeper site. */
static relief relief_of(const cz_site *site, const cz_site *deeper, int end)
{
    cz_vec3 up = cz_scale(cz_vec3_load(deeper->contact.normal), end ? 1 : -1);
    relief found = {INFINITY, -INFINITY};
    for (uint32_t i = 0; i < site->contact.point_count; i++) {
        double height = cz_dot(
            cz_sub(side_of(&site->contact.points[i], !end), side_of(deeper->contact.points, !end)), up);
        found = (relief){cz_lesser(found.low, height), cz_greater(found.high, height)};
    }
    return found;
}

/* A surface has a normal only if a point that stands off along it is no nearer to any other part. A ball
 * cannot reach past its deeper site at all. */
static bool has_false_normal(const welding *job, const cz_site *site, int end)
{
    const cz_party *other = &job->parties[!end];
    if (job->parties[end].mover->round) {
        return true;
    }
    double offset = STANDOFF * job->thickness;
    cz_pose probe = {.orientation[3] = 1};
    cz_vec3_store(probe.position, cz_add_scaled(side_of(site->contact.points, !end),
                                                cz_vec3_load(site->contact.normal), end ? offset : -offset));
    cz_distance found;
    return cz_pair_distance(other->geometry, other->pose, cz_geometry_point(), &probe, offset * TRUE_NORMAL,
                            NULL, &found, &(cz_effort){0});
}

/* `cleared` says for each end that the site's normal has passed its test. */
static kinship kinship_of(const welding *job, const cz_site *site, const cz_site *deeper, bool *cleared)
{
    const cz_contact *contact = &site->contact;
    double roughness = ROUGHNESS * job->thickness + contact->tolerance;
    double agreement = cz_dot(cz_vec3_load(contact->normal), cz_vec3_load(deeper->contact.normal));
    relief found;
    for (int end = 0; end < 2; end++) {
        found = relief_of(site, deeper, end);
        if (found.high > roughness || !is_one_piece(job, end, site, deeper)) {
            continue;
        }
        bool flush = agreement > (contact->point_count > 2 ? SAME_FACE : SAME_PLANE);
        if (flush && found.low >= -roughness) {
            return JOINED;
        }
        if (!flush && !cleared[end] && cz_geometry_part_count(job->parties[!end].geometry)) {
            if (has_false_normal(job, site, end)) {
                return HIDDEN;
            }
            cleared[end] = true;
        }
    }
    bool rolls = job->parties[0].mover->round || job->parties[1].mover->round;
    bool level = agreement > SAME_LEVEL &&
                 cz_greater(found.high, -found.low) <= FEET_UNEVENNESS * job->radius &&
                 contact->distance <= cz_greater(deeper->contact.distance, 0) + FEET_GAP * job->radius;
    return level && !rolls ? JOINED : UNRELATED;
}

/* The point of a face that is farthest from another, along a direction if there is one. */
static const cz_contact_point *farthest(const welding *job, uint32_t face, const cz_contact_point *from,
                                        const cz_vec3 *direction, double *reach)
{
    const cz_contact_point *best = from;
    *reach = 0;
    for (uint32_t index = face; index != CZ_NONE; index = job->next[index]) {
        const cz_contact *contact = &job->sites[index].contact;
        for (const cz_contact_point *point = contact->points; point < contact->points + contact->point_count;
             point++) {
            cz_vec3 way = cz_sub(side_of(point, 0), side_of(from, 0));
            double extent = direction ? cz_dot(way, *direction) : cz_length(way);
            best = extent > *reach ? point : best;
            *reach = cz_greater(extent, *reach);
        }
    }
    return best;
}

/* The face's two ends, and the corners that are farthest to each side of the line between them. Returns how
 * many there are. */
static int find_corners(const welding *job, uint32_t face, const cz_contact_point **corners)
{
    const cz_contact *deepest = &job->sites[face].contact;
    double length = 0;
    double reach = 0;
    corners[0] = farthest(job, face, deepest->points, NULL, &length);
    corners[1] = farthest(job, face, corners[0], NULL, &length);
    if (length <= deepest->tolerance) {
        return 1;
    }
    int count = 2;
    cz_vec3 along = cz_scale(cz_sub(side_of(corners[1], 0), side_of(corners[0], 0)), 1 / length);
    cz_vec3 aside = cz_cross(along, cz_vec3_load(deepest->normal));
    for (int side = 0; side < 2; side++, aside = cz_neg(aside)) {
        corners[count] = farthest(job, face, corners[0], &aside, &reach);
        count += reach > LEAST_WIDTH * length;
    }
    return count;
}

/* Returns whether the deepest point has been left out, for lack of room. */
static bool span(const welding *job, uint32_t face, cz_site *site)
{
    const cz_contact_point *deepest = job->sites[face].contact.points;
    const cz_contact_point *corners[CZ_MAX_POINTS];
    int count = find_corners(job, face, corners);
    int lowest = 0;
    for (int i = 1; i < count; i++) {
        lowest = corners[i]->distance < corners[lowest]->distance ? i : lowest;
    }
    bool misses = corners[lowest]->distance > deepest->distance + ROUGHNESS * job->thickness;
    if (misses && count < CZ_MAX_POINTS) {
        lowest = count++;
        corners[lowest] = deepest;
        misses = false;
    }
    for (int i = 0; i < count; i++) {
        site->contact.points[i] = *corners[(lowest + i) % count];
    }
    site->contact.point_count = (uint32_t)count;
    site->contact.distance = site->contact.points[0].distance;
    return misses;
}

bool cz_seams_close(cz_seams *seams, const cz_site *sites, size_t count, const cz_party *parties)
{
    seams->whole.count = 0;
    if (!cz_array_reserve(&seams->whole, count) || !cz_array_reserve(&seams->next, count)) {
        return false;
    }
    uint32_t *next = seams->next.items;
    welding job = {parties, sites, next,
                   cz_smaller_size(parties[0].mover->thickness, parties[1].mover->thickness),
                   cz_smaller_size(parties[0].mover->radius, parties[1].mover->radius)};
    uint32_t faces[MOST_COMPARED]; /* the first site of each */
    size_t face_count = 0;
    for (uint32_t index = 0; index < count; index++) {
        next[index] = CZ_NONE;
        kinship kin = UNRELATED;
        bool cleared[2] = {false, false};
        for (size_t i = 0; kin == UNRELATED && i < face_count; i++) {
            kin = kinship_of(&job, &sites[index], &sites[faces[i]], cleared);
            if (kin == JOINED) {
                next[index] = next[faces[i]];
                next[faces[i]] = index;
            }
        }
        if (kin == UNRELATED) {
            seams->whole.items[seams->whole.count++] = sites[index];
            if (face_count < MOST_COMPARED) {
                faces[face_count++] = index;
            }
        }
    }
    for (size_t i = 0; i < face_count; i++) {
        if (next[faces[i]] != CZ_NONE && span(&job, faces[i], &seams->whole.items[i])) {
            seams->whole.items[seams->whole.count++] = sites[faces[i]];
        }
    }
    return true;
}

void cz_seams_free(cz_seams *seams)
{
    cz_array_free(&seams->whole);
    cz_array_free(&seams->next);
}
