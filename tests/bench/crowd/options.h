/* What every crowd program takes. */
#ifndef CZ_TESTS_BENCH_CROWD_OPTIONS_H
#define CZ_TESTS_BENCH_CROWD_OPTIONS_H

#include <collizone/types.h>

enum {
    CROWD_WARM_UP_TICKS = 4
};

typedef struct crowd_options {
    size_t bodies;
    size_t ticks; /* after the warm-up */
    uint64_t seed;
    size_t moving; /* how many of the bodies */
    bool hot_spot;
    const char *pile_path;     /* or NULL */
    const char *contacts_path; /* or NULL */
    bool announce;

    /* For Collizone. */
    uint32_t workers;
    const char *url; /* or NULL */
    bool only_changes;
} crowd_options;

crowd_options crowd_read_options(int count, char **arguments);

#endif
