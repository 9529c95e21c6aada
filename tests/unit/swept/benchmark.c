/* The queries of Wang, Ferguson, Schneider, Jiang, Attene and Panozzo, whose answers are exact. */
#include <jansson.h>
#include <stdio.h>

#include "server/collision/swept/patch.h"
#include "tests/support/test.h"

#define QUERIES "data/swept-queries.jsonl"

static void read_points(const json_t *query, const char *key, cz_vec3 *points)
{
    for (size_t i = 0; i < 4; i++) {
        json_t *point = json_array_get(json_object_get(query, key), i);
        ck_assert_int_eq(json_unpack(point, "[FFF]", &points[i].x, &points[i].y, &points[i].z), 0);
    }
}

START_TEST(every_verdict_is_right)
{
    FILE *file = fopen(CZ_SHARED_DIR "/" QUERIES, "r");
    ck_assert_ptr_nonnull(file);
    int counts[2] = {0};
    for (json_t *query; (query = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(query)) {
        cz_vec3 start[4];
        cz_vec3 end[4];
        read_points(query, "start", start);
        read_points(query, "end", end);
        bool edges = json_string_value(json_object_get(query, "kind"))[0] == 'e';
        cz_sweep_kind kind = edges ? CZ_SWEEP_EDGE_EDGE : CZ_SWEEP_VERTEX_TRIANGLE;
        bool hit = json_is_true(json_object_get(query, "hit"));
        cz_strike strike;
        ck_assert_msg(cz_primitives_hit(kind, start, end, 0, &strike) == hit &&
                          cz_primitives_hit_exactly(kind, start, end, &strike) == hit &&
                          (!hit || cz_primitives_hit(kind, start, end, 1e-12, &strike)),
                      "%s", json_string_value(json_object_get(query, "name")));
        counts[hit]++;
    }
    fclose(file);
    ck_assert(counts[0] > 2000 && counts[1] > 200);
}
END_TEST

Suite *cz_test_suite(void)
{
    cz_test_need_shared(QUERIES);
    Suite *suite = suite_create("swept benchmark");
    tcase_add_test(cz_test_case(suite, "benchmark"), every_verdict_is_right);
    return suite;
}
