/* Facets by the quickhull method on the exact polytope, which never has to merge. */
#include "server/collision/convex/facets.h"
#include "server/collision/convex/grid.h"

/* One bit short of the grid's range, since a coordinate may round to just past 1. */
#define STEPS ((double)(INT64_C(1) << (CZ_GRID_BITS - 1)))

typedef struct builder {
    cz_grid grid;
    CZ_ARRAY(cz_grid_face) faces;
    CZ_ARRAY(uint32_t) waiting; /* for each face, the first of a list of points that see it */
    size_t taken;               /* points so far, which bounds the length of a horizon */
} builder;

static bool reserve_step(builder *hull)
{
    size_t wanted = hull->grid.face_count + hull->taken;
    bool ok = wanted < CZ_GRID_NONE && cz_array_reserve(&hull->faces, wanted) &&
              cz_array_reserve(&hull->waiting, wanted);
    hull->grid.faces = hull->faces.items;
    return ok;
}

static void clear_waiting(builder *hull, uint32_t first_face)
{
    for (uint32_t face = first_face; face < hull->grid.face_count; face++) {
        hull->waiting.items[face] = CZ_GRID_NONE;
    }
}

/* A point that sees none of the new faces is inside. */
static void assign(builder *hull, uint32_t point, uint32_t first_face)
{
    for (uint32_t face = first_face; face < hull->grid.face_count; face++) {
        if (cz_grid_height(&hull->grid, &hull->grid.faces[face], point) > 0) {
            hull->grid.points[point].next = hull->waiting.items[face];
            hull->waiting.items[face] = point;
            return;
        }
    }
}

static void take_farthest(builder *hull, uint32_t face)
{
    cz_grid *grid = &hull->grid;
    uint32_t farthest = hull->waiting.items[face];
    cz_wide greatest = 0;
    for (uint32_t point = farthest; point != CZ_GRID_NONE; point = grid->points[point].next) {
        cz_wide height = cz_grid_height(grid, &grid->faces[face], point);
        if (height > greatest) {
            greatest = height;
            farthest = point;
        }
    }
    uint32_t first_new = grid->face_count;
    cz_grid_expand(grid, face, farthest);
    hull->taken++;
    clear_waiting(hull, first_new);
    for (; face != CZ_GRID_NONE; face = grid->faces[face].next_removed) {
        for (uint32_t point = hull->waiting.items[face]; point != CZ_GRID_NONE;) {
            uint32_t next = grid->points[point].next;
            assign(hull, point, first_new);
            point = next;
        }
    }
}

/* No point waits any more, so `waiting` is free to hold each face's number. */
static bool read_facets(cz_facets *found, builder *hull)
{
    uint32_t *numbers = hull->waiting.items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < hull->grid.face_count; i++) {
        numbers[i] = count;
        count += !hull->grid.faces[i].removed;
    }
    bool ok = true;
    for (uint32_t i = 0; ok && i < hull->grid.face_count; i++) {
        const cz_grid_face *face = &hull->grid.faces[i];
        if (face->removed) {
            continue;
        }
        cz_vec3 area = cz_grid_area(face);
        ok = cz_array_push(&found->facets,
                           (cz_facet){area, cz_length(area), 3 * numbers[i], 3, 3 * numbers[i], 3, false});
        for (int k = 0; ok && k < 3; k++) {
            ok = cz_array_push(&found->corners, face->corners[k]) &&
                 cz_array_push(&found->neighbours, numbers[face->neighbours[k]]) &&
                 cz_array_push(&found->edges, (cz_link){face->corners[k], face->corners[(k + 1) % 3]});
        }
    }
    return ok;
}

cz_status cz_facets_on_grid(cz_facets *found, const cz_vec3 *points, size_t count, const uint32_t first[4])
{
    builder hull = {.grid.points = cz_allocate(count, sizeof *hull.grid.points), .taken = 4};
    bool ok = hull.grid.points && reserve_step(&hull);
    if (ok) {
        for (size_t i = 0; i < count; i++) {
            hull.grid.points[i] = cz_grid_round(cz_scale(points[i], STEPS));
        }
        cz_grid_start(&hull.grid, first);
        clear_waiting(&hull, 0);
        for (uint32_t i = 0; i < count; i++) {
            assign(&hull, i, 0);
        }
    }
    for (uint32_t face = 0; ok && face < hull.grid.face_count; face++) {
        if (!hull.grid.faces[face].removed && hull.waiting.items[face] != CZ_GRID_NONE) {
            ok = reserve_step(&hull);
            if (ok) {
                take_farthest(&hull, face);
            }
        }
    }
    found->error = 1 / STEPS;
    ok = ok && read_facets(found, &hull);
    cz_free(hull.grid.points);
    cz_array_free(&hull.faces);
    cz_array_free(&hull.waiting);
    return ok ? CZ_OK : CZ_ERROR_MEMORY;
}
