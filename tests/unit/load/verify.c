/* The load test's verifier passes a real service's answers, and catches each fault that is planted in them.
 */
#include <collizone/collizone.h>
#include <string.h>

#include "client/load/depth.h"
#include "client/load/proof.h"
#include "client/load/verify.h"
#include "tests/support/test.h"

enum {
    BODIES = 60,
    QUESTIONS = 24,
    MOST_ROWS = 512,
    TICKS = 2
};

static const double wedge[] = {0, 0, 0.5, 0.6, 0, -0.2, -0.3, 0.5, -0.2, -0.3, -0.5, -0.3, 0.1, 0.1, -0.6};

static const cz_shape_def shapes[] = {
    {sizeof(cz_shape_def), CZ_SHAPE_SPHERE, .radius = 0.5},
    {sizeof(cz_shape_def), CZ_SHAPE_BOX, .size = {0.9, 0.7, 0.5}},
    {sizeof(cz_shape_def), CZ_SHAPE_CAPSULE, .radius = 0.2, .length = 0.9},
    {sizeof(cz_shape_def), CZ_SHAPE_CONVEX, .vertices = wedge, .vertex_count = CZ_COUNT_OF(wedge) / 3},
    {sizeof(cz_shape_def), CZ_SHAPE_CYLINDER, .radius = 0.35, .length = 0.8},
    {sizeof(cz_shape_def), CZ_SHAPE_CONE, .radius = 0.45, .length = 0.9},
    {sizeof(cz_shape_def), CZ_SHAPE_ELLIPSOID, .radii = {0.6, 0.4, 0.3}},
};

/* An answer that can be tampered with. */
typedef struct copy {
    cz_load_answer answer;
    cz_id a[MOST_ROWS], b[MOST_ROWS];
    double distances[MOST_ROWS], normals[3 * MOST_ROWS];
    cz_contact_point points[CZ_MAX_POINTS * MOST_ROWS];
    uint32_t starts[MOST_ROWS + 1], events[MOST_ROWS];
} copy;

static cz_error error;
static cz_load_scenario scenario;
static cz_load_crowd crowd;
static copy reports[TICKS], hits[CZ_LOAD_SEARCH_KINDS], forged;
static cz_load_verdict verdict;

static void keep(copy *to, cz_load_answer from)
{
    size_t rows = from.head.rows;
    bool report = from.head.kind == CZ_LOAD_REPORT;
    ck_assert(rows > 0 && rows < MOST_ROWS);
    if (report) {
        memcpy(to->a, from.a, rows * sizeof *to->a);
        memcpy(to->events, from.events, rows * sizeof *to->events);
    }
    memcpy(to->b, from.b, rows * sizeof *to->b);
    memcpy(to->distances, from.distances, rows * sizeof(double));
    memcpy(to->normals, from.normals, rows * sizeof(double[3]));
    memcpy(to->points, from.points,
           from.head.point_count * (report ? sizeof *to->points : sizeof(double[3])));
    memcpy(to->starts, from.starts, from.head.start_count * sizeof *to->starts);
    to->answer = (cz_load_answer){from.head,   to->a,      to->b,      to->distances,
                                  to->normals, to->points, to->starts, to->events};
}

static void search(cz_world *world, const cz_id *shape_ids, cz_load_search_kind kind)
{
    cz_id ids[QUESTIONS];
    double positions[3 * QUESTIONS];
    double orientations[4 * QUESTIONS];
    double directions[3 * QUESTIONS];
    for (size_t i = 0; i < QUESTIONS; i++) {
        cz_load_question question = cz_load_question_of(&crowd, 0, 1, kind, i);
        ids[i] = shape_ids[question.shape];
        memcpy(positions + 3 * i, question.pose.position, sizeof question.pose.position);
        memcpy(orientations + 4 * i, question.pose.orientation, sizeof question.pose.orientation);
        memcpy(directions + 3 * i, question.direction, sizeof question.direction);
    }
    double reach = scenario.searches.reach;
    cz_ray_def rays = {sizeof rays, QUESTIONS, positions, directions, .limit = reach};
    cz_overlap_def overlaps = {sizeof overlaps,          QUESTIONS, ids, 0, positions, orientations,
                               .margin = scenario.margin};
    cz_nearest_def nearest = {sizeof nearest, QUESTIONS, ids, 0, positions, orientations, .limit = reach};
    cz_hits *found = NULL;
    ck_assert_ok(kind == CZ_LOAD_RAYS       ? cz_search_rays(world, &rays, &found, &error)
                 : kind == CZ_LOAD_OVERLAPS ? cz_search_overlaps(world, &overlaps, &found, &error)
                                            : cz_search_nearest(world, &nearest, &found, &error));
    keep(hits + kind, cz_load_answer_of_hits(found, 0, kind));
    cz_hits_free(found);
}

