/* Bodies that are repeated on a grid or at random. */
#include <collizone/scene.h>
#include <collizone/shape.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/memory.h"
#include "server/base/vec3.h"
#include "tests/unit/scene/loading.h"

#define BALL "shape: {type: sphere, radius: 1}"
#define NOOK "region: [[0, 0, 0], [0.1, 0.1, 0.1]]"

static uint64_t hash_of_bodies(void)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < cz_scene_body_count(scene); i++) {
        const cz_body_def *body = cz_scene_body(scene, i);
        hash = XXH64(&body->pose, sizeof body->pose, hash + body->shape);
    }
    return hash;
}

START_TEST(a_grid_runs_along_x_first_and_numbers_its_copies)
{
    ck_assert_ok(load("bodies:\n- {" BALL "}\n"
                      "- {id: 10, name: peg, shape: [{type: sphere, radius: 1}, {type: sphere, radius: 2}],\n"
                      "   position: [1, 2, 3], mass: 4, repeat: {grid: [3, 1, 2], spacing: [0.5, 9, -2]}}\n"
                      "ignore: [[peg-1, peg-6]]"));
    ck_assert_uint_eq(cz_scene_body_count(scene), 7);
    ck_assert_uint_eq(cz_scene_body(scene, 0)->id, 16);
    for (size_t copy = 0; copy < 6; copy++) {
        const cz_body_def *body = cz_scene_body(scene, copy + 1);
        ck_assert_str_eq(body->name, cz_test_format("peg-%zu", copy + 1));
        ck_assert(body->id == 10 + copy && body->shape == 1 + copy % 2 && body->mass == 4);
        ck_assert(body->pose.position[0] == 1 + 0.5 * (double)(copy % 3) && body->pose.position[1] == 2);
        ck_assert(body->pose.position[2] == (copy < 3 ? 3 : 1) && body->pose.orientation[3] == 1);
    }
}
END_TEST

/* Sizes differ a hundredfold, one hull lies far from its origin, and fixed bodies come last. */
static const char crowd[] =
    "shapes:\n"
    "  ball: {type: sphere, radius: 0.3}\n"
    "  grain: {type: sphere, radius: 0.02}\n"
    "  rod: {type: capsule, radius: 0.05, length: 1.5}\n"
    "  brick: {type: box, size: [0.7, 0.3, 0.2]}\n"
    "  egg: {type: ellipsoid, radii: [0.1, 0.2, 0.4]}\n"
    "  can: {type: cylinder, radius: 0.3, length: 0.1}\n"
    "  hat: {type: cone, radius: 0.2, length: 0.6}\n"
    "  chip: {type: convex, vertices: [[1, 1, 1], [1.5, 1, 1], [1, 1.5, 1], [1, 1, 1.5]]}\n"
    "bodies:\n"
    "- {shape: grain, repeat: {count: 150, region: [[-2, -2, -1], [2, 2, 2]], gap: 0.03}}\n"
    "- shape: [ball, grain, rod, brick, egg, can, hat, chip]\n"
    "  orientation: random\n"
    "  repeat: {count: 150, region: [[2, 2, 2], [-2, -2, -1]], shuffle: true, gap: 0.03}\n"
    "- {shape: grain, position: [0, 0, 3], repeat: {grid: [8, 8, 1], spacing: 0.1, jitter: 0.08, gap: "
    "0.03}}\n"
    "- {shape: {type: box, size: [9, 0.5, 0.5]}, orientation: [1, 2, 3, 4], position: [0, 0, 1]}\n"
    "- {shape: {type: plane}, motion: static}\n";

START_TEST(random_copies_keep_their_gap_from_every_body)
{
    ck_assert_ok(load(crowd));
    cz_shape *shapes[10];
    ck_assert_uint_eq(cz_scene_shape_count(scene), CZ_COUNT_OF(shapes));
    for (size_t i = 0; i < CZ_COUNT_OF(shapes); i++) {
        ck_assert_ok(cz_shape_create(cz_scene_shape(scene, i), shapes + i, &error));
    }
    size_t count = cz_scene_body_count(scene);
    double least = INFINITY;
    for (size_t i = 0; i < count - 2; i++) {
        for (size_t j = i + 1; j < count; j++) {
            const cz_body_def *a = cz_scene_body(scene, i);
            const cz_body_def *b = cz_scene_body(scene, j);
            cz_contact contact = {0};
            cz_shape_contact(shapes[a->shape - 1], &a->pose, shapes[b->shape - 1], &b->pose, &contact, NULL);
            least = fmin(least, contact.distance + contact.tolerance);
        }
    }
    ck_assert_double_ge(least, 0.03);
    ck_assert_double_lt(least, 0.031);
    for (size_t i = 0; i < CZ_COUNT_OF(shapes); i++) {
        cz_shape_free(shapes[i]);
    }
}
END_TEST

