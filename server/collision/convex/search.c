/* Each method hands on what it cannot settle: last tick's features, then GJK, the small EPA, the exact EPA.
 */
#include "server/collision/convex/search.h"

#include <string.h>

#include "server/collision/convex/epa.h"
#include "server/collision/convex/exact_epa.h"
#include "server/collision/convex/gjk.h"

/* The contents of a hint. Nothing in it is trusted. */
typedef struct memory {
    float normal[3];
    uint16_t count;          /* of vertices; zero if the pair was out of range along the normal */
    uint16_t overlapped;     /* whether the cores did */
    uint32_t elements[3][2]; /* of each vertex that held the witness */
} memory;

_Static_assert(sizeof(memory) == sizeof(cz_pair_hint), "a hint is exactly a memory");

CZ_INLINE void remember(const cz_local_answer *answer, bool in_range, cz_pair_hint *hint)
{
    cz_vec3 normal = answer->separation.normal;
    memory kept = {.normal = {(float)normal.x, (float)normal.y, (float)normal.z}};
    if (in_range) {
        kept.count = (uint16_t)(answer->simplex.count < 3 ? answer->simplex.count : 3);
        kept.overlapped = answer->separation.gap < 0;
        for (int i = 0; i < 3; i++) {
            const cz_vertex *vertex = &answer->simplex.vertices[i < kept.count ? i : 0];
            kept.elements[i][0] = vertex->element_a;
            kept.elements[i][1] = vertex->element_b;
        }
    }
    memcpy(hint->words, &kept, sizeof kept);
}

/* Sets the answer's normal, and the elements of its simplex, which is left empty if they make no sense. */
CZ_INLINE void recall(const cz_convex_pair *pair, const memory *kept, cz_local_answer *answer)
{
    cz_vec3 normal = {kept->normal[0], kept->normal[1], kept->normal[2]};
    bool sound = fabs(cz_dot(normal, normal) - 1) < 0.5;
    if (!sound) {
        normal = cz_dot(pair->offset, pair->offset) > CZ_NO_LENGTH ? pair->offset : (cz_vec3){0, 0, 1};
    }
    answer->separation.normal = cz_unit(normal);
    for (int i = 0; i < 3; i++) {
        answer->simplex.vertices[i].element_a = kept->elements[i][0];
        answer->simplex.vertices[i].element_b = kept->elements[i][1];
        sound &=
            (kept->elements[i][0] < pair->a->element_count) & (kept->elements[i][1] < pair->b->element_count);
    }
    answer->simplex.count = sound && kept->count <= 3 ? kept->count : 0;
}

/* Goes on from the answer's simplex, of one to three points. */
static void search_from_simplex(const cz_convex_pair *pair, cz_local_answer *answer)
{
    if (cz_gjk(pair, answer)) {
        return;
    }
    cz_simplex around_origin = answer->simplex;
    if (around_origin.count < 3 || cz_epa(pair, answer) != CZ_EPA_SOLVED) {
        answer->simplex = around_origin;
        cz_exact_epa(pair, &answer->simplex, &answer->separation);
    }
}

static void search_from_axis(const cz_convex_pair *pair, cz_vec3 axis, cz_local_answer *answer)
{
    answer->simplex.count = 1;
    cz_pair_support(pair, axis, &answer->simplex.vertices[0]);
    cz_separation_set(&answer->separation, axis, &answer->simplex.vertices[0]);
    if (answer->separation.gap <= pair->limit) {
        search_from_simplex(pair, answer);
    }
}

/* False if last tick's features lead nowhere. */
CZ_INLINE bool search_from_features(const cz_convex_pair *pair, bool overlapped, cz_local_answer *answer)
{
    cz_simplex *simplex = &answer->simplex;
    cz_vec3 normal = answer->separation.normal;
    cz_epa_result result = CZ_EPA_APART;
    if (pair->smooth) {
        if (!cz_newton(pair, &normal, simplex->vertices, simplex->count, answer)) {
            return false;
        }
        if (answer->separation.gap >= -pair->accuracy) {
            return true;
        }
        result = cz_epa_confirm(pair, answer);
    } else {
        for (int i = 0; i < simplex->count; i++) {
            cz_pair_place(pair, normal, &simplex->vertices[i]);
        }
        if (overlapped && simplex->count == 3) {
            result = cz_epa(pair, answer);
        }
    }
    if (result == CZ_EPA_APART) {
        search_from_simplex(pair, answer);
    }
    return result != CZ_EPA_GAVE_UP;
}

void cz_search(const cz_convex_pair *pair, cz_pair_hint *hint, cz_separation *separation)
{
    memory kept = {0};
    if (hint) {
        memcpy(&kept, hint->words, sizeof kept);
    }
    cz_local_answer answer;
    recall(pair, &kept, &answer);
    cz_vec3 axis = answer.separation.normal;
    if (answer.simplex.count == 0 || !search_from_features(pair, kept.overlapped, &answer)) {
        search_from_axis(pair, axis, &answer);
    }
    bool in_range = answer.separation.gap <= pair->limit;
    if (hint) {
        remember(&answer, in_range, hint);
    }
    *separation = answer.separation;
}
