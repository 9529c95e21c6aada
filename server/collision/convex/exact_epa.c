/* Points are rounded to a grid of 2^40 steps each way, on which the side of a plane that a point lies on is
 * exact in 128-bit integers. So the polytope is always convex and closed, whatever is parallel or coplanar,
 * and each step makes it larger. The grid is some 200 times finer than the tightest tolerance. */
#include "server/collision/convex/exact_epa.h"

#include <string.h>

#include "server/base/memory.h"
#include "server/collision/convex/simplex.h"

#define GRID_BITS 40
#define FIRST_CAPACITY 256     /* faces; these are on the stack */
#define MAX_CAPACITY (1 << 20) /* about 120 MB */

__extension__ typedef __int128 wide;

typedef struct grid_vertex {
    cz_vertex vertex;
    int64_t at[3];
    uint32_t new_face; /* the face of this step whose edge on the horizon starts here */
} grid_vertex;

/* Edge i runs from corner i to corner i + 1, anticlockwise from outside. */
typedef struct face {
    wide normal[3];
    uint32_t corners[3];
    uint32_t neighbours[3];
    uint32_t next_removed;
    bool removed;
} face;

typedef struct queued {
    double distance;
    uint32_t face;
} queued;

/* Faces are never reused. A step adds one vertex and at least three faces. */
typedef struct polytope {
    face *faces;
    grid_vertex *vertices;
    queued *queue; /* a binary heap, nearest first */
    uint32_t face_count, vertex_count, queue_count, capacity;
    double step;
} polytope;

#define VERTICES_FOR(faces) ((faces) / 3 + 4)
#define NONE UINT32_MAX

static void enqueue(polytope *hull, queued entry)
{
    uint32_t at = hull->queue_count++;
    for (; at > 0 && entry.distance < hull->queue[(at - 1) / 2].distance; at = (at - 1) / 2) {
        hull->queue[at] = hull->queue[(at - 1) / 2];
    }
    hull->queue[at] = entry;
}

static void dequeue(polytope *hull)
{
    queued last = hull->queue[--hull->queue_count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < hull->queue_count; child = 2 * at + 1) {
        child +=
            child + 1 < hull->queue_count && hull->queue[child + 1].distance < hull->queue[child].distance;
        if (last.distance <= hull->queue[child].distance) {
            break;
        }
        hull->queue[at] = hull->queue[child];
        at = child;
    }
    hull->queue[at] = last;
}

static void free_storage(polytope *hull)
{
    if (hull->capacity > FIRST_CAPACITY) {
        cz_free(hull->faces);
        cz_free(hull->vertices);
        cz_free(hull->queue);
    }
}

/* Makes room for one step, whose horizon can pass through every vertex. */
static bool reserve_step(polytope *hull)
{
    if (hull->face_count + hull->vertex_count <= hull->capacity) {
        return true;
    }
    if (hull->capacity == MAX_CAPACITY) {
        return false;
    }
    polytope grown = *hull;
    grown.capacity *= 4;
    grown.faces = cz_reallocate(NULL, grown.capacity, sizeof *grown.faces);
    grown.vertices = cz_reallocate(NULL, VERTICES_FOR(grown.capacity), sizeof *grown.vertices);
    grown.queue = cz_reallocate(NULL, grown.capacity, sizeof *grown.queue);
    if (!grown.faces || !grown.vertices || !grown.queue) {
        free_storage(&grown);
        return false;
    }
    memcpy(grown.faces, hull->faces, hull->face_count * sizeof *grown.faces);
    memcpy(grown.vertices, hull->vertices, hull->vertex_count * sizeof *grown.vertices);
    memcpy(grown.queue, hull->queue, hull->queue_count * sizeof *grown.queue);
    free_storage(hull);
    *hull = grown;
    return true;
}

static void add_vertex(polytope *hull, const cz_vertex *vertex)
{
    cz_vec3 steps = cz_scale(vertex->point, 1 / hull->step);
    hull->vertices[hull->vertex_count++] =
        (grid_vertex){.vertex = *vertex, .at = {llrint(steps.x), llrint(steps.y), llrint(steps.z)}};
}

static cz_vec3 grid_point(const polytope *hull, uint32_t vertex)
{
    const int64_t *at = hull->vertices[vertex].at;
    return cz_scale((cz_vec3){(double)at[0], (double)at[1], (double)at[2]}, hull->step);
}

