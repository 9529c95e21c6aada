/* Mobiles: kinematic bodies whose vertices a cavity's walls hold back. They move at the start of a tick, so
 * the rest of it sees them as meshes that their owners have deformed. */
#ifndef CZ_WORKER_KINDS_MOBILE_H
#define CZ_WORKER_KINDS_MOBILE_H

#include "server/worker/share.h"

typedef struct cz_inmate {
    cz_id cavity;
    cz_message *settings; /* with a Mobile for a root */
    cz_wiring wiring;
    cz_mobile mobile;
    CZ_ARRAY(cz_vec3) goals; /* in the body's frame */
    cz_pose frame;           /* the cavity's, when it last moved */
    double fed;
    bool fresh;    /* it has had no tick in this cavity */
    bool unseated; /* it has been restored, and its particles know only their cells */
} cz_inmate;

/* NULL unless the body is held, and a mobile. */
static inline cz_inmate *cz_inmate_at(const cz_share *share, uint32_t slot)
{
    const cz_form *form = share->bodies.records.items[slot].form;
    return form && cz_share_holds(share, slot) ? form->inmate : NULL;
}

/* One with no particles yet, for a held body. NULL settings are the defaults. */
cz_status cz_inmate_create(cz_share *share, uint32_t slot, cz_id cavity, const cz_pb_mobile *settings,
                           cz_inmate **inmate, cz_error *error);

/* For the held bodies among the rows. */
cz_status cz_mobiles_enclose(cz_share *share, const cz_pb_enclosure *enclosure, cz_error *error);

/* Takes the vertices that a mobile's owner gives it. */
cz_status cz_inmate_aim(cz_inmate *inmate, const cz_pb_vertices *vertices, cz_error *error);

/* After a change to the cavity's cells or vertices. */
cz_status cz_mobiles_follow(cz_share *share, cz_replica *replica, cz_error *error);

/* After a restore, which may have brought a mobile before its cavity. */
cz_status cz_mobiles_seat(cz_share *share, cz_error *error);

void cz_mobiles_let_out(cz_share *share, cz_id cavity);

/* Moves all that are held, and gives their bodies the vertices that they have reached. */
cz_status cz_mobiles_step(cz_share *share, cz_error *error);

#endif
