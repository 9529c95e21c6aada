/* From a pair's footings to its springs and blows. */
#ifndef CZ_DYNAMICS_RIGID_STAND_H
#define CZ_DYNAMICS_RIGID_STAND_H

#include "server/dynamics/rigid/solver.h"
#include "server/dynamics/rigid/survey.h"

typedef struct cz_stand_def {
    const cz_survey *survey;
    const cz_party *parties;
    const cz_grips *old;
    const cz_timing *timing;
    bool continuous; /* its bodies are stopped by blows wherever springs would be too slow */
    bool carries;    /* deformation is a tick's worth, and so gives a surface its velocity */
} cz_stand_def;

/* Makes up to CZ_MOST_GRIPS actions, each with the grip of the same index, and returns how many. */
size_t cz_stand(const cz_stand_def *def, cz_action *actions, cz_grip *grips);

/* Whether a pair's bodies are fast enough to need blows, if one of them were stopped. */
bool cz_may_need_blows(const cz_party *parties, const cz_timing *timing);

#endif
