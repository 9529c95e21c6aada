/* Checks a service's answers against the scenario itself. */
#ifndef CZ_LOAD_VERIFY_H
#define CZ_LOAD_VERIFY_H

#include "client/load/spool.h"
#include "server/base/error.h"

enum {
    CZ_LOAD_EXAMPLES = 8
};

/* A count of faults, with the words of the first few. */
typedef struct cz_load_faults {
    uint64_t count;
    char examples[CZ_LOAD_EXAMPLES][sizeof(cz_error) + 64];
} cz_load_faults;

CZ_PRINTF(2, 3) void cz_load_faults_add(cz_load_faults *faults, const char *format, ...);

typedef struct cz_load_verdict {
    cz_load_faults mismatches;
    uint64_t ticks, contacts, questions;
    uint64_t undecided; /* depths that were neither proved the least nor refuted */
    uint64_t apart;     /* near pairs that were proved to be no contact or hit */
    uint64_t digest;    /* of all the reports */
} cz_load_verdict;

typedef struct cz_load_verifier cz_load_verifier;

/* What it finds is added to `verdict`. */
cz_status cz_load_verifier_create(const cz_load_crowd *crowd, cz_load_verdict *verdict,
                                  cz_load_verifier **verifier, cz_error *error);
void cz_load_verifier_free(cz_load_verifier *verifier);

/* Takes the answers in order of tick, with every report from tick 0. A mismatch is no error. */
cz_status cz_load_verify(cz_load_verifier *verifier, const cz_load_answer *answer, cz_error *error);

#endif
