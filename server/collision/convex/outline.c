/* Solid point sets go to qhull (Barber, Dobkin and Huhdanpaa, 1996), stretched to a cube first so that a
 * needle or a leaf is as easy as a ball. Flat ones go to Andrew's monotone chain (1979). */
#include "server/collision/convex/outline.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include <libqhull_r/qhull_ra.h>

#include "server/collision/convex/lanes.h"

/* All as shares of the set's length. */
#define THIN 1e-12        /* a thinner set is flat: a thousandth of the promised accuracy */
#define ROUNDING 1e-14    /* the error of a height along a direction, with room to spare */
#define WORST_ERROR 5e-11 /* a hull that qhull has merged by more than this is not used */
#define FACE_BAND 2e-7    /* facets this near one plane are one face: mesh files hold 32-bit floats */

/* The cosine between facets of one face. It keeps the two sides of a leaf apart. */
#define FACE_ALIGNMENT 0.999

/* Axes along which the set is longest, less long and thinnest. */
typedef struct frame {
    cz_vec3 origin;
    cz_vec3 axes[3];
    double extents[3];
    uint32_t ends[2];
} frame;

typedef struct flat_point {
    double x, y;
    uint32_t index;
} flat_point;

typedef CZ_ARRAY(flat_point) flat_points;

static cz_vec3 without_axes(cz_vec3 v, const cz_vec3 *axes, int count)
{
    for (int i = 0; i < count; i++) {
        v = cz_add_scaled(v, axes[i], -cz_dot(v, axes[i]));
    }
    return v;
}

/* The point that is farthest from the span of the frame's first `known` axes. */
static uint32_t farthest(const frame *span, int known, const cz_vec3 *points, size_t count)
{
    uint32_t best = 0;
    double most = 0;
    for (uint32_t i = 0; i < count; i++) {
        cz_vec3 away = without_axes(cz_sub(points[i], span->origin), span->axes, known);
        if (cz_dot(away, away) > most) {
            most = cz_dot(away, away);
            best = i;
        }
    }
    return best;
}

/* Returns the number of dimensions that the points span. */
static int find_frame(frame *span, const cz_vec3 *points, size_t count)
{
    *span = (frame){.origin = points[0]};
    span->ends[0] = farthest(span, 0, points, count);
    span->origin = points[span->ends[0]];
    for (int axis = 0; axis < 3; axis++) {
        uint32_t index = farthest(span, axis, points, count);
        cz_vec3 away = without_axes(cz_sub(points[index], span->origin), span->axes, axis);
        away = without_axes(away, span->axes, axis);
        span->extents[axis] = cz_length(away);
        if (cz_dot(away, away) < CZ_NO_LENGTH || span->extents[axis] <= THIN * span->extents[0]) {
            return axis;
        }
        span->axes[axis] = cz_unit(away);
        span->ends[1] = axis == 0 ? index : span->ends[1];
    }
    return 3;
}

static int flat_order(const void *first, const void *second)
{
    const flat_point *a = first;
    const flat_point *b = second;
    if (a->x != b->x) {
        return a->x < b->x ? -1 : 1;
    }
    if (a->y != b->y) {
        return a->y < b->y ? -1 : 1;
    }
    return (a->index > b->index) - (a->index < b->index);
}

static bool turns_left(const flat_point *a, const flat_point *b, const flat_point *c)
{
    return (b->x - a->x) * (c->y - b->y) > (b->y - a->y) * (c->x - b->x);
}

/* Sorts the points, of which there are at least two, and puts their hull in `ring`, anticlockwise. */
static bool find_ring(flat_points *points, flat_points *ring)
{
    ring->count = 0;
    if (points->count < 2 || !cz_array_reserve(ring, 2 * points->count)) {
        return false;
    }
    qsort(points->items, points->count, sizeof *points->items, flat_order);
    for (int upper = 0; upper < 2; upper++) {
        size_t floor = ring->count;
        for (size_t i = 0; i < points->count; i++) {
            const flat_point *point = &points->items[upper ? points->count - 1 - i : i];
            while (ring->count >= floor + 2 &&
                   !turns_left(&ring->items[ring->count - 2], &ring->items[ring->count - 1], point)) {
                ring->count--;
            }
            ring->items[ring->count++] = *point;
        }
        ring->count--;
    }
    return true;
}

static bool add_link(cz_links *links, size_t key, size_t item)
{
    return cz_array_push(links, (cz_link){(uint32_t)key, (uint32_t)item});
}

static bool add_edge(cz_outline *outline, uint32_t a, uint32_t b)
{
    return add_link(&outline->edges, a, b) && add_link(&outline->edges, b, a);
}

