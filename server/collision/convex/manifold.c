/* Seen along the normal, each feature's edges are cut to the other's outline. The ends of the pieces are
 * the corners of the region in which the two face each other, and the four that span most of it are kept. */
#include "server/collision/convex/manifold.h"

/* As a share of the pair's size: outlines grow by this much, so that edges that coincide survive rounding. */
#define OUTLINE_SLACK 1e-13

/* A further point must widen the patch by this share of the patch's length, or of the smaller body. */
#define LEAST_SPREAD 1e-6

#define OUTLINE_GROUPS (CZ_FACE_CORNERS / CZ_LANES)

/* Two from each edge of each feature, and one on trial. */
#define TOUCH_GROUPS (4 * OUTLINE_GROUPS + 1)

_Static_assert(CZ_LANES *TOUCH_GROUPS <= CZ_TAG_MASK, "a tag can number the touches");

/* The gap in a lane that holds no touch. */
#define NO_TOUCH 1e300

typedef struct clipping {
    cz_vec3 normal;
    double slack;
    double limit;
    int count; /* of groups, each of which holds a touch or more */
    cz_lanes3 on_a[TOUCH_GROUPS];
    cz_lanes gaps[TOUCH_GROUPS];
} clipping;

/* A feature in a's frame, with its edges four to a group. An edge counts once each way, and lanes to spare
 * hold the first corner. */
typedef struct outline {
    const cz_feature *feature;
    cz_vec3 origin, normal;
    int group_count;
    cz_lanes3 from[OUTLINE_GROUPS], to[OUTLINE_GROUPS];
} outline;

/* A face as seen along the normal. A polygon has a wall on each edge. */
typedef struct window {
    const outline *face;
    bool is_a;
    cz_vec3 slope; /* (origin - point) . slope is how far along the normal the face lies from a point */
    int wall_count;
    cz_lanes3 outwards[OUTLINE_GROUPS];
    cz_lanes offsets[OUTLINE_GROUPS];
} window;

/* For four edges, a range of the way from one end to the other. It is empty where `from` is the greater. */
typedef struct spans {
    cz_lanes from, to;
} spans;

CZ_INLINE cz_lanes3 moved(cz_lanes3 points, cz_lanes3 way, cz_lanes amounts)
{
    return (cz_lanes3){points.x + way.x * amounts, points.y + way.y * amounts, points.z + way.z * amounts};
}

CZ_INLINE cz_lanes3 from_b(const cz_convex_pair *pair, cz_lanes3 points)
{
    const cz_vec3 *row = pair->rotation.row;
    return (cz_lanes3){cz_lanes3_dot(points, cz_lanes3_all(row[0])) + cz_lanes_all(pair->offset.x),
                       cz_lanes3_dot(points, cz_lanes3_all(row[1])) + cz_lanes_all(pair->offset.y),
                       cz_lanes3_dot(points, cz_lanes3_all(row[2])) + cz_lanes_all(pair->offset.z)};
}

/* The last three lanes, and then the first of the next four. */
CZ_INLINE cz_lanes shifted(cz_lanes lanes, cz_lanes next)
{
    return __builtin_shufflevector(lanes, next, 1, 2, 3, 4);
}

CZ_INLINE void trace(outline *made, const cz_convex_pair *pair, const cz_feature *feature, bool of_b)
{
    made->feature = feature;
    made->group_count = (feature->count + CZ_LANES - 1) / CZ_LANES;
    if (feature->kind != CZ_FEATURE_EDGE) {
        made->origin = of_b ? cz_pair_from_b(pair, feature->origin) : feature->origin;
        made->normal = of_b ? cz_rotate(&pair->rotation, feature->normal) : feature->normal;
    }
    for (int group = 0; group < made->group_count; group++) {
        const cz_vec3 *corners[CZ_LANES];
        for (int i = 0; i < CZ_LANES; i++) {
            int corner = group * CZ_LANES + i;
            corners[i] = &feature->corners[corner < feature->count ? corner : 0];
        }
        cz_lanes3 points = cz_lanes3_of(corners[0], corners[1], corners[2], corners[3]);
        made->from[group] = of_b ? from_b(pair, points) : points;
    }
    for (int group = 0; group < made->group_count; group++) {
        const cz_lanes3 *from = &made->from[group];
        const cz_lanes3 *next = &made->from[group + 1 < made->group_count ? group + 1 : 0];
        made->to[group] =
            (cz_lanes3){shifted(from->x, next->x), shifted(from->y, next->y), shifted(from->z, next->z)};
    }
}