static face face_through(const polytope *hull, uint32_t a, uint32_t b, uint32_t c)
{
    face made = {.corners = {a, b, c}, .next_removed = NONE};
    const int64_t *p = hull->vertices[a].at;
    const int64_t *q = hull->vertices[b].at;
    const int64_t *r = hull->vertices[c].at;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        int k = (i + 2) % 3;
        made.normal[i] = (wide)(q[j] - p[j]) * (r[k] - p[k]) - (wide)(q[k] - p[k]) * (r[j] - p[j]);
    }
    return made;
}

static wide height_above(const polytope *hull, const face *plane, uint32_t vertex)
{
    const int64_t *p = hull->vertices[plane->corners[0]].at;
    const int64_t *q = hull->vertices[vertex].at;
    return plane->normal[0] * (q[0] - p[0]) + plane->normal[1] * (q[1] - p[1]) +
           plane->normal[2] * (q[2] - p[2]);
}

/* Within two ulps, and far quicker than the compiler's own conversion. */
static double to_double(wide value)
{
    wide size = value < 0 ? -value : value;
    double sum = (double)(int64_t)(size >> 52) * 0x1p52 + (double)(int64_t)(size & ((INT64_C(1) << 52) - 1));
    return value < 0 ? -sum : sum;
}

static cz_vec3 area_vector(const face *plane)
{
    return (cz_vec3){to_double(plane->normal[0]), to_double(plane->normal[1]), to_double(plane->normal[2])};
}

static void add_face(polytope *hull, face made)
{
    cz_vec3 area = area_vector(&made);
    enqueue(hull,
            (queued){cz_dot(area, grid_point(hull, made.corners[0])) / cz_length(area), hull->face_count});
    hull->faces[hull->face_count++] = made;
}

/* A direction out of the span of the vertices so far, which are fewer than four. */
static cz_vec3 direction_out(const polytope *hull)
{
    if (hull->vertex_count == 1) {
        return (cz_vec3){0, 0, 1};
    }
    if (hull->vertex_count == 2) {
        return cz_perpendicular(cz_unit(cz_sub(grid_point(hull, 1), grid_point(hull, 0))));
    }
    face base = face_through(hull, 0, 1, 2);
    return cz_unit(area_vector(&base));
}

/* Whether the newest vertex lies outside the span of the others. */
static bool adds_dimension(const polytope *hull)
{
    if (hull->vertex_count <= 2) {
        return hull->vertex_count == 1 ||
               memcmp(hull->vertices[0].at, hull->vertices[1].at, sizeof hull->vertices->at) != 0;
    }
    face base = face_through(hull, 0, 1, 2);
    return hull->vertex_count == 3 ? base.normal[0] || base.normal[1] || base.normal[2]
                                   : height_above(hull, &base, 3) != 0;
}

static void add_tetrahedron(polytope *hull)
{
    face base = face_through(hull, 0, 1, 2);
    if (height_above(hull, &base, 3) > 0) {
        grid_vertex first = hull->vertices[0];
        hull->vertices[0] = hull->vertices[1];
        hull->vertices[1] = first;
    }
    static const uint32_t corners[4][3] = {{0, 1, 2}, {1, 0, 3}, {2, 1, 3}, {0, 2, 3}};
    static const uint32_t neighbours[4][3] = {{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}};
    for (int i = 0; i < 4; i++) {
        face made = face_through(hull, corners[i][0], corners[i][1], corners[i][2]);
        memcpy(made.neighbours, neighbours[i], sizeof made.neighbours);
        add_face(hull, made);
    }
}

/* Grows the simplex to a tetrahedron. False, with the separation set, if on the way a direction shows that
 * the cores only touch, as flat ones in one plane do. */
static bool start(polytope *hull, const cz_convex_pair *pair, const cz_simplex *simplex,
                  cz_separation *separation)
{
    for (int i = 0; i < simplex->count; i++) {
        add_vertex(hull, &simplex->vertices[i]);
        hull->vertex_count -= !adds_dimension(hull);
    }
    while (hull->vertex_count < 4) {
        cz_vec3 normal = direction_out(hull);
        normal = cz_dot(normal, grid_point(hull, 0)) > 0 ? cz_neg(normal) : normal;
        cz_vertex support;
        cz_pair_support(pair, normal, &support);
        cz_separation_set(separation, normal, &support);
        if (separation->gap >= -pair->accuracy) {
            return false;
        }
        add_vertex(hull, &support);
    }
    add_tetrahedron(hull);
    return true;
}

