#include "server/worker/thin/islands.h"

#include <string.h>

#include "server/collision/mesh/mesh.h"
#include "server/worker/kinds/dynamic.h"
#include "server/worker/kinds/rigid.h"
#include "server/worker/thin/findings.h"
#include "server/worker/thin/footings.h"
#include "server/worker/thin/obstacles.h"
#include "server/worker/thin/rigging.h"

/* Of its radius, a second. An implicit step has no shiver, so speed tells whether a body is calm. */
#define CALM_SPEED 0.2

static cz_rig *rig_of(const cz_share *share, const cz_island *island)
{
    return &cz_island_memory(share, island)->rig;
}

uint64_t cz_island_work(const cz_share *share, const cz_island *island)
{
    return cz_island_memory(share, island)->work;
}

cz_status cz_islands_prepare(cz_share *share, cz_error *error)
{
    for (size_t i = 0; i < share->thin.islands.count; i++) {
        const cz_island *island = &share->thin.islands.items[i];
        bool same_bodies = cz_rigging_recognise(share, island);
        bool same_obstacles = false;
        CZ_NEED(cz_obstacles_meet(share, island, &same_obstacles));
        for (size_t index = 0; !(same_bodies && same_obstacles) && index < island->body_count; index++) {
            cz_island_body(share, island, index)->matter->calm = 0;
        }
    }
    return CZ_OK;
}

typedef struct filter {
    const cz_share *share;
    const cz_island *island;
    bool checking; /* only pairs with something new count */
} filter;

static bool is_new(const filter *rule, uint32_t party)
{
    const cz_island *island = rule->island;
    return party < island->body_count ? !cz_body_thin(cz_island_body(rule->share, island, party))->checked
                                      : island->motions[party - island->body_count].is_new;
}

static bool is_crossed(const cz_island *island, uint32_t party)
{
    return party < island->body_count && island->bodies[party].flags & CZ_NOTICE_CROSSED;
}

static bool are_parted(const void *context, uint32_t body, uint32_t party)
{
    const filter *rule = context;
    const cz_body *own = cz_island_body(rule->share, rule->island, body);
    const cz_body *other = cz_island_party(rule->share, rule->island, party);
    bool meet = own == other ? cz_geometry_thin(own->geometry)->fabric->self_collision
                             : !own->sensor && !other->sensor && cz_share_pairs_them(rule->share, own, other);
    return !meet || is_crossed(rule->island, body) || is_crossed(rule->island, party) ||
           (rule->checking && !is_new(rule, body) && !is_new(rule, party));
}

static void note_snag(const cz_share *share, const cz_island *island, const cz_snag *snag, int side)
{
    cz_cast_body *body = &island->bodies[snag->parties[side]];
    body->snag_vertex = cz_rigging_vertex_of(share, island, snag->parties[side], snag->particles[side]);
    body->snag_other = cz_island_party(share, island, snag->parties[!side])->id;
}

/* Sets aside, one by one, the bodies that have been put where they cross something. Of two, it is the newer.
 */
static cz_status find_crossed(cz_share *share, const cz_island *island, filter *rule, cz_error *error)
{
    for (uint32_t party = 0; party < island->body_count + island->other_count; party++) {
        rule->checking |= is_new(rule, party);
    }
    while (rule->checking) {
        cz_snag snag;
        CZ_NEED(cz_rig_find_crossing(rig_of(share, island), &snag));
        if (snag.parties[0] == CZ_NONE) {
            break;
        }
        int side = snag.parties[1] < island->body_count && is_new(rule, snag.parties[1]) &&
                   (!is_new(rule, snag.parties[0]) || snag.parties[1] > snag.parties[0]);
        island->bodies[snag.parties[side]].flags |= CZ_NOTICE_CROSSED;
        note_snag(share, island, &snag, side);
    }
    rule->checking = false;
    bool any = false;
    for (uint32_t index = 0; index < island->body_count; index++) {
        cz_body_thin(cz_island_body(share, island, index))->checked = !is_crossed(island, index);
        any |= is_crossed(island, index);
    }
    CZ_NEED(!any || cz_rigging_pin(share, island));
    return CZ_OK;
}

/* With its velocities and its springs it would fail in the same way on every tick. */
static void stop_short(const cz_share *share, const cz_island *island, const cz_snag *snag)
{
    cz_rig *rig = rig_of(share, island);
    rig->contacts.count = 0;
    for (size_t i = 0; i < rig->particles.count; i++) {
        rig->particles.items[i].velocity = (cz_vec3){0, 0, 0};
    }
    for (int side = 0; side < 2; side++) {
        if (snag->parties[side] < island->body_count) {
            note_snag(share, island, snag, side);
        }
    }
}

