#include "proto/net/conduit.h"

#include <string.h>

#include "proto/net/monitor.h"

enum {
    /* Up to this size, the sender's own thread tries to write a parcel. */
    SHORT_PARCEL_BYTES = 64 * 1024,
    MOST_VECTORS = 8,         /* nng's limit */
    RECORD_BYTES = 16 * 1024, /* the most that TLS seals at once */
    /* Sealed for one write: a short parcel with its head. */
    BATCH_BYTES = SHORT_PARCEL_BYTES + RECORD_BYTES,
    SEALED_INPUT_BYTES = 2 * RECORD_BYTES,
    /* After TLS has failed, the other end has so long to read why and hang up. Closing at once could reset
     * the connection, which loses that. */
    LINGER_MILLISECONDS = 500
};

typedef struct outgoing {
    struct outgoing *next;
    cz_parcel *parcel;
    size_t head_size;
    uint8_t head[CZ_MAX_HEAD_BYTES];
} outgoing;

struct cz_conduit {
    cz_conduit_user user;
    nng_stream *stream;
    nng_aio *reading, *writing;
    nng_aio *trying; /* has no callback */

    cz_monitor monitor;
    int failure;
    unsigned holders; /* the read and the write, while each is under way or in its callback */
    bool busy;        /* a write is under way */
    bool finishing;
    outgoing opening; /* has no parcel */
    outgoing *first, *last;
    size_t written; /* of the queue */

    /* The rest only with TLS. `sealed` is being written, and stands for the queue's next `sealed_plain`. */
    cz_tls_session *tls;
    CZ_ARRAY(uint8_t) sealed;
    size_t sealed_written, sealed_plain;
    bool lingering;
    uint8_t sealed_input[];
};

/* ---- Under the monitor. */

/* Nothing is started on a closed stream, where it might never finish. */
static void fail(cz_conduit *conduit, int failure)
{
    if (!conduit->failure) {
        conduit->failure = failure;
        nng_stream_close(conduit->stream);
    }
}

static void enqueue(cz_conduit *conduit, outgoing *entry, cz_span head)
{
    memcpy(entry->head, head.bytes, head.size);
    entry->head_size = head.size;
    *(conduit->first ? &conduit->last->next : &conduit->first) = entry;
    conduit->last = entry;
}

static void drop_first(cz_conduit *conduit)
{
    outgoing *entry = conduit->first;
    conduit->first = entry->next;
    if (entry != &conduit->opening) {
        cz_parcel_release(entry->parcel);
        cz_free(entry);
    }
}

static size_t size_of(const outgoing *entry)
{
    return entry->head_size + (entry->parcel ? entry->parcel->size : 0);
}

/* Lists where the queue's bytes from `skip` on are, in up to MOST_VECTORS spans. */
static size_t locate(const cz_conduit *conduit, size_t skip, cz_span *spans)
{
    size_t count = 0;
    for (const outgoing *entry = conduit->first; entry && count < MOST_VECTORS; entry = entry->next) {
        if (skip < entry->head_size) {
            spans[count++] = (cz_span){entry->head + skip, entry->head_size - skip};
        }
        if (entry->parcel) {
            size_t offset = skip - CZ_MIN(skip, entry->head_size);
            count += cz_parcel_locate(entry->parcel, offset, SIZE_MAX, spans + count, MOST_VECTORS - count);
        }
        skip -= CZ_MIN(skip, size_of(entry));
    }
    return count;
}

/* False if there was nothing to seal, or TLS is not ready for it. */
static bool seal_record(cz_conduit *conduit)
{
    uint8_t record[RECORD_BYTES];
    cz_span spans[MOST_VECTORS];
    size_t count = locate(conduit, conduit->written + conduit->sealed_plain, spans);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size_t part = CZ_MIN(spans[i].size, sizeof record - size);
        memcpy(record + size, spans[i].bytes, part);
        size += part;
    }
    bool sealed = size > 0 && cz_tls_write(conduit->tls, (cz_span){record, size});
    conduit->sealed_plain += sealed ? size : 0;
    return sealed;
}

static void seal_batch(cz_conduit *conduit)
{
    while (conduit->sealed_plain < BATCH_BYTES && seal_record(conduit)) {
    }
    if (conduit->finishing && !conduit->first) {
        cz_tls_finish(conduit->tls);
    }
    size_t size = cz_tls_waiting(conduit->tls);
    if (!cz_array_reserve(&conduit->sealed, size)) {
        fail(conduit, NNG_ENOMEM);
    } else if (size > 0) {
        cz_tls_drain(conduit->tls, conduit->sealed.items);
        conduit->sealed.count = size;
    } else if (cz_tls_fault(conduit->tls) && !conduit->lingering) {
        fail(conduit, NNG_ECONNSHUT);
    }
}

