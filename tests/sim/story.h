/* A seeded world in which bodies cross borders, appear, change and vanish. The story tells each edit to a
 * service and keeps its own plain copy, in which it finds the contacts by testing every pair. */
#ifndef CZ_TESTS_SIM_STORY_H
#define CZ_TESTS_SIM_STORY_H

#include <collizone/collizone.h>

typedef struct cz_story cz_story;

/* Fills in the settings that belong to the story. */
cz_story *cz_story_create(uint64_t seed, cz_world_def *settings);

/* Makes the edits of the next tick. The first time, these are the shapes and the first bodies. */
cz_status cz_story_edit(cz_story *story, cz_world *world, cz_error *error);

/* Works out what the tick must report, if `thorough`, and then moves the bodies on. */
void cz_story_tick(cz_story *story, bool thorough);

/* After a thorough tick. Returns how many rows the report has. */
size_t cz_story_check_report(cz_story *story, const cz_report *report);

void cz_story_check_bodies(const cz_story *story, const cz_bodies *bodies);

void cz_story_free(cz_story *story);

#endif
