/* Times of impact and closest approaches of rigid bodies: known answers, and dense samples of the distance.
 */
#include "server/base/memory.h"
#include "server/base/pose.h"
#include "server/collision/mesh/deformed.h"
#include "server/collision/sites.h"
#include "server/collision/swept/duel.h"
#include "server/collision/swept/passage.h"
#include "tests/support/test.h"
#include "tests/unit/convex/bodies.h"

enum {
    SHEET_CELLS = 12
};

static const cz_vec3 none;

static cz_geometry *build(cz_shape_def def)
{
    cz_geometry *geometry;
    ck_assert_int_eq(cz_geometry_build(&def, &geometry, NULL), CZ_OK);
    return geometry;
}

static cz_geometry *ball(double radius)
{
    return build((cz_shape_def){.type = CZ_SHAPE_SPHERE, .radius = radius});
}

static cz_geometry *box(double x, double y, double z)
{
    return build((cz_shape_def){.type = CZ_SHAPE_BOX, .size = {x, y, z}});
}

/* A square about the z axis, with hills of the given height. */
static cz_geometry *sheet(double side, double hills, size_t cells, cz_shape_type type)
{
    double vertices[(SHEET_CELLS + 1) * (SHEET_CELLS + 1)][3];
    double heights[CZ_COUNT_OF(vertices)];
    uint32_t triangles[SHEET_CELLS * SHEET_CELLS][6];
    uint32_t width = (uint32_t)cells + 1;
    for (uint32_t i = 0; i < width * width; i++) {
        uint32_t row = i / width;
        vertices[i][0] = side * ((i % width) / (double)cells - .5);
        vertices[i][1] = side * (row / (double)cells - .5);
        vertices[i][2] = heights[i] = hills * sin(2.3 * i);
        if (i % width < cells && row < cells) {
            memcpy(triangles[i - row], (uint32_t[]){i, i + 1, i + width + 1, i, i + width + 1, i + width},
                   sizeof *triangles);
        }
    }
    return build(
        type == CZ_SHAPE_MESH
            ? (cz_shape_def){.type = type,
                             .vertices = *vertices,
                             .vertex_count = (size_t)width * width,
                             .triangles = *triangles,
                             .triangle_count = 2 * cells * cells}
            : (cz_shape_def){
                  .type = type, .size = {side, side}, .heights = heights, .rows = width, .columns = width});
}

static cz_flight flight_of(const cz_geometry *geometry, cz_vec3 from, cz_vec3 shift, cz_vec3 turn)
{
    cz_pose start = {{from.x, from.y, from.z}, {0, 0, 0, 1}};
    return (cz_flight){geometry, cz_path_of_motion(&start, none, shift, turn)};
}

static void free_flights(const cz_flight *a, const cz_flight *b)
{
    cz_geometry_free((cz_geometry *)a->geometry);
    cz_geometry_free((cz_geometry *)b->geometry);
}

static cz_distance distance_at(const cz_flight *a, const cz_flight *b, double time)
{
    cz_moment moment;
    ck_assert(cz_pair_look(a, b, time, INFINITY, &moment));
    return moment.contact;
}

static bool passes(const cz_flight *a, const cz_flight *b, double margin, cz_passage *passage)
{
    cz_contact now;
    bool near = cz_pair_contact(a->geometry, &a->path.end, b->geometry, &b->path.end, margin, NULL, &now);
    return cz_pair_passage(a, b, margin, near ? &now : NULL, passage);
}

static cz_vec3 draw_vector(cz_random *random, double most)
{
    double unit[3];
    cz_random_unit(random, unit, 3);
    return cz_scale(cz_vec3_load(unit), cz_random_between(random, 0, most));
}

