/* Shape casts: where a shape that slides in a straight line first touches a body. */
#ifndef CZ_COLLISION_SWEPT_SLIDE_H
#define CZ_COLLISION_SWEPT_SLIDE_H

#include <float.h>

#include "server/collision/dispatch.h"

/* A direction that closes a gap more slowly is parallel, but for the rounding of two rotations. */
#define CZ_LEAST_CLOSING (64 * DBL_EPSILON)

typedef struct cz_slide {
    const cz_geometry *shape;
    cz_pose start;
    cz_vec3 direction; /* unit */
    double length;     /* may be infinite */
    double limit;      /* a later touch is of no interest; this never changes a hit's bits */
} cz_slide;

/* True if the shape would sink into the body by more than their tolerance, or pass through it. The hit is
 * then where they first touch. So a shape may start against a body, glide along it, or graze it. */
bool cz_slide_hits(const cz_slide *slide, const cz_geometry *body, const cz_pose *pose, cz_hit *hit,
                   cz_effort *effort);

#endif
