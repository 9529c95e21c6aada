/* A large search with a linkage is shared out by its questions, and not by the bodies that workers hold. For
 * that it first takes a turn in which they only list their obstacles. No answer depends on this. */
#ifndef CZ_COORDINATOR_SURVEYS_H
#define CZ_COORDINATOR_SURVEYS_H

#include "proto/message.h"

struct cz_world_state;

/* A zeroed one has not been made. */
typedef struct cz_survey {
    bool made;
    cz_message *tables;             /* an Inquiry with only its obstacles, or NULL */
    uint64_t epoch, tick, commands; /* of the world that they show */
} cz_survey;

/* How many workers its questions would keep busy. None, for a search that is shared out by bodies. */
size_t cz_survey_workers_worth(const struct cz_world_state *world, const cz_pb_search *search);

/* Makes an inquiry ask for the survey, or gives it the obstacles if the world is still as they show it. False
 * when memory has run out. */
bool cz_survey_write(const cz_survey *survey, const struct cz_world_state *world, cz_message *inquiry);

/* Takes the workers' answers to the inquiry of that index, if they all are obstacles. */
void cz_survey_take(cz_survey *survey, const struct cz_world_state *world, size_t index);

#endif
