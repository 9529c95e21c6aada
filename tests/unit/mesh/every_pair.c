/* The trees against testing every triangle, each as a convex hull. */
#include "server/collision/swept/slide.h"
#include "tests/unit/convex/bodies.h"
#include "tests/unit/mesh/soups.h"

enum {
    MOST_HULLS = 128
};

typedef struct subject {
    cz_geometry *whole;
    cz_geometry *hulls[MOST_HULLS];
    size_t count;
    double radius;
    cz_pose pose;
    bool is_field;
} subject;

static subject make_mesh(cz_random *random, size_t most, bool is_field, bool thick)
{
    subject made = {.is_field = is_field, .pose = pose_random(random, 1)};
    soup mesh = {0};
    if (is_field) {
        size_t rows = 2 + cz_random_below(random, 5);
        made.whole = field_random(random, rows, 2 + cz_random_below(random, 11), 0.7, &mesh);
    } else {
        mesh = soup_random(random, 1 + cz_random_below(random, (uint32_t)most));
        mesh.thickness = thick ? 0.04 : 0;
        made.whole = soup_build(&mesh);
    }
    made.radius = mesh.thickness / 2;
    for (; made.count < soup_count(&mesh); made.count++) {
        made.hulls[made.count] = soup_build_triangle(&mesh, made.count);
    }
    soup_free(&mesh);
    return made;
}

static subject make_convex(cz_random *random, cz_shape_type type, test_family family)
{
    test_body body;
    test_random_body(random, family, type, &body);
    return (subject){test_build(&body), {test_build(&body)}, 1, .pose = unmoved};
}

static void release(subject *made)
{
    cz_geometry_free(made->whole);
    for (size_t i = 0; i < made->count; i++) {
        cz_geometry_free(made->hulls[i]);
    }
}

static double distance_of(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                          const cz_pose *pose_b)
{
    cz_distance found = {0};
    cz_effort effort = 0;
    cz_pair_distance(a, pose_a, b, pose_b, INFINITY, NULL, &found, &effort);
    return found.distance;
}

static double distance_between(const subject *a, size_t i, const subject *b, size_t j)
{
    return distance_of(a->hulls[i], &a->pose, b->hulls[j], &b->pose) - a->radius - b->radius;
}

static double distance_to(const subject *mesh, uint32_t triangle, const double *point)
{
    ck_assert_uint_lt(triangle, mesh->count);
    cz_pose place = {{point[0], point[1], point[2]}, {0, 0, 0, 1}};
    return distance_of(mesh->hulls[triangle], &mesh->pose, cz_geometry_point(), &place) - mesh->radius;
}

static bool names(const cz_sites *sites, size_t i, size_t j)
{
    for (size_t k = 0; k < sites->list.count; k++) {
        if (sites->list.items[k].features[0][0] == i && sites->list.items[k].features[0][1] == j) {
            return true;
        }
    }
    return false;
}

/* Returns whether they overlap. */
static bool compare(const subject *a, const subject *b, double margin)
{
    cz_sites sites = checked_sites(a->whole, &a->pose, b->whole, &b->pose, margin);
    cz_distance found;
    cz_effort effort = 0;
    ck_assert(cz_pair_distance(b->whole, &b->pose, a->whole, &a->pose, INFINITY, NULL, &found, &effort));
    double least = INFINITY;
    bool two_meshes = !cz_geometry_is_convex(b->whole);
    for (size_t i = 0; i < a->count * b->count; i++) {
        double distance = distance_between(a, i / b->count, b, i % b->count);
        least = fmin(least, distance);
        if (two_meshes && distance < -found.tolerance) {
            ck_assert(names(&sites, i / b->count, i % b->count));
        }
    }
    if (sites.enclosed) {
        ck_assert(a->is_field || b->is_field);
    } else if (least > found.tolerance) {
        ck_assert_double_eq_tol(found.distance, least, found.tolerance);
        ck_assert_double_eq_tol(distance_between(a, found.features[1], b, two_meshes ? found.features[0] : 0),
                                least, 2 * found.tolerance);
    } else {
        ck_assert_double_le(found.distance, least + 2 * found.tolerance);
    }
    for (size_t i = 0; !sites.enclosed && i < sites.list.count; i++) {
        const cz_site *site = &sites.list.items[i];
        for (uint32_t k = 0; k < site->contact.point_count; k++) {
            ck_assert_double_le(distance_to(a, site->features[k][0], site->contact.points[k].a),
                                4 * found.tolerance);
            ck_assert_double_le(
                distance_between(a, site->features[k][0], b, two_meshes ? site->features[k][1] : 0),
                margin + found.tolerance);
        }
    }
    cz_sites_free(&sites);
    return least < 0;
}

