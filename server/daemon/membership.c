#include "server/daemon/membership.h"

#include "proto/limits.h"
#include "server/base/simd.h"
#include "server/daemon/log.h"

/* Seconds to wait for the coordinator to hear of a departure, which it would otherwise find by silence. */
#define FAREWELL_SECONDS 0.5

static void on_forward(void *context, cz_node from, const cz_node *to, size_t count, cz_message *note)
{
    cz_mesh_forward(context, &(cz_route){from, to, count}, note);
}

cz_status cz_membership_begin(cz_membership *membership, const cz_membership_def *def, cz_error *error)
{
    *membership = (cz_membership){.mesh = def->mesh,
                                  .guard = def->guard,
                                  .advertised = cz_address_url(&def->advertised),
                                  .join = COLLIZONE__V1__MEMBER__INIT};
    membership->join.address = membership->advertised.text;
    membership->join.simd = (char *)cz_simd_name();
    CZ_SET(&membership->join, workers, def->workers);

    uint64_t key = 0;
    int failure = uv_random(NULL, NULL, &key, sizeof key, 0, NULL);
    if (failure) {
        return cz_fail(error, CZ_ERROR_IO, "cannot draw a random key: %s", uv_strerror(failure));
    }
    cz_host_def host = {.loop = def->loop,
                        .watchdog = {def->watchdog_timeout, cz_log_and_exit},
                        .context = def->mesh,
                        .forward = on_forward,
                        .log = cz_log_text};
    CZ_TRY(cz_host_create(&host, &membership->host, error));
    cz_mesh_begin(def->mesh, CZ_MAX(key, CZ_COORDINATOR_KEY + 1), membership->host);

    CZ_SET(&membership->join, secret, cz_secret_field(&def->mesh->secret));

    /* Its workers are reached the way that it is, whatever it believes its own address to be. */
    cz_peer_def coordinator = {CZ_COORDINATOR_KEY,
                               def->coordinator,
                               CZ_COORDINATOR,
                               1,
                               &membership->join,
                               {.token = def->guard->token,
                                .tls = def->guard->tls,
                                .tls_name = cz_setting_text(&def->guard->config->access.tls_name)}};
    return cz_mesh_add(def->mesh, &coordinator, &membership->coordinator, error);
}

static const cz_pb_member *find_entry(const cz_pb_roster *roster, uint64_t key)
{
    for (size_t i = 0; i < roster->n_members; i++) {
        if (roster->members[i]->key == key) {
            return roster->members[i];
        }
    }
    return NULL;
}

static cz_status follow_own_entry(cz_membership *membership, const cz_pb_member *own, cz_error *error)
{
    uint32_t workers = membership->join.workers;
    if (!own || own->first_worker == 0 || own->workers != workers) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "its roster does not have this process");
    }
    for (uint32_t i = 0; !membership->first_worker && i < workers; i++) {
        CZ_TRY(cz_host_start_worker(membership->host, own->first_worker + i, error));
    }
    membership->first_worker = own->first_worker;
    if (own->admitted && !membership->admitted) {
        const char *url = membership->coordinator->url.text;
        if (workers == 1) {
            cz_log(CZ_LOG_INFO, "joined %s as worker %u", url, own->first_worker);
        } else {
            cz_log(CZ_LOG_INFO, "joined %s as workers %u to %u", url, own->first_worker,
                   own->first_worker + workers - 1);
        }
        membership->admitted = true;
    }
    return CZ_OK;
}

static cz_status follow_peers(const cz_membership *membership, const cz_pb_roster *roster, cz_error *error)
{
    cz_mesh *mesh = membership->mesh;
    for (size_t i = mesh->peers.count; i-- > 0;) {
        cz_peer *peer = mesh->peers.items[i];
        if (peer->key != CZ_COORDINATOR_KEY && !find_entry(roster, peer->key)) {
            cz_mesh_remove(mesh, peer, NULL);
        }
    }
    for (size_t i = 0; i < roster->n_members; i++) {
        const cz_pb_member *entry = roster->members[i];
        if (entry->key != mesh->key && !cz_mesh_find(mesh, entry->key)) {
            cz_peer *peer = NULL;
            cz_peer_def def = {.key = entry->key, .first_node = entry->first_worker, .nodes = entry->workers};
            def.credentials = (cz_link_credentials){
                .has_pass = true, .tls = membership->guard->tls, .tls_name = membership->tls_worker_name};
            if (!cz_secret_read(entry->pass, &def.credentials.pass)) {
                return cz_fail(error, CZ_ERROR_PROTOCOL, "its roster has a member without a pass");
            }
            CZ_TRY(cz_address_parse(entry->address ? entry->address : "", false, &def.address, error));
            CZ_TRY(cz_mesh_add(mesh, &def, &peer, error));
        }
    }
    return CZ_OK;
}

static cz_status follow_roster(cz_membership *membership, const cz_pb_roster *roster, cz_error *error)
{
    cz_mesh *mesh = membership->mesh;
    if (roster->n_members > CZ_MAX_WORKERS || roster->own_workers > CZ_MAX_WORKERS ||
        !(roster->failure_timeout > CZ_HEARTBEAT_SECONDS)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "its roster is out of range");
    }
    if (roster->tls_worker_name && !membership->tls_worker_name) {
        CZ_NEED(membership->tls_worker_name = cz_copy_text(roster->tls_worker_name));
    }
    CZ_NEED(cz_guard_learn_readers(membership->guard, roster));
    membership->roster_version = roster->version;
    mesh->failure_timeout = roster->failure_timeout;
    cz_monitor_enter(&mesh->monitor);
    membership->coordinator->nodes = 1 + roster->own_workers;
    cz_monitor_leave(&mesh->monitor);
    CZ_TRY(follow_own_entry(membership, find_entry(roster, mesh->key), error));
    return follow_peers(membership, roster, error);
}

