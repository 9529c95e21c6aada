/* The pair table. An empty cell is a pairing that is refused. */
#include "server/collision/dispatch.h"

#include "server/collision/classes.h"
#include "server/collision/convex/queries.h"

typedef struct pair_routines {
    cz_contact_routine *contact[2];
    cz_distance_routine *distance[2];
} pair_routines;

#define CONVEX_ROUTINES CZ_BOTH_BUILDS(cz_convex_contact), CZ_BOTH_BUILDS(cz_convex_distance)

static const pair_routines pairs[CZ_CLASS_COUNT][CZ_CLASS_COUNT] = {
    [CZ_CLASS_CONVEX][CZ_CLASS_CONVEX] = {CONVEX_ROUTINES},
    [CZ_CLASS_CONVEX][CZ_CLASS_PLANE] = {CONVEX_ROUTINES},
    [CZ_CLASS_PLANE][CZ_CLASS_CONVEX] = {CONVEX_ROUTINES},
};

bool cz_pair_supported(const cz_geometry *a, const cz_geometry *b)
{
    return pairs[a->class][b->class].contact[0] != NULL;
}

bool cz_pair_contact(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b, const cz_pose *pose_b,
                     double margin, cz_pair_hint *hint, cz_contact *contact)
{
    cz_contact_routine *routine = pairs[a->class][b->class].contact[cz_simd_enabled()];
    return routine && routine(a, pose_a, b, pose_b, margin, hint, contact);
}

bool cz_pair_distance(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                      const cz_pose *pose_b, double margin, cz_pair_hint *hint, cz_distance *found,
                      cz_effort *effort)
{
    cz_distance_routine *routine = pairs[a->class][b->class].distance[cz_simd_enabled()];
    return routine && routine(a, pose_a, b, pose_b, margin, hint, found, effort);
}
