#include "server/dynamics/thin/contacts.h"

#include <stdlib.h>

#include "server/base/sort.h"
#include "server/collision/convex/lanes.h"
#include "server/dynamics/thin/material.h"

/* One that starts near the floor may lose no more than the rest of its distance. */
#define KEPT_SHARE 0.75

/* A spring that ends a step under the first share of its rest length is doubled for the next, and one over
 * the second is halved. Without the first, a steady load could take a share of the distance on every step. */
#define STRAINED 0.7
#define RELAXED 0.95

/* A new spring holds no energy. Its rest length then grows by this share of the thickness a step, but never
 * so far ahead of the distance that it counts as strained. */
#define RECOVERY 0.05
#define MOST_LEAD 1.25

/* Until it has its full length it is strained under this share. That is over 1 / MOST_LEAD, or a load could
 * stall it. */
#define STALLED 0.85

/* A hit whose weights are farther than this from those of its pair's springs gets another. */
#define OWN_PLACE 0.1

/* Far above the error of a nearest point. */
#define BORDER_WEIGHT 1e-6

/* How many times as stiff one crossing may make a spring, and all of them. Past the second no solve means
 * anything. */
#define MOST_STIFFENING 64.0
#define STIFFEST 1e9

/* Friction is solved for again while its limits differ by more than this share from those of the forces. */
#define FRICTION_ERROR 0.05

/* A grip that changes by less than this a step, as under a steady pull, is expected to go on so. */
#define STEADY_TREND 0.1

enum {
    MOST_SPRINGS_A_PAIR = 3,
    ROWS = 3
};

static int compare_keys(const void *a, const void *b)
{
    const uint64_t *first = a;
    const uint64_t *second = b;
    return cz_pair_order(first[0], first[1], second[0], second[1]);
}

/* The first of that pair's, or NULL. */
static cz_thin_contact *find(cz_thin_contact *contacts, size_t count, const uint64_t *key)
{
    cz_thin_contact *found = count ? bsearch(key, contacts, count, sizeof *contacts, compare_keys) : NULL;
    while (found && found > contacts && compare_keys(found - 1, key) == 0) {
        found--;
    }
    return found;
}

static int compare_contacts(const void *a, const void *b)
{
    const cz_thin_contact *first = a;
    const cz_thin_contact *second = b;
    int order = compare_keys(a, b);
    return order ? order : (int)first->place - (int)second->place;
}

static void put_in_order(cz_rig_work *work)
{
    if (work->contacts.count) {
        qsort(work->contacts.items, work->contacts.count, sizeof(cz_thin_contact), compare_contacts);
    }
    work->sorted_contacts = work->contacts.count;
}

static double first_stiffness(const cz_rig *rig, const cz_touch *touch)
{
    double least = INFINITY;
    for (uint32_t k = 0; k < touch->count; k++) {
        least = fmin(least, cz_holding_stiffness(&rig->particles.items[touch->particles[k]], rig->work->h));
    }
    return least;
}

/* An edge or a face that is nearest to a convex part at its border leaves that to the vertex or the edge
 * there. On a flat part its own spring would hop from corner to corner, and keep them shivering. */
static bool is_covered(const cz_thin_pair *pair, const cz_touch *touch)
{
    bool at_border = false;
    for (uint32_t k = 0; k < touch->count; k++) {
        at_border |= touch->weights[k] < BORDER_WEIGHT;
    }
    return at_border && cz_pairing_of(pair->key) > CZ_VERTEX_PART;
}

bool cz_contacts_begin(cz_rig *rig)
{
    cz_rig_work *work = rig->work;
    work->contacts.count = 0;
    for (size_t i = 0; i < work->candidates.pairs.count; i++) {
        cz_thin_pair pair = work->candidates.pairs.items[i];
        if (pair.distance >= pair.thickness * CZ_CONTACT_REACH) {
            continue;
        }
        const cz_thin_contact *old = find(rig->contacts.items, rig->contacts.count, pair.key);
        cz_thin_contact contact =
            old ? *old : (cz_thin_contact){.key = {pair.key[0], pair.key[1]}, .rest = pair.distance};
        cz_thin_pair_measure(rig, &pair, INFINITY, &contact.touch);
        if (is_covered(&pair, &contact.touch)) {
            continue;
        }
        double lead =
            pair.distance > 0 ? MOST_LEAD * pair.distance : pair.distance + RECOVERY * pair.thickness;
        contact.thickness = pair.thickness;
        contact.rest =
            fmax(fmax(contact.rest, pair.distance), fmin(contact.rest + RECOVERY * pair.thickness, lead));
        contact.rest = fmin(contact.rest, pair.thickness);
        contact.stiffness = fmax(contact.stiffness, first_stiffness(rig, &contact.touch));
        if (!cz_array_push(&work->contacts, contact)) {
            return false;
        }
    }
    put_in_order(work);
    return true;
}

