/* A pair's contact during one tick: a spring at each of its points, and friction at their centre of pressure.
 * The geometry is found once, and the gaps then follow the bodies' velocities. */
#ifndef CZ_DYNAMICS_RIGID_SPRING_H
#define CZ_DYNAMICS_RIGID_SPRING_H

#include <stddef.h>

#include "server/base/memory.h"
#include "server/collision/dispatch.h"
#include "server/dynamics/rigid/mover.h"

/* What a contact carries from one substep to the next. */
#define CZ_SPRING_MEMORY(number)                                                                             \
    number pressed; /* 1 or 0: a point was below the other's surface */                                      \
    number force;   /* along the normal */                                                                   \
    number speed;   /* at which the bodies were parting */                                                   \
    number load;    /* the force that would have kept that speed as it was */                                \
    number rebound; /* the speed at which they are to part after an impact, or 0 */                          \
    number twist    /* radians by which friction's spring is wound about the normal */

/* One list for a spring and for four side by side. Lengths are in the frame `axes`, from the first point. */
#define CZ_SPRING_FIELDS(number, vector)                                                                     \
    CZ_SPRING_MEMORY(number);                                                                                \
    number slip[2];    /* how far friction's spring is stretched */                                          \
    number impulse[3]; /* the forces on b, summed over the substeps; along the normal first */               \
    vector axes[3];    /* the normal, from a to b, and two tangents */                                       \
    vector arms[2];    /* from each body's centre */                                                         \
    number friction;                                                                                         \
    number grip_squared; /* the least radius at which friction resists a twist */                            \
    number heed;         /* how much of `load` a substep renews */                                           \
    number leave;        /* a speed at which the bodies may always part */                                   \
    number recovery;     /* the fastest that depth alone lets them part */                                   \
    number restitution;                                                                                      \
    number softest, hardening; /* of an impact that bounces: see bounce_stiffness */                         \
    number mobility;           /* how much faster they part after one step of unit force */                  \
    number turn;               /* see cz_mover_blunted */                                                    \
    number gaps[CZ_MAX_POINTS];                                                                              \
    /* From gaps[1] on, only for a patch: a contact of more than one point, or with a core. */               \
    number weight;                                                                                           \
    number x[CZ_MAX_POINTS - 1], y[CZ_MAX_POINTS - 1];                                                       \
    number core_x, core_y, core_gap; /* see cz_patch_core */                                                 \
    number mobility_terms[5];        /* of x, y, xx, xy and yy, for a force that acts elsewhere */           \
    /* The rest only for a site, which has no core. */                                                       \
    number portion; /* of the pair's stiffness and damping */                                                \
    number drift[3] /* what deformation adds to the velocity of b's surface, less that of a's */

/* It travels as plain doubles. */
typedef struct cz_spring {
    CZ_SPRING_FIELDS(double, cz_vec3);
} cz_spring;

/* What pushes in a solver. The first three are springs, each with more fields than the one before. */
typedef enum cz_action_kind {
    CZ_ACTION_POINT,
    CZ_ACTION_PATCH,
    CZ_ACTION_SITE,
    CZ_ACTION_BLOW,
    CZ_SPRING_KINDS = CZ_ACTION_BLOW
} cz_action_kind;

/* How many of its leading numbers cz_spring_keep needs, and how many each kind has. */
enum {
    CZ_OUTCOME_VALUES = offsetof(cz_spring, arms) / sizeof(double),
    CZ_POINT_VALUES = offsetof(cz_spring, gaps) / sizeof(double) + 1,
    CZ_PATCH_VALUES = offsetof(cz_spring, portion) / sizeof(double),
    CZ_SITE_VALUES = sizeof(cz_spring) / sizeof(double)
};

/* As a share of what gravity adds to a speed in one tick: a slower rebound is a body coming to rest. */
#define CZ_LEAST_REBOUND 0.5

/* Stands for no limit, and for the gap of a point that is not there. */
#define CZ_OUT_OF_REACH 1e100

/* Points that a contact remembers. Between faces they are all in a's frame. Otherwise each comes twice: in
 * a's frame, and in b's. */
typedef struct cz_pins {
    double count;    /* between faces */
    double wander;   /* metres that the faces have slid since they were chosen */
    double recalled; /* the count otherwise */
    cz_vec3 points[CZ_MAX_POINTS];
} cz_pins;

/* What a pair keeps from one tick to the next. Zeroed to start; it travels as plain doubles. */
typedef struct cz_bond {
    CZ_SPRING_MEMORY(double);
    cz_vec3 slip;
    cz_vec3 mean_force; /* on b, over the last tick that it had a spring */
    double near;        /* 1: it had one when it was last looked at. Otherwise all is zero */
    double rest_force;  /* for the caller: its size when both bodies were last awake */
    cz_pins pins;
} cz_bond;

/* One end of a contact. Calls take the two: a, and then b. */
typedef struct cz_party {
    const cz_geometry *geometry;
    const cz_pose *pose;
    const cz_mover *mover;
} cz_party;

/* Two bodies that are farther apart than this do not meet within the tick. */
static inline double cz_spring_reach(const cz_party *parties)
{
    return parties[0].mover->reach + parties[1].mover->reach;
}

/* Whether they may, given their contact at its start. Either may be stopped by something else, so one that is
 * moving away counts as standing. */
static inline bool cz_spring_may_close(const cz_party *parties, const cz_contact *contact,
                                       const cz_timing *timing)
{
    const cz_mover *a = parties[0].mover;
    const cz_mover *b = parties[1].mover;
    cz_vec3 normal = cz_vec3_load(contact->normal);
    double towards[2] = {cz_dot(a->stance.twist.velocity, normal), -cz_dot(b->stance.twist.velocity, normal)};
    return contact->distance <=
           (CZ_MAX(towards[0], 0) + CZ_MAX(towards[1], 0)) * timing->dt + (a->spare + b->spare);
}

/* Also renews the bond's pins. */
void cz_spring_init(cz_spring *spring, const cz_party *parties, const cz_contact *contact,
                    const cz_pair_hint *hint, cz_bond *bond, const cz_timing *timing);

/* One of a pair's sites, as it is `time` into the tick. */
typedef struct cz_site_def {
    const cz_party *bodies; /* whose frames its pins are in, since another part may have them next */
    const cz_contact *contact;
    double time;
    double rise; /* to be taken off its gaps */
    double portion;
    cz_vec3 drift;
    bool searches; /* whether more corners are worth some queries */
} cz_site_def;

/* The parties are the site's own parts. The bond's force and load are those of a whole portion. */
void cz_spring_init_site(cz_spring *spring, const cz_party *parties, const cz_site_def *def, cz_bond *bond,
                         const cz_timing *timing);

/* After the substeps. */
void cz_spring_keep(const cz_spring *spring, const cz_timing *timing, cz_bond *bond);

static inline bool cz_spring_is_patch(const cz_spring *spring)
{
    return spring->weight < 1 || spring->core_gap < CZ_OUT_OF_REACH;
}

/* The velocity of the point of a body that is at `arm` from its centre. */
static inline cz_vec3 cz_velocity_at(const cz_twist *twist, cz_vec3 arm)
{
    return cz_add(twist->velocity, cz_cross(twist->spin, arm));
}

#endif
