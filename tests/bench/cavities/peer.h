/* Another engine's test of segments against the same walls. */
#ifndef CZ_TESTS_BENCH_CAVITIES_PEER_H
#define CZ_TESTS_BENCH_CAVITIES_PEER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct walls_peer walls_peer;

/* NULL if there is no peer. The arrays must outlast it. */
walls_peer *walls_peer_create(double *vertices, size_t vertex_count, int *triangles, size_t triangle_count);

/* Each segment is two points. Its time is that of its first hit, or 1. */
void walls_peer_cast(walls_peer *peer, const double *segments, size_t count, double *times);

void walls_peer_free(walls_peer *peer);

#ifdef __cplusplus
}
#endif

#endif
