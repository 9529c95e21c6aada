/* Two convex cores in the frame of the first, and their Minkowski difference A - B.
 *
 * The *gap* along a unit vector n is min(n.b) - max(n.a), which is minus the difference's support value.
 * The signed distance is the greatest gap over all directions. */
#ifndef CZ_COLLISION_CONVEX_PAIR_H
#define CZ_COLLISION_CONVEX_PAIR_H

#include "server/collision/convex/shape.h"

typedef struct cz_convex_pair {
    const cz_convex *a, *b;
    cz_mat3 rotation;  /* from b's frame to a's */
    cz_vec3 offset;    /* b's origin */
    double size;       /* the larger diameter */
    double accuracy;   /* a search stops when its two bounds on the distance are this close */
    double limit;      /* cores farther apart than this are of no interest */
    bool smooth;       /* a core is curved */
    cz_effort *effort; /* or NULL */
} cz_convex_pair;

/* A point of the difference. */
typedef struct cz_vertex {
    cz_vec3 point;
    cz_vec3 on_a;
    uint32_t element_a, element_b;
} cz_vertex;

/* Up to four of them, and the weights that give the point of their hull that is nearest to the origin. */
typedef struct cz_simplex {
    cz_vertex vertices[4];
    double weights[4];
    int count;
} cz_simplex;

/* How two cores lie to each other. When the gap is above the pair's limit, only it is set. */
typedef struct cz_separation {
    cz_vec3 normal;
    double gap;            /* along the normal */
    cz_vec3 on_a;          /* the witness on b lies `gap` along the normal from here */
    uint32_t top_a, top_b; /* the elements that support the gap; set for hulls */
    bool converged;
} cz_separation;

CZ_INLINE cz_vec3 cz_column(const cz_mat3 *rotation, uint32_t index)
{
    const double *entries = (const double *)rotation + index;
    return (cz_vec3){entries[0], entries[3], entries[6]};
}

CZ_INLINE cz_vec3 cz_pair_from_b(const cz_convex_pair *pair, cz_vec3 point)
{
    return cz_add(cz_rotate(&pair->rotation, point), pair->offset);
}

/* The direction in which b is searched, in its own frame. */
CZ_INLINE cz_vec3 cz_pair_towards_a(const cz_convex_pair *pair, cz_vec3 direction)
{
    return cz_unrotate(&pair->rotation, cz_neg(direction));
}

CZ_INLINE void cz_pair_support(const cz_convex_pair *pair, cz_vec3 direction, cz_vertex *vertex)
{
    cz_vec3 on_a = cz_core_support(pair->a, direction, &vertex->element_a);
    cz_vec3 on_b = cz_core_support(pair->b, cz_pair_towards_a(pair, direction), &vertex->element_b);
    vertex->on_a = on_a;
    vertex->point = cz_sub(on_a, cz_pair_from_b(pair, on_b));
}

/* The gap along a unit vector. */
CZ_INLINE double cz_pair_gap(const cz_convex_pair *pair, cz_vec3 unit)
{
    return cz_dot(pair->offset, unit) - cz_core_reach(pair->a, unit) -
           cz_core_reach(pair->b, cz_pair_towards_a(pair, unit));
}

/* Places a vertex whose elements are set. */
CZ_INLINE void cz_pair_place(const cz_convex_pair *pair, cz_vec3 direction, cz_vertex *vertex)
{
    cz_vec3 on_a = cz_element_point(pair->a, vertex->element_a, direction);
    cz_vec3 on_b = cz_element_point(pair->b, vertex->element_b, cz_pair_towards_a(pair, direction));
    vertex->on_a = on_a;
    vertex->point = cz_sub(on_a, cz_pair_from_b(pair, on_b));
}

/* Records a unit normal and the support point along it. */
CZ_INLINE void cz_separation_set(cz_separation *separation, cz_vec3 normal, const cz_vertex *support)
{
    separation->normal = normal;
    separation->gap = -cz_dot(normal, support->point);
    separation->top_a = support->element_a;
    separation->top_b = support->element_b;
}

CZ_INLINE cz_vec3 cz_simplex_on_a(const cz_simplex *simplex)
{
    cz_vec3 sum = cz_scale(simplex->vertices[0].on_a, simplex->weights[0]);
    for (int i = 1; i < simplex->count; i++) {
        sum = cz_add_scaled(sum, simplex->vertices[i].on_a, simplex->weights[i]);
    }
    return sum;
}

#endif