CZ_INLINE void open_window(window *made, const clipping *clip, const outline *face, bool is_a)
{
    made->face = face;
    made->is_a = is_a;
    made->slope = cz_scale(face->normal, 1 / cz_dot(clip->normal, face->normal));
    made->wall_count = face->feature->kind == CZ_FEATURE_POLYGON ? face->feature->count : 0;
    cz_lanes3 up = cz_lanes3_all(is_a ? clip->normal : cz_neg(clip->normal));
    for (int group = 0; group * CZ_LANES < made->wall_count; group++) {
        cz_lanes3 out = cz_lanes3_cross(cz_lanes3_sub(face->to[group], face->from[group]), up);
        made->outwards[group] = out;
        made->offsets[group] =
            cz_lanes3_dot(out, face->from[group]) +
            (cz_lanes_abs(out.x) + cz_lanes_abs(out.y) + cz_lanes_abs(out.z)) * cz_lanes_all(clip->slack);
    }
}

CZ_INLINE cz_lanes reach_face(const window *onto, cz_lanes3 points)
{
    return cz_lanes3_dot(cz_lanes3_sub(cz_lanes3_all(onto->face->origin), points),
                         cz_lanes3_all(onto->slope));
}

/* From a disc's centre to where the points fall on its plane. */
CZ_INLINE cz_lanes3 from_centre(const clipping *clip, const window *disc, cz_lanes3 points)
{
    return cz_lanes3_sub(moved(points, cz_lanes3_all(clip->normal), reach_face(disc, points)),
                         cz_lanes3_all(disc->face->origin));
}

CZ_INLINE cz_lanes beyond_wall(const window *onto, unsigned wall, cz_lanes3 points)
{
    const cz_lanes3 *group = &onto->outwards[wall / CZ_LANES];
    unsigned lane = wall % CZ_LANES;
    return cz_lanes3_dot(points, cz_lanes3_all((cz_vec3){group->x[lane], group->y[lane], group->z[lane]})) -
           cz_lanes_all(onto->offsets[wall / CZ_LANES][lane]);
}

/* These two give the parts of four edges that are within the window. One that starts within has a span from
 * zero. */
CZ_INLINE spans cut_by_walls(const window *onto, cz_lanes3 from, cz_lanes3 to)
{
    cz_lanes zero = cz_lanes_all(0);
    cz_lanes before = zero;
    cz_lanes after = zero;
    for (int wall = 0; wall < onto->wall_count; wall++) {
        cz_lanes start = beyond_wall(onto, (unsigned)wall, from);
        cz_lanes end = beyond_wall(onto, (unsigned)wall, to);
        cz_lanes inverse = 1 / (cz_lanes_abs(start - end) + CZ_NO_LENGTH);
        before = cz_lanes_max(start * inverse, before);
        after = cz_lanes_max(end * inverse, after);
    }
    return (spans){before, cz_lanes_where_above(before, zero, 1 - after, cz_lanes_max(1 - after, zero))};
}

