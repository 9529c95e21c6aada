/* An active-set method. The difference's support value is the greatest of a smooth function for each two
 * elements. Each further element that shares the top is a *ridge*, to which the normal must stay square:
 * two ridges fix the normal, and Newton's steps find the angles that fewer leave free. */
#include "server/collision/convex/newton.h"

#define MAX_STEPS 12
#define MAX_TURN 0.5 /* radians a step */

/* A turn below this many radians leaves an error of about its square, which is within the accuracy. */
#define LAST_AIM 2e-4
#define MAX_AIMS 5

/* Keeps the squares of what is cleared finite. */
#define MAX_CLEAR 1e9

/* A normal that is this near to a cap's, as a cosine, tries the cap first. */
#define NEAR_CAP 0.97

/* A ridge's weight means something once the witness is this near to the normal's line, as a share of size. */
#define TRUSTED_WEIGHTS 0.02

/* The squared sine below which two ridges fix no normal. */
#define PARALLEL 1e-12

/* The squared cosine below which a facet is seen too nearly edge on to give weights. */
#define FACING 0.25

typedef struct ridge {
    bool on_b;
    uint32_t element;
    cz_vec3 edge;  /* from the base to that element, in the difference */
    double weight; /* the witness is the base plus the weighted edges */
} ridge;

/* One core's curvature: a circle or an ellipsoid is a ball stretched by S, with support value |S n|. */
typedef struct bend {
    double height;     /* |S n| */
    double reach;      /* the greatest stretch */
    double vv, vu, uu; /* the second derivatives, times `height` */
} bend;

typedef struct patch {
    const cz_convex_pair *pair;
    cz_vec3 normal;
    cz_vec3 direction; /* the normal before it was scaled, which is ready sooner */
    cz_vertex base;
    int ridge_count;
    ridge ridges[2];
    cz_vec3 v, u; /* with fewer than two ridges: unit tangents, v along the ridge */

} patch;

typedef enum progress {
    LOST,
    MOVED,
    SETTLED
} progress;

CZ_INLINE uint32_t base_element(const patch *at, bool on_b)
{
    return on_b ? at->base.element_b : at->base.element_a;
}

/* False if there would be three. */
CZ_INLINE bool add_ridge(patch *at, bool on_b, uint32_t element)
{
    bool known = element == base_element(at, on_b);
    for (int i = 0; i < at->ridge_count; i++) {
        known |= at->ridges[i].on_b == on_b && at->ridges[i].element == element;
    }
    if (known || at->ridge_count == 2) {
        return known;
    }
    at->ridges[at->ridge_count++] = (ridge){.on_b = on_b, .element = element};
    return true;
}

/* From the centre of the base's element to that of the ridge's, in their core's frame. */
CZ_INLINE cz_vec3 ridge_axis(const patch *at, const ridge *line)
{
    const cz_convex *shape = line->on_b ? at->pair->b : at->pair->a;
    return cz_sub(cz_element_centre(shape, line->element),
                  cz_element_centre(shape, base_element(at, line->on_b)));
}

/* Only a cone's ridge leans from its axis: by the rim's offset, one way or the other. */
CZ_INLINE void place_ridge(const patch *at, ridge *line, cz_vec3 rim_a, cz_vec3 rim_b)
{
    const cz_convex *shape = line->on_b ? at->pair->b : at->pair->a;
    double widening =
        cz_rim_radius(shape, line->element) - cz_rim_radius(shape, base_element(at, line->on_b));
    cz_vec3 axis = ridge_axis(at, line);
    line->edge = line->on_b ? cz_neg(cz_add_scaled(cz_rotate(&at->pair->rotation, axis), rim_b, widening))
                            : cz_add_scaled(axis, rim_a, widening);
}

/* From an element's centre to its farthest point along the direction: `rim`, times what this returns. */
CZ_INLINE double find_rim(const cz_convex *shape, uint32_t element, cz_vec3 direction, cz_vec3 *rim)
{
    if (shape->core == CZ_CORE_ELLIPSOID) {
        *rim = cz_ellipsoid_core_point(shape, direction);
        return 1;
    }
    *rim = cz_rim_point(1, 0, direction);
    return cz_rim_radius(shape, element);
}

