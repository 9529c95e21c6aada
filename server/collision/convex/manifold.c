/* Seen along the normal, each feature's edges are cut to the other's outline. The ends of the pieces are
 * the corners of the region in which the two face each other, and the four that span most of it are kept. */
#include "server/collision/convex/manifold.h"

/* As a share of the pair's size: outlines grow by this much, so that edges that coincide survive rounding. */
#define OUTLINE_SLACK 1e-13

/* A further point must widen the patch by this share of the patch's length, or of the smaller body. */
#define LEAST_SPREAD 1e-6

_Static_assert(CZ_FACE_CORNERS <= 32, "a word has a bit for each wall");

typedef struct clipping {
    cz_vec3 normal;
    double slack;
    double limit;
    int count;
    cz_touch touches[4 * CZ_FACE_CORNERS + 1]; /* two from each edge of each feature, and one on trial */
} clipping;

/* A face as seen along the normal. A polygon has a wall on each edge, four to a group. */
typedef struct window {
    const cz_feature *face;
    bool is_a;
    cz_vec3 slope; /* (origin - point) . slope is how far along the normal the face lies from a point */
    int group_count;
    cz_lanes3 outwards[CZ_FACE_CORNERS / CZ_LANES];
    cz_lanes offsets[CZ_FACE_CORNERS / CZ_LANES];
} window;

CZ_INLINE void open_window(window *made, const clipping *clip, const cz_feature *face, bool is_a)
{
    made->face = face;
    made->is_a = is_a;
    made->slope = cz_scale(face->normal, 1 / cz_dot(clip->normal, face->normal));
    made->group_count = face->kind == CZ_FEATURE_POLYGON ? (face->count + CZ_LANES - 1) / CZ_LANES : 0;
    cz_lanes3 up = cz_lanes3_all(is_a ? clip->normal : cz_neg(clip->normal));
    for (int group = 0; group < made->group_count; group++) {
        const cz_vec3 *p[CZ_LANES + 1];
        for (int i = 0; i <= CZ_LANES; i++) {
            int corner = group * CZ_LANES + i;
            p[i] = &face->corners[corner < face->count ? corner : 0];
        }
        cz_lanes3 from = cz_lanes3_of(p[0], p[1], p[2], p[3]);
        cz_lanes3 out = cz_lanes3_cross(cz_lanes3_sub(cz_lanes3_of(p[1], p[2], p[3], p[4]), from), up);
        made->outwards[group] = out;
        made->offsets[group] =
            cz_lanes3_dot(out, from) +
            (cz_lanes_abs(out.x) + cz_lanes_abs(out.y) + cz_lanes_abs(out.z)) * clip->slack;
    }
}

CZ_INLINE double reach_face(const window *onto, cz_vec3 point)
{
    return cz_dot(cz_sub(onto->face->origin, point), onto->slope);
}

/* From a disc's centre to where the point falls on its plane. */
CZ_INLINE cz_vec3 from_centre(const clipping *clip, const window *disc, cz_vec3 point)
{
    return cz_sub(cz_add_scaled(point, clip->normal, reach_face(disc, point)), disc->face->origin);
}

/* Zero for a point within the window. Else a bit for each wall that it is beyond; for a disc, all of them. */
CZ_INLINE uint32_t walls_crossed(const clipping *clip, const window *onto, cz_vec3 point)
{
    if (onto->face->kind == CZ_FEATURE_DISC) {
        cz_vec3 offset = from_centre(clip, onto, point);
        double radius = onto->face->radius + clip->slack;
        return cz_dot(offset, offset) > radius * radius ? UINT32_MAX : 0;
    }
    uint32_t crossed = 0;
    for (int group = 0; group < onto->group_count; group++) {
        crossed |=
            cz_lanes_above(cz_lanes3_dot(onto->outwards[group], cz_lanes3_all(point)), onto->offsets[group])
            << CZ_LANES * group;
    }
    return crossed;
}

/* These two narrow `span`, a range of the way from one point to another, to the part within the window. */
CZ_INLINE void cut_by_walls(const window *onto, cz_vec3 from, cz_vec3 to, double span[2])
{
    cz_lanes zero = cz_lanes_all(0);
    for (int group = 0; group < onto->group_count; group++) {
        cz_lanes start = cz_lanes3_dot(onto->outwards[group], cz_lanes3_all(from)) - onto->offsets[group];
        cz_lanes end = cz_lanes3_dot(onto->outwards[group], cz_lanes3_all(to)) - onto->offsets[group];
        cz_lanes inverse = 1 / (cz_lanes_abs(start - end) + CZ_NO_LENGTH);
        span[0] = cz_greater(cz_lanes_greatest(cz_lanes_max(start, zero) * inverse), span[0]);
        span[1] = cz_lesser(1 - cz_lanes_greatest(cz_lanes_max(end, zero) * inverse), span[1]);
    }
}

