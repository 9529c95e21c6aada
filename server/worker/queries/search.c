#include "server/worker/queries/search.h"

#include "server/worker/queries/mechanism.h"
#include "server/worker/queries/obstacles.h"

/* Once a command's searches have cost this much, or have this many hits, the rest wait for another turn. */
#define TURN_EFFORT (CZ_MAX_SEARCH_EFFORT / 16)
#define TURN_HITS (CZ_MAX_HITS / 4)

/* What a question costs even if it meets nothing. */
#define QUESTION_EFFORT 4

/* A few milliseconds, after which the worker sees to its other worlds. */
#define SLICE_EFFORT (1 << 18)

/* One command's searches. The share obeys no other command meanwhile, so they all see one world. */
typedef struct cz_search_turn {
    cz_message *command;
    cz_message *note; /* with an answer for each search that is over */
    cz_effort effort; /* of those */
    size_t hit_count; /* likewise */
    bool paused;      /* and the worker has not been told */

    /* The search in hand. */
    cz_inquiry inquiry;
    cz_placements placements;
    cz_mechanism mechanism;
    cz_pb_hits *hits;        /* NULL until it has begun */
    cz_pb_bodies *obstacles; /* in their place, for a survey */
} cz_search_turn;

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
    CZ_PUT(hits, features, hit->feature);
    CZ_PUT(hits, flags,
           (hit->converged ? 0 : CZ_HIT_FLAG_NOT_CONVERGED) | (hit->collides ? CZ_HIT_FLAG_COLLIDES : 0));
}

