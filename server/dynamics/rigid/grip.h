/* What a pair with sites keeps of each from one tick to the next. Sites have no names that last, since a body
 * slides from one triangle to another, so each takes over from the earlier one that is most like it. */
#ifndef CZ_DYNAMICS_RIGID_GRIP_H
#define CZ_DYNAMICS_RIGID_GRIP_H

#include "server/base/array.h"
#include "server/dynamics/rigid/spring.h"

enum {
    /* A pair has at most so many sites that push, and each may have a spring and a blow. */
    CZ_MOST_FOOTINGS = 16,
    CZ_MOST_GRIPS = 2 * CZ_MOST_FOOTINGS
};

/* It travels as plain doubles. */
typedef struct cz_grip {
    cz_bond bond;   /* its force and load are those of a whole portion */
    double portion; /* of the pair's stiffness; 0 for a blow */
    cz_vec3 normal;
    cz_vec3 place; /* from the centre of the body that travels, over its radius */
    cz_vec3 shift; /* how far deformation had just moved b's surface, less a's */
    /* Where, and how many seconds into the tick, the bodies were to touch. */
    cz_vec3 point;
    double time, tolerance;
    double features[2];
} cz_grip;

typedef CZ_ARRAY(cz_grip) cz_grips;

/* The grips of pairs, by the index of their bonds and as far as it goes. */
typedef CZ_ARRAY(cz_grips) cz_grip_shelf;

static inline const cz_grips *cz_grips_of(const cz_grip_shelf *shelf, uint32_t index)
{
    static const cz_grips none;
    return index < shelf->count ? &shelf->items[index] : &none;
}

static inline void cz_grips_forget(cz_grip_shelf *shelf, uint32_t index)
{
    if (index < shelf->count) {
        cz_array_free(&shelf->items[index]);
    }
}

/* For changing. NULL when memory has run out. */
cz_grips *cz_grips_own(cz_grip_shelf *shelf, uint32_t index);

void cz_grip_shelf_free(cz_grip_shelf *shelf);

/* The square of how unlike two sites are, given their normals and places. */
static inline double cz_site_contrast(cz_vec3 normal, cz_vec3 place, cz_vec3 other_normal,
                                      cz_vec3 other_place)
{
    cz_vec3 turn = cz_sub(normal, other_normal);
    cz_vec3 shift = cz_sub(place, other_place);
    return cz_dot(turn, turn) + cz_dot(shift, shift);
}

/* Two sites are on one side of a body if the cosine between their normals is above this. */
#define CZ_ALIKE_NORMALS 0.9

/* The spring's grip that is most like a site, or NULL if none is on its side. */
const cz_grip *cz_grips_nearest(const cz_grips *grips, cz_vec3 normal, cz_vec3 place);

/* After the substeps have filled its bond: adds a grip to that of its pair. `landed` is as
 * cz_solver_landing gives it. */
void cz_grip_settle(cz_grip *grip, double landed, cz_bond *whole);

/* The one that pushed first, or NULL if none did. */
const cz_grip *cz_grips_first_touch(const cz_grips *grips);

#endif
