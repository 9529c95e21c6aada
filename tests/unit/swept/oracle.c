#include "tests/unit/swept/oracle.h"

#include <check.h>

__extension__ typedef __int128 whole;

/* Times are multiples of one over this prime. It is greater than any coefficient, so no root but 0 and 1 is
 * such a time, or shares a cell with those two. */
#define CELLS INT64_C(2147483647)

typedef struct poly {
    whole at[4];
} poly;

typedef struct vector {
    poly at[3];
} vector;

/* The one root of p that is between low / CELLS and high / CELLS. */
typedef struct root {
    poly p;
    int64_t low, high;
} root;

typedef struct chain {
    poly links[4];
    int count;
} chain;

static int sign_of(whole value)
{
    return (value > 0) - (value < 0);
}

static whole size_of(whole value)
{
    return value < 0 ? -value : value;
}

static int degree_of(const poly *p)
{
    return p->at[3] ? 3 : p->at[2] ? 2 : p->at[1] ? 1 : p->at[0] ? 0 : -1;
}

static void add_product(poly *sum, const poly *a, const poly *b, int sign)
{
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 2; j++) {
            sum->at[i + j] += sign * (int64_t)a->at[i] * (int64_t)b->at[j];
        }
    }
}

static vector minus(const vector *a, const vector *b)
{
    vector difference = {0};
    for (int i = 0; i < 6; i++) {
        difference.at[i / 2].at[i % 2] = a->at[i / 2].at[i % 2] - b->at[i / 2].at[i % 2];
    }
    return difference;
}

/* (b - a) x (c - a) */
static vector turn_of(const vector *a, const vector *b, const vector *c)
{
    vector first = minus(b, a);
    vector second = minus(c, a);
    vector product = {0};
    for (int i = 0; i < 3; i++) {
        add_product(&product.at[i], &first.at[(i + 1) % 3], &second.at[(i + 2) % 3], 1);
        add_product(&product.at[i], &first.at[(i + 2) % 3], &second.at[(i + 1) % 3], -1);
    }
    return product;
}

static poly dot(const vector *a, const vector *linear)
{
    poly sum = {0};
    for (int i = 0; i < 3; i++) {
        add_product(&sum, &a->at[i], &linear->at[i], 1);
    }
    return sum;
}

/* Times CELLS to the power of its degree. */
static whole value_at(const poly *p, int64_t cell)
{
    whole value = 0;
    whole scale = 1;
    for (int i = degree_of(p); i >= 0; i--, scale *= CELLS) {
        value = value * cell + p->at[i] * scale;
    }
    return value;
}

/* Minus a positive multiple of the remainder. */
static poly sturm_rest(poly a, const poly *b)
{
    int low = degree_of(b);
    for (int high = degree_of(&a); high >= low; high = degree_of(&a)) {
        whole factor = a.at[high] * sign_of(b->at[low]);
        for (int i = 0; i <= high; i++) {
            a.at[i] = a.at[i] * size_of(b->at[low]) - (i >= high - low ? factor * b->at[i - high + low] : 0);
        }
    }
    bool constant = degree_of(&a) == 0;
    for (int i = 0; i < 4; i++) {
        a.at[i] = constant ? -sign_of(a.at[i]) : -a.at[i];
    }
    return a;
}

/* Its last link is the two's greatest common divisor. */
static chain chain_of(const poly *a, const poly *b)
{
    bool swapped = degree_of(a) < degree_of(b);
    chain made = {{swapped ? *b : *a}, 1};
    for (poly next = swapped ? *a : *b; degree_of(&next) >= 0; made.count++) {
        made.links[made.count] = next;
        next = sturm_rest(made.links[made.count - 1], &next);
    }
    return made;
}

static chain sturm_chain(const poly *p)
{
    return chain_of(p, &(poly){{p->at[1], 2 * p->at[2], 3 * p->at[3]}});
}

/* It falls by one at each root. */
static int changes_at(const chain *sturm, int64_t cell)
{
    int changes = 0;
    int before = 0;
    for (int i = 0; i < sturm->count; i++) {
        int sign = sign_of(value_at(&sturm->links[i], cell));
        changes += sign * before < 0;
        before = sign ? sign : before;
    }
    return changes;
}

