/* Normal cones for a mesh's tree, after Johnson and Cohen, "Spatialized Normal Cone Hierarchies" (2001).
 *
 * Where triangles close up around a vertex and all face one side, any plane that supports them there has a
 * normal in the hull of theirs. Anywhere else, as on a border, the cone has every line. */
#include "server/collision/proximity/atlas.h"

/* Radians by which each cone is widened: more than floats lose, and than a slope that counts as level. */
#define CONE_ROUNDING 2e-6

enum {
    /* A larger fan gets every line, which spares a test that is quadratic. */
    MOST_SPOKES = 64,
    CENTRING_STEPS = 3
};

static const cz_cone every_line = {{0, 0, 1}, 0, 1};

static cz_vec3 axis_of(const cz_cone *cone)
{
    return (cz_vec3){cone->axis[0], cone->axis[1], cone->axis[2]};
}

static cz_cone cone_of(cz_vec3 axis, double cosine, double sine)
{
    if (!(cosine > CONE_ROUNDING)) {
        return every_line;
    }
    return (cz_cone){{(float)axis.x, (float)axis.y, (float)axis.z},
                     (float)(cosine - sine * CONE_ROUNDING),
                     (float)(sine + cosine * CONE_ROUNDING)};
}

/* The narrowest with this axis, and the axis of the cone that reaches farthest from it. */
static cz_cone about(cz_vec3 middle, const cz_cone *cones, int count, bool signed_axes, cz_vec3 *farthest)
{
    double least_cosine = 1;
    double greatest_sine = -1;
    *farthest = middle;
    for (int i = 0; i < count; i++) {
        cz_vec3 axis = axis_of(&cones[i]);
        axis = !signed_axes && cz_dot(middle, axis) < 0 ? cz_neg(axis) : axis;
        double along = cz_dot(middle, axis);
        double across = cz_length(cz_cross(middle, axis));
        double sine = across * cones[i].cosine + along * cones[i].sine;
        least_cosine = cz_lesser(along * cones[i].cosine - across * cones[i].sine, least_cosine);
        *farthest = sine > greatest_sine ? axis : *farthest;
        greatest_sine = cz_greater(sine, greatest_sine);
    }
    return cone_of(middle, least_cosine, greatest_sine);
}

/* With `signed_axes` the cones are taken one way only, and otherwise each is turned to suit the rest. */
static cz_cone around(const cz_cone *cones, int count, bool signed_axes)
{
    cz_vec3 sum = {0, 0, 0};
    for (int i = 0; i < count; i++) {
        cz_vec3 axis = axis_of(&cones[i]);
        sum = cz_add_scaled(sum, axis, !signed_axes && cz_dot(sum, axis) < 0 ? -1 : 1);
    }
    if (cz_vec3_is_zero(sum)) {
        return every_line;
    }
    cz_vec3 middle = cz_unit(sum);
    /* The mean leans to where the cones are many. Steps towards the farthest centre it (Badoiu and Clarkson,
     * "Smaller Core-Sets for Balls", 2003). */
    cz_cone best = every_line;
    for (int step = 0; step < CENTRING_STEPS; step++) {
        cz_vec3 farthest;
        cz_cone tried = about(middle, cones, count, signed_axes, &farthest);
        best = tried.cosine > 0 && tried.sine < best.sine ? tried : best;
        if (tried.cosine == 0 || count <= 2) {
            break;
        }
        middle = cz_unit(cz_add_scaled(middle, farthest, 1.0 / (step + 3)));
    }
    return best;
}

static cz_cone cone_of_vertex(const cz_atlas *atlas, uint32_t vertex)
{
    cz_cone normals[MOST_SPOKES];
    uint32_t rims[2][MOST_SPOKES]; /* the corner after the vertex, and the one before */
    int count = 0;
    for (uint32_t i = atlas->fan_starts[vertex]; i < atlas->fan_starts[vertex + 1]; i++) {
        uint32_t place = atlas->fans[i];
        int own = cz_atlas_corner(atlas, place, 0) == vertex ? 0 : 1;
        own += own && cz_atlas_corner(atlas, place, 1) != vertex;
        cz_tri tri = cz_atlas_triangle(atlas, atlas->mesh->vertices, place);
        cz_vec3 normal = cz_tri_normal(&tri);
        if (count == MOST_SPOKES || cz_vec3_is_zero(normal)) {
            return every_line;
        }
        rims[0][count] = cz_atlas_corner(atlas, place, (own + 1) % 3);
        rims[1][count] = cz_atlas_corner(atlas, place, (own + 2) % 3);
        normals[count++] = cone_of(normal, 1, 0);
    }
    for (int i = 0; i < count; i++) {
        int balance = 0;
        for (int j = 0; j < count; j++) {
            balance += (rims[0][j] == rims[0][i]) - (rims[1][j] == rims[0][i]);
        }
        if (balance) {
            return every_line;
        }
    }
    return around(normals, count, true);
}

static cz_cone cone_of_face(const cz_atlas *atlas, uint32_t place)
{
    cz_tri tri = cz_atlas_triangle(atlas, atlas->mesh->vertices, place);
    cz_vec3 normal = cz_tri_normal(&tri);
    return cz_vec3_is_zero(normal) ? every_line : cone_of(normal, 1, 0);
}

