#include "tests/bench/thin/stages.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/thin/rigs.h"

static const cz_fabric wire = {.mass = 0.7,
                               .radius = 0.005,
                               .stiffness = 1.38e6,
                               .bending = 1e-4,
                               .damping = 0.001,
                               .drag = 0.2,
                               .friction = 0.5};

static void pinned_cloth(cz_rig *rig)
{
    cz_test_add_grid(rig, (cz_vec3){-0.5, -0.5, 0}, (cz_vec3){1, 0, 0}, (cz_vec3){0, 1, 0}, 20,
                     &cz_test_cloth);
    const uint32_t middle[] = {189, 190, 209, 210};
    for (size_t i = 0; i < CZ_COUNT_OF(middle); i++) {
        rig->particles.items[middle[i]].pinned = true;
    }
}

/* It leans a little, or it would stand. */
static void falling_cloth(cz_rig *rig)
{
    cz_test_add_grid(rig, (cz_vec3){-0.5, 0, 0.1}, (cz_vec3){1, 0, 0.02}, (cz_vec3){0, 0.03, 1}, 20,
                     &cz_test_cloth);
    cz_test_add_floor(rig);
}

static void pulley(cz_rig *rig)
{
    cz_test_add_straight_cable(rig, (cz_vec3){-1, 0.003, 0.3}, (cz_vec3){1, 0.003, 0.3}, 100, &wire);
    for (size_t i = 0; i < rig->particles.count; i++) {
        rig->particles.items[i].velocity.z = -2;
    }
    cz_test_add_pulley(rig, 0.2, 220, 32);
}

/* It falls from level, with a pin at one end. */
static void add_cable(cz_rig *rig, uint32_t metres)
{
    enum {
        LINKS_A_METRE = 50
    };
    cz_fabric fabric = wire;
    fabric.mass = 0.35 * metres;
    cz_test_add_straight_cable(rig, (cz_vec3){0, 0, 0}, (cz_vec3){metres, 0, 0}, LINKS_A_METRE * metres + 1,
                               &fabric);
    rig->particles.items[0].pinned = true;
}

static void short_cable(cz_rig *rig)
{
    add_cable(rig, 2);
}

static void long_cable(cz_rig *rig)
{
    add_cable(rig, 20);
}

static const struct {
    const char *name;
    void (*build)(cz_rig *rig);
    double step;
} scenes[] = {{"pinned-cloth", pinned_cloth, 0.005},
              {"falling-cloth", falling_cloth, 0.005},
              {"pulley", pulley, 0.002},
              {"intestine", cz_test_add_intestine, 0.005},
              {"short-cable", short_cable, 0.002},
              {"long-cable", long_cable, 0.002}};

static void describe_body(thin_stage *stage, const cz_rig *rig)
{
    const cz_particle *first = rig->particles.items;
    stage->radius = first->radius;
    stage->stiffness = first->stiffness;
    stage->drag = first->drag;
    stage->friction = first->friction;
    stage->damping = rig->sinews.items[0].damping;
    stage->points = bench_allocate(rig->particles.count, sizeof *stage->points);
    for (const cz_particle *particle = first; particle < first + rig->particles.count; particle++) {
        thin_point *point = &stage->points[stage->point_count++];
        memcpy(point->position, &particle->position, sizeof point->position);
        memcpy(point->velocity, &particle->velocity, sizeof point->velocity);
        point->mass = particle->pinned ? 0 : particle->mass;
    }
    stage->links = bench_allocate(rig->edges.count, sizeof *stage->links);
    for (size_t i = 0; i < rig->edges.count; i++) {
        memcpy(stage->links[stage->link_count++], rig->edges.items[i].ends, sizeof *stage->links);
    }
    stage->faces = bench_allocate(rig->faces.count + 1, sizeof *stage->faces);
    for (size_t i = 0; i < rig->faces.count; i++) {
        memcpy(stage->faces[stage->face_count++], rig->faces.items[i].corners, sizeof *stage->faces);
    }
}

static void describe_obstacle(thin_stage *stage, const cz_obstacle *obstacle)
{
    const cz_octree *mesh = obstacle->skin.octree;
    stage->floor = !mesh;
    if (mesh) {
        stage->obstacle_count = mesh->extents.count;
        stage->obstacle = bench_allocate(stage->obstacle_count, sizeof *stage->obstacle);
        for (size_t i = 0; i < 3 * stage->obstacle_count; i++) {
            memcpy(stage->obstacle[i / 3][i % 3], &mesh->vertices[mesh->corners[i]], sizeof(cz_vec3));
        }
    }
}

thin_stage thin_stage_build(const char *name)
{
    size_t chosen = 0;
    while (strcmp(scenes[chosen].name, name) != 0) {
        if (++chosen == CZ_COUNT_OF(scenes)) {
            bench_fail("unknown scene '%s'", name);
        }
    }
    cz_rig *rig = bench_allocate(1, sizeof *rig);
    *rig = cz_test_rig(CZ_RESPONSE_SPRINGS);
    scenes[chosen].build(rig);
    thin_stage stage = {.rig = rig, .step = scenes[chosen].step, .gravity = rig->gravity.z};
    describe_body(&stage, rig);
    if (rig->obstacles.count) {
        describe_obstacle(&stage, rig->obstacles.items);
    }
    return stage;
}

void thin_stage_free(thin_stage *stage)
{
    cz_test_free_rig(stage->rig);
    free(stage->rig);
    free(stage->points);
    free(stage->links);
    free(stage->faces);
    free(stage->obstacle);
}
