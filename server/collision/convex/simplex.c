/* Weights come from Gram-Schmidt rather than from determinants, so they are exact for a simplex that has
 * been moved by a rounding error, however thin it is. The nearest point is made square to its edge or face,
 * so that it is a good normal even when it is tiny. Regions are told apart by signs, never by distances:
 * a turn of 1e-9 rad changes a distance by less than its last bit. */
#include "server/collision/convex/simplex.h"

/* The squared sine below which one pass of Gram-Schmidt leaves too much of the first edge behind. */
#define SLIVER 1e-4

/* A point this little outside a triangle counts as inside. Its true weight may be positive and below
 * rounding, and then only the triangle's normal, not its edge's, lets the search go on. */
#define WEIGHT_NOISE 1e-14

typedef struct nearest {
    cz_vec3 point;
    double weights[4]; /* by position in the simplex */
} nearest;

/* A triangle as a corner, an edge, and the part of the other edge that is square to it. */
typedef struct triangle_frame {
    cz_vec3 along, across;
    double inverse_along, inverse_across; /* of their squares */
    double shear;                         /* the other edge is across + shear * along */
} triangle_frame;

CZ_INLINE nearest on_segment(const cz_vertex *vertices, int i, int j)
{
    cz_vec3 from = vertices[i].point;
    cz_vec3 edge = cz_sub(vertices[j].point, from);
    double before = -cz_dot(from, edge);
    double after = cz_dot(vertices[j].point, edge);
    nearest found = {0};
    if (before <= 0 || after <= 0 || before + after < CZ_NO_LENGTH) {
        int end = after <= 0 ? j : i;
        found.point = vertices[end].point;
        found.weights[end] = 1;
        return found;
    }
    double inverse = 1 / (before + after);
    cz_vec3 point = cz_add_scaled(from, edge, before * inverse);
    found.point = cz_add_scaled(point, edge, -cz_dot(point, edge) * inverse);
    found.weights[i] = after * inverse;
    found.weights[j] = before * inverse;
    return found;
}

/* False for a triangle with no area. */
CZ_INLINE bool find_frame(triangle_frame *frame, cz_vec3 first, cz_vec3 second)
{
    frame->along = first;
    frame->inverse_along = 1 / (cz_dot(first, first) + CZ_NO_LENGTH);
    frame->shear = cz_dot(first, second) * frame->inverse_along;
    frame->across = cz_add_scaled(second, first, -frame->shear);
    double squared = cz_dot(frame->across, frame->across);
    if (squared <= SLIVER * cz_dot(second, second)) {
        frame->across =
            cz_add_scaled(frame->across, first, -cz_dot(first, frame->across) * frame->inverse_along);
        squared = cz_dot(frame->across, frame->across);
    }
    frame->inverse_across = 1 / (squared + CZ_NO_LENGTH);
    return squared * cz_dot(first, first) > CZ_NO_LENGTH;
}

/* How much of each edge leads from the corner to the foot of `offset`. */
CZ_INLINE void edge_weights(const triangle_frame *frame, cz_vec3 offset, double *first, double *second)
{
    *second = cz_dot(offset, frame->across) * frame->inverse_across;
    *first = cz_dot(offset, frame->along) * frame->inverse_along - *second * frame->shear;
}

static nearest on_edges(const cz_vertex *vertices, int i, int j, int k)
{
    nearest sides[3] = {on_segment(vertices, i, k), on_segment(vertices, j, k), on_segment(vertices, i, j)};
    int best = 0;
    for (int side = 1; side < 3; side++) {
        best = cz_dot(sides[side].point, sides[side].point) < cz_dot(sides[best].point, sides[best].point)
                   ? side
                   : best;
    }
    return sides[best];
}

