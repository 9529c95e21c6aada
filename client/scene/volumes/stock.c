#include "client/scene/volumes/stock.h"

#include "server/base/vec3.h"

/* Round the diagonal from corner 0 to corner 6, so that neighbours' faces match (Kuhn, 1960). */
static const uint8_t kuhn_corners[6][2] = {{1, 2}, {2, 3}, {3, 7}, {7, 4}, {4, 5}, {5, 1}};

static bool add_vertex(cz_volume_draft *draft, cz_vec3 vertex)
{
    return cz_array_push(&draft->vertices, vertex.x) && cz_array_push(&draft->vertices, vertex.y) &&
           cz_array_push(&draft->vertices, vertex.z);
}

static cz_status check_count(double cells, cz_error *error)
{
    return cells <= CZ_MAX_CELLS ? CZ_OK
                                 : cz_fail(error, CZ_ERROR_LIMIT, "that is %.0f cells; a cavity may have %d",
                                           cells, CZ_MAX_CELLS);
}

static bool is_size(double size)
{
    return size >= CZ_MIN_SIZE && size <= CZ_MAX_MAGNITUDE;
}

static bool add_box(cz_volume_draft *draft, uint32_t low, uint32_t row, uint32_t layer, bool tetrahedra)
{
    uint32_t high = low + layer;
    uint32_t box[8] = {low, low + 1, low + row + 1, low + row, high, high + 1, high + row + 1, high + row};
    bool added = tetrahedra || cz_volume_add_cell(draft, box, CZ_HEXAHEDRON);
    for (int i = 0; added && tetrahedra && i < 6; i++) {
        uint32_t corners[4] = {box[0], box[kuhn_corners[i][0]], box[kuhn_corners[i][1]], box[6]};
        added = cz_volume_add_cell(draft, corners, CZ_TETRAHEDRON);
    }
    return added;
}

cz_status cz_stock_grid(const double *size, const uint32_t *counts, bool tetrahedra, cz_volume_draft *draft,
                        cz_error *error)
{
    for (int axis = 0; axis < 3; axis++) {
        if (!is_size(size[axis]) || counts[axis] == 0) {
            return cz_fail(error, CZ_ERROR_INVALID,
                           "a grid needs a size above 0 and at least 1 cell along %c", "xyz"[axis]);
        }
    }
    CZ_TRY(check_count((double)counts[0] * counts[1] * counts[2] * (tetrahedra ? 6 : 1), error));
    uint32_t row = counts[0] + 1;
    uint32_t layer = row * (counts[1] + 1);
    for (uint32_t vertex = 0; vertex < layer * (counts[2] + 1); vertex++) {
        uint32_t at[3] = {vertex % row, vertex % layer / row, vertex / layer};
        for (int axis = 0; axis < 3; axis++) {
            CZ_NEED(
                cz_array_push(&draft->vertices, (at[axis] - counts[axis] / 2.0) * size[axis] / counts[axis]));
        }
        bool is_lowest_corner = at[0] < counts[0] && at[1] < counts[1] && at[2] < counts[2];
        CZ_NEED(!is_lowest_corner || add_box(draft, vertex, row, layer, tetrahedra));
    }
    return CZ_OK;
}

static cz_vec3 unit(cz_vec3 v)
{
    return cz_scale(v, 1 / cz_length(v));
}

static cz_vec3 link_at(const double *path, size_t link)
{
    return cz_sub(cz_vec3_load(path + 3 * link + 3), cz_vec3_load(path + 3 * link));
}

static bool add_layer(cz_volume_draft *draft, uint32_t base, uint32_t sectors, uint32_t rings)
{
    uint32_t layer = 1 + sectors * rings;
    bool added = true;
    for (uint32_t i = 0; added && i < sectors * rings; i++) {
        uint32_t a = base + 1 + i;
        uint32_t b = a - i % sectors + (i + 1) % sectors;
        uint32_t corners[8] = {a, b, b - sectors, a - sectors};
        uint32_t half = i < sectors ? 3 : 4;
        corners[2] = i < sectors ? base : corners[2];
        for (uint32_t k = 0; k < half; k++) {
            corners[half + k] = corners[k] + layer;
        }
        added = cz_volume_add_cell(draft, corners, 2 * half);
    }
    return added;
}

static cz_status check_tube(const double *path, size_t point_count, double radius, const uint32_t *counts,
                            cz_error *error)
{
    if (point_count < 2 || !is_size(radius) || counts[0] < 3 || counts[1] < 1) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "a tube needs a radius above 0, and at least 2 points, 3 sectors and 1 ring");
    }
    for (size_t i = 0; i + 1 < point_count; i++) {
        if (!is_size(cz_length(link_at(path, i)))) {
            return cz_fail_at(error, CZ_ERROR_INVALID, i, "the tube has no length from point %zu to the next",
                              i);
        }
        if (i > 0 && cz_dot(link_at(path, i - 1), link_at(path, i)) < 0) {
            return cz_fail_at(error, CZ_ERROR_INVALID, i, "the tube turns by over 90 degrees at point %zu",
                              i);
        }
    }
    return check_count((double)counts[0] * counts[1] * (double)(point_count - 1), error);
}

cz_status cz_stock_tube(const double *path, size_t point_count, double radius, const uint32_t *counts,
                        cz_volume_draft *draft, cz_error *error)
{
    CZ_TRY(check_tube(path, point_count, radius, counts, error));
    uint32_t sectors = counts[0];
    uint32_t rings = counts[1];
    cz_vec3 across = fabs(unit(link_at(path, 0)).x) < 0.5 ? (cz_vec3){1, 0, 0} : (cz_vec3){0, 1, 0};
    across = fabs(cz_dot(across, unit(link_at(path, 0)))) < 0.9 ? across : (cz_vec3){0, 0, 1};
    for (size_t i = 0; i < point_count; i++) {
        cz_vec3 along =
            unit(cz_add(unit(link_at(path, i ? i - 1 : 0)), unit(link_at(path, CZ_MIN(i, point_count - 2)))));
        /* Each section turns no more than it must from the last. */
        across = unit(cz_add_scaled(across, along, -cz_dot(across, along)));
        cz_vec3 middle = cz_vec3_load(path + 3 * i);
        CZ_NEED(add_vertex(draft, middle));
        for (uint32_t k = 0; k < sectors * rings; k++) {
            uint32_t ring = k / sectors + 1;
            double angle = 2 * M_PI * (k % sectors) / sectors;
            cz_vec3 spoke = cz_add_scaled(cz_scale(across, cos(angle)), cz_cross(along, across), sin(angle));
            CZ_NEED(add_vertex(draft, cz_add_scaled(middle, spoke, radius * ring / rings)));
        }
        CZ_NEED(i + 1 == point_count ||
                add_layer(draft, (uint32_t)i * (1 + sectors * rings), sectors, rings));
    }
    return CZ_OK;
}