START_TEST(a_mesh_meets_a_convex_shape_as_its_triangles_do)
{
    cz_random random = {(uint64_t)_i};
    int overlaps = 0;
    for (int round = 0; round < rounds(12); round++) {
        subject mesh = make_mesh(&random, 100, round % 3 == 2, round % 3 == 1);
        subject convex =
            make_convex(&random, (cz_shape_type)_i, round % 4 == 3 ? FAMILY_FLAT : FAMILY_ORDINARY);
        for (int i = 0; i < 8; i++) {
            convex.pose = pose_random(&random, i ? 2 : 1e5);
            overlaps += compare(&mesh, &convex, i % 2 ? 0.1 : 0);
        }
        release(&mesh);
        release(&convex);
    }
    ck_assert_int_gt(overlaps, rounds(8));
    ck_assert_int_lt(overlaps, rounds(88));
}
END_TEST

START_TEST(two_meshes_meet_as_their_triangles_do)
{
    cz_random random = {1};
    int overlaps = 0;
    for (int round = 0; round < rounds(20); round++) {
        subject a = make_mesh(&random, 60, round % 5 == 2, round % 2);
        subject b = make_mesh(&random, 40, round % 7 == 2, round % 3 == 0);
        for (int i = 0; i < 6; i++) {
            /* At the same pose, some triangles of each are in one plane. */
            b.pose = i == 0 ? a.pose : pose_random(&random, i == 1 ? 1e5 : 1.5);
            overlaps += compare(&a, &b, i % 2 ? 0.1 : 0);
        }
        release(&a);
        release(&b);
    }
    ck_assert_int_gt(overlaps, rounds(20));
    ck_assert_int_lt(overlaps, rounds(100));
}
END_TEST

static double first_of_every_slide(const subject *moving, const subject *standing, cz_vec3 direction)
{
    double first = INFINITY;
    for (size_t i = 0; i < moving->count * standing->count; i++) {
        cz_slide slide = {moving->hulls[i % moving->count], moving->pose, direction, INFINITY, INFINITY};
        cz_hit hit;
        cz_effort effort = 0;
        if (cz_slide_hits(&slide, standing->hulls[i / moving->count], &standing->pose, &hit, &effort)) {
            first = fmin(first, hit.distance);
        }
    }
    return first;
}

static cz_vec3 aim(cz_random *random, const cz_pose *from)
{
    cz_vec3 way = cz_sub(cz_vec3_load(pose_random(random, 1).position), cz_vec3_load(from->position));
    return cz_scale(way, 1 / cz_length(way));
}

