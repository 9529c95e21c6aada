/* An active-set method: Newton's steps find the angles that a patch's ridges leave free, and ridges come and
 * go. */
#include "server/collision/convex/newton.h"

#include "server/collision/convex/aim.h"
#include "server/collision/convex/bend.h"

#define MAX_STEPS 12

/* A normal that is this near to a cap's, as a cosine, tries the cap first. */
#define NEAR_CAP 0.97

/* A ridge's weight means something once the witness is this near to the normal's line, as a share of size. */
#define TRUSTED_WEIGHTS 0.02

typedef enum progress {
    LOST,
    MOVED,
    SETTLED
} progress;

/* Lets go of an element whose weight is negative. False if there is none. */
CZ_INLINE bool drop_ridge(cz_patch *at)
{
    bool shared = at->ridge_count == 2 && at->ridges[0].on_b == at->ridges[1].on_b;
    for (int i = 0; i < at->ridge_count; i++) {
        cz_ridge *line = &at->ridges[i];
        bool past_end = line->weight + (shared ? at->ridges[1 - i].weight : 0) > 1;
        if (line->weight < 0 || past_end) {
            if (line->weight >= 0) {
                *(line->on_b ? &at->base.element_b : &at->base.element_a) = line->element;
            }
            *line = at->ridges[--at->ridge_count];
            return true;
        }
    }
    return false;
}

CZ_INLINE progress step_on_facet(cz_patch *at, double accuracy)
{
    if (cz_weigh_on_facet(at, accuracy)) {
        return drop_ridge(at) ? MOVED : SETTLED;
    }
    cz_vec3 first = at->ridges[0].edge;
    cz_vec3 second = at->ridges[1].edge;
    cz_vec3 area = cz_cross(first, second);
    double squared = cz_dot(area, area);
    if (!(squared > CZ_PARALLEL * cz_dot(first, first) * cz_dot(second, second))) {
        return LOST;
    }
    at->direction = cz_scale(area, copysign(1, cz_dot(area, at->normal)));
    at->normal = cz_scale(at->direction, 1 / sqrt(squared));
    return MOVED;
}

/* One Newton step against the witness's offsets along the tangents. A ridge fixes the turn along v. */
CZ_INLINE progress turn_normal(cz_patch *at, double off_v, double off_u, double along_v)
{
    cz_bend a = cz_bend_of(at, false);
    cz_bend b = cz_bend_of(at, true);
    /* The second derivatives on the sphere, all times both heights. */
    double scale = a.height * b.height;
    double depth = cz_bent_depth(at) * scale;
    double vu = a.vu * b.height + b.vu * a.height;
    double uu = a.uu * b.height + b.uu * a.height - depth;
    double along_u;
    if (at->ridge_count) {
        along_u = -(off_u * scale + vu * along_v) / uu;
    } else {
        double vv = a.vv * b.height + b.vv * a.height - depth;
        double inverse = scale / (vv * uu - vu * vu);
        along_v = (vu * off_u - uu * off_v) * inverse;
        along_u = (vu * off_v - vv * off_u) * inverse;
        uu = inverse > 0 ? uu : 0;
    }
    double turn = along_v * along_v + along_u * along_u;
    if (!(uu > 0 && turn < INFINITY)) {
        return LOST;
    }
    if (turn > CZ_MAX_TURN * CZ_MAX_TURN) {
        along_v *= CZ_MAX_TURN / sqrt(turn);
        along_u *= CZ_MAX_TURN / sqrt(turn);
    }
    at->direction = cz_add_scaled(cz_add_scaled(at->normal, at->v, along_v), at->u, along_u);
    at->normal = cz_scale(at->direction, cz_inverse_root(cz_dot(at->direction, at->direction)));
    return MOVED;
}

CZ_INLINE progress step_on_curve(cz_patch *at, double accuracy)
{
    cz_patch_miss off = cz_weigh_on_curve(at);
    if (off.sum <= TRUSTED_WEIGHTS * at->pair->size + accuracy && drop_ridge(at)) {
        return MOVED;
    }
    if (off.sum <= accuracy) {
        return at->ridge_count && cz_dot(at->u, at->u) < 0.5 ? LOST : SETTLED;
    }
    return turn_normal(at, off.v, off.u, off.along_v);
}

CZ_INLINE void follow(cz_vertex *vertex, const cz_ridge *line)
{
    vertex->point = cz_add(vertex->point, line->edge);
    if (line->on_b) {
        vertex->element_b = line->element;
    } else {
        vertex->element_a = line->element;
        vertex->on_a = cz_add(vertex->on_a, line->edge);
    }
}

