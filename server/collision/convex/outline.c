/* A solid point set is stretched to a cube before its facets are found, so that a needle or a leaf is as easy
 * as a ball. A flat one, and each face, goes to Andrew's monotone chain (1979). */
#include "server/collision/convex/outline.h"

#include <stdlib.h>

#include "server/base/sort.h"
#include "server/collision/convex/facets.h"

/* Merging takes qhull a time that grows as the square of a face's corners: a tenth of a second at this size.
 */
#define QHULL_POINTS 2048

/* More would overflow the 32-bit indices of edges. */
#define MAX_POINTS (UINT32_MAX / 8)

/* All as shares of the set's length. */
#define THIN 1e-12     /* a thinner set is flat: a thousandth of the promised accuracy */
#define ROUNDING 1e-14 /* the error of a height along a direction, with room to spare */
#define FACE_BAND 2e-7 /* facets this near one plane are one face: mesh files hold 32-bit floats */

/* Text files often hold six decimals of a metre, which needs a band this wide, but no small part may have
 * more than this share of its length. */
#define DECIMAL_BAND 4e-6
#define WIDEST_BAND 4e-5

/* The cosine between facets of one face. It keeps the two sides of a leaf apart. */
#define FACE_ALIGNMENT 0.999

/* Rounding moves a corner of an outline by its own size over the corner's angle. By plumpness(), a face
 * this thin is rough, and one this thin is left to its edges. */
#define SHARP 1e-3
#define SLIVER 1e-6

/* Rounding moves the meeting of two planes by its own size over their angle, so a thinner hull has none. */
#define PLUMP 1e-4

