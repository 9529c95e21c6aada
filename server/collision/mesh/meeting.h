/* A rigid mesh and another body, in the mesh's frame. */
#ifndef CZ_COLLISION_MESH_MEETING_H
#define CZ_COLLISION_MESH_MEETING_H

#include "server/collision/classes.h"
#include "server/collision/mesh/surface.h"
#include "server/collision/mesh/walk.h"
#include "server/collision/sites.h"

/* Beyond this, an angle's sine is no error of a normal between flat faces, or of one on a curved shape. */
#define CZ_FLAT_SLANT 1e-6
#define CZ_CURVED_SLANT 2e-3

typedef struct cz_meeting {
    cz_mesh_walk walk; /* first, so that a visit finds the rest */
    const cz_geometry *other;
    cz_pose pose; /* the other's */
    double tolerance;
    double radii; /* what lies between the walk's distances and the bodies' */
    cz_mat3 to_world;
    cz_vec3 origin;
    bool touching; /* two meshes have been found to */
    bool out_of_memory;
} cz_meeting;

/* `other` is a mesh, convex or a plane. */
void cz_meeting_init(cz_meeting *meeting, const cz_geometry *mesh, const cz_pose *pose,
                     const cz_geometry *other, const cz_pose *other_pose);

/* Sets the walk's limit for this distance between the bodies. */
static inline void cz_meeting_limit(cz_meeting *meeting, double distance)
{
    meeting->walk.limit = cz_greater(distance + meeting->radii, 0) + 2 * meeting->tolerance;
}

void cz_meeting_walk(cz_meeting *meeting);

/* Whether a walk has been cut short. */
static inline bool cz_meeting_is_spent(const cz_meeting *meeting)
{
    return meeting->walk.effort > meeting->walk.most_effort;
}

/* A triangle against the convex body, or against the other mesh's, which is in this frame. As
 * cz_pair_distance, with no features. */
bool cz_meeting_measure(cz_meeting *meeting, const cz_tri *ours, const cz_tri *theirs, double margin,
                        cz_distance *found);

/* Gives a contact of those two another normal: its depth is then how far the other must move that way to be
 * clear. Returns the normal that they would have as they part. */
cz_vec3 cz_meeting_lift(cz_meeting *meeting, const cz_tri *ours, const cz_tri *theirs, cz_vec3 normal,
                        cz_distance *contact);

/* The least of direction . x over the convex body, and a point that has it. */
double cz_meeting_low(const cz_meeting *meeting, cz_vec3 direction, cz_vec3 *point);

/* Where a contact is on our mesh (side 0) or on theirs, in that one's frame. */
cz_spot cz_meeting_spot(const cz_meeting *meeting, const cz_distance *contact, int side);

/* Whether our surface has the contact's normal there, and faces out. */
bool cz_meeting_is_true(cz_meeting *meeting, const cz_distance *contact);

/* These take an answer to the world's frame, and give it the bodies' tolerance. */
void cz_meeting_finish(const cz_meeting *meeting, cz_distance *found);
void cz_meeting_add_site(cz_meeting *meeting, cz_site site, cz_sites *sites);

/* The nearest pair of triangles within the margin, or the first found that is within `enough`. Their depth is
 * not worked out. A walk that is cut short errs towards contact. */
bool cz_meeting_nearest(cz_meeting *meeting, double margin, double enough, cz_distance *found);

/* The contacts of what lies in the other's solid, for bodies whose surfaces do not cross. With no `sites` it
 * stops at the first. Returns whether there are any. */
bool cz_meeting_enclosures(cz_meeting *meeting, cz_sites *sites);

/* They add the sites within a margin that is not negative. */
void cz_convex_meeting_sites(cz_meeting *meeting, double margin, cz_sites *sites);
void cz_mesh_meeting_sites(cz_meeting *meeting, double margin, cz_sites *sites);

#endif