CZ_INLINE void cut_by_disc(const clipping *clip, const window *disc, cz_vec3 from, cz_vec3 to, double span[2])
{
    from = from_centre(clip, disc, from);
    cz_vec3 edge = cz_sub(from_centre(clip, disc, to), from);
    double inverse = 1 / (cz_dot(edge, edge) + CZ_NO_LENGTH);
    double middle = -cz_dot(from, edge) * inverse;
    cz_vec3 nearest = cz_add_scaled(from, edge, middle);
    double radius = disc->face->radius + clip->slack;
    double room = radius * radius - cz_dot(nearest, nearest);
    double half = room < 0 ? -1 : sqrt(room * inverse);
    span[0] = cz_greater(middle - half, span[0]);
    span[1] = cz_lesser(middle + half, span[1]);
}

CZ_INLINE void add_touch(clipping *clip, cz_vec3 on_a, double gap)
{
    clip->touches[clip->count] = (cz_touch){on_a, gap};
    clip->count += gap <= clip->limit;
}

/* The point is of the other feature. */
CZ_INLINE void add_through(clipping *clip, const window *onto, cz_vec3 point)
{
    double reach = reach_face(onto, point);
    add_touch(clip, onto->is_a ? cz_add_scaled(point, clip->normal, reach) : point,
              onto->is_a ? -reach : reach);
}

/* Adds the corners of a feature that lie within the other, which is a face, and on request the points where
 * its edges cross the face's outline. True if it lies wholly within. */
static bool cut_feature(clipping *clip, const cz_feature *feature, const cz_feature *face, bool face_is_a,
                        bool with_crossings)
{
    window onto;
    open_window(&onto, clip, face, face_is_a);
    uint32_t crossed[CZ_FACE_CORNERS];
    uint32_t any = 0;
    for (int i = 0; i < feature->count; i++) {
        any |= crossed[i] = walls_crossed(clip, &onto, feature->corners[i]);
        if (!crossed[i]) {
            add_through(clip, &onto, feature->corners[i]);
        }
    }
    bool round = face->kind == CZ_FEATURE_DISC;
    for (int i = feature->kind == CZ_FEATURE_EDGE; any && with_crossings && i < feature->count; i++) {
        int ends[2] = {(i ? i : feature->count) - 1, i};
        if (!(crossed[ends[0]] | crossed[i]) || (!round && (crossed[ends[0]] & crossed[i]))) {
            continue;
        }
        cz_vec3 from = feature->corners[ends[0]];
        cz_vec3 to = feature->corners[i];
        double span[2] = {0, 1};
        if (round) {
            cut_by_disc(clip, &onto, from, to, span);
        } else {
            cut_by_walls(&onto, from, to, span);
        }
        for (int end = 0; end < 2 && span[0] <= span[1]; end++) {
            if (crossed[ends[end]]) {
                add_through(clip, &onto, cz_add_scaled(from, cz_sub(to, from), span[end]));
            }
        }
    }
    return !any;
}

/* Two edges face each other along a length only if, seen along the normal, they lie on one line. */
static void overlap_edges(clipping *clip, const cz_feature *a, const cz_feature *b, double accuracy)
{
    cz_vec3 edge = cz_sub(a->corners[1], a->corners[0]);
    cz_vec3 across = cz_cross(clip->normal, edge);
    cz_vec3 along = cz_cross(across, clip->normal);
    double squared = cz_dot(across, across);
    double first = cz_dot(cz_sub(b->corners[0], a->corners[0]), along);
    double last = cz_dot(cz_sub(b->corners[1], a->corners[0]), along);
    double ends[2] = {cz_greater(cz_lesser(first, last), 0), cz_lesser(cz_greater(first, last), squared)};
    for (int end = 0; end < 2 && ends[0] < ends[1]; end++) {
        cz_vec3 on_a = cz_add_scaled(a->corners[0], edge, ends[end] / squared);
        cz_vec3 on_b = cz_add_scaled(b->corners[0], cz_sub(b->corners[1], b->corners[0]),
                                     (ends[end] - first) / (last - first));
        double aside = cz_dot(cz_sub(on_b, on_a), across);
        if (aside * aside <= accuracy * accuracy * squared) {
            add_touch(clip, on_a, cz_dot(cz_sub(on_b, on_a), clip->normal));
        }
    }
}

