/* Contacts that last: whatever a hint has kept must not hold a pair to a depth that is no longer the least.
 */
#include <string.h>

#include "server/base/memory.h"
#include "server/base/pose.h"
#include "server/base/simd.h"
#include "server/base/vec3.h"
#include "tests/support/test.h"
#include "tests/unit/convex/oracle.h"

#define ROUNDS 1
#define TICKS 40

/* The normals of two ticks that differ by more than this, as a cosine, belong to different least depths. */
#define JUMP 0.9

static const cz_shape_type types[] = {CZ_SHAPE_BOX,  CZ_SHAPE_CAPSULE,   CZ_SHAPE_CYLINDER,
                                      CZ_SHAPE_CONE, CZ_SHAPE_ELLIPSOID, CZ_SHAPE_CONVEX};

#define TYPES CZ_COUNT_OF(types)

typedef struct journey {
    uint64_t seed;
    cz_random random;
    test_body bodies[2];
    cz_geometry *shapes[2];
    double velocity[3], spin[3];
    cz_pair_hint hints[2]; /* of the portable and the vector build */
    cz_contact contact;
    int jumps;
} journey;

static void require_sound(const journey *at, const char *fault)
{
    if (fault) {
        ck_abort_msg("seed %llu: %s", (unsigned long long)at->seed, fault);
    }
}

static void set_out(journey *at, test_family family, size_t pairing)
{
    at->random.state = at->seed = pairing * FAMILY_COUNT + family;
    test_random_pair(&at->random, family, types[pairing % TYPES], types[pairing / TYPES % TYPES], at->bodies);
    for (int i = 0; i < 2; i++) {
        at->shapes[i] = test_build(&at->bodies[i]);
        at->hints[i] = (cz_pair_hint){0};
    }
    cz_random_unit(&at->random, at->velocity, 3);
    cz_random_unit(&at->random, at->spin, 3);
    double size = fmin(cz_geometry_diameter(at->shapes[0]), cz_geometry_diameter(at->shapes[1]));
    cz_vec3_store(at->velocity, cz_scale(cz_vec3_load(at->velocity), size / 2));
    memset(&at->contact, 0, sizeof at->contact);
}

static void finish(journey *at)
{
    cz_geometry_free(at->shapes[0]);
    cz_geometry_free(at->shapes[1]);
}

static void ask(const journey *at, cz_pair_hint *hint, cz_contact *contact)
{
    memset(contact, 0, sizeof *contact);
    bool found = cz_pair_contact(at->shapes[0], &at->bodies[0].pose, at->shapes[1], &at->bodies[1].pose,
                                 INFINITY, hint, contact);
    require_sound(at, found ? NULL : "no contact");
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
    return memcmp(a, b, size) == 0;
}

/* The oracle's search is slow, so it is kept for the ticks on which the least direction jumps. On the others
 * the oracle measures the gap along the normal of a query with no hint. */
static void check_tick(journey *at, bool with_search)
{
    cz_contact warm[2];
    for (int vectors = 0; vectors < 2; vectors++) {
        cz_simd_choose(vectors);
        ask(at, &at->hints[vectors], &warm[vectors]);
    }
    bool alike = same_bytes(&warm[0], &warm[1], sizeof warm[0]) &&
                 same_bytes(&at->hints[0], &at->hints[1], sizeof at->hints[0]);
    require_sound(at, alike ? NULL : "the builds differ");
    const test_body *a = &at->bodies[0];
    const test_body *b = &at->bodies[1];
    require_sound(at, oracle_check_form(a, b, INFINITY, warm));
    cz_contact cold;
    ask(at, NULL, &cold);
    if (oracle_gap(a, b, cold.normal) > warm->distance + warm->tolerance) {
        require_sound(at, "it clings to a depth that is not the least");
    }
    bool jumped = at->contact.distance < 0 &&
                  cz_dot(cz_vec3_load(at->contact.normal), cz_vec3_load(warm->normal)) < JUMP;
    at->jumps += jumped;
    if (jumped && with_search) {
        require_sound(at, oracle_check_by_search(a, b, warm));
    }
    at->contact = *warm;
}

START_TEST(one_body_passes_through_the_other)
{
    journey at = {0};
    for (size_t pairing = (size_t)_i; pairing < ROUNDS * 2 * TYPES * TYPES; pairing += TYPES) {
        set_out(&at, FAMILY_ORDINARY, pairing);
        int before = at.jumps;
        for (int tick = 0; tick < 10 * TICKS; tick++) {
            for (int axis = 0; axis < 3; axis++) {
                at.bodies[1].pose.position[axis] =
                    at.bodies[0].pose.position[axis] + at.velocity[axis] * 2 * cos(0.004 * (axis + 2) * tick);
            }
            cz_pose_advance(&at.bodies[1].pose, (const double[3]){0, 0, 0}, at.spin, 0.01);
            check_tick(&at, at.jumps < before + 2);
        }
        finish(&at);
    }
    ck_assert_int_ge(at.jumps, 12);
}
END_TEST

/* These start on or near a tie, which the slightest move breaks one way or the other. */
START_TEST(awkward_placings_drift_and_tremble)
{
    journey at = {0};
    for (size_t pairing = 0; pairing < ROUNDS * TYPES * TYPES; pairing++) {
        set_out(&at, (test_family)_i, pairing);
        double pace = pow(10, cz_random_between(&at.random, -9, -1.5));
        for (int tick = 0; tick < TICKS / 4; tick++) {
            check_tick(&at, tick == 1);
            cz_pose_advance(&at.bodies[1].pose, at.velocity, at.spin, tick % 5 < 2 ? pace : -pace);
        }
        finish(&at);
    }
}
END_TEST

START_TEST(a_damaged_or_borrowed_hint_does_no_harm)
{
    journey at = {0};
    cz_pair_hint borrowed = {0};
    for (size_t pairing = 0; pairing < ROUNDS * 2 * TYPES * TYPES; pairing++) {
        set_out(&at, FAMILY_ORDINARY, pairing);
        at.hints[0] = borrowed;
        for (int tick = 0; tick < TICKS; tick++) {
            at.hints[1] = at.hints[0];
            check_tick(&at, false);
            borrowed = at.hints[0];
            uint64_t bits = cz_random_bits(&at.random);
            at.hints[0].words[cz_random_below(&at.random, CZ_COUNT_OF(borrowed.words))] ^=
                tick % 2 ? bits : UINT64_C(1) << bits % 64;
            cz_pose_advance(&at.bodies[1].pose, at.velocity, at.spin, 0.02);
        }
        finish(&at);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("lasting contacts");
    TCase *tests = cz_test_case(suite, "journeys");
    tcase_add_loop_test(tests, one_body_passes_through_the_other, 0, TYPES);
    tcase_add_loop_test(tests, awkward_placings_drift_and_tremble, 0, FAMILY_COUNT);
    tcase_add_test(tests, a_damaged_or_borrowed_hint_does_no_harm);
    return suite;
}
