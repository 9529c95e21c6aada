/* What a proximity search needs to know of a mesh, a cloud or patches beyond their tree: which triangles are
 * neighbours, where the area lies, and which way each node faces. It never changes, so threads may share it.
 *
 * A triangle is named here by its *place* in the tree's order, so a node has a range of them. */
#ifndef CZ_COLLISION_PROXIMITY_ATLAS_H
#define CZ_COLLISION_PROXIMITY_ATLAS_H

#include "server/collision/mesh/mesh.h"

/* The lines within an angle of an axis, either way along it. With a cosine of zero it has every line. */
typedef struct cz_cone {
    float axis[3];
    float cosine, sine;
} cz_cone;

/* Beside a node's boxes. A segment that is shortest at a point under a lane lies along a line of its cone. */
typedef struct cz_cones {
    cz_floats3 axes;
    cz_floats cosines, sines;
    uint32_t firsts[CZ_FLOATS]; /* places */
    /* A bit for each lane of a cloud whose points all repeat earlier ones, as a scan's failed samples do.
     * They tie, so no bound would ever drop them. */
    unsigned repeats;
} cz_cones;

enum {
    CZ_QUANTILES = 4096
};

typedef struct cz_atlas {
    const cz_mesh *mesh;
    const struct cz_patches *patches; /* or NULL */
    bool is_cloud;
    cz_triangle *triangles; /* by place */
    uint32_t *places;       /* by index */
    uint32_t *welded;       /* for each vertex, the first at its point */
    /* The *fan* of a welded vertex has the places of the triangles that meet there. A cloud has none. */
    uint32_t *fan_starts, *fans;
    cz_cones *cones;                      /* by node */
    uint32_t quantiles[CZ_QUANTILES + 1]; /* the places that part the area into equal shares */
    double area;
} cz_atlas;

/* Whether a geometry can have one: a mesh at rest, a cloud or patches. */
bool cz_atlas_fits(const cz_geometry *geometry);

/* The geometry must outlast its use. NULL when memory has run out. */
cz_atlas *cz_atlas_create(const cz_geometry *geometry);
void cz_atlas_free(cz_atlas *atlas);

/* Fills the cones of an atlas that has its fans. False when memory has run out. */
bool cz_atlas_find_cones(cz_atlas *atlas);

CZ_INLINE uint32_t cz_leaf_first(uint32_t leaf)
{
    return (leaf & ~CZ_LEAF) >> 1;
}

CZ_INLINE uint32_t cz_leaf_end(uint32_t leaf)
{
    return cz_leaf_first(leaf) + 1 + (leaf & 1);
}

CZ_INLINE cz_tri cz_atlas_triangle(const cz_atlas *atlas, const cz_vec3 *vertices, uint32_t place)
{
    const uint32_t *corners = atlas->triangles[place].corners;
    return (cz_tri){{vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]}};
}

CZ_INLINE uint32_t cz_atlas_corner(const cz_atlas *atlas, uint32_t place, int corner)
{
    return atlas->welded[atlas->triangles[place].corners[corner]];
}

/* A node or a leaf, with what its parent knows of it. */
typedef struct cz_branch {
    cz_obb box;
    cz_cone cone;
    uint32_t child, first;
} cz_branch;

CZ_INLINE cz_branch cz_atlas_root(const cz_atlas *atlas)
{
    return (cz_branch){atlas->mesh->box, {{0, 0, 1}, 0, 1}, atlas->mesh->root, 0};
}

CZ_INLINE cz_branch cz_atlas_branch(const cz_atlas *atlas, uint32_t node, int lane)
{
    const cz_boxes *boxes = &atlas->mesh->nodes[node];
    const cz_cones *cones = &atlas->cones[node];
    return (cz_branch){cz_boxes_get(boxes, lane),
                       {{cones->axes.x[lane], cones->axes.y[lane], cones->axes.z[lane]},
                        cones->cosines[lane],
                        cones->sines[lane]},
                       boxes->children[lane],
                       cones->firsts[lane]};
}

/* The square of its radius, or less than zero for a leaf, which cannot be opened. */
CZ_INLINE float cz_branch_size(const cz_branch *branch)
{
    const float *half = branch->box.half;
    return branch->child & CZ_LEAF ? -1 : half[0] * half[0] + half[1] * half[1] + half[2] * half[2];
}

#endif
