/* The rows of continuous pairs, which also tell what happened since the last tick. */
#ifndef CZ_WORKER_PASSAGES_H
#define CZ_WORKER_PASSAGES_H

#include "server/worker/pairs.h"

static inline bool cz_pair_is_continuous(const cz_body *a, const cz_body *b, const cz_pair_tick *now)
{
    return now->sweeping && (now->continuous || a->continuous || b->continuous);
}

/* These stand in for cz_pair_report and cz_pair_report_sites. Afterwards `pair->touching` says whether there
 * is a row that is no end. False when memory has run out. */
bool cz_passage_report(cz_pair_table *table, const cz_body_table *bodies, const cz_pair_tick *now,
                       cz_pair *pair, const cz_contact *contact, cz_pb_contacts *contacts);
bool cz_passage_report_sites(cz_pair_table *table, const cz_body_table *bodies, const cz_pair_tick *now,
                             cz_pair *pair, const cz_sites *sites, cz_pb_contacts *contacts);

/* The same for a pair that the last tick's forces brought together at `impact`. `sites` is NULL if it is
 * convex.
 */
bool cz_passage_report_impact(cz_pair_table *table, cz_pair *pair, const cz_contact *contact,
                              const cz_sites *sites, const cz_grip *impact, double dt,
                              cz_pb_contacts *contacts);

#endif
