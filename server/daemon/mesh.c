#include "server/daemon/mesh.h"

#include "proto/limits.h"
#include "server/daemon/tokens.h"

void cz_mesh_init(cz_mesh *mesh, const cz_mesh_def *def, double failure_timeout)
{
    *mesh = (cz_mesh){.def = *def, .failure_timeout = failure_timeout, .monitor = CZ_MONITOR};
}

void cz_mesh_begin(cz_mesh *mesh, uint64_t key, cz_host *host)
{
    cz_monitor_enter(&mesh->monitor);
    mesh->key = key;
    mesh->secret = cz_secret_draw();
    mesh->host = host;
    cz_monitor_leave(&mesh->monitor);
}

void cz_mesh_end(cz_mesh *mesh)
{
    cz_mesh_begin(mesh, 0, NULL);
    while (mesh->peers.count > 0) {
        cz_mesh_remove(mesh, mesh->peers.items[mesh->peers.count - 1], NULL);
    }
    cz_monitor_enter(&mesh->monitor);
    for (size_t i = 0; i < mesh->deliveries.count; i++) {
        cz_message_release(mesh->deliveries.items[i].frame);
        cz_parcel_release(mesh->deliveries.items[i].parcel);
    }
    cz_array_free(&mesh->deliveries);
    cz_array_free(&mesh->peers);
    cz_monitor_leave(&mesh->monitor);
}

static void on_link_changed(void *context)
{
    uv_async_send(context);
}

cz_status cz_mesh_add(cz_mesh *mesh, const cz_peer_def *def, cz_peer **peer, cz_error *error)
{
    cz_peer *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    *made = (cz_peer){
        .key = def->key,
        .url = cz_address_url(&def->address),
        .first_node = def->first_node,
        .nodes = def->nodes,
        .state = CZ_PEER_TROUBLED,
    };
    /* Listed before it is dialled, since what it sends back may come at once. */
    cz_monitor_enter(&mesh->monitor);
    bool listed = cz_array_push(&mesh->peers, made);
    cz_monitor_leave(&mesh->monitor);
    if (!listed) {
        cz_free(made);
        return cz_fail_memory(error);
    }
    cz_link_def link = {def->address,   mesh->key,       def->key,        def->join,
                        mesh->def.wake, on_link_changed, def->credentials};
    cz_link *opened = NULL;
    cz_status status = cz_link_open(&link, &opened, error);
    if (status != CZ_OK) {
        cz_mesh_remove(mesh, made, NULL);
        return status;
    }
    cz_monitor_enter(&mesh->monitor);
    made->link = opened;
    cz_monitor_leave(&mesh->monitor);
    *peer = made;
    return CZ_OK;
}

cz_peer *cz_mesh_find(const cz_mesh *mesh, uint64_t key)
{
    for (size_t i = 0; i < mesh->peers.count; i++) {
        if (mesh->peers.items[i]->key == key) {
            return mesh->peers.items[i];
        }
    }
    return NULL;
}

void cz_mesh_remove(cz_mesh *mesh, cz_peer *peer, const cz_error *reason)
{
    cz_monitor_enter(&mesh->monitor);
    for (size_t i = 0; i < mesh->peers.count; i++) {
        if (mesh->peers.items[i] == peer) {
            cz_array_remove(&mesh->peers, i);
        }
    }
    if (reason) {
        mesh->departures[mesh->departure_count++ % CZ_REMEMBERED_DEPARTURES] =
            (struct cz_departure){peer->key, *reason};
    }
    cz_monitor_leave(&mesh->monitor);
    cz_link_close(peer->link);
    cz_receiver_free(&peer->receiver);
    cz_free(peer);
}

/* These two under the monitor. */
static void break_peer(cz_mesh *mesh, cz_peer *peer, const cz_error *error)
{
    if (peer && peer->breakage.code == CZ_OK) {
        peer->breakage = *error;
        uv_async_send(mesh->def.wake);
    }
}

