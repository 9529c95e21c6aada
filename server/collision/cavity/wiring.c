#include "server/collision/cavity/wiring.h"

#include <string.h>

#include "server/base/sort.h"

/* Of rows that have `width` vertices each. */
static bool list_incidence(const cz_indices *rows, size_t width, size_t vertex_count, cz_incidence *incidence)
{
    if (!cz_array_reserve(&incidence->starts, vertex_count + 2) ||
        !cz_array_reserve(&incidence->items, rows->count + 1)) {
        return false;
    }
    uint32_t *starts = memset(incidence->starts.items, 0, (vertex_count + 2) * sizeof *starts);
    for (size_t i = 0; i < rows->count; i++) {
        starts[rows->items[i] + 2]++;
    }
    for (size_t v = 2; v < vertex_count + 2; v++) {
        starts[v] += starts[v - 1];
    }
    for (size_t i = 0; i < rows->count; i++) {
        incidence->items.items[starts[rows->items[i] + 1]++] = (uint32_t)(i / width);
    }
    incidence->starts.count = vertex_count + 1;
    incidence->items.count = rows->count;
    return true;
}

static int orientation_of(const cz_wiring *wiring)
{
    const cz_vec3 *rest = wiring->rest.items;
    double volume = 0;
    for (size_t i = 0; i < wiring->triangles.count; i += 3) {
        const uint32_t *corners = wiring->triangles.items + i;
        volume += cz_dot(cz_cross(cz_sub(rest[corners[0]], rest[0]), cz_sub(rest[corners[1]], rest[0])),
                         cz_sub(rest[corners[2]], rest[0]));
    }
    return (volume > 0) - (volume < 0);
}

/* A use of an edge is its lower end, its higher, and a bit for which way it is taken. */
static bool list_edges(cz_wiring *wiring, cz_words *uses)
{
    const uint32_t *corners = wiring->triangles.items;
    for (size_t i = 0; i < wiring->triangles.count; i++) {
        uint64_t a = corners[i];
        uint64_t b = corners[i - i % 3 + (i + 1) % 3];
        if (a != b && !cz_array_push(uses, CZ_MIN(a, b) << 32 | CZ_MAX(a, b) << 1 | (a < b))) {
            return false;
        }
    }
    bool listed = cz_sort(uses->items, uses->count, sizeof *uses->items, 1);
    bool closed = uses->count > 0 && uses->count % 2 == 0;
    for (size_t i = 0; listed && i < uses->count; i++) {
        uint64_t use = uses->items[i];
        closed = closed && use == (uses->items[i ^ 1] ^ 1);
        if (i == 0 || use >> 1 != uses->items[i - 1] >> 1) {
            listed = cz_array_push(&wiring->edges, (uint32_t)(use >> 32)) &&
                     cz_array_push(&wiring->edges, (uint32_t)use >> 1);
        }
    }
    wiring->outward = closed ? orientation_of(wiring) : 0;
    return listed;
}

bool cz_wiring_build(const double *vertices, size_t vertex_count, bool polyline, const uint32_t *triangles,
                     size_t triangle_count, cz_wiring *wiring)
{
    *wiring = (cz_wiring){0};
    cz_words uses = {0};
    bool built = cz_array_assign(&wiring->rest, vertices, vertex_count) &&
                 cz_array_assign(&wiring->triangles, triangles, 3 * triangle_count) &&
                 list_edges(wiring, &uses);
    cz_array_free(&uses);
    for (uint32_t v = 1; built && polyline && v < vertex_count; v++) {
        built = cz_array_push(&wiring->edges, v - 1) && cz_array_push(&wiring->edges, v);
    }
    return built && list_incidence(&wiring->edges, 2, vertex_count, &wiring->edges_at) &&
           list_incidence(&wiring->triangles, 3, vertex_count, &wiring->triangles_at);
}

void cz_wiring_free(cz_wiring *wiring)
{
    cz_array_free(&wiring->rest);
    cz_array_free(&wiring->edges);
    cz_array_free(&wiring->triangles);
    cz_array_free(&wiring->edges_at.starts);
    cz_array_free(&wiring->edges_at.items);
    cz_array_free(&wiring->triangles_at.starts);
    cz_array_free(&wiring->triangles_at.items);
}
