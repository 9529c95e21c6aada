#include "server/coordinator/searches.h"

#include <inttypes.h>
#include <string.h>

#include "proto/limits.h"
#include "proto/search.h"
#include "proto/validate.h"
#include "server/coordinator/world.h"

static const cz_pb_search *search_of(const cz_open_search *open)
{
    return open->request->request->search;
}

static size_t rows_of(const cz_pb_search *search)
{
    const cz_pb_linkage *linkage = search->linkage;
    size_t jointed =
        linkage ? linkage->n_parents + linkage->questions + (linkage->n_values + linkage->n_ends) / 7 : 0;
    return cz_search_poses(search) + jointed + search->n_excluded + search->n_bodies;
}

/* Sends the reply, or the failure if there is one, and lets go of the search. */
static void settle(cz_context *context, cz_searches *searches, cz_open_search *open, cz_message *reply,
                   const cz_error *failure)
{
    if (failure) {
        cz_message_release(reply);
        cz_sessions_refuse(&context->sessions, open->call, failure);
    } else {
        cz_sessions_answer(&context->sessions, open->call, reply);
    }
    searches->rows -= rows_of(search_of(open));
    cz_message_release(open->inquiry);
    cz_message_release(open->request);
    cz_message_release(open->survey.tables);
}

/* Both lists get room for all, so that moving a search between them cannot fail. */
cz_status cz_searches_take(cz_world_state *world, cz_call call, cz_message *request, cz_error *error)
{
    cz_searches *searches = &world->searches;
    size_t rows = searches->rows + rows_of(request->request->search);
    if (rows > CZ_MAX_WAITING_POSES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "the world's open searches would pass the limit of %d rows",
                       CZ_MAX_WAITING_POSES);
    }
    size_t count = searches->waiting.count + searches->running.count + 1;
    CZ_NEED(cz_array_reserve(&searches->waiting, count) && cz_array_reserve(&searches->running, count));
    searches->waiting.items[searches->waiting.count++] =
        (cz_open_search){.call = call, .request = cz_message_retain(request)};
    searches->rows = rows;
    size_t worth = cz_survey_workers_worth(world, request->request->search);
    searches->workers_worth = CZ_MAX(searches->workers_worth, worth);
    return CZ_OK;
}

static cz_status check_shapes(const cz_world_state *world, const cz_pb_search *search, cz_error *error)
{
    for (size_t row = 0; row < search->n_shapes; row++) {
        if (search->shapes[row] && !cz_catalog_find(&world->catalog, search->shapes[row])) {
            cz_status status =
                cz_fail(error, CZ_ERROR_NOT_FOUND, "there is no shape %" PRIu64, search->shapes[row]);
            return search->n_shapes > 1 ? cz_blame_row(status, cz_search_noun(search), row, error) : status;
        }
    }
    return CZ_OK;
}

static cz_status write_placed(const cz_world_state *world, cz_message *message, cz_error *error)
{
    cz_pb_inquiry *inquiry = (cz_pb_inquiry *)message->root;
    size_t count = inquiry->search->n_bodies;
    cz_pb_bodies *table = inquiry->placed = CZ_PART(message, bodies);
    CZ_NEED(table && CZ_ROOM(message, table, ids, count) && CZ_ROOM(message, table, shapes, count) &&
            CZ_ROOM(message, table, layers, count) && CZ_ROOM(message, table, masks, count) &&
            CZ_ROOM(message, table, sensors, count));
    for (size_t i = 0; i < count; i++) {
        cz_id id = inquiry->search->bodies[i];
        const cz_body_record *body = cz_registry_find(&world->registry, id);
        if (!body) {
            return cz_fail_at(error, CZ_ERROR_NOT_FOUND, i, "there is no body %" PRIu64 " to place", id);
        }
        CZ_PUT(table, ids, id);
        CZ_PUT(table, shapes, body->shape);
        CZ_PUT(table, layers, body->layers);
        CZ_PUT(table, masks, body->mask);
        CZ_PUT(table, sensors, body->sensor);
    }
    return CZ_OK;
}

static cz_status write_inquiry(const cz_world_state *world, cz_open_search *open, cz_error *error)
{
    CZ_TRY(check_shapes(world, search_of(open), error));
    open->inquiry = cz_message_create(cz_pb_inquiry_type);
    CZ_NEED(open->inquiry && cz_message_borrow(open->inquiry, open->request));
    ((cz_pb_inquiry *)open->inquiry->root)->search = open->request->request->search;
    CZ_NEED(cz_survey_write(&open->survey, world, open->inquiry));
    return search_of(open)->n_bodies ? write_placed(world, open->inquiry, error) : CZ_OK;
}