static bool has_corner(const cz_atlas *atlas, uint32_t place, uint32_t vertex)
{
    return cz_atlas_corner(atlas, place, 0) == vertex || cz_atlas_corner(atlas, place, 1) == vertex ||
           cz_atlas_corner(atlas, place, 2) == vertex;
}

/* False if the edge is left to an earlier triangle. `own` is this one's face. */
static bool find_cone_of_edge(const cz_atlas *atlas, const cz_cone *of_vertices, uint32_t place, int corner,
                              const cz_cone *own, cz_cone *cone)
{
    uint32_t from = cz_atlas_corner(atlas, place, corner);
    uint32_t to = cz_atlas_corner(atlas, place, (corner + 1) % 3);
    *cone = of_vertices[from];
    if (cone->cosine == 0) {
        return true;
    }
    cz_cone faces[2] = {*own, *own};
    int others = 0;
    for (uint32_t i = atlas->fan_starts[from]; i < atlas->fan_starts[from + 1]; i++) {
        if (atlas->fans[i] != place && has_corner(atlas, atlas->fans[i], to)) {
            if (atlas->fans[i] < place) {
                return false;
            }
            faces[1] = cone_of_face(atlas, atlas->fans[i]);
            others++;
        }
    }
    *cone = others == 1 ? around(faces, 2, true) : *cone;
    return true;
}

/* A vertex or an edge need be found through only one of its triangles, so only the first has its cone. */
static cz_cone cone_of_leaf(const cz_atlas *atlas, const cz_cone *of_vertices, uint32_t leaf)
{
    cz_cone cones[7 * CZ_LEAF_TRIANGLES];
    int count = 0;
    for (uint32_t place = cz_leaf_first(leaf); place < cz_leaf_end(leaf); place++) {
        cz_cone face = cones[count++] = cone_of_face(atlas, place);
        for (int corner = 0; corner < 3 && face.cosine > 0; corner++) {
            uint32_t vertex = cz_atlas_corner(atlas, place, corner);
            cones[count] = of_vertices[vertex];
            count += atlas->fans[atlas->fan_starts[vertex]] == place;
            count += find_cone_of_edge(atlas, of_vertices, place, corner, &face, &cones[count]);
        }
    }
    return around(cones, count, false);
}

static bool only_repeats(const cz_atlas *atlas, uint32_t child)
{
    if (!(child & CZ_LEAF)) {
        return atlas->cones[child].repeats == cz_boxes_present(&atlas->mesh->nodes[child]);
    }
    bool repeats = atlas->is_cloud;
    for (uint32_t place = cz_leaf_first(child); place < cz_leaf_end(child); place++) {
        repeats &= cz_atlas_corner(atlas, place, 0) != atlas->triangles[place].corners[0];
    }
    return repeats;
}

/* Its children have been filled. */
static void fill_lane(cz_atlas *atlas, const cz_cone *of_vertices, uint32_t node, int lane)
{
    uint32_t child = atlas->mesh->nodes[node].children[lane];
    uint32_t first = child & CZ_LEAF ? cz_leaf_first(child) : UINT32_MAX;
    cz_cone below[CZ_FLOATS];
    int count = child & CZ_LEAF ? 0 : __builtin_popcount(cz_boxes_present(&atlas->mesh->nodes[child]));
    for (int i = 0; i < count; i++) {
        cz_branch inner = cz_atlas_branch(atlas, child, i);
        below[i] = inner.cone;
        first = CZ_MIN(first, inner.first);
    }
    cz_cone cone = count ? around(below, count, false) : cone_of_leaf(atlas, of_vertices, child);
    cz_cones *cones = &atlas->cones[node];
    cones->axes.x[lane] = cone.axis[0];
    cones->axes.y[lane] = cone.axis[1];
    cones->axes.z[lane] = cone.axis[2];
    cones->cosines[lane] = cone.cosine;
    cones->sines[lane] = cone.sine;
    cones->firsts[lane] = first;
    cones->repeats |= (unsigned)only_repeats(atlas, child) << lane;
}

/* Children come after their parents. */
static uint32_t count_nodes(const cz_mesh *mesh)
{
    uint32_t count = 1;
    for (uint32_t node = 0; node < count; node++) {
        for (unsigned lanes = cz_boxes_present(&mesh->nodes[node]); lanes; lanes &= lanes - 1) {
            uint32_t child = mesh->nodes[node].children[__builtin_ctz(lanes)];
            count = child & CZ_LEAF ? count : CZ_MAX(count, child + 1);
        }
    }
    return count;
}

bool cz_atlas_find_cones(cz_atlas *atlas)
{
    const cz_mesh *mesh = atlas->mesh;
    uint32_t node = count_nodes(mesh);
    atlas->cones = cz_allocate(node, sizeof *atlas->cones);
    cz_cone *of_vertices = atlas->cones ? cz_allocate(mesh->vertex_count, sizeof *of_vertices) : NULL;
    if (!of_vertices) {
        return false;
    }
    for (uint32_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
        of_vertices[vertex] = cone_of_vertex(atlas, vertex);
    }
    while (node-- > 0) {
        for (unsigned lanes = cz_boxes_present(&mesh->nodes[node]); lanes; lanes &= lanes - 1) {
            fill_lane(atlas, of_vertices, node, __builtin_ctz(lanes));
        }
    }
    cz_free(of_vertices);
    return true;
}
