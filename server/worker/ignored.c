#include "server/worker/ignored.h"

#include "server/base/sort.h"

bool cz_ignored_set(cz_ignored *ignored, const cz_id *ids, size_t id_count, bool ignore)
{
    for (size_t i = 0; i < id_count; i += 2) {
        cz_ignore_rule rule = {CZ_MIN(ids[i], ids[i + 1]), CZ_MAX(ids[i], ids[i + 1]), ignore};
        if (!cz_array_push(&ignored->rules, rule)) {
            return false;
        }
    }
    return true;
}

bool cz_ignored_forget(cz_ignored *ignored, const cz_id *ids, size_t count)
{
    for (size_t i = 0; ignored->rules.count && i < count; i++) {
        if (!cz_id_map_put(&ignored->removed, ids[i], (uint32_t)ignored->rules.count)) {
            return false;
        }
    }
    return true;
}

static bool is_void(const cz_ignored *ignored, cz_id body, size_t rule)
{
    uint32_t rules_then = cz_id_map_get(&ignored->removed, body);
    return rules_then != CZ_NONE && rule < rules_then;
}

bool cz_ignored_settle(cz_ignored *ignored)
{
    cz_ignore_rule *rules = ignored->rules.items;
    size_t count = ignored->rules.count;
    if (ignored->settled == count && ignored->removed.count == 0) {
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        rules[i].ignored &= !is_void(ignored, rules[i].a, i) && !is_void(ignored, rules[i].b, i);
    }
    cz_id_map_free(&ignored->removed);
    if (ignored->settled < count && !cz_sort(rules, count, sizeof *rules, 2)) {
        return false;
    }
    /* The sort is stable, so the last rule for a pair is its newest. */
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        bool newest = i + 1 == count || rules[i + 1].a != rules[i].a || rules[i + 1].b != rules[i].b;
        if (newest && rules[i].ignored) {
            rules[kept++] = rules[i];
        }
    }
    ignored->rules.count = ignored->settled = kept;
    return true;
}

bool cz_ignored_has(const cz_ignored *ignored, cz_id a, cz_id b)
{
    size_t low = 0;
    size_t high = ignored->settled;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = cz_pair_order(ignored->rules.items[middle].a, ignored->rules.items[middle].b, a, b);
        if (order == 0) {
            return true;
        }
        if (order < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return false;
}
