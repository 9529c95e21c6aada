/* Rays and shape casts. A hit is proved by the oracle's support function, which shows that nothing is met
 * sooner, and by the distance there; a miss by the least distance along the way. */
#include <stdlib.h>

#include "server/base/simd.h"
#include "server/collision/swept/slide.h"
#include "tests/support/test.h"
#include "tests/unit/convex/oracle.h"

enum {
    SHAPE_TYPES = CZ_SHAPE_CONVEX
};

static const cz_pose origin = {.orientation[3] = 1};

static cz_geometry *build(cz_shape_def def)
{
    cz_geometry *geometry;
    ck_assert_int_eq(cz_geometry_build(&def, &geometry, NULL), CZ_OK);
    return geometry;
}

static cz_pose pose_at(cz_vec3 position)
{
    return (cz_pose){{position.x, position.y, position.z}, {0, 0, 0, 1}};
}

static cz_vec3 unit(cz_vec3 v)
{
    return cz_scale(v, 1 / cz_length(v));
}

static bool same_hit(const cz_hit *a, const cz_hit *b)
{
    return a->distance == b->distance && cz_length(cz_sub(a->point, b->point)) == 0 &&
           cz_length(cz_sub(a->normal, b->normal)) == 0 && a->collides == b->collides;
}

/* Also checks that the portable code gives the same. */
static bool cast_ray(const cz_geometry *body, const cz_pose *pose, cz_ray ray, cz_hit *hit)
{
    cz_hit portable;
    cz_simd_choose(false);
    bool also = cz_geometry_ray(body, pose, &ray, &portable, &(cz_effort){0});
    cz_simd_choose(true);
    bool hits = cz_geometry_ray(body, pose, &ray, hit, &(cz_effort){0});
    if (hits != also || (hits && !same_hit(hit, &portable))) {
        ck_abort_msg("the two builds differ");
    }
    return hits;
}

static cz_contact contact_after(const cz_slide *slide, double travel, const cz_geometry *body,
                                const cz_pose *pose)
{
    cz_pose place = slide->start;
    cz_vec3_store(place.position, cz_add_scaled(cz_vec3_load(place.position), slide->direction, travel));
    cz_contact contact;
    cz_pair_contact(slide->shape, &place, body, pose, INFINITY, NULL, &contact);
    return contact;
}

/* The distance is convex in the travel, so a golden section finds its least. */
static double least_distance(const cz_slide *slide, const cz_geometry *body, const cz_pose *pose)
{
    double ends[2] = {0, slide->length};
    double best = 0.381966 * slide->length;
    double least = contact_after(slide, best, body, pose).distance;
    for (int i = 0; i < 45; i++) {
        int wider = ends[1] - best > best - ends[0];
        double travel = best + 0.381966 * (ends[wider] - best);
        double distance = contact_after(slide, travel, body, pose).distance;
        if (distance < least) {
            ends[!wider] = best;
            best = travel;
            least = distance;
        } else {
            ends[wider] = travel;
        }
    }
    return least;
}

/* NULL, or the promise that is broken. */
static const char *judge(const test_body *mover, const cz_slide *slide, const test_body *body,
                         const cz_geometry *geometry, const cz_hit *hit)
{
    cz_contact there = contact_after(slide, hit ? hit->distance : 0, geometry, &body->pose);
    double tolerance = there.tolerance + 16 * DBL_EPSILON * slide->length;
    if (slide->shape == cz_geometry_point() && body->def.type == CZ_SHAPE_PLANE) {
        tolerance += 1e-9; /* to a ray, a plane is a metre across */
    }
    if (!hit) {
        return least_distance(slide, geometry, &body->pose) >= -3 * tolerance ? NULL : "it missed a body";
    }
    if (hit->collides) {
        return hit->distance == 0 && there.distance <= tolerance ? NULL : "it does not start inside";
    }
    if (!hit->converged || fabs(cz_length(hit->normal) - 1) > 1e-12 || fabs(there.distance) > 2 * tolerance) {
        return "it does not touch at the hit";
    }
    cz_slide at_point = {.shape = cz_geometry_point(), .start = pose_at(hit->point)};
    if (fabs(contact_after(&at_point, 0, geometry, &body->pose).distance) > 2 * tolerance) {
        return "the point is not on the body";
    }
    double towards[3];
    cz_vec3_store(towards, cz_neg(hit->normal));
    double closing = -cz_dot(hit->normal, slide->direction);
    double gap = oracle_gap(mover, body, towards) - closing * hit->distance;
    return closing >= -CZ_LEAST_CLOSING && gap >= -2 * tolerance ? NULL
                                                                 : "the normal does not prove the way clear";
}

