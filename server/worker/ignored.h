/* The pairs of a world that are never reported. Every worker has all of them. */
#ifndef CZ_WORKER_IGNORED_H
#define CZ_WORKER_IGNORED_H

#include <collizone/types.h>

#include "server/base/array.h"
#include "server/base/id_map.h"

typedef struct cz_ignore_rule {
    cz_id a, b;
    uint64_t ignored; /* 0 in a rule that undoes an earlier one */
} cz_ignore_rule;

/* The first `settled` rules are in order, each for its own pair. Those after wait for cz_ignored_settle. */
typedef struct cz_ignored {
    CZ_ARRAY(cz_ignore_rule) rules;
    size_t settled;
    cz_id_map removed; /* for a body that has gone: how many rules there were then */
} cz_ignored;

/* Those that return a bool are false when memory has run out. `ids` has two for each pair. */
bool cz_ignored_set(cz_ignored *ignored, const cz_id *ids, size_t id_count, bool ignore);

/* Voids the rules so far that name any of these bodies. */
bool cz_ignored_forget(cz_ignored *ignored, const cz_id *ids, size_t count);

bool cz_ignored_settle(cz_ignored *ignored);

/* Of settled rules, with a < b. */
bool cz_ignored_has(const cz_ignored *ignored, cz_id a, cz_id b);

#endif
