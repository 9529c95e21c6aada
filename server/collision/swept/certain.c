/* The swept test in exact arithmetic. The patch holds the origin exactly when
 *
 *   1. the four points are coplanar: the cubic (e x f) . g is zero (Provot, 1997);
 *   2. along each axis, the areas that the origin makes with the patch's sides, which are quadratics, do not
 *      have both signs; and
 *   3. along each axis, the corners, which are linear, are not all on one side.
 *
 * The third matters only where every area is zero, and so all is on one line. The times at which these hold
 * make a closed set, whose first is a root of the cubic or, if that is zero throughout, 0 or a root of one of
 * the others. So there is no other case. */
#include "server/collision/swept/patch.h"
#include "server/collision/swept/roots.h"

/* Later than any hit. */
#define NEVER 2

typedef struct conditions {
    int sides;
    cz_polynomial volume, areas[3][4], corners[3][4];
} conditions;

static double coordinate(cz_vec3 v, int axis)
{
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

static cz_big difference(cz_big_space *space, const cz_vec3 *points, const int *which, int axis)
{
    int mark = space->used;
    cz_big first = cz_big_of(space, coordinate(points[which[0]], axis));
    cz_big second = cz_big_of(space, coordinate(points[which[1]], axis));
    return cz_big_keep(space, mark, cz_big_subtract(space, first, second));
}

static cz_polynomial cross(cz_big_space *space, const cz_polynomial *a, const cz_polynomial *b, int axis)
{
    int next = (axis + 1) % 3;
    int last = (axis + 2) % 3;
    return cz_polynomial_products(space, (const cz_polynomial *[]){a + next, a + last},
                                  (const cz_polynomial *[]){b + last, b + next}, (int[]){1, -1}, 2);
}

static void set_up(cz_big_space *space, cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end,
                   conditions *all)
{
    cz_polynomial vectors[3][3];
    for (int i = 0; i < 9; i++) {
        cz_big first = difference(space, start, cz_patch_recipe(kind)[i / 3], i % 3);
        cz_big last = difference(space, end, cz_patch_recipe(kind)[i / 3], i % 3);
        vectors[i / 3][i % 3] = (cz_polynomial){{first, cz_big_subtract(space, last, first)}};
    }
    const cz_polynomial *e = vectors[0];
    const cz_polynomial *f = vectors[1];
    const cz_polynomial *g = vectors[2];
    cz_polynomial face[3];
    all->sides = cz_patch_corners(kind);
    for (int axis = 0; axis < 3; axis++) {
        /* In units of the face's, the first two are u and v. */
        cz_polynomial *areas = all->areas[axis];
        face[axis] = cross(space, e, f, axis);
        areas[0] = cross(space, g, f, axis);
        areas[1] = cross(space, e, g, axis);
        areas[2] = cz_polynomial_subtract(space, &face[axis], &areas[0]);
        areas[all->sides - 1] =
            cz_polynomial_subtract(space, all->sides == 4 ? &face[axis] : &areas[2], &areas[1]);
        cz_polynomial *corners = all->corners[axis];
        corners[0] = g[axis];
        for (int corner = 1; corner < all->sides; corner++) {
            corners[corner] =
                cz_polynomial_subtract(space, &corners[corner == 3], corner == 1 ? &e[axis] : &f[axis]);
        }
    }
    all->volume = cz_polynomial_products(space, (const cz_polynomial *[]){face, face + 1, face + 2},
                                         (const cz_polynomial *[]){g, g + 1, g + 2}, (int[]){1, 1, 1}, 3);
}

/* At a time when the four points are coplanar. */
static bool touch_at(cz_big_space *space, const conditions *all, const cz_roots *roots, int index)
{
    for (int axis = 0; axis < 3; axis++) {
        int seen = 0;
        for (int side = 0; side < all->sides; side++) {
            int sign = cz_root_sign_of(space, roots, index, &all->areas[axis][side]);
            if (sign * seen < 0) {
                return false;
            }
            seen = sign ? sign : seen;
        }
        if (seen) {
            return true;
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        int sum = 0;
        for (int corner = 0; corner < all->sides; corner++) {
            sum += cz_root_sign_of(space, roots, index, &all->corners[axis][corner]);
        }
        if (sum == all->sides || sum == -all->sides) {
            return false;
        }
    }
    return true;
}

/* The first of its roots at which they touch, if that is before `earliest`; otherwise that. */
static double first_touch(cz_big_space *space, const conditions *all, const cz_polynomial *p, double earliest)
{
    int mark = space->used;
    cz_roots roots;
    cz_roots_find(space, p, &roots);
    for (int index = 0; index < roots.count; index++) {
        bool in_time = cz_root_compare(space, &roots, index, 0) >= 0 &&
                       (earliest == NEVER ? cz_root_compare(space, &roots, index, 1) <= 0
                                          : cz_root_compare(space, &roots, index, earliest) < 0);
        if (in_time && touch_at(space, all, &roots, index)) {
            earliest = cz_root_floor(space, &roots, index);
        }
    }
    space->used = mark;
    return earliest;
}

static double first_touch_in_plane(cz_big_space *space, const conditions *all)
{
    double earliest = first_touch(space, all, &(cz_polynomial){{{0}, cz_big_of(space, 1)}}, NEVER);
    for (int axis = 0; axis < 3; axis++) {
        for (int side = 0; side < all->sides && earliest > 0; side++) {
            earliest = first_touch(space, all, &all->areas[axis][side], earliest);
            earliest = first_touch(space, all, &all->corners[axis][side], earliest);
        }
    }
    return earliest;
}

bool cz_primitives_hit_exactly(cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end,
                               cz_strike *strike)
{
    cz_big_space space;
    space.used = 0;
    space.spent = false;
    conditions all;
    set_up(&space, kind, start, end, &all);
    double time = cz_polynomial_degree(&all.volume) >= 0 ? first_touch(&space, &all, &all.volume, NEVER)
                                                         : first_touch_in_plane(&space, &all);
    if (time == NEVER && !space.spent) {
        return false;
    }
    cz_strike_describe(kind, start, end, space.spent ? 0 : time, strike);
    strike->converged = !space.spent;
    return true;
}