static cz_vec3 random_direction(cz_random *random)
{
    double direction[3];
    cz_random_unit(random, direction, 3);
    for (int i = 0; cz_random_below(random, 3) == 0 && i < 3; i++) {
        direction[cz_random_below(random, 3)] = i ? 1 : 0;
    }
    return unit(cz_vec3_load(direction));
}

static double size_of(const cz_geometry *geometry)
{
    double diameter = cz_geometry_diameter(geometry);
    return isfinite(diameter) && diameter > 0 ? diameter : 1;
}

/* Rays from inside, near and far, through the middle, the surface and the space around. */
START_TEST(rays_meet_awkward_shapes_where_they_should)
{
    cz_random random = {(uint64_t)_i};
    size_t hits = 0;
    for (int trial = 0; trial < 3000; trial++) {
        test_body body;
        test_random_body(&random, (test_family)_i, (cz_shape_type)(1 + trial % SHAPE_TYPES), &body);
        cz_geometry *geometry = test_build(&body);
        double size = size_of(geometry);
        cz_slide slide = {cz_geometry_point(), body.pose, random_direction(&random), 0, INFINITY};
        cz_mat3 turn = cz_mat3_of_quaternion(body.pose.orientation);
        cz_vec3 aim = cz_add(cz_vec3_load(body.pose.position),
                             cz_rotate(&turn, cz_vec3_load(cz_geometry_solid(geometry)->centre)));
        aim = cz_add_scaled(aim, random_direction(&random), size * 0.25 * cz_random_below(&random, 3));
        slide.start = pose_at(aim);
        if (cz_random_below(&random, 3) == 0) {
            aim = cz_vec3_load(contact_after(&slide, 0, geometry, &body.pose).points[0].b);
        }
        slide.direction = cz_random_below(&random, 2) ? slide.direction : cz_rotate(&turn, slide.direction);
        double back = size * (double[]){0, 0.25, 2, 2, 1e4}[cz_random_below(&random, 5)];
        cz_ray ray = {cz_add_scaled(aim, slide.direction, -back), slide.direction, back + 2 * size};
        slide.start = pose_at(ray.origin);
        slide.length = ray.limit;
        test_body point = {.def.type = CZ_SHAPE_SPHERE, .pose = slide.start};
        cz_hit hit;
        bool met = cast_ray(geometry, &body.pose, ray, &hit);
        const char *fault = judge(&point, &slide, &body, geometry, met ? &hit : NULL);
        ck_assert_msg(!fault, "ray %d at shape type %d: %s", trial, body.def.type, fault);
        hits += met && !hit.collides;
        cz_geometry_free(geometry);
    }
    ck_assert_uint_gt(hits, 500);
}
END_TEST

/* Many of these pairs touch or nearly do, half way along the cast or at its start. */
START_TEST(casts_stop_at_awkward_shapes_where_they_should)
{
    cz_random random = {(uint64_t)_i + 100};
    size_t hits = 0;
    for (int trial = 0; trial < 10 * SHAPE_TYPES * SHAPE_TYPES - 1; trial++) {
        cz_shape_type types[2] = {1 + trial % SHAPE_TYPES, 1 + trial / SHAPE_TYPES % SHAPE_TYPES};
        if (types[0] == CZ_SHAPE_PLANE && types[1] == CZ_SHAPE_PLANE) {
            continue;
        }
        test_body pair[2];
        test_random_pair(&random, (test_family)_i, types[0], types[1], pair);
        cz_geometry *shapes[2] = {test_build(&pair[0]), test_build(&pair[1])};
        double size = fmax(types[0] == CZ_SHAPE_PLANE ? 0 : size_of(shapes[0]),
                           types[1] == CZ_SHAPE_PLANE ? 0 : size_of(shapes[1]));
        cz_vec3 direction = random_direction(&random);
        double back = cz_random_below(&random, 4) ? 3 * size : 0;
        cz_vec3_store(pair[0].pose.position,
                      cz_add_scaled(cz_vec3_load(pair[0].pose.position), direction, -back));
        cz_slide slide = {shapes[0], pair[0].pose, direction, 7 * size, INFINITY};
        cz_hit hit;
        bool met = cz_slide_hits(&slide, shapes[1], &pair[1].pose, &hit, &(cz_effort){0});
        const char *fault = judge(&pair[0], &slide, &pair[1], shapes[1], met ? &hit : NULL);
        ck_assert_msg(!fault, "cast %d of shape type %d at %d: %s", trial, types[0], types[1], fault);
        hits += met && !hit.collides;
        cz_geometry_free(shapes[0]);
        cz_geometry_free(shapes[1]);
    }
    ck_assert_uint_gt(hits, 100);
}
END_TEST

