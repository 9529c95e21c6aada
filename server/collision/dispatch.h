/* The narrow phase: one routine for each two classes of geometry. */
#ifndef CZ_COLLISION_DISPATCH_H
#define CZ_COLLISION_DISPATCH_H

#include "server/collision/geometry.h"

/* What a pair remembers from one tick to the next. Zeroed to start; it has no padding, travels with the
 * pair as plain 64-bit words, and any value is safe. */
typedef struct cz_pair_hint {
    uint64_t words[5];
} cz_pair_hint;

/* False for a pairing that has no routine, such as two planes. */
bool cz_pair_supported(const cz_geometry *a, const cz_geometry *b);

/* True, with the contact filled, when the signed distance is at most `margin`, which may be infinite.
 * The quaternions are unit. `hint` may be NULL for a single query. */
bool cz_pair_contact(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b, const cz_pose *pose_b,
                     double margin, cz_pair_hint *hint, cz_contact *contact);

#endif
