#include "server/worker/thin/burial.h"

#include "server/base/pose.h"
#include "server/collision/dispatch.h"
#include "server/worker/thin/obstacles.h"

enum {
    /* Of a cable or a cloth: so much of it, beyond the way from a tie to the surface, is free to come out. */
    SLACK_RADII = 2
};

typedef struct burial {
    const cz_share *share;
    const cz_island *island;
    cz_rig *rig;
    double *slacks; /* how much farther in the material than each buried particle the burial reaches */
} burial;

/* Of a point in the frame that the step has for an obstacle. Negative inside, and infinite beyond `reach`. */
static double height_over(const burial *work, uint32_t obstacle, cz_vec3 point, double reach)
{
    const cz_body *anchor = cz_island_other(work->share, work->island, obstacle);
    cz_pose place = {{point.x, point.y, point.z}, {0, 0, 0, 1}};
    cz_pose origin = cz_obstacle_origin(anchor);
    cz_distance found;
    cz_effort effort = 0;
    return cz_pair_distance(cz_geometry_point(), &place, anchor->geometry, &origin, reach, NULL, &found,
                            &effort)
               ? found.distance
               : INFINITY;
}

static bool is_inside(const burial *work, uint32_t obstacle, const cz_particle *particle)
{
    cz_vec3 point = cz_pose_carry(&work->rig->obstacles.items[obstacle].pose, &(cz_pose){.orientation[3] = 1},
                                  particle->position);
    return height_over(work, obstacle, point, 0) < 0;
}

/* Returns whether it has got farther. */
static bool spread(const burial *work, uint32_t from, uint32_t to)
{
    cz_particle *particles = work->rig->particles.items;
    cz_vec3 charts[4];
    if (!particles[from].buried_in || !cz_rig_charts(work->rig, (uint32_t[]){from, to, to, to}, charts)) {
        return false;
    }
    double slack = work->slacks[from] - cz_length(cz_sub(charts[0], charts[1]));
    bool reaches = particles[to].buried_in
                       ? slack > work->slacks[to]
                       : slack >= 0 || is_inside(work, particles[from].buried_in - 1, &particles[to]);
    if (reaches) {
        particles[to].buried_in =
            particles[to].buried_in ? particles[to].buried_in : particles[from].buried_in;
        work->slacks[to] = fmax(slack, 0);
    }
    return reaches;
}

bool cz_burial_mark(const cz_share *share, const cz_island *island)
{
    cz_rig *rig = &cz_island_memory(share, island)->rig;
    if (rig->ties.count == 0) {
        return true;
    }
    burial work = {share, island, rig, cz_allocate(rig->particles.count, sizeof(double))};
    if (!work.slacks) {
        return false;
    }
    bool spreading = false;
    for (size_t i = 0; i < rig->ties.count; i++) {
        const cz_tie *tie = &rig->ties.items[i];
        cz_particle *tied = &rig->particles.items[tie->particle];
        double height = height_over(&work, tie->obstacle, tie->point, SLACK_RADII * tied->radius);
        if (isfinite(height)) {
            tied->buried_in = tie->obstacle + 1;
            work.slacks[tie->particle] = SLACK_RADII * tied->radius + fmax(-height, 0);
            spreading = true;
        }
    }
    /* Up and down the edges, which are about in the order of their particles. */
    while (spreading) {
        spreading = false;
        for (size_t i = 0; i < 2 * rig->edges.count; i++) {
            const uint32_t *ends = rig->edges.items[CZ_MIN(i, 2 * rig->edges.count - 1 - i)].ends;
            spreading |= spread(&work, ends[0], ends[1]) || spread(&work, ends[1], ends[0]);
        }
    }
    cz_free(work.slacks);
    return true;
}
