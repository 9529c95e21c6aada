/* The sites at which a pair may push within a tick. Those at its start are not enough: a plane through one
 * that is still apart would stop a body that only passes it, and a fast body meets others that are not yet
 * near.
 *
 * So one body travels. It is cast along its way, lifted off what it rests on so that seams let it by, and the
 * sites are taken again where it strikes. It then slides on along those, until the tick is over. */
#ifndef CZ_DYNAMICS_RIGID_SURVEY_H
#define CZ_DYNAMICS_RIGID_SURVEY_H

#include "server/dynamics/rigid/grip.h"
#include "server/dynamics/rigid/seams.h"

/* A site as it is `time` into the tick, with the traveller `offset` from its straight way. */
typedef struct cz_footing {
    cz_site site;
    double time;
    cz_vec3 offset;
    cz_vec3 place;         /* as in cz_grip */
    double rise;           /* what is to be taken off its gaps, other than for the bodies' velocities */
    double gap;            /* the least at the tick's start */
    double least;          /* and within it, if nothing pushes */
    double worth, novelty; /* while some are chosen */
} cz_footing;

/* A zeroed one is empty, and one may be used again. */
typedef struct cz_survey {
    cz_sites sites;  /* at the tick's start: all that are within the margin, and some that are not */
    cz_sites looked; /* of the look in hand */
    cz_seams seams;
    CZ_ARRAY(cz_footing) footings; /* at most CZ_MOST_FOOTINGS */
    int traveller;
    bool whirls;        /* it turns too fast to be followed */
    cz_mover movers[2]; /* as the footings take the bodies to move: without that turning */
    double fading;      /* the gap over which a site ceases to count as touching */
} cz_survey;

/* 1 if a footing comes as near as `gap` within the tick, and fading to 0 for one that stays farther. */
static inline double cz_footing_presence(const cz_survey *survey, const cz_footing *footing, double gap)
{
    return CZ_MAX(1 - CZ_MAX(footing->least - CZ_MAX(gap, 0), 0) / survey->fading, 0);
}

/* `grips` are the pair's from the tick before. False when memory has run out. */
bool cz_survey_run(cz_survey *survey, const cz_party *parties, double margin, cz_pair_hint *hint,
                   const cz_grips *grips, const cz_timing *timing);

/* A quicker test that needs no memory, and errs towards true. */
bool cz_survey_may_meet(const cz_party *parties, const cz_timing *timing);

void cz_survey_free(cz_survey *survey);

#endif
