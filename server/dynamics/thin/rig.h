/* Cables, tubes and sheets that one implicit step moves together, with the rigid things that they meet. The
 * methods are those of Raghupathi, "Towards Robust Animation of Complex Objects in Interaction" (2006). */
#ifndef CZ_DYNAMICS_THIN_RIG_H
#define CZ_DYNAMICS_THIN_RIG_H

#include "server/base/id_map.h"
#include "server/collision/geometry.h"
#include "server/collision/tree/octree.h"
#include "server/dynamics/solve/system.h"

typedef struct cz_particle {
    cz_vec3 position, velocity;
    /* Its place in the material, laid out so that only what is joined is close, as along a straight cable. */
    cz_vec3 chart;
    double mass;
    double radius;    /* the largest of its edges' and faces' */
    double stiffness; /* of its material, with which its contacts start */
    double friction;
    double drag; /* the share of its velocity that it loses in a second */
    uint32_t body;
    bool pinned; /* it keeps its velocity, whatever pushes it */
} cz_particle;

/* A spring on the length of a weighted sum of positions. With weights 1 and -1 it is an ordinary one. With
 * those of a second difference it resists bending, and its rest length is zero if the material is straight at
 * rest. */
typedef struct cz_sinew {
    uint32_t count, particles[CZ_COUPLED_NODES];
    double weights[CZ_COUPLED_NODES];
    double rest, stiffness;
    double damping;           /* seconds: its dashpot over its stiffness */
    double shortest, longest; /* strain limits, as lengths; 0 for none */
    double tension;           /* of the last step */
    bool taut, crushed;       /* at those limits, in the last step */
} cz_sinew;

typedef struct cz_thin_edge {
    uint32_t ends[2];
    double radius;
    bool tube; /* a cable's, and not a side of a face */
} cz_thin_edge;

typedef struct cz_thin_face {
    uint32_t corners[3];
    double radius;
} cz_thin_face;

typedef struct cz_obstacle_part {
    const cz_geometry *geometry; /* convex, or a plane */
    cz_pose pose;                /* in the obstacle's frame */
} cz_obstacle_part;

/* A rigid body, which a step moves by its velocities. */
typedef struct cz_obstacle {
    const cz_obstacle_part *parts;
    size_t part_count;
    const cz_octree *mesh; /* or NULL */
    double mesh_radius;
    cz_pose pose; /* with a mass, the origin is its centre */
    cz_vec3 velocity, spin;
    double friction;
    double mass;                      /* 0: nothing changes its velocities */
    cz_vec3 moments;                  /* of inertia, about its own axes */
    cz_vec3 impulse, angular_impulse; /* that the last step gave it, by contacts and ties */
} cz_obstacle;

/* Holds a particle to a point of an obstacle. */
typedef struct cz_tie {
    uint32_t particle, obstacle;
    cz_vec3 point; /* in its frame */
} cz_tie;

/* Two primitives' nearest places. Their gap is normal . (the weighted sum of the particles - anchor), in the
 * obstacle's frame if there is one. */
typedef struct cz_touch {
    uint32_t count, particles[4];
    uint32_t obstacle; /* or CZ_NONE */
    double weights[4];
    cz_vec3 normal, anchor;
} cz_touch;

/* A one-sided spring with friction, which lasts while its two primitives are within their thickness. */
typedef struct cz_thin_contact {
    uint64_t key[2];
    cz_touch touch;
    double thickness, rest, stiffness;
    cz_vec3 slip;     /* by which friction is stretched */
    double force;     /* of the last solve, along the normal */
    double grip;      /* friction's force over its stretch, in the last solve */
    double last_grip; /* at the end of the step before */
    uint8_t place;    /* among its pair's. Only the first outlasts the step */
    bool struck;      /* by a sweep, since the last solve */
} cz_thin_contact;

typedef CZ_ARRAY(cz_thin_contact) cz_thin_contacts;

typedef enum cz_response {
    CZ_RESPONSE_SPRINGS,
    CZ_RESPONSE_PROGRAMME
} cz_response;

typedef enum cz_detector {
    CZ_DETECTOR_EXACT,
    CZ_DETECTOR_TRACKED /* between thin bodies; it may miss a contact. Obstacles are always found exactly */
} cz_detector;

/* A zeroed one is empty. All that a step depends on is here, and nothing in `work`. */
typedef struct cz_rig {
    CZ_ARRAY(cz_particle) particles;
    CZ_ARRAY(cz_sinew) sinews;
    CZ_ARRAY(cz_thin_edge) edges;
    CZ_ARRAY(cz_thin_face) faces;
    CZ_ARRAY(cz_obstacle) obstacles;
    CZ_ARRAY(cz_tie) ties;
    uint32_t body_count;

    cz_vec3 gravity;
    cz_response response;
    cz_detector detector;
    bool sheets_fold; /* whether the tracker also looks for a sheet against a sheet */
    uint64_t seed, steps;

    cz_thin_contacts contacts; /* in order of key */
    cz_words tracked;          /* pairs of edges, in order, with the lower index in the upper half */
    struct cz_rig_work *work;
} cz_rig;

typedef struct cz_step_outcome {
    /* False: something could not be kept from crossing, as when it is pinched. The rig then stands as it did
     * after `seconds`, and `culprit` is one such place. */
    bool resolved;
    double seconds;
    cz_touch culprit;
    bool settled;      /* false: a solve gave only its best answer, which lets nothing cross either */
    bool used_springs; /* the programme gave up, as it does with too many rows */
    uint32_t solves, halvings;
} cz_step_outcome;

/* Refuses a rig in which something crosses or touches exactly, and names the particles. */
cz_status cz_rig_check(cz_rig *rig, cz_error *error);

/* False when memory has run out, and the rig may then have gone part of the way. */
bool cz_rig_step(cz_rig *rig, double seconds, cz_step_outcome *outcome);

/* Frees what only saves time. It must be called after particles, edges or faces have changed. */
void cz_rig_forget_work(cz_rig *rig);

void cz_rig_free(cz_rig *rig);

#endif
