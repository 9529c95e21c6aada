/* The points that a contact's springs stand on, where those that the narrow phase gives will not do. */
#ifndef CZ_DYNAMICS_RIGID_PATCH_H
#define CZ_DYNAMICS_RIGID_PATCH_H

#include "server/dynamics/rigid/spring.h"

/* As a share of its thickness: a ball about a convex body's centre that it is sure to hold, and that a bounce
 * does not reach. */
#define CZ_CORE_RADIUS 0.2

/* Two faces may share more corners than a contact has points, and the choice among them follows the deepest.
 * A stack would shiver with it, and walk. So a choice is pinned while the faces stay put. True if `pinned`
 * now has the contact with an earlier choice; otherwise the pins are renewed. */
bool cz_patch_pin(const cz_party *parties, const cz_contact *contact, const cz_timing *timing, cz_pins *pins,
                  cz_contact *pinned);

/* A body that has been forced deep and is pushed out at one corner only turns over, and sinks on with the
 * next. This finds its other corners, by tilting it each way. False unless it is deep and on fewer than three
 * points. */
bool cz_patch_probe(const cz_party *parties, const cz_contact *contact, const cz_pair_hint *hint,
                    cz_contact *widened);

/* Two edges or flanks that cross at a shallow angle touch at one point, which the least turn sends from one
 * end to the other, and the bodies would seesaw for ever. This remembers earlier points, and adds one that is
 * still near the other body. False if there is none. */
bool cz_patch_recall(const cz_party *parties, const cz_contact *contact, cz_pins *pins, cz_contact *spanned);

/* On one point an egg would rock for ever, so a curved body gets the small flat that a real one has. False if
 * there is nothing to do. The two contacts may be the same. */
bool cz_patch_flatten(const cz_party *parties, const cz_contact *contact, cz_contact *flattened);

/* A body that is struck on a corner may turn so fast that another lands within the tick. This looks at where
 * the blow leaves it, and adds that corner to a contact that was found at `time`. Returns the radians that it
 * turns, or 0 if there is none. The two contacts may be the same. */
double cz_patch_add_landing(const cz_party *parties, const cz_contact *contact, double time,
                            const cz_pair_hint *hint, const cz_timing *timing, cz_contact *widened);

/* However a body turns, its core cannot enter the other. Springs alone may not stop it in time, so where the
 * smaller body's core could get there within the tick, this gives the point under it and its gap, for a hard
 * stop. */
bool cz_patch_core(const cz_party *parties, const cz_contact *contact, double time, const cz_timing *timing,
                   cz_vec3 *point, double *gap);

#endif
