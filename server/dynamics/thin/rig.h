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
    double drag; /* the rate at which the air slows it, per second */
    uint32_t body;
    uint32_t buried_in; /* one more than the index of an obstacle that it is tied into, and does not meet */
    bool pinned;        /* it keeps its velocity, whatever pushes it */
    bool sewn;          /* it also belongs to a second body */
    uint32_t second_body;
    cz_vec3 second_chart;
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
    uint32_t ends[2], body;
    double radius;
    bool tube; /* a cable's, and not a side of a face */
} cz_thin_edge;

typedef struct cz_thin_face {
    uint32_t corners[3], body;
    double radius;
} cz_thin_face;

typedef struct cz_obstacle_part {
    const cz_geometry *geometry; /* convex, or a plane */
    cz_pose pose;                /* in the obstacle's frame */
} cz_obstacle_part;

/* The triangles of a mesh, a deformed mesh or a height field. */
typedef struct cz_obstacle_skin {
    const struct cz_mesh *mesh; /* or NULL */
    const cz_octree *octree;    /* or NULL, for the mesh's own tree. The answer is the same */
    const cz_vec3 *earlier;     /* or NULL. The vertices go from here to the mesh's in the course of a step */
    double farthest;            /* that any of them goes */
} cz_obstacle_skin;

/* A body that is not thin, which a step moves by its velocities. */
typedef struct cz_obstacle {
    const cz_obstacle_part *parts;
    size_t part_count;
    cz_obstacle_skin skin;
    cz_pose pose; /* with a mass, the origin is its centre */
    cz_vec3 velocity, spin;
    double friction;
    double mass;                      /* 0: nothing changes its velocities */
    bool floats;                      /* gravity is in its velocity already */
    cz_vec3 moments;                  /* of inertia, about its own axes */
    cz_vec3 impulse, angular_impulse; /* that the last step gave it, by contacts and ties */
} cz_obstacle;

/* Holds a particle to a point of an obstacle. */
typedef struct cz_tie {
    uint32_t particle, obstacle;
    cz_vec3 point; /* in its frame */
} cz_tie;

/* Keeps a point of an obstacle with a mass from going slower than `least` along a normal, as a floor does. */
typedef struct cz_prop {
    uint32_t obstacle;
    cz_vec3 arm, normal;    /* in the world frame */
    double least, softness; /* as in a cz_constraint */
} cz_prop;

/* Two primitives' nearest places. Their gap is normal . (the weighted sum of the particles - anchor), in the
 * obstacle's frame if there is one. */
typedef struct cz_touch {
    uint32_t count, particles[4];
    uint32_t obstacle; /* or CZ_NONE */
    double weights[4];
    cz_vec3 normal, anchor;
    cz_vec3 drift; /* the velocity of the anchor, on a mesh that deforms */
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

/* A *party* is a body's index, or the number of bodies plus an obstacle's index. */
typedef struct cz_rig_blow {
    uint32_t parties[2];
    cz_vec3 impulse; /* on the first, which is a body */
} cz_rig_blow;

/* Whether two parties pass through each other. They may be the same body. */
typedef bool cz_rig_filter(const void *context, uint32_t body, uint32_t party);

/* A zeroed one is empty. All that a step depends on is here, and nothing in `work`. */
typedef struct cz_rig {
    CZ_ARRAY(cz_particle) particles;
    CZ_ARRAY(cz_sinew) sinews;
    CZ_ARRAY(cz_thin_edge) edges;
    CZ_ARRAY(cz_thin_face) faces;
    CZ_ARRAY(cz_obstacle) obstacles;
    CZ_ARRAY(cz_tie) ties;
    CZ_ARRAY(cz_prop) props;
    uint32_t body_count;

    cz_vec3 gravity;
    cz_response response;
    cz_detector detector; /* between thin bodies. Obstacles are always found exactly */
    bool sheets_fold;     /* whether the tracker also looks for a sheet against a sheet */
    uint64_t seed, steps;
    cz_rig_filter *parted; /* NULL: all meet */
    const void *context;

    cz_thin_contacts contacts;   /* in order of key */
    cz_words tracked;            /* pairs of edges, in order, with the lower index in the upper half */
    CZ_ARRAY(cz_rig_blow) blows; /* of the last step, between different parties. Two may have several */
    struct cz_rig_work *work;
} cz_rig;

static inline bool cz_rig_parts(const cz_rig *rig, uint32_t body, uint32_t party)
{
    return rig->parted && rig->parted(rig->context, body, party);
}

/* Where four particles lie in the material of a body that they all belong to. False if there is none. */
static inline bool cz_rig_charts(const cz_rig *rig, const uint32_t *points, cz_vec3 *charts)
{
    const cz_particle *first = &rig->particles.items[points[0]];
    for (int choice = 0; choice <= first->sewn; choice++) {
        uint32_t body = choice ? first->second_body : first->body;
        bool shared = true;
        for (int k = 0; k < 4; k++) {
            const cz_particle *particle = &rig->particles.items[points[k]];
            shared &= particle->body == body || (particle->sewn && particle->second_body == body);
            charts[k] = particle->body == body ? particle->chart : particle->second_chart;
        }
        if (shared) {
            return true;
        }
    }
    return false;
}

/* A place where two parties are in trouble. */
typedef struct cz_snag {
    uint32_t parties[2];
    uint32_t particles[2]; /* one of each; the second is CZ_NONE for an obstacle */
} cz_snag;

typedef struct cz_step_outcome {
    /* False: something could not be kept from crossing, as when it is pinched. The rig then stands as it did
     * after `seconds`, and `snag` is one such place. Its parties are CZ_NONE if the step blew up. */
    bool resolved;
    double seconds;
    cz_snag snag;
    bool settled;      /* false: a solve gave only its best answer, which lets nothing cross either */
    bool used_springs; /* the programme gave up, as it does with too many rows */
    uint32_t solves, halvings;
    uint64_t work; /* counted; a unit takes about a third of a microsecond */
} cz_step_outcome;

/* A step keeps things from crossing, but cannot tell how to part what starts crossed. This finds the first
 * place where something crosses, touches exactly or is buried, or else sets the parties to CZ_NONE. What is
 * pinned may be in an obstacle. False when memory has run out. */
bool cz_rig_find_crossing(cz_rig *rig, cz_snag *snag);

/* False when memory has run out, and the rig may then have gone part of the way. */
bool cz_rig_step(cz_rig *rig, double seconds, cz_step_outcome *outcome);

/* Keeps the contacts when obstacles come and go. `numbers` has each old one's new index, rising, or CZ_NONE.
 */
void cz_rig_renumber_obstacles(cz_rig *rig, const uint32_t *numbers, size_t count);

/* Frees what only saves time. It must be called after particles, edges or faces have changed. */
void cz_rig_forget_work(cz_rig *rig);

void cz_rig_free(cz_rig *rig);

#endif
