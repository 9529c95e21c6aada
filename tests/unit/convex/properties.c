/* What must hold for every pair of shapes in every family of awkward placings. */
#include <float.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/pose.h"
#include "server/base/simd.h"
#include "server/base/vec3.h"
#include "tests/support/test.h"
#include "tests/unit/convex/oracle.h"

#define TYPES CZ_SHAPE_CONVEX
#define ROUNDS 4

typedef struct trial {
    uint64_t seed;
    cz_random random;
    test_body bodies[2];
    cz_geometry *shapes[2];
    cz_contact cold;
} trial;

#define require(condition)                                                                                   \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            ck_abort_msg("seed %llu: %s", (unsigned long long)at->seed, #condition);                         \
        }                                                                                                    \
    } while (0)

static bool ask(const trial *at, const cz_pose *pose_b, double margin, cz_pair_hint *hint,
                cz_contact *contact)
{
    memset(contact, 0, sizeof *contact);
    return cz_pair_contact(at->shapes[0], &at->bodies[0].pose, at->shapes[1], pose_b, margin, hint, contact);
}

static void require_sound(const trial *at, const char *fault)
{
    if (fault) {
        ck_abort_msg("seed %llu: %s", (unsigned long long)at->seed, fault);
    }
}

static void for_each_pair(int family, int rounds, void (*check)(trial *))
{
    trial at;
    for (int i = 0; i < rounds * TYPES * TYPES; i++) {
        cz_shape_type a = (cz_shape_type)(1 + i % TYPES);
        cz_shape_type b = (cz_shape_type)(1 + i / TYPES % TYPES);
        if (a == CZ_SHAPE_PLANE && b == CZ_SHAPE_PLANE) {
            continue;
        }
        at.random.state = at.seed = (uint64_t)i * FAMILY_COUNT + (uint64_t)family;
        test_random_pair(&at.random, (test_family)family, a, b, at.bodies);
        at.shapes[0] = test_build(&at.bodies[0]);
        at.shapes[1] = test_build(&at.bodies[1]);
        require_sound(&at, ask(&at, &at.bodies[1].pose, INFINITY, NULL, &at.cold) ? NULL : "no contact");
        check(&at);
        cz_geometry_free(at.shapes[0]);
        cz_geometry_free(at.shapes[1]);
    }
}

static double pair_size(const trial *at)
{
    return fmin(cz_geometry_diameter(at->shapes[0]), cz_geometry_diameter(at->shapes[1]));
}

static void check_oracle(trial *at)
{
    require_sound(at, oracle_check_form(&at->bodies[0], &at->bodies[1], INFINITY, &at->cold));
    require_sound(at, oracle_check_by_search(&at->bodies[0], &at->bodies[1], &at->cold));
}

static void check_parting(trial *at)
{
    cz_pose moved = at->bodies[1].pose;
    cz_vec3_store(moved.position, cz_add_scaled(cz_vec3_load(moved.position), cz_vec3_load(at->cold.normal),
                                                -at->cold.distance));
    cz_contact contact;
    require(ask(at, &moved, INFINITY, NULL, &contact));
    require(fabs(contact.distance) <= at->cold.tolerance + contact.tolerance);
}

static void check_symmetry(trial *at)
{
    test_body *a = &at->bodies[0];
    test_body *b = &at->bodies[1];
    cz_contact contact;
    require(test_contact(b, a, INFINITY, &contact));
    require_sound(at, oracle_check_form(b, a, INFINITY, &contact));
    require(fabs(contact.distance - at->cold.distance) <= at->cold.tolerance);

    double turn[4];
    cz_random_unit(&at->random, turn, 4);
    double factor = pow(10, cz_random_between(&at->random, -2, 2));
    double shift = cz_random_between(&at->random, -10, 10) * pair_size(at);
    double rounding = 0;
    for (int i = 0; i < 2; i++) {
        test_turn_body(&at->bodies[i], turn);
        rounding += 16 * DBL_EPSILON * cz_length(cz_vec3_load(at->bodies[i].pose.position));
        at->bodies[i].pose.position[0] += shift;
        test_scale_body(&at->bodies[i], factor);
    }
    require(test_contact(a, b, INFINITY, &contact));
    require(fabs(contact.distance / factor - at->cold.distance) <=
            at->cold.tolerance + contact.tolerance / factor + rounding);
}