CZ_INLINE nearest on_triangle(const cz_vertex *vertices, int i, int j, int k)
{
    cz_vec3 corner = vertices[i].point;
    triangle_frame frame;
    if (!find_frame(&frame, cz_sub(vertices[j].point, corner), cz_sub(vertices[k].point, corner))) {
        return on_edges(vertices, i, j, k);
    }
    double at_j;
    double at_k;
    edge_weights(&frame, cz_neg(corner), &at_j, &at_k);
    double at_i = 1 - at_j - at_k;
    int outside = (at_i < -WEIGHT_NOISE) | (at_j < -WEIGHT_NOISE) << 1 | (at_k < -WEIGHT_NOISE) << 2;
    if (!outside) {
        cz_vec3 normal = cz_cross(frame.along, frame.across);
        nearest found = {
            .point = cz_scale(normal, cz_dot(normal, corner) * frame.inverse_along * frame.inverse_across)};
        found.weights[i] = cz_greater(at_i, CZ_NO_LENGTH);
        found.weights[j] = cz_greater(at_j, CZ_NO_LENGTH);
        found.weights[k] = cz_greater(at_k, CZ_NO_LENGTH);
        return found;
    }
    /* Beyond one edge, the answer is on it. Beyond two, it is on the one that leads nearer, if either does.
     */
    static const uint8_t choices[8][3] = {{0, 0, 0}, {1, 2, 2}, {0, 2, 2}, {2, 0, 1},
                                          {0, 1, 1}, {1, 0, 2}, {0, 1, 2}, {0, 1, 2}};
    const int corners[3] = {i, j, k};
    int from = corners[choices[outside][0]];
    int to = corners[choices[outside][1]];
    bool leads_nearer = cz_dot(vertices[from].point, cz_sub(vertices[to].point, vertices[from].point)) < 0;
    return on_segment(vertices, from, leads_nearer ? to : corners[choices[outside][2]]);
}

/* Zero if no vertex lies nearer to the origin than the plane through `point`; else negative. */
CZ_INLINE double shortfall(const cz_vertex *vertices, const nearest *found)
{
    double least = 0;
    for (int i = 0; i < 4; i++) {
        double beyond = cz_dot(cz_sub(vertices[i].point, found->point), found->point);
        least = cz_lesser(found->weights[i] > 0 ? 0 : beyond, least);
    }
    return least < 0 ? least / cz_length(found->point) : 0;
}

CZ_INLINE nearest on_tetrahedron(const cz_vertex *vertices)
{
    cz_vec3 corner = vertices[0].point;
    cz_vec3 rise = cz_sub(vertices[3].point, corner);
    triangle_frame frame;
    bool solid = find_frame(&frame, cz_sub(vertices[1].point, corner), cz_sub(vertices[2].point, corner));
    cz_vec3 normal = cz_cross(frame.along, frame.across);
    nearest best = {.weights = {-1, -1, -1, -1}};
    double *weights = best.weights;
    if (solid && cz_dot(rise, normal) != 0) {
        weights[3] = -cz_dot(corner, normal) / cz_dot(rise, normal);
        edge_weights(&frame, cz_neg(cz_add_scaled(corner, rise, weights[3])), &weights[1], &weights[2]);
        weights[0] = 1 - weights[1] - weights[2] - weights[3];
    }
    unsigned outside = !(weights[0] >= 0) + 2U * !(weights[1] >= 0) + 4U * !(weights[2] >= 0);
    if (!outside && !(weights[3] >= 0)) {
        outside = 7;
    }
    double best_shortfall = -INFINITY;
    for (; outside && best_shortfall < 0; outside &= outside - 1) {
        int without = __builtin_ctz(outside);
        nearest found = on_triangle(vertices, without == 0 ? 1 : 0, without == 2 ? 1 : 2, 3);
        double found_shortfall = shortfall(vertices, &found);
        if (found_shortfall > best_shortfall) {
            best_shortfall = found_shortfall;
            best = found;
        }
    }
    return best;
}

cz_vec3 cz_simplex_reduce(cz_simplex *simplex)
{
    cz_vertex *vertices = simplex->vertices;
    nearest found;
    switch (simplex->count) {
    case 1:
        simplex->weights[0] = 1;
        return vertices[0].point;
    case 2:
        found = on_segment(vertices, 0, 1);
        break;
    case 3:
        found = on_triangle(vertices, 0, 1, 2);
        break;
    default:
        found = on_tetrahedron(vertices);
    }
    int kept = 0;
    for (int i = 0; i < simplex->count; i++) {
        if (kept != i) {
            vertices[kept] = vertices[i];
        }
        simplex->weights[kept] = found.weights[i];
        kept += found.weights[i] > 0;
    }
    simplex->count = kept;
    return found.point;
}
