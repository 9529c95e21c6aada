/* The pair table. An empty cell is a pairing that is refused. */
#include "server/collision/dispatch.h"

#include "server/collision/classes.h"
#include "server/collision/compound/compound.h"
#include "server/collision/convex/queries.h"
#include "server/collision/mesh/queries.h"
#include "server/collision/mesh/soft.h"
#include "server/collision/sites.h"

/* Convex pairs have `contact`, and the others `sites`. */
typedef struct pair_routines {
    cz_contact_routine *contact[2];
    cz_distance_routine *distance[2];
    cz_sites_routine *sites[2];
    bool swapped; /* the routines take b first */
} pair_routines;

#define CONVEX_ROUTINES                                                                                      \
    .contact = CZ_BOTH_BUILDS(cz_convex_contact), .distance = CZ_BOTH_BUILDS(cz_convex_distance)

#define MESH_ROUTINES(name)                                                                                  \
    .distance = {name##_distance, name##_distance}, .sites = {name##_sites, name##_sites}

#define COMPOUND_ROUTINES                                                                                    \
    .distance = {cz_compound_distance, cz_compound_distance}, .sites = {cz_compound_sites, cz_compound_sites}

/* They take any class that convex shapes meet. */
#define WITH_COMPOUND(class)                                                                                 \
    [CZ_CLASS_COMPOUND][class] = {COMPOUND_ROUTINES}, [class][CZ_CLASS_COMPOUND] = {COMPOUND_ROUTINES}

#define SOFT_ROUTINES                                                                                        \
    .distance = {cz_soft_distance, cz_soft_distance}, .sites = {cz_soft_sites, cz_soft_sites}

static const pair_routines pairs[CZ_CLASS_COUNT][CZ_CLASS_COUNT] = {
    [CZ_CLASS_CONVEX][CZ_CLASS_CONVEX] = {CONVEX_ROUTINES},
    [CZ_CLASS_CONVEX][CZ_CLASS_PLANE] = {CONVEX_ROUTINES},
    [CZ_CLASS_PLANE][CZ_CLASS_CONVEX] = {CONVEX_ROUTINES},
    [CZ_CLASS_MESH][CZ_CLASS_MESH] = {MESH_ROUTINES(cz_mesh)},
    [CZ_CLASS_MESH][CZ_CLASS_CONVEX] = {MESH_ROUTINES(cz_mesh)},
    [CZ_CLASS_CONVEX][CZ_CLASS_MESH] = {MESH_ROUTINES(cz_mesh), .swapped = true},
    [CZ_CLASS_MESH][CZ_CLASS_PLANE] = {MESH_ROUTINES(cz_mesh_plane)},
    [CZ_CLASS_PLANE][CZ_CLASS_MESH] = {MESH_ROUTINES(cz_mesh_plane), .swapped = true},
    [CZ_CLASS_COMPOUND][CZ_CLASS_COMPOUND] = {COMPOUND_ROUTINES},
    WITH_COMPOUND(CZ_CLASS_CONVEX),
    WITH_COMPOUND(CZ_CLASS_PLANE),
    WITH_COMPOUND(CZ_CLASS_MESH),
    WITH_COMPOUND(CZ_CLASS_DEFORMED),
    [CZ_CLASS_DEFORMED][CZ_CLASS_DEFORMED] = {SOFT_ROUTINES},
    [CZ_CLASS_DEFORMED][CZ_CLASS_MESH] = {SOFT_ROUTINES},
    [CZ_CLASS_MESH][CZ_CLASS_DEFORMED] = {SOFT_ROUTINES, .swapped = true},
    [CZ_CLASS_DEFORMED][CZ_CLASS_CONVEX] = {MESH_ROUTINES(cz_mesh)},
    [CZ_CLASS_CONVEX][CZ_CLASS_DEFORMED] = {MESH_ROUTINES(cz_mesh), .swapped = true},
    [CZ_CLASS_DEFORMED][CZ_CLASS_PLANE] = {MESH_ROUTINES(cz_mesh_plane)},
    [CZ_CLASS_PLANE][CZ_CLASS_DEFORMED] = {MESH_ROUTINES(cz_mesh_plane), .swapped = true},
};

bool cz_pair_is_convex(const cz_geometry *a, const cz_geometry *b)
{
    return pairs[a->class][b->class].contact[0] != NULL;
}

bool cz_pair_supported(const cz_geometry *a, const cz_geometry *b)
{
    return pairs[a->class][b->class].distance[0] != NULL;
}

bool cz_pair_sites(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b, const cz_pose *pose_b,
                   double margin, cz_pair_hint *hint, cz_sites *sites)
{
    const pair_routines *cell = &pairs[a->class][b->class];
    cz_sites_routine *routine = cell->sites[cz_simd_enabled()];
    cz_sites_clear(sites);
    if (!routine) {
        cz_contact_routine *convex = cell->contact[cz_simd_enabled()];
        cz_contact contact = {0};
        return !convex || !convex(a, pose_a, b, pose_b, margin, hint, &contact) ||
               cz_sites_add_contact(sites, &contact, CZ_NO_FEATURE, CZ_NO_FEATURE);
    }
    bool ok = cell->swapped ? routine(b, pose_b, a, pose_a, margin, hint, sites)
                            : routine(a, pose_a, b, pose_b, margin, hint, sites);
    for (size_t i = 0; cell->swapped && i < sites->list.count; i++) {
        cz_site_flip(&sites->list.items[i]);
    }
    cz_sites_order(sites);
    return ok;
}

/* With no memory for the sites, the witness alone will do. Not inlined, so that convex pairs need no frame.
 */
static __attribute__((noinline)) bool least_site(const cz_geometry *a, const cz_pose *pose_a,
                                                 const cz_geometry *b, const cz_pose *pose_b, double margin,
                                                 cz_pair_hint *hint, cz_contact *contact)
{
    cz_sites sites = {0};
    bool listed = isinf(margin) ? cz_pair_closest_sites(a, pose_a, b, pose_b, &sites)
                                : cz_pair_sites(a, pose_a, b, pose_b, margin, hint, &sites);
    bool near = listed && sites.list.count > 0;
    if (near) {
        *contact = sites.list.items[0].contact;
    }
    cz_sites_free(&sites);
    cz_distance found;
    cz_effort effort = 0;
    if (!listed && cz_pair_distance(a, pose_a, b, pose_b, margin, hint, &found, &effort)) {
        *contact = cz_site_of_distance(&found).contact;
        return true;
    }
    return near;
}

bool cz_pair_contact(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b, const cz_pose *pose_b,
                     double margin, cz_pair_hint *hint, cz_contact *contact)
{
    cz_contact_routine *routine = pairs[a->class][b->class].contact[cz_simd_enabled()];
    return (routine ? routine : least_site)(a, pose_a, b, pose_b, margin, hint, contact);
}

bool cz_pair_distance(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                      const cz_pose *pose_b, double margin, cz_pair_hint *hint, cz_distance *found,
                      cz_effort *effort)
{
    const pair_routines *cell = &pairs[a->class][b->class];
    cz_distance_routine *routine = cell->distance[cz_simd_enabled()];
    if (!cell->swapped) {
        return routine && routine(a, pose_a, b, pose_b, margin, hint, found, effort);
    }
    if (!routine(b, pose_b, a, pose_a, margin, hint, found, effort)) {
        return false;
    }
    cz_distance_flip(found);
    return true;
}

double cz_pair_clearance(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                         const cz_pose *pose_b, double limit)
{
    const pair_routines *cell = &pairs[a->class][b->class];
    if (cell->distance[0] == cz_mesh_distance) {
        return cell->swapped ? cz_mesh_clearance(b, pose_b, a, pose_a, limit)
                             : cz_mesh_clearance(a, pose_a, b, pose_b, limit);
    }
    cz_distance found;
    cz_effort effort = 0;
    bool near =
        cz_pair_distance(a, pose_a, b, pose_b, limit, NULL, &found, &effort) && found.distance <= limit;
    return near ? fmax(found.distance, 0) : INFINITY;
}

bool cz_pair_closest_sites(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                           const cz_pose *pose_b, cz_sites *sites)
{
    if (!cz_pair_sites(a, pose_a, b, pose_b, cz_pair_is_convex(a, b) ? INFINITY : 0, NULL, sites)) {
        return false;
    }
    cz_distance least;
    cz_effort effort = 0;
    if (sites->list.count || !cz_pair_distance(a, pose_a, b, pose_b, INFINITY, NULL, &least, &effort)) {
        return true;
    }
    cz_site witness = cz_site_of_distance(&least);
    return cz_pair_sites(a, pose_a, b, pose_b, fmax(least.distance, 0) + 2 * least.tolerance, NULL, sites) &&
           (sites->list.count || cz_sites_add(sites, &witness));
}
