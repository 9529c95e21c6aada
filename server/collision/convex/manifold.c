/* Seen along the normal, each feature's edges are cut to the other's outline. The ends of the pieces are
 * the corners of the region in which the two face each other, and the four that span most of it are kept. */
#include "server/collision/convex/manifold.h"

#include "server/collision/convex/feature.h"

/* As a share of the pair's size: outlines grow by this much, so that edges that coincide survive rounding. */
#define OUTLINE_SLACK 1e-13

/* A further point must widen the patch by this share of the patch's length, or of the smaller body. */
#define LEAST_SPREAD 1e-6

typedef struct clipping {
    cz_vec3 normal;
    double slack;
    double limit;
    int count;
    cz_touch touches[4 * CZ_FACE_CORNERS];
} clipping;

/* How far along the normal the face's plane lies from a point. */
CZ_INLINE double reach_plane(const cz_feature *face, cz_vec3 normal, cz_vec3 point)
{
    return cz_dot(cz_sub(face->origin, point), face->normal) / cz_dot(normal, face->normal);
}

/* The walls that stand on a polygon's edges, along the normal, four at a time. */
typedef struct walls {
    int count;
    cz_lanes3 outwards[CZ_FACE_CORNERS / CZ_LANES];
    cz_lanes offsets[CZ_FACE_CORNERS / CZ_LANES];
} walls;

static void build_walls(walls *built, const cz_feature *face, cz_vec3 up, double slack)
{
    built->count = (face->count + CZ_LANES - 1) / CZ_LANES;
    for (int group = 0; group < built->count; group++) {
        cz_vec3 p[CZ_LANES + 1];
        for (int i = 0; i <= CZ_LANES; i++) {
            int corner = group * CZ_LANES + i;
            p[i] = face->corners[corner < face->count ? corner : 0];
        }
        cz_lanes3 from = {{p[0].x, p[1].x, p[2].x, p[3].x},
                          {p[0].y, p[1].y, p[2].y, p[3].y},
                          {p[0].z, p[1].z, p[2].z, p[3].z}};
        cz_lanes3 to = {{p[1].x, p[2].x, p[3].x, p[4].x},
                        {p[1].y, p[2].y, p[3].y, p[4].y},
                        {p[1].z, p[2].z, p[3].z, p[4].z}};
        cz_lanes3 out = cz_lanes3_cross(cz_lanes3_sub(to, from), cz_lanes3_all(up));
        built->outwards[group] = out;
        built->offsets[group] = cz_lanes3_dot(out, from) +
                                (cz_lanes_abs(out.x) + cz_lanes_abs(out.y) + cz_lanes_abs(out.z)) * slack;
    }
}

/* These two narrow `span`, a range of the way from one point to another, and say whether any is left. */
CZ_INLINE bool cut_by_walls(const walls *outline, cz_vec3 from, cz_vec3 to, double span[2])
{
    for (int group = 0; group < outline->count; group++) {
        cz_lanes start =
            cz_lanes3_dot(outline->outwards[group], cz_lanes3_all(from)) - outline->offsets[group];
        cz_lanes end = cz_lanes3_dot(outline->outwards[group], cz_lanes3_all(to)) - outline->offsets[group];
        cz_lanes zero = cz_lanes_all(0);
        if (cz_lanes_above(cz_lanes_min(start, end), zero)) {
            return false;
        }
        cz_lanes inverse = 1 / (cz_lanes_abs(start - end) + CZ_NO_LENGTH);
        span[0] = cz_greater(cz_lanes_greatest(cz_lanes_max(start, zero) * inverse), span[0]);
        span[1] = cz_lesser(1 - cz_lanes_greatest(cz_lanes_max(end, zero) * inverse), span[1]);
    }
    return span[0] <= span[1];
}

