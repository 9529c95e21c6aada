/* Every step makes the polytope larger, so nothing but memory can stop the search short. The grid is some 200
 * times finer than the tightest tolerance. */
#include "server/collision/convex/exact_epa.h"

#include <string.h>

#include "server/base/memory.h"
#include "server/collision/convex/grid.h"
#include "server/collision/convex/simplex.h"

#define FIRST_CAPACITY 256     /* faces; these are on the stack */
#define MAX_CAPACITY (1 << 20) /* about 130 MB */

#define FACE_EFFORT 16

typedef struct queued {
    double distance;
    uint32_t face;
} queued;

typedef struct polytope {
    cz_grid grid;
    cz_vertex *vertices; /* one for each point of the grid */
    queued *queue;       /* a binary heap, nearest first */
    uint32_t vertex_count, queue_count, capacity;
    double step;
} polytope;

/* A step adds one vertex and at least three faces. */
#define VERTICES_FOR(faces) ((faces) / 3 + 4)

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
        cz_free(hull->grid.faces);
        cz_free(hull->grid.points);
        cz_free(hull->vertices);
        cz_free(hull->queue);
    }
}

/* Makes room for one step, whose horizon can pass through every vertex. */
static bool reserve_step(polytope *hull)
{
    if (hull->grid.face_count + hull->vertex_count <= hull->capacity) {
        return true;
    }
    if (hull->capacity == MAX_CAPACITY) {
        return false;
    }
    polytope grown = *hull;
    grown.capacity *= 4;
    grown.grid.faces = cz_reallocate(NULL, grown.capacity, sizeof *grown.grid.faces);
    grown.grid.points = cz_reallocate(NULL, VERTICES_FOR(grown.capacity), sizeof *grown.grid.points);
    grown.vertices = cz_reallocate(NULL, VERTICES_FOR(grown.capacity), sizeof *grown.vertices);
    grown.queue = cz_reallocate(NULL, grown.capacity, sizeof *grown.queue);
    if (!grown.grid.faces || !grown.grid.points || !grown.vertices || !grown.queue) {
        free_storage(&grown);
        return false;
    }
    memcpy(grown.grid.faces, hull->grid.faces, hull->grid.face_count * sizeof *grown.grid.faces);
    memcpy(grown.grid.points, hull->grid.points, hull->vertex_count * sizeof *grown.grid.points);
    memcpy(grown.vertices, hull->vertices, hull->vertex_count * sizeof *grown.vertices);
    memcpy(grown.queue, hull->queue, hull->queue_count * sizeof *grown.queue);
    free_storage(hull);
    *hull = grown;
    return true;
}

static void add_vertex(polytope *hull, const cz_vertex *vertex)
{
    hull->grid.points[hull->vertex_count] = cz_grid_round(cz_scale(vertex->point, 1 / hull->step));
    hull->vertices[hull->vertex_count++] = *vertex;
}

static void enqueue_faces(polytope *hull, uint32_t first)
{
    for (uint32_t i = first; i < hull->grid.face_count; i++) {
        cz_vec3 area = cz_grid_area(&hull->grid.faces[i]);
        double steps =
            cz_dot(area, cz_grid_position(&hull->grid, hull->grid.faces[i].corners[0])) / cz_length(area);
        enqueue(hull, (queued){steps * hull->step, i});
    }
}

/* A direction out of the span of the vertices so far, which are fewer than four. */
static cz_vec3 direction_out(const polytope *hull)
{
    if (hull->vertex_count == 1) {
        return (cz_vec3){0, 0, 1};
    }
    if (hull->vertex_count == 2) {
        return cz_perpendicular(
            cz_unit(cz_sub(cz_grid_position(&hull->grid, 1), cz_grid_position(&hull->grid, 0))));
    }
    cz_grid_face base = cz_grid_face_through(&hull->grid, 0, 1, 2);
    return cz_unit(cz_grid_area(&base));
}

/* Whether the newest vertex lies outside the span of the others. */
static bool adds_dimension(const polytope *hull)
{
    const cz_grid_point *points = hull->grid.points;
    if (hull->vertex_count <= 2) {
        return hull->vertex_count == 1 || memcmp(points[0].at, points[1].at, sizeof points->at) != 0;
    }
    cz_grid_face base = cz_grid_face_through(&hull->grid, 0, 1, 2);
    return hull->vertex_count == 3 ? base.normal[0] || base.normal[1] || base.normal[2]
                                   : cz_grid_height(&hull->grid, &base, 3) != 0;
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
        normal = cz_dot(normal, cz_grid_position(&hull->grid, 0)) > 0 ? cz_neg(normal) : normal;
        cz_vertex support;
        cz_pair_support(pair, normal, &support);
        cz_separation_set(separation, normal, &support);
        if (separation->gap >= -pair->accuracy) {
            return false;
        }
        add_vertex(hull, &support);
    }
    cz_grid_start(&hull->grid, (const uint32_t[4]){0, 1, 2, 3});
    enqueue_faces(hull, 0);
    return true;
}

/* Sets the simplex to the face that holds `target`: the first in the queue, or one in nearly its plane. */
static void find_witness(polytope *hull, cz_vec3 target, double accuracy, cz_simplex *simplex)
{
    double least = INFINITY;
    for (; hull->queue_count > 0 && least > accuracy; dequeue(hull)) {
        const cz_grid_face *candidate = &hull->grid.faces[hull->queue[0].face];
        if (candidate->removed) {
            continue;
        }
        cz_simplex triangle = {.count = 3};
        for (int i = 0; i < 3; i++) {
            triangle.vertices[i] = hull->vertices[candidate->corners[i]];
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
        while (hull->grid.faces[hull->queue[0].face].removed) {
            dequeue(hull);
        }
        queued nearest = hull->queue[0];
        cz_vec3 normal = cz_unit(cz_grid_area(&hull->grid.faces[nearest.face]));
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
        uint32_t first_new = hull->grid.face_count;
        cz_grid_expand(&hull->grid, nearest.face, hull->vertex_count - 1);
        enqueue_faces(hull, first_new);
    }
}

void cz_exact_epa(const cz_convex_pair *pair, cz_simplex *simplex, cz_separation *separation)
{
    cz_grid_face faces[FIRST_CAPACITY];
    cz_grid_point points[VERTICES_FOR(FIRST_CAPACITY)];
    cz_vertex vertices[VERTICES_FOR(FIRST_CAPACITY)];
    queued queue[FIRST_CAPACITY];
    /* The difference holds the origin, so none of it is farther away than its diameter. */
    int exponent;
    (void)frexp(1.1 * (pair->a->diameter + pair->b->diameter) + 2 * pair->accuracy, &exponent);
    polytope hull = {{points, faces, 0},
                     vertices,
                     queue,
                     .capacity = FIRST_CAPACITY,
                     .step = ldexp(1, exponent - CZ_GRID_BITS)};
    if (start(&hull, pair, simplex, separation)) {
        search(&hull, pair, simplex, separation);
    } else {
        separation->on_a = cz_simplex_on_a(simplex);
        separation->converged = true;
    }
    if (pair->effort) {
        *pair->effort += FACE_EFFORT * (cz_effort)hull.grid.face_count;
    }
    free_storage(&hull);
}
