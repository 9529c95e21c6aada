/* A mesh against a plane has one site: its lowest corner, and the outermost of the others within the margin.
 */
#include "server/collision/mesh/meeting.h"
#include "server/collision/mesh/patch.h"
#include "server/collision/mesh/queries.h"

typedef struct sounding {
    const cz_mesh *mesh;
    cz_vec3 up;
    cz_vec3 origin; /* on the plane */
    double limit;   /* of a corner's distance */
    double room;
    cz_distance lowest;
    cz_patch *patch; /* NULL until the lowest is known */
    cz_effort effort;
} sounding;

static double distance_of(const sounding *depth, cz_vec3 corner)
{
    return cz_dot(cz_sub(corner, depth->origin), depth->up) - depth->mesh->radius;
}

static void try_corner(sounding *depth, cz_vec3 corner, uint32_t triangle)
{
    double distance = distance_of(depth, corner);
    cz_vec3 on_mesh = cz_add_scaled(corner, depth->up, -depth->mesh->radius);
    if (distance > depth->limit) {
        return;
    }
    if (depth->patch) {
        cz_patch_widen(depth->patch, (cz_patch_point){on_mesh, distance, triangle});
    } else if (distance < depth->limit || triangle < depth->lowest.features[0]) {
        depth->limit = depth->lowest.distance = distance;
        depth->lowest.on_a = on_mesh;
        depth->lowest.features[0] = triangle;
    }
}

static bool may_widen(const sounding *depth, const cz_obb *box)
{
    cz_vec3 centre = cz_add(depth->mesh->centre, (cz_vec3){box->centre[0], box->centre[1], box->centre[2]});
    for (int i = 0; i < CZ_PATCH_WAYS; i++) {
        cz_vec3 way = depth->patch->ways[i];
        double reach = cz_dot(cz_sub(centre, depth->patch->outermost[i].on_mesh), way) + depth->room;
        for (int k = 0; k < 3; k++) {
            reach += fabs(cz_dot((cz_vec3){box->axes[k][0], box->axes[k][1], box->axes[k][2]}, way)) *
                     box->half[k];
        }
        if (reach > 0) {
            return true;
        }
    }
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): a tree's depth is bounded */
static void sound(sounding *depth, uint32_t node)
{
    const cz_mesh *mesh = depth->mesh;
    if (mesh->soft) {
        for (uint32_t i = 0; i < 3 * mesh->triangle_count; i++) {
            try_corner(depth, mesh->vertices[mesh->triangles[i / 3].corners[i % 3]], i / 3);
        }
        depth->effort += mesh->triangle_count;
        return;
    }
    cz_boxes spare;
    const cz_boxes *boxes = cz_mesh_open(mesh, node, &spare);
    cz_floats3 up = cz_floats3_all(depth->up);
    cz_floats lows = cz_floats3_dot(boxes->centre, up) - cz_boxes_reach(boxes, up);
    double base = distance_of(depth, mesh->centre) - depth->room;
    depth->effort += CZ_BOXES_EFFORT;
    for (unsigned lanes = cz_boxes_present(boxes); lanes;) {
        int lane = cz_least_lane(&lows, lanes);
        uint32_t child = boxes->children[lane];
        lanes &= ~(1U << lane);
        if (base + lows[lane] > depth->limit) {
            return;
        }
        cz_obb box = cz_boxes_get(boxes, lane);
        if (depth->patch && !may_widen(depth, &box)) {
            continue;
        }
        if (!(child & CZ_LEAF)) {
            sound(depth, child);
            continue;
        }
        cz_tri tris[CZ_LEAF_TRIANGLES];
        uint32_t indices[CZ_LEAF_TRIANGLES];
        int count = cz_mesh_leaf(mesh, child, tris, indices);
        for (int i = 0; i < 3 * count; i++) {
            try_corner(depth, tris[i / 3].at[i % 3], indices[i / 3]);
        }
    }
}

static bool find_lowest(sounding *depth, const cz_meeting *meeting, double margin)
{
    const cz_mesh *mesh = meeting->walk.ours;
    cz_vec3 up = cz_rotate(&meeting->walk.rotation, (cz_vec3){0, 0, 1});
    *depth = (sounding){
        .mesh = mesh,
        .up = up,
        .origin = meeting->walk.shift,
        .limit = margin,
        .room = 2 * CZ_BOX_ROUNDING * mesh->extent + 2 * meeting->tolerance,
        .lowest = {.normal = cz_neg(up), .features = {CZ_NO_FEATURE, CZ_NO_FEATURE}, .converged = true}};
    sound(depth, mesh->root);
    depth->lowest.on_b = cz_add_scaled(depth->lowest.on_a, up, -depth->lowest.distance);
    return depth->lowest.features[0] != CZ_NO_FEATURE;
}

bool cz_mesh_plane_distance(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                            const cz_pose *pose_b, double margin, cz_pair_hint *hint, cz_distance *found,
                            cz_effort *effort)
{
    (void)hint;
    cz_meeting meeting;
    cz_meeting_init(&meeting, a, pose_a, b, pose_b);
    sounding depth;
    bool near = find_lowest(&depth, &meeting, margin);
    *effort += depth.effort;
    if (near) {
        *found = depth.lowest;
        cz_meeting_finish(&meeting, found);
    }
    return near;
}

bool cz_mesh_plane_sites(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                         const cz_pose *pose_b, double margin, cz_pair_hint *hint, cz_sites *sites)
{
    (void)hint;
    cz_meeting meeting;
    cz_meeting_init(&meeting, a, pose_a, b, pose_b);
    sounding depth;
    if (find_lowest(&depth, &meeting, margin)) {
        cz_patch patch;
        cz_patch_init(&patch, &depth.lowest);
        depth.patch = &patch;
        depth.limit = margin;
        sound(&depth, a->mesh->root);
        cz_meeting_add_site(&meeting, cz_patch_site(&patch, CZ_SEAM_SHARE * a->mesh->diameter), sites);
    }
    return !meeting.out_of_memory;
}
