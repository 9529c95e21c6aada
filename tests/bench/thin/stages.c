#include "tests/bench/thin/stages.h"

#include <collizone/scene.h>
#include <stdlib.h>
#include <string.h>

#include "client/scene/scene.h"
#include "tests/support/thin/rigs.h"

static const cz_shape_def *shape_of(const thin_stage *stage, const cz_body_def *body)
{
    return cz_scene_shape(stage->scene, body->shape - 1);
}

static cz_vec3 placed(const cz_body_def *body, cz_vec3 point)
{
    cz_mat3 turn = cz_mat3_of_quaternion(body->pose.orientation);
    return cz_add(cz_rotate(&turn, point), cz_vec3_load(body->pose.position));
}

static void describe_body(thin_stage *stage, const cz_body_def *body)
{
    cz_rig *rig = stage->rig;
    bench_check(cz_rig_add_shape(rig, shape_of(stage, body), body->mass, body->friction, &bench_error));
    cz_particle *first = rig->particles.items;
    stage->radius = first->radius;
    stage->stiffness = first->stiffness;
    stage->drag = first->drag;
    stage->friction = first->friction;
    stage->damping = rig->sinews.items[0].damping;
    stage->points = bench_allocate(rig->particles.count, sizeof *stage->points);
    for (cz_particle *particle = first; particle < first + rig->particles.count; particle++) {
        thin_point *point = &stage->points[stage->point_count++];
        particle->position = placed(body, particle->position);
        cz_vec3_store(point->position, particle->position);
        memcpy(point->velocity, body->velocity, sizeof point->velocity);
        point->mass = particle->mass;
    }
    for (size_t i = 0; i < stage->scene->pins.count; i++) {
        const cz_scene_pin *pin = &stage->scene->pins.items[i];
        if (pin->body == stage->body) {
            stage->points[pin->vertex].mass = 0;
        }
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

static void describe_mesh(thin_stage *stage, const cz_body_def *body)
{
    cz_shape_def shape = *shape_of(stage, body);
    cz_vec3 *vertices = bench_allocate(shape.vertex_count, sizeof *vertices);
    for (size_t i = 0; i < shape.vertex_count; i++) {
        vertices[i] = placed(body, cz_vec3_load(shape.vertices + 3 * i));
    }
    shape.vertices = (double *)vertices;
    cz_test_add_mesh(stage->rig, &shape);
    size_t count = stage->obstacle_count + shape.triangle_count;
    double(*triangles)[3][3] = realloc(stage->obstacle, count * sizeof *triangles);
    cz_test_require_memory(triangles);
    for (size_t i = 0; i < 3 * shape.triangle_count; i++) {
        cz_vec3_store(triangles[stage->obstacle_count + i / 3][i % 3], vertices[shape.triangles[i]]);
    }
    stage->obstacle = triangles;
    stage->obstacle_count = count;
    free(vertices);
}

thin_stage thin_stage_load(const char *path)
{
    thin_stage stage = {.rig = bench_allocate(1, sizeof(cz_rig))};
    bench_check(cz_scene_load(path, &stage.scene, &bench_error));
    stage.step = cz_scene_world(stage.scene)->dt;
    stage.gravity = cz_scene_world(stage.scene)->gravity[2];
    for (size_t i = 0; i < cz_scene_body_count(stage.scene); i++) {
        const cz_body_def *body = cz_scene_body(stage.scene, i);
        const cz_shape_def *shape = shape_of(&stage, body);
        stage.floor |= shape->type == CZ_SHAPE_PLANE;
        if (shape->type == CZ_SHAPE_MESH) {
            describe_mesh(&stage, body);
        } else if (shape->fabric && !stage.points) {
            stage.body = i;
            describe_body(&stage, body);
        }
    }
    if (!stage.points) {
        bench_fail("%s has no cable or cloth", path);
    }
    return stage;
}

void thin_stage_read_vertices(thin_stage *stage, const double *vertices)
{
    for (size_t i = 0; i < stage->point_count; i++) {
        cz_vec3_store(stage->points[i].position,
                      placed(cz_scene_body(stage->scene, stage->body), cz_vec3_load(vertices + 3 * i)));
    }
}

void thin_stage_free(thin_stage *stage)
{
    cz_test_free_rig(stage->rig);
    cz_scene_free(stage->scene);
    free(stage->rig);
    free(stage->points);
    free(stage->links);
    free(stage->faces);
    free(stage->obstacle);
}