/* Scenes that people have saved rely on these bits. */
START_TEST(a_seed_gives_the_same_bits_everywhere)
{
    ck_assert_ok(load(crowd));
    ck_assert_uint_eq(hash_of_bodies(), 18079408616544759444U);
    uint64_t hashes[3];
    const char *seeds[] = {"", "seed: 1, ", "seed: 2, "};
    for (size_t i = 0; i < CZ_COUNT_OF(seeds); i++) {
        ck_assert_ok(load(cz_test_format("bodies: [{" BALL ", repeat: {%scount: 1, " NOOK "}}]", seeds[i])));
        hashes[i] = hash_of_bodies();
    }
    ck_assert(hashes[0] == hashes[1] && hashes[1] != hashes[2]);
}
END_TEST

/* Of a uniform number from -1 to 1, the mean is 0 and the mean square 1/3. Each entry of a uniform rotation
 * is one. The bounds are four standard errors. */
static void assert_uniform(double sum, double squares, double count)
{
    ck_assert_double_eq_tol(sum / count, 0, 4 * sqrt(1 / (3 * count)));
    ck_assert_double_eq_tol(squares / count, 1.0 / 3, 4 * sqrt(4 / (45 * count)));
}

START_TEST(positions_orientations_and_shapes_are_uniform)
{
    ck_assert_ok(load("bodies:\n- shape: [{type: sphere, radius: 1e-4}, {type: sphere, radius: 2e-4}]\n"
                      "  position: [5, 0, 0]\n  orientation: random\n"
                      "  repeat: {count: 1e5, region: [[-6, -1, -1], [-4, 1, 1]], shuffle: true}"));
    double sums[12] = {0};
    double squares[12] = {0};
    double count = (double)cz_scene_body_count(scene);
    double like_the_last = 0;
    double farthest = 0;
    for (size_t i = 0; i < cz_scene_body_count(scene); i++) {
        const cz_body_def *body = cz_scene_body(scene, i);
        cz_mat3 rotation = cz_mat3_of_quaternion(body->pose.orientation);
        double values[12];
        memcpy(values, &rotation, sizeof rotation);
        memcpy(values + 9, body->pose.position, sizeof body->pose.position);
        for (size_t k = 0; k < CZ_COUNT_OF(values); k++) {
            sums[k] += values[k];
            squares[k] += values[k] * values[k];
            farthest = fmax(farthest, fabs(values[k]));
        }
        like_the_last += i > 0 && body->shape == cz_scene_body(scene, i - 1)->shape;
    }
    for (size_t k = 0; k < CZ_COUNT_OF(sums); k++) {
        assert_uniform(sums[k], squares[k], count);
    }
    ck_assert_double_le(farthest, 1);
    ck_assert_double_eq_tol(like_the_last / count, 0.5, 4 * sqrt(1 / (4 * count)));
}
END_TEST

static const char *const harmless[] = {
    "- {" BALL ", repeat: {count: 9, " NOOK ", overlap: true}}",
    "- {" BALL ", repeat: {grid: [9, 1, 1], spacing: 0.1}}",
    "- {" BALL ", repeat: {count: 9, " NOOK "}, collides_with: []}",
    "- {" BALL ", repeat: {count: 1, " NOOK "}}\n- {" BALL ", sensor: true}",
    "- {" BALL ", repeat: {count: 0, " NOOK "}}\n- {" BALL "}",
    "- {" BALL ", repeat: {count: 5, region: [[0, 0, 1], [20, 20, 1]]}}\n- {shape: {type: plane}}",
    "- {shape: {type: sphere, radius: 0}, repeat: {count: 9, region: [[0, 0, 0], [1e15, 1e15, 0]]}}",
};

START_TEST(accepts_overlaps_that_are_meant_and_touching)
{
    ck_assert_ok(load(cz_test_format("bodies:\n%s", harmless[_i])));
}
END_TEST

