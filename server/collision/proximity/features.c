#include "server/collision/proximity/features.h"

#include "server/base/id_map.h"
#include "server/collision/mesh/soft.h"

enum {
    FACE = 7,
    /* A vertex with more level edges counts as a corner, which costs only a needless gap. */
    MOST_LEVEL_EDGES = 16,
    /* In a fan of up to so many, each triangle looks for itself, which guards against rounding. */
    MOST_LOOKING_TRIANGLES = 16
};

/* False if no edge of the first passes through the second, as when they lie in one plane. */
static bool pierce(const cz_tri *edges, const cz_tri *face, cz_vec3 *point)
{
    for (int i = 0; i < 3; i++) {
        cz_vec3 edge = cz_sub(edges->at[(i + 1) % 3], edges->at[i]);
        double length = cz_length(edge);
        double travel = 0;
        if (length > 0 &&
            cz_tri_crossing(face, &(cz_ray){edges->at[i], cz_scale(edge, 1 / length), length}, &travel) &&
            travel >= 0 && travel <= length) {
            *point = cz_add_scaled(edges->at[i], edge, travel / length);
            return true;
        }
    }
    return false;
}

double cz_footholds_meet(cz_couple *couple, cz_foothold *holds)
{
    static cz_tris_nearest_routine *const nearest[2] = CZ_BOTH_BUILDS(cz_tris_nearest);
    couple->tests++;
    double distance =
        nearest[cz_simd_enabled()](&holds[0].tri, &holds[1].tri, &holds[0].point, &holds[1].point);
    cz_vec3 shared;
    if (distance == 0 && cz_length(cz_sub(holds[1].point, holds[0].point)) > couple->rounding &&
        (pierce(&holds[0].tri, &holds[1].tri, &shared) || pierce(&holds[1].tri, &holds[0].tri, &shared))) {
        holds[0].point = holds[1].point = shared;
    }
    return distance;
}

void cz_foothold_classify(const cz_couple *couple, cz_foothold *hold)
{
    double near = couple->rounding * couple->rounding;
    const cz_vec3 *at = hold->tri.at;
    for (int i = 0; i < 3; i++) {
        cz_vec3 arm = cz_sub(hold->point, at[i]);
        if (cz_dot(arm, arm) <= near) {
            hold->corners = 1U << i;
            return;
        }
    }
    hold->corners = FACE;
    for (int i = 0; i < 3; i++) {
        cz_vec3 edge = cz_sub(at[(i + 1) % 3], at[i]);
        cz_vec3 arm = cz_sub(hold->point, at[i]);
        cz_vec3 across = cz_cross(edge, arm);
        double along = cz_dot(edge, arm);
        double square = cz_dot(edge, edge);
        if (cz_dot(across, across) <= near * square && along > 0 && along < square) {
            hold->corners = FACE & ~(1U << (i + 2) % 3);
        }
    }
}

/* The look from one point over the triangles that have it. It works in the side's own frame. */
typedef struct vista {
    cz_vec3 point, way;     /* the second is unit */
    cz_vec3 edge;           /* unit, if the point is inside one, or zero */
    double level, steepest; /* the squares of slopes */
    int spokes, level_spokes;
    cz_vec3 levels[MOST_LEVEL_EDGES];
} vista;

/* True if it is the steepest way down so far. From an edge, only the part that leads away from it counts. */
static bool follow_spoke(vista *view, cz_vec3 corner)
{
    cz_vec3 spoke = cz_sub(corner, view->point);
    spoke = cz_add_scaled(spoke, view->edge, -cz_dot(spoke, view->edge));
    double square = cz_dot(spoke, spoke);
    double rise = cz_dot(spoke, view->way);
    if (square <= CZ_NO_LENGTH) {
        return false;
    }
    view->spokes++;
    if (rise * rise <= view->level * square && view->level_spokes < MOST_LEVEL_EDGES) {
        view->levels[view->level_spokes++] = cz_unit(spoke);
    }
    if (rise * fabs(rise) <= view->steepest * square) {
        return false;
    }
    view->steepest = rise * rise / square;
    return true;
}

static bool are_parallel(cz_vec3 a, cz_vec3 b)
{
    cz_vec3 across = cz_cross(a, b);
    return cz_dot(across, across) <= CZ_LEVEL_SLOPE * CZ_LEVEL_SLOPE;
}

/* A vertex is flat if its level edges leave no half of the plane empty, as they do on a border. */
static void find_level_ways(const vista *view, cz_outlook *outlook)
{
    bool on_edge = !cz_vec3_is_zero(view->edge);
    bool surrounded = view->level_spokes == view->spokes && view->spokes > 0;
    outlook->ridge = view->edge;
    for (int i = 0; i < view->level_spokes; i++) {
        cz_vec3 left = cz_cross(view->way, view->levels[i]);
        bool to_left = false;
        bool to_right = false;
        for (int j = 0; j < view->level_spokes; j++) {
            to_left |= cz_dot(left, view->levels[j]) > CZ_LEVEL_SLOPE;
            to_right |= cz_dot(left, view->levels[j]) < -CZ_LEVEL_SLOPE;
            if (cz_dot(view->levels[i], view->levels[j]) < 0 &&
                are_parallel(view->levels[i], view->levels[j])) {
                outlook->flat |= on_edge;
                outlook->ridge = on_edge ? view->edge : view->levels[i];
            }
        }
        surrounded &= to_left && to_right;
    }
    outlook->flat |= surrounded && !on_edge;
}

