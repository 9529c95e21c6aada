/* Seeded compounds give what testing each of their parts gives. */
#include "server/collision/compound/compound.h"

#include <string.h>

#include "server/base/pose.h"
#include "server/collision/sites.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

enum {
    MOST_PARTS = 90,
    HULL_POINTS = 7,
    TRIALS = 240
};

typedef enum kind {
    COMPOUND,
    CONVEX,
    PLANE,
    MESH,
    FIELD,
    KINDS
} kind;

typedef struct body {
    cz_geometry *geometry;
    cz_pose pose;
    uint32_t part;
} body;

static const cz_pose origin = {.orientation[3] = 1};

static cz_geometry *build(cz_shape_def def)
{
    cz_error error;
    cz_geometry *geometry = NULL;
    ck_assert_ok(cz_geometry_build(&def, &geometry, &error));
    return geometry;
}

static cz_geometry *build_compound(const cz_shape_def *parts, const cz_pose *poses, size_t count)
{
    return build(
        (cz_shape_def){.type = CZ_SHAPE_COMPOUND, .parts = parts, .part_poses = poses, .part_count = count});
}

/* Square ones sit on a lattice, so that parts touch and distances tie. */
static cz_pose draw_pose(cz_random *random, double centre, double spread, bool square)
{
    cz_pose pose = origin;
    for (int axis = 0; axis < 3; axis++) {
        double offset = cz_random_between(random, -spread, spread);
        pose.position[axis] = centre + (square ? round(2 * offset) / 2 : offset);
    }
    if (!square) {
        cz_random_unit(random, pose.orientation, 4);
    }
    return pose;
}

static cz_shape_def draw_convex(cz_random *random, bool square, double *points)
{
    static const cz_shape_type types[] = {CZ_SHAPE_SPHERE,   CZ_SHAPE_BOX,  CZ_SHAPE_CAPSULE,
                                          CZ_SHAPE_CYLINDER, CZ_SHAPE_CONE, CZ_SHAPE_ELLIPSOID,
                                          CZ_SHAPE_CONVEX};
    for (int i = 0; i < 3 * HULL_POINTS; i++) {
        points[i] = square ? 0.5 : cz_random_between(random, 0.05, 0.6);
    }
    return (cz_shape_def){.type = types[cz_random_below(random, square ? 2 : CZ_COUNT_OF(types))],
                          .radius = points[0] / 2,
                          .length = points[1],
                          .size = {points[0], points[1], points[2]},
                          .radii = {points[3], points[4], points[5]},
                          .vertices = points,
                          .vertex_count = HULL_POINTS};
}

static body draw_body(cz_random *random, kind what, int trial)
{
    static const uint32_t faces[] = {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3};
    static const double corners[] = {-1, -1, -1, 3, -1, -1, -1, 3, -1, -1, -1, 3};
    static const double heights[] = {0, 0.5, 0, -0.5, 0.25, 0};
    bool square = trial % 7 == 0;
    body made = {.pose = draw_pose(random, trial % 4 ? 0 : 1e6, 2, square), .part = CZ_NO_FEATURE};
    double points[MOST_PARTS][3 * HULL_POINTS];
    cz_shape_def parts[MOST_PARTS];
    cz_pose poses[MOST_PARTS];
    size_t count = 1 + cz_random_below(random, trial % 11 ? 12 : MOST_PARTS);
    for (size_t i = 0; i < count; i++) {
        parts[i] = draw_convex(random, square, points[i]);
        poses[i] = draw_pose(random, 0.5, 1, square);
    }
    const cz_shape_def others[KINDS] = {
        [CONVEX] = parts[0],
        [PLANE] = {.type = CZ_SHAPE_PLANE},
        [MESH] = {.type = CZ_SHAPE_MESH,
                  .vertices = corners,
                  .vertex_count = 4,
                  .triangles = faces,
                  .triangle_count = 4},
        [FIELD] = {
            .type = CZ_SHAPE_HEIGHTFIELD, .size = {4, 3}, .heights = heights, .rows = 2, .columns = 3}};
    made.geometry = what == COMPOUND ? build_compound(parts, poses, count) : build(others[what]);
    return made;
}

static size_t count_pieces(const body *whole)
{
    return CZ_MAX(cz_geometry_part_count(whole->geometry), 1);
}

