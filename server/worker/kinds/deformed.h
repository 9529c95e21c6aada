/* Meshes whose vertices a client streams, which in all else are kinematic bodies; and the vertices of thin
 * ones. */
#ifndef CZ_WORKER_KINDS_DEFORMED_H
#define CZ_WORKER_KINDS_DEFORMED_H

#include "server/worker/share.h"

/* Gives a held body vertices. Those that are the same bit for bit are no change. */
cz_status cz_form_edit(cz_share *share, uint32_t slot, const cz_pb_vertices *vertices, cz_error *error);

/* Gives any body a form, unless it has one, with these vertices. `earlier` may be NULL. False when memory has
 * run out. */
bool cz_form_set(cz_share *share, uint32_t slot, const double *vertices, const double *earlier);

/* For a held, deformed body that is touched, before its bounds are made: proposes its pair with itself. False
 * when memory has run out. */
bool cz_form_prepare(cz_share *share, uint32_t slot);

/* Ends a tick for the bodies whose vertices changed in it. */
cz_status cz_forms_settle(cz_share *share, cz_error *error);

/* These fill `table` if any of the bodies is deformed, and are false when memory has run out. */
bool cz_forms_read(cz_message *message, const cz_share *share, const cz_pb_bodies *bodies,
                   cz_pb_deformations **table);
bool cz_forms_save(cz_message *message, const cz_share *share, const cz_indices *slots, cz_pb_forms **table);

/* The same for the bodies whose poses go to a peer, but for those whose vertices it has already. */
bool cz_forms_send(cz_message *message, const cz_share *share, const cz_indices *slots, uint32_t rank,
                   cz_pb_forms **table);

/* A peer is told that the body has left its zones. It keeps the vertices only if it is sent the pose too. */
void cz_form_withdraw(const cz_share *share, const cz_body *body, uint32_t rank);

/* For bodies that have just been restored. Accepts NULL. */
cz_status cz_forms_restore(cz_share *share, const cz_pb_forms *table, cz_error *error);

/* For a guest that has just been given a pose, and the geometry of its shape. */
void cz_form_follow_pose(cz_body *guest, bool deformed);

/* Takes the vertices that come with a peer's poses, after those. */
cz_status cz_forms_take(cz_share *share, uint32_t rank, const cz_pb_exchange *exchange, cz_error *error);

#endif
