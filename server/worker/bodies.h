/* The bodies that a worker knows of: those that it holds, and guests, which others hold. */
#ifndef CZ_WORKER_BODIES_H
#define CZ_WORKER_BODIES_H

#include "proto/substeps.h"
#include "server/collision/broad/zone.h"
#include "server/worker/form.h"
#include "server/worker/matter.h"
#include "server/worker/trail.h"

typedef struct cz_body {
    /* What a zone agent needs to propose a pair. */
    cz_id id; /* 0 in a free slot */
    uint64_t layers, mask;
    double diameter;
    uint32_t holder; /* a rank, or CZ_NONE where it is gone or unknown */
    uint8_t motion;
    bool sensor;
    bool listed : 1;     /* its proxy's bounds count on this worker */
    bool wide : 1;       /* it stays out of the grid, and every worker has a copy */
    bool inland : 1;     /* held, and known to reach only this worker's zones */
    bool snug : 1;       /* held, and its bounds were last made with no allowance for motion */
    bool deformed : 1;   /* it has been given vertices. A guest has them only once a pair needs them */
    bool continuous : 1; /* its own setting, whatever the world's */
    bool thin : 1;       /* a dynamic cable or cloth, which the rigid bodies' forces leave alone */
    bool joins : 1;      /* as last published: it is in one solve with a thin body whose bounds it overlaps */

    /* What the narrow phase needs. */
    const cz_geometry *geometry;
    cz_pose pose;
    double margin;
    uint64_t changed_tick; /* when its pose, shape or margin last changed */
    uint64_t reset_tick;   /* when its shape or motion type did */
    cz_matter *matter;     /* NULL stands for the default */

    /* What only the holder needs. */
    cz_id shape;
    uint64_t
        audience; /* the workers that may have it as a guest: see audience.h, or autonomous/neighbours.c */
    cz_bounds_hint hint;
    uint32_t wide_tree; /* the number of the tree that has its present bounds */
    cz_twist twist;     /* a guest has it too in a world with forces, and then with any drift */
    cz_form *form;      /* NULL, or the owner of its geometry */
    cz_trail *trail;    /* or NULL; a guest has it too */
} cz_body;

/* A body keeps its slot while this worker knows of it, whoever holds it. */
typedef struct cz_body_table {
    CZ_ARRAY(cz_body) records;
    CZ_ARRAY(cz_proxy) proxies;
    cz_id_map slot_of_id;
    cz_indices free_slots;
    cz_bits touched;   /* all its pairs are proposed afresh this tick, and those that are not, end */
    cz_bits unchanged; /* touched, but as it was on the last tick */
    cz_bits coasting;  /* held and kinematic, with a velocity */
    cz_bits lively;    /* held, and dynamic and awake, or gauged */
    cz_bits published; /* held, and its bounds have gone out this tick */
    cz_bits leaving;   /* while its migration is written */
    cz_bits posed;     /* a guest whose pose came this tick */
} cz_body_table;

/* Starts to load all that the narrow phase needs, and what comes before it. */
CZ_FETCHER cz_body_fetch(const cz_body *body)
{
    __builtin_prefetch(body);
    __builtin_prefetch((const char *)body + 64);
    __builtin_prefetch((const char *)body + 128);
}

/* Two bodies' reaches add up to at least their pair's margin. */
static inline double cz_body_reach(const cz_body *body, double world_margin)
{
    return CZ_MAX(body->margin, world_margin / 2);
}

/* False for a body that its filter keeps from every other, such as one that is parked for later. */
static inline bool cz_body_can_pair(const cz_body *body)
{
    return body->listed && body->layers && body->mask;
}

static inline bool cz_filters_pass(const cz_body *a, const cz_body *b)
{
    return (a->layers & b->mask) && (b->layers & a->mask);
}

static inline const cz_matter *cz_body_matter(const cz_body *body)
{
    return body->matter ? body->matter : &cz_default_matter;
}