START_TEST(a_path_keeps_its_pivot_on_a_line_and_finds_its_turn)
{
    cz_random random = {1};
    for (int trial = 0; trial < 300; trial++) {
        cz_pose start = {{1, 2, 3}, {0}};
        cz_random_unit(&random, start.orientation, 4);
        cz_vec3 pivot = draw_vector(&random, 2);
        cz_vec3 shift = draw_vector(&random, 5);
        cz_vec3 turn = draw_vector(&random, trial % 2 ? 3 : 40);
        cz_path path = cz_path_of_motion(&start, pivot, shift, turn);
        cz_path found = cz_path_between(&start, &path.end, pivot, trial % 2 ? none : cz_scale(turn, 1.05));
        ck_assert_double_lt(cz_length(cz_sub(found.turn, turn)), 1e-10);
        cz_pose third = cz_path_at(&found, 1.0 / 3);
        cz_vec3 moved = cz_sub(cz_path_pivot(&path, &third), cz_path_pivot(&path, &start));
        ck_assert_double_lt(cz_length(cz_add_scaled(moved, shift, -1.0 / 3)), 1e-13);
    }
    cz_pose still = {.orientation[3] = 1};
    ck_assert_double_eq(cz_path_between(&still, &still, none, (cz_vec3){0, 0, 4 * M_PI}).turn.z, 4 * M_PI);
    ck_assert_double_eq(cz_path_between(&still, &still, none, (cz_vec3){0, 0, 1}).turn.z, 0);
}
END_TEST

START_TEST(known_impacts_come_out)
{
    cz_moment first;
    cz_passage passage;
    cz_flight a = flight_of(ball(.005), (cz_vec3){-3, 0, 0}, (cz_vec3){10, 0, 0}, none);
    cz_flight b = flight_of(ball(.005), (cz_vec3){4, .006, 0}, (cz_vec3){-10, 0, 0}, (cz_vec3){5, 6, 7});
    ck_assert(cz_pair_impact(&a, &b, 0, &first) && first.contact.converged);
    ck_assert_double_eq_tol(first.time, (7 - .008) / 20, 1e-12);
    ck_assert_double_eq_tol(first.contact.normal.y, .6, 1e-8);
    ck_assert(passes(&a, &b, 0, &passage) && passage.touched && passage.dipped && passage.converged);
    ck_assert_double_eq_tol(passage.least.contact.distance, -.004, 1e-11);
    ck_assert(cz_pair_impact(&a, &b, -.0039, &first) && !cz_pair_impact(&a, &b, -.0041, &first));
    free_flights(&a, &b);

    /* A rod that turns right round strikes a floor that it is clear of at both ends. */
    a = flight_of(build((cz_shape_def){.type = CZ_SHAPE_PLANE}), none, none, none);
    b = flight_of(box(2, 0, 0), (cz_vec3){0, 0, .5}, none, (cz_vec3){0, 2 * M_PI, 0});
    ck_assert(cz_pair_impact(&a, &b, 0, &first) && first.contact.converged);
    ck_assert_double_eq_tol(first.time, 1.0 / 12, 1e-9);
    ck_assert_double_eq_tol(first.contact.on_b.x, sqrt(.75), 1e-8);
    free_flights(&a, &b);

    /* A plane that tips over meets a point. */
    a = flight_of(build((cz_shape_def){.type = CZ_SHAPE_PLANE}), none, none, (cz_vec3){0, -3, 0});
    b = flight_of(ball(0), (cz_vec3){100, 0, 100}, none, none);
    ck_assert(cz_pair_impact(&a, &b, 0, &first) && first.contact.converged);
    ck_assert_double_eq_tol(first.time, M_PI / 12, 1e-9);
    free_flights(&a, &b);
}
END_TEST

