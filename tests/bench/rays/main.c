/* Casts the same rays through an embedded service with one worker and through Bullet, checks that they agree,
 * and prints a JSON array. Times are the process's CPU time, so Collizone's include its copies, checks
 * and all three threads. Each is the least of several runs, taken in turn, with the trees already built. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/base/vec3.h"
#include "tests/bench/common/program.h"
#include "tests/bench/rays/scene.h"

enum {
    DEFAULT_RAYS = 20000,
    REPEATS = 3
};

/* Hits agree if they are on one body, and this many metres apart at most along its normal. */
#define SAME_PLACE 1e-4
#define LEAST_AGREEING 0.99

static const rays_recipe recipes[] = {
    {"1,000 mixed, long rays", 1000, .room = 8},
    {"10,000 mixed, long rays", 10000, .room = 8},
    {"10,000 mixed, 2 m rays", 10000, .room = 8, .length = 2},
    {"10,000 spheres, long rays", 10000, .only = CZ_SHAPE_SPHERE, .room = 8},
    {"10,000 hulls, long rays", 10000, .only = CZ_SHAPE_CONVEX, .room = 8},
    {"10,000 mixed on the ground, a scan", 10000, .room = 4, .scan = true},
    {"100,000 mixed, sparse, long rays", 100000, .room = 200},
    {"100,000 mixed, sparse, 2 m rays", 100000, .room = 200, .length = 2},
};

static cz_error error;

static void require(bool done, const char *why)
{
    if (!done) {
        bench_fail("%s", why);
    }
}

static cz_world *make_world(cz_service *service, const rays_scene *scene)
{
    cz_world *world = NULL;
    cz_id shapes[RAYS_SHAPES];
    require(cz_world_create(service, NULL, &world, &error) == CZ_OK &&
                cz_shapes_add(world, scene->shapes, RAYS_SHAPES, sizeof(cz_shape_def), shapes, &error) ==
                    CZ_OK &&
                cz_bodies_add(world, scene->bodies, scene->body_count, sizeof(cz_body_def), NULL, &error) ==
                    CZ_OK,
            error.message);
    return world;
}

static cz_hits *cast(cz_world *world, const rays_scene *scene)
{
    cz_ray_def def;
    cz_ray_def_init(&def, sizeof def);
    def.count = scene->ray_count;
    def.origins = scene->origins;
    def.directions = scene->directions;
    def.limit = scene->length;
    cz_hits *hits = NULL;
    require(cz_search_rays(world, &def, &hits, &error) == CZ_OK, error.message);
    return hits;
}

/* The two treat a ray that starts inside a body differently, so the scene loses those. */
static void drop_inner_rays(cz_world *world, rays_scene *scene)
{
    cz_hits *hits = cast(world, scene);
    const uint32_t *starts = cz_hits_starts(hits);
    size_t kept = 0;
    for (size_t i = 0; i < scene->ray_count; i++) {
        if (starts[i] == starts[i + 1] || !(cz_hits_flags(hits)[starts[i]] & CZ_HIT_COLLIDES)) {
            cz_vec3_store(scene->origins + 3 * kept, cz_vec3_load(scene->origins + 3 * i));
            cz_vec3_store(scene->directions + 3 * kept++, cz_vec3_load(scene->directions + 3 * i));
        }
    }
    scene->ray_count = kept;
    cz_hits_free(hits);
}

/* By the narrow phase, which shares no code with either cast; in tolerances. */
static double height_above(const rays_scene *scene, cz_id id, const double *point)
{
    const cz_body_def *body = &scene->bodies[id - 1];
    cz_shape_def dot;
    cz_shape_def_init(&dot, sizeof dot);
    dot.type = CZ_SHAPE_SPHERE;
    cz_pose place = {{point[0], point[1], point[2]}, {0, 0, 0, 1}};
    cz_shape *shapes[2] = {NULL, NULL};
    cz_contact contact = {0};
    require(cz_shape_create(&scene->shapes[body->shape - 1], &shapes[0], &error) == CZ_OK &&
                cz_shape_create(&dot, &shapes[1], &error) == CZ_OK &&
                cz_shape_contact(shapes[0], &body->pose, shapes[1], &place, &contact, &error) == CZ_OK,
            error.message);
    cz_shape_free(shapes[0]);
    cz_shape_free(shapes[1]);
    return contact.distance / contact.tolerance;
}

