/* The pair table. An empty cell is a pairing that is refused. */
#include "server/collision/dispatch.h"

#include "server/collision/classes.h"
#include "server/collision/convex/queries.h"

static cz_contact_routine *const pairs[CZ_CLASS_COUNT][CZ_CLASS_COUNT][2] = {
    [CZ_CLASS_CONVEX][CZ_CLASS_CONVEX] = CZ_BOTH_BUILDS(cz_convex_contact),
    [CZ_CLASS_CONVEX][CZ_CLASS_PLANE] = CZ_BOTH_BUILDS(cz_convex_contact),
    [CZ_CLASS_PLANE][CZ_CLASS_CONVEX] = CZ_BOTH_BUILDS(cz_convex_contact),
};

bool cz_pair_supported(const cz_geometry *a, const cz_geometry *b)
{
    return pairs[a->class][b->class][0] != NULL;
}

bool cz_pair_contact(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b, const cz_pose *pose_b,
                     double margin, cz_pair_hint *hint, cz_contact *contact)
{
    cz_contact_routine *routine = pairs[a->class][b->class][cz_simd_enabled()];
    return routine && routine(a, pose_a, b, pose_b, margin, hint, contact);
}
