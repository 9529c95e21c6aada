/* What a worker knows of the bodies that monitors watch. A body's holder tells the workers that have its
 * pairs whenever it has changed, with the tick's bounds. */
#ifndef CZ_WORKER_QUERIES_SIGHTINGS_H
#define CZ_WORKER_QUERIES_SIGHTINGS_H

#include "proto/message.h"
#include "server/base/id_map.h"

/* A body as it was on some tick. Copies share its vertices, which never change. */
typedef struct cz_appearance {
    cz_id id;
    cz_id shape; /* 0 until it has been seen */
    cz_pose pose;
    cz_message *vertices; /* with Vertices for a root, or NULL at rest */
} cz_appearance;

static inline void cz_appearance_copy(cz_appearance *to, const cz_appearance *from)
{
    cz_message *before = to->vertices;
    *to = *from;
    to->vertices = from->vertices ? cz_message_retain(from->vertices) : NULL;
    cz_message_release(before);
}

static inline const cz_pb_vertices *cz_appearance_vertices(const cz_appearance *sighting)
{
    return sighting->vertices ? (const cz_pb_vertices *)sighting->vertices->root : NULL;
}

typedef struct cz_sighting_entry {
    cz_appearance latest;
    /* For the holder. */
    uint64_t revision; /* of the body's form, when its vertices were copied */
    bool held;         /* on the last tick too */
    bool is_news, has_new_vertices;
} cz_sighting_entry;

typedef struct cz_sightings {
    CZ_ARRAY(cz_sighting_entry) entries;
    cz_id_map entry_of_id;
} cz_sightings;

struct cz_share;

/* NULL for a body that has not been listed. */
static inline cz_sighting_entry *cz_sightings_find(const cz_sightings *sightings, cz_id id)
{
    uint32_t index = cz_id_map_get(&sightings->entry_of_id, id);
    return index == CZ_NONE ? NULL : &sightings->entries.items[index];
}

/* These are false when memory has run out. */
bool cz_sightings_list(cz_sightings *sightings, cz_id id);

/* Looks at the bodies that this worker holds. */
bool cz_sightings_renew(struct cz_share *share);

/* Queues a body for a peer, if there is news of it. */
bool cz_sightings_tell(struct cz_share *share, cz_id id, uint32_t rank);

bool cz_sightings_write(cz_message *message, const struct cz_share *share, uint32_t rank);
bool cz_sightings_take(struct cz_share *share, const cz_pb_exchange *exchange);

void cz_sightings_free(cz_sightings *sightings);

#endif