CZ_INLINE bool is_same_point(cz_vec3 a, cz_vec3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static uint32_t fan_size(const cz_atlas *atlas, uint32_t hub)
{
    return atlas->fan_starts[hub + 1] - atlas->fan_starts[hub];
}

bool cz_foothold_defers(const cz_couple *couple, int side, const cz_foothold *hold)
{
    const cz_atlas *atlas = couple->atlases[side];
    uint32_t vertex = atlas->triangles[hold->place].corners[__builtin_ctz(hold->corners)];
    uint32_t hub = atlas->welded[vertex];
    if (__builtin_popcount(hold->corners) > 1 || fan_size(atlas, hub) <= MOST_LOOKING_TRIANGLES) {
        return false;
    }
    uint32_t first = atlas->fans[atlas->fan_starts[hub]];
    cz_tri tri = cz_atlas_triangle(atlas, couple->vertices[side], first);
    cz_vec3 point = couple->vertices[side][vertex];
    /* A deformed mesh may have torn there. */
    return first != hold->place && (is_same_point(tri.at[0], point) || is_same_point(tri.at[1], point) ||
                                    is_same_point(tri.at[2], point));
}

cz_outlook cz_foothold_look(const cz_couple *couple, int side, const cz_foothold *hold, cz_vec3 target,
                            bool steepest)
{
    cz_outlook outlook = {CZ_NONE, hold->corners == FACE, {0, 0, 0}};
    if (outlook.flat) {
        return outlook;
    }
    const cz_atlas *atlas = couple->atlases[side];
    const cz_vec3 *vertices = couple->vertices[side];
    const uint32_t *own = atlas->triangles[hold->place].corners;
    uint32_t first = own[__builtin_ctz(hold->corners)];
    uint32_t last = own[31 - __builtin_clz(hold->corners)];
    cz_vec3 far_end = vertices[last];
    cz_vec3 way = cz_sub(target, hold->point);
    double inverse = 1 / cz_length(way);
    vista view;
    view.point = vertices[first];
    view.way = cz_scale(side ? cz_unrotate(&couple->rotation, way) : way, inverse);
    view.edge =
        is_same_point(view.point, far_end) ? (cz_vec3){0, 0, 0} : cz_unit(cz_sub(far_end, view.point));
    double level = CZ_LEVEL_SLOPE + couple->rounding * inverse;
    view.level = view.steepest = level * level;
    view.spokes = view.level_spokes = 0;
    /* An edge's triangles are in the fans of both its ends. */
    uint32_t hub = atlas->welded[first];
    hub = fan_size(atlas, atlas->welded[last]) < fan_size(atlas, hub) ? atlas->welded[last] : hub;
    /* Corners are told by where they are now, since a deformed mesh may have torn. */
    for (uint32_t i = atlas->fan_starts[hub];
         i < atlas->fan_starts[hub + 1] && (steepest || outlook.downhill == CZ_NONE); i++) {
        cz_tri tri = cz_atlas_triangle(atlas, vertices, atlas->fans[i]);
        unsigned near = 0;
        unsigned far = 0;
        for (int k = 0; k < 3; k++) {
            near |= (unsigned)is_same_point(tri.at[k], view.point) << k;
            far |= (unsigned)is_same_point(tri.at[k], far_end) << k;
        }
        for (unsigned rest = near && far ? FACE & ~(near | far) : 0; rest; rest &= rest - 1) {
            outlook.downhill =
                follow_spoke(&view, tri.at[__builtin_ctz(rest)]) ? atlas->fans[i] : outlook.downhill;
        }
    }
    if (outlook.downhill == CZ_NONE) {
        find_level_ways(&view, &outlook);
        outlook.ridge = side ? cz_rotate(&couple->rotation, outlook.ridge) : outlook.ridge;
    }
    return outlook;
}

bool cz_outlooks_are_level(const cz_outlook *a, const cz_outlook *b)
{
    bool both_extend = (a->flat || !cz_vec3_is_zero(a->ridge)) && (b->flat || !cz_vec3_is_zero(b->ridge));
    return both_extend && (a->flat || b->flat || are_parallel(a->ridge, b->ridge));
}

uint64_t cz_foothold_key(const cz_couple *couple, int side, const cz_foothold *hold)
{
    if (hold->corners == FACE) {
        return (uint64_t)UINT32_MAX << 32 | hold->place;
    }
    uint32_t first = cz_atlas_corner(couple->atlases[side], hold->place, __builtin_ctz(hold->corners));
    uint32_t last = cz_atlas_corner(couple->atlases[side], hold->place, 31 - __builtin_clz(hold->corners));
    return (uint64_t)CZ_MIN(first, last) << 32 | CZ_MAX(first, last);
}

cz_locus cz_foothold_locus(const cz_foothold *hold)
{
    static const cz_tri units = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    double weights[3] = {0};
    int first = __builtin_ctz(hold->corners);
    int last = 31 - __builtin_clz(hold->corners);
    if (hold->corners == FACE) {
        cz_vec3_store(weights, cz_tri_blend(&hold->tri, hold->point, &units));
    } else {
        cz_vec3 edge = cz_sub(hold->tri.at[last], hold->tri.at[first]);
        double along = cz_dot(cz_sub(hold->point, hold->tri.at[first]), edge);
        weights[last] = cz_clamp(along / (cz_dot(edge, edge) + CZ_NO_LENGTH), 0, 1);
        weights[first] = 1 - weights[last];
    }
    return (cz_locus){hold->place, {weights[1], weights[2]}};
}
