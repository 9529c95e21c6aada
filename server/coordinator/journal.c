#include "server/coordinator/journal.h"

/* A checkpoint is due once a replay would take this long, which leaves most of two seconds for the restore.
 */
#define REPLAY_SECONDS 0.5

enum {
    /* The ticks between two checkpoints take at least this many times as long as a worker's part in one. */
    LEAST_TICKS_TO_CHECKPOINT = 20,
    /* Past both of these, a new checkpoint is much less to keep than the edits that it replaces. */
    SPARE_EDIT_BYTES = 4 << 20,
    EDITS_TO_CHECKPOINT = 4,
    /* A replay waits for a round trip in each. */
    MOST_STEPS = 1000
};

bool cz_journal_add_edits(cz_journal *journal, const cz_messages *edits)
{
    journal->stale |= edits->count > 0;
    if (!journal->on) {
        return true;
    }
    if (!cz_array_reserve(&journal->edits, journal->edits.count + edits->count)) {
        return false;
    }
    for (size_t i = 0; i < edits->count; i++) {
        journal->edits.items[journal->edits.count++] = cz_message_retain(edits->items[i]);
        journal->edit_bytes += edits->items[i]->arena.total;
    }
    return true;
}

static void spool(const cz_context *context, cz_message **kept)
{
    cz_message *copy = context->outbox.spool ? context->outbox.spool(context->outbox.context, *kept) : NULL;
    if (copy) {
        cz_message_release(*kept);
        *kept = copy;
    }
}

void cz_journal_spool_edits(cz_journal *journal, const cz_context *context, size_t count)
{
    for (size_t i = 0; journal->on && i < count; i++) {
        spool(context, &journal->edits.items[journal->edits.count - count + i]);
    }
}

bool cz_journal_add_step(cz_journal *journal, uint32_t substeps, bool sweeping)
{
    return !journal->on || cz_array_push(&journal->steps, (cz_journal_step){.edits = journal->edits.count,
                                                                            .substeps = substeps,
                                                                            .sweeping = sweeping});
}

void cz_journal_note_report(cz_journal *journal, uint64_t digest, double seconds)
{
    if (journal->on) {
        journal->steps.items[journal->steps.count - 1].digest = digest;
        journal->steps.items[journal->steps.count - 1].seconds = seconds;
        journal->replay_seconds += seconds;
    }
}

bool cz_journal_is_long(const cz_journal *journal, const cz_context *context, bool autonomous)
{
    if (!journal->on) {
        return false;
    }
    if (context->checkpoint_ticks && !autonomous) {
        return journal->steps.count >= context->checkpoint_ticks;
    }
    double at_stake = autonomous ? context->now - journal->made_time : journal->replay_seconds;
    return at_stake >= CZ_MAX(REPLAY_SECONDS, LEAST_TICKS_TO_CHECKPOINT * journal->usual_seconds) ||
           journal->edit_bytes >= CZ_MAX(SPARE_EDIT_BYTES, EDITS_TO_CHECKPOINT * journal->state_bytes) ||
           journal->steps.count >= MOST_STEPS;
}

void cz_journal_open_cut(cz_journal *journal, uint64_t tick, size_t removed_shapes)
{
    journal->cut = (cz_cut){.open = true,
                            .tick = tick,
                            .edits = journal->edits.count,
                            .removed_shapes = removed_shapes,
                            .edit_bytes = journal->edit_bytes};
    journal->stale = false;
}

static void free_cut(cz_cut *cut)
{
    cz_messages_free(&cut->notes);
    *cut = (cz_cut){0};
}

void cz_journal_drop_cut(cz_journal *journal)
{
    journal->stale |= journal->cut.open;
    free_cut(&journal->cut);
}

bool cz_journal_add_part(cz_journal *journal, const cz_context *context, cz_message *note)
{
    cz_messages *notes = &journal->cut.notes;
    bool added = cz_messages_add(notes, note);
    if (added && journal->on) {
        spool(context, &notes->items[notes->count - 1]);
    }
    return added;
}

bool cz_journal_add_state(cz_journal *journal, cz_message *owner, cz_pb_state *state)
{
    cz_message *view = cz_array_reserve(&journal->states, journal->states.count + 1)
                           ? cz_message_view(owner, &state->base)
                           : NULL;
    return view && cz_array_push(&journal->states, view);
}

static void forget_covered(cz_journal *journal)
{
    const cz_cut *cut = &journal->cut;
    for (size_t i = 0; i < journal->edits.count; i++) {
        if (i < cut->edits) {
            cz_message_release(journal->edits.items[i]);
        } else {
            journal->edits.items[i - cut->edits] = journal->edits.items[i];
        }
    }
    journal->edits.count -= cut->edits;
    journal->edit_bytes -= cut->edit_bytes;
    size_t kept = 0;
    journal->replay_seconds = 0;
    for (size_t i = cut->tick - journal->tick; i < journal->steps.count; i++) {
        cz_journal_step step = journal->steps.items[i];
        step.edits -= cut->edits;
        journal->replay_seconds += step.seconds;
        journal->steps.items[kept++] = step;
    }
    journal->steps.count = kept;
    journal->tick = cut->tick;
}

bool cz_journal_close_cut(cz_journal *journal, double now)
{
    forget_covered(journal);
    cz_messages_clear(&journal->states);
    journal->made_time = now;
    double before = journal->making_seconds;
    journal->making_seconds = 0;
    journal->state_bytes = 0;
    bool added = true;
    for (size_t i = 0; i < journal->cut.notes.count; i++) {
        cz_message *note = journal->cut.notes.items[i];
        const cz_pb_checkpoint *part = note->note->checkpoint;
        journal->making_seconds = CZ_MAX(journal->making_seconds, part->seconds);
        journal->state_bytes += note->arena.total;
        for (size_t state = 0; added && state < part->n_states; state++) {
            added = cz_journal_add_state(journal, note, part->states[state]);
        }
    }
    journal->usual_seconds = CZ_MIN(before, journal->making_seconds);
    free_cut(&journal->cut);
    return added;
}

void cz_journal_free(cz_journal *journal)
{
    cz_messages_free(&journal->states);
    cz_messages_free(&journal->edits);
    cz_array_free(&journal->steps);
    free_cut(&journal->cut);
    *journal = (cz_journal){0};
}