/* Two ticks of a dense crowd in an embedded service, with searches before the second. */
static void ask_a_service(void)
{
    scenario = (cz_load_scenario){.bodies = BODIES,
                                  .seed = 7,
                                  .dt = 0.05,
                                  .margin = 0.1,
                                  .shapes = shapes,
                                  .shape_count = CZ_COUNT_OF(shapes),
                                  .density = 0.7,
                                  .speed = 2,
                                  .spin = 2,
                                  .moving = 1,
                                  .searches = {QUESTIONS, QUESTIONS, QUESTIONS, 3}};
    ck_assert_ok(cz_load_crowd_make(&scenario, &crowd, &error));
    cz_service *service = NULL;
    cz_world *world = NULL;
    cz_id shape_ids[CZ_COUNT_OF(shapes)];
    cz_world_def settings;
    cz_world_def_init(&settings, sizeof settings);
    settings.margin = scenario.margin;
    ck_assert_ok(cz_service_open(NULL, &service, &error));
    ck_assert_ok(cz_world_create(service, &settings, &world, &error));
    ck_assert_ok(cz_shapes_add(world, shapes, CZ_COUNT_OF(shapes), sizeof *shapes, shape_ids, &error));
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        cz_body_def defs[BODIES];
        for (size_t place = 0; place < BODIES; place++) {
            cz_load_body body = {0};
            cz_load_body_renew(&crowd, place, tick, &body);
            cz_body_def_init(defs + place, sizeof *defs);
            defs[place].id = body.id;
            defs[place].shape = shape_ids[body.shape];
            defs[place].pose = cz_load_body_pose(&crowd, &body, tick);
        }
        ck_assert_ok(tick == 0 ? cz_bodies_add(world, defs, BODIES, sizeof *defs, NULL, &error)
                               : cz_bodies_change(world, defs, BODIES, sizeof *defs, CZ_CHANGE_POSE, &error));
        for (cz_load_search_kind kind = 0; tick == 1 && kind < CZ_LOAD_SEARCH_KINDS; kind++) {
            search(world, shape_ids, kind);
        }
        cz_report *report = NULL;
        ck_assert_ok(cz_world_step(world, &report, &error));
        keep(reports + tick, cz_load_answer_of_report(report));
        cz_report_free(report);
    }
    cz_world_close(world);
    cz_service_close(service);
}

static void free_crowd(void)
{
    cz_load_crowd_free(&crowd);
}

/* Verifies an answer of the second tick. */
static uint64_t count_mismatches(const copy *second)
{
    cz_load_verifier *verifier = NULL;
    verdict = (cz_load_verdict){0};
    ck_assert_ok(cz_load_verifier_create(&crowd, &verdict, &verifier, &error));
    if (second->answer.head.kind == CZ_LOAD_REPORT) {
        ck_assert_ok(cz_load_verify(verifier, &reports[0].answer, &error));
    }
    ck_assert_ok(cz_load_verify(verifier, &second->answer, &error));
    cz_load_verifier_free(verifier);
    return verdict.mismatches.count;
}

static void expect_caught(const char *words)
{
    ck_assert_msg(count_mismatches(&forged) > 0, "nothing caught \"%s\"", words);
    ck_assert_msg(strstr(verdict.mismatches.examples[0], words), "\"%s\" lacks \"%s\"",
                  verdict.mismatches.examples[0], words);
}

#define DROP(array, first, count, end)                                                                       \
    memmove((array) + (first), (array) + (first) + (count), ((end) - (first) - (count)) * sizeof *(array))

static void drop_row(size_t row)
{
    size_t rows = forged.answer.head.rows--;
    DROP(forged.b, row, 1, rows);
    DROP(forged.distances, row, 1, rows);
    DROP(forged.normals, 3 * row, 3, 3 * rows);
    if (forged.answer.head.kind != CZ_LOAD_REPORT) {
        DROP((double *)forged.points, 3 * row, 3, 3 * rows);
        for (size_t i = 0; i <= QUESTIONS; i++) {
            forged.starts[i] -= forged.starts[i] > row;
        }
        return;
    }
    uint32_t points = forged.starts[row + 1] - forged.starts[row];
    DROP(forged.a, row, 1, rows);
    DROP(forged.events, row, 1, rows);
    DROP(forged.points, forged.starts[row], points, forged.starts[rows]);
    for (size_t i = row; i < rows; i++) {
        forged.starts[i] = forged.starts[i + 1] - points;
    }
}

