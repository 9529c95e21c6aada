/* Would these bodies collide in these poses? */
#ifndef CZ_WORKER_QUERIES_PLACEMENTS_H
#define CZ_WORKER_QUERIES_PLACEMENTS_H

#include "server/worker/queries/inquiry.h"

typedef struct cz_placed_body {
    cz_target body;
    cz_box box;
    uint32_t column; /* its place among the search's bodies */
    bool counts;     /* the search's mask takes it in */
} cz_placed_body;

/* A zeroed one is empty. */
typedef struct cz_placements {
    CZ_ARRAY(cz_placed_body) bodies; /* in order of id */
    cz_indices pairs;                /* 2 for each pair of them that the filters pass, in order */
} cz_placements;

/* Also adds the placed bodies to those that the inquiry excludes. */
cz_status cz_placements_prepare(cz_placements *placements, cz_inquiry *inquiry, const cz_pb_bodies *placed,
                                cz_error *error);

/* Answers one question, into the inquiry's `best`. */
void cz_placements_test(cz_placements *placements, cz_inquiry *inquiry, size_t question);

/* Its parts, for other searches that place bodies: the filters of a pair; how far apart a pair that beats the
 * best can be; and the test of a pair within the inquiry's limit, which that lowers. */
bool cz_placements_may_pair(const cz_share *share, const cz_target *a, const cz_target *b);
double cz_placements_limit(const cz_inquiry *inquiry);
void cz_placements_test_pair(cz_inquiry *inquiry, const cz_target *placed, const cz_target *body);

void cz_placements_free(cz_placements *placements);

#endif
