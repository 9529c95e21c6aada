/* Where two shapes touch, when one of them is not convex. */
#ifndef CZ_BASE_SITES_H
#define CZ_BASE_SITES_H

#include <collizone/types.h>

#include "server/base/array.h"

/* A place with one normal: two parts, or triangles that lie in one plane. */
typedef struct cz_site {
    cz_contact contact;
    /* For each point, its triangle or part on a and on b, or CZ_NO_FEATURE. */
    uint32_t features[CZ_MAX_POINTS][2];
} cz_site;

enum {
    CZ_MAX_SITES = 4096
};

/* A zeroed one is empty, and one may be used again. */
typedef struct cz_sites {
    CZ_ARRAY(cz_site) list; /* by distance, and then by features */
    bool cut;               /* there were more than CZ_MAX_SITES, and those of least distance are kept */
    bool enclosed;          /* one body, or a piece of it, lies wholly inside the other's closed mesh */
} cz_sites;

#endif