START_TEST(a_point_does_not_pass_a_sheet_of_no_thickness)
{
    cz_random random = {2};
    cz_geometry *wall = _i == 0 ? box(1, 1, 0) : sheet(1, 0, SHEET_CELLS, CZ_SHAPE_MESH);
    cz_geometry *point = ball(0);
    for (int trial = 0; trial < 300; trial++) {
        cz_vec3 through = {trial % 3 ? cz_random_between(&random, -.5, .5) : 0, trial % 2 ? .25 : .1, 0};
        cz_vec3 shift = cz_add(draw_vector(&random, trial % 5 ? 9 : 0), (cz_vec3){0, 0, -10});
        double time = trial % 7 ? cz_random_between(&random, .01, 1) : 1;
        cz_flight a = flight_of(wall, none, none, none);
        cz_flight b = flight_of(point, cz_add_scaled(through, shift, -time), shift, none);
        cz_passage passage;
        ck_assert_msg(passes(&a, &b, 0, &passage) && passage.touched && passage.converged,
                      "trial %d: %d %d %d", trial, passage.touched, passage.dipped, passage.converged);
        ck_assert_double_eq_tol(passage.first.time, time, 2e-9);
        ck_assert_double_gt(passage.first.contact.normal.z, .99);
    }
    cz_geometry_free(wall);
    cz_geometry_free(point);
}
END_TEST

START_TEST(a_body_that_comes_in_under_a_height_field_has_a_time)
{
    cz_flight field = flight_of(sheet(2, .1, 5, CZ_SHAPE_HEIGHTFIELD), none, none, none);
    cz_flight body = flight_of(ball(.01), (cz_vec3){-4, 0, -.5}, (cz_vec3){4, 0, 0}, none);
    cz_moment first;
    ck_assert(cz_pair_impact(&field, &body, 0, &first));
    ck_assert_double_eq_tol(first.time, .75, 1e-8);
    cz_geometry_free((cz_geometry *)body.geometry);
    body.geometry =
        build((cz_shape_def){.type = CZ_SHAPE_CONVEX, .vertices = (double[]){.5, 0, 0}, .vertex_count = 1});
    ck_assert(cz_pair_impact(&field, &body, 0, &first));
    ck_assert_double_eq_tol(first.time, .625, 1e-8);
    free_flights(&field, &body);
}
END_TEST

static int looks_to_clear(const cz_flight *a, const cz_flight *b)
{
    cz_duel duel;
    cz_duel_init(&duel, a, b);
    int looks = duel.approach.looks_left;
    cz_glance start = cz_duel_look(&duel, 0);
    cz_moment first;
    ck_assert_double_lt(fabs(start.at.contact.distance), 1e-12);
    ck_assert(!cz_approach_touch(&duel.approach, &start, 1, -4 * start.at.contact.tolerance, &first));
    cz_passage passage;
    ck_assert(!cz_pair_passage(a, b, 1, &(cz_contact){.tolerance = start.at.contact.tolerance}, &passage));
    free_flights(a, b);
    return 1 + looks - duel.approach.looks_left;
}

START_TEST(sliding_rolling_and_riding_take_few_looks)
{
    cz_vec3 up = {0, 0, .5};
    cz_vec3 far = {30, 0, 0};
    cz_flight floor = flight_of(box(100, 100, 1), cz_neg(up), none, none);
    cz_flight body = flight_of(box(1, 1, 1), up, far, (cz_vec3){0, 0, 20});
    ck_assert_int_le(looks_to_clear(&floor, &body), 2);

    floor = flight_of(box(100, 100, 1), cz_neg(up), none, (cz_vec3){0, 0, 3});
    body = flight_of(ball(.5), up, far, (cz_vec3){0, 60, 0});
    ck_assert_int_le(looks_to_clear(&floor, &body), 2);

    floor = flight_of(build((cz_shape_def){.type = CZ_SHAPE_PLANE}), none, none, none);
    body.geometry = build((cz_shape_def){.type = CZ_SHAPE_CYLINDER, .radius = .5, .length = 1});
    body.path = cz_path_of_motion(&(cz_pose){{0, 0, .5}, {M_SQRT1_2, 0, 0, M_SQRT1_2}}, none, far,
                                  (cz_vec3){0, 60, 0});
    ck_assert_int_le(looks_to_clear(&floor, &body), 2);

    /* Two that touch and tumble as one are the worst case. Steps of a tolerance would take a million. */
    floor = flight_of(box(1, 1, 1), cz_neg(up), none, (cz_vec3){.01, 0, 0});
    body = flight_of(box(1, 1, 1), up, none, none);
    body.path = cz_path_of_motion(&body.path.start, (cz_vec3){0, 0, -1}, none, floor.path.turn);
    ck_assert_int_le(looks_to_clear(&floor, &body), 300);
}
END_TEST

