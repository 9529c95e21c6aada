/* Questions about a world as it stands before its next tick, with the edits so far, in batches. They change
 * nothing, and any client in the world may ask. Columns have a row for each of `count` questions, in the
 * world frame, and are copied by the call. */
#ifndef COLLIZONE_SEARCH_H
#define COLLIZONE_SEARCH_H

#include <collizone/world.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Which bodies a search can find. A NULL filter takes the defaults, which leave out only those in no layer.
 */
typedef struct cz_filter_def {
    size_t struct_size;
    uint64_t mask;         /* those in one of these layers; CZ_ALL_LAYERS */
    const cz_id *excluded; /* but not these, which need not exist */
    size_t excluded_count;
    bool sensors; /* whether sensors count; true */
} cz_filter_def;

typedef struct cz_ray_def {
    size_t struct_size;
    size_t count;
    const double *origins;    /* 3 a ray */
    const double *directions; /* 3; of any length but zero */
    const double *limits;     /* how far each goes, in metres, or NULL */
    double limit;             /* for all, if that is NULL; infinite */
    const cz_filter_def *filter;
} cz_ray_def;

typedef struct cz_cast_def {
    size_t struct_size;
    size_t count;
    const cz_id *shapes;        /* the world's, where 0 is a point, or NULL */
    cz_id shape;                /* for all, if that is NULL; 0 */
    const double *positions;    /* 3 a cast: where it starts */
    const double *orientations; /* 4, or NULL for no rotation */
    const double *directions;   /* 3; of any length but zero */
    const double *limits;       /* how far each goes, in metres, or NULL */
    double limit;               /* for all, if that is NULL; infinite */
    const cz_filter_def *filter;
} cz_cast_def;

typedef struct cz_overlap_def {
    size_t struct_size;
    size_t count;
    const cz_id *shapes; /* these four as for a cast */
    cz_id shape;
    const double *positions;
    const double *orientations;
    const double *margins; /* bodies up to this far from each shape are found, or NULL */
    double margin;         /* for all, if that is NULL; 0 */
    const cz_filter_def *filter;
} cz_overlap_def;

typedef struct cz_nearest_def {
    size_t struct_size;
    size_t count;
    const cz_id *shapes; /* these four as for a cast */
    cz_id shape;
    const double *positions;
    const double *orientations;
    const double *limits; /* how far from each shape to look, or NULL */
    double limit;         /* for all, if that is NULL; infinite */
    const cz_filter_def *filter;
} cz_nearest_def;

/* A placement is a pose for each of the bodies, which may be anyone's. */
typedef struct cz_placement_def {
    size_t struct_size;
    size_t count;
    const cz_id *bodies;
    size_t body_count;
    const double *positions;    /* 3 for each body of the first placement, then of the second, and so on */
    const double *orientations; /* 4 likewise, or NULL for no rotation */
    double clearance;           /* a pair that is closer collides; 0. A negative one allows that depth */
    bool measure;               /* find each placement's least distance and its pair, clear or not */
    double reach;               /* with `measure`: a clear placement has a hit only up to this; infinite */
    const cz_filter_def *filter;
} cz_placement_def;

CZ_API void cz_filter_def_init(cz_filter_def *def, size_t size);
CZ_API void cz_ray_def_init(cz_ray_def *def, size_t size);
CZ_API void cz_cast_def_init(cz_cast_def *def, size_t size);
CZ_API void cz_overlap_def_init(cz_overlap_def *def, size_t size);
CZ_API void cz_nearest_def_init(cz_nearest_def *def, size_t size);
CZ_API void cz_placement_def_init(cz_placement_def *def, size_t size);

/* The answers, read a column at a time. They last until they are freed, and outlive the service. */
typedef struct cz_hits cz_hits;

/* The first body that each ray meets. A ray that starts inside one collides with it at distance 0. */
CZ_API cz_status cz_search_rays(cz_world *world, const cz_ray_def *def, cz_hits **hits, cz_error *error);

/* The first body that each shape runs into as it slides without turning. Gliding along a body, or leaving one
 * that it touches, is no hit. A shape that starts in a body collides with it at distance 0. */
CZ_API cz_status cz_search_casts(cz_world *world, const cz_cast_def *def, cz_hits **hits, cz_error *error);

/* Every body within the margin of each shape, in order of id. */
CZ_API cz_status cz_search_overlaps(cz_world *world, const cz_overlap_def *def, cz_hits **hits,
                                    cz_error *error);

/* The body at the least signed distance from each shape. */
CZ_API cz_status cz_search_nearest(cz_world *world, const cz_nearest_def *def, cz_hits **hits,
                                   cz_error *error);

/* For each placement, a pair that would collide: a placed body and another of them, or a body that stays
 * where it is. Layers, masks and ignored pairs apply. Without `measure`, a placement is clear if it has no
 * hit. */
CZ_API cz_status cz_search_placements(cz_world *world, const cz_placement_def *def, cz_hits **hits,
                                      cz_error *error);

/* In cz_hits_flags. */
#define CZ_HIT_NOT_CONVERGED 1U /* the best answer found, which errs towards contact */
#define CZ_HIT_COLLIDES                                                                                      \
    2U /* without moving, it is in the body, or in the clearance, by more than tolerance */

/* The tick that the world stood before. */
CZ_API uint64_t cz_hits_tick(const cz_hits *hits);

/* Question i has the rows from starts[i] up to, but not including, starts[i + 1]: one or none, except for
 * overlaps. Of equal answers it has the one with the lower ids. */
CZ_API size_t cz_hits_question_count(const cz_hits *hits);
CZ_API const uint32_t *cz_hits_starts(const cz_hits *hits);

CZ_API size_t cz_hits_count(const cz_hits *hits);
CZ_API const cz_id *cz_hits_bodies(const cz_hits *hits);
CZ_API const cz_id *cz_hits_placed(const cz_hits *hits); /* the pair's placed body; NULL for other searches */
CZ_API const double *
cz_hits_distances(const cz_hits *hits);                    /* travelled by a ray or cast; otherwise signed */
CZ_API const double *cz_hits_points(const cz_hits *hits);  /* 3 a row; on the body */
CZ_API const double *cz_hits_normals(const cz_hits *hits); /* 3; unit, out of the body */
CZ_API const uint32_t *cz_hits_flags(const cz_hits *hits);
CZ_API const uint32_t *cz_hits_features(const cz_hits *hits); /* its triangle or part, or CZ_NO_FEATURE */
CZ_API void cz_hits_free(cz_hits *hits);

#ifdef __cplusplus
}
#endif

#endif
