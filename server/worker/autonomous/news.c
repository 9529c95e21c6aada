#include "server/worker/autonomous/news.h"

#include <string.h>

#include "proto/contacts.h"
#include "server/base/id_map.h"
#include "server/base/sort.h"

bool cz_news_add_pair(cz_news *news, cz_id a, cz_id b, const cz_contact *contact, cz_vec3 force)
{
    return cz_array_push(&news->pairs, (cz_pair_news){a, b, contact ? news->sightings.count : CZ_NONE}) &&
           (!contact || cz_array_push(&news->sightings, (cz_sighting){.contact = *contact, .force = force}));
}

bool cz_news_add_sites(cz_news *news, cz_id a, cz_id b, const cz_sites *sites, cz_vec3 force)
{
    size_t count = sites->list.count;
    if (!cz_array_reserve(&news->sites, news->sites.count + count) ||
        !cz_news_add_pair(news, a, b, count ? &sites->list.items->contact : NULL, force)) {
        return false;
    }
    if (count) {
        cz_sighting *sighting = &news->sightings.items[news->sightings.count - 1];
        sighting->first_site = news->sites.count;
        sighting->site_count = count;
        sighting->cut = sites->cut;
        sighting->enclosed = sites->enclosed;
        memcpy(news->sites.items + news->sites.count, sites->list.items, count * sizeof(cz_site));
        news->sites.count += count;
    }
    return true;
}

static bool put_sighting(const cz_news *news, const cz_sighting *sighting, cz_pb_contacts *contacts)
{
    if (sighting->site_count == 0) {
        cz_contacts_put(contacts, &sighting->contact);
        return true;
    }
    cz_sites sites = {
        .list = {.items = news->sites.items + sighting->first_site, .count = sighting->site_count},
        .cut = sighting->cut,
        .enclosed = sighting->enclosed};
    return cz_contacts_put_sites(contacts, &sites);
}

static bool write_pairs(cz_news *news, bool forces, cz_message *message)
{
    cz_pb_findings *findings = message->note->findings;
    size_t rows = news->pairs.count;
    cz_pb_contacts *contacts = findings->contacts =
        cz_contacts_create(message, rows, news->sightings.count * CZ_MAX_POINTS);
    if (!contacts || (forces && !cz_contacts_add_forces(message, contacts, rows)) ||
        !cz_sort(news->pairs.items, news->pairs.count, sizeof *news->pairs.items, 2)) {
        return false;
    }
    for (size_t i = 0; i < news->pairs.count; i++) {
        const cz_pair_news *pair = &news->pairs.items[i];
        if (i + 1 < news->pairs.count && pair[1].a == pair->a && pair[1].b == pair->b) {
            continue;
        }
        if (pair->sighting == CZ_NONE) {
            cz_contacts_put_pair(contacts, pair->a, pair->b, CZ_EVENT_END);
            cz_contacts_put_nothing(contacts);
            continue;
        }
        const cz_sighting *sighting = &news->sightings.items[pair->sighting];
        cz_contacts_put_pair(contacts, pair->a, pair->b, CZ_EVENT_PERSIST);
        if (!put_sighting(news, sighting, contacts) || !cz_contacts_set_age(contacts, sighting->age)) {
            return false;
        }
        if (forces) {
            cz_vec3_store(contacts->forces + contacts->n_forces - 3, sighting->force);
        }
    }
    return true;
}

static bool write_loads(cz_news *news, cz_message *message)
{
    size_t count = news->loads.count;
    cz_pb_loads *loads = message->note->findings->loads = cz_loads_create(message, count);
    if (!loads || !cz_sort(news->loads.items, count, sizeof *news->loads.items, 1)) {
        return false;
    }
    for (size_t first = 0, last = 0; first < count; first = last) {
        cz_wrench sum = {0};
        for (; last < count && news->loads.items[last].id == news->loads.items[first].id; last++) {
            const cz_wrench *load = &news->loads.items[last].load;
            sum = (cz_wrench){cz_add(sum.force, load->force), cz_add(sum.torque, load->torque)};
        }
        cz_wrench mean = cz_wrench_scale(sum, 1.0 / (double)(last - first));
        cz_loads_put(loads, news->loads.items[first].id, mean.force, mean.torque);
    }
    return true;
}

bool cz_news_write(cz_news *news, bool forces, cz_message *message)
{
    bool written = write_pairs(news, forces, message) && (!forces || write_loads(news, message));
    news->pairs.count = news->sightings.count = news->sites.count = news->loads.count = 0;
    return written;
}

void cz_news_free(cz_news *news)
{
    cz_array_free(&news->pairs);
    cz_array_free(&news->sightings);
    cz_array_free(&news->sites);
    cz_array_free(&news->loads);
}
