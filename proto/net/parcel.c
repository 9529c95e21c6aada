#include "proto/net/parcel.h"

#include "server/base/blocks.h"

static void drop_source(cz_product *source)
{
    cz_parcel_release((cz_parcel *)source);
}

cz_status cz_received_unpack_within(cz_received wire, const ProtobufCMessageDescriptor *type,
                                    uint64_t max_decoded_bytes, cz_message **message, cz_error *error)
{
    cz_product *source = wire.parcel ? &wire.parcel->as_source : NULL;
    CZ_TRY(
        cz_message_unpack_in_place(type, wire.bytes, wire.size, max_decoded_bytes, source, message, error));
    if (source && (*message)->source) {
        cz_parcel_retain(wire.parcel);
    }
    return CZ_OK;
}

cz_status cz_received_unpack(cz_received wire, const ProtobufCMessageDescriptor *type, cz_message **message,
                             cz_error *error)
{
    return cz_received_unpack_within(wire, type, UINT64_MAX, message, error);
}

cz_parcel *cz_parcel_create(size_t size, size_t more_spans)
{
    cz_parcel *parcel = cz_block_take(sizeof *parcel + (1 + more_spans) * sizeof(cz_span) + size);
    if (!parcel) {
        return NULL;
    }
    cz_span *spans = (cz_span *)(parcel + 1);
    uint8_t *bytes = (uint8_t *)(spans + 1 + more_spans);
    *parcel = (cz_parcel){.as_source = {drop_source},
                          .references = 1,
                          .size = size,
                          .spans = spans,
                          .span_count = 1,
                          .bytes = bytes};
    spans[0] = (cz_span){bytes, size};
    return parcel;
}

cz_parcel *cz_parcel_create_slice(size_t head_size, cz_parcel *whole, size_t offset, size_t size)
{
    size_t count = cz_parcel_locate(whole, offset, size, NULL, SIZE_MAX);
    cz_parcel *parcel = cz_parcel_create(head_size, count);
    if (parcel) {
        parcel->span_count += cz_parcel_locate(whole, offset, size, parcel->spans + 1, count);
        parcel->size += size;
        parcel->lender = cz_parcel_retain(whole);
    }
    return parcel;
}

cz_parcel *cz_parcel_retain(cz_parcel *parcel)
{
    atomic_fetch_add_explicit(&parcel->references, 1, memory_order_relaxed);
    return parcel;
}

void cz_parcel_release(cz_parcel *parcel)
{
    while (parcel && atomic_fetch_sub_explicit(&parcel->references, 1, memory_order_acq_rel) == 1) {
        cz_parcel *lender = parcel->lender;
        cz_message_release(parcel->message);
        cz_block_give_back(parcel);
        parcel = lender;
    }
}

size_t cz_parcel_locate(const cz_parcel *parcel, size_t offset, size_t size, cz_span *spans, size_t room)
{
    size_t count = 0;
    for (size_t i = 0; i < parcel->span_count && size > 0 && count < room; i++) {
        cz_span span = parcel->spans[i];
        if (offset >= span.size) {
            offset -= span.size;
            continue;
        }
        span = (cz_span){span.bytes + offset, CZ_MIN(span.size - offset, size)};
        if (spans) {
            spans[count] = span;
        }
        count++;
        size -= span.size;
        offset = 0;
    }
    return count;
}
