/* Seeded bodies and rays, and Bullet's answers for them. */
#ifndef CZ_TESTS_BENCH_RAYS_SCENE_H
#define CZ_TESTS_BENCH_RAYS_SCENE_H

#include <collizone/collizone.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    RAYS_SHAPES = 60,
    RAYS_HULL_VERTICES = 32
};

typedef struct rays_recipe {
    const char *name;
    size_t bodies;
    double room;        /* cubic metres for each body, which is about a metre across */
    double length;      /* of a ray; 0 for right across the scene */
    cz_shape_type only; /* or 0 for six kinds */
    bool scan;          /* the bodies stand on the ground, and the rays fan out from one place in rows */
} rays_recipe;

typedef struct rays_scene {
    cz_shape_def shapes[RAYS_SHAPES];
    double vertices[RAYS_SHAPES][3 * RAYS_HULL_VERTICES];
    size_t body_count, ray_count;
    cz_body_def *bodies;          /* ids and shapes count from 1 */
    double *origins, *directions; /* unit */
    double length;
} rays_scene;

/* NULL when memory has run out. */
rays_scene *rays_scene_create(const rays_recipe *recipe, size_t rays);
void rays_scene_free(rays_scene *scene);

typedef struct rays_answer {
    cz_id body; /* or 0 */
    double distance, point[3], normal[3];
} rays_answer;

typedef struct rays_bullet rays_bullet;

rays_bullet *rays_bullet_create(const rays_scene *scene);
void rays_bullet_free(rays_bullet *bullet);

/* Through btCollisionWorld::rayTest, or `tuned`, by a walk of its tree that goes front to back. */
void rays_bullet_cast(rays_bullet *bullet, bool tuned, rays_answer *answers);

#ifdef __cplusplus
}
#endif

#endif
