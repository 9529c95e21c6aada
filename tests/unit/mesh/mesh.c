#include "tests/unit/mesh/soups.h"

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("mesh");
    add_every_pair_tests(suite);
    add_surface_tests(suite);
    add_solid_tests(suite);
    return suite;
}
