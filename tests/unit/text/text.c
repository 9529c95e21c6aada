/* The walker, on the messages of the files and of the protocol. */
#include <math.h>
#include <string.h>

#include "proto/text/input.h"
#include "proto/text/values.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

static cz_error error;
static cz_message *message;

static void forget(void)
{
    cz_message_release(message);
    message = NULL;
}

static cz_status read_as(const ProtobufCMessageDescriptor *type, const char *text)
{
    forget();
    return cz_text_read_yaml(text, strlen(text), "f.yaml", type, &message, &error);
}

static cz_status read_yaml(const char *text)
{
    return read_as(&collizone__file__scene__descriptor, text);
}

static const cz_file_scene *scene_of(const char *text)
{
    ck_assert_ok(read_yaml(text));
    return (const cz_file_scene *)message->root;
}

static cz_status read_json(const ProtobufCMessageDescriptor *type, cz_text_keys keys, const char *text)
{
    forget();
    return cz_text_read_json(&(cz_text_line){text, strlen(text), "f.jsonl", 7}, keys, type, &message, &error);
}

START_TEST(fills_fields_and_keeps_lines)
{
    const cz_file_scene *scene = scene_of("\xef\xbb\xbf# a scene\r\n"
                                          "world: {dt: 1e-3, spread: Yes, steps: 010, clock: Lockstep}\r\n"
                                          "\r\n"
                                          "bodies:\r\n"
                                          "  - shape: ball\r\n"
                                          "    name: \xe7\x90\x83\r\n"
                                          "    layer: one\r\n"
                                          "    position: [-0.0, +.5, 2.]\r\n"
                                          "    collides_with: []\r\n"
                                          "ignore: [[7, '7']]\r\n");
    ck_assert(scene->world->dt == 0.001 && scene->world->spread && scene->world->steps == 10);
    ck_assert(scene->world->has_dt && !scene->world->has_margin && scene->world->drivers == 1);
    const cz_file_body *body = scene->bodies[0];
    ck_assert_str_eq(body->shape[0]->as_text, "ball");
    ck_assert_str_eq(body->name, "\xe7\x90\x83");
    ck_assert_uint_eq(body->n_layer, 1);
    ck_assert(signbit(body->position[0]) && body->position[1] == 0.5 && body->position[2] == 2);
    ck_assert(cz_text_has(body, "collides_with") && !cz_text_has(body, "velocity"));
    ck_assert_uint_eq(cz_text_line_of(body, "position"), 8);
    ck_assert_uint_eq(cz_text_line_of(body, "velocity"), 5);
    ck_assert_uint_eq(scene->ignore[0]->as_list[0]->as_number, 7);
    ck_assert_str_eq(scene->ignore[0]->as_list[1]->as_text, "7");
}
END_TEST

START_TEST(fills_the_protocols_messages)
{
    ck_assert_ok(read_as(cz_pb_request_type, "id: 18446744073709551615\nedit: {remove: {ids: [1, 0x10]}}"));
    ck_assert(message->request->id == UINT64_MAX && message->request->body_case == CZ_REQUEST(EDIT));
    ck_assert_uint_eq(message->request->edit->remove->ids[1], 16);
    ck_assert_ok(read_as(cz_pb_error_type, "{index: -5, code: not_found}"));
    ck_assert_int_eq(((cz_pb_error *)message->root)->index, -5);
    ck_assert_refused(read_as(cz_pb_request_type, "{ping: {}, status: {}}"), CZ_ERROR_INVALID, "not both");
    ck_assert_refused(read_as(cz_pb_request_type, "id: 18446744073709551616"), CZ_ERROR_INVALID, "whole");
}
END_TEST

START_TEST(an_empty_file_has_the_defaults)
{
    static const char *const texts[] = {"", "\n\n", "# nothing\n", "---\n", "\xef\xbb\xbf"};
    for (size_t i = 0; i < CZ_COUNT_OF(texts); i++) {
        ck_assert_ptr_null(scene_of(texts[i])->world);
    }
}
END_TEST

static const char merging[] = "bodies:\n"
                              "  - &a {shape: &s {type: sphere, radius: 1}, margin: 1, mass: 1}\n"
                              "  - &b {shape: *s, margin: 2, friction: 2}\n"
                              "  - {<<: [*a, *b], mass: 3}\n"
                              "shapes: {<<: {x: *s, y: *s}, y: {type: plane}}\n";

