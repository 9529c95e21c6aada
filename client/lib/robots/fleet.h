/* A client's robots and attached bodies in one world. */
#ifndef CZ_CLIENT_LIB_ROBOTS_FLEET_H
#define CZ_CLIENT_LIB_ROBOTS_FLEET_H

#include "client/lib/robots/hooks.h"
#include "client/lib/robots/model.h"
#include "client/lib/world.h"

/* A frame's pose, and the velocities of its origin and about it. */
typedef struct cz_bearing {
    cz_pose pose;
    cz_vec3 velocity, spin;
} cz_bearing;

typedef struct cz_robot {
    cz_arena arena;
    const char *name;
    cz_model *model;
    /* For each link. */
    cz_joint *joints;
    cz_id *bodies;
    cz_bearing *bearings;
    /* For each joint of a configuration. */
    double *values, *rates;
    uint64_t tick; /* on which it has those values */
    bool unsent;   /* its links' bodies are elsewhere */
    bool adopted;  /* its bodies were there before */
    cz_id *shapes; /* that were added for it */
    size_t shape_count;
} cz_robot;

typedef struct cz_bond {
    cz_id body;
    cz_robot *robot; /* or NULL, if the parent is no link */
    uint32_t link;
    uint32_t anchor; /* that link, or one that is fixed to it and has a body */
    cz_id parent;
    uint32_t depth; /* how many attached bodies are above it */
    cz_pose offset;
    bool regrips; /* it has been put elsewhere, and the offset is to follow from that */
    bool was_dynamic;
    bool orphaned; /* its parent has gone */
    bool retyped;  /* it has been made static or dynamic, and is let go as it is */
    bool sent;     /* the service has this bearing */
    cz_bearing bearing;
    cz_words touches; /* the bodies that it is ignored with */
} cz_bond;

typedef CZ_ARRAY(cz_bond) cz_bonds;

typedef struct cz_fleet {
    CZ_ARRAY(cz_robot *) robots;
    cz_bonds bonds; /* parents first */
    cz_id_map bond_of_body;
    cz_id_map
        strays; /* for each link's body: whether it has been moved by itself since its joints moved it */
    bool busy;  /* the calls under way are its own, so the hooks do nothing */
} cz_fleet;

/* Gives a world its fleet, if it has none. */
cz_status cz_fleet_open(cz_world *world, cz_error *error);

cz_status cz_fleet_find_robot(const cz_world *world, const char *name, cz_robot **robot, cz_error *error);

/* NULL unless it is a link. */
cz_robot *cz_fleet_find_link(const cz_fleet *fleet, cz_id body, uint32_t *link);

static inline cz_bond *cz_fleet_find_bond(const cz_fleet *fleet, cz_id body)
{
    uint32_t index = body ? cz_id_map_get(&fleet->bond_of_body, body) : CZ_NONE;
    return index == CZ_NONE ? NULL : &fleet->bonds.items[index];
}

/* The tick on which an edit would land, for a driver. */
static inline uint64_t cz_fleet_tick(const cz_world *world)
{
    return world->tick + world->stepping;
}

/* Sends the unsent links and the attached bodies that have moved. With `bodies`, which may be NULL, it also
 * follows the parents that are not the fleet's own, and takes new grips. */
cz_status cz_fleet_send(cz_world *world, const cz_bodies *bodies, cz_error *error);

/* A body's row, or -1. */
int64_t cz_fleet_row_of(const cz_bodies *bodies, cz_id id);

/* Puts down and forgets the bodies that are orphaned. */
cz_status cz_fleet_drop_orphans(cz_world *world, cz_error *error);

/* Takes the joints on to the tick by their rates. */
void cz_robot_advance(cz_robot *robot, uint64_t tick, double dt);

void cz_robot_free(cz_robot *robot);

#endif