static bool cut_by_disc(const clipping *clip, const cz_feature *disc, cz_vec3 from, cz_vec3 to,
                        double span[2])
{
    from = cz_add_scaled(from, clip->normal, reach_plane(disc, clip->normal, from));
    to = cz_add_scaled(to, clip->normal, reach_plane(disc, clip->normal, to));
    cz_vec3 edge = cz_sub(to, from);
    double inverse = 1 / (cz_dot(edge, edge) + CZ_NO_LENGTH);
    double middle = cz_dot(cz_sub(disc->origin, from), edge) * inverse;
    cz_vec3 nearest = cz_sub(cz_add_scaled(from, edge, middle), disc->origin);
    double radius = disc->radius + clip->slack;
    double room = radius * radius - cz_dot(nearest, nearest);
    if (room < 0) {
        return false;
    }
    span[0] = cz_greater(middle - sqrt(room * inverse), span[0]);
    span[1] = cz_lesser(middle + sqrt(room * inverse), span[1]);
    return span[0] <= span[1];
}

CZ_INLINE void add_touch(clipping *clip, cz_vec3 on_a, double gap)
{
    clip->touches[clip->count] = (cz_touch){on_a, gap};
    clip->count += gap <= clip->limit;
}

/* Cuts the edges of one feature to the outline of the other, which is a face. */
static void cut_edges(clipping *clip, const cz_feature *edges, const cz_feature *face, bool face_is_a)
{
    walls outline;
    outline.count = 0;
    if (face->kind == CZ_FEATURE_POLYGON) {
        build_walls(&outline, face, face_is_a ? clip->normal : cz_neg(clip->normal), clip->slack);
    }
    bool closed = edges->kind != CZ_FEATURE_EDGE;
    for (int i = 0; i < edges->count - !closed; i++) {
        cz_vec3 from = edges->corners[i];
        cz_vec3 to = edges->corners[i + 1 < edges->count ? i + 1 : 0];
        double span[2] = {0, 1};
        if (face->kind == CZ_FEATURE_DISC ? !cut_by_disc(clip, face, from, to, span)
                                          : !cut_by_walls(&outline, from, to, span)) {
            continue;
        }
        /* An uncut end of a ring's edge is the start of the next. */
        for (int end = 0; end < (closed && span[1] == 1 ? 1 : 2); end++) {
            cz_vec3 point = cz_add_scaled(from, cz_sub(to, from), span[end]);
            double reach = reach_plane(face, clip->normal, point);
            add_touch(clip, face_is_a ? cz_add_scaled(point, clip->normal, reach) : point,
                      face_is_a ? -reach : reach);
        }
    }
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

/* Adds the point farthest from the first, then the farthest on each side of the line between the two. */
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
    int count = 2;
    for (int side = 0; side < 2; side++) {
        int best = -1;
        double widest = cz_greater(LEAST_SPREAD * most, least_length * sqrt(most));
        for (int i = 0; i < clip->count; i++) {
            double width = cz_dot(cz_sub(clip->touches[i].on_a, touches[0].on_a), across);
            best = width > widest ? i : best;
            widest = cz_greater(width, widest);
        }
        if (best >= 0) {
            touches[count++] = clip->touches[best];
        }
        across = cz_neg(across);
    }
    return count;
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
    move_to_a(pair, &b);
    clipping clip;
    clip.normal = separation->normal;
    clip.slack = OUTLINE_SLACK * pair->size;
    clip.limit = pair->limit + clip.slack;
    clip.count = 0;
    if (a.kind != CZ_FEATURE_EDGE) {
        cut_edges(&clip, &b, &a, true);
    }
    if (b.kind != CZ_FEATURE_EDGE) {
        cut_edges(&clip, &a, &b, false);
    }
    if (a.kind == CZ_FEATURE_EDGE && b.kind == CZ_FEATURE_EDGE) {
        overlap_edges(&clip, &a, &b, pair->accuracy);
    }
    if (clip.count > 0 && !a.rough && !b.rough) {
        has_witness |= choose_deepest(&clip, pair->accuracy, &touches[0]);
    }
    if (clip.count == 0 || !has_witness) {
        return has_witness;
    }
    double smaller =
        pair->a->core == CZ_CORE_PLANE ? pair->size : cz_lesser(pair->a->diameter, pair->b->diameter);
    return choose_widest(&clip, cz_greater(LEAST_SPREAD * smaller, 8 * clip.slack), touches);
}