static body piece_of(const body *whole, size_t index)
{
    body piece = *whole;
    if (cz_geometry_part_count(whole->geometry)) {
        piece.geometry = (cz_geometry *)cz_geometry_part(whole->geometry, index, &whole->pose, &piece.pose);
        piece.part = (uint32_t)index;
    }
    return piece;
}

/* The compound is on either side, in turn. */
static cz_random draw_pair(int trial, body *pair)
{
    cz_random random = {(uint64_t)trial};
    int side = trial / KINDS % 2;
    pair[side] = draw_body(&random, COMPOUND, trial);
    pair[!side] = draw_body(&random, (kind)(trial % KINDS), trial);
    return random;
}

static void free_pair(body *pair)
{
    cz_geometry_free(pair[0].geometry);
    cz_geometry_free(pair[1].geometry);
}

static void gather_from_every_pair(const body *pair, double margin, cz_sites *all)
{
    cz_sites own = {0};
    cz_sites_clear(all);
    for (size_t i = 0; i < count_pieces(&pair[0]) * count_pieces(&pair[1]); i++) {
        body a = piece_of(&pair[0], i / count_pieces(&pair[1]));
        body b = piece_of(&pair[1], i % count_pieces(&pair[1]));
        bool kept = cz_pair_sites(a.geometry, &a.pose, b.geometry, &b.pose, margin, NULL, &own);
        for (cz_site *site = own.list.items; site && site < own.list.items + own.list.count; site++) {
            site->features[0][0] = CZ_MIN(site->features[0][0], a.part);
            site->features[0][1] = CZ_MIN(site->features[0][1], b.part);
            kept &= cz_sites_add(all, site);
        }
        all->enclosed |= own.enclosed;
        if (!kept) {
            ck_abort_msg("out of memory");
        }
    }
    cz_sites_order(all);
    cz_sites_free(&own);
}

START_TEST(sites_are_those_of_every_part)
{
    cz_sites got = {0};
    cz_sites expected = {0};
    size_t total = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        body pair[2];
        draw_pair(trial, pair);
        double margin = trial % 3 * 0.25;
        ck_assert(cz_pair_sites(pair[0].geometry, &pair[0].pose, pair[1].geometry, &pair[1].pose, margin,
                                NULL, &got));
        gather_from_every_pair(pair, margin, &expected);
        bool same = got.list.count == expected.list.count && got.enclosed == expected.enclosed && !got.cut;
        for (size_t i = 0; same && i < got.list.count; i++) {
            const cz_site *a = &got.list.items[i];
            const cz_site *b = &expected.list.items[i];
            same = a->contact.distance == b->contact.distance &&
                   a->contact.point_count == b->contact.point_count &&
                   a->contact.normal[0] == b->contact.normal[0] && a->features[0][0] == b->features[0][0] &&
                   a->features[0][1] == b->features[0][1];
        }
        ck_assert_msg(same, "trial %d", trial);
        total += got.list.count;
        free_pair(pair);
    }
    ck_assert_uint_gt(total, TRIALS);
    cz_sites_free(&got);
    cz_sites_free(&expected);
}
END_TEST

START_TEST(the_distance_is_the_least_of_every_part_whatever_the_margin)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        body pair[2];
        draw_pair(trial, pair);
        cz_effort effort = 0;
        cz_distance got;
        double least = INFINITY;
        for (size_t i = 0; i < count_pieces(&pair[0]) * count_pieces(&pair[1]); i++) {
            body a = piece_of(&pair[0], i / count_pieces(&pair[1]));
            body b = piece_of(&pair[1], i % count_pieces(&pair[1]));
            ck_assert(
                cz_pair_distance(a.geometry, &a.pose, b.geometry, &b.pose, INFINITY, NULL, &got, &effort));
            least = fmin(least, got.distance);
        }
        const double margins[] = {INFINITY, fmax(least, 0) + 1e-3, least - 1e-3};
        for (size_t i = 0; i < CZ_COUNT_OF(margins); i++) {
            bool found = cz_pair_distance(pair[0].geometry, &pair[0].pose, pair[1].geometry, &pair[1].pose,
                                          margins[i], NULL, &got, &effort);
            ck_assert_msg(found ? got.distance == least && least <= margins[i] : least > margins[i],
                          "trial %d, margin %g: %.17g for %.17g", trial, margins[i], got.distance, least);
        }
        free_pair(pair);
    }
}
END_TEST

