/* Each method hands on what it cannot settle: last tick's features and their proof, then GJK, the small EPA,
 * the exact EPA. */
#include "server/collision/convex/search.h"

#include "server/collision/convex/epa.h"
#include "server/collision/convex/exact_epa.h"
#include "server/collision/convex/gjk.h"
#include "server/collision/convex/touching.h"

/* Each part of the normal has this many bits. Between faces that are tilted by less than a step, a rim's
 * nearest point has to be found afresh. */
#define NORMAL_BITS 21
#define NORMAL_STEPS 1e6

/* As a share of the pair's size: the inner ball's proof divides by a length, which must be well above
 * rounding. */
#define LEAST_BALL 1e-3

typedef enum relation {
    OUT_OF_RANGE, /* along the normal; the features are those that last touched */
    APART,
    OVERLAPPING
} relation;

/* The contents of a hint. */
typedef struct __attribute__((may_alias)) memory {
    uint64_t normal;
    cz_touching features;
    uint8_t relation;
    cz_cage cage;
} memory;

_Static_assert(sizeof(memory) == sizeof(cz_pair_hint), "a hint is exactly a memory");

CZ_INLINE uint64_t normal_field(double part, int axis)
{
    return (uint64_t)(int64_t)(NORMAL_STEPS * part) << (64 - NORMAL_BITS) >> NORMAL_BITS * axis;
}

CZ_INLINE double normal_part(uint64_t fields, int axis)
{
    return (double)((int64_t)(fields << NORMAL_BITS * axis) >> (64 - NORMAL_BITS));
}

CZ_INLINE void remember_normal(const cz_convex_pair *pair, const cz_separation *found, memory *kept)
{
    kept->normal = normal_field(found->normal.x, 0) | normal_field(found->normal.y, 1) |
                   normal_field(found->normal.z, 2);
    kept->relation = (uint8_t)((found->gap <= pair->limit) + (found->gap < cz_lesser(pair->limit, 0)));
}

/* Not zero, but of any length. The lowest bit of the normal is no part of it. */
CZ_INLINE cz_vec3 first_axis(const cz_convex_pair *pair, const memory *kept)
{
    cz_vec3 axis = pair->offset;
    if (kept && kept->normal > 1) {
        axis = (cz_vec3){normal_part(kept->normal, 0), normal_part(kept->normal, 1),
                         normal_part(kept->normal, 2)};
    } else if (!(cz_dot(axis, axis) > CZ_NO_LENGTH)) {
        axis = (cz_vec3){0, 0, 1};
    }
    return axis;
}

CZ_INLINE bool exist(const cz_convex_pair *pair, const cz_touching *features)
{
    uint32_t counts[2] = {pair->a->element_count, pair->b->element_count};
    unsigned on_a = features->ridges_on_a;
    return (on_a + features->ridges_on_b <= 2) & (features->element_a < counts[0]) &
           (features->element_b < counts[1]) & (features->ridge_ends[0] < counts[on_a < 1]) &
           (features->ridge_ends[1] < counts[on_a < 2]);
}

/* Sets only the elements of the simplex. */
CZ_INLINE void span(const cz_touching *features, cz_simplex *simplex)
{
    simplex->count = 1 + features->ridges_on_a + features->ridges_on_b;
    for (int i = 0; i < 3; i++) {
        bool on_a = i <= features->ridges_on_a;
        simplex->vertices[i].element_a = i > 0 && on_a ? features->ridge_ends[i - 1] : features->element_a;
        simplex->vertices[i].element_b = i > 0 && !on_a ? features->ridge_ends[i - 1] : features->element_b;
    }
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

CZ_INLINE bool is_least(const cz_convex_pair *pair, const cz_local_answer *answer, memory *kept)
{
    return answer->separation.gap >= -pair->accuracy || inner_ball_proves(pair, answer) ||
           (cz_cage_suits(pair) && cz_cage_proves(pair, &kept->cage, answer));
}

/* False if last tick's features lead nowhere. `unproved` says that they have given a depth with no proof. */
CZ_INLINE bool search_from_features(const cz_convex_pair *pair, cz_vec3 normal, bool unproved, memory *kept,
                                    cz_local_answer *answer)
{
    cz_simplex *simplex = &answer->simplex;
    span(&kept->features, simplex);
    bool has_answer = unproved;
    if (unproved) {
        for (int i = 0; i < simplex->count; i++) {
            cz_pair_place(pair, answer->separation.normal, &simplex->vertices[i]);
        }
    } else if (pair->smooth) {
        has_answer = cz_newton(pair, &normal, simplex->vertices, simplex->count, answer);
        if (has_answer && is_least(pair, answer, kept)) {
            return true;
        }
    }
    cz_cage *cage = cage_of(pair, kept);
    bool overlapped = kept->relation == OVERLAPPING;
    if (cage && (has_answer || overlapped) &&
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
        if (overlapped && simplex->count == 3) {
            result = cz_epa(pair, answer, cage);
        }
    }
    if (result == CZ_EPA_APART) {
        search_from_simplex(pair, answer, cage);
    }
    return result != CZ_EPA_GAVE_UP;
}

/* Not inlined, which keeps the usual path short. */
static __attribute__((noinline)) void search_afresh(const cz_convex_pair *pair, bool has_features,
                                                    bool unproved, memory *kept, cz_local_answer *answer)
{
    cz_vec3 axis = first_axis(pair, kept);
    if (!has_features || !search_from_features(pair, cz_scale(axis, cz_inverse_root(cz_dot(axis, axis))),
                                               unproved, kept, answer)) {
        search_from_axis(pair, axis, kept, answer);
    }
    if (kept) {
        remember_normal(pair, &answer->separation, kept);
        if (kept->relation != OUT_OF_RANGE) {
            kept->features = cz_touching_of(&answer->simplex);
        }
    }
}

void cz_search(const cz_convex_pair *pair, cz_pair_hint *hint, cz_local_answer *answer)
{
    memory *kept = (memory *)hint;
    bool has_features = false;
    bool confirmed = false;
    if (kept) {
        cz_vec3 axis = first_axis(pair, kept);
        if (kept->relation == OUT_OF_RANGE) {
            answer->separation.gap = cz_pair_gap(pair, cz_scale(axis, cz_inverse_root(cz_dot(axis, axis))));
            if (answer->separation.gap > pair->limit) {
                return;
            }
        }
        /* A pair that comes back into range often touches as it did before. */
        has_features = exist(pair, &kept->features);
        confirmed = has_features && cz_touching_confirm(pair, &kept->features, &axis, answer);
        has_features &= confirmed | (kept->relation != OUT_OF_RANGE);
    }
    if (confirmed && is_least(pair, answer, kept)) {
        remember_normal(pair, &answer->separation, kept);
    } else {
        search_afresh(pair, has_features, confirmed, kept, answer);
    }
}
