/* What a worker's steps have found since it last answered the coordinator. */
#ifndef CZ_WORKER_AUTONOMOUS_NEWS_H
#define CZ_WORKER_AUTONOMOUS_NEWS_H

#include "proto/message.h"
#include "server/base/sites.h"
#include "server/dynamics/rigid/mover.h"

typedef struct cz_sighting {
    cz_contact contact;
    cz_vec3 force;
    double age;
    /* In place of the contact, for a pair that is not convex. */
    size_t first_site, site_count;
    bool cut, enclosed;
} cz_sighting;

/* These begin with their sort keys. */

typedef struct cz_pair_news {
    cz_id a, b;
    uint64_t sighting; /* or CZ_NONE where it has ended */
} cz_pair_news;

typedef struct cz_load_news {
    cz_id id;
    cz_wrench load;
} cz_load_news;

typedef struct cz_news {
    CZ_ARRAY(cz_pair_news) pairs;
    CZ_ARRAY(cz_sighting) sightings;
    CZ_ARRAY(cz_site) sites;
    CZ_ARRAY(cz_load_news) loads;
} cz_news;

/* These are false when memory has run out. */

/* A NULL contact is the pair's end. Otherwise it is the last of the sightings. */
bool cz_news_add_pair(cz_news *news, cz_id a, cz_id b, const cz_contact *contact, cz_vec3 force);

/* The same for a pair that is not convex, which ends if it has none. */
bool cz_news_add_sites(cz_news *news, cz_id a, cz_id b, const cz_sites *sites, cz_vec3 force);

/* Moves it all into Findings: each pair's latest, and each body's mean load. */
bool cz_news_write(cz_news *news, bool forces, cz_message *message);

void cz_news_free(cz_news *news);

#endif
