#include "server/worker/passages.h"

#include <string.h>

#include "proto/contacts.h"
#include "server/collision/swept/passage.h"
#include "server/worker/trails.h"

static bool find_passage(const cz_body_table *bodies, const cz_pair_tick *now, const cz_pair *pair,
                         const cz_contact *contact, cz_passage *passage)
{
    const cz_body *a = &bodies->records.items[pair->bodies.slot_a];
    const cz_body *b = &bodies->records.items[pair->bodies.slot_b];
    cz_flight flights[2];
    return cz_pair_is_continuous(a, b, now) && cz_body_flight(a, now->tick, &flights[0]) &&
           cz_body_flight(b, now->tick, &flights[1]) &&
           (a == b ? cz_flight_deforms(&flights[0])
                   : !(cz_flight_stands_still(&flights[0]) && cz_flight_stands_still(&flights[1]))) &&
           cz_pair_passage(&flights[0], &flights[1], cz_pair_margin(a, b, now->world_margin), contact,
                           passage);
}

/* Where they first touched, if they did, and otherwise where they were nearest. */
static const cz_moment *moment_of(const cz_passage *passage)
{
    return passage->touched ? &passage->first : &passage->least;
}

/* The place of that moment, with the least distance of all. */
static cz_site site_of(const cz_passage *passage)
{
    const cz_distance *then = &moment_of(passage)->contact;
    const cz_distance *least = &passage->least.contact;
    cz_site site = {
        .contact = {
            .distance = least->distance, .tolerance = least->tolerance, .converged = true, .point_count = 1}};
    cz_vec3_store(site.contact.normal, then->normal);
    cz_vec3_store(site.contact.points[0].a, then->on_a);
    cz_vec3_store(site.contact.points[0].b, then->on_b);
    site.contact.points[0].distance = then->distance;
    memcpy(site.features[0], then->features, sizeof then->features);
    return site;
}

static bool mark_last_row(const cz_passage *passage, double dt, cz_pb_contacts *contacts)
{
    contacts->flags[contacts->n_flags - 1] |=
        (passage->dipped ? CZ_FLAG_SWEPT : 0) | (passage->converged ? 0 : CZ_FLAG_NOT_CONVERGED);
    return !(passage->touched || passage->dipped) ||
           cz_contacts_set_age(contacts, (1 - moment_of(passage)->time) * dt);
}

bool cz_passage_report(cz_pair_table *table, const cz_body_table *bodies, const cz_pair_tick *now,
                       cz_pair *pair, const cz_contact *contact, cz_pb_contacts *contacts)
{
    cz_passage passage;
    bool news = find_passage(bodies, now, pair, contact, &passage);
    cz_site site;
    if (news && passage.dipped) {
        site = site_of(&passage);
        contact = &site.contact;
    }
    cz_pair_report(table, pair, contact, contacts);
    return !news || !contact || mark_last_row(&passage, now->dt, contacts);
}

bool cz_passage_report_sites(cz_pair_table *table, const cz_body_table *bodies, const cz_pair_tick *now,
                             cz_pair *pair, const cz_sites *sites, cz_pb_contacts *contacts)
{
    cz_passage passage;
    bool news =
        find_passage(bodies, now, pair, sites->list.count ? &sites->list.items->contact : NULL, &passage);
    cz_site site;
    cz_sites one = {.list = {.items = &site, .count = 1}};
    if (news && passage.dipped) {
        site = site_of(&passage);
        sites = &one;
    }
    return cz_pair_report_sites(table, pair, sites, contacts) &&
           (!news || sites->list.count == 0 || mark_last_row(&passage, now->dt, contacts));
}

bool cz_passage_report_impact(cz_pair_table *table, cz_pair *pair, const cz_contact *contact,
                              const cz_sites *sites, const cz_grip *impact, double dt,
                              cz_pb_contacts *contacts)
{
    cz_distance touch = {.tolerance = impact->tolerance,
                         .normal = impact->normal,
                         .on_a = impact->point,
                         .on_b = impact->point,
                         .features = {(uint32_t)impact->features[0], (uint32_t)impact->features[1]}};
    cz_moment moment = {CZ_MIN(impact->time / dt, 1), touch};
    cz_passage passage = {
        .touched = true, .dipped = !contact, .converged = true, .first = moment, .least = moment};
    cz_site site = site_of(&passage);
    cz_sites one = {.list = {.items = &site, .count = 1}};
    if (!sites) {
        cz_pair_report(table, pair, contact ? contact : &site.contact, contacts);
    }
    return (!sites || cz_pair_report_sites(table, pair, contact ? sites : &one, contacts)) &&
           mark_last_row(&passage, dt, contacts);
}