/* A corner that is as deep as the witness stands in for it, since between parallel faces the witness may
 * lie anywhere. */
static bool choose_deepest(const clipping *clip, double accuracy, cz_touch *first)
{
    int best = 0;
    for (int i = 1; i < clip->count; i++) {
        best = clip->touches[i].gap < clip->touches[best].gap - clip->slack ? i : best;
    }
    bool as_deep = fabs(clip->touches[best].gap - first->gap) <= accuracy;
    if (as_deep) {
        first->on_a = clip->touches[best].on_a;
    }
    return as_deep;
}

/* Adds the point farthest from the first, then the farthest on each side of the line between the two. If
 * there is room, and the first lies amid the patch, the farthest behind it follows. */
static int choose_widest(const clipping *clip, double least_length, cz_touch *touches)
{
    int farthest = 0;
    double most = 0;
    for (int i = 0; i < clip->count; i++) {
        cz_vec3 aside = cz_cross(cz_sub(clip->touches[i].on_a, touches[0].on_a), clip->normal);
        farthest = cz_dot(aside, aside) > most ? i : farthest;
        most = cz_greater(cz_dot(aside, aside), most);
    }
    if (most <= least_length * least_length) {
        return 1;
    }
    touches[1] = clip->touches[farthest];
    cz_vec3 across = cz_cross(clip->normal, cz_sub(touches[1].on_a, touches[0].on_a));
    cz_vec3 ways[3] = {across, cz_neg(across), cz_cross(clip->normal, across)};
    double least_width = cz_greater(LEAST_SPREAD * most, least_length * sqrt(most));
    int count = 2;
    for (int way = 0; way < 3 && count < CZ_MAX_POINTS; way++) {
        int best = -1;
        double reached = cz_greater(cz_dot(cz_sub(touches[count - 1].on_a, touches[0].on_a), ways[way]), 0);
        double widest = reached + least_width;
        for (int i = 0; i < clip->count; i++) {
            double width = cz_dot(cz_sub(clip->touches[i].on_a, touches[0].on_a), ways[way]);
            best = width > widest ? i : best;
            widest = cz_greater(width, widest);
        }
        if (best >= 0) {
            touches[count++] = clip->touches[best];
        }
    }
    return count;
}

CZ_INLINE bool edges_cross(const cz_convex_pair *pair, const cz_feature *a, const cz_feature *b,
                           cz_vec3 normal)
{
    cz_vec3 of_a = cz_sub(a->corners[1], a->corners[0]);
    cz_vec3 of_b = cz_rotate(&pair->rotation, cz_sub(b->corners[1], b->corners[0]));
    double area = cz_dot(cz_cross(of_a, of_b), normal);
    return area * area > CZ_CROSSING * CZ_CROSSING * cz_dot(of_a, of_a) * cz_dot(of_b, of_b);
}

static void move_to_a(const cz_convex_pair *pair, cz_feature *feature)
{
    for (int i = 0; i < feature->count; i++) {
        feature->corners[i] = cz_pair_from_b(pair, feature->corners[i]);
    }
    if (feature->kind != CZ_FEATURE_EDGE) {
        feature->origin = cz_pair_from_b(pair, feature->origin);
        feature->normal = cz_rotate(&pair->rotation, feature->normal);
    }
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
    move_to_a(pair, &b);
    clipping clip;
    clip.normal = separation->normal;
    clip.slack = OUTLINE_SLACK * pair->size;
    clip.limit = pair->limit + clip.slack;
    clip.count = 0;
    bool covered = a.kind != CZ_FEATURE_EDGE && cut_feature(&clip, &b, &a, true, true);
    if (b.kind != CZ_FEATURE_EDGE && !covered) {
        /* Two polygons' crossings have been found. A disc's corners fall short of its rim, so there may be
         * more. */
        cut_feature(&clip, &a, &b, false, a.kind == CZ_FEATURE_EDGE || b.kind == CZ_FEATURE_DISC);
    }
    if (a.kind == CZ_FEATURE_EDGE && b.kind == CZ_FEATURE_EDGE) {
        overlap_edges(&clip, &a, &b, pair->accuracy);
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
