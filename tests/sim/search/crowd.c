#include "tests/sim/search/crowd.h"

#include <stdlib.h>

#include "tests/support/balls.h"

enum {
    PLANES = 2, /* the first bodies */
    FIRST_BODIES = 160,
    MOST_VERTICES = 600,
    PARTS = 3,
    /* The ids of the shapes that are not convex. */
    COMPOUND = 7,
    MESH = 15,
    FIELD = 23
};

static double random_size(cz_random *random)
{
    return 0.5 * (1 + cz_random_below(random, 3));
}

/* The mesh is a closed tetrahedron with a loose flap. */
static void make_concave(cz_random *random, cz_id id, cz_shape_def *def, cz_shape_def *parts, cz_pose *poses)
{
    static const double corners[] = {-1, -1, -1, 2, -1, -1, -1, 2, -1, -1, -1, 2, 2, 2, 0};
    static const uint32_t faces[] = {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3, 1, 4, 2};
    static const double heights[] = {0, 0, 0.5, 0, 0, -0.25, 0.25, 0.5, 0};
    static const cz_shape_type types[PARTS] = {CZ_SHAPE_BOX, CZ_SHAPE_SPHERE, CZ_SHAPE_CAPSULE};
    for (size_t i = 0; i < PARTS; i++) {
        parts[i] = (cz_shape_def){sizeof *parts, types[i], 0.25, 1, .size = {2, 0.5, 0.5}};
        poses[i] = test_crowd_pose(random, 0);
        for (int axis = 0; axis < 3; axis++) {
            poses[i].position[axis] /= 8;
        }
    }
    *def = (cz_shape_def){sizeof *def,
                          id == COMPOUND ? CZ_SHAPE_COMPOUND
                          : id == MESH   ? CZ_SHAPE_MESH
                                         : CZ_SHAPE_HEIGHTFIELD,
                          .size = {2, 2},
                          .vertices = corners,
                          .vertex_count = CZ_COUNT_OF(corners) / 3,
                          .triangles = faces,
                          .triangle_count = CZ_COUNT_OF(faces) / 3,
                          .parts = parts,
                          .part_poses = poses,
                          .part_count = PARTS,
                          .heights = heights,
                          .rows = 3,
                          .columns = 3};
}

static void add_shape(test_crowd *crowd, cz_id id)
{
    static const cz_shape_type types[] = {CZ_SHAPE_SPHERE,    CZ_SHAPE_BOX,      CZ_SHAPE_CAPSULE,
                                          CZ_SHAPE_CONVEX,    CZ_SHAPE_CYLINDER, CZ_SHAPE_CONE,
                                          CZ_SHAPE_ELLIPSOID, CZ_SHAPE_BOX};
    cz_error error;
    double vertices[3 * MOST_VERTICES];
    cz_shape_def def = cz_test_shape(id == CROWD_SHAPES ? CZ_SHAPE_PLANE : types[id % 8]);
    def.radius = random_size(&crowd->random) / 2;
    def.length = random_size(&crowd->random);
    for (int i = 0; i < 3; i++) {
        def.size[i] = id == 1 && i < 2 ? 9 : random_size(&crowd->random);
        def.radii[i] = cz_random_between(&crowd->random, 0.2, 0.8);
    }
    def.vertices = vertices;
    def.vertex_count = (size_t[]){3, 20, MOST_VERTICES, 0}[id / 8];
    for (size_t i = 0; i < def.vertex_count; i++) {
        cz_random_unit(&crowd->random, vertices + 3 * i, 3);
        vertices[3 * i] += 0.5;
    }
    cz_shape_def parts[PARTS];
    cz_pose poses[PARTS];
    if (id == COMPOUND || id == MESH || id == FIELD) {
        make_concave(&crowd->random, id, &def, parts, poses);
    }
    cz_id given = 0;
    ck_assert_ok(cz_shapes_add(crowd->world, &def, 1, sizeof def, &given, &error));
    ck_assert_uint_eq(given, id);
    ck_assert_ok(cz_geometry_build(&def, &crowd->shapes[id], &error));
}

cz_pose test_crowd_pose(cz_random *random, double offset)
{
    cz_pose pose = {.orientation[3] = 1};
    bool aligned = cz_random_below(random, 2);
    for (int i = 0; i < 3; i++) {
        pose.position[i] =
            aligned ? (double)cz_random_below(random, 13) - 6 : cz_random_between(random, -8, 8);
    }
    pose.position[0] += offset;
    if (!aligned) {
        cz_random_unit(random, pose.orientation, 4);
    }
    return pose;
}

