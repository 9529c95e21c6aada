/* The cold queries: four pairs of shapes, each apart and overlapping, in many poses. draw.c writes the poses
 * to a file, so that every engine gets the same ones. */
#ifndef CZ_TESTS_BENCH_QUERY_CASES_H
#define CZ_TESTS_BENCH_QUERY_CASES_H

#include <collizone/types.h>

enum {
    QUERY_CASES = 8,
    QUERY_POSES = 1000
};

typedef struct query_case {
    const char *name;
    cz_shape_def shapes[2];
    double distance; /* that the poses are drawn for; negative for depth */
    cz_pose poses[QUERY_POSES][2];
} query_case;

/* All but the poses. */
query_case *query_case_create(size_t index);
void query_case_free(query_case *query);

#endif
