/* Facets from qhull (Barber, Dobkin and Huhdanpaa, 1996), which merges those that rounding cannot tell apart.
 */
#include "server/collision/convex/facets.h"

#include <stdio.h>

#include <libqhull_r/qhull_ra.h>

/* A hull that has been merged by more than this is not used. */
#define WORST_ERROR 1e-11

static uint32_t point_at(qhT *qh, const setT *vertices, int index)
{
    return (uint32_t)qh_pointid(qh, SETelemt_(vertices, index, vertexT)->point);
}

/* A triangle need not list its ridges. Each facet adds the edges that it shares with a later one. */
static bool add_edges(cz_facets *found, qhT *qh, const facetT *facet)
{
    bool ok = true;
    for (int i = 0; ok && facet->simplicial && i < 3; i++) {
        if (SETelemt_(facet->neighbors, i, facetT)->id > facet->id) {
            ok = cz_add_edge(&found->edges, point_at(qh, facet->vertices, (i + 1) % 3),
                             point_at(qh, facet->vertices, (i + 2) % 3));
        }
    }
    for (int i = 0; ok && !facet->simplicial && SETelem_(facet->ridges, i); i++) {
        const ridgeT *ridge = SETelemt_(facet->ridges, i, ridgeT);
        if ((otherfacet_(ridge, facet))->id > facet->id) {
            ok = cz_add_edge(&found->edges, point_at(qh, ridge->vertices, 0),
                             point_at(qh, ridge->vertices, 1));
        }
    }
    return ok;
}

static bool add_facet(cz_facets *found, qhT *qh, const facetT *facet)
{
    cz_facet added = {.normal = cz_vec3_load(facet->normal),
                      .area = facet->f.area,
                      .first_corner = (uint32_t)found->corners.count,
                      .corner_count = (uint32_t)qh_setsize(qh, facet->vertices),
                      .first_neighbour = (uint32_t)found->neighbours.count,
                      .neighbour_count = (uint32_t)qh_setsize(qh, facet->neighbors)};
    bool ok = cz_array_push(&found->facets, added);
    for (int i = 0; ok && i < (int)added.corner_count; i++) {
        ok = cz_array_push(&found->corners, point_at(qh, facet->vertices, i));
    }
    for (int i = 0; ok && i < (int)added.neighbour_count; i++) {
        ok = cz_array_push(&found->neighbours, SETelemt_(facet->neighbors, i, facetT)->visitid);
    }
    return ok && add_edges(found, qh, facet);
}

/* The list ends with a sentinel. A facet's `visitid` is free to hold its number. */
static bool read_facets(cz_facets *found, qhT *qh)
{
    unsigned count = 0;
    for (facetT *facet = qh->facet_list; facet->next; facet = facet->next) {
        facet->visitid = count++;
    }
    bool ok = true;
    for (facetT *facet = qh->facet_list; ok && facet->next; facet = facet->next) {
        ok = add_facet(found, qh, facet);
    }
    return ok;
}

cz_status cz_facets_by_qhull(cz_facets *found, cz_vec3 *points, size_t count)
{
    /* Without a stream of its own, qhull writes to standard error. */
    char discarded[64];
    FILE *messages = fmemopen(discarded, sizeof discarded, "w");
    if (!messages) {
        return CZ_ERROR_MEMORY;
    }
    qhT qh;
    qh_zero(&qh, messages);
    char options[] = "qhull Pp FA"; /* no warnings; find the facets' areas */
    int failure = qh_new_qhull(&qh, 3, (int)count, (coordT *)points, False, options, NULL, messages);
    cz_status status = failure == qh_ERRmem ? CZ_ERROR_MEMORY : CZ_ERROR_FAILED;
    if (!failure && qh.max_outside - qh.min_vertex <= WORST_ERROR) {
        found->error = qh.max_outside - qh.min_vertex;
        status = read_facets(found, &qh) ? CZ_OK : CZ_ERROR_MEMORY;
    }
    int blocks_left;
    int bytes_left;
    qh_freeqhull(&qh, !qh_ALL);
    qh_memfreeshort(&qh, &blocks_left, &bytes_left);
    (void)fclose(messages);
    return status;
}