START_TEST(a_cast_is_the_first_of_its_triangles_casts)
{
    cz_random random = {2};
    int hits = 0;
    for (int round = 0; round < rounds(60); round++) {
        cz_shape_type type = (cz_shape_type)(CZ_SHAPE_SPHERE + round / 3 % 6);
        subject moving =
            round % 3 ? make_mesh(&random, 12, false, false) : make_convex(&random, type, FAMILY_ORDINARY);
        subject standing = round % 3 == 1 ? make_convex(&random, type, FAMILY_ORDINARY)
                                          : make_mesh(&random, 60, round % 4 == 0, false);
        moving.pose = pose_random(&random, 3);
        moving.pose.position[2] += 10;
        moving.pose = pose_within(&standing.pose, moving.pose);
        cz_slide slide = {moving.whole, moving.pose, aim(&random, &moving.pose), INFINITY, INFINITY};
        double first = first_of_every_slide(&moving, &standing, slide.direction);
        cz_hit hit;
        cz_effort effort = 0;
        ck_assert_int_eq(cz_slide_hits(&slide, standing.whole, &standing.pose, &hit, &effort),
                         first < INFINITY);
        if (first < INFINITY) {
            hits++;
            ck_assert_double_eq_tol(hit.distance, first, 1e-4);
            ck_assert(!hit.collides && hit.converged && cz_dot(hit.normal, slide.direction) < 0);
            double point[3] = {hit.point.x, hit.point.y, hit.point.z};
            ck_assert_double_le(fabs(distance_to(&standing, round % 3 == 1 ? 0 : hit.feature, point)), 1e-5);
            slide.limit = first - 1e-3;
            ck_assert(!cz_slide_hits(&slide, standing.whole, &standing.pose, &hit, &effort));
        }
        release(&moving);
        release(&standing);
    }
    ck_assert_int_gt(hits, rounds(20));
}
END_TEST

/* Against a thick mesh, a ray is a ball's cast. */
START_TEST(a_ray_hits_the_first_triangle)
{
    cz_random random = {3};
    int hits = 0;
    for (int round = 0; round < rounds(12); round++) {
        subject mesh = make_mesh(&random, 120, round % 3 == 2, round % 3 == 1);
        cz_geometry *ball = build_shape((cz_shape_def){.type = CZ_SHAPE_SPHERE, .radius = mesh.radius});
        for (int i = 0; i < 30; i++) {
            subject point = {.hulls = {ball}, .count = 1, .pose = pose_random(&random, 3)};
            point.pose.position[2] += 6;
            point.pose = pose_within(&mesh.pose, point.pose);
            cz_ray ray = {cz_vec3_load(point.pose.position), aim(&random, &point.pose), INFINITY};
            double first = first_of_every_slide(&point, &mesh, ray.direction);
            cz_hit hit;
            cz_effort effort = 0;
            ck_assert_int_eq(cz_geometry_ray(mesh.whole, &mesh.pose, &ray, &hit, &effort), first < INFINITY);
            if (first < INFINITY) {
                hits++;
                ck_assert_double_eq_tol(hit.distance, first, 1e-6);
                ck_assert_double_le(
                    fabs(distance_to(&mesh, hit.feature, (double[]){hit.point.x, hit.point.y, hit.point.z})),
                    1e-8);
            }
        }
        cz_geometry_free(ball);
        release(&mesh);
    }
    ck_assert_int_gt(hits, rounds(100));
}
END_TEST

START_TEST(bounds_hold_every_triangle_closely)
{
    cz_random random = {4};
    for (int round = 0; round < rounds(10); round++) {
        subject mesh = make_mesh(&random, 120, false, false);
        cz_dop whole;
        cz_geometry_bounds(mesh.whole, &mesh.pose, 0.1, NULL, &whole);
        for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
            float low = INFINITY;
            float high = -INFINITY;
            for (size_t i = 0; i < mesh.count; i++) {
                cz_dop one;
                cz_geometry_bounds(mesh.hulls[i], &mesh.pose, 0.1, NULL, &one);
                low = fminf(low, one.low[axis]);
                high = fmaxf(high, one.high[axis]);
            }
            ck_assert(whole.low[axis] <= low + 1e-5 && whole.low[axis] > low - 0.01);
            ck_assert(whole.high[axis] >= high - 1e-5 && whole.high[axis] < high + 0.01);
        }
        release(&mesh);
    }
}
END_TEST

void add_every_pair_tests(Suite *suite)
{
    TCase *tests = cz_test_case(suite, "every pair");
    tcase_add_loop_test(tests, a_mesh_meets_a_convex_shape_as_its_triangles_do, CZ_SHAPE_SPHERE,
                        CZ_SHAPE_CONVEX + 1);
    tcase_add_test(tests, two_meshes_meet_as_their_triangles_do);
    tcase_add_test(tests, a_cast_is_the_first_of_its_triangles_casts);
    tcase_add_test(tests, a_ray_hits_the_first_triangle);
    tcase_add_test(tests, bounds_hold_every_triangle_closely);
}