CZ_INLINE spans cut_by_disc(const clipping *clip, const window *disc, cz_lanes3 from, cz_lanes3 to)
{
    cz_lanes zero = cz_lanes_all(0);
    cz_lanes one = cz_lanes_all(1);
    from = from_centre(clip, disc, from);
    to = from_centre(clip, disc, to);
    cz_lanes3 edges = cz_lanes3_sub(to, from);
    cz_lanes inverse = 1 / (cz_lanes3_dot(edges, edges) + CZ_NO_LENGTH);
    cz_lanes middle = -cz_lanes3_dot(from, edges) * inverse;
    cz_lanes3 nearest = moved(from, edges, middle);
    double radius = disc->face->feature->radius + clip->slack;
    cz_lanes squared = cz_lanes_all(radius * radius);
    cz_lanes room = squared - cz_lanes3_dot(nearest, nearest);
    cz_lanes half = cz_lanes_where_above(zero, room, -one, cz_lanes_sqrt(cz_lanes_abs(room) * inverse));
    /* The ends decide for themselves whether they are within. */
    cz_lanes start = cz_lanes_where_above(cz_lanes3_dot(from, from), squared,
                                          cz_lanes_max(middle - half, cz_lanes_all(CZ_NO_LENGTH)), zero);
    cz_lanes end =
        cz_lanes_where_above(cz_lanes3_dot(to, to), squared, cz_lanes_min(middle + half, one), one);
    return (spans){start, cz_lanes_where_above(start, zero, end, cz_lanes_max(end, zero))};
}

CZ_INLINE void add_touches(clipping *clip, cz_lanes3 on_a, cz_lanes gaps)
{
    cz_lanes limit = cz_lanes_all(clip->limit);
    clip->on_a[clip->count] = on_a;
    clip->gaps[clip->count] = cz_lanes_where_above(gaps, limit, cz_lanes_all(NO_TOUCH), gaps);
    clip->count += cz_lanes_above(gaps, limit) != 0xf;
}

/* The points are of the other feature, and count where `fault` is not above zero. */
CZ_INLINE void add_through(clipping *clip, const window *onto, cz_lanes3 points, cz_lanes fault)
{
    cz_lanes reach = reach_face(onto, points);
    cz_lanes gaps = cz_lanes_where_above(fault, cz_lanes_all(0), cz_lanes_all(NO_TOUCH),
                                         reach * cz_lanes_all(onto->is_a ? -1 : 1));
    add_touches(clip, onto->is_a ? moved(points, cz_lanes3_all(clip->normal), reach) : points, gaps);
}

/* Adds the corners of a feature that lie within the other, which is a face, and on request the points where
 * its edges cross the face's outline. True if it lies wholly within. */
CZ_INLINE bool cut_outline(clipping *clip, const outline *cut, const outline *face, bool face_is_a,
                           bool with_crossings)
{
    window onto;
    open_window(&onto, clip, face, face_is_a);
    cz_lanes zero = cz_lanes_all(0);
    cz_lanes one = cz_lanes_all(1);
    unsigned outside = 0;
    for (int group = 0; group < cut->group_count; group++) {
        cz_lanes3 from = cut->from[group];
        spans within = face->feature->kind == CZ_FEATURE_DISC ? cut_by_disc(clip, &onto, from, cut->to[group])
                                                              : cut_by_walls(&onto, from, cut->to[group]);
        outside |= cz_lanes_above(within.from, zero);
        cz_lanes3 edges = cz_lanes3_sub(cut->to[group], from);
        cz_lanes empty = within.from - within.to;
        add_through(clip, &onto, moved(from, edges, cz_lanes_min(within.from, one)),
                    with_crossings ? empty : within.from);
        if (with_crossings && cut->feature->kind != CZ_FEATURE_EDGE && cz_lanes_above(one, within.to)) {
            add_through(clip, &onto, moved(from, edges, cz_lanes_max(within.to, zero)),
                        cz_lanes_where_above(one, within.to, empty, one));
        }
    }
    return !outside;
}

/* One at least is a face. */
CZ_INLINE void overlap_outlines(clipping *clip, const cz_convex_pair *pair, const cz_feature *a,
                                const cz_feature *b)
{
    outline of_a;
    outline of_b;
    trace(&of_a, pair, a, false);
    trace(&of_b, pair, b, true);
    bool covered = a->kind != CZ_FEATURE_EDGE && cut_outline(clip, &of_b, &of_a, true, true);
    if (b->kind != CZ_FEATURE_EDGE && !covered) {
        /* Two polygons' crossings have been found. A disc's corners fall short of its rim, so there may be
         * more. */
        cut_outline(clip, &of_a, &of_b, false, a->kind == CZ_FEATURE_EDGE || b->kind == CZ_FEATURE_DISC);
    }
}

