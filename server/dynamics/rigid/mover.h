/* A rigid body during one tick: what its contacts need to know of it, and its own integration. */
#ifndef CZ_DYNAMICS_RIGID_MOVER_H
#define CZ_DYNAMICS_RIGID_MOVER_H

#include "server/base/vec3.h"
#include "server/collision/geometry.h"

/* A contact's stiffness and damping across its normal, as a share of those along it. At 2/7 a ball swings at
 * the same frequency in both directions. */
#define CZ_SHEAR_SHARE (2.0 / 7)

/* The same on every worker. */
typedef struct cz_timing {
    double dt, substep; /* seconds */
    uint32_t substeps;
    double frequency; /* radians a second at which a body swings on one contact of default stiffness */
    cz_vec3 gravity;
    double weight; /* its length */
} cz_timing;

typedef struct cz_material {
    double mass, density, stiffness, friction, restitution;
} cz_material;

typedef enum cz_role {
    CZ_ROLE_FIXED,  /* contacts do not change its motion, and nobody asks what they do to it */
    CZ_ROLE_GAUGED, /* its owner integrates it, once a tick */
    CZ_ROLE_DYNAMIC
} cz_role;

typedef struct cz_wrench {
    cz_vec3 force, torque;
} cz_wrench;

typedef struct cz_twist {
    cz_vec3 velocity, spin;
} cz_twist;

/* All that a worker needs of a body at the far end of a contact. It travels as plain doubles. */
typedef struct cz_stance {
    cz_twist twist;
    double give;     /* 1 / stiffness */
    double slack;    /* 1 / damping */
    double share;    /* of its inertia that one contact may count on */
    double restless; /* 1: it keeps its partners awake */
    /* How many blows it has with others that feel forces, and when the first is due. */
    double blows, first_blow;
} cz_stance;

/* In the order in which the substeps, the making of a spring and the rest use them. */
typedef struct cz_mover {
    cz_wrench contacts; /* summed over a substep, or for a gauged body over the tick */
    cz_stance stance;
    cz_wrench applied; /* with its weight */
    cz_twist summed;   /* over the substeps */
    bool isotropic;
    double inverse_mass;
    cz_mat3 inverse_inertia; /* in the world frame, as it stands at the tick's start */

    cz_vec3 centre; /* the point that `twist` is of */
    double step;    /* seconds between changes of its velocities */
    double period;  /* seconds between its searches for contacts */
    double reach;   /* how much nearer it may come to anything within the tick */
    double spare;   /* the part of that which its velocity does not account for */
    double friction, restitution, radius, thickness;
    cz_role role;
    bool round, curved;
    bool dynamic;   /* also when it is asleep, and so fixed */
    bool driven;    /* kinematic */
    bool own;       /* this worker integrates it */
    bool disturbed; /* it has a restless partner */
    bool supported; /* it ends the tick pressed against something */
    uint32_t mark;  /* for the caller */

    /* Its springs, and their stiffness against shifts and turns: xx, yy, zz, xy, xz and yz of each. */
    uint32_t springs;
    double turn; /* the most of any */
    double normals[6], levers[6];
    double spared; /* how much less than a whole spring each is, in all */
    double struck; /* seconds into the tick at which a blow first landed on it, or the tick's length */
    cz_vec3 knee;  /* how far it had then come, but for the first half substep */
} cz_mover;

static inline bool cz_mover_is_wall(const cz_mover *mover)
{
    return mover->role == CZ_ROLE_FIXED && !mover->dynamic;
}

static inline double cz_pair_friction(const cz_mover *a, const cz_mover *b)
{
    return a->friction == b->friction ? a->friction : sqrt(a->friction * b->friction);
}

static inline cz_wrench cz_wrench_scale(cz_wrench wrench, double factor)
{
    return (cz_wrench){cz_scale(wrench.force, factor), cz_scale(wrench.torque, factor)};
}

/* Zero for a body that has none. */
double cz_material_mass(const cz_material *material, const cz_solid *solid, bool dynamic);

/* From a body's origin to its centre of mass, in the world frame. */
cz_vec3 cz_centre_offset(const cz_solid *solid, const cz_pose *pose);

/* Where a body comes to if its point `centre` moves, and it turns about that, at constant velocities. */
cz_pose cz_pose_after(const cz_pose *pose, cz_vec3 centre, const cz_twist *twist, double time);

/* The shift from one pose to another, and the turn as a vector, which is good for small ones. */
cz_twist cz_way_between(const cz_pose *from, const cz_pose *to);

/* As much of a velocity as the one before it bears out. One jump by itself is a body being put somewhere. */
cz_vec3 cz_borne_out(cz_vec3 now, cz_vec3 before);

/* Zero about an axis for which there is no moment. */
cz_mat3 cz_inverse_inertia(const cz_solid *solid, const cz_pose *pose, double mass);

/* See cz_mover.spare. `falls` is for a dynamic body, which gravity and contacts speed up. */
double cz_spare_reach(const cz_solid *solid, cz_vec3 spin, bool falls, const cz_timing *timing);

typedef struct cz_mover_def {
    const cz_solid *solid;
    const cz_pose *pose;
    const cz_material *material;
    cz_twist twist;
    cz_role role;
    bool dynamic; /* also when it is asleep, and so fixed */
} cz_mover_def;

void cz_mover_init(cz_mover *mover, const cz_mover_def *def, const cz_timing *timing);

/* The inverse inertia for springs whose points are those of a pose up to `turn` radians from the tick's
 * first. They then lie off a slender body's axis, and its true inertia about that would give them a grip that
 * is not there. */
cz_mat3 cz_mover_blunted(const cz_mover *mover, double turn);

/* Once its springs are summed: takes all the damping that is stable, and softens them if it must. */
void cz_mover_brace(cz_mover *mover);

typedef double cz_number_pair __attribute__((vector_size(16), aligned(8), may_alias));

/* One substep's change of velocities. A wrench or a twist is three pairs of numbers. */
static inline void cz_mover_kick(cz_mover *mover, double time)
{
    cz_number_pair *contacts = (cz_number_pair *)&mover->contacts;
    const cz_number_pair *applied = (const cz_number_pair *)&mover->applied;
    cz_number_pair sums[3] = {contacts[0] + applied[0], contacts[1] + applied[1], contacts[2] + applied[2]};
    double lightness = mover->inverse_mass;
    cz_number_pair gains[3];
    if (mover->isotropic) {
        double turning = mover->inverse_inertia.row[0].x;
        gains[1] = sums[1] * (cz_number_pair){lightness, turning};
        gains[2] = sums[2] * turning;
    } else {
        cz_vec3 turning = cz_rotate(&mover->inverse_inertia, (cz_vec3){sums[1][1], sums[2][0], sums[2][1]});
        gains[1] = (cz_number_pair){sums[1][0] * lightness, turning.x};
        gains[2] = (cz_number_pair){turning.y, turning.z};
    }
    gains[0] = sums[0] * lightness;
    cz_number_pair *twist = (cz_number_pair *)&mover->stance.twist;
    for (int i = 0; i < 3; i++) {
        twist[i] += gains[i] * time;
        ((cz_number_pair *)&mover->summed)[i] += twist[i];
        contacts[i] = (cz_number_pair){0, 0};
    }
}

/* After the substeps: takes a dynamic body's pose and velocities from the tick's start to its end. */
void cz_mover_finish(cz_mover *mover, const cz_solid *solid, const cz_timing *timing, cz_pose *pose,
                     cz_twist *twist);

#endif
