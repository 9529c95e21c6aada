/* Adding cables and sheets to a rig. Each is a new body, whose particles follow the rig's others in the order
 * of its points. After a failure the rig can only be freed. */
#ifndef CZ_DYNAMICS_THIN_WEAVE_H
#define CZ_DYNAMICS_THIN_WEAVE_H

#include "server/dynamics/thin/rig.h"

typedef struct cz_fabric {
    double mass;      /* of the whole */
    double radius;    /* of a cable, or half a sheet's thickness */
    double stiffness; /* N/m, of each link */
    bool by_length;   /* the stiffness is a cable's EA in N, which each link has over its length */
    double bending;   /* a cable's EI in N m^2, or a sheet's in N m */
    double damping;   /* seconds, as in cz_sinew */
    double drag, friction;
    double most_strain; /* by which a link may lengthen or shorten, such as 0.1; 0 for no limit */
} cz_fabric;

/* It is straight at rest, with links as long as they are now. */
cz_status cz_rig_add_cable(cz_rig *rig, const cz_vec3 *points, size_t count, const cz_fabric *fabric,
                           cz_error *error);

/* `rest` has the points as the sheet is at rest, or is NULL for as it is now. */
cz_status cz_rig_add_sheet(cz_rig *rig, const cz_vec3 *points, const cz_vec3 *rest, size_t count,
                           const uint32_t *corners, size_t triangle_count, const cz_fabric *fabric,
                           cz_error *error);

/* From the definition of a cable or a cloth that has its fabric. */
cz_status cz_rig_add_shape(cz_rig *rig, const cz_shape_def *shape, double mass, double friction,
                           cz_error *error);

/* Makes one particle of each set that `into` joins, as the intestine is the mesentery's rim. It has, for each
 * particle, one that stays: itself, or the one whose place it takes. It is left with their new indices. No
 * body may be added afterwards. */
void cz_rig_sew(cz_rig *rig, uint32_t *into);

/* ---- For those. */

/* With no mass yet. */
cz_status cz_weave_particles(cz_rig *rig, const cz_vec3 *points, const cz_vec3 *charts, size_t count,
                             const cz_fabric *fabric, cz_error *error);

/* A link and its edge, as long as the particles are apart in their chart. */
cz_status cz_weave_link(cz_rig *rig, uint32_t a, uint32_t b, bool tube, const cz_fabric *fabric,
                        cz_error *error);

#endif
