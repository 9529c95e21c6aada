#include "server/worker/checkpoint.h"

#include "server/worker/cavities/state.h"
#include "server/worker/state.h"

enum {
    /* A part stays in the cache, and usually fits one piece of a link. A few unusual bodies add columns to
     * few others. */
    BODIES_A_PART = 1536,
    VERTICES_A_PART = 8192,
    SHORT_PAIRS_A_PART = 6144,
    LONG_PAIRS_A_PART = 2048,
    /* Most pairs use no more of their hints, and are saved apart from the rest. */
    SHORT_HINT_WORDS = 3,
    PAIRS_AHEAD = 8
};

typedef struct saving {
    cz_share *share;
    double start;
    uint32_t parts;
    cz_indices slots, pairs[2]; /* that wait for a part to fill; the pairs with short hints, and the others */
} saving;

/* NULL when memory has run out. */
static cz_message *write_part(saving *job, const cz_indices *slots, const cz_indices *pairs)
{
    cz_message *message = cz_share_note(job->share, CZ_NOTE(CHECKPOINT));
    cz_pb_checkpoint *part = message ? CZ_PART(message, checkpoint) : NULL;
    if (!part || !CZ_ROOM(message, part, states, 1) ||
        !CZ_PUT(part, states, cz_state_for_checkpoint(message, job->share, slots, pairs))) {
        cz_message_release(message);
        return NULL;
    }
    message->note->checkpoint = part;
    job->parts++;
    return message;
}

static cz_status send_part(saving *job, cz_indices *slots, cz_indices *pairs, cz_error *error)
{
    cz_message *message = write_part(job, slots, pairs);
    slots->count = pairs->count = 0;
    return cz_share_send(job->share, CZ_COORDINATOR, message, message, error);
}

static bool add_ignored(cz_message *message, const cz_share *share)
{
    cz_pb_state *state = message->note->checkpoint->states[0];
    size_t count = share->rank == 0 ? share->ignored.rules.count : 0;
    if (!CZ_ROOM(message, state, ignored, 2 * count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        CZ_PUT(state, ignored, share->ignored.rules.items[i].a);
        CZ_PUT(state, ignored, share->ignored.rules.items[i].b);
    }
    return true;
}

static cz_status send_last_part(saving *job, cz_error *error)
{
    cz_message *message = write_part(job, &job->slots, &job->pairs[0]);
    CZ_NEED(message);
    bool written = add_ignored(message, job->share) &&
                   cz_cavities_save(message, job->share, message->note->checkpoint->states[0]) &&
                   cz_monitors_save(message, job->share, message->note->checkpoint->states[0]);
    cz_meter_turn_to(&job->share->meter, CZ_ACTIVITY_NONE);
    CZ_SET(message->note->checkpoint, seconds, job->share->meter.since - job->start);
    CZ_SET(message->note->checkpoint, parts, job->parts);
    return cz_share_send(job->share, CZ_COORDINATOR, message, written, error);
}

static cz_status send_parts(saving *job, cz_error *error)
{
    cz_indices none = {0};
    size_t vertices = 0;
    for (uint32_t slot = 0; slot < job->share->bodies.records.count; slot++) {
        if (!cz_share_holds(job->share, slot)) {
            continue;
        }
        const cz_body *body = &job->share->bodies.records.items[slot];
        CZ_NEED(cz_array_push(&job->slots, slot));
        vertices += body->deformed ? cz_deformed_vertex_count(body->geometry) : 0;
        if (job->slots.count == BODIES_A_PART || vertices >= VERTICES_A_PART) {
            CZ_TRY(send_part(job, &job->slots, &none, error));
            vertices = 0;
        }
    }
    const cz_pair_table *table = &job->share->pairs;
    for (uint32_t index = 0; index < table->pairs.count; index++) {
        cz_pair_fetch_hint(table, &table->pairs.items[CZ_MIN(index + PAIRS_AHEAD, table->pairs.count - 1)]);
        bool is_long = cz_state_hint_words(table, index) > SHORT_HINT_WORDS;
        cz_indices *alike = &job->pairs[is_long];
        CZ_NEED(cz_array_push(alike, index));
        bool full = alike->count == (is_long ? LONG_PAIRS_A_PART : SHORT_PAIRS_A_PART);
        CZ_TRY(full ? send_part(job, &none, alike, error) : CZ_OK);
    }
    CZ_TRY(job->pairs[1].count ? send_part(job, &none, &job->pairs[1], error) : CZ_OK);
    return send_last_part(job, error);
}

cz_status cz_checkpoint_send(cz_share *share, cz_error *error)
{
    share->owes_checkpoint = false;
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_NONE);
    saving job = {.share = share, .start = share->meter.since};
    cz_status status = send_parts(&job, error);
    cz_array_free(&job.slots);
    cz_array_free(&job.pairs[0]);
    cz_array_free(&job.pairs[1]);
    return status;
}
