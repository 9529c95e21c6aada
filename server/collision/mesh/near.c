/* The triangles near a box. */
#include "server/collision/mesh/soft_probes.h"

typedef struct walk {
    const cz_mesh *mesh;
    const cz_obb *box;
    float reach;
    cz_triangle_visitor *visit;
    void *context;
    cz_effort effort;
} walk;

static bool visit_leaf(walk *near, uint32_t leaf)
{
    cz_tri tris[CZ_LEAF_TRIANGLES];
    uint32_t indices[CZ_LEAF_TRIANGLES];
    int count = cz_mesh_leaf(near->mesh, leaf, tris, indices);
    for (int i = 0; i < count; i++) {
        near->effort++;
        if (!near->visit(near->context, indices[i], &tris[i])) {
            return false;
        }
    }
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): a tree's depth is bounded */
static bool visit_node(walk *near, uint32_t node)
{
    cz_boxes spare;
    const cz_boxes *boxes = cz_mesh_open(near->mesh, node, &spare);
    near->effort += CZ_BOXES_EFFORT;
    for (unsigned lanes = cz_boxes_meet(boxes, near->box, near->reach); lanes; lanes &= lanes - 1) {
        uint32_t child = boxes->children[__builtin_ctz(lanes)];
        if (!(child & CZ_LEAF ? visit_leaf(near, child) : visit_node(near, child))) {
            return false;
        }
    }
    return true;
}

bool cz_mesh_near_box(const cz_mesh *mesh, const cz_obb *box, double reach, cz_triangle_visitor *visit,
                      void *context, cz_effort *effort)
{
    if (mesh->soft) {
        return cz_soft_near_box(mesh->soft, box, reach, visit, context, effort);
    }
    double lengths = mesh->extent + reach;
    for (int i = 0; i < 3; i++) {
        lengths += fabsf(box->centre[i]) + box->half[i];
    }
    walk near = {mesh, box, (float)(reach + CZ_BOX_ROUNDING * lengths), visit, context, 0};
    bool whole = visit_node(&near, mesh->root);
    *effort += near.effort;
    return whole;
}