START_TEST(work_that_runs_out_is_flagged_and_errs_towards_contact)
{
    cz_flight wall = flight_of(_i ? sheet(4, 0, SHEET_CELLS, CZ_SHAPE_MESH) : box(4, 4, 0), none, none, none);
    cz_flight blade = flight_of(box(2, 0, 0), (cz_vec3){0, 0, 1.001}, none, (cz_vec3){0, 1e9, 0});
    cz_moment first;
    ck_assert(cz_pair_impact(&wall, &blade, 0, &first) && !first.contact.converged);
    cz_passage passage;
    ck_assert(_i || (passes(&wall, &blade, 0, &passage) && passage.dipped && !passage.converged));
    blade.path = cz_path_of_motion(&blade.path.start, none, none, (cz_vec3){0, 20, 0});
    ck_assert(!cz_pair_impact(&wall, &blade, 0, &first) && !passes(&wall, &blade, 0, &passage));
    free_flights(&wall, &blade);
}
END_TEST

typedef struct tally {
    int hits, misses, dips;
} tally;

static void check_bounds(cz_random *random, const cz_flight *flight)
{
    cz_dop all;
    cz_dop then;
    cz_geometry_bounds(flight->geometry, &flight->path.end, .01, &(cz_bounds_hint){0}, &all);
    cz_flight_cover(flight, .01, &all);
    cz_pose pose = cz_path_at(&flight->path, cz_random_between(random, 0, 1));
    cz_geometry_bounds(flight->geometry, &pose, .0099, &(cz_bounds_hint){0}, &then);
    bool covered = true;
    for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
        covered &= all.low[axis] <= then.low[axis] && all.high[axis] >= then.high[axis];
    }
    ck_assert(covered);
}

/* A height field has no walls, and only its surface is followed. */
static bool is_enclosed(const cz_flight *a, const cz_flight *b, double time)
{
    cz_pose poses[2] = {cz_path_at(&a->path, time), cz_path_at(&b->path, time)};
    cz_sites sites = {0};
    ck_assert(cz_pair_sites(a->geometry, &poses[0], b->geometry, &poses[1], 0, NULL, &sites));
    bool enclosed = sites.enclosed;
    cz_sites_free(&sites);
    return enclosed;
}