/* The parcel is NULL if there was no memory to pack it. */
static void post(cz_mesh *mesh, cz_peer *peer, const cz_route *route, cz_parcel *parcel)
{
    cz_error error;
    if (parcel && parcel->size > CZ_MAX_PARCEL_BYTES) {
        cz_error_set(&error, CZ_ERROR_LIMIT, -1, "a note of %zu bytes is past the limit of %d", parcel->size,
                     CZ_MAX_PARCEL_BYTES);
    } else if (!peer->link) {
        cz_error_set(&error, CZ_ERROR_PROTOCOL, -1, "a note for it came before it was dialled");
    } else if (parcel && cz_link_post(peer->link, route, parcel)) {
        return;
    } else {
        cz_error_set(&error, CZ_ERROR_MEMORY, -1, "out of memory");
    }
    break_peer(mesh, peer, &error);
}

void cz_mesh_break(cz_mesh *mesh, uint64_t key, const cz_error *error)
{
    cz_monitor_enter(&mesh->monitor);
    break_peer(mesh, cz_mesh_find(mesh, key), error);
    cz_monitor_leave(&mesh->monitor);
}

/* A node that no peer has was lost, and the coordinator has dealt with the worlds that used it. */
void cz_mesh_forward(cz_mesh *mesh, const cz_route *route, cz_message *note)
{
    cz_parcel *parcel = cz_pack(note);
    cz_monitor_enter(&mesh->monitor);
    for (size_t i = 0; i < mesh->peers.count; i++) {
        cz_peer *peer = mesh->peers.items[i];
        cz_node theirs[CZ_MAX_WORKERS + 1];
        cz_route share = {route->from, theirs, 0};
        for (size_t k = 0; k < route->count && share.count < CZ_COUNT_OF(theirs); k++) {
            if (route->to[k] - peer->first_node < peer->nodes) {
                theirs[share.count++] = route->to[k];
            }
        }
        if (share.count > 0) {
            post(mesh, peer, &share, parcel);
        }
    }
    cz_monitor_leave(&mesh->monitor);
    cz_parcel_release(parcel);
}

void cz_mesh_notify(cz_mesh *mesh, cz_peer *const *peers, size_t count, const cz_pb_notice *notice)
{
    cz_parcel *parcel = cz_pack_copy(&notice->base);
    cz_monitor_enter(&mesh->monitor);
    for (size_t i = 0; i < count; i++) {
        post(mesh, peers[i], &(cz_route){0}, parcel);
    }
    cz_monitor_leave(&mesh->monitor);
    cz_parcel_release(parcel);
}

static void review_peer(cz_mesh *mesh, cz_peer *peer, double elapsed)
{
    cz_link_health health = cz_link_examine(peer->link);
    bool heard = health.answers != peer->health.answers;
    peer->silence = heard ? 0 : peer->silence + elapsed;
    peer->unprodded = heard ? 0 : peer->unprodded + elapsed;
    if (peer->unprodded > mesh->failure_timeout / 2) {
        peer->unprodded = 0;
        cz_link_redial(peer->link);
    }

    cz_monitor_enter(&mesh->monitor);
    if (peer->token && peer->token->revoked) {
        break_peer(mesh, peer, &(cz_error){CZ_ERROR_DENIED, -1, "its token was revoked"});
    }
    bool broken = peer->breakage.code != CZ_OK;
    health.fault = broken ? peer->breakage : health.fault;
    cz_monitor_leave(&mesh->monitor);

    peer->state = broken ? CZ_PEER_LOST : cz_verdict_on_link(&health, peer->silence, mesh->failure_timeout);
    peer->health = health;
}

void cz_mesh_review(cz_mesh *mesh, double elapsed)
{
    cz_mesh_take_deliveries(mesh);
    for (size_t i = 0; i < mesh->peers.count; i++) {
        review_peer(mesh, mesh->peers.items[i], elapsed);
    }
}
