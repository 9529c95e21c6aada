/* A mesh's 18-DOP, by a search of its tree along each axis that opens the farthest box first. */
#include "server/collision/classes.h"
#include "server/collision/convex/rounding.h"
#include "server/collision/mesh/mesh.h"
#include "server/collision/mesh/queries.h"

/* A box that reaches no more than this share of the extent past the farthest corner is taken as it is. Else a
 * flat side would be searched to its last triangle. */
#define LOOSENESS 1e-3

typedef struct search {
    const cz_mesh *mesh;
    cz_vec3 direction;
    double corner; /* the farthest so far, from the mesh's centre */
    double bound;  /* of the boxes that were left shut */
} search;

/* NOLINTNEXTLINE(misc-no-recursion): a tree's depth is bounded */
static void search_node(search *top, uint32_t node)
{
    const cz_mesh *mesh = top->mesh;
    cz_boxes spare;
    const cz_boxes *boxes = cz_mesh_open(mesh, node, &spare);
    cz_floats3 direction = cz_floats3_all(top->direction);
    cz_floats lows = -(cz_floats3_dot(boxes->centre, direction) + cz_boxes_reach(boxes, direction));
    for (unsigned lanes = cz_boxes_present(boxes); lanes;) {
        int lane = cz_least_lane(&lows, lanes);
        uint32_t child = boxes->children[lane];
        lanes &= ~(1U << lane);
        if (-lows[lane] <= top->corner + LOOSENESS * mesh->extent) {
            top->bound = cz_greater(-lows[lane], top->bound);
            return;
        }
        if (!(child & CZ_LEAF)) {
            search_node(top, child);
            continue;
        }
        cz_tri tris[CZ_LEAF_TRIANGLES];
        uint32_t indices[CZ_LEAF_TRIANGLES];
        for (int i = cz_mesh_leaf(mesh, child, tris, indices); i-- > 0;) {
            double high = cz_tri_high(&tris[i], top->direction) - cz_dot(mesh->centre, top->direction);
            top->corner = cz_greater(high, top->corner);
        }
    }
}

/* No less than the greatest direction . (x - centre). */
static double reach_along(const cz_mesh *mesh, cz_vec3 direction)
{
    search top = {mesh, direction, -INFINITY, -INFINITY};
    search_node(&top, mesh->root);
    double reach = cz_greater(top.corner, top.bound + 2 * CZ_BOX_ROUNDING * mesh->extent);
    if (mesh->field.heights) {
        reach = cz_greater(fabs(direction.x) * mesh->half.x + fabs(direction.y) * mesh->half.y +
                               direction.z * (mesh->field.bottom - mesh->centre.z),
                           reach);
    }
    return reach;
}

void CZ_VARIANT(cz_mesh_bounds)(const cz_geometry *geometry, const cz_pose *pose, double reach,
                                cz_bounds_hint *hint, cz_dop *bounds)
{
    static const cz_vec3 axes[CZ_DOP_AXES] = {{1, 0, 0}, {0, 1, 0},  {0, 0, 1}, {1, 1, 0}, {1, -1, 0},
                                              {1, 0, 1}, {1, 0, -1}, {0, 1, 1}, {0, 1, -1}};
    (void)hint;
    const cz_mesh *mesh = geometry->mesh;
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    cz_vec3 position = cz_vec3_load(pose->position);
    cz_vec3 centre = cz_add(position, cz_rotate(&rotation, mesh->centre));
    double room =
        2 * CZ_BOUNDS_ROUNDING * (cz_length(position) + cz_length(mesh->centre) + mesh->diameter + reach) +
        FLT_MIN;
    for (int i = 0; i < 2 * CZ_DOP_AXES; i++) {
        double side = i % 2 ? 1 : -1;
        cz_vec3 axis = cz_scale(axes[i / 2], side);
        double top = cz_dot(centre, axis) + reach_along(mesh, cz_unrotate(&rotation, axis)) +
                     (reach + mesh->radius) * cz_length(axis) + room;
        (i % 2 ? bounds->high : bounds->low)[i / 2] = (float)(side * (top + fabs(top) * CZ_FLOAT_ROUNDING));
    }
}
