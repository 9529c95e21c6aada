/* A world's last whole checkpoint and the inputs since, from which its workers' state can be made again. */
#ifndef CZ_COORDINATOR_JOURNAL_H
#define CZ_COORDINATOR_JOURNAL_H

#include "server/coordinator/context.h"
#include "server/coordinator/messages.h"

typedef struct cz_journal_step {
    size_t edits; /* how many of the journal's come before it */
    uint32_t substeps;
    bool sweeping;
    /* Once it has been reported. */
    uint64_t digest;
    double seconds;
} cz_journal_step;

/* A checkpoint that the workers have been asked for. */
typedef struct cz_cut {
    bool open;
    uint64_t tick;
    size_t edits, removed_shapes; /* how many of the journal's and the catalog's it covers */
    uint64_t edit_bytes;
    cz_messages notes;
    uint32_t finished; /* the workers whose parts have all come */
} cz_cut;

typedef struct cz_journal {
    bool on; /* off where no worker can be lost but with the coordinator; it then only carries a new epoch */
    uint64_t tick;
    cz_messages states;              /* the checkpoint; each one's root is a State */
    cz_messages edits;               /* that the workers have been given since */
    CZ_ARRAY(cz_journal_step) steps; /* one for each tick from `tick` on; none on the autonomous clock */
    bool stale;                      /* the workers' bodies may differ from the checkpoint's */
    uint64_t state_bytes, edit_bytes;
    double made_time, making_seconds, replay_seconds;
    double usual_seconds; /* the lesser of the last two makings, since a worker may have stalled in one */
    cz_cut cut;
} cz_journal;

/* Takes the edits of a command that has gone out. False when memory has run out. */
bool cz_journal_add_edits(cz_journal *journal, const cz_messages *edits);
bool cz_journal_add_step(cz_journal *journal, uint32_t substeps, bool sweeping);

/* Has the last `count` edits spooled. It comes after their command, so that the workers need not wait. */
void cz_journal_spool_edits(cz_journal *journal, const cz_context *context, size_t count);

/* For the last step. */
void cz_journal_note_report(cz_journal *journal, uint64_t digest, double seconds);

/* Whether the next command should ask for a checkpoint. */
bool cz_journal_is_long(const cz_journal *journal, const cz_context *context, bool autonomous);

/* For a checkpoint of the world before `tick`, with the journal's edits so far. */
void cz_journal_open_cut(cz_journal *journal, uint64_t tick, size_t removed_shapes);
void cz_journal_drop_cut(cz_journal *journal);

/* Adds a Checkpoint note to the cut. False when memory has run out. */
bool cz_journal_add_part(cz_journal *journal, const cz_context *context, cz_message *note);

/* Makes the cut's notes the checkpoint, and forgets what they cover. False when memory has run out. */
bool cz_journal_close_cut(cz_journal *journal, double now);

/* Adds to the checkpoint a State that is part of `owner`. False when memory has run out. */
bool cz_journal_add_state(cz_journal *journal, cz_message *owner, cz_pb_state *state);

void cz_journal_free(cz_journal *journal);

#endif
