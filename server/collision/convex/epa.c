/* Faces lie four to a vector, and one pass over them finds those that a new point sees and the nearest of
 * the rest. The proof needs no convexity, which rounding could spoil: the surface is closed by construction,
 * and a closed surface whose faces all turn away from the origin at a distance d holds the ball of radius d.
 */
#include "server/collision/convex/epa.h"

#include <float.h>
#include <string.h>

#include "server/collision/convex/simplex.h"

#define MAX_VERTICES 64
#define MAX_GROUPS 64 /* of four faces, which a tag can number */
#define GROUPS_A_WORD 16

/* The distance of a face that has been removed or never was. */
#define GONE 1e300

/* Newton's method is first tried when the bounds on the depth are this close, as a share of the pair's size,
 * and after a failure when they have closed by this factor. */
#define FIRST_TRY 0.06
#define NEXT_TRY 0.5

/* A proof that starts from one point adds the support points at about 63 degrees all round it. */
#define TRIPOD_RISE 0.5

/* As a share of the pair's size: a cage's vertex that is this near to one of the answer's gives way to it. */
#define SAME_VERTEX 0.1

typedef struct polytope {
    cz_lanes3 normals[MAX_GROUPS];
    union {
        cz_lanes distances[MAX_GROUPS];
        double distance[CZ_LANES * MAX_GROUPS];
    };

    cz_vertex vertices[MAX_VERTICES];
    uint8_t corners[CZ_LANES * MAX_GROUPS][4];
    uint8_t face_of[MAX_VERTICES][MAX_VERTICES]; /* that has the edge from one vertex to another */
    uint64_t apexes;                             /* vertices that are not points of the difference */
    unsigned group_count, vertex_count, nearest;
    double least_sine; /* squared; a thinner face's normal is too rough for the pair's accuracy */
    double level;      /* a point must be this far above a face to see it */
} polytope;

typedef struct edge {
    uint8_t from, to;
} edge;

CZ_INLINE cz_lane_bits tags_of(unsigned group)
{
    return (cz_lane_bits){0, 1, 2, 3} + (int64_t)(CZ_LANES * group);
}

CZ_INLINE cz_vec3 normal_of(const polytope *hull, unsigned face)
{
    const cz_lanes3 *group = &hull->normals[face / CZ_LANES];
    return (cz_vec3){group->x[face % CZ_LANES], group->y[face % CZ_LANES], group->z[face % CZ_LANES]};
}

CZ_INLINE cz_lanes3 gather(const polytope *hull, unsigned a, unsigned b, unsigned c, unsigned d)
{
    const cz_vertex *v = hull->vertices;
    return cz_lanes3_of(&v[a].point, &v[b].point, &v[c].point, &v[d].point);
}

CZ_INLINE void link_face(polytope *hull, unsigned face, uint8_t a, uint8_t b, uint8_t c)
{
    hull->corners[face][0] = a;
    hull->corners[face][1] = b;
    hull->corners[face][2] = c;
    hull->face_of[a][b] = hull->face_of[b][c] = hull->face_of[c][a] = (uint8_t)face;
}

/* Appends the planes of `count` triangles, at most four, and lowers `least` by them. False for a sliver. */
CZ_INLINE bool add_planes(polytope *hull, cz_lanes3 a, cz_lanes3 b, cz_lanes3 c, unsigned count,
                          cz_lanes *least)
{
    static const double floors[2 * CZ_LANES] = {-GONE, -GONE, -GONE, -GONE, GONE, GONE, GONE, GONE};
    cz_lanes3 first = cz_lanes3_sub(a, c);
    cz_lanes3 second = cz_lanes3_sub(b, c);
    cz_lanes3 area = cz_lanes3_cross(first, second);
    cz_lanes squared = cz_lanes3_dot(area, area);
    cz_lanes inverse = cz_lanes_sqrt(squared) * (1 / squared);
    cz_lanes distances =
        cz_lanes_max(cz_lanes3_dot(area, c) * inverse, *(const cz_lanes *)&floors[CZ_LANES - count]);
    unsigned group = hull->group_count++;
    hull->normals[group] = (cz_lanes3){area.x * inverse, area.y * inverse, area.z * inverse};
    hull->distances[group] = distances = cz_lanes_tagged(distances, tags_of(group));
    *least = cz_lanes_min(distances, *least);
    return cz_lanes_above(squared, cz_lanes3_dot(first, first) * cz_lanes3_dot(second, second) *
                                           cz_lanes_all(hull->least_sine) +
                                       CZ_NO_LENGTH) == 0xf;
}