void cz_membership_notice(void *context, cz_peer *from, cz_message *notice)
{
    cz_membership *membership = context;
    const cz_pb_notice *body = (const cz_pb_notice *)notice->root;
    if (from == membership->coordinator && body->body_case == CZ_NOTICE(ROSTER) &&
        body->roster->version > membership->roster_version && membership->failure.code == CZ_OK) {
        follow_roster(membership, body->roster, &membership->failure);
    } else if (from == membership->coordinator && body->body_case == CZ_NOTICE(DRAINED)) {
        membership->drained = true;
        if (body->drained[0]) {
            cz_log(CZ_LOG_WARNING, "leaving without being drained: %s", body->drained);
        } else {
            cz_log(CZ_LOG_INFO, "drained");
        }
    }
}

void cz_membership_drain(cz_membership *membership)
{
    cz_pb_nothing nothing = COLLIZONE__V1__NOTHING__INIT;
    cz_pb_notice notice = COLLIZONE__V1__NOTICE__INIT;
    notice.body_case = CZ_NOTICE(DRAIN);
    notice.drain = &nothing;
    cz_mesh_notify(membership->mesh, &membership->coordinator, 1, &notice);
}

static bool fill_standing(const cz_membership *membership, cz_message *message)
{
    const cz_mesh *mesh = membership->mesh;
    cz_pb_standing *standing = (cz_pb_standing *)message->root;
    CZ_SET(standing, roster, membership->roster_version);
    if (!CZ_ROOM(message, standing, troubles, mesh->peers.count)) {
        return false;
    }
    for (size_t i = 0; i < mesh->peers.count; i++) {
        const cz_peer *peer = mesh->peers.items[i];
        if (peer->state == CZ_PEER_FINE || peer == membership->coordinator) {
            continue;
        }
        cz_pb_trouble *trouble = CZ_PART(message, trouble);
        if (!trouble || !(trouble->cause = cz_arena_copy_text(&message->arena, peer->health.fault.message))) {
            return false;
        }
        CZ_SET(trouble, key, peer->key);
        CZ_SET(trouble, lost, peer->state == CZ_PEER_LOST);
        CZ_PUT(standing, troubles, trouble);
    }
    return true;
}

static bool say_the_same(const cz_pb_standing *a, const cz_pb_standing *b)
{
    bool same = a->roster == b->roster && a->n_troubles == b->n_troubles;
    for (size_t i = 0; same && i < a->n_troubles; i++) {
        same = a->troubles[i]->key == b->troubles[i]->key && a->troubles[i]->lost == b->troubles[i]->lost;
    }
    return same;
}

/* Without memory it says nothing, and the next review tries again. */
static void report_standing(cz_membership *membership)
{
    static const cz_pb_standing none = COLLIZONE__V1__STANDING__INIT;
    const cz_pb_standing *old = membership->standing ? (cz_pb_standing *)membership->standing->root : &none;
    cz_message *message = cz_message_create(cz_pb_standing_type);
    if (!message || !fill_standing(membership, message) ||
        say_the_same((cz_pb_standing *)message->root, old)) {
        cz_message_release(message);
        return;
    }
    cz_pb_notice notice = COLLIZONE__V1__NOTICE__INIT;
    notice.body_case = CZ_NOTICE(STANDING);
    notice.standing = (cz_pb_standing *)message->root;
    CZ_SET(notice.standing, serial, old->serial + 1);
    cz_mesh_notify(membership->mesh, &membership->coordinator, 1, &notice);
    cz_message_release(membership->standing);
    membership->standing = message;
}

cz_status cz_membership_review(cz_membership *membership, cz_error *error)
{
    const cz_link_health *health = &membership->coordinator->health;
    if (membership->failure.code != CZ_OK) {
        *error = membership->failure;
        return error->code;
    }
    if (health->refused) {
        *error = health->fault;
        return error->code;
    }
    if (health->reached && membership->coordinator->state == CZ_PEER_LOST) {
        return cz_fail(error, CZ_ERROR_NOT_FOUND, "the link to the coordinator failed: %s",
                       health->fault.message);
    }
    report_standing(membership);
    return CZ_OK;
}

void cz_membership_end(cz_membership *membership, const char *reason)
{
    if (membership->coordinator) {
        cz_pb_notice notice = COLLIZONE__V1__NOTICE__INIT;
        notice.body_case = CZ_NOTICE(LEAVE);
        notice.leave = (char *)reason;
        cz_mesh_notify(membership->mesh, &membership->coordinator, 1, &notice);
        cz_link_flush(membership->coordinator->link, FAREWELL_SECONDS);
    }
    if (membership->mesh) {
        cz_mesh_end(membership->mesh);
    }
    if (membership->host) {
        cz_host_close(membership->host);
    }
    cz_message_release(membership->standing);
    cz_free(membership->tls_worker_name);
    *membership = (cz_membership){0};
}
