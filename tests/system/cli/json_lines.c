#include "tests/system/cli/json_lines.h"

static json_t *kept;

static void set_up(void)
{
    cz_test_folder_enter();
    kept = json_array();
}

static void tear_down(void)
{
    json_decref(kept);
    cz_test_folder_leave();
}

TCase *cz_cli_case(Suite *suite)
{
    TCase *tests = cz_test_case(suite, "command");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    return tests;
}

json_t *cz_json_lines(const char *text)
{
    json_t *lines = json_array();
    json_array_append_new(kept, lines);
    while (*text) {
        size_t length = strcspn(text, "\n");
        json_t *line = json_loadb(text, length, JSON_DECODE_INT_AS_REAL, NULL);
        ck_assert_msg(line && text[length], "not a whole line of JSON: %.200s", text);
        json_array_append_new(lines, line);
        text += length + 1;
    }
    return lines;
}

double cz_json_number(const json_t *object, const char *key)
{
    ck_assert_msg(json_is_number(json_object_get(object, key)), "no number \"%s\"", key);
    return json_number_value(json_object_get(object, key));
}

double cz_json_item(const json_t *object, const char *key, size_t index)
{
    const json_t *item = json_array_get(json_object_get(object, key), index);
    ck_assert_msg(json_is_number(item), "no number %zu in \"%s\"", index, key);
    return json_number_value(item);
}

const char *cz_json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

cz_process *cz_shell(const char *script)
{
    return cz_process_wait(cz_process_start((const char *[]){"sh", "-c", script, cz_test_command, NULL}));
}