/* A hit that collides comes before all others. */
static double rank_of(bool found, const cz_hit *hit)
{
    return !found ? INFINITY : hit->collides ? -1 : hit->distance;
}

static double cast(const body *shape, const body *target, cz_vec3 direction, cz_hit *hit)
{
    cz_slide slide = {shape->geometry, shape->pose, direction, 8, 8};
    return rank_of(cz_slide_hits(&slide, target->geometry, &target->pose, hit, &(cz_effort){0}), hit);
}

static double shoot(const cz_ray *ray, const body *target, cz_hit *hit)
{
    return rank_of(cz_geometry_ray(target->geometry, &target->pose, ray, hit, &(cz_effort){0}), hit);
}

START_TEST(rays_and_casts_meet_the_first_part)
{
    size_t travels = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        body pair[2];
        cz_random random = draw_pair(trial, pair);
        double way[3] = {0, 0, -1};
        if (trial % 7) {
            cz_random_unit(&random, way, 3);
        }
        for (int axis = 0; axis < 3; axis++) {
            pair[0].pose.position[axis] = pair[1].pose.position[axis] - 4 * way[axis];
        }
        cz_ray ray = {cz_vec3_load(pair[0].pose.position), cz_vec3_load(way), INFINITY};
        cz_hit hit;
        double first_cast = INFINITY;
        double first_ray = INFINITY;
        for (size_t i = 0; i < count_pieces(&pair[0]) * count_pieces(&pair[1]); i++) {
            body a = piece_of(&pair[0], i / count_pieces(&pair[1]));
            body b = piece_of(&pair[1], i % count_pieces(&pair[1]));
            first_cast = fmin(first_cast, cast(&a, &b, ray.direction, &hit));
            first_ray = fmin(first_ray, shoot(&ray, &b, &hit));
        }
        ck_assert_msg(cast(&pair[0], &pair[1], ray.direction, &hit) == first_cast, "cast %d", trial);
        ck_assert_msg(shoot(&ray, &pair[1], &hit) == first_ray, "ray %d", trial);
        if (isfinite(first_ray) && cz_geometry_part_count(pair[1].geometry)) {
            body named = piece_of(&pair[1], hit.feature);
            ck_assert(shoot(&ray, &named, &hit) == first_ray);
        }
        travels += isfinite(first_cast) && first_cast > 0;
        free_pair(pair);
    }
    ck_assert_uint_gt(travels, TRIALS / 4);
}
END_TEST

START_TEST(bounds_hold_every_part_and_little_more)
{
    for (int trial = 1; trial < TRIALS; trial += 2) {
        cz_random random = {(uint64_t)trial};
        body whole = draw_body(&random, COMPOUND, trial);
        cz_dop bounds;
        cz_geometry_bounds(whole.geometry, &whole.pose, 0.125, &(cz_bounds_hint){0}, &bounds);
        for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
            double below = INFINITY;
            double above = INFINITY;
            for (size_t i = 0; i < count_pieces(&whole); i++) {
                body part = piece_of(&whole, i);
                cz_dop own;
                cz_geometry_bounds(part.geometry, &part.pose, 0.125, NULL, &own);
                below = fmin(below, own.low[axis] - bounds.low[axis]);
                above = fmin(above, bounds.high[axis] - own.high[axis]);
            }
            /* Both are rounded to floats. Many round parts count as their boxes. */
            ck_assert_double_ge(fmin(below, above), -1e-6);
            ck_assert_double_le(fmax(below, above), count_pieces(&whole) > 32 ? 0.7 : 1e-6);
        }
        cz_geometry_free(whole.geometry);
    }
}
END_TEST