CZ_INLINE void place(patch *at)
{
    const cz_convex_pair *pair = at->pair;
    cz_vec3 on_a = cz_element_centre(pair->a, at->base.element_a);
    cz_vec3 on_b = cz_pair_from_b(pair, cz_element_centre(pair->b, at->base.element_b));
    cz_vec3 rim_a = {0, 0, 0};
    cz_vec3 rim_b = {0, 0, 0};
    if (cz_core_is_curved(pair->a)) {
        double radius = find_rim(pair->a, at->base.element_a, at->direction, &rim_a);
        on_a = cz_add_scaled(on_a, rim_a, radius);
    }
    if (cz_core_is_curved(pair->b)) {
        double radius = find_rim(pair->b, at->base.element_b, cz_pair_towards_a(pair, at->direction), &rim_b);
        rim_b = cz_rotate(&pair->rotation, rim_b);
        on_b = cz_add_scaled(on_b, rim_b, radius);
    }
    at->base.on_a = on_a;
    at->base.point = cz_sub(on_a, on_b);
    if (at->ridge_count > 0) {
        place_ridge(at, &at->ridges[0], rim_a, rim_b);
    }
    if (at->ridge_count > 1) {
        place_ridge(at, &at->ridges[1], rim_a, rim_b);
    }
}

