#include "server/collision/convex/grid.h"

#include <string.h>

cz_grid_point cz_grid_round(cz_vec3 point)
{
    return (cz_grid_point){.at = {llrint(point.x), llrint(point.y), llrint(point.z)}};
}

cz_vec3 cz_grid_position(const cz_grid *grid, uint32_t point)
{
    const int64_t *at = grid->points[point].at;
    return (cz_vec3){(double)at[0], (double)at[1], (double)at[2]};
}

cz_grid_face cz_grid_face_through(const cz_grid *grid, uint32_t a, uint32_t b, uint32_t c)
{
    cz_grid_face made = {.corners = {a, b, c}, .next_removed = CZ_GRID_NONE};
    const int64_t *p = grid->points[a].at;
    const int64_t *q = grid->points[b].at;
    const int64_t *r = grid->points[c].at;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        int k = (i + 2) % 3;
        made.normal[i] = (cz_wide)(q[j] - p[j]) * (r[k] - p[k]) - (cz_wide)(q[k] - p[k]) * (r[j] - p[j]);
    }
    return made;
}

/* Two exact halves and one rounding, which is far quicker than the compiler's own conversion. */
static double to_double(cz_wide value)
{
    return (double)(int64_t)(value >> 52) * 0x1p52 + (double)(int64_t)(value & ((INT64_C(1) << 52) - 1));
}

cz_vec3 cz_grid_area(const cz_grid_face *face)
{
    return (cz_vec3){to_double(face->normal[0]), to_double(face->normal[1]), to_double(face->normal[2])};
}

void cz_grid_start(cz_grid *grid, const uint32_t points[4])
{
    static const uint32_t corners[4][3] = {{0, 1, 2}, {1, 0, 3}, {2, 1, 3}, {0, 2, 3}};
    static const uint32_t neighbours[4][3] = {{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}};
    cz_grid_face base = cz_grid_face_through(grid, points[0], points[1], points[2]);
    bool flipped = cz_grid_height(grid, &base, points[3]) > 0;
    uint32_t order[4] = {points[flipped], points[!flipped], points[2], points[3]};
    for (int i = 0; i < 4; i++) {
        grid->faces[i] =
            cz_grid_face_through(grid, order[corners[i][0]], order[corners[i][1]], order[corners[i][2]]);
        memcpy(grid->faces[i].neighbours, neighbours[i], sizeof neighbours[i]);
    }
    grid->face_count = 4;
}

/* Adds the face between the point and a removed face's edge on the horizon. */
static void add_horizon_face(cz_grid *grid, const cz_grid_face *removed, int edge, uint32_t point)
{
    uint32_t from = removed->corners[edge];
    uint32_t to = removed->corners[(edge + 1) % 3];
    uint32_t added = grid->face_count++;
    cz_grid_face *kept = &grid->faces[removed->neighbours[edge]];
    kept->neighbours[kept->corners[0] == to ? 0 : kept->corners[1] == to ? 1 : 2] = added;
    grid->points[from].new_face = added;
    grid->faces[added] = cz_grid_face_through(grid, from, to, point);
    grid->faces[added].neighbours[0] = removed->neighbours[edge];
}

void cz_grid_expand(cz_grid *grid, uint32_t first, uint32_t point)
{
    cz_grid_face *faces = grid->faces;
    uint32_t first_new = grid->face_count;
    uint32_t last = first;
    faces[first].removed = true;
    for (uint32_t at = first; at != CZ_GRID_NONE; at = faces[at].next_removed) {
        for (int edge = 0; edge < 3; edge++) {
            uint32_t next = faces[at].neighbours[edge];
            if (faces[next].removed) {
                continue;
            }
            if (cz_grid_height(grid, &faces[next], point) > 0) {
                faces[next].removed = true;
                faces[last].next_removed = next;
                last = next;
            } else {
                add_horizon_face(grid, &faces[at], edge, point);
            }
        }
    }
    for (uint32_t at = first_new; at < grid->face_count; at++) {
        uint32_t next = grid->points[faces[at].corners[1]].new_face;
        faces[at].neighbours[1] = next;
        faces[next].neighbours[2] = at;
    }
}
