#include "server/collision/sites.h"

#include <stdlib.h>
#include <string.h>

void cz_sites_clear(cz_sites *sites)
{
    sites->list.count = 0;
    sites->cut = sites->enclosed = false;
}

void cz_sites_free(cz_sites *sites)
{
    cz_array_free(&sites->list);
    cz_sites_clear(sites);
}

bool cz_sites_add(cz_sites *sites, const cz_site *site)
{
    if (sites->list.count >= (size_t)2 * CZ_MAX_SITES) {
        cz_sites_order(sites);
    }
    return cz_array_push(&sites->list, *site);
}

bool cz_sites_add_contact(cz_sites *sites, const cz_contact *contact, uint32_t feature_a, uint32_t feature_b)
{
    cz_site site = {.contact = *contact};
    for (int i = 0; i < CZ_MAX_POINTS; i++) {
        site.features[i][0] = feature_a;
        site.features[i][1] = feature_b;
    }
    return cz_sites_add(sites, &site);
}

static int order_of(double a, double b)
{
    return (a > b) - (a < b);
}

static int compare_sites(const void *first, const void *second)
{
    const cz_site *a = first;
    const cz_site *b = second;
    int order = order_of(a->contact.distance, b->contact.distance);
    for (int i = 0; i < 2 && !order; i++) {
        order = order_of(a->features[0][i], b->features[0][i]);
    }
    for (int i = 0; i < 3 && !order; i++) {
        order = order_of(a->contact.normal[i], b->contact.normal[i]);
    }
    for (int i = 0; i < 3 && !order; i++) {
        order = order_of(a->contact.points[0].a[i], b->contact.points[0].a[i]);
    }
    return order;
}

void cz_sites_order(cz_sites *sites)
{
    if (sites->list.count > 1) {
        qsort(sites->list.items, sites->list.count, sizeof *sites->list.items, compare_sites);
    }
    sites->cut |= sites->list.count > CZ_MAX_SITES;
    sites->list.count = CZ_MIN(sites->list.count, CZ_MAX_SITES);
}

void cz_site_flip(cz_site *site)
{
    cz_contact *contact = &site->contact;
    /* Subtracting from zero makes no negative zeros. */
    cz_vec3_store(contact->normal, cz_sub((cz_vec3){0, 0, 0}, cz_vec3_load(contact->normal)));
    for (uint32_t i = 0; i < contact->point_count; i++) {
        cz_contact_point point = contact->points[i];
        memcpy(contact->points[i].a, point.b, sizeof point.b);
        memcpy(contact->points[i].b, point.a, sizeof point.a);
        uint32_t feature = site->features[i][0];
        site->features[i][0] = site->features[i][1];
        site->features[i][1] = feature;
    }
}

void cz_distance_flip(cz_distance *found)
{
    cz_distance old = *found;
    found->normal = cz_sub((cz_vec3){0, 0, 0}, old.normal);
    found->on_a = old.on_b;
    found->on_b = old.on_a;
    found->features[0] = old.features[1];
    found->features[1] = old.features[0];
}

cz_site cz_site_of_distance(const cz_distance *found)
{
    cz_site site = {.contact = {.distance = found->distance,
                                .tolerance = found->tolerance,
                                .point_count = 1,
                                .converged = found->converged,
                                .points[0].distance = found->distance},
                    .features[0] = {found->features[0], found->features[1]}};
    cz_vec3_store(site.contact.normal, found->normal);
    cz_vec3_store(site.contact.points[0].a, found->on_a);
    cz_vec3_store(site.contact.points[0].b, found->on_b);
    return site;
}

cz_distance cz_distance_of_site(const cz_site *site)
{
    const cz_contact *contact = &site->contact;
    return (cz_distance){.distance = contact->distance,
                         .tolerance = contact->tolerance,
                         .normal = cz_vec3_load(contact->normal),
                         .on_a = cz_vec3_load(contact->points[0].a),
                         .on_b = cz_vec3_load(contact->points[0].b),
                         .features = {site->features[0][0], site->features[0][1]},
                         .converged = contact->converged};
}