CZ_INLINE void begin(polytope *hull, const cz_convex_pair *pair, unsigned vertex_count)
{
    double sine = 40 * DBL_EPSILON * pair->size / pair->accuracy;
    hull->least_sine = sine * sine;
    hull->level = pair->accuracy / 16;
    hull->group_count = 0;
    hull->vertex_count = vertex_count;
}

/* The first four vertices are set. */
CZ_INLINE bool start(polytope *hull, const cz_convex_pair *pair)
{
    begin(hull, pair, 4);
    const cz_vertex *v = hull->vertices;

    cz_vec3 area = cz_cross(cz_sub(v[1].point, v[0].point), cz_sub(v[2].point, v[0].point));
    double volume = cz_dot(area, cz_sub(v[3].point, v[0].point));
    uint8_t a = volume > 0;
    uint8_t b = !a;
    link_face(hull, 0, a, b, 2);
    link_face(hull, 1, b, a, 3);
    link_face(hull, 2, 2, b, 3);
    link_face(hull, 3, a, 2, 3);
    cz_lanes least = cz_lanes_all(GONE);
    bool sound = add_planes(hull, gather(hull, a, b, 2, a), gather(hull, b, a, b, 2),
                            gather(hull, 2, 3, 3, 3), 4, &least);
    hull->nearest = cz_tag_of(cz_lanes_least(least));
    return sound && volume * volume > hull->level * hull->level * cz_dot(area, area);
}

/* Removes the faces that see the point, and lists the edges around the hole. `least` is of the rest. */
CZ_INLINE unsigned open_hole(polytope *hull, cz_vec3 point, edge *horizon, cz_lanes *least)
{
    uint64_t seen[MAX_GROUPS / GROUPS_A_WORD];
    unsigned words = 0;
    for (unsigned group = 0; group < hull->group_count; words++) {
        uint64_t bits = 0;
        for (unsigned shift = 0; shift < 64 && group < hull->group_count; shift += CZ_LANES, group++) {
            cz_lanes heights = cz_lanes3_dot(hull->normals[group], cz_lanes3_all(point));
            cz_lanes floors = hull->distances[group] + cz_lanes_all(hull->level);
            bits |= (uint64_t)cz_lanes_above(heights, floors) << shift;
            hull->distances[group] =
                cz_lanes_where_above(heights, floors, cz_lanes_all(GONE), hull->distances[group]);
            *least = cz_lanes_min(hull->distances[group], *least);
        }
        seen[words] = bits;
    }
    unsigned count = 0;
    for (unsigned word = 0; word < words; word++) {
        for (uint64_t bits = seen[word]; bits; bits &= bits - 1) {
            const uint8_t *corners = hull->corners[64 * word + (unsigned)__builtin_ctzll(bits)];
            uint8_t ring[4] = {corners[0], corners[1], corners[2], corners[0]};
            for (int i = 0; i < 3; i++) {
                unsigned beyond = hull->face_of[ring[i + 1]][ring[i]];
                horizon[count] = (edge){ring[i], ring[i + 1]};
                count += (unsigned)(~seen[beyond / 64] >> beyond % 64 & 1);
            }
        }
    }
    return count;
}

/* Takes in the vertex that has been written after the last. False if the polytope is spoilt or full. */
static bool expand(polytope *hull)
{
    uint8_t added = (uint8_t)hull->vertex_count;
    cz_vec3 point = hull->vertices[added].point;
    edge horizon[3 * CZ_LANES * MAX_GROUPS + CZ_LANES];
    cz_lanes least = cz_lanes_all(GONE);
    unsigned count = open_hole(hull, point, horizon, &least);
    if (count == 0) {
        return cz_lanes_least(least) < GONE / 2;
    }
    if (added + 1 == MAX_VERTICES || CZ_LANES * hull->group_count + count > CZ_LANES * MAX_GROUPS) {
        return false;
    }
    hull->vertex_count++;
    horizon[count] = horizon[count + 1] = horizon[count + 2] = horizon[0];
    uint64_t starts = 0;
    bool sound = true;
    for (unsigned first = 0; first < count; first += CZ_LANES) {
        const edge *e = &horizon[first];
        unsigned face = CZ_LANES * hull->group_count;
        unsigned used = count - first < CZ_LANES ? count - first : CZ_LANES;
        sound &=
            add_planes(hull, gather(hull, e[0].from, e[1].from, e[2].from, e[3].from),
                       gather(hull, e[0].to, e[1].to, e[2].to, e[3].to), cz_lanes3_all(point), used, &least);
        for (unsigned i = 0; i < CZ_LANES; i++) {
            /* Unused lanes repeat the first new face. */
            link_face(hull, i < used ? face + i : face - first, e[i].from, e[i].to, added);
            starts |= UINT64_C(1) << e[i].from;
        }
    }
    hull->nearest = cz_tag_of(cz_lanes_least(least));
    /* A horizon that touches itself would give one edge to four faces. */
    return sound && (unsigned)__builtin_popcountll(starts) == count;
}

