#include "server/coordinator/surveys.h"

#include "proto/search.h"
#include "proto/settings.h"
#include "server/coordinator/world.h"

enum {
    /* Fewer take about as long as the extra turn does. */
    LEAST_CONFIGURATIONS = 512,
    LEAST_PATHS = 16,
    LOTS_WORTH_A_WORKER = 2 /* of those */
};

static size_t count_lots(const cz_world_state *world, const cz_pb_search *search)
{
    size_t least = search->kind == CZ_SEARCH(PATHS) ? LEAST_PATHS : LEAST_CONFIGURATIONS;
    bool shared = search->linkage && !cz_settings_are_autonomous(world->settings);
    return shared ? cz_search_questions(search) / least : 0;
}

size_t cz_survey_workers_worth(const cz_world_state *world, const cz_pb_search *search)
{
    return count_lots(world, search) / LOTS_WORTH_A_WORKER;
}

static bool pays(const cz_world_state *world, const cz_pb_search *search)
{
    return count_lots(world, search) && world->crew.count > 1;
}

static bool is_current(const cz_survey *survey, const cz_world_state *world)
{
    return survey->tables && survey->epoch == world->crew.opening->note->epoch &&
           survey->tick == world->tick && survey->commands == world->crew.posts[0].commands &&
           world->inputs.accepted.count == 0;
}

bool cz_survey_write(const cz_survey *survey, const cz_world_state *world, cz_message *inquiry)
{
    cz_pb_inquiry *asked = (cz_pb_inquiry *)inquiry->root;
    asked->has_survey = asked->survey = !survey->made && pays(world, asked->search);
    if (!is_current(survey, world)) {
        return true;
    }
    const cz_pb_inquiry *found = (const cz_pb_inquiry *)survey->tables->root;
    asked->obstacles = found->obstacles;
    asked->n_obstacles = found->n_obstacles;
    return cz_message_borrow(inquiry, survey->tables);
}

static bool gather(const cz_crew *crew, size_t index, cz_message *tables)
{
    cz_pb_inquiry *found = (cz_pb_inquiry *)tables->root;
    bool whole = CZ_ROOM(tables, found, obstacles, crew->count);
    for (uint32_t rank = 0; whole && rank < crew->count; rank++) {
        cz_message *answer = crew->posts[rank].answer;
        CZ_PUT(found, obstacles, answer->note->found->answers[index]->obstacles);
        whole = found->obstacles[rank] && cz_message_borrow(tables, answer);
    }
    return whole;
}

/* Without the memory, or a worker's table, each worker keeps to its own bodies. */
void cz_survey_take(cz_survey *survey, const cz_world_state *world, size_t index)
{
    const cz_crew *crew = &world->crew;
    if (survey->made || !crew->posts[0].answer->note->found->answers[index]->obstacles) {
        return;
    }
    *survey = (cz_survey){true, cz_message_create(cz_pb_inquiry_type), crew->opening->note->epoch,
                          world->tick, crew->posts[0].commands};
    if (survey->tables && !gather(crew, index, survey->tables)) {
        cz_message_release(survey->tables);
        survey->tables = NULL;
    }
}
