/* Gathering the sites of a pair. */
#ifndef CZ_COLLISION_SITES_H
#define CZ_COLLISION_SITES_H

#include "server/collision/dispatch.h"

/* Keeps the memory. */
void cz_sites_clear(cz_sites *sites);

void cz_sites_free(cz_sites *sites);

/* False when memory has run out. The list never holds more than twice CZ_MAX_SITES, and what is finally kept
 * does not depend on the order of adding. */
bool cz_sites_add(cz_sites *sites, const cz_site *site);

/* The same for a contact whose points all have these features. */
bool cz_sites_add_contact(cz_sites *sites, const cz_contact *contact, uint32_t feature_a, uint32_t feature_b);

/* Sorts by distance, then by the first point's features, then by normal, and cuts to CZ_MAX_SITES. */
void cz_sites_order(cz_sites *sites);

/* These exchange a and b. */
void cz_site_flip(cz_site *site);
void cz_distance_flip(cz_distance *found);

/* The witness alone, in the other form. */
cz_site cz_site_of_distance(const cz_distance *found);
cz_distance cz_distance_of_site(const cz_site *site);

#endif