START_TEST(a_distance_is_the_contacts_and_does_not_depend_on_the_margin)
{
    cz_random random = {(uint64_t)_i + 200};
    for (int trial = 0; trial < 3000; trial++) {
        test_body pair[2];
        test_random_pair(&random, (test_family)_i, (cz_shape_type)(1 + trial % SHAPE_TYPES),
                         trial % 3 ? (cz_shape_type)(1 + trial / SHAPE_TYPES % 6) : CZ_SHAPE_CONVEX, pair);
        cz_geometry *a = test_build(&pair[0]);
        cz_geometry *b = test_build(&pair[1]);
        cz_contact contact;
        cz_distance found[2];
        cz_effort effort = 0;
        cz_pair_contact(a, &pair[0].pose, b, &pair[1].pose, INFINITY, NULL, &contact);
        double margins[2] = {INFINITY,
                             fmax(contact.distance, 0) * (1 + 32 * DBL_EPSILON) + contact.tolerance};
        for (int i = 0; i < 2; i++) {
            ck_assert(
                cz_pair_distance(a, &pair[0].pose, b, &pair[1].pose, margins[i], NULL, &found[i], &effort) &&
                found[i].distance == contact.distance && found[i].tolerance == contact.tolerance &&
                cz_length(cz_sub(found[i].normal, cz_vec3_load(contact.normal))) == 0 &&
                cz_length(cz_sub(found[i].on_b, found[0].on_b)) == 0);
        }
        cz_geometry_free(a);
        cz_geometry_free(b);
    }
}
END_TEST

static void expect_ray(cz_shape_def def, cz_vec3 from, cz_vec3 direction, double distance, cz_vec3 normal)
{
    cz_geometry *body = build(def);
    cz_hit hit;
    ck_assert(cast_ray(body, &origin, (cz_ray){from, unit(direction), INFINITY}, &hit) && !hit.collides);
    ck_assert_double_eq_tol(hit.distance, distance, 1e-14 * distance);
    ck_assert_double_le(cz_length(cz_sub(hit.normal, unit(normal))), 1e-14);

    /* From the hit, a ray that goes back leaves freely; and one that stops short misses. */
    ck_assert(!cast_ray(body, &origin, (cz_ray){from, unit(direction), 0.999 * distance}, &(cz_hit){0}));
    ck_assert(
        !cast_ray(body, &origin, (cz_ray){hit.point, cz_neg(unit(direction)), INFINITY}, &(cz_hit){0}) ||
        (def.type == CZ_SHAPE_CONVEX && def.vertex_count == 3));
    cz_geometry_free(body);
}

START_TEST(rays_have_their_closed_forms)
{
    cz_vec3 up = {0, 0, 1};
    cz_vec3 down = {0, 0, -1};
    cz_shape_def cone = {.type = CZ_SHAPE_CONE, .radius = 2, .length = 2};
    expect_ray(cone, (cz_vec3){0, 0, 5}, down, 4, up);
    expect_ray(cone, (cz_vec3){0, 0, -5}, up, 4, down);
    expect_ray(cone, (cz_vec3){1, 0, 5}, down, 5, (cz_vec3){1, 0, 1});
    expect_ray(cone, (cz_vec3){3, 0, 2}, (cz_vec3){-1, 0, -1}, 2 * sqrt(2),
               (cz_vec3){1, 0, 1}); /* parallel */
    cz_shape_def capsule = {.type = CZ_SHAPE_CAPSULE, .radius = 5, .length = 2};
    expect_ray(capsule, (cz_vec3){3, 0, 9}, down, 4, (cz_vec3){3, 0, 4});
    expect_ray(capsule, (cz_vec3){3, 9, 0.5}, (cz_vec3){0, -1, 0}, 5, (cz_vec3){3, 4, 0});
    expect_ray((cz_shape_def){.type = CZ_SHAPE_SPHERE, .radius = 5}, (cz_vec3){3, 0, 1e12}, down, 1e12 - 4,
               (cz_vec3){3, 0, 4});
    expect_ray((cz_shape_def){.type = CZ_SHAPE_ELLIPSOID, .radii = {10, 1, 5}}, (cz_vec3){6, 0, 9}, down, 5,
               (cz_vec3){3, 0, 8});
    expect_ray((cz_shape_def){.type = CZ_SHAPE_PLANE}, (cz_vec3){1, 2, 4}, (cz_vec3){3, 0, -4}, 5, up);
    expect_ray((cz_shape_def){.type = CZ_SHAPE_BOX, .size = {2, 2, 0}}, (cz_vec3){-3, 0, -4},
               (cz_vec3){3, 0, 4}, 5, down);
    expect_ray((cz_shape_def){.type = CZ_SHAPE_CYLINDER, .radius = 1}, (cz_vec3){-3, 0, 4},
               (cz_vec3){3, 0, -4}, 5, up);
    const double triangle[] = {-1, -1, 0, 2, -1, 0, -1, 2, 0};
    expect_ray((cz_shape_def){.type = CZ_SHAPE_CONVEX, .vertices = triangle, .vertex_count = 3},
               (cz_vec3){-3, 0, 4}, (cz_vec3){3, 0, -4}, 5, up);
}
END_TEST