/* Lets go of an element whose weight is negative. False if there is none. */
CZ_INLINE bool drop_ridge(patch *at)
{
    bool shared = at->ridge_count == 2 && at->ridges[0].on_b == at->ridges[1].on_b;
    for (int i = 0; i < at->ridge_count; i++) {
        ridge *line = &at->ridges[i];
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

/* The weight of a cone's rim in the witness. */
CZ_INLINE double rim_weight(const patch *at, bool on_b)
{
    double other = at->ridge_count && at->ridges[0].on_b == on_b ? cz_clamp(at->ridges[0].weight, 0, 1) : 0;
    return base_element(at, on_b) == 0 ? 1 - other : other;
}

CZ_INLINE cz_vec3 stretched(const patch *at, bool on_b, cz_vec3 direction)
{
    cz_vec3 radii = on_b ? at->pair->b->half : at->pair->a->half;
    direction = on_b ? cz_unrotate(&at->pair->rotation, direction) : direction;
    return (cz_vec3){radii.x * direction.x, radii.y * direction.y, radii.z * direction.z};
}

CZ_INLINE bend ellipsoid_bend(const patch *at, bool on_b)
{
    cz_vec3 radii = on_b ? at->pair->b->half : at->pair->a->half;
    cz_vec3 normal = stretched(at, on_b, at->normal);
    cz_vec3 v = cz_cross(stretched(at, on_b, at->v), normal);
    cz_vec3 u = cz_cross(stretched(at, on_b, at->u), normal);
    double inverse = 1 / cz_dot(normal, normal);
    return (bend){cz_length(normal), cz_greater(radii.x, cz_greater(radii.y, radii.z)),
                  cz_dot(v, v) * inverse, cz_dot(v, u) * inverse, cz_dot(u, u) * inverse};
}

CZ_INLINE bend bend_of(const patch *at, bool on_b)
{
    const cz_convex *shape = on_b ? at->pair->b : at->pair->a;
    if (!cz_core_is_curved(shape)) {
        return (bend){.height = 1, .reach = 1};
    }
    if (shape->core == CZ_CORE_ELLIPSOID) {
        return ellipsoid_bend(at, on_b);
    }
    /* A circle bends only along its tangent, which is square to both its axis and the normal. */
    const cz_vec3 *row = at->pair->rotation.row;
    cz_vec3 axis = {row[0].z, row[1].z, row[2].z};
    double along_v = on_b ? cz_dot(axis, at->u) : at->u.z;
    double along_u = on_b ? -cz_dot(axis, at->v) : -at->v.z;
    double squared = along_v * along_v + along_u * along_u + CZ_NO_LENGTH;
    double radius = shape->half.x;
    double factor = radius * radius * (shape->core == CZ_CORE_CONE ? rim_weight(at, on_b) : 1) / squared;
    return (bend){radius * sqrt(squared), radius, along_v * along_v * factor, along_v * along_u * factor,
                  along_u * along_u * factor};
}

/* The depth that the bends work against: an ellipsoid's bend is that of the whole body, not of its core. */
CZ_INLINE double bent_depth(const patch *at)
{
    const cz_convex *a = at->pair->a;
    const cz_convex *b = at->pair->b;
    return cz_dot(at->base.point, at->normal) + (a->core == CZ_CORE_ELLIPSOID ? a->rounding : 0) +
           (b->core == CZ_CORE_ELLIPSOID ? b->rounding : 0);
}

CZ_INLINE bool holds_witness(const patch *at)
{
    double first = at->ridge_count > 0 ? at->ridges[0].weight : 0;
    double second = at->ridge_count > 1 ? at->ridges[1].weight : 0;
    bool shared = at->ridge_count == 2 && at->ridges[0].on_b == at->ridges[1].on_b;
    return cz_lesser(cz_lesser(first, second), 1 - (shared ? first + second : cz_greater(first, second))) >=
           0;
}

/* Sets the weights of two ridges. False unless the normal is that of their facet. */
CZ_INLINE bool weigh_on_facet(patch *at, double accuracy)
{
    cz_vec3 first = at->ridges[0].edge;
    cz_vec3 second = at->ridges[1].edge;
    cz_vec3 area = cz_cross(first, second);
    double squared = cz_dot(area, area);
    /* A ridge shorter than the accuracy is level to any normal, even one that sees the facet edge on. */
    double facing = cz_dot(area, at->normal);
    if (!(squared > PARALLEL * cz_dot(first, first) * cz_dot(second, second) &&
          fabs(cz_dot(first, at->normal)) + fabs(cz_dot(second, at->normal)) <= accuracy &&
          facing * facing >= FACING * squared)) {
        return false;
    }
    cz_vec3 turned = cz_scale(cz_cross(at->base.point, at->normal), 1 / facing);
    at->ridges[0].weight = cz_dot(turned, second);
    at->ridges[1].weight = -cz_dot(turned, first);
    return true;
}

CZ_INLINE progress step_on_facet(patch *at, double accuracy)
{
    if (weigh_on_facet(at, accuracy)) {
        return drop_ridge(at) ? MOVED : SETTLED;
    }
    cz_vec3 first = at->ridges[0].edge;
    cz_vec3 second = at->ridges[1].edge;
    cz_vec3 area = cz_cross(first, second);
    double squared = cz_dot(area, area);
    if (!(squared > PARALLEL * cz_dot(first, first) * cz_dot(second, second))) {
        return LOST;
    }
    at->direction = cz_scale(area, copysign(1, cz_dot(area, at->normal)));
    at->normal = cz_scale(at->direction, 1 / sqrt(squared));
    return MOVED;
}

/* One Newton step against the witness's offsets along the tangents. A ridge fixes the turn along v. */
CZ_INLINE progress turn_normal(patch *at, double off_v, double off_u, double along_v)
{
    bend a = bend_of(at, false);
    bend b = bend_of(at, true);
    /* The second derivatives on the sphere, all times both heights. */
    double scale = a.height * b.height;
    double depth = bent_depth(at) * scale;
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
    if (turn > MAX_TURN * MAX_TURN) {
        along_v *= MAX_TURN / sqrt(turn);
        along_u *= MAX_TURN / sqrt(turn);
    }
    at->direction = cz_add_scaled(cz_add_scaled(at->normal, at->v, along_v), at->u, along_u);
    at->normal = cz_scale(at->direction, cz_inverse_root(cz_dot(at->direction, at->direction)));
    return MOVED;
}

/* How far the witness is from the normal's line along each tangent, and the turn that a ridge asks for. */
typedef struct offsets {
    double v, u, sum, along_v;
} offsets;

/* Sets the tangents, and the weight of the ridge if there is one. */
CZ_INLINE offsets weigh_on_curve(patch *at)
{
    cz_vec3 point = at->base.point;
    double along_v = 0;
    double off_v;
    if (at->ridge_count) {
        ridge *line = &at->ridges[0];
        cz_vec3 across = cz_cross(at->normal, line->edge);
        double inverse = cz_inverse_root(cz_dot(across, across) + CZ_NO_LENGTH);
        at->u = cz_scale(across, inverse);
        at->v = cz_cross(at->u, at->normal);
        off_v = cz_dot(line->edge, at->normal);
        along_v = -off_v * inverse;
        line->weight = -cz_dot(point, at->v) * inverse;
    } else {
        at->v = cz_perpendicular(at->normal);
        at->u = cz_cross(at->normal, at->v);
        off_v = cz_dot(point, at->v);
    }
    double off_u = cz_dot(point, at->u);
    return (offsets){off_v, off_u, fabs(off_v) + fabs(off_u), along_v};
}

CZ_INLINE progress step_on_curve(patch *at, double accuracy)
{
    offsets off = weigh_on_curve(at);
    if (off.sum <= TRUSTED_WEIGHTS * at->pair->size + accuracy && drop_ridge(at)) {
        return MOVED;
    }
    if (off.sum <= accuracy) {
        return at->ridge_count && cz_dot(at->u, at->u) < 0.5 ? LOST : SETTLED;
    }
    return turn_normal(at, off.v, off.u, off.along_v);
}

/* At an angle t from the normal, with tangent part x, the witness alone reaches depth * cos t. The ends of
 * a ridge add at least m |x.v|, where m is the nearer one's distance, and a bend adds at least its quadratic
 * form over twice the greatest |S n| there. Tries twelve angles for the widest at which these make up the
 * loss, and returns the tangent of half of it. */
CZ_INLINE double clear_on_curve(const patch *at)
{
    static const cz_lanes tangents[3] = {
        {0.01, 0.04, 0.09, 0.15}, {0.24, 0.33, 0.45, 0.62}, {0.8, 1.2, 2, 5}};
    bend bends[2] = {bend_of(at, false), bend_of(at, true)};
    double shares[2] = {0.5, 0.5};
    double ends = 0;
    if (at->ridge_count) {
        const ridge *line = &at->ridges[0];
        ends = cz_lesser(line->weight, 1 - line->weight);
        if ((line->on_b ? at->pair->b : at->pair->a)->core == CZ_CORE_CONE) {
            /* A cone's rim cannot give its all to both terms. */
            shares[line->on_b] *= 0.75;
            ends = cz_lesser(ends, 0.25 * rim_weight(at, line->on_b));
        }
        ends *= cz_dot(line->edge, at->v);
    }
    unsigned holds = 0;
    for (int i = 0; i < 3; i++) {
        cz_lanes secants = 1 + tangents[i] * tangents[i]; /* squared */
        cz_lanes sines = {1, 1, 1, 1};                    /* the greatest up to each angle */
        if (i < 2) {
            sines = 2 * tangents[i] / secants;
        }
        cz_lanes a = cz_lanes_min(bends[0].height + bends[0].reach * sines, cz_lanes_all(bends[0].reach));
        cz_lanes b = cz_lanes_min(bends[1].height + bends[1].reach * sines, cz_lanes_all(bends[1].reach));
        /* The form is multiplied through by a and b. */
        cz_lanes of_a = b * shares[0];
        cz_lanes of_b = a * shares[1];
        cz_lanes loss = -bent_depth(at) * (0.5 * secants);
        cz_lanes uu = a * b * loss + of_a * bends[0].uu + of_b * bends[1].uu;
        cz_lanes vv = a * b * (loss + ends * (1 / sines)) + of_a * bends[0].vv + of_b * bends[1].vv;
        cz_lanes vu = of_a * bends[0].vu + of_b * bends[1].vu;
        holds |= (cz_lanes_above(uu, cz_lanes_all(0)) & cz_lanes_above(uu * vv, vu * vu)) << CZ_LANES * i;
    }
    int widest = 31 - __builtin_clz(holds | 1);
    return (holds != 0) * tangents[widest / CZ_LANES][widest % CZ_LANES];
}

/* A flat disc about the witness reaches the depth up to an angle whose half has this tangent. */
CZ_INLINE double clear_of_disc(double radius, double depth)
{
    return cz_clamp(radius * (1 / depth), 0, MAX_CLEAR);
}

/* The radius of the widest such disc in the facet: a face of a box, a triangle or a parallelogram. */
CZ_INLINE double room_on_facet(const patch *at, const cz_separation *found)
{
    const ridge *lines = at->ridges;
    bool on_b = lines[0].on_b;
    bool shared = on_b == lines[1].on_b;
    const cz_convex *shape = on_b ? at->pair->b : at->pair->a;
    uint32_t axes = (lines[0].element ^ base_element(at, on_b)) | (lines[1].element ^ base_element(at, on_b));
    if (shared & (shape->core == CZ_CORE_BOX) & (axes != 7)) {
        cz_vec3 point = found->on_a;
        if (on_b) {
            point = cz_unrotate(&at->pair->rotation,
                                cz_sub(cz_add_scaled(point, at->normal, found->gap), at->pair->offset));
        }
        static const cz_lanes left_out[8] = {[3] = {0, 0, INFINITY, INFINITY},
                                             [5] = {0, INFINITY, 0, INFINITY},
                                             [6] = {INFINITY, 0, 0, INFINITY}};
        cz_vec3 half = shape->half;
        return cz_lanes_least(cz_lanes_of(half.x, half.y, half.z, 0) -
                              cz_lanes_abs(cz_lanes_of(point.x, point.y, point.z, 0)) + left_out[axes]);
    }
    /* Each side's distance is the area, times a weight, over the side's length. */
    double first = lines[0].weight;
    double second = lines[1].weight;
    cz_vec3 third = cz_sub(lines[0].edge, lines[1].edge);
    cz_lanes weights = cz_lanes_of(cz_lesser(first, 1 - first), cz_lesser(second, 1 - second),
                                   shared ? 1 - first - second : INFINITY, INFINITY);
    cz_lanes lengths = cz_lanes_sqrt(cz_lanes_of(
        cz_dot(lines[1].edge, lines[1].edge), cz_dot(lines[0].edge, lines[0].edge), cz_dot(third, third), 1));
    return fabs(cz_dot(cz_cross(lines[0].edge, lines[1].edge), at->normal)) *
           cz_lanes_least(weights * (1 / lengths));
}

CZ_INLINE void follow(cz_vertex *vertex, const ridge *line)
{
    vertex->point = cz_add(vertex->point, line->edge);
    if (line->on_b) {
        vertex->element_b = line->element;
    } else {
        vertex->element_a = line->element;
        vertex->on_a = cz_add(vertex->on_a, line->edge);
    }
}

CZ_INLINE void fill_simplex(const patch *at, cz_simplex *simplex)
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
    answer->clear = depth > 0 ? clear_of_disc(room, depth) : 0;
    return true;
}

/* A ridge holds the unit normal to a circle: normal . axis = rise. */
typedef struct circle {
    cz_vec3 axis;
    double rise;
} circle;

CZ_INLINE circle circle_of(const patch *at, const ridge *line)
{
    const cz_convex *shape = line->on_b ? at->pair->b : at->pair->a;
    cz_vec3 axis = ridge_axis(at, line);
    double rise = shape->side_rise * axis.z;
    if (line->on_b) {
        return (circle){cz_rotate(&at->pair->rotation, axis), -rise};
    }
    return (circle){axis, rise};
}

/* The two aims only choose where the steps begin, so that the first finds them settled. This one is where two
 * circles meet. */
CZ_INLINE bool aim_at_facet(patch *at)
{
    circle first = circle_of(at, &at->ridges[0]);
    circle second = circle_of(at, &at->ridges[1]);
    cz_vec3 across = cz_cross(first.axis, second.axis);
    double squared = cz_dot(across, across);
    if (!(squared >
          PARALLEL * cz_dot(first.axis, first.axis) * cz_dot(second.axis, second.axis) + CZ_NO_LENGTH)) {
        return false;
    }
    double side = copysign(1, cz_dot(across, at->normal));
    if (first.rise == 0 && second.rise == 0) {
        at->direction = cz_scale(across, side);
        at->normal = cz_scale(at->direction, cz_inverse_root(squared));
        return true;
    }
    cz_vec3 lean = cz_sub(cz_scale(second.axis, first.rise), cz_scale(first.axis, second.rise));
    double rest = squared - cz_dot(lean, lean);
    if (rest > 0) {
        at->direction = cz_add_scaled(cz_cross(lean, across), across, side * sqrt(rest));
        at->normal = cz_scale(at->direction, 1 / squared);
    }
    return rest > 0;
}

/* Two numbers that turn together, as a vector's parts along a radius of a circle and along its tangent. */
typedef struct phasor {
    double out, along;
} phasor;

CZ_INLINE phasor turned(phasor from, double cosine, double sine)
{
    return (phasor){from.out * cosine + from.along * sine, from.along * cosine - from.out * sine};
}

/* The turn about a circle at which centre . n + radius sqrt(1 - (axis . n)^2) is least, by Newton's method.
 * `level` is the part of axis . n that the turn leaves alone. */
CZ_INLINE phasor turn_to_rim(phasor centre, phasor axis, double level, double radius)
{
    phasor turn = {1, 0};
    for (int step = 0; step < MAX_AIMS; step++) {
        double tilt = level + axis.out;
        double squared = 1 - tilt * tilt;
        double cubed = squared * sqrt(cz_greater(squared, 0));
        double pull = tilt * axis.along;
        double slope = centre.along * cubed - radius * pull * squared;
        double curve = centre.out * cubed +
                       radius * ((axis.along * axis.along - tilt * axis.out) * squared + pull * pull);
        double angle = slope / curve;
        if (!(curve < 0 && fabs(angle) < MAX_TURN)) {
            break;
        }
        double twice = angle * angle;
        double cosine = 1 - twice * (0.5 - twice * (1.0 / 24));
        double sine = angle - angle * twice * (1.0 / 6);
        turn = turned(turn, cosine, -sine);
        if (fabs(angle) < LAST_AIM) {
            break;
        }
        centre = turned(centre, cosine, sine);
        axis = turned(axis, cosine, sine);
    }
    return turn;
}

/* On one circle the ridge acts as a point on its own axis, and the other core as a point or a rim. */
CZ_INLINE bool aim_along_ridge(patch *at)
{
    const cz_convex_pair *pair = at->pair;
    bool on_b = at->ridges[0].on_b;
    circle path = circle_of(at, &at->ridges[0]);
    double inverse = 1 / (cz_dot(path.axis, path.axis) + CZ_NO_LENGTH);
    cz_vec3 middle = cz_scale(path.axis, path.rise * inverse);
    double spread = 1 - path.rise * path.rise * inverse;
    cz_vec3 centre = cz_sub(cz_element_centre(pair->a, at->base.element_a),
                            cz_pair_from_b(pair, cz_element_centre(pair->b, at->base.element_b)));
    double radius = cz_rim_radius(on_b ? pair->a : pair->b, base_element(at, !on_b));
    cz_vec3 from = radius > 0 ? at->normal : cz_neg(centre);
    cz_vec3 along = cz_cross(path.axis, from);
    double squared = cz_dot(along, along);
    if (!(squared > PARALLEL * cz_dot(from, from) * cz_dot(path.axis, path.axis) + CZ_NO_LENGTH &&
          spread > 0)) {
        return false;
    }
    double scale = sqrt(spread * (1 / squared));
    along = cz_scale(along, scale);
    cz_vec3 out = cz_scale(cz_cross(along, path.axis), sqrt(inverse));
    if (radius > 0) {
        const cz_vec3 *row = pair->rotation.row;
        cz_vec3 axis = on_b ? (cz_vec3){0, 0, 1} : (cz_vec3){row[0].z, row[1].z, row[2].z};
        phasor turn =
            turn_to_rim((phasor){cz_dot(centre, out), cz_dot(centre, along)},
                        (phasor){cz_dot(axis, out), cz_dot(axis, along)}, cz_dot(axis, middle), radius);
        out = cz_add_scaled(cz_scale(out, turn.out), along, turn.along);
    }
    at->direction = cz_add(middle, out);
    at->normal = cz_scale(at->direction, cz_inverse_root(cz_dot(at->direction, at->direction)));
    return true;
}

/* False, with the normal as it was, if the ridges have no aim. */
CZ_INLINE bool aim(patch *at)
{
    const cz_convex_pair *pair = at->pair;
    if (at->ridge_count == 2) {
        return aim_at_facet(at);
    }
    return at->ridge_count == 1 &&
           (pair->a->core != CZ_CORE_ELLIPSOID) & (pair->b->core != CZ_CORE_ELLIPSOID) && aim_along_ridge(at);
}

/* Between two points. */
CZ_INLINE bool aim_across(patch *at)
{
    const cz_convex_pair *pair = at->pair;
    at->direction = cz_sub(cz_pair_from_b(pair, cz_element_centre(pair->b, at->base.element_b)),
                           cz_element_centre(pair->a, at->base.element_a));
    double squared = cz_dot(at->direction, at->direction);
    at->normal = cz_scale(at->direction, cz_inverse_root(squared + CZ_NO_LENGTH));
    return squared > pair->accuracy * pair->accuracy;
}

CZ_INLINE double clear_of(const patch *at, const cz_separation *found)
{
    if (found->gap >= 0) {
        return 0;
    }
    return at->ridge_count < 2 ? clear_on_curve(at) : clear_of_disc(room_on_facet(at, found), -found->gap);
}

bool cz_newton(const cz_convex_pair *pair, const cz_vec3 *normal, const cz_vertex *vertices, int count,
               cz_local_answer *answer)
{
    answer->separation.converged = true;
    if (try_cap(pair, false, *normal, answer) || try_cap(pair, true, *normal, answer)) {
        return true;
    }
    patch at;
    at.pair = pair;
    at.normal = at.direction = *normal;
    at.base.element_a = vertices[0].element_a;
    at.base.element_b = vertices[0].element_b;
    at.ridge_count = 0;
    for (int i = 1; i < count; i++) {
        add_ridge(&at, false, vertices[i].element_a);
        add_ridge(&at, true, vertices[i].element_b);
    }
    aim(&at);
    double accuracy = pair->accuracy / 2;
    for (int step = 0; step < MAX_STEPS; step++) {
        place(&at);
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
            if (!add_ridge(&at, false, top.element_a) || !add_ridge(&at, true, top.element_b)) {
                return false;
            }
            continue;
        }
        cz_separation_set(&answer->separation, at.normal, &top);
        fill_simplex(&at, &answer->simplex);
        answer->separation.on_a = cz_simplex_on_a(&answer->simplex);
        answer->clear = clear_of(&at, &answer->separation);
        return true;
    }
    return false;
}

