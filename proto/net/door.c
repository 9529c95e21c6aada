#include "proto/net/door.h"

#include <stdio.h>
#include <string.h>
#include <sys/queue.h>

#include "proto/net/keepalive.h"
#include "proto/net/monitor.h"

enum {
    /* After a failed accept, as when descriptors have run out. */
    PAUSE_MILLISECONDS = 10,
    ORIGIN_SIZE = 48
};

typedef enum standing {
    STRANGER,
    ADMITTED,
    LEAVING, /* it has been ended, and no longer counts */
    STANDING_COUNT
} standing;

struct cz_guest {
    TAILQ_ENTRY(cz_guest) siblings;
    cz_door *door;
    cz_conduit *conduit;
    standing standing;
    double deadline;
    uint64_t machine; /* an IPv4 address, or the half of an IPv6 one that a machine cannot choose */
    size_t kin;       /* other strangers from there */
    char origin[ORIGIN_SIZE];
};

struct cz_door {
    cz_door_def def;
    nng_stream_listener *listener;
    nng_aio *accepting;
    pthread_t keeper;
    bool has_keeper;
    cz_monitor monitor;
    bool closing, pausing;
    TAILQ_HEAD(, cz_guest) guests[STANDING_COUNT]; /* oldest first */
    size_t counts[STANDING_COUNT];
};

/* ---- Under the monitor. */

static void enlist(cz_guest *guest, standing as)
{
    cz_door *door = guest->door;
    for (cz_guest *other = as == STRANGER ? TAILQ_FIRST(&door->guests[as]) : NULL; other;
         other = TAILQ_NEXT(other, siblings)) {
        other->kin += other->machine == guest->machine;
        guest->kin += other->machine == guest->machine;
    }
    guest->standing = as;
    TAILQ_INSERT_TAIL(&door->guests[as], guest, siblings);
    door->counts[as]++;
}

static void delist(cz_guest *guest)
{
    cz_door *door = guest->door;
    standing as = guest->standing;
    TAILQ_REMOVE(&door->guests[as], guest, siblings);
    door->counts[as]--;
    for (cz_guest *other = as == STRANGER ? TAILQ_FIRST(&door->guests[as]) : NULL; other;
         other = TAILQ_NEXT(other, siblings)) {
        other->kin -= other->machine == guest->machine;
    }
}

static void show_out(cz_guest *guest)
{
    delist(guest);
    enlist(guest, LEAVING);
    cz_conduit_end(guest->conduit);
}

static void make_room(cz_door *door)
{
    cz_guest *chosen = TAILQ_FIRST(&door->guests[STRANGER]);
    for (cz_guest *guest = chosen; guest; guest = TAILQ_NEXT(guest, siblings)) {
        chosen = guest->kin > chosen->kin ? guest : chosen;
    }
    if (chosen) {
        show_out(chosen);
    }
}

static void learn_origin(cz_guest *guest, nng_stream *stream)
{
    nng_sockaddr from;
    if (guest->door->def.address.ipc || nng_stream_get_addr(stream, NNG_OPT_REMADDR, &from) != 0) {
        snprintf(guest->origin, sizeof guest->origin, "%s",
                 guest->door->def.address.ipc ? "this machine" : "an unknown address");
        return;
    }
    cz_address address = cz_address_from_nng(&from);
    memcpy(guest->origin, address.host, sizeof guest->origin - 1);
    if (from.s_family != NNG_AF_INET6) {
        guest->machine = from.s_in.sa_addr;
    } else {
        /* A zero prefix is that of IPv4 addresses in IPv6's form. */
        uint64_t halves[2];
        memcpy(halves, from.s_in6.sa_addr, sizeof halves);
        guest->machine = halves[0] ? halves[0] : halves[1];
    }
}

static void receive(cz_door *door, nng_stream *stream)
{
    const cz_door_def *def = &door->def;
    cz_guest *guest = door->closing ? NULL : cz_allocate(1, sizeof *guest);
    cz_tls_session *tls = guest && def->address.tls ? cz_tls_accept(def->tls, def->anonymous) : NULL;
    if (!guest || (def->address.tls && !tls)) {
        nng_stream_free(stream);
        cz_free(guest);
        return;
    }
    *guest = (cz_guest){.door = door, .deadline = cz_seconds_now() + def->limits.stranger_seconds};
    learn_origin(guest, stream);
    guest->conduit = cz_conduit_create(stream, tls);
    if (!guest->conduit || !def->arrived(def->context, guest, guest->conduit)) {
        if (guest->conduit) {
            cz_conduit_free(guest->conduit);
        }
        cz_free(guest);
        return;
    }
    enlist(guest, STRANGER);
    if (def->limits.strangers && door->counts[STRANGER] > def->limits.strangers) {
        make_room(door);
    }
    if (door->counts[STRANGER] == 1) {
        cz_monitor_wake(&door->monitor);
    }
}

/* ---- Outside it. */

