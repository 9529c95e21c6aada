#include "server/worker/meter.h"

void cz_meter_turn_to(cz_meter *meter, cz_activity activity)
{
    double now = meter->stopwatch ? meter->stopwatch() : 0;
    if (meter->activity != CZ_ACTIVITY_NONE) {
        meter->spent.seconds[meter->activity] += now - meter->since;
    }
    meter->activity = activity;
    meter->since = now;
}

void cz_meter_count_note(cz_meter *meter, const cz_message *note)
{
    meter->spent.messages++;
    meter->spent.bytes += protobuf_c_message_get_packed_size(note->root);
}

bool cz_meter_write(cz_meter *meter, cz_message *message)
{
    cz_meter_turn_to(meter, meter->activity);
    cz_pb_usage *usage = message->note->findings->usage = CZ_PART(message, usage);
    if (!usage || !CZ_COPY(message, usage, phase_seconds, meter->spent.seconds, CZ_ACTIVITY_COUNT)) {
        return false;
    }
    CZ_SET(usage, work, meter->spent.work);
    CZ_SET(usage, messages, meter->spent.messages);
    CZ_SET(usage, bytes, meter->spent.bytes);
    meter->spent = (cz_usage_totals){0};
    return true;
}