/* Bullet's cast is iterative, and now and then stops short or misses. Where the two differ, Collizone's hit
 * must be on its body, and one of Bullet's that comes sooner must not be in its own. */
static bool agrees(const rays_scene *scene, const cz_hits *hits, size_t ray, const rays_answer *theirs)
{
    size_t row = cz_hits_starts(hits)[ray];
    cz_id body = row < cz_hits_starts(hits)[ray + 1] ? cz_hits_bodies(hits)[row] : 0;
    if (!body && !theirs->body) {
        return true;
    }
    const double *point = cz_hits_points(hits) + 3 * row;
    if (body == theirs->body && fabs(cz_dot(cz_sub(cz_vec3_load(theirs->point), cz_vec3_load(point)),
                                            cz_vec3_load(cz_hits_normals(hits) + 3 * row))) <= SAME_PLACE) {
        return true;
    }
    bool sooner = theirs->body && (!body || theirs->distance < cz_hits_distances(hits)[row]);
    require(!body || fabs(height_above(scene, body, point)) <= 1, "one of Collizone's hits is off its body");
    require(!sooner || height_above(scene, theirs->body, theirs->point) > -1, "Collizone missed a body");
    return false;
}

static double agreeing_share(const rays_scene *scene, const cz_hits *hits, const rays_answer *answers)
{
    size_t agreeing = 0;
    for (size_t i = 0; i < scene->ray_count; i++) {
        agreeing += agrees(scene, hits, i, &answers[i]);
    }
    return (double)agreeing / (double)scene->ray_count;
}

/* Prints an entry, and says whether the answers agree. */
static bool compare(cz_service *service, const rays_recipe *recipe, size_t rays)
{
    rays_scene *scene = rays_scene_create(recipe, rays);
    rays_answer *answers = calloc(rays, sizeof *answers);
    require(scene && answers, "out of memory");
    cz_world *world = make_world(service, scene);
    drop_inner_rays(world, scene);
    rays_bullet *bullet = rays_bullet_create(scene);
    double least[3] = {INFINITY, INFINITY, INFINITY};
    double agreeing = 1;
    size_t hit_count = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double start = bench_cpu_ms();
        cz_hits *hits = cast(world, scene);
        least[0] = fmin(least[0], bench_cpu_ms() - start);
        for (int tuned = 0; tuned < 2; tuned++) {
            start = bench_cpu_ms();
            rays_bullet_cast(bullet, tuned, answers);
            least[1 + tuned] = fmin(least[1 + tuned], bench_cpu_ms() - start);
            agreeing = fmin(agreeing, agreeing_share(scene, hits, answers));
        }
        hit_count = cz_hits_count(hits);
        cz_hits_free(hits);
    }
    double each = 1e6 / (double)scene->ray_count;
    printf("{\"name\": \"%s\", \"hit\": %g, \"agree\": %g, \"collizone_ns\": %.1f, \"bullet_ns\": %.1f, "
           "\"front_to_back_ns\": %.1f}",
           recipe->name, (double)hit_count / (double)scene->ray_count, agreeing, least[0] * each,
           least[1] * each, least[2] * each);
    rays_bullet_free(bullet);
    cz_world_close(world);
    rays_scene_free(scene);
    free(answers);
    return agreeing >= LEAST_AGREEING;
}

int main(int count, char **arguments)
{
    char *end = "";
    long rays = count > 1 ? strtol(arguments[1], &end, 10) : DEFAULT_RAYS;
    require(count <= 2 && !*end && rays >= 1000, "expected [RAYS], with at least 1000 rays");
    cz_service_def def;
    cz_service_def_init(&def, sizeof def);
    def.workers = 1;
    cz_service *service = NULL;
    require(cz_service_open(&def, &service, &error) == CZ_OK, error.message);
    bool agree = true;
    for (size_t i = 0; i < sizeof recipes / sizeof *recipes; i++) {
        fputs(i ? ",\n" : "[", stdout);
        agree &= compare(service, &recipes[i], (size_t)rays);
    }
    puts("]");
    cz_service_close(service);
    require(agree, "the two disagree on too many rays");
    return EXIT_SUCCESS;
}