static cz_status ask(cz_search_turn *turn, size_t question, cz_error *error)
{
    cz_inquiry *inquiry = &turn->inquiry;
    const cz_pb_search *search = inquiry->search;
    const cz_geometry *shape = cz_geometry_point();
    cz_id id = search->n_shapes ? search->shapes[search->n_shapes > 1 ? question : 0] : 0;
    CZ_TRY(id ? cz_shape_table_get(&inquiry->share->shapes, id, &shape, error) : CZ_OK);
    inquiry->best.body = 0;
    inquiry->effort += QUESTION_EFFORT;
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
    case CZ_SEARCH(CONFIGURATIONS):
        if (search->measure) {
            cz_configuration_measure(&turn->mechanism, question);
        } else {
            CZ_PUT(turn->hits, blocked, cz_configuration_is_blocked(&turn->mechanism, question));
        }
        break;
    case CZ_SEARCH(PATHS):
        cz_path_follow(&turn->mechanism, question);
        if (inquiry->best.body) {
            CZ_PUT(turn->hits, times, inquiry->best.time);
        }
        break;
    default:
        cz_placements_test(&turn->placements, inquiry, question);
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
static cz_status write_overlaps(cz_search_turn *turn, cz_error *error)
{
    const cz_inquiry *inquiry = &turn->inquiry;
    cz_pb_hits *hits = cz_hits_create(turn->note, inquiry->search, inquiry->found.count);
    CZ_NEED(hits);
    CZ_PUT_ALL(hits, starts, turn->hits->starts + 1, turn->hits->n_starts - 1);
    for (size_t i = 0; i < inquiry->found.count; i++) {
        put_finding(hits, &inquiry->found.items[i]);
    }
    turn->hits = hits;
    return CZ_OK;
}

static cz_status begin_search(cz_search_turn *turn, cz_share *share, const cz_pb_inquiry *asked,
                              cz_error *error)
{
    CZ_NEED(cz_search_index_refresh(share));
    const cz_pb_search *search = asked->search;
    cz_inquiry *inquiry = &turn->inquiry;
    *inquiry = (cz_inquiry){.share = share, .index = share->search_index, .search = search};
    for (size_t i = 0; i < search->n_excluded; i++) {
        CZ_NEED(!search->excluded[i] || cz_id_map_put(&inquiry->excluded, search->excluded[i], 0));
    }
    if (search->linkage) {
        CZ_TRY(cz_mechanism_prepare(&turn->mechanism, inquiry, asked, error));
    } else if (search->n_bodies) {
        CZ_TRY(cz_placements_prepare(&turn->placements, inquiry, asked->placed, error));
    }
    if (asked->survey) {
        turn->obstacles = cz_obstacles_survey(inquiry, turn->mechanism.workspace, turn->note);
        CZ_NEED(turn->obstacles);
        return CZ_OK;
    }
    size_t rows =
        search->kind == CZ_SEARCH(OVERLAPS) || cz_search_verdicts(search) ? 0 : cz_search_questions(search);
    turn->hits = cz_hits_create(turn->note, search, rows);
    CZ_NEED(turn->hits);
    return CZ_OK;
}

/* Pauses if questions are left when the turn's effort reaches `until`. */
static cz_status ask_more(cz_search_turn *turn, cz_effort until, cz_error *error)
{
    cz_inquiry *inquiry = &turn->inquiry;
    cz_pb_hits *hits = turn->hits;
    size_t questions = cz_search_questions(inquiry->search);
    for (size_t question = hits->n_starts - 1; question < questions; question++) {
        if (turn->effort + inquiry->effort >= until) {
            turn->paused = true;
            return CZ_OK;
        }
        CZ_TRY(ask(turn, question, error));
        if (inquiry->best.body) {
            put_finding(hits, &inquiry->best);
        }
        CZ_PUT(hits, starts, (uint32_t)(hits->n_bodies + inquiry->found.count));
    }
    return inquiry->search->kind == CZ_SEARCH(OVERLAPS) ? write_overlaps(turn, error) : CZ_OK;
}

static void end_search(cz_search_turn *turn)
{
    turn->effort += turn->inquiry.effort;
    cz_placements_free(&turn->placements);
    cz_mechanism_free(&turn->mechanism);
    cz_array_free(&turn->inquiry.found);
    cz_id_map_free(&turn->inquiry.excluded);
    turn->inquiry = (cz_inquiry){0};
    turn->hits = NULL;
    turn->obstacles = NULL;
}

/* Goes on with the next search. False only if there is no memory even for a refusal. */
static bool answer_next(cz_search_turn *turn, cz_share *share, cz_effort until)
{
    cz_error error;
    cz_pb_found *found = turn->note->note->found;
    const cz_pb_inquiry *asked = turn->command->note->command->inquiries[found->n_answers];
    cz_status status = CZ_OK;
    if (!turn->hits && turn->effort < TURN_EFFORT && turn->hit_count < TURN_HITS) {
        status = begin_search(turn, share, asked, &error);
    }
    status = turn->hits ? ask_more(turn, until, &error) : status;
    if (turn->paused) {
        return true;
    }
    cz_pb_found_answer *answer = CZ_PART(turn->note, found_answer);
    if (!answer) {
        return false;
    }
    answer->hits = status == CZ_OK ? turn->hits : NULL;
    answer->obstacles = turn->obstacles;
    answer->error = status == CZ_OK ? NULL : cz_error_to_part(turn->note, &error);
    turn->hit_count += answer->hits ? answer->hits->n_bodies : 0;
    CZ_PUT(found, answers, answer);
    end_search(turn);
    return status == CZ_OK || answer->error;
}

cz_status cz_search_resume(cz_share *share, cz_error *error)
{
    cz_search_turn *turn = share->search_turn;
    cz_effort until = turn->effort + turn->inquiry.effort + SLICE_EFFORT;
    while (turn->note->note->found->n_answers < turn->command->note->command->n_inquiries) {
        CZ_NEED(answer_next(turn, share, until));
        if (turn->paused) {
            return CZ_OK;
        }
    }
    cz_message *note = cz_message_retain(turn->note);
    cz_search_turn_free(turn);
    share->search_turn = NULL;
    return cz_share_send(share, CZ_COORDINATOR, note, true, error);
}

cz_status cz_search_begin(cz_share *share, cz_message *command, cz_error *error)
{
    cz_search_turn *turn = share->search_turn = cz_allocate(1, sizeof *turn);
    CZ_NEED(turn);
    turn->command = cz_message_retain(command);
    turn->note = cz_share_note(share, CZ_NOTE(FOUND));
    CZ_NEED(turn->note);
    cz_pb_found *found = turn->note->note->found = CZ_PART(turn->note, found);
    CZ_NEED(found && CZ_ROOM(turn->note, found, answers, command->note->command->n_inquiries));
    return cz_search_resume(share, error);
}

cz_message *cz_search_take_pause(cz_share *share)
{
    cz_search_turn *turn = share->search_turn;
    if (!turn || !turn->paused) {
        return NULL;
    }
    turn->paused = false;
    return turn->command;
}

void cz_search_turn_free(cz_search_turn *turn)
{
    if (turn) {
        end_search(turn);
        cz_message_release(turn->note);
        cz_message_release(turn->command);
        cz_free(turn);
    }
}
