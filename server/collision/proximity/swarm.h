/* The evolutionary search of Joussemet, "Approche évolutionniste pour la détection des collisions au sein
 * d'environnements virtuels denses" (2006), for one pair of bodies. Its population is never reset, and its
 * work in a generation does not grow with the bodies' triangles. */
#ifndef CZ_COLLISION_PROXIMITY_SWARM_H
#define CZ_COLLISION_PROXIMITY_SWARM_H

#include "server/base/id_map.h"
#include "server/collision/proximity/slide.h"

/* What befalls a pion in a generation. A winner of its duel is exploited, and a loser explores. */
typedef enum cz_fate {
    CZ_FATE_EXPLOIT,
    CZ_FATE_WANDER,
    CZ_FATE_CROSS,
    CZ_FATE_RESTART,
    CZ_FATE_COUNT
} cz_fate;

typedef struct cz_breeding {
    uint32_t population;      /* at least 2 */
    double wander, crossover; /* shares of the losers. The rest are restarted */
    uint32_t hops;            /* of a wander */
    double niching;           /* the thesis's gamma, from 0 to under 2 */
    double reach;             /* its zeta: a shorter pion is of the elite */
    double spacing;           /* vague minima that are nearer are one */
    uint32_t slide_tests;     /* that a generation may start slides with. 0 leaves it to chance alone */
    uint32_t most_minima;
} cz_breeding;

typedef struct cz_member_pion {
    cz_pion pion;
    uint64_t niche; /* 1 + its cell of the density map */
    cz_fate fate;
} cz_member_pion;

typedef struct cz_swarm {
    cz_breeding breeding;
    const cz_regions *regions; /* of each side */
    cz_member_pion *members;
    bool populated;
    cz_id_map density; /* how many are in each niche that has any */
    double *crowding;  /* by such a count: what a pion's fitness is multiplied by */
    uint32_t *winners; /* of the last duels */
    /* Where pions have come to rest. These are followed apart from the population, so no duel loses one. */
    cz_minima minima;
    uint64_t random;
} cz_swarm;

/* Fills a zeroed one. False when memory has run out; free it in either case. */
bool cz_swarm_init(cz_swarm *swarm, const cz_breeding *breeding, const cz_regions *regions);
void cz_swarm_free(cz_swarm *swarm);

/* Takes the bodies' new poses and vertices. What follows depends only on those, the genes and the key. */
void cz_swarm_resume(cz_swarm *swarm, cz_couple *couple, uint64_t key);

void cz_swarm_breed(cz_swarm *swarm, cz_couple *couple);

/* The first step of that: gives each member its fate. Duel k is between (offset + k) and (offset - 1 - k). */
void cz_swarm_duel(cz_swarm *swarm, uint32_t offset);

/* False if it has such a one already, or only shorter ones and no room. */
bool cz_swarm_remember(cz_swarm *swarm, const cz_minimum *gap);

const cz_pion *cz_swarm_best(const cz_swarm *swarm);

#endif