/* `depths` says that the pair's depth is exact, so that a dip must be the least of all. */
static void check_by_samples(const cz_flight *a, const cz_flight *b, double gap, int samples, bool depths,
                             tally *seen)
{
    cz_moment first;
    cz_passage passage;
    double margin = fabs(gap);
    bool hit = cz_pair_impact(a, b, gap, &first);
    passes(a, b, margin, &passage);
    ck_assert(passage.converged && (!hit || first.contact.converged));
    cz_distance start = distance_at(a, b, 0);
    double slack = 3 * start.tolerance + 1e-12;
    double end = distance_at(a, b, 1).distance;
    double least = passage.dipped ? passage.least.contact.distance : fmin(fmin(start.distance, end), margin);
    bool lasting = start.distance < 0 && end < 0;
    least = !depths && least < 0 ? -INFINITY : least - fabs(least) * (lasting ? 1 : CZ_DIP_SHARE) - slack;
    for (int i = 1; i < samples; i++) {
        double time = (double)i / samples;
        cz_moment then;
        if (cz_pair_look(a, b, time, margin, &then) &&
            (then.contact.distance < least ||
             (then.contact.distance < gap - slack && !(hit && time >= first.time)) ||
             (then.contact.distance < -slack && start.distance > slack &&
              !(passage.touched && time >= passage.first.time))) &&
            !is_enclosed(a, b, time)) {
            ck_abort_msg("at %g they are %g apart, for a gap of %g and a least of %g", time,
                         then.contact.distance, gap, least);
        }
    }
    ck_assert(hit || end > gap - slack);
    if (hit) {
        /* The depth jumps for a body that comes at a height field from the side or from below. */
        double before = depths ? first.time : first.time * (1 - 1e-7);
        ck_assert_double_lt(distance_at(a, b, first.time).distance, gap + slack);
        ck_assert(first.time == 0 || distance_at(a, b, before).distance > gap - slack ||
                  is_enclosed(a, b, before));
    }
    ck_assert(!passage.dipped || (!depths && least < 0) || is_enclosed(a, b, passage.least.time) ||
              fabs(distance_at(a, b, passage.least.time).distance - passage.least.contact.distance) < slack);
    seen->hits += hit && first.time > 0;
    seen->misses += !hit;
    seen->dips += passage.dipped;
}

/* Through a place near the origin. */
static cz_flight draw_flight(cz_random *random, const cz_geometry *geometry, const double *orientation,
                             double spread)
{
    cz_vec3 shift = draw_vector(random, (double[]){0, 4, 4, 40}[cz_random_below(random, 4)]);
    cz_vec3 turn = draw_vector(random, (double[]){0, .3, 3, 12}[cz_random_below(random, 4)]);
    cz_pose start;
    cz_vec3_store(start.position,
                  cz_add_scaled(draw_vector(random, spread), shift, -cz_random_between(random, .3, 1)));
    memcpy(start.orientation, orientation, sizeof start.orientation);
    cz_quaternion_normalize(start.orientation);
    if (cz_random_below(random, 5) == 0) {
        cz_mat3 rotation = cz_mat3_of_quaternion(start.orientation);
        turn = cz_rotate(&rotation, cz_add(draw_vector(random, 1), (cz_vec3){0, 0, 6}));
    }
    return (cz_flight){
        geometry,
        cz_path_of_motion(&start, draw_vector(random, cz_random_below(random, 2) * .5), shift, turn)};
}

static cz_flight draw_convex(cz_random *random, cz_shape_type type, double spread)
{
    static const test_family families[] = {FAMILY_ORDINARY, FAMILY_ORDINARY, FAMILY_ALIGNED, FAMILY_FLAT};
    test_body body;
    test_random_body(random, families[cz_random_below(random, CZ_COUNT_OF(families))], type, &body);
    return draw_flight(random, test_build(&body), body.pose.orientation, spread);
}

START_TEST(convex_pairs_agree_with_dense_samples)
{
    cz_random random = {3};
    tally seen = {0};
    for (int trial = 0; trial < 1024; trial++) {
        cz_shape_type types[2] = {1 + trial % 8, 1 + trial / 8 % 8};
        if (types[0] == CZ_SHAPE_PLANE && types[1] == CZ_SHAPE_PLANE) {
            continue;
        }
        cz_flight a = draw_convex(&random, types[0], 1);
        cz_flight b = draw_convex(&random, types[1], 1);
        check_by_samples(&a, &b, (double[]){0, .3, -.05}[trial % 3], 150, true, &seen);
        check_bounds(&random, &a);
        free_flights(&a, &b);
    }
    ck_assert_msg(seen.hits > 200 && seen.misses > 100 && seen.dips > 200, "%d %d %d", seen.hits, seen.misses,
                  seen.dips);
}
END_TEST

