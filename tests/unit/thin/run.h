/* What the tests of whole rigs share. */
#ifndef CZ_TESTS_THIN_RUN_H
#define CZ_TESTS_THIN_RUN_H

#include "tests/support/test.h"
#include "tests/support/thin/rigs.h"

/* Each step must be resolved. With `exactly`, the exact swept test must find that nothing crossed in any. */
void cz_test_run(cz_rig *rig, double h, int steps, bool exactly);

double cz_test_lowest(const cz_rig *rig);

#endif
