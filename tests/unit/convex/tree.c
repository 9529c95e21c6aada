/* The search tree's walks visit every item that they must, whatever the boxes and however it has been edited.
 */
#include <string.h>

#include "server/base/simd.h"
#include "server/collision/tree/bvh.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

enum {
    ITEMS = 1500
};

typedef enum layout {
    EVEN,
    FAR_OFF,     /* where a float's last bit is as large as a box */
    EXPONENTIAL, /* the heuristic's deepest tree */
    PILED,       /* all alike */
    LAYOUTS
} layout;

typedef struct census {
    cz_bvh_walk walk;
    uint8_t visits[ITEMS];
} census;

static cz_bvh tree;
static cz_box boxes[ITEMS];
static uint64_t layers[ITEMS]; /* 0 for an item that is not in the tree */

static void count_visit(cz_bvh_walk *walk, uint32_t item)
{
    ((census *)walk)->visits[item]++;
}

static cz_box random_box(cz_random *random, layout how)
{
    double scale = how == EXPONENTIAL ? pow(10, cz_random_between(random, -15, 14)) : 1;
    cz_box box;
    for (int axis = 0; axis < 3; axis++) {
        double middle = how == PILED ? 0 : cz_random_between(random, -10, 10) + (how == FAR_OFF ? 1e7 : 0);
        box.low[axis] = nextafterf((float)(scale * (middle - 0.5)), -INFINITY);
        box.high[axis] = nextafterf((float)(scale * (middle + 0.5)), INFINITY);
    }
    return box;
}

static void edit(cz_random *random, layout how, int count)
{
    for (int i = 0; i < count; i++) {
        uint32_t item = cz_random_below(random, ITEMS);
        boxes[item] = random_box(random, how);
        if (item % 500 == 0) {
            boxes[item] = (cz_box){{-1e30F, -1e30F, -1e30F}, {1e30F, 1e30F, boxes[item].high[2]}};
        }
        layers[item] = i % 4 ? UINT64_C(1) << cz_random_below(random, 64) : 0;
        if (layers[item]) {
            ck_assert(cz_bvh_put(&tree, item, &boxes[item], (cz_bvh_tags){{layers[item], 0}}));
        } else {
            cz_bvh_remove(&tree, item);
        }
    }
    cz_bvh_refit(&tree);
}

static long double distance_between(const cz_box *a, const cz_box *b)
{
    long double widest = -INFINITY;
    long double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        long double gap =
            fmaxl((long double)a->low[axis] - b->high[axis], (long double)b->low[axis] - a->high[axis]);
        widest = fmaxl(widest, gap);
        squared += gap > 0 ? gap * gap : 0;
    }
    return widest > 0 ? sqrtl(squared) : widest;
}

/* Infinite unless they come to overlap. */
static long double travel_until(const cz_box *moving, const double *direction, const cz_box *other)
{
    long double enter = 0;
    long double leave = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        long double low = (long double)other->low[axis] - moving->high[axis];
        long double high = (long double)other->high[axis] - moving->low[axis];
        if (direction[axis] != 0) {
            enter = fmaxl(enter, fminl(low / direction[axis], high / direction[axis]));
            leave = fminl(leave, fmaxl(low / direction[axis], high / direction[axis]));
        } else if (low >= 0 || high <= 0) {
            return INFINITY;
        }
    }
    return enter < leave ? enter : INFINITY;
}

/* The limit is exactly some item's key. Returns how many items it had to visit. */
static size_t check_walk(cz_random *random, layout how, bool moving)
{
    cz_box box = random_box(random, how);
    double direction[3] = {0, -0.0, 0};
    cz_random_unit(random, direction, 1 + (int)cz_random_below(random, 3));
    double keys[ITEMS];
    for (int i = 0; i < ITEMS; i++) {
        keys[i] =
            (double)(moving ? travel_until(&box, direction, &boxes[i]) : distance_between(&box, &boxes[i]));
    }
    census seen = {{.visit = count_visit, .limit = keys[cz_random_below(random, ITEMS)]}, {0}};
    seen.walk.wanted.words[0] = cz_random_below(random, 2) ? UINT64_MAX : 5;
    if (moving) {
        cz_bvh_sweep(&tree, &box, cz_vec3_load(direction), &seen.walk);
    } else {
        cz_bvh_near(&tree, &box, &seen.walk);
    }
    size_t needed = 0;
    bool right = true;
    for (int i = 0; i < ITEMS; i++) {
        bool must =
            (layers[i] & seen.walk.wanted.words[0]) && isfinite(keys[i]) && keys[i] <= seen.walk.limit;
        right &= seen.visits[i] >= must && seen.visits[i] <= (layers[i] != 0);
        needed += must;
    }
    ck_assert(right);
    return needed;
}

START_TEST(walks_miss_nothing)
{
    cz_random random = {(uint64_t)_i};
    layout how = (layout)(_i / 2);
    cz_simd_choose(_i % 2);
    memset(layers, 0, sizeof layers);
    size_t needed[2] = {0};
    for (int round = 0; round < 12; round++) {
        edit(&random, how, round % 6 ? 100 : 3 * ITEMS);
        ck_assert(round % 3 != 1 || cz_bvh_build(&tree));
        for (int i = 0; i < 60; i++) {
            needed[i % 2] += check_walk(&random, how, i % 2);
        }
    }
    ck_assert(needed[0] > 500 && needed[1] > 500);
    cz_bvh_free(&tree);
}
END_TEST

START_TEST(a_build_that_runs_out_of_memory_leaves_the_tree_as_it_was)
{
    cz_random random = {1};
    memset(layers, 0, sizeof layers);
    edit(&random, EVEN, ITEMS);
    bool built = false;
    long spared = 0;
    for (; !built; spared++) {
        cz_memory_fail_after(spared);
        built = cz_bvh_build(&tree);
        ck_assert(cz_memory_fail_after(-1) == built);
        check_walk(&random, EVEN, false);
    }
    ck_assert_int_gt(spared, 3);
    cz_bvh_free(&tree);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("search tree");
    TCase *all = cz_test_case(suite, "all");
    tcase_add_loop_test(all, walks_miss_nothing, 0, 2 * LAYOUTS);
    tcase_add_test(all, a_build_that_runs_out_of_memory_leaves_the_tree_as_it_was);
    return suite;
}
