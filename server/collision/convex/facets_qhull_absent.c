/* In place of facets_qhull.c, for a client-only build without qhull. Every hull is then found on the grid. */
#include "server/collision/convex/facets.h"

cz_status cz_facets_by_qhull(cz_facets *found, cz_vec3 *points, size_t count)
{
    (void)found;
    (void)points;
    (void)count;
    return CZ_ERROR_FAILED;
}