CZ_INLINE void copy_face(const polytope *hull, unsigned face, cz_simplex *simplex)
{
    simplex->count = 3;
    for (int i = 0; i < 3; i++) {
        simplex->vertices[i] = hull->vertices[hull->corners[face][i]];
    }
}

/* Whether the face holds the point, to within the pair's accuracy; if so the simplex is set to give it. */
static bool holds_witness(const polytope *hull, unsigned face, cz_vec3 target, double accuracy,
                          cz_simplex *simplex)
{
    const uint8_t *corners = hull->corners[face];
    if ((hull->apexes >> corners[0] | hull->apexes >> corners[1] | hull->apexes >> corners[2]) & 1) {
        return false;
    }
    copy_face(hull, face, simplex);
    for (int i = 0; i < 3; i++) {
        simplex->vertices[i].point = cz_sub(simplex->vertices[i].point, target);
    }
    cz_vec3 miss = cz_simplex_reduce(simplex);
    return cz_dot(miss, miss) <= accuracy * accuracy;
}

/* The nearest face lies on the difference's surface. The witness is in it, or in another in its plane. */
static cz_epa_result finish(const polytope *hull, const cz_convex_pair *pair, const cz_vertex *support,
                            cz_local_answer *answer)
{
    cz_vec3 normal = normal_of(hull, hull->nearest);
    double distance = hull->distance[hull->nearest];
    cz_vec3 target = cz_scale(normal, distance);
    bool found = holds_witness(hull, hull->nearest, target, pair->accuracy, &answer->simplex);
    for (unsigned face = 0; !found && face < CZ_LANES * hull->group_count; face++) {
        found = face != hull->nearest && hull->distance[face] <= distance + pair->accuracy &&
                holds_witness(hull, face, target, pair->accuracy, &answer->simplex);
    }
    if (!found) {
        return CZ_EPA_GAVE_UP;
    }
    cz_separation_set(&answer->separation, normal, support);
    answer->separation.on_a = cz_simplex_on_a(&answer->simplex);
    answer->separation.converged = true;
    return CZ_EPA_SOLVED;
}

/* A facet has its corners instead. */
CZ_INLINE bool has_apex(const cz_local_answer *answer)
{
    return answer->clear > 0 && answer->simplex.count < 3;
}

CZ_INLINE void set_apex(polytope *hull, unsigned index, const cz_local_answer *answer)
{
    hull->vertices[index] = answer->simplex.vertices[0];
    hull->vertices[index].point = cz_apex(answer);
}

static bool take_in_answer(polytope *hull, const cz_local_answer *answer)
{
    if (has_apex(answer)) {
        unsigned index = hull->vertex_count;
        set_apex(hull, index, answer);
        bool sound = expand(hull);
        hull->apexes |= (uint64_t)(hull->vertex_count > index) << index;
        return sound;
    }
    bool sound = true;
    for (int i = 0; sound && i < answer->simplex.count; i++) {
        hull->vertices[hull->vertex_count] = answer->simplex.vertices[i];
        sound = expand(hull);
    }
    return sound;
}

/* `depth` is that of the answer so far, or infinite. */
static cz_epa_result grow(polytope *hull, const cz_convex_pair *pair, double depth, cz_local_answer *answer)
{
    double try_below = pair->smooth ? FIRST_TRY * pair->size : 0;
    for (int step = 0; step < 2 * MAX_VERTICES; step++) {
        double lower = hull->distance[hull->nearest];
        if (lower >= depth - pair->accuracy || depth <= pair->accuracy) {
            return CZ_EPA_SOLVED;
        }
        cz_vec3 normal = normal_of(hull, hull->nearest);
        cz_vertex *support = &hull->vertices[hull->vertex_count];
        cz_pair_support(pair, normal, support);
        double upper = cz_dot(normal, support->point);
        if (upper - lower <= pair->accuracy) {
            cz_epa_result result = finish(hull, pair, support, answer);
            if (result == CZ_EPA_SOLVED || upper >= 0) {
                return result;
            }
        }
        if (upper < 0) {
            copy_face(hull, hull->nearest, &answer->simplex);
            return hull->apexes ? CZ_EPA_GAVE_UP : CZ_EPA_APART;
        }
        if (upper - lower < try_below && upper < depth) {
            try_below = NEXT_TRY * (upper - lower);
            cz_simplex face;
            cz_local_answer found;
            copy_face(hull, hull->nearest, &face);
            if (cz_newton(pair, &normal, face.vertices, 3, &found) && -found.separation.gap < depth) {
                *answer = found;
                depth = -found.separation.gap;
                if (depth > pair->accuracy && !take_in_answer(hull, answer)) {
                    break;
                }
                continue;
            }
        }
        if (!expand(hull)) {
            break;
        }
    }
    return CZ_EPA_GAVE_UP;
}