START_TEST(own_keys_beat_merged_ones_and_earlier_merges_beat_later)
{
    const cz_file_scene *scene = scene_of(merging);
    const cz_file_body *body = scene->bodies[2];
    ck_assert(body->mass == 3 && body->margin == 1 && body->friction == 2);
    ck_assert_ptr_eq(body->shape[0], scene->bodies[1]->shape[0]);
    ck_assert_uint_eq(scene->n_shapes, 2);
    ck_assert_str_eq(scene->shapes[0]->key, "y");
    ck_assert_int_eq(scene->shapes[0]->value->type, CZ_SHAPE_PLANE);
}
END_TEST

static const struct {
    const char *text, *words;
} mistakes[] = {
    {"world:\n  margn: 1", "f.yaml:2: unknown key \"margn\"; did you mean \"margin\"?"},
    {"wrold: {}", "did you mean \"world\"?"},
    {"world: {colour: red}", "the nearest is"},
    {"world:\n  dt: 1\n  dt: 2", "f.yaml:3: duplicate key \"dt\"; it is also on line 2"},
    {"shapes: {a: x, b: x, c: x, d: x, e: x, f: x, g: x, h: x, i: x, j: x, k: x, l: x, m: x, n: x, o: x, "
     "p: x, q: x, c: x}",
     "duplicate key \"c\""},
    {"world:\n  margin: 1.5cm", "f.yaml:2: \"margin\" has \"1.5cm\"; expected a number"},
    {"world:\n  margin: 1,5", "has \"1,5\""},
    {"world: {margin: 1,5}", "write decimals with a point"},
    {"world: {margin: 1e}", "expected a number"},
    {"world: {margin: .nan}", "NaN"},
    {"world:\n  margin:\n", "has no value"},
    {"world: {steps: -1}", "whole number"},
    {"world: {steps: 1.5}", "whole number"},
    {"world: {drivers: 4294967296}", "whole number"},
    {"world: {spread: maybe}", "true or false"},
    {"world: {name: \"a\\0b\"}", "NUL"},
    {"world: [1]", "expected a mapping"},
    {"- 1", "the top level has a list"},
    {"shapes: {a: {type: spere}}", "did you mean \"sphere\"?"},
    {"bodies: &a [*a]", "cycle"},
    {"world: &a {<<: *a}", "cycle"},
    {"world: *a", "no anchor"},
    {"world: {<<: 1}", "expected a mapping"},
    {"world: {[1]: 2}", "expected a word"},
    {"world: {}\n---\nworld: {}", "f.yaml:3: a second document"},
    {"world:\n  name:\xc2\xa0x\n  dt: 1", "f.yaml:2: not valid YAML: found a no-break space"},
    {"world:\n\tdt: 1", "f.yaml:2: not valid YAML: found a tab"},
    {"world:\n  name: caf\xe9 x\n", "f.yaml:2: invalid"},
    {"world: {dt: 1\nbodies: []", "f.yaml:2: not valid YAML"},
};

START_TEST(refuses_a_mistake)
{
    ck_assert_refused(read_yaml(mistakes[_i].text), CZ_ERROR_INVALID, mistakes[_i].words);
}
END_TEST

START_TEST(refuses_deep_nesting_and_explosions)
{
    char brackets[100000] = "";
    memset(brackets, '[', sizeof brackets - 1);
    ck_assert_refused(read_yaml(brackets), CZ_ERROR_LIMIT, "nested more than 64 deep");

    const char *chain = "&m0 {dt: 1}";
    for (int level = 0; level < 40; level++) {
        chain = cz_test_format("%s, &m%d {<<: [*m%d, *m%d]}", chain, level + 1, level, level);
    }
    ck_assert_refused(read_yaml(cz_test_format("world: {<<: [%s]}", chain)), CZ_ERROR_LIMIT,
                      "aliases expand");
}
END_TEST

