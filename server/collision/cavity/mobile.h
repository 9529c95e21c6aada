/* A mobile: particles, a polyline or a surface inside a cavity, in the cavity's frame. Its vertices move one
 * at a time, and no move is taken until exact walks have found it and its edges clear (Jund 2010, chapter 4).
 */
#ifndef CZ_COLLISION_CAVITY_MOBILE_H
#define CZ_COLLISION_CAVITY_MOBILE_H

#include "server/collision/cavity/walk.h"
#include "server/collision/cavity/wiring.h"

typedef struct cz_mobile_rules {
    cz_tracking tracking;
    cz_culling culling;
    cz_reaction reaction;
    uint32_t bisections; /* that find when an edge met a wall; 0 is the exhaustive search */
    double friction, restitution;
} cz_mobile_rules;

typedef struct cz_mote {
    cz_berth berth;
    cz_vec3 velocity; /* which walls deflect */
} cz_mote;

/* An inserted particle. */
typedef struct cz_bead {
    cz_mote mote;
    uint32_t edge;
    double ratio; /* from the edge's first end */
} cz_bead;

typedef struct cz_bump {
    cz_bump_kind kind;
    uint32_t vertex;     /* that was moving */
    uint32_t other;      /* an edge's other end, or a face's triangle; otherwise CZ_NONE */
    uint32_t cell, face; /* the free cell, and its face that is the wall */
    double time;         /* as a share of the move */
    cz_vec3 point;       /* on the wall */
    cz_vec3 normal;      /* unit, towards the mobile */
} cz_bump;

/* Zero it, and set the first two. */
typedef struct cz_mobile {
    const cz_wiring *wiring;
    cz_mobile_rules rules;
    CZ_ARRAY(cz_mote) motes; /* one for each vertex */
    CZ_ARRAY(cz_bead) beads; /* in order of edge and ratio */
    bool snagged;            /* a vertex is buried, or a wall has come through an edge or a face */
    CZ_ARRAY(cz_bump) bumps; /* for the caller to clear */
    uint64_t edges_moved, edges_culled;
} cz_mobile;

/* Puts it at rest at these places. A refusal names the vertex, edge or face that is in a wall. */
cz_status cz_mobile_place(cz_walker *walker, cz_mobile *mobile, const cz_vec3 *positions, cz_error *error);

/* Moves each vertex towards its target, as far as the walls and the rules let it. */
void cz_mobile_move(cz_walker *walker, cz_mobile *mobile, const cz_vec3 *targets);

/* After the cavity has changed: finds each particle again, and pushes aside what a wall has overrun. */
void cz_mobile_follow(cz_walker *walker, cz_mobile *mobile);

/* For one of which only the particles' positions and cells have been restored. False if those do not agree.
 */
bool cz_mobile_reseat(cz_walker *walker, cz_mobile *mobile);

/* The index of the first bead that is on the edge or a later one. */
size_t cz_mobile_first_bead(const cz_mobile *mobile, uint32_t edge);

/* Where a bead would be if its edge were straight. */
cz_vec3 cz_bead_home(const cz_mobile *mobile, const cz_bead *bead);

/* Accepts a zeroed one. */
void cz_mobile_free(cz_mobile *mobile);

#endif
