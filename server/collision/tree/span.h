/* An aligned box in two vectors of four floats. Every x86-64 has those, so there is one build. */
#ifndef CZ_COLLISION_TREE_SPAN_H
#define CZ_COLLISION_TREE_SPAN_H

#include "server/base/simd.h"
#include "server/base/vec3.h"
#include "server/collision/tree/box_tree.h"

/* x, y, z and a spare lane; or one value of four boxes. */
typedef float cz_quad __attribute__((vector_size(16), aligned(4), may_alias));

typedef struct cz_span {
    cz_quad low, high;
} cz_span;

static const cz_span cz_empty_span = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

#if CZ_HAS_AVX2

static inline cz_quad cz_quad_min(cz_quad a, cz_quad b)
{
    return _mm_min_ps(a, b);
}

static inline cz_quad cz_quad_max(cz_quad a, cz_quad b)
{
    return _mm_max_ps(a, b);
}

/* A bit for each lane. */
static inline unsigned cz_quad_at_most(cz_quad a, cz_quad b)
{
    return (unsigned)_mm_movemask_ps(_mm_cmple_ps(a, b));
}

#else

static inline cz_quad cz_quad_min(cz_quad a, cz_quad b)
{
    return (cz_quad){CZ_MIN(a[0], b[0]), CZ_MIN(a[1], b[1]), CZ_MIN(a[2], b[2]), CZ_MIN(a[3], b[3])};
}

static inline cz_quad cz_quad_max(cz_quad a, cz_quad b)
{
    return (cz_quad){CZ_MAX(a[0], b[0]), CZ_MAX(a[1], b[1]), CZ_MAX(a[2], b[2]), CZ_MAX(a[3], b[3])};
}

static inline unsigned cz_quad_at_most(cz_quad a, cz_quad b)
{
    return (unsigned)((a[0] <= b[0]) | (a[1] <= b[1]) << 1 | (a[2] <= b[2]) << 2 | (a[3] <= b[3]) << 3);
}

#endif

static inline cz_quad cz_quad_all(float value)
{
    return (cz_quad){value, value, value, value};
}

/* Rounded to the nearest. */
static inline cz_quad cz_quad_of(cz_vec3 v)
{
    return (cz_quad){(float)v.x, (float)v.y, (float)v.z};
}

static inline cz_box cz_box_of_span(cz_span span)
{
    return (cz_box){{span.low[0], span.low[1], span.low[2]}, {span.high[0], span.high[1], span.high[2]}};
}

static inline cz_span cz_span_join(cz_span a, cz_span b)
{
    return (cz_span){cz_quad_min(a.low, b.low), cz_quad_max(a.high, b.high)};
}

/* The sum of its extents. */
static inline float cz_span_size(cz_span span)
{
    cz_quad extents = span.high - span.low;
    return extents[0] + extents[1] + extents[2];
}

/* The square of their distance, good to a few roundings. */
static inline float cz_span_gap_squared(cz_span a, cz_span b)
{
    cz_quad gap = cz_quad_max(cz_quad_max(a.low - b.high, b.low - a.high), cz_quad_all(0));
    gap *= gap;
    return gap[0] + gap[1] + gap[2];
}

#endif
