/* On a patch's true surface. One end takes a Gauss-Newton step towards the other, which follows it. Such a
 * step ignores curvature, so it overshoots from far away, and falls far short between surfaces that nearly
 * fit. A parabola through what it gains gives the right length. */
#include "server/collision/proximity/samples.h"
#include "server/collision/proximity/slide.h"

/* A round that takes less than this share off the squared length is the last. */
#define LEAST_GAIN 1e-12

/* As a share of the tangents' squares. It keeps a step finite at a pole, where one of them vanishes. */
#define DAMPING 1e-12

/* A step that is within this share of its best length is not tried again. */
#define CLOSE_RATIO 0.05

enum {
    MOST_ROUNDS = 32,
    MOST_FOOT_STEPS = 8,
    MOST_TRIES = 4,
    MOST_STRETCH = 64 /* from one try to the next */
};

typedef struct heading {
    cz_patch_place from;
    double u, v;
    double gain; /* the rate at which the squared length starts to fall */
} heading;

/* A parameter that would leave the patch stays on its border, and the other goes on alone. */
static heading head_for(const cz_couple *couple, int side, const cz_pion *pion)
{
    const cz_atlas *atlas = couple->atlases[side];
    const cz_locus *end = &pion->ends[side];
    cz_patch_place at =
        cz_bezier_place_of(atlas->patches->divisions, atlas->mesh->order[end->place], end->weights);
    cz_vec3 tangents[2];
    cz_vec3 point = cz_bezier_point(&atlas->patches->bezier, at.patch, at.u, at.v, tangents);
    cz_vec3 way = cz_sub(cz_couple_into(couple, side, pion->at[!side]), point);
    double uu = cz_dot(tangents[0], tangents[0]);
    double uv = cz_dot(tangents[0], tangents[1]);
    double vv = cz_dot(tangents[1], tangents[1]);
    double damping = DAMPING * (uu + vv) + CZ_MIN_SIZE * CZ_MIN_SIZE;
    uu += damping;
    vv += damping;
    double pull_u = cz_dot(way, tangents[0]);
    double pull_v = cz_dot(way, tangents[1]);
    heading step = {at, (pull_u * vv - pull_v * uv) / (uu * vv - uv * uv),
                    (pull_v * uu - pull_u * uv) / (uu * vv - uv * uv), 0};
    if ((at.u == 0 && step.u < 0) || (at.u == 1 && step.u > 0)) {
        step = (heading){at, 0, pull_v / vv, 0};
    }
    if ((at.v == 0 && step.v < 0) || (at.v == 1 && step.v > 0)) {
        bool cornered = (at.u == 0 && pull_u < 0) || (at.u == 1 && pull_u > 0);
        step = (heading){at, cornered ? 0 : pull_u / uu, 0, 0};
    }
    step.gain = 2 * (step.u * pull_u + step.v * pull_v);
    return step;
}

static cz_pion stepped(cz_couple *couple, int side, cz_pion pion, const heading *step, double stretch)
{
    const cz_atlas *atlas = couple->atlases[side];
    cz_patch_place to = {step->from.patch, cz_clamp(step->from.u + stretch * step->u, 0, 1),
                         cz_clamp(step->from.v + stretch * step->v, 0, 1)};
    cz_locus *end = &pion.ends[side];
    end->place = atlas->places[cz_bezier_triangle_at(atlas->patches->divisions, to, end->weights)];
    pion.at[side] = cz_couple_point(couple, side, end);
    cz_pion_measure(couple, &pion);
    return pion;
}

typedef void follower(cz_couple *couple, int side, cz_pion *pion);

/* Moves one end, and with `follow` the other after it. False if that gains nothing. */
static bool advance(cz_couple *couple, int side, follower *follow, cz_pion *pion)
{
    heading step = head_for(couple, side, pion);
    double start = pion->square;
    double stretch = 1;
    for (int i = 0; i < MOST_TRIES && step.gain * stretch > LEAST_GAIN * start; i++) {
        cz_pion tried = stepped(couple, side, *pion, &step, stretch);
        if (follow) {
            follow(couple, !side, &tried);
        }
        bool shorter = tried.square < pion->square;
        *pion = shorter ? tried : *pion;
        double fall = step.gain * stretch;
        double ratio = fall / 2 / cz_greater(tried.square - start + fall, fall / 2 / MOST_STRETCH);
        if (shorter ? fabs(ratio - 1) < CLOSE_RATIO : pion->square < start) {
            break;
        }
        stretch *= ratio;
    }
    return start - pion->square > LEAST_GAIN * start;
}

static void find_foot(cz_couple *couple, int side, cz_pion *pion)
{
    if (!couple->atlases[side]->patches) {
        cz_follow(couple, side, pion);
        return;
    }
    for (int i = 0; i < MOST_FOOT_STEPS && advance(couple, side, NULL, pion); i++) {
    }
}

static uint32_t patch_of(const cz_atlas *atlas, uint32_t place)
{
    return cz_bezier_place_of(atlas->patches->divisions, atlas->mesh->order[place], (const double[2]){0})
        .patch;
}

/* An end that has stopped on a border tries the patches that its triangle's neighbours are of. */
static void cross_border(cz_couple *couple, int side, cz_pion *pion)
{
    const cz_atlas *atlas = couple->atlases[side];
    cz_patch_place at = head_for(couple, side, pion).from;
    uint32_t place = pion->ends[side].place;
    uint32_t last = at.patch;
    for (int corner = 0; (at.u == 0 || at.u == 1 || at.v == 0 || at.v == 1) && corner < 3; corner++) {
        const uint32_t *fan = &atlas->fan_starts[cz_atlas_corner(atlas, place, corner)];
        for (uint32_t i = fan[0]; i < fan[1]; i++) {
            uint32_t patch = patch_of(atlas, atlas->fans[i]);
            if (patch != at.patch && patch != last) {
                cz_pion tried = *pion;
                cz_put_end(couple, side, atlas->fans[i], &tried);
                find_foot(couple, side, &tried);
                *pion = tried.square < pion->square ? tried : *pion;
                last = patch;
            }
        }
    }
}

static void settle(cz_couple *couple, int side, cz_pion *pion)
{
    cz_pion tried = *pion;
    find_foot(couple, side, &tried);
    *pion = tried.square < pion->square ? tried : *pion;
}

/* An end that is at its foot has no step to take, so the one that follows is always the last to settle. */
void cz_polish(cz_couple *couple, cz_pion *pion)
{
    int leader = !couple->atlases[0]->patches;
    settle(couple, leader, pion);
    settle(couple, !leader, pion);
    for (int round = 0; round < MOST_ROUNDS && !cz_pion_touches(couple, pion); round++) {
        double before = pion->square;
        for (int side = 0; side < 2; side++) {
            if (couple->atlases[side]->patches) {
                double within = pion->square;
                cross_border(couple, side, pion);
                if (pion->square < within) {
                    settle(couple, !side, pion);
                }
                advance(couple, side, find_foot, pion);
            }
        }
        if (before - pion->square <= LEAST_GAIN * before) {
            return;
        }
    }
}
