#include "tests/unit/convex/oracle.h"

#include <float.h>

#define SMALL_POLYTOPE 10
#define SAMPLES 400
#define STARTS 4
#define REFINEMENTS 400

/* Points after the first may stand this share of a hull's size off it, where its facets are not quite level.
 */
#define FACE_ROUGHNESS 1e-6

typedef struct vector {
    long double x, y, z;
} vector;

/* A body about some origin nearby. */
typedef struct placed {
    const test_body *body;
    vector axes[3];
    vector position;
} placed;

typedef struct search {
    placed a, b;
    long double best;
} search;

static vector load(const double *xyz)
{
    return (vector){xyz[0], xyz[1], xyz[2]};
}

static vector along(vector from, vector direction, long double amount)
{
    return (vector){from.x + direction.x * amount, from.y + direction.y * amount,
                    from.z + direction.z * amount};
}

static long double dot(vector a, vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static vector cross(vector a, vector b)
{
    return (vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static vector scaled(vector v, long double factor)
{
    return along((vector){0, 0, 0}, v, factor);
}

static long double greater(long double a, long double b)
{
    return a > b ? a : b;
}

static placed place(const test_body *body, const double *origin)
{
    placed made = {
        body, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, along(load(body->pose.position), load(origin), -1)};
    vector u = load(body->pose.orientation);
    long double w = body->pose.orientation[3];
    for (int i = 0; i < 3; i++) {
        vector turn = cross(u, along(cross(u, made.axes[i]), made.axes[i], w));
        made.axes[i] = along(made.axes[i], turn, 2 / (dot(u, u) + w * w));
    }
    return made;
}

static long double local_support(const test_body *body, vector n)
{
    const cz_shape_def *def = &body->def;
    long double best = -INFINITY;
    switch (def->type) {
    case CZ_SHAPE_SPHERE:
        return def->radius * sqrtl(dot(n, n));
    case CZ_SHAPE_CAPSULE:
        return def->radius * sqrtl(dot(n, n)) + fabsl(n.z) * def->length / 2;
    case CZ_SHAPE_BOX:
        return (fabsl(n.x) * def->size[0] + fabsl(n.y) * def->size[1] + fabsl(n.z) * def->size[2]) / 2;
    case CZ_SHAPE_CYLINDER:
        return def->radius * sqrtl(n.x * n.x + n.y * n.y) + fabsl(n.z) * def->length / 2;
    case CZ_SHAPE_CONE:
        return greater(def->radius * sqrtl(n.x * n.x + n.y * n.y) - n.z * def->length / 2,
                       n.z * def->length / 2);
    case CZ_SHAPE_ELLIPSOID:
        n = (vector){n.x * def->radii[0], n.y * def->radii[1], n.z * def->radii[2]};
        return sqrtl(dot(n, n));
    case CZ_SHAPE_CONVEX:
        for (size_t i = 0; i < def->vertex_count; i++) {
            best = greater(dot(n, load(&body->vertices[3 * i])), best);
        }
        return best;
    default:
        return 0;
    }
}

static long double support(const placed *body, vector n)
{
    return dot(n, body->position) +
           local_support(body->body,
                         (vector){dot(n, body->axes[0]), dot(n, body->axes[1]), dot(n, body->axes[2])});
}

long double oracle_support(const test_body *body, const double *direction)
{
    placed at = place(body, (const double[3]){0, 0, 0});
    return support(&at, load(direction));
}

static long double try_direction(search *state, vector n)
{
    if (!(dot(n, n) > 0)) {
        return -INFINITY;
    }
    long double gap = -(support(&state->a, n) + support(&state->b, scaled(n, -1))) / sqrtl(dot(n, n));
    state->best = greater(gap, state->best);
    return gap;
}

static void try_axis(search *state, vector n)
{
    try_direction(state, n);
    try_direction(state, scaled(n, -1));
}

static search begin(const test_body *a, const test_body *b)
{
    return (search){place(a, a->pose.position), place(b, a->pose.position), -INFINITY};
}

double oracle_gap(const test_body *a, const test_body *b, const double *direction)
{
    search state = begin(a, b);
    return (double)try_direction(&state, load(direction));
}

/* The corners of a polytope or of a rounded body's core; for any other, a few points that suggest axes. */
static int corners_of(const placed *body, vector *corners)
{
    const cz_shape_def *def = &body->body->def;
    int count = def->type == CZ_SHAPE_BOX ? 8 : def->type == CZ_SHAPE_SPHERE ? 1 : 2;
    if (def->type == CZ_SHAPE_CONVEX) {
        count = def->vertex_count < SMALL_POLYTOPE ? (int)def->vertex_count : SMALL_POLYTOPE;
    }
    for (int i = 0; i < count; i++) {
        vector p = {0, 0, count == 1 ? 0 : (i - 0.5) * def->length};
        if (def->type == CZ_SHAPE_BOX) {
            p = (vector){((i & 1) - 0.5) * def->size[0], ((i >> 1 & 1) - 0.5) * def->size[1],
                         ((i >> 2) - 0.5) * def->size[2]};
        } else if (def->type == CZ_SHAPE_CONVEX) {
            p = load(&body->body->vertices[3 * i]);
        }
        corners[i] =
            along(along(along(body->position, body->axes[0], p.x), body->axes[1], p.y), body->axes[2], p.z);
    }
    return count;
}

/* The normals of faces, of two edges, and from an edge or a corner to a corner. */
static void try_separating_axes(search *state, const placed *first, const placed *second, bool with_edges)
{
    vector p[SMALL_POLYTOPE];
    vector q[SMALL_POLYTOPE];
    int p_count = corners_of(first, p);
    int q_count = corners_of(second, q);
    for (int i = 0; i < 3; i++) {
        try_axis(state, first->axes[i]);
    }
    for (int i = 0; i < p_count; i++) {
        for (int k = 0; k < q_count && with_edges; k++) {
            try_axis(state, along(q[k], p[i], -1));
        }
        for (int j = 0; j < i; j++) {
            vector edge = along(p[j], p[i], -1);
            for (int k = 0; k < j; k++) {
                try_axis(state, cross(edge, along(p[k], p[i], -1)));
            }
            for (int k = 0; k < q_count; k++) {
                try_axis(state, cross(edge, cross(edge, along(q[k], p[i], -1))));
                for (int m = 0; m < k && with_edges; m++) {
                    try_axis(state, cross(edge, along(q[m], q[k], -1)));
                }
            }
        }
    }
}

/* A random walk whose step shrinks. Repeating a move that gained carries it along a ridge. */
static void refine(search *state, cz_random *random, vector at, long double gap)
{
    long double step = 0.2;
    vector before = at;
    for (int i = 0; i < REFINEMENTS; i++) {
        double wander[3];
        cz_random_unit(random, wander, 3);
        vector next =
            along(i % 3 ? at : along(at, along(at, before, -1), 1), load(wander), i % 3 ? step : step / 4);
        long double next_gap = try_direction(state, next);
        step *= next_gap > gap ? 1.5 : 0.9;
        if (next_gap > gap) {
            before = i % 3 ? before : at;
            at = scaled(next, 1 / sqrtl(dot(next, next)));
            gap = next_gap;
        }
    }
}

static void sample(search *state)
{
    cz_random random = {1};
    for (int start = 0; start < STARTS; start++) {
        vector best = {1, 0, 0};
        long double best_gap = -INFINITY;
        for (int i = 0; i < SAMPLES / STARTS; i++) {
            double direction[3];
            cz_random_unit(&random, direction, 3);
            long double gap = try_direction(state, load(direction));
            best = gap > best_gap ? load(direction) : best;
            best_gap = greater(gap, best_gap);
        }
        refine(state, &random, best, best_gap);
    }
}

double oracle_best_gap(const test_body *a, const test_body *b)
{
    if (b->def.type == CZ_SHAPE_PLANE) {
        const test_body *plane = b;
        b = a;
        a = plane;
    }
    search state = begin(a, b);
    if (a->def.type == CZ_SHAPE_PLANE) {
        return (double)try_direction(&state, state.a.axes[2]);
    }
    try_separating_axes(&state, &state.a, &state.b, true);
    try_separating_axes(&state, &state.b, &state.a, false);
    sample(&state);
    return (double)state.best;
}

/* The tolerance, and the rounding of a point's own coordinates . */
static double point_tolerance(const cz_contact *contact, const cz_contact_point *point)
{
    vector a = load(point->a);
    vector b = load(point->b);
    return contact->tolerance + 8 * DBL_EPSILON * (double)sqrtl(dot(a, a) + dot(b, b));
}

const char *oracle_check_form(const test_body *a, const test_body *b, double margin,
                              const cz_contact *contact)
{
    vector normal = load(contact->normal);
    if (!contact->converged) {
        return "it did not converge";
    }
    if (!(fabsl(dot(normal, normal) - 1) < 1e-13)) {
        return "the normal is not unit";
    }
    if (!(fabs(oracle_gap(a, b, contact->normal) - contact->distance) <=
          point_tolerance(contact, &contact->points[0]))) {
        return "the gap along the normal is not the distance";
    }
    if (contact->point_count < 1 || contact->point_count > CZ_MAX_POINTS ||
        contact->points[0].distance != contact->distance) {
        return "the first point does not have the distance";
    }
    for (uint32_t i = 0; i < contact->point_count; i++) {
        const cz_contact_point *point = &contact->points[i];
        vector miss = along(along(load(point->b), load(point->a), -1), normal, -point->distance);
        if (!(sqrtl(dot(miss, miss)) <= point_tolerance(contact, point))) {
            return "b - a is not the distance times the normal";
        }
        if (!(point->distance >= contact->distance && point->distance <= margin)) {
            return "a point's distance is out of range";
        }
    }
    return NULL;
}

static double distance_outside(const test_body *body, const double *point)
{
    test_body dot_body;
    dot_body.def = (cz_shape_def){.type = CZ_SHAPE_SPHERE};
    dot_body.pose = (cz_pose){{point[0], point[1], point[2]}, {0, 0, 0, 1}};
    return oracle_best_gap(body, &dot_body);
}

const char *oracle_check_by_search(const test_body *a, const test_body *b, const cz_contact *contact)
{
    if (oracle_best_gap(a, b) > contact->distance + point_tolerance(contact, &contact->points[0])) {
        return "another direction has a greater gap";
    }
    for (uint32_t i = 0; i < contact->point_count; i++) {
        double tolerance = point_tolerance(contact, &contact->points[i]);
        if (i > 0 && (a->def.type == CZ_SHAPE_CONVEX || b->def.type == CZ_SHAPE_CONVEX)) {
            tolerance *= FACE_ROUGHNESS / 1e-9;
        }
        if (distance_outside(a, contact->points[i].a) > tolerance ||
            distance_outside(b, contact->points[i].b) > tolerance) {
            return i ? "a further point is outside its body" : "a witness is outside its body";
        }
    }
    return NULL;
}