cz_features cz_features_of(const cz_simplex *simplex)
{
    const cz_vertex *vertices = simplex->vertices;
    patch at;
    at.base.element_a = vertices[0].element_a;
    at.base.element_b = vertices[0].element_b;
    at.ridge_count = 0;
    for (int i = 1; i < simplex->count && i < 3; i++) {
        add_ridge(&at, false, vertices[i].element_a);
        add_ridge(&at, true, vertices[i].element_b);
    }
    cz_features features = {.element_a = (uint16_t)at.base.element_a,
                            .element_b = (uint16_t)at.base.element_b};
    for (int i = 0; i < at.ridge_count; i++) {
        const ridge *line = &at.ridges[at.ridges[0].on_b ? at.ridge_count - 1 - i : i];
        features.ridge_ends[i] = (uint16_t)line->element;
        features.ridges_on_a += !line->on_b;
        features.ridges_on_b += line->on_b;
    }
    return features;
}

/* The counts are constants, so that each kind of touch is compiled with few branches. */
CZ_INLINE bool confirm(const cz_convex_pair *pair, const cz_features *features, int on_a, int on_b,
                       cz_vec3 near, cz_local_answer *answer)
{
    patch at;
    at.pair = pair;
    at.normal = near;
    at.base.element_a = features->element_a;
    at.base.element_b = features->element_b;
    at.ridge_count = on_a + on_b;
    at.ridges[0] = (ridge){.on_b = on_a < 1, .element = features->ridge_ends[0]};
    at.ridges[1] = (ridge){.on_b = on_a < 2, .element = features->ridge_ends[1]};
    if (!(at.ridge_count ? aim(&at) : aim_across(&at))) {
        return false;
    }
    place(&at);
    double accuracy = pair->accuracy / 2;
    bool weighed = at.ridge_count == 2 ? weigh_on_facet(&at, accuracy)
                                       : weigh_on_curve(&at).sum <= accuracy && cz_dot(at.u, at.u) > 0.5;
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
    answer->clear = clear_of(&at, found);
    return true;
}

bool cz_newton_confirm(const cz_convex_pair *pair, const cz_features *features, const cz_vec3 *near,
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
