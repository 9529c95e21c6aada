/* A mobile: particles, a polyline or a surface inside a cavity, in the cavity's frame. Its vertices move one
 * at a time, and no move is taken until exact walks have found it and its edges clear (Jund 2010, chapter 4).
 */
#ifndef CZ_COLLISION_CAVITY_MOBILE_H
#define CZ_COLLISION_CAVITY_MOBILE_H

#include "server/collision/cavity/walk.h"
#include "server/collision/cavity/wiring.h"

/* What of a mobile is kept out of the walls. Each has all that those before it have. */
typedef enum cz_tracking {
    CZ_TRACKING_VERTICES = 1,
    CZ_TRACKING_EDGES = 2,  /* where they end up, so an obstacle that is thinner than a step may be passed */
    CZ_TRACKING_SWEEPS = 3, /* all that the edges pass over */
    CZ_TRACKING_FACES = 4
} cz_tracking;

/* Which vertices' edges go untested. */
typedef enum cz_culling {
    CZ_CULLING_NONE = 0,
    CZ_CULLING_SAME_CELL = 1, /* those that stay in one convex cell, which misses nothing */
    CZ_CULLING_BACK =
        2, /* those that move into a closed surface, which is safe if steps are small beside it */
    CZ_CULLING_HYBRID = 3
} cz_culling;

/* What a mobile does at a wall. */
typedef enum cz_reaction {
    CZ_REACTION_STOP = 1,
    CZ_REACTION_SLIDE = 2,
    CZ_REACTION_INSERT = 3 /* it slides, and an edge bends round a ridge at a particle that is put there */
} cz_reaction;

/* What of a mobile met a wall. */
typedef enum cz_bump_kind {
    CZ_BUMP_VERTEX = 1,
    CZ_BUMP_EDGE = 2,
    CZ_BUMP_FACE = 3,
    CZ_BUMP_PUSHED = 4 /* a vertex, which a wall that moved or appeared has pushed aside */
} cz_bump_kind;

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
