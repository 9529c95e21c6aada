/* A rigid mesh or a height field: triangles under a tree of boxes. */
#ifndef CZ_COLLISION_MESH_MESH_H
#define CZ_COLLISION_MESH_MESH_H

#include "server/collision/convex/bulk.h"
#include "server/collision/mesh/boxes.h"
#include "server/collision/mesh/triangle.h"

#define CZ_LEAF_TRIANGLES 2

/* Each level of a field's tree has eight times as many cells to a block as the one below. */
#define CZ_FIELD_LEVELS 12

typedef struct cz_field_level {
    uint8_t shift_x, shift_y; /* a block has 2^shift cells each way */
    uint32_t columns, rows;   /* of blocks */
    float (*spans)[2];        /* each block's least and greatest height about the centre; none for cells */
} cz_field_level;

/* Its triangles and boxes are made when they are needed. */
typedef struct cz_field {
    double *heights; /* NULL for a mesh */
    uint32_t rows, columns;
    double size_x, size_y;
    double bottom; /* where the solid under the surface ends */
    uint32_t level_count;
    cz_field_level levels[CZ_FIELD_LEVELS];
} cz_field;

/* What a triangle is to its mesh. A *piece* hangs together by its corners, and a *shell* encloses a volume.
 */
enum {
    CZ_ROLE_FIRST = 1,   /* of its piece */
    CZ_ROLE_WOUND = 2,   /* in a shell whose triangles all turn one way */
    CZ_ROLE_UNWOUND = 4, /* in another shell */
    CZ_ROLE_SHELL = CZ_ROLE_WOUND | CZ_ROLE_UNWOUND,
    CZ_FEW_PIECES = 16
};

/* A cable is a mesh whose triangles are its links, each with its second end twice. */
typedef struct cz_thin_mesh {
    cz_shape_def def; /* it points into the mesh */
    cz_fabric_def fabric;
    cz_vec3 straight[]; /* a cable's vertices, laid out along a line */
} cz_thin_mesh;

typedef struct cz_mesh {
    /* As they were defined. A field has only the counts. */
    cz_vec3 *vertices;
    cz_triangle *triangles;
    uint32_t vertex_count, triangle_count;
    double radius; /* half the thickness */
    bool self_collision;
    cz_accelerator accelerator;

    cz_vec3 centre,
        half;        /* of the aligned box around the triangles; the tree's boxes are about this centre */
    double extent;   /* no corner is farther from the centre */
    double diameter; /* with the thickness; no less than the true one */

    uint8_t *roles; /* NULL for a field */
    bool has_inside;
    uint32_t piece_count;
    uint32_t firsts[CZ_FEW_PIECES]; /* the pieces' first triangles, if there are no more */

    uint32_t root;
    cz_obb box; /* around them all */
    cz_boxes *nodes;
    uint32_t *order; /* of the triangles in the leaves */
    cz_field field;
    cz_thin_mesh *thin;         /* of a cable or a cloth */
    const struct cz_soft *soft; /* in the view of a deformed mesh, whose finder stands in for the tree */
} cz_mesh;

/* Fill a zeroed mesh from a valid definition. False when memory has run out; free it in either case. */
bool cz_mesh_build(cz_mesh *mesh, const cz_shape_def *def);
bool cz_field_build(cz_mesh *mesh, const cz_shape_def *def);
bool cz_thin_mesh_build(cz_mesh *mesh, const cz_shape_def *def, double *volume);

void cz_mesh_release(cz_mesh *mesh);

/* Makes the tree of a mesh that has its triangles and its centre. False when memory has run out. */
bool cz_mesh_build_tree(cz_mesh *mesh);

/* Finds for each vertex the first that is at its place. False when memory has run out. */
bool cz_mesh_weld(const cz_mesh *mesh, uint32_t *welded);

/* Gives the triangles their roles. False when memory has run out. */
bool cz_mesh_find_shells(cz_mesh *mesh);

/* A field's vertices are numbered as its heights. */
cz_vec3 cz_field_vertex(const cz_field *field, uint32_t index);
void cz_field_corners(const cz_field *field, uint32_t triangle, uint32_t *corners);

cz_tri cz_field_triangle(const cz_field *field, uint32_t index);
void cz_field_boxes(const cz_mesh *mesh, uint32_t node, cz_boxes *boxes);

CZ_INLINE cz_tri cz_mesh_triangle(const cz_mesh *mesh, uint32_t index)
{
    if (mesh->field.heights) {
        return cz_field_triangle(&mesh->field, index);
    }
    const uint32_t *corners = mesh->triangles[index].corners;
    return (cz_tri){{mesh->vertices[corners[0]], mesh->vertices[corners[1]], mesh->vertices[corners[2]]}};
}

/* The boxes under the root, or under a child that is no leaf. They may be made in `spare`. */
CZ_INLINE const cz_boxes *cz_mesh_open(const cz_mesh *mesh, uint32_t node, cz_boxes *spare)
{
    if (mesh->field.heights) {
        cz_field_boxes(mesh, node, spare);
        return spare;
    }
    return &mesh->nodes[node];
}

/* Gives a leaf's triangles and their indices, and returns how many there are. Beside its mark, a leaf has
 * twice its first triangle's place in the order, and one more if there is a second. */
CZ_INLINE int cz_mesh_leaf(const cz_mesh *mesh, uint32_t leaf, cz_tri *tris, uint32_t *indices)
{
    uint32_t first = (leaf & ~CZ_LEAF) >> 1;
    int count = 1 + (int)(leaf & 1);
    for (int i = 0; i < count; i++) {
        indices[i] = mesh->order ? mesh->order[first + (uint32_t)i] : first + (uint32_t)i;
        tris[i] = cz_mesh_triangle(mesh, indices[i]);
    }
    return count;
}

/* Returns false to end the walk. */
typedef bool cz_triangle_visitor(void *context, uint32_t index, const cz_tri *tri);

/* Visits each triangle that has a point in a box of the mesh's frame, and some that are near it. The
 * thickness is left to the caller. False if the visitor ended the walk. */
bool cz_mesh_near(const cz_mesh *mesh, cz_vec3 low, cz_vec3 high, cz_triangle_visitor *visit, void *context,
                  cz_effort *effort);

/* The same for those within `reach` of an oriented box, which is about the mesh's centre. */
#define cz_mesh_near_box CZ_VARIANT(cz_mesh_near_box)
typedef bool cz_near_box_routine(const cz_mesh *mesh, const cz_obb *box, double reach,
                                 cz_triangle_visitor *visit, void *context, cz_effort *effort);
cz_near_box_routine cz_mesh_near_box_portable, cz_mesh_near_box_avx2;

/* The same for those within `reach` of a ray in the mesh's frame, about in order. The visitor may lower the
 * ray's limit. A `carried` box, which may be NULL, has its centre on the ray. */
#define cz_mesh_along CZ_VARIANT(cz_mesh_along)
typedef bool cz_along_routine(const cz_mesh *mesh, cz_ray *ray, const cz_obb *carried, double reach,
                              cz_triangle_visitor *visit, void *context, cz_effort *effort);
cz_along_routine cz_mesh_along_portable, cz_mesh_along_avx2;

#endif