static inline void cz_body_cut_trail(cz_body *body)
{
    if (body->trail) {
        cz_free(body->trail);
        body->trail = NULL;
    }
}

/* Its own, for changing. NULL when memory has run out. */
cz_matter *cz_body_own_matter(cz_body *body);

/* Takes the leading `count` values of its matter, or with NULL the default. False when memory has run out. */
bool cz_body_take_matter(cz_body *body, const double *values, size_t count);

/* Leaves a body that had a form with no geometry. */
static inline void cz_body_drop_form(cz_body *body)
{
    if (body->form) {
        body->geometry = body->geometry == body->form->geometry ? NULL : body->geometry;
        cz_form_free(body->form);
        body->form = NULL;
    }
    body->deformed = false;
}

bool cz_any_has_matter(const cz_body_table *bodies, const cz_indices *slots);

static inline cz_role cz_body_role(const cz_body *body)
{
    const cz_matter *matter = cz_body_matter(body);
    if (body->motion == CZ_MOTION_DYNAMIC) {
        return matter->asleep > 0 || body->thin ? CZ_ROLE_FIXED : CZ_ROLE_DYNAMIC;
    }
    return cz_feels_forces(body->motion, matter->material.mass, matter->material.stiffness) ? CZ_ROLE_GAUGED
                                                                                            : CZ_ROLE_FIXED;
}

static inline bool cz_body_sleeps(const cz_body *body)
{
    return cz_body_matter(body)->asleep > 0;
}

static inline bool cz_twist_is_zero(const cz_twist *twist)
{
    return cz_vec3_is_zero(twist->velocity) && cz_vec3_is_zero(twist->spin);
}

/* The velocities that contacts see. */
static inline cz_twist cz_body_twist(const cz_body *body)
{
    return body->matter && cz_twist_is_zero(&body->twist) ? body->matter->drift : body->twist;
}

/* How many bodies ahead a loop over scattered ones starts to load them. */
enum {
    CZ_BODIES_AHEAD = 8
};

/* Starts to load all of a body and its proxy. Accepts CZ_NONE. */
CZ_FETCHER cz_body_fetch_whole(const cz_body_table *bodies, uint32_t slot)
{
    if (slot != CZ_NONE) {
        cz_body_fetch(&bodies->records.items[slot]);
        __builtin_prefetch(&bodies->records.items[slot].wide_tree);
        __builtin_prefetch(&bodies->proxies.items[slot].bounds);
        __builtin_prefetch(&bodies->proxies.items[slot].cells.span);
    }
}

/* For a loop that is at `index` of these slots. */
CZ_FETCHER cz_body_fetch_ahead(const cz_body_table *bodies, const cz_indices *slots, size_t index)
{
    cz_body_fetch_whole(bodies, slots->items[CZ_MIN(index + CZ_BODIES_AHEAD, slots->count - 1)]);
}

static inline uint32_t cz_body_find(const cz_body_table *bodies, cz_id id)
{
    return cz_id_map_get(&bodies->slot_of_id, id);
}

/* The body's slot, made empty if it had none. CZ_NONE when memory has run out, or for the id 0. */
uint32_t cz_body_find_or_make(cz_body_table *bodies, cz_id id);

static inline void cz_body_touch(cz_body_table *bodies, uint32_t slot)
{
    cz_bits_set(&bodies->touched, slot, true);
}

/* For a body that this worker no longer holds. */
static inline void cz_body_let_go(cz_body_table *bodies, uint32_t slot, uint32_t holder)
{
    bodies->records.items[slot].holder = holder;
    cz_bits_set(&bodies->coasting, slot, false);
    cz_bits_set(&bodies->lively, slot, false);
    cz_body_touch(bodies, slot);
}

/* Ends a tick: frees the touched slots that no zone, tree or pair refers to now, and clears the marks. */
void cz_body_table_settle(cz_body_table *bodies);

void cz_body_table_free(cz_body_table *bodies);

#endif