CZ_INLINE bool edges_cross(const cz_convex_pair *pair, const cz_feature *a, const cz_feature *b,
                           cz_vec3 normal)
{
    cz_vec3 of_a = cz_sub(a->corners[1], a->corners[0]);
    cz_vec3 of_b = cz_rotate(&pair->rotation, cz_sub(b->corners[1], b->corners[0]));
    double area = cz_dot(cz_cross(of_a, of_b), normal);
    return area * area > CZ_CROSSING * CZ_CROSSING * cz_dot(of_a, of_a) * cz_dot(of_b, of_b);
}

/* Two edges face each other along a length only if, seen along the normal, they lie on one line. */
static void overlap_edges(clipping *clip, const cz_convex_pair *pair, const cz_vec3 *a, const cz_vec3 *ends_b)
{
    cz_vec3 b[2] = {cz_pair_from_b(pair, ends_b[0]), cz_pair_from_b(pair, ends_b[1])};
    cz_vec3 edge = cz_sub(a[1], a[0]);
    cz_vec3 across = cz_cross(clip->normal, edge);
    cz_vec3 along = cz_cross(across, clip->normal);
    double squared = cz_dot(across, across);
    double first = cz_dot(cz_sub(b[0], a[0]), along);
    double last = cz_dot(cz_sub(b[1], a[0]), along);
    double ends[2] = {cz_greater(cz_lesser(first, last), 0), cz_lesser(cz_greater(first, last), squared)};
    for (int end = 0; end < 2 && ends[0] < ends[1]; end++) {
        cz_vec3 on_a = cz_add_scaled(a[0], edge, ends[end] / squared);
        cz_vec3 on_b = cz_add_scaled(b[0], cz_sub(b[1], b[0]), (ends[end] - first) / (last - first));
        double aside = cz_dot(cz_sub(on_b, on_a), across);
        if (aside * aside <= pair->accuracy * pair->accuracy * squared) {
            add_touches(clip, cz_lanes3_all(on_a), cz_lanes_all(cz_dot(cz_sub(on_b, on_a), clip->normal)));
        }
    }
}

CZ_INLINE cz_touch touch_at(const clipping *clip, uint32_t index)
{
    const cz_lanes3 *group = &clip->on_a[index / CZ_LANES];
    uint32_t lane = index % CZ_LANES;
    return (cz_touch){{group->x[lane], group->y[lane], group->z[lane]}, clip->gaps[index / CZ_LANES][lane]};
}

/* A corner that is as deep as the witness stands in for it, since between parallel faces the witness may
 * lie anywhere. Of several it is the first, so that rounding does not choose. */
CZ_INLINE bool choose_deepest(const clipping *clip, double accuracy, cz_touch *first)
{
    cz_lanes least = clip->gaps[0];
    for (int group = 1; group < clip->count; group++) {
        least = cz_lanes_min(clip->gaps[group], least);
    }
    cz_lanes level = cz_lanes_all(cz_lanes_least(least) + clip->slack);
    for (int group = 0; group < clip->count; group++) {
        unsigned deepest = ~cz_lanes_above(clip->gaps[group], level) & 0xf;
        if (deepest) {
            cz_touch found = touch_at(clip, (uint32_t)(CZ_LANES * group + __builtin_ctz(deepest)));
            bool as_deep = fabs(found.gap - first->gap) <= accuracy;
            first->on_a = as_deep ? found.on_a : first->on_a;
            return as_deep;
        }
    }
    return false;
}

/* Scores that are tagged with their touches, and are not below zero. */
CZ_INLINE cz_lanes scores_of(const clipping *clip, int group, cz_lanes values)
{
    cz_lanes least = cz_lanes_all(CZ_NO_LENGTH);
    values = cz_lanes_where_above(clip->gaps[group], cz_lanes_all(clip->limit), least,
                                  cz_lanes_max(values, least));
    return cz_lanes_tagged(values, (cz_lane_bits){0, 1, 2, 3} + (int64_t)CZ_LANES * group);
}

/* Adds the point farthest from the first, then the farthest on each side of the line between the two. If
 * there is room, and the first lies amid the patch, the farthest behind it follows. */
