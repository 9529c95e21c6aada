/* Each method hands on what it cannot settle: last tick's features, then GJK, the small EPA, the exact EPA.
 */
#include "server/collision/convex/search.h"

#include <string.h>

#include "server/collision/convex/epa.h"
#include "server/collision/convex/exact_epa.h"
#include "server/collision/convex/gjk.h"

#define NORMAL_STEPS 32000

/* As a share of the pair's size: the inner ball's proof divides by a length, which must be well above
 * rounding. */
#define LEAST_BALL 1e-3

/* The contents of a hint. */
typedef struct __attribute__((may_alias)) memory {
    int16_t normal[3];
    uint16_t elements[3][2]; /* of each vertex that held the witness; the low bits only */
    uint8_t count : 7;       /* of vertices; zero if the pair was out of range along the normal */
    uint8_t overlapped : 1;  /* whether the cores did */
    cz_cage cage;
} memory;

_Static_assert(sizeof(memory) == sizeof(cz_pair_hint), "a hint is exactly a memory");

CZ_INLINE void remember(const cz_local_answer *answer, bool in_range, memory *kept)
{
    cz_vec3 normal = answer->separation.normal;
    kept->normal[0] = (int16_t)(NORMAL_STEPS * cz_clamp(normal.x, -1, 1));
    kept->normal[1] = (int16_t)(NORMAL_STEPS * cz_clamp(normal.y, -1, 1));
    kept->normal[2] = (int16_t)(NORMAL_STEPS * cz_clamp(normal.z, -1, 1));
    kept->count = 0;
    if (in_range) {
        int count = answer->simplex.count < 3 ? answer->simplex.count : 3;
        kept->count = count & 3;
        kept->overlapped = answer->separation.gap < 0;
        for (int i = 0; i < 3; i++) {
            const cz_vertex *vertex = &answer->simplex.vertices[i < count ? i : 0];
            kept->elements[i][0] = (uint16_t)vertex->element_a;
            kept->elements[i][1] = (uint16_t)vertex->element_b;
        }
    }
}

CZ_INLINE cz_vec3 first_axis(const cz_convex_pair *pair, const memory *kept)
{
    cz_vec3 axis = pair->offset;
    if (kept && (kept->normal[0] | kept->normal[1] | kept->normal[2])) {
        axis = (cz_vec3){kept->normal[0], kept->normal[1], kept->normal[2]};
    } else if (!(cz_dot(axis, axis) > CZ_NO_LENGTH)) {
        axis = (cz_vec3){0, 0, 1};
    }
    return axis;
}

/* Sets the elements of the simplex. False if there are none, or they make no sense. */
CZ_INLINE bool recall(const cz_convex_pair *pair, const memory *kept, cz_simplex *simplex)
{
    simplex->count = kept->count;
    if (simplex->count == 0 || simplex->count > 3) {
        return false;
    }
    bool sound = true;
    for (int i = 0; i < 3; i++) {
        simplex->vertices[i].element_a = kept->elements[i][0];
        simplex->vertices[i].element_b = kept->elements[i][1];
        sound &=
            (kept->elements[i][0] < pair->a->element_count) & (kept->elements[i][1] < pair->b->element_count);
    }
    return sound;
}

/* Goes on from the answer's simplex, of one to three points. */
static void search_from_simplex(const cz_convex_pair *pair, cz_local_answer *answer, cz_cage *cage)
{
    if (cz_gjk(pair, answer)) {
        return;
    }
    cz_simplex around_origin = answer->simplex;
    if (around_origin.count < 3 || cz_epa(pair, answer, cage) != CZ_EPA_SOLVED) {
        answer->simplex = around_origin;
        cz_exact_epa(pair, &answer->simplex, &answer->separation);
    }
}

CZ_INLINE cz_cage *cage_of(const cz_convex_pair *pair, memory *kept)
{
    return kept && cz_cage_suits(pair) ? &kept->cage : NULL;
}

CZ_INLINE void search_from_axis(const cz_convex_pair *pair, cz_vec3 axis, memory *kept,
                                cz_local_answer *answer)
{
    answer->simplex.count = 1;
    cz_pair_support(pair, axis, &answer->simplex.vertices[0]);
    cz_separation_set(&answer->separation, cz_scale(axis, cz_inverse_root(cz_dot(axis, axis))),
                      &answer->simplex.vertices[0]);
    if (answer->separation.gap <= pair->limit) {
        search_from_simplex(pair, answer, cage_of(pair, kept));
    }
}

/* The cores' inner balls make one in the difference. It reaches the depth in every direction for which t, the
 * tangent of half the angle from the normal, has (spare + height) - 2 aside t + (spare - height) t t >= 0.
 * For a shallow contact, those are all that the answer has not cleared. */
CZ_INLINE bool inner_ball_proves(const cz_convex_pair *pair, const cz_local_answer *answer)
{
    cz_vec3 centre = cz_sub(pair->a->inner_centre, cz_pair_from_b(pair, pair->b->inner_centre));
    double spare = pair->a->inner_radius + pair->b->inner_radius + answer->separation.gap;
    double height = cz_dot(centre, answer->separation.normal);
    cz_vec3 aside = cz_cross(centre, answer->separation.normal);
    double squared = cz_dot(aside, aside);
    double past_least = (spare - height) * answer->clear;
    double rest = spare + height + past_least * answer->clear;
    return (spare - height > LEAST_BALL * pair->size) & (past_least * past_least >= squared) & (rest >= 0) &
           (rest * rest >= 4 * squared * answer->clear * answer->clear);
}

/* False if last tick's features lead nowhere. */
CZ_INLINE bool search_from_features(const cz_convex_pair *pair, cz_vec3 normal, memory *kept,
                                    cz_local_answer *answer)
{
    cz_simplex *simplex = &answer->simplex;
    cz_cage *cage = cage_of(pair, kept);
    bool has_answer = (pair->smooth || simplex->count == 3) &&
                      cz_newton(pair, &normal, simplex->vertices, simplex->count, answer);
    if (has_answer && (answer->separation.gap >= -pair->accuracy || inner_ball_proves(pair, answer) ||
                       (cage && cz_cage_proves(pair, cage, answer)))) {
        return true;
    }
    if (cage && (has_answer || kept->overlapped) &&
        cz_epa_resume(pair, has_answer, answer, cage) == CZ_EPA_SOLVED) {
        return true;
    }
    cz_epa_result result = CZ_EPA_APART;
    if (has_answer) {
        result = cz_epa_confirm(pair, answer, cage);
    } else if (pair->smooth) {
        return false;
    } else {
        answer->separation.normal = normal;
        for (int i = 0; i < simplex->count; i++) {
            cz_pair_place(pair, normal, &simplex->vertices[i]);
        }
        if (kept->overlapped && simplex->count == 3) {
            result = cz_epa(pair, answer, cage);
        }
    }
    if (result == CZ_EPA_APART) {
        search_from_simplex(pair, answer, cage);
    }
    return result != CZ_EPA_GAVE_UP;
}

void cz_search(const cz_convex_pair *pair, cz_pair_hint *hint, cz_separation *separation)
{
    memory *kept = (memory *)hint;
    cz_vec3 axis = first_axis(pair, kept);
    cz_local_answer answer;
    if (!kept || !recall(pair, kept, &answer.simplex) ||
        !search_from_features(pair, cz_scale(axis, cz_inverse_root(cz_dot(axis, axis))), kept, &answer)) {
        search_from_axis(pair, axis, kept, &answer);
    }
    if (kept) {
        remember(&answer, answer.separation.gap <= pair->limit, kept);
    }
    *separation = answer.separation;
}
