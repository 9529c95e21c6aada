/* Makes the sites of a surface that is cut into parts or triangles those of the same surface uncut. */
#ifndef CZ_DYNAMICS_RIGID_SEAMS_H
#define CZ_DYNAMICS_RIGID_SEAMS_H

#include "server/base/sites.h"
#include "server/dynamics/rigid/spring.h"

/* A zeroed one is empty, and one may be used again. */
typedef struct cz_seams {
    CZ_ARRAY(cz_site) whole; /* the answer */
    cz_indices next;         /* for each site that was given, another of its face, or CZ_NONE */
} cz_seams;

/* The parties have the poses at which the sites were found. False when memory has run out. */
bool cz_seams_close(cz_seams *seams, const cz_site *sites, size_t count, const cz_party *parties);

void cz_seams_free(cz_seams *seams);

#endif
