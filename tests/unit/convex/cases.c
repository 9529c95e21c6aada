/* The collection of hard convex pairs, in both orders. */
#include <stdio.h>
#include <string.h>

#include <jansson.h>

#include "server/base/memory.h"
#include "server/base/pose.h"
#include "server/base/vec3.h"
#include "tests/support/test.h"
#include "tests/unit/convex/oracle.h"

#define CASES "cases/convex-pairs.jsonl"

static void read_numbers(const json_t *array, double *numbers)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        numbers[i] = json_number_value(json_array_get(array, i));
    }
}

static void read_body(const json_t *object, test_body *body)
{
    static const char *const types[] = {"",     "sphere",    "box",   "capsule", "cylinder",
                                        "cone", "ellipsoid", "plane", "convex"};
    const json_t *shape = json_object_get(object, "shape");
    const json_t *vertices = json_object_get(shape, "vertices");
    body->def = (cz_shape_def){.radius = json_number_value(json_object_get(shape, "radius")),
                               .length = json_number_value(json_object_get(shape, "length")),
                               .vertex_count = json_array_size(vertices)};
    for (size_t i = 1; i < CZ_COUNT_OF(types); i++) {
        if (strcmp(types[i], json_string_value(json_object_get(shape, "type"))) == 0) {
            body->def.type = (cz_shape_type)i;
        }
    }
    ck_assert_uint_le(body->def.vertex_count, TEST_MAX_VERTICES);
    for (size_t i = 0; i < body->def.vertex_count; i++) {
        read_numbers(json_array_get(vertices, i), &body->vertices[3 * i]);
    }
    read_numbers(json_object_get(shape, "size"), body->def.size);
    read_numbers(json_object_get(shape, "radii"), body->def.radii);
    read_numbers(json_object_get(object, "position"), body->pose.position);
    read_numbers(json_object_get(object, "orientation"), body->pose.orientation);
    cz_quaternion_normalize(body->pose.orientation);
}

static bool is_curved(const test_body *body)
{
    return body->def.type >= CZ_SHAPE_CYLINDER && body->def.type <= CZ_SHAPE_ELLIPSOID;
}

static void check_case(const json_t *line, bool swapped)
{
    const char *name = json_string_value(json_object_get(line, "name"));
    double distance = json_number_value(json_object_get(line, "distance"));
    double tolerance = json_number_value(json_object_get(line, "tolerance"));
    test_body a;
    test_body b;
    read_body(json_object_get(line, swapped ? "b" : "a"), &a);
    read_body(json_object_get(line, swapped ? "a" : "b"), &b);
    cz_contact contact;
    ck_assert_msg(test_contact(&a, &b, INFINITY, &contact), "%s: no contact", name);
    ck_assert_msg(fabs(contact.distance - distance) <= tolerance, "%s: %.17g, not %.17g", name,
                  contact.distance, distance);
    /* The file gives four digits. */
    ck_assert_msg(fabs(contact.tolerance / tolerance - 1) < 2e-3, "%s: tolerance %g, not %g", name,
                  contact.tolerance, tolerance);
    const char *fault = oracle_check_form(&a, &b, INFINITY, &contact);
    fault = fault ? fault : oracle_check_by_search(&a, &b, &contact);
    ck_assert_msg(!fault, "%s: %s", name, fault);
    if (json_is_array(json_object_get(line, "normal"))) {
        double normal[3] = {0};
        read_numbers(json_object_get(line, "normal"), normal);
        double angle =
            cz_length(cz_add_scaled(cz_vec3_load(contact.normal), cz_vec3_load(normal), swapped ? 1 : -1));
        ck_assert_msg(angle <= (is_curved(&a) || is_curved(&b) ? 1e-2 : 1e-3), "%s: the normal is off by %g",
                      name, angle);
    }
}

START_TEST(every_case_passes)
{
    FILE *file = fopen(CZ_SHARED_DIR "/" CASES, "r");
    ck_assert_ptr_nonnull(file);
    int count = 0;
    for (json_t *line; (line = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)); count++) {
        check_case(line, _i);
        json_decref(line);
    }
    ck_assert(feof(file));
    ck_assert_int_ge(count, 400);
    ck_assert_int_eq(fclose(file), 0);
}
END_TEST

Suite *cz_test_suite(void)
{
    cz_test_need_shared(CASES);
    Suite *suite = suite_create("convex cases");
    tcase_add_loop_test(cz_test_case(suite, "both orders"), every_case_passes, 0, 2);
    return suite;
}