/* A turn takes about one full search's rows, so that a command stays a size that links carry well. */
cz_status cz_searches_start(cz_context *context, cz_world_state *world, cz_error *error)
{
    (void)error;
    cz_searches *searches = &world->searches;
    size_t taken = 0;
    for (size_t rows = 0; taken < searches->waiting.count && rows < CZ_MAX_SEARCH_POSES; taken++) {
        cz_open_search *open = &searches->waiting.items[taken];
        cz_error failure;
        if (write_inquiry(world, open, &failure) == CZ_OK) {
            rows += rows_of(search_of(open));
            searches->running.items[searches->running.count++] = *open;
        } else {
            settle(context, searches, open, NULL, &failure);
        }
    }
    searches->waiting.count -= taken;
    memmove(searches->waiting.items, searches->waiting.items + taken,
            searches->waiting.count * sizeof *searches->waiting.items);
    return CZ_OK;
}

bool cz_searches_write(const cz_world_state *world, cz_message *note)
{
    cz_pb_command *command = note->note->command;
    bool written = CZ_ROOM(note, command, inquiries, world->searches.running.count);
    for (size_t i = 0; written && i < world->searches.running.count; i++) {
        cz_message *inquiry = world->searches.running.items[i].inquiry;
        written = cz_message_borrow(note, inquiry);
        CZ_PUT(command, inquiries, (cz_pb_inquiry *)inquiry->root);
    }
    return written;
}

/* One worker's hits, and the next of them to be merged. */
typedef struct source {
    const cz_pb_hits *hits;
    size_t row;
} source;

static cz_hit_rank rank_of(const source *from)
{
    const cz_pb_hits *hits = from->hits;
    return (cz_hit_rank){hits->n_placed ? hits->placed[from->row] : 0, hits->bodies[from->row],
                         hits->distances[from->row], hits->flags[from->row] & CZ_HIT_FLAG_COLLIDES,
                         hits->n_times ? hits->times[from->row] : 0};
}

/* The source with the question's next hit, or NULL. */
static source *first_source(const cz_pb_search *search, size_t question, source *sources, size_t count)
{
    source *first = NULL;
    for (source *from = sources; from < sources + count; from++) {
        from->row = CZ_MAX(from->row, from->hits->starts[question]);
        if (from->row < from->hits->starts[question + 1] &&
            (!first || cz_hit_precedes(search, rank_of(from), rank_of(first)))) {
            first = from;
        }
    }
    return first;
}

static void take_row(cz_pb_hits *merged, source *from)
{
    const cz_pb_hits *hits = from->hits;
    size_t row = from->row++;
    CZ_PUT(merged, bodies, hits->bodies[row]);
    if (hits->n_placed) {
        CZ_PUT(merged, placed, hits->placed[row]);
    }
    if (hits->n_times) {
        CZ_PUT(merged, times, hits->times[row]);
    }
    CZ_PUT(merged, distances, hits->distances[row]);
    CZ_PUT_ALL(merged, points, hits->points + 3 * row, 3);
    CZ_PUT_ALL(merged, normals, hits->normals + 3 * row, 3);
    CZ_PUT(merged, features, hits->features[row]);
    CZ_PUT(merged, flags, hits->flags[row]);
}

static cz_status merge(const cz_pb_search *search, source *sources, size_t count, cz_message *reply,
                       cz_error *error)
{
    bool every = search->kind == CZ_SEARCH(OVERLAPS);
    size_t questions = cz_search_questions(search);
    size_t rows = 0;
    for (size_t i = 0; i < count; i++) {
        rows += sources[i].hits->n_bodies;
    }
    rows = every ? rows : CZ_MIN(rows, questions);
    CZ_TRY(cz_search_check_hits(rows, error));
    cz_pb_hits *merged = reply->reply->hits = cz_hits_create(reply, search, rows);
    CZ_NEED(merged);
    for (size_t question = 0; question < questions; question++) {
        source *from = first_source(search, question, sources, count);
        for (; from; from = every ? first_source(search, question, sources, count) : NULL) {
            take_row(merged, from);
        }
        CZ_PUT(merged, starts, (uint32_t)merged->n_bodies);
    }
    for (size_t question = 0; question < cz_search_verdicts(search); question++) {
        bool blocked = false;
        for (size_t i = 0; i < count; i++) {
            blocked |= sources[i].hits->blocked[question] != 0;
        }
        CZ_PUT(merged, blocked, blocked);
    }
    return CZ_OK;
}

