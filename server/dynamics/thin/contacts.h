/* Raghupathi's persistent one-sided springs: each pair within its thickness has one, and one that lets its
 * pair sink too far is stiffened until it does not. The programme has the same rows, but far stiffer. */
#ifndef CZ_DYNAMICS_THIN_CONTACTS_H
#define CZ_DYNAMICS_THIN_CONTACTS_H

#include "server/dynamics/thin/work.h"

/* The first three return false when memory has run out. */

/* Gives the try a contact for each candidate that is within its thickness, with what it had in the last step.
 */
bool cz_contacts_begin(cz_rig *rig);

/* Replaces the system's rows from the first contact's on. */
bool cz_contacts_write(cz_rig *rig);

/* Finds the pairs that sink too far on the way to the ends, and gives each a contact or a stiffer one.
 * `culprit` gets the first by key. */
bool cz_contacts_stiffen(cz_rig *rig, size_t *sunk, cz_snag *snag);

/* After a solve: takes the forces, and says whether friction is far enough from them to solve again. */
bool cz_contacts_take_forces(cz_rig *rig);

/* After that: whether any has more force than all the loads can account for. */
bool cz_contacts_are_pinched(const cz_rig *rig);

/* Whether a pair sinks too far, and if so where. */
bool cz_contacts_find_sunk(const cz_rig *rig, const cz_thin_pair *pair, cz_touch *touch);

/* After the last solve, and before the particles move. It exchanges the try's contacts with the rig's. */
bool cz_contacts_commit(cz_rig *rig);

#endif