/* Points the operation at what comes next. False if nothing does. */
static bool aim(cz_conduit *conduit, nng_aio *aio)
{
    cz_span spans[MOST_VECTORS];
    size_t count = conduit->tls ? 0 : locate(conduit, conduit->written, spans);
    if (conduit->tls && conduit->sealed.count == 0) {
        seal_batch(conduit);
    }
    if (conduit->sealed.count > 0) {
        size_t done = conduit->sealed_written;
        spans[count++] = (cz_span){conduit->sealed.items + done, conduit->sealed.count - done};
    }
    nng_iov vectors[MOST_VECTORS] = {0};
    for (size_t i = 0; i < count; i++) {
        vectors[i] = (nng_iov){(void *)spans[i].bytes, spans[i].size};
    }
    nng_aio_set_iov(aio, (unsigned)count, vectors);
    return count > 0 && !conduit->failure;
}

/* After so many bytes have gone to the stream. Returns how many parcels that finished. */
static size_t advance(cz_conduit *conduit, size_t count)
{
    if (conduit->tls) {
        conduit->sealed_written += count;
        if (conduit->sealed_written < conduit->sealed.count) {
            return 0;
        }
        count = conduit->sealed_plain;
        conduit->sealed.count = conduit->sealed_written = conduit->sealed_plain = 0;
    }
    conduit->written += count;
    if (conduit->user.bytes_written) {
        *conduit->user.bytes_written += count;
    }
    size_t finished = 0;
    while (conduit->first && conduit->written >= size_of(conduit->first)) {
        conduit->written -= size_of(conduit->first);
        finished += conduit->first->parcel != NULL;
        drop_first(conduit);
    }
    return finished;
}

static void keep_writing(cz_conduit *conduit)
{
    if (conduit->busy || conduit->failure) {
        return;
    }
    if (aim(conduit, conduit->writing)) {
        conduit->busy = true;
        conduit->holders++;
        nng_stream_send(conduit->stream, conduit->writing);
    } else if (conduit->finishing) {
        fail(conduit, NNG_ECLOSED);
    }
}

/* For a queue of one parcel; true if that has gone. nng writes to a socket with room before its call returns,
 * but wakes a thread to say so, which costs as much again. With no callback it wakes none. A write that had
 * to wait is called off, which leaves the stream as it was, since TLS lies above it. */
static bool write_at_once(cz_conduit *conduit)
{
    if (!aim(conduit, conduit->trying)) {
        return false;
    }
    nng_stream_send(conduit->stream, conduit->trying);
    nng_aio_cancel(conduit->trying);
    nng_aio_wait(conduit->trying);
    return nng_aio_result(conduit->trying) == 0 && advance(conduit, nng_aio_count(conduit->trying)) > 0;
}

static void start_reading(cz_conduit *conduit)
{
    nng_iov vector = conduit->tls ? (nng_iov){conduit->sealed_input, SEALED_INPUT_BYTES}
                                  : conduit->user.room(conduit->user.context);
    conduit->holders++;
    nng_aio_set_iov(conduit->reading, 1, &vector);
    nng_stream_recv(conduit->stream, conduit->reading);
}

/* Leaves the monitor. */
static void release(cz_conduit *conduit)
{
    if (--conduit->holders > 0) {
        cz_monitor_leave(&conduit->monitor);
        return;
    }
    /* TLS goes first: once the user has heard, the process may exit, and OpenSSL then frees its globals. */
    cz_error cause = {0};
    if (conduit->tls && cz_tls_fault(conduit->tls)) {
        cz_error_set(&cause, CZ_ERROR_UNAVAILABLE, -1, "%s", cz_tls_fault(conduit->tls));
    }
    cz_tls_session_free(conduit->tls);
    conduit->tls = NULL;
    cz_monitor_leave(&conduit->monitor);
    conduit->user.ended(conduit->user.context, conduit->failure, cause.message[0] ? cause.message : NULL);
    cz_conduit_free(conduit);
}

/* ---- Outside it. */

static void on_written(void *argument)
{
    cz_conduit *conduit = argument;
    size_t finished = 0;
    cz_monitor_enter(&conduit->monitor);
    conduit->busy = false;
    if (nng_aio_result(conduit->writing) != 0) {
        fail(conduit, nng_aio_result(conduit->writing));
    } else {
        finished = advance(conduit, nng_aio_count(conduit->writing));
    }
    keep_writing(conduit);
    cz_monitor_leave(&conduit->monitor);
    if (finished > 0 && conduit->user.sent) {
        conduit->user.sent(conduit->user.context, finished);
    }
    cz_monitor_enter(&conduit->monitor);
    release(conduit);
}