/* A body with no thickness is never sunk into, so the least distance cannot show that it was missed. */
START_TEST(nothing_passes_through_a_sheet)
{
    cz_random random = {5};
    const double triangle[] = {-2, -2, 1, 4, -2, -1, -2, 4, 0};
    cz_geometry *sheets[] = {
        build((cz_shape_def){.type = CZ_SHAPE_CONVEX, .vertices = triangle, .vertex_count = 3}),
        build((cz_shape_def){.type = CZ_SHAPE_BOX, .size = {2, 3, 0}}),
        build((cz_shape_def){.type = CZ_SHAPE_BOX, .size = {2, 3, 1e-10}}),
        build((cz_shape_def){.type = CZ_SHAPE_CYLINDER, .radius = 1})};
    for (int trial = 0; trial < 8000; trial++) {
        cz_pose pose = origin;
        cz_random_unit(&random, pose.orientation, 4);
        double direction[3];
        cz_random_unit(&random, direction, 3);
        cz_ray ray = {cz_scale(cz_vec3_load(direction), -100), cz_vec3_load(direction), INFINITY};
        const cz_geometry *sheet = sheets[trial % 4];
        cz_slide slide = {trial % 8 < 4 ? cz_geometry_point() : sheet, pose, ray.direction, INFINITY,
                          INFINITY};
        cz_vec3_store(slide.start.position, ray.origin);
        cz_hit hits[2];
        ck_assert_msg(cast_ray(sheet, &pose, ray, &hits[0]), "ray %d", trial);
        ck_assert_msg(cz_slide_hits(&slide, sheet, &pose, &hits[1], &(cz_effort){0}), "cast %d", trial);
        for (int i = 0; i < 2; i++) {
            double closing = -cz_dot(hits[i].normal, ray.direction);
            ck_assert(closing > 0 && fabs(hits[i].distance - 100) * closing < (trial % 4 == 3 ? 2e-6 : 8e-9));
        }
    }
    for (int i = 0; i < 4; i++) {
        cz_geometry_free(sheets[i]);
    }
}
END_TEST

/* Too many facets for planes. It lies between two balls. */
START_TEST(a_large_hull_is_met_on_its_surface)
{
    enum {
        COUNT = 20000
    };
    cz_random random = {9};
    double *vertices = calloc(3 * COUNT, sizeof *vertices);
    for (int i = 0; i < COUNT; i++) {
        cz_random_unit(&random, vertices + 3 * i, 3);
    }
    cz_geometry *hull =
        build((cz_shape_def){.type = CZ_SHAPE_CONVEX, .vertices = vertices, .vertex_count = COUNT});
    for (int trial = 0; trial < 300; trial++) {
        cz_vec3 direction = random_direction(&random);
        cz_vec3 aside = cz_scale(unit(cz_cross(direction, (cz_vec3){0.3, 0.5, 0.7})), trial / 250.0);
        cz_hit hit;
        bool met =
            cast_ray(hull, &origin, (cz_ray){cz_add_scaled(aside, direction, -5), direction, INFINITY}, &hit);
        ck_assert(met ? trial < 250 && cz_length(hit.point) > 0.995 : trial > 248);
        double highest = -INFINITY;
        for (int i = 0; met && i < COUNT; i++) {
            highest = fmax(highest, cz_dot(hit.normal, cz_sub(cz_vec3_load(vertices + 3 * i), hit.point)));
        }
        ck_assert(!met || fabs(highest) < 2e-9);
    }
    cz_geometry_free(hull);
    free(vertices);
}
END_TEST