static cz_geometry *cluster(cz_random *random)
{
    cz_shape_def parts[20];
    cz_pose poses[CZ_COUNT_OF(parts)];
    for (size_t i = 0; i < CZ_COUNT_OF(parts); i++) {
        parts[i] = i % 2 ? (cz_shape_def){.type = CZ_SHAPE_BOX, .size = {.1, .2, .4}}
                         : (cz_shape_def){.type = CZ_SHAPE_CAPSULE, .radius = .1, .length = .3};
        parts[i].struct_size = sizeof *parts;
        cz_vec3_store(poses[i].position, cz_add(draw_vector(random, 1.2), (cz_vec3){.5, 0, 0}));
        cz_random_unit(random, poses[i].orientation, 4);
    }
    return build((cz_shape_def){.type = CZ_SHAPE_COMPOUND,
                                .parts = parts,
                                .part_poses = poses,
                                .part_count = 1 + cz_random_below(random, CZ_COUNT_OF(parts))});
}

static cz_flight draw_concave(cz_random *random, int kind)
{
    double orientation[4];
    cz_random_unit(random, orientation, 4);
    if (kind == 2) {
        return draw_flight(random, cluster(random), orientation, 1.5);
    }
    return draw_flight(random, sheet(2, .1, 5, kind ? CZ_SHAPE_HEIGHTFIELD : CZ_SHAPE_MESH), orientation,
                       1.5);
}

START_TEST(concave_pairs_agree_with_dense_samples)
{
    cz_random random = {4};
    tally seen = {0};
    for (int trial = 0; trial < 200; trial++) {
        cz_flight flights[2] = {draw_concave(&random, _i), trial % 10 < 8
                                                               ? draw_convex(&random, 1 + trial % 10, 1.5)
                                                               : draw_concave(&random, trial / 20 % 3)};
        int first = trial / 10 % 2;
        check_by_samples(&flights[first], &flights[!first], (double[]){0, .2, 0}[trial % 3], 80, false,
                         &seen);
        check_bounds(&random, &flights[0]);
        free_flights(&flights[0], &flights[1]);
    }
    ck_assert_msg(seen.hits > 40 && seen.misses > 20 && seen.dips > 40, "%d %d %d", seen.hits, seen.misses,
                  seen.dips);
}
END_TEST

enum {
    CLOTH_CELLS = 3,
    CLOTH_VALUES = 3 * (CLOTH_CELLS + 1) * (CLOTH_CELLS + 1)
};

/* A sheet whose vertices all go their own ways, and a second body that can be given those of any moment. */
typedef struct cloth {
    cz_geometry *rest, *moving, *frozen;
    double ends[2][CLOTH_VALUES];
} cloth;

static cz_flight draw_cloth(cz_random *random, bool turns, cloth *made)
{
    made->rest = sheet(2, 0, CLOTH_CELLS, CZ_SHAPE_MESH);
    made->moving = cz_deformed_create(made->rest);
    made->frozen = cz_deformed_create(made->rest);
    for (int end = 0; end < 2; end++) {
        double lift = cz_random_between(random, 0, end ? 3 : -3);
        for (int i = 0; i < CLOTH_VALUES; i++) {
            made->ends[end][i] = cz_deformed_vertices(made->rest)[i] + cz_random_between(random, -.3, .3) +
                                 (i % 3 == 2) * lift;
        }
    }
    ck_assert(cz_deformed_set(made->moving, made->ends[1], made->ends[0], true));
    cz_pose start = {{0}, {0}};
    cz_random_unit(random, start.orientation, 4);
    return (cz_flight){made->moving,
                       cz_path_of_motion(&start, none, draw_vector(random, 1), draw_vector(random, turns))};
}

/* Accepts a cloth that was never drawn. */
static cz_flight frozen_at(const cloth *given, cz_flight flight, double time)
{
    double vertices[CLOTH_VALUES];
    for (int i = 0; i < CLOTH_VALUES; i++) {
        vertices[i] = given->ends[0][i] + time * (given->ends[1][i] - given->ends[0][i]);
    }
    ck_assert(!given->frozen || cz_deformed_set(given->frozen, vertices, NULL, false));
    return (cz_flight){given->frozen ? given->frozen : flight.geometry, flight.path};
}

