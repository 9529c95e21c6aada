/* Where two surfaces do not cross, one point of each piece tells whether it is in the other's solid. */
#include "server/collision/mesh/meeting.h"

/* False if the point is outside, or on the surface. Else the contact's normal leads from it to the nearest
 * place. */
static bool find_way_out(cz_meeting *meeting, const cz_mesh *solid, cz_vec3 point, cz_distance *contact)
{
    if (!cz_mesh_contains(solid, point, &meeting->walk.effort)) {
        return false;
    }
    cz_foot foot = cz_mesh_foot(solid, point, &meeting->walk.effort);
    if (foot.distance <= meeting->tolerance) {
        return false;
    }
    cz_vec3 normal = cz_unit(cz_sub(foot.point, point));
    *contact = (cz_distance){.distance = -(foot.distance + solid->radius),
                             .normal = normal,
                             .on_a = cz_add_scaled(foot.point, normal, solid->radius),
                             .on_b = point,
                             .features = {foot.triangle, CZ_NO_FEATURE},
                             .converged = true};
    return true;
}

static bool encloses_convex(cz_meeting *meeting, cz_sites *sites)
{
    /* A hull of one point has no centre of mass. */
    const cz_geometry *other = meeting->other;
    cz_vec3 centre =
        cz_rotate(&meeting->walk.rotation,
                  other->convex.diameter > 0 ? cz_vec3_load(other->solid.centre) : other->convex.centre);
    cz_distance contact;
    if (!find_way_out(meeting, meeting->walk.ours, cz_add(centre, cz_vec3_load(meeting->pose.position)),
                      &contact)) {
        return false;
    }
    if (sites) {
        contact.distance =
            cz_meeting_low(meeting, contact.normal, &contact.on_b) - cz_dot(contact.on_a, contact.normal);
        contact.on_a = cz_add_scaled(contact.on_b, contact.normal, -contact.distance);
        cz_meeting_add_site(meeting, cz_site_of_distance(&contact), sites);
    }
    return true;
}

typedef struct inspection {
    cz_meeting *meeting;
    int side; /* of the solid */
    const cz_mesh *solid, *pieces;
    cz_sites *sites;
    bool found;
} inspection;

static cz_vec3 into_frame(const cz_mesh_walk *walk, int side, cz_vec3 point)
{
    return side ? cz_unrotate(&walk->rotation, cz_sub(point, walk->shift))
                : cz_add(cz_rotate(&walk->rotation, point), walk->shift);
}

static bool shorten_ray(void *context, uint32_t index, const cz_tri *tri)
{
    (void)index;
    cz_ray *ray = context;
    cz_hit hit;
    ray->limit = cz_tri_ray(tri, 0, ray, &hit) ? hit.distance : ray->limit;
    return true;
}

/* Halfway through the solid from a triangle's middle. False unless the triangle has solid on just one side.
 */
static bool find_inner_point(cz_meeting *meeting, const cz_mesh *mesh, uint32_t index, cz_vec3 *point)
{
    static cz_along_routine *const along[2] = CZ_BOTH_BUILDS(cz_mesh_along);
    cz_tri tri = cz_mesh_triangle(mesh, index);
    cz_spot spot = {.mesh = mesh,
                    .triangle = index,
                    .point = cz_scale(cz_add(cz_add(tri.at[0], tri.at[1]), tri.at[2]), 1.0 / 3),
                    .seam = CZ_SEAM_SHARE * mesh->extent + 2 * meeting->tolerance,
                    .slant = CZ_FLAT_SLANT};
    unsigned sides = cz_spot_open_sides(&spot, &meeting->walk.effort);
    if (sides != CZ_FRONT && sides != CZ_BACK) {
        return false;
    }
    cz_vec3 inwards = cz_scale(cz_tri_normal(&tri), sides == CZ_FRONT ? -1 : 1);
    cz_ray ray = {cz_add_scaled(spot.point, inwards, spot.seam), inwards, INFINITY};
    along[cz_simd_enabled()](mesh, &ray, NULL, 0, shorten_ray, &ray, &(cz_effort){0});
    *point = cz_add_scaled(ray.origin, inwards, ray.limit / 2);
    return ray.limit < INFINITY;
}