static double friction_of(const cz_rig *rig, const cz_touch *touch)
{
    double other = touch->obstacle == CZ_NONE
                       ? rig->particles.items[touch->particles[touch->count - 1]].friction
                       : rig->obstacles.items[touch->obstacle].friction;
    return sqrt(rig->particles.items[touch->particles[0]].friction * other);
}

/* In the world frame. */
static cz_vec3 normal_of(const cz_rig *rig, const cz_touch *touch)
{
    return touch->obstacle == CZ_NONE
               ? touch->normal
               : cz_rotate(&rig->work->frames.items[touch->obstacle].turns[0], touch->normal);
}

/* That, and two tangents. */
static cz_mat3 axes_of(const cz_rig *rig, const cz_touch *touch)
{
    cz_vec3 normal = normal_of(rig, touch);
    cz_vec3 tangent = cz_perpendicular(normal);
    return (cz_mat3){{normal, tangent, cz_cross(normal, tangent)}};
}

/* With no grip they stay out of the solve, and only measure the slip. */
static void write_friction(const cz_rig *rig, const cz_thin_contact *contact, cz_constraint *rows)
{
    cz_mat3 axes = axes_of(rig, &contact->touch);
    for (size_t k = 1; k < ROWS; k++) {
        rows[k] = cz_row_of_touch(rig, &contact->touch, axes.row[k], cz_dot(contact->slip, axes.row[k]),
                                  contact->grip > 0 ? contact->grip : 1);
        rows[k].equality = contact->grip > 0;
        rows[k].idle = contact->grip == 0;
    }
}

/* Most contacts on a fine mesh bear nothing, and their friction is left blank until they do. */
static void blank_friction(cz_constraint *rows)
{
    for (size_t k = 1; k < ROWS; k++) {
        rows[k].count = 0;
        rows[k].bound = rows[k].impulse = 0;
        rows[k].softness = 1;
        rows[k].equality = rows[k].active = false;
        rows[k].idle = true;
    }
}

bool cz_contacts_write(cz_rig *rig)
{
    cz_rig_work *work = rig->work;
    cz_system *system = &work->system;
    size_t count = work->first_contact_row + ROWS * work->contacts.count;
    if (!cz_array_reserve(&system->rows, count)) {
        return false;
    }
    system->rows.count = count;
    double rigidity = work->response == CZ_RESPONSE_PROGRAMME ? CZ_RIGID_RATIO : 1;
    for (size_t i = 0; i < work->contacts.count; i++) {
        const cz_thin_contact *contact = &work->contacts.items[i];
        cz_constraint *rows = system->rows.items + work->first_contact_row + ROWS * i;
        rows[0] = cz_row_of_touch(rig, &contact->touch, normal_of(rig, &contact->touch),
                                  cz_touch_gap(work, &contact->touch, 0) - contact->rest,
                                  rigidity * contact->stiffness);
        rows[0].active = contact->force > 0 || contact->struck;
        if (contact->grip > 0) {
            write_friction(rig, contact, rows);
        } else {
            blank_friction(rows);
        }
    }
    return true;
}

/* Where friction's spring would end if nothing slipped, along the two tangents. */
static cz_vec3 stretch_of(const cz_rig_work *work, const cz_constraint *rows)
{
    const cz_vec3 *changes = work->system.changes.items;
    return (cz_vec3){0, work->h * (rows[1].bound - cz_constraint_value(&rows[1], changes)),
                     work->h * (rows[2].bound - cz_constraint_value(&rows[2], changes))};
}

/* By which a contact's force could grow before it is a pinch. */
static double headroom_of(const cz_rig *rig, const cz_thin_contact *contact)
{
    cz_rig_work *work = rig->work;
    work->greatest_load = work->greatest_load > 0 ? work->greatest_load : cz_material_greatest_load(rig);
    return contact->force > 0 ? work->greatest_load / contact->force : INFINITY;
}