START_TEST(a_box_in_pieces_has_the_matter_of_the_box)
{
    const cz_pose turn = {{3, -2, 5}, {0.1, 0.7, -0.1, 0.7}};
    cz_mat3 rotation = cz_mat3_of_quaternion(turn.orientation);
    cz_shape_def parts[] = {{.type = CZ_SHAPE_BOX, .size = {1, 2, 3}},
                            {.type = CZ_SHAPE_BOX, .size = {3, 2, 3}}};
    cz_pose poses[] = {turn, turn};
    for (int i = 0; i < 2; i++) {
        cz_vec3_store(poses[i].position, cz_add(cz_vec3_load(turn.position),
                                                cz_rotate(&rotation, (cz_vec3){i ? 0.5 : -1.5, 0, 0})));
    }
    cz_geometry *whole = build_compound(parts, poses, 2);
    const cz_solid *solid = cz_geometry_solid(whole);
    ck_assert_double_eq_tol(solid->volume, 24, 1e-13);
    ck_assert_double_eq_tol(solid->thickness, 2, 1e-13);
    ck_assert_double_lt(cz_length(cz_sub(cz_vec3_load(solid->centre), cz_vec3_load(turn.position))), 1e-14);
    ck_assert_double_ge(solid->radius, sqrt(29) / 2);
    static const cz_vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    static const double moments[3] = {13.0 / 12, 25.0 / 12, 20.0 / 12};
    cz_mat3 principal = cz_mat3_of_quaternion(solid->axes);
    for (int i = 0; i < 3; i++) {
        cz_vec3 at = cz_unrotate(&principal, cz_rotate(&rotation, axes[i]));
        double moment =
            cz_dot((cz_vec3){at.x * at.x, at.y * at.y, at.z * at.z}, cz_vec3_load(solid->moments));
        ck_assert_double_eq_tol(moment, moments[i], 1e-13);
    }
    cz_geometry_free(whole);
}
END_TEST

START_TEST(a_heap_of_parts_is_cut_and_says_so)
{
    enum {
        HEAPED = 1100
    };
    static cz_shape_def balls[HEAPED];
    for (size_t i = 0; i < HEAPED; i++) {
        balls[i] = (cz_shape_def){.type = CZ_SHAPE_SPHERE, .radius = 1};
    }
    cz_geometry *few = build_compound(balls, NULL, 4);
    cz_geometry *heap = build_compound(balls, NULL, HEAPED);
    cz_sites sites = {0};
    ck_assert(cz_pair_sites(few, &origin, heap, &(cz_pose){{1, 0, 0}, {0, 0, 0, 1}}, 0, NULL, &sites));
    ck_assert(sites.cut && sites.list.count == CZ_MAX_SITES && sites.list.items->contact.converged);
    /* Every two boxes overlap, and no two balls. */
    ck_assert(cz_pair_sites(heap, &origin, heap, &(cz_pose){{1.5, 1.5, 1.5}, {0, 0, 0, 1}}, 0, NULL, &sites));
    ck_assert(sites.cut && sites.list.count == 1 && !sites.list.items->contact.converged);
    cz_sites_free(&sites);
    cz_geometry_free(few);
    cz_geometry_free(heap);
}
END_TEST

START_TEST(building_survives_each_failed_allocation)
{
    cz_shape_def parts[] = {{.type = CZ_SHAPE_BOX, .size = {1, 2, 3}},
                            {.type = CZ_SHAPE_SPHERE, .radius = 1}};
    cz_shape_def def = {.type = CZ_SHAPE_COMPOUND, .parts = parts, .part_count = 2};
    bool past_the_last = false;
    for (long allowed = 0; !past_the_last; allowed++) {
        cz_geometry *geometry = NULL;
        cz_memory_fail_after(allowed);
        cz_status status = cz_geometry_build(&def, &geometry, NULL);
        past_the_last = cz_memory_fail_after(-1);
        ck_assert_int_eq(status, past_the_last ? CZ_OK : CZ_ERROR_MEMORY);
        cz_geometry_free(geometry);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("compound");
    TCase *tests = cz_test_case(suite, "parts");
    tcase_add_test(tests, sites_are_those_of_every_part);
    tcase_add_test(tests, the_distance_is_the_least_of_every_part_whatever_the_margin);
    tcase_add_test(tests, rays_and_casts_meet_the_first_part);
    tcase_add_test(tests, bounds_hold_every_part_and_little_more);
    tcase_add_test(tests, a_box_in_pieces_has_the_matter_of_the_box);
    tcase_add_test(tests, a_heap_of_parts_is_cut_and_says_so);
    tcase_add_test(tests, building_survives_each_failed_allocation);
    return suite;
}