/* Completes a tetrahedron with the farthest point on the origin's side of the first three vertices. */
CZ_INLINE void add_far_side(polytope *hull, const cz_convex_pair *pair, cz_vec3 inwards)
{
    const cz_vertex *v = hull->vertices;
    cz_vec3 area = cz_cross(cz_sub(v[1].point, v[0].point), cz_sub(v[2].point, v[0].point));
    bool flat = cz_dot(area, area) < CZ_NO_LENGTH;
    cz_pair_support(pair, flat ? inwards : cz_scale(area, copysign(1, cz_dot(area, inwards))),
                    &hull->vertices[3]);
}

/* Packs the polytope if it is small enough, and else leaves no cage. */
static void keep(const polytope *hull, const cz_convex_pair *pair, cz_cage *cage)
{
    cz_cage_mesh mesh;
    mesh.face_count = 0;
    mesh.apexes = hull->apexes;
    cage->last = 0;
    uint64_t used = 0;
    for (unsigned first = 0; first < hull->group_count; first += GROUPS_A_WORD) {
        uint64_t live = 0;
        for (unsigned group = first; group < first + GROUPS_A_WORD && group < hull->group_count; group++) {
            live |= (uint64_t)cz_lanes_above(cz_lanes_all(GONE / 2), hull->distances[group])
                    << CZ_LANES * (group - first);
        }
        for (; live; live &= live - 1) {
            if (mesh.face_count == CZ_CAGE_FACES) {
                return;
            }
            const uint8_t *corners = hull->corners[CZ_LANES * first + (unsigned)__builtin_ctzll(live)];
            memcpy(mesh.corners[mesh.face_count++], corners, sizeof *mesh.corners);
            used |= UINT64_C(1) << corners[0] | UINT64_C(1) << corners[1] | UINT64_C(1) << corners[2];
        }
    }
    /* Euler's formula, which a surface in several pieces breaks. */
    if (2 * (unsigned)__builtin_popcountll(used) == mesh.face_count + 4) {
        cz_cage_pack(pair, &mesh, hull->vertices, used, cage);
    }
}

static cz_epa_result grow_and_keep(polytope *hull, const cz_convex_pair *pair, double depth,
                                   cz_local_answer *answer, cz_cage *cage)
{
    cz_epa_result result = grow(hull, pair, depth, answer);
    if (cage && result == CZ_EPA_SOLVED) {
        keep(hull, pair, cage);
    }
    return result;
}

/* False if a face is a sliver, or has an edge that no other shares. */
CZ_INLINE bool add_mesh(polytope *hull, const cz_cage_mesh *mesh)
{
    cz_lanes least = cz_lanes_all(GONE);
    bool sound = true;
    uint16_t onwards[CZ_CAGE_VERTICES] = {0};
    uint16_t backwards[CZ_CAGE_VERTICES] = {0};
    for (unsigned face = 0; face < mesh->face_count; face++) {
        const uint8_t *corners = mesh->corners[face];
        link_face(hull, face, corners[0], corners[1], corners[2]);
        for (int i = 0; i < 3; i++) {
            onwards[corners[i]] |= 1U << corners[(i + 1) % 3];
            backwards[corners[i]] |= 1U << corners[(i + 2) % 3];
        }
    }
    for (unsigned face = 0; face < mesh->face_count; face += CZ_LANES) {
        /* There is an even number. */
        unsigned used = face + 2 < mesh->face_count ? 4 : 2;
        const uint8_t(*low)[4] = &mesh->corners[face];
        const uint8_t(*high)[4] = &mesh->corners[face + used - 2];
        sound &= add_planes(hull, gather(hull, low[0][0], low[1][0], high[0][0], high[1][0]),
                            gather(hull, low[0][1], low[1][1], high[0][1], high[1][1]),
                            gather(hull, low[0][2], low[1][2], high[0][2], high[1][2]), used, &least);
    }
    hull->nearest = cz_tag_of(cz_lanes_least(least));
    return sound && memcmp(onwards, backwards, sizeof onwards) == 0;
}