/* Adds the face between a horizon edge of a removed face and the newest vertex. */
static void add_horizon_face(polytope *hull, const face *removed, int edge)
{
    uint32_t from = removed->corners[edge];
    uint32_t to = removed->corners[(edge + 1) % 3];
    face *kept = &hull->faces[removed->neighbours[edge]];
    kept->neighbours[kept->corners[0] == to ? 0 : kept->corners[1] == to ? 1 : 2] = hull->face_count;
    hull->vertices[from].new_face = hull->face_count;
    face made = face_through(hull, from, to, hull->vertex_count - 1);
    made.neighbours[0] = removed->neighbours[edge];
    add_face(hull, made);
}

/* Replaces the faces that the newest vertex sees, of which `first` is one. */
static void expand(polytope *hull, uint32_t first)
{
    uint32_t first_new = hull->face_count;
    uint32_t last = first;
    hull->faces[first].removed = true;
    for (uint32_t at = first; at != NONE; at = hull->faces[at].next_removed) {
        for (int edge = 0; edge < 3; edge++) {
            uint32_t next = hull->faces[at].neighbours[edge];
            if (hull->faces[next].removed) {
                continue;
            }
            if (height_above(hull, &hull->faces[next], hull->vertex_count - 1) > 0) {
                hull->faces[next].removed = true;
                last = hull->faces[last].next_removed = next;
            } else {
                add_horizon_face(hull, &hull->faces[at], edge);
            }
        }
    }
    for (uint32_t at = first_new; at < hull->face_count; at++) {
        uint32_t next = hull->vertices[hull->faces[at].corners[1]].new_face;
        hull->faces[at].neighbours[1] = next;
        hull->faces[next].neighbours[2] = at;
    }
}

/* Sets the simplex to the face that holds `target`: the first in the queue, or one in nearly its plane. */
static void find_witness(polytope *hull, cz_vec3 target, double accuracy, cz_simplex *simplex)
{
    double least = INFINITY;
    for (; hull->queue_count > 0 && least > accuracy; dequeue(hull)) {
        const face *candidate = &hull->faces[hull->queue[0].face];
        if (candidate->removed) {
            continue;
        }
        cz_simplex triangle = {.count = 3};
        for (int i = 0; i < 3; i++) {
            triangle.vertices[i] = hull->vertices[candidate->corners[i]].vertex;
            triangle.vertices[i].point = cz_sub(triangle.vertices[i].point, target);
        }
        double miss = cz_length(cz_simplex_reduce(&triangle));
        if (miss < least) {
            least = miss;
            *simplex = triangle;
        }
    }
}

static void search(polytope *hull, const cz_convex_pair *pair, cz_simplex *simplex, cz_separation *separation)
{
    cz_separation best = {.gap = -INFINITY};
    for (;;) {
        while (hull->faces[hull->queue[0].face].removed) {
            dequeue(hull);
        }
        queued nearest = hull->queue[0];
        cz_vec3 normal = cz_unit(area_vector(&hull->faces[nearest.face]));
        cz_vertex support;
        cz_pair_support(pair, normal, &support);
        cz_separation_set(separation, normal, &support);
        if (-separation->gap - nearest.distance <= pair->accuracy) {
            separation->converged = true;
            if (nearest.distance > 0) {
                find_witness(hull, cz_scale(normal, nearest.distance), pair->accuracy, simplex);
            }
            separation->on_a = cz_simplex_on_a(simplex);
            return;
        }
        if (separation->gap > best.gap) {
            best = *separation;
            best.on_a = support.on_a;
        }
        if (!reserve_step(hull)) {
            *separation = best;
            separation->converged = false;
            return;
        }
        add_vertex(hull, &support);
        expand(hull, nearest.face);
    }
}

void cz_exact_epa(const cz_convex_pair *pair, cz_simplex *simplex, cz_separation *separation)
{
    face faces[FIRST_CAPACITY];
    grid_vertex vertices[VERTICES_FOR(FIRST_CAPACITY)];
    queued queue[FIRST_CAPACITY];
    /* The difference holds the origin, so none of it is farther away than its diameter. */
    int exponent;
    (void)frexp(1.1 * (pair->a->diameter + pair->b->diameter) + 2 * pair->accuracy, &exponent);
    polytope hull = {faces, vertices, queue, .capacity = FIRST_CAPACITY,
                     .step = ldexp(1, exponent - GRID_BITS)};
    if (start(&hull, pair, simplex, separation)) {
        search(&hull, pair, simplex, separation);
    } else {
        separation->on_a = cz_simplex_on_a(simplex);
        separation->converged = true;
    }
    free_storage(&hull);
}