static void on_accepted(void *argument)
{
    cz_door *door = argument;
    int failure = nng_aio_result(door->accepting);
    cz_monitor_enter(&door->monitor);
    if (!failure && !door->pausing) {
        receive(door, nng_aio_get_output(door->accepting, 0));
    } else if (failure == NNG_ENOFILES) {
        make_room(door);
    }
    door->pausing = failure != 0;
    if (!door->closing && failure) {
        nng_sleep_aio(PAUSE_MILLISECONDS, door->accepting);
    } else if (!door->closing) {
        nng_stream_listener_accept(door->listener, door->accepting);
    }
    cz_monitor_leave(&door->monitor);
}

static void *keep_deadlines(void *argument)
{
    cz_door *door = argument;
    cz_monitor_enter(&door->monitor);
    while (!door->closing) {
        cz_guest *oldest = TAILQ_FIRST(&door->guests[STRANGER]);
        if (!oldest || door->def.limits.stranger_seconds <= 0) {
            cz_monitor_wait(&door->monitor);
        } else if (oldest->deadline > cz_seconds_now()) {
            cz_monitor_wait_until(&door->monitor, oldest->deadline);
        } else {
            show_out(oldest);
        }
    }
    cz_monitor_leave(&door->monitor);
    return NULL;
}

const char *cz_guest_origin(const cz_guest *guest)
{
    return guest->origin;
}

bool cz_guest_admit(cz_guest *guest, bool essential)
{
    cz_door *door = guest->door;
    uint64_t most = door->def.limits.connections;
    cz_monitor_enter(&door->monitor);
    bool room = essential || !most || door->counts[ADMITTED] < most;
    if (room && guest->standing == STRANGER) {
        delist(guest);
        enlist(guest, ADMITTED);
    }
    cz_monitor_leave(&door->monitor);
    return room;
}

void cz_guest_leave(cz_guest *guest)
{
    cz_door *door = guest->door;
    cz_monitor_enter(&door->monitor);
    delist(guest);
    if (door->closing) {
        cz_monitor_wake(&door->monitor);
    }
    cz_monitor_leave(&door->monitor);
    cz_free(guest);
}

/* These two return an nng error. */
static int listen_on_tcp(cz_door *door)
{
    nng_sockaddr bound;
    int failure = nng_stream_listener_set_bool(door->listener, NNG_OPT_TCP_NODELAY, true);
    failure = failure ? failure : nng_stream_listener_set_bool(door->listener, NNG_OPT_TCP_KEEPALIVE, true);
    failure = failure ? failure : nng_stream_listener_listen(door->listener);
    failure = failure ? failure : nng_stream_listener_get_addr(door->listener, NNG_OPT_LOCADDR, &bound);
    if (failure) {
        return failure;
    }
    bool tls = door->def.address.tls;
    door->def.address = cz_address_from_nng(&bound);
    door->def.address.tls = tls;
    if (door->def.limits.keepalive_seconds > 0) {
        /* Without /proc, the system's own times stand. */
        cz_keepalive_listener(&door->def.address, door->def.limits.keepalive_seconds);
    }
    return 0;
}

static int start(cz_door *door)
{
    int failure = nng_stream_listener_alloc(&door->listener, cz_address_stream_url(&door->def.address).text);
    failure = failure ? failure : nng_aio_alloc(&door->accepting, on_accepted, door);
    if (!failure) {
        failure = door->def.address.ipc ? nng_stream_listener_listen(door->listener) : listen_on_tcp(door);
    }
    door->has_keeper = !failure && pthread_create(&door->keeper, NULL, keep_deadlines, door) == 0;
    return failure || door->has_keeper ? failure : NNG_ENOMEM;
}

cz_status cz_door_open(const cz_door_def *def, cz_door **door, cz_error *error)
{
    cz_door *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    *made = (cz_door){.def = *def, .monitor = CZ_MONITOR};
    for (size_t i = 0; i < STANDING_COUNT; i++) {
        TAILQ_INIT(&made->guests[i]);
    }
    int failure = start(made);
    if (failure) {
        cz_door_close(made);
        return cz_fail(error, CZ_ERROR_IO, "%s",
                       failure == NNG_EADDRINUSE   ? "the address is in use"
                       : failure == NNG_EADDRINVAL ? "it is not an address of this machine"
                                                   : nng_strerror(failure));
    }
    *door = made;
    nng_stream_listener_accept(made->listener, made->accepting);
    return CZ_OK;
}

const cz_address *cz_door_address(const cz_door *door)
{
    return &door->def.address;
}

void cz_door_close(cz_door *door)
{
    if (!door) {
        return;
    }
    cz_monitor_enter(&door->monitor);
    door->closing = true;
    cz_monitor_wake(&door->monitor);
    for (size_t i = 0; i < LEAVING; i++) {
        while (!TAILQ_EMPTY(&door->guests[i])) {
            show_out(TAILQ_FIRST(&door->guests[i]));
        }
    }
    while (door->counts[LEAVING] > 0) {
        cz_monitor_wait(&door->monitor);
    }
    cz_monitor_leave(&door->monitor);
    if (door->has_keeper) {
        pthread_join(door->keeper, NULL);
    }
    if (door->accepting) {
        nng_aio_stop(door->accepting);
        nng_aio_free(door->accepting);
    }
    if (door->listener) {
        nng_stream_listener_close(door->listener);
        nng_stream_listener_free(door->listener);
    }
    cz_free(door);
}