/* Adds the face with these corners. `members` are all the points that lie in it, with repeats adjacent. */
static bool add_face(cz_outline *outline, cz_vec3 normal, const flat_points *ring, bool reversed,
                     const flat_points *members)
{
    size_t face = outline->face_normals.count;
    bool ok = cz_array_push(&outline->face_normals, normal);
    for (size_t i = 0; ok && i < ring->count; i++) {
        ok = add_link(&outline->face_corners, face, ring->items[reversed ? ring->count - 1 - i : i].index);
    }
    for (size_t i = 0; ok && i < members->count; i++) {
        if (i == 0 || members->items[i].index != members->items[i - 1].index) {
            ok = add_link(&outline->point_faces, members->items[i].index, face);
        }
    }
    return ok;
}

static bool outline_polygon(cz_outline *outline, const frame *span, const cz_vec3 *points, size_t count)
{
    flat_points flat = {0};
    flat_points ring = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++) {
        ok = cz_array_push(
            &flat, (flat_point){cz_dot(points[i], span->axes[0]), cz_dot(points[i], span->axes[1]), i});
    }
    ok = ok && find_ring(&flat, &ring);
    for (size_t i = 0; ok && i < ring.count; i++) {
        ok = add_edge(outline, ring.items[i].index, ring.items[(i + 1) % ring.count].index);
    }
    cz_vec3 normal = cz_cross(span->axes[0], span->axes[1]);
    ok = ok && add_face(outline, normal, &ring, false, &ring) &&
         add_face(outline, cz_neg(normal), &ring, true, &ring);
    cz_array_free(&flat);
    cz_array_free(&ring);
    return ok;
}

/* What reading qhull's answer needs. */
typedef struct solid {
    qhT *qh;
    const frame *span;
    const cz_vec3 *points;
    CZ_ARRAY(facetT *) patch;
    flat_points members, ring;
} solid;

static uint32_t index_of(const solid *hull, const vertexT *vertex)
{
    return (uint32_t)qh_pointid(hull->qh, vertex->point);
}

static cz_vec3 normal_of(const solid *hull, const facetT *facet)
{
    cz_vec3 normal = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        normal =
            cz_add_scaled(normal, hull->span->axes[axis], facet->normal[axis] / hull->span->extents[axis]);
    }
    return cz_unit(normal);
}

static vertexT *vertex_at(const setT *vertices, int index)
{
    return SETelemt_(vertices, index, vertexT);
}

/* A triangle need not list its ridges. Each facet adds the edges that it shares with a later one. */
static bool add_facet_edges(cz_outline *outline, const solid *hull, const facetT *facet)
{
    bool ok = true;
    if (facet->simplicial) {
        for (int i = 0; ok && i < 3; i++) {
            if (SETelemt_(facet->neighbors, i, facetT)->id > facet->id) {
                ok = add_edge(outline, index_of(hull, vertex_at(facet->vertices, (i + 1) % 3)),
                              index_of(hull, vertex_at(facet->vertices, (i + 2) % 3)));
            }
        }
        return ok;
    }
    ridgeT *ridge;
    ridgeT **ridgep;
    FOREACHridge_(facet->ridges)
    {
        if (ok && (otherfacet_(ridge, facet))->id > facet->id) {
            ok = add_edge(outline, index_of(hull, vertex_at(ridge->vertices, 0)),
                          index_of(hull, vertex_at(ridge->vertices, 1)));
        }
    }
    return ok;
}

static bool lies_in_plane(const solid *hull, const facetT *facet, cz_vec3 normal, double offset)
{
    if (cz_dot(normal_of(hull, facet), normal) < FACE_ALIGNMENT) {
        return false;
    }
    for (int i = 0; vertex_at(facet->vertices, i); i++) {
        cz_vec3 point = hull->points[index_of(hull, vertex_at(facet->vertices, i))];
        if (fabs(cz_dot(point, normal) - offset) > FACE_BAND * hull->span->extents[0]) {
            return false;
        }
    }
    return true;
}

/* Makes one face of `seed` and the unclaimed facets around it that lie in its plane. */
static bool add_patch(cz_outline *outline, solid *hull, facetT *seed)
{
    cz_vec3 normal = normal_of(hull, seed);
    cz_vec3 across = cz_perpendicular(normal);
    cz_vec3 up = cz_cross(normal, across);
    double offset = cz_dot(normal, hull->points[index_of(hull, vertex_at(seed->vertices, 0))]);
    hull->patch.count = hull->members.count = 0;
    seed->seen = True;
    bool ok = cz_array_push(&hull->patch, seed);
    for (size_t next = 0; ok && next < hull->patch.count; next++) {
        facetT *facet = hull->patch.items[next];
        for (int i = 0; ok && vertex_at(facet->vertices, i); i++) {
            uint32_t index = index_of(hull, vertex_at(facet->vertices, i));
            cz_vec3 point = hull->points[index];
            ok = cz_array_push(&hull->members, (flat_point){cz_dot(point, across), cz_dot(point, up), index});
        }
        facetT *neighbor;
        facetT **neighborp;
        FOREACHneighbor_(facet)
        {
            if (ok && !neighbor->seen && lies_in_plane(hull, neighbor, normal, offset)) {
                neighbor->seen = True;
                ok = cz_array_push(&hull->patch, neighbor);
            }
        }
    }
    return ok && find_ring(&hull->members, &hull->ring) &&
           (hull->ring.count < 3 || add_face(outline, normal, &hull->ring, false, &hull->members));
}

