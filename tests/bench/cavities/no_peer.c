#include "tests/bench/cavities/peer.h"

/* NOLINTBEGIN(readability-non-const-parameter): these stand in for functions that need it so */
walls_peer *walls_peer_create(double *vertices, size_t vertex_count, int *triangles, size_t triangle_count)
{
    (void)vertices, (void)vertex_count, (void)triangles, (void)triangle_count;
    return NULL;
}

void walls_peer_cast(walls_peer *peer, const double *segments, size_t count, double *times)
{
    (void)peer, (void)segments, (void)count, (void)times;
}
/* NOLINTEND(readability-non-const-parameter) */

void walls_peer_free(walls_peer *peer)
{
    (void)peer;
}