/* Where surfaces touch, as two that coincide do, a corner may be on both and tell nothing. */
static bool find_piece_inside(const inspection *look, uint32_t index, cz_vec3 point, cz_distance *contact)
{
    cz_meeting *meeting = look->meeting;
    return find_way_out(meeting, look->solid, into_frame(&meeting->walk, look->side, point), contact) ||
           (meeting->touching && find_inner_point(meeting, look->pieces, index, &point) &&
            find_way_out(meeting, look->solid, into_frame(&meeting->walk, look->side, point), contact));
}

static bool inspect(void *context, uint32_t index, const cz_tri *tri)
{
    inspection *look = context;
    cz_meeting *meeting = look->meeting;
    const cz_mesh_walk *walk = &meeting->walk;
    cz_distance contact;
    if ((look->pieces->roles && !(look->pieces->roles[index] & CZ_ROLE_FIRST)) ||
        !find_piece_inside(look, index, tri->at[0], &contact)) {
        return true;
    }
    look->found = true;
    if (!look->sites) {
        return false;
    }
    contact.features[1] = index;
    contact.distance -= look->pieces->radius;
    contact.on_b = cz_add_scaled(contact.on_b, contact.normal, -look->pieces->radius);
    if (look->side) {
        contact.normal = cz_rotate(&walk->rotation, contact.normal);
        contact.on_a = into_frame(walk, 0, contact.on_a);
        contact.on_b = into_frame(walk, 0, contact.on_b);
        cz_distance_flip(&contact);
    }
    cz_meeting_add_site(meeting, cz_site_of_distance(&contact), look->sites);
    return !cz_meeting_is_spent(meeting);
}

/* The solid's box, as the tree of the pieces takes it. */
static cz_obb box_of_solid(const inspection *look)
{
    const cz_mesh_walk *walk = &look->meeting->walk;
    cz_vec3 centre = look->solid->centre;
    cz_vec3 half = look->solid->half;
    if (look->solid->field.heights) {
        double depth = (centre.z - half.z - look->solid->field.bottom) / 2;
        centre.z -= depth;
        half.z += depth;
    }
    centre = cz_sub(into_frame(walk, !look->side, centre), look->pieces->centre);
    cz_obb box = {.centre = {(float)centre.x, (float)centre.y, (float)centre.z},
                  .half = {(float)half.x, (float)half.y, (float)half.z}};
    for (int i = 0; i < 3; i++) {
        cz_vec3 axis = {i == 0, i == 1, i == 2};
        axis = look->side ? cz_rotate(&walk->rotation, axis) : cz_unrotate(&walk->rotation, axis);
        box.axes[i][0] = (float)axis.x;
        box.axes[i][1] = (float)axis.y;
        box.axes[i][2] = (float)axis.z;
    }
    return box;
}

static bool encloses_pieces(cz_meeting *meeting, int side, cz_sites *sites)
{
    static cz_near_box_routine *const near_box[2] = CZ_BOTH_BUILDS(cz_mesh_near_box);
    const cz_mesh *meshes[2] = {meeting->walk.ours, meeting->walk.theirs};
    inspection look = {meeting, side, meshes[side], meshes[!side], sites, false};
    if (!look.solid->has_inside) {
        return false;
    }
    if (look.pieces->piece_count > CZ_FEW_PIECES) {
        cz_obb box = box_of_solid(&look);
        near_box[cz_simd_enabled()](look.pieces, &box, 0, inspect, &look, &meeting->walk.effort);
        return look.found;
    }
    for (uint32_t i = 0; i < look.pieces->piece_count; i++) {
        cz_tri tri = cz_mesh_triangle(look.pieces, look.pieces->firsts[i]);
        if (!inspect(&look, look.pieces->firsts[i], &tri)) {
            break;
        }
    }
    return look.found;
}

bool cz_meeting_enclosures(cz_meeting *meeting, cz_sites *sites)
{
    bool found = meeting->walk.theirs ? encloses_pieces(meeting, 0, sites) : encloses_convex(meeting, sites);
    if (meeting->walk.theirs && (sites || !found)) {
        found |= encloses_pieces(meeting, 1, sites);
    }
    if (sites) {
        sites->enclosed |= found;
    }
    return found;
}