static double cloth_distance(const cloth *cloths, const cz_flight *flights, double time)
{
    cz_flight frozen[2] = {frozen_at(&cloths[0], flights[0], time), frozen_at(&cloths[1], flights[1], time)};
    return distance_at(&frozen[0], &frozen[1], time).distance;
}

START_TEST(deforming_meshes_agree_with_dense_samples)
{
    cz_random random = {5};
    tally seen = {0};
    for (int trial = 0; trial < 132; trial++) {
        cloth cloths[2] = {0};
        int kind = trial % 11;
        int own = trial / 11 % 2;
        bool turns = trial / 22 % 2;
        cz_flight flights[2];
        flights[own] = draw_cloth(&random, turns, &cloths[own]);
        flights[!own] = kind < 8    ? draw_convex(&random, 1 + kind, 1.5)
                        : kind < 10 ? draw_concave(&random, 2 * (kind - 8))
                                    : draw_cloth(&random, turns, &cloths[!own]);
        /* A mesh that turns is taken along chords: of 0.05 rad, while a vertex goes up to 7 m. */
        double turn = cz_length(flights[own].path.turn) +
                      (kind == 8 || kind == 10) * cz_length(flights[!own].path.turn);
        double slack = turn > 0 ? 2e-3 + (kind == 10 ? 2 : 1) * 7 * fmin(turn, .05 * .05 / turn) / 4 : 1e-5;
        cz_passage passage;
        passes(&flights[0], &flights[1], .2, &passage);
        double start = cloth_distance(cloths, flights, 0);
        double least = passage.dipped ? passage.least.contact.distance
                                      : fmin(fmin(start, .2), cloth_distance(cloths, flights, 1));
        for (int i = 1; i < 60; i++) {
            double distance = cloth_distance(cloths, flights, i / 60.0);
            ck_assert_msg(fmax(distance, 0) > least * (1 - CZ_DIP_SHARE) - slack, "trial %d: %g < %g", trial,
                          distance, least);
            ck_assert_msg(distance > -slack || start < slack ||
                              (passage.touched && passage.first.time <= i / 60.0),
                          "trial %d", trial);
        }
        ck_assert_msg(passage.converged &&
                          (!passage.touched ||
                           (start > -slack &&
                            fabs(cloth_distance(cloths, flights, passage.first.time * (1 - 1e-9))) < slack)),
                      "trial %d", trial);
        seen.hits += passage.touched;
        seen.misses += !passage.touched && start > 0;
        free_flights(&flights[0], &flights[1]);
        for (int i = 0; i < 2; i++) {
            cz_geometry_free(cloths[i].frozen);
            cz_geometry_free(cloths[i].rest);
        }
    }
    ck_assert_msg(seen.hits > 30 && seen.misses > 10, "%d %d", seen.hits, seen.misses);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("impacts");
    TCase *tests = cz_test_case(suite, "impacts");
    tcase_add_test(tests, a_path_keeps_its_pivot_on_a_line_and_finds_its_turn);
    tcase_add_test(tests, known_impacts_come_out);
    tcase_add_loop_test(tests, a_point_does_not_pass_a_sheet_of_no_thickness, 0, 2);
    tcase_add_test(tests, a_body_that_comes_in_under_a_height_field_has_a_time);
    tcase_add_test(tests, sliding_rolling_and_riding_take_few_looks);
    tcase_add_loop_test(tests, work_that_runs_out_is_flagged_and_errs_towards_contact, 0, 2);
    tcase_add_test(tests, convex_pairs_agree_with_dense_samples);
    tcase_add_loop_test(tests, concave_pairs_agree_with_dense_samples, 0, 3);
    tcase_add_test(tests, deforming_meshes_agree_with_dense_samples);
    return suite;
}