/* Moves the vertex that has this one's elements, and lies near it on their rims, to its place. */
CZ_INLINE bool replace_vertex(polytope *hull, const cz_convex_pair *pair, const cz_vertex *vertex)
{
    cz_vertex *nearest = NULL;
    double least = SAME_VERTEX * SAME_VERTEX * pair->size * pair->size;
    for (unsigned i = 0; i < hull->vertex_count; i++) {
        cz_vertex *old = &hull->vertices[i];
        if ((old->element_a == vertex->element_a) & (old->element_b == vertex->element_b)) {
            cz_vec3 between = cz_sub(old->point, vertex->point);
            if (cz_dot(between, between) < least && !(hull->apexes >> i & 1)) {
                least = cz_dot(between, between);
                nearest = old;
            }
        }
    }
    if (nearest) {
        *nearest = *vertex;
    }
    return nearest != NULL;
}

cz_epa_result cz_epa_resume(const cz_convex_pair *pair, bool has_answer, cz_local_answer *answer,
                            cz_cage *cage)
{
    polytope hull;
    cz_cage_mesh mesh;
    if (!cz_cage_unpack(pair, cage, &mesh, hull.vertices)) {
        return CZ_EPA_GAVE_UP;
    }
    begin(&hull, pair, mesh.vertex_count);
    hull.apexes = has_answer && answer->clear > 0 ? mesh.apexes : 0;
    unsigned missing = 0; /* a bit for each vertex of the answer's simplex */
    if (hull.apexes) {
        set_apex(&hull, (unsigned)__builtin_ctzll(hull.apexes), answer);
    }
    bool by_apex = has_answer && has_apex(answer);
    for (int i = 0; has_answer && !by_apex && i < answer->simplex.count; i++) {
        missing |= (unsigned)!replace_vertex(&hull, pair, &answer->simplex.vertices[i]) << i;
    }
    bool sound = add_mesh(&hull, &mesh) && (!by_apex || hull.apexes || take_in_answer(&hull, answer));
    for (; sound && missing; missing &= missing - 1) {
        hull.vertices[hull.vertex_count] = answer->simplex.vertices[__builtin_ctz(missing)];
        sound = expand(&hull);
    }
    cz_local_answer found = *answer;
    if (!sound || grow_and_keep(&hull, pair, has_answer ? -answer->separation.gap : INFINITY, &found, cage) !=
                      CZ_EPA_SOLVED) {
        return CZ_EPA_GAVE_UP;
    }
    *answer = found;
    return CZ_EPA_SOLVED;
}

cz_epa_result cz_epa(const cz_convex_pair *pair, cz_local_answer *answer, cz_cage *cage)
{
    polytope hull;
    hull.apexes = 0;
    memcpy(hull.vertices, answer->simplex.vertices, sizeof answer->simplex.vertices);
    if (answer->simplex.count == 3) {
        add_far_side(&hull, pair, cz_neg(answer->separation.normal));
    }
    return start(&hull, pair) ? grow_and_keep(&hull, pair, INFINITY, answer, cage) : CZ_EPA_GAVE_UP;
}

cz_epa_result cz_epa_confirm(const cz_convex_pair *pair, cz_local_answer *answer, cz_cage *cage)
{
    polytope hull;
    hull.apexes = has_apex(answer);
    const cz_simplex *simplex = &answer->simplex;
    cz_vec3 normal = answer->separation.normal;
    if (simplex->count == 3) {
        for (int i = 0; i < 3; i++) {
            hull.vertices[i] = simplex->vertices[i];
        }
        cz_pair_support(pair, cz_neg(normal), &hull.vertices[3]);
    } else {
        hull.vertices[0] = simplex->vertices[0];
        if (has_apex(answer)) {
            set_apex(&hull, 0, answer);
        }
        cz_vec3 v = cz_perpendicular(normal);
        cz_vec3 u = cz_cross(normal, v);
        static const double tripod[3][2] = {{1, 0}, {-0.5, 0.866}, {-0.5, -0.866}};
        for (int i = 0; i < 3; i++) {
            cz_vec3 aside = cz_add_scaled(cz_scale(v, tripod[i][0]), u, tripod[i][1]);
            cz_pair_support(pair, cz_add_scaled(aside, normal, TRIPOD_RISE), &hull.vertices[i + 1]);
        }
    }
    return start(&hull, pair) ? grow_and_keep(&hull, pair, -answer->separation.gap, answer, cage)
                              : CZ_EPA_GAVE_UP;
}
