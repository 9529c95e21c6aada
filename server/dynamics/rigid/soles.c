#include "server/dynamics/rigid/soles.h"

#include "server/base/pose.h"
#include "server/collision/compound/compound.h"
#include "server/collision/convex/lanes.h"
#include "server/collision/sites.h"

/* The cosine between the normals of two sites that one face of a body may lie on. */
#define SAME_GROUND 0.95

/* As a share of the body's radius: a corner that is nearer to a point of the site is that point. */
#define SAME_CORNER 1e-3

/* Only so many of the deepest sites are looked under. */
enum {
    MOST_SOLES = 16
};

/* Of a plane that passes through a point. */
static cz_pose plane_pose(cz_vec3 point, cz_vec3 up)
{
    cz_pose pose = {{point.x, point.y, point.z}, {-up.y, up.x, 0, 1 + up.z}};
    if (up.z < 0) {
        pose = (cz_pose){{point.x, point.y, point.z}, {1 - up.z, 0, up.x, -up.y}};
    }
    cz_quaternion_normalize(pose.orientation);
    return pose;
}

static bool has_corner(const cz_contact *contact, int end, cz_vec3 corner, double room)
{
    for (uint32_t i = 0; i < contact->point_count; i++) {
        if (cz_length(cz_sub(cz_vec3_load(end ? contact->points[i].b : contact->points[i].a), corner)) <=
            room) {
            return true;
        }
    }
    return false;
}

/* `end` is the body that is no mesh. */
static bool add_sole(cz_sites *sites, cz_site site, const cz_party *parties, int end, double range)
{
    const cz_party *mesh = &parties[!end];
    cz_pose pose = *parties[end].pose;
    const cz_geometry *piece = parties[end].geometry;
    if (cz_geometry_part_count(piece)) {
        piece = cz_geometry_part(piece, site.features[0][end], parties[end].pose, &pose);
    }
    const cz_contact *contact = &site.contact;
    cz_vec3 up = cz_scale(cz_vec3_load(contact->normal), end ? 1 : -1);
    cz_pose ground = plane_pose(cz_vec3_load(end ? contact->points[0].a : contact->points[0].b), up);
    cz_contact sole;
    if (!cz_pair_contact(cz_geometry_plane(), &ground, piece, &pose, range, NULL, &sole) ||
        sole.point_count < 2) {
        return true;
    }
    double lift = range + cz_greater(-contact->distance, 0);
    for (uint32_t i = 0; i < sole.point_count; i++) {
        cz_vec3 corner = cz_vec3_load(sole.points[i].b);
        cz_ray down = {cz_add_scaled(corner, up, lift), cz_neg(up), lift + range};
        cz_hit hit;
        if (has_corner(contact, end, corner, SAME_CORNER * parties[end].mover->radius) ||
            !cz_geometry_ray(mesh->geometry, mesh->pose, &down, &hit, &(cz_effort){0}) || hit.collides ||
            cz_dot(hit.normal, up) < SAME_GROUND) {
            continue;
        }
        double gap = cz_greater((hit.distance - lift) * cz_dot(hit.normal, up), contact->distance);
        cz_site added = cz_site_of_distance(&(cz_distance){gap,
                                                           contact->tolerance,
                                                           hit.normal,
                                                           cz_add_scaled(corner, hit.normal, -gap),
                                                           corner,
                                                           {hit.feature, site.features[0][end]},
                                                           true});
        if (end == 0) {
            cz_site_flip(&added);
        }
        if (!cz_sites_add(sites, &added)) {
            return false;
        }
    }
    return true;
}

static bool is_mesh(const cz_geometry *geometry)
{
    return !cz_geometry_is_convex(geometry) && cz_geometry_part_count(geometry) == 0;
}

bool cz_soles_add(cz_sites *sites, const cz_party *parties, double range)
{
    int end = is_mesh(parties[0].geometry);
    if (end == is_mesh(parties[1].geometry) || parties[end].mover->round || !parties[end].mover->dynamic ||
        sites->enclosed) {
        return true;
    }
    size_t given = sites->list.count;
    for (size_t i = 0; i < CZ_MIN(given, MOST_SOLES); i++) {
        const cz_site *site = &sites->list.items[i];
        bool known = false;
        for (const cz_site *deeper = sites->list.items; deeper < site; deeper++) {
            known |= deeper->features[0][end] == site->features[0][end] &&
                     cz_dot(cz_vec3_load(deeper->contact.normal), cz_vec3_load(site->contact.normal)) >
                         SAME_GROUND;
        }
        if (!known && !add_sole(sites, *site, parties, end, range)) {
            return false;
        }
    }
    if (sites->list.count > given) {
        cz_sites_order(sites);
    }
    return true;
}
