#include "server/collision/proximity/minima.h"

#include <stdlib.h>

#include "server/base/sort.h"

cz_minimum cz_minimum_of(cz_couple *couple, const cz_foothold *holds, bool vague)
{
    cz_minimum made = {.vague = vague || cz_couple_has_cloud(couple) || cz_couple_has_patches(couple)};
    for (int side = 0; side < 2; side++) {
        made.pion.ends[side] = cz_foothold_locus(&holds[side]);
        made.keys[side] = cz_foothold_key(couple, side, &holds[side]);
    }
    cz_pion_express(couple, &made.pion);
    /* All crossings are equal, and then go by their features. */
    made.pion.square = cz_pion_touches(couple, &made.pion) ? 0 : made.pion.square;
    return made;
}

static int compare_keys(const cz_minimum *a, const cz_minimum *b)
{
    return cz_pair_order(a->keys[0], a->keys[1], b->keys[0], b->keys[1]);
}

static int compare_squares(const cz_minimum *a, const cz_minimum *b)
{
    return (a->pion.square > b->pion.square) - (a->pion.square < b->pion.square);
}

static int by_features(const void *first, const void *second)
{
    const cz_minimum *a = first;
    const cz_minimum *b = second;
    int order = compare_keys(a, b);
    order = order ? order : compare_squares(a, b);
    order = order ? order : a->vague - b->vague;
    return order ? order
                 : cz_pair_order(a->pion.ends[0].place, a->pion.ends[1].place, b->pion.ends[0].place,
                                 b->pion.ends[1].place);
}

static int by_length(const void *a, const void *b)
{
    int order = compare_squares(a, b);
    return order ? order : compare_keys(a, b);
}

bool cz_minima_order(cz_minima *list, size_t most)
{
    if (list->count == 0) {
        return false;
    }
    qsort(list->items, list->count, sizeof *list->items, by_features);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++) {
        if (compare_keys(&list->items[i], &list->items[kept - 1])) {
            list->items[kept++] = list->items[i];
        }
    }
    qsort(list->items, kept, sizeof *list->items, by_length);
    list->count = CZ_MIN(kept, most);
    return kept > most;
}

static bool has_shorter_neighbour(const cz_minimum *before, size_t count, const cz_minimum *gap,
                                  double spacing)
{
    while (gap->vague && count-- > 0) {
        if (cz_pions_are_near(&before[count].pion, &gap->pion, spacing)) {
            return true;
        }
    }
    return false;
}

void cz_minima_thin(cz_minima *list, double spacing, bool chained)
{
    /* Those that go are swapped behind those that stay, so all that are shorter still come before. */
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        cz_minimum gap = list->items[i];
        if (!has_shorter_neighbour(list->items, chained ? i : kept, &gap, spacing)) {
            list->items[i] = list->items[kept];
            list->items[kept++] = gap;
        }
    }
    list->count = kept;
}
