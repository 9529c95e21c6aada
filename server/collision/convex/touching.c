#include "server/collision/convex/touching.h"

#include "server/collision/convex/aim.h"
#include "server/collision/convex/bend.h"

cz_touching cz_touching_of(const cz_simplex *simplex)
{
    const cz_vertex *vertices = simplex->vertices;
    cz_patch at;
    at.base.element_a = vertices[0].element_a;
    at.base.element_b = vertices[0].element_b;
    at.ridge_count = 0;
    for (int i = 1; i < simplex->count && i < 3; i++) {
        cz_add_ridge(&at, false, vertices[i].element_a);
        cz_add_ridge(&at, true, vertices[i].element_b);
    }
    cz_touching features = {.element_a = (uint16_t)at.base.element_a,
                            .element_b = (uint16_t)at.base.element_b};
    for (int i = 0; i < at.ridge_count; i++) {
        const cz_ridge *line = &at.ridges[at.ridges[0].on_b ? at.ridge_count - 1 - i : i];
        features.ridge_ends[i] = (uint16_t)line->element;
        features.ridges_on_a += !line->on_b;
        features.ridges_on_b += line->on_b;
    }
    return features;
}

/* Between two points. */
CZ_INLINE bool aim_across(cz_patch *at)
{
    const cz_convex_pair *pair = at->pair;
    at->direction = cz_sub(cz_pair_from_b(pair, cz_element_centre(pair->b, at->base.element_b)),
                           cz_element_centre(pair->a, at->base.element_a));
    double squared = cz_dot(at->direction, at->direction);
    at->normal = cz_scale(at->direction, cz_inverse_root(squared + CZ_NO_LENGTH));
    return squared > pair->accuracy * pair->accuracy;
}

CZ_INLINE bool holds_witness(const cz_patch *at)
{
    double first = at->ridge_count > 0 ? at->ridges[0].weight : 0;
    double second = at->ridge_count > 1 ? at->ridges[1].weight : 0;
    bool shared = at->ridge_count == 2 && at->ridges[0].on_b == at->ridges[1].on_b;
    return cz_lesser(cz_lesser(first, second), 1 - (shared ? first + second : cz_greater(first, second))) >=
           0;
}

/* The counts are constants, so that each kind of touch is compiled with few branches. */
CZ_INLINE bool confirm(const cz_convex_pair *pair, const cz_touching *features, int on_a, int on_b,
                       cz_vec3 near, cz_local_answer *answer)
{
    cz_patch at;
    at.pair = pair;
    at.normal = near;
    at.base.element_a = features->element_a;
    at.base.element_b = features->element_b;
    at.ridge_count = on_a + on_b;
    at.ridges[0] = (cz_ridge){.on_b = on_a < 1, .element = features->ridge_ends[0]};
    at.ridges[1] = (cz_ridge){.on_b = on_a < 2, .element = features->ridge_ends[1]};
    if (!(at.ridge_count ? cz_aim(&at) : aim_across(&at))) {
        return false;
    }
    cz_patch_place(&at);
    double accuracy = pair->accuracy / 2;
    bool weighed = at.ridge_count == 2 ? cz_weigh_on_facet(&at, accuracy)
                                       : cz_weigh_on_curve(&at).sum <= accuracy && cz_dot(at.u, at.u) > 0.5;
    if (!weighed || !holds_witness(&at)) {
        return false;
    }
    cz_separation *found = &answer->separation;
    found->gap = cz_pair_gap(pair, at.normal);
    if (!(-found->gap - cz_dot(at.base.point, at.normal) <= pair->accuracy)) {
        return false;
    }
    found->normal = at.normal;
    found->on_a = at.base.on_a;
    if (on_a > 0) {
        found->on_a = cz_add_scaled(found->on_a, at.ridges[0].edge, at.ridges[0].weight);
    }
    if (on_a > 1) {
        found->on_a = cz_add_scaled(found->on_a, at.ridges[1].edge, at.ridges[1].weight);
    }
    found->top_a = at.base.element_a;
    found->top_b = at.base.element_b;
    found->converged = true;
    answer->clear = cz_clear_of(&at, found);
    return true;
}

bool cz_touching_confirm(const cz_convex_pair *pair, const cz_touching *features, const cz_vec3 *near,
                         cz_local_answer *answer)
{
    switch (3 * features->ridges_on_a + features->ridges_on_b) {
    case 0:
        return !pair->smooth && confirm(pair, features, 0, 0, *near, answer);
    case 1:
        return confirm(pair, features, 0, 1, *near, answer);
    case 2:
        return confirm(pair, features, 0, 2, *near, answer);
    case 3:
        return confirm(pair, features, 1, 0, *near, answer);
    case 4:
        return confirm(pair, features, 1, 1, *near, answer);
    default:
        return confirm(pair, features, 2, 0, *near, answer);
    }
}
