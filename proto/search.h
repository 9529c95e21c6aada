/* What the library, the coordinator and the workers must agree on about searches. */
#ifndef CZ_PROTO_SEARCH_H
#define CZ_PROTO_SEARCH_H

#include <math.h>

#include "proto/message.h"
#include "server/base/sort.h"

/* docs/searches.md has the same figures for users. */
enum {
    CZ_MAX_SEARCH_POSES = 1 << 20, /* in one search; also its excluded bodies */
    CZ_MAX_PLACED_BODIES = 1024,
    CZ_MAX_LINKS = 4096,        /* of a robot */
    CZ_MAX_ATTACHED_DEPTH = 64, /* of bodies that hang from one another */
    CZ_MAX_FRAMES = 8192,       /* of a linkage */
    CZ_MAX_JOINT_VALUES = 1 << 22,
    CZ_MAX_HITS = 1 << 21,
    CZ_MAX_WAITING_POSES = 16 * CZ_MAX_SEARCH_POSES, /* in one world */
    CZ_MAX_SEARCH_EFFORT = 400 * 1000 * 1000         /* of one search on one worker: a few seconds */
};

/* Hits.flags */
enum {
    CZ_HIT_FLAG_NOT_CONVERGED = 1,
    CZ_HIT_FLAG_COLLIDES = 2
};

static inline size_t cz_search_poses(const cz_pb_search *search)
{
    return search->n_positions / 3;
}

/* Of a search that has been validated, as below. */
static inline size_t cz_search_questions(const cz_pb_search *search)
{
    return search->linkage ? search->linkage->questions
                           : cz_search_poses(search) / (search->n_bodies ? search->n_bodies : 1);
}

/* The length of Hits.blocked. */
static inline size_t cz_search_verdicts(const cz_pb_search *search)
{
    return search->kind == CZ_SEARCH(CONFIGURATIONS) && !search->measure ? cz_search_questions(search) : 0;
}

/* Whether a table that has been validated answers this search. */
static inline bool cz_hits_fit(const cz_pb_hits *hits, const cz_pb_search *search)
{
    return hits->n_starts == cz_search_questions(search) + 1 &&
           hits->n_placed == (search->n_bodies ? hits->n_bodies : 0) &&
           hits->n_times == (search->kind == CZ_SEARCH(PATHS) ? hits->n_bodies : 0) &&
           hits->n_blocked == cz_search_verdicts(search);
}

static inline double cz_search_limit(const cz_pb_search *search, size_t question)
{
    if (search->n_limits == 0) {
        return search->kind == CZ_SEARCH(OVERLAPS) ? 0 : INFINITY;
    }
    return search->limits[search->n_limits > 1 ? question : 0];
}

/* What one question is called in a message. */
static inline const char *cz_search_noun(const cz_pb_search *search)
{
    return search->kind == CZ_SEARCH(RAYS)             ? "ray"
           : search->kind == CZ_SEARCH(CASTS)          ? "cast"
           : search->kind == CZ_SEARCH(PLACEMENTS)     ? "placement"
           : search->kind == CZ_SEARCH(CONFIGURATIONS) ? "configuration"
           : search->kind == CZ_SEARCH(PATHS)          ? "path"
                                                       : "question";
}

/* Refuses a search of too many poses, placed bodies or excluded ones. */
cz_status cz_search_check_size(size_t questions, size_t placed, size_t excluded, cz_error *error);

/* Likewise for a linkage; and all the checks of a search's. */
cz_status cz_linkage_check_size(size_t frames, size_t questions, size_t width, cz_error *error);
cz_status cz_validate_linkage(const cz_pb_search *search, cz_error *error);

static inline cz_status cz_search_check_hits(size_t hits, cz_error *error)
{
    return hits <= CZ_MAX_HITS
               ? CZ_OK
               : cz_fail(error, CZ_ERROR_LIMIT,
                         "the search has more than the limit of %d hits; ask less at once", CZ_MAX_HITS);
}

/* What decides between two answers to one question. */
typedef struct cz_hit_rank {
    cz_id placed, body;
    double distance;
    bool collides;
    double time; /* along a path */
} cz_hit_rank;

/* A strict order that depends on nothing but the two, so that it makes no difference who found them. */
static inline bool cz_hit_precedes(const cz_pb_search *search, cz_hit_rank a, cz_hit_rank b)
{
    if (search->kind == CZ_SEARCH(PATHS) && a.time != b.time) {
        return a.time < b.time;
    }
    bool by_ids = search->kind == CZ_SEARCH(OVERLAPS) || search->kind == CZ_SEARCH(PATHS) ||
                  (search->kind == CZ_SEARCH(PLACEMENTS) && !search->measure);
    if (!by_ids && search->kind != CZ_SEARCH(NEAREST) && a.collides != b.collides) {
        return a.collides;
    }
    if (!by_ids && a.distance != b.distance) {
        return a.distance < b.distance;
    }
    return cz_pair_order(a.placed, a.body, b.placed, b.body) < 0;
}

/* A table with room for `rows`, and the first of its starts. NULL when memory has run out. */
static inline cz_pb_hits *cz_hits_create(cz_message *message, const cz_pb_search *search, size_t rows)
{
    cz_pb_hits *hits = CZ_PART(message, hits);
    if (!hits || !CZ_ROOM(message, hits, bodies, rows) ||
        !CZ_ROOM(message, hits, placed, search->n_bodies ? rows : 0) ||
        !CZ_ROOM(message, hits, distances, rows) || !CZ_ROOM(message, hits, points, 3 * rows) ||
        !CZ_ROOM(message, hits, normals, 3 * rows) || !CZ_ROOM(message, hits, flags, rows) ||
        !CZ_ROOM(message, hits, features, rows) ||
        !CZ_ROOM(message, hits, times, search->kind == CZ_SEARCH(PATHS) ? rows : 0) ||
        !CZ_ROOM(message, hits, blocked, cz_search_verdicts(search)) ||
        !CZ_ROOM(message, hits, starts, cz_search_questions(search) + 1)) {
        return NULL;
    }
    CZ_PUT(hits, starts, 0);
    return hits;
}

#endif