CZ_INLINE void fill_simplex(const cz_patch *at, cz_simplex *simplex)
{
    simplex->count = at->ridge_count + 1;
    simplex->vertices[0] = at->base;
    simplex->weights[0] = 1;
    for (int i = 0; i < at->ridge_count; i++) {
        simplex->vertices[i + 1] = at->base;
        follow(&simplex->vertices[i + 1], &at->ridges[i]);
        simplex->weights[i + 1] = at->ridges[i].weight;
        simplex->weights[0] -= at->ridges[i].weight;
    }
    if (at->ridge_count == 2 && at->ridges[0].on_b != at->ridges[1].on_b && simplex->weights[0] < 0) {
        /* The far half of a parallelogram. */
        follow(&simplex->vertices[0], &at->ridges[0]);
        follow(&simplex->vertices[0], &at->ridges[1]);
        simplex->weights[0] = -simplex->weights[0];
        simplex->weights[1] = 1 - at->ridges[1].weight;
        simplex->weights[2] = 1 - at->ridges[0].weight;
    }
}

/* A circle's support value has a kink at its axis, where Newton's method fails; but there it is a flat cap.
 */
CZ_INLINE bool try_cap(const cz_convex_pair *pair, bool on_b, cz_vec3 near, cz_local_answer *answer)
{
    const cz_convex *shape = on_b ? pair->b : pair->a;
    if (shape->core != CZ_CORE_CYLINDER && shape->core != CZ_CORE_CONE) {
        return false;
    }
    const cz_vec3 *row = pair->rotation.row;
    cz_vec3 axis = on_b ? (cz_vec3){-row[0].z, -row[1].z, -row[2].z} : (cz_vec3){0, 0, 1};
    double side = cz_dot(axis, near);
    if ((shape->core == CZ_CORE_CONE ? -side : fabs(side)) < NEAR_CAP) {
        return false;
    }
    cz_vec3 normal = cz_scale(axis, copysign(1, side));
    cz_vertex centre; /* of the cap, against the other core's support point */
    cz_vec3 to_cap = cz_scale(normal, shape->half.z);
    if (on_b) {
        centre.on_a = cz_core_support(pair->a, normal, &centre.element_a);
        centre.element_b = side > 0;
        centre.point = cz_add(cz_sub(centre.on_a, pair->offset), to_cap);
    } else {
        centre.on_a = to_cap;
        centre.element_a = side > 0;
        centre.point =
            cz_sub(to_cap, cz_pair_from_b(pair, cz_core_support(pair->b, cz_pair_towards_a(pair, normal),
                                                                &centre.element_b)));
    }
    double depth = cz_dot(centre.point, normal);
    cz_vec3 to_witness = cz_sub(cz_scale(normal, depth), centre.point);
    double room = shape->half.x - cz_length(to_witness);
    if (!(room > 0)) {
        return false;
    }
    cz_separation_set(&answer->separation, normal, &centre);
    answer->separation.on_a = on_b ? centre.on_a : cz_add(centre.on_a, to_witness);
    centre.on_a = answer->separation.on_a;
    centre.point = cz_scale(normal, depth);
    answer->simplex.vertices[0] = centre;
    answer->simplex.weights[0] = 1;
    answer->simplex.count = 1;
    answer->clear = depth > 0 ? cz_clear_of_disc(room, depth) : 0;
    return true;
}

bool cz_newton(const cz_convex_pair *pair, const cz_vec3 *normal, const cz_vertex *vertices, int count,
               cz_local_answer *answer)
{
    answer->separation.converged = true;
    if (try_cap(pair, false, *normal, answer) || try_cap(pair, true, *normal, answer)) {
        return true;
    }
    cz_patch at;
    at.pair = pair;
    at.normal = at.direction = *normal;
    at.base.element_a = vertices[0].element_a;
    at.base.element_b = vertices[0].element_b;
    at.ridge_count = 0;
    for (int i = 1; i < count; i++) {
        cz_add_ridge(&at, false, vertices[i].element_a);
        cz_add_ridge(&at, true, vertices[i].element_b);
    }
    cz_aim(&at);
    double accuracy = pair->accuracy / 2;
    for (int step = 0; step < MAX_STEPS; step++) {
        cz_patch_place(&at);
        progress made = at.ridge_count == 2 ? step_on_facet(&at, accuracy) : step_on_curve(&at, accuracy);
        if (made == LOST) {
            return false;
        }
        if (made == MOVED) {
            continue;
        }
        cz_vertex top;
        cz_pair_support(pair, at.normal, &top);
        if (cz_dot(cz_sub(top.point, at.base.point), at.normal) > pair->accuracy) {
            if (!cz_add_ridge(&at, false, top.element_a) || !cz_add_ridge(&at, true, top.element_b)) {
                return false;
            }
            continue;
        }
        cz_separation_set(&answer->separation, at.normal, &top);
        fill_simplex(&at, &answer->simplex);
        answer->separation.on_a = cz_simplex_on_a(&answer->simplex);
        answer->clear = cz_clear_of(&at, &answer->separation);
        return true;
    }
    return false;
}