static void check_margin(trial *at)
{
    cz_contact contact;
    double above = at->cold.distance + 2 * at->cold.tolerance;
    double below = at->cold.distance - 2 * at->cold.tolerance;
    require(ask(at, &at->bodies[1].pose, fmax(above, 0), NULL, &contact));
    require_sound(at, oracle_check_form(&at->bodies[0], &at->bodies[1], fmax(above, 0), &contact));
    require(below < 0 || !ask(at, &at->bodies[1].pose, below, NULL, &contact));
}

/* The hint comes from a pose nearby, from one far off, from the pose itself, and then has bits flipped. */
static void check_hints(trial *at)
{
    static const double moves[] = {0.01, 1, 1e6, 0, 0, 0};
    cz_pair_hint hint = {0};
    for (size_t i = 0; i < CZ_COUNT_OF(moves); i++) {
        cz_pose before = at->bodies[1].pose;
        double velocity[3];
        double spin[3];
        cz_random_unit(&at->random, velocity, 3);
        cz_random_unit(&at->random, spin, 3);
        cz_vec3_store(velocity, cz_scale(cz_vec3_load(velocity), pair_size(at)));
        cz_pose_advance(&before, velocity, spin, moves[i]);
        cz_contact contact;
        ask(at, &before, i % 2 ? INFINITY : 0, &hint, &contact);
        for (size_t flips = 3; flips < i * i / 2 && i > 3; flips++) {
            hint.words[cz_random_below(&at->random, CZ_COUNT_OF(hint.words))] ^=
                UINT64_C(1) << cz_random_below(&at->random, 64);
        }
        require(ask(at, &at->bodies[1].pose, INFINITY, &hint, &contact));
        require_sound(at, oracle_check_form(&at->bodies[0], &at->bodies[1], INFINITY, &contact));
        require(fabs(contact.distance - at->cold.distance) <= at->cold.tolerance);
    }
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
    return memcmp(a, b, size) == 0;
}

static void check_both_builds(trial *at)
{
    cz_contact contacts[2][2];
    cz_pair_hint hints[2] = {0};
    cz_bounds_hint bounds_hints[2] = {0};
    cz_dop bounds[2];
    cz_pose next = at->bodies[1].pose;
    next.position[0] += 0.01 * pair_size(at);
    for (int vectors = 0; vectors < 2; vectors++) {
        cz_simd_choose(vectors);
        ask(at, &at->bodies[1].pose, INFINITY, &hints[vectors], &contacts[vectors][0]);
        ask(at, &next, 0, &hints[vectors], &contacts[vectors][1]);
        cz_geometry_bounds(at->shapes[1], &next, 0, &bounds_hints[vectors], &bounds[vectors]);
    }
    require(same_bytes(contacts[0], contacts[1], sizeof contacts[0]));
    require(same_bytes(&hints[0], &hints[1], sizeof hints[0]));
    require(same_bytes(&bounds[0], &bounds[1], sizeof bounds[0]));
    require(same_bytes(&bounds_hints[0], &bounds_hints[1], sizeof bounds_hints[0]));
}

static void check_bounds(trial *at)
{
    static const cz_vec3 axes[CZ_DOP_AXES] = {{1, 0, 0}, {0, 1, 0},  {0, 0, 1}, {1, 1, 0}, {1, -1, 0},
                                              {1, 0, 1}, {1, 0, -1}, {0, 1, 1}, {0, 1, -1}};
    const test_body *body = &at->bodies[0];
    if (body->def.type == CZ_SHAPE_PLANE) {
        return;
    }
    double diameter = cz_geometry_diameter(at->shapes[0]);
    double reach = cz_random_below(&at->random, 2) * 0.1 * diameter;
    cz_bounds_hint hint;
    for (size_t i = 0; i < CZ_COUNT_OF(hint.words); i++) {
        hint.words[i] = (uint32_t)cz_random_bits(&at->random) & (i % 2 ? 0x007f007f : UINT32_MAX);
    }
    cz_dop bounds;
    cz_geometry_bounds(at->shapes[0], &body->pose, reach, &hint, &bounds);
    for (int i = 0; i < 2 * CZ_DOP_AXES; i++) {
        double direction[3];
        cz_vec3_store(direction, cz_scale(axes[i / 2], i % 2 ? -1 : 1));
        long double exact = oracle_support(body, direction) + reach * cz_length(axes[i / 2]);
        long double spare = (i % 2 ? -bounds.low[i / 2] : bounds.high[i / 2]) - exact;
        require(spare >= 0);
        require(spare <= 2 * FLT_EPSILON * fabsl(exact) + 1e-9 * diameter +
                             1e-13 * cz_length(cz_vec3_load(body->pose.position)) +
                             1e-13 * (body->def.vertex_count ? cz_length(cz_vec3_load(body->vertices)) : 0) +
                             2 * FLT_MIN);
    }
}