START_TEST(reads_json)
{
    const ProtobufCMessageDescriptor *motion = &collizone__file__motion_line__descriptor;
    ck_assert_ok(
        read_json(motion, CZ_TEXT_KNOWN_KEYS,
                  "{\"tick\": 2.0, \"id\": 9007199254740991, \"name\": null, \"position\": [-0, 1E2, 0]}"));
    const cz_file_motion_line *line = (const cz_file_motion_line *)message->root;
    ck_assert(line->tick == 2 && line->id == CZ_ID_MAX && !line->name);
    ck_assert(signbit(line->position[0]) && line->position[1] == 100);
    ck_assert_uint_eq(cz_text_line_of(line, "position"), 7);

    static const char *const bad[][2] = {{"{\"tick\": 0, \"tick\": 1}", "f.jsonl:7: duplicate"},
                                         {"{\"tick\": 0, \"id\": 9007199254740993}", "whole number"},
                                         {"{\"tick\": 0, \"position\": [NaN]}", "finite number"},
                                         {"{\"tick\": 0, \"position\": [null]}", "has no value"},
                                         {"{\"tick\": 0, \"postion\": []}", "did you mean \"position\""},
                                         {"{\"tick\": 0}\r{\"tick\": 1}", "CR alone"},
                                         {"{\"name\": \"\\u0000\"}", "NUL character"},
                                         {"{\"tick\": 0", "one JSON object on each line"}};
    for (size_t i = 0; i < CZ_COUNT_OF(bad); i++) {
        ck_assert_refused(read_json(motion, CZ_TEXT_KNOWN_KEYS, bad[i][0]), CZ_ERROR_INVALID, bad[i][1]);
    }
}
END_TEST

START_TEST(skips_other_keys_but_not_misspellings)
{
    const ProtobufCMessageDescriptor *query = &collizone__file__query_line__descriptor;
    ck_assert_ok(read_json(query, CZ_TEXT_OTHER_KEYS,
                           "{\"names\": 1, \"a\": {\"shape\": {}, \"colour\": 1}, \"b\": {\"shape\": {}}}"));
    ck_assert_refused(read_json(query, CZ_TEXT_OTHER_KEYS, "{\"a\": {\"shape\": {}, \"positon\": 1}}"),
                      CZ_ERROR_INVALID, "did you mean \"position\"");
}
END_TEST

START_TEST(splits_lines_of_any_length)
{
    cz_test_write("lines", cz_test_format("\xef\xbb\xbf"
                                          "one\r\n \r\n\n%200000s\nlast",
                                          "long"));
    cz_text_input input;
    cz_text_line line;
    ck_assert_ok(cz_text_input_open(&input, "lines", &error));
    static const size_t expected[][2] = {{1, 3}, {4, 200000}, {5, 4}, {0, 0}};
    for (size_t i = 0; i < CZ_COUNT_OF(expected); i++) {
        ck_assert_ok(cz_text_input_next(&input, true, &line, &error));
        ck_assert(line.number == expected[i][0] && line.size == expected[i][1]);
    }
    cz_text_input_close(&input);
    ck_assert_refused(cz_text_input_open(&input, "absent", &error), CZ_ERROR_NOT_FOUND, "absent");
}
END_TEST

START_TEST(survives_each_failed_allocation)
{
    cz_status status = CZ_ERROR_MEMORY;
    long allowed = 0;
    for (; status == CZ_ERROR_MEMORY; allowed++) {
        cz_memory_fail_after(allowed);
        status = read_yaml(merging);
    }
    cz_memory_fail_after(-1);
    ck_assert_int_eq(status, CZ_OK);
    ck_assert_int_gt(allowed, 5);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("text");
    TCase *tests = cz_test_case(suite, "walker");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_checked_fixture(tests, NULL, forget);
    tcase_add_test(tests, fills_fields_and_keeps_lines);
    tcase_add_test(tests, fills_the_protocols_messages);
    tcase_add_test(tests, an_empty_file_has_the_defaults);
    tcase_add_test(tests, own_keys_beat_merged_ones_and_earlier_merges_beat_later);
    tcase_add_loop_test(tests, refuses_a_mistake, 0, CZ_COUNT_OF(mistakes));
    tcase_add_test(tests, refuses_deep_nesting_and_explosions);
    tcase_add_test(tests, reads_json);
    tcase_add_test(tests, skips_other_keys_but_not_misspellings);
    tcase_add_test(tests, splits_lines_of_any_length);
    tcase_add_test(tests, survives_each_failed_allocation);
    return suite;
}
