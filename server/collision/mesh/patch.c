#include "server/collision/mesh/patch.h"

#include "server/collision/convex/lanes.h"

void cz_patch_init(cz_patch *patch, const cz_distance *contact)
{
    /* The cosine and sine of an angle along which no grid runs, so that a row of points does not tie. */
    static const double askew[2] = {12.0 / 13, 5.0 / 13};
    patch->normal = contact->normal;
    patch->tolerance = contact->tolerance;
    patch->complete = false;
    patch->converged = contact->converged;
    patch->deepest = (cz_patch_point){contact->on_a, contact->distance, contact->features[0]};
    cz_vec3 across = cz_perpendicular(contact->normal);
    cz_vec3 *ways = patch->ways;
    ways[0] = cz_add_scaled(cz_scale(across, askew[0]), cz_cross(contact->normal, across), askew[1]);
    ways[2] = cz_cross(contact->normal, ways[0]);
    ways[1] = cz_scale(cz_add(ways[0], ways[2]), sqrt(0.5));
    ways[3] = cz_cross(contact->normal, ways[1]);
    for (int i = 0; i < CZ_PATCH_WAYS; i++) {
        ways[i] = i < CZ_PATCH_WAYS / 2 ? ways[i] : cz_neg(ways[i - CZ_PATCH_WAYS / 2]);
        patch->outermost[i] = patch->deepest;
    }
}

void cz_patch_widen(cz_patch *patch, cz_patch_point point)
{
    for (int i = 0; i < CZ_PATCH_WAYS; i++) {
        if (cz_dot(cz_sub(point.on_mesh, patch->outermost[i].on_mesh), patch->ways[i]) > 0) {
            patch->outermost[i] = point;
        }
    }
}

static void add_point(cz_site *site, const cz_patch *patch, const cz_patch_point *point)
{
    uint32_t index = site->contact.point_count++;
    cz_contact_point *added = &site->contact.points[index];
    added->distance = cz_greater(point->distance, patch->deepest.distance);
    cz_vec3_store(added->a, point->on_mesh);
    cz_vec3_store(added->b, cz_add_scaled(point->on_mesh, patch->normal, added->distance));
    site->features[index][0] = point->triangle;
    site->features[index][1] = CZ_NO_FEATURE;
}

/* NULL unless one is more than `least` past the deepest point along a way, or, with no way, from it. */
static const cz_patch_point *farthest(const cz_patch *patch, const cz_vec3 *way, double least)
{
    const cz_patch_point *found = NULL;
    for (const cz_patch_point *point = patch->outermost; point < patch->outermost + CZ_PATCH_WAYS; point++) {
        cz_vec3 arm = cz_sub(point->on_mesh, patch->deepest.on_mesh);
        double reach = way ? cz_dot(arm, *way) : cz_length(cz_cross(arm, patch->normal));
        if (reach > least) {
            least = reach;
            found = point;
        }
    }
    return found;
}

/* Between parallel faces the deepest point may lie anywhere. */
static void lead_with_a_corner(cz_patch *patch)
{
    for (const cz_patch_point *point = patch->outermost; point < patch->outermost + CZ_PATCH_WAYS; point++) {
        if (fabs(point->distance - patch->deepest.distance) <= patch->tolerance / 4) {
            patch->deepest.on_mesh = point->on_mesh;
            patch->deepest.triangle = point->triangle;
            return;
        }
    }
}

/* As for two convex bodies: the farthest from the first, the farthest on each side of those, and the farthest
 * behind. */
cz_site cz_patch_site(cz_patch *patch, double least_spread)
{
    lead_with_a_corner(patch);
    cz_site site = {.contact = {.distance = patch->deepest.distance,
                                .tolerance = patch->tolerance,
                                .converged = patch->converged}};
    cz_vec3_store(site.contact.normal, patch->normal);
    add_point(&site, patch, &patch->deepest);
    const cz_patch_point *last = farthest(patch, NULL, least_spread);
    if (!last) {
        return site;
    }
    add_point(&site, patch, last);
    cz_vec3 across = cz_unit(cz_cross(patch->normal, cz_sub(last->on_mesh, patch->deepest.on_mesh)));
    cz_vec3 ways[3] = {across, cz_neg(across), cz_cross(patch->normal, across)};
    for (int i = 0; i < 3 && site.contact.point_count < CZ_MAX_POINTS; i++) {
        double reached = cz_greater(cz_dot(cz_sub(last->on_mesh, patch->deepest.on_mesh), ways[i]), 0);
        const cz_patch_point *next = farthest(patch, &ways[i], reached + least_spread);
        if (next) {
            add_point(&site, patch, next);
            last = next;
        }
    }
    return site;
}