static int sign_at(const poly *q, const root *at)
{
    int degree = degree_of(q);
    whole value = value_at(q, at->low);
    whole most_change = 3 * (size_of(q->at[1]) + 3 * size_of(q->at[2])) * (degree == 2 ? CELLS : 1);
    if (degree <= 0 || size_of(value) > most_change) {
        return sign_of(value);
    }
    chain common = chain_of(&at->p, q);
    chain sturm = sturm_chain(&common.links[common.count - 1]);
    if (changes_at(&sturm, at->low) - changes_at(&sturm, at->high) != 1) {
        ck_abort_msg("the oracle's cells are too wide to tell two roots apart");
    }
    return 0;
}

/* A point against a segment. */
typedef struct side {
    vector turn;
    poly between; /* not positive if a point on the line is on the segment */
} side;

static side side_of(const vector *point, const vector *a, const vector *b)
{
    vector from_a = minus(point, a);
    vector from_b = minus(point, b);
    return (side){turn_of(a, b, point), dot(&from_a, &from_b)};
}

/* For four coplanar points. */
static bool touch_at(const side *sides, int count, const root *at)
{
    int signs[4][3] = {{0}};
    for (int i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            signs[i][axis] = sign_at(&sides[i].turn.at[axis], at);
        }
        if (!signs[i][0] && !signs[i][1] && !signs[i][2] && sign_at(&sides[i].between, at) <= 0) {
            return true;
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        int first = signs[0][axis] * signs[1][axis];
        if (count == 3 ? first > 0 && signs[1][axis] == signs[2][axis]
                       : first < 0 && signs[2][axis] * signs[3][axis] < 0) {
            return true;
        }
    }
    return false;
}

static void try_root(const side *sides, int count, root at, int64_t *earliest)
{
    *earliest = at.low < *earliest && touch_at(sides, count, &at) ? at.low : *earliest;
}

static void try_roots(const side *sides, int count, const poly *p, int64_t *earliest)
{
    if (degree_of(p) <= 0) {
        return;
    }
    chain sturm = sturm_chain(p);
    int last = changes_at(&sturm, CELLS - 1);
    for (int64_t low = 1; low < *earliest && changes_at(&sturm, low) > last; low++) {
        int first = changes_at(&sturm, low);
        for (int64_t high = CELLS - 1; high - low > 1;) {
            int64_t middle = (low + high) / 2;
            *(changes_at(&sturm, middle) == first ? &low : &high) = middle;
        }
        if (changes_at(&sturm, low + 1) != first - 1) {
            ck_abort_msg("two roots share a cell");
        }
        try_root(sides, count, (root){*p, low, low + 1}, earliest);
    }
}

cz_true_sweep cz_oracle_sweep(const cz_whole_sweep *sweep)
{
    vector p[4] = {0};
    for (int i = 0; i < 12; i++) {
        int start = sweep->start[i / 3][i % 3];
        p[i / 3].at[i % 3] = (poly){{start, sweep->end[i / 3][i % 3] - start}};
    }
    static const int corners[2][4][3] = {{{0, 1, 2}, {0, 2, 3}, {0, 3, 1}},
                                         {{0, 2, 3}, {1, 2, 3}, {2, 0, 1}, {3, 0, 1}}};
    int count = sweep->kind == CZ_SWEEP_EDGE_EDGE ? 4 : 3;
    side sides[4];
    for (int i = 0; i < count; i++) {
        const int *which = corners[count - 3][i];
        sides[i] = side_of(&p[which[0]], &p[which[1]], &p[which[2]]);
    }
    vector normal = turn_of(&p[0], &p[1], &p[2]);
    vector height = minus(&p[3], &p[0]);
    poly volume = dot(&normal, &height);

    int64_t earliest = INT64_MAX;
    if (value_at(&volume, 0) == 0) {
        try_root(sides, count, (root){{{0, 1}}, -1, 1}, &earliest);
    }
    if (value_at(&volume, CELLS) == 0) {
        try_root(sides, count, (root){{{-1, 1}}, CELLS - 1, CELLS + 1}, &earliest);
    }
    try_roots(sides, count, &volume, &earliest);
    bool coplanar = degree_of(&volume) < 0;
    for (int i = 0; coplanar && i < 4 * count; i++) {
        try_roots(sides, count, i % 4 < 3 ? &sides[i / 4].turn.at[i % 4] : &sides[i / 4].between, &earliest);
    }
    double early = earliest < 0 ? 0 : earliest == CELLS - 1 ? 1 : (double)earliest / CELLS;
    return (cz_true_sweep){earliest != INT64_MAX, coplanar, early,
                           early == 0 || early == 1 ? early : ((double)earliest + 1) / CELLS};
}
