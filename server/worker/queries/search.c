#include "server/worker/queries/search.h"

#include "server/worker/queries/placements.h"

/* Once a command's searches have cost this much, or have this many hits, the rest wait for another turn. */
#define TURN_EFFORT (CZ_MAX_SEARCH_EFFORT / 16)
#define TURN_HITS (CZ_MAX_HITS / 4)

static void put_finding(cz_pb_hits *hits, const cz_finding *finding)
{
    const cz_hit *hit = &finding->hit;
    CZ_PUT(hits, bodies, finding->body);
    if (finding->placed) {
        CZ_PUT(hits, placed, finding->placed);
    }
    CZ_PUT(hits, distances, hit->distance);
    cz_vec3_store(hits->points + hits->n_points, hit->point);
    cz_vec3_store(hits->normals + hits->n_normals, cz_add(hit->normal, (cz_vec3){0})); /* no minus zero */
    hits->n_points += 3;
    hits->n_normals += 3;
    CZ_PUT(hits, flags,
           (hit->converged ? 0 : CZ_HIT_FLAG_NOT_CONVERGED) | (hit->collides ? CZ_HIT_FLAG_COLLIDES : 0));
}

static cz_status ask(cz_inquiry *inquiry, cz_placements *placements, size_t question, cz_error *error)
{
    const cz_pb_search *search = inquiry->search;
    const cz_geometry *shape = cz_geometry_point();
    cz_id id = search->n_shapes ? search->shapes[search->n_shapes > 1 ? question : 0] : 0;
    CZ_TRY(id ? cz_shape_table_get(&inquiry->share->shapes, id, &shape, error) : CZ_OK);
    inquiry->best.body = 0;
    switch (search->kind) {
    case CZ_SEARCH(RAYS):
        cz_inquiry_ray(inquiry, question);
        break;
    case CZ_SEARCH(CASTS):
        cz_inquiry_cast(inquiry, question, shape);
        break;
    case CZ_SEARCH(OVERLAPS):
        cz_inquiry_overlaps(inquiry, question, shape);
        CZ_NEED(!inquiry->out_of_memory);
        CZ_TRY(cz_search_check_hits(inquiry->found.count, error));
        break;
    case CZ_SEARCH(NEAREST):
        cz_inquiry_nearest(inquiry, question, shape);
        break;
    default:
        cz_placements_test(placements, inquiry, question);
    }
    if (cz_inquiry_is_exhausted(inquiry)) {
        return cz_fail_at(
            error, CZ_ERROR_LIMIT, question,
            "%s %zu of the batch: the search has passed the limit on its work; ask less at once",
            cz_search_noun(search), question);
    }
    return CZ_OK;
}

/* Overlaps have any number of rows, so theirs are written once all are known. */
static cz_status write_overlaps(const cz_inquiry *inquiry, cz_message *note, cz_pb_hits **hits,
                                cz_error *error)
{
    const cz_pb_hits *counted = *hits;
    *hits = cz_hits_create(note, inquiry->search, inquiry->found.count);
    CZ_NEED(*hits);
    CZ_PUT_ALL(*hits, starts, counted->starts + 1, counted->n_starts - 1);
    for (size_t i = 0; i < inquiry->found.count; i++) {
        put_finding(*hits, &inquiry->found.items[i]);
    }
    return CZ_OK;
}

static cz_status ask_all(cz_inquiry *inquiry, cz_placements *placements, const cz_pb_bodies *placed,
                         cz_message *note, cz_pb_hits **hits, cz_error *error)
{
    const cz_pb_search *search = inquiry->search;
    for (size_t i = 0; i < search->n_excluded; i++) {
        CZ_NEED(!search->excluded[i] || cz_id_map_put(&inquiry->excluded, search->excluded[i], 0));
    }
    CZ_TRY(search->n_bodies ? cz_placements_prepare(placements, inquiry, placed, error) : CZ_OK);
    bool overlaps = search->kind == CZ_SEARCH(OVERLAPS);
    size_t questions = cz_search_questions(search);
    cz_pb_hits *table = *hits = cz_hits_create(note, search, overlaps ? 0 : questions);
    CZ_NEED(table);
    for (size_t question = 0; question < questions; question++) {
        CZ_TRY(ask(inquiry, placements, question, error));
        if (inquiry->best.body) {
            put_finding(table, &inquiry->best);
        }
        CZ_PUT(table, starts, (uint32_t)(table->n_bodies + inquiry->found.count));
    }
    return overlaps ? write_overlaps(inquiry, note, hits, error) : CZ_OK;
}

/* False only if there is no memory even for a refusal. */
static bool answer_one(cz_share *share, const cz_pb_inquiry *asked, cz_message *note,
                       cz_pb_found_answer *answer, cz_effort *effort)
{
    cz_error error;
    cz_inquiry inquiry = {.share = share, .search = asked->search};
    cz_placements placements = {0};
    cz_status status = cz_search_index_refresh(share) ? CZ_OK : cz_fail_memory(&error);
    if (status == CZ_OK) {
        inquiry.index = share->search_index;
        status = ask_all(&inquiry, &placements, asked->placed, note, &answer->hits, &error);
    }
    *effort += inquiry.effort;
    cz_placements_free(&placements);
    cz_array_free(&inquiry.found);
    cz_id_map_free(&inquiry.excluded);
    if (status != CZ_OK) {
        answer->hits = NULL;
        answer->error = cz_error_to_part(note, &error);
    }
    return answer->hits || answer->error;
}

static bool answer_all(cz_share *share, const cz_pb_command *command, cz_message *note)
{
    cz_pb_found *found = note->note->found = CZ_PART(note, found);
    if (!found || !CZ_ROOM(note, found, answers, command->n_inquiries)) {
        return false;
    }
    cz_effort effort = 0;
    size_t hits = 0;
    for (size_t i = 0; i < command->n_inquiries; i++) {
        cz_pb_found_answer *answer = CZ_PART(note, found_answer);
        bool has_time = effort < TURN_EFFORT && hits < TURN_HITS;
        if (!answer || (has_time && !answer_one(share, command->inquiries[i], note, answer, &effort))) {
            return false;
        }
        hits += answer->hits ? answer->hits->n_bodies : 0;
        CZ_PUT(found, answers, answer);
    }
    return true;
}

cz_status cz_search_answer(cz_share *share, const cz_pb_command *command, cz_error *error)
{
    cz_message *note = cz_share_note(share, CZ_NOTE(FOUND));
    return cz_share_send(share, CZ_COORDINATOR, note, note && answer_all(share, command, note), error);
}