static void note_outcome(cz_share *share, const cz_island *island, const cz_step_outcome *outcome)
{
    const cz_timing *timing = &share->forces.timing;
    for (uint32_t index = 0; index < island->body_count; index++) {
        cz_body *body = cz_island_body(share, island, index);
        if (!is_crossed(island, index)) {
            island->bodies[index].flags |= (outcome->resolved ? 0 : CZ_NOTICE_UNRESOLVED) |
                                           (outcome->settled ? 0 : CZ_NOTICE_UNSETTLED) |
                                           (outcome->used_springs ? CZ_NOTICE_USED_SPRINGS : 0);
        }
        /* Without gravity a slow drift is momentum that must be kept. */
        double most = timing->weight > 0 ? CALM_SPEED * cz_geometry_mesh(body->geometry)->radius : 0;
        bool calm =
            outcome->resolved && !is_crossed(island, index) && cz_thin_top_speed(cz_body_thin(body)) <= most;
        body->matter->calm = calm ? body->matter->calm + timing->dt : 0;
        body->matter->asleep = 0;
        body->matter->once = (cz_wrench){0};
    }
}

static cz_status step(cz_share *share, cz_island *island, cz_error *error)
{
    cz_rig *rig = rig_of(share, island);
    filter rule = {share, island, false};
    CZ_TRY(cz_rigging_load(share, island, error));
    CZ_NEED(cz_obstacles_load(share, island) && cz_rigging_pin(share, island));
    rig->parted = are_parted;
    rig->context = &rule;
    cz_step_outcome outcome = {0};
    cz_status status = find_crossed(share, island, &rule, error);
    bool stepped = status == CZ_OK && cz_rig_step(rig, share->forces.timing.dt, &outcome);
    rig->parted = NULL;
    rig->context = NULL;
    CZ_NEED(stepped);
    if (!outcome.resolved) {
        stop_short(share, island, &outcome.snag);
    }
    CZ_NEED(cz_rigging_keep_motion(share, island));
    note_outcome(share, island, &outcome);
    island->stepped = true;
    cz_island_memory(share, island)->work = outcome.work;
    share->meter.spent.work += outcome.work;
    return cz_obstacles_keep(share, island, &outcome, error);
}

static bool is_at_rest(const cz_share *share, const cz_island *island)
{
    bool rests = share->placement->settings->sleep;
    for (size_t index = 0; index < island->body_count; index++) {
        rests &= !cz_dynamic_is_restless(cz_island_body(share, island, index), share->tick);
    }
    return rests;
}

static void fall_asleep(cz_share *share, const cz_island *island)
{
    cz_island_memory(share, island)->work = 0;
    for (size_t index = 0; index < island->body_count; index++) {
        cz_body *body = cz_island_body(share, island, index);
        cz_thin *thin = cz_body_thin(body);
        if (!cz_body_sleeps(body)) {
            body->matter->asleep = 1;
            thin->left.velocity = body->twist.velocity = (cz_vec3){0, 0, 0};
            memset(thin->velocities.items, 0, thin->velocities.count * sizeof(cz_vec3));
        }
    }
}

cz_status cz_islands_step(cz_share *share, cz_error *error)
{
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_SUBSTEPS);
    CZ_NEED(cz_footings_find(share));
    for (size_t i = 0; i < share->thin.islands.count; i++) {
        cz_island *island = &share->thin.islands.items[i];
        if (cz_obstacles_aim(share, island) || !is_at_rest(share, island)) {
            CZ_TRY(step(share, island, error));
        } else {
            fall_asleep(share, island);
        }
        cz_obstacles_report_loads(share, island);
        cz_island_report_pairs(share, island);
    }
    cz_meter_turn_to(&share->meter, CZ_ACTIVITY_REPORT);
    CZ_NEED(cz_islands_report_notices(share));
    return CZ_OK;
}

cz_status cz_islands_finish(cz_share *share, cz_error *error)
{
    for (size_t i = 0; i < share->thin.islands.count; i++) {
        const cz_island *island = &share->thin.islands.items[i];
        CZ_NEED(!island->stepped || cz_rigging_keep_vertices(share, island));
        for (size_t index = 0; index < island->body_count; index++) {
            /* Even asleep it is touched, so that each tick finds its island afresh. */
            cz_body_touch(&share->bodies, island->bodies[index].slot);
            CZ_TRY(island->stepped ? cz_rigid_moved(share, island->bodies[index].slot, error) : CZ_OK);
        }
    }
    return CZ_OK;
}