bool cz_contacts_are_pinched(const cz_rig *rig)
{
    bool pinched = false;
    for (size_t i = 0; i < rig->work->contacts.count; i++) {
        pinched |= headroom_of(rig, &rig->work->contacts.items[i]) < 1;
    }
    return pinched;
}

/* Friction is a spring that slips at Coulomb's limit (Cundall and Strack, 1979). Each solve takes it as the
 * linear one that would have given that force in the last. */
bool cz_contacts_take_forces(cz_rig *rig)
{
    cz_rig_work *work = rig->work;
    double error = 0;
    double limits = 0;
    work->greatest_load = 0;
    for (size_t i = 0; i < work->contacts.count; i++) {
        cz_thin_contact *contact = &work->contacts.items[i];
        cz_constraint *rows = work->system.rows.items + work->first_contact_row + ROWS * i;
        contact->force = fmax(rows[0].impulse, 0) / work->h;
        contact->struck = false;
        if (contact->grip == 0 && contact->force == 0) {
            continue;
        }
        if (contact->grip == 0) {
            write_friction(rig, contact, rows);
        }
        double limit = friction_of(rig, &contact->touch) * contact->force;
        double stretch = cz_length(stretch_of(work, rows));
        double sticking = first_stiffness(rig, &contact->touch);
        double grip = limit < sticking * stretch ? limit / stretch : limit > 0 ? sticking : 0;
        error += fabs(grip - contact->grip) * stretch;
        limits += limit;
        contact->grip = grip;
    }
    return error > FRICTION_ERROR * limits && limits > 0;
}

bool cz_contacts_find_sunk(const cz_rig *rig, const cz_thin_pair *pair, cz_touch *touch)
{
    /* A convex obstacle may be put on top of a particle, whose spring then eases it out. */
    if (pair->distance <= 0) {
        return false;
    }
    double lowest = fmin(CZ_SPRINGS_FLOOR * pair->thickness, KEPT_SHARE * pair->distance);
    bool admitting = rig->work->response == CZ_RESPONSE_PROGRAMME &&
                     pair->distance >= pair->thickness * CZ_CONTACT_REACH &&
                     !find(rig->work->contacts.items, rig->work->sorted_contacts, pair->key);
    return cz_thin_pair_dips(rig, pair, admitting ? CZ_PROGRAMME_FLOOR * pair->thickness : lowest, touch);
}

static double distance_between(const cz_touch *a, const cz_touch *b)
{
    double most = 0;
    for (uint32_t k = 0; k < a->count; k++) {
        most = fmax(most, fabs(a->weights[k] - b->weights[k]));
    }
    return most;
}

static void stiffen(const cz_rig *rig, cz_thin_contact *contact, const cz_thin_pair *pair,
                    const cz_touch *touch)
{
    contact->touch = *touch;
    contact->struck = true;
    /* At least twice, as published, and at once by as much as this solve shows to be needed. */
    double sunk = (contact->rest - cz_touch_gap(rig->work, touch, 1)) /
                  ((1 - KEPT_SHARE) * fmin(contact->rest, pair->distance));
    double most = cz_clamp(headroom_of(rig, contact), 1, MOST_STIFFENING);
    contact->stiffness =
        fmin(contact->stiffness * fmin(fmax(sunk, 2), most), STIFFEST * first_stiffness(rig, touch));
}

static bool answer_hit(cz_rig *rig, const cz_thin_pair *pair, const cz_touch *touch)
{
    cz_rig_work *work = rig->work;
    cz_thin_contact *first = find(work->contacts.items, work->sorted_contacts, pair->key);
    cz_thin_contact *nearest = first;
    uint8_t count = 0;
    for (; first && first + count < work->contacts.items + work->sorted_contacts &&
           compare_keys(first + count, first) == 0;
         count++) {
        nearest = distance_between(&first[count].touch, touch) < distance_between(&nearest->touch, touch)
                      ? first + count
                      : nearest;
    }
    if (nearest && (count == MOST_SPRINGS_A_PAIR || distance_between(&nearest->touch, touch) < OWN_PLACE)) {
        stiffen(rig, nearest, pair, touch);
        return true;
    }
    /* Published, its rest length is the gap at the start, which stops a fast body short of what it hits. */
    cz_thin_contact added = {.key = {pair->key[0], pair->key[1]},
                             .touch = *touch,
                             .thickness = pair->thickness,
                             .rest = first ? first->rest : pair->thickness,
                             .stiffness = first ? first->stiffness : first_stiffness(rig, touch),
                             .place = count,
                             .struck = true};
    return cz_array_push(&work->contacts, added);
}