/* Axes along which the set is longest, less long and thinnest. */
typedef struct frame {
    cz_vec3 origin;
    cz_vec3 axes[3];
    double extents[3];
    uint32_t ends[4]; /* the points at the origin and at the end of each axis */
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
        span->ends[axis + 1] = index;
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

/* Twice the area over the squared perimeter. */
static double plumpness(const flat_points *ring)
{
    double area = 0;
    double perimeter = 0;
    for (size_t i = 0; i < ring->count; i++) {
        const flat_point *from = &ring->items[i];
        const flat_point *to = &ring->items[(i + 1) % ring->count];
        cz_vec3 edge = {to->x - from->x, to->y - from->y, 0};
        area += (from->x - ring->items[0].x) * edge.y - (from->y - ring->items[0].y) * edge.x;
        perimeter += cz_length(edge);
    }
    return area / (perimeter * perimeter + CZ_NO_LENGTH);
}

/* Adds the face with these corners, unless it is no more than an edge. `members` are all the points that lie
 * in it, with repeats adjacent. */
static bool add_face(cz_outline *outline, cz_hull_face added, const flat_points *ring, bool reversed,
                     const flat_points *members)
{
    double shape = plumpness(ring);
    if (shape < SLIVER) {
        return true;
    }
    added.roughness = shape < SHARP ? INFINITY : added.roughness;
    size_t face = outline->faces.count;
    bool ok = cz_array_push(&outline->faces, added);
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

typedef CZ_ARRAY(cz_triangle) triangles;

static bool add_fan(triangles *fans, const flat_points *ring)
{
    bool ok = true;
    for (size_t i = 2; ok && i < ring->count; i++) {
        ok = cz_array_push(
            fans, (cz_triangle){{ring->items[0].index, ring->items[i - 1].index, ring->items[i].index}});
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
        ok = cz_add_edge(&outline->edges, ring.items[i].index, ring.items[(i + 1) % ring.count].index);
    }
    cz_vec3 normal = cz_cross(span->axes[0], span->axes[1]);
    ok = ok && add_face(outline, (cz_hull_face){.normal = normal}, &ring, false, &ring) &&
         add_face(outline, (cz_hull_face){.normal = cz_neg(normal)}, &ring, true, &ring);
    triangles fan = {0};
    ok = ok && add_fan(&fan, &ring);
    if (ok) {
        outline->bulk = cz_bulk_of_triangles(points, fan.items, fan.count, true);
    }
    cz_array_free(&fan);
    cz_array_free(&flat);
    cz_array_free(&ring);
    return ok;
}

/* What joining facets into faces needs. */
typedef struct solid {
    cz_facets found;
    const cz_vec3 *points;
    double length;
    CZ_ARRAY(const cz_facet *) patch;
    flat_points members, ring;
} solid;

static uint32_t corner_of(const solid *hull, const cz_facet *facet, uint32_t corner)
{
    return hull->found.corners.items[facet->first_corner + corner];
}

/* How far the facet's corners stray from the plane. */
static double straying(const solid *hull, const cz_facet *facet, cz_vec3 normal, double offset)
{
    double most = 0;
    for (uint32_t i = 0; i < facet->corner_count; i++) {
        most = cz_greater(fabs(cz_dot(hull->points[corner_of(hull, facet, i)], normal) - offset), most);
    }
    return most;
}

/* Makes one face of `seed` and the unclaimed facets around it that lie in its plane. */
static bool add_patch(cz_outline *outline, solid *hull, cz_facet *seed)
{
    cz_hull_face face = {.normal = seed->normal};
    cz_vec3 across = cz_perpendicular(face.normal);
    cz_vec3 up = cz_cross(face.normal, across);
    double offset = cz_dot(face.normal, hull->points[corner_of(hull, seed, 0)]);
    double band = cz_clamp(DECIMAL_BAND, FACE_BAND * hull->length, WIDEST_BAND * hull->length);
    hull->patch.count = hull->members.count = 0;
    seed->claimed = true;
    bool ok = cz_array_push(&hull->patch, seed);
    for (size_t next = 0; ok && next < hull->patch.count; next++) {
        const cz_facet *facet = hull->patch.items[next];
        face.roughness = cz_greater(straying(hull, facet, face.normal, offset), face.roughness);
        for (uint32_t i = 0; ok && i < facet->corner_count; i++) {
            uint32_t index = corner_of(hull, facet, i);
            cz_vec3 point = hull->points[index];
            ok = cz_array_push(&hull->members, (flat_point){cz_dot(point, across), cz_dot(point, up), index});
        }
        for (uint32_t i = 0; ok && i < facet->neighbour_count; i++) {
            cz_facet *beside =
                &hull->found.facets.items[hull->found.neighbours.items[facet->first_neighbour + i]];
            if (!beside->claimed && cz_dot(beside->normal, face.normal) > FACE_ALIGNMENT &&
                straying(hull, beside, face.normal, offset) <= band) {
                beside->claimed = true;
                ok = cz_array_push(&hull->patch, beside);
            }
        }
    }
    return ok && find_ring(&hull->members, &hull->ring) &&
           add_face(outline, face, &hull->ring, false, &hull->members);
}

/* The largest facets seed the faces, since a sliver's plane is mostly rounding. */
static bool join_facets(cz_outline *outline, solid *hull, const frame *span)
{
    size_t count = hull->found.facets.count;
    struct {
        uint64_t key, facet;
    } *order = cz_allocate(count, sizeof *order);
    for (size_t i = 0; order && i < count; i++) {
        cz_facet *facet = &hull->found.facets.items[i];
        cz_mat3 axes = {{span->axes[0], span->axes[1], span->axes[2]}};
        cz_vec3 stretched = facet->normal;
        facet->normal = cz_unit(
            cz_unrotate(&axes, (cz_vec3){stretched.x / span->extents[0], stretched.y / span->extents[1],
                                         stretched.z / span->extents[2]}));
        order[i].key = cz_sort_key_of_float((float)-facet->area);
        order[i].facet = i;
    }
    bool ok = order && cz_sort(order, count, sizeof *order, 1);
    for (size_t i = 0; ok && i < count; i++) {
        cz_facet *facet = &hull->found.facets.items[order[i].facet];
        ok = facet->claimed || add_patch(outline, hull, facet);
    }
    cz_free(order);
    return ok;
}

static bool add_facet_fan(triangles *fans, solid *hull, const cz_facet *facet)
{
    if (facet->corner_count == 3) {
        return cz_array_push(fans, (cz_triangle){{corner_of(hull, facet, 0), corner_of(hull, facet, 1),
                                                  corner_of(hull, facet, 2)}});
    }
    cz_vec3 across = cz_perpendicular(facet->normal);
    cz_vec3 up = cz_cross(facet->normal, across);
    bool ok = true;
    hull->members.count = 0;
    for (uint32_t i = 0; ok && i < facet->corner_count; i++) {
        uint32_t index = corner_of(hull, facet, i);
        cz_vec3 point = hull->points[index];
        ok = cz_array_push(&hull->members, (flat_point){cz_dot(point, across), cz_dot(point, up), index});
    }
    return ok && find_ring(&hull->members, &hull->ring) && add_fan(fans, &hull->ring);
}

/* From the facets, since faces are only nearly flat and leave slivers out. */
static bool find_bulk(cz_outline *outline, solid *hull)
{
    triangles fans = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < hull->found.facets.count; i++) {
        ok = add_facet_fan(&fans, hull, &hull->found.facets.items[i]);
    }
    if (ok) {
        outline->bulk = cz_bulk_of_triangles(hull->points, fans.items, fans.count, false);
    }
    cz_array_free(&fans);
    return ok;
}

static bool keep_normals(cz_outline *outline, const cz_facets *found, const frame *span)
{
    bool ok = true;
    if (found->facets.count <= CZ_HULL_PLANES_LIMIT && span->extents[2] >= PLUMP * span->extents[0]) {
        for (size_t i = 0; ok && i < found->facets.count; i++) {
            ok = cz_array_push(&outline->facet_normals, found->facets.items[i].normal);
        }
    }
    return ok;
}

static bool find_facets(cz_facets *found, const frame *span, const cz_vec3 *points, size_t count)
{
    cz_vec3 *stretched = cz_allocate(count, sizeof *stretched);
    if (!stretched) {
        return false;
    }
    cz_mat3 axes = {{span->axes[0], span->axes[1], span->axes[2]}};
    for (size_t i = 0; i < count; i++) {
        cz_vec3 along = cz_rotate(&axes, cz_sub(points[i], span->origin));
        stretched[i] =
            (cz_vec3){along.x / span->extents[0], along.y / span->extents[1], along.z / span->extents[2]};
    }
    cz_status status = count <= QHULL_POINTS ? cz_facets_by_qhull(found, stretched, count) : CZ_ERROR_FAILED;
    if (status == CZ_ERROR_FAILED) {
        status = cz_facets_on_grid(found, stretched, count, span->ends);
    }
    cz_free(stretched);
    return status == CZ_OK;
}

static bool outline_solid(cz_outline *outline, const frame *span, const cz_vec3 *points, size_t count)
{
    solid hull = {.points = points, .length = span->extents[0]};
    bool ok = find_facets(&hull.found, span, points, count) && join_facets(outline, &hull, span) &&
              find_bulk(outline, &hull) && keep_normals(outline, &hull.found, span);
    outline->edges = hull.found.edges;
    outline->error += 4 * hull.found.error * hull.length;
    cz_array_free(&hull.found.facets);
    cz_array_free(&hull.found.corners);
    cz_array_free(&hull.found.neighbours);
    cz_array_free(&hull.patch);
    cz_array_free(&hull.members);
    cz_array_free(&hull.ring);
    return ok;
}

bool cz_outline_find(cz_outline *outline, const cz_vec3 *points, size_t count)
{
    if (count > MAX_POINTS) {
        return false;
    }
    frame span;
    int dimensions = find_frame(&span, points, count);
    outline->error = ROUNDING * span.extents[0];
    if (dimensions < 2) {
        outline->bulk = cz_bulk_of_segment(points[span.ends[0]], points[span.ends[dimensions]]);
        return cz_add_edge(&outline->edges, span.ends[0], span.ends[dimensions]);
    }
    if (dimensions == 2) {
        outline->error += 2 * span.extents[2];
        return outline_polygon(outline, &span, points, count);
    }
    return outline_solid(outline, &span, points, count);
}

void cz_outline_free(cz_outline *outline)
{
    cz_array_free(&outline->edges);
    cz_array_free(&outline->face_corners);
    cz_array_free(&outline->point_faces);
    cz_array_free(&outline->faces);
    cz_array_free(&outline->facet_normals);
}
