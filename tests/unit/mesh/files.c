/* Real meshes at random poses, through the library, against testing every pair of triangles. */
#include <collizone/scene.h>
#include <collizone/shape.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/every_pair.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

static const cz_pose origin = {.orientation[3] = 1};

typedef struct loaded {
    cz_mesh *file;
    cz_shape_def def;
    cz_shape *shape;
} loaded;

static loaded load(const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/data/meshes/%s.obj", CZ_SHARED_DIR, name);
    loaded mesh;
    cz_error error;
    ck_assert_ok(cz_mesh_load(path, &mesh.file, &error));
    cz_shape_def_init(&mesh.def, sizeof mesh.def);
    mesh.def.type = CZ_SHAPE_MESH;
    mesh.def.vertices = cz_mesh_vertices(mesh.file);
    mesh.def.vertex_count = cz_mesh_vertex_count(mesh.file);
    mesh.def.triangles = cz_mesh_triangles(mesh.file);
    mesh.def.triangle_count = cz_mesh_triangle_count(mesh.file);
    ck_assert_ok(cz_shape_create(&mesh.def, &mesh.shape, &error));
    return mesh;
}

static void release(loaded *mesh)
{
    cz_shape_free(mesh->shape);
    cz_mesh_free(mesh->file);
}

static cz_pose draw_pose(cz_random *random, double range)
{
    cz_pose pose;
    cz_random_unit(random, pose.orientation, 4);
    for (int i = 0; i < 3; i++) {
        pose.position[i] = cz_random_between(random, -range, range);
    }
    return pose;
}

static bool is_named(const cz_report *report, size_t on_a, size_t on_b)
{
    const uint32_t *features = cz_report_features(report);
    for (size_t i = 0; i < cz_report_point_starts(report)[1]; i++) {
        if (features[2 * i] == on_a && features[2 * i + 1] == on_b) {
            return true;
        }
    }
    return false;
}

static void check_named_pairs(const cz_report *report, placed_mesh a, placed_mesh b)
{
    size_t crossings = 0;
    for (size_t i = 0; i < a.count; i++) {
        for (size_t k = 0; k < b.count; k++) {
            cz_vec3 between = cz_sub(a.triangles[i].middle, b.triangles[k].middle);
            double reach = a.triangles[i].radius + b.triangles[k].radius;
            if (cz_dot(between, between) <= reach * reach &&
                every_pair_distance((placed_mesh){&a.triangles[i], 1}, (placed_mesh){&b.triangles[k], 1}) ==
                    0) {
                crossings++;
                ck_assert(is_named(report, i, k));
            }
        }
    }
    ck_assert_uint_eq(cz_report_point_starts(report)[1], crossings);
}

START_TEST(distances_and_crossings_are_those_of_every_pair)
{
    static const struct {
        const char *names[2];
        double range;
        int poses;
    } cases[] = {
        {{"fcl-env", "fcl-rob"}, 2000, 10}, {{"fcl-rob", "fcl-rob"}, 700, 16}, {{"spot", "spot"}, 1.2, 3}};
    loaded a = load(cases[_i].names[0]);
    loaded b = load(cases[_i].names[1]);
    placed_mesh still = place_mesh(&a.def, &origin);
    const char *factor = getenv("COLLIZONE_ROUNDS");
    int poses = cases[_i].poses * (factor ? (int)strtol(factor, NULL, 10) : 1);
    int overlaps = 0;
    cz_random random = {1};
    for (int i = 0; i < poses; i++) {
        cz_pose pose = draw_pose(&random, cases[_i].range);
        placed_mesh moved = place_mesh(&b.def, &pose);
        double wanted = every_pair_distance(still, moved);
        double clearance;
        cz_contact contact;
        cz_report *report;
        cz_error error;
        ck_assert_ok(cz_shape_contact(a.shape, &origin, b.shape, &pose, &contact, &error));
        ck_assert_ok(cz_shape_clearance(a.shape, &origin, b.shape, &pose, INFINITY, &clearance, &error));
        ck_assert_ok(cz_shape_contacts(a.shape, &origin, b.shape, &pose, 0, &report, &error));
        ck_assert_double_eq_tol(fmax(contact.distance, 0), wanted, contact.tolerance);
        ck_assert_double_eq_tol(clearance, wanted, contact.tolerance);
        ck_assert_uint_eq(cz_report_count(report), wanted == 0);
        if (wanted == 0) {
            overlaps++;
            check_named_pairs(report, still, moved);
        }
        cz_report_free(report);
        free(moved.triangles);
    }
    ck_assert(overlaps > 0 && overlaps < poses);
    free(still.triangles);
    release(&a);
    release(&b);
}
END_TEST

START_TEST(a_point_is_in_the_cow_where_its_triangles_wind_around_it)
{
    loaded cow = load("spot");
    placed_mesh triangles = place_mesh(&cow.def, &origin);
    cz_shape_def def;
    cz_shape_def_init(&def, sizeof def);
    def.type = CZ_SHAPE_SPHERE;
    cz_shape *point;
    cz_error error;
    ck_assert_ok(cz_shape_create(&def, &point, &error));
    cz_random random = {1};
    int inside = 0;
    double clearance;
    for (int i = 0; i < 100; i++) {
        cz_pose pose = draw_pose(&random, 0.6);
        ck_assert_ok(cz_shape_clearance(point, &pose, cow.shape, &origin, 0, &clearance, &error));
        placed_triangle corner = {.at = {cz_vec3_load(pose.position)}};
        ck_assert_int_eq(clearance == 0, winds_around_a_corner(triangles, (placed_mesh){&corner, 1}));
        inside += clearance == 0;
    }
    ck_assert(inside > 10 && inside < 90);
    ck_assert_refused(cz_shape_clearance(point, &origin, cow.shape, &origin, -1, &clearance, &error),
                      CZ_ERROR_INVALID, "the limit");
    cz_shape_free(point);
    free(triangles.triangles);
    release(&cow);
}
END_TEST

Suite *cz_test_suite(void)
{
    cz_test_need_shared("data/meshes");
    Suite *suite = suite_create("mesh files");
    TCase *tests = cz_test_case(suite, "every pair");
    tcase_add_loop_test(tests, distances_and_crossings_are_those_of_every_pair, 0, 3);
    tcase_add_test(tests, a_point_is_in_the_cow_where_its_triangles_wind_around_it);
    return suite;
}