static const char *const mistakes[][2] = {
    {BALL ", repeat: {count: 2, " NOOK "}", "no room for copy 2 of 2"},
    {BALL ", repeat: {count: 1, region: [[0, 0, -9], [1, 1, -9]]}", "met a body from line 2"},
    {BALL ", repeat: {grid: [2, 1, 1], spacing: 1, jitter: 0.1}", "a wider \"spacing\""},
    {"shape: {type: capsule, radius: 1e-9, length: 9}, orientation: random, collides_with: [], "
     "repeat: {count: 2e4, " NOOK "}",
     "too crowded"},
    {BALL ", repeat: {count: 16e6, " NOOK "}", "16000001 bodies; the limit is 16000000"},
    {BALL ", repeat: {grid: [4294967296, 4294967296, 1], spacing: 1}", "the limit is 16000000"},
    {BALL ", repeat: {}", "either \"grid\" and \"spacing\", or \"count\" and \"region\""},
    {BALL ", repeat: {count: 2}", "either"},
    {BALL ", repeat: {count: 2, grid: [1, 1, 1], spacing: 1}", "either"},
    {BALL ", repeat: {grid: [2, 2], spacing: 1}", "three counts"},
    {BALL ", repeat: {grid: [2, 2, 2]}", "needs a \"spacing\""},
    {BALL ", repeat: {grid: [2, 2, 2], spacing: [1, 1]}", "\"spacing\" has 2 numbers"},
    {BALL ", repeat: {grid: [2, 2, 2], spacing: 1, jitter: -1}", "\"jitter\" is negative"},
    {BALL ", repeat: {grid: [2, 2, 2], spacing: 1, gap: 1}", "\"gap\" is for"},
    {BALL ", repeat: {grid: [3, 1, 1], spacing: 1e15}", "the position of a copy"},
    {BALL ", repeat: {count: 1, " NOOK ", jitter: 1}", "\"jitter\" is for a \"grid\""},
    {BALL ", repeat: {count: 1, region: [[0, 0, 0]]}", "two opposite corners"},
    {BALL ", repeat: {count: 1, region: [[0, 0, 0], [1, 1]]}", "\"region\" has 2 numbers"},
    {BALL ", id: 4, repeat: {grid: [3, 1, 1], spacing: 3}", "duplicate id 5"},
    {BALL ", id: 9007199254740991, repeat: {grid: [2, 1, 1], spacing: 3}", "outside 1 to 2^53 - 1"},
    {BALL ", name: b, repeat: {grid: [3, 1, 1], spacing: 3}", "duplicate name \"b-2\""},
    {"shape: {type: plane}, repeat: {count: 1, " NOOK "}", "a plane cannot"},
    {"shape: [{type: plane}, {type: plane}]", "a list of shapes"},
};

START_TEST(refuses_a_mistake)
{
    ck_assert_int_ne(
        load(cz_test_format("bodies:\n- {id: 5, name: b-2, " BALL ", position: [0, 0, -9]}\n- {%s}",
                            mistakes[_i][0])),
        CZ_OK);
    ck_assert_msg(strstr(error.message, "s.yaml:3: ") && strstr(error.message, mistakes[_i][1]), "got: %s",
                  error.message);
}
END_TEST

START_TEST(a_repeat_of_nothing_gets_a_warning)
{
    ck_assert_ok(load("bodies:\n- {" BALL ", repeat: {grid: [3, 3, 0], spacing: 3}}"));
    ck_assert_uint_eq(cz_scene_body_count(scene), 0);
    ck_assert_str_eq(cz_scene_warning(scene, 0),
                     "s.yaml:2: \"repeat\" makes no copies; a flat grid has a count of 1, not 0");
}
END_TEST

START_TEST(the_name_of_all_copies_gets_a_hint)
{
    ck_assert_refused(load("bodies:\n- {name: b, " BALL ", repeat: {grid: [2, 1, 1], spacing: 3}}\n"
                           "ignore: [[b, 2]]"),
                      CZ_ERROR_INVALID, "such as \"b-1\"");
}
END_TEST

START_TEST(survives_each_failed_allocation)
{
    ck_assert_uint_gt(
        count_loads_that_run_out("bodies:\n- {name: b, " BALL
                                 ", repeat: {count: 20, region: [[0, 0, 0], [9, 9, 9]]}}\n"
                                 "- {shape: {type: plane}}\n- {shape: {type: box, size: [0.1, 0.1, 0.1]}}"),
        20);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("repeat");
    TCase *tests = cz_test_case(suite, "loading");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_checked_fixture(tests, NULL, forget);
    tcase_add_test(tests, a_grid_runs_along_x_first_and_numbers_its_copies);
    tcase_add_test(tests, random_copies_keep_their_gap_from_every_body);
    tcase_add_test(tests, a_seed_gives_the_same_bits_everywhere);
    tcase_add_test(tests, positions_orientations_and_shapes_are_uniform);
    tcase_add_loop_test(tests, accepts_overlaps_that_are_meant_and_touching, 0, CZ_COUNT_OF(harmless));
    tcase_add_loop_test(tests, refuses_a_mistake, 0, CZ_COUNT_OF(mistakes));
    tcase_add_test(tests, a_repeat_of_nothing_gets_a_warning);
    tcase_add_test(tests, the_name_of_all_copies_gets_a_hint);
    tcase_add_test(tests, survives_each_failed_allocation);
    return suite;
}