CZ_INLINE int choose_widest(const clipping *clip, double least_length, cz_touch *touches)
{
    cz_lanes3 first = cz_lanes3_all(touches[0].on_a);
    cz_lanes farthest = cz_lanes_all(0);
    for (int group = 0; group < clip->count; group++) {
        cz_lanes3 aside =
            cz_lanes3_cross(cz_lanes3_sub(clip->on_a[group], first), cz_lanes3_all(clip->normal));
        farthest = cz_lanes_max(scores_of(clip, group, cz_lanes3_dot(aside, aside)), farthest);
    }
    double most = cz_lanes_greatest(farthest);
    if (most <= least_length * least_length) {
        return 1;
    }
    touches[1] = touch_at(clip, cz_tag_of(most));
    cz_vec3 across = cz_cross(clip->normal, cz_sub(touches[1].on_a, touches[0].on_a));
    cz_vec3 ways[3] = {across, cz_neg(across), cz_cross(clip->normal, across)};
    cz_lanes widest[3] = {cz_lanes_all(0), cz_lanes_all(0), cz_lanes_all(0)};
    for (int group = 0; group < clip->count; group++) {
        cz_lanes3 offsets = cz_lanes3_sub(clip->on_a[group], first);
        for (int way = 0; way < 3; way++) {
            widest[way] = cz_lanes_max(
                scores_of(clip, group, cz_lanes3_dot(offsets, cz_lanes3_all(ways[way]))), widest[way]);
        }
    }
    double least_width = cz_greater(LEAST_SPREAD * most, least_length * sqrt(most));
    int count = 2;
    for (int way = 0; way < 3 && count < CZ_MAX_POINTS; way++) {
        double reached = cz_greater(cz_dot(cz_sub(touches[count - 1].on_a, touches[0].on_a), ways[way]), 0);
        double width = cz_lanes_greatest(widest[way]);
        if (width > reached + least_width) {
            touches[count++] = touch_at(clip, cz_tag_of(width));
        }
    }
    return count;
}

int cz_manifold(const cz_convex_pair *pair, const cz_separation *separation, bool has_witness,
                cz_touch touches[CZ_MAX_POINTS])
{
    touches[0] = (cz_touch){separation->on_a, separation->gap};
    cz_feature a;
    cz_feature b;
    cz_vec3 towards_a = cz_pair_towards_a(pair, separation->normal);
    if (!cz_find_feature(pair->b, &towards_a, separation->top_b, &b) ||
        !cz_find_feature(pair->a, &separation->normal, separation->top_a, &a)) {
        return has_witness;
    }
    if (has_witness && a.kind == CZ_FEATURE_EDGE && b.kind == CZ_FEATURE_EDGE &&
        edges_cross(pair, &a, &b, separation->normal)) {
        return 1;
    }
    /* Rounding would merge the corners of so small a body, and an outline with no edges shuts nothing out. */
    if (pair->b->diameter <=
        OUTLINE_SLACK * (fabs(pair->offset.x) + fabs(pair->offset.y) + fabs(pair->offset.z))) {
        return has_witness;
    }
    clipping clip;
    clip.normal = separation->normal;
    clip.slack = OUTLINE_SLACK * pair->size;
    clip.limit = cz_lesser(pair->limit + clip.slack, NO_TOUCH / 2);
    clip.count = 0;
    if (a.kind == CZ_FEATURE_EDGE && b.kind == CZ_FEATURE_EDGE) {
        overlap_edges(&clip, pair, a.corners, b.corners);
    } else {
        overlap_outlines(&clip, pair, &a, &b);
    }
    if (clip.count > 0 && a.roughness + b.roughness <= pair->accuracy / 2) {
        has_witness |= choose_deepest(&clip, pair->accuracy, &touches[0]);
    }
    if (clip.count == 0 || !has_witness) {
        return has_witness;
    }
    double smaller =
        pair->a->core == CZ_CORE_PLANE ? pair->size : cz_lesser(pair->a->diameter, pair->b->diameter);
    return choose_widest(&clip, cz_greater(LEAST_SPREAD * smaller, 8 * clip.slack), touches);
}