/* Each shape stands on a tile, in a world that is turned any way, and slides over the seam to the next. */
START_TEST(a_resting_shape_glides_and_lifts_but_does_not_sink)
{
    static const cz_shape_def defs[] = {{.type = CZ_SHAPE_BOX, .size = {1, 1, 1}},
                                        {.type = CZ_SHAPE_SPHERE, .radius = 0.5},
                                        {.type = CZ_SHAPE_CAPSULE, .radius = 0.25, .length = 0.5},
                                        {.type = CZ_SHAPE_CYLINDER, .radius = 0.4, .length = 1},
                                        {.type = CZ_SHAPE_CONE, .radius = 0.4, .length = 1},
                                        {.type = CZ_SHAPE_ELLIPSOID, .radii = {0.3, 0.7, 0.5}}};
    cz_random random = {(uint64_t)_i};
    cz_geometry *shape = build(defs[_i]);
    cz_geometry *tile = build((cz_shape_def){.type = CZ_SHAPE_BOX, .size = {4, 4, 1}});
    cz_geometry *plane = build((cz_shape_def){.type = CZ_SHAPE_PLANE});
    for (int trial = 0; trial < 300; trial++) {
        cz_pose floor = origin;
        if (trial > 1) {
            cz_random_unit(&random, floor.orientation, 4);
        }
        cz_mat3 turn = cz_mat3_of_quaternion(floor.orientation);
        cz_pose tiles[2] = {floor, floor};
        cz_vec3_store(tiles[0].position, cz_rotate(&turn, (cz_vec3){0, 0, -0.5}));
        cz_vec3_store(tiles[1].position, cz_rotate(&turn, (cz_vec3){4, 0, -0.5}));
        cz_slide slide = {shape, floor, {0, 0, 0}, INFINITY, INFINITY};
        cz_vec3_store(slide.start.position, cz_rotate(&turn, (cz_vec3){0, 0, 0.5}));
        double aside = trial % 2 ? cz_random_between(&random, -0.3, 0.3) : 0;
        for (int slope = -1; slope <= 1; slope++) {
            slide.direction = cz_rotate(&turn, unit((cz_vec3){1, aside, 0.01 * slope}));
            cz_hit hit;
            cz_effort effort = 0;
            ck_assert_msg(cz_slide_hits(&slide, tile, &tiles[1], &hit, &effort) == (slope < 0), "%d %d",
                          trial, slope);
            ck_assert(cz_slide_hits(&slide, plane, &floor, &hit, &effort) == (slope < 0));
            ck_assert(cz_slide_hits(&slide, tile, &tiles[0], &hit, &effort) == (slope < 0));
            ck_assert(slope >= 0 || (hit.distance == 0 && !hit.collides));
        }
    }
    cz_geometry_free(shape);
    cz_geometry_free(tile);
    cz_geometry_free(plane);
}
END_TEST

START_TEST(a_graze_is_told_from_a_hit)
{
    cz_geometry *ball = build((cz_shape_def){.type = CZ_SHAPE_SPHERE, .radius = 0.5});
    for (int digits = 1; digits <= 8; digits++) {
        for (int side = -1; side <= 1; side++) {
            double offset = 1 + side * pow(10, -digits);
            cz_slide slide = {ball, pose_at((cz_vec3){-50, offset, 0}), {1, 0, 0}, INFINITY, INFINITY};
            cz_hit hit;
            ck_assert(cz_slide_hits(&slide, ball, &origin, &hit, &(cz_effort){0}) == (side < 0));
            ck_assert(side >= 0 || (hit.distance < 50 && fabs(hypot(hit.distance - 50, offset) - 1) < 1e-9));
        }
    }
    cz_geometry_free(ball);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("casts");
    TCase *all = cz_test_case(suite, "all");
    tcase_add_loop_test(all, rays_meet_awkward_shapes_where_they_should, 0, FAMILY_COUNT);
    tcase_add_loop_test(all, casts_stop_at_awkward_shapes_where_they_should, 0, FAMILY_COUNT);
    tcase_add_loop_test(all, a_distance_is_the_contacts_and_does_not_depend_on_the_margin, 0, FAMILY_COUNT);
    tcase_add_test(all, rays_have_their_closed_forms);
    tcase_add_test(all, nothing_passes_through_a_sheet);
    tcase_add_test(all, a_large_hull_is_met_on_its_surface);
    tcase_add_loop_test(all, a_resting_shape_glides_and_lifts_but_does_not_sink, 0, 6);
    tcase_add_test(all, a_graze_is_told_from_a_hit);
    return suite;
}
