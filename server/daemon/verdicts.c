#include "server/daemon/verdicts.h"

/* A process listens before it joins, so one that has refused this many dials, in about a second, is not
 * there. */
#define FIRST_ATTEMPTS 10

/* It listens until it ends, even while frozen, so after this many dials that found nothing, in about half a
 * second, it has died. Fewer might be a relay on the way that is restarting. */
#define LAST_REBUFFS 8

cz_peer_state cz_verdict_on_link(const cz_link_health *health, double silence, double failure_timeout)
{
    bool absent =
        health->reached ? health->rebuffs >= LAST_REBUFFS : health->failed_attempts >= FIRST_ATTEMPTS;
    if (absent || health->refused || silence > failure_timeout) {
        return CZ_PEER_LOST;
    }
    bool troubled = !health->reached || health->failed_attempts > 0 || silence > failure_timeout / 2;
    return troubled ? CZ_PEER_TROUBLED : CZ_PEER_FINE;
}

const cz_pb_trouble *cz_trouble_with(const cz_pb_standing *standing, uint64_t key)
{
    for (size_t i = 0; i < standing->n_troubles; i++) {
        if (standing->troubles[i]->key == key) {
            return standing->troubles[i];
        }
    }
    return NULL;
}

static size_t count_troubles(const cz_dossier *members, size_t count, const cz_dossier *who)
{
    size_t troubles = 0;
    for (const cz_dossier *other = members; other < members + count; other++) {
        troubles += other->admitted && (cz_trouble_with(who->standing, other->key) ||
                                        cz_trouble_with(other->standing, who->key));
    }
    return troubles;
}

/* Which end of a lost link has to go: a newcomer, else the one with more bad links, else the younger. NULL
 * while it is too soon to say, as when the coordinator is about to lose one of the two itself. */
static const cz_dossier *blame(const cz_dossier *members, size_t count, const cz_dossier *from,
                               const cz_dossier *to)
{
    if (from->state != CZ_PEER_FINE || to->state != CZ_PEER_FINE) {
        return NULL;
    }
    if (!from->admitted || !to->admitted) {
        return from->admitted ? to : to->admitted ? from : NULL;
    }
    size_t of_from = count_troubles(members, count, from);
    size_t of_to = count_troubles(members, count, to);
    return of_from > of_to ? from : of_to > of_from ? to : CZ_MAX(from, to);
}

/* `count` if there is none. */
static size_t place_of(const cz_dossier *members, size_t count, uint64_t key)
{
    size_t place = 0;
    while (place < count && members[place].key != key) {
        place++;
    }
    return place;
}

bool cz_verdict_on_members(const cz_dossier *members, size_t count, cz_eviction *eviction)
{
    for (size_t from = 0; from < count; from++) {
        if (members[from].state == CZ_PEER_LOST) {
            *eviction = (cz_eviction){.culprit = from};
            return true;
        }
        const cz_pb_standing *standing = members[from].standing;
        for (size_t i = 0; i < standing->n_troubles; i++) {
            const cz_pb_trouble *trouble = standing->troubles[i];
            size_t to = trouble->lost ? place_of(members, count, trouble->key) : count;
            const cz_dossier *culprit =
                to < count ? blame(members, count, &members[from], &members[to]) : NULL;
            if (culprit) {
                *eviction = (cz_eviction){(size_t)(culprit - members), from, to, trouble};
                return true;
            }
        }
    }
    return false;
}