/* Where a contact that has sunk may not be stiffened, those that press it in are softened. */
static void ease_pinch(cz_rig *rig)
{
    cz_thin_contacts *contacts = &rig->work->contacts;
    bool stuck = false;
    for (size_t i = 0; i < contacts->count; i++) {
        stuck |= contacts->items[i].struck && headroom_of(rig, &contacts->items[i]) < 2;
    }
    for (size_t i = 0; stuck && i < contacts->count; i++) {
        contacts->items[i].stiffness *= contacts->items[i].struck ? 1 : 0.5;
    }
}

bool cz_contacts_stiffen(cz_rig *rig, size_t *sunk, cz_snag *snag)
{
    cz_rig_work *work = rig->work;
    const cz_thin_pair *first = NULL;
    *sunk = 0;
    for (size_t i = 0; i < work->candidates.pairs.count; i++) {
        const cz_thin_pair *pair = &work->candidates.pairs.items[i];
        cz_touch touch;
        if (cz_contacts_find_sunk(rig, pair, &touch)) {
            if (++*sunk == 1 || compare_keys(pair, first) < 0) {
                first = pair;
                *snag = cz_thin_pair_snag(rig, pair, &touch);
            }
            if (!answer_hit(rig, pair, &touch)) {
                return false;
            }
        }
    }
    if (work->contacts.count > work->sorted_contacts) {
        put_in_order(work);
    }
    ease_pinch(rig);
    return true;
}

void cz_rig_renumber_obstacles(cz_rig *rig, const uint32_t *numbers, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < rig->contacts.count; i++) {
        cz_thin_contact *contact = &rig->contacts.items[kept];
        *contact = rig->contacts.items[i];
        uint64_t old = contact->key[0] >> CZ_OBSTACLE_SHIFT;
        if (old && (old > count || numbers[old - 1] == CZ_NONE)) {
            continue;
        }
        contact->key[0] += old ? (numbers[old - 1] + UINT64_C(1) - old) << CZ_OBSTACLE_SHIFT : 0;
        kept++;
    }
    rig->contacts.count = kept;
}

bool cz_contacts_commit(cz_rig *rig)
{
    cz_rig_work *work = rig->work;
    size_t kept = 0;
    for (size_t i = 0; i < work->contacts.count; i++) {
        cz_thin_contact contact = work->contacts.items[i];
        const cz_constraint *rows = work->system.rows.items + work->first_contact_row + ROWS * i;
        cz_mat3 axes = axes_of(rig, &contact.touch);
        uint32_t parties[2];
        cz_thin_pair_parties(rig, contact.key, parties);
        if (!cz_rig_note_blow(
                rig, parties, &contact.touch,
                cz_unrotate(&axes, (cz_vec3){rows[0].impulse, rows[1].impulse, rows[2].impulse}))) {
            return false;
        }
        contact.slip = cz_scale(cz_unrotate(&axes, stretch_of(work, rows)),
                                contact.grip / first_stiffness(rig, &contact.touch));
        double trend = contact.last_grip > 0 ? contact.grip / contact.last_grip : 1;
        contact.last_grip = contact.grip;
        contact.grip *= fabs(trend - 1) < STEADY_TREND ? trend : 1;
        double gap = cz_touch_gap(work, &contact.touch, 1);
        if (contact.rest > 0 && gap > 0) {
            double strained = contact.rest < contact.thickness ? STALLED : STRAINED;
            contact.stiffness *= gap < strained * contact.rest  ? fmin(headroom_of(rig, &contact), 2)
                                 : gap > RELAXED * contact.rest ? 0.5
                                                                : 1;
            contact.stiffness = fmin(contact.stiffness, STIFFEST * first_stiffness(rig, &contact.touch));
        }
        work->contacts.items[kept] = contact;
        kept += contact.place == 0;
    }
    work->contacts.count = kept;
    cz_thin_contacts old = rig->contacts;
    rig->contacts = work->contacts;
    work->contacts = old;
    return true;
}