static const cz_pb_found_answer *answer_from(const cz_crew *crew, uint32_t rank, size_t index)
{
    return crew->posts[rank].answer->note->found->answers[index];
}

static cz_status write_reply(const cz_world_state *world, size_t index, cz_message *reply, cz_error *error)
{
    const cz_crew *crew = &world->crew;
    source sources[CZ_MAX_WORKERS];
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        const cz_pb_found_answer *answer = answer_from(crew, rank, index);
        CZ_TRY(answer->error ? cz_error_from_part(answer->error, error) : CZ_OK);
    }
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        sources[rank] = (source){answer_from(crew, rank, index)->hits, 0};
    }
    CZ_NEED(reply);
    if (crew->count == 1) {
        reply->reply->hits = cz_arena_copy(&reply->arena, sources[0].hits, 1, sizeof(cz_pb_hits));
        CZ_NEED(reply->reply->hits && cz_message_borrow(reply, crew->posts[0].answer));
    } else {
        CZ_TRY(merge(search_of(&world->searches.running.items[index]), sources, crew->count, reply, error));
    }
    CZ_SET(reply->reply->hits, tick, world->tick);
    return CZ_OK;
}

static bool answers_fit(const cz_pb_found *found, const cz_searches *searches)
{
    bool fit = found->n_answers == searches->running.count;
    for (size_t i = 0; fit && i < found->n_answers; i++) {
        const cz_pb_search *search = search_of(&searches->running.items[i]);
        const cz_pb_hits *hits = found->answers[i]->hits;
        fit = !hits || cz_hits_fit(hits, search);
    }
    return fit;
}

/* Whether one worker refused the search, or all answered it. */
static bool is_decided(const cz_crew *crew, size_t index)
{
    bool answered = true;
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        if (answer_from(crew, rank, index)->error) {
            return true;
        }
        answered &= answer_from(crew, rank, index)->hits != NULL;
    }
    return answered;
}

cz_status cz_searches_finish(cz_context *context, cz_world_state *world, cz_error *error)
{
    cz_searches *searches = &world->searches;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        if (!answers_fit(world->crew.posts[rank].answer->note->found, searches)) {
            return cz_fail(error, CZ_ERROR_PROTOCOL, "a worker's answers do not fit the searches");
        }
    }
    size_t left = 0;
    for (size_t i = 0; i < searches->running.count; i++) {
        cz_open_search *open = &searches->running.items[i];
        if (is_decided(&world->crew, i)) {
            cz_error failure;
            cz_message *reply = cz_reply_create(CZ_REPLY(HITS));
            bool written = write_reply(world, i, reply, &failure) == CZ_OK;
            settle(context, searches, open, reply, written ? NULL : &failure);
        } else {
            cz_message_release(open->inquiry);
            open->inquiry = NULL;
            cz_survey_take(&open->survey, world, i);
            searches->running.items[left++] = *open;
        }
    }
    if (left) {
        memmove(searches->waiting.items + left, searches->waiting.items,
                searches->waiting.count * sizeof(cz_open_search));
        memcpy(searches->waiting.items, searches->running.items, left * sizeof(cz_open_search));
        searches->waiting.count += left;
    }
    searches->running.count = 0;
    return CZ_OK;
}

void cz_searches_abandon(cz_context *context, cz_searches *searches, const cz_error *reason)
{
    while (searches->running.count) {
        settle(context, searches, &searches->running.items[--searches->running.count], NULL, reason);
    }
    while (searches->waiting.count) {
        settle(context, searches, &searches->waiting.items[--searches->waiting.count], NULL, reason);
    }
}

void cz_searches_free(cz_searches *searches)
{
    for (size_t i = 0; i < searches->running.count; i++) {
        cz_message_release(searches->running.items[i].inquiry);
        cz_message_release(searches->running.items[i].request);
        cz_message_release(searches->running.items[i].survey.tables);
    }
    for (size_t i = 0; i < searches->waiting.count; i++) {
        cz_message_release(searches->waiting.items[i].request);
        cz_message_release(searches->waiting.items[i].survey.tables);
    }
    cz_array_free(&searches->running);
    cz_array_free(&searches->waiting);
}