/* Returns an nng error. */
static int unseal(cz_conduit *conduit, size_t count)
{
    const cz_conduit_user *user = &conduit->user;
    int failure = 0;
    cz_monitor_enter(&conduit->monitor);
    cz_tls_feed(conduit->tls, (cz_span){conduit->sealed_input, count});
    while (!failure && count > 0) {
        nng_iov room = user->room(user->context);
        count = cz_tls_read(conduit->tls, room.iov_buf, room.iov_len);
        cz_monitor_leave(&conduit->monitor);
        failure = count > 0 ? user->filled(user->context, count) : 0;
        cz_monitor_enter(&conduit->monitor);
    }
    if (!failure && !conduit->lingering && cz_tls_fault(conduit->tls)) {
        conduit->lingering = cz_tls_waiting(conduit->tls) > 0;
        cz_conduit_set_patience(conduit, LINGER_MILLISECONDS);
        failure = conduit->lingering ? 0 : NNG_ECONNSHUT;
    }
    keep_writing(conduit);
    cz_monitor_leave(&conduit->monitor);
    return failure;
}

static void on_read(void *argument)
{
    cz_conduit *conduit = argument;
    int failure = nng_aio_result(conduit->reading);
    size_t count = nng_aio_count(conduit->reading);
    if (!failure) {
        failure = conduit->tls ? unseal(conduit, count) : conduit->user.filled(conduit->user.context, count);
    }
    cz_monitor_enter(&conduit->monitor);
    if (failure) {
        fail(conduit, failure);
    } else if (!conduit->failure) {
        start_reading(conduit);
    }
    release(conduit);
}

bool cz_conduit_send(cz_conduit *conduit, cz_span head, cz_parcel *parcel)
{
    outgoing *entry = parcel ? cz_allocate(1, sizeof *entry) : NULL;
    cz_monitor_enter(&conduit->monitor);
    if (!entry || conduit->failure) {
        fail(conduit, NNG_ENOMEM);
        cz_monitor_leave(&conduit->monitor);
        cz_parcel_release(parcel);
        cz_free(entry);
        return false;
    }
    bool alone = !conduit->first && !conduit->busy;
    entry->parcel = parcel;
    enqueue(conduit, entry, head);
    bool written = alone && parcel->size <= SHORT_PARCEL_BYTES && write_at_once(conduit);
    if (!written) {
        keep_writing(conduit);
    }
    cz_monitor_leave(&conduit->monitor);
    return written;
}

void cz_conduit_finish(cz_conduit *conduit)
{
    cz_monitor_enter(&conduit->monitor);
    conduit->finishing = true;
    keep_writing(conduit);
    cz_monitor_leave(&conduit->monitor);
}

void cz_conduit_end(cz_conduit *conduit)
{
    cz_monitor_enter(&conduit->monitor);
    fail(conduit, NNG_ECLOSED);
    cz_monitor_leave(&conduit->monitor);
}

void cz_conduit_set_patience(cz_conduit *conduit, nng_duration milliseconds)
{
    nng_aio_set_timeout(conduit->reading, milliseconds);
}

void cz_conduit_start(cz_conduit *conduit, const cz_conduit_user *user, cz_span opening)
{
    cz_monitor_enter(&conduit->monitor);
    conduit->user = *user;
    if (opening.size > 0) {
        enqueue(conduit, &conduit->opening, opening);
    }
    start_reading(conduit);
    keep_writing(conduit);
    cz_monitor_leave(&conduit->monitor);
}

cz_conduit *cz_conduit_create(nng_stream *stream, cz_tls_session *tls)
{
    cz_conduit *conduit = cz_allocate(1, sizeof *conduit + (tls ? SEALED_INPUT_BYTES : 0));
    if (!conduit) {
        nng_stream_free(stream);
        cz_tls_session_free(tls);
        return NULL;
    }
    conduit->stream = stream;
    conduit->tls = tls;
    conduit->monitor = CZ_MONITOR;
    if (nng_aio_alloc(&conduit->reading, on_read, conduit) != 0 ||
        nng_aio_alloc(&conduit->writing, on_written, conduit) != 0 ||
        nng_aio_alloc(&conduit->trying, NULL, NULL) != 0) {
        cz_conduit_free(conduit);
        return NULL;
    }
    return conduit;
}

void cz_conduit_free(cz_conduit *conduit)
{
    while (conduit->first) {
        drop_first(conduit);
    }
    if (conduit->trying) {
        nng_aio_free(conduit->trying);
    }
    /* Freed later, since this may be the callback of one. */
    if (conduit->reading) {
        nng_aio_reap(conduit->reading);
    }
    if (conduit->writing) {
        nng_aio_reap(conduit->writing);
    }
    nng_stream_free(conduit->stream);
    cz_tls_session_free(conduit->tls);
    cz_array_free(&conduit->sealed);
    cz_free(conduit);
}