/* Starts a forgery from the true report, and returns its first row with this event. */
static size_t forge_row(cz_event event)
{
    keep(&forged, reports[1].answer);
    size_t row = 0;
    while (row < forged.answer.head.rows && forged.events[row] != event) {
        row++;
    }
    ck_assert_uint_lt(row, forged.answer.head.rows);
    return row;
}

START_TEST(true_answers_pass)
{
    ck_assert_uint_eq(count_mismatches(reports + 1), 0);
    ck_assert(verdict.ticks == TICKS && verdict.contacts > BODIES && verdict.apart > 0 &&
              verdict.undecided == 0);
    for (cz_load_search_kind kind = 0; kind < CZ_LOAD_SEARCH_KINDS; kind++) {
        ck_assert_uint_eq(count_mismatches(hits + kind), 0);
        ck_assert_uint_eq(verdict.questions, QUESTIONS);
    }
}
END_TEST

START_TEST(any_missing_row_is_caught)
{
    for (size_t row = 0; row < reports[1].answer.head.rows; row++) {
        keep(&forged, reports[1].answer);
        drop_row(row);
        expect_caught(reports[1].events[row] == CZ_EVENT_BEGIN ? "is missing" : "neither a row nor an end");
    }
    for (cz_load_search_kind kind = 0; kind < CZ_LOAD_SEARCH_KINDS; kind++) {
        for (size_t row = 0; row < hits[kind].answer.head.rows; row++) {
            keep(&forged, hits[kind].answer);
            drop_row(row);
            expect_caught(kind == CZ_LOAD_RAYS ? "unhindered" : "is missing");
        }
    }
}
END_TEST

START_TEST(extra_contacts_are_caught)
{
    /* With a narrower margin, the same true geometry has rows too many. */
    keep(&forged, reports[1].answer);
    scenario.margin /= 2;
    ck_assert_uint_gt(count_mismatches(&forged), 0);
    keep(&forged, hits[CZ_LOAD_OVERLAPS].answer);
    scenario.margin = 0;
    ck_assert_uint_gt(count_mismatches(&forged), 0);
    scenario.margin = 0.1;

    forged.events[forge_row(CZ_EVENT_END)] = CZ_EVENT_PERSIST;
    ck_assert_uint_eq(count_mismatches(&forged), 1);
    forge_row(CZ_EVENT_END);
    forged.a[1] = forged.a[0];
    forged.b[1] = forged.b[0];
    expect_caught("repeated");
    forge_row(CZ_EVENT_END);
    size_t last = forged.answer.head.rows - 1;
    forged.b[last] += BODIES;
    forged.events[last] = CZ_EVENT_BEGIN;
    expect_caught("no such body");
}
END_TEST

START_TEST(wrong_events_are_caught)
{
    forged.events[forge_row(CZ_EVENT_BEGIN)] = CZ_EVENT_PERSIST;
    expect_caught("should be begin");
    forged.events[forge_row(CZ_EVENT_PERSIST)] = CZ_EVENT_BEGIN;
    expect_caught("should be persist");
    forged.events[forge_row(CZ_EVENT_BEGIN)] = CZ_EVENT_END;
    expect_caught("had not begun");
    forged.events[forge_row(CZ_EVENT_PERSIST)] = CZ_EVENT_END;
    expect_caught("is missing");
}
END_TEST

START_TEST(wrong_geometry_is_caught)
{
    const double slip = 1e-5; /* a few times the widest tolerance */
    forged.distances[forge_row(CZ_EVENT_PERSIST)] += slip;
    expect_caught("not the gap");
    forged.distances[forge_row(CZ_EVENT_PERSIST)] = NAN;
    expect_caught("not the gap");
    double *normal = forged.normals + 3 * forge_row(CZ_EVENT_PERSIST);
    cz_vec3_store(normal, cz_neg(cz_vec3_load(normal)));
    expect_caught("not the gap");
    size_t row = forge_row(CZ_EVENT_PERSIST);
    cz_contact_point *point = forged.points + forged.starts[row];
    point->a[0] += slip;
    expect_caught("do not fit");
    forge_row(CZ_EVENT_PERSIST);
    for (size_t axis = 0; axis < 3; axis++) {
        point->a[axis] += slip * forged.normals[3 * row + axis];
        point->b[axis] += slip * forged.normals[3 * row + axis];
    }
    expect_caught("off its body");
    for (cz_load_search_kind kind = 0; kind < CZ_LOAD_SEARCH_KINDS; kind++) {
        keep(&forged, hits[kind].answer);
        forged.distances[0] += slip;
        expect_caught("distance");
    }
}
END_TEST

START_TEST(reports_of_changes_may_leave_out_only_what_persists)
{
    scenario.only_changes = true;
    drop_row(forge_row(CZ_EVENT_PERSIST));
    ck_assert_uint_eq(count_mismatches(&forged), 0);
    drop_row(forge_row(CZ_EVENT_END));
    expect_caught("neither a row nor an end");
    drop_row(forge_row(CZ_EVENT_BEGIN));
    expect_caught("is missing");
}
END_TEST