static int larger_first(const void *first, const void *second)
{
    const facetT *a = *(facetT *const *)first;
    const facetT *b = *(facetT *const *)second;
    return a->f.area != b->f.area ? (a->f.area > b->f.area ? -1 : 1) : (a->id > b->id) - (a->id < b->id);
}

/* The largest facets seed the faces, since a sliver's plane is mostly rounding. */
static bool read_solid(cz_outline *outline, qhT *qh, const frame *span, const cz_vec3 *points)
{
    solid hull = {.qh = qh, .span = span, .points = points};
    CZ_ARRAY(facetT *) facets = {0};
    bool ok = true;
    for (facetT *facet = qh->facet_list; ok && facet && facet->next; facet = facet->next) {
        facet->seen = False;
        ok = cz_array_push(&facets, facet) && add_facet_edges(outline, &hull, facet);
    }
    if (ok && facets.items) {
        qsort(facets.items, facets.count, sizeof *facets.items, larger_first);
    }
    for (size_t i = 0; ok && i < facets.count; i++) {
        ok = facets.items[i]->seen || add_patch(outline, &hull, facets.items[i]);
    }
    cz_array_free(&facets);
    cz_array_free(&hull.patch);
    cz_array_free(&hull.members);
    cz_array_free(&hull.ring);
    return ok;
}

static cz_status run_qhull(cz_outline *outline, const frame *span, const cz_vec3 *points, size_t count,
                           double *stretched, FILE *messages)
{
    for (size_t i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            stretched[3 * i + axis] =
                cz_dot(cz_sub(points[i], span->origin), span->axes[axis]) / span->extents[axis];
        }
    }
    qhT qh;
    qh_zero(&qh, messages);
    char options[] = "qhull Pp FA"; /* no warnings; find the facets' areas */
    int failure = qh_new_qhull(&qh, 3, (int)count, stretched, False, options, NULL, messages);
    double error = qh.max_outside - qh.min_vertex;
    cz_status status = failure == qh_ERRmem ? CZ_ERROR_MEMORY : CZ_ERROR_FAILED;
    if (!failure && error <= WORST_ERROR) {
        outline->error += 4 * error * span->extents[0];
        status = read_solid(outline, &qh, span, points) ? CZ_OK : CZ_ERROR_MEMORY;
    }
    int blocks_left;
    int bytes_left;
    qh_freeqhull(&qh, !qh_ALL);
    qh_memfreeshort(&qh, &blocks_left, &bytes_left);
    return status;
}

static cz_status outline_solid(cz_outline *outline, const frame *span, const cz_vec3 *points, size_t count)
{
    /* Without a stream of its own, qhull writes to standard error. */
    char discarded[64];
    FILE *messages = fmemopen(discarded, sizeof discarded, "w");
    double *stretched = cz_allocate(count, 3 * sizeof *stretched);
    cz_status status = messages && stretched ? run_qhull(outline, span, points, count, stretched, messages)
                                             : CZ_ERROR_MEMORY;
    cz_free(stretched);
    if (messages) {
        (void)fclose(messages);
    }
    return status;
}

cz_status cz_outline_find(cz_outline *outline, const cz_vec3 *points, size_t count)
{
    if (count > INT_MAX / 3) {
        return CZ_ERROR_MEMORY;
    }
    frame span;
    int dimensions = find_frame(&span, points, count);
    outline->error = ROUNDING * span.extents[0];
    switch (dimensions) {
    case 0:
        return CZ_OK;
    case 1:
        return add_edge(outline, span.ends[0], span.ends[1]) ? CZ_OK : CZ_ERROR_MEMORY;
    case 2:
        outline->error += 2 * span.extents[2];
        return outline_polygon(outline, &span, points, count) ? CZ_OK : CZ_ERROR_MEMORY;
    default:
        return outline_solid(outline, &span, points, count);
    }
}

void cz_outline_free(cz_outline *outline)
{
    cz_array_free(&outline->edges);
    cz_array_free(&outline->face_corners);
    cz_array_free(&outline->point_faces);
    cz_array_free(&outline->face_normals);
}