static cz_body_def random_body(test_crowd *crowd, cz_id id)
{
    cz_random *random = &crowd->random;
    cz_body_def def = cz_test_body(1 + cz_random_below(random, CROWD_SHAPES - 1), id, 0);
    def.pose = test_crowd_pose(random, crowd->offset);
    def.layers = cz_random_below(random, 16);
    def.mask = cz_random_below(random, 2) ? CZ_ALL_LAYERS : cz_random_below(random, 16);
    def.sensor = cz_random_below(random, 6) == 0;
    def.motion = id % 3 == 0 ? CZ_MOTION_STATIC : id % 16 == 1 ? CZ_MOTION_DYNAMIC : CZ_MOTION_KINEMATIC;
    if (def.motion == CZ_MOTION_DYNAMIC && (def.shape == MESH || def.shape == FIELD)) {
        def.shape = COMPOUND;
    }
    for (int i = 0; id % 3 == 2 && i < 3; i++) {
        def.velocity[i] = cz_random_between(random, -60, 60);
        def.angular_velocity[i] = cz_random_between(random, -20, 20);
    }
    return def;
}

static void add_body(test_crowd *crowd)
{
    cz_error error;
    cz_id id = ++crowd->last_id;
    cz_body_def def = random_body(crowd, id);
    if (id <= PLANES) {
        def = cz_test_body(CROWD_SHAPES, id, 0);
        def.motion = CZ_MOTION_STATIC;
        def.pose = id == 1 ? (cz_pose){{0, 0, -7}, {0, 0, 0, 1}} : (cz_pose){{0, 11, 0}, {0.6, 0, 0, 0.8}};
    }
    ck_assert_ok(cz_test_add(crowd->world, def, &error));
    crowd->alive[id] = true;
}

cz_id test_crowd_pick(test_crowd *crowd)
{
    for (;;) {
        cz_id id = 1 + cz_random_below(&crowd->random, (uint32_t)crowd->last_id);
        if (id > PLANES && crowd->alive[id]) {
            return id;
        }
    }
}

static void ignore_pairs(test_crowd *crowd, size_t count)
{
    cz_error error;
    cz_id *ids = calloc(2 * count, sizeof *ids);
    for (size_t i = 0; i < 2 * count; i += 2) {
        while (ids[i] == ids[i + 1]) {
            ids[i] = test_crowd_pick(crowd);
            ids[i + 1] = test_crowd_pick(crowd);
        }
        crowd->ignored[ids[i]][ids[i + 1]] = crowd->ignored[ids[i + 1]][ids[i]] = true;
    }
    ck_assert_ok(cz_pairs_ignore(crowd->world, ids, count, &error));
    free(ids);
}

test_crowd *test_crowd_create(uint64_t seed, cz_service *service)
{
    cz_error error;
    test_crowd *crowd = calloc(1, sizeof *crowd);
    crowd->random.state = seed;
    crowd->offset = seed % 3 == 2 ? 1e6 : 0;
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.spread = true;
    def.zone_size = 2;
    ck_assert_ok(cz_world_create(service, &def, &crowd->world, &error));
    for (cz_id id = 1; id <= CROWD_SHAPES; id++) {
        add_shape(crowd, id);
    }
    while (crowd->last_id < FIRST_BODIES) {
        add_body(crowd);
    }
    ignore_pairs(crowd, 3000);
    return crowd;
}

void test_crowd_edit(test_crowd *crowd)
{
    static const uint32_t changes[] = {CZ_CHANGE_POSE, CZ_CHANGE_POSE, CZ_CHANGE_SHAPE, CZ_CHANGE_FILTER,
                                       CZ_CHANGE_SENSOR};
    cz_error error;
    for (size_t i = 0; i < 2 * CZ_COUNT_OF(changes); i++) {
        cz_body_def def = random_body(crowd, test_crowd_pick(crowd));
        ck_assert_ok(cz_bodies_change(crowd->world, &def, 1, sizeof def, changes[i / 2], &error));
    }
    for (int i = 0; i < 4; i++) {
        cz_id id = test_crowd_pick(crowd);
        ck_assert_ok(cz_bodies_remove(crowd->world, &id, 1, &error));
        crowd->alive[id] = false;
        add_body(crowd);
    }
    ignore_pairs(crowd, 20);
}

void test_crowd_free(test_crowd *crowd)
{
    cz_world_close(crowd->world);
    for (cz_id id = 1; id <= CROWD_SHAPES; id++) {
        cz_geometry_free(crowd->shapes[id]);
    }
    free(crowd);
}