START_TEST(the_digest_sees_every_column)
{
    void *columns[] = {forged.a,      forged.b,      forged.distances, forged.normals,
                       forged.points, forged.starts, forged.events};
    for (size_t i = 0; i < CZ_COUNT_OF(columns); i++) {
        keep(&forged, reports[1].answer);
        ck_assert_uint_eq(cz_load_answer_digest(&forged.answer), cz_load_answer_digest(&reports[1].answer));
        *(unsigned char *)columns[i] ^= 1;
        ck_assert_uint_ne(cz_load_answer_digest(&forged.answer), cz_load_answer_digest(&reports[1].answer));
    }
}
END_TEST

/* A box's side is a way out with true points and a true gap, but its top is a shorter one. */
START_TEST(a_depth_that_is_only_locally_least_is_caught)
{
    const cz_shape_def defs[] = {{sizeof(cz_shape_def), CZ_SHAPE_BOX, .size = {2, 2, 2}},
                                 {sizeof(cz_shape_def), CZ_SHAPE_CYLINDER, .radius = 1, .length = 2}};
    cz_load_solid solid;
    ck_assert_ok(cz_load_solid_make(defs + _i, &solid, &error));
    cz_load_placed a = cz_load_place(&solid, NULL, (cz_pose){{0, 0, 0}, {0, 0, 0, 1}});
    cz_load_placed b = cz_load_place(&solid, NULL, (cz_pose){{1.499, 0, 1.5}, {0, 0, 0, 1}});
    cz_load_claim top = {-0.5, {0, 0, 1}, &(cz_contact_point){{0.7, 0, 1}, {0.7, 0, 0.5}, -0.5}, 1};
    cz_load_claim side = {-0.501, {1, 0, 0}, &(cz_contact_point){{1, 0, 0.7}, {0.499, 0, 0.7}, -0.501}, 1};
    bool undecided = true;
    ck_assert_ptr_null(cz_load_fault_of_contact(&a, &b, &top, 0, &undecided));
    ck_assert(!undecided);
    ck_assert_pstr_eq(cz_load_fault_of_contact(&a, &b, &side, 0, &undecided),
                      "another direction has less depth");
    cz_load_solid_free(&solid);
}
END_TEST

START_TEST(no_depth_beyond_the_true_one_is_proved)
{
    const double slip = 1e-5;
    cz_load_solid solids[CZ_COUNT_OF(shapes)];
    for (size_t i = 0; i < CZ_COUNT_OF(shapes); i++) {
        ck_assert_ok(cz_load_solid_make(shapes + i, solids + i, &error));
    }
    size_t tried = 0;
    for (size_t row = 0; row < reports[0].answer.head.rows; row++) {
        cz_load_placed placed[2];
        for (size_t i = 0; i < 2; i++) {
            cz_load_body body = {0};
            cz_load_body_renew(&crowd, cz_load_place_of(&crowd, i ? reports[0].b[row] : reports[0].a[row]), 0,
                               &body);
            placed[i] = cz_load_place(solids + body.shape, NULL, cz_load_body_pose(&crowd, &body, 0));
        }
        double depth = -reports[0].distances[row];
        if (depth > placed[0].solid->ball + placed[1].solid->ball + slip) {
            ck_assert_int_eq(cz_load_prove_depth(placed, placed + 1, depth - slip), CZ_LOAD_PROVED);
            ck_assert_int_eq(cz_load_prove_depth(placed, placed + 1, depth + slip), CZ_LOAD_REFUTED);
            tried++;
        }
    }
    ck_assert_uint_gt(tried, 20);
    for (size_t i = 0; i < CZ_COUNT_OF(shapes); i++) {
        cz_load_solid_free(solids + i);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("load_verify");
    TCase *tests = cz_test_case(suite, "verify");
    tcase_add_checked_fixture(tests, ask_a_service, free_crowd);
    tcase_add_test(tests, true_answers_pass);
    tcase_add_test(tests, any_missing_row_is_caught);
    tcase_add_test(tests, extra_contacts_are_caught);
    tcase_add_test(tests, wrong_events_are_caught);
    tcase_add_test(tests, wrong_geometry_is_caught);
    tcase_add_test(tests, reports_of_changes_may_leave_out_only_what_persists);
    tcase_add_test(tests, the_digest_sees_every_column);
    tcase_add_loop_test(tests, a_depth_that_is_only_locally_least_is_caught, 0, 2);
    tcase_add_test(tests, no_depth_beyond_the_true_one_is_proved);
    return suite;
}
