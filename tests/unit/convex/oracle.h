/* Answers in long double that share no code or method with the narrow phase. */
#ifndef CZ_TESTS_UNIT_CONVEX_ORACLE_H
#define CZ_TESTS_UNIT_CONVEX_ORACLE_H

#include "tests/unit/convex/bodies.h"

/* The greatest value of direction . x over a body that is not a plane. */
long double oracle_support(const test_body *body, const double *direction);

/* The gap along a direction from a to b. A plane counts as bounded by its own position. */
double oracle_gap(const test_body *a, const test_body *b, const double *direction);

/* The greatest gap that it finds, which is never above the signed distance. It is the signed distance for
 * small polytopes, by trying every separating axis; for others it comes from sampling and refinement. */
double oracle_best_gap(const test_body *a, const test_body *b);

/* NULL if the contact keeps every promise that can be checked without a search; else the broken one. */
const char *oracle_check_form(const test_body *a, const test_body *b, double margin,
                              const cz_contact *contact);

/* The same for the rest: no direction has a greater gap, and each point belongs to its body. */
const char *oracle_check_by_search(const test_body *a, const test_body *b, const cz_contact *contact);

#endif