START_TEST(the_oracle_finds_no_fault)
{
    for_each_pair(_i, ROUNDS, check_oracle);
}
END_TEST

START_TEST(moving_by_the_distance_leaves_them_touching)
{
    for_each_pair(_i, ROUNDS, check_parting);
}
END_TEST

START_TEST(swapping_moving_and_scaling_change_nothing)
{
    for_each_pair(_i, ROUNDS, check_symmetry);
}
END_TEST

START_TEST(the_margin_decides_what_is_reported)
{
    for_each_pair(_i, ROUNDS, check_margin);
}
END_TEST

START_TEST(any_hint_gives_the_cold_answer)
{
    for_each_pair(_i, ROUNDS, check_hints);
}
END_TEST

START_TEST(both_builds_give_the_same_bits)
{
    for_each_pair(_i, ROUNDS, check_both_builds);
}
END_TEST

START_TEST(bounds_hold_the_body_tightly)
{
    for_each_pair(_i, ROUNDS, check_bounds);
}
END_TEST

/* A contact that lasts must not cling to a depth that has stopped being the least. */
START_TEST(a_lasting_contact_stays_the_least)
{
    static const cz_shape_type types[] = {CZ_SHAPE_BOX,  CZ_SHAPE_CAPSULE,   CZ_SHAPE_CYLINDER,
                                          CZ_SHAPE_CONE, CZ_SHAPE_ELLIPSOID, CZ_SHAPE_CONVEX};
    trial state = {.seed = (uint64_t)_i, .random = {(uint64_t)_i}};
    trial *at = &state;
    for (int i = 0; i < 2; i++) {
        test_random_body(&at->random, FAMILY_ORDINARY, types[i ? _i % 6 : _i / 6], &at->bodies[i]);
        at->shapes[i] = test_build(&at->bodies[i]);
    }
    cz_pose *pose = &at->bodies[1].pose;
    cz_pair_hint hint = {0};
    double spin[3];
    cz_random_unit(&at->random, spin, 3);
    for (int tick = 0; tick < 1000; tick++) {
        for (int axis = 0; axis < 3; axis++) {
            pose->position[axis] = at->bodies[0].pose.position[axis] + 0.6 * sin(0.007 * (axis + 2) * tick);
        }
        cz_pose_advance(pose, (const double[3]){0, 0, 0}, spin, 0.02);
        cz_contact warm;
        require(ask(at, pose, INFINITY, &hint, &warm) && ask(at, pose, INFINITY, NULL, &at->cold));
        require_sound(at, oracle_check_form(&at->bodies[0], &at->bodies[1], INFINITY, &warm));
        require(fabs(warm.distance - at->cold.distance) <= warm.tolerance);
    }
    cz_geometry_free(at->shapes[0]);
    cz_geometry_free(at->shapes[1]);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("convex properties");
    TCase *tests = cz_test_case(suite, "families");
    tcase_add_loop_test(tests, the_oracle_finds_no_fault, 0, FAMILY_COUNT);
    tcase_add_loop_test(tests, moving_by_the_distance_leaves_them_touching, 0, FAMILY_COUNT);
    tcase_add_loop_test(tests, swapping_moving_and_scaling_change_nothing, 0, FAMILY_COUNT);
    tcase_add_loop_test(tests, the_margin_decides_what_is_reported, 0, FAMILY_COUNT);
    tcase_add_loop_test(tests, any_hint_gives_the_cold_answer, 0, FAMILY_COUNT);
    tcase_add_loop_test(tests, both_builds_give_the_same_bits, 0, FAMILY_COUNT);
    tcase_add_loop_test(tests, bounds_hold_the_body_tightly, 0, FAMILY_COUNT);
    tcase_add_loop_test(tests, a_lasting_contact_stays_the_least, 0, 36);
    return suite;
}
