/* The pairs whose lead this worker holds, and the narrow phase over them. */
#ifndef CZ_WORKER_PAIRS_H
#define CZ_WORKER_PAIRS_H

#include "proto/message.h"
#include "server/dynamics/rigid/grip.h"
#include "server/worker/bodies.h"
#include "server/worker/ignored.h"

/* Begins with its sort keys. */
typedef struct cz_proposal {
    cz_id a, b; /* a < b */
    uint32_t slot_a, slot_b;
} cz_proposal;

typedef struct cz_pair {
    cz_proposal bodies;
    uint32_t hint;
    bool touching; /* within its margin, as the coordinator was last told */
    bool a_leads;
    bool stale;  /* on the autonomous clock: it has changed since it was computed */
    bool is_new; /* on this tick; kept only for those that are due */
} cz_pair;

typedef struct cz_pair_table {
    CZ_ARRAY(cz_pair) pairs, spare; /* in order, but for those adopted since the last tick */
    size_t adopted;
    CZ_ARRAY(cz_pair_hint) hints;
    cz_indices free_hints;
    CZ_ARRAY(cz_proposal) proposals;
    cz_indices due; /* the pairs that were proposed this tick; after cz_pair_table_sift, those that changed */
    cz_words ended; /* 2 for each pair that touched and has been dropped, in order */
    size_t ended_reported;
    cz_sites sites;                  /* of the pair in hand */
    uint64_t site_points, max_pairs; /* reported on this tick, and the limit that they count against */
    /* For a world with forces. */
    CZ_ARRAY(cz_bond) bonds; /* beside the hints, as far as it goes */
    cz_grip_shelf grips;     /* likewise */
    cz_indices let_go;       /* the slots of pairs that were pressed together, and have ended or been reset */
} cz_pair_table;

/* Thin before dynamic before kinematic before static, then the smaller body, then the lower id. */
static inline bool cz_body_leads(const cz_body *body, const cz_body *other)
{
    if (body->motion != other->motion) {
        return body->motion > other->motion;
    }
    if (body->thin != other->thin) {
        return body->thin;
    }
    return body->diameter != other->diameter ? body->diameter < other->diameter : body->id < other->id;
}

static inline cz_proposal cz_proposal_of(const cz_body_table *bodies, uint32_t slot, uint32_t other)
{
    cz_id id = bodies->records.items[slot].id;
    cz_id other_id = bodies->records.items[other].id;
    return id < other_id ? (cz_proposal){id, other_id, slot, other}
                         : (cz_proposal){other_id, id, other, slot};
}

static inline uint32_t cz_pair_lead(const cz_pair *pair)
{
    return pair->a_leads ? pair->bodies.slot_a : pair->bodies.slot_b;
}

CZ_FETCHER cz_pair_fetch_hint(const cz_pair_table *table, const cz_pair *pair)
{
    __builtin_prefetch(&table->hints.items[pair->hint]);
    __builtin_prefetch((const char *)&table->hints.items[pair->hint + 1] - 1);
}

/* Takes over a pair from another worker or a checkpoint. `bond` may be NULL. False when memory has run out.
 */
bool cz_pair_adopt(cz_pair_table *table, cz_pair pair, const cz_pair_hint *hint, const cz_bond *bond);

/* Lets go of the pairs whose lead is leaving, without ending them. */
void cz_pair_table_release(cz_pair_table *table, const cz_bits *leaving);

typedef struct cz_pair_tick {
    uint64_t tick;
    double world_margin;
    uint32_t rank;
    bool autonomous; /* both holders have a pair. It is led by its lower id, unless that is static */
    bool sweeping, continuous; /* anything in the world is continuous, and the world itself is */
    double dt;
} cz_pair_tick;

/* Settles this tick's proposals: makes pairs, and drops them. One of the next two follows. */
cz_status cz_pair_table_update(cz_pair_table *table, const cz_body_table *bodies, const cz_ignored *ignored,
                               cz_error *error);

/* Computes those that have changed of the due pairs from `first` to before `end`, into `contacts`. */
cz_status cz_pair_table_compute(cz_pair_table *table, const cz_body_table *bodies, cz_pair_tick now,
                                size_t first, size_t end, cz_pb_contacts *contacts, cz_error *error);

/* Only lists them as due, for a caller that needs more than their contacts. */
cz_status cz_pair_table_sift(cz_pair_table *table, const cz_body_table *bodies, cz_pair_tick now,
                             cz_error *error);

/* A table with room for so many of the due pairs, and for the ends that are still to be reported. NULL when
 * memory has run out. */
cz_pb_contacts *cz_pair_table_make_room(const cz_pair_table *table, size_t due, bool forces,
                                        cz_message *message);

static inline double cz_pair_margin(const cz_body *a, const cz_body *b, double world_margin)
{
    return CZ_MAX(world_margin, CZ_MAX(a->margin, b->margin));
}

/* Reports a pair's contact, or with NULL that it is outside its margin. Pairs must come in order. */
void cz_pair_report(cz_pair_table *table, cz_pair *pair, const cz_contact *contact, cz_pb_contacts *contacts);

/* The same for a pair that is not convex, which is outside its margin if it has none. False when memory has
 * run out, or `site_points` is past its limit. */
bool cz_pair_report_sites(cz_pair_table *table, cz_pair *pair, const cz_sites *sites,
                          cz_pb_contacts *contacts);

/* Reports the dropped pairs that come before `until`, or with NULL all that are left. */
void cz_pair_report_ends(cz_pair_table *table, const cz_proposal *until, cz_pb_contacts *contacts);

void cz_pair_table_free(cz_pair_table *table);

#endif
